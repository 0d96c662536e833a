//! What starts the tests: the configured groups of files, each suite's runner and configuration, and what those load.

use std::sync::Arc;

use anyhow::Result;
use fixedbitset::FixedBitSet;

use super::{Audience, Dependencies, Input, InputKind};
use crate::basics::globs::Globs;
use crate::basics::path;
use crate::facts::{Format, RequestKind};
use crate::modules::{Modules, Timing, files_of};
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
    let loaded = loaded_by(modules, listed(modules, patterns, &globs).into_iter(), |it| it.starts_with('.'))?;
    let mut inputs = vec![Input::Matching(Arc::new(globs))];
    // A runner loads a global's data in order to inject it, and the graph knows who reads that.
    let is_injected = |at: &str| at.ends_with(".json") && modules.project.config().globals_from(at).next().is_some();
    inputs.extend(loaded.paths(modules).filter(|at| !is_injected(at)).map(Input::File));
    inputs.extend(loaded.outside.into_iter().filter(|input| matches!(input, Input::Package { .. })));
    Ok(inputs)
}

fn suite_inputs<'m>(modules: &'m Modules, suite: &'m Suite) -> Result<Vec<Input<'m>>> {
    let loaded = loaded_by(modules, files_of(&suite.tooling), |_| true)?;
    let mut inputs = vec![Input::Matching(Arc::new(suite.triggers.clone()))];
    for target in &suite.tooling {
        if let Target::File(file) | Target::Raw(file) = *target {
            inputs.push(Input::File(modules.path(file)));
        }
    }
    inputs.extend(loaded.paths(modules).map(Input::Script));
    inputs.extend(suite.tooling.iter().chain(&suite.setup).filter_map(|target| outside(&suite.root, target)));
    inputs.extend(loaded.outside);
    Ok(inputs)
}

/// A target that is no one file, as code in `folder` gets it.
pub(super) fn outside<'m>(folder: &'m str, target: &'m Target) -> Option<Input<'m>> {
    match target {
        Target::Package(name) => Some(Input::Package { folder, name: (&**name).into() }),
        Target::Folder(folder) => Some(Input::Sources(folder)),
        _ => None,
    }
}

/// The files that scripts load, directly or not, and the packages and unbuilt workspaces that those import.
struct Loaded<'m> {
    files: FixedBitSet,
    outside: Vec<Input<'m>>,
}

impl<'m> Loaded<'m> {
    fn paths(&self, modules: &'m Modules) -> impl Iterator<Item = &'m str> {
        self.files.ones().map(|file| modules.path(FileId::new(file)))
    }
}

fn loaded_by(
    modules: &Modules,
    scripts: impl Iterator<Item = FileId>,
    follows: fn(&str) -> bool,
) -> Result<Loaded<'_>> {
    let mut loaded = Loaded { files: FixedBitSet::with_capacity(modules.snapshot().len()), outside: Vec::new() };
    let mut pending: Vec<_> = scripts.filter(|file| !loaded.files.put(file.index())).collect();
    while !pending.is_empty() {
        pending.retain(|&file| matches!(Format::of_file_name(path::file_name(modules.path(file))), Format::Script(_)));
        for module in modules.load_all(&std::mem::take(&mut pending))? {
            let (facts, folder) = (module.facts(), path::parent(modules.path(module.file)));
            for (request, resolved) in
                facts.requests.iter().zip(&module.requests).filter(|(_, it)| it.timing != Timing::Heritage)
            {
                let specifier = facts.text(request.specifier);
                // `${root}/${file}` is how a tool loads whatever it is given, and names no script.
                let is_anything = request.kind == RequestKind::PARTIAL
                    && specifier.ends_with('/')
                    && specifier.trim_end_matches('/').ends_with("..");
                let followed = files_of(&resolved.targets).filter(|_| !is_anything && follows(specifier));
                pending.extend(followed.filter(|file| !loaded.files.put(file.index())));
                loaded.outside.extend(resolved.targets.iter().filter_map(|target| outside(folder, target)));
            }
        }
    }
    Ok(loaded)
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
