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
    modules.explore(modules.project.tests().iter().filter(|it| it.is_type_test).map(|it| it.file), Follow::Types)
}

impl<'m> Dependencies<'m> {
    pub(crate) fn of_type_tests(modules: &'m Modules) -> Result<Self> {
        let (mut found, tests) = (Self::default(), modules.project.tests_where(|test| test.is_type_test));
        if tests.is_empty() {
            return Ok(found);
        }
        let checked = checked_files(modules)?;
        // A declaration file may declare globals, and any compiler option may change what is an error.
        let unchecked = modules.snapshot().files().filter(|file| !checked.contains(file.index()));
        let is_declarations = |at: &&str| Format::of_file_name(path::file_name(at)) == Format::Declarations;
        let ambient = unchecked.map(|file| modules.path(file)).filter(is_declarations).map(Input::File);
        let all = Audience::Tests(tests.into());
        ambient.chain([Input::Settings]).for_each(|input| found.add(InputKind::Types, input, all.clone()));

        for module in modules.each(&checked) {
            let at = modules.path(module.file);
            let package = |name: Cow<'m, str>| Input::PackageTypes { folder: path::parent(at), name };
            let mut inputs = vec![Input::File(at), package("typescript".into()), package("@types/node".into())];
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
            inputs.into_iter().for_each(|input| found.add(InputKind::Types, input, Audience::Checking(module.file)));
        }
        Ok(found)
    }
}
