//! Classes whose members no source names, the ways in which their instances travel, and the places where they end up.

use super::language::Kind;

pub const SERVICE: Kind = Kind {
    name: "service",
    shapes: &[
        "^class @ {\n  static limit§ = %v;\n  static tag§() { return %v; }\n  hook§() { return %v; }\n  \
         get size§() { return %v; }\n}",
        "^class @ {\n  static get limit§() { return %n; }\n  static tag§ = () => %v;\n  hook§ = () => %v;\n  \
         get size§() { return %n; }\n}",
        "^class @ extends %<service> {\n  static tag§() { return %v; }\n  hook§() { return %v; }\n}",
        "^const @ = class {\n  static limit§ = %n;\n  static tag§() { return %n; }\n  hook§() { return %v; }\n  \
         get size§() { return %v; }\n};",
    ],
    reads: &[
        "%{use}(new @())",
        "%{useClass}(@)",
        "%{useFactory}(() => new @())",
        "Object.getOwnPropertyNames(@.prototype).length",
        "%{use}(Reflect.construct(@, []))",
        "new ({ main: @ })['main hook§'.split(' ')[0]]()['main hook§'.split(' ')[1]]()",
    ],
    ..Kind::NONE
};

/// A function that gives an instance.
pub const MAKER: Kind = Kind {
    name: "maker",
    shapes: &[
        "^const @ = () => new %<service>();",
        "^function @() {\n  const made = new %<service>();\n  return made;\n}",
        "^const @ = () => %<maker>();",
        "^const @ = () => %<instance>;",
        "let @Cached;\n^const @ = () => (@Cached ??= new %<service>());",
        "const @Build = (Type) => new Type();\n^const @ = () => @Build(%<service>);",
        "class @Factory {\n  create§() { return new %<service>(); }\n}\n^const @ = () => new @Factory().create§();",
        "class @Own {\n  hook§() { return %v; }\n  get size§() { return %n; }\n  static create§() { return new this(); }\n}\n\
         ^const @ = () => @Own.create§();",
        "class @Model extends %{Base} {\n  static limit§ = %n;\n  static tag§() { return %v; }\n  hook§() { return %n; }\n  \
         get size§() { return %n; }\n}\n^const @ = () => ({ ['ho' + 'ok§']: () => new @Model().describe(), ['si' + 'ze§']: 0 });",
    ],
    reads: &["%{use}(@())", "%{useFactory}(@)", "%{useOptions}({ store: @() })"],
    ..Kind::NONE
};

pub const INSTANCE: Kind = Kind {
    name: "instance",
    shapes: &[
        "^const @ = new %<service>();",
        "^const @ = %<maker>();",
        "^const @ = [%<maker>()][0];",
        "const @Options = { store: %<maker>() };\n^const @ = @Options.store;",
        "^const { store: @ } = { store: new %<service>() };",
        "const @Map = new Map();\n@Map.set('main', %<maker>());\n^const @ = @Map.get('main');",
        "const @List = [];\n@List.push(new %<service>());\n^const [@] = @List;",
        "^const @ = %c > 4 ? %<maker>() : new %<service>();",
        "^let @;\n@ = new %<service>();",
    ],
    reads: &["%{use}(@)", "%{useAll}([@])", "%{tag}`${@}`"],
    ..Kind::NONE
};

/// A function that takes an instance, and has its methods called.
pub const SINK: Kind = Kind {
    name: "sink",
    shapes: &[
        "^const @ = (it) => %{use}(it);",
        "^const @ = (it) => %<sink>(it) + %n;",
        "^const @ = (...all) => %{useAll}(all);",
        "^function @(it) {\n  const options = { store: it };\n  return %{useOptions}(options);\n}",
        "^const @ = (it) => %{useFactory}(() => it);",
        "^const @ = (it) => %{tag}`${it}`;",
        "^const @ = (it) => [it].map(%{use})[0];",
        "^function @(it) {\n  globalThis.shared = it;\n  return %{useGlobal}();\n}",
        "^function @(it) {\n  Object.assign(globalThis, { shared: it });\n  return %{useGlobal}();\n}",
        "const @Install = (app, it) => app.add(it);\n^function @(it) {\n  const app = %{createApp}();\n  @Install(app, it);\n  \
         return app.run();\n}",
        "class @Server {\n  app = %{createApp}();\n  constructor(it) { this.app.add(it); }\n}\n\
         ^const @ = (it) => new @Server(it).app.run();",
        "^const @ = (it) => it[JSON.parse('{\"method\":\"hook§\"}').method]();",
        "class @Remote {\n  constructor(target) { this.target = target; }\n  \
         handle§(text) { return this.target[text.split(':')[1]](); }\n}\n^const @ = (it) => new @Remote(it).handle§('call:hook§');",
        "^const @ = (it) => [it].map((row) => row[new URLSearchParams('by=size§').get('by')])[0];",
        "const @Lend = (it, use) => use(it);\n^const @ = (it) => @Lend(it, %<sink>);",
        "const @Lend = (it, use) => use(it);\nconst @Retry = (it, use) => @Lend(it, use) + 1;\n\
         ^const @ = (it) => @Retry(it, %<sink>);",
        "class @Job {\n  constructor(it) { this.result = %<sink>(it); }\n}\nconst @Start = (Type, it) => new Type(it);\n\
         ^const @ = (it) => @Start(@Job, it).result;",
        "^const @ = (it) => Reflect.get(it, 'the size§'.slice(4));",
        "^function @(it) {\n  const { ['the size§'.slice(4)]: value } = it;\n  return value;\n}",
        "^const @ = (it) => Object.getOwnPropertyNames(Object.getPrototypeOf(it)).length;",
        "^const @ = (it) => Reflect.ownKeys(it.constructor.prototype).length;",
        "^const @ = (it) => %{useClass}(it.constructor);",
    ],
    reads: &["@(%<instance>)", "@(%<maker>())", "@(new %<service>())"],
    ..Kind::NONE
};

/// A function from props to a number, which is all that the package's `h` asks of a component.
pub const COMPONENT: Kind = Kind {
    name: "component",
    shapes: &[
        "^const @ = (props) => <%{Widget} store={props.store} />;",
        "^const @ = (props) => <%{Widget} {...props} />;",
        "^const @ = ({ store }) => <%{Widget}>{store}</%{Widget}>;",
        "^const @ = () => <%{Widget} store={new %<service>()} />;",
        "^const @ = () => <%{Widget} store={%<instance>} />;",
        "^function @({ store = %<maker>() }) {\n  const Inner = %<component>;\n  return (<Inner store={store} />) + %v;\n}",
    ],
    reads: &["@({ store: %<instance> })", "@({ store: %<maker>() })", "@({ store: new %<service>() })"],
    ..Kind::NONE
};
