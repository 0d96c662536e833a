//! What every stage may use: errors, typed indexes, paths, globs, JSON and sets. Nothing here knows of a repository.

pub(crate) mod draft;
pub(crate) mod error;
pub(crate) mod extglob;
pub(crate) mod globs;
pub(crate) mod ids;
pub(crate) mod js_regex;
pub(crate) mod json;
pub(crate) mod path;
pub(crate) mod prefixes;
pub(crate) mod sides;
pub(crate) mod sparse;
