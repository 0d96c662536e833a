//! Compares two snapshots' modules and marks the nodes that changed, each with its [`Cause`].
//!
//! Invariant: a test that runs differently must, up to the first difference, run the same code in both
//! snapshots, so it reaches a marked node in the graph of one of them. Hence an edited node is marked on
//! both sides, and the base can be left unlinked only where the two graphs are the same.

mod bodies;
mod declarations;
mod nodes;
mod readers;
mod releases;
mod rewording;
mod supposed;
#[cfg(test)]
mod tests;
mod versions;

use anyhow::Result;
use fixedbitset::FixedBitSet;
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

pub(crate) use self::bodies::BodyEdit;
pub(crate) use self::declarations::declares_otherwise;
pub(crate) use self::nodes::{Pair, hash_target};
pub(crate) use self::readers::readers_of;
pub(crate) use self::supposed::Supposed;
pub(crate) use self::versions::{Difference, Versions};
use crate::basics::ids::index_type;
use crate::basics::sides::{Side, Sides};
use crate::facts::{LocalId, Node, NodeKind};
use crate::modules::Modules;
use crate::snapshot::{Change, FileId};

index_type! {
    /// An index into [`Diff::causes`].
    CauseId
}

/// One thing that changed, as a person would name it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Cause {
    /// The changed file, or for a package its name.
    pub path: String,
    pub kind: CauseKind,
    /// The declaration, for the kinds that have one.
    pub label: String,
    /// Whether that is a class's constructor and fields, which may have methods between them.
    pub is_instance: bool,
    /// The first and last line of each part of the declaration, in the snapshot where it exists.
    pub lines: Sides<Vec<(u32, u32)>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize, schemars::JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum CauseKind {
    Added,
    Removed,
    Edited,
    /// Its text is the same, but a name in it refers to something else.
    Rebound,
    /// The module's compiler options.
    Settings,
    /// The bytes of a file that is no module, or that is read as text.
    File,
    Package,
}

impl Cause {
    pub(crate) fn is_declaration(&self) -> bool {
        !matches!(self.kind, CauseKind::Settings | CauseKind::File | CauseKind::Package)
    }

    pub(crate) fn line(&self) -> u32 {
        self.lines.head.first().or(self.lines.base.first()).map_or(1, |(first, _)| *first)
    }
}

/// A node that reaching is enough to be affected.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Mark {
    pub side: Side,
    pub file: FileId,
    /// `None` for the module's surface.
    pub node: Option<LocalId>,
    pub cause: CauseId,
    /// Whether the change is to what evaluating the node runs, and not only to the bodies of its functions.
    pub is_eager: bool,
}

#[derive(Default)]
pub(crate) struct Diff {
    pub causes: Vec<Cause>,
    pub marks: Vec<Mark>,
    /// Modules of the head whose load may now fail though none of their code changed.
    pub doubtful_loads: Vec<(FileId, CauseId)>,
    /// Whether the base would link to the same graph as the head.
    pub is_same_graph: bool,
    /// The modules that differ, in their bytes or in what their names resolve to.
    pub pairs: Vec<Pair>,
    /// How many of the marks, from the first, the pairs have made.
    pub marks_of_pairs: usize,
    cause_ids: FxHashMap<(String, String, bool), CauseId>,
}

impl Diff {
    /// All that can be told module by module. `link/` adds the rest.
    pub(crate) fn between(versions: &Versions<'_>) -> Result<Self> {
        let mut diff = Self::of_files(versions, touched_files(versions))?;
        let is_linked = |pair: &&Pair| {
            Side::BOTH
                .iter()
                .any(|&side| pair.files[side].is_some_and(|file| versions.explored[side].contains(file.index())))
        };
        diff.is_same_graph = versions.modules.head.resolves_like(versions.modules.base)
            && diff.pairs.iter().filter(is_linked).all(|pair| pair.is_same_shape);
        readers::mark(versions, &mut diff);
        Ok(diff)
    }

    /// The differences in the code of these files alone.
    pub(crate) fn of_files(versions: &Versions<'_>, files: Vec<Sides<Option<FileId>>>) -> Result<Self> {
        let pairs: Vec<_> = files.into_par_iter().map(|files| Pair::compare(versions, files)).collect();
        let (mut diff, pairs) = (Self::default(), pairs.into_iter().collect::<Result<Vec<_>>>()?);
        pairs.iter().for_each(|pair| pair.mark(versions.modules, &mut diff));
        Ok(Self { pairs, marks_of_pairs: diff.marks.len(), ..diff })
    }

    /// The sides whose graphs can tell anything.
    pub(crate) fn linked_sides(&self) -> &'static [Side] {
        if self.is_same_graph { &[Side::Head] } else { &Side::BOTH }
    }

    /// The files of one side from which a walk may come to a difference.
    pub(crate) fn seeds(&self, side: Side) -> impl Iterator<Item = FileId> {
        let reshaped = self.pairs.iter().filter(|pair| !pair.is_same_shape).filter_map(move |pair| pair.files[side]);
        self.marks.iter().filter(move |mark| mark.side == side).map(|mark| mark.file).chain(reshaped)
    }

    /// Whether the base would link these files of the head to the same graph, with no mark that the head lacks.
    /// They must hold all that they lead to, and the walks must start from the same files.
    pub(crate) fn is_same_within(&self, modules: Sides<&Modules>, files: &FixedBitSet) -> bool {
        let is_linked = |file: &FileId| files.contains(file.index());
        let in_head = |mark: &Mark| modules.head.snapshot().find(modules.base.path(mark.file)).filter(is_linked);
        let marks = |side: Side| self.marks.iter().filter(move |mark| mark.side == side);
        self.pairs.iter().all(|pair| pair.is_same_shape || !pair.files.head.as_ref().is_some_and(is_linked)) && {
            let known: FxHashSet<_> = marks(Side::Head).map(|mark| (mark.file, mark.node, mark.cause)).collect();
            marks(Side::Base)
                .all(|mark| in_head(mark).is_none_or(|file| known.contains(&(file, mark.node, mark.cause))))
        }
    }

    /// Whether a changed file differs in more than comments, layout and types, as far as is known.
    pub(crate) fn is_meaningful(&self, versions: &Versions<'_>, side: Side, change: &Change) -> bool {
        let project = &versions.modules[side].project;
        change.file(side).is_some_and(|file| {
            !project.is_module(file)
                || project.is_inert(&change.path)
                || self.seeds(side).any(|seed| seed == file)
                || self.causes.iter().any(|cause| cause.path == change.path && cause.kind != CauseKind::File)
        })
    }

    /// The cause with this path and label, which merges the kinds that it is given.
    pub(crate) fn cause(&mut self, path: &str, kind: CauseKind, label: &str) -> CauseId {
        let key = (path.to_owned(), label.to_owned(), kind == CauseKind::Settings);
        let id = *self.cause_ids.entry(key).or_insert(CauseId::new(self.causes.len()));
        match self.causes.get_mut(id.index()) {
            Some(cause) if cause.kind != kind && kind != CauseKind::Rebound => cause.kind = CauseKind::Edited,
            Some(_) => {}
            None => self.causes.push(Cause {
                path: path.to_owned(),
                kind,
                label: label.to_owned(),
                is_instance: false,
                lines: Sides::default(),
            }),
        }
        id
    }

    fn mark(&mut self, side: Side, file: FileId, node: LocalId, cause: CauseId) {
        self.marks.push(Mark { side, file, node: Some(node), cause, is_eager: true });
    }

    /// Marks a node for a reason that only linking shows.
    pub(crate) fn mark_declaration(
        &mut self,
        modules: &Modules,
        side: Side,
        file: FileId,
        node: LocalId,
        kind: CauseKind,
    ) {
        let Some(facts) = modules.get(file).map(|module| module.facts()) else { return };
        let cause = self.cause(modules.path(file), kind, &facts.label(node));
        self.causes[cause.index()].add_lines(side, facts.node(node));
        self.mark(side, file, node, cause);
    }
}

impl std::ops::Index<CauseId> for Diff {
    type Output = Cause;

    fn index(&self, id: CauseId) -> &Cause {
        &self.causes[id.index()]
    }
}

impl Cause {
    fn add_lines(&mut self, side: Side, node: &Node) {
        self.is_instance |= node.kind == NodeKind::INSTANCE;
        let lines = if side == Side::Base { &mut self.lines.base } else { &mut self.lines.head };
        if lines.last() != Some(&(node.line, node.end_line)) {
            lines.push((node.line, node.end_line));
        }
    }
}

/// The changed files that are modules or are imported, and the unchanged ones that now resolve differently.
fn touched_files(versions: &Versions<'_>) -> Vec<Sides<Option<FileId>>> {
    let Sides { base, head } = versions.modules;
    let matters = |change: &&Change| {
        Side::BOTH.into_iter().any(|side| {
            let project = &versions.modules[side].project;
            let is_module = |file| project.is_module(file) && !project.is_inert(&change.path);
            change.file(side).is_some_and(|file| versions.explored[side].contains(file.index()) || is_module(file))
        })
    };
    let mut files: Vec<_> =
        versions.changes.iter().filter(matters).map(|it| Sides { base: it.base, head: it.head }).collect();
    if !head.resolves_like(base) {
        let explored: Vec<_> = head.each(versions.explored.head).collect();
        files.par_extend(explored.into_par_iter().filter_map(|module| {
            let before = base.snapshot().find(head.path(module.file))?;
            let is_same_file = base.snapshot().blob(before) == head.snapshot().blob(module.file)
                && base.snapshot().kind(before) == head.snapshot().kind(module.file);
            let before =
                base.get(before).filter(|_| is_same_file && versions.explored.base.contains(before.index()))?;
            let differs = !nodes::resolve_alike(versions.modules, Sides { base: before, head: module });
            differs.then_some(Sides { base: Some(before.file), head: Some(module.file) })
        }));
    }
    files
}
