//! The projects of a Vitest configuration, and their roots.

use super::{CONFIGS, EXTENSIONS, plugins};
use crate::basics::{extglob, path};
use crate::settings::Governed;
use crate::snapshot::FileId;
use crate::suites::eval::Value;
use crate::suites::runners::reader::{Reader, anchored};

const MAX_NESTING: usize = 4;

/// A configuration, with the files that it comes from and the folder that its paths start from.
#[derive(Clone)]
pub(super) struct Member {
    pub config: Value,
    pub files: Vec<FileId>,
    pub base: String,
    pub origin: Origin,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Origin {
    /// The configuration that Vitest starts from. Only this one takes `--dir` and `--exclude`.
    Main,
    /// `projects: ['packages/*']`
    Path,
    /// `projects: [{ test: {} }]`
    Inline,
}

impl Member {
    /// Every folder that may be its root. The first is the likeliest.
    pub(super) fn roots(&self, reader: &Reader) -> Vec<String> {
        let (for_tests, for_vite) = (self.config.at("test.root"), self.config.get("root"));
        let version = reader.major("vitest");
        let mut roots = Vec::new();
        if !for_tests.list().items.is_empty() {
            roots.extend(reader.folders(&for_tests, &self.base, &self.base));
            // Before version 5 it is from where Vitest starts, whichever file it is in.
            if self.origin == Origin::Main || version.is_none_or(|major| major < 5) {
                let folders = for_tests.list().texts().into_iter().filter_map(|it| reader.locate(reader.folder(), &it));
                roots.extend(folders.filter(|it| it.is_empty() || reader.files.snapshot.is_folder(it)));
            }
        }
        if for_tests.list().defaults || roots.is_empty() {
            let (may_give_way, may_hold) = match self.origin {
                Origin::Main => (reader.invocation.has("root r"), !reader.invocation.has("root r")),
                Origin::Path => (version.is_none_or(|major| major < 5), version.is_none_or(|major| major >= 5)),
                Origin::Inline => (false, true),
            };
            if may_hold {
                roots.extend(reader.folders(&for_vite, &self.base, &self.base));
            }
            roots.extend(may_give_way.then(|| self.base.clone()));
        }
        let mut seen = std::collections::BTreeSet::new();
        roots.retain(|root| seen.insert(root.clone()));
        roots
    }
}

/// The projects of a configuration; itself too if it may have none.
pub(super) fn members(reader: &mut Reader, parent: &Member) -> Vec<Member> {
    let root = parent.roots(reader).swap_remove(0);
    let mut files = parent.files.clone();
    let list = declared(reader, parent, &root, &mut files).list();
    let written: Vec<_> = list.texts().iter().map(|glob| glob.replace("<rootDir>", ".")).collect();
    let mut entries = reader.glob_entries(&anchored(&root, &written));
    if list.unreadable {
        reader.unreadable(&reader.draft(&root, &files, ""), "projects", Governed::Tests);
        entries.extend(reader.glob_entries(&anchored(&root, &["*/**/vitest.config.*"])));
        entries.sort_unstable();
        entries.dedup();
    }
    let named: Vec<_> =
        written.iter().filter(|it| !extglob::is_pattern(it)).filter_map(|it| reader.locate(&root, it)).collect();
    let mut members = Vec::new();
    for entry in entries {
        let is_config = path::file_name(entry).starts_with("vite") || entry.contains(".config.");
        let (file, folder) = match reader.files.find(entry) {
            Some(file) if is_config || named.iter().any(|it| it == entry) => (Some(file), path::parent(entry)),
            Some(_) => continue,
            None => (reader.find(entry, &CONFIGS, &EXTENSIONS[..6]), entry),
        };
        let config = file.map(|file| reader.evaluator.config(file)).unwrap_or_default();
        let config = plugins::after_hooks(reader, config);
        let is_new = file.is_some_and(|file| !files.contains(&file));
        let member = Member {
            config,
            files: files.iter().copied().chain(file).collect(),
            base: folder.into(),
            origin: Origin::Path,
        };
        members.extend(with_nested(reader, member, is_new));
    }
    for (inline, _) in list.items.iter().filter(|(item, _)| item.as_text().is_none()) {
        let member =
            Member { config: parent.config.clone(), files: files.clone(), base: root.clone(), origin: Origin::Inline };
        members.push(inline_member(reader, inline, member));
    }
    if list.defaults || list.unreadable || members.is_empty() {
        members.push(Member { files, ..parent.clone() });
    }
    members
}

/// `test.projects`, or what came before it: `test.workspace` and the workspace file, which joins `files`.
fn declared(reader: &mut Reader, parent: &Member, root: &str, files: &mut Vec<FileId>) -> Value {
    let projects = parent.config.at("test.projects");
    let is_old = reader.major("vitest").is_none_or(|major| major < 4);
    if parent.origin != Origin::Main || !is_old || !projects.list().items.is_empty() {
        return projects;
    }
    let workspace = parent.config.at("test.workspace");
    let file = match reader.invocation.values("workspace").pop().or(workspace.as_text().map(Into::into)) {
        Some(named) => reader.locate(root, &named).and_then(|path| reader.files.find(&path)),
        None => {
            let beside = parent.files.last().map_or(root, |&file| path::parent(reader.path(file)));
            [beside, root].iter().find_map(|it| reader.find(it, &["vitest.workspace", "vitest.projects"], &EXTENSIONS))
        }
    };
    files.extend(file);
    match file {
        Some(file) => reader.evaluator.config(file),
        None if workspace.as_text().is_some() => Value::Unknown,
        None => workspace.or(&projects),
    }
}

/// From version 5 on, a project's file may declare projects of its own.
fn with_nested(reader: &mut Reader, member: Member, is_new_file: bool) -> Vec<Member> {
    let version = reader.major("vitest");
    let has_projects = !member.config.at("test.projects").list().items.is_empty();
    if !has_projects || !is_new_file || member.files.len() > MAX_NESTING || version.is_some_and(|major| major < 5) {
        return vec![member];
    }
    let mut nested = members(reader, &member);
    // Their names gain that of their container.
    nested.iter_mut().for_each(|it| it.config = with_test_setting(reader, &it.config, "name", Value::Unknown));
    nested.extend(version.is_none().then_some(member));
    nested
}

fn with_test_setting(reader: &mut Reader, config: &Value, key: &str, value: Value) -> Value {
    let setting = reader.evaluator.record([(key, value)]);
    let test = reader.evaluator.overlay(&config.get("test"), &setting);
    let test = reader.evaluator.record([("test", test)]);
    reader.evaluator.overlay(config, &test)
}

/// `member` comes with the configuration that declares `inline`.
fn inline_member(reader: &mut Reader, inline: &Value, mut member: Member) -> Member {
    let own = reader.evaluator.settle(inline);
    let mut inherited = Vec::new();
    for extends in own.get("extends").variants() {
        match extends {
            Value::Text(named) => {
                let file =
                    reader.locate(&member.base, named).and_then(|it| reader.resolver.probe(&it).first().copied());
                member.files.extend(file);
                let config = file.map_or(Value::Unknown, |file| reader.evaluator.config(file));
                inherited.push(plugins::after_hooks(reader, config));
            }
            Value::Bool(false) => inherited.push(Value::Undefined),
            Value::Bool(true) => inherited.push(member.config.clone()),
            // Inheriting is the default from version 5 on.
            Value::Undefined if let Some(major) = reader.major("vitest") => {
                inherited.push(if major < 5 { Value::Undefined } else { member.config.clone() });
            }
            _ => inherited.extend([Value::Undefined, member.config.clone()]),
        }
    }
    let own = plugins::after_hooks(reader, own);
    let merged = reader.evaluator.merge(&Value::either(inherited), &own);
    let root = reader.evaluator.record([("root", own.get("root"))]);
    let merged = reader.evaluator.overlay(&merged, &root);
    Member { config: with_test_setting(reader, &merged, "name", own.at("test.name")), ..member }
}
