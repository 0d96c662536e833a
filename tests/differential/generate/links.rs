//! The ways in which one generated module exports a name and another comes by it.

use std::collections::HashMap;

use super::language::Kind;
use super::themes::provider_of;
use super::{Generator, Theme};
use crate::program::{Line, Presence, Source};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Format {
    Esm,
    CommonJs,
    TypeScript,
    Jsx,
}

pub struct Symbol {
    pub name: String,
    /// How its own module refers to it.
    pub local: String,
    pub kind: &'static Kind,
    pub module: usize,
}

pub struct Module {
    pub source: Source,
    pub format: Format,
    pub is_barrel: bool,
    /// The names of a CommonJS module that ends in `module.exports = { ... }`.
    listed: Option<Vec<String>>,
    /// How it refers to the symbols of other modules.
    references: HashMap<usize, String>,
}

impl Module {
    pub fn new(stem: &str, format: Format, lists_exports: bool) -> Self {
        let extension = match format {
            Format::Esm => "js",
            Format::CommonJs => "cjs",
            Format::TypeScript => "ts",
            Format::Jsx => "jsx",
        };
        let preamble: &[&str] = if format == Format::Jsx { &["/** @jsx h */ import { h } from 'kit';"] } else { &[] };
        Self {
            source: Source {
                path: format!("{stem}.{extension}"),
                lines: preamble.iter().copied().map(Line::new).collect(),
            },
            format,
            is_barrel: false,
            listed: (lists_exports && format == Format::CommonJs).then(Vec::new),
            references: HashMap::new(),
        }
    }

    pub fn finish(mut self) -> Source {
        if let Some(names) = self.listed {
            self.source.lines.push(Line::new("module.exports = {"));
            self.source.lines.extend(names.iter().map(|name| Line::new(format!("  {name},"))));
            self.source.lines.push(Line::new("};"));
        }
        self.source
    }

    fn add_once(&mut self, line: Line) {
        if self.source.lines.iter().all(|it| it.text != line.text) {
            self.source.lines.push(line);
        }
    }
}

impl Generator {
    /// CommonJS cannot require an ES module.
    pub(super) fn can_load(&self, module: usize) -> bool {
        self.modules[self.current].format != Format::CommonJs || self.modules[module].format == Format::CommonJs
    }

    /// How the current module names another.
    pub(super) fn specifier(&self, module: usize) -> String {
        let up = if self.modules[self.current].source.path.contains('/') { ".." } else { "." };
        format!("{up}/{}", self.modules[module].source.path)
    }

    /// A barrel of all the modules so far, which they import from too.
    pub(super) fn write_index(&mut self) {
        let mut order: Vec<_> = (0..self.modules.len()).collect();
        if self.rng.bool() {
            self.rng.shuffle(&mut order);
        }
        self.index = Some(self.open(Module { is_barrel: true, ..Module::new("index", Format::Esm, false) }));
        for module in order {
            self.append([Line::new(format!("export * from '{}';", self.specifier(module)))]);
        }
    }

    /// Takes a name from a package or from Node.js.
    pub(super) fn import_foreign(&mut self, name: &str) -> String {
        let (module, from) = (&mut self.modules[self.current], provider_of(name));
        module.add_once(Line::new(match module.format {
            Format::CommonJs => format!("const {{ {name} }} = require('{from}');"),
            _ => format!("import {{ {name} }} from '{from}';"),
        }));
        name.to_owned()
    }

    /// Loads a module for its effects.
    pub(super) fn load(&mut self, module: usize) {
        let path = self.specifier(module);
        let text = match self.modules[self.current].format {
            _ if module == self.current || !self.can_load(module) => return,
            Format::CommonJs => format!("require('{path}');"),
            _ => format!("import '{path}';"),
        };
        self.modules[self.current].add_once(Line::new(text));
    }

    /// Exports what was just declared, and gives what its module is to call it.
    pub(super) fn export(&mut self, name: &str) -> String {
        let is_direct = self.rng.bool();
        let module = &mut self.modules[self.current];
        let (declaration, property) = (format!("const {name} = "), format!("exports.{name}"));
        let is_mentioned = |line: &&mut Line| line.text.contains(name);
        match (module.format, &mut module.listed) {
            (_, Some(names)) => names.push(name.to_owned()),
            (Format::CommonJs, None) => {
                match &mut module.source.lines.iter_mut().filter(is_mentioned).collect::<Vec<_>>()[..] {
                    [only] if is_direct && only.presence == Presence::Both && only.text.starts_with(&declaration) => {
                        for text in std::iter::once(&mut only.text).chain(&mut only.alternative) {
                            *text = text.replacen(&declaration, &format!("{property} = "), 1);
                        }
                        return property;
                    }
                    _ => module.add_once(Line::new(format!("{property} = {name};"))),
                }
            }
            _ => module.add_once(Line::new(format!("export {{ {name} }};"))),
        }
        name.to_owned()
    }

    /// An expression for a symbol in the current module, which gains what it needs to import.
    pub(super) fn reference(&mut self, symbol: usize) -> String {
        if self.symbols[symbol].module == self.current {
            return self.symbols[symbol].local.clone();
        } else if let Some(known) = self.modules[self.current].references.get(&symbol) {
            return known.clone();
        }
        let reference = self.import(self.symbols[symbol].module, &self.symbols[symbol].name.clone());
        self.modules[self.current].references.insert(symbol, reference.clone());
        reference
    }

    pub(super) fn imported_lazily(&mut self, symbol: usize) -> String {
        let Symbol { name, module, .. } = &self.symbols[symbol];
        let Module { source, format, .. } = &self.modules[*module];
        let holder = if *format == Format::CommonJs { ".default" } else { "" };
        format!("((await import('./{}')){holder}.{name})", source.path)
    }

    pub(super) fn import(&mut self, from: usize, name: &str) -> String {
        let from = match self.index {
            Some(index) if from < self.main_modules && self.rng.u8(..5) < 3 => index,
            _ => from,
        };
        let path = self.specifier(from);
        let stem = &format!("{}Module", path.split(['.', '/']).nth_back(1).unwrap());
        let (text, binds) = match (self.modules[self.current].format, self.modules[from].format, self.rng.u8(..10)) {
            (Format::CommonJs, _, 0..2) => return format!("(require('{path}').{name})"),
            (Format::CommonJs, _, 2..6) => (format!("const {{ {name} }} = require('{path}');"), name),
            (Format::CommonJs, ..) => (format!("const {stem} = require('{path}');"), stem.as_str()),
            (_, Format::CommonJs, _) => (format!("import {stem} from '{path}';"), stem.as_str()),
            (.., 0..2) if !self.modules[from].is_barrel => return self.import_through_barrel(from, name),
            (.., 2..4) => (format!("import * as {stem} from '{path}';"), stem.as_str()),
            (.., 4)
                if !self.modules[from].source.lines.iter().any(|line| line.text.contains("default"))
                    && !self.modules[from].is_barrel =>
            {
                let export = if self.rng.bool() {
                    format!("export default {name};")
                } else {
                    format!("export {{ {name} as default }};")
                };
                self.modules[from].add_once(Line::new(export));
                (format!("import {name} from '{path}';"), name)
            }
            _ => (format!("import {{ {name} }} from '{path}';"), name),
        };
        let (line, module) =
            (Line { binds: Some(binds.to_owned()), ..Line::new(text) }, &mut self.modules[self.current]);
        // At the top, a `require` that closes a cycle finds the fewest exports.
        let is_hoisted = self.theme == Theme::Cycles && module.format == Format::CommonJs && self.rng.bool();
        if is_hoisted && module.source.lines.iter().all(|it| it.text != line.text) {
            module.source.lines.insert(0, line);
        } else {
            module.add_once(line);
        }
        if binds == name { name.to_owned() } else { format!("{stem}.{name}") }
    }

    /// A barrel serves one importer, so that it closes no cycle by itself.
    fn import_through_barrel(&mut self, from: usize, name: &str) -> String {
        let (stem, path) = (format!("barrel{}", self.current), self.modules[from].source.path.clone());
        let barrel = self.modules.iter().position(|it| it.source.path == format!("{stem}.js")).unwrap_or_else(|| {
            self.modules.push(Module { is_barrel: true, ..Module::new(&stem, Format::Esm, false) });
            self.modules.len() - 1
        });
        let group = format!("{name}Group");
        let text = match self.rng.u8(..4) {
            0 => format!("export {{ {name} }} from './{path}';"),
            1 => format!("export * as {group} from './{path}';"),
            _ => format!("export * from './{path}';"),
        };
        let is_grouped = text.contains(&group);
        self.modules[barrel].add_once(Line::new(text));
        if is_grouped { format!("{}.{name}", self.import(barrel, &group)) } else { self.import(barrel, name) }
    }
}
