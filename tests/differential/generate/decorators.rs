//! Decorators that write to other state as their class is defined, and classes that nothing needs to name.

use super::language::Kind;

pub const STANDARD: [Kind; 3] = [
    LEDGER,
    Kind {
        name: "decorator",
        shapes: &[
            "^const @ = (n) => (target, context) => { %<ledger>.push(n); %e };",
            "^const @ = (n) => (target, context) => { context.addInitializer(() => { %<ledger>.push(n); }); };",
            "^function @(n) {\n  return (target, { addInitializer }) => addInitializer(() => { %<ledger>.push(n + %v); });\n}",
            "^const @ = (n) => (target, { kind }) => (kind === 'field' ? (value) => %<ledger>.push(n + value) : undefined);",
            "^const @ = (n) => (target, { kind }) => (kind === 'method' ? () => target() + n + %v : undefined);",
            "^const @ = (n) => %<decorator>(n + %n);",
        ],
        ..Kind::NONE
    },
    Kind {
        shapes: &[
            "%@(%<decorator>(%n)) ^class @ {\n  run§() { return %v; }\n}",
            "^class @ {\n  %@(%<decorator>(%v)) run§() { return %n; }\n}",
            "^class @ {\n  %@(%<decorator>(%n)) static build§() { return %n; }\n  run§() { return %v; }\n}",
            "^class @ {\n  %@(%<decorator>(%n)) static first§ = %n;\n  run§() { return %v; }\n}",
            "^class @ {\n  %@(%<decorator>(%n)) own = %n;\n  run§() { return this.own; }\n}",
        ],
        ..DECORATED
    },
];

pub const LEGACY: [Kind; 3] = [
    LEDGER,
    Kind {
        name: "decorator",
        shapes: &[
            "^const @ = (n) => () => { %<ledger>.push(n); %e };",
            "^const @ = (n) => (target, key, index) => { %<ledger>.push(n + (typeof index === 'number' ? index : %n)); };",
            "^const @ = (n) => (target, key, slot) => { if (slot?.value) slot.value = () => n + %v; };",
            "^const @ = (n) => (target) => { (target.prototype ?? target).extra = n + %v; };",
            "^const @ = (n) => %<decorator>(n + %n);",
        ],
        ..Kind::NONE
    },
    Kind {
        shapes: &[
            "%@(%<decorator>(%n)) ^class @ {\n  run§() { return %v; }\n}",
            "^class @ {\n  %@(%<decorator>(%v)) run§() { return %n; }\n}",
            "^class @ {\n  %@(%<decorator>(%n)) static first§ = %n;\n  run§() { return %v; }\n}",
            "^class @ {\n  constructor(%@(%<decorator>(%n)) first) {}\n  run§() { return %v; }\n}",
            "^class @ {\n  run§(first, %@(%<decorator>(%v)) second) { return %n; }\n}",
        ],
        ..DECORATED
    },
];

const LEDGER: Kind = Kind {
    name: "ledger",
    shapes: &["^const @ = [];", "^const @ = [%n];"],
    reads: &["@.reduce((sum, n) => sum * 3 + n, 0)"],
    ..Kind::NONE
};

const DECORATED: Kind = Kind { name: "decorated", reads: &["new @().run§()", "(new @().extra ?? 0)"], ..Kind::NONE };
