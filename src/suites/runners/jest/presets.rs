//! Presets from npm, whose files are not in the repository.

use crate::resolve::split_package;
use crate::suites::eval::Value;
use crate::suites::runners::Draft;
use crate::suites::runners::reader::Reader;

/// They set transforms and environments, and neither which files are tests nor aliases into the repository.
const PLAIN: [&str; 9] = [
    "ts-jest",
    "jest-preset-angular",
    "react-native",
    "@react-native/jest-preset",
    "@testing-library/react-native",
    "jest-expo",
    "jest-puppeteer",
    "jest-playwright-preset",
    "@shelf/jest-mongodb",
];

/// `config`, with all that the preset `name` may add to it counted as unreadable.
pub(super) fn under(reader: &mut Reader, draft: &mut Draft, name: &str, config: &Value) -> Value {
    if split_package(name).is_some_and(|(package, _)| PLAIN.contains(&package)) {
        return config.clone();
    }
    reader.aliases_unreadable(draft, "preset");
    // A setting of the configuration wins, but the lists of setup files are joined.
    let mut unknown = vec![("setupFiles", reader.evaluator.merge(&config.get("setupFiles"), &Value::Unknown))];
    if ["testMatch", "testRegex"].iter().all(|key| config.get(key).list().defaults) {
        unknown.push(("testMatch", Value::Unknown));
    }
    let unknown = reader.evaluator.record(unknown);
    reader.evaluator.overlay(config, &unknown)
}
