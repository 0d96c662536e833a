//! The page's charts, as inline SVG. A strategy's colour comes from the class `s` and its number.

use std::fmt::Write;

use super::page::escape;
use super::{STRATEGY_NAMES, percent};
use crate::history::Point;
use crate::report::count;
use crate::snapshot::Commit;

pub(super) const RIPPLE: usize = 3;
/// Running everything needs no chart.
pub(super) const COMPARED: [usize; 3] = [1, 2, RIPPLE];

const WIDTH: f64 = 880.0;
const HEIGHT: f64 = 210.0;
/// The edges of the plot, which leave room for labels.
const LEFT: f64 = 44.0;
const RIGHT: f64 = WIDTH - 6.0;
const TOP: f64 = 16.0;
const BOTTOM: f64 = HEIGHT - 26.0;
const GRID_STEPS: usize = 4;
const MOST_DATES: usize = 5;

/// Each bucket's label and the largest share in it.
const BUCKETS: [(&str, f64); 8] = [
    ("nothing", 0.0),
    ("up to 1%", 0.01),
    ("1–5%", 0.05),
    ("5–10%", 0.1),
    ("10–25%", 0.25),
    ("25–50%", 0.5),
    ("over 50%", 1.0 - f64::EPSILON),
    ("everything", 1.0),
];

/// Where a value lies that is `fraction` of the axis.
fn y(fraction: f64) -> f64 {
    BOTTOM - fraction * (BOTTOM - TOP)
}

fn label(x: f64, y: f64, anchor: &str, text: &str) -> String {
    format!("<text x=\"{x:.1}\" y=\"{y:.1}\" text-anchor=\"{anchor}\">{text}</text>\n")
}

/// A plot with a grid, whose lines `tick` names from the bottom.
fn frame(title: &str, tick: impl Fn(usize) -> String, marks: &str) -> String {
    let mut svg = format!("<svg viewBox=\"0 0 {WIDTH} {HEIGHT}\" role=\"img\" aria-label=\"{title}\">\n");
    for step in 0..=GRID_STEPS {
        let y = y(step as f64 / GRID_STEPS as f64);
        _ = write!(
            svg,
            r#"<path class="grid" d="M{LEFT} {y}H{RIGHT}"/>{}"#,
            label(LEFT - 8.0, y + 4.0, "end", &tick(step))
        );
    }
    svg + marks + "</svg>"
}

pub(super) fn bar(fraction: f64, strategy: usize) -> String {
    let width = percent(fraction);
    format!(r#"<svg aria-hidden="true"><rect class="s{strategy}" width="{width}" height="100%" rx="3"/></svg>"#)
}

pub(super) fn distribution(points: &[Point]) -> String {
    let mut counts = [[0; COMPARED.len()]; BUCKETS.len()];
    for point in points {
        for (place, strategy) in COMPARED.into_iter().enumerate() {
            counts[BUCKETS.partition_point(|(_, most)| most < point.shares.each()[strategy])][place] += 1;
        }
    }
    let step = counts.iter().flatten().copied().max().unwrap_or(0_usize).div_ceil(GRID_STEPS).max(1);
    let step = if step > 5 { step.next_multiple_of(5) } else { step };
    let band = (RIGHT - LEFT) / BUCKETS.len() as f64;
    let (width, mut marks) = (band / (COMPARED.len() + 1) as f64, String::new());
    for (index, ((name, _), counts)) in BUCKETS.iter().zip(counts).enumerate() {
        let start = LEFT + band * index as f64;
        marks += &label(start + band / 2.0, HEIGHT - 6.0, "middle", name);
        for (place, (strategy, commits)) in COMPARED.into_iter().zip(counts).enumerate().filter(|(_, it)| it.1 > 0) {
            let (x, top) = (start + width * (place as f64 + 0.5), y(commits as f64 / (step * GRID_STEPS) as f64));
            let title = format!("{}: {}", STRATEGY_NAMES[strategy], count(commits, "commit"));
            let size = format!(r#"width="{:.1}" height="{:.1}""#, width - 2.0, BOTTOM - top);
            _ = write!(
                marks,
                r#"<rect class="s{strategy}" x="{x:.1}" y="{top:.1}" {size}><title>{title}</title></rect>"#
            );
            marks += &label(x + width / 2.0 - 1.0, top - 4.0, "middle", &commits.to_string());
        }
    }
    frame("Commits by the share of test cases that they run", |line| (line * step).to_string(), &marks)
}

/// How many commits a line's mean is taken over.
pub(super) fn window(commits: usize) -> usize {
    commits.div_ceil(12)
}

/// Commits are evenly spaced: their dates need not be in order.
pub(super) fn timeline(commits: &[Commit], points: &[Point]) -> String {
    let last = points.len().saturating_sub(1);
    let x = |index: f64| LEFT + 6.0 + (RIGHT - LEFT - 6.0) * index / last.max(1) as f64;
    let (window, mut marks) = (window(points.len()).max(1), String::new());
    for (index, (commit, point)) in commits.iter().zip(points).enumerate() {
        let (x, share) = (x(index as f64), point.shares.ripple);
        let title = format!("{} {} {}", percent(share), commit.id.short(), escape(&commit.subject));
        _ = writeln!(
            marks,
            r#"<circle class="s{RIPPLE}" cx="{x:.1}" cy="{:.1}" r="2.5"><title>{title}</title></circle>"#,
            y(share)
        );
    }
    for strategy in COMPARED {
        let corners = points.windows(window).enumerate().map(|(first, points)| {
            let mean = points.iter().map(|point| point.shares.each()[strategy]).sum::<f64>() / window as f64;
            format!("{:.1},{:.1}", x(first as f64 + (window - 1) as f64 / 2.0), y(mean))
        });
        _ = writeln!(marks, r#"<polyline class="s{strategy}" points="{}"/>"#, corners.collect::<Vec<_>>().join(" "));
    }
    let dates = commits.len().min(MOST_DATES);
    for index in (0..dates).map(|date| date * last / (dates - 1).max(1)) {
        let anchor = match index {
            0 => "start",
            _ if index == last => "end",
            _ => "middle",
        };
        marks += &label(x(index as f64), HEIGHT - 6.0, anchor, &commits[index].date());
    }
    frame("The share of test cases run, commit by commit", |line| format!("{}%", line * 100 / GRID_STEPS), &marks)
}
