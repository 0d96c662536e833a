//! Parses the JSON, JSON5 and YAML of package managers, under limits of size and depth.

use std::fmt;

use serde::de::{self, DeserializeOwned, DeserializeSeed, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::{Map, Value};

const MAX_MEBIBYTES: usize = 128;
/// For JSON5. serde_json and serde-saphyr bound their own recursion.
const MAX_DEPTH: usize = 64;

/// A value, or why the file cannot be read. That widens the selection, unlike an error, which ends the command.
pub(super) type Parsed<T> = Result<T, String>;

pub(super) fn text(bytes: &[u8]) -> Parsed<&str> {
    if bytes.len() > MAX_MEBIBYTES << 20 {
        return Err(format!("it is larger than {MAX_MEBIBYTES} MiB"));
    }
    Ok(str::from_utf8(bytes).map_err(|_| "it is not UTF-8 text")?.trim_start_matches('\u{feff}'))
}

pub(super) fn json<T: DeserializeOwned>(text: &str) -> Parsed<T> {
    serde_json::from_str(text).map_err(|error| error.to_string())
}

pub(super) fn json5(text: &str) -> Parsed<Value> {
    json5::from_str(text).map(|Shallow(value)| value).map_err(|error| error.to_string())
}

/// Every document of a YAML stream.
pub(super) fn yaml<T: DeserializeOwned>(text: &str) -> Parsed<Vec<T>> {
    // The default counts suit configuration files. The size limit bounds them here; those on aliases stay.
    let options = serde_saphyr::options! {
        budget: serde_saphyr::budget! {
            max_events: MAX_MEBIBYTES << 20,
            max_nodes: MAX_MEBIBYTES << 20,
            max_total_scalar_bytes: MAX_MEBIBYTES << 20,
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

/// A value nested no deeper than [`MAX_DEPTH`], since json5 recurses for as long as its visitor does.
struct Shallow(Value);

impl<'de> Deserialize<'de> for Shallow {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Depth(0).deserialize(deserializer).map(Self)
    }
}

struct Depth(usize);

impl<'de> DeserializeSeed<'de> for Depth {
    type Value = Value;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Value, D::Error> {
        if self.0 > MAX_DEPTH {
            return Err(de::Error::custom(format!("it nests deeper than {MAX_DEPTH} levels")));
        }
        deserializer.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for Depth {
    type Value = Value;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a JSON value")
    }

    fn visit_unit<E>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_bool<E>(self, value: bool) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_i64<E>(self, value: i64) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_u64<E>(self, value: u64) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_f64<E>(self, value: f64) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_str<E>(self, value: &str) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut access: A) -> Result<Value, A::Error> {
        std::iter::from_fn(|| access.next_element_seed(Depth(self.0 + 1)).transpose()).collect()
    }

    fn visit_map<A: MapAccess<'de>>(self, mut access: A) -> Result<Value, A::Error> {
        let mut object = Map::new();
        while let Some(key) = access.next_key()? {
            object.insert(key, access.next_value_seed(Depth(self.0 + 1))?);
        }
        Ok(object.into())
    }
}
