use oxc_ast::ast::IdentifierReference;
use oxc_ast_visit::Visit;
use oxc_semantic::SemanticBuilder;

use super::{Level, Symbols, symbol_of};
use crate::syntax::{self, Dialect};

/// Where a name is used, where it is declared, whether that is at the top, and how often it is assigned.
type Meaning = (u32, Option<(u32, bool, usize)>);

struct Names<'a>(Vec<&'a IdentifierReference<'a>>);

impl<'a> Visit<'a> for Names<'a> {
    fn visit_identifier_reference(&mut self, it: &IdentifierReference<'a>) {
        self.0.push(self.alloc(it));
    }
}

/// By ripple, and by oxc.
fn meanings(source: &str, dialect: Dialect) -> [Vec<Meaning>; 2] {
    let both = syntax::parse(source.as_bytes(), dialect, |program| {
        let mut names = Names(Vec::new());
        names.visit_program(program);
        let scoping = SemanticBuilder::new().build(program).semantic.into_scoping();
        let by_oxc = |name: &IdentifierReference<'_>| {
            let symbol = scoping.get_reference(name.reference_id.get()?).symbol_id()?;
            let writes = scoping.get_resolved_references(symbol).filter(|it| it.is_write()).count();
            Some((
                scoping.symbol_span(symbol).start,
                scoping.symbol_scope_id(symbol) == scoping.root_scope_id(),
                writes,
            ))
        };
        let expected = names.0.iter().map(|name| (name.span.start, by_oxc(name))).collect();
        let symbols = Symbols::bind(program);
        let own = |name| {
            symbol_of(name).map(|id| &symbols[id]).map(|it| (it.span.start, it.level == Level::Module, it.uses.writes))
        };
        [names.0.iter().map(|name| (name.span.start, own(name))).collect(), expected]
    });
    both.unwrap()
}

fn assert_as_oxc(dialect: Dialect, sources: &[&str]) {
    for source in sources {
        let [own, expected] = meanings(source, dialect);
        assert!(expected.iter().any(|(_, declared)| declared.is_some()), "{source}");
        assert_eq!(own, expected, "{source}");
    }
}

#[test]
fn values_are_bound_as_oxc_binds_them() {
    assert_as_oxc(
        Dialect::JavaScript,
        &[
            "a; let a; { a; let a; { a; b } } a",
            "a; if (x) { a; for (var a of a) { var a; a } } function f() { a; { var a } }",
            "let a, b; function f(p = a, { q = b, [p]: r }, ...s) { var p; { var a } let b; a; b; p; q; r; s }",
            "let a; (b = () => a) => { let a; a; b }; a => a",
            "f; (function f() { f }); (function f() { f; let f }); (function f(f) { f })",
            "A; (class A extends A { m() { A } }); class B { static { var v; v; B } [B] = B } v",
            "e; try { e } catch (e) { e } try {} catch ({ e, f = e }) { f }",
            "function f() { e; try {} catch (e) { var e = 1; e } }",
            "let a; switch (a) { case a: let a } for (let a = a; a; a++) a; for (const a in a) a",
            "let a, b, c, d; a = 1; b++; [c, ...d] = x; ({ a, b = c, k: d, [a]: x.y } = x); a.b = c[d]++; for (a of b);",
            "f; g; h; { function f() {} function* g() {} async function h() {} }",
            "'use strict'; f; { function f() {} f }",
            "function o() { 'use strict'; f; { function f() {} f } } class A { m() { g; { function g() {} g } } }",
            "import a, { b as c } from 'a'; import * as d from 'd'; export { a, c as e }; export { d } from 'd'; b; d",
            "export default function f() { return <A.B c={f}><C /><c /></A.B> } let A, C, c; f",
        ],
    );
}

#[test]
fn types_are_bound_as_oxc_binds_them() {
    assert_as_oxc(
        Dialect::TypeScript,
        &[
            "let A; type B = 1; function f() { type A = 1; let B; let x: A = A, y: B = B, z: typeof A.b; { x as typeof B } }",
            "interface A {} const A = 1; interface B extends A {} class C extends A implements A {} export default B",
            "import type { A } from 'a'; import { type B, C } from 'b'; A; B; C; let x: A | typeof B | C.D | { [B]: 1 }; export { A }",
            "namespace N { export type T = 1 } N.x; let x: N.T; function f<N>(a: N, b: N.T) {} import M = N; import T = N.T; M",
            "namespace N.O { export const a = O; var b; b } a; b; N; declare namespace D { const d } D",
            "let A; enum E { A, B = A, 'C' = B, D = C } A; E; declare const d; d; export = E",
            "type T = 1; type A<X> = X extends (a: infer T) => void ? T : T; type M = { [T in T]: T }; type F = <T>(t: T) => T",
            "let d, a; class A<T> { constructor(@d(a) d, a: T, @d ...rest) {} } (a as any) = 1; a!++; (<any>d).x = 1",
            "function f(a: 1): void; function f(a) { f; a } f; { function g() {} } g",
        ],
    );
}

#[test]
fn sloppy_functions_of_one_name_are_one_variable() {
    let source = b"if (a) { function f() {} } else { function f() {} } f()";
    let redeclared = |it: &Symbols<'_>| it.iter().map(|(_, it)| (it.is_redeclared, it.uses.all)).collect::<Vec<_>>();
    assert_eq!(syntax::parse(source, Dialect::JavaScript, |it| redeclared(&Symbols::bind(it))).unwrap(), [(true, 1)]);
}

#[test]
fn only_the_global_exports_are_counted() {
    let source = b"exports = module.exports; exports.a = 1; (module, exports) => { module; exports = 1 }";
    let counts = |it: Symbols<'_>| [it.module, it.exports].map(|uses| (uses.all, uses.writes));
    assert_eq!(syntax::parse(source, Dialect::JavaScript, |it| counts(Symbols::bind(it))).unwrap(), [(1, 0), (2, 1)]);
}
