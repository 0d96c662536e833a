//! Type tests check what every other stage erases, so they depend on whole files.

use std::borrow::Cow;

use anyhow::Result;
use fixedbitset::FixedBitSet;

use super::{Audience, Dependencies, Input, InputKind};
use crate::basics::path;
use crate::facts::Format;
use crate::modules::{Follow, Modules};
use crate::resolve::Target;

/// The files that type tests lead to.
pub(super) fn checked_files(modules: &Modules) -> Result<FixedBitSet> {
    let tests = modules.project.tests().iter().filter(|it| it.is_type_test || it.is_type_checked);
    modules.explore(tests.map(|it| it.file), Follow::Types)
}

impl<'m> Dependencies<'m> {
    pub(crate) fn of_type_tests(modules: &'m Modules) -> Result<Self> {
        let (mut found, project) = (Self::default(), &modules.project);
        let tests = project.tests_where(|test| test.is_type_test || test.is_type_checked);
        if tests.is_empty() {
            return Ok(found);
        }
        let checked = checked_files(modules)?;
        found.add_checks_of_runtime_tests(modules);
        // A declaration file may declare globals, and any compiler option may change what is an error.
        let unchecked = modules.snapshot().files().filter(|file| !checked.contains(file.index()));
        let is_declarations = |at: &&str| Format::of_file_name(path::file_name(at)) == Format::Declarations;
        let ambient = unchecked.map(|file| modules.path(file)).filter(is_declarations).map(Input::File);
        let all = Audience::Tests(tests.into());
        ambient.chain([Input::Settings]).for_each(|input| found.add(InputKind::Types, input, all.clone()));

        for module in modules.each(&checked) {
            let at = modules.path(module.file);
            let package = |name: Cow<'m, str>| Input::PackageTypes { folder: path::parent(at), name };
            let mut inputs = vec![package("typescript".into()), package("@types/node".into())];
            for target in modules.type_imports(module) {
                match target {
                    Target::Folder(folder) => inputs.push(Input::Folder(folder)),
                    Target::Package(name) => {
                        let types = format!("@types/{}", name.trim_start_matches('@').replace('/', "__"));
                        inputs.extend([package((&**name).into()), package(types.into())]);
                    }
                    _ => {}
                }
            }
            let audience = |only_typed| Audience::Checking { file: module.file, only_typed };
            inputs
                .into_iter()
                .chain([Input::Declarations(at)])
                .for_each(|it| found.add(InputKind::Types, it, audience(false)));
            found.add(InputKind::Types, Input::File(at), audience(true));
        }
        Ok(found)
    }

    /// An error inside a function fails the check of the whole project, which any one test of the suite starts.
    fn add_checks_of_runtime_tests(&mut self, modules: &'m Modules) {
        for (suite, _) in modules.project.numbered_suites() {
            let own =
                modules.project.numbered_tests().filter(|(_, it)| it.is_type_checked && it.suites.contains(&suite));
            let own: Vec<_> = own.collect();
            let Some(&(first, _)) = own.first() else { continue };
            for module in modules.each(&modules.closure(own.iter().map(|(_, it)| it.file), Follow::Types, &[])) {
                let test = modules.project.test_at(module.file).unwrap_or(first);
                self.add(InputKind::Types, Input::File(modules.path(module.file)), Audience::Test(test));
            }
        }
    }
}
