//! The rows that say which paths a module's code makes, and what it does with them.

use bytemuck::{Pod, Zeroable};

use super::model::byte_enum;
use super::{ImportId, LocalId, Name, Ref, Text};

/// Stands for an unknown part of a string.
pub(crate) const HOLE: char = '\0';

byte_enum! {
    /// From the least that is done with a file to the most.
    PathUse {
        /// `writeFileSync(path, text)`, `mkdirSync(path)`: it matters only which folders there are.
        WRITTEN = 0,
        /// `expect(file).toBe('a/b.json')`: at most one file matters.
        NAMED = 1,
        /// `existsSync(path)`: the same, or if a part is unknown, which files there are.
        PROBED = 2,
        /// `readdirSync(path)`.
        LISTED = 3,
        /// `readFileSync(path)`: only bytes matter.
        READ = 4,
        /// `return path`, `export const CLI = path`: whoever gets it may run it.
        HELD = 5,
        /// `build({ entry: path })`: the callee may run it.
        PASSED = 6,
        /// `require(path)`, `new Worker(path)`.
        LOADED = 7,
        /// `spawn('node', [path])`. The value is a command line.
        STARTED = 8,
    }
}

byte_enum! {
    /// What says that a string is a path, besides its text.
    Evidence {
        NONE = 0,
        /// `plugin('routes')`, where `plugin` is a package's: it may look beside its caller.
        GIVEN_TO_PACKAGE = 1,
        /// `join(base, 'routes')`, `{ directory: 'routes' }`.
        MADE_AS_PATH = 2,
        /// `process.chdir(path)`.
        ENTERED = 3,
    }
}

/// A string that may name files. One that can be any of a few has a row for each.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct PathValue {
    pub node: LocalId,
    pub line: u32,
    pub(super) pieces_start: u32,
    pub(super) pieces_end: u32,
    /// Where the file is parsed as JSON and only used by its keys, one of those. Each has a row.
    pub key: Name,
    pub usage: PathUse,
    pub evidence: Evidence,
    /// 1 where it is the node's own value, or all that its function returns.
    pub(super) defines_node: u16,
}

impl PathValue {
    pub(crate) fn used_as(self, usage: PathUse) -> Self {
        Self { usage, ..self }
    }

    pub(crate) fn defines(&self, node: LocalId) -> bool {
        self.defines_node != 0 && self.node == node
    }
}

/// What a call of a module-level function passes at one position, or in one property there.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct CallArgument {
    pub node: LocalId,
    pub callee: Ref,
    /// The same for all the rows of one call.
    pub call: u32,
    pub position: u32,
    pub key: Name,
    /// Of the module's paths.
    pub path: u32,
}

/// A part of a string.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Piece<'a> {
    Text(&'a str),
    Unknown,
    /// `__filename`.
    OwnFile,
    /// `process.cwd()`.
    WorkingFolder,
    /// `os.tmpdir()`: outside the repository.
    Elsewhere,
    /// What follows replaces the last name so far, as in `new URL('b', 'x/a')`.
    Beside,
    /// `ROOT` or `paths.root`, of another module.
    Imported(ImportId, Name),
    /// The argument at this position of the node's own function, or a property of it.
    Parameter(u8, Name),
}

/// A [`Piece`] as plain bytes.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct StoredPiece([u32; 3]);

impl StoredPiece {
    pub(super) fn new(piece: Piece<'_>, store: impl FnOnce(&str) -> Text) -> Self {
        Self(match piece {
            Piece::Text(text) => {
                let Text { start, end } = store(text);
                [0, start, end]
            }
            Piece::Unknown => [1, 0, 0],
            Piece::OwnFile => [2, 0, 0],
            Piece::WorkingFolder => [3, 0, 0],
            Piece::Elsewhere => [4, 0, 0],
            Piece::Beside => [5, 0, 0],
            Piece::Imported(import, member) => [6, import.index() as u32, member.bits()],
            Piece::Parameter(position, key) => [7, position.into(), key.bits()],
        })
    }

    pub(super) fn read<'a>(self, text: impl FnOnce(Text) -> &'a str) -> Piece<'a> {
        match self.0 {
            [0, start, end] => Piece::Text(text(Text { start, end })),
            [2, ..] => Piece::OwnFile,
            [3, ..] => Piece::WorkingFolder,
            [4, ..] => Piece::Elsewhere,
            [5, ..] => Piece::Beside,
            [6, import, member] => Piece::Imported(ImportId::new(import as usize), Name::from_bits(member)),
            [7, position, key] => Piece::Parameter(position as u8, Name::from_bits(key)),
            _ => Piece::Unknown,
        }
    }
}

/// Whether a word without a slash looks like a file's name.
pub(super) fn has_file_extension(text: &str) -> bool {
    let Some(dot) = text.bytes().rposition(|byte| byte == b'.') else { return false };
    let (stem, extension) = (&text[..dot], &text[dot + 1..]);
    let is_data = matches!(extension, "txt" | "md" | "csv" | "xml" | "sql" | "env" | "svg" | "png" | "wasm" | "proto");
    is_data || !stem.is_empty() && super::Format::of_extension(extension) != super::Format::Other
}

/// The programs that run the script which they are given.
pub(crate) fn is_runtime(program: &str) -> bool {
    matches!(program, "node" | "tsx" | "ts-node" | "bun" | "deno" | "vite-node" | "babel-node" | "jiti" | "sh" | "bash")
}

/// The programs that run the scripts of a `package.json`, and the commands of its packages.
pub(crate) fn is_package_manager(program: &str) -> bool {
    matches!(program, "npm" | "pnpm" | "yarn" | "bun" | "npx" | "pnpx" | "bunx" | "turbo" | "lerna" | "nx")
        || matches!(program, "run-s" | "run-p" | "npm-run-all" | "--run")
}
