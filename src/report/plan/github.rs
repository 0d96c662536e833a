//! A plan as GitHub Actions outputs, and as a job summary.

use rustc_hash::FxHashMap;

use crate::pipeline::Analysis;
use crate::plan::Plan;
use crate::report::{count, printable, reasons};
use crate::suites::TestId;

/// GitHub drops a summary of over 1 MiB whole. These keep the longest below that.
const MOST_ITEMS: usize = 100;
const MOST_CHARACTERS: usize = 250;
const MOST_MESSAGE_CHARACTERS: usize = 1000;

/// Lines for `GITHUB_OUTPUT`. They hold no text from the repository, so none can add a line or pass for a secret.
pub(crate) fn outputs(plan: &Plan) -> String {
    // "Run every test" needs a job even where ripple knows of no test file.
    let jobs = plan.shards.len().max(usize::from(!plan.select));
    let matrix = serde_json::json!({ "shard": (1..=jobs).collect::<Vec<_>>() });
    let (unit, integration) = (plan.unit.len(), plan.integration.files.len());
    format!(
        "select={}\nany={}\nunit-count={unit}\nintegration-count={integration}\nmatrix={matrix}\n",
        plan.select,
        jobs > 0
    )
}

/// Markdown for `GITHUB_STEP_SUMMARY`.
pub(crate) fn summary(plan: &Plan, analysis: &Analysis<'_>, notices: &[String]) -> String {
    let tests: FxHashMap<_, _> = analysis.scope.tests.iter().map(|test| (analysis.test_path(test), test)).collect();
    render(plan, notices, |path| why(analysis, *tests.get(path)?))
}

fn why(analysis: &Analysis<'_>, test: TestId) -> Option<String> {
    let mut causes = analysis.selection.causes_of(test).map(|cause| code(&reasons::cause(&analysis.diff[cause])));
    match causes.next() {
        Some(first) => Some(match causes.count() {
            0 => first,
            more => format!("{first} and {}", count(more, "more change")),
        }),
        None => {
            analysis.scope.added.iter().find(|(tests, _)| tests.contains(test)).map(|it| code(&reasons::text(&it.1)))
        }
    }
}

fn render(plan: &Plan, notices: &[String], why: impl Fn(&str) -> Option<String>) -> String {
    let mut text = format!("### ripple: {} to run\n\n", plan.headline());
    if plan.select {
        text += &format!("{}: {:.1}% of the unit test work.\n", plan.reason, plan.share * 100.0);
    } else {
        text += &format!("Every test runs: {}\n", message(&plan.reason));
    }
    if plan.select && !plan.integration.select {
        text += &format!("\nEvery integration test runs: {}\n", message(&plan.integration.reason));
    }
    let selected: Vec<_> = plan.files().filter(|_| plan.select).collect();
    let sections = [
        section("Caveats", &plan.caveats, |caveat| format!("**{}**: {}", caveat.kind, message(&caveat.message))),
        section("Notices", notices, |notice| code(notice)),
        section("Selected, but cut by `--max-seconds`", &plan.not_run, |path| code(path)),
        section("Changes that no test reaches", &plan.untested, |change| {
            format!("{} in {}, line {}", code(&change.declaration), code(&change.path), change.line)
        }),
        section("What runs, and why", &selected, |path| match why(path) {
            Some(why) => format!("{} for {why}", code(path)),
            None => code(path),
        }),
    ];
    text + &sections.concat() + "\n"
}

fn section<T>(title: &str, items: &[T], line: impl Fn(&T) -> String) -> String {
    if items.is_empty() {
        return String::new();
    }
    let mut lines: Vec<_> = items.iter().take(MOST_ITEMS).map(line).collect();
    if items.len() > MOST_ITEMS {
        lines.push(format!("and {} more", items.len() - MOST_ITEMS));
    }
    format!("\n#### {title}\n\n- {}\n", lines.join("\n- "))
}

fn code(text: &str) -> String {
    code_span(text, MOST_CHARACTERS)
}

fn message(text: &str) -> String {
    code_span(text, MOST_MESSAGE_CHARACTERS)
}

/// Nothing in a code span is markup, a link or a mention, as long as it is one line and its fence is the longest.
fn code_span(text: &str, most: usize) -> String {
    let mut text = printable(text);
    if let Some((end, _)) = text.char_indices().nth(most) {
        text.replace_range(end.., "…");
    }
    let fence = "`".repeat(text.split(|c| c != '`').map(str::len).max().unwrap_or(0) + 1);
    let pad = if fence.len() > 1 || text.is_empty() { " " } else { "" };
    format!("{fence}{pad}{text}{pad}{fence}")
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn repository_text_cannot_leave_its_code_span() {
        assert_eq!(code("<b>[a](b)"), "`<b>[a](b)`");
        assert_eq!(code("`a``\n# b"), "``` `a``\\n# b ```");
    }

    #[test]
    fn the_longest_summary_is_under_a_mebibyte() {
        let long = "𝒳".repeat(5000);
        let many = vec![long.clone(); 3 * MOST_ITEMS];
        let caveat = json!({ "kind": "parse-error", "message": long, "paths": [] });
        let untested = json!({ "path": long, "declaration": long, "line": 1 });
        let plan = json!({
            "select": true, "reason": "", "share": 1, "changedFiles": 1, "changedDeclarations": 1,
            "unit": many, "integration": { "select": false, "reason": long, "files": many },
            "caveats": vec![caveat; 9], "untested": vec![untested; many.len()], "notRun": many,
        });
        let summary = render(&serde_json::from_value(plan).unwrap(), &many, |path| Some(code(path)));
        assert!(summary.len() < 1 << 20 && summary.contains("- and 500 more\n"));
    }
}
