//! What a folder's `package.json` and `pnpm-workspace.yaml` say about installing, whichever of the two says it.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use serde_json::Value;

use super::documents::{self, entries, scalar, strings};
use super::selector::Selector;
use crate::basics::path::child;
use crate::settings::files::MAX_SETTINGS_MEBIBYTES;
use crate::settings::manifest::Manifest;
use crate::snapshot::Snapshot;

pub(super) const PNPM_FILE_NAME: &str = "pnpm-workspace.yaml";

/// pnpm settings that only check, report or publish, or that take effect through the lockfile alone.
const HARMLESS: &[&str] = &[
    "allowNonAppliedPatches",
    "allowUnusedPatches",
    "allowedDeprecatedVersions",
    "auditConfig",
    "auditLevel",
    "autoInstallPeers",
    "blockExoticSubdeps",
    "catalogMode",
    "cleanupUnusedCatalogs",
    "dedupePeerDependents",
    "dedupePeers",
    "engineStrict",
    "gitChecks",
    "ignoreWorkspaceRootCheck",
    "linkWorkspacePackages",
    "minimumReleaseAge",
    "minimumReleaseAgeExclude",
    "minimumReleaseAgeStrict",
    "packages",
    "peerDependencyRules",
    "preferWorkspacePackages",
    "publishBranch",
    "resolutionMode",
    "saveExact",
    "savePrefix",
    "saveWorkspaceProtocol",
    "strictDepBuilds",
    "strictPeerDependencies",
    "trustPolicy",
    "trustPolicyExclude",
    "trustPolicyIgnoreAfter",
    "updateConfig",
    "updateNotifier",
    "verifyDepsBeforeRun",
];

/// The fields of a manifest that npm, Yarn and Bun read settings from.
const MANIFEST_FIELDS: [&str; 9] = [
    "allowScripts",
    "catalog",
    "catalogs",
    "dependenciesMeta",
    "overrides",
    "packageExtensions",
    "patchedDependencies",
    "resolutions",
    "trustedDependencies",
];

#[derive(Default)]
pub(super) struct Settings {
    /// By catalog and package.
    pub catalogs: BTreeMap<(String, String), String>,
    pub overrides: BTreeMap<String, String>,
    /// The patch file of each selector, relative to the folder.
    pub patches: BTreeMap<String, String>,
    /// What else is said about a selector: permission to run install scripts, added dependencies.
    pub treatments: BTreeMap<String, BTreeSet<String>>,
    /// Only listed packages may run install scripts.
    pub has_allow_list: bool,
    /// Settings that may change any package, such as the layout of `node_modules`.
    pub others: BTreeMap<String, Value>,
}

impl Settings {
    /// `None` if the folder's `pnpm-workspace.yaml` does not parse.
    pub(super) fn read(snapshot: &Snapshot, folder: &str, manifest: &Manifest) -> Result<Option<Self>> {
        let mut settings = Self::default();
        for field in MANIFEST_FIELDS {
            settings.take(field, &manifest.json[field]);
        }
        for field in ["catalog", "catalogs"] {
            settings.take(field, &manifest.json["workspaces"][field]);
        }
        settings.take("allowScripts", &manifest.json["lavamoat"]["allowScripts"]);
        entries(&manifest.json["pnpm"]).for_each(|(key, value)| settings.take(key, value));
        if let Some(file) = snapshot.find(&child(folder, PNPM_FILE_NAME)) {
            let text = documents::read(snapshot, file, MAX_SETTINGS_MEBIBYTES)?;
            let Ok(documents) = text.and_then(|text| documents::yaml::<Value>(&text)) else {
                return Ok(None);
            };
            documents.iter().flat_map(entries).for_each(|(key, value)| settings.take(key, value));
        }
        for (key, value) in &mut settings.overrides {
            let entry = catalog_of(value).map(|catalog| (catalog.to_owned(), Selector::parse(key).name));
            if let Some(range) = entry.and_then(|entry| settings.catalogs.get(&entry)) {
                value.clone_from(range);
            }
        }
        Ok(Some(settings))
    }

    fn take(&mut self, key: &str, value: &Value) {
        match key {
            _ if value.is_null() || HARMLESS.contains(&key) => {}
            "catalog" => self.take_catalog("default", value),
            "catalogs" => entries(value).for_each(|(name, catalog)| self.take_catalog(name, catalog)),
            "overrides" | "resolutions" => entries(value).for_each(|(key, value)| self.take_override(key, value)),
            "patchedDependencies" => self.patches.extend(entries(value).map(|(key, to)| (key.to_owned(), scalar(to)))),
            "allowScripts" | "allowBuilds" => {
                self.has_allow_list = true;
                entries(value).for_each(|(selector, allowed)| self.treat(selector, scalar(allowed)));
            }
            "onlyBuiltDependencies" | "trustedDependencies" => {
                self.has_allow_list = true;
                strings(value).for_each(|selector| self.treat(selector, true.to_string()));
            }
            "neverBuiltDependencies" | "ignoredBuiltDependencies" => {
                strings(value).for_each(|selector| self.treat(selector, false.to_string()));
            }
            "ignoredOptionalDependencies" => strings(value).for_each(|selector| self.treat(selector, key.to_owned())),
            "dependenciesMeta" | "packageExtensions" => {
                entries(value).for_each(|(selector, value)| self.treat(selector, value.to_string()));
            }
            _ => drop(self.others.insert(key.to_owned(), value.clone())),
        }
    }

    fn take_catalog(&mut self, catalog: &str, ranges: &Value) {
        self.catalogs
            .extend(entries(ranges).map(|(name, range)| ((catalog.to_owned(), name.to_owned()), scalar(range))));
    }

    /// Flattens npm's nested form to `parent>child`. The parsers bound the depth.
    fn take_override(&mut self, key: &str, value: &Value) {
        if !value.is_object() {
            self.overrides.insert(key.to_owned(), scalar(value));
        }
        for (child, value) in entries(value) {
            self.take_override(&if child == "." { key.to_owned() } else { format!("{key}>{child}") }, value);
        }
    }

    fn treat(&mut self, selector: &str, treatment: String) {
        self.treatments.entry(selector.to_owned()).or_default().insert(treatment);
    }
}

/// The catalog that a range refers to.
pub(super) fn catalog_of(range: &str) -> Option<&str> {
    range.strip_prefix("catalog:").map(|name| if name.is_empty() { "default" } else { name })
}
