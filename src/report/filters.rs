//! The affected workspaces, as the options by which a task runner takes them.

use super::affected::Affected;
use crate::basics::path::upwards;
use crate::execute::nx_project;
use crate::pipeline::Analysis;

#[derive(Clone, Copy, clap::ValueEnum)]
pub(crate) enum Form {
    Folders,
    /// For `turbo run`
    Turbo,
    /// For `nx run-many`
    Nx,
    /// For `pnpm`
    Pnpm,
}

/// A word a line. Each of these tools takes no option to mean all, so nothing affected gives no line at all.
pub(crate) fn of(analysis: &Analysis<'_>, affected: &Affected, form: Form) -> Vec<String> {
    let project = &analysis.head().project;
    let (workspaces, folders) = (project.workspaces(), affected.workspaces.iter());
    let filter = |folder: &String| {
        let workspace = &workspaces[workspaces.of(folder)];
        match workspace.name.as_ref().filter(|_| workspace.problem.is_none()) {
            _ if folder == "." && matches!(form, Form::Turbo) => "--filter=//".to_owned(),
            Some(name) => format!("--filter={name}"),
            None if folder == "." => "--filter=.".to_owned(),
            None => format!("--filter=./{folder}"),
        }
    };
    match form {
        Form::Folders => affected.workspaces.clone(),
        Form::Turbo | Form::Pnpm => folders.map(filter).collect(),
        Form::Nx => {
            // A project of Nx need not be a workspace.
            let suites = affected.suites.iter().filter(|it| (it.selected || it.type_check) && !it.suite.on_request);
            let folders = folders.chain(suites.map(|it| &it.suite.folder)).map(|it| if it == "." { "" } else { it });
            let mut names: Vec<_> =
                folders.filter_map(|it| upwards(it).find_map(|it| nx_project(project, it))).collect();
            names.sort_unstable();
            names.dedup();
            Vec::from_iter((!names.is_empty()).then(|| format!("--projects={}", names.join(","))))
        }
    }
}
