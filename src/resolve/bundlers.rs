//! Finds the entry that a bundler's configuration names for one of its outputs.

use std::sync::LazyLock;

use fancy_regex::Regex;

use super::{Resolver, Target, Targets};
use crate::basics::path::{self, child};
use crate::settings::manifest::Manifest;

const CONFIGS: [&str; 7] = [
    "tsup.config",
    "tsdown.config",
    "rollup.config",
    "rolldown.config",
    "build.config",
    "vite.config",
    "webpack.config",
];
/// Where one of these holds a single path, every output is made from it.
const ONLY_ENTRY: [&str; 3] = ["entry", "input", "entryPoints"];

/// `cli: 'src/bin/main.ts'`, `entry: ['src/main.ts']`, `input: resolve(__dirname, 'src/main.ts')`. The value may be absent.
static SETTING: LazyLock<Regex> = LazyLock::new(|| {
    let value =
        r#"(?:\[\s*|[\w.]+\([\w.]+,\s*)?["']([^"'\n*]+\.[cm]?[jt]sx?)["']\s*(?:,?\s*\]|\)|(?=[,}\r\n])(?!,\s*["']))"#;
    Regex::new(&format!(r#"["']?([\w./-]+)["']?\s*:\s*(?:{value})?"#)).expect("the pattern is valid")
});

impl Resolver {
    /// The entry of `output`, which is a path within the output folder, with the configuration that says so.
    pub(super) fn by_bundler(&self, manifest: &Manifest, output: &str) -> Option<Targets> {
        let name = path::file_name(output).split('.').next()?;
        let stem = child(path::parent(output), name);
        let mut configs =
            CONFIGS.iter().flat_map(|config| self.scripts(&child(&manifest.folder, config)).collect::<Vec<_>>());
        let config = configs.next().filter(|_| configs.next().is_none())?;
        let text = self.files.text_if_small(config)?;
        let settings: Vec<_> =
            SETTING.captures_iter(&text).flatten().filter_map(|it| Some((it.get(1)?.as_str(), it.get(2)))).collect();
        let mut entries: Vec<_> = settings.iter().filter(|(key, _)| *key == stem).collect();
        if entries.is_empty() {
            entries = settings.iter().filter(|(key, _)| ONLY_ENTRY.contains(key)).collect();
            // With several builds, or a source of the output's own name, it is not told which one makes it.
            let is_mirrored = self.scripts(&child(&manifest.folder, &format!("src/{stem}"))).next().is_some();
            entries.truncate(usize::from(entries.len() == 1 && !is_mirrored));
        }
        let mut targets = Targets::new();
        for (_, entry) in entries {
            let found = self.probe(&path::join(&manifest.folder, (*entry)?.as_str())?);
            targets.push(Target::File(*found.first()?));
        }
        (!targets.is_empty()).then(|| targets.into_iter().chain([Target::Raw(config)]).collect())
    }
}
