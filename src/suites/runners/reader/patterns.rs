//! The globs, regular expressions and file arguments by which runners take tests and leave them out.

use super::Reader;
use crate::basics::extglob;
use crate::basics::globs::{self, Globs};
use crate::basics::js_regex::JsRegex;
use crate::basics::path::{ROOT, to_absolute};
use crate::snapshot::FileId;
use crate::suites::eval::List;

/// Stands for the checkout's own path in a pattern that excludes. `/__.*__/` would match [`ROOT`].
const BLANK_ROOT: &str = "\u{1}";
/// What stands in for patterns that cannot be read, besides the runner's defaults.
pub(in crate::suites) const NAMED_AS_TESTS: &str = "**/*.{test,spec}.*";

/// A test of paths against those of `globs` that are well formed.
pub(in crate::suites) fn glob_filter(globs: &[String]) -> impl Fn(&str) -> bool + use<> {
    let valid = globs.iter().filter(|glob| Globs::runner(std::slice::from_ref(glob)).is_ok());
    let globs = Globs::runner(&valid.cloned().collect::<Vec<_>>()).unwrap_or_default();
    move |path| globs.matches(path)
}

pub(in crate::suites) fn anchored(folder: &str, globs: &[impl AsRef<str>]) -> Vec<String> {
    globs.iter().filter_map(|glob| extglob::anchor(folder, glob.as_ref())).collect()
}

/// The patterns of a setting that collects files, and whether the defaults and `*.test.*` must stand in for some.
pub(in crate::suites) fn included(list: &List, defaults: &[&str]) -> (Vec<String>, bool) {
    let certain = list.certain_texts();
    let mut globs = list.texts();
    globs.retain(|glob| globs::negated(glob).is_none() || certain.contains(glob));
    let is_malformed = |glob: &String| Globs::runner(std::slice::from_ref(glob)).is_err();
    let unreadable = list.unreadable || globs.iter().any(is_malformed);
    if list.defaults || unreadable {
        globs.extend(defaults.iter().map(|glob| (*glob).into()));
    }
    globs.extend(unreadable.then(|| NAMED_AS_TESTS.into()));
    (globs, unreadable)
}

/// A regular expression that leaves out the files whose absolute path it matches, wherever the checkout is.
#[derive(Hash)]
pub(in crate::suites) struct Exclusion(JsRegex);

impl Exclusion {
    pub(in crate::suites) fn new(source: &str, flags: &str) -> Option<Self> {
        JsRegex::new(&source.replace(ROOT, BLANK_ROOT), flags).map(Self)
    }

    pub(in crate::suites) fn covers(&self, path: &str) -> bool {
        self.0.surely_matches(&format!("{BLANK_ROOT}/{path}"))
    }
}

/// Whether a regular expression may match a file's absolute path, wherever the checkout is.
pub(in crate::suites) fn may_match(regex: &JsRegex, path: &str) -> bool {
    regex.is_match(&to_absolute(path)) || regex.is_match(&format!("/{path}"))
}

impl Reader<'_> {
    /// Keeps the tests that pass a file argument: as the runner reads it, as it is, or as the shell expands it.
    pub(in crate::suites) fn narrow(
        &self,
        tests: &mut Vec<FileId>,
        filters: &[String],
        passes: impl Fn(&str, &str) -> bool,
    ) {
        if filters.is_empty() {
            return;
        }
        let expanded = filters.iter().flat_map(|filter| self.expansions(filter));
        let expanded = expanded.map(|at| at.strip_prefix(self.folder()).unwrap_or(at).trim_start_matches('/'));
        let parts: Vec<_> =
            expanded.chain(filters.iter().map(|it| it.trim_start_matches("./"))).map(str::to_lowercase).collect();
        tests.retain(|&file| {
            let (at, lowercase) = (self.path(file), self.path(file).to_lowercase());
            parts.iter().any(|part| lowercase.contains(part)) || filters.iter().any(|it| passes(it, at))
        });
    }
}

/// `a.test.ts` for `a.test.ts:12:3`
pub(in crate::suites) fn without_position<'a>(filter: &'a str) -> &'a str {
    let without_number = |text: &'a str| match text.rsplit_once(':') {
        Some((file, number)) if number.parse::<u32>().is_ok() => file,
        _ => text,
    };
    without_number(without_number(filter))
}
