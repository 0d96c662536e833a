//! What generated programs are made of.
//!
//! Each name has a [`Kind`], and all shapes of a kind answer to the same uses. A template's holes are:
//!
//! | Hole | Filled with |
//! | --- | --- |
//! | `@` | the name that is declared or used; `^` marks where `export` may stand |
//! | `%n` | a digit |
//! | `%c` | a number whose evaluation has no effect |
//! | `%r` | a number from any earlier name |
//! | `%v` | that, a digit or a global |
//! | `%w` | a write to a global, or to the state of an earlier name |
//! | `%e` | such a write as a statement, or nothing |
//! | `%<kind>` | an earlier name of that kind |
//! | `%{name}` | that export of a package or of Node.js |
//! | `%@` | the sign that starts a decorator |
//! | `%f` | the program's folder, from the root of its repository |

pub struct Kind {
    pub name: &'static str,
    pub shapes: &'static [&'static str],
    pub typescript_shapes: &'static [&'static str],
    /// Expressions that give a number.
    pub reads: &'static [&'static str],
    pub writes: &'static [&'static str],
    /// Writes that store code. They stand only at the top level, so that nothing grows while it is being called.
    pub registrations: &'static [&'static str],
}

impl Kind {
    pub const NONE: Self =
        Self { name: "", shapes: &[], typescript_shapes: &[], reads: &[], writes: &[], registrations: &[] };
}

pub const KINDS: [Kind; 9] = [NUMBER, FUNCTION, OBJECT, CLASS, TABLE, LIST, REGISTRY, EMITTER, CATALOG];

pub const GLOBAL_READS: [&str; 2] = ["(globalThis.seen ?? 0)", "(globalThis.mode ?? 0)"];
pub const GLOBAL_WRITES: [&str; 3] = [
    "globalThis.seen = (globalThis.seen ?? 0) * 3 + %n",
    "globalThis.mode = %v",
    "Object.assign(globalThis, { mode: %n })",
];

/// Top-level statements that declare nothing.
pub const STATEMENTS: [&str; 10] = [
    "%w;",
    "%w;",
    "%w;",
    "void %v;",
    "if (%v > 4) %w;",
    "for (const n of [%n, %n]) {\n  %w;\n  void %<function>(n);\n}",
    "[%n, %n].forEach((n) => { if (n > 2) %w; });",
    "try {\n  %w;\n} catch {}",
    "switch (%c % 2) { case 0: %w; break; default: %e }",
    "{\n  const run = () => { %w; };\n  run();\n}",
];

/// Writes that may fail the load, or that only a spy can see.
pub const FAILING_WRITES: [&str; 4] = [
    "console.warn(%v)",
    "console.warn(%n)",
    "void (1).toFixed(%v * 14)",
    "void (1).toFixed((globalThis.mode ?? %n) * 14)",
];

pub const NUMBER: Kind = Kind {
    name: "number",
    shapes: &[
        "^const @ = %n;",
        "^const @ = %r;",
        "^const @ = %r;",
        "^const @ = %r;",
        "^const @ = %r;",
        "^const @ = %v + %v;",
        "^const @ = (%w, %n);",
        "^let @ = %v;\n@ += %v;",
        "^var @ = %v;\nif (%c > 3) @ = %n;",
        "^const { a: @ } = %<object>;",
        "^const { missing: @ = %v } = {};",
        "^const [@] = [%v, %v];",
        "^const @ = (() => {\n  %e\n  return %v;\n})();",
        "^const @ = [%n, %n].reduce((sum, n) => sum + %<function>(n), 0);",
        "^const @ = Array.from({ length: 2 }, (_, n) => { %e return n + %v; })[1];",
        "^const @ = Object.values({ a: %<function>, b: () => %v }).map((run) => run(%n))[0];",
        "^const @ = Number('1'.replace(/1/, %<function>));",
        "const @Id = { toString() { %e return '%n'; } };\n^const @ = Number(`${@Id}`);",
        "class @Bag {\n  *[Symbol.iterator]() { %e yield %v; }\n}\n^const [@] = new @Bag();",
        "^const @ = %c > 4 ? %v : %v;",
        "function @Tag(parts, n) { %e return n + %n; }\n^const @ = @Tag`${%v}`;",
    ],
    typescript_shapes: &["namespace @Space {\n  export const value = %v;\n  %e\n}\n^const @ = @Space.value;"],
    reads: &["@"],
    writes: &[],
    registrations: &[],
};

/// A constant whose value nothing reads, so that only its load can show a change.
pub const CHECK: Kind = Kind { name: "check", shapes: &["^const @ = (%w, %n);"], ..Kind::NONE };

const FUNCTION: Kind = Kind {
    name: "function",
    shapes: &[
        "^function @(n) {\n  %e\n  return n + %v;\n}",
        "^function @(n) {\n  %w;\n  return %n;\n}",
        "^function @(n, step = %v) { return n * 2 + step; }",
        "^const @ = (n) => n + %v;",
        "^const @ = function (n) { %e return %v; };",
        "^const @ = %<function>;",
        "^const @ = %<function>.bind(null);",
        "function @Apply() { const all = [].slice.call(arguments); return all[0](all[1]); }\n\
         ^const @ = (n) => @Apply(%<function>, n);",
        "let @Count = %n;\n^function @(n) { return (@Count += n); }",
        "let @Cached;\n^const @ = (n) => (@Cached ??= n + %v);",
        "function @Make(step) {\n  let count = %n;\n  %e\n  return (n) => (count += step + n);\n}\n^const @ = @Make(%v);",
        "const @Wrap = (inner) => (...all) => inner(...all) + %n;\n^const @ = @Wrap(%<function>);",
        "^function @(n) { return n + @.step; }\n@.step = %v;",
        "let @Current = (n) => %v;\n^function @(n) { return @Current(n); }\n@Current = %<function>;",
        "function* @Steps() { %e yield %v; }\n^const @ = (n) => n + @Steps().next().value;",
        "const @Parts = {\n  run: (n) => n + %v,\n  other: %v,\n};\n^const { run: @ } = @Parts;",
        "^function @(n) { return n > 0 && n < 3 ? @(n - 1) : %v; }",
    ],
    typescript_shapes: &["^function @(n) { return n + @.step; }\n^namespace @ {\n  export const step = %v;\n}"],
    reads: &["@(%n)", "@(%v)", "@.call(null, %n)", "@.apply(null, [%n])", "Array.from([%n], @)[0]", "@?.(%n)"],
    writes: &["void @(%n)"],
    registrations: &[],
};

const OBJECT: Kind = Kind {
    name: "object",
    shapes: &[
        "^const @ = {\n  a: %v,\n  b: %v,\n  get§() { %e return this.a + %v; },\n  put§(n) { this.b = n; },\n  \
         get total§() { return this.a + this.b + %c; },\n};",
        "^const @ = {\n  a: %n,\n  b: %n,\n  get§: () => @.b + %v,\n  put§: (n) => { @.a = n; %e },\n  total§: %v,\n};",
        "function @Get() { return this.b + %v; }\n^const @ = {\n  a: %v,\n  b: %n,\n  get§: @Get,\n  \
         put§: %<function>,\n  total§: %n,\n};",
        "^const @ = {\n  a: %n,\n  get§() { return %v; },\n  put§() {},\n  ...%<object>,\n  b: %v,\n  total§: %n,\n};",
        "^const @ = %<object>;",
        "^const @ = Object.create(%<object>);",
        "^const @ = new %<class>(%v);",
        "^const @ = new %<class>(%n);",
        "^const @ = %<class>.make§();",
        "function @Make(a) {\n  let hidden = %v;\n  return { a, b: %n, get§: () => hidden, put§(n) { hidden += n; }, \
         total§: %v };\n}\n^const @ = @Make(%v);",
        "^class @ {\n  static a = %v;\n  static b = this.a + %n;\n  static #hidden = %n;\n  static { %e }\n  \
         static get§() { return @.#hidden + this.b; }\n  static put§(n) { @.#hidden = n; }\n  \
         static get total§() { return this.a + %c; }\n}",
        "^const @ = {};\n@.a = %v;\n@.b = %n;\n@.get§ = function () { return this.a + %v; };\n\
         @.put§ = (n) => { @.b += n; };\n@.total§ = %n;",
    ],
    typescript_shapes: &[
        "^namespace @ {\n  export let a = %v;\n  export let b = a + %n;\n  let hidden = %n;\n  %e\n  \
         export function get§() { return a + hidden; }\n  export function put§(n) { b = hidden = n; }\n}\n\
         ^namespace @ {\n  export const total§ = @.a + %c;\n}",
    ],
    reads: &[
        "@.a",
        "@.b",
        "@['a']",
        "@.get§()",
        "@.get§()",
        "@['get§']()",
        "@.total§",
        "Object.keys(@).join().indexOf('b')",
        "({ ...@ }.b ?? 0)",
        "(({ a, total§ }) => a + total§)(@)",
        "Number('extra' in @)",
        "(@.extra ?? 0)",
    ],
    writes: &[
        "@.a = %v",
        "@.b++",
        "@.put§(%v)",
        "@.extra = %n",
        "Object.assign(@, { b: %v })",
        "void ((target) => { target.a = %n; })(@)",
    ],
    registrations: &["@.get§ = function () { return this.b + %v; }", "@.put§ = %<function>"],
};

const CLASS: Kind = Kind {
    name: "class",
    shapes: &[
        "^class @ {\n  static level§ = %v;\n  static make§() { return new this(%v); }\n  b = %v;\n  \
         constructor(a) { this.a = a; %e }\n  get§() { return this.step§() + %v; }\n  step§() { %e return this.a + %v; }\n  \
         put§(n) { this.b = n; }\n  get total§() { return this.b + %c; }\n  valueOf() { return %c; }\n}",
        "^class @ {\n  static level§ = %n;\n  static make§ = () => new @(%n);\n  #hidden = %v;\n  a = %n;\n  b = this.a + %n;\n  \
         #read() { return this.#hidden + %v; }\n  get§ = () => this.#read() + this.step§();\n  \
         step§() { return this.constructor.level§; }\n  put§(n) { this.total§ = n; }\n  \
         get total§() { return this.#hidden; }\n  set total§(n) { this.#hidden = n + %n; }\n  valueOf() { return %n; }\n}",
        "^class @ extends %<class> {\n  static level§ = %v;\n  step§() { %e return super.step§() + %v; }\n  b = %v;\n}",
        "^class @ extends %<class> {\n  constructor(a) { super(a + %n); this.put§(%v); }\n  put§(n) { %e this.a = n; }\n  \
         get§() { return %v; }\n  static make§() { %e return super.make§(); }\n}",
        "^const @ = class extends %<class> {\n  static { this.level§ += %n; }\n  valueOf() { return this.a + %n; }\n};",
        "const @Mix = (Base) => class extends Base {\n  step§() { return %v; }\n  static level§ = %v;\n};\n\
         ^const @ = @Mix(%<class>);",
        "^function @(a) { this.a = a; this.b = %v; }\n@.level§ = %v;\n@.make§ = function () { return new this(%n); };\n\
         @.prototype.get§ = function () { return this.step§() + %v; };\n@.prototype.step§ = function () { return %v; };\n\
         Object.assign(@.prototype, { put§(n) { this.b = n; }, total§: %n, valueOf: () => %n });",
        "^const @ = %<class>;",
    ],
    typescript_shapes: &["^class @ extends %<class> {\n  constructor(public b = %v) { super(%n); }\n  \
         declare a: number;\n  override step§() { return this.b + %v; }\n}"],
    reads: &[
        "new @(%n).a",
        "new @(%v).b",
        "new @(%n).get§()",
        "new @(%n).step§()",
        "new @(%n).total§",
        "Number(new @(%n))",
        "@.level§",
        "((job) => { const type = job.constructor; return type.level§; })(new @(%n))",
        "@.make§().get§()",
        "Number(%<object> instanceof @)",
    ],
    writes: &["@.level§ = %v", "void new @(%n)", "new @(%n).put§(%n)"],
    registrations: &["@.prototype.step§ = function () { %e return %v; }"],
};

const TABLE: Kind = Kind {
    name: "table",
    shapes: &[
        "^const @ = {\n  low: %v,\n  high: %v,\n  inner: {\n    x: %v,\n    y: %n,\n  },\n};",
        "^const @ = Object.freeze({\n  low: %n,\n  high: %v,\n  inner: { x: %n, y: %v },\n});",
        "const @Key = 'low';\n^const @ = {\n  low: %n,\n  [@Key]: %v,\n  high: %n,\n  inner: { x: %v, y: %n },\n};",
        "^const @ = { inner: { x: %n, y: %n } };\nfor (const key of ['low', 'high']) @[key] = %v;",
        "^const @ = %<table>;",
    ],
    typescript_shapes: &["^enum @ {\n  first = %n,\n  second,\n  low,\n  high = low + %c,\n}\n\
         ^namespace @ {\n  export const inner = { x: @.low, y: %v };\n}"],
    reads: &[
        "@.low",
        "@.high",
        "@.inner.x",
        "@.inner.y",
        "JSON.stringify(@).charCodeAt(8)",
        "Object.values(@.inner)[0]",
    ],
    writes: &["@.inner.x = %v", "@.inner.y += %n", "void (({ inner }) => { inner.x++; })(@)", "delete @.inner.x"],
    registrations: &[],
};

const LIST: Kind = Kind {
    name: "list",
    shapes: &[
        "^const @ = [];",
        "^const @ = [];",
        "^const @ = [\n  %v,\n  %n,\n];",
        "^const @ = [...%<list>, %n];",
        "^const @ = %<list>;",
        "^const @ = %<list>.map((n) => n + %c);",
    ],
    typescript_shapes: &[],
    reads: &["@.length", "(@[0] ?? 0)", "@.reduce((sum, n) => sum * 3 + n, 0)", "Math.max(0, ...@)", "@.push(%n)"],
    writes: &["@.push(%v)", "@.push(%n)", "@.unshift(%n)", "@.pop()", "@.reverse()", "@[0] = %n", "@.length = 0"],
    registrations: &[],
};

const REGISTRY: Kind = Kind {
    name: "registry",
    shapes: &[
        "const @Map = new Map();\n^const @ = {\n  register§(id, handler) { @Map.set(id, handler); },\n  \
         run§: (id) => @Map.get(id)?.(%n) ?? 0,\n  count§: () => @Map.size,\n};",
        "class @Type {\n  #handlers = {};\n  register§(id, handler) { %e this.#handlers[id] = handler; }\n  \
         run§(id) { return this.#handlers[id]?.(%n) ?? 0; }\n  count§() { return Object.keys(this.#handlers).length; }\n}\n\
         ^const @ = new @Type();",
        "^class @ {\n  static entries = [];\n  static register§(id, handler) { this.entries.push({ id, handler }); }\n  \
         static run§(id) { return this.entries.find((it) => it.id === id)?.handler(%n) ?? 0; }\n  \
         static count§() { return @.entries.length; }\n}",
        "function @Make() {\n  let all = [];\n  return {\n    register§(id, handler) { all = [...all, [id, handler]]; },\n    \
         run§: (id) => new Map(all).get(id)?.(%n) ?? 0,\n    count§: () => all.length,\n  };\n}\n^const @ = @Make();",
        "let @Last;\n^const @ = {\n  register§(id, handler) { @Last = { add: handler }; },\n  \
         run§() { return @Last ? @Last.add(%n) : 0; },\n  count§: () => (@Last ? 1 : 0),\n};",
        "const @Inner = %<registry>;\nconst @Events = %<emitter>;\n^const @ = {\n  \
         register§(id, handler) { @Inner.register§(id, handler); @Events.emit§(%n); },\n  \
         run§: (id) => @Inner.run§(id),\n  count§: () => @Inner.count§(),\n};",
    ],
    typescript_shapes: &[],
    reads: &["@.run§('open')", "@.run§('open')", "@.run§('save')", "@.count§()"],
    writes: &[],
    registrations: &[
        "@.register§('open', (n) => { %e return n + %v; })",
        "@.register§('open', %<function>)",
        "@.register§('save', () => %v)",
        "['open', 'save'].forEach((id) => @.register§(id, () => %v))",
    ],
};

const EMITTER: Kind = Kind {
    name: "emitter",
    shapes: &[
        "const @Listeners = [];\n^const @ = {\n  on§(listener) { @Listeners.push(listener); },\n  \
         emit§(n) { for (const listener of @Listeners) listener(n); return %n; },\n};",
        "class @Type {\n  listeners = new Set();\n  on§(listener) { this.listeners.add(listener); return this; }\n  \
         emit§(n) { this.listeners.forEach((listener) => listener(n)); return this.listeners.size; }\n}\n\
         ^const @ = new @Type();",
        "^const @ = {\n  listener() {},\n  on§(listener) { this.listener = listener; },\n  \
         emit§(n) { this.listener(n); return %n; },\n};",
    ],
    typescript_shapes: &[],
    reads: &["@.emit§(%n)"],
    writes: &["@.emit§(%v)"],
    registrations: &["@.on§((n) => { %w; })", "@.on§((n) => %<list>.push(n))", "@.on§(%<function>)"],
};

const CATALOG: Kind = Kind {
    name: "catalog",
    shapes: &["^const @ = new Map();", "^const @ = new Map([\n  ['main', %<class>],\n]);"],
    typescript_shapes: &[],
    reads: &[
        "@.size",
        "[...@.values()].reduce((sum, Type) => sum * 3 + new Type(%n).get§(), 0)",
        "(@.get('main')?.level§ ?? 0)",
    ],
    writes: &["@.delete('main')"],
    registrations: &["@.set('main', %<class>)", "@.set('extra', class extends %<class> { step§() { return %v; } })"],
};
