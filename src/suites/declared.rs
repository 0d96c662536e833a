//! What ripple's own configuration adds to the detected suites, and what it hides of them.

use anyhow::Result;

use super::inventory::scripts_matching;
use super::runners::Draft;
use super::{TestKind, WholeStart, evidence};
use crate::resolve::{Resolver, Target};
use crate::scripts::Script;
use crate::settings::{BlindSpot, Config, Gap, roles};
use crate::snapshot::FileId;

/// Those of `tests.suites`.
pub(super) fn suites(resolver: &Resolver, config: &Config) -> Result<Vec<Draft>> {
    let (snapshot, mut drafts) = (&resolver.files.snapshot, Vec::new());
    for (title, declared) in &config.tests.suites {
        let mut draft = Draft::plain(&declared.folder);
        draft.tests = scripts_matching(snapshot, &declared.files)?;
        draft.lookup.source = Config::FILE_NAME.into();
        draft.suite.title.clone_from(title);
        draft.suite.kind = if declared.integration { TestKind::Integration } else { TestKind::Unit };
        draft.suite.setup = scripts_matching(snapshot, &declared.setup)?.into_iter().map(Target::File).collect();
        draft.suite.script = declared.script.clone().map(|name| Script { folder: declared.folder.clone(), name });
        draft.suite.whole_start = draft.suite.script.clone().map(WholeStart::Script);
        drafts.push(draft);
    }
    Ok(drafts)
}

/// The files that a runner collects, or that are named as tests, and that `tests.unit` leaves out.
pub(super) fn hidden_tests(
    resolver: &Resolver,
    drafts: &[Draft],
    is_kept: impl Fn(&FileId) -> bool,
) -> Option<BlindSpot> {
    let snapshot = &resolver.files.snapshot;
    let named = snapshot.files().filter(|&file| roles::is_named_as_test(snapshot.path(file)) && !is_kept(&file));
    let named = named.filter(|&file| {
        roles::is_own_script(snapshot, file) && !evidence::is_fixture(&resolver.files, snapshot.path(file))
    });
    let collected = drafts.iter().flat_map(|draft| &draft.tests).copied().filter(|file| !is_kept(file));
    let mut hidden: Vec<_> = named.chain(collected).map(|file| snapshot.path(file).to_owned()).collect();
    hidden.sort_unstable();
    hidden.dedup();
    (!hidden.is_empty()).then(|| BlindSpot::new(Config::FILE_NAME, None, Gap::HiddenTests(hidden)))
}
