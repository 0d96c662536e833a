//! Which files a Jest project takes for tests.

use crate::basics::globs;
use crate::basics::js_regex::JsRegex;
use crate::basics::path::{self, child, to_absolute};
use crate::settings::Governed;
use crate::suites::eval::Value;
use crate::suites::runners::Draft;
use crate::suites::runners::arguments::is_computed;
use crate::suites::runners::reader::{Exclusion, Reader, anchored, glob_filter, included, may_match};

const MATCH: [&str; 2] = ["**/__tests__/**/*.?([mc])[jt]s?(x)", "**/?(*.)+(spec|test).?([mc])[jt]s?(x)"];
/// Before version 30.
const OLD_MATCH: [&str; 2] = ["**/__tests__/**/*.[jt]s?(x)", "**/?(*.)+(spec|test).[jt]s?(x)"];

pub(super) fn collect(reader: &mut Reader, draft: &mut Draft, config: &Value, mut roots: Vec<String>) {
    let root = draft.suite.root.clone();
    let rooted = |source: &str| source.replace("<rootDir>", &fancy_regex::escape(&to_absolute(&root)));
    let by_regex = config.get("testRegex").list();
    let compile = |(item, _): &(Value, bool)| {
        if let Value::Regex(source, _) | Value::Text(source) = item { JsRegex::new(&rooted(source), "") } else { None }
    };
    let regexes: Vec<_> = by_regex.items.iter().filter_map(compile).collect();
    let mut by_glob = config.get("testMatch").list();
    by_glob.defaults &= by_regex.defaults || regexes.is_empty();
    by_glob.unreadable |= by_regex.unreadable || regexes.len() < by_regex.items.len();
    let defaults = if reader.major("jest").is_some_and(|major| major < 30) { OLD_MATCH } else { MATCH };
    let (mut globs, unreadable) = included(&by_glob, &defaults);
    if config.get("testMatch").variants().iter().any(may_only_exclude) {
        globs.insert(0, "**/*".into());
    }
    for (key, unreadable) in [("testMatch", unreadable), ("roots", config.get("roots").list().unreadable)] {
        if unreadable {
            reader.unreadable(draft, key, Governed::Tests);
        }
    }
    let by_globs = ordered_globs(&root, &globs);
    // With neither setting, as with `testMatch: []`, every script is a test.
    let takes_all = globs.is_empty() && regexes.is_empty();
    let ignores =
        ["testPathIgnorePatterns", "modulePathIgnorePatterns"].map(|key| config.get(key).list().certain_texts());
    let ignored: Vec<_> = ignores.iter().flatten().filter_map(|source| Exclusion::new(&rooted(source), "")).collect();

    roots.extend(config.get("roots").list().unreadable.then(|| root.clone()));
    for folder in roots {
        draft.tests.extend(reader.collect(&folder, |at| {
            (takes_all || by_globs(at) || regexes.iter().any(|regex| may_match(regex, at)))
                && !ignored.iter().any(|exclusion| exclusion.covers(at))
        }));
    }
    reader.narrow(&mut draft.tests, &filters(reader), |filter, at| passes(reader, &root, filter, at));
}

/// `testMatch: ['!**/slow/**']` takes every other script.
fn may_only_exclude(setting: &Value) -> bool {
    let (list, is_negated) = (setting.list(), |glob: &String| globs::negated(glob).is_some());
    list.texts().iter().any(is_negated) && list.certain_texts().iter().all(is_negated)
}

/// In `testMatch` the last glob that takes a file's absolute path decides.
fn ordered_globs(root: &str, written: &[String]) -> impl Fn(&str) -> bool + use<> {
    // `!src/**` and `!<rootDir>/src/**` match no absolute path, and so exclude nothing.
    let is_absolute = |glob: &str| glob.starts_with(['*', '/']);
    let compile = |glob: &String| {
        let (takes, glob) = globs::negated(glob).map_or((true, &**glob), |excluded| (false, excluded));
        let base = if glob.starts_with("**") { "" } else { root };
        let globs =
            if takes || is_absolute(glob) { anchored(base, &[glob.replace("<rootDir>", "./")]) } else { Vec::new() };
        (takes, glob_filter(&globs))
    };
    let globs: Vec<_> = written.iter().map(compile).collect();
    move |path| {
        // `**/*/a.js` takes `a.js`, whose folder is the checkout.
        let deciding =
            globs.iter().rfind(|(takes, matches)| matches(path) || (*takes && matches(&child("checkout", path))));
        deciding.is_some_and(|(takes, _)| *takes)
    }
}

fn filters(reader: &Reader) -> Vec<String> {
    let invocation = reader.invocation;
    let filters = [&invocation.operands[..], &invocation.values("testPathPattern testPathPatterns")].concat();
    let all = [&filters[..], &invocation.doubtful].concat();
    if filters.is_empty() || all.iter().any(|filter| is_computed(filter)) { Vec::new() } else { all }
}

/// A file argument is a case-blind regular expression, for the absolute path or for that from `rootDir`.
fn passes(reader: &Reader, root: &str, filter: &str, path: &str) -> bool {
    let is_named = path::locate(reader.folder(), filter).is_some_and(|named| path::is_within(path, &named));
    let from_root = path.strip_prefix(root).unwrap_or(path).trim_start_matches('/');
    let regex = JsRegex::new(filter.trim_start_matches("./"), "i");
    is_named || regex.is_none_or(|regex| regex.is_match(&format!("/{path}")) || regex.is_match(from_root))
}
