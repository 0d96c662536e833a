//! The test targets of Nx's `project.json` and of `angular.json`.

use serde_json::Value;

use super::Search;
use crate::basics::json::{self, RepeatedKeys};
use crate::basics::path::{self, child};
use crate::resolve::Target;
use crate::scripts::{self, Leg, Script};
use crate::settings::{BlindSpot, Gap, roles};
use crate::snapshot::FileId;
use crate::suites::runners::arguments::Invocation;
use crate::suites::runners::{Draft, is_runner_program, simple};
use crate::suites::{Place, RunnerKind, WholeStart};

/// The end of an executor's or a builder's name, the runner that it starts, and the option that names its configuration.
const EXECUTORS: [(&str, RunnerKind, &str); 12] = [
    ("/jest:jest", RunnerKind::Jest, "jestConfig"),
    ("/jest:run", RunnerKind::Jest, "configPath"),
    ("/vite:test", RunnerKind::Vitest, "configFile"),
    ("/vitest:test", RunnerKind::Vitest, "configFile"),
    ("/vitest-angular:test", RunnerKind::Vitest, "configFile"),
    ("/playwright:playwright", RunnerKind::Playwright, "config"),
    ("/cypress:cypress", simple::CYPRESS, "cypressConfig"),
    ("/schematic:cypress", simple::CYPRESS, "configFile"),
    (":karma", simple::ANGULAR, ""),
    (":unit-test", simple::ANGULAR, ""),
    ("/build-angular:jest", simple::ANGULAR, ""),
    (":web-test-runner", simple::ANGULAR, ""),
];
/// Options whose files run before each test. Any other file that an option names is tooling.
const SETUP_OPTIONS: [&str; 5] = ["main", "polyfills", "setupFile", "setupFiles", "providersFile"];

/// One target of one project.
struct Task<'j> {
    /// The file that declares it.
    file: FileId,
    /// The folder that its paths start from.
    base: &'j str,
    root: String,
    project: &'j str,
    name: &'j str,
    executor: &'j str,
    /// Its options under every configuration, the workspace's defaults first.
    options: Vec<&'j Value>,
}

impl Search<'_> {
    /// `ng test` runs the targets of `angular.json`, which are found on their own.
    pub(super) fn starts_targets(&self, leg: &Leg) -> bool {
        let file = path::upwards(&leg.folder).find_map(|folder| self.files.find_in(folder, "angular.json"));
        let has_tests = |file| EXECUTORS.iter().any(|(ending, ..)| self.files.text(file).contains(ending));
        leg.program == "ng" && file.is_some_and(|file| has_tests(file) && self.parse(file).is_ok())
    }

    fn parse(&self, file: FileId) -> Result<Value, json::JsonError> {
        json::parse(&self.files.text(file), RepeatedKeys::LastWins)
    }

    pub(super) fn by_targets(&mut self) {
        let snapshot = &self.files.snapshot;
        for (file, at) in
            snapshot.files().map(|file| (file, snapshot.path(file))).filter(|(_, at)| at.ends_with(".json"))
        {
            let (folder, is_angular) = (path::parent(at), path::file_name(at) == "angular.json");
            if (!is_angular && path::file_name(at) != "project.json") || self.is_sample(folder) {
                continue;
            }
            let nx = path::upwards(folder).find_map(|base| Some((base, self.files.find_in(base, "nx.json")?)));
            let Some(base) = is_angular.then_some(folder).or(nx.map(|(base, _)| base)) else { continue };
            let defaults = nx.and_then(|(_, file)| self.parse(file).ok()).unwrap_or_default();
            let json = self.parse(file).unwrap_or_else(|error| {
                self.blind_spots.push(BlindSpot::new(at, error.line, Gap::Syntax(error.message)));
                Value::Null
            });
            let listed = json["projects"].as_object().into_iter().flatten().map(|(name, it)| (name.as_str(), it));
            let own = (!is_angular).then(|| (json["name"].as_str().unwrap_or(path::file_name(folder)), &json));
            for (project, settings) in listed.chain(own) {
                let root = path::join(folder, settings["root"].as_str().filter(|_| is_angular).unwrap_or_default());
                for (name, target) in
                    ["targets", "architect"].iter().filter_map(|key| settings[key].as_object()).flatten()
                {
                    let layers = [&defaults["targetDefaults"][name], target];
                    let executor =
                        layers.iter().rev().find_map(|it| it["executor"].as_str().or(it["builder"].as_str()));
                    let variants = target["configurations"].as_object().into_iter().flat_map(|all| all.values());
                    let options = layers.iter().map(|it| &it["options"]).chain(variants).collect();
                    let (root, executor) = (root.clone().unwrap_or_default(), executor.unwrap_or_default());
                    self.by_target(&Task { file, base, root, project, name, executor, options }, &target["command"]);
                }
            }
        }
    }

    fn by_target(&mut self, task: &Task<'_>, command: &Value) {
        let tool = if self.files.snapshot.path(task.file).ends_with("angular.json") { "ng" } else { "nx" };
        let line = format!("{tool} run '{}:{}'", task.project, task.name);
        let whole = WholeStart::Line { folder: task.base.into(), line };
        let mut drafts = match EXECUTORS.iter().find(|(ending, ..)| task.executor.ends_with(ending)) {
            Some(&(_, runner, config)) => self.by_executor(task, runner, config),
            None => self.by_commands(task, command),
        };
        for draft in &mut drafts {
            let before = (draft.suite.setup.len(), draft.suite.tooling.len());
            self.add_options(draft, task);
            // What the executor adds would be missing if the runner were started bare.
            let adds = before != (draft.suite.setup.len(), draft.suite.tooling.len());
            let needs_executor = draft.suite.place.is_none() && !draft.suite.runner.is_some_and(RunnerKind::has_driver);
            if draft.suite.whole_start.is_some() || adds || needs_executor {
                draft.suite.place = None;
                draft.suite.whole_start = Some(whole.clone());
            }
            draft.suite.script = Some(Script { folder: task.root.clone(), name: task.name.into() });
            draft.suite.settings_digest ^= json::digest(task.options.iter().copied().cloned().collect());
        }
        if task.name == "test" { _ = self.start(drafts) } else { self.offer(drafts) }
    }

    fn by_executor(&mut self, task: &Task<'_>, runner: RunnerKind, config: &str) -> Vec<Draft> {
        let mut invocation = Invocation::bare(runner, &task.root);
        let named = task.texts(config).into_iter().filter_map(|written| self.locate(task, &written));
        invocation.launch.config = named.map(|file| self.files.snapshot.path(file).to_owned()).next();
        if runner == simple::ANGULAR {
            // A pattern may start from the project, its sources or the workspace.
            let globs = task.texts("include").into_iter();
            invocation.operands =
                globs.flat_map(|it| [format!("**/{it}"), path::to_absolute(&child(task.base, &it))]).collect();
        }
        self.read(&invocation)
    }

    /// A target that runs command lines: `nx:run-commands`.
    fn by_commands(&mut self, task: &Task<'_>, command: &Value) -> Vec<Draft> {
        let cwd = task.texts("cwd").pop().and_then(|cwd| path::join(task.base, &cwd));
        let lines = [task.texts("command"), task.texts("commands")]
            .concat()
            .into_iter()
            .chain(command.as_str().map(Into::into));
        let (script, mut drafts) = (Script { folder: task.root.clone(), name: task.name.into() }, Vec::new());
        let mut unknown = Vec::new();
        let folder = cwd.as_deref().unwrap_or(task.base);
        let legs = lines.flat_map(|line| scripts::legs_of_line(self.files, folder, &line, is_runner_program)).collect();
        for place in (Place { legs, turns: Vec::new(), script: None }).each() {
            match self.suites_of(&place, &script, &mut Vec::new()) {
                Some(found) => drafts.extend(found),
                None => unknown.extend(place.leg().may_run_tests().then_some(place)),
            }
        }
        if task.name == "test" {
            if !task.executor.is_empty() && !task.executor.starts_with("nx:") {
                let text = format!("nx run '{}:test'", task.project);
                unknown.push(Place::alone(Leg { folder: task.base.into(), text, ..Leg::default() }));
            }
            self.add_commands(unknown, &script, true, false);
        }
        drafts
    }

    fn add_options(&self, draft: &mut Draft, task: &Task<'_>) {
        for key in task.options.iter().filter_map(|options| options.as_object()).flat_map(|options| options.keys()) {
            for file in task.texts(key).iter().filter_map(|written| self.locate(task, written)) {
                let (suite, is_script) = (&mut draft.suite, roles::is_script(&self.files.snapshot, file));
                let list = if is_script && SETUP_OPTIONS.contains(&key.as_str()) {
                    &mut suite.setup
                } else {
                    &mut suite.tooling
                };
                if !list.contains(&Target::File(file)) && !draft.tests.contains(&file) {
                    list.push(Target::File(file));
                }
            }
        }
    }

    fn locate(&self, task: &Task<'_>, written: &str) -> Option<FileId> {
        [task.base, &task.root].iter().find_map(|folder| self.files.find(&path::join(folder, written)?))
    }
}

impl Task<'_> {
    /// The strings in an option, at any depth, with Nx's placeholders filled in.
    fn texts(&self, key: &str) -> Vec<String> {
        let (mut pending, mut texts) = (Vec::from_iter(self.options.iter().map(|options| &options[key])), Vec::new());
        let root = self.root.strip_prefix(self.base).unwrap_or_default().trim_start_matches('/');
        while let Some(value) = pending.pop() {
            match value {
                Value::String(text) => texts.push(text.replace("{projectRoot}", root).replace("{workspaceRoot}", ".")),
                Value::Array(items) => pending.extend(items),
                Value::Object(fields) => pending.extend(fields.values()),
                _ => {}
            }
        }
        texts
    }
}
