//! Where walks start: tests with their setup, and the scripts that run them.

use super::edges::{Linker, Links};
use super::effects::Piece;
use super::lookup::Entity;
use super::names::Names;
use super::program::{ClassSite, Facet, ModuleId, NodeId, Opening, Program, Site};
use crate::facts::{ClassId, LocalId, Referent, Usage};
use crate::graph::EdgeKind;
use crate::modules::Timing;
use crate::snapshot::FileId;
use crate::suites::Test;

#[derive(Clone, Copy)]
pub(crate) enum Start<'t> {
    Test(&'t Test),
    /// A script of `tests.runners`.
    Runner(FileId),
    /// A configuration, a global setup or the like, of which a runner may use anything. It needs a graph of its own.
    Tool(FileId),
    /// A test that this snapshot does not have.
    Absent,
}

pub(super) fn link_starts<'m>(
    program: &Program<'m>,
    names: &Names<'m>,
    starts: &[Start<'_>],
    first: usize,
    pieces: &[Vec<Piece>],
) -> Links {
    let mut linker = Linker { program, names, module: ModuleId::new(0), links: Links::default() };
    for (index, start) in starts.iter().enumerate() {
        let from = NodeId::new(first + index);
        let stubs_styles =
            matches!(*start, Start::Test(test) if program.modules.project.suites_of(test).all(|it| it.stubs_styles));
        if !stubs_styles && !matches!(start, Start::Absent) {
            linker.edge(from, names.styles(), EdgeKind::NameUse);
        }
        match *start {
            Start::Test(test) => {
                for module in program.modules.start_files(test).filter_map(|file| program.module_of(file)) {
                    linker.edge(from, program.init(module), EdgeKind::Load);
                    // Whatever a test's own code computes, it may be checking.
                    for piece in &pieces[module.index()] {
                        linker.edge(from, program.id(Site { module, node: piece.node }), EdgeKind::Start);
                    }
                    linker.link_facet(from, module, Facet::Surface, EdgeKind::Start);
                }
            }
            Start::Runner(file) => {
                program.module_of(file).into_iter().for_each(|script| link_runner(&mut linker, from, script))
            }
            Start::Tool(file) => {
                let script = program.module_of(file);
                script.into_iter().for_each(|it| linker.link_facet(from, it, Facet::Everything, EdgeKind::Start));
            }
            Start::Absent => {}
        }
    }
    if starts.iter().any(|start| matches!(start, Start::Tool(_))) {
        link_for_tools(&mut linker, pieces);
    }
    linker.links
}

/// A load that throws in a tool fails every test, and a runner may call any method of what a tool gives it.
fn link_for_tools(linker: &mut Linker<'_, '_>, pieces: &[Vec<Piece>]) {
    let program = linker.program;
    for module in program.ids() {
        for piece in &pieces[module.index()] {
            linker.edge(program.init(module), program.id(Site { module, node: piece.node }), EdgeKind::RunsOnLoad);
        }
        for class in (0..program[module].facts.classes.len()).map(|it| ClassSite { module, class: ClassId::new(it) }) {
            for opening in [Opening::Methods, Opening::Itself] {
                linker.edge(program.instance(class), program.opening(class, opening, false), EdgeKind::Escape);
            }
        }
    }
}

/// A runner depends on the exports that it imports or names, and on the whole of a module where it names none.
fn link_runner(linker: &mut Linker<'_, '_>, from: NodeId, script: ModuleId) {
    let program = linker.program;
    let (module, facts) = (program[script].module, &program[script].facts);
    linker.module = script;
    let is_module = |file: &FileId| program.modules.project.is_module(*file);
    let mut named: Vec<_> = module.named.entries.iter().map(|entry| entry.file).filter(is_module).collect();
    for target in facts.refs.iter().filter(|target| !target.usage.contains(Usage::IDENTITY)) {
        let Referent::Import(import) = target.referent() else { continue };
        let import = facts.imports[import.index()];
        let resolved = &module.requests[import.request.index()];
        let mut files = crate::modules::files_of(&resolved.targets).filter(is_module).peekable();
        if resolved.timing == Timing::Lazy && target.path().is_empty() {
            named.extend(files);
        } else if files.peek().is_some() {
            linker.link_ref(from, target);
        }
    }
    for loaded in
        module.dependencies(crate::modules::Follow::Static).filter(is_module).filter_map(|file| program.module_of(file))
    {
        linker.edge(from, program.init(loaded), EdgeKind::Load);
    }
    for name in facts.names.iter().filter_map(|&name| linker.names.get(name)) {
        linker.links.edges.push((from, EdgeKind::NameUse.to(name)));
    }
    for target in named.into_iter().filter_map(|file| program.module_of(file)) {
        linker.edge(from, program.init(target), EdgeKind::Load);
        let exports = program[target].facts.members_of(LocalId::INIT).iter().map(|export| export.name);
        let used: Vec<_> = exports.filter(|name| facts.names.contains(name)).collect();
        if used.is_empty() {
            linker.link_facet(from, target, Facet::Surface, EdgeKind::Start);
        }
        used.into_iter().for_each(|name| linker.link_value(from, Entity::Module(target), &[name]));
    }
}
