//! Finds where the pieces of a script came from: by its source map, or by its being the source itself.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use base64::Engine;
use fancy_regex::Regex;
use oxc_sourcemap::SourceMap;

use super::journal::Script;
use crate::facts::Position;

/// What Vitest, Jest and Node.js put before the first line of a module, which its map does not know of.
static WRAPPER: LazyLock<Regex> = LazyLock::new(|| {
    let starts = r#"'use strict';async \([^)]*\)=>\{\{|\(\{"Object.<anonymous>":function\([^)]*\)\{|\(function \(exports, [^)]*\) \{ "#;
    Regex::new(&format!("^(?:{starts})")).expect("the pattern is valid")
});

/// Text as V8 and source maps count it.
pub(super) struct Text {
    pub units: Vec<u16>,
    line_starts: Vec<usize>,
}

impl Text {
    pub(super) fn new(text: &str) -> Self {
        let units: Vec<_> = text.encode_utf16().collect();
        let ends = units.iter().enumerate().filter(|(_, unit)| **unit == u16::from(b'\n'));
        Self { line_starts: [0].into_iter().chain(ends.map(|(at, _)| at + 1)).collect(), units }
    }

    /// `None` past the end of the line.
    pub(super) fn offset(&self, position: Position) -> Option<usize> {
        let line = position.line.checked_sub(1)? as usize;
        let end = self.line_starts.get(line + 1).map_or(self.units.len(), |next| next - 1);
        Some(self.line_starts.get(line)? + position.column as usize).filter(|&offset| offset <= end)
    }
}

/// A place in a script, and where it came from.
pub(super) struct Token {
    pub offset: usize,
    /// Of [`Origins::sources`].
    pub source: usize,
    pub position: Position,
}

#[derive(Default)]
pub(super) struct Origins {
    pub sources: Vec<PathBuf>,
    pub tokens: Vec<Token>,
}

/// How many lines and columns of the script come before `source`, if it holds that as it is.
pub(super) fn place_of(source: &str, script: &str) -> Option<(u32, u32)> {
    // A checkout may have other line ends than the commit, and loaders blank out a `#!` line.
    let plain = |text: &str| text.replace("\r\n", "\n");
    let (source, script) = (plain(source), plain(script));
    let skipped = if source.starts_with("#!") { source.find('\n').unwrap_or(source.len()) } else { 0 };
    let before = &script[..script.find(&source[skipped..])?];
    let last_line = before.rsplit('\n').next().unwrap_or_default();
    Some((before.matches('\n').count() as u32, last_line.encode_utf16().count() as u32))
}

pub(super) fn origins(script: &Script, generated: &Text) -> Option<Origins> {
    let (_, rest) = script.text.rsplit_once("//# sourceMappingURL=")?;
    let url = rest.split_whitespace().next()?;
    let (json, file) = match url.strip_prefix("data:").and_then(|data| data.split_once("base64,")) {
        Some((_, data)) => (base64::engine::general_purpose::STANDARD.decode(data).ok()?, script.path.clone()),
        None => Some(script.path.with_file_name(url)).and_then(|file| Some((std::fs::read(&file).ok()?, file)))?,
    };
    let map = SourceMap::from_json_string(str::from_utf8(&json).ok()?).ok()?;
    let folder = file.with_file_name(map.get_source_root().unwrap_or_default());
    let locate = |source: Option<&str>| {
        let source = source.unwrap_or_default();
        let path = folder.join(Path::new(source.strip_prefix("file://").unwrap_or(source)));
        // Tools name the one source of a module in many ways.
        dunce::canonicalize(&path)
            .unwrap_or_else(|_| if map.get_sources().len() == 1 { script.path.clone() } else { path })
    };
    let wrapper = WRAPPER.find(&script.text).ok().flatten().map_or(0, |found| found.as_str().len() as u32);
    let tokens = map.get_tokens().filter_map(|token| {
        let (line, column) = (token.get_dst_line(), token.get_dst_col());
        let column = column.checked_add(if line == 0 { wrapper } else { 0 })?;
        Some(Token {
            offset: generated.offset(Position { line: line.checked_add(1)?, column })?,
            source: token.get_source_id()? as usize,
            position: Position { line: token.get_src_line().checked_add(1)?, column: token.get_src_col() },
        })
    });
    Some(Origins { sources: map.get_sources().map(locate).collect(), tokens: tokens.collect() })
}
