//! The stages that read untrusted bytes, compiled from ripple's own sources, and a check for each.

#![expect(dead_code, unused_imports, reason = "the stages are included whole, without their callers")]

#[path = "../../../src/cache/mod.rs"]
mod cache;
#[path = "../../../src/error.rs"]
mod error;
#[path = "../../../src/facts/mod.rs"]
mod facts;
#[path = "../../../src/ids.rs"]
mod ids;
#[path = "../../../src/project/mod.rs"]
mod project;
#[path = "../../../src/runner"]
mod runner {
    mod attribution;
    pub(crate) mod junit;
}
mod snapshot;
#[path = "../../../src/syntax/mod.rs"]
mod syntax;

mod files;
mod projects;
mod sources;

use std::sync::Once;

pub use files::files;
pub use projects::projects;

/// Runs `check` with the stack that ripple's own threads have.
pub fn run(check: fn(&[u8]), input: &[u8]) {
    static THREADS: Once = Once::new();
    let pool = || rayon::ThreadPoolBuilder::new().num_threads(1).stack_size(syntax::limits::THREAD_STACK_BYTES);
    THREADS.call_once(|| pool().build_global().unwrap());
    rayon::scope(|_| check(input));
}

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
