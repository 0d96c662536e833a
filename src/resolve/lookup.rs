//! What a runner's configuration adds to resolution and compilation.

use std::sync::{Arc, Mutex};

use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};

use super::tsconfig::Tsconfig;
use super::{Targets, WorkspaceId};
use crate::basics::js_regex::JsRegex;
use crate::basics::prefixes::Prefixes;
use crate::cache::Key;
use crate::snapshot::FileId;

#[derive(Clone, Debug, Hash, Serialize, Deserialize)]
pub(crate) enum Pattern {
    /// The whole specifier, or its leading segments.
    Prefix(String),
    /// The match is replaced, as in Vite.
    Part(JsRegex),
    /// The whole specifier is replaced, as in Jest.
    Whole(JsRegex),
}

#[derive(Clone, Debug, Hash, Serialize, Deserialize)]
pub(crate) struct Alias {
    pub pattern: Pattern,
    /// The pattern as written, for reports.
    pub label: String,
    /// Every replacement that may apply.
    pub replacements: Vec<String>,
    /// False if the configuration sets it in some runs only.
    pub certain: bool,
}

impl Alias {
    /// The specifiers that `specifier` becomes, if this alias matches it.
    fn apply(&self, specifier: &str) -> Option<Vec<String>> {
        let rewrite = |to: &String| match &self.pattern {
            Pattern::Prefix(prefix) => strip_alias(specifier, prefix).map(|rest| match prefix.ends_with('/') {
                true if !to.ends_with('/') => format!("{to}/{rest}"),
                _ => format!("{to}{rest}"),
            }),
            Pattern::Part(regex) => regex.substitute(specifier, to).map(|(start, to, end)| format!("{start}{to}{end}")),
            Pattern::Whole(regex) => regex.substitute(specifier, to).map(|(_, to, _)| to),
        };
        self.replacements.iter().map(rewrite).collect::<Option<Vec<_>>>().filter(|all| !all.is_empty())
    }
}

/// What follows `alias` in `specifier`, where it ends at a segment's edge.
pub(super) fn strip_alias<'s>(specifier: &'s str, alias: &str) -> Option<&'s str> {
    specifier.strip_prefix(alias).filter(|rest| alias.ends_with(['/', ':']) || rest.is_empty() || rest.starts_with('/'))
}

/// The settings of one suite.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Lookup {
    pub root: String,
    /// The file that they come from.
    pub source: String,
    pub aliases: Vec<Alias>,
    /// Made once the rest is final.
    pub index: Option<Index>,
    /// There may be aliases besides these.
    pub aliases_unreadable: bool,
    /// Those whose names are known, and whose targets are not.
    pub unread_aliases: Vec<Pattern>,
    /// The workspaces whose files its tests can load by name, sorted.
    pub reach: Vec<WorkspaceId>,
    /// Those that a setting names, whose `paths` apply to every file.
    #[serde(skip)]
    pub tsconfigs: Vec<Arc<Tsconfig>>,
    /// The runner surely follows a tsconfig's `paths`, and so does not look for a package of that name.
    pub follows_paths: bool,
    /// The components that a template can use without importing them.
    pub components: Vec<FileId>,
    /// Repository folders in which bare specifiers are looked up.
    pub module_paths: Vec<String>,
    /// Like `node_modules`: looked for in every folder above the importer.
    pub module_directories: Vec<String>,
    pub conditions: Vec<String>,
    pub main_fields: Vec<String>,
    /// Without the leading dot, and only those that are not tried anyway.
    pub extensions: Vec<String>,
    pub jsx_factories: Vec<String>,
    pub jsx_import_sources: Vec<String>,
    pub keeps_unused_imports: bool,
    pub decorator_metadata: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Index {
    alias_prefixes: Prefixes,
    digest: Key,
}

/// The suites that can load a file.
#[derive(Default)]
pub(crate) struct Scope {
    /// A test's suites, or those with the nearest root.
    pub own: Vec<Arc<Lookup>>,
    pub others: Vec<Arc<Lookup>>,
    /// What packages of the repository have given. Many files import the same ones.
    pub(super) entries: Mutex<FxHashMap<Key, Targets>>,
}

impl Scope {
    pub(crate) fn new(mut own: Vec<Arc<Lookup>>, mut others: Vec<Arc<Lookup>>) -> Self {
        // The projects of one runner mostly resolve alike, and each would be asked about each import.
        for lookups in [&mut own, &mut others].into_iter().filter(|lookups| lookups.len() > 1) {
            let mut seen = FxHashSet::default();
            lookups.retain(|lookup| seen.insert(lookup.digest()));
        }
        Self { own, others, entries: Mutex::default() }
    }

    pub(super) fn all(&self) -> impl Iterator<Item = &Lookup> {
        self.own.iter().chain(&self.others).map(Arc::as_ref)
    }
}

impl Lookup {
    /// Call when nothing more is added.
    pub(crate) fn make_index(&mut self) {
        let prefixes = self.aliases.iter().map(|alias| match &alias.pattern {
            Pattern::Prefix(prefix) => prefix,
            Pattern::Part(regex) | Pattern::Whole(regex) => regex.prefix(),
        });
        self.index = Some(Index { alias_prefixes: Prefixes::new(prefixes.enumerate()), digest: self.digest() });
    }

    /// Of all but where the settings come from.
    fn digest(&self) -> Key {
        if let Some(index) = &self.index {
            return index.digest;
        }
        let Self {
            index: _,
            source: _,
            root,
            aliases,
            aliases_unreadable,
            unread_aliases,
            reach,
            tsconfigs,
            follows_paths,
            components,
            module_paths,
            module_directories,
            conditions,
            main_fields,
            extensions,
            jsx_factories,
            jsx_import_sources,
            keeps_unused_imports,
            decorator_metadata,
        } = self;
        let flags = [aliases_unreadable, follows_paths, keeps_unused_imports, decorator_metadata];
        let lists =
            [module_paths, module_directories, conditions, main_fields, extensions, jsx_factories, jsx_import_sources];
        let tsconfigs: Vec<_> = tsconfigs.iter().map(|config| &config.path).collect();
        Key::of((root, aliases, unread_aliases, reach, tsconfigs, components, flags, lists))
    }

    /// In their order, the aliases that match a specifier, each with what that becomes.
    pub(super) fn rewritings(&self, specifier: &str) -> impl Iterator<Item = (&Alias, Vec<String>)> {
        let likely =
            self.index.as_ref().map_or_else(|| (0..self.aliases.len()).collect(), |it| it.alias_prefixes.of(specifier));
        likely.into_iter().filter_map(move |index| Some((&self.aliases[index], self.aliases[index].apply(specifier)?)))
    }

    /// Whether an alias that could not be read may apply to `specifier`.
    pub(super) fn may_hide(&self, specifier: &str) -> bool {
        let matches = |pattern: &Pattern| match pattern {
            Pattern::Prefix(prefix) => strip_alias(specifier, prefix).is_some(),
            Pattern::Part(regex) | Pattern::Whole(regex) => regex.substitute(specifier, "").is_some(),
        };
        self.aliases_unreadable || self.unread_aliases.iter().any(matches)
    }

    pub(crate) fn is_for_browser(&self) -> bool {
        self.main_fields.iter().any(|field| field == "browser")
    }

    /// Whether it changes anything for a file that its suite loads.
    pub(crate) fn matters(&self) -> bool {
        let lists = [
            &self.module_paths,
            &self.module_directories,
            &self.main_fields,
            &self.extensions,
            &self.jsx_factories,
            &self.jsx_import_sources,
        ];
        let flags = [self.aliases_unreadable, self.keeps_unused_imports, self.decorator_metadata];
        let has_files = !self.tsconfigs.is_empty() || !self.components.is_empty();
        let has_aliases = !self.aliases.is_empty() || !self.unread_aliases.is_empty();
        has_aliases || has_files || flags.contains(&true) || lists.iter().any(|list| !list.is_empty())
    }
}
