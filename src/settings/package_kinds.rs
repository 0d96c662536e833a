//! What is known of some packages by their names.

use std::sync::LazyLock;

use rustc_hash::FxHashSet;

/// Packages that hold nothing but declarations, besides those under `@types/`.
const WITHOUT_CODE: [&str; 4] = ["csstype", "type-fest", "undici-types", "@standard-schema/spec"];

/// Linters, formatters, test tools and release tools, by the first word of their name or scope.
const CHECKERS: &str = "eslint prettier stylelint oxlint oxfmt biomejs neostandard xo markdownlint cspell knip \
    husky lefthook commitlint changesets lerna jest vitest mocha c8 nyc tsd tstyche arethetypeswrong publint typedoc";
const CHECKER_NAMES: [&str; 5] = ["lint-staged", "ts-jest", "typescript-eslint", "testing-library", "semantic-release"];

/// Libraries that only define their exports as they load. None patches a global or another package.
const WITHOUT_EFFECTS: &str = "lodash lodash-es ramda remeda es-toolkit deepmerge fast-deep-equal immer \
    date-fns date-fns-tz luxon ms big.js bignumber.js decimal.js uuid nanoid semver validator libphonenumber-js \
    zod valibot yup joi superstruct ajv @sinclair/typebox qs cookie mime mime-types yaml js-yaml json5 devalue papaparse \
    marked markdown-it diff magic-string minimatch micromatch picomatch pathe chalk picocolors kleur ansis strip-ansi \
    clsx classnames tailwind-merge class-variance-authority lucide-react react-icons @tabler/icons-react";

pub(crate) fn loads_without_effects(name: &str) -> bool {
    static NAMES: LazyLock<FxHashSet<&str>> = LazyLock::new(|| WITHOUT_EFFECTS.split(' ').collect());
    NAMES.contains(name)
}

pub(crate) fn holds_code(name: &str) -> bool {
    !name.starts_with("@types/") && !WITHOUT_CODE.contains(&name)
}

/// Whether a package is there to check or release the repository, and not to be run by its code.
pub(crate) fn only_checks(name: &str) -> bool {
    let owner = name.trim_start_matches('@').split('/').next().unwrap_or_default();
    CHECKER_NAMES.contains(&owner) || CHECKERS.split(' ').any(|word| owner.split('-').next() == Some(word))
}
