//! What is known of some packages by their names.

/// Packages that hold nothing but declarations, besides those under `@types/`.
const WITHOUT_CODE: [&str; 4] = ["csstype", "type-fest", "undici-types", "@standard-schema/spec"];

/// Linters, formatters, test tools and release tools, by the first word of their name or scope.
const CHECKERS: &str = "eslint prettier stylelint oxlint oxfmt biomejs neostandard xo markdownlint cspell knip \
    husky lefthook commitlint changesets lerna jest vitest mocha c8 nyc tsd tstyche arethetypeswrong publint typedoc";
const CHECKER_NAMES: [&str; 5] = ["lint-staged", "ts-jest", "typescript-eslint", "testing-library", "semantic-release"];

pub(crate) fn holds_code(name: &str) -> bool {
    !name.starts_with("@types/") && !WITHOUT_CODE.contains(&name)
}

/// Whether a package is there to check or release the repository, and not to be run by its code.
pub(crate) fn only_checks(name: &str) -> bool {
    let owner = name.trim_start_matches('@').split('/').next().unwrap_or_default();
    CHECKER_NAMES.contains(&owner) || CHECKERS.split(' ').any(|word| owner.split('-').next() == Some(word))
}
