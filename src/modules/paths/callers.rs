//! Works out an unknown load again, with what one caller passes: `load('./a')`, where `load = name => import(name)`.

use anyhow::Result;

use super::spelling::{Line, Speller};
use super::{Named, Resolver, UnknownLoad};
use crate::facts::{Facts, LocalId, Name, PathValue, Ref};
use crate::modules::Modules;
use crate::snapshot::FileId;

/// A load, as far as the calls that lead to it have filled in its path.
#[derive(Clone)]
pub(crate) struct OpenLoad {
    /// Where the load is written, which is where a relative path starts.
    file: FileId,
    row: PathValue,
    lines: Vec<Line>,
}

impl OpenLoad {
    pub(crate) fn new(modules: &Modules, file: FileId, facts: &Facts<'_>, load: UnknownLoad) -> Self {
        let row = facts.paths[load.row];
        Self { file, row, lines: Speller::new(modules).spell(file, facts, &row) }
    }

    pub(crate) fn has_parameters(&self) -> bool {
        self.lines.iter().any(Line::has_parameters)
    }

    /// The load for each call that `node` makes of one of `callees`. `None` if it may make one that is not seen.
    pub(crate) fn called_by(
        &self,
        modules: &Modules,
        file: FileId,
        node: LocalId,
        callees: &[Ref],
    ) -> Result<Option<Self>> {
        let record = modules.analyzer.facts_with_calls(modules.snapshot(), file)?;
        let (facts, mut speller, mut lines) = (Facts::decode(&record), Speller::new(modules), Vec::new());
        for callee in callees {
            let is_call = |row: &&crate::facts::CallArgument| {
                row.node == node && (row.callee.referent(), row.callee.path()) == (callee.referent(), callee.path())
            };
            let rows: Vec<_> = facts.call_arguments.iter().filter(is_call).collect();
            if rows.is_empty() {
                return Ok(None);
            }
            for call in rows.chunk_by(|a, b| a.call == b.call) {
                let mut passed = |position: u8, key: Name| {
                    let values = call.iter().filter(|it| (it.position, it.key) == (position.into(), key));
                    values.flat_map(|it| speller.spell(file, &facts, &facts.paths[it.path as usize])).collect()
                };
                self.lines.iter().for_each(|line| lines.extend(line.with_arguments(&mut passed)));
            }
        }
        Ok(Some(Self { lines, ..*self }))
    }

    pub(crate) fn resolve(&self, modules: &Modules) -> Named {
        let mut resolver = Resolver::new(&modules.project, self.file);
        self.lines.iter().for_each(|line| resolver.value(0, &self.row, line));
        resolver.named
    }
}
