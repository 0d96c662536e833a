//! Modules, components, stylesheets and JSON, reduced to facts.

use crate::facts::{self, Facts, Format, Options};

/// What the facts say in place of a syntax error when the analysis panicked.
const PANIC: &[u8] = b"ripple failed to analyze this file";

pub(crate) fn analyze(path: &str, bytes: &[u8]) {
    let words = facts::analyze(bytes, Format::of_file_name(path), &Options::default());
    let record: &[u8] = bytemuck::cast_slice(&words);
    let panic = memchr::memmem::find(record, PANIC).filter(|_| memchr::memmem::find(bytes, PANIC).is_none());
    assert_eq!(panic.map(|start| String::from_utf8_lossy(&record[start..])), None, "{path}");
    let facts = Facts::decode(record);
    for node in facts.ids() {
        std::hint::black_box((facts.label(node), facts.refs_of(node), facts.names_of(node)));
    }
}
