//! Sets of files, as a path with unknown parts names them.

use serde::{Deserialize, Serialize};

use crate::basics::path;
use crate::facts::{HOLE, LocalId, Name, PathUse};
use crate::project::Project;

/// A folder's name may come from a listing, as in `join(plugins, name, 'index.js')`.
const MOST_UNSPELLED_FOLDERS: usize = 1;

/// Files whose bytes a node may read.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Read {
    pub node: LocalId,
    pub usage: PathUse,
    /// The one key that it takes of the files as JSON, or [`Name::NONE`].
    pub key: Name,
    pub(super) start: String,
    pub(super) extent: Extent,
}

#[derive(Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) enum Extent {
    File,
    /// Only how the file is started: its mode and its first line.
    Mode,
    /// Only whether the folder is there.
    Presence,
    /// Only whether a file in the folder goes.
    Loss,
    Folder,
    /// A folder that is named for the code in it, and not for its README.
    Sources,
    /// The same for a build, which leaves out the tests.
    Built,
    /// The paths that go on with these texts, each after an unknown part. The last is their end.
    Pattern(Vec<String>),
    /// The same, for a text that may be no path at all: it names no module.
    DataPattern(Vec<String>),
    /// For a path of which nothing is known: the data beside its module, and in the folders that are among these sorted
    /// words. A test may read sources and manifests too.
    Spelled {
        words: Box<[Name]>,
        beside: String,
        by_test: bool,
    },
}

impl Read {
    pub(in crate::modules) fn of_file(node: LocalId, file: &str) -> Self {
        Self { node, usage: PathUse::NAMED, key: Name::NONE, start: file.to_owned(), extent: Extent::File }
    }

    pub(crate) fn covers(&self, project: &Project, file: &str, is_module: bool) -> bool {
        let fits = |parts: &[String]| {
            let (end, middle) = parts.split_last()?;
            let rest = path::between(file, &self.start, end)?;
            middle.iter().try_fold(rest, |rest, part| Some(rest.split_once(part.as_str())?.1))
        };
        match &self.extent {
            Extent::File | Extent::Mode => file == self.start,
            Extent::Folder | Extent::Presence | Extent::Loss => path::is_within(file, &self.start),
            Extent::Sources | Extent::Built => path::is_within(file, &self.start) && !project.is_inert(file),
            Extent::Pattern(parts) => fits(parts).is_some(),
            Extent::DataPattern(parts) => !is_module && fits(parts).is_some(),
            Extent::Spelled { .. } if !path::is_within(file, &self.start) => false,
            Extent::Spelled { words, beside, by_test } => {
                let is_data = !is_module && !project.is_setting(file);
                let is_spelled = |at: &str| words.binary_search(&Name::of(path::file_name(at))).is_ok();
                // The data in a folder beside tests is theirs alone.
                let is_of_tests = |folder: &str| {
                    let mut siblings = project.snapshot().under(path::parent(folder));
                    siblings.any(|it| {
                        project.test_at(it).is_some()
                            && path::parent(project.snapshot().path(it)) == path::parent(folder)
                    })
                };
                let mut folders = path::ancestors(file).take(2).filter(|folder| folder.len() > self.start.len());
                // Names such as `common` recur all over the sources, so the way from their workspace must be spelled too.
                let is_in_reach = |at: &str| {
                    let workspace = &project.workspaces()[project.workspaces().of(at)].folder;
                    let way = path::ancestors(at).take_while(|it| it.len() > workspace.len());
                    let unspelled = way.filter(|folder| !path::is_within(beside, folder) && !is_spelled(folder));
                    is_data || *by_test && (!is_module || unspelled.count() <= MOST_UNSPELLED_FOLDERS)
                };
                is_data && path::parent(file) == beside && !project.is_inert(file)
                    || is_spelled(file) && is_in_reach(file)
                    || folders.any(|it| is_spelled(it) && is_in_reach(it) && !is_of_tests(it))
            }
        }
    }

    /// The file, the folder, or the fixed start of the paths.
    pub(crate) fn start(&self) -> &str {
        &self.start
    }

    pub(crate) fn is_of_build(&self) -> bool {
        self.extent == Extent::Built
    }

    /// Whether nobody is after the very text of the scripts: they are loaded, or a build turns them into what is run.
    pub(crate) fn takes_only_code(&self) -> bool {
        self.is_of_build() && self.usage >= PathUse::HELD || self.is_loaded_folder()
    }

    pub(crate) fn is_loaded_folder(&self) -> bool {
        self.extent == Extent::Sources && self.usage == PathUse::LOADED
    }

    /// Whether it is a guess at code that runs, and not files whose bytes are read.
    pub(crate) fn stands_for_code(&self) -> bool {
        matches!(self.extent, Extent::Sources | Extent::Built)
    }

    pub(super) fn is_whole_folder(&self) -> bool {
        self.extent == Extent::Folder || self.stands_for_code()
    }

    pub(crate) fn is_of_presence(&self) -> bool {
        self.extent == Extent::Presence
    }

    /// Whether only the loss of a file counts. A path that comes from data is of one that was there.
    pub(crate) fn is_of_loss(&self) -> bool {
        self.extent == Extent::Loss
    }

    pub(crate) fn is_of_mode(&self) -> bool {
        self.extent == Extent::Mode
    }

    pub(crate) fn is_of_unknown_path(&self) -> bool {
        matches!(self.extent, Extent::Spelled { .. })
    }

    pub(crate) fn is_one_file(&self) -> bool {
        self.extent == Extent::File
    }
}

/// The text with a [`HOLE`] for each wildcard of a glob and each placeholder: `*`, `{a,b}`, `{{lng}}`, `%s`, `[name]`.
pub(super) fn with_holes(text: &str) -> String {
    let (mut result, mut depth) = (String::new(), 0u32);
    for c in text.replace("**/", "*").replace("%s", "*").chars() {
        let is_wild = depth > 0 || matches!(c, '*' | '?' | '{' | '[' | '(' | HOLE);
        match c {
            '{' | '[' | '(' => depth += 1,
            '}' | ']' | ')' => depth = depth.saturating_sub(1),
            _ => {}
        }
        if c == '(' && result.ends_with(['@', '+', '!']) {
            result.pop();
        }
        if !is_wild {
            result.push(c);
        } else if !result.ends_with(HOLE) {
            result.push(HOLE);
        }
    }
    result
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn wildcards_and_placeholders_are_unknown_parts() {
        for (text, holes) in [
            ("src/**/*.entity{.ts,.js}", "src/_.entity_"),
            ("locales/{{lng}}/{{ns}}.json", "locales/_/_.json"),
            ("a/%s.@(js|ts)", "a/_._"),
        ] {
            assert_eq!(with_holes(text).replace(HOLE, "_"), holes);
        }
    }
}
