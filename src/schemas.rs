//! Holds the published JSON Schemas to the types that read and write those files.

use std::path::Path;

use schemars::JsonSchema;
use schemars::generate::SchemaSettings;

use crate::plan::Plan;
use crate::settings::Config;

#[track_caller]
fn check<T: JsonSchema>(name: &str, settings: SchemaSettings) {
    let schema = serde_json::to_value(settings.into_generator().into_root_schema_for::<T>()).unwrap();
    let file = Path::new(env!("CARGO_MANIFEST_DIR")).join("docs/schemas").join(name);
    if std::env::var_os("UPDATE_SCHEMAS").is_some() {
        std::fs::write(&file, format!("{schema:#}\n")).unwrap();
    }
    let published: serde_json::Value = serde_json::from_slice(&std::fs::read(file).unwrap()).unwrap();
    assert!(published == schema, "{name} is out of date: run `UPDATE_SCHEMAS=1 cargo test schemas::`");
}

#[test]
fn the_schema_of_the_configuration_is_current() {
    check::<Config>("ripple.schema.json", SchemaSettings::draft07().for_deserialize());
}

#[test]
fn the_schema_of_the_plan_is_current() {
    check::<Plan>("plan.schema.json", SchemaSettings::draft07().for_serialize());
}
