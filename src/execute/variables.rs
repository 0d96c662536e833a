//! The variables that a `test` script would give its runner, worked out without a shell.

use std::collections::BTreeMap;
use std::env;
use std::ffi::OsString;
use std::path::Path;

/// What is set on top of ripple's own environment.
pub(super) struct Variables(pub BTreeMap<String, OsString>);

impl Variables {
    /// As in an npm script in `folder`, with the installed programs on the path, after the script's `assignments`.
    pub(super) fn of(assignments: &[(String, String)], folder: &Path, root: &Path) -> Self {
        let programs = folder.ancestors().take_while(|folder| folder.starts_with(root));
        let programs = programs.map(|folder| folder.join("node_modules").join(".bin"));
        let inherited = env::var_os("PATH").unwrap_or_default();
        let path = env::join_paths(programs.chain(env::split_paths(&inherited))).unwrap_or(inherited);
        let mut variables = Self([("PATH".to_owned(), path), ("PWD".to_owned(), folder.into())].into());
        for (name, text) in assignments {
            // What is not set is empty, unless the text gives it a default.
            let unset = |name: &str| (!text.contains(&format!("{{{name}:-"))).then(String::new);
            let value = shellexpand::env_with_context_no_errors(text, |it| variables.get(it).or_else(|| unset(it)));
            variables.0.insert(name.clone(), value.into_owned().into());
        }
        variables
    }

    /// An option with its variables filled in. Any other `$` stays, as it may belong to a quoted pattern.
    pub(super) fn fill(&self, option: &str) -> String {
        shellexpand::env_with_context_no_errors(option, |name| self.get(name)).into_owned()
    }

    fn get(&self, name: &str) -> Option<String> {
        self.0.get(name).cloned().or_else(|| env::var_os(name))?.into_string().ok()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn assignments_and_options_see_the_folder_and_each_other() {
        let assignments = [("A", "$PWD/a"), ("B", "${A}:$RIPPLE_UNSET"), ("C", "${RIPPLE_UNSET:-c}")];
        let assignments = assignments.map(|(name, text)| (name.to_owned(), text.to_owned()));
        let variables = Variables::of(&assignments, Path::new("/repo/app"), Path::new("/repo"));
        assert_eq!(variables.fill("--x=$B $C ^a$|$RIPPLE_UNSET"), "--x=/repo/app/a: c ^a$|$RIPPLE_UNSET");
    }
}
