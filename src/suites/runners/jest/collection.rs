//! Which files a Jest project takes for tests.

use crate::basics::js_regex::JsRegex;
use crate::basics::path::{ROOT, child, to_absolute};
use crate::basics::{extglob, globs};
use crate::settings::Governed;
use crate::suites::eval::Value;
use crate::suites::runners::Draft;
use crate::suites::runners::reader::{Reader, anchored, glob_filter, included};

const MATCH: [&str; 2] = ["**/__tests__/**/*.?([mc])[jt]s?(x)", "**/?(*.)+(spec|test).?([mc])[jt]s?(x)"];
/// Before version 30.
const OLD_MATCH: [&str; 2] = ["**/__tests__/**/*.[jt]s?(x)", "**/?(*.)+(spec|test).[jt]s?(x)"];

pub(super) fn collect(reader: &mut Reader, draft: &mut Draft, config: &Value, mut roots: Vec<String>) {
    let root = draft.suite.root.clone();
    let regex =
        |source: &str| JsRegex::new(&source.replace("<rootDir>", &fancy_regex::escape(&to_absolute(&root))), "");
    let by_regex = config.get("testRegex").list();
    let compile = |(item, _): &(Value, bool)| {
        if let Value::Regex(source, _) | Value::Text(source) = item { regex(source) } else { None }
    };
    let regexes: Vec<_> = by_regex.items.iter().filter_map(compile).collect();
    let mut by_glob = config.get("testMatch").list();
    by_glob.defaults &= by_regex.defaults || regexes.is_empty();
    by_glob.unreadable |= by_regex.unreadable || regexes.len() < by_regex.items.len();
    let defaults = if reader.major("jest").is_some_and(|major| major < 30) { OLD_MATCH } else { MATCH };
    let (globs, unreadable) = included(&by_glob, &defaults);
    for (key, unreadable) in [("testMatch", unreadable), ("roots", config.get("roots").list().unreadable)] {
        if unreadable {
            reader.unreadable(draft, key, Governed::Tests);
        }
    }
    let by_globs = ordered_globs(&root, &globs);
    let ignores =
        ["testPathIgnorePatterns", "modulePathIgnorePatterns"].map(|key| config.get(key).list().certain_texts());
    let ignored: Vec<_> = ignores.iter().flatten().filter_map(|source| regex(source)).collect();
    let passes = path_filter(reader);

    roots.extend(config.get("roots").list().unreadable.then(|| root.clone()));
    for folder in roots {
        draft.tests.extend(reader.collect(&folder, |at| {
            let absolute = to_absolute(at);
            (by_globs(at) || regexes.iter().any(|regex| regex.is_match(&absolute)))
                && !ignored.iter().any(|regex| regex.surely_matches(&absolute))
                && passes(at)
        }));
    }
}

/// In `testMatch` the last glob that takes a path decides.
fn ordered_globs(root: &str, written: &[String]) -> impl Fn(&str) -> bool + use<> {
    let compile = |glob: &String| {
        let (takes, glob) = globs::negated(glob).map_or((true, &**glob), |excluded| (false, excluded));
        let base = if glob.starts_with("**") { "" } else { root };
        (takes, glob_filter(&anchored(base, &[glob.replace("<rootDir>", "./")])))
    };
    let globs: Vec<_> = written.iter().map(compile).collect();
    let only_excludes = !globs.is_empty() && globs.iter().all(|(takes, _)| !takes);
    move |path| globs.iter().rfind(|(_, matches)| matches(path)).map_or(only_excludes, |(takes, _)| *takes)
}

/// A file argument is a case-blind regular expression, unless the shell expands it first.
fn path_filter(reader: &Reader) -> impl Fn(&str) -> bool + use<> {
    let operands = reader.invocation.readable_operands();
    let patterns =
        operands.map(|operands| [operands, &reader.invocation.values("testPathPattern testPathPatterns")].concat());
    let patterns = patterns.unwrap_or_default();
    let from_folder = |pattern: &String| match pattern.strip_prefix("./") {
        Some(rest) => format!("{ROOT}/{}", child(&fancy_regex::escape(reader.folder()), rest)),
        None => pattern.clone(),
    };
    let regexes: Option<Vec<_>> = patterns.iter().map(|pattern| JsRegex::new(&from_folder(pattern), "i")).collect();
    let expanded: Vec<_> = patterns.iter().filter(|pattern| extglob::is_pattern(pattern)).collect();
    let by_shell = glob_filter(&anchored(reader.folder(), &expanded));
    let regexes = regexes.filter(|regexes| !regexes.is_empty());
    move |path| {
        regexes.as_ref().is_none_or(|all| all.iter().any(|regex| regex.is_match(&to_absolute(path)))) || by_shell(path)
    }
}
