//! Stops the parser once it has recursed, backtracked or allocated too much.
//!
//! oxc has no such limits, and a scan beforehand cannot stand in for them: without parsing, it cannot tell
//! brackets from the text of a regular expression or of JSX. But the lexer takes its table of token
//! handlers from its configuration, so this one's table counts each token and then calls oxc's own handler.

#![expect(unsafe_code, reason = "it wraps the lexer's token handlers")]

use std::cell::Cell;
use std::mem::offset_of;
use std::ops::Index;

use oxc_parser::Kind;
use oxc_parser::config::{LexerConfig, NoTokensLexerConfig, ParserConfig};
use oxc_parser::lexer::Lexer;

use super::ARENA;
use super::limits::{Exceeded, MAX_PARSER_STACK_BYTES, MAX_PASSES, MAX_TREE_BYTES, SPARE_PASS_BYTES};
use super::panics::stop;

/// How far the lexer moves between the checks that are too dear for each token.
const AUDIT_BYTES: usize = 4096;

/// The parser copies the lexer's errors each time that it tries an arrow function.
const MAX_LEXER_ERRORS: usize = 100;

struct Meter {
    source_bytes: Cell<usize>,
    /// The bytes after the start of the last token.
    remaining: Cell<usize>,
    /// Bytes moved over, forwards and back.
    travelled: Cell<usize>,
    next_audit: Cell<usize>,
    tokens: Cell<usize>,
    /// The stack grows down on every platform that `stacker` supports.
    lowest_address: Cell<usize>,
}

thread_local! {
    static METER: Meter = const {
        Meter {
            source_bytes: Cell::new(0),
            remaining: Cell::new(0),
            travelled: Cell::new(0),
            next_audit: Cell::new(0),
            tokens: Cell::new(0),
            lowest_address: Cell::new(0),
        }
    };
}

/// Runs a parser configured with [`Metered`]. Also gives the number of tokens that it read.
pub(super) fn run<T>(source_bytes: usize, parse: impl FnOnce() -> T) -> (T, usize) {
    METER.with(|meter| {
        meter.source_bytes.set(source_bytes);
        meter.remaining.set(source_bytes);
        meter.travelled.set(0);
        meter.next_audit.set(AUDIT_BYTES);
        meter.tokens.set(0);
        meter.lowest_address.set(stack_address().saturating_sub(MAX_PARSER_STACK_BYTES));
    });
    let parsed = parse();
    (parsed, METER.with(|meter| meter.tokens.get()))
}

#[inline(always)]
fn stack_address() -> usize {
    let marker = 0u8;
    (&raw const marker).addr()
}

impl Meter {
    /// Whether an audit is due.
    #[inline(always)]
    fn count(&self, remaining: usize) -> bool {
        let travelled = self.travelled.get() + self.remaining.replace(remaining).abs_diff(remaining);
        self.travelled.set(travelled);
        self.tokens.set(self.tokens.get() + 1);
        travelled > self.next_audit.get() || stack_address() < self.lowest_address.get()
    }

    #[cold]
    #[inline(never)]
    fn audit(&self, lexer_errors: usize) {
        let offset = self.source_bytes.get() - self.remaining.get();
        if stack_address() < self.lowest_address.get() {
            stop(offset, Exceeded::Nesting);
        }
        // A pass goes there and back.
        if self.travelled.get() / 2 > self.source_bytes.get() * MAX_PASSES + SPARE_PASS_BYTES {
            stop(offset, Exceeded::Backtracking);
        }
        if ARENA.with_borrow(|arena| arena.used_bytes()) > MAX_TREE_BYTES {
            stop(offset, Exceeded::Memory);
        }
        if lexer_errors > MAX_LEXER_ERRORS {
            stop(offset, "too many invalid tokens");
        }
        self.next_audit.set(self.travelled.get() + AUDIT_BYTES);
    }
}

/// oxc's default configuration, with the meter. It is also its own table of handlers.
#[derive(Clone, Copy, Default)]
pub(super) struct Metered;

type Handler = unsafe fn(&mut Lexer<'_, Metered>) -> Kind;
type PlainLexer<'a> = Lexer<'a, NoTokensLexerConfig>;

impl ParserConfig for Metered {
    type LexerConfig = Self;

    fn lexer_config(&self) -> Self {
        Self
    }
}

impl LexerConfig for Metered {
    type ByteHandlers = Self;
    const TOKENS_METHOD_IS_STATIC: bool = true;

    #[inline(always)]
    fn tokens(&self) -> bool {
        false
    }

    #[inline(always)]
    fn byte_handlers(&self) -> &Self {
        self
    }
}

impl Index<usize> for Metered {
    type Output = Handler;

    #[inline(always)]
    fn index(&self, _: usize) -> &Handler {
        &(handle_token as Handler)
    }
}

/// # Safety
/// As for oxc's handlers: the lexer is not at the end of the source.
#[inline(always)]
unsafe fn handle_token(lexer: &mut Lexer<'_, Metered>) -> Kind {
    let rest = lexer.remaining().as_bytes();
    if METER.with(|meter| meter.count(rest.len())) {
        METER.with(|meter| meter.audit(lexer.errors().len()));
    }
    let handler = NoTokensLexerConfig.byte_handlers()[usize::from(rest[0])];
    // SAFETY: the handler is the one for the next byte. The two lexers are one struct whose only use of
    // its parameter is a field of no size, so the compiler lays them out alike. The language does not
    // promise that, hence the assertions below and the exact version of oxc_parser in Cargo.toml.
    unsafe { handler(&mut *std::ptr::from_mut(lexer).cast::<PlainLexer>()) }
}

const _: () = {
    assert!(size_of::<Metered>() == 0 && size_of::<NoTokensLexerConfig>() == 0);
    assert!(size_of::<Lexer<Metered>>() == size_of::<PlainLexer>());
    assert!(align_of::<Lexer<Metered>>() == align_of::<PlainLexer>());
    assert!(offset_of!(Lexer<Metered>, escaped_strings) == offset_of!(PlainLexer, escaped_strings));
    assert!(offset_of!(Lexer<Metered>, escaped_templates) == offset_of!(PlainLexer, escaped_templates));
};
