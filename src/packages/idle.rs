//! Dependencies that a lockfile records, and that are not loaded.

use super::lock::{Lock, Package};
use super::selector::Selector;
use crate::basics::path;
use crate::basics::sides::Sides;
use crate::snapshot::Snapshot;

/// Optional peers that a part of a runner loads for one kind of file, and for nothing else.
struct Readers {
    host: &'static str,
    peers: &'static [&'static str],
    /// By a file's name and its extension.
    may_read: fn(&str, &str) -> bool,
}

const READERS: [Readers; 4] = [
    Readers {
        host: "vite",
        peers: &["tsx", "jiti", "yaml"],
        may_read: |name, extension| name.contains("postcss") && !matches!(extension, "js" | "cjs" | "mjs" | "json"),
    },
    Readers {
        host: "vite",
        peers: &["less"],
        may_read: |_, extension| extension == "less" || embeds_styles(extension),
    },
    Readers {
        host: "vite",
        peers: &["sass", "sass-embedded"],
        may_read: |_, extension| matches!(extension, "scss" | "sass") || embeds_styles(extension),
    },
    Readers {
        host: "jest-config",
        peers: &["ts-node", "esbuild-register"],
        may_read: |name, extension| {
            matches!(extension, "ts" | "cts" | "mts") && (name.contains("jest") || name.contains("config"))
        },
    },
];

/// `<style lang="less">`
fn embeds_styles(extension: &str) -> bool {
    matches!(extension, "vue" | "svelte" | "astro" | "marko")
}

/// Notes the peers for which the repository has no file to read.
pub(super) fn note_idle_peers(locks: &mut Sides<Lock>, snapshots: Sides<&Snapshot>) {
    for readers in &READERS {
        let has_work = |snapshot: &&Snapshot| {
            let mut names = snapshot.files().map(|file| path::file_name(snapshot.path(file)));
            names.any(|name| (readers.may_read)(name, path::extension(name)))
        };
        let is_installed = |name: &str| locks.both().iter().any(|lock| lock.resolve_anywhere(name).is_some());
        let is_possible = is_installed(readers.host) && readers.peers.iter().any(|peer| is_installed(peer));
        if is_possible && !snapshots.both().into_iter().any(has_work) {
            for lock in [&mut locks.base, &mut locks.head] {
                lock.select(&Selector::named(readers.host))
                    .into_iter()
                    .for_each(|id| lock[id].idle_peers.extend(readers.peers));
            }
        }
    }
}

/// A build for machines that have no native one, which is not installed on those that have.
pub(super) fn is_fallback(package: &Package, dependency: &str) -> bool {
    dependency.strip_suffix("wasm32-wasi").is_some_and(|family| {
        package
            .dependencies
            .iter()
            .any(|(name, _)| name.strip_prefix(family).is_some_and(|it| it.starts_with("linux-")))
    })
}
