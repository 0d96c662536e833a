//! Tags that say, from a path alone, what kind of file it is.

use std::collections::BTreeSet;

use anyhow::Result;

use crate::basics::error::problem;
use crate::basics::globs::Globs;
use crate::basics::path;
use crate::basics::sides::Sides;
use crate::modules::Modules;

const BUILT_IN: [&str; 4] = ["docs", "generated", "lockfile", "test"];
const LOCKFILES: [&str; 7] =
    ["package-lock.json", "npm-shrinkwrap.json", "pnpm-lock.yaml", "yarn.lock", "bun.lock", "bun.lockb", "deno.lock"];

pub(super) struct Tagger<'m> {
    modules: Sides<&'m Modules>,
    configured: Vec<(&'m str, Globs)>,
}

impl<'m> Tagger<'m> {
    pub(super) fn new(modules: Sides<&'m Modules>) -> Result<Self> {
        let tags = modules.head.project.config().tags.iter();
        let configured = tags.map(|(tag, globs)| Ok((tag.as_str(), Globs::new(globs)?))).collect::<Result<_>>()?;
        Ok(Self { modules, configured })
    }

    /// A misspelt tag would drop nothing, unnoticed.
    pub(super) fn check(&self, tags: &[String]) -> Result<()> {
        let known: BTreeSet<_> = self.configured.iter().map(|(tag, _)| *tag).chain(BUILT_IN).collect();
        let Some(unknown) = tags.iter().find(|tag| !known.contains(tag.as_str())) else { return Ok(()) };
        let remedy = format!("use one of {}, or add it to `tags` in ripple.jsonc", Vec::from_iter(known).join(", "));
        Err(problem(format!("there is no tag {unknown:?}"), remedy))
    }

    /// Sorted.
    pub(super) fn tags_of(&self, file: &str) -> Vec<String> {
        let name = path::file_name(file);
        let is_under = |folders: &[&str]| path::parent(file).split('/').any(|folder| folders.contains(&folder));
        let has_infix =
            |infixes: &[&str]| path::parent(&name.replace('.', "/")).split('/').skip(1).any(|it| infixes.contains(&it));
        let is_docs = is_under(&["docs", "doc"]) || matches!(path::extension(file), "md" | "mdx" | "rst" | "adoc");
        let is_generated = is_under(&["generated", "__generated__", "dist"])
            || has_infix(&["generated", "gen", "min"])
            || matches!(path::extension(file), "snap" | "map");
        let is_test = self.modules.has_test(file)
            || is_under(&["test", "tests", "__tests__", "__mocks__", "__snapshots__", "__fixtures__"])
            || has_infix(&["test", "spec", "test-d", "spec-d"]);
        let built_in = BUILT_IN.into_iter().zip([is_docs, is_generated, LOCKFILES.contains(&name), is_test]);
        let configured = self.configured.iter().map(|(tag, globs)| (*tag, globs.matches(file)));
        let tags: BTreeSet<_> = built_in.chain(configured).filter(|(_, holds)| *holds).map(|(tag, _)| tag).collect();
        tags.into_iter().map(str::to_owned).collect()
    }
}
