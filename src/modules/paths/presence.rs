//! Paths that name no file of the repository, and still depend on what is there.

use super::reads::Extent;
use super::spelling::{Base, Word};
use super::{Resolver, Site};
use crate::basics::path;
use crate::facts::{HOLE, LocalId, PathUse};
use crate::resolve::is_relative;

impl Resolver<'_> {
    /// `logs/app.log` can be made only while something, such as a `.gitkeep`, keeps its folder. `mkdir` needs the opposite.
    pub(super) fn note_folders(&mut self, site: Site, word: &Word, working_folders: &[&str]) {
        let (snapshot, own) = (self.project.snapshot(), self.own_path());
        let starts = match word.base {
            Base::Root => vec![""],
            Base::Elsewhere => return,
            _ if word.text.starts_with(HOLE) || word.base == Base::Unstated && word.text.starts_with('/') => return,
            _ => working_folders.iter().copied().chain(is_relative(&word.text).then(|| path::parent(own))).collect(),
        };
        // The name that stands in for the unknown rest keeps a trailing slash from being dropped.
        let known = word.text.split_once(HOLE).map_or(word.text.clone(), |(start, _)| format!("{start}_"));
        for target in starts.into_iter().filter_map(|start| path::join(start, &known)) {
            let itself = (site.usage == PathUse::WRITTEN).then_some(target.as_str());
            for folder in itself.into_iter().chain([path::parent(&target)]) {
                if !path::is_within(own, folder) && snapshot.is_folder(folder) {
                    self.add_plain_read(site.node, PathUse::WRITTEN, folder, Extent::Presence);
                }
            }
        }
    }

    /// A test that looks for a path from data, such as a link in a README, may look for any file that is deleted.
    pub(super) fn note_unknown_probe(&mut self, node: LocalId, folder: &str) {
        if self.project.test_at(self.file).is_some() {
            self.add_plain_read(node, PathUse::PROBED, folder, Extent::Loss);
        }
    }
}
