//! The files in `__mocks__` that a runner may load in place of a module or a package.

use super::{Resolved, Timing};
use crate::basics::path;
use crate::facts::{Facts, RequestId, RequestKind};
use crate::project::Project;
use crate::resolve::Target;
use crate::snapshot::FileId;

pub(super) fn find(project: &Project, facts: &Facts<'_>, requests: &[Resolved]) -> Vec<(RequestId, FileId)> {
    let suites = project.suites();
    let automocks = suites.iter().any(|suite| suite.automock);
    let mut mocks = Vec::new();
    for (index, (request, resolved)) in facts.requests.iter().zip(requests).enumerate() {
        let is_asked = request.kind == RequestKind::MOCK;
        if !matches!(resolved.timing, Timing::Static | Timing::Lazy) || request.kind == RequestKind::MOCK_FACTORY {
            continue;
        }
        let mut add = |folder: &str, name: &str| {
            let mock = path::join(folder, &format!("__mocks__/{name}")).and_then(|at| {
                project.find_with_extensions(&at).or_else(|| project.find_with_extensions(&format!("{at}/index")))
            });
            let entry = mock.map(|mock| (RequestId::new(index), mock));
            mocks.extend(entry.filter(|entry| !mocks.contains(entry)));
        };
        if is_asked || automocks {
            for file in super::files_of(&resolved.targets) {
                let real = project.snapshot().path(file);
                let name = path::file_name(real);
                add(path::parent(real), name);
                add(path::parent(real), name.rsplit_once('.').map_or(name, |(stem, _)| stem));
            }
        }
        let specifier = facts.text(request.specifier);
        if specifier.starts_with('.') || !facts.patterns_of(RequestId::new(index)).is_empty() {
            continue;
        }
        // Jest gives a package's mock to all who load the package, but not that of a Node.js module.
        let is_unasked = resolved.targets.first() != Some(&Target::Builtin);
        for suite in suites.iter().filter(|suite| is_asked || is_unasked && suite.mocks_packages_unasked) {
            let root = is_asked.then_some(&suite.root);
            for folder in suite.mock_folders.iter().chain(root) {
                add(folder, specifier.trim_start_matches("node:"));
            }
        }
    }
    add_for_packages(project, facts, requests, &mut mocks);
    mocks
}

/// Jest also gives the mock of `transport` to the package `sdk` that loads it. So any package may bring any such mock.
fn add_for_packages(project: &Project, facts: &Facts<'_>, requests: &[Resolved], mocks: &mut Vec<(RequestId, FileId)>) {
    let is_package = |&index: &usize| {
        facts.requests[index].kind != RequestKind::MOCK_FACTORY
            && requests[index]
                .targets
                .iter()
                .any(|it| matches!(it, Target::Package(name) if &**name != "@jest/globals"))
    };
    let mut loads: Vec<_> = (0..requests.len()).filter(is_package).collect();
    if let Some(&first) = loads.iter().find(|&&index| requests[index].timing == Timing::Static) {
        loads = vec![first];
    }
    let folders = project.suites().iter().filter(|suite| suite.mocks_packages_unasked).flat_map(|it| &it.mock_folders);
    for folder in folders.filter(|_| !loads.is_empty()) {
        for mock in project.snapshot().under(&path::child(folder, "__mocks__")).filter(|&it| project.is_module(it)) {
            mocks.extend(loads.iter().map(|&index| (RequestId::new(index), mock)));
        }
    }
    mocks.sort_unstable();
    mocks.dedup();
}
