//! Storybook's plugin, which makes tests of the stories that `.storybook/main.*` lists.

use super::{EXTENSIONS, plugins, vite};
use crate::basics::extglob;
use crate::basics::path::child;
use crate::resolve::Target;
use crate::settings::Governed;
use crate::suites::eval::Value;
use crate::suites::runners::Draft;
use crate::suites::runners::reader::{Reader, anchored};

const PLUGIN: &str = "@storybook/addon-vitest";
const STORIES: &str = "**/*.stories.*";

pub(super) fn add(reader: &mut Reader, draft: &mut Draft, config: &Value) {
    if matches!(config, Value::Unknown) && reader.files.declared(&draft.suite.root, PLUGIN).is_some() {
        return add_folder(reader, draft, &child(&draft.suite.root, ".storybook"));
    }
    for (plugin, _) in plugins::flattened(&config.get("plugins")) {
        let options = plugin.get("storybookTest");
        if options.objects().is_empty() {
            continue;
        }
        let default = child(&draft.suite.root, ".storybook");
        for folder in reader.folders(&options.get("configDir"), reader.folder(), &default) {
            add_folder(reader, draft, &folder);
        }
    }
}

fn add_folder(reader: &mut Reader, draft: &mut Draft, folder: &str) {
    let file = reader.find(folder, &["main"], &EXTENSIONS);
    let main = file.map_or(Value::Unknown, |file| reader.evaluator.config(file));
    draft.suite.tooling.extend(file.map(Target::File));
    draft.suite.setup.extend(reader.resolver.probe(&child(folder, "preview")).into_iter().map(Target::File));
    draft.triggers.push(child(&extglob::escape(folder), "*.html"));
    if let hook @ Value::Function(_) = main.get("viteFinal") {
        let given = reader.evaluator.record([("plugins", Value::Undefined)]);
        let config = reader.evaluator.call(&hook, &[given, Value::Unknown]);
        vite::add(reader, draft, &config);
    }
    let stories = reader.evaluator.settle(&main.get("stories")).list();
    let mut is_unreadable = stories.unreadable;
    for (entry, _) in &stories.items {
        // A glob, a folder, or `{ directory, files }`.
        let (start, files) = if entry.as_text().is_some() {
            (entry.list(), Value::Undefined.list())
        } else {
            (entry.get("directory").list(), entry.get("files").list())
        };
        is_unreadable |= start.unreadable || files.unreadable;
        for start in start.texts() {
            let inside = files.texts().into_iter().chain(files.defaults.then(|| STORIES.into()));
            let globs: Vec<_> = inside.map(|files| format!("{start}/{files}")).chain([start.clone()]).collect();
            draft.tests.extend(reader.glob(&anchored(folder, &globs)));
        }
    }
    if is_unreadable {
        draft.tests.extend(reader.glob(&anchored(&draft.suite.root, &[STORIES])));
        reader.unreadable(draft, "storybookTest", Governed::Tests);
    }
}
