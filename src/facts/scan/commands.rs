//! Calls whose arguments make a command line: of a process, or of a function that may start one.

use oxc_ast::ast::*;
use oxc_span::Span;

use super::Scanner;
use super::locals::{Origin, Provider};
use super::paths::Context;
use super::sketch::{Sketch, Trail};
use crate::facts::ast::key_text;
use crate::facts::{CallArgument, Evidence, Name, PathUse, Piece, Ref, Usage, name_is};

impl<'a> Scanner<'_, 'a> {
    /// Every call gets a row, since one that had none would seem not to be there.
    pub(super) fn note_call_arguments(&mut self, call: &'a CallExpression<'a>) {
        let Some((referent, path)) = self.known(&call.callee) else { return };
        let mut values = vec![(u32::MAX, Name::NONE, &call.callee)];
        for (position, value) in (0..).zip(call.arguments.iter().map_while(|it| it.as_expression())) {
            let Expression::ObjectExpression(object) = self.written_out(value) else {
                values.push((position, Name::NONE, value));
                continue;
            };
            // A spread may overwrite the properties before it.
            let last = object
                .properties
                .iter()
                .rev()
                .map_while(|it| Some((key_text(&it.as_property()?.key)?, it.as_property()?)));
            values.extend(last.map(|(key, property)| (position, Name::of(&key), &property.value)));
        }
        for (position, key, value) in values {
            let mut sketch = Sketch::new();
            match self.written_out(value) {
                Expression::ArrayExpression(_) => self.append_words(value, &mut sketch, 0),
                _ => self.append(value, &mut sketch, Trail::default()),
            }
            for pieces in &sketch.options {
                let (tables, callee) = (&mut self.outline.tables, Ref::new(referent, &path, Usage::CALL));
                let path = tables.paths.len() as u32;
                tables.call_arguments.push(CallArgument {
                    node: self.node,
                    callee,
                    call: call.span.end,
                    position,
                    key,
                    path,
                });
                tables.add_path(self.node, 0, pieces, PathUse::NAMED, Evidence::NONE);
            }
        }
    }

    /// Records `spawn('node', ['a.js'], { cwd })` as the line `cd cwd ; node a.js`.
    pub(super) fn note_process(&mut self, origin: Origin, arguments: &'a [Argument<'a>], at: Span) {
        let mut line = Sketch::new();
        if let Some(folder) = self.option(arguments, "cwd") {
            line.push(Piece::Text("cd "));
            self.append(folder, &mut line, Trail::default());
            line.push(Piece::Text(" ; "));
            line.understood.clear();
        }
        line.push(Piece::Text(if name_is!(origin.name, "fork" | "execaNode") { "node " } else { "" }));
        let takes_list = !name_is!(origin.name, "exec" | "execSync" | "execaCommand" | "execaCommandSync");
        for argument in arguments.iter().take(if takes_list { 2 } else { 1 }) {
            match argument {
                Argument::SpreadElement(spread) => self.append_words(&spread.argument, &mut line, 0),
                other => self.append_words(other.to_expression(), &mut line, 0),
            }
        }
        if let Some(input) = self.option(arguments, "input") {
            self.append_words(input, &mut line, 0);
        }
        // `node -e "import 'library'"`
        let texts =
            line.options.iter().flatten().filter_map(|it| if let Piece::Text(text) = it { Some(*text) } else { None });
        texts.collect::<Vec<_>>().into_iter().for_each(|code| self.note_injected(code, at));
        self.record(&line, at, Context::of(PathUse::STARTED));
    }

    fn append_words(&self, words: &'a Expression<'a>, line: &mut Sketch<'a>, depth: u32) {
        match self.written_out(words) {
            Expression::ObjectExpression(_)
            | Expression::ArrowFunctionExpression(_)
            | Expression::FunctionExpression(_) => {}
            Expression::ArrayExpression(list) if depth < 3 => {
                for element in &list.elements {
                    match element {
                        ArrayExpressionElement::SpreadElement(it) => self.append_words(&it.argument, line, depth + 1),
                        other => {
                            other.as_expression().into_iter().for_each(|it| self.append_words(it, line, depth + 1))
                        }
                    }
                }
                if self.is_added_to(words) {
                    line.push(Piece::Unknown);
                }
            }
            _ => self.append(words, line, Trail::default()),
        }
        line.push(Piece::Text(" "));
    }

    /// ``$`node ${script}` ``
    pub(super) fn note_tagged_command(&mut self, tagged: &'a TaggedTemplateExpression<'a>) {
        let tag =
            if let Expression::CallExpression(with_options) = &tagged.tag { &with_options.callee } else { &tagged.tag };
        if starts_process(self.origin(tag)) {
            let mut line = Sketch::new();
            self.append_template(&tagged.quasi, &mut line, Trail::default());
            self.record(&line, tagged.span, Context::of(PathUse::STARTED));
        }
    }
}

pub(super) fn starts_process(Origin { provider, name }: Origin) -> bool {
    let is_start = || {
        name == Name::NONE
            || name_is!(
                name,
                "spawn" | "spawnSync" | "exec" | "execSync" | "execFile" | "execFileSync" | "fork" | "sync"
            )
            || name_is!(name, "execa" | "execaSync" | "execaCommand" | "execaCommandSync" | "execaNode" | "x" | "$")
    };
    provider == Provider::Processes && is_start()
        || provider == Provider::Global && name_is!(name, "spawn" | "spawnSync")
}
