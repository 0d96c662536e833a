//! `node --test` takes a path literally up to version 20 and as a glob after it. A preloaded module confirms each file.

use std::path::Path;

use anyhow::Result;

use super::invocation::{Invocation, driver};

/// What the paths may take of a command line, well within each system's limit. More take several runs.
const MAX_ARGUMENT_BYTES: usize = if cfg!(windows) { 24_000 } else { 500_000 };

pub(super) fn run(invocation: &Invocation) -> Result<i32> {
    let program = invocation.program()?;
    let version = invocation.ask(invocation.node().arg("--version"))?;
    let major = version.trim_start_matches('v').split('.').next().and_then(|major| major.parse::<u32>().ok());
    let globs = major.is_none_or(|major| major > 20);
    let paths: Vec<_> = invocation.files.iter().map(|file| argument(file, &invocation.folder, globs)).collect();
    let preload = invocation.write(driver!("node-test.cjs"))?;

    let mut status = 0;
    for paths in command_lines(&paths, MAX_ARGUMENT_BYTES) {
        let mut command = invocation.node();
        command.args(program.iter().map(|program| &program.bin)).arg("--require").arg(&preload);
        status = status.max(invocation.wait(command.arg("--test").args(invocation.args()).args(paths))?.abs());
    }
    Ok(status)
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

fn command_lines(paths: &[String], limit: usize) -> impl Iterator<Item = &[String]> {
    let mut used = 0;
    paths.chunk_by(move |previous, next| {
        used += previous.len() + size_of::<usize>() + 1;
        let fits = used + next.len() <= limit;
        if !fits {
            used = 0;
        }
        fits
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    #[cfg(unix)]
    fn a_path_is_escaped_only_where_it_is_a_glob() {
        let (file, folder) = (Path::new("/repo/-[id]+(x)*{a,b}.js"), Path::new("/repo"));
        assert_eq!(argument(file, folder, false), "/repo/-[id]+(x)*{a,b}.js");
        assert_eq!(argument(file, folder, true), "/repo/-[[]id]+[(]x)[*][^ -z|-~]a,b}.js");
    }

    #[test]
    fn a_long_list_is_split_without_loss() {
        let paths = vec!["x".repeat(91); 25];
        assert_eq!(command_lines(&paths, 1000).map(<[_]>::len).collect::<Vec<_>>(), [10, 10, 5]);
    }
}
