//! Modules that a tool makes, and the tracked files that it makes them from.

use super::{Request, Resolver, Target, Targets};
use crate::basics::js_regex::JsRegex;
use crate::basics::path;
use crate::snapshot::FileId;

/// Schemes of modules that the platform or a registry provides.
const PLATFORMS: &str = "node bun npm jsr http https data cloudflare deno k6 electron";
/// Virtual modules that load no script of the repository, by the start of their names.
const SELF_CONTAINED: [&str; 5] =
    ["virtual:pwa-", "virtual:uno", "virtual:windi", "virtual:svg-icons", "virtual:icons/"];
const PRISMA_CLIENTS: [&str; 2] = ["@prisma/client", ".prisma/client"];

/// A Prisma schema, and the folder to which it says that its client is written.
pub(super) struct Schema {
    file: FileId,
    output: Option<String>,
}

impl Resolver {
    /// `virtual:routes` is whatever a plugin says, which may be any file of the importer's workspace.
    pub(super) fn with_scheme(&self, request: &Request, scheme: &str, specifier: &str) -> Targets {
        let is_known = PLATFORMS.split(' ').any(|platform| platform == scheme)
            || SELF_CONTAINED.iter().any(|start| specifier.starts_with(start));
        if is_known || !request.may_be_alias {
            return smallvec::smallvec![Target::Builtin];
        }
        self.whole(request, &self.workspaces[self.workspaces.of(request.folder)].folder)
    }

    /// Adds the schemas from which the module that `specifier` names is generated.
    pub(super) fn add_schemas(&self, request: &Request, specifier: &str, targets: &mut Targets) {
        let is_client = PRISMA_CLIENTS.iter().any(|client| path::is_within(specifier, client));
        if !is_client && !targets.contains(&Target::Missing) {
            return;
        }
        let schemas = self.schemas.get_or_init(|| self.read_schemas());
        if schemas.is_empty() {
            return;
        }
        let paths =
            [path::join(request.folder, specifier).into_iter().collect(), self.expand_alias(request, specifier)];
        let is_output = |output: &String| paths.iter().flatten().any(|path| path::is_within(path, output));
        // A schema may be spread over files, of which one names the output.
        if is_client || schemas.iter().filter_map(|schema| schema.output.as_ref()).any(is_output) {
            targets.extend(schemas.iter().map(|schema| Target::File(schema.file)));
        }
    }

    fn read_schemas(&self) -> Vec<Schema> {
        let snapshot = &self.files.snapshot;
        let read = |file| {
            let text = self.files.text_if_small(file).unwrap_or_default();
            let written = JsRegex::new(r#"^\s*output\s*=\s*"([^"]+)""#, "m").and_then(|it| it.substitute(&text, "$1"));
            Schema { file, output: written.and_then(|(_, to, _)| path::join(path::parent(snapshot.path(file)), &to)) }
        };
        snapshot.files().filter(|&file| snapshot.path(file).ends_with(".prisma")).map(read).collect()
    }
}
