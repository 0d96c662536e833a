//! Turns answers into text, JSON, Markdown and HTML.
//!
//! Invariant: paths, names and messages come from a repository that may be hostile, and stay text in every
//! output. On a terminal that means [`printable`], and in a CI log [`without_ci_commands`] too.

mod accounts;
pub(crate) mod affected;
pub(crate) mod audit;
pub(crate) mod blame;
mod caveats;
mod ci_commands;
pub(crate) mod debug;
pub(crate) mod detection;
pub(crate) mod failures;
pub(crate) mod filters;
pub(crate) mod notices;
pub(crate) mod plan;
pub(crate) mod reasons;
pub(crate) mod record;
pub(crate) mod replay;
pub(crate) mod run;
pub(crate) mod stats;
mod suites;
pub(crate) mod units;
pub(crate) mod watch;
pub(crate) mod why;

use std::io::Write;

use anstyle::{AnsiColor, Style};
use anyhow::Result;

pub(crate) use self::ci_commands::{json_without_ci_commands, without_ci_commands};
use crate::basics::error::{Problem, problem};
use crate::plan::Caveat;
use crate::snapshot::Comparison;

const ERROR: Style = AnsiColor::Red.on_default().bold();
const WARNING: Style = AnsiColor::Yellow.on_default().bold();
const HINT: Style = AnsiColor::Cyan.on_default().bold();
const STRONG: Style = Style::new().bold();

/// Escapes what a terminal, or a log that reads commands from lines, would act on.
pub(crate) fn printable(text: &str) -> String {
    let is_active = |c: char| c.is_control() || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    text.chars().flat_map(|c| if is_active(c) { c.escape_default().collect() } else { vec![c] }).collect()
}

/// `1 file`, `2 files`.
pub(crate) fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// Seconds since 1970, shown as in `2025-01-31T09:30:00+01:00`.
#[derive(Clone, Copy)]
pub(crate) struct Moment(pub i64);

impl std::fmt::Display for Moment {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let time = gix::date::Time::new(self.0, gix::date::Time::now_local_or_utc().offset);
        f.write_str(&time.format_or_unix(gix::date::time::format::ISO8601_STRICT))
    }
}

impl serde::Serialize for Moment {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

/// The root as `.`.
fn shown_folder(folder: &str) -> &str {
    if folder.is_empty() { "." } else { folder }
}

/// Writes a line to stderr. Nothing can be done if that fails.
pub(crate) fn tell(line: std::fmt::Arguments<'_>) {
    _ = writeln!(anstream::stderr(), "{}", without_ci_commands(&line.to_string()));
}

pub(crate) fn print_base(comparison: &Comparison) {
    let (commit, source) = (comparison.base_commit.short(), printable(&comparison.base_source));
    let source = if comparison.base_commit.to_string().starts_with(&source) {
        String::new()
    } else {
        format!(" (from {source})")
    };
    let remark = match (comparison.base_is_head, comparison.head_commit) {
        (false, _) => "",
        (true, Some(_)) => " is the head itself, so nothing has changed; --base or --target names another",
        (true, None) => " is HEAD itself, so only uncommitted changes count; --base or --target names another",
    };
    tell(format_args!("base {commit}{source}{remark}"));
}

pub(crate) fn print_error(error: &anyhow::Error) {
    tell(format_args!("{ERROR}error:{ERROR:#} {}", printable(&format!("{error:#}"))));
    if let Some(problem) = error.chain().find_map(|cause| cause.downcast_ref::<Problem>()) {
        tell(format_args!("{HINT}hint:{HINT:#} {}", printable(&problem.remedy)));
    }
}

pub(crate) fn print_notices(notices: &[String]) {
    notices.iter().for_each(|notice| tell(format_args!("{HINT}notice:{HINT:#} {}", printable(notice))));
}

pub(crate) fn print_caveats(caveats: &[Caveat]) {
    for caveat in caveats {
        tell(format_args!("{WARNING}caveat ({}):{WARNING:#} {}", caveat.kind, printable(&caveat.message)));
    }
}

/// Paths for another program, one a line or each ended by NUL.
pub(crate) fn path_list(paths: &[String], null: bool) -> Result<String> {
    if let Some(path) =
        paths.iter().find(|path| !null && (path.contains(char::is_control) || ci_commands::has_marker(path)))
    {
        return Err(problem(
            format!("the path {path} cannot be written as a line"),
            "rename it, or use `ripple affected -0` or `--json`",
        ));
    }
    let start = |path| if !null && ci_commands::has_opening(path) { "./" } else { "" };
    Ok(paths.iter().flat_map(|path| [start(path), path, if null { "\0" } else { "\n" }]).collect())
}
