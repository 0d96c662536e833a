//! Type tests check what every other stage erases, so they are selected file by file.

use anyhow::Result;

use super::{Reason, Rules};
use crate::basics::path;
use crate::basics::sides::Side;
use crate::facts::Format;
use crate::modules::Follow;
use crate::resolve::Target;
use crate::select::same_test;
use crate::suites::Test;

impl Rules<'_, '_> {
    pub(super) fn add_type_tests(&mut self) -> Result<()> {
        let versions = self.versions;
        let all = self.tests_where(|test| test.is_type_test);
        if all.is_clear() {
            return Ok(());
        }
        for side in Side::BOTH {
            let modules = versions.modules[side];
            let starts = modules.project.tests().iter().filter(|test| test.is_type_test).map(|test| test.file);
            let checked = modules.explore(starts, Follow::Types)?;
            let leading_to = |rules: &Self, seeds: Vec<_>| {
                let files = modules.dependents(&checked, seeds, Follow::Types);
                let leads =
                    |test: &Test| same_test(versions, side, test).is_some_and(|it| files.contains(it.file.index()));
                rules.tests_where(|test| test.is_type_test && leads(test))
            };
            for (change, file) in versions.changes.iter().filter_map(|change| Some((change, change.file(side)?))) {
                let name = path::file_name(&change.path);
                // A declaration file may declare globals, and any compiler option may change what is an error.
                let is_ambient = Format::of_file_name(name) == Format::Declarations && !checked.contains(file.index());
                let is_in_folder =
                    |target: &Target| matches!(target, Target::Folder(folder) if path::is_within(&change.path, folder));
                let importers =
                    modules.each(&checked).filter(|module| modules.type_imports(module).iter().any(is_in_folder));
                let tests = match is_ambient || modules.project.is_setting(&change.path) {
                    true => all.clone(),
                    false => leading_to(self, importers.map(|module| module.file).chain([file]).collect()),
                };
                if !tests.is_clear() {
                    self.add(tests, Reason::changed("type test", &change.path));
                }
            }
            let is_changed = |folder: &str, name: &str| {
                let types = format!("@types/{}", name.trim_start_matches('@').replace('/', "__"));
                [name, &types, "typescript", "@types/node"].iter().any(|name| versions.packages.affects(folder, name))
            };
            let importers = modules.each(&checked).filter(|_| !versions.packages.is_empty()).filter(|module| {
                let folder = path::parent(modules.path(module.file));
                let imports = |target: &Target| matches!(target, Target::Package(name) if is_changed(folder, name));
                is_changed(folder, "typescript") || modules.type_imports(module).iter().any(imports)
            });
            let tests = leading_to(self, importers.map(|module| module.file).collect());
            self.add(tests, Reason::new("type test", "a package whose types it uses changed".to_owned()));
        }
        Ok(())
    }
}
