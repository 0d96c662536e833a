//! Turns the values that a module uses as paths into files, and decides how each counts.
//!
//! What is only read counts by its bytes. What may be run counts with all that it loads. What is loaded or started
//! from a path of which nothing is known is an [`UnknownLoad`].

mod callers;
mod commands;
mod conventions;
mod files;
mod libraries;
mod presence;
mod reads;
mod spelling;
mod vouched;

use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

pub(crate) use self::callers::OpenLoad;
use self::reads::Extent;
pub(crate) use self::reads::Read;
use self::spelling::{Speller, Word};
pub(super) use self::vouched::listed_loads;
use super::{Modules, Resolved, files_of};
use crate::basics::path;
use crate::facts::{Evidence, Facts, HOLE, LocalId, ModuleFlags, Name, PathUse, PathValue, Piece};
use crate::project::Project;
use crate::snapshot::FileId;
use crate::syntax::Dialect;

/// A file that a node may run, or a template that it may render.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct Entry {
    pub node: LocalId,
    pub file: FileId,
    pub usage: PathUse,
    /// As in [`Read::key`].
    pub key: Name,
}

/// `import(name)`, `fork(script)`: it may run anything in its workspace, and in those that this declares.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct UnknownLoad {
    pub node: LocalId,
    pub line: u32,
    /// Of the module's paths.
    row: usize,
}

/// An unknown load, with the tests that come to it.
pub(crate) struct ReachedLoad {
    pub file: FileId,
    pub line: u32,
    /// What one caller makes it load. Without that, it may load anything.
    pub passed: Option<Named>,
    pub tests: crate::suites::TestSet,
}

/// All that a module's paths name.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Named {
    pub entries: Vec<Entry>,
    pub reads: Vec<Read>,
    /// The npm packages that a node starts or loads by a path.
    pub packages: Vec<(LocalId, Box<str>)>,
    pub unknown_loads: Vec<UnknownLoad>,
    /// The modules whose facts went into this, or would have if the clone had their bytes.
    pub(super) consulted: Vec<FileId>,
}

/// One use of a path.
#[derive(Clone, Copy)]
struct Site {
    node: LocalId,
    line: u32,
    row: usize,
    usage: PathUse,
    evidence: Evidence,
    key: Name,
}

struct Resolver<'m> {
    project: &'m Project,
    file: FileId,
    /// The folder of its workspace.
    workspace: &'m str,
    named: Named,
    /// The nodes that read a path of which next to nothing is known.
    unknown_reads: Vec<LocalId>,
    /// The module goes to its own folder for the commands that it starts. Those are followed from there.
    runs_beside: bool,
}

pub(super) fn resolve(modules: &Modules, file: FileId, facts: &Facts<'_>, requests: &[Resolved]) -> Named {
    if is_manifest(modules.path(file)) {
        return Named::default();
    }
    let mut resolver = Resolver::new(&modules.project, file);
    resolver.runs_beside = facts.paths.iter().any(|row| enters_own_folder(facts, row)) && only_starts_commands(facts);
    // A test that lists whatever folder it is given, and gives on `process.cwd()`, looks through the repository.
    let lists_any = |row: &PathValue| row.usage == PathUse::LISTED && facts.pieces_of(row).eq([Piece::Unknown]);
    let walks_folders = modules.project.test_at(file).is_some() && facts.paths.iter().any(lists_any);
    let mut speller = Speller::new(modules);
    for (index, row) in facts.paths.iter().enumerate() {
        let is_only = |piece| facts.pieces_of(row).eq([piece]);
        let usage = match row.usage {
            PathUse::LISTED | PathUse::READ if is_only(Piece::Unknown) => {
                resolver.unknown_reads.push(row.node);
                continue;
            }
            PathUse::PROBED if is_only(Piece::Unknown) => {
                resolver.note_unknown_probe(row.node, resolver.workspace);
                continue;
            }
            PathUse::READ if facts.has(ModuleFlags::EVALUATES) => PathUse::PASSED,
            PathUse::PASSED if walks_folders && is_only(Piece::WorkingFolder) => PathUse::READ,
            _ if resolver.runs_beside && enters_own_folder(facts, row) => PathUse::READ,
            usage => usage,
        };
        let row = &row.used_as(usage);
        for line in speller.spell(file, facts, row) {
            resolver.value(index, row, &line);
        }
    }
    resolver.unknown_reads.dedup();
    for node in std::mem::take(&mut resolver.unknown_reads) {
        resolver.read_by_words(node, speller.words_near(file, facts, node));
        requests.iter().flat_map(|it| files_of(&it.targets)).for_each(|file| resolver.read_by_manifest(node, file));
    }
    resolver.sought_by_packages(facts, requests);
    resolver.drop_vouched(facts);
    let mut named = resolver.named;
    named.consulted.extend(speller.consulted);
    named.entries.sort_unstable();
    named.entries.dedup();
    named.unknown_loads.sort_unstable();
    named.unknown_loads.dedup();
    named
}

/// The paths in a manifest, a tsconfig or a lockfile are followed where they are used.
fn is_manifest(at: &str) -> bool {
    Project::is_named_as_setting(at) || at.contains("lock.") && Dialect::of_path(at).is_none()
}

/// `process.chdir(__dirname)`
fn enters_own_folder(facts: &Facts<'_>, row: &PathValue) -> bool {
    row.evidence == Evidence::ENTERED && facts.pieces_of(row).eq([Piece::OwnFile, Piece::Text("/..")])
}

/// Whether a script starts commands, and has no other code beside it in its process to use the working folder.
fn only_starts_commands(facts: &Facts<'_>) -> bool {
    let is_plain = |specifier: &str| {
        matches!(
            specifier.trim_start_matches("node:"),
            "fs" | "fs/promises" | "path" | "url" | "util" | "os" | "child_process" | "execa"
        )
    };
    facts.paths.iter().any(|row| row.usage == PathUse::STARTED)
        && facts.paths.iter().all(|row| row.usage != PathUse::LOADED)
        && facts.requests.iter().all(|request| is_plain(facts.text(request.specifier)))
        && facts.exports_object().is_none()
        && facts.members_of(LocalId::INIT).is_empty()
}

impl<'m> Resolver<'m> {
    fn new(project: &'m Project, file: FileId) -> Self {
        let workspaces = project.workspaces();
        let workspace = &workspaces[workspaces.of(path::parent(project.snapshot().path(file)))].folder;
        Self { project, file, workspace, named: Named::default(), unknown_reads: Vec::new(), runs_beside: false }
    }

    fn value(&mut self, index: usize, row: &PathValue, line: &spelling::Line) {
        let PathValue { node, usage, evidence, key, .. } = *row;
        let evidence = if evidence == Evidence::ENTERED { Evidence::MADE_AS_PATH } else { evidence };
        let site = Site { node, line: row.line, row: index, usage, evidence, key };
        let mut folders = self.working_folders();
        folders.extend(self.runs_beside.then(|| path::parent(self.own_path())));
        if row.usage == PathUse::STARTED {
            return self.command_line(site, &line.words(self.project), &folders, 0);
        }
        let word = line.as_word(self.project);
        let site = match usage {
            PathUse::PROBED if !word.text.contains(HOLE) => Site { usage: PathUse::NAMED, ..site },
            // `export const filename = __filename` is there for a pool of workers to run.
            PathUse::HELD if row.defines(node) && word.text == self.own_path() => {
                Site { usage: PathUse::LOADED, ..site }
            }
            _ => site,
        };
        if usage == PathUse::WRITTEN {
            return self.note_folders(site, &word, &folders);
        }
        if evidence == Evidence::GIVEN_TO_PACKAGE {
            self.configured_by(site, word.plain());
        }
        if !self.word(site, &word, &folders) && matches!(usage, PathUse::HELD | PathUse::PASSED) {
            self.note_folders(site, &word, &folders);
        }
        // `'node cli.js --help'`, or the text of a script, on its way to whatever starts it.
        if line.has_words() {
            let site = Site { evidence: Evidence::NONE, ..site };
            line.words(self.project)
                .iter()
                .filter(|word| word.may_be_path())
                .for_each(|word| _ = self.word(site, word, &folders));
        }
    }

    fn own_path(&self) -> &'m str {
        self.project.snapshot().path(self.file)
    }

    /// Where tests may run: the workspace, and the repository's root.
    fn working_folders(&self) -> SmallVec<[&'m str; 2]> {
        let mut folders = SmallVec::from_buf([self.workspace, ""]);
        folders.dedup();
        folders
    }

    /// The path is most likely made of words that are spelled near it.
    fn read_by_words(&mut self, node: LocalId, words: Box<[Name]>) {
        let extent = Extent::Spelled {
            words,
            beside: path::parent(self.own_path()).to_owned(),
            by_test: self.project.test_at(self.file).is_some(),
        };
        self.add_plain_read(node, PathUse::READ, self.workspace, extent);
    }

    /// `readFileSync(manifest.bin)`, where `imported` is a `package.json`.
    fn read_by_manifest(&mut self, node: LocalId, imported: FileId) {
        let at = self.project.snapshot().path(imported);
        let manifest = self.project.manifest_at(path::parent(at)).filter(|it| it.path() == at);
        for target in manifest.iter().flat_map(|it| it.offered_files()) {
            self.add_plain_read(node, PathUse::READ, &target, Extent::File);
        }
    }

    fn add_plain_read(&mut self, node: LocalId, usage: PathUse, start: &str, extent: Extent) {
        self.named.reads.push(Read { node, usage, key: Name::NONE, start: start.to_owned(), extent });
    }

    fn unknown(&mut self, site: Site) {
        self.named.unknown_loads.push(UnknownLoad { node: site.node, line: site.line, row: site.row });
    }
}

impl Word {
    fn may_be_path(&self) -> bool {
        self.base != spelling::Base::Unstated || self.text.contains(['/', '.'])
    }
}
