//! A test's inputs on both sides of a change, each with whether it differs.

use anyhow::Result;
use rustc_hash::FxHashSet;

use crate::basics::sides::{Side, Sides};
use crate::inputs::{self, Dependencies, Input, InputKind};
use crate::pipeline::Analysis;
use crate::suites::TestId;

pub(crate) struct Compared<'m> {
    pub side: Side,
    pub kind: InputKind,
    pub input: Input<'m>,
    pub differs: bool,
}

/// It starts from the test and takes none of selection's shortcuts, so the two can be held against each other.
pub(crate) fn compared<'m>(
    analysis: &Analysis<'m>,
    dependencies: &Sides<Dependencies<'m>>,
    test: TestId,
) -> Result<Vec<Compared<'m>>> {
    let marks: FxHashSet<_> = analysis.diff.marks.iter().map(|mark| (mark.side, mark.file, mark.node)).collect();
    let mut all = Vec::new();
    for side in Side::BOTH {
        let Some(same) = analysis.versions.same_test(side, test) else { continue };
        for (kind, input) in inputs::of_test(analysis.versions.modules[side], &dependencies[side], same)? {
            let differs = match input {
                Input::Node(file, node) => marks.contains(&(side, file, Some(node))),
                Input::Surface(file) => marks.contains(&(side, file, None)),
                _ => !analysis.differences(side, &input)?.is_empty(),
            };
            all.push(Compared { side, kind, input, differs });
        }
    }
    Ok(all)
}
