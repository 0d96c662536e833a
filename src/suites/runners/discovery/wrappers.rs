//! Runners that a program of the repository starts: `node tools/wrap.js mocha`, or a script that imports `jest`.

use super::Search;
use crate::basics::path;
use crate::resolve::Target;
use crate::scripts::Leg;
use crate::settings::roles;
use crate::snapshot::FileId;
use crate::suites::runners::reader::{Reader, anchored};
use crate::suites::runners::{Draft, recognize};
use crate::suites::{WholeStart, evidence};

/// A call of a runner's API: the module that has it, the text that shows the call, and the command that does the same.
const RUNNER_APIS: [(&str, &str, &str); 5] = [
    ("jest", "run", "jest"),
    ("vitest/node", "Vitest(", "vitest"),
    ("mocha", "new Mocha", "mocha"),
    ("node:test", "run({", "node --test"),
    ("jasmine", "new Jasmine", "jasmine"),
];
/// How many of a wrapper's own modules are looked through.
const MAX_MODULES: usize = 12;

impl Search<'_> {
    /// The suites of a command whose own code calls a runner.
    pub(super) fn through_wrapper_script(&mut self, leg: &Leg) -> Option<Vec<Draft>> {
        let entry = self.entry_of(leg).filter(|_| leg.may_run_tests())?;
        let mut command = self.runner_called_by(entry)?.split(' ').map(str::to_owned);
        let invocation = recognize(&Leg { program: command.next()?, args: command.collect(), ..leg.clone() })?;
        let mut drafts = self.read(&invocation);
        // The arguments are the wrapper's own, but a glob of tests among them is surely meant for the runner.
        let mut named = Reader::new(self.resolver, &invocation).glob(&anchored(&leg.folder, &leg.args));
        named.retain(|&file| file != entry && evidence::has_test_name(self.files.snapshot.path(file)));
        for draft in &mut drafts {
            self.add_wrapper(draft, leg, &leg.args);
            draft.suite.tooling.push(Target::File(entry));
            draft.suite.wrappers.push(entry);
            if !named.is_empty() {
                draft.tests.clone_from(&named);
            }
        }
        Some(drafts)
    }

    /// A wrapper may give its runner other files and variables, so the suite is not wholly read, and runs through it.
    pub(super) fn add_wrapper(&self, draft: &mut Draft, leg: &Leg, words: &[String]) {
        let named = words.iter().filter_map(|word| self.files.find(&path::join(&leg.script.folder, word)?));
        let named: Vec<_> = named.filter(|file| !draft.tests.contains(file)).collect();
        draft.suite.tooling.extend(named.iter().copied().map(Target::File));
        draft.suite.wrappers.extend(named);
        draft.is_wholly_read = false;
        draft.suite.whole_start = Some(WholeStart::Script(leg.script.clone()));
    }

    /// The script that a command runs: `node tools/test.js`, `./tools/test.js`, or the `bin` of a workspace.
    fn entry_of(&self, leg: &Leg) -> Option<FileId> {
        let script = |folder: &str, written: &str| {
            let file = *self.resolver.probe(&path::join(folder, written)?).first()?;
            roles::is_script(&self.files.snapshot, file).then_some(file)
        };
        let as_bin = || {
            let mut manifests = self.resolver.workspaces.all().iter().filter_map(|it| self.files.manifest(&it.folder));
            manifests.find_map(|manifest| script(&manifest.folder, manifest.json["bin"][&leg.program].as_str()?))
        };
        match leg.program.as_str() {
            "node" | "tsx" | "ts-node" => script(&leg.folder, leg.args.iter().find(|arg| !arg.starts_with('-'))?),
            program if program.contains('/') => script(&leg.folder, program),
            _ => as_bin(),
        }
    }

    fn runner_called_by(&self, entry: FileId) -> Option<&'static str> {
        let (mut modules, mut next) = (vec![entry], 0);
        while let Some(&file) = modules.get(next).filter(|_| next < MAX_MODULES) {
            next += 1;
            let (text, folder) = (self.files.text_if_small(file)?, path::parent(self.files.snapshot.path(file)));
            let pieces: Vec<_> = text.split(['\'', '"']).collect();
            let is_load =
                |before: &str| ["from", "require(", "import("].iter().any(|it| before.trim_end().ends_with(it));
            let specifiers = || pieces.windows(2).filter(|pair| is_load(pair[0])).map(|pair| pair[1]);
            let is_called =
                |(module, call, _): &&(&str, &str, _)| text.contains(call) && specifiers().any(|it| it == *module);
            if let Some((.., command)) = RUNNER_APIS.iter().find(is_called) {
                return Some(command);
            }
            let own = specifiers().filter(|it| it.starts_with('.')).filter_map(|it| path::join(folder, it));
            for imported in own.flat_map(|at| self.resolver.probe(&at)) {
                if !modules.contains(&imported) {
                    modules.push(imported);
                }
            }
        }
        None
    }
}
