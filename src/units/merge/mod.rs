//! Merges fragments into units: by their relations, then, if asked for fewer, by where they lie.
//!
//! Invariant: units merge whole and never split. Only an import can be in more than one.

mod partition;

use std::cmp::Reverse;
use std::collections::BTreeMap;

use serde::Serialize;

use self::partition::Partition;
use super::{ChangedFile, Fragment, Relation, Rule};
use crate::basics::path;

#[derive(Default)]
pub(crate) struct Grouping {
    pub max_units: Option<usize>,
    pub per_file: bool,
    /// As the user gave them.
    pub bounds: Bounds,
}

/// How large a merge may make a unit.
#[derive(Clone, Copy, Default, Serialize)]
pub(crate) struct Bounds {
    pub files: Option<usize>,
    pub lines: Option<usize>,
    pub bytes: Option<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Bound {
    Files,
    Lines,
    Bytes,
}

impl Bounds {
    /// About what one sitting of review can take in.
    pub(crate) fn or_defaults(self) -> Self {
        Self { files: self.files.or(Some(12)), lines: self.lines.or(Some(600)), bytes: self.bytes.or(Some(64_000)) }
    }

    fn broken_by(self, files: usize, lines: usize, bytes: usize) -> Option<Bound> {
        let sizes =
            [(Bound::Files, self.files, files), (Bound::Lines, self.lines, lines), (Bound::Bytes, self.bytes, bytes)];
        sizes.into_iter().find(|(_, most, size)| most.is_some_and(|most| *size > most)).map(|(bound, ..)| bound)
    }
}

pub(crate) struct Unit {
    /// In order.
    pub fragments: Vec<usize>,
    /// Strongest first.
    pub merges: Vec<Relation>,
    pub exceeds: Option<Bound>,
}

/// A relation whose fragments a bound kept apart.
pub(crate) struct Cut {
    pub relation: Relation,
    pub bound: Bound,
    /// The units of the two fragments.
    pub units: [usize; 2],
}

pub(super) fn merge(
    files: &[ChangedFile],
    fragments: &[Fragment],
    kept: &[usize],
    relations: Vec<Relation>,
    grouping: &Grouping,
) -> (Vec<Unit>, Vec<Cut>) {
    let mut partition = Partition::new(fragments, kept);
    let (given, bounds) = (grouping.bounds, grouping.bounds.or_defaults());
    let neighbours = |rule: Rule, what: &str, among: Vec<usize>| {
        let pairs = among.windows(2).filter(|pair| fragments[pair[0]].file == fragments[pair[1]].file);
        let evidence = |fragment: usize| format!("{what} {}", files[fragments[fragment].file].path);
        pairs
            .map(|pair| Relation { rule, between: [pair[0], pair[1]], evidence: evidence(pair[0]) })
            .collect::<Vec<_>>()
    };
    if grouping.per_file {
        partition.merge_all(neighbours(Rule::SameFile, "edits of", kept.to_vec()), Bounds::default());
        return partition.finish(files, bounds);
    }
    for relation in relations {
        match relation.rule {
            // A function is no easier to review in halves, or without its imports: only a given bound cuts these.
            Rule::SameDeclaration => partition.merge(relation, given),
            Rule::Import => partition.share(relation, given),
            _ => partition.merge(relation, bounds),
        }
    }
    let unshared: Vec<_> = kept.iter().copied().filter(|index| !partition.shared.contains(index)).collect();
    let only =
        |holds: &dyn Fn(&Fragment) -> bool| unshared.iter().copied().filter(|&it| holds(&fragments[it])).collect();
    partition.merge_all(neighbours(Rule::UnknownEdits, "unknown edits of", only(&Fragment::is_unknown)), given);
    let imports = only(&|fragment| fragment.is_import(&files[fragment.file]));
    partition.merge_all(neighbours(Rule::LooseImports, "loose imports of", imports), bounds);
    merge_loose_tests(&mut partition, files, fragments, &unshared, bounds);
    if let Some(most) = grouping.max_units {
        let mut pairs = neighbours(Rule::SameFile, "edits of", unshared);
        pairs.sort_by_key(|pair| {
            fragments[pair.between[1]].lines.head.start - fragments[pair.between[0]].lines.head.end
        });
        partition.merge_all(pairs, bounds);
        merge_by_folder(&mut partition, files, most, bounds);
    }
    partition.finish(files, bounds)
}

/// A suite is one statement. Its cases go with the code that they refer to, and those that are left stay together.
fn merge_loose_tests(
    partition: &mut Partition<'_>,
    files: &[ChangedFile],
    fragments: &[Fragment],
    among: &[usize],
    bounds: Bounds,
) {
    let loose = among.iter().filter(|&&index| partition.group_of(index).files.len() == 1);
    let suite = |index: usize| Some((fragments[index].file, fragments[index].suite(&files[fragments[index].file])?));
    let cases: Vec<_> = loose.filter_map(|&index| Some((index, suite(index)?))).collect();
    for pair in cases.windows(2).filter(|pair| pair[0].1 == pair[1].1) {
        let evidence = format!("cases of suite \"{}\"", pair[0].1.1);
        partition.merge(Relation { rule: Rule::SameSuite, between: [pair[0].0, pair[1].0], evidence }, bounds);
    }
}

/// While there are too many units, merges the smallest ones under the deepest folder that holds several.
fn merge_by_folder(partition: &mut Partition<'_>, files: &[ChangedFile], most: usize, bounds: Bounds) {
    let mut folders: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for (&fragment, group) in &partition.groups {
        let paths = || group.files.iter().map(|&file| files[file].path.as_str());
        let holds_all = |folder: &&str| paths().all(|path| path::is_within(path, folder));
        for folder in paths().take(1).flat_map(path::ancestors).filter(holds_all) {
            let depth = folder.split_terminator('/').count();
            folders.entry((Reverse(depth), folder)).or_default().push(fragment);
        }
    }
    for ((_, folder), members) in folders {
        let evidence = if folder.is_empty() { "in one repository".to_owned() } else { format!("under {folder}/") };
        let mut waiting: BTreeMap<_, _> = members.into_iter().map(|it| (partition.rank(it), it)).collect();
        while partition.groups.len() > most
            && let Some((_, smallest)) = waiting.pop_first()
        {
            let partner = waiting.iter().find(|(_, other)| partition.obstacle(smallest, **other, bounds).is_none());
            let Some((&rank, &other)) = partner else { continue };
            waiting.remove(&rank);
            partition.merge(
                Relation { rule: Rule::SameFolder, between: [smallest, other], evidence: evidence.clone() },
                bounds,
            );
            waiting.insert(partition.rank(smallest), smallest);
        }
    }
}
