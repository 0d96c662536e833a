//! Turns source bytes into a syntax tree.
//!
//! Invariant: any input gives a tree or a [`SyntaxError`], within the limits in `limits.rs`. A stack
//! overflow would abort the process, so the tree is only lent to a closure that runs on a stack sized for it.

mod depth;
mod diagnostics;
pub(crate) mod limits;
mod meter;
mod panics;
#[cfg(test)]
mod tests;
mod text;
mod threads;

use std::cell::RefCell;
use std::sync::Mutex;

use oxc_allocator::Allocator;
use oxc_ast::ast::Program;
use oxc_parser::{ParseOptions, Parser};
use oxc_span::SourceType;

use limits::{Exceeded, MAX_SOURCE_BYTES, MAX_TREE_DEPTH};
pub(crate) use panics::unless_it_panics;
pub(crate) use threads::start_threads;

/// An arena that grew past this is given back instead of being kept for the next file.
const MAX_IDLE_ARENA_BYTES: usize = 16 << 20;

/// Sources larger than this are parsed one at a time, so that their trees do not add up.
const LARGE_SOURCE_BYTES: usize = 1 << 20;
static LARGE_SOURCE: Mutex<()> = Mutex::new(());

thread_local! {
    static ARENA: RefCell<Allocator> = RefCell::default();
}

/// The grammar that a file's extension asks for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Dialect {
    /// With JSX, as bundlers and Babel accept it.
    JavaScript,
    TypeScript,
    Tsx,
    /// A declaration file, in which `const a: T;` needs no `declare`.
    Declarations,
}

impl Dialect {
    pub(crate) fn of_path(path: &str) -> Option<Self> {
        let dot = path.bytes().rposition(|byte| byte == b'.')?;
        match Self::of_extension(&path[dot + 1..])? {
            Self::TypeScript if path[..dot].ends_with(".d") => Some(Self::Declarations),
            dialect => Some(dialect),
        }
    }

    pub(crate) fn of_extension(extension: &str) -> Option<Self> {
        match extension {
            "js" | "jsx" | "mjs" | "cjs" => Some(Self::JavaScript),
            "ts" | "mts" | "cts" => Some(Self::TypeScript),
            "tsx" => Some(Self::Tsx),
            _ => None,
        }
    }

    fn source_type(self) -> SourceType {
        let source_type = match self {
            Self::JavaScript => SourceType::jsx(),
            Self::TypeScript => SourceType::ts(),
            Self::Tsx => SourceType::tsx(),
            Self::Declarations => SourceType::d_ts(),
        };
        source_type.with_unambiguous(true)
    }
}

#[derive(Debug)]
pub(crate) struct SyntaxError {
    /// From 1. A problem with the whole file is on line 1.
    pub line: u32,
    pub message: String,
    /// It came from a panic, which may be the machine's doing and not the source's: do not cache it.
    pub is_panic: bool,
}

impl SyntaxError {
    fn at(text: &str, offset: usize, message: impl Into<String>) -> Self {
        Self { line: text::line_at(text, offset), message: message.into(), is_panic: false }
    }
}

/// Refuses a source by its length, for callers that know it before they have read the bytes.
pub(crate) fn check_size(bytes: u64) -> Result<(), SyntaxError> {
    if bytes <= MAX_SOURCE_BYTES as u64 {
        return Ok(());
    }
    Err(SyntaxError::at("", 0, Exceeded::Size.to_string()))
}

/// Parses `bytes` and hands the tree to `read`, which may recurse as deep as the tree goes.
/// Spans count in the tree's `source_text`, which has the same lines as `bytes` but may differ in length.
///
/// It is fastest on a thread with [`limits::THREAD_STACK_BYTES`] of stack; elsewhere it maps one for each call.
pub(crate) fn parse<T>(
    bytes: &[u8],
    dialect: Dialect,
    read: impl for<'a> FnOnce(&'a Program<'a>) -> T,
) -> Result<T, SyntaxError> {
    check_size(bytes.len() as u64)?;
    let text = text::decode(bytes)?;
    ARENA.with(|arena| {
        let is_nested = arena.try_borrow_mut().is_err();
        let _turn = (text.len() > LARGE_SOURCE_BYTES && !is_nested).then(|| LARGE_SOURCE.lock());
        let result = panics::catch(|| {
            let arena = arena.borrow();
            let (program, tokens) = on_stack(limits::stack_to_parse(text.len()), || tree(&arena, &text, dialect))?;
            // Each level takes a token, so only a long file needs measuring.
            on_stack(limits::stack_to_read(tokens), || {
                if tokens > MAX_TREE_DEPTH {
                    depth::check(program);
                }
                Ok(read(program))
            })
        });
        // Still borrowed if this call is inside another's `read`.
        match arena.try_borrow_mut() {
            Ok(mut arena) if arena.capacity() > MAX_IDLE_ARENA_BYTES => *arena = Allocator::default(),
            Ok(mut arena) => arena.reset(),
            Err(_) => {}
        }
        result.unwrap_or_else(|stop| {
            Err(SyntaxError { is_panic: stop.is_panic, ..SyntaxError::at(&text, stop.offset, stop.message) })
        })
    })
}

fn on_stack<T>(bytes: usize, work: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(bytes, bytes, work)
}

/// The tree and a bound on its number of tokens.
fn tree<'a>(arena: &'a Allocator, text: &'a str, dialect: Dialect) -> Result<(&'a Program<'a>, usize), SyntaxError> {
    let options = ParseOptions { allow_return_outside_function: true, preserve_parens: false, ..Default::default() };
    let attempt = |source_type| {
        let parser = Parser::new(arena, text, source_type).with_options(options).with_config(meter::Metered);
        let (parsed, tokens) = meter::run(text.len(), || parser.parse());
        match diagnostics::first_error(&parsed, text) {
            Some(error) => Err(error),
            None => Ok((&*arena.alloc(parsed.program), tokens)),
        }
    };
    // Without an import or export, only the path tells a module (`for await` at the top) from
    // CommonJS (`new.target` there), and the path is not known here.
    let guess = dialect.source_type();
    attempt(guess).or_else(|error| {
        attempt(guess.with_module(true)).or_else(|_| attempt(guess.with_commonjs(true))).map_err(|_| error)
    })
}
