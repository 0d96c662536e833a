//! Strings that may name a method, also where they are put together from pieces.

use bitflags::bitflags;
use oxc_ast::ast::{Expression, TemplateLiteral};

use super::Scanner;
use super::paths::LONGEST_PATH;
use super::sketch::spelled;
use crate::facts::ast::as_member;
use crate::facts::{HOLE, Name, NamePattern};

bitflags! {
    /// The characters in a string that decide how it is read. Looking for all at once takes one pass.
    #[derive(Clone, Copy)]
    struct Marks: u8 {
        const LINE_BREAK = 1 << 0;
        const SPACE = 1 << 1;
        const SLASH = 1 << 2;
        const BACKSLASH = 1 << 3;
        /// What joins the names of a path to a member.
        const JOINT = 1 << 4;
        /// What a template or a query has.
        const MARKUP = 1 << 5;
        /// Any other that no identifier has.
        const OTHER = 1 << 6;
    }
}

impl Marks {
    fn of(text: &str) -> Self {
        const BY_BYTE: [Marks; 256] = {
            let (mut all, mut byte) = ([Marks::empty(); 256], 0u8);
            while byte.is_ascii() {
                all[byte as usize] = match byte {
                    b'\n' => Marks::LINE_BREAK,
                    b' ' => Marks::SPACE,
                    b'/' => Marks::SLASH,
                    b'\\' => Marks::BACKSLASH,
                    b'.' | b'[' | b'@' | b'#' => Marks::JOINT,
                    b'{' | b'%' | b'=' => Marks::MARKUP,
                    b'_' | b'$' | b'0'..=b'9' | b'a'..=b'z' | b'A'..=b'Z' => Marks::empty(),
                    _ => Marks::OTHER,
                };
                byte += 1;
            }
            all
        };
        text.bytes().fold(Self::empty(), |marks, byte| marks | BY_BYTE[usize::from(byte)])
    }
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
        || has_placeholder(text)
        || is_graphql(text)
}

/// `Hello {user.name}`, which is a path to a member.
fn has_placeholder(text: &str) -> bool {
    let is_path =
        |inside: &str| inside.contains('.') && inside.chars().all(|it| it.is_alphanumeric() || "._$".contains(it));
    text.split('{').skip(1).any(|rest| rest.split_once('}').is_some_and(|(inside, _)| is_path(inside)))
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
    add_names(text, Marks::of(text), names);
}

fn add_names(text: &str, marks: Marks, names: &mut Vec<Name>) {
    let is_short = (1..=LONGEST_PATH).contains(&text.len()) && !marks.contains(Marks::LINE_BREAK);
    if is_short {
        names.push(Name::of(text));
    }
    let is_dotted = marks.contains(Marks::JOINT) && !marks.intersects(Marks::SPACE | Marks::SLASH);
    if is_short && is_dotted || marks.contains(Marks::MARKUP) && is_template(text) {
        words_in(text, names);
    }
}

impl<'a> Scanner<'_, 'a> {
    pub(super) fn note_string(&mut self, text: &str) {
        let marks = Marks::of(text);
        // Most strings are one word, which is its own only name and segment.
        if (1..=LONGEST_PATH).contains(&text.len()) && marks.is_empty() {
            let name = Name::of(text);
            self.names.push(name);
            self.outline.tables.segments.push(name);
        } else {
            add_names(text, marks, &mut self.names);
            self.note_segments(text, marks);
        }
    }

    fn note_segments(&mut self, text: &str, marks: Marks) {
        let mut add = |segment: &str| {
            if !segment.is_empty() && segment.bytes().filter(u8::is_ascii_whitespace).nth(1).is_none() {
                self.outline.tables.segments.push(Name::of(segment));
            }
        };
        match text.len() {
            ..=LONGEST_PATH if marks.intersects(Marks::SLASH | Marks::BACKSLASH) => {
                text.split(['/', '\\']).for_each(add)
            }
            ..=LONGEST_PATH => add(text),
            _ => {}
        }
    }

    pub(super) fn note_template(&mut self, template: &TemplateLiteral<'a>) {
        for piece in template.quasis.iter().map(|quasi| quasi.value.cooked.as_deref().unwrap_or_default()) {
            if template.expressions.is_empty() {
                return self.note_string(piece);
            }
            let marks = Marks::of(piece);
            self.note_segments(piece, marks);
            if marks.contains(Marks::MARKUP) && is_template(piece) {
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
