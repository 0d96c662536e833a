//! Turborepo and Nx: what their `test` task depends on, and how to have them run a task in some packages.

use std::path::Path;

use serde_json::Value;

use super::step::{Action, Purpose, Step, Surroundings};
use super::variables::Variables;
use crate::basics::json::{self, RepeatedKeys};
use crate::basics::path;
use crate::project::Project;
use crate::scripts::names_check;

#[derive(Clone, Copy, PartialEq)]
enum Tool {
    Turbo,
    Nx,
}

const TURBO_FILES: [&str; 2] = ["turbo.json", "turbo.jsonc"];

pub(super) struct TaskRunner<'p> {
    project: &'p Project,
    tool: Tool,
    settings: Value,
}

pub(super) enum Prerequisite {
    In {
        folder: String,
        task: String,
    },
    /// `^build`
    InDependencies {
        task: String,
    },
}

/// Whether ripple was started as a task.
pub(super) fn is_running() -> bool {
    ["TURBO_HASH", "NX_TASK_TARGET_PROJECT"].iter().any(|name| std::env::var_os(name).is_some())
}

/// What Nx calls the project in `folder`.
pub(crate) fn nx_project(project: &Project, folder: &str) -> Option<String> {
    let (own, manifest) = (settings(project, folder, &["project.json"]), settings(project, folder, &["package.json"]));
    let names = [&own["name"], &manifest["nx"]["name"], &manifest["name"]];
    let by_folder =
        (!own.is_null() || !manifest.is_null()).then(|| path::file_name(folder)).filter(|it| !it.is_empty());
    names.into_iter().find_map(Value::as_str).or(by_folder).map(Into::into)
}

/// Null if none of the files is there, or if it does not parse.
fn settings(project: &Project, folder: &str, names: &[&str]) -> Value {
    let files = project.files();
    let file = names.iter().find_map(|name| files.find_in(folder, name));
    file.and_then(|file| json::parse(&files.text(file), RepeatedKeys::LastWins).ok()).unwrap_or_default()
}

fn turbo_task<'j>(settings: &'j Value, name: &str) -> &'j Value {
    &settings.get("tasks").unwrap_or(&settings["pipeline"])[name]
}

impl<'p> TaskRunner<'p> {
    pub(super) fn of(project: &'p Project) -> Option<Self> {
        let found = [(Tool::Turbo, &TURBO_FILES[..]), (Tool::Nx, &["nx.json"])].into_iter();
        let mut found = found.map(|(tool, names)| Self { project, tool, settings: settings(project, "", names) });
        found.find(|runner| !runner.settings.is_null())
    }

    fn program(&self) -> &'static str {
        if self.tool == Tool::Turbo { "turbo" } else { "nx" }
    }

    pub(super) fn is_installed(&self, root: &Path) -> bool {
        Variables::of(&Surroundings::bare(""), root).locate(self.program()).is_some()
    }

    fn name(&self, folder: &str) -> Option<String> {
        match self.tool {
            Tool::Turbo if folder.is_empty() => Some("//".into()),
            Tool::Turbo => self.project.files().manifest(folder)?.name().map(Into::into),
            Tool::Nx => nx_project(self.project, folder),
        }
    }

    /// What the runner would do before the tests in `folder`, less linting and type checks.
    pub(super) fn before_tests(&self, folder: &str) -> Vec<Prerequisite> {
        let tests = &self.project.config().packages.test_scripts;
        let list =
            |test: &String| self.definitions(folder, test).iter().find_map(|it| it["dependsOn"].as_array().cloned());
        let entries = tests.iter().filter_map(list).flatten();
        let read = |entry: Value| {
            let written = entry.as_str().or(entry["target"].as_str())?;
            let (package, task) = match written.split_once(if self.tool == Tool::Turbo { '#' } else { ':' }) {
                Some((package, task)) if self.folder_of(package).is_some() => (Some(package), task),
                _ => (json::strings(&entry["projects"]).first().copied(), written.trim_start_matches('^')),
            };
            if tests.iter().any(|test| test == task) || names_check(task) {
                return None;
            }
            let is_inherited =
                written.starts_with('^') || entry["dependencies"] == true || package == Some("dependencies");
            let folder = package.and_then(|name| self.folder_of(name)).unwrap_or(folder).into();
            let task = task.into();
            Some(if is_inherited { Prerequisite::InDependencies { task } } else { Prerequisite::In { folder, task } })
        };
        entries.filter_map(read).collect()
    }

    fn folder_of(&self, name: &str) -> Option<&'p str> {
        let mut folders = self.project.workspaces().all().iter().map(|workspace| workspace.folder.as_str());
        folders.find(|folder| self.name(folder).is_some_and(|own| own == name))
    }

    /// The definitions of a task in a folder, the one that counts most first.
    fn definitions(&self, folder: &str, task: &str) -> Vec<Value> {
        let own = |names| settings(self.project, folder, names);
        let for_package = || turbo_task(&self.settings, &format!("{}#{task}", self.name(folder).unwrap_or_default()));
        let all = match self.tool {
            Tool::Turbo if folder.is_empty() => vec![for_package().clone()],
            Tool::Turbo => [turbo_task(&own(&TURBO_FILES), task), for_package(), turbo_task(&self.settings, task)]
                .map(Value::clone)
                .into(),
            Tool::Nx => {
                let (target, in_manifest) = (own(&["project.json"])["targets"][task].clone(), own(&["package.json"]));
                let defaults = &self.settings["targetDefaults"];
                let by_executor = defaults[target["executor"].as_str().unwrap_or_default()].clone();
                vec![target, in_manifest["nx"]["targets"][task].clone(), by_executor, defaults[task].clone()]
            }
        };
        all.into_iter().filter(|definition| !definition.is_null()).collect()
    }

    /// The step that runs `task` in those of `folders` where the runner can. It leaves the others in the list.
    pub(super) fn take(&self, task: &str, folders: &mut Vec<String>) -> Option<Step> {
        // Nx takes each script for a target, but need not take the root for a project.
        let can_run = |folder: &str| match self.tool {
            Tool::Turbo => !self.definitions(folder, task).is_empty(),
            Tool::Nx => !folder.is_empty(),
        };
        let is_member = |folder: &str| {
            let workspaces = self.project.workspaces();
            workspaces[workspaces.of(folder)].folder == folder
                || self.project.files().find_in(folder, "project.json").is_some()
        };
        let mut names = Vec::new();
        folders.retain(|folder| {
            let name = self.name(folder).filter(|_| is_member(folder) && can_run(folder));
            name.map(|name| names.push(name)).is_none()
        });
        let arguments: Vec<_> = match self.tool {
            Tool::Turbo => {
                ["run".into(), task.into()].into_iter().chain(names.iter().map(|it| format!("--filter={it}"))).collect()
            }
            Tool::Nx => vec!["run-many".into(), format!("--targets={task}"), format!("--projects={}", names.join(","))],
        };
        let action = Action::program([self.program().to_owned()].into_iter().chain(arguments));
        (!names.is_empty()).then(|| Step::new(Purpose::Preparation, action, Surroundings::bare("")))
    }
}
