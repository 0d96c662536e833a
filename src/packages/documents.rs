//! Parses the JSON, JSON5 and YAML of package managers, under limits of size and depth.

use anyhow::Result;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::basics::json::{self, MAX_DEPTH, RepeatedKeys};
use crate::snapshot::{FileId, Snapshot};

/// Values take far more memory than their text, so size alone is no bound. A locked package has about 30.
const MAX_VALUES: usize = 1_000_000;

/// A value, or why the file cannot be read. That widens the selection, unlike an error, which ends the command.
pub(super) type Parsed<T> = Result<T, String>;

/// A file's text, without a byte order mark. One that is too large is not read.
pub(super) fn read(snapshot: &Snapshot, file: FileId, max_mebibytes: u64) -> Result<Parsed<String>> {
    if snapshot.size(file)? > max_mebibytes << 20 {
        return Ok(Err(format!("it is larger than {max_mebibytes} MiB")));
    }
    let bytes = snapshot.read(file)?;
    if bytes.iter().filter(|byte| b",[{\n".contains(byte)).count() > MAX_VALUES {
        return Ok(Err(format!("it has more than {MAX_VALUES} lines, commas and brackets")));
    }
    let text = str::from_utf8(&bytes).map_err(|_| "it is not UTF-8 text".to_owned());
    Ok(text.map(|text| text.trim_start_matches('\u{feff}').to_owned()))
}

/// Unlike serde_json and serde-saphyr, json5 does not bound its own recursion.
pub(super) fn json5(text: &str) -> Parsed<Value> {
    let checked = json::check(text, RepeatedKeys::LastWins, &format!("it nests deeper than {MAX_DEPTH} levels"));
    checked.and_then(|()| json5::from_str(text)).map_err(|error| error.to_string())
}

/// Every document of a YAML stream.
pub(super) fn yaml<T: DeserializeOwned>(text: &str) -> Parsed<Vec<T>> {
    // The default counts suit configuration files. [`read`] bounds them here; those on aliases stay.
    let options = serde_saphyr::options! {
        budget: serde_saphyr::budget! {
            max_events: 4 * MAX_VALUES,
            max_nodes: 2 * MAX_VALUES,
            max_total_scalar_bytes: 64 << 20,
        },
        strict_booleans: true,
        with_snippet: false,
    };
    serde_saphyr::from_multiple_with_options(text, options).map_err(|error| error.to_string())
}

/// The entries of an object; none for anything else.
pub(super) fn entries(value: &Value) -> impl Iterator<Item = (&str, &Value)> {
    value.as_object().into_iter().flatten().map(|(key, value)| (key.as_str(), value))
}

/// The strings of an array; none for anything else.
pub(super) fn strings(value: &Value) -> impl Iterator<Item = &str> {
    value.as_array().into_iter().flatten().filter_map(Value::as_str)
}

/// A string's content, or the JSON of any other value: YAML reads the range `2` as a number.
pub(super) fn scalar(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}
