//! Babel, SWC and `.env` files: settings that govern a suite whatever its runner.

use super::Draft;
use super::reader::{Reader, anchored, words_in};
use crate::basics::js_regex::JsRegex;
use crate::basics::json;
use crate::basics::path::{self, child, is_installed, upwards};
use crate::resolve::{Alias, Lookup, Pattern, Target};
use crate::settings::Governed;
use crate::suites::eval::Value;

const MAX_VISITS: usize = 4_000;
/// Words in the names of the Babel plugins that rewrite imports.
const REWRITERS: [&str; 6] = ["alias", "resolve", "root-import", "paths", "rewrite", "rename-import"];
/// Fields of `package.json` that set a compiler up.
const MANIFEST_FIELDS: [&str; 3] = ["babel", "browserslist", "postcss"];

fn is_babel(name: &str) -> bool {
    name.starts_with(".babelrc") || name.starts_with("babel.config.")
}

fn is_governing(name: &str) -> bool {
    is_babel(name) || matches!(name, ".swcrc" | ".browserslistrc" | "browserslist") || name.starts_with(".env")
}

/// Adds the files in and above the suite's root, and those below it.
pub(super) fn add(reader: &mut Reader, draft: &mut Draft) {
    let (files, root) = (reader.files, draft.suite.root.clone());
    let snapshot = &files.snapshot;
    let above = upwards(&root).skip(1).flat_map(|folder| {
        let named = [".", "babel"].map(|start| snapshot.starting_with(&child(folder, start)));
        named.into_iter().flatten().filter(move |&file| path::parent(snapshot.path(file)) == folder)
    });
    let below = || snapshot.under(&root).filter(|&file| is_governing(path::file_name(snapshot.path(file)))).collect();
    for file in above.chain(files.listing(("compilers", &root), below)) {
        let (at, name) = (snapshot.path(file), path::file_name(snapshot.path(file)));
        let Some(file) = (is_governing(name) && !is_installed(at)).then(|| files.find(at)).flatten() else { continue };
        draft.suite.tooling.push(Target::File(file));
        if is_babel(name) {
            let config = reader.evaluator.config(file);
            read_babel(reader, draft, at, &config);
        } else if name == ".swcrc" {
            let config = reader.evaluator.config(file);
            read_options(&config, &mut draft.lookup);
            read_swc(reader, draft, path::parent(at), &config);
        }
    }
    let below = reader.resolver.workspaces.all().iter().map(|workspace| workspace.folder.as_str());
    let folders = upwards(&root).chain(below.filter(|folder| *folder != root && path::is_within(folder, &root)));
    for manifest in folders.filter_map(|folder| files.manifest(folder)) {
        for field in MANIFEST_FIELDS.iter().map(|field| &manifest.json[field]).filter(|field| !field.is_null()) {
            draft.suite.settings_digest = draft.suite.settings_digest.wrapping_add(json::digest(field.clone()));
        }
        // The package `module-alias` reads these.
        for (key, to) in manifest.json["_moduleAliases"].as_object().into_iter().flatten() {
            let to = to.as_str().and_then(|to| path::locate(&manifest.folder, to));
            let (pattern, replacements) =
                (Pattern::Prefix(key.clone()), to.iter().map(|to| path::to_absolute(to)).collect());
            draft.lookup.aliases.push(Alias { pattern, label: key.clone(), replacements, certain: false });
        }
        if !manifest.json["babel"].is_null() {
            let config = reader.evaluator.json(&manifest.json["babel"]);
            read_babel(reader, draft, &manifest.path(), &config);
        }
    }
    add_ts_node(reader, draft);
}

/// The `ts-node` section of a tsconfig sets how it compiles, and what it preloads.
fn add_ts_node(reader: &mut Reader, draft: &mut Draft) {
    let is_ts_node = |it: &Target| matches!(it, Target::Package(name) if matches!(&**name, "ts-node" | "ts-mocha"));
    if !draft.suite.setup.iter().chain(&draft.suite.tooling).any(is_ts_node) {
        return;
    }
    reader.add_declared(draft, &["typescript"]);
    let nearest = reader.resolver.tsconfigs.nearest(&draft.suite.root);
    let configs: Vec<_> = nearest.into_iter().chain(&draft.lookup.tsconfigs).cloned().collect();
    for config in configs.iter().filter(|config| !config.ts_node.is_empty()) {
        let section = serde_json::Value::Object(config.ts_node.clone());
        let settings = reader.evaluator.json(&section);
        draft.suite.settings_digest = draft.suite.settings_digest.wrapping_add(json::digest(section));
        let beside = Draft::plain(path::parent(&config.path));
        draft.suite.setup.extend(reader.modules(&beside, &settings.get("require")).0);
        draft.suite.tooling.extend(reader.modules(&beside, &settings.get("transpiler")).0);
        read_options(&settings, &mut draft.lookup);
    }
}

/// The options that a runner hands to a transformer, which may be Babel's or SWC's.
pub(super) fn read_transformer(reader: &mut Reader, draft: &mut Draft, options: &Value) {
    if options.objects().is_empty() {
        return;
    }
    let root = draft.suite.root.clone();
    read_options(options, &mut draft.lookup);
    read_swc(reader, draft, &root, options);
    for config in [options.clone(), options.get("babelConfig")] {
        if ["presets", "plugins"].iter().any(|key| !config.get(key).list().items.is_empty()) {
            read_babel(reader, draft, &child(&root, "package.json"), &config);
        }
    }
}

/// `jsc.baseUrl` and `jsc.paths`, by which SWC rewrites imports.
fn read_swc(reader: &mut Reader, draft: &mut Draft, folder: &str, config: &Value) {
    let (base_url, paths) = (config.at("jsc.baseUrl"), config.at("jsc.paths"));
    let bases = reader.folders(&base_url, folder, folder);
    if !base_url.list().items.is_empty() {
        draft.lookup.module_paths.extend_from_slice(&bases);
    }
    for (key, to) in paths.objects().into_iter().flat_map(|object| object.fields) {
        let targets = to.list().texts();
        let located = bases.iter().flat_map(|base| targets.iter().filter_map(|to| path::locate(base, to)));
        let replacements = located.map(|to| path::to_absolute(&to).replace('*', "$1")).collect();
        let regex = JsRegex::new(&format!("^{}$", fancy_regex::escape(&key).replace(r"\*", "(.*)")), "");
        let alias =
            |regex| Alias { pattern: Pattern::Whole(regex), label: key.to_string(), replacements, certain: false };
        draft.lookup.aliases.extend(regex.map(alias));
    }
    if !config.get("jsc").objects().is_empty() && paths.list().unreadable {
        reader.aliases_unreadable(draft, "paths");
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
                        read_module_resolver(reader, draft, path::parent(at), &entry.get("1"));
                    } else {
                        draft.lookup.aliases_unreadable |= REWRITERS.iter().any(|word| name.contains(word));
                        reader.add_named_files(draft, &words_in(&entry.get("1")));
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

fn read_module_resolver(reader: &mut Reader, draft: &mut Draft, beside: &str, options: &Value) {
    // Paths are from `cwd`, which may be a folder, `babelrc` or `packagejson`.
    let mut bases = reader.folders(&options.get("cwd"), reader.folder(), reader.folder());
    bases.extend([beside.to_owned(), draft.suite.root.clone()]);
    if options.get("cwd").as_text() == Some("packagejson") {
        let packages = reader.files.package_folders().into_iter();
        bases.extend(packages.filter(|folder| path::is_within(folder, beside)).map(Into::into));
    }
    bases.sort_unstable();
    bases.dedup();
    let (roots, aliases) = (options.get("root").list(), options.get("alias"));
    for root in roots.texts() {
        let folders = bases.iter().flat_map(|base| reader.glob_entries(&anchored(base, &[root.trim_end_matches('/')])));
        draft.lookup.module_paths.extend(folders.filter(|it| reader.files.find(it).is_none()).map(String::from));
    }
    let mut unreadable = roots.unreadable || aliases.list().unreadable || !options.get("resolvePath").is_undefined();
    for object in aliases.objects() {
        unreadable |= object.open;
        for (key, to) in object.fields {
            let pattern = match key.starts_with('^') || key.ends_with('$') {
                true => JsRegex::new(&key, "").map(Pattern::Whole),
                false => Some(Pattern::Prefix(key.to_string())),
            };
            let absolute = |to: String| match to.starts_with('.') {
                true => bases.iter().map(|base| format!("{}/{to}", path::to_absolute(base))).collect(),
                false => vec![to],
            };
            let replacements: Vec<_> =
                to.list().texts().into_iter().flat_map(|to| absolute(to.replace('\\', "$"))).collect();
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
