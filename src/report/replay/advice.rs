//! Words a piece of advice: the lines to add, what they saved, and what they vouch for.

use anyhow::Result;
use serde::Serialize;
use serde_json::{Map, Value};

use super::percent;
use crate::explain::Vouch;
use crate::history::{Advice, Remedy};
use crate::settings::Config;

#[derive(Serialize)]
pub(crate) struct AdviceText {
    /// The fields to add to the configuration.
    config: Map<String, Value>,
    /// The mean share that ripple runs with them.
    mean: f64,
    saved: f64,
    pub(super) vouches: Vec<String>,
}

impl AdviceText {
    /// `before` is the mean share without it.
    pub(crate) fn of(advice: &Advice, before: f64) -> Result<Self> {
        // The lines come from the very edit that was measured.
        let mut config = Config::default();
        advice.remedies.iter().for_each(|remedy| remedy.apply(&mut config));
        Ok(Self {
            config: additions(&serde_json::to_value(config)?, &serde_json::to_value(Config::default())?),
            mean: advice.mean,
            saved: before - advice.mean,
            vouches: advice.remedies.iter().map(vouches).collect(),
        })
    }

    pub(super) fn headline(&self) -> String {
        format!("{} instead of {}", percent(self.mean), percent(self.mean + self.saved))
    }

    pub(super) fn lines(&self) -> impl Iterator<Item = String> {
        self.config.iter().map(|field| written_field(field) + ",")
    }
}

/// The fields of an object that `default` does not have as they are.
fn additions(value: &Value, default: &Value) -> Map<String, Value> {
    let changed = value.as_object().into_iter().flatten().filter(|(key, it)| default[key] != **it);
    let trimmed = |key: &String, it: &Value| match default[key] {
        Value::Object(_) => additions(it, &default[key]).into(),
        _ => it.clone(),
    };
    changed.map(|(key, it)| (key.clone(), trimmed(key, it))).collect()
}

/// On one line, spaced as people write it.
fn written_field((key, value): (&String, &Value)) -> String {
    let value = match value {
        Value::Object(fields) => format!("{{ {} }}", fields.iter().map(written_field).collect::<Vec<_>>().join(", ")),
        Value::Array(items) => format!("[{}]", items.iter().map(Value::to_string).collect::<Vec<_>>().join(", ")),
        _ => value.to_string(),
    };
    format!("{}: {value}", Value::from(key.as_str()))
}

fn vouches(remedy: &Remedy) -> String {
    match remedy {
        Remedy::Loads(module) => {
            format!("no path that {module} computes is code of this repository; list any that is in its brackets")
        }
        Remedy::Inert(glob) => format!("{glob} affects no test, but for those whose code imports or reads it"),
        Remedy::Suite { command, .. } => {
            format!("`{command}` runs these files and no others, and they use only what they import or read")
        }
        Remedy::Call(name, Vouch::Registrar) => format!("calls of `{name}` only store their arguments in module state"),
        Remedy::Call(name, Vouch::PureFunction) => format!("calls of `{name}` have no effect that a test can see"),
        Remedy::Call(name, Vouch::PureObject) => format!("the methods of `{name}` have no effect that a test can see"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_lines_are_the_configuration_that_was_measured() {
        let remedies = [Remedy::Loads("app/[id]/\"a\".ts".into()), Remedy::Call("t".into(), Vouch::PureFunction)];
        let mut measured = Config::default();
        remedies.iter().for_each(|remedy| remedy.apply(&mut measured));
        let text = AdviceText::of(&Advice { remedies: remedies.into(), mean: 0.0 }, 1.0).unwrap();
        let lines: Vec<_> = text.lines().collect();
        assert_eq!(lines[0], r#""pure": { "functions": ["t"] },"#);
        assert_eq!(Config::parse("a", format!("{{ {} }}", lines.concat()).as_bytes()).unwrap(), measured);
    }
}
