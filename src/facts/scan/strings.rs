//! Strings that may name a method, also where they are put together from pieces.

use oxc_ast::ast::{Expression, TemplateLiteral};

use super::Scanner;
use super::paths::LONGEST_PATH;
use super::sketch::spelled;
use crate::facts::ast::as_member;
use crate::facts::{HOLE, Name, NamePattern};

fn is_identifier_like(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$') || byte >= 0x80)
}

/// Each word of a template, any of which may be a method that it calls.
pub(in crate::facts) fn words_in(text: &str, names: &mut Vec<Name>) {
    let words = text.split(|c: char| !c.is_alphanumeric() && c != '_' && c != '$');
    names.extend(words.filter(|word| !word.is_empty()).map(Name::of));
}

/// `<b>{{ user.name }}</b>`, `<%= total() %>`, `<a (click)="open()">`.
fn is_template(text: &str) -> bool {
    let mut marks = memchr::memchr3_iter(b'{', b'%', b'=', text.as_bytes());
    marks.any(|at| matches!(text.as_bytes()[at..], [b'{', b'{' | b'%', ..] | [b'%', b'>', ..] | [b'=', b'"', ..]))
        || is_graphql(text)
}

/// `{ user { name } }`, `type User { name: String }`. A field is a method or a getter of what a resolver gives.
fn is_graphql(text: &str) -> bool {
    let text = text.trim_ascii_start();
    match text.split_once([' ', '\n', '{', '(']).map(|(word, _)| word) {
        Some("") => text.starts_with('{') && text[1..].trim_ascii_start().starts_with(char::is_alphabetic),
        Some("query" | "mutation" | "subscription" | "fragment" | "type" | "extend" | "schema" | "#graphql") => {
            text.contains('{')
        }
        _ => false,
    }
}

/// The names that a string may stand for: itself, each part of a dotted path, and each word of a template.
pub(in crate::facts) fn names_in(text: &str, names: &mut Vec<Name>) {
    let is_short = (1..=LONGEST_PATH).contains(&text.len()) && !text.contains('\n');
    if is_short {
        names.push(Name::of(text));
    }
    let is_dotted = || text.bytes().any(|byte| matches!(byte, b'.' | b'[' | b'@' | b'#'));
    if is_short && memchr::memchr2(b' ', b'/', text.as_bytes()).is_none() && is_dotted() || is_template(text) {
        words_in(text, names);
    }
}

impl<'a> Scanner<'_, 'a> {
    pub(super) fn note_string(&mut self, text: &str) {
        // Most strings are one word, which is its own only name and segment.
        if (1..=LONGEST_PATH).contains(&text.len()) && is_identifier_like(text) {
            let name = Name::of(text);
            self.names.push(name);
            return self.outline.tables.segments.push(name);
        }
        names_in(text, &mut self.names);
        self.note_segments(text);
    }

    fn note_segments(&mut self, text: &str) {
        if text.len() <= LONGEST_PATH {
            let mut start = 0;
            for end in memchr::memchr2_iter(b'/', b'\\', text.as_bytes()).chain([text.len()]) {
                let segment = &text[std::mem::replace(&mut start, end + 1)..end];
                if !segment.is_empty() && segment.bytes().filter(u8::is_ascii_whitespace).nth(1).is_none() {
                    self.outline.tables.segments.push(Name::of(segment));
                }
            }
        }
    }

    pub(super) fn note_template(&mut self, template: &TemplateLiteral<'a>) {
        for piece in template.quasis.iter().map(|quasi| quasi.value.cooked.as_deref().unwrap_or_default()) {
            if template.expressions.is_empty() {
                return self.note_string(piece);
            }
            self.note_segments(piece);
            if is_template(piece) {
                words_in(piece, &mut self.names);
            }
        }
    }

    /// Records the names that a computed key can be. False where it can be any.
    pub(super) fn note_method_pattern(&mut self, key: &'a Expression<'a>) -> bool {
        if as_member(key).is_some_and(|member| member.object().is_specific_id("Symbol")) {
            return true;
        }
        self.paths.is_sketching = false;
        let options = self.sketch(key).options;
        self.paths.is_sketching = true;
        let mut is_bounded = true;
        for text in options.iter().map(|pieces| spelled(pieces)) {
            match (text.split_once(HOLE), text.rsplit_once(HOLE)) {
                (Some(("", _)), Some((_, ""))) => {
                    let middle = text.split(HOLE).max_by_key(|piece| piece.len()).filter(|piece| piece.len() > 1);
                    middle.into_iter().for_each(|middle| self.add_name_pattern(["", middle, ""]));
                    is_bounded = false;
                }
                (Some((start, _)), Some((_, end))) => self.add_name_pattern([start, "", end]),
                _ => self.names.push(Name::of(&text)),
            }
        }
        is_bounded
    }

    fn add_name_pattern(&mut self, parts: [&str; 3]) {
        let tables = &mut self.outline.tables;
        let [start, middle, end] = parts.map(|part| tables.text(part));
        tables.name_patterns.push(NamePattern { node: self.node, start, middle, end });
    }
}
