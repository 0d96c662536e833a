//! Reads JSON with comments, within limits that the parser itself does not have.

use std::fmt;

use rustc_hash::FxHashSet;
use serde::de::{self, DeserializeOwned, DeserializeSeed, MapAccess, SeqAccess, Visitor};
use serde_json::Value;

const MAX_BYTES: usize = 4 << 20;
pub(crate) const MAX_DEPTH: usize = 64;

#[derive(Clone, Debug)]
pub(crate) struct JsonError {
    pub line: Option<u32>,
    pub message: String,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum RepeatedKeys {
    Reject,
    LastWins,
}

pub(crate) fn parse<T: DeserializeOwned>(text: &str, repeated: RepeatedKeys) -> Result<T, JsonError> {
    if text.len() > MAX_BYTES {
        return Err(JsonError { line: None, message: format!("it is larger than {} MiB", MAX_BYTES >> 20) });
    }
    let checked = check(text, repeated, &format!("it is nested more than {MAX_DEPTH} levels deep"));
    checked.and_then(|()| json5::from_str(text)).map_err(|error| {
        let text = error.to_string();
        let message = text.rsplit_once(" at line ").map_or(&*text, |(message, _)| message).to_owned();
        JsonError { line: error.position().map(|at| at.line as u32 + 1), message }
    })
}

/// Makes a text safe to hand to json5, which recurses without limit. Past [`MAX_DEPTH`], the error is `too_deep`.
pub(crate) fn check(text: &str, repeated: RepeatedKeys, too_deep: &str) -> Result<(), json5::Error> {
    Checker { depth: 0, repeated, too_deep }.deserialize(&mut json5::Deserializer::from_str(text))
}

/// A string, or the strings of an array.
pub(crate) fn strings(value: &Value) -> Vec<&str> {
    match value {
        Value::Array(items) => items.iter().filter_map(Value::as_str).collect(),
        other => other.as_str().into_iter().collect(),
    }
}

/// A digest that the order of an object's keys does not alter.
pub(crate) fn digest(mut value: Value) -> u64 {
    value.sort_all_objects();
    xxhash_rust::xxh3::xxh3_64(value.to_string().as_bytes())
}

/// Walks a document only to check its depth and its keys.
#[derive(Clone, Copy)]
struct Checker<'a> {
    depth: usize,
    too_deep: &'a str,
    repeated: RepeatedKeys,
}

impl Checker<'_> {
    fn inner<E: de::Error>(self) -> Result<Self, E> {
        if self.depth == MAX_DEPTH {
            return Err(E::custom(self.too_deep));
        }
        Ok(Self { depth: self.depth + 1, ..self })
    }
}

impl<'de> DeserializeSeed<'de> for Checker<'_> {
    type Value = ();

    fn deserialize<D: de::Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_any(self)
    }
}

macro_rules! accept {
    ($($method:ident($scalar:ty)),*) => {
        $(fn $method<E: de::Error>(self, _: $scalar) -> Result<(), E> {
            Ok(())
        })*
    };
}

impl<'de> Visitor<'de> for Checker<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a JSON value")
    }

    accept!(visit_bool(bool), visit_i64(i64), visit_u64(u64), visit_f64(f64), visit_str(&str));

    fn visit_unit<E: de::Error>(self) -> Result<(), E> {
        Ok(())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<(), A::Error> {
        let inner = self.inner()?;
        while items.next_element_seed(inner)?.is_some() {}
        Ok(())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut fields: A) -> Result<(), A::Error> {
        let inner = self.inner()?;
        let mut seen = FxHashSet::default();
        while fields.next_key_seed(Key { seen: &mut seen, repeated: self.repeated })?.is_some() {
            fields.next_value_seed(inner)?;
        }
        Ok(())
    }
}

/// Fails while the key is being read, so that the error has the key's line.
struct Key<'a> {
    seen: &'a mut FxHashSet<String>,
    repeated: RepeatedKeys,
}

impl<'de> DeserializeSeed<'de> for Key<'_> {
    type Value = ();

    fn deserialize<D: de::Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_str(self)
    }
}

impl Visitor<'_> for Key<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a key")
    }

    fn visit_str<E: de::Error>(self, key: &str) -> Result<(), E> {
        if self.repeated == RepeatedKeys::Reject && !self.seen.insert(key.to_owned()) {
            return Err(E::custom(format!("repeated key `{key}`")));
        }
        Ok(())
    }
}
