//! Members that a function of the platform, or a matcher, uses of its arguments, though the caller names none of them.
//!
//! These functions open no class, since they use so little of what they are given. This is the little that they do.

use oxc_ast::ast::{Argument, Expression};
use oxc_ast_visit::VisitJs;

use super::Scanner;
use super::callee::Callee;
use super::flows::portions;
use super::sources::{argument_value, property};
use crate::facts::ast::{is_primitive, last_name, parameters_of};
use crate::facts::{Name, Place, Portion, Way, name_is};

/// The members that a function of this name uses.
fn members_used_by(function: &str) -> &'static [&'static str] {
    match function {
        "union" | "intersection" | "difference" | "symmetricDifference" => &["size", "has", "keys"],
        "isSubsetOf" | "isSupersetOf" | "isDisjointFrom" => &["size", "has", "keys"],
        // What a stream is made with may come from anywhere.
        "ReadableStream" => &["start", "pull", "cancel", "size"],
        "WritableStream" => &["start", "write", "close", "abort", "size"],
        "TransformStream" => &["start", "transform", "flush", "cancel", "size"],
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
    /// A replacer is given all that the value holds, after `toJSON`. A list of keys in its place may name getters.
    fn note_replacer(&mut self, value: &Expression<'a>, replacer: &'a Expression<'a>) {
        if let Some(parameters) = parameters_of(self.written_out(replacer)) {
            let mut given = portions(Portion::CONTENTS, &self.sources(value));
            given.push(property(Name::of("toJSON")).then(Way::CALLED));
            self.flow_to_parameters(parameters, |_, _| given.clone());
        } else {
            self.expose(Place::INDEXED, value);
        }
    }

    pub(super) fn note_implied_members(&mut self, callee: &Callee<'a>, arguments: &[Argument<'a>]) {
        let (function, global) = (callee.last, callee.global);
        self.names.extend(members_used_by(function).iter().copied().map(Name::of));
        // No flow leads through a stream to whoever reads it.
        if name_is!(global.unwrap_or_default(), "ReadableStream" | "TransformStream") {
            self.names.extend((!self.outline.options.counts_guesses).then_some(Name::LOST_TRACK));
        }
        if let [value, second, ..] = arguments
            && let second = self.alloc(argument_value(second))
            && !is_primitive(second)
        {
            match function {
                "stringify" => self.note_replacer(argument_value(value), second),
                // What a reviver makes may be read under any name.
                "parse" if global.is_some() => self.expose(Place::HANDED_OVER, second),
                _ => {}
            }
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
