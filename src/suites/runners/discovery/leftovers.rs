//! Accounts for the files that look like tests and that no suite collects, and for the commands that are not known.

use std::collections::BTreeMap;

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Search;
use super::scripts::UnknownCommand;
use crate::basics::path;
use crate::resolve::{Alias, Target};
use crate::settings::{BlindSpot, Gap, roles};
use crate::snapshot::FileId;
use crate::suites::evidence::{self, Evidence};
use crate::suites::runners::reader::{anchored, glob_filter};
use crate::suites::runners::{Draft, TSD};
use crate::suites::{Standing, WholeStart};

/// Words in the name of a file that may run before the tests: `test/setup.js`, `spec_helper.js`.
const SETUP_WORDS: [&str; 4] = ["setup", "helper", "bootstrap", "polyfill"];

/// What may run the files under one folder. The nearest folder that has anything speaks for a file.
#[derive(Default)]
struct Owners {
    is_settled: bool,
    /// A suite whose patterns were not wholly read.
    partly_read: Option<usize>,
    /// The suites of the unknown commands that run unasked.
    commands: Vec<usize>,
    /// Nothing else is started here, so the commands are what runs the files that a configuration collects too.
    has_only_commands: bool,
}

impl Owners {
    fn is_closed(&self) -> bool {
        self.is_settled && self.partly_read.is_none() && self.commands.is_empty()
    }
}

impl Search<'_> {
    /// Gives, for each folder that runs tests, whether all of them are known.
    pub(super) fn account_for_leftovers(&mut self, former: &[FileId]) -> FxHashMap<String, bool> {
        let (files, snapshot, collected) = (self.files, &self.files.snapshot, self.collected());
        let (owners, on_request) = self.owners();
        let owners_of = |at: &'_ str| path::ancestors(at).find_map(|folder| owners.get_key_value(folder));
        let is_for_tsd = |at: &str| roles::is_type_test(at) && files.declared(path::parent(at), TSD).is_some();
        let is_in_doubt = |&file: &FileId| {
            let at = snapshot.path(file);
            let may_be_owned =
                on_request.iter().any(|(_, folder)| path::is_within(at, folder)) && evidence::has_test_name(at);
            let is_open = owners_of(at).is_none_or(|(_, owners)| !owners.is_closed()) || may_be_owned || is_for_tsd(at);
            is_open && !collected.contains(&file) && !evidence::is_fixture(files, at)
        };
        let doubted: Vec<_> = roles::scripts_under(snapshot, "").filter(is_in_doubt).collect();
        let with_evidence =
            |file| Some((file, evidence::of(files, file).or(former.contains(&file).then_some(Evidence::Calls))?));
        let leftovers: Vec<_> = doubted.into_par_iter().filter_map(with_evidence).collect();

        // Where the tests in a folder are named as such, or show what they are, the other files there serve them.
        let shown = leftovers.iter().filter(|(_, evidence)| *evidence == Evidence::Name).map(|(file, _)| file);
        let with_tests: FxHashSet<_> =
            shown.chain(&collected).filter_map(|&file| evidence::test_folder(snapshot.path(file))).collect();
        let tooling = self.drafts.iter().flat_map(|draft| draft.suite.setup.iter().chain(&draft.suite.tooling));
        let tooling: FxHashSet<_> = tooling.cloned().collect();
        let mut unaccounted = BTreeMap::<&str, Vec<_>>::new();
        for (file, evidence) in leftovers {
            let at = snapshot.path(file);
            let (folder, own) = owners_of(at).map_or(("", None), |(folder, own)| (folder.as_str(), Some(own)));
            let is_helper =
                evidence == Evidence::Folder && evidence::test_folder(at).is_some_and(|it| with_tests.contains(it));
            match own {
                _ if evidence != Evidence::Name && tooling.contains(&Target::File(file)) => {}
                _ if is_for_tsd(at) => unaccounted.entry(folder).or_default().push(file),
                Some(own) if !own.commands.is_empty() => {
                    own.commands.iter().for_each(|&it| self.drafts[it].tests.push(file))
                }
                Some(own) if own.is_closed() => {
                    let holders = on_request.iter().filter(|(_, folder)| path::is_within(at, folder));
                    holders.for_each(|&(suite, _)| self.drafts[suite].tests.push(file));
                }
                _ if is_helper && !former.contains(&file) => {}
                _ => unaccounted.entry(folder).or_default().push(file),
            }
        }
        for (&file, own) in collected.iter().filter_map(|file| Some((file, owners_of(snapshot.path(*file))?.1))) {
            if own.has_only_commands {
                own.commands.iter().for_each(|&suite| self.drafts[suite].tests.push(file));
            }
        }
        for (folder, tests) in unaccounted {
            let partly_read = owners.get(folder).and_then(|own| own.partly_read);
            self.drafts.push(self.unaccounted(folder, tests, partly_read));
        }
        owners.iter().map(|(folder, own)| (folder.clone(), own.is_closed())).collect()
    }

    /// Makes a suite of each unknown command. Those that wait to be asked for come apart, each with its folder.
    fn owners(&mut self) -> (FxHashMap<String, Owners>, Vec<(usize, String)>) {
        let (mut owners, mut on_request) = (FxHashMap::<_, Owners>::default(), Vec::new());
        for (folder, &is_settled) in &self.settled {
            owners.entry(folder.clone()).or_default().is_settled = is_settled;
        }
        for (index, draft) in
            self.drafts.iter().enumerate().filter(|(_, it)| !it.is_wholly_read && !it.suite.is_on_request)
        {
            let is_settled = self.is_settled(&draft.suite.root);
            owners.entry(draft.suite.root.clone()).or_insert(Owners { is_settled, ..Owners::default() }).partly_read =
                Some(index);
        }
        for command in std::mem::take(&mut self.commands) {
            let (suite, draft) = (self.drafts.len(), self.command_suite(&command));
            if !command.is_on_request {
                let own = owners.entry(command.script.folder.clone()).or_default();
                own.commands.push(suite);
                own.has_only_commands |= !command.is_beside_runner;
            } else if draft.tests.is_empty() {
                on_request.push((suite, command.place.leg().folder.clone()));
            }
            self.drafts.push(draft);
        }
        (owners, on_request)
    }

    pub(super) fn command_suite(&mut self, command: &UnknownCommand) -> Draft {
        let UnknownCommand { place, script, is_on_request, .. } = command;
        let leg = place.leg();
        let mut draft = Draft::plain(&script.folder);
        draft.lookup.source = path::child(&script.folder, "package.json");
        let (snapshot, is_named) = (&self.files.snapshot, glob_filter(&anchored(&leg.folder, &leg.args)));
        let named = roles::scripts_under(snapshot, &script.folder).filter(|&file| is_named(snapshot.path(file)));
        draft.tests = named.filter(|&file| evidence::of(self.files, file).is_some()).collect();
        draft.suite.standing = Standing::Command(leg.text.clone());
        draft.suite.script = Some(script.clone());
        draft.suite.is_on_request = *is_on_request;
        draft.suite.whole_start = Some(WholeStart::Script(script.clone()));
        draft.suite.place = Some(place.clone());
        if !is_on_request {
            self.blind_spots.push(BlindSpot::new(
                &draft.lookup.source,
                None,
                Gap::UnknownTestCommand(leg.text.clone()),
            ));
        }
        draft
    }

    /// Such files are selected by what they import, with all that might set them up.
    fn unaccounted(&self, folder: &str, tests: Vec<FileId>, partly_read: Option<usize>) -> Draft {
        let snapshot = &self.files.snapshot;
        let mut draft = Draft { tests, ..Draft::plain(folder) };
        draft.suite.standing = Standing::Unaccounted;
        let is_around =
            |it: &&Draft| !it.suite.opens_pages && path::is_within(folder, &it.suite.root) && it.suite.runner.is_some();
        for around in self.drafts.iter().filter(is_around) {
            draft.suite.setup.extend_from_slice(&around.suite.setup);
            draft.suite.tooling.extend_from_slice(&around.suite.tooling);
            draft.lookup.aliases.extend(around.lookup.aliases.iter().cloned().map(|it| Alias { certain: false, ..it }));
        }
        let may_set_up = |&file: &FileId| {
            let (at, name) = (snapshot.path(file), path::file_name(snapshot.path(file)).to_lowercase());
            let is_near_tests =
                evidence::test_folder(at).is_some() || name.contains("test") || path::parent(at) == folder;
            let is_own = self.files.manifests_above(at).next().is_none_or(|it| path::is_within(folder, &it.folder));
            SETUP_WORDS.iter().any(|word| name.contains(word))
                && is_near_tests
                && is_own
                && !evidence::has_test_name(at)
        };
        draft.suite.setup.extend(roles::scripts_under(snapshot, folder).filter(may_set_up).map(Target::File));
        // Whether that runner collects them is not known, so only its own command is sure to run them if it does.
        if let Some(runner) = partly_read.map(|index| &self.drafts[index].suite) {
            draft.suite.whole_start = runner.whole_start.clone().or(runner.script.clone().map(WholeStart::Script));
            draft.suite.script.clone_from(&runner.script);
            draft.suite.place.clone_from(&runner.place);
        }
        draft
    }
}
