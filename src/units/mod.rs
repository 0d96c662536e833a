//! Cuts a change into fragments, and groups those into units that can be reviewed alone, each with its tests.
//!
//! Invariant: every edit is in exactly one fragment, every fragment is in a unit, and the units' tests
//! together are the scope's. Splitting sees one file at a time; only merging looks at what refers to what.

mod coverage;
mod exports;
mod files;
mod merge;
mod outline;
mod relations;
mod split;
mod tags;

use anyhow::Result;
use rayon::prelude::*;

pub(crate) use self::coverage::Coverage;
pub(crate) use self::files::{ChangedFile, Status};
pub(crate) use self::merge::{Bound, Bounds, Cut, Grouping, Unit};
pub(crate) use self::outline::Kind;
pub(crate) use self::relations::{Relation, Rule};
pub(crate) use self::split::{Fragment, count_kinds};
use crate::basics::path;
use crate::basics::sides::Sides;
use crate::cache::Cache;
use crate::pipeline::Analysis;
use crate::snapshot::Snapshot;

#[derive(Default)]
pub(crate) struct Options {
    pub grouping: Grouping,
    /// Files and folders to keep. Empty for all.
    pub paths: Vec<String>,
    pub excluded_tags: Vec<String>,
}

/// A change as fragments, which takes nothing but its two snapshots.
pub(crate) struct Split {
    files: Vec<ChangedFile>,
    fragments: Vec<Fragment>,
}

impl Split {
    pub(crate) fn of(base: &Snapshot, head: &Snapshot, cache: &Cache) -> Result<Self> {
        let by_file = files::pair_up(base, head)?.into_par_iter().with_max_len(1).enumerate().map(|(index, ids)| {
            let (file, texts, hunks) = ChangedFile::read(Sides { base, head }, ids, cache)?;
            let fragments = split::split(index, &file, &texts, hunks)?;
            Ok((file, fragments))
        });
        let (files, fragments): (Vec<_>, Vec<_>) = by_file.collect::<Result<Vec<_>>>()?.into_iter().unzip();
        Ok(Self { files, fragments: fragments.into_iter().flatten().collect() })
    }
}

pub(crate) struct Review {
    /// All changed files in path order, those left out too.
    pub files: Vec<ChangedFile>,
    /// By file, then from top to bottom.
    pub fragments: Vec<Fragment>,
    /// By fragment.
    pub coverage: Vec<Coverage>,
    /// By file: whether the options leave it out of the units.
    pub is_omitted: Vec<bool>,
    pub units: Vec<Unit>,
    pub cuts: Vec<Cut>,
}

impl Review {
    pub(crate) fn of(
        analysis: &Analysis<'_>,
        Split { mut files, fragments }: Split,
        options: &Options,
    ) -> Result<Self> {
        let modules = analysis.versions.modules;
        tags::assign(modules, &mut files, &options.excluded_tags)?;
        let is_omitted: Vec<_> = files.iter().map(|file| options.omits(file)).collect();
        let kept: Vec<_> = (0..fragments.len()).filter(|&index| !is_omitted[fragments[index].file]).collect();
        let relations =
            if options.grouping.per_file { Vec::new() } else { relations::find(modules, &files, &fragments, &kept)? };
        let (units, cuts) = merge::merge(&files, &fragments, &kept, relations, &options.grouping);
        let coverage = coverage::attach(analysis, &files, &fragments);
        Ok(Self { files, fragments, coverage, is_omitted, units, cuts })
    }

    pub(crate) fn coverage_of(&self, unit: &Unit) -> Coverage {
        let mut all = Coverage::default();
        unit.fragments.iter().for_each(|&fragment| all.add(&self.coverage[fragment]));
        all
    }
}

impl Options {
    fn omits(&self, file: &ChangedFile) -> bool {
        let is_named = |own: &str| self.paths.iter().any(|named| path::is_within(own, named));
        file.tags.iter().any(|tag| self.excluded_tags.contains(tag))
            || !(self.paths.is_empty() || file.paths().any(is_named))
    }
}
