//! The rules for modules that do not parse.

use anyhow::Result;
use fixedbitset::FixedBitSet;

use super::{Reason, Rules, Unparsed};
use crate::basics::sides::Side;
use crate::facts::{ModuleFlags, PathUse};
use crate::modules::{Follow, Module, Modules};

impl Unparsed {
    pub(crate) fn of(modules: &Modules, side: Side, module: &Module) -> Option<Self> {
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
                let (modules, file) = (self.versions.modules[side], change.file(side)?);
                let unparsed = Unparsed::of(modules, side, modules.get(file)?)?;
                surely_loaded(modules, self.versions.explored[side]).contains(file.index()).then_some(unparsed)
            };
            if let Some(unparsed) = Side::BOTH.into_iter().find_map(in_side) {
                // Of a test, what it declares is of no use to others, and whoever loads it is selected.
                if !self.versions.modules.has_test(&change.path) {
                    self.run_everything(Reason::ParseError(unparsed.clone()));
                }
                self.scope.unparsed.push(unparsed);
            }
        }
    }

    pub(super) fn add_loaders_of_unparsed(&mut self) -> Result<()> {
        let (versions, head) = (self.versions, self.versions.modules.head);
        if self.scope.live_changes(versions).is_empty() {
            return Ok(());
        }
        let unparsed: Vec<_> = head.each(versions.explored.head).filter(|module| module.is_unparsed).collect();
        if unparsed.is_empty() {
            return Ok(());
        }
        let loaded = surely_loaded(head, versions.explored.head);
        let starts = head.project.runtime_tests().flat_map(|(_, test)| head.start_files(test));
        let needed = head.closure(starts, Follow::Static, &[]);
        // One that is loaded late and names no file is there to test the failure.
        let matters = |module: &&Module| match module.facts().has(ModuleFlags::NAMES_NOTHING) {
            true => needed.contains(module.file.index()),
            false => loaded.contains(module.file.index()),
        };
        for module in unparsed.into_iter().filter(matters) {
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

/// A folder of fixtures may hold broken code on purpose, and nothing says that it is run.
fn surely_loaded(modules: &Modules, explored: &FixedBitSet) -> FixedBitSet {
    let entries = modules.each(explored).flat_map(|module| &module.named.entries);
    let run = entries.filter(|entry| entry.usage >= PathUse::LOADED).map(|entry| entry.file);
    let starts = modules.project.runtime_tests().flat_map(|(_, test)| modules.start_files(test));
    modules.closure(starts.chain(run).chain(modules.project.runner_scripts().iter().copied()), Follow::Imports, &[])
}
