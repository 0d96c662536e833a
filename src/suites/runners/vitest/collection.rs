//! Which files a Vitest project takes for tests.

use super::projects::Origin;
use crate::basics::path;
use crate::settings::Governed;
use crate::settings::files::Mark;
use crate::snapshot::FileId;
use crate::suites::eval::Value;
use crate::suites::runners::Draft;
use crate::suites::runners::reader::{Reader, anchored, included, without_position};

pub(crate) const HAS_TESTS_IN_SOURCE: Mark = Mark("has tests in its source", has_tests_in_source);

const INCLUDE: &str = "**/*.{test,spec}.?(c|m)[jt]s?(x)";
const TYPE_INCLUDE: &str = "**/*.{test,spec}-d.?(c|m)[jt]s?(x)";
/// Besides `node_modules`, before version 4.
const OLD_EXCLUDE: [&str; 3] = ["**/dist/**", "**/cypress/**", "**/.{idea,git,cache,output,temp}/**"];

pub(super) fn collect(reader: &mut Reader, draft: &mut Draft, test: &Value, origin: Origin) {
    let (invocation, root) = (reader.invocation, draft.suite.root.clone());
    let by_option = invocation.settings("dir").pop();
    let dir = match (origin, by_option) {
        (Origin::Main, Some(dir)) => dir,
        // From version 5 on, an inline project may take the options of the main configuration.
        (Origin::Inline, Some(dir)) => Value::either([dir, test.get("dir")]),
        _ => test.get("dir"),
    };
    let (include, unreadable) = included(&test.get("include").list(), &[INCLUDE]);
    let (in_source, typed) = (test.get("includeSource").list(), test.at("typecheck.include").list());
    let checks_types = checks_types(reader, test);
    for (key, unreadable) in [
        ("include", unreadable || (checks_types && typed.unreadable)),
        ("includeSource", in_source.unreadable),
        ("dir", dir.list().unreadable),
    ] {
        if unreadable {
            reader.unreadable(draft, key, Governed::Tests);
        }
    }
    let mut typed_globs = typed.texts();
    typed_globs.extend((typed.defaults || typed.unreadable).then(|| TYPE_INCLUDE.into()));
    let by_option = if origin == Origin::Main { invocation.values("exclude") } else { Vec::new() };
    // A relative `dir` is from where Vitest starts.
    for dir in reader.folders(&dir, reader.folder(), &root) {
        let find = |include: &[String], exclude: &Value, by_option: &[String]| -> Vec<FileId> {
            let mut found = reader.glob(&anchored(&dir, &[include, &exclusions(reader, exclude, by_option)].concat()));
            reader.narrow(&mut found, &invocation.filters(), |filter, at| passes(reader, &dir, filter, at));
            found
        };
        draft.tests.extend(find(&include, &test.get("exclude"), &by_option));
        let sources = find(&in_source.texts(), &test.get("exclude"), &by_option);
        draft.tests.extend(sources.into_iter().filter(|&file| reader.files.has_mark(file, HAS_TESTS_IN_SOURCE)));
        if checks_types {
            draft.type_tests.extend(find(&typed_globs, &test.at("typecheck.exclude"), &[]));
        }
    }
    if !draft.type_tests.is_empty() {
        add_type_tests(reader, draft, test);
    }
}

fn has_tests_in_source(source: &[u8]) -> bool {
    memchr::memmem::find(source, b"import.meta.vitest").is_some()
}

/// The globs, each with its `!`, that surely exclude.
fn exclusions(reader: &Reader, setting: &Value, by_option: &[String]) -> Vec<String> {
    let list = setting.list();
    let mut globs = [&list.certain_texts(), by_option].concat();
    if list.surely_defaults && reader.major("vitest").is_some_and(|major| major < 4) {
        globs.extend(OLD_EXCLUDE.map(String::from));
    }
    // Excluding a folder excludes what is in it.
    let excluding = globs.iter().filter(|glob| !glob.starts_with(['!', '(']));
    excluding.flat_map(|glob| [format!("!{glob}"), format!("!{glob}/**")]).collect()
}

fn add_type_tests(reader: &Reader, draft: &mut Draft, test: &Value) {
    let (checked, only_typed): (Vec<_>, _) = draft.type_tests.iter().partition(|file| draft.tests.contains(file));
    draft.checked_tests.extend(checked);
    draft.type_tests = only_typed;
    draft.tests.extend(&draft.type_tests);
    let is_enabled = test.at("typecheck.enabled").truth() == Some(true) || reader.invocation.has("typecheck");
    if !is_enabled && !draft.suite.launch.args.iter().any(|arg| arg == "--typecheck") {
        draft.suite.launch.args.push("--typecheck".into());
    }
    reader.add_declared(draft, &["typescript", "vue-tsc"]);
    draft.suite.tooling.extend(reader.modules(draft, &test.at("typecheck.tsconfig")).0);
}

fn checks_types(reader: &Reader, test: &Value) -> bool {
    let in_a_script = reader.files.manifest(reader.folder()).is_some_and(|manifest| {
        let mut scripts = manifest.script_names().filter_map(|name| manifest.script(name));
        scripts.any(|script| script.contains("--typecheck") || script.contains("vitest typecheck"))
    });
    let invocation = reader.invocation;
    in_a_script || invocation.guessed || invocation.has("typecheck*") || test.at("typecheck.enabled").may_be_true()
}

/// A file argument is a case-blind part of the path, as written or as seen from the folder that is searched.
fn passes(reader: &Reader, dir: &str, filter: &str, path: &str) -> bool {
    let (filter, lowercase) = (without_position(filter), path.to_lowercase());
    let Some(located) = path::locate(reader.folder(), filter) else { return true };
    let from_dir = located.strip_prefix(dir).unwrap_or(&located).trim_start_matches('/');
    lowercase.contains(&filter.to_lowercase()) || lowercase.contains(&from_dir.to_lowercase())
}
