//! What is known of the programs that scripts start, other than test runners.

pub(super) const MANAGERS: &str = "npm pnpm yarn bun";

/// They start the program that is named among their arguments.
pub(super) const WRAPPERS: &str = "c8 nyc istanbul npx pnpx bunx env cross-env cross-env-shell dotenv dotenv-cli dotenvx \
    env-cmd xvfb-run xvfb-maybe time timeout corepack exec command nice";

pub(super) const SHELLS: &str = "sh bash zsh dash";

/// They run a script of each workspace.
pub(super) const ORCHESTRATORS: &str = "turbo nx lerna wsrun lage rush moon ultra";

/// Their arguments name tasks, so `grunt mocha` need not start Mocha.
pub(super) const TASK_RUNNERS: &str = "make grunt gulp just task jake nps wireit hereby";

const SHELL_COMMANDS: &str = "echo printf true false : exit set unset test [ cd pushd popd pwd trap shift sleep wait date \
    ln mkdir touch chmod cat ls find grep sed awk tee head tail sort tar git mkdirp make-dir cpy cpx ncp copyfiles wait-on";

/// After the tests, these put back what was moved or made for them.
pub(super) const TIDIERS: &str = "rm cp mv rimraf del del-cli premove shx";

/// They alter the shell that runs the rest of the line.
pub(super) const STATEFUL: &str = ". source eval unset pushd popd trap ulimit umask alias";

/// They only reword the output that is piped to them.
pub(super) const FORMATTERS: &str = "tap-spec tap-min tap-dot tap-arc faucet";

pub(super) const LINTERS: &str = "eslint prettier biome oxlint oxfmt xo standard semistandard ts-standard neostandard tslint jshint \
    jscs stylelint markdownlint markdownlint-cli2 remark cspell dprint rome knip depcheck publint attw lint-staged \
    commitlint editorconfig-checker eclint lockfile-lint ls-lint sherif syncpack manypkg size-limit bundlesize \
    bundlewatch madge depcruise secretlint textlint npmPkgJsonLint installed-check ripple";

/// They check types, and write output unless they are told not to.
pub(super) const COMPILERS: &str = "tsc tsgo vue-tsc";

pub(super) const TYPE_CHECKERS: &str = "svelte-check flow tsd tstyche dtslint type-coverage api-extractor";

pub(super) const BUILDS: &str = "babel swc esbuild rollup rolldown webpack rspack rslib parcel tsup tsdown tshy unbuild microbundle \
    bunchee pkgroll zshy browserify terser uglifyjs vite next nuxt nuxi astro svelte-kit svelte-package ng-packagr \
    node-gyp prisma graphql-codegen relay-compiler sass postcss typedoc jsdoc patch-package husky";

pub(super) const COVERAGE_REPORTERS: &str = "codecov coveralls";

/// They measure the coverage of the program that they wrap.
pub(super) const COVERAGE_TOOLS: &str = "c8 nyc istanbul";

/// Subcommands that start no test, each with the programs that have it.
const SUBCOMMANDS: [(&str, &str); 5] = [
    ("install i ci add link pack audit dedupe rebuild prune build", MANAGERS),
    ("report check-coverage merge instrument", COVERAGE_TOOLS),
    ("install install-deps verify show-report merge-reports", "playwright cypress"),
    ("build lint", "ng nest react-scripts vue-cli-service storybook"),
    ("bench list init", "vitest"),
];

/// Words in a script's name that say what it is for: `lint:js`, `test-types`.
pub(super) const CHECK_NAMES: &str = "lint types typecheck tsc format prettier";
/// The same, unless the name also says `test`: `test:build` may test the build.
pub(super) const BUILD_NAMES: &str = "build compile transpile bundle clean generate gen codegen prepare setup docs";

/// Words in the name of a script that runs tests: `test:smoke`, `e2e`.
pub(crate) const TEST_WORDS: [&str; 6] = ["test", "tests", "e2e", "spec", "smoke", "integration"];

pub(crate) fn words_of_name(name: &str) -> impl Iterator<Item = &str> {
    name.split([':', '-', '_', '.'])
}

/// Whether a script's name has a word of the list.
pub(super) fn says(name: &str, list: &str) -> bool {
    words_of_name(name).any(|word| is_among(word, list))
}

pub(super) fn is_among(word: &str, list: &str) -> bool {
    list.split_whitespace().any(|known| known == word)
}

/// Whether a script or a task is named as one that lints or checks types, and builds nothing.
pub(crate) fn names_check(name: &str) -> bool {
    says(name, CHECK_NAMES) && !says(name, BUILD_NAMES)
}

/// Whether a script's name says that it runs no tests. `is_part_of_chore`: such a script starts it.
pub(super) fn is_chore_name(name: &str, is_part_of_chore: bool) -> bool {
    says(name, CHECK_NAMES)
        || name.starts_with("pre")
        || ((says(name, BUILD_NAMES) || is_part_of_chore) && !name.contains("test"))
}

/// Whether a command only lints, checks types, builds or tidies up.
pub(super) fn is_chore(program: &str, args: &[String]) -> bool {
    let is_subcommand = |(names, programs): &(&str, &str)| {
        is_among(program, programs) && args.first().is_some_and(|first| is_among(first, names))
    };
    // `find . -name '*.js' -exec node {} +`
    let starts_another = args.iter().any(|arg| arg.starts_with("-exec"));
    let lists = [SHELL_COMMANDS, TIDIERS, FORMATTERS, LINTERS, COMPILERS, TYPE_CHECKERS, BUILDS, COVERAGE_REPORTERS];
    (lists.iter().any(|list| is_among(program, list)) && !starts_another) || SUBCOMMANDS.iter().any(is_subcommand)
}
