//! What a program uses though its command line does not name it.

use super::reads::Extent;
use super::spelling::{Base, Word};
use super::{Resolver, Site};
use crate::basics::path;
use crate::facts::{PathUse, is_package_manager};

/// Programs that run recipes, each with the files that may hold those.
const RECIPES: [(&str, &[&str]); 3] = [
    ("make", &["Makefile", "makefile", "GNUmakefile"]),
    ("just", &["justfile", "Justfile"]),
    ("task", &["Taskfile.yml", "Taskfile.yaml"]),
];

fn goes_through_files(program: &str, verb: &str) -> bool {
    program == "git" && matches!(verb, "ls-files" | "ls-tree" | "grep" | "check-ignore" | "check-attr")
        || is_package_manager(program) && matches!(verb, "pack" | "publish")
}

impl Resolver<'_> {
    pub(super) fn by_convention(&mut self, site: Site, words: &[Word], folders: &[&str]) {
        let [program, verb] = [0, 1].map(|index| words.get(index).map_or("", Word::plain));
        let Some(&folder) = folders.first() else { return };
        let has = |name: &str| self.project.snapshot().find(&path::child(folder, name)).is_some();
        let has_start = || self.project.manifest_at(folder).is_some_and(|it| it.script("start").is_some());
        if is_package_manager(program) && verb == "start" && has("server.js") && !has_start() {
            self.word(site, &Word { base: Base::Root, text: path::child(folder, "server.js") }, folders);
        } else if RECIPES.iter().any(|(name, files)| *name == program && files.iter().copied().any(has)) {
            self.package_folder(site, folder);
        } else if goes_through_files(program, verb) && self.project.test_at(self.file).is_some() {
            // Other code mostly does this to its user's repository.
            self.read(Site { usage: PathUse::READ, ..site }, folder.to_owned(), Extent::Folder);
        } else if goes_through_files(program, verb) {
            [".gitignore", ".gitattributes"].into_iter().for_each(|name| {
                self.add_plain_read(site.node, PathUse::READ, &path::child(folder, name), Extent::File)
            });
        }
    }
}
