//! Members that a function of the platform, or a matcher, uses of its arguments, though the caller names none of them.
//!
//! These functions open no class, since they use so little of what they are given. This is the little that they do.

use oxc_ast::ast::Argument;
use oxc_ast_visit::VisitJs;

use super::Scanner;
use super::callee::Callee;
use super::sources::argument_value;
use crate::facts::ast::{is_function, is_primitive, last_name};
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

/// The options that a constructor of this name reads. Each may be a getter.
fn options_read_by(constructor: &str) -> &'static str {
    match constructor {
        "Response" => "status statusText headers",
        "Request" => {
            "method headers body signal cache credentials duplex integrity keepalive mode priority redirect referrer \
             referrerPolicy"
        }
        "Blob" => "type endings",
        "TextDecoder" => "fatal ignoreBOM",
        _ if constructor.ends_with("Error") => "cause",
        _ => "",
    }
}

impl<'a> Scanner<'_, 'a> {
    pub(super) fn note_implied_members(&mut self, callee: &Callee<'a>, arguments: &[Argument<'a>]) {
        let (function, global) = (callee.last, callee.global);
        self.names.extend(members_used_by(function).iter().copied().map(Name::of));
        // `JSON.stringify(value, keys)` reads each of the keys, be it a getter.
        if let [value, keys, ..] = arguments
            && function == "stringify"
            && !keys.as_expression().is_some_and(|it| is_primitive(it) || is_function(self.written_out(self.alloc(it))))
        {
            self.expose(Place::INDEXED, argument_value(value));
        }
        let [_, .., options] = arguments else { return };
        // An object literal has no getters but its own, which come with it.
        if function.is_empty() || matches!(options, Argument::ObjectExpression(_)) {
            return;
        }
        if function.starts_with("toLocale")
            || function == "localeCompare"
            || global.is_some_and(|it| name_is!(it, "Intl"))
        {
            // These have too many options to list, and gain more with each edition of the language.
            self.expose(Place::INDEXED, argument_value(options));
        } else if global.is_some() {
            // `Response.json(data, options)` takes those of its class.
            let owner = callee.member.and_then(|member| last_name(member.object())).unwrap_or(function);
            self.names.extend(options_read_by(owner).split_whitespace().map(|key| Name::of(key).as_key()));
        }
    }
}
