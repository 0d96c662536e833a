//! Installs the real test runners from the lockfile beside this file.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

/// Holds the `node_modules` of `tests/runners`, or of the folder that `RIPPLE_TEST_RUNNERS` names to try other versions.
pub(crate) static INSTALLED: LazyLock<PathBuf> =
    LazyLock::new(|| std::env::var_os("RIPPLE_TEST_RUNNERS").map_or_else(install, PathBuf::from));

/// Installs once for each lockfile, however many test processes ask at a time.
fn install() -> PathBuf {
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/runners");
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("target/runners");
    fs::create_dir_all(&folder).unwrap();
    let guard = File::create(folder.join("install.lock")).unwrap();
    guard.lock().unwrap();

    let (lockfile, marker) = (fs::read(source.join("package-lock.json")).unwrap(), folder.join("installed"));
    if fs::read(&marker).ok().as_ref() != Some(&lockfile) {
        fs::write(&marker, "").unwrap();
        for file in ["package.json", "package-lock.json"] {
            fs::copy(source.join(file), folder.join(file)).unwrap();
        }
        // Only Bun needs its install script, which puts the binary for this platform in place.
        for args in [&["ci", "--ignore-scripts", "--no-audit", "--no-fund"][..], &["rebuild", "bun"]] {
            let mut npm = Command::new(if cfg!(windows) { "npm.cmd" } else { "npm" });
            let output = npm.args(args).current_dir(&folder).output().expect("these tests need Node.js and npm");
            assert!(output.status.success(), "npm {}: {}", args[0], String::from_utf8_lossy(&output.stderr));
        }
        fs::write(&marker, lockfile).unwrap();
    }
    folder
}
