//! A test command that ripple does not know may use anything in its workspace, and in those that this declares.

use super::{Audience, Dependencies, Input, InputKind};
use crate::modules::Modules;

impl<'m> Dependencies<'m> {
    pub(super) fn add_commands(&mut self, modules: &'m Modules) {
        let workspaces = modules.project.workspaces();
        for (id, suite) in modules.project.numbered_suites().filter(|(_, suite)| suite.command().is_some()) {
            let has_tests = modules.project.tests().iter().any(|test| test.suites.contains(&id));
            for workspace in workspaces.with_dependencies(&[workspaces.of(&suite.root)]) {
                let folder = &workspaces[workspace].folder;
                // A changed test selects itself, and with that its command.
                let files = if has_tests { Input::Shared(folder) } else { Input::Sources(folder) };
                self.add(InputKind::Command, files, Audience::Suite(id));
                self.add(InputKind::Command, Input::Declared(folder), Audience::Suite(id));
            }
        }
    }
}
