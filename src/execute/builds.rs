//! The builds that come before the tests: those of the packages whose output they load, and what their task depends on.

use std::path::Path;

use super::outputs::Outputs;
use super::script::Due;
use super::step::{Purpose, Step};
use super::task_runner::{Prerequisite, TaskRunner};
use crate::basics::path;
use crate::project::Project;
use crate::scripts::Leg;

const BUILD_SCRIPTS: [&str; 2] = ["build", "compile"];

/// A script or a target, and the folders of the packages to run it in.
type Tasks = Vec<(String, Vec<String>)>;

/// Takes from `outputs` those that it builds, and those that the legs in `built` do.
pub(super) fn steps(
    project: &Project,
    root: &Path,
    due: &[Due<'_>],
    outputs: &mut Outputs,
    built: &[Leg],
) -> Vec<Step> {
    let (files, runner) = (project.files(), TaskRunner::of(project));
    let is_built_by = |leg: &Leg, package: &str| {
        // A bare `tsc` builds one project, and any other build may well cover the packages below it.
        let is_one_project = leg.program == "tsc" && !leg.args.iter().any(|arg| arg == "-b" || arg == "--build");
        leg.folder == package || (path::is_within(package, &leg.folder) && !is_one_project)
    };
    outputs.retain(|package, _| !built.iter().any(|leg| is_built_by(leg, package)));

    let mut tasks = Tasks::new();
    let mut folders: Vec<_> = due.iter().map(|it| it.suite.folder()).collect();
    folders.sort_unstable();
    folders.dedup();
    for folder in folders {
        for prerequisite in runner.iter().flat_map(|runner| runner.before_tests(folder)) {
            match prerequisite {
                Prerequisite::In { folder, task } => add(&mut tasks, &task, &folder),
                Prerequisite::InDependencies { task } => {
                    outputs
                        .keys()
                        .filter(|it| !it.is_empty() && *it != folder)
                        .for_each(|package| add(&mut tasks, &task, package));
                }
            }
        }
    }
    outputs.retain(|package, untracked| {
        let is_planned =
            |(task, folders): &(String, Vec<_>)| BUILD_SCRIPTS.contains(&&**task) && folders.contains(package);
        if tasks.iter().any(is_planned) {
            return false;
        }
        let mut manifests = files.manifests_above(package).filter(|_| untracked.iter().any(|it| it.is_surely_built));
        let script =
            manifests.find_map(|it| Some((it, BUILD_SCRIPTS.into_iter().find(|name| it.script(name).is_some())?)));
        script.inspect(|(manifest, name)| add(&mut tasks, name, &manifest.folder)).is_none()
    });

    let runner = runner.filter(|runner| runner.is_installed(root));
    let mut steps = Vec::new();
    for (task, mut folders) in tasks {
        steps.extend(runner.as_ref().and_then(|runner| runner.take(&task, &mut folders)));
        let scripts = with_dependencies_first(project, &task, &folders).into_iter();
        steps.extend(scripts.map(|folder| Step::script(Purpose::Preparation, project, folder, &task)));
    }
    steps
}

fn add(tasks: &mut Tasks, task: &str, folder: &str) {
    match tasks.iter_mut().find(|(known, _)| known == task) {
        Some((_, folders)) if folders.iter().any(|known| known == folder) => {}
        Some((_, folders)) => folders.push(folder.into()),
        None => tasks.push((task.into(), vec![folder.into()])),
    }
}

/// Those of `folders`, and of the workspaces that they declare, that have the script. A build reads what those built.
fn with_dependencies_first<'a>(project: &'a Project, script: &str, folders: &'a [String]) -> Vec<&'a str> {
    let workspaces = project.workspaces();
    let reach = |folder: &str| workspaces.with_dependencies(&[workspaces.of(folder)]);
    let members = folders.iter().filter(|it| !it.is_empty() && workspaces[workspaces.of(it)].folder == **it);
    let declared =
        members.flat_map(|folder| reach(folder)).map(|id| &workspaces[id].folder).filter(|it| !it.is_empty());
    let mut all: Vec<_> = folders.iter().chain(declared).map(String::as_str).collect();
    all.retain(|folder| project.files().manifest(folder).is_some_and(|it| it.script(script).is_some()));
    // A workspace reaches more than any that it depends on.
    all.sort_by_cached_key(|&folder| (reach(folder).len(), folder));
    all.dedup();
    all
}
