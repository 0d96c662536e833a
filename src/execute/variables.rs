//! The variables that a script would give its commands, worked out without a shell.

use std::collections::BTreeMap;
use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

use super::step::Surroundings;

/// Names the work tree in which a `ripple run` has started this process.
pub(crate) const RUNNING_IN: &str = "RIPPLE_RUNNING_IN";

/// Under the first, `node --test` takes itself for a test file and runs nothing. Git gives the others to a hook, and
/// they would turn a test's own `git` commands on this repository.
const WITHHELD: [&str; 5] = ["NODE_TEST_CONTEXT", "GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_PREFIX"];

/// What is set on top of ripple's own environment.
pub(super) struct Variables(BTreeMap<String, OsString>);

impl Variables {
    /// As in an npm script, with the installed programs on the path, after the script's assignments.
    pub(super) fn of(surroundings: &Surroundings, root: &Path) -> Self {
        let folder = on_disk(root, &surroundings.folder);
        let programs = folder.ancestors().map(|folder| folder.join("node_modules").join(".bin"));
        let inherited = env::var_os("PATH").unwrap_or_default();
        let path = env::join_paths(programs.chain(env::split_paths(&inherited))).unwrap_or(inherited);
        let paths =
            [("PATH", path), ("PWD", folder.clone().into()), ("INIT_CWD", folder.into()), (RUNNING_IN, root.into())];
        let mut variables = Self(paths.map(|(name, value)| (name.to_owned(), value)).into());
        for (name, text) in surroundings.given.iter().chain(&surroundings.env) {
            // What is not set is empty, unless the text gives it a default.
            let unset = |name: &str| (!text.contains(&format!("{{{name}:-"))).then(String::new);
            let value = shellexpand::env_with_context_no_errors(text, |it| variables.get(it).or_else(|| unset(it)));
            variables.0.insert(name.clone(), value.into_owned().into());
        }
        variables
    }

    /// Puts an option before the others in `NODE_OPTIONS`.
    pub(super) fn preload(&mut self, option: &str) {
        let options = format!("{option} {}", self.get("NODE_OPTIONS").unwrap_or_default());
        self.0.insert("NODE_OPTIONS".to_owned(), options.trim_end().into());
    }

    pub(super) fn give_to(&self, command: &mut Command) {
        WITHHELD.iter().for_each(|name| _ = command.env_remove(name));
        command.envs(&self.0);
    }

    /// An option with its variables filled in. Any other `$` stays, as it may belong to a quoted pattern.
    pub(super) fn fill(&self, option: &str) -> String {
        shellexpand::env_with_context_no_errors(option, |name| self.get(name)).into_owned()
    }

    /// Where a program is on the path. On Windows, those of npm are batch files, which the system does not look for.
    pub(super) fn locate(&self, program: &str) -> Option<PathBuf> {
        let endings: &[_] = if cfg!(windows) { &[".exe", ".cmd"] } else { &[""] };
        let candidates = |folder: PathBuf| endings.iter().map(move |ending| folder.join(format!("{program}{ending}")));
        env::split_paths(self.0.get("PATH")?).flat_map(candidates).find(|file| file.is_file())
    }

    fn get(&self, name: &str) -> Option<String> {
        self.0.get(name).cloned().or_else(|| env::var_os(name))?.into_string().ok()
    }
}

pub(super) fn on_disk(root: &Path, path: &str) -> PathBuf {
    let mut joined = root.to_owned();
    joined.extend(path.split_terminator('/'));
    joined
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn assignments_and_options_see_the_folder_and_each_other() {
        let assignments = [("A", "$PWD/a"), ("B", "${A}:$RIPPLE_UNSET"), ("C", "${RIPPLE_UNSET:-c}")];
        let env = assignments.map(|(name, text)| (name.to_owned(), text.to_owned())).into();
        let variables = Variables::of(&Surroundings { env, ..Surroundings::bare("app") }, Path::new("/repo"));
        assert_eq!(variables.fill("--x=$B $C ^a$|$RIPPLE_UNSET"), "--x=/repo/app/a: c ^a$|$RIPPLE_UNSET");
    }
}
