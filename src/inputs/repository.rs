//! What every test depends on, or every test under a folder: the runtime, the installed packages and the scripts.

use std::sync::Arc;

use super::{Audience, Dependencies, Input, InputKind};
use crate::basics::path;
use crate::modules::Modules;
use crate::settings::Config;

/// They choose the runtime, or how packages are installed.
const RUNTIME_FILES: [&str; 5] = [".nvmrc", ".node-version", ".tool-versions", ".npmrc", ".yarnrc.yml"];

impl<'m> Dependencies<'m> {
    pub(super) fn add_repository(&mut self, modules: &'m Modules, config_path: Option<&'m str>) {
        let project = &modules.project;
        for file in std::iter::once(Config::FILE_NAME).chain(config_path) {
            self.add(InputKind::Configuration, Input::File(file), Audience::All);
        }
        for at in modules.snapshot().files().map(|file| modules.path(file)) {
            let (name, folder) = (path::file_name(at), path::parent(at));
            if RUNTIME_FILES.contains(&name) {
                self.add(InputKind::Runtime, Input::File(at), Audience::InstalledWith(folder));
            } else if name == "package.json" {
                self.add(InputKind::TestScript, Input::TestScripts(folder), Audience::Under(folder));
            }
        }
        for &script in project.runner_scripts() {
            self.add(InputKind::RunnerScript, Input::File(modules.path(script)), Audience::All);
        }
        self.add(InputKind::Installation, Input::OpaqueLockfiles, Audience::All);
        for name in &project.config().packages.toolchain {
            self.add(InputKind::Toolchain, Input::AnyCopy(name), Audience::All);
        }
        self.add(InputKind::Always, Input::AnyFile, Audience::Tests(Arc::new(project.tests_where(|it| it.always))));
    }
}
