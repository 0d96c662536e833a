//! What a program has besides the plain language. One theme at a time keeps the graph sparse enough for a miss to show.

use super::language::Kind;
use super::{decorators, escapes};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Theme {
    Plain,
    /// Instances and classes get to code that calls their methods without naming them.
    Escapes,
    /// The same, as props and children of JSX.
    Jsx,
    /// Modules import each other, directly and through `export *`, and tests enter at different ones.
    Cycles,
    /// Tests replace modules by factories that have only some of their exports.
    Mocks,
    /// Loads throw and log, and tests catch the one and spy on the other.
    Failures,
    Decorators,
    /// Under `experimentalDecorators`, where parameters have them too.
    LegacyDecorators,
    Processes,
    Folders,
}

/// Where the names come from that a template writes as `%{name}`. Any other is the package's.
const BUILT_IN_MODULES: [(&str, &[&str]); 5] = [
    ("node:child_process", &["exec", "execFile"]),
    ("node:fs", &["readdirSync"]),
    ("node:path", &["dirname", "join", "resolve"]),
    ("node:url", &["fileURLToPath"]),
    ("node:util", &["promisify"]),
];

/// The package `kit`, which ripple never sees. Only it names `hook`, `size`, `tag` and `limit`.
const PACKAGE: (&str, &str) = (
    "node_modules/kit/index.js",
    "const use = (it) => it.hook§() * 3 + it.size§;
exports.use = use;
exports.useOptions = (options) => use(options.store);
exports.useAll = (list) => list.reduce((sum, it) => sum * 3 + use(it), 0);
exports.useFactory = (make) => use(make());
exports.useClass = (Type) => use(new Type()) + Type.tag§() * 5 + Type.limit§;
exports.useGlobal = () => use(globalThis.shared);
exports.tag = (_, it) => use(it);
exports.createApp = () => { const all = []; return { add(it) { all.push(it); }, run: () => exports.useAll(all) }; };
exports.Base = class { describe() { return use(this) + this.constructor.tag§() * 5 + this.constructor.limit§; } };
exports.h = (type, props, ...children) => type({ ...props, children });
exports.Widget = ({ store, children }) => use(store ?? children[0]);
exports.loadFolder = async (folder) => {
  const all = [];
  for (const file of require('node:fs').readdirSync(folder)) all.push((await import(folder + '/' + file)).default());
  return all;
};
",
);

const LEGACY_TSCONFIG: (&str, &str) =
    ("tsconfig.json", "{ \"compilerOptions\": { \"target\": \"ES2022\", \"experimentalDecorators\": true } }\n");

impl Theme {
    pub const ALL: [Self; 10] = [
        Self::Plain,
        Self::Escapes,
        Self::Jsx,
        Self::Cycles,
        Self::Mocks,
        Self::Failures,
        Self::Decorators,
        Self::LegacyDecorators,
        Self::Processes,
        Self::Folders,
    ];

    /// Its own kinds, each of which needs only those before it.
    pub(super) fn kinds(self) -> &'static [Kind] {
        use escapes::{COMPONENT, INSTANCE, MAKER, SERVICE, SINK};
        match self {
            Self::Escapes => &[SERVICE, MAKER, INSTANCE, SINK],
            Self::Jsx => &[SERVICE, MAKER, INSTANCE, COMPONENT],
            Self::Decorators => &decorators::STANDARD,
            Self::LegacyDecorators => &decorators::LEGACY,
            _ => &[],
        }
    }

    /// The files that its programs need, and that no change touches.
    pub(super) fn fixed_files(self) -> &'static [(&'static str, &'static str)] {
        match self {
            Self::Escapes | Self::Jsx | Self::Folders => &[PACKAGE],
            Self::LegacyDecorators => &[LEGACY_TSCONFIG],
            _ => &[],
        }
    }
}

impl std::str::FromStr for Theme {
    type Err = ();

    fn from_str(name: &str) -> Result<Self, ()> {
        Self::ALL.into_iter().find(|theme| format!("{theme:?}") == name).ok_or(())
    }
}

pub(super) fn provider_of(name: &str) -> &'static str {
    BUILT_IN_MODULES.iter().find(|(_, names)| names.contains(&name)).map_or("kit", |(module, _)| module)
}
