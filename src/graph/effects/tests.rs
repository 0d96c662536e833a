use crate::graph::Graph;
use crate::modules::Modules;

const REGISTRY: &str = "
    const handlers = new Map();
    export function register(id, handler) { handlers.set(id, handler); }
    export function run(plugin) { plugin(); }
    export function twice(n) { return n * 2; }
    export function traced(id) { globalThis.trace?.(id); handlers.set(id, 1); }
    export const table = new (class { rows = []; add(row) { this.rows.push(row); } })();
";

/// What the last piece of load-time code in `source` is found to do.
fn verdict(source: &str, config: &str) -> String {
    let main = format!("import {{ register, run, twice, traced, table }} from './registry'; {source}");
    let (modules, all) = Modules::of(&[("main.ts", &main), ("registry.ts", REGISTRY), ("ripple.jsonc", config)]);
    let graph = Graph::link(&modules, &all, &[]);
    let module = graph.program.module_of(modules.snapshot().find("main.ts").unwrap()).unwrap();
    let piece = graph.pieces[module.index()].last().unwrap();
    let state: Vec<_> = piece.state.iter().map(|site| graph.program[site.module].facts.label(site.node)).collect();
    match (piece.is_pinned, state.is_empty()) {
        (true, _) => "pinned".to_owned(),
        (false, true) => "pure".to_owned(),
        (false, false) => format!("writes {}", state.join(", ")),
    }
}

#[test]
fn an_imported_function_without_effects_does_not_pin() {
    assert_eq!(verdict("const four = [1, 2].map(twice);", "{}"), "pure");
}

#[test]
fn a_stored_function_is_not_called() {
    assert_eq!(verdict("register('a', () => { globalThis.mode = 1; });", "{}"), "writes handlers");
    assert_eq!(verdict("run(() => { globalThis.mode = 1; });", "{}"), "pinned");
}

#[test]
fn a_write_lands_on_the_declaration_that_made_the_object() {
    assert_eq!(
        verdict("const rows = table.rows; const add = (list) => list.push(1); add(rows);", "{}"),
        "writes table"
    );
}

#[test]
fn a_statement_that_stores_nothing_stays_pinned() {
    assert_eq!(verdict("if (twice(1) > 2) throw new Error('too many');", "{}"), "pinned");
}

#[test]
fn a_function_that_other_load_time_code_replaces_is_unknown() {
    assert_eq!(verdict("const hooks = { run() {} }; const a = hooks.run();", "{}"), "pure");
    assert_eq!(
        verdict("const hooks = { run() {} }; Object.assign(hooks, { run: traced }); const a = hooks.run();", "{}"),
        "pinned"
    );
}

#[test]
fn a_loop_goes_round_until_its_values_are_stable() {
    let source = "const a = (() => { let f = twice; for (const n of [1, 2]) { f(n); f = traced; } })();";
    assert_eq!(verdict(source, "{}"), "pinned");
}

#[test]
fn the_configuration_vouches_for_what_cannot_be_proven() {
    assert_eq!(verdict("const a = traced('a');", "{}"), "pinned");
    assert_eq!(verdict("const a = traced('a');", r#"{ "registrars": ["traced"] }"#), "writes handlers");
    assert_eq!(verdict("const a = traced('a');", r#"{ "pure": { "functions": ["traced"] } }"#), "pure");
}
