//! Strings that may name a method or a file, also where they are put together from pieces.

use oxc_ast::ast::{Argument, BinaryExpression, BinaryOperator, Expression, TemplateLiteral};

use super::Scanner;
use crate::facts::ast::{argument, as_member, last_name, string_value};

use crate::facts::outline::Binding;
use crate::facts::{Mention, MentionFlags, MentionKind, Name, Referent};

/// Stands for the unknown part of a string.
pub(super) const HOLE: char = '\0';
/// Longer strings are prose or data.
const LONGEST_PATH: usize = 256;
/// How far constants and nested pieces are followed.
const DEEPEST_SKETCH: u32 = 12;

#[derive(Clone, Copy, Default)]
pub(super) struct Context {
    /// Inside a path that was recorded whole, so that its pieces name nothing alone.
    pub is_composed: bool,
    /// Inside a concatenation that was already looked at.
    is_concatenated: bool,
    /// Among the arguments of a worker or a child process.
    is_run: bool,
}

/// What is known of a string's text.
#[derive(Default)]
pub(super) struct Sketch {
    pub text: String,
    /// It starts at the module's own folder, written as `.`.
    is_anchored: bool,
}

fn is_identifier_like(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$') || byte >= 0x80)
}

/// The names that a string may stand for: itself, and each part of a dotted path.
pub(in crate::facts) fn names_in(text: &str, names: &mut Vec<Name>) {
    if text.len() > LONGEST_PATH || text.is_empty() || text.contains('\n') {
        return;
    }
    names.push(Name::of(text));
    if text.contains(['.', '[']) && !text.contains(' ') {
        names.extend(
            text.split(['.', '[', ']']).filter(|part| !part.is_empty() && is_identifier_like(part)).map(Name::of),
        );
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
        if !self.strings.is_composed && text.contains('/') {
            self.note_path(text, MentionKind::PLAIN, MentionFlags::empty());
            self.note_command(text);
        }
    }

    /// The paths among the words of a command line, such as `node ./cli.js --help`.
    fn note_command(&mut self, text: &str) {
        const PROGRAMS: [&str; 9] = ["node", "npx", "tsx", "ts-node", "bun", "deno", "sh", "bash", "\0"];
        let mut words = text.split(' ').map(|word| word.trim_matches(['"', '\'']));
        if words.next().is_some_and(|program| PROGRAMS.contains(&program) || program.starts_with("./"))
            && text.contains(' ')
        {
            for word in text.split([' ', '=', '"', '\'']).filter(|word| word.contains('/')) {
                self.note_piece(word, MentionKind::PLAIN, MentionFlags::empty());
            }
        }
    }

    fn note_segments(&mut self, text: &str) {
        if text.len() <= LONGEST_PATH {
            let is_plausible = |it: &&str| !it.is_empty() && it.bytes().filter(u8::is_ascii_whitespace).count() < 2;
            self.outline.tables.segments.extend(text.split(['/', '\\']).filter(is_plausible).map(Name::of));
        }
    }

    pub(super) fn note_template(&mut self, template: &TemplateLiteral<'a>) {
        let mut pieces = template.quasis.iter().map(|quasi| quasi.value.cooked.as_deref().unwrap_or_default());
        if template.expressions.is_empty() {
            return self.note_string(pieces.next().unwrap_or_default());
        }
        pieces.clone().for_each(|piece| self.note_segments(piece));
        if pieces.any(|piece| piece.contains('/')) && !self.strings.is_composed {
            let mut sketch = Sketch::default();
            self.append_template(template, &mut sketch, 0);
            self.note_sketch(&sketch, MentionKind::PLAIN);
        }
    }

    pub(super) fn note_concatenation(&mut self, sum: &BinaryExpression<'a>) {
        let has_slash = |side: &Expression<'a>| string_value(side).is_some_and(|text| text.contains('/'));
        let is_inner = std::mem::replace(&mut self.strings.is_concatenated, true);
        let mut left = sum;
        let mut is_path = has_slash(&sum.right);
        while let (false, Expression::BinaryExpression(inner)) = (is_inner, &left.left) {
            left = inner;
            is_path |= has_slash(&left.right);
        }
        if !is_inner && !self.strings.is_composed && (is_path || has_slash(&left.left)) {
            let mut sketch = Sketch::default();
            self.append(&sum.left, &mut sketch, 0);
            self.append(&sum.right, &mut sketch, 0);
            self.note_sketch(&sketch, MentionKind::PLAIN);
        }
    }

    /// Records `join(...)`, `resolve(...)` and `new URL(...)`, and notes calls that run the file they are given.
    pub(super) fn note_path_call(&mut self, callee: &Expression<'a>, arguments: &[Argument<'a>]) {
        self.strings.is_concatenated = false;
        match last_name(callee) {
            Some("Worker" | "SharedWorker" | "fork" | "spawn" | "spawnSync" | "execFile" | "execFileSync") => {
                self.strings.is_run = true;
            }
            // No other use of a module's own folder, as it stands, says that its files are read.
            Some("readdir" | "readdirSync" | "opendir" | "opendirSync") => {
                let sketch = argument(arguments, 0).map(|folder| self.sketch(folder)).unwrap_or_default();
                if sketch.is_anchored && matches!(sketch.text.as_str(), "." | "./." | "./module/..") {
                    self.mention(MentionKind::RELATIVE, MentionFlags::ANCHORED, "./", "");
                }
            }
            Some("join" | "resolve" | "URL") if !self.strings.is_composed => {
                let mut sketch = Sketch::default();
                if self.append_call(callee, arguments, &mut sketch, 0) {
                    self.note_sketch(&sketch, MentionKind::JOINED);
                }
            }
            _ => {}
        }
    }

    /// What a wholly computed load still says of its path.
    pub(super) fn note_composed_path(&mut self, source: &Expression<'a>) {
        let sketch = self.sketch(source);
        let outer = self.strings;
        self.note_sketch(&sketch, MentionKind::JOINED);
        self.strings = outer;
    }

    fn note_sketch(&mut self, sketch: &Sketch, kind: MentionKind) {
        let flags = if sketch.is_anchored { MentionFlags::ANCHORED } else { MentionFlags::empty() };
        self.note_piece(&sketch.text, kind, flags);
        self.note_command(&sketch.text);
        self.strings.is_composed |= sketch.is_anchored;
    }

    fn note_piece(&mut self, text: &str, kind: MentionKind, flags: MentionFlags) {
        match text.strip_prefix(HOLE) {
            Some(rest) if rest.starts_with('/') => self.note_path(&rest[1..], MentionKind::JOINED, flags),
            Some(_) => {}
            None => self.note_path(text, kind, flags),
        }
    }

    fn note_path(&mut self, text: &str, kind: MentionKind, mut flags: MentionFlags) {
        let (start, end) =
            text.split_once(HOLE).map_or((text, None), |(start, rest)| (start, rest.rsplit(HOLE).next()));
        let is_relative = start.starts_with("./") || start.starts_with("../");
        let is_lone = start.bytes().all(|byte| matches!(byte, b'.' | b'/')) && end.is_none_or(str::is_empty);
        let is_implausible = text.len() > LONGEST_PATH
            || start.starts_with(['/', '<', ' '])
            || start.contains(['\n', ':'])
            || end.is_some() && !start.contains('/');
        if is_lone || is_implausible {
            return;
        }
        flags.set(MentionFlags::HOLE, end.is_some());
        flags.set(MentionFlags::RUN, self.strings.is_run);
        let kind = if is_relative && (kind != MentionKind::JOINED || flags.contains(MentionFlags::ANCHORED)) {
            MentionKind::RELATIVE
        } else {
            kind
        };
        self.mention(kind, flags, start, end.unwrap_or_default());
    }

    fn mention(&mut self, kind: MentionKind, flags: MentionFlags, start: &str, end: &str) {
        let tables = &mut self.outline.tables;
        let (start, end) = (tables.text(start), tables.text(end));
        tables.mentions.push(Mention { node: self.node, start, end, kind, flags, padding: 0 });
    }

    /// Records the names that a computed key can be. False where it can be any.
    pub(super) fn note_method_pattern(&mut self, key: &Expression<'a>) -> bool {
        if as_member(key).is_some_and(|member| member.object().is_specific_id("Symbol")) {
            return true;
        }
        let branches = match key.get_inner_expression() {
            Expression::ConditionalExpression(it) => Some([&it.consequent, &it.alternate]),
            Expression::LogicalExpression(it) => Some([&it.left, &it.right]),
            _ => None,
        };
        if let Some(branches) = branches {
            return branches.map(|branch| self.note_method_pattern(branch)) == [true, true];
        }
        let text = self.sketch(key).text;
        match (text.split_once(HOLE), text.rsplit_once(HOLE)) {
            (Some(("", _)), Some((_, ""))) => {
                let middle = text.split(HOLE).max_by_key(|piece| piece.len()).filter(|piece| piece.len() > 1);
                middle.into_iter().for_each(|it| self.mention(MentionKind::METHOD, MentionFlags::empty(), it, ""));
                return false;
            }
            (Some((start, _)), Some((_, end))) => self.mention(MentionKind::METHOD, MentionFlags::HOLE, start, end),
            _ => self.names.push(Name::of(&text)),
        }
        true
    }

    pub(super) fn sketch(&self, value: &Expression<'a>) -> Sketch {
        let mut sketch = Sketch::default();
        self.append(value, &mut sketch, 0);
        sketch
    }

    fn append(&self, value: &Expression<'a>, sketch: &mut Sketch, depth: u32) {
        let is_known = depth < DEEPEST_SKETCH
            && sketch.text.len() <= LONGEST_PATH
            && self.append_known(value.get_inner_expression(), sketch, depth + 1);
        if !is_known && !sketch.text.ends_with(HOLE) {
            sketch.text.push(HOLE);
        }
    }

    fn append_known(&self, value: &Expression<'a>, sketch: &mut Sketch, depth: u32) -> bool {
        let mut anchor = |text: &str| {
            sketch.is_anchored |= sketch.text.is_empty();
            sketch.text.push_str(text);
        };
        match value {
            Expression::StringLiteral(it) => sketch.text.push_str(&it.value),
            Expression::TemplateLiteral(it) => self.append_template(it, sketch, depth),
            Expression::BinaryExpression(sum) if sum.operator == BinaryOperator::Addition => {
                self.append(&sum.left, sketch, depth);
                self.append(&sum.right, sketch, depth);
            }
            Expression::Identifier(it) if it.name == "__dirname" => anchor("."),
            Expression::Identifier(it) if it.name == "__filename" => anchor("./module"),
            Expression::Identifier(it)
                if it.name == "sep"
                    && matches!(self.outline.resolve(it, self.node), Binding::Referent(Referent::Import(_))) =>
            {
                sketch.text.push('/')
            }
            Expression::Identifier(it) => {
                return self.constant(it).map(|value| self.append(value, sketch, depth)).is_some();
            }
            Expression::StaticMemberExpression(member) => match (&member.object, member.property.name.as_str()) {
                (Expression::ImportMeta(_), "dirname") => anchor("."),
                (Expression::ImportMeta(_), "url" | "filename") => anchor("./module"),
                (object, "sep") if last_name(object).is_some_and(|name| name.contains("path")) => sketch.text.push('/'),
                (url @ Expression::NewExpression(_), "href" | "pathname") => self.append(url, sketch, depth),
                _ => return false,
            },
            Expression::CallExpression(call) => return self.append_call(&call.callee, &call.arguments, sketch, depth),
            Expression::NewExpression(new) => return self.append_call(&new.callee, &new.arguments, sketch, depth),
            _ => return false,
        }
        true
    }

    fn append_template(&self, template: &TemplateLiteral<'a>, sketch: &mut Sketch, depth: u32) {
        for (index, quasi) in template.quasis.iter().enumerate() {
            sketch.text.push_str(quasi.value.cooked.as_deref().unwrap_or_default());
            if let Some(value) = template.expressions.get(index) {
                self.append(value, sketch, depth);
            }
        }
    }

    fn append_call(
        &self,
        callee: &Expression<'a>,
        arguments: &[Argument<'a>],
        sketch: &mut Sketch,
        depth: u32,
    ) -> bool {
        let Some(first) = argument(arguments, 0) else { return false };
        let is_path_module = as_member(callee).is_none_or(|member| {
            last_name(member.object()).is_some_and(|name| name.to_lowercase().contains("path") || name == "posix")
        });
        match (last_name(callee), argument(arguments, 1)) {
            (Some("fileURLToPath" | "pathToFileURL" | "normalize"), _) => self.append(first, sketch, depth),
            (Some("dirname"), _) => {
                self.append(first, sketch, depth);
                sketch.text.push_str("/..");
            }
            (Some("URL"), Some(base)) => {
                self.append(base, sketch, depth);
                let folder = sketch.text.rfind('/').map_or(sketch.text.len(), |slash| slash + 1);
                sketch.text.truncate(folder);
                self.append(first, sketch, depth);
            }
            (Some("join" | "resolve"), _) if is_path_module => {
                for (index, part) in arguments.iter().enumerate() {
                    sketch.text.extend((index > 0).then_some('/'));
                    match part.as_expression() {
                        Some(part) => self.append(part, sketch, depth),
                        None => sketch.text.push(HOLE),
                    }
                }
            }
            _ => return false,
        }
        true
    }
}
