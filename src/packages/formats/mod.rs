//! Lowers each lockfile format to a [`Lock`].

mod bun;
mod npm;
mod peers;
mod pnpm;
mod yarn_berry;
mod yarn_classic;

use anyhow::Result;

use super::documents::{self, Parsed};
use super::lock::Lock;
use super::manifest;
use crate::basics::path;
use crate::settings::roles::LOCKFILES;
use crate::snapshot::Snapshot;

const MAX_MEBIBYTES: u64 = 64;

pub(crate) fn is_lockfile(path: &str) -> bool {
    LOCKFILES.iter().any(|(name, _)| *name == path::file_name(path))
}

/// The lockfile at `path`. One that is absent locks nothing.
pub(super) fn read(snapshot: &Snapshot, path: &str) -> Result<Parsed<Lock>> {
    let mut lock = Lock::new(path::parent(path));
    let Some(file) = snapshot.find(path) else { return Ok(Ok(lock)) };
    if path::file_name(path) == "bun.lockb" {
        return Ok(Err("it is in Bun's binary format; `bun install --save-text-lockfile` replaces it".to_owned()));
    }
    let text = match documents::read(snapshot, file, MAX_MEBIBYTES)? {
        Ok(text) => text,
        Err(why) => return Ok(Err(why)),
    };
    if let Some(index) = text.lines().position(|line| line.starts_with("<<<<<<<") || line.starts_with(">>>>>>>")) {
        return Ok(Err(format!("it has a merge conflict marker on line {}", index + 1)));
    }
    let lowered = match path::file_name(path) {
        "pnpm-lock.yaml" => pnpm::lower(&text, &mut lock),
        "bun.lock" => bun::lower(&text, &mut lock),
        "yarn.lock" if yarn_berry::recognizes(&text) => {
            yarn_berry::lower(&text, &manifest::read(snapshot, &lock.root)?, &mut lock)
        }
        "yarn.lock" => yarn_classic::lower(&text, &yarn_classic::manifests(snapshot, &lock.root)?, &mut lock),
        _ => npm::lower(&text, &mut lock),
    };
    if lock.omits_peers {
        peers::assume(&yarn_classic::manifests(snapshot, &lock.root)?, &mut lock);
    }
    Ok(lowered.map(|()| lock.finish()))
}

/// What pins a copy's bytes. A hash does so from any mirror, but a git address has the commit.
fn content<'a>(integrity: &'a str, address: &'a str) -> &'a str {
    if integrity.is_empty() || address.starts_with("git") { address } else { integrity }
}
