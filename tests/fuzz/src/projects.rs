//! Whole projects: test scripts, runner globs, the configuration evaluator, manifests, tsconfigs and lockfiles.

use std::collections::BTreeMap;
use std::hint::black_box;
use std::sync::Arc;

use crate::project::packages::PackageChanges;
use crate::project::{Config, Project};
use crate::snapshot::{self, FileKind};

pub fn projects(input: &[u8]) {
    let (mut base, mut head) = (BTreeMap::new(), BTreeMap::new());
    for (side, path, bytes) in crate::sections(input) {
        let file = (if side == "link" { FileKind::Link } else { FileKind::Regular }, bytes);
        if matches!(side, "base" | "link") {
            base.insert(path, file.clone());
        }
        if side == "delete" {
            head.remove(path)
        } else {
            head.insert(path, file)
        };
    }
    let (base, head) = (snapshot::of(&base), snapshot::of(&head));
    let Ok(config) = Config::load(None, &head) else { return };
    let changes = head.changes_since(&base);
    black_box(PackageChanges::between(&base, &head, &changes, &config.packages.test_scripts, &[]).is_ok());
    let Ok(project) = Project::load(head.clone(), Arc::new(config)) else { return };
    black_box(project.blind_spots());
    for file in head.files().filter(|&file| project.is_module(file)) {
        black_box(project.emit(file));
        let bytes = head.read(file).unwrap();
        for quoted in String::from_utf8_lossy(&bytes).split(['\'', '"']).skip(1).step_by(2) {
            assert!(!project.resolve(file, quoted).is_empty(), "{quoted:?} resolves to nothing");
        }
    }
}
