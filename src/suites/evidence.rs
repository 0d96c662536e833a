//! What makes a file look like a test, whether or not a runner is known to collect it.

use oxc_ast::ast::{Argument, Expression, Statement};

use crate::basics::path;
use crate::settings::files::{Files, Mark};
use crate::settings::roles;
use crate::snapshot::FileId;
use crate::syntax::{self, Dialect};

pub(super) const DECLARES_TESTS: Mark = Mark("declares tests", declares_tests);

const TEST_FOLDERS: [&str; 9] =
    ["test", "tests", "__test__", "__tests__", "spec", "specs", "e2e", "integration-tests", "cypress"];
/// Folders and files that tests use, and that hold none.
const HELPERS: [&str; 13] = [
    "helper",
    "helpers",
    "util",
    "utils",
    "support",
    "setup",
    "mock",
    "mocks",
    "stubs",
    "snapshots",
    "common",
    "config",
    "bench",
];
const FIXTURE_FOLDERS: [&str; 7] =
    ["fixture", "fixtures", "__fixtures__", "testdata", "template", "templates", "vendor"];
/// The last word of a test's name: `a.cy.ts`, `a_test.js`, `app.e2e-spec.ts`.
const NAME_ENDINGS: [&str; 6] = ["test", "tests", "spec", "specs", "cy", "e2e"];
const TEST_FUNCTIONS: [&str; 4] = ["test", "it", "describe", "suite"];

/// Strongest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Evidence {
    Name,
    /// It calls `test`, `it` or `describe` at its top level.
    Calls,
    Folder,
}

pub(crate) fn of(files: &Files, file: FileId) -> Option<Evidence> {
    let at = files.snapshot.path(file);
    if has_test_name(at) {
        Some(Evidence::Name)
    } else if path::has_stand_ins(at) {
        // No runner can be given such a path, and a mere hint must not stop every command.
        None
    } else if files.has_mark(file, DECLARES_TESTS) {
        Some(Evidence::Calls)
    } else {
        test_folder(at).filter(|folder| !is_helper(&at[folder.len()..])).map(|_| Evidence::Folder)
    }
}

pub(crate) fn has_test_name(at: &str) -> bool {
    let stem = path::file_name(at).rsplit_once('.').map_or("", |(stem, _)| stem);
    let is_ending = |(start, word): (&str, &str)| NAME_ENDINGS.contains(&word) && !start.ends_with("config");
    // `setup-tests.ts` and `run-tests.js` are about tests. In the singular, `a-test.js` is one.
    let ends_as_test = stem.rsplit_once('.').is_some_and(is_ending)
        || stem.rsplit_once(['-', '_']).is_some_and(|(_, word)| matches!(word, "test" | "spec"));
    roles::is_named_as_test(at) || (ends_as_test && !is_helper(stem.split(['.', '-', '_']).next().unwrap_or(stem)))
}

/// The outermost folder around a file that is named for tests.
pub(crate) fn test_folder(at: &str) -> Option<&str> {
    path::ancestors(at).filter(|folder| TEST_FOLDERS.contains(&path::file_name(folder))).last()
}

/// Whether a file is there for tests, by its place or its name: `test/db.js`, `__mocks__/a.js`, `vitest.config.ts`.
pub(crate) fn is_test_support(at: &str) -> bool {
    let first_word = path::file_name(at).split(['.', '-']).next().unwrap_or_default();
    test_folder(at).is_some()
        || at.contains("__mocks__/")
        || matches!(first_word, "jest" | "vitest" | "test" | "setupTests")
}

/// For a path from its test folder: `/helpers/db.js`, `/_server.js`, `/test-utils.ts`.
fn is_helper(inside: &str) -> bool {
    let name = path::file_name(inside);
    let is_one = |word: &str| HELPERS.contains(&word.trim_matches('_'));
    name.starts_with(['_', '.'])
        || path::parent(inside).split('/').any(is_one)
        || name.split(['.', '-']).take(2).any(is_one)
}

/// Whether a file is there to be tested on: it is in `test/fixtures`, or in a package under `fixtures` or `templates`.
pub(crate) fn is_fixture(files: &Files, at: &str) -> bool {
    let has_manifest = |folder| files.snapshot.find(&path::child(folder, "package.json")).is_some();
    path::ancestors(at).filter(|folder| FIXTURE_FOLDERS.contains(&path::file_name(folder))).any(|folder| {
        let is_data = path::file_name(folder).contains("fixture") && test_folder(folder).is_some();
        is_data || path::ancestors(at).take_while(|it| path::is_within(it, folder)).any(has_manifest)
    })
}

/// `test('a', …)`, `describe.each(rows)('a', …)` or `Deno.test('a', …)`, as a statement of the module.
fn declares_tests(bytes: &[u8]) -> bool {
    let text = String::from_utf8_lossy(bytes);
    // `import { test as setup } from '@playwright/test'`
    let aliases = text.split(" test as ").skip(1).filter_map(|rest| rest.split([' ', ',', '}']).next());
    let functions: Vec<_> = TEST_FUNCTIONS.into_iter().chain(aliases).collect();
    let names_one = |line: &str| {
        let callee =
            line.trim_start_matches('\u{feff}').trim_start().split_once(['(', '`']).map_or("", |(callee, _)| callee);
        callee.split(['.', ' ']).any(|word| functions.contains(&word)) && !callee.contains(['=', '/', '*'])
    };
    if !text.lines().any(names_one) {
        return false;
    }
    let is_test = |statement: &Statement<'_>| matches!(statement, Statement::ExpressionStatement(it) if is_test_call(&it.expression, &functions));
    let mut dialects = ["tsx", "ts"].into_iter().filter_map(Dialect::of_extension);
    // A file that does not parse may be a test all the same.
    dialects.find_map(|dialect| syntax::parse(bytes, dialect, |it| it.body.iter().any(is_test)).ok()).unwrap_or(true)
}

fn is_test_call(expression: &Expression<'_>, functions: &[&str]) -> bool {
    let call = match expression {
        Expression::AwaitExpression(it) => return is_test_call(&it.argument, functions),
        Expression::CallExpression(call) => call,
        _ => return false,
    };
    let is_body =
        |it: &Argument<'_>| matches!(it, Argument::ArrowFunctionExpression(_) | Argument::FunctionExpression(_));
    let mut callee = &call.callee;
    loop {
        callee = match callee {
            Expression::Identifier(it) => return functions.contains(&it.name.as_str()),
            // A regular expression has a `test` too, which takes no function.
            Expression::StaticMemberExpression(it) if it.property.name == "test" => {
                return call.arguments.iter().any(is_body);
            }
            Expression::StaticMemberExpression(it) => &it.object,
            Expression::CallExpression(it) => &it.callee,
            Expression::TaggedTemplateExpression(it) => &it.tag,
            _ => return false,
        };
    }
}
