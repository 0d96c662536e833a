//! The settings that are Vite's own: how imports resolve, and how stylesheets and scripts are compiled.

use super::{EXTENSIONS, plugins};
use crate::basics::js_regex::JsRegex;
use crate::basics::path;
use crate::resolve::{Alias, Pattern, Target};
use crate::suites::eval::Value;
use crate::suites::runners::reader::{Reader, extra_extensions};
use crate::suites::runners::{Draft, compilers};

pub(in crate::suites::runners) fn add(reader: &mut Reader, draft: &mut Draft, config: &Value) {
    for key in ["test.alias", "resolve.alias"] {
        add_aliases(reader, draft, &config.at(key));
    }
    for key in ["resolve.conditions", "ssr.resolve.conditions"] {
        draft.lookup.conditions.extend(config.at(key).list().certain_texts());
    }
    draft.lookup.main_fields.extend(config.at("resolve.mainFields").list().texts());
    draft.lookup.extensions.extend(extra_extensions(&config.at("resolve.extensions")));
    draft.lookup.follows_paths |= config.at("resolve.tsconfigPaths").truth() == Some(true);
    plugins::add(reader, draft, config);
    for key in ["esbuild", "oxc", "plugins"] {
        compilers::read_options(&config.get(key), &mut draft.lookup);
    }
    add_styles(reader, draft, &config.at("css.preprocessorOptions"));
    let root = draft.suite.root.clone();
    let beside = ["postcss.config", ".postcssrc", "svelte.config"].map(|stem| reader.find(&root, &[stem], &EXTENSIONS));
    draft.suite.tooling.extend(beside.into_iter().flatten().map(Target::File));
    let elsewhere = config.get("envDir").list().texts().into_iter().filter_map(|folder| reader.locate(&root, &folder));
    let env_files = elsewhere.flat_map(|folder| reader.files.snapshot.starting_with(&path::child(&folder, ".env")));
    draft.suite.tooling.extend(env_files.map(Target::File));
}

/// `{ '@': './src' }`, or `[{ find, replacement }]`.
pub(super) fn add_aliases(reader: &mut Reader, draft: &mut Draft, setting: &Value) {
    let list = setting.list();
    let mut unreadable = list.unreadable;
    for (item, certain) in &list.items {
        let Some(object) = item.objects().pop() else { continue };
        let has = |name: &str| object.fields.iter().any(|(key, _)| &**key == name);
        let (is_entry, has_resolver) = (has("find"), has("customResolver"));
        unreadable |= has_resolver || (object.open && !is_entry);
        let pairs = match is_entry {
            true => vec![(item.get("find"), item.get("replacement"))],
            false => object.fields.into_iter().map(|(key, to)| (Value::Text(key), to)).collect(),
        };
        for (find, to) in pairs {
            let to = to.list();
            let is_computed = to.unreadable || to.texts().len() < to.items.len();
            let certain = *certain && !to.defaults && !is_computed && !has_resolver && find.variants().len() == 1;
            for pattern in find.variants().iter().map(pattern) {
                unreadable |= pattern.is_none();
                if let Some((pattern, _)) = pattern.clone().filter(|_| is_computed) {
                    reader.alias_unreadable(draft, "alias", pattern);
                }
                let alias = pattern.map(|(pattern, label)| Alias { pattern, label, replacements: to.texts(), certain });
                draft.lookup.aliases.extend(alias);
            }
        }
    }
    if unreadable {
        reader.aliases_unreadable(draft, "alias");
    }
}

fn pattern(find: &Value) -> Option<(Pattern, String)> {
    match find {
        Value::Text(prefix) => Some((Pattern::Prefix(prefix.to_string()), prefix.to_string())),
        Value::Regex(source, flags) => Some((Pattern::Part(JsRegex::new(source, flags)?), format!("/{source}/"))),
        _ => None,
    }
}

/// The folders in which `@use 'ink'` is looked for, and what `additionalData` puts before every stylesheet.
fn add_styles(reader: &Reader, draft: &mut Draft, languages: &Value) {
    for (_, options) in languages.objects().into_iter().flat_map(|object| object.fields) {
        let folders =
            ["loadPaths", "includePaths", "paths"].into_iter().flat_map(|key| options.get(key).list().texts());
        let folders: Vec<_> =
            folders.flat_map(|it| [&draft.suite.root, reader.folder()].map(|base| reader.locate(base, &it))).collect();
        draft.lookup.module_paths.extend(folders.into_iter().flatten());
        for source in options.get("additionalData").list().texts() {
            for specifier in source.split(['"', '\'']).skip(1).step_by(2) {
                let (folder, name) = specifier.split_at(specifier.len() - path::file_name(specifier).len());
                let stems = [name.to_owned(), format!("_{name}"), format!("{name}/index"), format!("{name}/_index")];
                for (stem, extension) in stems.iter().flat_map(|it| ["", ".scss", ".sass", ".less"].map(|e| (it, e))) {
                    let found = reader.module(draft, &format!("{folder}{stem}{extension}"));
                    draft.suite.tooling.extend(found.into_iter().filter(|it| matches!(it, Target::File(_))));
                }
            }
        }
    }
}
