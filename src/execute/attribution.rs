//! Maps the names that a report gives to files onto repository paths.
//!
//! A name is absolute, on any machine, or relative to a folder that the report does not state. One
//! report has one such folder, so its other names settle what a single name leaves open.

use std::path::Path;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::basics::path;

pub(super) struct KnownTests<'a> {
    by_file_name: FxHashMap<&'a str, Vec<&'a str>>,
}

/// Where a report's names start, if a name means a certain path.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
enum Origin {
    /// The name is this text, then the repository path.
    Checkout(String),
    /// The name is relative to this repository folder.
    Folder(String),
}

impl<'a> KnownTests<'a> {
    pub(super) fn new(paths: &[&'a str]) -> Self {
        let mut by_file_name: FxHashMap<_, Vec<_>> = FxHashMap::default();
        for &path in paths {
            by_file_name.entry(path::file_name(path)).or_default().push(path);
        }
        Self { by_file_name }
    }

    /// The first of `names` that ends like a known test, or else the first.
    pub(super) fn best_name<'n>(&self, names: &'n [String]) -> &'n str {
        let is_known =
            |name: &&String| name.rsplit(['/', '\\']).next().is_some_and(|end| self.by_file_name.contains_key(end));
        names.iter().find(is_known).or(names.first()).map_or("", String::as_str)
    }

    /// The test files that each name of one report may mean: one if it is settled. The report lies at `report`.
    pub(super) fn attribute<'n>(
        &self,
        names: impl Iterator<Item = &'n str>,
        report: &Path,
    ) -> FxHashMap<&'n str, Vec<&'a str>> {
        let names: FxHashSet<_> = names.collect();
        let readings: Vec<_> = names.into_iter().map(|name| (name, self.readings(name))).collect();
        let mut votes: FxHashMap<&Origin, usize> = FxHashMap::default();
        for (origin, _) in readings.iter().flat_map(|(_, readings)| readings) {
            *votes.entry(origin).or_default() += 1;
        }
        let voters = readings.iter().filter(|(_, readings)| !readings.is_empty()).count();
        let report = format!("/{}", report.to_string_lossy().replace('\\', "/"));

        let choose = |readings: &[(Origin, &'a str)]| {
            let checkouts = readings.iter().filter(|(origin, _)| matches!(origin, Origin::Checkout(_)));
            if let Some((origin, path)) = checkouts.max_by_key(|(origin, path)| (votes[origin], path.len())) {
                // Under the checkout that more names agree on, this is an unknown file that only ends like a known one.
                let is_outvoted = votes.iter().any(|(other, &count)| count > votes[origin] && origin.lies_in(other));
                return if is_outvoted { Vec::new() } else { vec![*path] };
            }
            let mut likely: Vec<_> = readings.iter().collect();
            narrow(&mut likely, |(origin, _)| votes[origin] == voters);
            narrow(
                &mut likely,
                |(origin, _)| matches!(origin, Origin::Folder(f) if report.contains(&format!("/{f}/"))),
            );
            likely.iter().map(|(_, path)| *path).collect()
        };
        readings.iter().map(|(name, readings)| (*name, choose(readings))).collect()
    }

    fn readings(&self, name: &str) -> Vec<(Origin, &'a str)> {
        let name = name.replace('\\', "/");
        let is_absolute = name.starts_with('/') || name.contains(":/");
        let relative = name.trim_start_matches("./").trim_start_matches("../");
        let same_name = self.by_file_name.get(path::file_name(&name)).into_iter().flatten();
        let readings = same_name.filter_map(|&path| {
            let origin = if is_absolute {
                Origin::Checkout(name.strip_suffix(path).filter(|start| start.ends_with('/'))?.to_owned())
            } else {
                let start = path.strip_suffix(relative)?;
                Origin::Folder(if start.is_empty() { start } else { start.strip_suffix('/')? }.to_owned())
            };
            Some((origin, path))
        });
        readings.collect()
    }
}

impl Origin {
    fn lies_in(&self, other: &Self) -> bool {
        matches!((self, other), (Self::Checkout(inner), Self::Checkout(outer)) if inner.starts_with(outer))
    }
}

/// Keeps the items that pass `test`, if any do.
fn narrow<T>(items: &mut Vec<T>, test: impl Fn(&T) -> bool) {
    if items.iter().any(&test) {
        items.retain(test);
    }
}
