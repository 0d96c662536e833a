//! The rules for modules that do not parse.

use anyhow::Result;

use super::{Reason, Rules, Unparsed};
use crate::basics::sides::Side;
use crate::modules::{Follow, Module, Modules};
use crate::snapshot::FileId;

impl Unparsed {
    fn of(modules: &Modules, side: Side, module: &Module) -> Option<Self> {
        module.is_unparsed.then(|| {
            let (facts, path) = (module.facts(), modules.path(module.file).to_owned());
            Self { path, side, line: facts.header.error_line, message: facts.text(facts.header.error).to_owned() }
        })
    }
}

impl Rules<'_, '_> {
    pub(super) fn add_touched_unparsed(&mut self) {
        for change in self.scope.live_changes(self.versions) {
            let in_side = |side: Side| {
                let modules = self.versions.modules[side];
                let is_code = |&file: &FileId| {
                    modules.project.is_module(file) || self.versions.explored[side].contains(file.index())
                };
                Unparsed::of(modules, side, modules.get(change.file(side).filter(is_code)?)?)
            };
            if let Some(unparsed) = Side::BOTH.into_iter().find_map(in_side) {
                self.run_everything(Reason::ParseError(unparsed.clone()));
                self.scope.unparsed.push(unparsed);
            }
        }
    }

    pub(super) fn add_loaders_of_unparsed(&mut self) -> Result<()> {
        let (versions, head) = (self.versions, self.versions.modules.head);
        if self.scope.live_changes(versions).is_empty() {
            return Ok(());
        }
        for module in head.each(versions.explored.head) {
            let is_new = |it: &Unparsed| self.scope.unparsed.iter().all(|known| known.path != it.path);
            let Some(unparsed) = Unparsed::of(head, Side::Head, module).filter(is_new) else { continue };
            let tests = versions.tests_leading_to(Side::Head, [module.file], Follow::Runtime)?;
            if !tests.is_empty() {
                self.scope.unparsed.push(unparsed.clone());
                self.add(tests, Reason::LoadsUnparsed(unparsed));
            }
        }
        Ok(())
    }
}
