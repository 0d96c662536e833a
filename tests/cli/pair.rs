//! A library of two functions with a test for each, under any runner.

use serde_json::json;

use crate::team::{Team, note};

pub const LIBRARY: &str = "// Sums and products.
function add(a, b) {
  return a + b;
}

function multiply(a, b) {
  return a * b;
}

module.exports = { add, multiply };
";

/// Each script, with what a test file needs at its top.
pub const RUNNERS: [(&str, &str); 4] =
    [("node --test", NODE_TEST), ("jest", ""), ("mocha", ""), ("vitest run --globals", "")];
pub const NODE_TEST: &str = "const { describe, it } = require('node:test');";

/// A test that notes its name, and fails unless `check` holds of `lib`.
pub fn test(header: &str, name: &str, check: &str) -> String {
    let body = format!("{} if (!({check})) throw new Error('wrong result');", note(name));
    format!(
        "{header}\nconst lib = require('../lib');\ndescribe('{name}', () => {{ it('works', () => {{ {body} }}); }});\n"
    )
}

pub fn under(script: &str, header: &str, more: &[(&str, &str)]) -> Team {
    let (add, multiply) =
        (test(header, "add", "lib.add(2, 3) === 5"), test(header, "multiply", "lib.multiply(2, 3) === 6"));
    let files = [("lib.js", LIBRARY), ("test/add.test.js", &add), ("test/multiply.test.js", &multiply)];
    Team::new(&json!({ "scripts": { "test": script } }), &[&files, more].concat())
}

pub fn plain(more: &[(&str, &str)]) -> Team {
    under("node --test", NODE_TEST, more)
}
