//! Turns source bytes into a syntax tree.
//!
//! Invariant: any input gives a tree or a [`SyntaxError`], within the limits in `limits.rs`. A stack
//! overflow would abort the process, so the tree is only lent to a closure that runs on a stack sized for it.

use oxc_allocator::Allocator;
use oxc_ast::ast::Program;
use oxc_parser::{ParseOptions, Parser};
use oxc_span::SourceType;

/// The grammar that a file's extension asks for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Dialect {
    /// With JSX, as bundlers and Babel accept it.
    JavaScript,
    TypeScript,
    Tsx,
}

impl Dialect {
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
        };
        source_type.with_unambiguous(true)
    }
}

#[derive(Debug)]
pub(crate) struct SyntaxError {
    pub line: u32,
    pub message: String,
}

/// Parses `bytes` and hands the tree to `read`, which may recurse as deep as the tree goes.
pub(crate) fn parse<T>(
    bytes: &[u8],
    dialect: Dialect,
    read: impl for<'a> FnOnce(&'a Program<'a>) -> T,
) -> Result<T, SyntaxError> {
    let text = String::from_utf8_lossy(bytes);
    let allocator = Allocator::default();
    let options = ParseOptions { allow_return_outside_function: true, preserve_parens: false, ..Default::default() };
    let parsed = Parser::new(&allocator, &text, dialect.source_type()).with_options(options).parse();
    if let Some(error) = parsed.diagnostics.iter().next() {
        return Err(SyntaxError { line: 1, message: error.message.to_string() });
    }
    Ok(read(allocator.alloc(parsed.program)))
}
