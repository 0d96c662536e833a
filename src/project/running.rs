//! What starting a project's scripts takes to know.

use super::Project;
use crate::basics::path::{self, upwards};
use crate::scripts::{Leg, Role, Script};
use crate::settings::files::Files;
use crate::settings::roles::LOCKFILES;
use crate::suites::{Place, legs_of_script};

impl Project {
    pub(crate) fn files(&self) -> &Files {
        &self.shared.resolver.files
    }

    /// The one that a manifest names, else the one whose lockfile is nearest.
    pub(crate) fn package_manager(&self, folder: &str) -> &'static str {
        let files = self.files();
        let in_folder = |folder| {
            let named = files.manifest(folder).and_then(|it| it.json["packageManager"].as_str()?.split('@').next());
            let by_name = LOCKFILES.iter().find(|(_, manager)| named == Some(manager));
            by_name.or_else(|| LOCKFILES.iter().find(|(lockfile, _)| files.find_in(folder, lockfile).is_some()))
        };
        upwards(folder).find_map(in_folder).map_or("npm", |(_, manager)| manager)
    }

    /// The variables that the package manager gives a script, as assignments.
    pub(crate) fn variables_of(&self, script: &Script) -> Vec<(String, String)> {
        let files = self.files();
        let Some(manifest) = files.manifest(&script.folder) else { return Vec::new() };
        let mut variables = vec![
            ("npm_lifecycle_event".to_owned(), script.name.clone()),
            ("npm_execpath".to_owned(), format!("${{npm_execpath:-{}}}", self.package_manager(&script.folder))),
        ];
        let fields = ["name", "version"].map(|key| (key.to_owned(), &manifest.json[key]));
        let config = manifest.json["config"].as_object().into_iter().flatten();
        for (key, value) in fields.into_iter().chain(config.map(|(key, value)| (format!("config_{key}"), value))) {
            let text = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
            variables.extend((!value.is_null()).then(|| (format!("npm_package_{key}"), text)));
        }
        let npmrc = upwards(&script.folder).find_map(|folder| files.text_if_small(files.find_in(folder, ".npmrc")?));
        let settings = npmrc.iter().flat_map(|text| text.lines()).filter_map(|line| line.split_once('='));
        let options = settings.filter(|(key, _)| key.trim() == "node-options").map(|(_, value)| value.trim());
        variables.extend(options.map(|value| ("NODE_OPTIONS".to_owned(), value.trim_matches(['"', '\'']).to_owned())));
        variables
    }

    /// The root's test script, at the legs that run the tests of the workspaces.
    pub(crate) fn fan_out(&self) -> Option<Place> {
        let manifest = self.files().manifest("")?;
        self.config.packages.test_scripts.iter().find_map(|name| {
            let legs = legs_of_script(self.files(), manifest, name);
            let turns: Vec<_> = (0..legs.len()).filter(|&turn| legs[turn].role() == Role::FanOut).collect();
            let script = Some(Script { folder: String::new(), name: name.clone() });
            (!turns.is_empty()).then(|| Place { legs: legs.into(), turns, script })
        })
    }

    /// Whether a leg that starts `tsc` writes anything, as far as its tsconfig says.
    pub(crate) fn emits(&self, leg: &Leg) -> bool {
        let tsconfigs = &self.shared.resolver.tsconfigs;
        let named = leg.args.iter().skip_while(|arg| !matches!(arg.as_str(), "-p" | "--project")).nth(1);
        let file = match named.and_then(|named| path::join(&leg.folder, named)) {
            Some(at) => self.files().find(&at).or_else(|| self.files().find_in(&at, "tsconfig.json")),
            None => upwards(&leg.folder).find_map(|folder| self.files().find_in(folder, "tsconfig.json")),
        };
        // Any other argument may name further projects, or turn the output on.
        let is_bare = leg.args.len() == 2 * usize::from(named.is_some());
        !is_bare || file.is_none_or(|file| tsconfigs.load(file).options.get("noEmit") != Some(&true.into()))
    }
}
