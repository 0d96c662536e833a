//! Vite's plugins. One of the repository is evaluated; one from npm is known by the table, or by its options.

use super::vite;
use crate::basics::path::{self, child, to_absolute};
use crate::resolve::{Alias, Pattern, Target};
use crate::settings::Governed;
use crate::suites::eval::{Call, Value};
use crate::suites::runners::Draft;
use crate::suites::runners::reader::{Reader, words_in};

const SCRIPTS: [&str; 6] = ["ts", "mts", "cts", "js", "mjs", "cjs"];
const MAX_NESTING: usize = 4;

/// What a plugin does to tests, beyond compiling the files that they import.
#[derive(Clone, Copy)]
enum Effect {
    /// The paths in its options say only what to compile, check or emit.
    None,
    /// It compiles, and its options may name the files of a compiler.
    Compiles,
    /// It follows the `paths` of a tsconfig, which these options may name.
    TsconfigPaths(&'static [&'static str]),
    /// This option holds aliases.
    Aliases(&'static str),
    /// This option names folders of files that code uses without importing them.
    Provides(&'static str),
    /// Templates use the components under `dirs` without importing them.
    Components,
    Nuxt,
}

/// By the start of the name by which the plugin is imported.
const KNOWN: &[(&str, Effect)] = &[
    ("@vitejs/", Effect::Compiles),
    ("@sveltejs/", Effect::Compiles),
    ("@preact/", Effect::Compiles),
    ("@tailwindcss/", Effect::Compiles),
    ("@testing-library/", Effect::Compiles),
    ("@rollup/plugin-babel", Effect::Compiles),
    ("@rolldown/plugin-babel", Effect::Compiles),
    ("unplugin-swc", Effect::Compiles),
    ("vite-plugin-solid", Effect::Compiles),
    ("vite-plugin-svgr", Effect::Compiles),
    ("vite-tsconfig-paths", Effect::TsconfigPaths(&["projects", "configNames"])),
    ("@nx/vite/plugins/nx-tsconfig-paths", Effect::TsconfigPaths(&[])),
    ("@rollup/plugin-alias", Effect::Aliases("entries")),
    ("unplugin-auto-import", Effect::Provides("dirs")),
    ("@intlify/unplugin-vue-i18n", Effect::Provides("include")),
    ("unplugin-vue-components", Effect::Components),
    ("@nuxt/test-utils", Effect::Nuxt),
    ("@nx/vite/plugins/nx-copy-assets", Effect::None),
    ("@sentry/", Effect::None),
    ("@codecov/", Effect::None),
    ("@tanstack/router-plugin", Effect::None),
    ("@tanstack/vite-config", Effect::None),
    ("@tanstack/config", Effect::None),
    ("rollup-plugin-visualizer", Effect::None),
    ("rollup-plugin-copy", Effect::None),
    ("unplugin-dts", Effect::None),
    ("vite-plugin-dts", Effect::None),
    ("vite-plugin-checker", Effect::None),
    ("vite-plugin-electron", Effect::None),
    ("vite-plugin-eslint", Effect::None),
    ("vite-plugin-html", Effect::None),
    ("vite-plugin-istanbul", Effect::None),
    ("vite-plugin-pwa", Effect::None),
    ("vite-plugin-static-copy", Effect::None),
    ("laravel-vite-plugin", Effect::None),
];
/// The folders whose files Nuxt imports or runs unasked.
const NUXT_FOLDERS: [&str; 7] = ["composables", "utils", "stores", "plugins", "middleware", "modules", "shared"];

fn effect(call: &Call) -> Option<Effect> {
    KNOWN.iter().find(|(name, _)| call.callee.starts_with(name)).map(|(_, effect)| *effect)
}

/// Whether the table accounts for the paths among a call's arguments.
pub(in crate::suites::runners) fn is_known(call: &Call) -> bool {
    !matches!(effect(call), None | Some(Effect::Compiles))
}

/// The plugins in a list that may hold lists, each with whether it is there in every run.
pub(super) fn flattened(setting: &Value) -> Vec<(Value, bool)> {
    let open = |(item, certain): (Value, bool)| {
        item.list().items.into_iter().map(move |(inner, is_sure)| (inner, certain && is_sure))
    };
    (0..MAX_NESTING).fold(setting.list().items, |plugins, _| plugins.into_iter().flat_map(open).collect())
}

/// The configuration once its plugins' hooks have changed it, or returned more: `config: () => ({ test: {} })`.
pub(super) fn after_hooks(reader: &mut Reader, mut config: Value) -> Value {
    for (plugin, certain) in flattened(&config.get("plugins")) {
        for hook in ["config", "configResolved"].map(|name| plugin.get(name)) {
            let hook = if hook.objects().is_empty() { hook } else { hook.get("handler") };
            if !hook.variants().iter().any(|it| matches!(it, Value::Function(_))) {
                continue;
            }
            // The module's own object may be shared with other projects.
            let changed = reader.evaluator.copy(&config);
            let more = reader.evaluator.call(&hook, &[changed.clone(), Value::Unknown]);
            let changed = reader.evaluator.merge(&changed, &more);
            let always_applies = certain && plugin.get("apply").is_undefined();
            config = if always_applies { changed } else { Value::either([config, changed]) };
        }
    }
    config
}

fn has_hook(config: &Value, name: &str) -> bool {
    let is_hook = |value: &Value| matches!(value, Value::Function(_));
    flattened(&config.get("plugins"))
        .iter()
        .any(|(it, _)| is_hook(&it.get(name)) || is_hook(&it.get(name).get("handler")))
}

fn is_unknown_plugin(call: &Call) -> bool {
    effect(call).is_none() && (call.callee.contains("plugin") || call.callee.contains("/vite"))
}

/// Whether a plugin may get at a stylesheet before the runner empties it.
pub(super) fn may_read_styles(reader: &Reader, draft: &Draft, config: &Value) -> bool {
    ["load", "transform"].iter().any(|hook| has_hook(config, hook))
        || reader.evaluator.calls_from(&draft.configs).iter().any(is_unknown_plugin)
}

pub(super) fn add(reader: &mut Reader, draft: &mut Draft, config: &Value) {
    if has_hook(config, "resolveId") {
        reader.aliases_unreadable(draft, "plugins");
    }
    if has_hook(config, "configureVitest") {
        reader.unreadable(draft, "configureVitest", Governed::Tests);
    }
    for call in reader.evaluator.calls_from(&draft.configs) {
        let options = call.arguments.first().cloned().unwrap_or_default();
        match effect(&call) {
            Some(effect) => add_known(reader, draft, effect, &options),
            None if is_unknown_plugin(&call) => {
                // It may answer any import that nothing else does, as `~pages` or `generated-layouts`.
                draft.lookup.aliases_unreadable = true;
                call.arguments.iter().for_each(|it| reader.add_named_folders(draft, &words_in(it)));
            }
            None => {}
        }
    }
    add_sveltekit(reader, draft);
}

fn add_known(reader: &mut Reader, draft: &mut Draft, effect: Effect, options: &Value) {
    let root = draft.suite.root.clone();
    match effect {
        Effect::None | Effect::Compiles => {}
        Effect::TsconfigPaths(keys) => {
            draft.lookup.follows_paths = true;
            for (key, list) in keys.iter().map(|key| (key, options.get(key).list())) {
                for base in reader.folders(&options.get("root"), &root, &root) {
                    list.texts().iter().for_each(|named| reader.add_tsconfig(draft, &base, named));
                }
                if list.unreadable {
                    reader.aliases_unreadable(draft, key);
                }
            }
        }
        Effect::Aliases(key) => vite::add_aliases(reader, draft, &options.get(key)),
        Effect::Provides(key) => {
            let list = options.get(key).list();
            let words: Vec<_> = list.items.iter().flat_map(|(item, _)| words_in(item)).collect();
            reader.add_named_files(draft, &[words.clone(), words_in(options)].concat());
            reader.add_named_folders(draft, &words);
            if list.unreadable {
                reader.unreadable(draft, key, Governed::Tooling);
            }
        }
        Effect::Components => {
            let dirs = options.get("dirs");
            let is_elsewhere = dirs.list().unreadable || !options.get("globs").is_undefined();
            let folders = reader.folders(&dirs, &root, &child(&root, "src/components"));
            for folder in if is_elsewhere { vec![root] } else { folders } {
                // `src/**/widgets` is a folder too.
                add_components(reader, draft, folder.split('*').next().unwrap_or_default().trim_end_matches('/'));
            }
        }
        Effect::Nuxt => {
            draft.suite.tooling.extend(reader.find(&root, &["nuxt.config"], &SCRIPTS).map(Target::File));
            for source in ["", "app/", "src/"] {
                reader.add_named_folders(draft, &NUXT_FOLDERS.map(|name| format!("{source}{name}")));
                add_components(reader, draft, &child(&root, &format!("{source}components")));
            }
        }
    }
}

fn add_components(reader: &Reader, draft: &mut Draft, folder: &str) {
    let is_component = |&file: &_| matches!(path::extension(reader.path(file)), "vue" | "tsx" | "jsx");
    let files = reader.files.snapshot.under(folder).filter(is_component);
    draft.lookup.components.extend(files.filter(|&file| !crate::settings::roles::is_named_as_test(reader.path(file))));
}

/// `$lib`, and `kit.alias`, whose keys may end in `/*`.
fn add_sveltekit(reader: &mut Reader, draft: &mut Draft) {
    let root = draft.suite.root.clone();
    let Some(file) = reader.find(&root, &["svelte.config"], &SCRIPTS) else { return };
    let kit = reader.evaluator.config(file).get("kit");
    let library = ("$lib".into(), Value::either([kit.at("files.lib"), Value::text("src/lib")]));
    let aliases = kit.get("alias");
    if aliases.list().unreadable || aliases.objects().iter().any(|object| object.open) {
        reader.aliases_unreadable(draft, "plugins");
    }
    for (key, to) in aliases.objects().into_iter().flat_map(|object| object.fields).chain([library]) {
        let paths = to.list().texts().into_iter().filter_map(|to| reader.locate(&root, to.trim_end_matches("/*")));
        let (label, replacements) = (key.trim_end_matches("/*").to_owned(), paths.map(|it| to_absolute(&it)).collect());
        draft.lookup.aliases.push(Alias {
            pattern: Pattern::Prefix(label.clone()),
            label,
            replacements,
            certain: false,
        });
    }
}
