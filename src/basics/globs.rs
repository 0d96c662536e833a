//! Lists of globs, in the configuration's syntax or in the test runners'.

use std::sync::OnceLock;

use anyhow::Result;
use globset::{Glob, GlobBuilder, GlobMatcher};
use serde::{Deserialize, Serialize};

use super::extglob;
use super::js_regex::JsRegex;
use crate::basics::error::problem;

pub(crate) const SYNTAX: &str = "`*` stays within a folder, `**` crosses folders, `{a,b}` is either, and `!` excludes";

/// A path matches when some glob takes it and no `!` glob does, whatever their order.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Globs {
    included: Vec<Pattern>,
    excluded: Vec<Pattern>,
}

/// Literal ends turn most paths away before a matcher is compiled or run.
#[derive(Clone, Debug, Serialize, Deserialize)]
struct Pattern {
    prefix: String,
    suffix: String,
    matcher: Matcher,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
enum Matcher {
    /// The prefix is the whole path.
    Literal,
    /// The literal ends decide: `src/**/*.ts`.
    Ends,
    /// Any of these matches the whole path.
    Globs(Vec<String>, #[serde(skip)] OnceLock<Vec<GlobMatcher>>),
    /// Matches what follows the prefix.
    Rest(JsRegex),
}

impl Globs {
    /// The configuration's syntax.
    pub(crate) fn new(globs: &[String]) -> Result<Self> {
        Self::build(globs, Pattern::configured)
    }

    /// The syntax of picomatch, with extglobs.
    pub(crate) fn runner(globs: &[String]) -> Result<Self> {
        Self::build(globs, Pattern::runner)
    }

    fn build(globs: &[String], compile: fn(&str) -> Result<Pattern, String>) -> Result<Self> {
        let mut built = Self::default();
        for glob in globs {
            let (list, text) = match negated(glob) {
                Some(text) => (&mut built.excluded, text),
                None => (&mut built.included, glob.as_str()),
            };
            let pattern = compile(text.trim_start_matches("./"));
            list.push(pattern.map_err(|why| problem(format!("`{glob}` is not a glob: {why}"), SYNTAX))?);
        }
        Ok(built)
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.included.is_empty()
    }

    pub(crate) fn matches(&self, path: &str) -> bool {
        self.included.iter().any(|glob| glob.matches(path)) && !self.excluded.iter().any(|glob| glob.matches(path))
    }
}

/// What follows the `!` of an excluding glob. `!(a|b)` is an extglob instead.
pub(crate) fn negated(glob: &str) -> Option<&str> {
    glob.strip_prefix('!').filter(|rest| !rest.starts_with('('))
}

impl Pattern {
    fn configured(glob: &str) -> Result<Self, String> {
        const SPECIAL: [char; 7] = ['*', '?', '[', ']', '{', '}', '\\'];
        let glob = glob.trim_start_matches('/');
        let glob = if glob.ends_with('/') { format!("{glob}**") } else { glob.to_owned() };
        if glob.len() > extglob::MAX_LENGTH || glob.matches('{').count() > extglob::MAX_GROUPS {
            return Err("it is too long".into());
        }
        let (Some(first), Some(last)) = (glob.find(SPECIAL), glob.rfind(SPECIAL)) else {
            return Ok(Self { prefix: glob, suffix: String::new(), matcher: Matcher::Literal });
        };
        let (prefix, suffix) = (&glob[..first], &glob[last + 1..]);
        let matcher = if ends_decide(prefix, &glob[first..=last], suffix) {
            Matcher::Ends
        } else {
            // Brackets are a class, and also themselves, as in the route folder `[id]`.
            let mut readings = vec![glob.clone(), glob.replace('[', r"\[").replace(']', r"\]")];
            readings.truncate(if glob.contains('[') && !glob.contains('\\') { 2 } else { 1 });
            readings.iter().try_for_each(|text| parse(text).map(drop)).map_err(|error| error.kind().to_string())?;
            Matcher::Globs(readings, OnceLock::new())
        };
        Ok(Self { prefix: prefix.into(), suffix: suffix.trim_start_matches('/').into(), matcher })
    }

    fn runner(glob: &str) -> Result<Self, String> {
        let (prefix, rest) = extglob::split_literal_folders(glob);
        let matcher = match rest {
            "" => Matcher::Literal,
            "**" | "**/*" => Matcher::Ends,
            _ => {
                let regex = extglob::to_regex(rest).and_then(|source| JsRegex::new(&source, "s"));
                Matcher::Rest(regex.ok_or("it is too long or malformed")?)
            }
        };
        // `**/` may stand for nothing, so a slash is no part of it. A `+` may repeat a group.
        let end = rest.rfind(['*', '?', '+', ']', '}', ')', '\\', '/']).map_or(rest.len(), |at| at + 1);
        Ok(Self { prefix, suffix: rest[end..].into(), matcher })
    }

    fn matches(&self, path: &str) -> bool {
        if super::path::between(path, &self.prefix, &self.suffix).is_none() {
            return false;
        }
        let rest = &path[self.prefix.len()..];
        match &self.matcher {
            Matcher::Literal => rest.is_empty(),
            Matcher::Ends => true,
            Matcher::Globs(globs, compiled) => compiled
                .get_or_init(|| globs.iter().flat_map(|text| parse(text)).map(|it| it.compile_matcher()).collect())
                .iter()
                .any(|matcher| matcher.is_match(path)),
            Matcher::Rest(regex) => regex.is_match(rest),
        }
    }
}

fn parse(glob: &str) -> Result<Glob, globset::Error> {
    GlobBuilder::new(glob).literal_separator(true).empty_alternates(true).build()
}

fn ends_decide(prefix: &str, middle: &str, suffix: &str) -> bool {
    (prefix.is_empty() || prefix.ends_with('/'))
        && ((middle == "**" && suffix.is_empty()) || (middle == "**/*" && !suffix.contains('/')))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn taken<'a>(globs: Result<Globs>, paths: &[&'a str]) -> Vec<&'a str> {
        let globs = globs.unwrap();
        paths.iter().copied().filter(|path| globs.matches(path)).collect()
    }

    #[test]
    fn exclusions_hold_whatever_their_order() {
        let globs = Globs::new(&["!**/x.ts".into(), "src/**/*.ts".into(), "*.{a,b}".into()]);
        let paths = ["src/a.ts", "src/b/c.ts", "src/x.ts", "srcs/a.ts", "y.b", "z/y.b"];
        assert_eq!(taken(globs, &paths), ["src/a.ts", "src/b/c.ts", "y.b"]);
    }

    #[test]
    fn brackets_also_match_themselves() {
        for build in [Globs::new, Globs::runner] {
            assert_eq!(taken(build(&["app/[id]/*".into()]), &["app/[id]/a", "app/x/a"]), ["app/[id]/a"]);
        }
    }

    #[test]
    fn runner_globs_have_extglobs() {
        for (glob, yes, no) in [
            ("src/**/(*.)+(spec|test).+(ts|tsx|js)", "src/a/b.test.tsx", "src/a/b.tsx"),
            ("**/*.{test,spec}.?(c|m)[jt]s?(x)", "a.spec.mts", "a.spec.json"),
            ("**/?(*.)+(spec|test).[jt]s", "a/test.js", "a/latest.js"),
            ("test/!(helper|*.d).ts", "test/helpers.ts", "test/helper.ts"),
            ("**/{vue,dom}/**", "a/vue/b/c.ts", "a/vuex/c.ts"),
            ("{src/**/*.ts,b/**}", "src/a.ts", "a.ts"),
            (r"a\(b\)/*.js", "a(b)/c.js", "ab/c.js"),
            ("v{8..12}/{01..03}.js", "v10/02.js", "v13/02.js"),
            ("t/[!a]{1..3}.js", "t/b2.js", "t/a2.js"),
        ] {
            assert_eq!(taken(Globs::runner(&[glob.into()]), &[yes, no]), [yes], "{glob}");
        }
    }

    #[test]
    fn endless_nesting_and_foreign_syntax_are_errors() {
        assert!(Globs::runner(&["+(".repeat(900)]).is_err());
        assert!(["{1..9..2}", "[[:digit:]]"].iter().all(|glob| Globs::runner(&[glob.to_string()]).is_err()));
        assert!(Globs::new(&["{".repeat(900) + &"}".repeat(900)]).is_err());
    }
}
