//! Jest's own selection, by file, on the same edit.

use std::path::Path;
use std::process::Command;

use anyhow::Result;
use serde_json::{Map, Value, json};

use crate::measure;
use crate::scratch::Scratch;

const PACKAGE: &str = "jest@30.5.2";

/// Installs Jest beside the repository, and gives the command that lists the tests related to `file`.
pub fn find_related_tests(scratch: &Scratch, file: &str, cache: &Path) -> Result<Command> {
    let install = ["install", "--no-audit", "--no-fund", "--ignore-scripts", PACKAGE, "--prefix"];
    measure::once(scratch.command("npm").args(install).arg(scratch.path("jest")))?;

    let config = scratch.config.as_ref().unwrap_or(&Value::Null);
    let mut mapper = Map::new();
    for (alias, folder) in config["pathAliases"].as_object().into_iter().flatten() {
        let target = format!("<rootDir>/{}$1", folder.as_str().unwrap_or_default());
        mapper.insert(format!("^{}(.*?)(\\.js)?$", fancy_regex::escape(alias)), target.into());
    }
    mapper.insert(r"^(\.{1,2}/.*)\.js$".to_owned(), "$1".into());
    // Jest is spared the folders that ripple is configured to leave out.
    let globs = config["modules"].as_array().into_iter().flatten().filter_map(Value::as_str);
    let folders = globs.filter(|glob| !glob.starts_with('!')).map(|glob| {
        let fixed = glob.split(['*', '{']).next().unwrap_or_default();
        format!("<rootDir>/{}", fixed.rsplit_once('/').map_or("", |(folder, _)| folder))
    });
    let mut roots: Vec<_> = folders.collect();
    if roots.is_empty() {
        roots.push("<rootDir>".to_owned());
    }
    let settings = json!({
        "rootDir": scratch.path("repo"),
        "roots": roots,
        "cacheDirectory": cache,
        "testRegex": r"\.(test|spec|integrationTest)\.[cm]?[jt]sx?$",
        "moduleNameMapper": mapper,
        "transform": {},
        "watchman": false,
    });
    std::fs::write(scratch.path("jest/jest.config.json"), settings.to_string())?;

    let mut command = scratch.command("node");
    command.arg(scratch.path("jest/node_modules/jest/bin/jest.js"));
    command.arg("--config").arg(scratch.path("jest/jest.config.json")).args([
        "--listTests",
        "--findRelatedTests",
        file,
    ]);
    Ok(command)
}
