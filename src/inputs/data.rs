//! Files that tests read without naming them: snapshots, data folders, and those that `reads` lists.

use std::sync::Arc;

use anyhow::Result;
use rustc_hash::FxHashSet;

use super::{Audience, Dependencies, Input, InputKind};
use crate::basics::globs::Globs;
use crate::basics::path;
use crate::modules::Modules;

impl<'m> Dependencies<'m> {
    pub(super) fn add_data(&mut self, modules: &'m Modules) -> Result<()> {
        for (tests, files) in &modules.project.config().reads {
            let (tests, files) = (Globs::new(std::slice::from_ref(tests))?, Globs::new(files)?);
            self.add(InputKind::Listed, Input::Matching(Arc::new(files)), Audience::Matching(Arc::new(tests)));
        }
        let mut holders = FxHashSet::default();
        for (id, test) in modules.project.numbered_tests() {
            let at = modules.path(test.file);
            self.add(InputKind::Snapshot, Input::Snapshots(at), Audience::Test(id));
            if holders.insert(path::parent(at)) {
                for folder in subfolders(modules, path::parent(at)) {
                    self.add(InputKind::DataFolder, Input::Data(folder), Audience::Spelling(folder));
                }
            }
        }
        Ok(())
    }
}

fn subfolders<'m>(modules: &'m Modules, folder: &str) -> Vec<&'m str> {
    let name_start = if folder.is_empty() { 0 } else { folder.len() + 1 };
    let holder = |at: &'m str| Some(&at[..name_start + at[name_start..].find('/')?]);
    let mut folders: Vec<_> = modules.snapshot().under(folder).filter_map(|file| holder(modules.path(file))).collect();
    folders.dedup();
    folders
}
