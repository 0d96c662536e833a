//! The clone that the benchmark works in, and the changes that it makes there.

use std::fs;
use std::io::{Seek, Write};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::str::FromStr;

use anyhow::{Context, Result};
use globset::{GlobBuilder, GlobSet};
use oxc_span::SourceType;
use serde_json::Value;

use crate::measure;

/// A temporary folder with the repository in `repo/`, and beside it the configuration and the cache.
pub struct Scratch {
    folder: tempfile::TempDir,
    pub config: Option<Value>,
}

/// A regular file of `HEAD` whose blob the repository holds.
pub struct File {
    pub id: String,
    pub path: String,
}

/// A statement added to a function.
#[derive(Clone)]
pub struct Edit {
    pub path: String,
    text: String,
}

impl FromStr for Edit {
    type Err = &'static str;

    fn from_str(argument: &str) -> Result<Self, Self::Err> {
        let (path, text) = argument.split_once(':').ok_or("expected FILE:TEXT")?;
        Ok(Self { path: path.to_owned(), text: text.to_owned() })
    }
}

impl Edit {
    /// The path and its new content. Each `version` gives another blob.
    pub fn apply(&self, scratch: &Scratch, version: usize) -> Result<(String, Vec<u8>)> {
        let mut source = scratch.git(&["show", &format!("HEAD:{}", self.path)], b"")?;
        let body = source.find(&self.text).and_then(|start| Some(start + source[start..].find('{')? + 1));
        let body = body.with_context(|| format!("{} has no {:?} before a brace", self.path, self.text))?;
        source.insert_str(body, &format!(" void {version};"));
        Ok((self.path.clone(), source.into_bytes()))
    }
}

impl Scratch {
    pub fn empty(config: Option<Value>) -> Result<Self> {
        let scratch = Self::folder(config)?;
        scratch.git(&["init", "--quiet", "--initial-branch=main"], b"")?;
        Ok(scratch)
    }

    pub fn clone_of(repo: &Path, config: Option<&Path>) -> Result<Self> {
        let read = |file: &Path| anyhow::Ok(json5::from_str(&fs::read_to_string(file)?)?);
        let scratch = Self::folder(config.map(read).transpose().context("cannot read --config")?)?;
        let repo = std::path::absolute(repo)?;
        scratch.git(&["clone", "--quiet", "--shared", "--no-checkout", &repo.to_string_lossy(), "."], b"")?;
        Ok(scratch)
    }

    fn folder(config: Option<Value>) -> Result<Self> {
        let scratch = Self { folder: tempfile::tempdir()?, config };
        fs::create_dir(scratch.path("repo"))?;
        if let Some(config) = &scratch.config {
            fs::write(scratch.path("ripple.jsonc"), config.to_string())?;
        }
        Ok(scratch)
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    /// `program` in the repository, without the variables of a surrounding hook or CI job.
    pub fn command(&self, program: impl AsRef<std::ffi::OsStr>) -> Command {
        let mut command = Command::new(program);
        for (name, _) in std::env::vars_os() {
            if ["GIT", "CI", "RIPPLE_"].iter().any(|prefix| name.to_string_lossy().starts_with(prefix)) {
                command.env_remove(name);
            }
        }
        command.current_dir(self.path("repo"));
        command
    }

    pub fn git(&self, args: &[&str], input: &[u8]) -> Result<String> {
        let mut stdin = tempfile::tempfile()?;
        stdin.write_all(input)?;
        stdin.rewind()?;
        Ok(measure::once(self.command("git").args(args).stdin(stdin))?.stdout)
    }

    pub fn ripple(&self, args: &[&str]) -> Command {
        let mut command = self.command(env!("CARGO_BIN_EXE_ripple"));
        command.args(args).arg("--cache-dir").arg(self.path("cache"));
        if self.config.is_some() {
            command.arg("--config").arg(self.path("ripple.jsonc"));
        }
        command
    }

    pub fn clear_cache(&self) -> Result<()> {
        fs::create_dir_all(self.path("cache"))?;
        Ok(fs::remove_dir_all(self.path("cache"))?)
    }

    pub fn cache_bytes(&self) -> Result<u64> {
        size_of_folder(&self.path("cache"))
    }

    /// Commits `files` on `parent` without touching the working tree, and gives the commit's id.
    pub fn commit(&self, parent: Option<&str>, files: impl IntoIterator<Item = (String, Vec<u8>)>) -> Result<String> {
        self.commit_without(parent, files, &[])
    }

    pub fn commit_without(
        &self,
        parent: Option<&str>,
        files: impl IntoIterator<Item = (String, Vec<u8>)>,
        removed: &[String],
    ) -> Result<String> {
        let mut stream = std::io::BufWriter::new(tempfile::tempfile()?);
        writeln!(
            stream,
            "commit refs/heads/bench\ncommitter bench <bench@example.test> 1700000000 +0000\ndata 4\nedit"
        )?;
        if let Some(parent) = parent {
            writeln!(stream, "from {}", self.git(&["rev-parse", parent], b"")?.trim())?;
        }
        removed.iter().try_for_each(|path| writeln!(stream, "D {path}"))?;
        for (path, bytes) in files {
            writeln!(stream, "M 100644 inline {path}\ndata {}", bytes.len())?;
            stream.write_all(&bytes)?;
        }
        let mut stream = stream.into_inner()?;
        stream.rewind()?;
        measure::once(self.command("git").args(["fast-import", "--quiet", "--force"]).stdin(stream))?;
        Ok(self.git(&["rev-parse", "refs/heads/bench"], b"")?.trim().to_owned())
    }

    /// The regular files of `HEAD`: those whose blobs are here, then those that a partial copy lacks.
    pub fn files(&self) -> Result<(Vec<File>, Vec<File>)> {
        let git = gix::open(self.path("repo"))?;
        let listing = self.git(&["ls-tree", "-r", "-z", "HEAD"], b"")?;
        let files = listing.split('\0').filter(|entry| entry.starts_with("100")).filter_map(|entry| {
            let (head, path) = entry.split_once('\t')?;
            Some(File { id: head.rsplit(' ').next()?.to_owned(), path: path.to_owned() })
        });
        Ok(files.partition(|file| gix::ObjectId::from_hex(file.id.as_bytes()).is_ok_and(|id| git.has_object(id))))
    }

    /// The files that ripple analyzes: the configured `modules`, or else all sources, and never declaration files.
    pub fn modules(&self) -> Result<Vec<File>> {
        let globs = self.config.as_ref().and_then(|config| config["modules"].as_array());
        let globs: Vec<_> = globs.map_or(vec!["**"], |globs| globs.iter().filter_map(Value::as_str).collect());
        let included = glob_set(globs.iter().copied().filter(|glob| !glob.starts_with('!')))?;
        let excluded = glob_set(globs.iter().filter_map(|glob| glob.strip_prefix('!')).chain(["**/node_modules/**"]))?;
        let mut files = self.files()?.0;
        files.retain(|File { path, .. }| {
            let is_source = SourceType::from_path(path).is_ok_and(|source| !source.is_typescript_definition());
            is_source && included.is_match(path) && !excluded.is_match(path)
        });
        Ok(files)
    }

    /// Makes the working tree that of `HEAD`. Files without a blob are left out, as in a sparse checkout.
    pub fn check_out(&self) -> Result<()> {
        self.git(&["read-tree", "HEAD"], b"")?;
        let absent: String = self.files()?.1.iter().map(|file| format!("{}\0", file.path)).collect();
        self.git(&["update-index", "--skip-worktree", "-z", "--stdin"], absent.as_bytes())?;
        self.git(&["checkout-index", "--all", "--force", "--index"], b"")?;
        // Files as recent as the index must be hashed again, which is not so in a tree that people work in.
        std::thread::sleep(std::time::Duration::from_millis(1100));
        self.git(&["update-index", "-q", "--refresh", "--force-write-index"], b"").map(drop)
    }
}

impl File {
    pub fn read(&self, git: &gix::Repository) -> Result<Vec<u8>> {
        Ok(git.find_blob(gix::ObjectId::from_hex(self.id.as_bytes())?)?.take_data())
    }
}

fn glob_set<'a>(globs: impl Iterator<Item = &'a str>) -> Result<GlobSet> {
    let globs = globs.map(|glob| GlobBuilder::new(glob).literal_separator(true).build());
    Ok(GlobSet::new(globs.collect::<Result<Vec<_>, _>>()?)?)
}

fn size_of_folder(folder: &Path) -> Result<u64> {
    let size = |entry: fs::DirEntry| {
        if entry.path().is_dir() { size_of_folder(&entry.path()) } else { Ok(entry.metadata()?.len()) }
    };
    fs::read_dir(folder)?.map(|entry| size(entry?)).sum()
}
