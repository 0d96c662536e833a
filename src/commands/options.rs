//! The flags that several commands share, and what they open.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;

use crate::basics::error::problem;
use crate::basics::path;
use crate::basics::sides::Sides;
use crate::cache::Cache;
use crate::diff::Supposed;
use crate::pipeline::{Analysis, Pipeline};
use crate::project::Project;
use crate::recording::Recordings;
use crate::scope::{Granularity, Settings};
use crate::settings::Config;
use crate::snapshot::{Base, Comparison, Head, Repository, Snapshot};

#[derive(clap::Args)]
#[command(next_help_heading = "Every command")]
pub(super) struct Global {
    /// Any folder of a work tree, or a bare repository [default: the current folder]
    #[arg(long, global = true, value_name = "PATH")]
    pub repo: Option<PathBuf>,
    /// A configuration file on disk [default: the head's ripple.jsonc, else detection]
    #[arg(long, global = true, value_name = "FILE")]
    pub config: Option<PathBuf>,
    /// Print the answer as JSON
    #[arg(long, global = true)]
    pub json: bool,
    /// Where to keep facts between runs [default: ripple/ in the git directory]
    #[arg(long, global = true, value_name = "DIR", env = "RIPPLE_CACHE_DIR", hide_env_values = true)]
    cache_dir: Option<PathBuf>,
    /// Neither read nor write the cache
    #[arg(long, global = true)]
    no_cache: bool,
    /// Stop with status 2 if there is no answer by then
    #[arg(long, global = true, value_name = "SECONDS", value_parser = seconds)]
    pub budget: Option<Duration>,
}

pub(super) fn seconds(text: &str) -> Result<Duration, String> {
    let duration = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    duration.ok_or_else(|| "expected a number of seconds, such as 30 or 0.5".to_owned())
}

impl Global {
    pub(super) fn repository(&self) -> Result<Repository> {
        Repository::open(self.repo.as_deref())
    }

    /// The pipeline under the configuration that governs `head`.
    pub(super) fn pipeline(&self, repository: &Repository, head: &Snapshot) -> Result<Pipeline> {
        Ok(Pipeline::new(Config::load(self.config.as_deref(), head)?, self.cache_folder(repository).as_deref()))
    }

    pub(super) fn cache_folder(&self, repository: &Repository) -> Option<PathBuf> {
        (!self.no_cache).then(|| self.cache_dir.clone().unwrap_or_else(|| repository.common_dir().join("ripple")))
    }

    /// The tests and runners of one snapshot, for a command that reads no code.
    pub(super) fn project(&self, snapshot: Arc<Snapshot>) -> Result<Project> {
        let config = Config::load(self.config.as_deref(), &snapshot)?;
        let project = Project::load(snapshot, Arc::new(config), Arc::default())?;
        project.check()?;
        Ok(project)
    }

    /// Settings for selecting by declaration.
    pub(super) fn settings(&self, repository: &Repository, suites: &SuiteArgs) -> Settings {
        Settings {
            config_path: self.config.as_deref().and_then(|file| path_in(repository, file)),
            suites: suites.names.clone(),
            ..Settings::default()
        }
    }
}

/// The repository's path for a file on disk, if it lies in the work tree.
pub(super) fn path_in(repository: &Repository, file: &Path) -> Option<String> {
    let file = std::path::absolute(file).ok()?;
    let (folder, root) = (file.parent()?.canonicalize().ok()?, repository.work_dir()?.canonicalize().ok()?);
    let inside = folder.strip_prefix(root).ok()?.join(file.file_name()?);
    Some(path::of_relative(&inside))
}

#[derive(Clone, Copy, Default, clap::ValueEnum)]
enum By {
    /// Those by declaration, less the tests that a --recording shows to execute none of the change
    Execution,
    /// Tests that reach a changed declaration
    #[default]
    Declaration,
    /// Tests that load a changed file
    File,
    /// All tests of the changed workspaces and their dependents
    Workspace,
}

impl By {
    fn granularity(self) -> Granularity {
        match self {
            Self::Execution => Granularity::Execution,
            Self::Declaration => Granularity::Declaration,
            Self::File => Granularity::File,
            Self::Workspace => Granularity::Workspace,
        }
    }
}

/// Which change to look at, and how cautiously.
#[derive(Clone, clap::Args)]
#[command(next_help_heading = "The change")]
pub(super) struct ChangeArgs {
    /// Compare with exactly this revision, or take A...B as git does [default: the merge base with the default or
    /// target branch]
    #[arg(long, value_name = "REV")]
    pub base: Option<String>,
    /// Compare with the merge base of this branch
    #[arg(long, value_name = "BRANCH", conflicts_with = "base")]
    target: Option<String>,
    /// The revision that has the change [default: the working tree; for `plan`, HEAD]
    #[arg(long, value_name = "REV")]
    head: Option<String>,
    /// Take the index as the head
    #[arg(long, conflicts_with = "head")]
    staged: bool,
    /// Let caveats widen the selection
    #[arg(long)]
    strict: bool,
    /// How finely to select
    #[arg(long, value_enum, default_value_t, requires_if("execution", "recordings"))]
    by: By,
    #[command(flatten)]
    recordings: RecordingArgs,
    #[command(flatten)]
    pub suites: SuiteArgs,
    #[arg(skip)]
    edits: Vec<String>,
}

#[derive(clap::Args)]
pub(super) struct EditArgs {
    /// Answer as if this file, or the declaration at this line, had been edited. Repeatable. No other change counts
    /// unless --base or --target is given
    #[arg(long = "edit", value_name = "PATH[:LINE]", help_heading = "The change")]
    pub edits: Vec<String>,
}

/// A path from the current folder or else from the root, perhaps with a line and a column as editors give them.
fn supposed(repository: &Repository, head: &Snapshot, given: &str) -> Supposed {
    let meanings = |at: &str| [path_in(repository, Path::new(at)), path::join("", at)].into_iter().flatten();
    let find = |at: &str| meanings(at).find(|meant| head.find(meant).is_some() || head.is_folder(meant));
    let (mut at, mut line) = (given, None);
    while find(at).is_none()
        && let Some((start, number)) = at.rsplit_once(':').and_then(|(start, end)| Some((start, end.parse().ok()?)))
    {
        (at, line) = (start, Some(number));
    }
    Supposed { path: find(at).unwrap_or_else(|| at.to_owned()), line }
}

#[derive(Clone, clap::Args)]
pub(super) struct SuiteArgs {
    /// Only this suite, even one that waits to be asked for. Repeatable; `ripple stats` lists the names
    #[arg(long = "suite", value_name = "NAME")]
    pub names: Vec<String>,
}

#[derive(Clone, clap::Args)]
pub(super) struct RecordingArgs {
    /// A file of `ripple record`, to add the tests that were seen to use the change. Repeatable
    #[arg(long = "recording", value_name = "FILE")]
    recordings: Vec<PathBuf>,
}

impl RecordingArgs {
    pub(super) fn open(&self, repository: &Repository, near: &Snapshot) -> Arc<Recordings> {
        Arc::new(Recordings::open(repository, &self.recordings, near))
    }
}

/// A change that was analyzed, with where it came from.
pub(super) struct Analyzed<'a> {
    pub repository: &'a Repository,
    pub comparison: &'a Comparison,
    pub analysis: &'a Analysis<'a>,
    pub settings: &'a Settings,
}

impl Analyzed<'_> {
    pub(super) fn notices(&self) -> Vec<String> {
        [self.comparison.notices.clone(), crate::report::notices::of(self.analysis, self.settings)].concat()
    }
}

impl ChangeArgs {
    pub(super) fn with(&self, edits: &EditArgs) -> Self {
        Self { edits: edits.edits.clone(), ..self.clone() }
    }

    pub(super) fn base(&self) -> Option<Base<'_>> {
        self.base.as_deref().map(Base::Revision).or(self.target.as_deref().map(Base::Target))
    }

    pub(super) fn head(&self) -> Option<Head> {
        self.staged.then_some(Head::Staged).or(self.head.clone().map(Head::Revision))
    }

    /// Runs the pipeline on the change, and lends the result to `report`.
    pub(super) fn analyze<T>(
        &self,
        global: &Global,
        default_head: Head,
        report: impl FnOnce(&Analyzed<'_>) -> Result<T>,
    ) -> Result<T> {
        self.analyze_beside(global, default_head, |_, _| (), |change, ()| report(change))
    }

    /// The same, while `beside` works on the two snapshots with the cores that the pipeline leaves idle.
    pub(super) fn analyze_beside<B: Send, T>(
        &self,
        global: &Global,
        default_head: Head,
        beside: impl FnOnce(&Comparison, &Cache) -> B + Send,
        report: impl FnOnce(&Analyzed<'_>, B) -> Result<T>,
    ) -> Result<T> {
        let repository = global.repository()?;
        if self.head().is_some() && self.base.as_ref().is_some_and(|base| repository.is_range(base)) {
            return Err(problem("a range in --base names the head too", "omit --head and --staged, or use --target"));
        }
        let is_only_supposed = !self.edits.is_empty() && self.base().is_none();
        let base = if is_only_supposed { Base::Revision("HEAD") } else { self.base().unwrap_or(Base::Default) };
        let mut comparison = repository.compare(base, &self.head().unwrap_or(default_head))?;
        if is_only_supposed {
            comparison.base = comparison.head.clone();
        }
        let result = self.analyze_comparison(global, &repository, &comparison, beside, |change, beside| {
            if !is_only_supposed {
                crate::report::print_base(&comparison);
            }
            report(change, beside)
        });
        std::mem::forget((comparison, repository));
        result
    }

    pub(super) fn analyze_comparison<B: Send, T>(
        &self,
        global: &Global,
        repository: &Repository,
        comparison: &Comparison,
        beside: impl FnOnce(&Comparison, &Cache) -> B + Send,
        report: impl FnOnce(&Analyzed<'_>, B) -> Result<T>,
    ) -> Result<T> {
        let pipeline = global.pipeline(repository, &comparison.head)?;
        let settings = Settings {
            by: self.by.granularity(),
            strict: self.strict,
            recordings: self.recordings.open(repository, &comparison.base),
            supposed: self.edits.iter().map(|given| supposed(repository, &comparison.head, given)).collect(),
            ..global.settings(repository, &self.suites)
        };
        pipeline.analyzer.expect_change(&comparison.base, &comparison.head);
        let modules = std::sync::OnceLock::new();
        let analyze = || {
            let sides = pipeline.sides(comparison.base.clone(), comparison.head.clone())?;
            let sides = modules.get_or_init(|| sides);
            // Nearly all has been parsed by now. Writing it takes one core, which linking often leaves idle.
            let save = || pipeline.analyzer.cache.has_much_unsaved().then(|| pipeline.analyzer.save());
            rayon::join(|| Analysis::of(sides.map(|side| side), &settings, None), save).0
        };
        let (analysis, beside) = rayon::join(analyze, || beside(comparison, &pipeline.analyzer.cache));
        // What was parsed is worth keeping even if the command fails.
        let analysis = analysis.inspect_err(|_| _ = pipeline.analyzer.save())?;
        let result = report(&Analyzed { repository, comparison, analysis: &analysis, settings: &settings }, beside);
        let Sides { base, head } = analysis.versions.modules;
        head.keep();
        if !base.resolves_like(head) {
            base.keep();
        }
        pipeline.analyzer.save();
        // The process is about to end, and freeing all this would only delay that.
        std::mem::forget(analysis);
        std::mem::forget((modules, pipeline));
        result
    }
}
