use super::*;
use crate::snapshot::Snapshot;

/// The changed declarations of one edited module, and whether the base needs no linking.
fn changes(before: &str, after: &str) -> (Vec<String>, bool) {
    let others = [("a.ts", "export const v = 1;"), ("b.ts", "export const v = 2;")];
    let (base, all) = Modules::of(&[others[0], others[1], ("main.ts", before)]);
    let head = base.moved_to(Snapshot::of(&[others[0], others[1], ("main.ts", after)])).unwrap();
    base.tested.set(all.clone()).and(head.tested.set(all)).unwrap();
    let diff = Diff::between(&Versions::new(Sides { base: &base, head: &head }, &[]).unwrap()).unwrap();
    (diff.causes.iter().map(|cause| format!("{:?} {}", cause.kind, cause.label)).collect(), diff.is_same_graph)
}

#[test]
fn an_edit_of_a_literal_needs_only_the_head() {
    let (causes, is_same_graph) =
        changes("class A { m() { return 1; } n() {} }", "class A { m() { return 2; } n() {} }");
    assert_eq!((causes, is_same_graph), (vec!["Edited A.m".to_owned()], true));
}

#[test]
fn a_new_declaration_is_named_once_with_its_export() {
    assert_eq!(changes("", "export function f() {}"), (vec!["Added f".to_owned()], false));
}

#[test]
fn a_removed_member_is_not_also_a_change_of_its_object() {
    assert_eq!(changes("const o = { a: 1, b: 2 };", "const o = { a: 1 };").0, ["Removed o.b"]);
}

#[test]
fn a_retargeted_import_changes_only_its_users() {
    let source = |from: &str| format!("import {{ v }} from './{from}'; const f = () => v, g = () => 1;");
    assert_eq!(changes(&source("a"), &source("b")).0, ["Rebound f"]);
}

#[test]
fn an_edit_of_a_string_needs_only_the_head() {
    assert_eq!(changes("const f = () => 'a';", "const f = () => 'b';"), (vec!["Edited f".to_owned()], true));
}

#[test]
fn a_new_file_alters_only_the_graphs_that_come_to_hold_it() {
    let files = [("a/index.ts", "export const v = 1;"), ("b.ts", "import './a';"), ("c.ts", "export const c = 1;")];
    let (base, in_base) = Modules::of(&files);
    let (head, in_head) = Modules::of(&[("a.ts", ""), files[0], files[1], ("c.ts", "export const c = 2;")]);
    base.tested.set(in_base).and(head.tested.set(in_head)).unwrap();
    let modules = Sides { base: &base, head: &head };
    let diff = Diff::between(&Versions::new(modules, &[]).unwrap()).unwrap();
    let is_same_from = |path| {
        diff.is_same_within(modules, &head.closure(head.snapshot().find(path), crate::modules::Follow::Link, &[]))
    };
    assert_eq!((diff.is_same_graph, is_same_from("b.ts"), is_same_from("c.ts")), (false, false, true));
}
