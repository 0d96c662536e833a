//! The rule for all that no reader knows: a key, an option or a call that names a file makes that file tooling.

use super::{Reader, anchored};
use crate::basics::{extglob, path};
use crate::resolve::Target;
use crate::settings::roles;
use crate::suites::eval::Value;
use crate::suites::runners::Draft;
use crate::suites::runners::arguments::is_among;

/// Keys that a reader follows itself, or whose paths are only filtered, built or written to.
const ACCOUNTED_FOR: &str = "include* exclude* ignore* *Patterns *MatchGlobs testMatch testRegex testIgnore testDir \
    root* dir spec* _ file require r import setupFiles* projects workspace extends preset typecheck forceRerunTriggers \
    resolve alias entries paths moduleNameMapper coverage* collectCoverageFrom benchmark build optimizeDeps deps ssr \
    server preview webServer watch* out* dts cacheDir* name displayName lint fmt pack staged run";
const MAX_VISITS: usize = 4_000;
const MAX_PATH_LENGTH: usize = 400;

/// The words in a value, at any depth, but under the keys that are accounted for.
pub(in crate::suites) fn words_in(value: &Value) -> Vec<String> {
    let mut pending = std::collections::VecDeque::from([value.clone()]);
    let mut words = Vec::new();
    for _ in 0..MAX_VISITS {
        let Some(value) = pending.pop_front() else { break };
        for variant in value.variants() {
            match variant {
                Value::Text(text) if text.len() <= MAX_PATH_LENGTH => {
                    words.extend(text.split_whitespace().map(Into::into))
                }
                Value::Array(items) => pending.extend(items.borrow().iter().cloned()),
                Value::Object(object) => {
                    let fields = &object.borrow().fields;
                    pending
                        .extend(fields.iter().filter(|(key, _)| !is_among(key, ACCOUNTED_FOR)).map(|it| it.1.clone()));
                }
                _ => {}
            }
        }
        pending.truncate(MAX_VISITS);
    }
    words
}

impl Reader<'_> {
    /// Makes tooling of the files that `words` name, from the suite's root or from where the runner starts.
    pub(in crate::suites) fn add_named_files(&self, draft: &mut Draft, words: &[String]) {
        for word in words.iter().filter(|word| word.contains(['/', '.'])) {
            for at in [&draft.suite.root, self.folder()].into_iter().filter_map(|base| self.locate(base, word)) {
                // What a change to a manifest means is worked out field by field.
                let files = self.resolver.probe(&at).into_iter().filter(|&it| !self.path(it).ends_with("package.json"));
                draft.suite.tooling.extend(files.map(Target::File));
            }
        }
    }

    /// Where a function says where snapshots are kept, any `.snap` file may belong to any test of the suite.
    pub(in crate::suites) fn add_snapshot_resolver(&self, draft: &mut Draft, resolver: &Value) {
        if !resolver.list().items.is_empty() {
            draft.triggers.extend(anchored(self.folder(), &["**/*.{snap,snap.*,snapshot,storyshot}"]));
        }
    }

    /// Makes tooling of the scripts in the folders and globs that `words` name, and triggers of all that is there.
    pub(in crate::suites) fn add_named_folders(&self, draft: &mut Draft, words: &[String]) {
        for word in words {
            let root = &draft.suite.root;
            let globs = match self.locate(root, word) {
                // Many plugins are told where the project is.
                Some(at) if path::is_within(root, &at) => continue,
                Some(at) if self.files.snapshot.is_folder(&at) => vec![format!("{}/**", extglob::escape(&at))],
                _ if word.contains('*') && word.contains('/') && !word.starts_with(['*', '!']) => {
                    anchored(root, &[word])
                }
                _ => continue,
            };
            let scripts = self.glob(&globs).into_iter().filter(|&file| !roles::is_named_as_test(self.path(file)));
            draft.suite.tooling.extend(scripts.map(Target::File));
            draft.triggers.extend(globs);
        }
    }
}
