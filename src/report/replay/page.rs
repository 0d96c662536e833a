//! The replay as one HTML page that loads nothing and runs no script.

use std::fmt::Write;

use super::{NO_ADVICE, STRATEGY_NAMES, Summary, charts, percent};
use crate::history::{Point, Total};
use crate::report::{count, printable};
use crate::snapshot::Commit;

const STYLE: &str = include_str!("page.css");

/// Text from the repository, for an element's content or a quoted attribute.
pub(super) fn escape(text: &str) -> String {
    quick_xml::escape::escape(printable(text)).into_owned()
}

pub(crate) fn page(summary: &Summary<'_>, commits: &[Commit], points: &[Point]) -> String {
    let body = if commits.is_empty() {
        "<h1>The range has no commits</h1>".to_owned()
    } else {
        let overview = [headline(summary), strategies(summary), history(commits, points)];
        overview.concat() + &[attribution(summary), advice(summary), hubs(summary), reasons(summary)].concat()
    };
    format!(
        r#"<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>ripple replay: {range}</title>
<style>
{STYLE}</style>
</head>
<body>
<main>
<p class="muted">ripple replay · {range}</p>
{body}
</main>
</body>
</html>
"#,
        range = summary.range()
    )
}

fn section(title: &str, note: &str, content: &str) -> String {
    format!("<section>\n<h2>{title}</h2>\n<p class=\"muted\">{note}</p>\n{content}\n</section>\n")
}

/// A table whose rows start with a name and a bar, and go on with numbers.
fn bar_table<const N: usize>(heads: [&str; N], rows: impl Iterator<Item = (String, String, [String; N])>) -> String {
    let mut html = format!("<table>\n<tr><td colspan=\"2\"></td><th>{}</th></tr>\n", heads.join("</th><th>"));
    for (name, bar, cells) in rows {
        let cells = cells.join("</td><td>");
        _ = writeln!(html, r#"<tr><th scope="row">{name}</th><td class="bar">{bar}</td><td>{cells}</td></tr>"#);
    }
    html + "</table>"
}

fn headline(summary: &Summary<'_>) -> String {
    let (ripple, by_file) = (&summary.strategies.ripple, &summary.strategies.file_loads);
    format!(
        "<h1>ripple would have run <em>{}</em> of the tests</h1>\n\
         <p>Selecting by file would have run {}. The median commit runs {}, and {} of commits run nothing.</p>\n",
        percent(ripple.mean),
        percent(by_file.mean),
        percent(ripple.median),
        percent(ripple.empty)
    )
}

fn strategies(summary: &Summary<'_>) -> String {
    let rows = summary.strategies.each().into_iter().enumerate().map(|(strategy, it)| {
        let cells = [it.mean, it.median, it.p90, it.empty].map(percent);
        (STRATEGY_NAMES[strategy].to_owned(), charts::bar(it.mean, strategy), cells)
    });
    let note = "The share of test cases run for a commit. A commit that runs everything counts as 100%.";
    section("Four strategies", note, &bar_table(["mean", "median", "p90", "empty"], rows))
}

fn history(commits: &[Commit], points: &[Point]) -> String {
    let key = |strategy: usize| format!(r#"<span class="key s{strategy}">{}</span>"#, STRATEGY_NAMES[strategy]);
    let legend = format!(r#"<p class="legend">{}</p>"#, charts::COMPARED.map(key).join(" "));
    let chart = |svg: String| format!(r#"{legend}<div class="chart">{svg}</div>"#);
    let note = format!(
        "A dot is what ripple runs for one commit; point at it for the subject. Lines are means of {}.",
        count(charts::window(points.len()), "commit")
    );
    section("Distribution", "Commits, by the share of test cases that they run.", &chart(charts::distribution(points)))
        + &section("Over time", &note, &chart(charts::timeline(commits, points)))
}

fn attribution(summary: &Summary<'_>) -> String {
    let note = "“Alone” is what nothing else selects: the mean share would fall by that much if this went.";
    ranking("Rules that selected the tests", note, &summary.rules)
        + &ranking("Causes", "The same for each file, package or declaration that a rule applied to.", &summary.causes)
}

fn ranking(title: &str, note: &str, totals: &[Total]) -> String {
    let Some(first) = totals.first() else { return String::new() };
    let rows = totals.iter().map(|Total { portion, commits }| {
        let name = match &portion.label.subject {
            Some(subject) => format!("<code>{}</code><small>{}</small>", escape(subject), escape(&portion.label.rule)),
            None => escape(&portion.label.rule),
        };
        let bar = charts::bar(portion.alone / first.portion.alone.max(f64::EPSILON), charts::RIPPLE);
        (name, bar, [percent(portion.alone), percent(portion.share), commits.to_string()])
    });
    section(title, note, &bar_table(["alone", "in all", "commits"], rows))
}

fn advice(summary: &Summary<'_>) -> String {
    let Some(all) = summary.advice else { return String::new() };
    let mut html = if all.is_empty() { format!("<p>Here, {NO_ADVICE}.</p>") } else { String::new() };
    for advice in all {
        let lines: Vec<_> = advice.lines().map(|line| escape(&line)).collect();
        _ = writeln!(html, "<h3>{}</h3>\n<pre>{}</pre>", advice.headline(), lines.join("\n"));
        advice.vouches.iter().for_each(|it| _ = writeln!(html, "<p>You vouch that {}.</p>", escape(it)));
    }
    section("What configuration would save", "Each was measured by a replay with these lines in ripple.jsonc.", &html)
}

fn hubs(summary: &Summary<'_>) -> String {
    let Some(dearest) = summary.hubs.first() else { return String::new() };
    let rows = summary.hubs.iter().map(|hub| {
        let name = format!("<code>{}</code><small>{}</small>", escape(&hub.declaration), escape(&hub.path));
        let cells = [format!("{:.2}", hub.full_runs), hub.commits.to_string()];
        (name, charts::bar(hub.full_runs / dearest.full_runs, charts::RIPPLE), cells)
    });
    let note = "The declarations whose changes selected most, in runs of the whole suite.";
    section("Hubs", note, &bar_table(["full runs", "commits"], rows))
}

fn reasons(summary: &Summary<'_>) -> String {
    if summary.reasons.is_empty() {
        return String::new();
    }
    let rows = summary.reasons.iter().map(|it| {
        (escape(it.reason), charts::bar(it.commits as f64 / summary.ran_everything as f64, 0), [it.commits.to_string()])
    });
    let title = format!("Why {} ran everything", count(summary.ran_everything, "commit"));
    section(&title, "A commit may have several reasons.", &bar_table(["commits"], rows))
}
