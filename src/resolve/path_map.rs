//! The `paths` of a tsconfig, made once for all that extend it.

use serde_json::Value;

use crate::basics::json;
use crate::basics::prefixes::Prefixes;

#[derive(Debug, Default)]
pub(crate) struct PathMap {
    /// The file that has it.
    pub source: String,
    /// Each pattern with its targets, as written.
    pub entries: Vec<(String, Vec<String>)>,
    prefixes: Prefixes,
}

impl PathMap {
    pub(super) fn new(source: &str, paths: &Value) -> Self {
        let entry =
            |(pattern, to): (&String, _)| (pattern.clone(), json::strings(to).into_iter().map(Into::into).collect());
        let entries: Vec<_> = paths.as_object().into_iter().flatten().map(entry).collect();
        let prefixes = entries.iter().map(|(pattern, _)| pattern.split('*').next().unwrap_or_default());
        Self { source: source.into(), prefixes: Prefixes::new(prefixes.enumerate()), entries }
    }

    /// The best pattern for a specifier, and its targets with the star filled in.
    pub(super) fn best(&self, specifier: &str) -> Option<(&str, impl Iterator<Item = String>)> {
        let matches = self.prefixes.of(specifier).into_iter().filter_map(|index| {
            let (pattern, targets) = &self.entries[index];
            let (rank, star) = match pattern.split_once('*') {
                Some((start, end)) => (start.len(), specifier.strip_prefix(start)?.strip_suffix(end)?),
                None => (pattern == specifier).then_some((usize::MAX, ""))?,
            };
            Some((rank, pattern, targets, star))
        });
        let (_, pattern, targets, star) = matches.rev().max_by_key(|(rank, ..)| *rank)?;
        Some((pattern.as_str(), targets.iter().map(move |to| to.replacen('*', star, 1))))
    }
}
