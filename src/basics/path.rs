//! Repository paths: relative to the root, with `/`, and the root itself as the empty string.

use std::borrow::Cow;

/// Where the repository seems to be, for code that works with absolute paths.
pub(crate) const ROOT: &str = "/__repo__";

/// A path as git stores it, as text. A byte that is not UTF-8 becomes U+FFFD and its value in hex,
/// so that names which differ only in such bytes stay apart.
pub(crate) fn decode(bytes: &[u8]) -> Cow<'_, str> {
    if let Ok(text) = str::from_utf8(bytes) {
        return text.into();
    }
    let mut text = String::new();
    for chunk in bytes.utf8_chunks() {
        text.push_str(chunk.valid());
        text.extend(chunk.invalid().iter().map(|byte| format!("\u{FFFD}{byte:02X}")));
    }
    text.into()
}

/// Whether `path` stands for bytes that are not UTF-8, and so names no file for any other program.
pub(crate) fn has_stand_ins(path: &str) -> bool {
    let starts_with_byte = |rest: &str| rest.get(..2).is_some_and(|hex| u8::from_str_radix(hex, 16).is_ok());
    path.split('\u{FFFD}').skip(1).any(starts_with_byte)
}

/// Whether git would check out an entry of this name. The others could lead out of the work tree.
pub(crate) fn is_safe_name(name: &[u8]) -> bool {
    let has_separator = name.iter().any(|&byte| std::path::is_separator(char::from(byte)));
    !(has_separator || matches!(name, b"" | b"." | b"..") || name.eq_ignore_ascii_case(b".git"))
}

/// On text as short as a name, this is several times faster than `rfind`.
fn last_slash(path: &str) -> Option<usize> {
    path.bytes().rposition(|byte| byte == b'/')
}

/// The folder that holds `path`.
pub(crate) fn parent(path: &str) -> &str {
    &path[..last_slash(path).unwrap_or(0)]
}

pub(crate) fn file_name(path: &str) -> &str {
    &path[last_slash(path).map_or(0, |slash| slash + 1)..]
}

/// The text after the last dot of the file's name, or nothing.
pub(crate) fn extension(path: &str) -> &str {
    let end = path.bytes().rposition(|byte| matches!(byte, b'.' | b'/'));
    end.and_then(|at| path[at..].strip_prefix('.')).unwrap_or_default()
}

/// Whether `path` is `folder` or lies under it.
pub(crate) fn is_within(path: &str, folder: &str) -> bool {
    folder.is_empty() || path.strip_prefix(folder).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}

/// What is left of `path` without `start` and `end`, if it has both.
pub(crate) fn between<'p>(path: &'p str, start: &str, end: &str) -> Option<&'p str> {
    // An empty string points nowhere, and `memcmp` takes a hundred times as long over such a pointer on some processors.
    let rest = if start.is_empty() { path } else { path.strip_prefix(start)? };
    if end.is_empty() { Some(rest) } else { rest.strip_suffix(end) }
}

/// Follows `relative` from `folder`. `None` if that leaves the repository.
pub(crate) fn join(folder: &str, relative: &str) -> Option<String> {
    let mut joined = String::with_capacity(folder.len() + relative.len() + 8);
    joined.push_str(folder);
    for segment in relative.split('/') {
        match segment {
            "" | "." => {}
            ".." if joined.is_empty() => return None,
            ".." => joined.truncate(parent(&joined).len()),
            _ => {
                if !joined.is_empty() {
                    joined.push('/');
                }
                joined.push_str(segment);
            }
        }
    }
    Some(joined)
}

/// The way from `folder` to `path`, which no program takes for an option or a package: `./a.js`, `../b/a.js`.
pub(crate) fn relative(folder: &str, path: &str) -> String {
    let (ups, shared) = upwards(folder).enumerate().find(|(_, above)| is_within(path, above)).unwrap_or_default();
    let start = if ups == 0 { "./".to_owned() } else { "../".repeat(ups) };
    start + path[shared.len()..].trim_start_matches('/')
}

/// The folders that hold `path`, nearest first, ending with the root.
pub(crate) fn ancestors(path: &str) -> impl Iterator<Item = &str> {
    upwards(parent(path))
}

pub(crate) fn to_absolute(path: &str) -> String {
    if path.is_empty() { ROOT.into() } else { format!("{ROOT}/{path}") }
}

pub(crate) fn from_absolute(absolute: &str) -> Option<String> {
    let rest = absolute.strip_prefix("file://").unwrap_or(absolute).strip_prefix(ROOT)?;
    join("", rest).filter(|_| rest.is_empty() || rest.starts_with('/'))
}

/// The repository path that `written`, absolute or relative, names from `folder`.
pub(crate) fn locate(folder: &str, written: &str) -> Option<String> {
    from_absolute(written).or_else(|| join(folder, written).filter(|_| !written.starts_with(ROOT)))
}

pub(crate) fn child(folder: &str, name: &str) -> String {
    if folder.is_empty() { name.into() } else { [folder, "/", name].concat() }
}

pub(crate) fn is_installed(path: &str) -> bool {
    path.contains("node_modules") && path.split('/').any(|segment| segment == "node_modules")
}

/// `folder` and the folders above it, nearest first.
pub(crate) fn upwards(folder: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(folder), |folder| (!folder.is_empty()).then(|| parent(folder)))
}

/// The repository's spelling of a path that the system gives relative to the root.
pub(crate) fn of_relative(inside: &std::path::Path) -> String {
    inside.iter().map(|name| name.to_string_lossy()).collect::<Vec<_>>().join("/")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn joining_never_leaves_the_repository() {
        assert_eq!(join("a/b", "../c/./d").as_deref(), Some("a/c/d"));
        assert_eq!(join("a", "..").as_deref(), Some(""));
        assert_eq!(join("a", "../../etc"), None);
        assert_eq!([relative("", "-a"), relative("a", "a/b"), relative("a/b", "ab")], ["./-a", "./b", "../../ab"]);
    }

    #[test]
    fn a_folder_holds_whole_segments_only() {
        assert!(is_within("src/a.ts", "src") && is_within("src/a.ts", ""));
        assert!(!is_within("srcs/a.ts", "src"));
        assert_eq!(ancestors("a/b/c.ts").collect::<Vec<_>>(), ["a/b", "a", ""]);
    }
}
