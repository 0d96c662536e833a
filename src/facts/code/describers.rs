//! Functions of well-known packages that only wrap or describe what they are given, so that calling one on load is no effect.

use crate::facts::{Name, name_is};

/// What a call of such a function gives.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Gives {
    /// A primitive.
    Text,
    /// An object of its own. Calling that, or a method of it, may do anything.
    Wrapper,
    /// An object whose methods give more of the same, as in `z.string().min(1)`.
    Builder,
}

pub(crate) struct Describer {
    /// Each stands for its subpaths too.
    packages: &'static str,
    /// `*` is any that does not [act](acts).
    functions: &'static str,
    pub gives: Gives,
}

const fn row(packages: &'static str, functions: &'static str, gives: Gives) -> Describer {
    Describer { packages, functions, gives }
}

/// The row that a JSX element counts under.
pub(crate) const ELEMENTS: u32 = 0;

pub(crate) const DESCRIBERS: [Describer; 20] = [
    row("react preact", "memo forwardRef createContext lazy createElement createRef cache h", Gives::Wrapper),
    row("vue", "defineComponent defineAsyncComponent", Gives::Wrapper),
    row("pinia", "defineStore", Gives::Wrapper),
    row("jotai", "atom", Gives::Wrapper),
    row("mobx-react mobx-react-lite", "observer", Gives::Wrapper),
    row("react-redux", "connect", Gives::Builder),
    row("reselect @reduxjs/toolkit", "createSelector createAction createAsyncThunk", Gives::Wrapper),
    row("class-variance-authority tailwind-variants", "cva tv", Gives::Wrapper),
    row("lodash lodash-es", "memoize debounce throttle once", Gives::Wrapper),
    row("lodash/memoize lodash/debounce lodash/throttle lodash.debounce lodash.throttle", "default", Gives::Wrapper),
    row("memoize-one debug", "default", Gives::Wrapper),
    row("util", "promisify deprecate", Gives::Wrapper),
    row("path", "join resolve dirname basename extname relative normalize", Gives::Text),
    row("fs", "existsSync", Gives::Text),
    row("url", "fileURLToPath", Gives::Text),
    row("os", "platform arch homedir tmpdir", Gives::Text),
    row("clsx classnames ms", "default clsx", Gives::Text),
    row("zod valibot yup joi superstruct @sinclair/typebox", "*", Gives::Builder),
    row("styled-components @emotion/styled @emotion/react", "default styled css keyframes", Gives::Builder),
    row("@mui/material @mui/system", "styled", Gives::Builder),
];
// A set of rows is kept as the bits of a word.
const _: () = assert!(DESCRIBERS.len() <= u64::BITS as usize);

/// The members of a builder that run what it holds, or change what its package shares.
const ACTING: &str = "parse parseAsync safeParse safeParseAsync spa decode encode safeDecode safeEncode validate \
    validateSync validateAsync isValid isValidSync cast assert attempt is create mask apply implement register meta \
    registry globalRegistry config setErrorMap setLocale addMethod defaults setGlobalConfig setGlobalMessage \
    setSchemaMessage setSpecificMessage FormatRegistry TypeRegistry TypeSystem Value TypeCompiler prototype";

fn has(words: &str, name: Name) -> bool {
    words.split(' ').any(|word| Name::of(word) == name)
}

pub(crate) fn acts(member: Name) -> bool {
    has(ACTING, member)
}

/// Whether loading a package changes nothing that other code can see.
pub(crate) fn loads_quietly(specifier: &str) -> bool {
    DESCRIBERS.iter().any(|row| row.packages.split(' ').any(|package| package == specifier))
}

impl Describer {
    pub(crate) fn is_of(&self, specifier: &str) -> bool {
        let specifier = specifier.strip_prefix("node:").unwrap_or(specifier).as_bytes();
        let packages = self.packages.as_bytes().split(|&byte| byte == b' ');
        let rests = packages.filter_map(|package| specifier.strip_prefix(package));
        { rests }.any(|rest| rest.is_empty() || rest.starts_with(b"/"))
    }
}

/// The row for a call of `path`, which is read from what `specifier` names.
pub(super) fn find(specifier: &str, path: &[Name]) -> Option<u32> {
    let describes = |row: &Describer| match (row.functions, row.gives) {
        ("*", _) => !path.iter().copied().any(acts),
        // `styled.div`
        (functions, Gives::Builder) => has(functions, path.first().copied().unwrap_or(Name::DEFAULT)),
        // `React.memo`
        (functions, _) => match *path {
            [] => has(functions, Name::DEFAULT),
            [name] | [Name::DEFAULT, name] => has(functions, name),
            // `path.posix.join`
            [.., flavour, name] => path.len() <= 3 && name_is!(flavour, "posix" | "win32") && has(functions, name),
        },
    };
    DESCRIBERS.iter().position(|row| row.is_of(specifier) && describes(row)).map(|row| row as u32)
}
