//! Stands in for the peer dependencies that Yarn 1 and version 1 of npm's lockfile do not record.
//!
//! A package gets its peers from the manifest that declares it. Linking all that one manifest declares would make
//! every bump change the test runner, so only frameworks and the names of plugins are taken as evidence.

use rustc_hash::FxHashMap;

use crate::packages::lock::Lock;
use crate::packages::manifest;
use crate::settings::manifest::Manifest;

/// Libraries for these share the application's copy, under names that do not show it.
const FRAMEWORKS: [&str; 10] =
    ["react", "react-dom", "react-native", "preact", "vue", "svelte", "solid-js", "@angular/core", "rxjs", "graphql"];

/// Like the runners, these use no framework, and a change to one would run everything.
const COMPILERS: [&str; 6] = ["typescript", "babel", "swc", "vite", "ts-node", "tsx"];

/// The most words of another package's name that a name is searched for.
const MAX_WORDS: usize = 4;

pub(super) fn assume(manifests: &[Manifest], lock: &mut Lock) {
    for manifest in manifests {
        let installed =
            |name: String| Some((name.clone(), *lock.importers.get(&manifest.folder)?.installed.get(&name)?));
        let declared: FxHashMap<_, _> = manifest::ranges(manifest).into_keys().filter_map(installed).collect();
        for (name, &user) in &declared {
            let mut hosts = named_after(name);
            if !hosts.iter().any(|host| COMPILERS.contains(host) || crate::suites::is_runner_name(host)) {
                hosts.extend(FRAMEWORKS);
            }
            for host in hosts.into_iter().flat_map(|host| [host.to_owned(), format!("@{host}/core")]) {
                if let Some(&peer) = declared.get(&host).filter(|&&peer| peer != user) {
                    lock.depend(user, &host, peer);
                }
            }
        }
    }
}

/// Each run of whole words in `name`: `sinon-chai` is named after `sinon` and `chai`.
fn named_after(name: &str) -> Vec<&str> {
    let breaks: Vec<_> = name.match_indices(['@', '/', '-', '.']).map(|(at, _)| at).chain([name.len()]).collect();
    let starts = std::iter::once(0).chain(breaks.iter().map(|at| at + 1));
    let runs =
        starts.enumerate().flat_map(|(word, start)| breaks[word..].iter().take(MAX_WORDS).map(move |&end| start..end));
    runs.map(|run| &name[run]).collect()
}
