//! Finds what a command line runs: scripts, the `bin` and `scripts` of manifests, and tools.

use super::reads::Extent;
use super::spelling::{Base, Line, SEPARATOR, Word};
use super::{Resolver, Site};
use crate::basics::path;
use crate::facts::{Evidence, HOLE, PathUse, is_package_manager, is_runtime};
use crate::settings::manifest::Manifest;
use crate::settings::package_kinds::only_checks;

/// How deep the scripts of manifests are followed into each other.
const DEEPEST_SCRIPT: u32 = 4;

/// Tools whose package has another name than their command.
const TOOLS: [(&str, &str); 4] =
    [("tsc", "typescript"), ("babel", "@babel/cli"), ("swc", "@swc/cli"), ("ng", "@angular/cli")];

/// Programs of the system that have namesakes on npm.
fn is_system_program(name: &str) -> bool {
    const NAMES: &str =
        "open diff tar git which mime uuid semver ignore debug history file zip unzip ping ssh docker code";
    NAMES.split(' ').any(|known| known == name)
}

fn is_plain_name(text: &str) -> bool {
    text.contains(char::is_alphanumeric) && text.chars().all(|c| c.is_alphanumeric() || "/-_".contains(c))
}

/// What the next word that is no option would be.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Expected {
    Program,
    /// After `node`.
    Script,
    /// After `npm`: a script of a manifest, or a command.
    Task,
    Argument,
}

impl<'m> Resolver<'m> {
    pub(super) fn command_line(&mut self, site: Site, words: &[Word], start: &[&str], depth: u32) {
        // Empty in a folder that is unknown, or outside the repository.
        let mut folders: Vec<String> = start.iter().map(|folder| folder.to_string()).collect();
        for command in words.split(|word| word.plain() == SEPARATOR) {
            if let Some([_, to]) = command
                .array_windows()
                .find(|[it, _]| matches!(it.plain(), "cd" | "--prefix" | "-C" | "--cwd" | "--dir"))
            {
                folders = match to.base {
                    _ if to.text.contains(HOLE) => start.iter().map(|folder| folder.to_string()).collect(),
                    Base::Elsewhere => Vec::new(),
                    Base::Root => path::join("", &to.text).into_iter().collect(),
                    _ => folders.iter().filter_map(|folder| path::join(folder, &to.text)).collect(),
                };
            }
            if command.first().is_some_and(|program| program.plain() != "cd") {
                self.command(site, command, &folders.iter().map(String::as_str).collect::<Vec<_>>(), depth);
            }
        }
    }

    fn command(&mut self, site: Site, words: &[Word], folders: &[&str], depth: u32) {
        self.by_convention(site, words, folders);
        let unknown_loads = self.named.unknown_loads.len();
        let fans_out = words.iter().any(|word| {
            let flag = word.plain().split('=').next().unwrap_or_default();
            matches!(
                flag,
                "-r" | "--filter"
                    | "-F"
                    | "-w"
                    | "--workspace"
                    | "--workspaces"
                    | "workspace"
                    | "turbo"
                    | "lerna"
                    | "nx"
            )
        });
        let (mut expected, mut previous) = (Expected::Program, "");
        for word in words {
            let name = path::file_name(word.plain());
            let is_preload =
                matches!(std::mem::replace(&mut previous, name), "-r" | "--require" | "--import" | "--loader");
            let as_argument = Site { usage: PathUse::PASSED, evidence: Evidence::NONE, ..site };
            match expected {
                _ if let Some((_, value)) = word.plain().split_once('=') => {
                    self.word(as_argument, &Word { text: value.to_owned(), ..word.clone() }, folders);
                }
                Expected::Script if is_preload => _ = self.word(Site { usage: PathUse::LOADED, ..site }, word, folders),
                _ if expected != Expected::Argument && is_package_manager(name) => expected = Expected::Task,
                _ if expected != Expected::Argument && is_runtime(name) => expected = Expected::Script,
                Expected::Program if matches!(word.plain(), "." | "source") => expected = Expected::Script,
                _ if name.starts_with('-') => {}
                Expected::Program if matches!(name, "env" | "cross-env" | "exec" | "sudo" | "time" | "then" | "do") => {
                }
                Expected::Task | Expected::Script if matches!(name, "run" | "run-script" | "exec" | "dlx") => {}
                // `grep -r TODO src`
                Expected::Argument if !self.word(as_argument, word, folders) && is_plain_name(&word.text) => {
                    self.word(Site { usage: PathUse::READ, evidence: Evidence::MADE_AS_PATH, ..site }, word, folders);
                }
                Expected::Argument => {}
                Expected::Task if self.script(site, word.plain(), folders, fans_out, depth) => {}
                Expected::Program | Expected::Task if name == "tsc" && self.compiled_files(site, words, folders) => {
                    return;
                }
                _ if self.program(site, word.plain(), folders, expected == Expected::Task || depth > 0)
                    || self.word(site, word, folders) =>
                {
                    // In `node ${flags} a.js`, the unknown word was no script.
                    self.named.unknown_loads.truncate(if word.text.starts_with(HOLE) {
                        usize::MAX
                    } else {
                        unknown_loads
                    });
                    expected = Expected::Argument;
                }
                Expected::Program => expected = Expected::Argument,
                Expected::Script if !word.text.starts_with(HOLE) => expected = Expected::Argument,
                Expected::Script | Expected::Task => {}
            }
        }
    }

    fn manifests(&self, folders: &[&str], fans_out: bool) -> Vec<&'m Manifest> {
        let workspaces = self.project.workspaces().all().iter().filter(|_| fans_out).map(|it| it.folder.as_str());
        let mut manifests: Vec<_> =
            workspaces.chain(folders.iter().copied()).filter_map(|it| self.project.manifest_at(it)).collect();
        manifests.sort_by_key(|manifest| &manifest.folder);
        manifests.dedup_by_key(|manifest| &manifest.folder);
        manifests
    }

    /// `tsc a.ts` compiles that file alone. A test that runs it is after the errors, which any type may cause.
    fn compiled_files(&mut self, site: Site, words: &[Word], folders: &[&str]) -> bool {
        let mut operands = words.iter().filter(|word| path::extension(&word.text).contains("ts")).peekable();
        let is_named = operands.peek().is_some() && self.project.test_at(self.file).is_none();
        is_named && operands.all(|word| self.word(site, word, folders)) && self.package(site, "typescript")
    }

    /// What the compiler takes of a folder: its TypeScript, its settings, and the types of its packages.
    fn typescript_in(&mut self, site: Site, folder: &str) {
        for parts in [&[".ts"][..], &[".tsx"], &[".mts"], &[".cts"], &["tsconfig", ".json"]] {
            let start = path::child(folder, "");
            self.read(site, start, Extent::Pattern(parts.iter().map(|&part| part.to_owned()).collect()));
        }
        let declared = self.project.declared_packages(folder).into_iter().filter(|name| !only_checks(name));
        self.named.packages.extend(declared.map(|name| (site.node, name.into())));
    }

    /// `npm run name`
    fn script(&mut self, site: Site, name: &str, folders: &[&str], fans_out: bool, depth: u32) -> bool {
        let mut manifests = self.manifests(folders, fans_out);
        manifests.retain(|manifest| manifest.script(name).is_some());
        for manifest in &manifests {
            self.read(site, manifest.path(), Extent::File);
            if depth == DEEPEST_SCRIPT || fans_out && depth > 1 {
                self.package_folder(site, &manifest.folder);
                continue;
            }
            for text in ["pre", "", "post"].iter().filter_map(|hook| manifest.script(&format!("{hook}{name}"))) {
                self.command_line(site, &Line::of(text).words(self.project), &[&manifest.folder], depth + 1);
            }
        }
        !manifests.is_empty()
    }

    /// A command that a workspace's `bin` provides, or an npm package. Such a tool may use all of the folder that it
    /// runs in. But unless it `is_from_npm` for sure, a program such as `open` may only share its name with a library.
    fn program(&mut self, site: Site, name: &str, folders: &[&str], is_from_npm: bool) -> bool {
        let is_from_npm = is_from_npm || name.contains("node_modules/") || !is_system_program(name);
        let name = name.rsplit("node_modules/.bin/").next().unwrap_or_default();
        if name.is_empty() || name.contains(['/', HOLE]) {
            return false;
        }
        let mut is_found = false;
        for manifest in self.manifests(&[], true) {
            let is_named_so = manifest.name().is_some_and(|own| path::file_name(own) == name);
            let bin = if is_named_so && manifest.json["bin"].is_string() {
                &manifest.json["bin"]
            } else {
                &manifest.json["bin"][name]
            };
            if let Some(script) = bin.as_str() {
                is_found |=
                    self.word(site, &Word { base: Base::Root, text: path::child(&manifest.folder, script) }, folders);
            }
        }
        let package = TOOLS.iter().find(|(command, _)| *command == name).map_or(name, |(_, package)| package);
        if is_found || self.working_folders().iter().chain(folders).any(|folder| self.declares(folder, package)) {
            self.named.packages.extend((!is_found).then(|| (site.node, package.into())));
            let workspaces = self.project.workspaces();
            for folder in folders.iter().take(usize::from(!is_found && is_from_npm)) {
                if package == "typescript" && !self.project.compiles_javascript(folder) {
                    self.typescript_in(site, folder);
                } else {
                    self.package_folder(site, folder);
                }
                // The modules of a subfolder may import the rest of their workspace.
                if workspaces[workspaces.of(folder)].folder != *folder {
                    let whole = Word { base: Base::Root, text: (*folder).to_owned() };
                    self.word(Site { usage: PathUse::PASSED, ..site }, &whole, folders);
                }
                let used = workspaces.with_dependencies(&[workspaces.of(folder)]);
                used.into_iter()
                    .filter(|&it| it != workspaces.of(folder))
                    .for_each(|it| self.package_folder(site, &workspaces[it].folder));
            }
            return true;
        }
        false
    }
}
