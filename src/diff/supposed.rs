//! Edits that are only asked about: `--edit PATH[:LINE]`.

use anyhow::Result;

use crate::basics::error::problem;
use crate::facts::{Facts, LocalId, Node, NodeKind, name_is};
use crate::modules::Modules;

/// A file of the head, or the declaration at one of its lines, that counts as edited.
#[derive(Clone, Debug)]
pub(crate) struct Supposed {
    pub path: String,
    pub line: Option<u32>,
}

impl Supposed {
    pub(super) fn check(&self, head: &Modules) -> Result<()> {
        let Self { path, line } = self;
        let Some(file) = head.snapshot().find(path) else {
            let path = if path.is_empty() { "." } else { path };
            let what = if path == "." || head.snapshot().is_folder(path) {
                "is a folder"
            } else {
                "is not a file of this repository"
            };
            return Err(problem(
                format!("{path} {what}"),
                "give --edit a file that exists and that git does not ignore",
            ));
        };
        match line {
            Some(_) if head.load(file)?.is_unparsed => Err(problem(
                format!("{path} does not parse, so its declarations are not known"),
                "correct it, or omit the line",
            )),
            Some(line) if self.nodes(&head.load(file)?.facts()).is_empty() => Err(problem(
                format!("line {line} of {path} is in no declaration (imports, types and comments are none)"),
                "name a line of a function, class or variable, or omit the line to ask about the whole file",
            )),
            _ => Ok(()),
        }
    }

    /// All nodes for a file. For a line, the smallest declaration around it, with its parts.
    pub(super) fn nodes(&self, facts: &Facts<'_>) -> Vec<LocalId> {
        let Some(line) = self.line else { return facts.ids().collect() };
        let lines = |id: LocalId| facts.node(id).line..=facts.node(id).end_line;
        let height = |&id: &LocalId| lines(id).count();
        // These are on the first line without being written there.
        let is_implied =
            |it: &Node| it.kind == NodeKind::INIT || it.kind == NodeKind::ALIAS && name_is!(it.name, "exports");
        let mut around: Vec<_> =
            facts.ids().filter(|&id| !is_implied(facts.node(id)) && lines(id).contains(&line)).collect();
        // Editing `export function f() {` leaves the list of exports as it is.
        let is_declared = |id: &LocalId| !matches!(facts.node(*id).kind, NodeKind::EXPORT | NodeKind::WHOLE);
        if around.iter().any(is_declared) {
            around.retain(is_declared);
        }
        let least = around.iter().map(height).min();
        around.retain(|id| Some(height(id)) == least);
        let outwards = |id| std::iter::successors(Some(id), |&it| facts.node(it).parent.get());
        facts.ids().filter(|&id| outwards(id).any(|it| around.contains(&it))).collect()
    }
}
