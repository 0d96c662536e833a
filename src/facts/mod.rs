//! Reduces one file's bytes to [`Facts`]: its nodes, what they mention and what they do. It can hash the nodes too.
//!
//! Invariant: the result depends on the bytes, the [`Format`] and the [`Options`] alone. It is cached by
//! blob id and reused under any path in any commit, so anything learned from another file would go stale
//! unnoticed. Record the question here ("calls import 3") and let the linker answer it.

mod assets;
mod ast;
pub(crate) mod code;
mod components;
mod flows;
mod functions;
mod hash;
mod interface;
mod model;
mod name;
mod outline;
mod paths;
mod scan;
mod symbols;
mod tables;
#[cfg(test)]
mod tests;
mod ways;

use oxc_ast::ast::Program;
use oxc_semantic::SemanticBuilder;

pub(crate) use self::assets::Format;
pub(crate) use self::flows::*;
pub(crate) use self::functions::{Extent, Layer, Position};
pub(crate) use self::hash::NodeHash;
pub(crate) use self::model::*;
pub(crate) use self::name::{Name, name_is};
use self::outline::Outline;
pub(crate) use self::paths::*;
pub(crate) use self::symbols::{Symbols, symbol_of};
pub(crate) use self::tables::Facts;
use self::tables::Tables;
pub(crate) use self::ways::Way;
use crate::syntax::{self, Dialect, SyntaxError};

/// The settings that change what the facts say.
#[derive(Clone, Debug, Default, Hash)]
pub(crate) struct Options {
    pub pure: Vec<Name>,
    pub registrars: Vec<Name>,
    pub implicit_methods: Vec<Name>,
    pub module_loaders: Vec<Name>,
    pub injected_globals: Vec<Name>,
    /// Whether escapes are near, so that flows count their guesses.
    pub counts_guesses: bool,
    /// Whether to fill `call_arguments`.
    pub records_calls: bool,
}

/// Which parts of a [`Summary`] must be right. The work for the other may be left out.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Wanted {
    Facts,
    Hashes,
    Both,
}

pub(crate) struct Summary {
    /// In the form that [`Facts::decode`] reads.
    pub facts: Vec<u64>,
    /// By node.
    pub hashes: Vec<NodeHash>,
    /// The analysis panicked, which may be the machine's doing, so the result is not to be kept.
    pub is_transient: bool,
}

impl From<Tables> for Summary {
    fn from(mut tables: Tables) -> Self {
        tables.hashes.resize(tables.nodes.len(), NodeHash::default());
        let is_transient = tables.header.flags.contains(ModuleFlags::TRANSIENT);
        Self { facts: tables.encode(), hashes: tables.hashes, is_transient }
    }
}

pub(crate) fn analyze(bytes: &[u8], format: Format, options: &Options, wanted: Wanted) -> Summary {
    let format = if format == Format::NoExtension { Format::of_first_line(bytes) } else { format };
    let tables = match format {
        Format::Script(dialect) => analyze_script(bytes, dialect, options, Grain::Declarations, wanted),
        _ => assets::analyze(bytes, format, options),
    };
    tables.into()
}

/// The facts of a file past the size limit, which is not read. Data needs no reading to be depended on.
pub(crate) fn too_large(format: Format, error: &SyntaxError) -> Summary {
    match format {
        Format::Script(_) | Format::Stylesheet | Format::Component | Format::Mdx => assets::unparsed(error).into(),
        _ => analyze(&[], format, &Options::default(), Wanted::Both),
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Grain {
    Declarations,
    /// A script whose markup may use anything in it.
    OneNode,
    /// The scripts of a component. Only the lines from the first to the last of these run on load.
    Component(u32, u32),
}

fn analyze_script(bytes: &[u8], dialect: Dialect, options: &Options, grain: Grain, wanted: Wanted) -> Tables {
    let parse = |dialect| syntax::parse(bytes, dialect, |program| summarize(program, options, grain, wanted));
    parse(dialect).unwrap_or_else(|error| {
        let text = String::from_utf8_lossy(bytes);
        if dialect != Dialect::JavaScript || error.is_panic || !text.contains("@flow") && !text.contains("@noflow") {
            let mut tables = assets::unparsed(&error);
            tables.header.flags.set(ModuleFlags::NAMES_NOTHING, !text.contains(['"', '\'', '`']));
            return tables;
        }
        // Much of Flow is also TypeScript. The first annotation is a change, since the file then needs a compiler.
        let mut tables = parse(Dialect::Tsx).unwrap_or_else(|_| assets::spelled_script(&text));
        tables.hash_of(LocalId::INIT).whole ^= 1;
        tables
    })
}

fn summarize<'a>(program: &'a Program<'a>, options: &Options, grain: Grain, wanted: Wanted) -> Tables {
    let early_errors = if wanted == Wanted::Facts { 0 } else { early_errors(program) };
    let symbols = Symbols::bind(program);
    let mut outline = Outline::new(program, &symbols, options);
    outline.declare_module(program, grain, early_errors);
    outline.find_nested();
    if wanted != Wanted::Facts {
        outline.tables.hashes = hash::hash_nodes(&outline, None);
    }
    if wanted != Wanted::Hashes {
        scan::scan_nodes(&mut outline);
        interface::record_types(&mut outline, program);
        code::lower_nodes(&mut outline);
    }
    outline.finish()
}

/// The layers of each node of a script, in the order of the nodes. None if it does not parse.
pub(crate) fn layers(bytes: &[u8], format: Format, options: &Options) -> Vec<Layer> {
    let format = if format == Format::NoExtension { Format::of_first_line(bytes) } else { format };
    let Format::Script(dialect) = format else { return Vec::new() };
    let cut = syntax::parse(bytes, dialect, |program| {
        let (symbols, mut layers) = (Symbols::bind(program), functions::Layers::default());
        let mut outline = Outline::new(program, &symbols, options);
        outline.declare_module(program, Grain::Declarations, 0);
        outline.find_nested();
        hash::hash_nodes(&outline, Some(&mut layers));
        layers.all
    });
    cut.unwrap_or_default()
}

/// Only the hashes depend on them. It overwrites what [`Symbols::bind`] notes in the tree, so it must come first.
fn early_errors<'a>(program: &'a Program<'a>) -> usize {
    // In TypeScript the compiler reports them.
    let check = || SemanticBuilder::new().with_check_syntax_error(true).build(program).diagnostics.len();
    if program.source_type.is_javascript() { check() } else { 0 }
}
