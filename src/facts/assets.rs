//! Facts for files that are not scripts. Each is one node, changed when its bytes are.

use std::sync::LazyLock;

use fancy_regex::Regex;
use xxhash_rust::xxh3::xxh3_64;

use super::scan::{names_in, words_in};
use super::{
    BodyId, Evidence, Grain, HOLE, Import, ImportId, LocalId, Member, ModuleFlags, Name, Node, NodeKind, Options,
    PathUse, Piece, Ref, Referent, Request, RequestFlags, RequestId, RequestKind, Tables, Usage, Wanted,
};
use crate::syntax::{Dialect, SyntaxError};

/// Longer JSON is data in bulk, of which code seldom takes one key.
const LONGEST_KEYED: usize = 64 << 10;

/// How a file is read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Format {
    Script(Dialect),
    Json,
    Stylesheet,
    /// Vue, Svelte and Astro.
    Component,
    Mdx,
    /// A `.d.ts` file, of which only the imports and the `const enum`s matter.
    Declarations,
    /// Markup that may call methods, and name scripts.
    Template,
    Graphql,
    /// YAML and TOML.
    Settings,
    Shell,
    /// A script if its first line says so.
    NoExtension,
    /// Its bytes need not be read.
    Other,
}

impl Format {
    pub(crate) fn of_file_name(name: &str) -> Self {
        match name.bytes().rposition(|byte| byte == b'.').map(|dot| Self::of_extension(&name[dot + 1..])) {
            Some(Self::Script(_)) if Dialect::of_path(name) == Some(Dialect::Declarations) => Self::Declarations,
            Some(format) => format,
            None => Self::NoExtension,
        }
    }

    pub(super) fn of_extension(extension: &str) -> Self {
        match extension {
            _ if let Some(dialect) = Dialect::of_extension(extension) => Self::Script(dialect),
            "json" | "json5" | "jsonc" => Self::Json,
            "css" | "scss" | "sass" | "less" | "styl" | "pcss" => Self::Stylesheet,
            "vue" | "svelte" | "astro" => Self::Component,
            "mdx" => Self::Mdx,
            "html" | "htm" | "ejs" | "eta" | "hbs" | "handlebars" | "mustache" | "pug" | "jade" | "njk" | "liquid"
            | "twig" | "edge" | "marko" => Self::Template,
            "graphql" | "gql" => Self::Graphql,
            "yaml" | "yml" | "toml" => Self::Settings,
            "sh" | "bash" => Self::Shell,
            _ => Self::Other,
        }
    }

    /// What a file without an extension is, by its `#!` line.
    pub(super) fn of_first_line(bytes: &[u8]) -> Self {
        let line = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes).split(|&byte| byte == b'\n').next();
        let Some(line) = line.and_then(|line| line.strip_prefix(b"#!")).map(String::from_utf8_lossy) else {
            return Self::Other;
        };
        match line.split([' ', '/', '\r']).find(|word| super::is_runtime(word)) {
            Some("sh" | "bash") => Self::Shell,
            Some("node") => Self::Script(Dialect::JavaScript),
            Some(_) => Self::Script(Dialect::TypeScript),
            None => Self::Other,
        }
    }
}

macro_rules! pattern {
    ($name:ident, $source:literal) => {
        static $name: LazyLock<Regex> = LazyLock::new(|| Regex::new($source).expect("the pattern is valid"));
    };
}
pub(super) use pattern;

pattern!(JSON_STRING, r#""((?:[^"\\\n]|\\.)*)""#);
pattern!(
    STYLE_RULE,
    r"(?:@(?:import|use|forward|require|reference)\b|(?:\bcomposes\s*:|@value\b)[^;}\n]*?\bfrom\b)([^;{\n]*(?:,\s*\n[^;{\n]*)*)"
);
pattern!(STYLE_PATH, r#"["']([^"']+)["']|url\(\s*([^"')\s]+)"#);
pattern!(SOURCE_ATTRIBUTE, r#"\bsrc\s*=\s*["']([.@~][^"']+)["']"#);
pattern!(SPECIFIER, r#"(?:\bfrom|\bimport\s*\(?|\brequire\s*\(|<reference\s+path\s*=)\s*["']([^"'\n]+)["']"#);
pattern!(SHORT_STRING, r#"["'`]([^"'`\n]{1,256})["'`]"#);
pattern!(COMPUTED_LOAD, r#"\b(?:require|import)\((?!\s*["'][^"'\n]*["']\s*,?\s*\))"#);
pattern!(GRAPHQL_IMPORT, r#"(?m)^\s*#\s*import\b[^"'\n]*["']([^"'\n]+)["']"#);
pattern!(INCLUDED_TEMPLATE, r#"\b(?:include|extends|render|layout)[\s(]+["']?([\w./-]+)|\{\{>\s*([\w./-]+)"#);
pattern!(INCLUDED_DATA, r#"(?:\b(?:extends|includes?|inherits?)|\$ref)["']?\s*[:=][\s\[-]*["']?([\w./-]+)"#);
pattern!(SHELL_VARIABLE, r#"\$\([^()]*(?:\([^()]*\)[^()]*)*\)|\$\{[^}]*\}|\$[\w@*]+"#);
pattern!(SHELL_OWN_FOLDER, r#"\$\(dirname\s+"?\$\{?(?:0|BASH_SOURCE[^)]*?)\}?"?\)"#);
pattern!(CONST_ENUM, r"\bconst\s+enum\s+[\w$]+\s*\{([^}]*)");
pattern!(MDX_FENCE, r"(?ms)^```.*?^```");
pattern!(MDX_MODULE_CODE, r"(?ms)^((?:import|export)\s.*?)(?:\n\r?\n|\z)");

/// The specifiers in a piece of code, without parsing it.
pub(super) fn specifiers_in(code: &str) -> impl Iterator<Item = &str> {
    captures(&SPECIFIER, code)
}

/// The first group that took part, for each match.
fn captures<'t>(pattern: &'static Regex, text: &'t str) -> impl Iterator<Item = &'t str> {
    pattern.captures_iter(text).flatten().filter_map(|groups| Some(groups.iter().skip(1).flatten().next()?.as_str()))
}

pub(super) fn analyze(bytes: &[u8], format: Format, options: &Options) -> Tables {
    let text = String::from_utf8_lossy(bytes);
    let mut tables = match format {
        Format::Component => super::components::analyze(&text, options),
        Format::Mdx => {
            let prose = MDX_FENCE.replace_all(&text, "");
            let code = captures(&MDX_MODULE_CODE, &prose).collect::<Vec<_>>().join("\n");
            let tables =
                super::analyze_script(code.as_bytes(), Dialect::JavaScript, options, Grain::OneNode, Wanted::Both);
            // A line of prose may start with `export`.
            if tables.header.flags.contains(ModuleFlags::UNPARSED) { spelled_script(&code) } else { tables }
        }
        _ => empty(),
    };
    let mut names = Vec::new();
    match format {
        Format::Json => captures(&JSON_STRING, &text).for_each(|string| names_in(string, &mut names)),
        Format::Stylesheet => add_style_imports(&mut tables, &text),
        Format::Component | Format::Mdx => {
            // A template may call any method that it spells.
            words_in(&text, &mut names);
            add_style_imports(&mut tables, &text);
            captures(&SOURCE_ATTRIBUTE, &text)
                .for_each(|source| add_dependency(&mut tables, source, RequestKind::OPTIONAL));
        }
        Format::Declarations => {
            // The compiler inlines `Code.Ok`, so whoever spells `Ok` may depend on this file.
            captures(&CONST_ENUM, &text).for_each(|members| words_in(members, &mut names));
            specifiers_in(&text).for_each(|source| add_dependency(&mut tables, source, RequestKind::TYPES));
        }
        Format::Template | Format::Settings => words_in(&text, &mut names),
        Format::Graphql => {
            // A schema's fields are the methods of its resolvers.
            words_in(&text, &mut names);
            captures(&GRAPHQL_IMPORT, &text).for_each(|source| add_dependency(&mut tables, source, RequestKind::STYLE));
        }
        Format::Shell => add_commands(&mut tables, &text),
        Format::Script(_) | Format::NoExtension | Format::Other => {}
    }
    if matches!(format, Format::Json | Format::Settings | Format::Template) {
        add_named_files(&mut tables, &text, format);
    }
    if matches!(format, Format::Json | Format::Settings | Format::Template | Format::NoExtension | Format::Other) {
        // Loading data has no effect, so only its users depend on it.
        tables.header.exports_object = 1;
        let label = tables.text("(contents)");
        tables.nodes.push(Node { kind: NodeKind::VARIABLE, label, ..tables.nodes[0] });
    } else if !tables.header.flags.contains(ModuleFlags::COMPONENT) {
        tables.header.flags |= ModuleFlags::EFFECTFUL;
    }
    if format == Format::Stylesheet {
        tables.header.flags |= ModuleFlags::STYLESHEET;
        let label = tables.text("(contents)");
        tables.nodes.push(Node { kind: NodeKind::VARIABLE, label, ..tables.nodes[0] });
    }
    names.sort_unstable();
    names.dedup();
    let holder = holder(&tables);
    let end = tables.nodes[holder].names_end as usize;
    tables.nodes[holder..].iter_mut().for_each(|node| node.names_end += names.len() as u32);
    tables.names.splice(end..end, names);
    if format == Format::Json {
        add_keys(&mut tables, &text);
    }
    tables
}

/// Makes the data an object with a member for each key, as in a script.
fn add_keys(tables: &mut Tables, text: &str) {
    let parse = || serde_json::from_str::<serde_json::Map<_, _>>(text.trim_start_matches('\u{feff}')).ok();
    let Some(object) = (text.len() <= LONGEST_KEYED).then(parse).flatten() else { return };
    let (parent, whole) = (LocalId::new(1), LocalId::new(2));
    let member = Node { parent, kind: NodeKind::MEMBER, ..tables.nodes[1] };
    let order = xxh3_64(format!("{:?}", Vec::from_iter(object.keys())).as_bytes());
    tables.nodes.push(Node { kind: NodeKind::WHOLE, ..member });
    tables.hash_of(whole).whole = order;
    for (key, value) in &object {
        let (name, label, node) = (Name::of(key), tables.text(key), LocalId::new(tables.nodes.len()));
        tables.members.push(Member { parent, name, node });
        tables.nodes.push(Node { name, label, ..member });
        tables.hash_of(node).whole = xxh3_64(value.to_string().as_bytes());
    }
    tables.members.sort_unstable();
    // Keys with one hash could not be told apart.
    if tables.members.array_windows().any(|[a, b]| a.name == b.name) {
        tables.members.clear();
        return tables.nodes.truncate(whole.index());
    }
    tables.nodes[parent.index()].whole = whole;
    tables.header.flags |= ModuleFlags::KEYED;
}

/// A script that only its own compiler reads, as with much of Flow. It is one node, which uses all that its text spells.
pub(super) fn spelled_script(text: &str) -> Tables {
    let mut tables = empty();
    tables.header.flags |= ModuleFlags::EFFECTFUL;
    specifiers_in(text).for_each(|source| add_dependency(&mut tables, source, RequestKind::OPTIONAL));
    // `import type` and prose look like imports too, and a string may be a path that is run.
    let is_path = |string: &&str| string.contains(['/', '.']) && !string.contains(char::is_whitespace);
    for string in captures(&SHORT_STRING, text).filter(is_path) {
        tables.add_path(LocalId::INIT, 1, &[Piece::Text(string)], PathUse::PASSED, Evidence::NONE);
    }
    if COMPUTED_LOAD.is_match(text).unwrap_or(true) {
        tables.add_path(LocalId::INIT, 1, &[Piece::Unknown], PathUse::LOADED, Evidence::NONE);
    }
    words_in(text, &mut tables.names);
    tables.names.push(Name::ANY_PACKAGE);
    tables.names.sort_unstable();
    tables.names.dedup();
    tables.nodes[0].names_end = tables.names.len() as u32;
    tables
}

/// The files that data names, as in `"main": "src/worker.ts"` or `"extends": "./base.json"`, and the templates that a template includes.
fn add_named_files(tables: &mut Tables, text: &str, format: Format) {
    let words = text.split(|c: char| c.is_whitespace() || "\"'`=,()<>[]".contains(c));
    let is_data = |word: &str| {
        word.starts_with('.')
            && word.contains('/')
            && matches!(Format::of_file_name(word), Format::Json | Format::Settings)
    };
    let is_named =
        |word: &&str| word.len() < 256 && !word.contains(':') && (Dialect::of_path(word).is_some() || is_data(word));
    let mut named: Vec<_> =
        words.filter(is_named).map(|word| vec![Piece::Text(word.trim_start_matches('/'))]).collect();
    for name in captures(if format == Format::Template { &INCLUDED_TEMPLATE } else { &INCLUDED_DATA }, text) {
        let beside = [Piece::OwnFile, Piece::Beside, Piece::Text(name)];
        // The extension may be left out.
        match format {
            Format::Template => named.push([&beside[..], &[Piece::Unknown]].concat()),
            _ if matches!(Format::of_file_name(name), Format::Json | Format::Settings) => named.push(beside.into()),
            _ => named.extend([".json", ".yml", ".yaml"].map(|end| [&beside[..], &[Piece::Text(end)]].concat())),
        }
    }
    named.dedup();
    for pieces in named {
        // The node that stands for the data is the second.
        tables.add_path(LocalId::new(1), 1, &pieces, PathUse::HELD, Evidence::NONE);
    }
}

fn add_commands(tables: &mut Tables, script: &str) {
    let lines: Vec<_> = script.lines().filter(|line| !line.trim_start().starts_with('#')).collect();
    let joined = lines.join(" ; ");
    let parts = SHELL_OWN_FOLDER.split(&joined).flatten();
    let parts: Vec<_> = parts.map(|part| SHELL_VARIABLE.replace_all(part, HOLE.to_string())).collect();
    let pieces: Vec<_> =
        parts.iter().flat_map(|part| [Piece::OwnFile, Piece::Text("/.."), Piece::Text(part)]).skip(2).collect();
    tables.add_path(LocalId::INIT, 1, &pieces, PathUse::STARTED, Evidence::NONE);
}

fn add_style_imports(tables: &mut Tables, text: &str) {
    let mut seen = rustc_hash::FxHashSet::default();
    for path in captures(&STYLE_RULE, text).flat_map(|rule| captures(&STYLE_PATH, rule)) {
        if !path.contains(':') && !path.starts_with("//") && seen.insert(path) {
            add_dependency(tables, path, RequestKind::STYLE);
        }
    }
}

/// The node that stands for what the file holds.
fn holder(tables: &Tables) -> usize {
    if tables.header.flags.contains(ModuleFlags::COMPONENT) { 1 } else { tables.header.exports_object as usize }
}

/// Makes that node depend on all of another file.
fn add_dependency(tables: &mut Tables, specifier: &str, kind: RequestKind) {
    let request =
        Request { specifier: tables.text(specifier), line: 1, kind, flags: RequestFlags::LOADS, attributes: 0 };
    tables.imports.push(Import { request: RequestId::new(tables.requests.len()), name: Name::NONE, local: Name::NONE });
    tables.requests.push(request);
    let import = ImportId::new(tables.imports.len() - 1);
    let (holder, whole) = (holder(tables), Ref::new(Referent::Import(import), &[], Usage::empty()));
    tables.refs.insert(tables.nodes[holder].refs_end as usize, whole);
    tables.nodes[holder..].iter_mut().for_each(|node| node.refs_end += 1);
}

fn empty() -> Tables {
    let mut tables = Tables::default();
    let blank: Node = bytemuck::Zeroable::zeroed();
    tables.nodes.push(Node {
        parent: LocalId::NONE,
        whole: LocalId::NONE,
        body: BodyId::NONE,
        line: 1,
        end_line: 1,
        ..blank
    });
    tables.header.flags = ModuleFlags::OPAQUE;
    tables
}

pub(super) fn unparsed(error: &SyntaxError) -> Tables {
    let mut tables = empty();
    tables.header.flags |= ModuleFlags::UNPARSED | ModuleFlags::EFFECTFUL;
    (tables.header.error_line, tables.header.error) = (error.line, tables.text(&error.message));
    tables.header.flags.set(ModuleFlags::TRANSIENT, error.is_panic);
    tables
}
