//! What starts the tests: the configured groups of files, each suite's runner and configuration, and what those load.

use std::sync::Arc;

use anyhow::Result;

use super::tool_scripts::{Role, Used, used_by};
use super::{Audience, Dependencies, Input, InputKind};
use crate::basics::globs::Globs;
use crate::basics::path;
use crate::facts::Name;
use crate::modules::{Modules, files_of};
use crate::resolve::Target;
use crate::snapshot::FileId;
use crate::suites::Suite;

impl<'m> Dependencies<'m> {
    pub(super) fn add_groups(&mut self, modules: &'m Modules) -> Result<()> {
        let config = modules.project.config();
        for (name, patterns) in &config.run_everything {
            for input in group_inputs(modules, patterns)? {
                self.add(InputKind::EverythingGroup(name.clone()), input, Audience::All);
            }
        }
        for (name, patterns) in &config.run_every_integration_test {
            for input in group_inputs(modules, patterns)? {
                self.add(InputKind::IntegrationGroup(name.clone()), input, Audience::Integration);
            }
        }
        Ok(())
    }

    pub(super) fn add_tooling(&mut self, modules: &'m Modules) -> Result<()> {
        for (id, suite) in modules.project.numbered_suites() {
            for input in suite_inputs(modules, suite)? {
                self.add(InputKind::Tooling, input, Audience::Suite(id));
            }
        }
        for (id, test) in modules.project.numbered_tests() {
            self.add(InputKind::SuiteSettings, Input::SuiteSettings(modules.path(test.file)), Audience::Test(id));
        }
        Ok(())
    }
}

/// The files that a group lists, and the scripts and packages that those load by a relative path.
fn group_inputs<'m>(modules: &'m Modules, patterns: &[String]) -> Result<Vec<Input<'m>>> {
    let globs = Globs::new(patterns)?;
    let used = used_by(modules, listed(modules, patterns, &globs).into_iter().map(|file| (file, Role::Listed)))?;
    let mut inputs = vec![Input::Matching(Arc::new(globs))];
    // A runner loads a global's data in order to inject it, and the graph knows who reads that.
    let is_injected = |at: &str| at.ends_with(".json") && modules.project.config().globals_from(at).next().is_some();
    inputs.extend(used.files.iter().map(|&file| modules.path(file)).filter(|at| !is_injected(at)).map(Input::File));
    inputs.extend(used.inputs.into_iter().filter(|input| matches!(input, Input::Package { .. })));
    Ok(inputs)
}

fn used_by_runner<'m>(modules: &'m Modules, suite: &Suite) -> Result<Used<'m>> {
    let scripts = files_of(&suite.tooling).filter(|file| !suite.data_files.contains(file));
    used_by(modules, scripts.map(|file| (file, role_of(modules, suite, file))))
}

/// The scripts that a suite's runner loads or starts, without those that its configuration only names.
pub(crate) fn runner_files(modules: &Modules, suite: &Suite) -> Result<Vec<FileId>> {
    Ok(used_by_runner(modules, suite)?.files)
}

fn suite_inputs<'m>(modules: &'m Modules, suite: &'m Suite) -> Result<Vec<Input<'m>>> {
    let used = used_by_runner(modules, suite)?;
    // Where the configuration is seen to take certain keys of a file, those stand for it.
    let is_read_by_key = |file: FileId| {
        let reads = used.inputs.iter().filter_map(|it| if let Input::Read(read) = it { Some(read) } else { None });
        let mut keyed = reads.filter(|read| read.key != Name::NONE);
        suite.data_files.contains(&file) && keyed.any(|read| read.covers(&modules.project, modules.path(file), false))
    };
    let mut inputs = vec![Input::Matching(Arc::new(suite.triggers.clone()))];
    for target in &suite.tooling {
        if let Target::File(file) | Target::Raw(file) = *target
            && !is_read_by_key(file)
        {
            inputs.push(Input::File(modules.path(file)));
        }
    }
    inputs.extend(suite.tooling.iter().chain(&suite.setup).filter_map(|target| outside(&suite.root, target)));
    inputs.extend(used.inputs);
    inputs.extend(suite.has_own_resolver.then_some(Input::Substitutes(&suite.root)));
    let of_runner = |input| match input {
        Input::Package { folder, name } => Input::RunnerPackage { folder, name },
        other => other,
    };
    Ok(inputs.into_iter().map(of_runner).collect())
}

fn role_of(modules: &Modules, suite: &Suite, file: FileId) -> Role {
    let (at, name) = (modules.path(file), path::file_name(modules.path(file)));
    let is_named_so =
        name.starts_with('.') || ["config", ".conf.", "preset", "workspace"].iter().any(|word| name.contains(word));
    let is_data = matches!(path::extension(at), "json" | "jsonc" | "yaml" | "yml" | "toml");
    if modules.project.runner_scripts().contains(&file) {
        Role::Listed
    } else if is_named_so || is_data || suite.launch.config.as_deref() == Some(at) {
        Role::Configuration
    } else if suite.wrappers.contains(&file) {
        Role::Library
    } else {
        Role::Program
    }
}

/// A target that is no one file, as code in `folder` gets it.
pub(super) fn outside<'m>(folder: &'m str, target: &'m Target) -> Option<Input<'m>> {
    match target {
        Target::Package(name) => Some(Input::Package { folder, name: (&**name).into() }),
        Target::Folder(folder) => Some(Input::Built(folder)),
        _ => None,
    }
}

/// The files that match, looked for only under each pattern's fixed start.
fn listed(modules: &Modules, patterns: &[String], globs: &Globs) -> Vec<FileId> {
    let starts = patterns
        .iter()
        .filter(|it| !it.starts_with('!'))
        .map(|it| it.trim_start_matches("./").split(['*', '?', '{', '[', '\\']).next().unwrap_or_default());
    starts
        .flat_map(|start| modules.snapshot().starting_with(start))
        .filter(|&file| globs.matches(modules.path(file)))
        .collect()
}
