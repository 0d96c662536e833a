//! Reads JUnit reports into the time and the failures of each test file.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::Result;
use quick_xml::Reader;
use quick_xml::events::{BytesStart, Event};

use super::attribution::KnownTests;
use crate::basics::error::problem;
use crate::recording::{Flaw, Recording};

const MAX_MEBIBYTES: u64 = 256;
/// A test takes far more memory than the shortest element for one.
const MAX_ELEMENTS: usize = 2_000_000;
const MAX_DEPTH: usize = 256;

#[derive(Debug, Default)]
pub(crate) struct Tally {
    pub seconds: f64,
    pub tests: usize,
    /// The titles of the tests that failed.
    pub failures: Vec<String>,
}

/// Results that belong to no one known test file.
#[derive(Debug)]
pub(crate) struct Unattributed {
    /// What the report calls their file or, failing that, their suite.
    pub name: String,
    /// The test files that the name may mean: none, or several.
    pub candidates: Vec<String>,
    pub tally: Tally,
}

/// Every test of some reports. A file that is in several reports or projects has their sum.
#[derive(Debug, Default)]
pub(crate) struct Results {
    pub files: BTreeMap<String, Tally>,
    pub unattributed: Vec<Unattributed>,
}

impl Results {
    /// `known_tests` are the repository paths of all test files, selected or not.
    pub(crate) fn read(reports: &[PathBuf], known_tests: &[&str]) -> Result<Self> {
        let known = KnownTests::new(known_tests);
        let mut results = Self::default();
        for report in reports {
            let suites = read_text(report).and_then(|text| parse(&text)).map_err(|why| {
                problem(
                    format!("cannot read the JUnit report {}: {why}", report.display()),
                    "give the XML file that the runner's JUnit reporter wrote, from a run that finished",
                )
            })?;
            results.add(report, &suites, &known);
        }
        Ok(results)
    }

    /// A recording knows whether a file failed, and not which of its tests did.
    pub(crate) fn add_recorded(&mut self, recording: &Recording) {
        for test in &recording.tests {
            let tally = self.files.entry(test.path.clone()).or_default();
            tally.seconds += f64::from(test.milliseconds) / 1000.0;
            tally.failures.extend(test.flaws.contains(&Flaw::Failed).then(|| "(the file)".to_owned()));
        }
    }

    /// Seconds by repository path.
    pub(crate) fn timings(&self) -> BTreeMap<String, f64> {
        self.files.iter().map(|(path, tally)| (path.clone(), tally.seconds)).collect()
    }

    fn add(&mut self, report: &Path, suites: &[Suite], known: &KnownTests) {
        let cases = suites.iter().flat_map(|suite| &suite.cases);
        let candidates = known.attribute(cases.map(|case| known.best_name(&case.file_names)), report);
        let mut unattributed: BTreeMap<&str, Tally> = BTreeMap::new();
        for suite in suites {
            let mut by_name: BTreeMap<&str, Vec<&Case>> = BTreeMap::new();
            for case in &suite.cases {
                by_name.entry(known.best_name(&case.file_names)).or_default().push(case);
            }
            // A suite's own time has its hooks and its loading too, but cannot be shared out between files.
            let at_least = if by_name.len() == 1 { suite.seconds } else { 0.0 };
            for (name, cases) in by_name {
                let tally = match candidates[name][..] {
                    [path] => self.files.entry(path.to_owned()).or_default(),
                    _ => unattributed.entry(name).or_default(),
                };
                tally.seconds += cases.iter().map(|case| case.seconds).sum::<f64>().max(at_least);
                tally.tests += cases.len();
                tally.failures.extend(cases.iter().filter(|case| case.failed()).map(|case| case.title.clone()));
            }
        }
        self.unattributed.extend(unattributed.into_iter().map(|(name, tally)| Unattributed {
            name: name.to_owned(),
            candidates: candidates[name].iter().map(|&path| path.to_owned()).collect(),
            tally,
        }));
    }
}

/// An outermost `testsuite`, or a test outside any.
struct Suite {
    seconds: f64,
    cases: Vec<Case>,
}

struct Case {
    title: String,
    /// What may name its file, likeliest first.
    file_names: Vec<String>,
    seconds: f64,
    has_failure: bool,
    is_todo: bool,
}

impl Case {
    /// Node.js writes the failure of a `todo` test, which fails no run.
    fn failed(&self) -> bool {
        self.has_failure && !self.is_todo
    }
}

enum Open {
    Suite { name: Option<String>, file: Option<String> },
    Case,
    Other,
}

fn read_text(report: &Path) -> Result<String, String> {
    let limit = MAX_MEBIBYTES << 20;
    let mut bytes = Vec::new();
    let size = report.metadata().map_err(|why| why.to_string())?.len();
    if size <= limit {
        bytes.reserve(size as usize);
        // A pipe has no size beforehand.
        File::open(report)
            .and_then(|file| file.take(limit + 1).read_to_end(&mut bytes))
            .map_err(|why| why.to_string())?;
    }
    if size.max(bytes.len() as u64) > limit {
        return Err(format!("it is larger than {MAX_MEBIBYTES} MiB"));
    }
    // Captured output may hold any bytes.
    Ok(String::from_utf8(bytes).unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned()))
}

fn parse(text: &str) -> Result<Vec<Suite>, String> {
    let mut reader = Reader::from_str(text);
    reader.config_mut().expand_empty_elements = true;
    let (mut suites, mut open, mut is_junit) = (Vec::new(), Vec::new(), false);
    let mut elements = 0;
    loop {
        match reader.read_event() {
            Err(why) => {
                let line =
                    text.bytes().take(reader.error_position() as usize).filter(|&byte| byte == b'\n').count() + 1;
                return Err(format!("line {line}: {why}"));
            }
            Ok(Event::Start(_)) if open.len() == MAX_DEPTH => return Err(format!("it nests over {MAX_DEPTH} levels")),
            Ok(Event::Start(_)) if elements == MAX_ELEMENTS => {
                return Err(format!("it has over {MAX_ELEMENTS} elements"));
            }
            Ok(Event::Start(element)) => {
                elements += 1;
                is_junit |= matches!(element.name().as_ref(), b"testsuites" | b"testsuite");
                let opened = enter(&element, &open, &mut suites);
                open.push(opened);
            }
            Ok(Event::End(_)) => drop(open.pop()),
            Ok(Event::Eof) if !is_junit => return Err("it has no <testsuites> or <testsuite> element".to_owned()),
            Ok(Event::Eof) if !open.is_empty() => return Err("it is cut short".to_owned()),
            Ok(Event::Eof) => return Ok(suites),
            Ok(_) => {}
        }
    }
}

fn enter(element: &BytesStart, open: &[Open], suites: &mut Vec<Suite>) -> Open {
    let attribute = |name: &str| {
        let found = element.try_get_attribute(name).ok()??;
        let value = found.unescape_value().unwrap_or_else(|_| String::from_utf8_lossy(&found.value));
        (!value.is_empty()).then(|| value.into_owned())
    };
    let seconds = || attribute("time").and_then(|time| time.parse().ok()).filter(|time| (0.0..1e9).contains(time));
    let around =
        open.iter().filter_map(|open| if let Open::Suite { name, file } = open { Some((name, file)) } else { None });
    let outermost = around.clone().next();
    let in_case = open.iter().any(|open| matches!(open, Open::Case));

    match element.name().as_ref() {
        b"testsuite" => {
            if outermost.is_none() {
                suites.push(Suite { seconds: seconds().unwrap_or(0.0), cases: Vec::new() });
            }
            Open::Suite { name: attribute("name"), file: attribute("file") }
        }
        tag @ (b"failure" | b"error" | b"skipped") if in_case => {
            if let Some(case) = suites.last_mut().and_then(|suite| suite.cases.last_mut()) {
                case.has_failure |= tag != b"skipped";
                case.is_todo |= tag == b"skipped" && attribute("type").as_deref() == Some("todo");
            }
            Open::Other
        }
        // A failure outside any test is one of its suite.
        tag @ (b"testcase" | b"failure" | b"error") => {
            let file_names = match attribute("file").or_else(|| around.rev().find_map(|(_, file)| file.clone())) {
                Some(file) => vec![file],
                None => {
                    // Node.js gives every test the class `test`.
                    let class = attribute("classname").filter(|class| class != "test");
                    [outermost.and_then(|(name, _)| name.clone()), class, attribute("name")]
                        .into_iter()
                        .flatten()
                        .collect()
                }
            };
            let title = attribute("name").or_else(|| attribute("message")).unwrap_or_default();
            let (seconds, has_failure) = (seconds().unwrap_or(0.0), tag != b"testcase");
            let case = Case { title, file_names, seconds, has_failure, is_todo: false };
            match suites.last_mut().filter(|_| outermost.is_some()) {
                Some(suite) => suite.cases.push(case),
                None => suites.push(Suite { seconds: 0.0, cases: vec![case] }),
            }
            Open::Case
        }
        _ => Open::Other,
    }
}
