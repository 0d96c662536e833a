//! Facts for Vue, Svelte and Astro files.
//!
//! A plain or `module` script runs on load, and is cut into nodes as any other. The markup, with the script that runs for
//! each instance, is one more node: the default export.

use std::ops::Range;
use std::sync::LazyLock;

use fancy_regex::Regex;
use xxhash_rust::xxh3::xxh3_64;

use super::assets::pattern;
use super::{Grain, LocalId, ModuleFlags, Options, Tables, Wanted};
use crate::syntax::Dialect;

pattern!(SCRIPT_BLOCK, r#"(?s)<script\b((?:[^>"']|"[^"]*"|'[^']*')*)>(.*?)</script\s*>"#);
pattern!(FRONT_MATTER, r"(?s)\A\x{feff}?\s*---\r?\n(.*?)\n---");
pattern!(RUNS_ON_LOAD, r"\bmodule\b");
pattern!(EXPORTS_DEFAULT, r"\bexport\s+default\b|\bas\s+default\b");

struct Script<'t> {
    attributes: &'t str,
    range: Range<usize>,
}

pub(super) fn analyze(text: &str, options: &Options) -> Tables {
    let front = FRONT_MATTER.captures(text).ok().flatten().and_then(|it| it.get(1));
    let blocks = SCRIPT_BLOCK.captures_iter(text).flatten().filter_map(|it| Some((it.get(1)?.as_str(), it.get(2)?)));
    let blocks = blocks
        .filter(|(attributes, code)| !attributes.contains("json") && front.is_none_or(|it| it.end() < code.start()));
    let scripts: Vec<_> = front
        .map(|it| ("", it))
        .into_iter()
        .chain(blocks)
        .map(|(attributes, code)| Script { attributes, range: code.range() })
        .collect();

    // The code keeps its lines.
    let (mut code, mut markup, mut from) = (String::new(), String::new(), 0);
    for Script { range, .. } in &scripts {
        code.extend(text[from..range.start].matches('\n').chain([";", &text[range.clone()]]));
        markup.push_str(&text[from..range.start]);
        from = range.end;
    }
    markup.push_str(&text[from..]);

    // Vue's plain script stands beside a `setup` script, or gives the options. Svelte's runs for each instance.
    let has_setup = scripts.iter().any(|it| it.attributes.contains("setup"));
    let runs_on_load = |it: &&Script<'_>| {
        let has = |pattern: &Regex, text| pattern.is_match(text).unwrap_or(true);
        has(&RUNS_ON_LOAD, it.attributes)
            || !it.attributes.contains("setup") && (has_setup || has(&EXPORTS_DEFAULT, &text[it.range.clone()]))
    };
    let line = |offset: usize| text[..offset].matches('\n').count() as u32 + 1;
    let on_load = scripts.iter().filter(runs_on_load).map(|it| (line(it.range.start), line(it.range.end)));
    let (first, last) = on_load.reduce(|(first, _), (_, last)| (first, last)).unwrap_or_default();
    let is_elsewhere =
        |it: &Script<'_>| it.attributes.contains("src") || text[it.range.clone()].contains("module.exports");
    let grain = if scripts.iter().any(is_elsewhere) { Grain::OneNode } else { Grain::Component(first, last) };
    let has_jsx = scripts.iter().any(|it| it.attributes.contains("tsx") || it.attributes.contains("jsx"));
    let dialect = if has_jsx { Dialect::Tsx } else { Dialect::TypeScript };

    let mut tables = super::analyze_script(code.as_bytes(), dialect, options, grain, Wanted::Both);
    let compiles_types = ["defineProps<", "defineEmits<", "defineModel<"].iter().any(|it| code.contains(it));
    tables.header.flags.set(ModuleFlags::COMPILES_TYPES, compiles_types);
    if tables.header.flags.contains(ModuleFlags::COMPONENT) {
        let digest = xxh3_64(if compiles_types { text } else { &markup }.replace("\r\n", "\n").as_bytes());
        let hash = tables.hash_of(LocalId::new(1));
        hash.whole ^= digest;
        hash.eager = hash.whole as u32;
        tables.nodes[1].end_line = line(text.len());
        tables.header.flags.set(ModuleFlags::STYLESHEET, markup.contains("<style"));
    }
    tables
}
