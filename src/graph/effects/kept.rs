//! Carries traces from one link to the next, for the modules that would give the same again.
//!
//! Invariant: a module's traces depend only on the modules that it leads to, and its digest covers all of those.

use std::hash::Hash;

use rayon::prelude::*;
use rustc_hash::FxHashMap;
use xxhash_rust::xxh3::{Xxh3, xxh3_64, xxh3_128};

use super::trace::Traces;
use crate::graph::cycles;
use crate::graph::program::{ModuleId, Program};
use crate::modules::Follow;
use crate::resolve::Target;
use crate::snapshot::Snapshot;

/// For snapshots under one configuration.
#[derive(Default)]
pub(crate) struct KeptTraces {
    /// Each link numbers its modules anew, so the traces that are kept use these numbers.
    numbers: FxHashMap<Box<str>, ModuleId>,
    /// By number, the latest traces with their digest.
    kept: Vec<Option<(u128, Traces)>>,
    /// No link comes after the next, which therefore leaves nothing here.
    pub is_last_use: bool,
}

impl KeptTraces {
    /// The traces of each module. `run` makes those that are not known.
    pub(super) fn traces(&mut self, program: &Program<'_>, run: impl Fn(ModuleId) -> Traces + Sync) -> Vec<Traces> {
        let numbers: Vec<_> = program.ids().map(|module| self.number(program.path(module))).collect();
        let mut modules = vec![ModuleId::new(0); self.kept.len()];
        program.ids().zip(&numbers).for_each(|(module, number)| modules[number.index()] = module);
        let digests = digests(program);
        let renumber = |traces: &Traces, by: &[ModuleId]| -> Traces {
            traces.iter().map(|(node, trace)| (*node, trace.renumbered(by))).collect()
        };
        let recall = |module: ModuleId| match &self.kept[numbers[module.index()].index()] {
            Some((digest, traces)) if *digest == digests[module.index()] => (renumber(traces, &modules), None),
            _ => {
                let traces = run(module);
                let new = (!self.is_last_use).then(|| (digests[module.index()], renumber(&traces, &numbers)));
                (traces, new)
            }
        };
        let (traces, new): (Vec<_>, Vec<_>) = program.par_ids().map(recall).unzip();
        for (number, new) in numbers.iter().zip(new).filter(|(_, new)| new.is_some()) {
            self.kept[number.index()] = new;
        }
        if self.is_last_use {
            *self = Self::default();
        }
        traces
    }

    fn number(&mut self, path: &str) -> ModuleId {
        self.numbers.get(path).copied().unwrap_or_else(|| {
            self.kept.push(None);
            *self.numbers.entry(path.into()).or_insert(ModuleId::new(self.kept.len() - 1))
        })
    }

    /// Drops the traces of the files that `snapshot` does not have.
    pub(crate) fn keep_within(&mut self, snapshot: &Snapshot) {
        for (_, number) in self.numbers.iter().filter(|(path, _)| snapshot.find(path).is_none()) {
            self.kept[number.index()] = None;
        }
    }
}

/// For each module, a digest of all that it leads to: their bytes, and what their requests name.
fn digests(program: &Program<'_>) -> Vec<u128> {
    let snapshot = program.modules.snapshot();
    let paths: Vec<_> = program.ids().map(|module| xxh3_64(program.path(module).as_bytes())).collect();
    let own = |id: ModuleId| {
        let (module, state) = (program[id].module, &mut Xxh3::new());
        (paths[id.index()], snapshot.blob(module.file), snapshot.kind(module.file) as u8, module.has_inert_jsx)
            .hash(state);
        for request in &module.requests {
            (request.timing as u8, request.targets.len()).hash(state);
            for target in &request.targets {
                match target {
                    Target::File(file) => program.module_of(*file).map(|it| paths[it.index()]).hash(state),
                    other => std::mem::discriminant(other).hash(state),
                }
            }
        }
        state.digest128()
    };
    let mut digests: Vec<_> = program.par_ids().map(own).collect();
    let successors = |module: usize| {
        let files = program[ModuleId::new(module)].module.dependencies(Follow::Link);
        files.filter_map(|file| program.module_of(file)).map(ModuleId::index)
    };
    // A component comes after those that it leads to, whose digests are final by then.
    for component in cycles::components(digests.len(), 0..digests.len(), successors) {
        let parts = component.iter().flat_map(|&member| successors(member).chain([member]));
        let sum = parts.fold(0, |sum: u128, part| sum.wrapping_add(digests[part]));
        component.iter().for_each(|&member| digests[member] = xxh3_128(&sum.to_le_bytes()));
    }
    digests
}

#[cfg(test)]
mod tests {
    use std::sync::Mutex;

    use super::super::Machine;
    use super::*;
    use crate::modules::Modules;

    /// The modules that had to be run. The traces must be those that running all of them gives.
    fn link(memo: &mut KeptTraces, files: &[(&str, &str)]) -> Vec<String> {
        let (modules, all) = Modules::of(files);
        let (program, ran) = (Program::new(&modules, &all), Mutex::new(Vec::new()));
        let run = |module| Machine::new(&program, module, None).run_module();
        let traces = memo.traces(&program, |module| {
            ran.lock().unwrap().push(program.path(module).to_owned());
            run(module)
        });
        assert!(traces == program.ids().map(run).collect::<Vec<_>>());
        let mut ran = ran.into_inner().unwrap();
        ran.sort();
        ran
    }

    #[test]
    fn only_what_leads_to_a_difference_is_run_again() {
        let mut files = vec![
            ("list.ts", "export const list = []; export function add(x) { list.push(x); }"),
            ("barrel.ts", "export * from './list';"),
            ("user.ts", "import { add } from './barrel'; add(() => 1);"),
            ("other.ts", "export const other = new Map();"),
        ];
        let mut memo = KeptTraces::default();
        assert_eq!(link(&mut memo, &files).len(), 4);
        // It changes the number of every other module.
        files.push(("zero.ts", "import './user';"));
        assert_eq!(link(&mut memo, &files), ["zero.ts"]);
        files[0].1 = "export function add(x) { globalThis.x = x; }";
        assert_eq!(link(&mut memo, &files), ["barrel.ts", "list.ts", "user.ts", "zero.ts"]);
        // The same bytes now name another file.
        files[0].0 = "list/index.ts";
        assert_eq!(link(&mut memo, &files), ["barrel.ts", "list/index.ts", "user.ts", "zero.ts"]);
    }
}
