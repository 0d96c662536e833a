//! What a file's name alone says about it.

use std::sync::LazyLock;

use rustc_hash::FxHashSet;

use crate::basics::path::{self, is_installed};
use crate::snapshot::{FileId, FileKind, Snapshot};
use crate::syntax::Dialect;

/// Each with the package manager that writes it.
pub(crate) const LOCKFILES: [(&str, &str); 6] = [
    ("package-lock.json", "npm"),
    ("npm-shrinkwrap.json", "npm"),
    ("pnpm-lock.yaml", "pnpm"),
    ("yarn.lock", "yarn"),
    ("bun.lock", "bun"),
    ("bun.lockb", "bun"),
];

/// `a.d.ts`, and `a.d.css.ts`, which declares a file of another kind.
pub(crate) fn is_declaration(path: &str) -> bool {
    if !path.contains(".d.") {
        return false;
    }
    let mut parts = path::file_name(path).rsplit('.');
    matches!(parts.next(), Some("ts" | "mts" | "cts"))
        && match (parts.next(), parts.next(), parts.next()) {
            (Some("d"), Some(_), _) => true,
            (Some(kind), Some("d"), Some(_)) => {
                matches!(kind, "css" | "scss" | "json" | "html" | "svg" | "vue" | "svelte")
            }
            _ => false,
        }
}

/// A file of code that runs.
pub(crate) fn is_script(snapshot: &Snapshot, file: FileId) -> bool {
    let at = snapshot.path(file);
    Dialect::of_extension(path::extension(at)).is_some()
        && matches!(snapshot.kind(file), FileKind::Regular | FileKind::Executable)
        && !is_declaration(at)
}

pub(crate) fn is_own_script(snapshot: &Snapshot, file: FileId) -> bool {
    is_script(snapshot, file) && !is_installed(snapshot.path(file))
}

/// The repository's own scripts in `folder`, at any depth.
pub(crate) fn scripts_under<'a>(snapshot: &'a Snapshot, folder: &str) -> impl Iterator<Item = FileId> + use<'a> {
    snapshot.under(folder).filter(|&file| is_own_script(snapshot, file))
}

pub(crate) fn is_named_as_test(path: &str) -> bool {
    let name = path::file_name(path);
    name.contains(".test.") || name.contains(".spec.") || is_type_test(name)
}

pub(crate) fn is_type_test(path: &str) -> bool {
    let name = path::file_name(path);
    name.contains(".test-d.") || name.contains(".spec-d.")
}

fn lies_in(path: &str, folders: &[&str]) -> bool {
    path::ancestors(path).any(|folder| folders.contains(&path::file_name(folder)))
}

/// The files of CI, of releases, of editors and of coding agents.
pub(crate) fn is_housekeeping(path: &str) -> bool {
    const FOLDERS: [&str; 11] = [
        ".github",
        ".changeset",
        ".changes",
        ".vscode",
        ".idea",
        ".zed",
        ".husky",
        ".devcontainer",
        ".cursor",
        ".claude",
        ".agents",
    ];
    lies_in(path, &FOLDERS)
}

/// Files that affect no test unless code reads them.
pub(crate) fn is_inert(path: &str) -> bool {
    const PROSE_FOLDERS: [&str; 4] = ["docs", "doc", "documentation", "wiki"];
    path.starts_with("docs/")
        || is_housekeeping(path)
        || (lies_in(path, &PROSE_FOLDERS) && is_prose(path))
        || is_declaration(path)
        // The declarations of a package, as API Extractor lists them.
        || path.ends_with(".api.md")
        || is_boilerplate(path::file_name(path))
        || is_tool_setting(path::file_name(path))
}

fn is_prose(path: &str) -> bool {
    matches!(&*path::extension(path).to_ascii_lowercase(), "" | "md" | "markdown" | "txt" | "rst")
}

fn is_boilerplate(name: &str) -> bool {
    const LEGAL: [&str; 8] =
        ["license", "licence", "licenses", "unlicense", "notice", "notices", "copying", "thirdpartynotices"];
    let lowercase = name.to_ascii_lowercase();
    let first_word = lowercase.split(['.', '-', '_']).next().unwrap_or_default();
    let is_licence_name = matches!(path::extension(&lowercase), "mit" | "apache" | "bsd" | "lesser" | "0");
    (LEGAL.contains(&first_word) && (is_prose(name) || is_licence_name))
        || (matches!(first_word, "readme" | "changelog") && is_prose(name))
        || matches!(name, "History.md" | "HISTORY.md" | "Changes.md" | "CHANGES.md" | "RELEASE_NOTES.md")
        || (lowercase.starts_with("third") && lowercase.contains("notice") && is_prose(name))
}

/// Settings of git, editors, formatters and linters.
fn is_tool_setting(name: &str) -> bool {
    const NAMES: &str = ".editorconfig .gitignore .gitattributes .gitkeep .git-blame-ignore-revs .mailmap \
        .prettierignore .eslintignore .stylelintignore .markdownlintignore .oxlintignore .jshintignore \
        CODEOWNERS sonar-project.properties";
    const STEMS: &str = ".prettierrc prettier.config .eslintrc eslint.config .stylelintrc stylelint.config .oxlintrc \
        oxlint.config .oxfmtrc oxfmt.config .markdownlint .markdownlint-cli2 .markdownlintrc .jshintrc .lintstagedrc \
        lint-staged.config .commitlintrc commitlint.config .editorconfig-checker \
        .jscsrc .remarkrc .textlintrc .secretlintrc .ls-lint .knip knip.config cspell.config .huskyrc lefthook .lefthook \
        renovate .renovaterc codecov .codecov .coderabbit .releaserc release-please-config .release-please-manifest";
    let stem = name.rsplit_once('.').map_or(name, |(stem, _)| stem);
    let is_json = matches!(path::extension(name), "json" | "jsonc");
    // It is asked of whole folders.
    static KNOWN: LazyLock<[FxHashSet<&str>; 2]> = LazyLock::new(|| [NAMES, STEMS].map(|it| it.split(' ').collect()));
    let [names, stems] = &*KNOWN;
    names.contains(name)
        || stems.contains(name)
        || stems.contains(stem)
        || (is_json && matches!(stem, "biome" | "dprint" | ".dprint" | "tslint" | "cspell" | ".cspell"))
        || (is_json && matches!(stem, "knip" | "api-extractor" | "jsr" | "lerna" | "typedoc"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_listed_kinds_of_file_are_inert() {
        for path in ["LICENSE-MIT", "a/README.md", "docs/a.png", ".prettierrc", "eslint.config.js", "a/b.d.mts"] {
            assert!(is_inert(path), "{path}");
        }
        assert!(["History.md", "etc/a.api.md", "knip.json"].into_iter().all(is_inert));
        assert!(!["data/history.md", "CONTRIBUTING.md", "knip.ts"].into_iter().any(is_inert));
        for path in ["LICENSE.js", "AGENTS.md", "src/docs/a.ts", "readme.ts", "a.d.test.ts", ".gitmodules", "d.ts"] {
            assert!(!is_inert(path), "{path}");
        }
    }
}
