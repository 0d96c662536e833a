//! The answer of `ripple units`, as data.

mod text;

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use serde::Serialize;

use crate::basics::sides::Side;
use crate::pipeline::Analysis;
use crate::plan::Caveat;
use crate::units::{Bound, Bounds, Grouping, Kind, Relation, Review, Rule, Status, count_kinds};

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Units<'a> {
    /// False if a changed script does not parse, so that relations may be missing. No edit is.
    complete: bool,
    /// There are more units than `--max-units`.
    limit_exceeded: bool,
    /// A unit is larger than a bound.
    budget_exceeded: bool,
    max_units: Option<usize>,
    bounds: Bounds,
    changes: Vec<Change<'a>>,
    fragments: Vec<Fragment<'a>>,
    units: Vec<Unit<'a>>,
    cut_relations: Vec<Cut<'a>>,
    /// The changed files that paths or tags leave out.
    omitted: Vec<&'a str>,
    caveats: Vec<Caveat>,
    notices: Vec<String>,
    #[serde(skip)]
    review: &'a Review,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Change<'a> {
    path: &'a str,
    old_path: Option<&'a str>,
    status: Status,
    tags: &'a [String],
    binary: bool,
    parse_error: Option<&'a str>,
    fragments: Vec<&'a str>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Fragment<'a> {
    id: &'a str,
    path: &'a str,
    old_path: Option<&'a str>,
    old: Place,
    new: Place,
    declarations: Vec<String>,
    patch: Cow<'a, str>,
}

#[derive(Serialize)]
struct Place {
    /// From 1. With no lines, the line that they would come before.
    start: u32,
    lines: usize,
    elements: BTreeMap<Kind, usize>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Unit<'a> {
    id: String,
    files: Vec<&'a str>,
    fragments: Vec<&'a str>,
    tags: BTreeSet<&'a str>,
    added: usize,
    removed: usize,
    bytes: usize,
    old_elements: BTreeMap<Kind, usize>,
    new_elements: BTreeMap<Kind, usize>,
    merges: Vec<Merge<'a>>,
    tests: Vec<&'a str>,
    /// The rules that add tests beyond those that reach it.
    reasons: BTreeSet<String>,
    /// It changes code that runs, and no test reaches it.
    untested: bool,
    exceeds: Option<Bound>,
}

#[derive(Serialize)]
struct Merge<'a> {
    reason: Rule,
    fragments: [&'a str; 2],
    evidence: &'a str,
}

#[derive(Serialize)]
struct Cut<'a> {
    #[serde(flatten)]
    relation: Merge<'a>,
    bound: Bound,
    units: [String; 2],
}

impl<'a> Merge<'a> {
    fn of(review: &'a Review, relation: &'a Relation) -> Self {
        let fragments = relation.between.map(|index| review.fragments[index].id.as_str());
        Self { reason: relation.rule, fragments, evidence: &relation.evidence }
    }
}

impl<'a> Fragment<'a> {
    fn of(review: &'a Review, fragment: &'a crate::units::Fragment) -> Self {
        let file = &review.files[fragment.file];
        let place = |side: Side| Place {
            start: fragment.lines[side].start + 1,
            lines: fragment.lines[side].len(),
            elements: count_kinds(&review.files, &[fragment], side),
        };
        Self {
            id: &fragment.id,
            path: &file.path,
            old_path: file.old_path(),
            old: place(Side::Base),
            new: place(Side::Head),
            declarations: fragment.declarations(file),
            patch: String::from_utf8_lossy(&fragment.patch),
        }
    }
}

impl<'a> Unit<'a> {
    fn of(analysis: &Analysis<'a>, review: &'a Review, unit: &'a crate::units::Unit, rules: &[String]) -> Self {
        let fragments: Vec<_> = unit.fragments.iter().map(|&index| &review.fragments[index]).collect();
        let files = || fragments.chunk_by(|a, b| a.file == b.file).map(|it| &review.files[it[0].file]);
        let ids: Vec<_> = fragments.iter().map(|fragment| fragment.id.as_str()).collect();
        let coverage = review.coverage_of(unit);
        Self {
            id: blake3::hash(ids.concat().as_bytes()).to_hex()[..ids[0].len()].to_owned(),
            files: files().map(|file| file.path.as_str()).collect(),
            fragments: ids,
            tags: files().flat_map(|file| &file.tags).map(String::as_str).collect(),
            added: fragments.iter().map(|fragment| fragment.lines.head.len()).sum(),
            removed: fragments.iter().map(|fragment| fragment.lines.base.len()).sum(),
            bytes: fragments.iter().map(|fragment| fragment.patch.len()).sum(),
            old_elements: count_kinds(&review.files, &fragments, Side::Base),
            new_elements: count_kinds(&review.files, &fragments, Side::Head),
            merges: unit.merges.iter().map(|merge| Merge::of(review, merge)).collect(),
            tests: coverage.tests.iter().map(|test| analysis.test_path(test)).collect(),
            untested: coverage.changes_code && coverage.tests.is_empty(),
            reasons: coverage.reasons.iter().map(|&it| rules[it].clone()).collect(),
            exceeds: unit.exceeds,
        }
    }
}

impl<'a> Units<'a> {
    pub(crate) fn of(
        analysis: &Analysis<'a>,
        review: &'a Review,
        grouping: &Grouping,
        notices: Vec<String>,
    ) -> Result<Self> {
        let by_file = review.fragments.chunk_by(|a, b| a.file == b.file);
        let (omitted, kept): (Vec<_>, Vec<_>) = by_file.partition(|fragments| review.is_omitted[fragments[0].file]);
        let change = |fragments: &&'a [crate::units::Fragment]| {
            let file = &review.files[fragments[0].file];
            Change {
                path: &file.path,
                old_path: file.old_path(),
                status: file.status(),
                tags: &file.tags,
                binary: file.is_binary,
                parse_error: file.parse_error.as_deref(),
                fragments: fragments.iter().map(|fragment| fragment.id.as_str()).collect(),
            }
        };
        let changes: Vec<_> = kept.iter().map(change).collect();
        let rules = analysis.scope.rules(&analysis.head().project);
        let rules: Vec<_> = rules.into_iter().map(|(_, reason)| super::reasons::text(reason)).collect();
        let units: Vec<_> = review.units.iter().map(|unit| Unit::of(analysis, review, unit, &rules)).collect();
        let cuts = review.cuts.iter().map(|cut| Cut {
            relation: Merge::of(review, &cut.relation),
            bound: cut.bound,
            units: cut.units.map(|unit| units[unit].id.clone()),
        });
        Ok(Self {
            complete: changes.iter().all(|change| change.parse_error.is_none()),
            limit_exceeded: grouping.max_units.is_some_and(|most| units.len() > most),
            budget_exceeded: units.iter().any(|unit| unit.exceeds.is_some()),
            max_units: grouping.max_units,
            bounds: grouping.bounds.or_defaults(),
            changes,
            fragments: kept.into_iter().flatten().map(|fragment| Fragment::of(review, fragment)).collect(),
            cut_relations: cuts.collect(),
            units,
            omitted: omitted.iter().map(|fragments| review.files[fragments[0].file].path.as_str()).collect(),
            caveats: super::caveats::of(analysis)?,
            notices,
            review,
        })
    }
}
