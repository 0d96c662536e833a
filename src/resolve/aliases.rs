//! Applies the configured aliases and those of the suites that can load a file.

use smallvec::SmallVec;

use super::lookup::strip_alias;
use super::{Lookup, Request, Resolver, Target, Targets, names_folder};
use crate::basics::path;

impl Resolver {
    pub(super) fn with_aliases(&self, request: &Request, specifier: &str) -> Targets {
        if let Some(path) = self.configured_path(specifier) {
            return self.or_missing(self.at_path(request, &path, names_folder(specifier)), Some(&path));
        }
        let mut targets = Targets::new();
        let mut settled = !request.scope.own.is_empty();
        for lookup in &request.scope.own {
            settled &= self.apply_aliases(request, lookup, specifier, &mut targets);
        }
        if settled {
            self.add_aliases_of_loaders(request, specifier, &mut targets);
            return targets;
        }
        let noted_before = request.noted();
        let (mut natural, by_tsconfig) = self.without_aliases(request, specifier);
        if targets.iter().any(|target| matches!(target, Target::File(_))) {
            request.doubt_outputs(noted_before);
        }
        if targets.is_empty() && !by_tsconfig {
            for lookup in &request.scope.others {
                self.apply_aliases(request, lookup, specifier, &mut targets);
            }
            targets.retain(|target| *target != Target::Missing);
        } else {
            self.add_aliases_of_loaders(request, specifier, &mut targets);
        }
        if targets.is_empty() {
            return natural;
        }
        // A suite without the alias that finds nothing cannot be one that loads this file.
        if self.is_unknown(request, &natural) || natural.contains(&Target::Missing) {
            natural.clear();
        }
        targets.extend(natural);
        targets
    }

    /// When a test of `app` loads a file of `ui`, that file's imports go through the aliases of `app`.
    fn add_aliases_of_loaders(&self, request: &Request, specifier: &str, targets: &mut Targets) {
        let mut found = Targets::new();
        let mut workspace = None;
        for lookup in request.scope.others.iter().filter(|lookup| !lookup.aliases.is_empty()) {
            if lookup.reach.binary_search(workspace.get_or_insert_with(|| self.workspaces.of(request.folder))).is_ok() {
                self.apply_aliases(request, lookup, specifier, &mut found);
            }
        }
        targets.extend(found.into_iter().filter(|target| matches!(target, Target::File(_))));
    }

    /// Adds what one suite's aliases give, and says whether one of them surely applies.
    fn apply_aliases(&self, request: &Request, lookup: &Lookup, specifier: &str, targets: &mut Targets) -> bool {
        let (mut found, mut settled) = (Targets::new(), false);
        for (alias, rewritten) in lookup.rewritings(specifier) {
            for to in &rewritten {
                let mut natural = self.without_aliases(request, to).0;
                if natural[..] == [Target::Missing] || self.is_unknown(request, &natural) {
                    let from_root = path::locate(&lookup.root, to).map(|path| self.at_path(request, &path, false));
                    natural = from_root.filter(|found| !found.is_empty()).unwrap_or(natural);
                }
                found.extend(natural);
            }
            // `vue` also matches `vue/compiler-sfc`, in vain: the search then goes on.
            if found.iter().any(|target| *target != Target::Missing) {
                found.retain(|target| *target != Target::Missing);
                settled = alias.certain;
            }
            if settled {
                break;
            }
        }
        targets.extend(found);
        settled
    }

    fn configured_path(&self, specifier: &str) -> Option<String> {
        self.configured.iter().find_map(|(alias, to)| path::join(&path::join("", to)?, strip_alias(specifier, alias)?))
    }

    /// The repository paths that text starting with an alias stands for.
    pub(crate) fn expand_alias(&self, request: &Request, text: &str) -> SmallVec<[String; 1]> {
        let mut paths = SmallVec::<[String; 1]>::new();
        let is_alone = |alias: &str| text.trim_end_matches('/') == alias.trim_end_matches(['*', '/']);
        if !text.trim_end_matches('/').contains('/') || text.starts_with(['.', '/']) {
            return paths;
        }
        if !self.configured.iter().any(|(alias, _)| is_alone(alias)) {
            paths.extend(self.configured_path(text));
        }
        for lookup in request.scope.own.iter().filter(|_| self.configured_path(text).is_none()) {
            // A mapping that drops the rest of the text, such as one for all images, is no path alias.
            let keeps_rest = |to: &String| path::file_name(to) == path::file_name(text);
            let rewritten = lookup.rewritings(text).find(|(alias, _)| !is_alone(&alias.label)).map(|(_, to)| to);
            let rewritten = rewritten.into_iter().flatten().filter(|to| to.starts_with(['.', '/']) && keeps_rest(to));
            paths.extend(rewritten.filter_map(|to| path::locate(&lookup.root, &to)));
        }
        if paths.is_empty() {
            let mapped = self.tsconfigs.governing(request.file).into_iter().filter_map(|config| config.map_path(text));
            paths.extend(
                mapped.filter(|(pattern, _)| !pattern.starts_with('*') && !is_alone(pattern)).flat_map(|(_, to)| to),
            );
        }
        paths.sort_unstable();
        paths.dedup();
        if text.ends_with('/') {
            paths.iter_mut().filter(|path| !path.is_empty()).for_each(|path| path.push('/'));
        }
        paths
    }
}
