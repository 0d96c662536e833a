//! What governs a whole file: its directives and pragma comments.

use oxc_ast::ast::Program;

use crate::facts::outline::Outline;
use crate::facts::{Evidence, LocalId, ModuleFlags, PathUse, Piece, RequestFlags, RequestKind};

const PRAGMAS: [&str; 3] = ["@jsx", "@vitest-environment", "@jest-environment"];

impl<'a> Outline<'a> {
    pub(in crate::facts) fn declare_preamble(&mut self, program: &'a Program<'a>, early_errors: usize) {
        for directive in &program.directives {
            self.mark(LocalId::INIT, &directive.directive);
        }
        // A redeclared name parses, and then fails the load.
        if early_errors > 0 {
            self.mark(LocalId::INIT, &format!("{early_errors} early errors"));
        }
        let mut preamble_end = program.hashbang.as_ref().map_or(0, |it| it.span.end);
        for (index, comment) in program.comments.iter().enumerate() {
            let before = &self.source[preamble_end as usize..comment.span.start as usize];
            let is_above_code = before.trim_start_matches('\u{feff}').trim_start().is_empty();
            if is_above_code {
                preamble_end = comment.span.end;
            }
            let mut rest = comment.content_span().source_text(self.source);
            while let Some(at) = memchr::memchr(b'@', rest.as_bytes()) {
                if PRAGMAS.iter().any(|pragma| rest[at..].starts_with(pragma)) {
                    // TypeScript heeds only the block comments above the code, and Jest only the first. Others heed any.
                    let is_heeded_by_all =
                        is_above_code && comment.is_block() && (index == 0 || !rest[at..].starts_with("@jest"));
                    if !is_heeded_by_all && !rest[at..].starts_with("@vitest") {
                        self.mark(LocalId::INIT, "may be ignored");
                    }
                    self.declare_pragma(&rest[at..], comment.span.start, is_heeded_by_all);
                }
                rest = &rest[at + 1..];
            }
        }
    }

    /// `text` runs from the pragma to the end of its comment.
    fn declare_pragma(&mut self, text: &str, at: u32, is_heeded_by_all: bool) {
        let mut words = text.split_whitespace().filter(|word| *word != "*");
        let (pragma, value) = (words.next().unwrap_or_default(), words.next().unwrap_or_default());
        self.mark(LocalId::INIT, pragma);
        self.mark(LocalId::INIT, value);
        match pragma {
            "@jsx" => self.tables.header.jsx_factory = self.tables.text(value),
            "@jsxFrag" => self.tables.header.jsx_fragment = self.tables.text(value),
            "@jsxImportSource" => {
                self.tables.header.jsx_import_source = self.tables.text(value);
                self.tables.header.flags.set(ModuleFlags::REPLACES_JSX_SOURCE, is_heeded_by_all);
            }
            "@vitest-environment" | "@jest-environment" if !value.is_empty() => {
                let prefixed = format!("{}-{value}", &pragma[1..]);
                let names = [Some(value).filter(|it| *it != "node"), Some(&*prefixed).filter(|_| !value.contains('/'))];
                for name in names.into_iter().flatten() {
                    self.request(name, RequestKind::OPTIONAL, RequestFlags::LOADS, at);
                    // The runner looks from its root too, and calls what the module exports.
                    let path = name.replace("<rootDir>", ".");
                    let from_root = [Piece::Unknown, Piece::Text("/"), Piece::Text(&path)];
                    let pieces = if path.starts_with('.') { &from_root[..] } else { &from_root[2..] };
                    self.tables.add_path(LocalId::INIT, self.line(at), pieces, PathUse::LOADED, Evidence::NONE);
                }
            }
            _ if pragma.ends_with("-options") => words.for_each(|word| self.mark(LocalId::INIT, word)),
            _ => {}
        }
    }
}
