//! Maps the names that a report gives to files onto repository paths.
//!
//! A name is absolute, on any machine, or relative to a folder that the report does not state. One
//! report has one such folder, so its other names settle what a single name leaves open.

use std::path::Path;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::basics::path;

#[derive(Debug, PartialEq)]
pub(super) enum Attribution<'a> {
    File(&'a str),
    /// No known file, or several.
    Unsure(Vec<&'a str>),
}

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

    /// Attributes all the names of one report, which lies at `report`.
    pub(super) fn attribute<'n>(
        &self,
        names: impl Iterator<Item = &'n str>,
        report: &Path,
    ) -> FxHashMap<&'n str, Attribution<'a>> {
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
                return if is_outvoted { Attribution::Unsure(Vec::new()) } else { Attribution::File(path) };
            }
            let mut likely: Vec<_> = readings.iter().collect();
            narrow(&mut likely, |(origin, _)| votes[origin] == voters);
            narrow(
                &mut likely,
                |(origin, _)| matches!(origin, Origin::Folder(f) if report.contains(&format!("/{f}/"))),
            );
            match likely[..] {
                [(_, path)] => Attribution::File(path),
                _ => Attribution::Unsure(likely.iter().map(|(_, path)| *path).collect()),
            }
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

#[cfg(test)]
mod tests {
    use super::*;

    const KNOWN: [&str; 6] =
        ["test/x.js", "test/root.js", "app/test/x.js", "app/test/app.js", "lib/test/x.js", "lib/test/lib.js"];

    /// What the first name is taken for.
    fn first(names: &[&str], report: &str) -> Attribution<'static> {
        KnownTests::new(&KNOWN).attribute(names.iter().copied(), Path::new(report)).remove(names[0]).unwrap()
    }

    #[test]
    fn an_absolute_path_from_any_machine_is_matched_by_its_end() {
        assert_eq!(first(&["/ci/repo/lib/test/x.js"], "r.xml"), Attribution::File("lib/test/x.js"));
        assert_eq!(first(&[r"D:\a\repo\test\x.js"], "r.xml"), Attribution::File("test/x.js"));
        assert_eq!(first(&["/ci/latest/x.js"], "r.xml"), Attribution::Unsure(vec![]));
    }

    #[test]
    fn the_other_names_tell_where_the_checkout_is() {
        assert_eq!(first(&["/app/test/x.js", "/app/test/root.js"], "r.xml"), Attribution::File("test/x.js"));
        let names = ["/ci/new/test/x.js", "/ci/test/root.js", "/ci/app/test/app.js"];
        assert_eq!(first(&names, "r.xml"), Attribution::Unsure(vec![]));
    }

    #[test]
    fn a_relative_name_is_settled_by_the_other_names_or_the_reports_folder() {
        assert_eq!(first(&["test/x.js", "test/app.js"], "r.xml"), Attribution::File("app/test/x.js"));
        assert_eq!(first(&["./test/x.js", "test/root.js"], "r.xml"), Attribution::File("test/x.js"));
        assert_eq!(first(&["test/x.js"], "lib/reports/r.xml"), Attribution::File("lib/test/x.js"));
    }

    #[test]
    fn a_report_merged_from_several_workspaces_settles_nothing() {
        let all = vec!["test/x.js", "app/test/x.js", "lib/test/x.js"];
        assert_eq!(first(&["test/x.js", "test/app.js", "test/lib.js"], "r.xml"), Attribution::Unsure(all));
    }
}
