//! `ripple units`

use std::num::NonZeroUsize;
use std::path::Path;

use anyhow::Result;

use super::options::{Analyzed, ChangeArgs, Global, path_in};
use super::{Verdict, answer, json};
use crate::basics::error::problem;
use crate::basics::path;
use crate::cache::Cache;
use crate::report::units::Units;
use crate::snapshot::{Comparison, Head};
use crate::units::{Bounds, Grouping, Options, Review, Split};

/// Group a change into units that can be reviewed alone, each with its tests
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  ripple units                                            The working tree, against the default branch
  ripple units --max-units 8 --exclude-tag lockfile src   At most eight if the bounds allow, of src/ only")]
pub(super) struct Args {
    /// Look only at these files and folders, from the current folder or the repository's root
    paths: Vec<String>,
    /// Also merge by file, then by folder while there are more units than this
    #[arg(long, value_name = "N")]
    max_units: Option<NonZeroUsize>,
    /// No merge makes a unit of more files [default: 12]
    #[arg(long, value_name = "N")]
    max_files: Option<NonZeroUsize>,
    /// No merge makes a unit of more added and removed lines [default: 600]
    #[arg(long, value_name = "N")]
    max_lines: Option<NonZeroUsize>,
    /// No merge makes a unit of a longer patch [default: 64000]
    #[arg(long, value_name = "N")]
    max_bytes: Option<NonZeroUsize>,
    /// Leave out files with this tag: test, generated, docs, lockfile, or a configured one
    #[arg(long, value_name = "TAG", value_delimiter = ',')]
    exclude_tag: Vec<String>,
    /// Make one unit of each file
    #[arg(long)]
    per_file: bool,
    #[command(flatten)]
    change: ChangeArgs,
}

pub(super) fn run(global: &Global, args: &Args) -> Result<Verdict> {
    let split = |comparison: &Comparison, cache: &Cache| Split::of(&comparison.base, &comparison.head, cache);
    args.change.analyze_beside(global, Head::WorkingTree, split, |change, split| {
        let [max_units, files, lines, bytes] =
            [args.max_units, args.max_files, args.max_lines, args.max_bytes].map(|most| most.map(NonZeroUsize::get));
        let options = Options {
            grouping: Grouping { max_units, per_file: args.per_file, bounds: Bounds { files, lines, bytes } },
            paths: args.paths.iter().map(|given| find_path(change, given)).collect::<Result<_>>()?,
            excluded_tags: args.exclude_tag.clone(),
        };
        let review = Review::of(change.analysis, split?, &options)?;
        let units = Units::of(change.analysis, &review, &options.grouping, change.notices())?;
        let verdict = answer(&if global.json { json(&units)? } else { units.text() });
        units.print_summary();
        verdict
    })
}

/// The repository's path for a file or folder that either side has.
pub(super) fn find_path(change: &Analyzed<'_>, given: &str) -> Result<String> {
    let exists = |path: &String| {
        let snapshots = [&change.comparison.head, &change.comparison.base];
        snapshots.iter().any(|snapshot| snapshot.find(path).is_some() || snapshot.is_folder(path))
    };
    // Naming something inside it lets `.` and `..` resolve as folders.
    let folder = path_in(change.repository, &Path::new(given).join("_")).map(|it| path::parent(&it).to_owned());
    let meanings = [folder, path_in(change.repository, Path::new(given)), path::join("", given)];
    meanings.into_iter().flatten().find(exists).ok_or_else(|| {
        problem(
            format!("{given} is in neither the base nor the head"),
            "name a file or a folder, from the current folder or the repository's root",
        )
    })
}
