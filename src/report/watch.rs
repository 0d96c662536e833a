//! What `ripple watch` says: lines for people, or one JSON event a line.

use std::io::Write;

use anyhow::Result;
use serde::Serialize;

use super::affected::Affected;
use super::reasons::parse_error;
use super::run::{PassedBefore, Run, print_passed_before};
use super::{STRONG, WARNING, count, json_without_ci_commands, path_list, print_error, print_notices, printable, tell};
use crate::basics::error::Problem;
use crate::scope::Unparsed;

const KEYS: &str = "Enter or `a` runs all tests, `f` those that fail, and `q` quits";

pub(crate) struct Reporter {
    pub json: bool,
    /// Tests are only named.
    pub lists: bool,
}

#[derive(Serialize)]
#[serde(tag = "event", rename_all = "lowercase", rename_all_fields = "camelCase")]
enum Event<'a> {
    /// `tests` are in the order in which they run.
    Selected {
        tests: &'a [String],
        passed_before: &'a [PassedBefore],
        affected: &'a Affected,
    },
    Finished(&'a Run),
    Waiting {
        path: &'a str,
        line: u32,
        message: &'a str,
    },
    Error {
        message: String,
        remedy: Option<&'a str>,
    },
    Idle {
        failing: &'a [String],
    },
}

impl Reporter {
    fn emit(&self, event: &Event<'_>) -> Result<()> {
        print(&json_without_ci_commands(serde_json::to_string(event)? + "\n"))
    }

    pub(crate) fn selected(&self, affected: &Affected, tests: &[String], passed_before: &[PassedBefore]) -> Result<()> {
        if self.json {
            return self.emit(&Event::Selected { tests, passed_before, affected });
        }
        affected.print_changes();
        if self.lists {
            print(&path_list(tests, false)?)?;
            print_passed_before(passed_before.len());
        }
        affected.print_summary();
        Ok(())
    }

    pub(crate) fn finished(&self, run: &Run) -> Result<()> {
        run.print_summary();
        if self.json { self.emit(&Event::Finished(run)) } else { Ok(()) }
    }

    pub(crate) fn waiting(&self, module: &Unparsed) -> Result<()> {
        if self.json {
            return self.emit(&Event::Waiting { path: &module.path, line: module.line, message: &module.message });
        }
        tell(format_args!("{WARNING}waiting:{WARNING:#} {}", printable(&parse_error(module))));
        Ok(())
    }

    pub(crate) fn error(&self, error: &anyhow::Error) -> Result<()> {
        print_error(error);
        let remedy = error.chain().find_map(|cause| cause.downcast_ref::<Problem>()).map(|it| it.remedy.as_str());
        if self.json { self.emit(&Event::Error { message: format!("{error:#}"), remedy }) } else { Ok(()) }
    }

    pub(crate) fn outputs(&self, paths: &[String]) {
        let notice = |path| {
            format!(
                "./{path} changes in run after run, as the tests' output would, so it now waits for a save or for `f`; have git ignore it"
            )
        };
        print_notices(&Vec::from_iter(paths.iter().take(1).map(notice)));
    }

    pub(crate) fn idle(&self, failing: &[String]) -> Result<()> {
        if self.json {
            return self.emit(&Event::Idle { failing });
        }
        let state = if failing.is_empty() {
            String::new()
        } else {
            format!("{} still to pass; ", count(failing.len(), "test file"))
        };
        tell(format_args!("{STRONG}watching{STRONG:#} ({state}`h` shows the keys)\n"));
        Ok(())
    }

    pub(crate) fn help(&self) {
        tell(format_args!("{KEYS}"));
    }
}

fn print(text: &str) -> Result<()> {
    let mut stdout = std::io::stdout().lock();
    stdout.write_all(text.as_bytes())?;
    Ok(stdout.flush()?)
}
