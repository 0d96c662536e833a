//! Facts for files that are not scripts. Each is one node, changed when its bytes are.

use std::sync::LazyLock;

use fancy_regex::Regex;

use super::scan::names_in;
use super::{
    BodyId, Grain, Import, ImportId, LocalId, ModuleFlags, Name, Node, NodeKind, Options, Ref, Referent, Request,
    RequestFlags, RequestId, RequestKind, Tables, Usage,
};
use crate::syntax::{Dialect, SyntaxError};

/// How a file is read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Format {
    Script(Dialect),
    Json,
    Stylesheet,
    /// Vue, Svelte and Astro.
    Component,
    Mdx,
    /// A `.d.ts` file, of which only the imports matter.
    Declarations,
    /// Its bytes need not be read.
    Other,
}

impl Format {
    pub(crate) fn of_file_name(name: &str) -> Self {
        match (Dialect::of_path(name), name.rsplit_once('.').unwrap_or_default().1) {
            (Some(Dialect::Declarations), _) => Self::Declarations,
            (Some(dialect), _) => Self::Script(dialect),
            (_, "json" | "json5" | "jsonc") => Self::Json,
            (_, "css" | "scss" | "sass" | "less" | "styl" | "pcss") => Self::Stylesheet,
            (_, "vue" | "svelte" | "astro") => Self::Component,
            (_, "mdx") => Self::Mdx,
            _ => Self::Other,
        }
    }
}

macro_rules! pattern {
    ($name:ident, $source:literal) => {
        static $name: LazyLock<Regex> = LazyLock::new(|| Regex::new($source).expect("the pattern is valid"));
    };
}

pattern!(JSON_STRING, r#""((?:[^"\\\n]|\\.)*)""#);
pattern!(
    STYLE_RULE,
    r"(?:@(?:import|use|forward|require|reference)\b|\b(?:composes\s*:|@value\b)[^;}\n]*?\bfrom\b)([^;{\n]*(?:,\s*\n[^;{\n]*)*)"
);
pattern!(STYLE_PATH, r#"["']([^"']+)["']|url\(\s*([^"')\s]+)"#);
pattern!(SCRIPT_BLOCK, r#"(?s)<script\b((?:[^>"']|"[^"]*"|'[^']*')*)>(.*?)</script\s*>"#);
pattern!(FRONT_MATTER, r"(?s)\A\x{feff}?\s*---\r?\n(.*?)\n---");
pattern!(SOURCE_ATTRIBUTE, r#"\bsrc\s*=\s*["']([.@~][^"']+)["']"#);
pattern!(TYPE_IMPORT, r#"(?:\bfrom|\bimport\s*\(?|\brequire\s*\(|<reference\s+path\s*=)\s*["']([^"'\n]+)["']"#);
pattern!(MDX_FENCE, r"(?ms)^```.*?^```");
pattern!(MDX_MODULE_CODE, r"(?ms)^((?:import|export)\s.*?)(?:\n\r?\n|\z)");

/// The first group that took part, for each match.
fn captures<'t>(pattern: &'static Regex, text: &'t str) -> impl Iterator<Item = &'t str> {
    pattern.captures_iter(text).flatten().filter_map(|groups| Some(groups.iter().skip(1).flatten().next()?.as_str()))
}

pub(super) fn analyze(bytes: &[u8], format: Format, options: &Options) -> Tables {
    let text = String::from_utf8_lossy(bytes);
    let mut tables = match format {
        Format::Component => component_script(&text, options),
        Format::Mdx => {
            let prose = MDX_FENCE.replace_all(&text, "");
            one_node(&captures(&MDX_MODULE_CODE, &prose).collect::<Vec<_>>().join("\n"), Dialect::JavaScript, options)
        }
        _ => empty(),
    };
    let mut names = Vec::new();
    match format {
        Format::Json => captures(&JSON_STRING, &text).for_each(|string| names_in(string, &mut names)),
        Format::Stylesheet => add_style_imports(&mut tables, &text),
        Format::Component | Format::Mdx => {
            // A template may call any method that it spells.
            names.extend(text.split(|c: char| !c.is_alphanumeric() && c != '_' && c != '$').map(Name::of));
            add_style_imports(&mut tables, &text);
            captures(&SOURCE_ATTRIBUTE, &text)
                .for_each(|source| add_dependency(&mut tables, source, RequestKind::OPTIONAL));
        }
        Format::Declarations => {
            captures(&TYPE_IMPORT, &text).for_each(|source| add_dependency(&mut tables, source, RequestKind::TYPES));
        }
        Format::Script(_) | Format::Other => {}
    }
    if matches!(format, Format::Json | Format::Other) {
        // Loading data has no effect, so only its users depend on it.
        tables.header.exports_object = 1;
        let label = tables.text("(contents)");
        tables.nodes.push(Node { kind: NodeKind::VARIABLE, label, ..tables.nodes[0] });
    } else {
        tables.header.flags |= ModuleFlags::EFFECTFUL;
    }
    names.sort_unstable();
    names.dedup();
    let holder = tables.header.exports_object as usize;
    tables.nodes[holder..].iter_mut().for_each(|node| node.names_end += names.len() as u32);
    tables.names.splice(..0, names);
    tables
}

fn component_script(text: &str, options: &Options) -> Tables {
    let blocks: Vec<_> =
        SCRIPT_BLOCK.captures_iter(text).flatten().filter(|block| !block[1].contains("json")).collect();
    let scripts = captures(&FRONT_MATTER, text).chain(blocks.iter().filter_map(|block| Some(block.get(2)?.as_str())));
    let has_jsx = blocks.iter().any(|block| block[1].contains("tsx") || block[1].contains("jsx"));
    one_node(
        &scripts.collect::<Vec<_>>().join("\n;"),
        if has_jsx { Dialect::Tsx } else { Dialect::TypeScript },
        options,
    )
}

fn one_node(script: &str, dialect: Dialect, options: &Options) -> Tables {
    super::analyze_script(script.as_bytes(), dialect, options, Grain::OneNode)
}

fn add_style_imports(tables: &mut Tables, text: &str) {
    let mut seen = rustc_hash::FxHashSet::default();
    for path in captures(&STYLE_RULE, text).flat_map(|rule| captures(&STYLE_PATH, rule)) {
        if !path.contains(':') && !path.starts_with("//") && seen.insert(path) {
            add_dependency(tables, path, RequestKind::STYLE);
        }
    }
}

/// Makes the file's one node depend on all of another file.
fn add_dependency(tables: &mut Tables, specifier: &str, kind: RequestKind) {
    let request =
        Request { specifier: tables.text(specifier), line: 1, kind, flags: RequestFlags::LOADS, attributes: 0 };
    tables.imports.push(Import { request: RequestId::new(tables.requests.len()), name: Name::NONE, local: Name::NONE });
    tables.requests.push(request);
    let import = ImportId::new(tables.imports.len() - 1);
    tables.refs.insert(tables.nodes[0].refs_end as usize, Ref::new(Referent::Import(import), &[], Usage::empty()));
    tables.nodes.iter_mut().for_each(|node| node.refs_end += 1);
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
