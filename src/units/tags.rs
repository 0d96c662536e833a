//! Tags that say, from a path alone, what kind of file it is.

use std::collections::BTreeSet;

use anyhow::Result;

use super::ChangedFile;
use crate::basics::error::problem;
use crate::basics::globs::Globs;
use crate::basics::path;
use crate::basics::sides::Sides;
use crate::modules::Modules;
use crate::packages::is_lockfile;

const BUILT_IN: [&str; 4] = ["docs", "generated", "lockfile", "test"];

/// Gives each file its tags, sorted. `excluded` must be tags: a misspelt one would drop nothing, unnoticed.
pub(super) fn assign(modules: Sides<&Modules>, files: &mut [ChangedFile], excluded: &[String]) -> Result<()> {
    let configured = modules.head.project.config().tags.iter();
    let configured =
        configured.map(|(tag, globs)| Ok((tag.as_str(), Globs::new(globs)?))).collect::<Result<Vec<_>>>()?;
    let known: BTreeSet<_> = configured.iter().map(|(tag, _)| *tag).chain(BUILT_IN).collect();
    if let Some(unknown) = excluded.iter().find(|tag| !known.contains(tag.as_str())) {
        let remedy = format!("use one of {}, or add it to `tags` in ripple.jsonc", Vec::from_iter(known).join(", "));
        return Err(problem(format!("there is no tag {unknown:?}"), remedy));
    }
    for file in files {
        let matching = configured.iter().filter(|(_, globs)| globs.matches(&file.path)).map(|(tag, _)| *tag);
        let tags: BTreeSet<_> = built_in(modules, &file.path).chain(matching).collect();
        file.tags = tags.into_iter().map(str::to_owned).collect();
    }
    Ok(())
}

fn built_in<'a>(modules: Sides<&Modules>, file: &str) -> impl Iterator<Item = &'a str> + use<'a> {
    let name = path::file_name(file);
    let is_under = |folders: &[&str]| path::parent(file).split('/').any(|folder| folders.contains(&folder));
    let has_infix =
        |infixes: &[&str]| path::parent(&name.replace('.', "/")).split('/').skip(1).any(|it| infixes.contains(&it));
    let is_docs = is_under(&["docs", "doc"]) || matches!(path::extension(file), "md" | "mdx" | "rst" | "adoc");
    let is_generated = is_under(&["generated", "__generated__", "dist"])
        || has_infix(&["generated", "gen", "min"])
        || matches!(path::extension(file), "snap" | "map");
    let is_test = modules.has_test(file)
        || is_under(&["test", "tests", "__tests__", "__mocks__", "__snapshots__", "__fixtures__"])
        || has_infix(&["test", "spec", "test-d", "spec-d"]);
    let is_lockfile = is_lockfile(file) || name == "deno.lock";
    BUILT_IN
        .into_iter()
        .zip([is_docs, is_generated, is_lockfile, is_test])
        .filter_map(|(tag, holds)| holds.then_some(tag))
}
