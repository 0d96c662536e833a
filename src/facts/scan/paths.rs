//! Records each value that may be a path, whole, where it is used.
//!
//! `readFileSync(join(dir, 'a.json'))` is one row, which says that it is read. `dir` and `'a.json'` get none.

use fixedbitset::FixedBitSet;
use oxc_ast::ast::*;
use oxc_span::{GetSpan, Span};
use oxc_syntax::symbol::SymbolId;
use rustc_hash::FxHashSet;

use super::Scanner;
use super::callee::Callee;
use super::commands::starts_process;
use super::locals::{Origin, Provider};
use super::sketch::{Pieces, Sketch, makes_path, may_make_path, spelled};
use super::sources::method_name;
use crate::facts::ast::{
    Uncast, argument, as_member, is_function, is_member_of, last_name, returned_by, returned_in, string_value,
};
use crate::facts::outline::Part;
use crate::facts::paths::has_file_extension;
use crate::facts::symbol_of;
use crate::facts::{
    Evidence, HOLE, LocalId, Name, NodeFlags, NodeKind, PathUse, Piece, Referent, is_package_manager, is_runtime,
    name_is,
};

/// Longer strings are prose or data.
pub(super) const LONGEST_PATH: usize = 256;

/// What the code around a value does with it.
#[derive(Clone, Copy)]
pub(super) struct Context<'a> {
    pub usage: PathUse,
    pub evidence: Evidence,
    /// The `cwd` option of the call that it is given to.
    pub folder: Option<&'a Expression<'a>>,
    /// It is, or is within, an argument of a package's function.
    pub is_for_package: bool,
}

impl Context<'_> {
    pub(super) const HELD: Self = Self::of(PathUse::HELD);

    pub(super) const fn of(usage: PathUse) -> Self {
        Self { usage, evidence: Evidence::NONE, folder: None, is_for_package: false }
    }
}

pub(super) struct Paths<'a> {
    pub context: Context<'a>,
    /// A path is being worked out, and not the name of a method, for which only what is certain will do.
    pub is_sketching: bool,
    /// The expressions that a row accounts for.
    understood: FxHashSet<Span>,
    /// Constants that hold a path, which is recorded wherever they are used.
    constant_symbols: FixedBitSet,
    constant_nodes: FixedBitSet,
    used_symbols: FixedBitSet,
}

impl Paths<'_> {
    pub(super) fn new(symbols: usize, nodes: usize) -> Self {
        Self {
            context: Context::HELD,
            is_sketching: true,
            understood: FxHashSet::default(),
            constant_symbols: FixedBitSet::with_capacity(symbols),
            constant_nodes: FixedBitSet::with_capacity(nodes),
            used_symbols: FixedBitSet::with_capacity(symbols),
        }
    }

    pub(super) fn was_used(&self, symbol: SymbolId) -> bool {
        self.used_symbols.contains(symbol.index())
    }
}

pub(super) fn looks_like_path(text: &str) -> bool {
    text.bytes().any(|byte| byte == b'/') || has_file_extension(text)
}

/// `migrationsDir`, `loadPlugins`, `cwd`, `express.static`.
fn is_named_for_paths(name: &str) -> bool {
    // As bytes, and word by word, each test compiles to a few comparisons. It is asked of every key and call.
    let bytes = name.as_bytes();
    let ends = |word: &str| bytes.len() >= word.len() && is_word(&bytes[bytes.len() - word.len()..], word);
    let starts = |word: &str| bytes.len() >= word.len() && is_word(&bytes[..word.len()], word);
    let is_folder = ends("dir") || ends("dirs") || ends("directory") || ends("directories") || ends("folder");
    let is_place = ends("root") || ends("cwd") || ends("entry") || ends("views") || ends("static");
    let is_loader = starts("load") || starts("autoload") || starts("require") || starts("glob") && !starts("global");
    is_folder || is_place || is_loader || starts("cpsync") || starts("copysync")
}

/// Whether the letters are those of a word in lower case, whatever their own case.
#[inline(always)]
fn is_word(letters: &[u8], word: &str) -> bool {
    letters.iter().zip(word.bytes()).all(|(letter, wanted)| letter | 0x20 == wanted)
}

/// `findUp`, `getPackageJson`, `findProjectRoot`: the folder that they are given is where a search for one file starts.
fn looks_upwards(name: &str) -> bool {
    let name = name.strip_suffix("Sync").unwrap_or(name);
    ["Up", "PackageJson", "PackageConfig", "Root", "pkgDir", "packageDirectory"].iter().any(|end| name.ends_with(end))
        && ["find", "get", "read", "search", "pkg", "package"].iter().any(|start| name.starts_with(start))
}

/// `node cli.js --help`, as against prose.
fn is_command(text: &str) -> bool {
    let program = text.split(' ').next().unwrap_or_default().trim_matches(['"', '\'']);
    is_runtime(program)
        || is_package_manager(program)
        || ["./", "--", "-r"].iter().any(|it| program.starts_with(it))
        || program.starts_with(HOLE)
}

fn may_name_files(pieces: &[Piece<'_>], context: Context<'_>) -> bool {
    if matches!(context.usage, PathUse::LOADED | PathUse::STARTED) {
        return true;
    }
    let text = spelled(pieces);
    let is_anchored = pieces.iter().any(|it| matches!(it, Piece::OwnFile | Piece::WorkingFolder | Piece::Elsewhere));
    let is_word = || {
        context.evidence != Evidence::NONE
            && (text == "." || text.contains(char::is_alphanumeric))
            && !text.contains(' ')
    };
    let is_plain =
        || !text.starts_with(['/', '<', ' ']) && !text.contains([':', '\n']) && text.matches(' ').count() < 3;
    let is_named = || (looks_like_path(&text) || is_word()) && (is_plain() || is_command(&text));
    text.len() <= LONGEST_PATH && (is_anchored || is_named())
}

impl<'a> Scanner<'_, 'a> {
    /// Gives the sketch a row for each text that may name files. False if none may.
    pub(super) fn record(&mut self, sketch: &Sketch<'a>, at: Span, mut context: Context<'a>) -> bool {
        if sketch.is_path && context.evidence != Evidence::ENTERED {
            context.evidence = Evidence::MADE_AS_PATH;
        }
        let mut is_recorded = false;
        for pieces in sketch.options.iter().filter(|pieces| may_name_files(pieces, context)) {
            is_recorded = true;
            // A pool of workers is given the module's own path, to run it.
            let is_run = context.is_for_package && context.usage == PathUse::PASSED && pieces[..] == [Piece::OwnFile];
            let usage = if is_run { PathUse::LOADED } else { context.usage };
            let line = self.outline.line(at.start);
            // A glob starts at its `cwd` alone. Another path may be of the program that runs there.
            if context.folder.is_none() || !spelled(pieces).contains('*') {
                self.outline.tables.add_path(self.node, line, pieces, usage, context.evidence);
            }
            for folder in context.folder.map(|folder| self.sketch(folder).options).unwrap_or_default() {
                let joined = [&folder[..], &[Piece::Text("/")], pieces].concat();
                self.outline.tables.add_path(self.node, line, &joined, usage, context.evidence);
            }
        }
        if is_recorded {
            self.set_understood(sketch);
        }
        is_recorded
    }

    pub(super) fn set_understood(&mut self, sketch: &Sketch<'a>) {
        self.paths.understood.extend(&sketch.understood);
    }

    pub(super) fn note_path_text(&mut self, text: &'a str, span: Span) {
        if !self.paths.understood.contains(&span) {
            let mut sketch = Sketch::new();
            sketch.push(Piece::Text(text));
            self.record(&sketch, span, self.paths.context);
        }
    }

    /// A value that is put together: a template, a sum, or a call of `join` or its kin.
    pub(super) fn note_path_value(&mut self, value: &'a Expression<'a>) {
        if self.is_composed_path(value) && !self.paths.understood.contains(&value.span()) {
            self.record(&self.sketch(value), value.span(), self.paths.context);
        }
    }

    pub(super) fn is_composed_path(&self, value: &Expression<'a>) -> bool {
        match value {
            Expression::TemplateLiteral(it) => it.quasis.iter().any(|quasi| looks_like_path(&quasi.value.raw)),
            Expression::BinaryExpression(sum) if sum.operator == BinaryOperator::Addition => {
                let lefts = std::iter::successors(Some(value), |it| match it {
                    Expression::BinaryExpression(sum) => Some(&sum.left),
                    _ => None,
                });
                let terms =
                    lefts.take(8).map(|it| if let Expression::BinaryExpression(sum) = it { &sum.right } else { it });
                terms.filter_map(string_value).any(looks_like_path)
            }
            Expression::CallExpression(call) => match as_member(&call.callee).map(method_name) {
                // Most calls are of methods, whose names rule them out without a search for their origin.
                Some(name) if !may_make_path(name) => is_member_of(&call.callee, "process", "cwd"),
                _ => makes_path(&call.callee, self.origin(&call.callee)),
            },
            Expression::NewExpression(new) => last_name(&new.callee) == Some("URL"),
            _ => false,
        }
    }

    /// `__filename`, or `__dirname`, which is that and `rest`, as it stands.
    pub(super) fn note_own_path(&mut self, rest: &'static str, span: Span) {
        if !self.paths.understood.contains(&span) {
            let mut sketch = Sketch::new();
            [Piece::OwnFile, Piece::Text(rest)].into_iter().for_each(|piece| sketch.push(piece));
            self.record(&sketch, span, self.paths.context);
        }
    }

    /// The sketch of a value that is worth working out again at each use of its constant.
    fn constant_path(&self, value: &'a Expression<'a>) -> Option<Sketch<'a>> {
        let value = value.uncast();
        let is_candidate = self.is_composed_path(value)
            || string_value(value).is_some()
            || matches!(last_name(value), Some("__dirname" | "__filename" | "dirname" | "href" | "pathname"))
            || as_member(value).is_some_and(|it| matches!(it.object(), Expression::ImportMeta(_)));
        let sketch = is_candidate.then(|| self.sketch(value))?;
        let context = Context { evidence: Evidence::MADE_AS_PATH, ..Context::HELD };
        sketch.options.iter().any(|pieces| may_name_files(pieces, context)).then_some(sketch)
    }

    /// A closure above the constant may have used it already, and then it counts where it stands.
    pub(super) fn note_local_constant(&mut self, symbol: SymbolId, value: &'a Expression<'a>) {
        if let Some(sketch) = self.constant_path(value) {
            self.paths.constant_symbols.insert(symbol.index());
            if !self.paths.used_symbols.contains(symbol.index()) {
                self.set_understood(&sketch);
            }
        }
    }

    /// What is exported counts where it stands as well, since its other uses are not seen.
    pub(super) fn note_module_constants(&mut self) {
        let mut exported = FixedBitSet::with_capacity(self.outline.drafts.len());
        for part in self.outline.drafts.iter().flat_map(|draft| &draft.parts) {
            if let Part::Uses(target) = part
                && let Referent::Node(node) = target.referent()
            {
                exported.insert(node.index());
            }
        }
        for index in 0..self.outline.drafts.len() {
            let draft = &self.outline.drafts[index];
            let is_plain = draft.node.kind == NodeKind::VARIABLE && draft.node.parent == LocalId::NONE;
            if let Some(sketch) = draft.alias.filter(|_| is_plain).and_then(|value| self.constant_path(value)) {
                self.paths.constant_nodes.insert(index);
                if !exported.contains(index) {
                    self.set_understood(&sketch);
                }
            }
        }
    }

    pub(super) fn note_used_symbol(&mut self, symbol: SymbolId, name: &IdentifierReference<'a>) {
        self.paths.used_symbols.insert(symbol.index());
        if self.paths.constant_symbols.contains(symbol.index()) {
            self.note_used_constant(name);
        }
    }

    pub(super) fn note_used_node(&mut self, node: LocalId, name: &IdentifierReference<'a>) {
        if self.paths.constant_nodes.contains(node.index()) {
            self.note_used_constant(name);
        }
    }

    fn note_used_constant(&mut self, name: &IdentifierReference<'a>) {
        if let Some(value) = self.constant(name).filter(|_| !self.paths.understood.contains(&name.span)) {
            let mut sketch = self.sketch(value);
            sketch.understood.clear();
            self.record(&sketch, name.span, self.paths.context);
        }
    }

    /// The value of a constant, or all that a function returns.
    pub(super) fn own_value(&self, node: LocalId) -> Option<&'a Expression<'a>> {
        let draft = &self.outline.drafts[node.index()];
        match (draft.alias, draft.parts.last()) {
            (Some(value), _) => Some(returned_by(value).unwrap_or(value)),
            (_, Some(Part::Function(it))) if !draft.node.flags.contains(NodeFlags::REASSIGNED) => {
                returned_in(it.body.as_ref()?)
            }
            _ => None,
        }
    }

    /// Records the node's own value for the modules that import it.
    pub(super) fn note_definition(&mut self) {
        let Some(value) = self.own_value(self.node) else { return };
        let is_understood = self.paths.understood.contains(&value.uncast().span());
        let Some(sketch) = self.constant_path(value).filter(|_| !is_understood) else { return };
        let first = self.outline.tables.paths.len();
        if sketch.options.iter().all(|pieces| may_name_files(pieces, Context::HELD)) {
            self.record(&sketch, value.span(), Context::HELD);
            self.outline.tables.paths[first..].iter_mut().for_each(|row| row.defines_node = 1);
        }
    }

    /// The context of the value in `{ key: value }`.
    pub(super) fn property_context(&self, key: &str) -> Context<'a> {
        let outer = self.paths.context;
        match key {
            // `{ cwd: __dirname }` says where other paths start, and not that all there is used.
            "cwd" if outer.usage == PathUse::PASSED => Context { evidence: Evidence::MADE_AS_PATH, ..Context::HELD },
            "outDir" | "outdir" | "outfile" | "cacheDir" => Context { usage: PathUse::WRITTEN, ..outer },
            _ if is_named_for_paths(key) => Context { evidence: Evidence::MADE_AS_PATH, ..outer },
            _ => Context { evidence: Evidence::NONE, ..outer },
        }
    }

    /// Records what a call starts or loads, and gives the contexts of its first argument and of the others.
    pub(super) fn argument_contexts(
        &mut self,
        &Callee { value: callee, origin, first, last, .. }: &Callee<'a>,
        arguments: &'a [Argument<'a>],
    ) -> [Context<'a>; 2] {
        let (name, named, passed) = (origin.name, Context::of(PathUse::NAMED), Context::of(PathUse::PASSED));
        let first = first.map_or("", |it| it.name.as_str());
        if starts_process(origin) {
            self.note_process(origin, arguments, callee.span());
            return [passed; 2];
        }
        if name_is!(name, "Worker" | "SharedWorker") && matches!(origin.provider, Provider::Threads | Provider::Global)
        {
            if let Some(script) = argument(arguments, 0) {
                self.record(&self.sketch(script), script.span(), Context::of(PathUse::LOADED));
            }
            return [passed; 2];
        }
        match first {
            _ if makes_path(callee, origin) => [self.paths.context; 2],
            _ if reads_file(name) => {
                let is_listing =
                    name_is!(name, "readdir" | "readdirSync") && self.option(arguments, "recursive").is_none();
                let usage = if is_listing { PathUse::LISTED } else { PathUse::READ };
                let context = Context { evidence: Evidence::MADE_AS_PATH, ..Context::of(usage) };
                argument(arguments, 0).into_iter().for_each(|path| self.note_read(path, context));
                [context, passed]
            }
            _ if writes_file(name) => {
                [Context { evidence: Evidence::MADE_AS_PATH, ..Context::of(PathUse::WRITTEN) }, Context::HELD]
            }
            _ if looks_for_file(name) => {
                let context = Context { evidence: Evidence::MADE_AS_PATH, ..Context::of(PathUse::PROBED) };
                argument(arguments, 0).into_iter().for_each(|path| self.note_read(path, context));
                [context, named]
            }
            _ if only_names_file(origin) => [named; 2],
            _ if name_is!(name, "replace" | "replaceAll") => [named, Context::HELD],
            _ if looks_upwards(last) && self.may_search_folders(callee, arguments) => {
                let mut manifest = Sketch::new();
                [Piece::Unknown, Piece::Text("/package.json")].into_iter().for_each(|piece| manifest.push(piece));
                self.record(&manifest, callee.span(), Context::of(PathUse::READ));
                [Context::HELD; 2]
            }
            "process" if name_is!(name, "chdir") => [Context { evidence: Evidence::ENTERED, ..passed }; 2],
            "Object" | "Array" | "Map" | "Set" | "Promise" if origin.provider == Provider::Global => [Context::HELD; 2],
            "expect" | "assert" | "console" | "Error" | "TypeError" => [named; 2],
            "it" | "test" | "describe" | "suite" if !name_is!(name, "each" | "for" | "use") => [named, passed],
            _ => {
                let evidence = match origin.provider {
                    _ if is_named_for_paths(last) => Evidence::MADE_AS_PATH,
                    Provider::OtherPackage => Evidence::GIVEN_TO_PACKAGE,
                    _ => Evidence::NONE,
                };
                self.note_bases(callee, arguments);
                let folder = self.option(arguments, "cwd");
                let passed = Context { is_for_package: origin.provider == Provider::OtherPackage, ..passed };
                [Context { evidence, folder, ..passed }, Context { folder, ..passed }]
            }
        }
    }

    /// What the module's own `findRoot(node)` reads is seen in its body. It needs no guess unless it is given a path.
    fn may_search_folders(&self, callee: &'a Expression<'a>, arguments: &'a [Argument<'a>]) -> bool {
        let is_own = callee.get_identifier_reference().is_some_and(|name| {
            let symbol = symbol_of(name);
            symbol.is_some_and(|it| self.outline.symbols[it].flags.is_function())
                || self.constant(name).is_some_and(is_function)
        });
        let is_path = |given: &'a Argument<'a>| {
            let options = given.as_expression().map(|it| self.sketch(it).options).unwrap_or_default();
            options.iter().any(|pieces| may_name_files(pieces, Context::HELD))
        };
        !is_own || arguments.iter().any(is_path)
    }

    /// A read of a path whose start is unknown also gets a row that says just that.
    fn note_read(&mut self, path: &'a Expression<'a>, context: Context<'a>) {
        let sketch = self.sketch(path);
        self.record(&sketch, path.span(), context);
        let is_unknown = |pieces: &Pieces<'a>| {
            let start = pieces.iter().find(|it| !matches!(it, Piece::WorkingFolder | Piece::Text("/")));
            matches!(start, Some(Piece::Unknown | Piece::Parameter(..)))
        };
        if sketch.options.iter().any(is_unknown) {
            let line = self.outline.line(path.span().start);
            self.outline.tables.add_path(self.node, line, &[Piece::Unknown], context.usage, Evidence::NONE);
        }
    }

    pub(super) fn option(&self, arguments: &'a [Argument<'a>], key: &str) -> Option<&'a Expression<'a>> {
        let Expression::ObjectExpression(options) = self.written_out(arguments.last()?.as_expression()?) else {
            return None;
        };
        let mut properties = options.properties.iter().filter_map(|it| it.as_property());
        properties.find(|it| it.key.is_specific_static_name(key)).map(|it| &it.value)
    }
}

fn reads_file(name: Name) -> bool {
    name_is!(name, "readFile" | "readFileSync" | "createReadStream" | "readJson" | "readJsonSync" | "readJSON")
        || name_is!(name, "readdir" | "readdirSync" | "opendir" | "opendirSync" | "loadEnvFile" | "toMatchFileSnapshot")
}

fn writes_file(name: Name) -> bool {
    name_is!(name, "mkdir" | "mkdirSync" | "mkdtemp" | "mkdtempSync" | "rm" | "rmSync" | "rmdirSync" | "rimraf")
        || name_is!(name, "mkdirp" | "mkdirpSync" | "ensureDir" | "ensureDirSync" | "ensureDirectory")
        || name_is!(
            name,
            "writeFile" | "writeFileSync" | "createWriteStream" | "unlink" | "unlinkSync" | "createRequire"
        )
}

fn looks_for_file(name: Name) -> bool {
    name_is!(name, "existsSync" | "stat" | "statSync" | "lstat" | "lstatSync" | "access" | "accessSync")
        || name_is!(name, "exists" | "pathExists" | "pathExistsSync" | "isDirectory" | "isFile")
}

fn only_names_file(Origin { provider, name }: Origin) -> bool {
    provider == Provider::Colours
        || provider == Provider::Paths && name_is!(name, "relative" | "basename" | "extname" | "isAbsolute")
        || name_is!(name, "startsWith" | "endsWith" | "includes" | "has" | "indexOf" | "split")
}
