use super::*;

fn summary(source: &str, wanted: Wanted) -> Summary {
    analyze(source.as_bytes(), Format::Script(Dialect::Tsx), &Options::default(), wanted)
}

fn with_facts<T>(source: &str, read: impl FnOnce(Facts<'_>) -> T) -> T {
    let words = summary(source, Wanted::Facts).facts;
    let facts = Facts::decode(bytemuck::cast_slice(&words));
    assert!(!facts.has(ModuleFlags::UNPARSED), "{source}");
    read(facts)
}

fn hashes(source: &str) -> Vec<u64> {
    let hashes = summary(source, Wanted::Hashes).hashes;
    assert_eq!(hashes, summary(source, Wanted::Both).hashes, "{source}");
    assert_eq!(hashes.len(), with_facts(source, |facts| facts.nodes.len()), "{source}");
    hashes.iter().map(|hash| hash.whole).collect()
}

fn labels(source: &str, kinds: &[NodeKind]) -> Vec<String> {
    with_facts(source, |facts| {
        facts.ids().filter(|&id| kinds.contains(&facts.node(id).kind)).map(|id| facts.label(id)).collect()
    })
}

#[test]
fn what_the_compiler_erases_is_not_hashed() {
    for (plain, dressed) in [
        ("f(a, 'b')", "f<T>(a as T, \"b\",) /* note */;"),
        ("x = { a: 1 }", "x = ({ 'a': 0x1 } satisfies T)"),
        (
            "function f(a) { return a.b }",
            "function f(a: T): U; function f(this: V, a?: T) { type W = 1; return a!.b; }",
        ),
        ("class A { m() {} }", "class A implements I { declare x: T; private m(): void {} }"),
        ("x = <p>a b</p>", "x = <p>\n  a\n  b\n{/* note */}</p>"),
    ] {
        assert_eq!(hashes(plain), hashes(dressed), "{dressed}");
    }
}

#[test]
fn what_kinds_and_names_do_not_show_is_hashed() {
    for (before, after) in [
        ("a + b", "a - b"),
        ("a++", "++a"),
        ("a.b", "a?.b"),
        ("a?.b.c", "(a?.b).c"),
        ("x = () => 1", "x = async () => 1"),
        ("x = function () {}", "x = function* () {}"),
        ("x = { a: 1 }", "x = { [a]: 1 }"),
        ("x = { get a() {} }", "x = { a() {} }"),
        ("x = /a/", "x = /a/g"),
        ("t`\\x41`", "t`A`"),
        ("[, a] = b", "[a] = b"),
        ("for (a; ;);", "for (; a;);"),
        ("x = class { a() {} }", "x = class { static a() {} }"),
        ("class A { constructor(a) {} }", "class A { constructor(public a) {} }"),
        ("enum E { A }", "const enum E { A }"),
    ] {
        assert_ne!(hashes(before), hashes(after), "{after}");
    }
}

#[test]
fn a_method_edit_changes_only_that_method() {
    let source = |body: &str| format!("register(class {{ size = 1; a() {{ {body} }} b() {{}} }});");
    let (before, after) = (hashes(&source("return 1")), hashes(&source("return 2")));
    assert_eq!(before.iter().zip(&after).filter(|(before, after)| before != after).count(), 1);
}

#[test]
fn members_and_methods_are_nodes_with_readable_names() {
    let source = "enum E { A } const o = { ...rest, p: { q: 1 } }; class C { static s = 1; f = () => 1; #m() {} }";
    assert_eq!(labels(source, &[NodeKind::MEMBER, NodeKind::METHOD]), ["E.A", "o.p", "o.p.q", "C.f", "C.#m", "C.s"]);
}

#[test]
fn a_statement_is_named_by_its_call() {
    assert_eq!(
        labels("menu.add('open', run); if (a) b();", &[NodeKind::STATEMENT]),
        ["menu.add('open')", "(statement)"]
    );
}

#[test]
fn only_imports_that_are_used_as_values_load() {
    let source = "import { A } from './a'; import { b } from './b'; import './c'; export const x: A = b;";
    let loads = with_facts(source, |facts| {
        facts.requests.iter().map(|request| request.flags.contains(RequestFlags::LOADS)).collect::<Vec<_>>()
    });
    assert_eq!(loads, [false, true, true]);
}

#[test]
fn an_edit_of_a_literal_keeps_the_shape_and_a_new_call_does_not() {
    let is_same_shape = |after| with_facts("const f = () => 1;", |a| with_facts(after, |b| a.has_same_shape(&b)));
    assert!(is_same_shape("\nconst f = () => 2;"));
    assert!(!is_same_shape("const f = () => f();"));
}

#[test]
fn test_cases_are_counted() {
    let source = "describe('a', () => { it('b', f); it.each([1])('c', f); test.describe('d', f); });";
    assert_eq!(with_facts(source, |facts| facts.header.test_count), 2);
}
