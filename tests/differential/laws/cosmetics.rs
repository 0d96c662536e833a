//! Edits that change no emitted JavaScript select nothing.

use fastrand::Rng;
use serde_json::json;

use crate::batch::Batch;
use crate::generate::{self, Mutation};
use crate::program::{Change, Program, render_all};
use crate::{node, seeds};

/// A text, and what may stand in its place.
type Edit = (&'static str, &'static str);

const LAYOUT: [Edit; 9] = [
    (", ", ",\n\t"),
    ("; ", ";\n\n"),
    (" = ", "="),
    (" + ", "\n  + "),
    ("{\n", "{"),
    (",\n}", "\n}"),
    ("'open'", "\"open\""),
    (" n + ", " (n) + "),
    (";\n", ";\r\n"),
];
const COMMENTS: [Edit; 4] = [
    ("{ ", "{ /* inside */ "),
    (";\n", "; // after\n"),
    ("\nexport ", "\n/** Documented. */\nexport "),
    ("(", "(/**/"),
];
const TYPES: [Edit; 9] = [
    ("(n) =>", "(n: number) =>"),
    ("(n) {", "(n: unknown) {"),
    ("() =>", "(): number =>"),
    ("this.a", "this.a!"),
    ("this.b", "(this as any).b"),
    ("return n + ", "return (n satisfies number) + "),
    ("\n  static level", "\n  public static level"),
    ("new Map(", "new Map<string, unknown>("),
    ("\nexport const ", "\nexport interface Shape { size: number }\ndeclare var ambient: Shape;\nexport const "),
];

/// Makes each edit at about half of the places where it fits.
fn edited(text: &str, edits: &[Edit], rng: &mut Rng) -> String {
    edits.iter().fold(text.to_owned(), |text, &(old, new)| {
        let mut parts = text.split(old);
        let first = parts.next().unwrap_or_default().to_owned();
        parts.fold(first, |done, part| done + if rng.bool() { new } else { old } + part)
    })
}

fn assert_selects_nothing(edits: &[Edit], extension: &str, count: u64) {
    let has_extension = |program: &Program| program.sources.iter().any(|source| source.path.ends_with(extension));
    // Other mutations may leave a base that does not parse.
    let seeds = seeds(count).filter(|&seed| Mutation::of(seed) == Mutation::Literal);
    let programs: Vec<_> = seeds.map(generate::plain).filter(has_extension).collect();
    let mut changes = render_all(&programs);
    for (Change { base, head }, program) in changes.iter_mut().zip(&programs) {
        let mut rng = Rng::with_seed(program.seed);
        head.clone_from(base);
        for (_, text) in head.iter_mut().filter(|(path, _)| path.ends_with(extension)) {
            *text = edited(text, edits, &mut rng);
        }
    }
    for behaviour in node::execute(&changes) {
        assert!(behaviour.expect("an edit broke the syntax").values().all(|it| it.base == it.head));
    }
    let affected = Batch::of(&changes).ask(&["affected", "--no-cache"]);
    assert!(affected["changedFiles"].as_array().unwrap().len() > 10, "too little was edited");
    assert_eq!(affected["changedDeclarations"], json!([]));
    assert_eq!(affected["tests"], json!([]), "{}", affected["reasons"]);
}

#[test]
fn reformatting_selects_nothing() {
    assert_selects_nothing(&LAYOUT, "s", 300);
}

#[test]
fn comments_select_nothing() {
    assert_selects_nothing(&COMMENTS, "s", 300);
}

#[test]
fn type_edits_select_nothing() {
    assert_selects_nothing(&TYPES, ".ts", 900);
}
