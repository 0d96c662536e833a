//! `ripple init`

use std::io::ErrorKind;
use std::sync::Arc;

use anyhow::Result;

use super::options::Global;
use super::{Verdict, answer, json};
use crate::basics::draft;
use crate::basics::error::problem;
use crate::project::Project;
use crate::report::detection::starter_config;
use crate::settings::Config;

/// Write a starting ripple.jsonc from what was detected
#[derive(clap::Args)]
#[command(after_help = "Example:\n  ripple init")]
pub(super) struct Args {}

pub(super) fn run(global: &Global, _: &Args) -> Result<Verdict> {
    let repository = global.repository()?;
    let Some(root) = repository.work_dir() else {
        return Err(problem("a bare repository has no folder for ripple.jsonc", "run `ripple init` in a work tree"));
    };
    let text =
        starter_config(&Project::load(repository.working_snapshot()?, Config::default().into(), Arc::default())?);
    let file = root.join("ripple.jsonc");
    super::budget::stop();
    match draft::beside(&file, text.as_bytes()).and_then(|draft| Ok(draft.persist_noclobber(&file).map(drop)?)) {
        Ok(()) if global.json => answer(&json(&serde_json::json!({ "path": "ripple.jsonc" }))?),
        Ok(()) => answer("ripple.jsonc\n"),
        Err(error) if error.kind() == ErrorKind::AlreadyExists => {
            Err(problem("ripple.jsonc already exists", "edit it, or move it away and run `ripple init` again"))
        }
        Err(error) => Err(problem(
            format!("cannot write {}: {error}", file.display()),
            "check the folder's permissions, and the room on its disk",
        )),
    }
}
