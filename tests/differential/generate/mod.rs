//! Makes a program and one change to it from a seed.

mod decorators;
mod escapes;
mod language;
mod links;
mod loaders;
mod mutate;
mod observers;
mod themes;

use fastrand::Rng;

use self::language::{FAILING_WRITES, GLOBAL_READS, GLOBAL_WRITES, KINDS, Kind, NUMBER, STATEMENTS};
use self::links::{Format, Module, Symbol};
pub use self::mutate::Mutation;
pub use self::themes::Theme;
use crate::program::{FOLDER, Line, Presence, Program};

/// Holes inside holes past this depth take digits, which keeps the graph sparse enough for a miss to show.
const DEEPEST_HOLE: usize = 2;

struct Generator {
    rng: Rng,
    mutation: Mutation,
    theme: Theme,
    modules: Vec<Module>,
    /// How many of the first modules hold the declarations.
    main_modules: usize,
    /// The module that has an `export *` of each of those, if there is one.
    index: Option<usize>,
    symbols: Vec<Symbol>,
    /// The kinds that this program uses. With a few, their names meet more often.
    kinds: Vec<&'static Kind>,
    /// The module that is being written.
    current: usize,
    /// How often a write goes to a global, in percent. One such write pins all that calls it.
    global_share: u32,
    depth: usize,
}

pub fn plain(seed: u64) -> Program {
    program(Theme::Plain, seed)
}

pub fn program(theme: Theme, seed: u64) -> Program {
    let mut rng = Rng::with_seed(seed);
    let share = if theme.kinds().is_empty() { 2 } else { 0 };
    let plain = KINDS.iter().filter(|kind| matches!(kind.name, "number" | "function") || rng.u8(..5) < share);
    let kinds = plain.chain(theme.kinds()).collect();
    let global_share = [0, 0, 10, 50][rng.usize(..4)];
    let mutation = Mutation::of(seed);
    let mut generator = Generator {
        rng,
        mutation,
        theme,
        modules: Vec::new(),
        main_modules: 0,
        index: None,
        symbols: Vec::new(),
        kinds,
        current: 0,
        global_share,
        depth: 0,
    };
    generator.write_modules();
    let plugins = generator.write_plugins();
    generator.write_tests(&plugins);
    if mutation == Mutation::Extend {
        generator.extend();
    }
    let Generator { mut rng, modules, .. } = generator;
    let mut program = Program {
        theme,
        seed,
        fixed_files: theme.fixed_files(),
        sources: modules.into_iter().map(Module::finish).collect(),
    };
    mutation.apply(&mut program, &mut rng);
    program
}

/// A program whose base is the head of `program`, with one more change.
pub fn successor(program: &Program, rng: &mut Rng) -> Program {
    let mut next = program.clone();
    for source in &mut next.sources {
        source.lines.retain(|line| line.presence != Presence::Base);
        source.lines.iter_mut().for_each(|line| line.presence = Presence::Both);
    }
    let is_written_with_program = |it: &Mutation| matches!(it, Mutation::Replace | Mutation::Extend);
    let mutation = std::iter::repeat_with(|| Mutation::of(rng.u64(..))).find(|it| !is_written_with_program(it));
    mutation.filter(|_| rng.u8(..3) > 0).unwrap_or(Mutation::Offset).apply(&mut next, rng);
    next
}

impl Generator {
    fn chance(&mut self, percent: u32) -> bool {
        self.rng.u32(..100) < percent
    }

    fn pick<T: Copy>(&mut self, items: &[T]) -> T {
        items[self.rng.usize(..items.len())]
    }

    /// Adds a module, and goes on writing there.
    fn open(&mut self, module: Module) -> usize {
        self.current = self.modules.len();
        self.modules.push(module);
        self.current
    }

    fn write_modules(&mut self) {
        let (theme, opening) = (self.theme, self.theme.kinds());
        let fewest = if matches!(theme, Theme::Cycles | Theme::Mocks) { 2 } else { 1 };
        let (count, steps) = (self.rng.usize(fewest..5), opening.len() + self.rng.usize(2..11 - opening.len()));
        let (commonjs, others) = match theme {
            Theme::Jsx => (0, Format::Jsx),
            Theme::Decorators | Theme::LegacyDecorators => (0, Format::TypeScript),
            Theme::Mocks => (0, Format::Esm),
            Theme::Cycles => (self.pick(&[0, count]), Format::Esm),
            _ if self.chance(15) => (self.pick(&[0, 0, 1]), Format::TypeScript),
            _ => (self.pick(&[0, 0, 0, 0, 1, 2, count]), Format::Esm),
        };
        for index in 0..count {
            let format = if index < commonjs { Format::CommonJs } else { others };
            self.modules.push(Module::new(&format!("m{index}"), format, self.rng.bool()));
        }
        self.main_modules = count;
        if theme == Theme::Cycles && commonjs == 0 && self.chance(70) {
            self.write_index();
        }
        let has_cycles = theme == Theme::Cycles || self.chance(20);
        let (load_share, replaced) = (if fewest > 1 { 40 } else { 15 }, self.rng.usize(..steps));
        for step in 0..steps {
            self.current = if has_cycles && self.chance(30) { self.rng.usize(..count) } else { step * count / steps };
            if self.chance(load_share) {
                let loaded = self.rng.usize(..if has_cycles { count } else { self.current + 1 });
                self.load(loaded);
            }
            let is_replaced = self.mutation == Mutation::Replace && step == replaced;
            if let Some(kind) = opening.get(step) {
                self.declare(kind, is_replaced);
            } else if theme == Theme::Failures && self.chance(40) {
                self.declare(&language::CHECK, is_replaced);
            } else if step == 0 || self.chance(if theme == Theme::Plain { 60 } else { 80 }) {
                let kind = self.kinds[self.rng.usize(..self.kinds.len())];
                self.declare(kind, is_replaced);
            } else {
                self.state(is_replaced);
            }
        }
    }

    /// Modules that tests load only for what they do to the state of others, so that no reference leads into them.
    fn write_plugins(&mut self) -> Vec<usize> {
        let mut plugins = Vec::new();
        for index in 0..self.rng.usize(..if self.theme == Theme::Plain { 3 } else { 2 }) {
            plugins.push(self.open(Module::new(&format!("plugin{index}"), Format::Esm, false)));
            for _ in 0..self.rng.usize(1..4) {
                self.state(false);
            }
        }
        plugins
    }

    /// Gives the head one more constant. Any line that this takes, in any module, is the head's alone.
    fn extend(&mut self) {
        let texts = |module: &Module| module.source.lines.iter().map(|line| line.text.clone()).collect::<Vec<_>>();
        let before: Vec<_> = self.modules.iter().map(texts).collect();
        self.current = self.rng.usize(..self.main_modules);
        let template =
            self.pick(&["const @ = %r;", "const @ = (%r).toFixed();", "const @ = (%w, %n);", "const @ = () => %r;"]);
        let lines = self.lines(template, "added");
        self.append(lines);
        for (index, module) in self.modules.iter_mut().enumerate() {
            let is_new = |line: &&mut Line| before.get(index).is_none_or(|texts| !texts.contains(&line.text));
            module.source.lines.iter_mut().filter(is_new).for_each(|line| line.presence = Presence::Head);
        }
    }

    fn append(&mut self, lines: impl IntoIterator<Item = Line>) {
        self.modules[self.current].source.lines.extend(lines);
    }

    /// Appends what `write` gives, or with `is_replaced` one result for the base and another for the head.
    fn append_versions(&mut self, is_replaced: bool, mut write: impl FnMut(&mut Self) -> Vec<Line>) {
        let versions = if is_replaced { &[Presence::Base, Presence::Head][..] } else { &[Presence::Both] };
        let mut lines = Vec::new();
        for &presence in versions {
            lines.extend(write(self).into_iter().map(|line| Line { presence, ..line }));
        }
        self.append(lines);
    }

    fn declare(&mut self, kind: &'static Kind, is_replaced: bool) {
        let name = format!("{}{}", kind.name, self.symbols.len());
        let is_typescript = self.modules[self.current].format == Format::TypeScript;
        let exports_in_place = self.modules[self.current].format != Format::CommonJs && self.chance(70);
        let typed = kind.typescript_shapes.iter().filter(|_| is_typescript).flat_map(|shape| [shape; 4]);
        let shapes: Vec<_> = kind.shapes.iter().chain(typed).copied().filter(|shape| self.can_fill(shape)).collect();
        if shapes.is_empty() {
            return self.declare(&NUMBER, is_replaced);
        }
        self.append_versions(is_replaced, |this| {
            let shape = this.pick(&shapes).replace('^', if exports_in_place { "export " } else { "" });
            this.lines(&shape, &name)
        });
        let local = if exports_in_place { name.clone() } else { self.export(&name) };
        self.symbols.push(Symbol { name, local, kind, module: self.current });
    }

    fn state(&mut self, is_replaced: bool) {
        let shapes: Vec<_> = STATEMENTS.into_iter().filter(|shape| self.can_fill(shape)).collect();
        self.append_versions(is_replaced, |this| {
            let shape =
                if this.chance(45) { format!("{};", this.registration()) } else { this.pick(&shapes).to_owned() };
            this.lines(&shape, "")
        });
    }

    fn lines(&mut self, template: &str, name: &str) -> Vec<Line> {
        let mut lines = Vec::new();
        for template in template.lines() {
            let text = self.fill(template, name);
            let alternative = (self.mutation == Mutation::Rewrite).then(|| self.fill(template, name));
            if !text.trim().is_empty() {
                lines.push(Line { alternative: alternative.filter(|it| *it != text), ..Line::new(text) });
            }
        }
        lines
    }

    fn visible(&self, is_wanted: impl Fn(&Kind) -> bool) -> Vec<usize> {
        let is_visible = |symbol: &Symbol| is_wanted(symbol.kind) && self.can_load(symbol.module);
        (0..self.symbols.len()).filter(|&index| is_visible(&self.symbols[index])).collect()
    }

    fn can_fill(&self, template: &str) -> bool {
        let mut wanted = template.split("%<").skip(1).filter_map(|rest| rest.split('>').next());
        wanted.all(|name| !self.visible(|kind| kind.name == name).is_empty())
    }

    /// One of the `uses` of some earlier name.
    fn usage(&mut self, uses: impl Fn(&Kind) -> &'static [&'static str]) -> Option<String> {
        let symbols = self.visible(|kind| !uses(kind).is_empty());
        let symbol = self.rng.choice(symbols)?;
        let template = Some(self.pick(uses(self.symbols[symbol].kind))).filter(|it| self.can_fill(it))?;
        let name = self.reference(symbol);
        Some(self.fill(template, &name))
    }

    fn registration(&mut self) -> String {
        self.usage(|kind| kind.registrations).unwrap_or_else(|| self.fill("%w", ""))
    }

    fn fill(&mut self, template: &str, name: &str) -> String {
        self.depth += 1;
        let (mut text, mut rest) = (String::new(), template);
        while let Some((before, after)) = rest.split_once('%') {
            let length = if after.starts_with(['<', '{']) { after.find(['>', '}']).unwrap() + 1 } else { 1 };
            text += &before.replace('@', name);
            text += &self.hole(&after[..length]);
            rest = &after[length..];
        }
        self.depth -= 1;
        text + &rest.replace('@', name)
    }

    fn hole(&mut self, hole: &str) -> String {
        let is_shallow = self.depth <= DEEPEST_HOLE;
        let filled = match hole {
            " " => Some("% ".to_owned()),
            "@" => Some("@".to_owned()),
            "f" => Some(FOLDER.to_owned()),
            "n" => None,
            "c" => self.usage(|kind| if kind.name == "number" { kind.reads } else { &[] }),
            "v" if self.chance(self.global_share / 4) => Some(self.pick(&GLOBAL_READS).to_owned()),
            "v" if is_shallow && self.chance(50) => self.usage(|kind| kind.reads),
            "v" => None,
            "r" => self.usage(|kind| kind.reads),
            "e" if is_shallow && self.chance(30) => Some(self.hole("w") + ";"),
            "e" => Some(String::new()),
            "w" if self.theme == Theme::Failures && self.chance(60) => {
                let write = self.pick(&FAILING_WRITES);
                Some(self.fill(write, ""))
            }
            "w" => {
                let write = if self.chance(self.global_share) { None } else { self.usage(|kind| kind.writes) };
                let global = if self.global_share > 0 { self.pick(&GLOBAL_WRITES) } else { "void %n" };
                Some(write.unwrap_or_else(|| self.fill(global, "")))
            }
            name if name.starts_with('{') => Some(self.import_foreign(name.trim_matches(['{', '}']))),
            kind => {
                let symbols = self.visible(|it| it.name == kind.trim_matches(['<', '>']));
                let symbol = self.pick(&symbols);
                Some(self.reference(symbol))
            }
        };
        filled.unwrap_or_else(|| self.rng.u8(1..10).to_string())
    }
}
