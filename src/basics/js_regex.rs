//! Regular expressions written for JavaScript.

use std::sync::{Arc, LazyLock, Mutex, OnceLock, PoisonError};

use fancy_regex::Regex;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

/// Compiling costs far more than matching, and the packages of a monorepo repeat the same patterns.
static COMPILED: LazyLock<Mutex<FxHashMap<String, Option<Arc<Regex>>>>> = LazyLock::new(Mutex::default);

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct JsRegex {
    /// It is known to compile.
    pattern: String,
    prefix: String,
    /// One that comes from the cache is compiled when it is first matched.
    #[serde(skip)]
    regex: OnceLock<Option<Arc<Regex>>>,
}

fn compile(pattern: &str) -> Option<Arc<Regex>> {
    let mut compiled = COMPILED.lock().unwrap_or_else(PoisonError::into_inner);
    compiled.entry(pattern.into()).or_insert_with(|| Regex::new(pattern).ok().map(Arc::new)).clone()
}

impl std::hash::Hash for JsRegex {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        self.pattern.hash(state);
    }
}

impl JsRegex {
    pub(crate) fn new(source: &str, flags: &str) -> Option<Self> {
        let modes: String = flags.chars().filter(|flag| "ims".contains(*flag)).map(|f| format!("(?{f})")).collect();
        let pattern = modes + &translate(source);
        Some(Self { regex: OnceLock::from(Some(compile(&pattern)?)), prefix: literal_prefix(&pattern), pattern })
    }

    fn regex(&self) -> Option<&Regex> {
        self.regex.get_or_init(|| compile(&self.pattern)).as_deref()
    }

    /// `None` when matching gives up.
    fn matches(&self, text: &str) -> Option<bool> {
        self.regex()?.is_match(text).ok()
    }

    /// What each text that matches starts with.
    pub(crate) fn prefix(&self) -> &str {
        &self.prefix
    }

    /// True also when matching gives up, since a match is what widens.
    pub(crate) fn is_match(&self, text: &str) -> bool {
        self.matches(text).unwrap_or(true)
    }

    /// True only for a proven match: for patterns that exclude.
    pub(crate) fn surely_matches(&self, text: &str) -> bool {
        self.matches(text).unwrap_or(false)
    }

    /// The text before the first match, `template` with `$1` and its kin filled in, and the text after.
    pub(crate) fn substitute<'t>(&self, text: &'t str, template: &str) -> Option<(&'t str, String, &'t str)> {
        // Looking for groups costs several times as much, and most texts do not match.
        let groups = self.surely_matches(text).then(|| self.regex()?.captures(text).ok())???;
        let whole = groups.get(0)?;
        let mut filled = String::new();
        let mut rest = template;
        while let Some((before, after)) = rest.split_once('$') {
            filled.push_str(before);
            let (group, length) = match after.as_bytes() {
                [digit @ b'0'..=b'9', ..] => (groups.get(usize::from(digit - b'0')).map(|it| it.as_str()), 1),
                [b'&', ..] => (Some(whole.as_str()), 1),
                [b'$', ..] => (Some("$"), 1),
                [b'<', ..] if let Some(end) = after.find('>') => {
                    (groups.name(&after[1..end]).map(|it| it.as_str()), end + 1)
                }
                _ => (Some("$"), 0),
            };
            filled.push_str(group.unwrap_or_default());
            rest = &after[length..];
        }
        filled.push_str(rest);
        Some((&text[..whole.start()], filled, &text[whole.end()..]))
    }
}

fn literal_prefix(pattern: &str) -> String {
    let mut prefix = String::new();
    let mut characters =
        pattern.strip_prefix('^').filter(|rest| !rest.contains('|')).unwrap_or_default().chars().peekable();
    while let Some(character) = characters.next() {
        match character {
            '\\' if let Some(escaped) = characters.next_if(|it| "$()*+-./?@[\\]^{|}".contains(*it)) => {
                prefix.push(escaped)
            }
            '*' | '?' | '{' => {
                prefix.pop();
                break;
            }
            '\\' | '$' | '(' | '+' | '.' | '[' | '^' => break,
            _ => prefix.push(character),
        }
    }
    prefix
}

/// Rewrites what the two dialects read differently.
fn translate(source: &str) -> String {
    let source = source.replace("[^]", r"[\s\S]");
    let mut pattern = String::new();
    let mut in_class = false;
    let mut characters = source.chars();
    while let Some(character) = characters.next() {
        match character {
            '\\' => match characters.next() {
                Some(plain @ ('<' | '>' | '/' | '_')) => pattern.push(plain),
                escaped => pattern.extend(std::iter::once('\\').chain(escaped)),
            },
            '[' | '&' | '~' if in_class => pattern.extend(['\\', character]),
            _ => {
                in_class = character == '[' || (in_class && character != ']');
                pattern.push(character);
            }
        }
    }
    pattern
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn javascript_syntax_keeps_its_meaning() {
        assert!(JsRegex::new(r"^a\/[[b](?!c)[^]\<$", "i").unwrap().is_match("A/[\n<"));
        assert!(JsRegex::new("(", "").is_none());
    }

    #[test]
    fn a_prefix_holds_only_what_every_match_starts_with() {
        for (source, flags, prefix) in [
            (r"^@a\/b\.c(.*)$", "", "@a/b.c"),
            ("^abs?", "", "ab"),
            (r"^a\d", "", "a"),
            ("^a|b", "", ""),
            ("a", "", ""),
            ("^a", "i", ""),
        ] {
            assert_eq!(JsRegex::new(source, flags).unwrap().prefix(), prefix, "{source}");
        }
    }

    #[test]
    fn groups_fill_a_template() {
        let filled = JsRegex::new("@(.)", "").unwrap().substitute("x@ay", "$1b$");
        assert_eq!(filled, Some(("x", "ab$".into(), "y")));
        assert_eq!(JsRegex::new("(?<n>a)", "").unwrap().substitute("a", "$<n>$$$&").unwrap().1, "a$a");
    }
}
