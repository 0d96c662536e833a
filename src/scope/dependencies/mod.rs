//! Adds the tests that depend, outside the graph, on something that differs.

mod loadable;
mod served;

use std::collections::BTreeMap;

use anyhow::Result;

use self::loadable::may_be_loaded;
use self::served::may_be_served;
use super::{Reason, Rules, TestScope};
use crate::basics::sides::{Side, Sides};
use crate::diff::{Diff, Difference, Versions, declares_otherwise};
use crate::inputs::{Audience, Dependencies, Dependency, Input, InputKind};
use crate::link::changed_for_tools;
use crate::suites::TestSet;

/// The dependencies that may differ. They need no selection, so they can be worked out beside one.
pub(crate) struct Suspects<'m>(Vec<(Side, Dependency<'m>)>);

impl<'m> Suspects<'m> {
    pub(crate) fn of(versions: &Versions<'m>, config_path: Option<&'m str>) -> Result<Self> {
        let Sides { base, head } = versions.modules;
        // With the same paths and settings, the base has other dependencies only behind a file that changed.
        // Type tests are the exception: a declaration file that nothing imports counts for all of them.
        let in_base = if head.resolves_like(base) {
            Dependencies::of_type_tests(base)?
        } else {
            Dependencies::of(base, config_path)?
        };
        let listed = [(Side::Head, Dependencies::of(head, config_path)?), (Side::Base, in_base)];
        let mut all: Vec<_> = (listed.into_iter())
            .flat_map(|(side, list)| list.0.into_iter().map(move |it| (side, it)))
            .filter(|(side, it)| !versions.differences(*side, &it.input).is_empty())
            .collect();
        all.sort_by(|(_, a), (_, b)| a.kind.cmp(&b.kind));
        Ok(Self(all))
    }
}

impl TestScope {
    /// How an input of one side's test differs, less what cannot matter for its kind.
    pub(crate) fn differences(
        &self,
        versions: &Versions<'_>,
        diff: &Diff,
        side: Side,
        input: &Input<'_>,
    ) -> Result<Vec<Difference>> {
        let mut found = Vec::new();
        for difference in versions.differences(side, input) {
            let change = if let Difference::File(at) = &difference { versions.change_at(at) } else { None };
            let counts = match (input, change) {
                (Input::Loadable(_), Some(change)) => {
                    diff.is_meaningful(versions, side, change) && may_be_loaded(versions, side, change)?
                }
                (Input::Script { by, .. }, Some(change)) => {
                    diff.is_meaningful(versions, side, change)
                        && changed_for_tools(versions, by)?.contains(&change.path)
                }
                (Input::Declarations(_), Some(change)) => declares_otherwise(versions, change)?,
                (Input::AnyFile, Some(change)) => found.is_empty() && self.is_live(versions, change),
                (Input::Served { through, .. }, Some(change)) => {
                    self.is_live(versions, change) && may_be_served(versions, diff, change, through.as_deref())?
                }
                _ => true,
            };
            found.extend(counts.then_some(difference));
        }
        Ok(found)
    }
}

impl Rules<'_, '_> {
    /// Kind by kind, since a file that one kind claims is no longer inert for the next.
    pub(super) fn add_dependents(&mut self, suspects: &Suspects<'_>) -> Result<()> {
        for of_kind in suspects.0.chunk_by(|(_, a), (_, b)| a.kind == b.kind) {
            let mut audiences = BTreeMap::<_, Vec<_>>::new();
            for (side, Dependency { input, audience, .. }) in of_kind {
                let is_of_base = *side == Side::Base && audience.is_bound();
                for difference in self.scope.differences(self.versions, self.diff, *side, input)? {
                    audiences.entry((is_of_base, difference)).or_default().push(audience);
                }
            }
            for ((is_of_base, difference), audiences) in audiences {
                let side = if is_of_base { Side::Base } else { Side::Head };
                self.add_audiences(side, &audiences, &of_kind[0].1.kind, difference)?;
            }
        }
        Ok(())
    }

    fn add_audiences(
        &mut self,
        side: Side,
        audiences: &[&Audience<'_>],
        kind: &InputKind,
        difference: Difference,
    ) -> Result<()> {
        let (modules, reason) = (self.versions.modules[side], Reason::Input(kind.clone(), difference));
        let tests = self.versions.in_head(side, &Audience::union(modules, audiences)?);
        let is_told = || self.scope.everything.iter().any(|known| known.path() == reason.path());
        match (kind, audiences[0].folder(modules)) {
            (InputKind::RunnerScript, _) if is_told() => {}
            (InputKind::SuiteSettings, _) if !self.scope.selects() => {}
            // Any file beside a test might be its data, so that alone claims nothing.
            (InputKind::DataFolder, _) if tests.is_empty() => {}
            (InputKind::IntegrationGroup(_), _) => {
                self.claim(&reason);
                self.scope.tests.add_all(&tests);
                self.scope.every_integration_test.push(reason);
            }
            (InputKind::Tooling | InputKind::SuiteSettings, _) if self.are_all_that_run(&tests) => {
                self.run_everything(reason);
            }
            (InputKind::Command, _) => {
                let suites =
                    audiences.iter().filter_map(|it| if let Audience::Suite(id) = it { Some(*id) } else { None });
                self.scope.commands.extend(suites.filter(|_| side == Side::Head));
                // One changed file is reason enough.
                if !tests.is_subset(&self.scope.tests) {
                    self.add(tests, reason);
                }
            }
            (_, Some("")) => self.run_everything(reason),
            (_, folder) => {
                let workspaces = modules.project.workspaces();
                let whole = folder.map(|it| workspaces.of(it)).filter(|&id| Some(&*workspaces[id].folder) == folder);
                self.scope.whole_workspaces.extend(whole);
                self.add(tests, reason);
            }
        }
        Ok(())
    }

    /// Whether `tests` holds every test that runs unasked.
    fn are_all_that_run(&self, tests: &TestSet) -> bool {
        let running = self.versions.modules.head.project.tests_where(|test| !test.is_on_request);
        !running.is_empty() && running.is_subset(tests)
    }
}
