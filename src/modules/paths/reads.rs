//! Sets of files, as a path with unknown parts names them.

use crate::basics::path;
use crate::facts::{HOLE, LocalId, PathUse};
use crate::project::Project;

/// Files whose bytes a node may read.
#[derive(Debug)]
pub(crate) struct Read {
    pub node: LocalId,
    pub usage: PathUse,
    pub(super) start: String,
    pub(super) extent: Extent,
}

#[derive(Debug, PartialEq, Eq)]
pub(super) enum Extent {
    File,
    Folder,
    /// A folder that is named for the code in it, and not for its README.
    Sources,
    /// The paths that go on with these texts, each after an unknown part. The last is their end.
    Pattern(Vec<String>),
    /// The same, for a text that may be no path at all: it names no module.
    DataPattern(Vec<String>),
}

impl Read {
    pub(in crate::modules) fn of_file(node: LocalId, file: &str) -> Self {
        Self { node, usage: PathUse::NAMED, start: file.to_owned(), extent: Extent::File }
    }

    pub(crate) fn covers(&self, project: &Project, file: &str, is_module: bool) -> bool {
        let fits = |parts: &[String]| {
            let (rest, (end, middle)) = (file.strip_prefix(&self.start)?, parts.split_last()?);
            middle
                .iter()
                .try_fold(rest.strip_suffix(end.as_str())?, |rest, part| Some(rest.split_once(part.as_str())?.1))
        };
        match &self.extent {
            Extent::File => file == self.start,
            Extent::Folder => path::is_within(file, &self.start),
            Extent::Sources => path::is_within(file, &self.start) && !project.is_inert(file),
            Extent::Pattern(parts) => fits(parts).is_some(),
            Extent::DataPattern(parts) => !is_module && fits(parts).is_some(),
        }
    }

    /// The file, the folder, or the fixed start of the paths.
    pub(crate) fn start(&self) -> &str {
        &self.start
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
