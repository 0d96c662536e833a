//! Babel, SWC and `.env` files: settings that govern a suite whatever its runner.

use super::Draft;
use super::reader::Reader;
use crate::basics::js_regex::JsRegex;
use crate::basics::json;
use crate::basics::path::{self, child, is_installed, upwards};
use crate::resolve::{Alias, Lookup, Pattern, Target};
use crate::settings::Governed;
use crate::suites::eval::Value;

const MAX_VISITS: usize = 4_000;

fn is_babel(name: &str) -> bool {
    name.starts_with(".babelrc") || name.starts_with("babel.config.")
}

fn is_governing(name: &str) -> bool {
    is_babel(name) || matches!(name, ".swcrc" | ".browserslistrc") || name.starts_with(".env")
}

/// Adds the files in and above the suite's root, and those below it.
pub(super) fn add(reader: &mut Reader, draft: &mut Draft) {
    let (files, root) = (reader.files, draft.suite.root.clone());
    let snapshot = &files.snapshot;
    let above = upwards(&root).skip(1).flat_map(|folder| {
        let named = [".", "babel"].map(|start| snapshot.starting_with(&child(folder, start)));
        named.into_iter().flatten().filter(move |&file| path::parent(snapshot.path(file)) == folder)
    });
    for file in above.chain(snapshot.under(&root)) {
        let (at, name) = (snapshot.path(file), path::file_name(snapshot.path(file)));
        let Some(file) = (is_governing(name) && !is_installed(at)).then(|| files.find(at)).flatten() else { continue };
        draft.suite.tooling.push(Target::File(file));
        if is_babel(name) {
            let config = reader.evaluator.config(file);
            read_babel(reader, draft, at, &config);
        } else if name == ".swcrc" {
            read_options(&reader.evaluator.config(file), &mut draft.lookup);
        }
    }
    let below = reader.resolver.workspaces.all().iter().map(|workspace| workspace.folder.as_str());
    let folders = upwards(&root).chain(below.filter(|folder| *folder != root && path::is_within(folder, &root)));
    for manifest in folders.filter_map(|folder| files.manifest(folder)).filter(|m| !m.json["babel"].is_null()) {
        draft.suite.settings_digest =
            draft.suite.settings_digest.wrapping_add(json::digest(manifest.json["babel"].clone()));
        let config = reader.evaluator.json(&manifest.json["babel"]);
        read_babel(reader, draft, &manifest.path(), &config);
    }
}

fn read_babel(reader: &mut Reader, draft: &mut Draft, at: &str, config: &Value) {
    read_options(config, &mut draft.lookup);
    reader.add_declared(draft, &["@babel/core"]);
    let mut beside = Draft::plain(path::parent(at));
    beside.lookup.source = at.into();
    let by_env = config.get("env").objects().into_iter().flat_map(|object| object.fields).map(|(_, section)| section);
    let overrides = config.get("overrides").list().items.into_iter().map(|(section, _)| section);
    for section in [config.clone()].into_iter().chain(by_env).chain(overrides) {
        draft.suite.tooling.extend(reader.modules(&beside, &section.get("extends")).0);
        for (key, kind) in [("presets", "preset"), ("plugins", "plugin")] {
            let list = section.get(key).list();
            // An entry that was imported is no blind spot: imports of the file are followed.
            if section.get(key).is_unreadable() {
                reader.unreadable(&beside, key, Governed::Tooling);
            }
            for (entry, _) in list.items {
                let names = if entry.as_text().is_some() { entry.list() } else { entry.get("0").list() };
                for name in names.texts() {
                    draft.suite.tooling.extend(reader.module(&beside, &babel_package(&name, kind)));
                    if name.ends_with("module-resolver") {
                        read_module_resolver(reader, draft, &entry.get("1"));
                    }
                }
            }
        }
    }
}

/// The module that Babel loads for a short name: `babel-preset-env` for `env`.
fn babel_package(name: &str, kind: &str) -> String {
    let marker = format!("babel-{kind}");
    match name.split_once('/') {
        _ if name.starts_with("module:") => name["module:".len()..].into(),
        _ if name.starts_with(['.', '/']) || name.contains(&marker) => name.into(),
        Some(("@babel", rest)) if !rest.starts_with(kind) => format!("@babel/{kind}-{rest}"),
        Some((scope, rest)) if scope.starts_with('@') && scope != "@babel" && !rest.contains('/') => {
            format!("{scope}/{marker}-{rest}")
        }
        Some(_) => name.into(),
        None if name.starts_with('@') => format!("{name}/{marker}"),
        None => format!("{marker}-{name}"),
    }
}

fn read_module_resolver(reader: &mut Reader, draft: &mut Draft, options: &Value) {
    let root = draft.suite.root.clone();
    let (roots, aliases) = (options.get("root").list(), options.get("alias"));
    draft.lookup.module_paths.extend(roots.texts().iter().filter_map(|folder| reader.locate(&root, folder)));
    let mut unreadable = roots.unreadable || aliases.list().unreadable;
    for object in aliases.objects() {
        unreadable |= object.open;
        for (key, to) in object.fields {
            let pattern = match key.starts_with('^') || key.ends_with('$') {
                true => JsRegex::new(&key, "").map(Pattern::Whole),
                false => Some(Pattern::Prefix(key.to_string())),
            };
            let absolute = |to: String| match to.starts_with('.') {
                true => format!("{}/{to}", path::to_absolute(&root)),
                false => to,
            };
            let replacements: Vec<_> =
                to.list().texts().into_iter().map(|to| absolute(to.replace('\\', "$"))).collect();
            unreadable |= replacements.is_empty();
            draft.lookup.aliases.extend(pattern.map(|pattern| Alias {
                pattern,
                label: key.to_string(),
                replacements,
                certain: false,
            }));
        }
    }
    if unreadable {
        reader.aliases_unreadable(draft, "module-resolver");
    }
}

/// Finds the options that alter what code refers to, under the names that the compilers give them, at any depth.
pub(super) fn read_options(options: &Value, lookup: &mut Lookup) {
    let mut pending = std::collections::VecDeque::from([options.clone()]);
    for _ in 0..MAX_VISITS {
        let Some(value) = pending.pop_front() else { return };
        for (key, field) in value.objects().into_iter().flat_map(|object| object.fields) {
            match &*key {
                "pragma" | "pragmaFrag" | "jsxFactory" | "jsxFragment" | "jsxFragmentFactory" | "jsxPragma" => {
                    lookup.jsx_factories.extend(field.list().texts());
                }
                "importSource" | "jsxImportSource" => lookup.jsx_import_sources.extend(field.list().texts()),
                "onlyRemoveTypeImports" | "verbatimModuleSyntax" => lookup.keeps_unused_imports |= field.may_be_true(),
                "decoratorMetadata" | "emitDecoratorMetadata" => lookup.decorator_metadata |= field.may_be_true(),
                _ => pending.push_back(field),
            }
        }
        if value.variants().iter().any(|variant| matches!(variant, Value::Array(_))) {
            pending.extend(value.list().items.into_iter().map(|(item, _)| item));
        }
        lookup.decorator_metadata |= value.as_text().is_some_and(|name| name.ends_with("typescript-metadata"));
        pending.truncate(MAX_VISITS);
    }
}
