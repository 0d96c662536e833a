//! `node --test` takes a path literally up to version 20 and as a glob after it. A preloaded module confirms each file.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::invocation::{Invocation, driver};
use crate::suites::Launch;

pub(super) fn run(invocation: &Invocation, launch: &Launch, args: &[String], files: &[PathBuf]) -> Result<i32> {
    let program = invocation.stand_in(launch)?;
    let version = invocation.ask(invocation.program("node").arg("--version"))?;
    let major = version.trim_start_matches('v').split('.').next().and_then(|major| major.parse::<u32>().ok());
    let globs = major.is_none_or(|major| major > 20);
    let paths: Vec<_> = files.iter().map(|file| argument(file, &invocation.folder, globs)).collect();
    let preload = invocation.write(driver!("node-test.cjs"))?;
    invocation.wait_for_all(&paths, |paths| {
        let mut command = invocation.node();
        command.args(program.iter().map(|program| &program.bin)).arg("--require").arg(&preload);
        command.arg("--test").args(args).args(paths);
        command
    })
}

/// A path that starts with `-` stays absolute: Node.js drops a leading `./`, and then takes it for an option.
fn argument(file: &Path, folder: &Path, globs: bool) -> String {
    let path =
        file.strip_prefix(folder).ok().filter(|inside| !inside.to_string_lossy().starts_with('-')).unwrap_or(file);
    let mut argument = String::new();
    for character in path.to_string_lossy().chars() {
        match character {
            // A backslash is a separator in these globs, and braces expand even within brackets.
            '*' | '?' | '[' | '(' if globs => argument.extend(['[', character, ']']),
            '{' if globs => argument.push_str("[^ -z|-~]"),
            _ => argument.push(character),
        }
    }
    argument
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn a_path_is_escaped_only_where_it_is_a_glob() {
        let (file, folder) = (Path::new("/repo/-[id]+(x)*{a,b}.js"), Path::new("/repo"));
        assert_eq!(argument(file, folder, false), "/repo/-[id]+(x)*{a,b}.js");
        assert_eq!(argument(file, folder, true), "/repo/-[[]id]+[(]x)[*][^ -z|-~]a,b}.js");
    }
}
