//! What a module's code uses besides other modules: files that it reads, and packages.

use fixedbitset::FixedBitSet;
use rustc_hash::FxHashMap;

use super::Input;
use super::tooling::outside;
use crate::basics::path;
use crate::facts::{Facts, Format, LocalId, ModuleFlags, Name, NodeFlags, RequestFlags, RequestId, RequestKind};
use crate::modules::{Follow, Module, Modules, Read, Resolved, Timing, files_of};
use crate::project::Project;
use crate::resolve::{Target, split_package};
use crate::settings::package_kinds::loads_without_effects;
use crate::snapshot::FileId;

/// A file that code can name in one word. Facts hold only the hashes of such words, so each is tried.
pub(crate) struct NamedFile<'m> {
    name: Name,
    /// Where code must lie to mean this file.
    within: &'m str,
    input: Input<'m>,
    /// The word is that of its folder, so it counts only near code that reads paths which it is given.
    is_by_folder: bool,
}

impl<'m> NamedFile<'m> {
    /// `readFileSync('data.json')` for a file in a folder where tests run, the members of an ambient `const enum`,
    /// the injected globals, and `new Store('migrations')` for a script in a folder that no test imports from.
    pub(crate) fn among(modules: &'m Modules, tested: &FixedBitSet, files: impl Iterator<Item = FileId>) -> Vec<Self> {
        let (project, mut named) = (&modules.project, Vec::new());
        let by = |name, within, input| Self { name, within, input, is_by_folder: false };
        let mut unimported = FxHashMap::default();
        for (file, at) in files.map(|file| (file, modules.path(file))) {
            if Format::of_file_name(path::file_name(at)) == Format::Declarations
                && let Ok(declarations) = modules.load(file)
            {
                named.extend(declarations.facts().names.iter().map(|&name| by(name, "", Input::Constants(at))));
            }
            let within = path::parent(at);
            let workspace = &*project.workspaces()[project.workspaces().of(at)].folder;
            if workspace == within {
                named.push(by(Name::of(path::file_name(at)), within, Input::File(at)));
            }
            let top = path::ancestors(at).find(|folder| path::parent(folder) == workspace && *folder != workspace);
            let is_unimported = |top: &str| !modules.snapshot().under(top).any(|it| tested.contains(it.index()));
            if let Some(top) = top.filter(|_| project.is_module(file))
                && *unimported.entry(top).or_insert_with(|| is_unimported(top))
            {
                named.push(Self {
                    is_by_folder: true,
                    ..by(Name::of(path::file_name(top)), workspace, Input::File(at))
                });
            }
            // npm puts the fields of a manifest into the environment of its scripts.
            let variables = ["npm_package_name", "npm_package_version"].into_iter();
            let variables = variables.filter(|_| path::file_name(at) == "package.json").map(Name::of);
            named.extend(variables.map(|name| by(name, within, Input::File(at))));
            let globals = project.config().globals_from(at);
            named.extend(globals.map(|name| by(Name::of(name), "", Input::Global(at))));
        }
        named
    }
}

/// The part of a module that uses an input.
#[derive(Clone, Copy)]
pub(crate) enum User {
    Node(LocalId),
    /// The nodes that refer to what a request gives.
    Importers(RequestId),
    /// The same, or the initializer where they are not all that uses it, as after `export *` or a bare `import 'a'`.
    Takers(RequestId),
    /// The nodes that spell a word.
    Spellers(Name),
    /// The initializer, and the nodes that hold JSX.
    Jsx,
}

impl User {
    pub(crate) fn nodes(self, module: &Module) -> Vec<LocalId> {
        let facts = module.facts();
        let uses = |&id: &LocalId| match self {
            Self::Node(node) => id == node,
            Self::Importers(request) | Self::Takers(request) => facts.uses_request(id, request),
            Self::Spellers(name) => facts.names_of(id).contains(&name),
            Self::Jsx => id == LocalId::INIT || facts.node(id).flags.contains(NodeFlags::USES_JSX),
        };
        let nodes: Vec<_> = facts.ids().filter(uses).collect();
        match self {
            Self::Takers(request) if nodes.is_empty() || !shows_all_uses(&facts, request) => vec![LocalId::INIT],
            _ => nodes,
        }
    }
}

fn shows_all_uses(facts: &Facts<'_>, request: RequestId) -> bool {
    let request = &facts.requests[request.index()];
    matches!(request.kind, RequestKind::DECLARED | RequestKind::REQUIRED)
        && !request.flags.contains(RequestFlags::STAR)
        && !facts.has(ModuleFlags::OPAQUE | ModuleFlags::COMPONENT | ModuleFlags::EVALUATES)
}

pub(crate) fn for_each_input<'m>(
    modules: &'m Modules,
    module: &'m Module,
    named: &[NamedFile<'m>],
    mut visit: impl FnMut(User, Input<'m>),
) {
    let (facts, folder) = (module.facts(), path::parent(modules.path(module.file)));
    module.named.reads.iter().for_each(|read| visit(User::Node(read.node), Input::Read(read)));
    for (node, name) in &module.named.packages {
        // A program that is started may be a type checker.
        visit(User::Node(*node), Input::PackageTypes { folder, name: (&**name).into() });
    }
    if modules.project.emit(module.file).imports_helpers && modules.project.is_module(module.file) {
        visit(User::Node(LocalId::INIT), Input::Package { folder, name: "tslib".into() });
    }
    let reads_given_paths = || {
        let mut near = module.dependencies(Follow::Static).filter_map(|file| modules.get(file)).chain([module]);
        near.any(|it| it.named.reads.iter().any(Read::is_of_unknown_path))
    };
    let is_spelled = |it: &&NamedFile<'_>| match it.is_by_folder {
        _ if !path::is_within(folder, it.within) => false,
        true => facts.segments.binary_search(&it.name).is_ok() && reads_given_paths(),
        false => facts.names.contains(&it.name),
    };
    // A manifest lists the files that are published, and reads none.
    for file in named.iter().filter(is_spelled).filter(|_| !Project::is_named_as_setting(modules.path(module.file))) {
        visit(User::Spellers(file.name), file.input.clone());
    }
    for (index, resolved) in module.requests.iter().enumerate().filter(|(_, it)| it.timing != Timing::Heritage) {
        let importers = User::Importers(RequestId::new(index));
        // Loading a package is an effect, so it counts for all who load the module.
        let loader = if resolved.timing == Timing::Static { User::Node(LocalId::INIT) } else { importers };
        // An unbuilt workspace brings the packages that it declares, in its own copies.
        let is_unbuilt = resolved.targets.iter().any(|target| matches!(target, Target::Folder(_)));
        // Conditions choose among several files.
        let second = files_of(&resolved.targets).nth(1);
        if let Some(manifest) = second.and_then(|file| modules.project.manifest_at(path::parent(modules.path(file)))) {
            visit(loader, Input::Conditions(&manifest.folder));
        }
        // `import 'theme/dark.less'` may be all the work that the runner has for a preprocessor.
        if let [Target::Package(_)] = resolved.targets[..] {
            for &name in preprocessors(facts.text(facts.requests[index].specifier)) {
                visit(loader, Input::Package { folder, name: name.into() });
            }
        }
        entry_of(modules, resolved, facts.text(facts.requests[index].specifier))
            .into_iter()
            .for_each(|entry| visit(loader, entry));
        for target in &resolved.targets {
            match target {
                Target::Raw(file) => visit(importers, Input::File(modules.path(*file))),
                Target::Package(name) if is_unbuilt => visit(loader, Input::AnyCopy(name)),
                Target::Package(name) if resolved.timing == Timing::Static && loads_without_effects(name) => {
                    visit(User::Takers(RequestId::new(index)), Input::Package { folder, name: (&**name).into() })
                }
                Target::Package(name) if matches!(&**name, "vitest" | "@jest/globals") => {
                    visit(loader, Input::RunnerPackage { folder, name: (&**name).into() })
                }
                _ => outside(folder, target).into_iter().for_each(|input| visit(loader, input)),
            }
        }
    }
    module.jsx_runtimes.iter().filter_map(|target| outside(folder, target)).for_each(|input| visit(User::Jsx, input));
}

fn preprocessors(specifier: &str) -> &'static [&'static str] {
    match path::extension(specifier.split('?').next().unwrap_or_default()) {
        "less" => &["less"],
        "scss" | "sass" => &["sass", "sass-embedded"],
        _ => &[],
    }
}

/// The entry through which a request goes, if it names a package of the repository.
fn entry_of<'m>(modules: &'m Modules, resolved: &Resolved, specifier: &'m str) -> Option<Input<'m>> {
    let (file, (name, subpath)) = (files_of(&resolved.targets).next()?, split_package(specifier)?);
    let workspaces = modules.project.workspaces();
    let folder = &workspaces[workspaces.of(modules.path(file))].folder;
    (modules.project.manifest_at(folder)?.name() == Some(name)).then_some(Input::Entry { folder, subpath })
}
