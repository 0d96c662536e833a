//! Sets `RIPPLE_ANALYZER`, a digest of all that decides what a cached record holds. It is the cache's
//! identity, so a record is never read by a build that would have computed another.

use std::path::{Path, PathBuf};
use std::{fs, io};

const SOURCES: [&str; 7] =
    ["src/facts", "src/syntax", "src/cache", "src/basics/ids.rs", "src/suites", "src/units/outline", "src/passes"];

/// The parser, and the hashes and the encoding of records.
const PACKAGE_PREFIXES: [&str; 5] = ["oxc", "blake3", "xxhash", "rustc-hash", "postcard"];

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=src");
    println!("cargo::rerun-if-changed=Cargo.lock");
    let mut digest = blake3::Hasher::new();
    for source in SOURCES.map(Path::new) {
        // Skipping a source that has moved would leave the identity as it is while the source changes.
        assert!(source.exists(), "{} is missing: correct SOURCES in build.rs", source.display());
        for file in files(source)? {
            digest.update(file.as_os_str().as_encoded_bytes());
            digest.update(blake3::hash(&fs::read(&file)?).as_bytes());
        }
    }
    let lockfile = fs::read_to_string("Cargo.lock")?;
    for (name, version) in lockfile.lines().zip(lockfile.lines().skip(1)) {
        if name.strip_prefix("name = \"").is_some_and(|name| PACKAGE_PREFIXES.iter().any(|it| name.starts_with(it))) {
            digest.update(name.as_bytes()).update(version.as_bytes());
        }
    }
    println!("cargo::rustc-env=RIPPLE_ANALYZER={}", digest.finalize());
    Ok(())
}

/// The file at `path`, or all that are under it, sorted.
fn files(path: &Path) -> io::Result<Vec<PathBuf>> {
    if !path.is_dir() {
        return Ok(vec![path.to_owned()]);
    }
    let mut found = Vec::new();
    for entry in fs::read_dir(path)? {
        found.extend(files(&entry?.path())?);
    }
    found.sort();
    Ok(found)
}
