//! Sets `RIPPLE_ANALYZER`, a digest of the sources and of the packages' versions. It is the cache's
//! identity, so a record is never read by a build that would have computed another.

use std::path::{Path, PathBuf};
use std::{fs, io};

fn main() -> io::Result<()> {
    let mut digest = blake3::Hasher::new();
    for source in ["src", "Cargo.lock"] {
        println!("cargo::rerun-if-changed={source}");
        for file in files(Path::new(source))? {
            digest.update(file.as_os_str().as_encoded_bytes());
            digest.update(blake3::hash(&fs::read(&file)?).as_bytes());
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
