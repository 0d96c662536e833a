//! Translates the globs of test runners, which no Rust glob library reads, into regular expressions.

use crate::basics::path;

pub(crate) const MAX_LENGTH: usize = 4096;
pub(crate) const MAX_GROUPS: usize = 48;
const MAX_RANGE: u32 = 1000;
const SPECIAL: &str = "*?[]{}()!\\";

/// A glob that matches exactly `path`.
pub(crate) fn escape(path: &str) -> String {
    path.chars().flat_map(|c| SPECIAL.contains(c).then_some('\\').into_iter().chain([c])).collect()
}

pub(crate) fn is_pattern(text: &str) -> bool {
    text.contains(['*', '?', '[', '{', '('])
}

/// `glob`, written from `folder`, as a glob from the repository's root. `None` if it leaves the repository.
pub(crate) fn anchor(folder: &str, glob: &str) -> Option<String> {
    if let Some(excluded) = super::globs::negated(glob) {
        return Some(format!("!{}", anchor(folder, excluded.trim_start_matches('!'))?));
    }
    match path::from_absolute(glob) {
        Some(rest) => match rest.strip_prefix(folder).filter(|_| path::is_within(&rest, folder)) {
            Some(inside) => path::join(&escape(folder), inside),
            None => Some(rest),
        },
        None => path::join(&escape(folder), glob),
    }
}

/// The leading folders that hold no pattern, unescaped, and the rest. The rest is empty for a plain path.
pub(crate) fn split_literal_folders(glob: &str) -> (String, &str) {
    let mut literal = String::new();
    let (mut kept, mut rest) = (0, 0);
    let mut characters = glob.char_indices();
    while let Some((index, character)) = characters.next() {
        match character {
            '\\' => literal.extend(characters.next().map(|(_, escaped)| escaped)),
            '*' | '?' | '[' | '{' | '(' => {
                literal.truncate(kept);
                return (literal, &glob[rest..]);
            }
            '/' => {
                literal.push('/');
                (kept, rest) = (literal.len(), index + 1);
            }
            _ => literal.push(character),
        }
    }
    (literal, "")
}

pub(crate) fn to_regex(glob: &str) -> Option<String> {
    let too_large = glob.len() > MAX_LENGTH || glob.matches(['(', '{']).count() > MAX_GROUPS;
    if too_large || glob.matches("!(").count() > 6 || has_foreign_syntax(glob) {
        return None;
    }
    Some(format!("^{}$", sequence(&glob.chars().collect::<Vec<_>>())))
}

fn sequence(glob: &[char]) -> String {
    let mut regex = String::new();
    let mut at = 0;
    while at < glob.len() {
        let starts_segment = at == 0 || glob[at - 1] == '/';
        let rest = &glob[at..];
        let (part, length) = match rest {
            ['\\', escaped, ..] => (literal(*escaped), 2),
            [kind @ ('?' | '*' | '+' | '@' | '!'), '(', ..] if let Some(end) = closing(&rest[1..], ')') => {
                let options = alternatives(&rest[2..=end], '|');
                match kind {
                    '!' => {
                        let after = sequence(&rest[end + 2..]);
                        return format!("{regex}(?!{options}{after}$)[^/]*{after}");
                    }
                    '@' => (options, end + 2),
                    _ => (format!("{options}{kind}"), end + 2),
                }
            }
            // As in picomatch, a `+` or `?` right after a group repeats it, unless it opens an extglob.
            ['(', ..] if let Some(end) = closing(rest, ')') => {
                let options = alternatives(&rest[1..end], '|');
                let as_written: String = rest[..=end].iter().map(|c| literal(*c)).collect();
                match (rest.get(end + 1), rest.get(end + 2)) {
                    (Some(repeat @ ('+' | '?')), next) if next != Some(&'(') => (format!("{options}{repeat}"), end + 2),
                    _ => (format!("(?:{options}|{as_written})"), end + 1),
                }
            }
            ['{', ..] if let Some(end) = closing(rest, '}') => (braces(&rest[1..end]), end + 1),
            ['[', _, tail @ ..] if let Some(end) = tail.iter().position(|c| *c == ']') => {
                (class(&rest[..end + 3]), end + 3)
            }
            ['*', '*', '/', ..] if starts_segment => ("(?:.*/)?".into(), 3),
            ['*', '*'] if starts_segment => (".*".into(), 2),
            ['*', ..] => ("[^/]*".into(), 1),
            ['?', ..] => ("[^/]".into(), 1),
            _ => (literal(glob[at]), 1),
        };
        regex.push_str(&part);
        at += length;
    }
    regex
}

fn literal(character: char) -> String {
    fancy_regex::escape(&character.to_string()).into_owned()
}

/// Where the bracket that opens `glob` closes.
fn closing(glob: &[char], close: char) -> Option<usize> {
    let mut depth = 0;
    glob.iter().position(|&character| {
        depth += i32::from(character == glob[0]) - i32::from(character == close);
        depth == 0
    })
}

fn alternatives(glob: &[char], separator: char) -> String {
    let mut depth = 0;
    let options = glob.split(|&character| {
        depth += i32::from("({".contains(character)) - i32::from(")}".contains(character));
        depth == 0 && character == separator
    });
    format!("(?:{})", options.map(sequence).collect::<Vec<_>>().join("|"))
}

fn braces(inside: &[char]) -> String {
    match inside {
        [from, '.', '.', to] if from.is_ascii_alphanumeric() && from <= to => format!("[{from}-{to}]"),
        _ if let Some(numbers) = numeric_range(&String::from_iter(inside)) => format!("(?:{})", numbers.join("|")),
        _ => alternatives(inside, ','),
    }
}

/// `1..12`, or `01..12` for numbers of two digits.
fn numeric_range(inside: &str) -> Option<Vec<String>> {
    let (from, to) = inside.split_once("..")?;
    let width =
        if [from, to].iter().any(|end| end.len() > 1 && end.starts_with('0')) { from.len().max(to.len()) } else { 1 };
    let (from, to) = (from.parse::<u32>().ok()?, to.parse::<u32>().ok()?);
    let numbers = from.min(to)..=from.max(to);
    (from.abs_diff(to) <= MAX_RANGE).then(|| numbers.map(|number| format!("{number:0width$}")).collect())
}

/// Whether it has `[[:digit:]]`, or a range such as `{1..9..2}`, which are not translated.
fn has_foreign_syntax(glob: &str) -> bool {
    let groups = glob.split('{').skip(1).filter_map(|rest| Some(rest.split_once('}')?.0));
    let mut ranges = groups.filter(|inside| inside.contains("..") && !inside.contains([',', '/']));
    let is_simple = |range: &str| matches!(range.as_bytes(), [from, b'.', b'.', to] if from <= to);
    glob.contains("[:") || ranges.any(|range| !is_simple(range) && numeric_range(range).is_none())
}

/// A class, or the same text literally, as in the route folder `[id]`.
fn class(written: &[char]) -> String {
    let as_written: String = written.iter().map(|c| literal(*c)).collect();
    let (negation, members) = match &written[1..written.len() - 1] {
        ['!' | '^', members @ ..] if !members.is_empty() => ("^/", members),
        members => ("", members),
    };
    if members.windows(3).any(|range| range[1] == '-' && range[0] > range[2]) {
        return as_written;
    }
    let members: String = members.iter().map(|c| literal(*c)).collect();
    format!("(?:[{negation}{members}]|{as_written})")
}
