//! Members that a function of the platform, or a matcher, uses of its arguments, though the caller names none of them.
//!
//! These functions open no class, since they call so little of what they are given. This is the little that they do.

use oxc_ast::ast::{Argument, Expression};

use super::Scanner;
use super::sources::argument_value;
use crate::facts::ast::last_name;
use crate::facts::{Name, Place, name_is};

/// The members that a function of this name uses.
fn members_used_by(function: &str) -> &'static [&'static str] {
    match function {
        "union" | "intersection" | "difference" | "symmetricDifference" => &["size", "has", "keys"],
        "isSubsetOf" | "isSupersetOf" | "isDisjointFrom" => &["size", "has", "keys"],
        "toHaveLength" | "lengthOf" => &["size"],
        "throw" | "throws" | "rejects" | "rejectedWith" => &["name", "message"],
        _ if function.starts_with("toThrow") => &["name", "message", "cause"],
        _ => &[],
    }
}

impl<'a> Scanner<'_, 'a> {
    pub(super) fn note_implied_members(&mut self, callee: &Expression<'a>, arguments: &[Argument<'a>]) {
        let Some(function) = last_name(callee) else { return };
        self.names.extend(members_used_by(function).iter().map(|member| Name::of(member)));
        // The options are too many to list, and any of them may be a getter.
        if let [_, .., options] = arguments
            && self.takes_options(callee, function)
        {
            self.expose(Place::INDEXED, argument_value(options));
        }
    }

    /// `new Response(body, options)`, `total.toLocaleString('en', options)`.
    fn takes_options(&self, callee: &Expression<'a>, function: &str) -> bool {
        let is_of_platform = |(global, member): (Name, Name)| {
            name_is!(global, "Intl" | "Request" | "Response" | "Blob" | "TextDecoder")
                || member == Name::NONE && function.ends_with("Error")
        };
        function.starts_with("toLocale")
            || function == "localeCompare"
            || self.global_called(callee).is_some_and(is_of_platform)
    }
}
