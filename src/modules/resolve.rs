//! Answers a module's requests: whether and when each loads, and what it names.

use smallvec::{SmallVec, smallvec};

use super::{Follow, Module, Modules, Named, Resolved, Timing, compiled_types, files_of, mocks, paths, patterns};
use crate::basics::path;
use crate::cache::Record;
use crate::facts::{Facts, ModuleFlags, Name, Request, RequestFlags, RequestId, RequestKind};
use crate::project::Project;
use crate::resolve::{Emit, Target};
use crate::snapshot::FileId;

const INERT_JSX_RUNTIMES: [&str; 3] = ["react", "preact", "@emotion/react"];

pub(super) fn resolve_module(modules: &Modules, file: FileId, record: Record) -> Module {
    let mut module = resolve_imports(&modules.project, file, record);
    let facts = Facts::decode(&module.record);
    module.named = paths::resolve(modules, file, &facts, &module.requests);
    compiled_types::add(modules, file, &facts, &mut module.named);
    module.edges.extend(module.named.entries.iter().map(|entry| (entry.file, Follow::Runtime)));
    module
}

/// The module less what its paths name.
pub(super) fn resolve_imports(project: &Project, file: FileId, record: Record) -> Module {
    let facts = Facts::decode(&record);
    let emit = project.emit(file);
    let mut requests: Vec<_> = facts
        .requests
        .iter()
        .map(|request| Resolved { timing: timing(request, emit), targets: SmallVec::new() })
        .collect();
    let jsx_runtimes =
        if facts.has(ModuleFlags::HAS_JSX) { jsx(project, file, &facts, &mut requests) } else { Vec::new() };
    for (index, resolved) in requests.iter_mut().enumerate() {
        if resolved.timing != Timing::Never {
            resolved.targets = targets(project, file, &facts, RequestId::new(index), resolved.timing);
        }
    }
    let mocks = mocks::find(project, &facts, &requests);

    let mut edges: Vec<_> = files_of(&jsx_runtimes).map(|file| (file, Follow::Static)).collect();
    for request in static_order(&facts, &requests) {
        edges.extend(files_of(&requests[request.index()].targets).map(|file| (file, Follow::Static)));
    }
    for resolved in requests.iter().filter(|resolved| resolved.timing != Timing::Static) {
        let follow = if resolved.timing == Timing::Lazy { Follow::Imports } else { Follow::Link };
        edges.extend(files_of(&resolved.targets).map(|file| (file, follow)));
    }
    edges.extend(mocks.iter().map(|&(_, file)| (file, Follow::Imports)));
    let is_unparsed = facts.has(ModuleFlags::UNPARSED);
    let has_inert_jsx = !jsx_runtimes.is_empty() && is_inert_jsx(project, file, &facts, &jsx_runtimes);
    Module { file, record, is_unparsed, requests, mocks, jsx_runtimes, has_inert_jsx, named: Named::default(), edges }
}

/// React's runtime is only assumed where nothing is configured, so it must be declared, and Solid's compiler must not be.
fn is_inert_jsx(project: &Project, file: FileId, facts: &Facts<'_>, runtimes: &[Target]) -> bool {
    let is_declared = |package: &str| project.declares(path::parent(project.snapshot().path(file)), package);
    let is_inert = |target: &Target| matches!(target, Target::Package(name) if INERT_JSX_RUNTIMES.contains(&&**name) && is_declared(name));
    runtimes.iter().all(is_inert)
        && jsx_factories(facts, project.emit(file)).all(|factory| factory.starts_with("React."))
        && !is_declared("solid-js")
}

fn timing(request: &Request, emit: &Emit) -> Timing {
    let loads = request.flags.contains(RequestFlags::LOADS)
        || emit.keeps_unused_imports
        || emit.decorator_metadata && request.flags.contains(RequestFlags::LOADS_FOR_METADATA);
    match request.kind {
        RequestKind::DECLARED if loads => Timing::Static,
        RequestKind::DECLARED | RequestKind::TYPES if request.flags.contains(RequestFlags::HERITAGE) => {
            Timing::Heritage
        }
        RequestKind::DECLARED | RequestKind::TYPES => Timing::Never,
        RequestKind::REQUIRED | RequestKind::OPTIONAL | RequestKind::STYLE => Timing::Static,
        _ => Timing::Lazy,
    }
}

pub(super) fn static_order(facts: &Facts<'_>, requests: &[Resolved]) -> Vec<RequestId> {
    let mut order: Vec<_> =
        (0..requests.len()).filter(|&index| requests[index].timing == Timing::Static).map(RequestId::new).collect();
    order.sort_by_key(|id| {
        let request = &facts.requests[id.index()];
        (request.kind == RequestKind::REQUIRED).then_some(request.line)
    });
    order
}

fn targets(project: &Project, file: FileId, facts: &Facts<'_>, id: RequestId, timing: Timing) -> SmallVec<[Target; 1]> {
    let request = &facts.requests[id.index()];
    let (specifier, rows) = (facts.text(request.specifier), facts.patterns_of(id));
    match request.kind {
        RequestKind::GLOB => patterns::glob(project, file, facts, rows),
        RequestKind::CONTEXT => patterns::context(project, file, facts, specifier, &rows[0]),
        // That is how a runner loads the tests themselves.
        RequestKind::PARTIAL if project.runner_scripts().contains(&file) => SmallVec::new(),
        RequestKind::PARTIAL => patterns::partial(project, file, specifier, facts.text(rows[0].text)),
        RequestKind::STYLE => stylesheet(project, file, specifier),
        RequestKind::OPTIONAL => {
            project.resolve(file, specifier).into_iter().filter(|it| *it != Target::Missing).collect()
        }
        _ if timing == Timing::Heritage => project.resolve_types(file, specifier),
        _ => project.resolve(file, specifier),
    }
}

/// A stylesheet looks beside itself first, and tries partials and extensions.
fn stylesheet(project: &Project, file: FileId, specifier: &str) -> SmallVec<[Target; 1]> {
    let specifier = specifier.strip_prefix('~').filter(|rest| !rest.starts_with('/')).unwrap_or(specifier);
    let (folder, name) = specifier.split_at(specifier.rfind('/').map_or(0, |slash| slash + 1));
    let stems = [name.to_owned(), format!("_{name}"), format!("{name}/index"), format!("{name}/_index")];
    let spellings =
        ["./", ""].into_iter().flat_map(|start| stems.iter().map(move |stem| format!("{start}{folder}{stem}")));
    for spelling in spellings {
        for extension in [".scss", ".sass", ".less", ".styl", ".css", ""] {
            let found = project.resolve(file, &format!("{spelling}{extension}"));
            if files_of(&found).next().is_some() {
                return found;
            }
        }
    }
    match project.resolve(file, specifier) {
        found if found.is_empty() => smallvec![Target::Missing],
        found => found,
    }
}

/// The names that the module's JSX may be compiled to call, such as `h` or `React.createElement`.
pub(crate) fn jsx_factories<'a>(facts: &Facts<'a>, emit: &'a Emit) -> impl Iterator<Item = &'a str> + use<'a> {
    let pragmas = [facts.text(facts.header.jsx_factory), facts.text(facts.header.jsx_fragment)];
    pragmas.into_iter().filter(|name| !name.is_empty()).chain(emit.jsx_factories.iter().map(String::as_str))
}

/// Makes the imports of factories load, and gives the automatic runtimes.
fn jsx(project: &Project, file: FileId, facts: &Facts<'_>, requests: &mut [Resolved]) -> Vec<Target> {
    let emit = project.emit(file);
    for factory in jsx_factories(facts, emit) {
        let root = Name::of(factory.split('.').next().unwrap_or_default());
        for import in facts.imports.iter().filter(|import| import.local == root) {
            if facts.requests[import.request.index()].kind == RequestKind::DECLARED {
                requests[import.request.index()].timing = Timing::Static;
            }
        }
    }
    let pragma = facts.text(facts.header.jsx_import_source);
    let is_replaced = !pragma.is_empty() && facts.has(ModuleFlags::REPLACES_JSX_SOURCE);
    let configured = emit.jsx_import_sources.iter().map(String::as_str).filter(|_| !is_replaced);
    let mut runtimes = Vec::new();
    for source in configured.chain(Some(pragma).filter(|pragma| !pragma.is_empty())) {
        for target in project.resolve_jsx_runtime(file, source) {
            if target != Target::Missing && !runtimes.contains(&target) {
                runtimes.push(target);
            }
        }
    }
    runtimes
}

pub(super) fn type_imports(project: &Project, module: &Module) -> Vec<Target> {
    let facts = module.facts();
    let declared = facts
        .requests
        .iter()
        .filter(|it| matches!(it.kind, RequestKind::DECLARED | RequestKind::TYPES | RequestKind::REQUIRED));
    declared.flat_map(|request| project.resolve_types(module.file, facts.text(request.specifier))).collect()
}
