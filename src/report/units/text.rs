//! The answer of `ripple units`, for people.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use super::{Unit, Units};
use crate::report::{STRONG, count, print_caveats, print_notices, printable, tell};
use crate::units::{Bound, ChangedFile, Cut, Fragment, Kind, Rule, Status};

/// How much is listed for people. `--json` has it all.
const MOST_ROWS: usize = 16;
const MOST_NAMES: usize = 3;
const MOST_REASONS: usize = 4;
const MOST_TESTS: usize = 3;

/// The first few, and how many more there are. Leaving out just one would save nothing.
fn shortened(mut items: Vec<String>, most: usize) -> Vec<String> {
    if items.len() > most + 1 {
        let more = items.drain(most..).len();
        items.push(format!("and {more} more"));
    }
    items
}

fn distinct(items: impl Iterator<Item = String>) -> Vec<String> {
    let mut seen = BTreeSet::new();
    items.filter(|item| seen.insert(item.clone())).collect()
}

fn size(added: usize, removed: usize) -> String {
    let parts = [("+", added), ("-", removed)].into_iter().filter(|(_, lines)| *lines > 0);
    parts.map(|(sign, lines)| format!("{sign}{lines}")).collect::<Vec<_>>().join(" ")
}

fn flag(bound: Bound) -> &'static str {
    match bound {
        Bound::Files => "--max-files",
        Bound::Lines => "--max-lines",
        Bound::Bytes => "--max-bytes",
    }
}

fn file_line(file: &ChangedFile) -> String {
    let status = match file.status() {
        Status::Added => " (new)".to_owned(),
        Status::Deleted => " (deleted)".to_owned(),
        Status::Renamed => format!(" (was {})", file.old_path().unwrap_or_default()),
        Status::Modified => String::new(),
    };
    let tags = file.tags.iter().map(String::as_str).chain(file.is_binary.then_some("binary"));
    format!("  {}{status}{}", file.path, tags.map(|tag| format!(" [{tag}]")).collect::<String>())
}

/// A row for each run of fragments that touch the same declarations: its lines, its size and their names.
/// What goes with a deleted file takes one row.
fn rows(file: &ChangedFile, fragments: &[&Fragment]) -> Vec<String> {
    let names = |it: &Fragment| if it.is_import(file) { vec!["imports".to_owned()] } else { it.declarations(file) };
    let named: Vec<_> = fragments.iter().filter(|it| it.size() > 0).map(|&it| (names(it), &it.lines)).collect();
    let rows = named.chunk_by(|a, b| a.0 == b.0 || file.status() == Status::Deleted).map(|run| {
        let (added, removed) = run.iter().fold((0, 0), |sum, (_, it)| (sum.0 + it.head.len(), sum.1 + it.base.len()));
        let (first, last) = (run[0].1, run[run.len() - 1].1);
        let (side, start, end) = match added {
            0 => ("old ", first.base.start + 1, last.base.end),
            _ => ("", first.head.start + 1, last.head.end),
        };
        let lines = if start < end { format!("{side}{start}-{end}") } else { format!("{side}{start}") };
        let names = shortened(distinct(run.iter().flat_map(|(names, _)| names.clone())), MOST_NAMES).join(", ");
        let is_scattered = run.windows(2).any(|pair| pair[0].1.head.end < pair[1].1.head.start);
        let places = if is_scattered { format!(" (in {} places)", run.len()) } else { String::new() };
        format!("{lines:<13} {:<10} {}", size(added, removed), (names + &places).trim_start())
    });
    shortened(rows.collect(), MOST_ROWS).iter().map(|row| format!("    {}", row.trim_end())).collect()
}

/// On the side that has more of each kind.
fn elements(unit: &Unit<'_>) -> String {
    let kinds: BTreeSet<_> = unit.old_elements.keys().chain(unit.new_elements.keys()).collect();
    let counts = kinds.into_iter().map(|kind| {
        let number = unit.old_elements.get(kind).max(unit.new_elements.get(kind)).copied().unwrap_or_default();
        match kind {
            Kind::Class if number > 1 => format!("{number} classes"),
            Kind::Unknown => count(number, "unknown edit"),
            _ => count(number, &format!("{kind:?}").to_lowercase()),
        }
    });
    counts.collect::<Vec<_>>().join(", ")
}

/// For each other unit that a bound keeps apart from this one, the strongest relation between them.
fn cut_lines(number: usize, cuts: &[&Cut]) -> Vec<String> {
    let mut seen = BTreeSet::new();
    let lines = cuts.iter().filter_map(|cut| {
        let other = cut.units.into_iter().find(|&unit| unit != number).filter(|&unit| seen.insert(unit))?;
        Some(format!("unit {}: {} (cut by {})", other + 1, cut.relation.evidence, flag(cut.bound)))
    });
    lines.collect()
}

impl Units<'_> {
    pub(crate) fn text(&self) -> String {
        let mut cuts = vec![Vec::new(); self.units.len()];
        self.review.cuts.iter().for_each(|cut| cut.units.iter().for_each(|&unit| cuts[unit].push(cut)));
        let block = |number: usize| {
            self.lines_of(number, &cuts[number]).iter().map(|line| printable(line) + "\n").collect::<String>()
        };
        (0..self.units.len()).map(block).collect::<Vec<_>>().join("\n")
    }

    fn lines_of(&self, number: usize, cuts: &[&Cut]) -> Vec<String> {
        let (review, unit) = (self.review, &self.units[number]);
        let fragments: Vec<_> = review.units[number].fragments.iter().map(|&index| &review.fragments[index]).collect();
        let mut facts = vec![count(unit.files.len(), "file"), size(unit.added, unit.removed)];
        facts.extend(unit.exceeds.map(|bound| format!("over {}", flag(bound))));
        facts.retain(|fact| !fact.is_empty());
        let mut lines = vec![format!("unit {}: {} ({})", number + 1, self.title(unit, &fragments), facts.join(", "))];
        for fragments in fragments.chunk_by(|a, b| a.file == b.file) {
            let file = &review.files[fragments[0].file];
            lines.push(file_line(file));
            lines.extend(rows(file, fragments));
        }
        let mut field = |name: &str, values: Vec<String>| {
            let names = [name].into_iter().chain(std::iter::repeat(""));
            lines.extend(names.zip(values).map(|(name, value)| format!("  {name:<10}{value}")));
        };
        field("touches:", vec![elements(unit)]);
        // The rows already show the edits of one declaration and the imports, so what links more comes first.
        let is_plain = |rule| matches!(rule, Rule::SameDeclaration | Rule::Import);
        let has_more = unit.merges.iter().any(|merge| !is_plain(merge.reason));
        let is_deleted = fragments.iter().all(|it| review.files[it.file].status() == Status::Deleted);
        let merges = unit.merges.iter().filter(|merge| !has_more || !is_plain(merge.reason));
        let evidence = distinct(merges.map(|merge| merge.evidence.to_owned()));
        field("together:", shortened(evidence, if is_deleted { 1 } else { MOST_REASONS }));
        field("see also:", shortened(cut_lines(number, cuts), MOST_REASONS));
        field("tests:", self.tests_of(unit));
        lines
    }

    fn tests_of(&self, unit: &Unit<'_>) -> Vec<String> {
        if unit.untested {
            return vec!["NONE: no test reaches it".to_owned()];
        }
        if unit.tests.is_empty() {
            return vec!["none (only layout, types, comments, or what no test runs or reads)".to_owned()];
        }
        // Those nearest to the unit's files, its own first, are the likeliest to be about it.
        let is_changed = |test: &str| self.changes.binary_search_by_key(&test, |change| change.path).is_ok();
        let shared = |test: &str, file: &str| test.bytes().zip(file.bytes()).take_while(|(a, b)| a == b).count();
        let mut tests = unit.tests.clone();
        tests.sort_by_cached_key(|test| {
            Reverse((unit.files.contains(test), unit.files.iter().map(|it| shared(test, it)).max(), is_changed(test)))
        });
        let lines = tests.into_iter().map(|test| match is_changed(test) && !unit.files.contains(&test) {
            true => format!("{test} (changed in another unit)"),
            false => test.to_owned(),
        });
        let reasons = shortened(unit.reasons.iter().map(|reason| format!("({reason})")).collect(), 1);
        [shortened(lines.collect(), MOST_TESTS), reasons].concat()
    }

    /// The declaration that most others refer to, else the largest edit's, preferring untagged files.
    fn title(&self, unit: &Unit<'_>, fragments: &[&Fragment]) -> String {
        let file = |fragment: &Fragment| &self.review.files[fragment.file];
        let users =
            |id: &str| unit.merges.iter().filter(|it| it.reason == Rule::Reference && it.fragments[1] == id).count();
        let rank = |it: &&&Fragment| {
            (it.is_import(file(it)), !file(it).tags.is_empty(), Reverse((users(&it.id).max(1), it.size())))
        };
        let Some(chief) = fragments.iter().min_by_key(rank) else { return String::new() };
        match chief.declarations(file(chief)).into_iter().next() {
            Some(label) if file(chief).status() == Status::Deleted => {
                format!("{label}, deleted with {}", file(chief).path)
            }
            Some(_) if chief.is_import(file(chief)) => format!("imports of {}", file(chief).path),
            Some(label) => label,
            None => file(chief).path.clone(),
        }
    }

    pub(crate) fn print_summary(&self) {
        let mut notices = self.notices.clone();
        let errors = self.changes.iter().filter_map(|change| change.parse_error);
        notices.extend(errors.map(|error| format!("{error}; the edits of this file are kept as unknown")));
        if let Some(most) = self.max_units.filter(|_| self.limit_exceeded) {
            notices.push(format!("--max-units {most} is not met: fewer would break a bound, or --per-file"));
        }
        if !self.omitted.is_empty() {
            notices.push(format!(
                "{} left out, with the tests that only they select",
                count(self.omitted.len(), "changed file")
            ));
        }
        print_notices(&notices);
        print_caveats(&self.caveats);
        let tests: BTreeSet<_> = self.units.iter().flat_map(|unit| &unit.tests).collect();
        let untested = self.units.iter().filter(|unit| unit.untested).count();
        let untested =
            if untested > 0 { format!("; no test reaches {}", count(untested, "unit")) } else { String::new() };
        tell(format_args!(
            "{STRONG}{}{STRONG:#} from {} in {}, selecting {}{untested}",
            count(self.units.len(), "unit"),
            count(self.fragments.len(), "fragment"),
            count(self.changes.len(), "file"),
            count(tests.len(), "test file")
        ));
    }
}
