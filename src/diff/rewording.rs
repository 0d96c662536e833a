//! Whether an edit leaves a script the same for a build that cannot be followed.
//!
//! Such a build may make code of types, and of tags such as `@minimum` or `#__PURE__`. Only prose and layout are left out.

use oxc_ast::ast::Program;
use oxc_span::ContentEq;

use crate::basics::sides::{Side, Sides};
use crate::modules::Modules;
use crate::snapshot::Change;
use crate::syntax::{self, Dialect};

pub(super) fn is_reworded(modules: Sides<&Modules>, change: &Change) -> bool {
    compare(modules, change).unwrap_or(false)
}

fn compare(modules: Sides<&Modules>, change: &Change) -> Option<bool> {
    let dialect = Dialect::of_path(&change.path)?;
    // Hashes are at hand, and tell most edits without a parse.
    let hashes = |side: Side| modules[side].hashes(change.file(side)?).ok();
    if hashes(Side::Base)? != hashes(Side::Head)? {
        return Some(false);
    }
    let bytes = |side: Side| modules[side].snapshot().read(change.file(side)?).ok();
    let (old, new) = (bytes(Side::Base)?, bytes(Side::Head)?);
    let is_same = |old: &Program<'_>, new: &Program<'_>| old.content_eq(new) && tags(old).eq(tags(new));
    syntax::parse(&old, dialect, |old| syntax::parse(&new, dialect, |new| is_same(old, new))).ok()?.ok()
}

/// The lines of the comments that may speak to a tool.
fn tags<'a>(program: &'a Program<'_>) -> impl Iterator<Item = &'a str> {
    let comments = program.comments.iter().map(|it| it.span.source_text(program.source_text));
    comments.flat_map(|comment| {
        // `/*! licence */`, `/// <reference />`, `/* webpackIgnore: true */`, `// #if DEV`
        let is_prose = comment.starts_with("/**") || comment.starts_with("// ") && !comment.starts_with("// #");
        comment.lines().map(str::trim).filter(move |line| !is_prose || has_tag(line))
    })
}

fn has_tag(line: &str) -> bool {
    let is_prose = |word: &str| matches!(word, "@description" | "@remarks" | "@example" | "@see");
    line.split([' ', '\t', '*']).any(|word| word.starts_with('@') && !is_prose(word) || word.starts_with("#__"))
}
