//! What each row of the table measures.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result, ensure};

use crate::measure::{self, Sample};
use crate::scratch::{Edit, Scratch};
use crate::watching::Watching;
use crate::{floor, generate, jest};

const MANY_FILES: usize = 500;
const GROWTH_COMMITS: usize = 20;
const REPLAY_COMMITS: usize = 300;
const BLAME_COMMITS: usize = 55;
const SAVES: usize = 1000;
const IDLE: Duration = Duration::from_secs(10);

#[derive(Clone, Copy, Debug, clap::ValueEnum)]
pub enum Row {
    /// One function edited, with an empty cache
    Cold,
    /// The same with the base in the cache; the edit itself is new in each run
    Warm,
    /// The same, from an edit in the working tree
    Dirty,
    /// Warm, the edit that selects hundreds of tests
    Wide,
    /// Warm, 500 modules that each gain a declaration
    Many,
    /// The cache's size, and its growth for each one-file commit
    Cache,
    /// Cold and warm on ten distinct copies of the tree
    Tenfold,
    /// Cold, on one thread and on two
    Threads,
    /// `jest --listTests --findRelatedTests`, installed from npm
    Jest,
    /// `replay` over 300 commits, from the oldest one's cache
    Replay,
    /// `blame` over 55 commits, likewise
    Blame,
    /// `watch --list`: from a save to its tests, the memory over 1,000 saves, and the CPU time when idle
    Watch,
    /// `record` against `--plain` in the checkout of `--repo`, which must be installed, and reading its file
    Record,
}

/// How the `record` row runs a repository's tests.
#[derive(clap::Args)]
pub struct Recording {
    /// The team's own command, for a shell
    #[arg(long, requires = "repo")]
    pub plain: Option<String>,
    /// The suites that it runs [default: all]
    #[arg(long)]
    suite: Vec<String>,
    /// Where to keep the recording. Without --plain, only reading this one is measured
    #[arg(long)]
    keep: Option<PathBuf>,
}

pub struct Bench {
    scratch: Scratch,
    edits: Vec<Edit>,
    runs: usize,
}

impl Bench {
    /// Measures the floor and prints the head of the table.
    pub fn new(scratch: Scratch, edits: Vec<Edit>, runs: usize) -> Result<Self> {
        floor::prepare(&scratch)?;
        let floor = measure::median(runs, || floor::measure(&scratch))?;
        let bench = Self { scratch, edits, runs };
        println!("{:<28} {:>10} {:>8} {:>8}  (medians of {runs})", "", "ms", "× floor", "peak MB");
        bench.print("floor", &floor, &floor.stdout);
        Ok(bench)
    }

    pub fn measure(&self, row: Row, checkout: Option<&Path>, recording: &Recording) -> Result<()> {
        let (scratch, edit) = (&self.scratch, &self.edits[0]);
        match row {
            Row::Cold => self.print_selection("cold", &self.cold(scratch, None)?),
            Row::Warm => self.print_selection("warm", &self.warm_edit(scratch, edit)?),
            Row::Dirty => self.print_selection("warm, dirty working tree", &self.dirty()?),
            Row::Wide => {
                let edit = self.edits.get(1).context("it needs a second --edit")?;
                self.print_selection("warm, wide edit", &self.warm_edit(scratch, edit)?);
            }
            Row::Many => self.many()?,
            Row::Cache => self.cache()?,
            Row::Tenfold => self.tenfold()?,
            Row::Threads => {
                let (one, two) = (self.cold(scratch, Some("1"))?, self.cold(scratch, Some("2"))?);
                self.print("cold, one thread", &one, "");
                self.print("cold, two threads", &two, &format!("{:.2}× as fast", one.ratio() / two.ratio()));
            }
            Row::Jest => self.jest()?,
            Row::Replay => self.replay()?,
            Row::Blame => self.blame()?,
            Row::Watch => self.watch()?,
            Row::Record => self.record(checkout.context("it needs --repo")?, recording)?,
        }
        Ok(())
    }

    /// A shared machine's speed drifts within minutes, so each run is held against the floors just before and after it.
    fn median(&self, mut run: impl FnMut() -> Result<Sample>) -> Result<Sample> {
        let mut last = floor::measure(&self.scratch)?.time;
        measure::median(self.runs, || {
            let sample = run()?;
            let before = std::mem::replace(&mut last, floor::measure(&self.scratch)?.time);
            Ok(Sample { floor: (before + last) / 2, ..sample })
        })
    }

    fn cold(&self, scratch: &Scratch, threads: Option<&str>) -> Result<Sample> {
        let head = scratch.commit(Some("HEAD"), [self.edits[0].apply(scratch, 0)?])?;
        self.median(|| {
            scratch.clear_cache()?;
            measure::once(affected(scratch, &head).envs(threads.map(|count| ("RAYON_NUM_THREADS", count))))
        })
    }

    /// Times `prepare(version)` for a new version each run, after one run that fills the cache.
    fn warm(&self, scratch: &Scratch, prepare: impl Fn(usize) -> Result<Command>) -> Result<Sample> {
        scratch.clear_cache()?;
        measure::once(&mut prepare(0)?)?;
        let mut version = 0;
        self.median(|| {
            version += 1;
            measure::once(&mut prepare(version)?)
        })
    }

    fn warm_edit(&self, scratch: &Scratch, edit: &Edit) -> Result<Sample> {
        self.warm(scratch, |version| {
            Ok(affected(scratch, &scratch.commit(Some("HEAD"), [edit.apply(scratch, version)?])?))
        })
    }

    fn dirty(&self) -> Result<Sample> {
        let scratch = &self.scratch;
        scratch.check_out()?;
        self.warm(scratch, |version| {
            let (path, bytes) = self.edits[0].apply(scratch, version)?;
            fs::write(scratch.path("repo").join(path), bytes)?;
            Ok(scratch.ripple(&["affected", "--base", "HEAD"]))
        })
    }

    fn many(&self) -> Result<()> {
        let scratch = &self.scratch;
        let (modules, git) = (scratch.modules()?, gix::open(scratch.path("repo"))?);
        let chosen: Vec<_> = modules.iter().step_by((modules.len() / MANY_FILES).max(1)).take(MANY_FILES).collect();
        let sample = self.warm(scratch, |version| {
            let addition = format!("\nfunction addedByTheBenchmark() {{ return {version}; }}\n");
            let files =
                chosen.iter().map(|file| Ok((file.path.clone(), [file.read(&git)?, addition.clone().into()].concat())));
            Ok(affected(scratch, &scratch.commit(Some("HEAD"), files.collect::<Result<Vec<_>>>()?)?))
        })?;
        self.print_selection(&format!("warm, {} changed files", chosen.len()), &sample);
        Ok(())
    }

    fn cache(&self) -> Result<()> {
        let scratch = &self.scratch;
        scratch.clear_cache()?;
        let mut sizes = Vec::new();
        for version in 0..=GROWTH_COMMITS {
            measure::once(&mut affected(
                scratch,
                &scratch.commit(Some("HEAD"), [self.edits[0].apply(scratch, version)?])?,
            ))?;
            sizes.push(scratch.cache_bytes()? as f64);
        }
        let growth = (sizes[GROWTH_COMMITS] - sizes[0]) / GROWTH_COMMITS as f64;
        let blob = self.edits[0].apply(scratch, 0)?.1.len();
        println!(
            "{:<28} {:.1} MB, then {growth:.0} bytes for each commit of a {blob}-byte file",
            "cache",
            sizes[0] / 1e6
        );
        Ok(())
    }

    fn tenfold(&self) -> Result<()> {
        let copies = generate::copies(&self.scratch)?;
        let both = |scratch| anyhow::Ok([self.cold(scratch, None)?, self.warm_edit(scratch, &self.edits[0])?]);
        for ((one, ten), name) in both(&self.scratch)?.iter().zip(both(&copies)?).zip(["cold", "warm"]) {
            let memory = ten.peak_bytes.zip(one.peak_bytes).map(|(ten, one)| ten as f64 / one as f64);
            let memory = memory.map_or(String::new(), |ratio| format!(", {ratio:.1}× the memory"));
            let note = format!("{:.1}× the time{memory}", ten.ratio() / one.ratio());
            self.print(&format!("{} copies, {name}", generate::COPIES), &ten, &note);
        }
        Ok(())
    }

    fn jest(&self) -> Result<()> {
        self.scratch.check_out()?;
        let cache = self.scratch.path("jest-cache");
        let mut command = jest::find_related_tests(&self.scratch, &self.edits[0].path, &cache)?;
        let cold = self.median(|| {
            fs::create_dir_all(&cache).and_then(|()| fs::remove_dir_all(&cache))?;
            measure::once(&mut command)
        })?;
        ensure!(!cold.stdout.trim().is_empty(), "Jest found no related test, so its time would not compare");
        self.print_selection("Jest, cold", &cold);
        self.print_selection("Jest, warm", &self.median(|| measure::once(&mut command))?);
        Ok(())
    }

    fn replay(&self) -> Result<()> {
        let mut sample = self.history(REPLAY_COMMITS, &["replay"])?;
        let note = format!("the median of {REPLAY_COMMITS} commits, {:.1} s in all", sample.time.as_secs_f64());
        let median = sample.stderr.rsplit_once("a median of ").and_then(|(_, rest)| rest.split_once(" ms"));
        let milliseconds: f64 = median.context("replay gave no median")?.0.parse()?;
        sample.time = Duration::from_secs_f64(milliseconds / 1e3);
        self.print("replay, each commit", &sample, &note);
        Ok(())
    }

    fn blame(&self) -> Result<()> {
        let scratch = &self.scratch;
        let head = scratch.commit(Some("HEAD"), [self.edits[0].apply(scratch, 0)?])?;
        let selected = measure::once(&mut affected(scratch, &head))?.stdout;
        let test = selected.lines().next().context("the edit selects no test to blame")?;
        self.print(
            &format!("blame, {BLAME_COMMITS} commits"),
            &self.history(BLAME_COMMITS, &["blame", "--test", test])?,
            test,
        );
        Ok(())
    }

    fn watch(&self) -> Result<()> {
        let (scratch, edit) = (&self.scratch, &self.edits[0]);
        scratch.check_out()?;
        let (mut watching, mut versions) = (Watching::start(scratch)?, 0..);
        let mut save = |it: &mut Watching| it.save(scratch, edit.apply(scratch, versions.next().unwrap_or_default())?);
        save(&mut watching)?;
        self.print_selection("watch, a save", &self.median(|| save(&mut watching))?);

        let mut heaps = Vec::new();
        for _ in 0..SAVES {
            save(&mut watching)?;
            heaps.push(watching.bytes("RssAnon")?);
        }
        let tenths: Vec<_> = heaps.chunks(SAVES / 10).filter_map(|it| Some(it.iter().max()? / 1_000_000)).collect();
        println!("{:<28} the heap's peak in each tenth of {SAVES} saves: {tenths:?} MB", "watch, memory");

        std::thread::sleep(IDLE / 10);
        let before = watching.cpu()?;
        std::thread::sleep(IDLE);
        println!("{:<28} {:?} of CPU time in {IDLE:?}", "watch, idle", watching.cpu()?.saturating_sub(before));
        Ok(())
    }

    fn record(&self, checkout: &Path, Recording { plain, suite, keep }: &Recording) -> Result<()> {
        let scratch = &self.scratch;
        let file = std::path::absolute(keep.clone().unwrap_or_else(|| scratch.path("recording")))?;
        if let Some(line) = plain {
            let (passed, plain) = measure::attempt(scratch.command("sh").args(["-c", line]).current_dir(checkout))?;
            let mut record = scratch.ripple(&["record", "--no-build", "--out", &file.to_string_lossy()]);
            record.args(suite.iter().flat_map(|name| ["--suite", name])).current_dir(checkout);
            let (passed_recorded, recorded) = measure::attempt(&mut record)?;
            let (seconds, ratio) = (plain.cpu.as_secs_f64(), recorded.cpu.div_duration_f64(plain.cpu));
            let verdicts = format!("passed: {passed} plain, {passed_recorded} recorded");
            println!("{:<28} {ratio:.2}× the CPU time of a plain run ({seconds:.0} s; {verdicts})", "record");
        }
        println!("{:<28} {} kB", "recording", file.metadata().context("it needs --plain")?.len() / 1000);

        let without = self.warm_edit(scratch, &self.edits[0])?;
        self.print_selection("warm", &without);
        let with = self.warm(scratch, |version| {
            let mut command =
                affected(scratch, &scratch.commit(Some("HEAD"), [self.edits[0].apply(scratch, version)?])?);
            command.args(["--by", "execution", "--recording"]).arg(&file);
            Ok(command)
        })?;
        let note =
            format!("selects {}, in {:.2}× the time", with.stdout.lines().count(), with.ratio() / without.ratio());
        self.print("warm, by execution", &with, &note);
        Ok(())
    }

    /// Times a command over the last `commits`, each time with only the start of the range in the cache.
    fn history(&self, commits: usize, args: &[&str]) -> Result<Sample> {
        let since = format!("HEAD~{commits}");
        self.median(|| {
            self.scratch.clear_cache()?;
            measure::once(&mut self.scratch.ripple(&["stats", "--rev", &since]))?;
            measure::once(self.scratch.ripple(args).args(["--since", &since]))
        })
    }

    fn print_selection(&self, name: &str, sample: &Sample) {
        self.print(name, sample, &format!("selects {}", sample.stdout.lines().count()));
    }

    fn print(&self, name: &str, sample: &Sample, note: &str) {
        let (milliseconds, ratio) = (sample.time.as_secs_f64() * 1e3, sample.ratio());
        let peak = sample.peak_bytes.map_or("-".to_owned(), |bytes| (bytes / 1_000_000).to_string());
        println!("{name:<28} {milliseconds:>10.1} {ratio:>8.3} {peak:>8}  {note}");
    }
}

fn affected(scratch: &Scratch, head: &str) -> Command {
    scratch.ripple(&["affected", "--base", "HEAD", "--head", head])
}
