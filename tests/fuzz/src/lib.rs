//! Turns a fuzzer's bytes into input for the stages that `ripple::fuzzing` opens.

mod files;
mod projects;

pub use files::files;
pub use projects::projects;

/// The side, path and bytes of each file of an input. It has the format of a case, so fixtures/ seeds the search.
fn sections(input: &[u8]) -> Vec<(&str, &str, Vec<u8>)> {
    let mut sections = Vec::new();
    for line in input.split_inclusive(|&byte| byte == b'\n') {
        let header = str::from_utf8(line).ok().and_then(|it| it.strip_prefix("-- ")?.strip_suffix(" --\n"));
        match (header.and_then(|it| it.split_once(": ")), sections.last_mut()) {
            (Some((side, path)), _) => sections.push((side, path, Vec::new())),
            (None, Some((_, _, bytes))) => bytes.extend_from_slice(line),
            (None, None) => {}
        }
    }
    sections
}
