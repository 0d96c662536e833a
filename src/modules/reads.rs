//! Decides which of a module's strings name files of the snapshot.

use crate::basics::path;
use crate::facts::{Facts, Format, LocalId, Mention, MentionFlags, MentionKind};
use crate::project::Project;
use crate::snapshot::FileId;

/// A template from the root or an alias must fix this many folders: `src/${name}` says nothing.
const SHALLOWEST_TEMPLATE: usize = 3;

/// Files whose bytes a node may read.
#[derive(Debug)]
pub(crate) struct Read {
    pub node: LocalId,
    start: String,
    kind: ReadKind,
}

#[derive(Debug)]
enum ReadKind {
    File,
    Folder,
    /// The paths that also have this end. Modules count only where the text is surely a path.
    Template {
        end: String,
        with_modules: bool,
    },
}

impl Read {
    pub(crate) fn covers(&self, file: &str, is_module: bool) -> bool {
        match &self.kind {
            ReadKind::File => file == self.start,
            ReadKind::Folder => path::is_within(file, &self.start),
            ReadKind::Template { end, with_modules } => {
                (*with_modules || !is_module) && file.strip_prefix(&self.start).is_some_and(|rest| rest.ends_with(end))
            }
        }
    }
}

/// What a mention's text starts from.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Origin {
    OwnFolder,
    Alias,
    /// The repository's or the workspace's root, where tests run.
    WorkingFolder,
    /// Some folder above the module.
    Unknown,
}

struct Resolver<'p> {
    project: &'p Project,
    file: FileId,
    entries: Vec<(LocalId, FileId)>,
    reads: Vec<Read>,
}

/// The modules that the strings name as entry points, and the files that they may read.
pub(super) fn resolve_mentions(
    project: &Project,
    file: FileId,
    facts: &Facts<'_>,
) -> (Vec<(LocalId, FileId)>, Vec<Read>) {
    let mut resolver = Resolver { project, file, entries: Vec::new(), reads: Vec::new() };
    for mention in facts.mentions.iter().filter(|mention| mention.kind != MentionKind::METHOD) {
        resolver.mention(mention, facts.text(mention.start), facts.text(mention.end));
    }
    resolver.entries.dedup();
    (resolver.entries, resolver.reads)
}

impl Resolver<'_> {
    fn mention(&mut self, mention: &Mention, text: &str, end: &str) {
        let project = self.project;
        let own = project.snapshot().path(self.file);
        let workspace = &project.workspaces().all()[project.workspaces().of(own).index()].folder;
        let from = |this: &mut Self, folder: &str, origin| {
            path::join(folder, text).is_some_and(|target| this.target(mention, target, text, end, origin))
        };
        if mention.kind == MentionKind::RELATIVE
            && (from(self, path::parent(own), Origin::OwnFolder) || mention.flags.contains(MentionFlags::ANCHORED))
        {
            return;
        }
        if mention.kind == MentionKind::JOINED {
            path::ancestors(own).for_each(|folder| _ = from(self, folder, Origin::Unknown));
        } else {
            from(self, "", Origin::WorkingFolder);
            if !workspace.is_empty() {
                from(self, workspace, Origin::WorkingFolder);
            }
        }
        if mention.kind != MentionKind::RELATIVE {
            for target in project.expand_alias(self.file, text) {
                self.target(mention, target.trim_end_matches('/').to_owned(), text, end, Origin::Alias);
            }
        }
    }

    /// Records what `target` names, if anything.
    fn target(&mut self, mention: &Mention, target: String, text: &str, end: &str, origin: Origin) -> bool {
        let snapshot = self.project.snapshot();
        if let Some(submodule) = self.project.submodule_at(&target).filter(|_| text.contains('/')) {
            self.read(mention, snapshot.path(submodule).to_owned(), ReadKind::File);
            return true;
        }
        if mention.flags.contains(MentionFlags::HOLE) {
            return self.template(mention, target, text.ends_with('/'), end, origin);
        }
        let exact = snapshot.find(&target);
        let file = match origin {
            Origin::OwnFolder | Origin::Alias => self.project.find_with_extensions(&target),
            Origin::WorkingFolder | Origin::Unknown => exact,
        };
        if let Some(file) = file {
            let is_script = matches!(Format::of_file_name(path::file_name(snapshot.path(file))), Format::Script(_));
            let is_entry = is_script && origin != Origin::WorkingFolder;
            self.entries.extend(is_entry.then_some((mention.node, file)));
            if !is_entry || exact.is_some() && !mention.flags.contains(MentionFlags::RUN) {
                self.read(mention, snapshot.path(file).to_owned(), ReadKind::File);
            }
        }
        // One word is seldom meant as a folder, unless it is relative or the folder holds only data.
        let is_one_word = !text.trim_start_matches("./").trim_end_matches('/').contains('/');
        let is_folder = !target.is_empty()
            && exact.is_none()
            && snapshot.is_folder(&target)
            && match origin {
                Origin::OwnFolder | Origin::Alias => true,
                Origin::WorkingFolder => !is_one_word || text.starts_with("./") && self.holds_only_data(&target),
                Origin::Unknown => !is_one_word || self.holds_only_data(&target),
            };
        if is_folder {
            self.read(mention, target, ReadKind::Folder);
        }
        file.is_some() || is_folder
    }

    fn holds_only_data(&self, folder: &str) -> bool {
        !self.project.snapshot().under(folder).any(|file| self.project.is_module(file))
    }

    fn template(&mut self, mention: &Mention, mut start: String, ends_folder: bool, end: &str, origin: Origin) -> bool {
        let snapshot = self.project.snapshot();
        let folder = if ends_folder || snapshot.is_folder(&start) { &start } else { path::parent(&start) };
        let is_deep = folder.split('/').count() >= SHALLOWEST_TEMPLATE;
        let is_plausible = snapshot.is_folder(folder)
            && match origin {
                Origin::OwnFolder => true,
                Origin::Unknown => is_deep && ends_folder || self.holds_only_data(folder),
                Origin::Alias | Origin::WorkingFolder => is_deep,
            };
        if is_plausible {
            start.extend((ends_folder && !start.is_empty()).then_some('/'));
            let with_modules = mention.flags.contains(MentionFlags::ANCHORED);
            self.read(mention, start, ReadKind::Template { end: end.to_owned(), with_modules });
        }
        is_plausible
    }

    fn read(&mut self, mention: &Mention, start: String, kind: ReadKind) {
        let (project, read) = (self.project, Read { node: mention.node, start, kind });
        // A process that is given a folder, or part of a path, may run any module there.
        if mention.flags.contains(MentionFlags::RUN | MentionFlags::ANCHORED) && !matches!(read.kind, ReadKind::File) {
            let runs = |&file: &FileId| project.is_module(file) && read.covers(project.snapshot().path(file), true);
            self.entries
                .extend(project.snapshot().starting_with(&read.start).filter(runs).map(|file| (read.node, file)));
        }
        self.reads.push(read);
    }
}
