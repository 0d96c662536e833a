//! Works out what is known of a string's text: through constants, templates, sums and the functions that make paths.

use std::borrow::Cow;

use oxc_ast::ast::*;
use oxc_span::{GetSpan, Span};
use oxc_syntax::symbol::SymbolId;
use smallvec::{SmallVec, smallvec};

use super::Scanner;
use super::locals::{LONGEST_TRAIL, Local, Origin, Provider};
use crate::facts::ast::{Uncast, argument, as_member, is_member_of, last_name, returned_by, string_value};
use crate::facts::outline::{Binding, Part};
use crate::facts::symbol_of;
use crate::facts::{HOLE, Name, NodeKind, Piece, Referent, name_is};

/// A string that can be more things than this is unknown.
const MOST_OPTIONS: usize = 64;
/// Constants that are made of each other can double at each step.
const MOST_STEPS: u32 = 512;

pub(super) type Pieces<'a> = SmallVec<[Piece<'a>; 4]>;

#[derive(Clone)]
pub(super) struct Sketch<'a> {
    /// Each text that the string can have.
    pub options: SmallVec<[Pieces<'a>; 1]>,
    /// The expressions that it accounts for, and that name nothing on their own.
    pub understood: SmallVec<[Span; 4]>,
    /// `join` or one of its kin made it.
    pub is_path: bool,
    steps: u32,
}

/// `if (!list.includes(name)) throw …`: what is known of a variable within `span`.
pub(super) struct Guard<'a> {
    symbol: SymbolId,
    span: Span,
    bound: Bound<'a>,
}

#[derive(Clone, Copy)]
enum Bound<'a> {
    ElementOf(&'a Expression<'a>),
    /// `name.startsWith('karma-')`: it names a package of that family.
    Family(&'a str),
}

/// What a reassigned variable of a function has been given so far.
#[derive(Default)]
pub(super) struct Assigned<'a> {
    pub values: Vec<&'a Expression<'a>>,
    /// By `+=`, in order.
    appended: Vec<&'a Expression<'a>>,
    /// How many of the values came by `=`.
    writes: usize,
}

impl<'a> Assigned<'a> {
    pub(super) fn note(&mut self, operator: AssignmentOperator, value: &'a Expression<'a>) {
        if operator.is_assign() {
            self.values.push(value);
            self.writes += 1;
        } else if operator == AssignmentOperator::Addition {
            self.appended.push(value);
        }
    }
}

/// How far the evaluation has strayed from the expression that it was asked about.
#[derive(Clone, Copy, Default)]
pub(super) struct Trail {
    depth: u32,
    is_in_constant: bool,
    is_in_function: bool,
    /// `path = join(path, name)` would go round.
    is_in_variable: bool,
}

impl<'a> Sketch<'a> {
    pub(super) fn new() -> Self {
        Self { options: smallvec![Pieces::new()], understood: SmallVec::new(), is_path: false, steps: 0 }
    }

    pub(super) fn push(&mut self, piece: Piece<'a>) {
        if piece != Piece::Text("") {
            self.options.iter_mut().for_each(|option| option.push(piece));
        }
    }
}

/// The text, with a [`HOLE`] for all that is not spelled out.
pub(super) fn spelled<'a>(pieces: &[Piece<'a>]) -> Cow<'a, str> {
    if let [Piece::Text(whole)] = *pieces {
        return whole.into();
    }
    let mut text = String::new();
    for piece in pieces {
        match piece {
            Piece::Text(known) => text.push_str(known),
            _ if text.ends_with(HOLE) => {}
            _ => text.push(HOLE),
        }
    }
    text.into()
}

impl<'a> Scanner<'_, 'a> {
    pub(super) fn sketch(&self, value: &'a Expression<'a>) -> Sketch<'a> {
        let mut sketch = Sketch::new();
        self.append(value, &mut sketch, Trail::default());
        sketch
    }

    pub(super) fn append(&self, value: &'a Expression<'a>, sketch: &mut Sketch<'a>, trail: Trail) {
        let value = value.uncast();
        sketch.steps += 1;
        let is_in_reach = trail.depth < 2 * LONGEST_TRAIL && sketch.steps < MOST_STEPS;
        if !is_in_reach || !self.append_known(value, sketch, Trail { depth: trail.depth + 1, ..trail }) {
            sketch.push(Piece::Unknown);
        } else if !trail.is_in_constant {
            sketch.understood.push(value.span());
        }
    }

    fn append_known(&self, value: &'a Expression<'a>, sketch: &mut Sketch<'a>, trail: Trail) -> bool {
        match value {
            Expression::StringLiteral(it) => sketch.push(Piece::Text(it.value.as_str())),
            Expression::TemplateLiteral(it) => self.append_template(it, sketch, trail),
            Expression::BinaryExpression(sum) if sum.operator == BinaryOperator::Addition => {
                self.append(&sum.left, sketch, trail);
                self.append(&sum.right, sketch, trail);
            }
            Expression::ConditionalExpression(it) => {
                return self.append_any(&[&it.consequent, &it.alternate], sketch, trail);
            }
            Expression::LogicalExpression(it) => return self.append_any(&[&it.left, &it.right], sketch, trail),
            Expression::AwaitExpression(it) => self.append(&it.argument, sketch, trail),
            Expression::Identifier(name) if let Some(default) = self.default_of(name) => {
                let mut by_default = Sketch { options: sketch.options.clone(), steps: sketch.steps, ..Sketch::new() };
                self.append(default, &mut by_default, Trail { is_in_constant: true, ..trail });
                if !self.append_name(name, sketch, trail) {
                    sketch.push(Piece::Unknown);
                }
                sketch.steps = by_default.steps;
                sketch
                    .options
                    .extend(by_default.options.into_iter().take(MOST_OPTIONS.saturating_sub(sketch.options.len())));
            }
            Expression::Identifier(name) => return self.append_name(name, sketch, trail),
            Expression::CallExpression(call) => return self.append_call(&call.callee, &call.arguments, sketch, trail),
            Expression::NewExpression(new) => return self.append_call(&new.callee, &new.arguments, sketch, trail),
            other => return as_member(other).is_some_and(|member| self.append_member(other, member, sketch, trail)),
        }
        true
    }

    pub(super) fn append_template(&self, template: &'a TemplateLiteral<'a>, sketch: &mut Sketch<'a>, trail: Trail) {
        for (index, quasi) in template.quasis.iter().enumerate() {
            sketch.push(Piece::Text(quasi.value.cooked.map_or("", |text| text.as_str())));
            if let Some(value) = template.expressions.get(index) {
                self.append(value, sketch, trail);
            }
        }
    }

    fn append_any(&self, values: &[&'a Expression<'a>], sketch: &mut Sketch<'a>, trail: Trail) -> bool {
        let (before, understood) = (sketch.options.clone(), sketch.understood.len());
        let mut options = SmallVec::new();
        for value in values {
            self.append(value, sketch, trail);
            options.extend(std::mem::replace(&mut sketch.options, before.clone()));
            if options.len() > MOST_OPTIONS {
                sketch.understood.truncate(understood);
                return false;
            }
        }
        sketch.options = options;
        true
    }

    fn default_of(&self, parameter: &IdentifierReference<'a>) -> Option<&'a Expression<'a>> {
        self.defaults.get(&symbol_of(parameter)?).copied()
    }

    fn append_name(&self, name: &'a IdentifierReference<'a>, sketch: &mut Sketch<'a>, trail: Trail) -> bool {
        let inner = Trail { is_in_constant: true, ..trail };
        let list = self.bounds_of(name).find_map(|it| if let Bound::ElementOf(list) = it { Some(list) } else { None });
        if list.is_some_and(|list| self.append_element(list, sketch, inner)) {
            return true;
        }
        match (name.name.as_str(), self.local(name)) {
            ("__filename", _) => sketch.push(Piece::OwnFile),
            ("__dirname", _) => [Piece::OwnFile, Piece::Text("/..")].into_iter().for_each(|it| sketch.push(it)),
            ("sep", Local::Unknown | Local::Taken(..)) => sketch.push(Piece::Text("/")),
            (_, Local::Constant(value)) => self.append(value, sketch, inner),
            (_, Local::ElementOf(list)) => return self.append_element(list, sketch, inner),
            (_, Local::Parameter(node, position, key)) if node == self.node && !trail.is_in_function => {
                sketch.push(Piece::Parameter(position, key))
            }
            (_, Local::Taken(Expression::ImportMeta(_), key)) => return append_meta(key, sketch),
            _ => match self.outline.resolve(name, self.node) {
                Binding::Referent(referent) => return self.append_referent(referent, &[], sketch, inner),
                Binding::Local(symbol) => return self.append_assigned(symbol, sketch, inner),
            },
        }
        true
    }

    /// The innermost first.
    fn bounds_of(&self, name: &IdentifierReference<'a>) -> impl Iterator<Item = Bound<'a>> {
        let holds = |it: &&Guard<'a>| it.span.contains_inclusive(name.span) && symbol_of(name) == Some(it.symbol);
        self.guards.iter().rev().filter(holds).map(|guard| guard.bound)
    }

    /// The sketch of what a load is given. A guard may show which packages an unknown name can be.
    pub(super) fn sketch_specifier(&self, value: &'a Expression<'a>) -> Sketch<'a> {
        let mut sketch = self.sketch(value);
        let mut bounds = value.get_identifier_reference().into_iter().flat_map(|name| self.bounds_of(name));
        if let Some(start) = bounds.find_map(|it| if let Bound::Family(start) = it { Some(start) } else { None }) {
            let unknown =
                sketch.options.iter_mut().filter(|it| matches!(it[..], [Piece::Unknown | Piece::Parameter(..)]));
            unknown.for_each(|pieces| *pieces = smallvec![Piece::Text(start), Piece::Unknown]);
        }
        sketch
    }

    /// Any of the values of a variable, once all its assignments have been seen.
    fn append_assigned(&self, symbol: SymbolId, sketch: &mut Sketch<'a>, trail: Trail) -> bool {
        let Some(Assigned { values, appended, writes }) =
            self.assigned.get(&symbol).filter(|_| self.paths.is_sketching && !trail.is_in_variable)
        else {
            return false;
        };
        let all_writes = self.outline.symbols[symbol].uses.writes;
        let (trail, before) = (Trail { is_in_variable: true, ..trail }, sketch.options.clone());
        if writes + appended.len() != all_writes || !self.append_any(values, sketch, trail) {
            return false;
        }
        appended.iter().for_each(|part| self.append(part, sketch, trail));
        // Each `+=` may run any number of times, so that is only the likeliest text.
        if !appended.is_empty() {
            sketch.options.extend(before.into_iter().map(|start| start.into_iter().chain([Piece::Unknown]).collect()));
        }
        true
    }

    /// A constant or a function of the module or of another, or a member of one.
    fn append_referent(&self, referent: Referent, path: &[Name], sketch: &mut Sketch<'a>, trail: Trail) -> bool {
        match (referent, path) {
            (Referent::Import(import), [] | [_]) => {
                sketch.push(Piece::Imported(import, path.first().copied().unwrap_or_default()))
            }
            (Referent::Node(node), _) => {
                let draft = &self.outline.drafts[node.index()];
                let member = path.first().and_then(|&name| self.outline.member(node, name));
                match (draft.parts.last(), member, draft.alias) {
                    (Some(Part::Uses(target)), ..) if draft.node.kind == NodeKind::ALIAS => {
                        let is_import = matches!(target.referent(), Referent::Import(_));
                        let path = [target.path(), path].concat();
                        return is_import && self.append_referent(target.referent(), &path, sketch, trail);
                    }
                    (_, Some(member), _) => {
                        return self.append_referent(Referent::Node(member), &path[1..], sketch, trail);
                    }
                    // `config.entry = other` may be anywhere, so the member is only what it is at first.
                    (.., Some(value)) if path.is_empty() && self.paths.is_sketching => {
                        self.append(value, sketch, trail)
                    }
                    _ => return false,
                }
            }
            _ => return false,
        }
        true
    }

    fn append_member(
        &self,
        whole: &'a Expression<'a>,
        member: &'a MemberExpression<'a>,
        sketch: &mut Sketch<'a>,
        trail: Trail,
    ) -> bool {
        let object = member.object().uncast();
        match (object, member.static_property_name()) {
            (Expression::ImportMeta(_), Some(key)) => return append_meta(Name::of(key), sketch),
            (_, Some("execPath" | "argv0")) => sketch.push(Piece::Text("node")),
            (_, Some("sep")) => sketch.push(Piece::Text("/")),
            (_, Some("href" | "pathname")) => self.append(object, sketch, trail),
            (_, None) if is_member_of(object, "process", "argv") => {
                let is_first =
                    matches!(member, MemberExpression::ComputedMemberExpression(it) if it.expression.is_number_0());
                sketch.push(if is_first { Piece::Text("node") } else { Piece::Unknown })
            }
            (_, None) => return self.append_element(object, sketch, trail),
            (Expression::Identifier(name), Some(key))
                if let Local::Parameter(node, position, Name::NONE) = self.local(name) =>
            {
                let is_own = node == self.node && !trail.is_in_function;
                sketch.push(if is_own { Piece::Parameter(position, Name::of(key)) } else { Piece::Unknown })
            }
            _ => {
                let inner = Trail { is_in_constant: true, ..trail };
                let chain = self.outline.chain(whole, self.node);
                return chain.is_some_and(|(referent, path)| self.append_referent(referent, &path, sketch, inner));
            }
        }
        true
    }

    /// Any element of a list, a set or a table that is written out, and that the module does not add to.
    fn append_element(&self, list: &'a Expression<'a>, sketch: &mut Sketch<'a>, trail: Trail) -> bool {
        // A list with a name may be added to out of sight. That may do for a path, but not for a method's name.
        if !self.paths.is_sketching && !matches!(list.uncast(), Expression::ArrayExpression(_)) {
            return false;
        }
        let written = match self.written_out(list) {
            Expression::NewExpression(set) if set.callee.is_specific_id("Set") => argument(&set.arguments, 0),
            other => Some(other),
        };
        let elements: Option<Vec<_>> = match written {
            Some(Expression::ArrayExpression(it)) => it.elements.iter().map(|it| it.as_expression()).collect(),
            Some(Expression::ObjectExpression(it)) => {
                it.properties.iter().map(|it| Some(&it.as_property()?.value)).collect()
            }
            _ => None,
        };
        let trail = Trail { is_in_constant: true, ..trail };
        elements.is_some_and(|all| !all.is_empty() && !self.is_added_to(list) && self.append_any(&all, sketch, trail))
    }

    /// `list.push(…)` or `list[key] = …`, anywhere in the module.
    pub(super) fn is_added_to(&self, list: &Expression<'a>) -> bool {
        let Some(name) = list.uncast().get_identifier_reference() else { return false };
        let source = self.outline.source;
        memchr::memmem::find_iter(source.as_bytes(), name.name.as_bytes()).any(|at| {
            let rest = source[at + name.name.len()..].lines().next().unwrap_or_default();
            [".push(", ".unshift(", ".splice(", ".add("].iter().any(|call| rest.starts_with(call))
                || rest.starts_with('[') && rest.contains("] = ")
        })
    }

    fn append_call(
        &self,
        callee: &'a Expression<'a>,
        arguments: &'a [Argument<'a>],
        sketch: &mut Sketch<'a>,
        trail: Trail,
    ) -> bool {
        let origin = self.origin(callee);
        let name = origin.name;
        match (argument(arguments, 0), argument(arguments, 1)) {
            _ if name_is!(name, "tmpdir" | "homedir" | "mkdtemp" | "mkdtempSync") => sketch.push(Piece::Elsewhere),
            (None, _) if name_is!(name, "cwd") && arguments.is_empty() => sketch.push(Piece::WorkingFolder),
            (None, _) if let Some(url) = as_member(callee).filter(|_| name_is!(name, "toString")) => {
                self.append(url.object(), sketch, trail)
            }
            (separator, None)
                if name_is!(name, "join")
                    && let Some(written) = as_member(callee).map(|it| it.object())
                    && let Expression::ArrayExpression(list) = self.written_out(written)
                    && !self.is_added_to(written) =>
            {
                for (index, element) in list.elements.iter().enumerate() {
                    match separator {
                        _ if index == 0 => {}
                        Some(separator) => self.append(separator, sketch, trail),
                        None => sketch.push(Piece::Text(",")),
                    }
                    match element.as_expression() {
                        Some(element) => self.append(element, sketch, trail),
                        None => sketch.push(Piece::Unknown),
                    }
                }
            }
            (Some(path), None) if keeps_path(name) => self.append(path, sketch, trail),
            (Some(path), _) if name_is!(name, "dirname") => {
                self.append(path, sketch, trail);
                sketch.push(Piece::Text("/.."));
            }
            (Some(path), Some(base)) if name_is!(name, "URL") => {
                self.append(base, sketch, trail);
                sketch.push(Piece::Beside);
                self.append(path, sketch, trail);
            }
            (Some(specifier), _) if self.is_resolver(callee) => {
                let is_relative = string_value(specifier).is_some_and(|text| text.starts_with('.'));
                let start = if is_relative {
                    [Piece::OwnFile, Piece::Beside]
                } else {
                    [Piece::WorkingFolder, Piece::Text("/node_modules/")]
                };
                start.into_iter().filter(|_| string_value(specifier).is_some()).for_each(|piece| sketch.push(piece));
                self.append(specifier, sketch, trail);
            }
            _ if joins_paths(callee, origin) => {
                if name_is!(name, "resolve") {
                    [Piece::WorkingFolder, Piece::Text("/")].into_iter().for_each(|it| sketch.push(it));
                }
                for (index, part) in arguments.iter().enumerate() {
                    sketch.push(Piece::Text(if index > 0 { "/" } else { "" }));
                    match part {
                        Argument::SpreadElement(rest) if rest.argument.is_identifier_reference() => {
                            self.append(&rest.argument, sketch, trail)
                        }
                        Argument::SpreadElement(_) => sketch.push(Piece::Unknown),
                        _ => self.append(part.to_expression(), sketch, trail),
                    }
                }
                sketch.is_path = true;
            }
            _ => return self.append_result(callee, sketch, trail),
        }
        true
    }

    /// `fixture('a')`, where `const fixture = name => join(__dirname, name)`.
    fn append_result(&self, callee: &'a Expression<'a>, sketch: &mut Sketch<'a>, trail: Trail) -> bool {
        let Some(name) = callee.get_identifier_reference().filter(|_| self.paths.is_sketching) else { return false };
        let trail = Trail { is_in_constant: true, is_in_function: true, ..trail };
        let returned = match (self.constant(name), self.outline.resolve(name, self.node)) {
            (Some(function), _) => returned_by(function),
            (_, Binding::Referent(Referent::Node(node))) if self.outline.kind(node) != NodeKind::ALIAS => {
                self.own_value(node)
            }
            (_, Binding::Referent(referent)) => return self.append_referent(referent, &[], sketch, trail),
            _ => None,
        };
        returned.map(|value| self.append(value, sketch, trail)).is_some()
    }

    /// Notes what the `if`s among the statements hold variables to.
    pub(super) fn note_guards(&mut self, statements: &'a [Statement<'a>]) {
        let end = statements.last().map_or(0, |last| last.span().end);
        for statement in statements {
            let Statement::IfStatement(it) = statement else { continue };
            let (test, span) = match it.test.uncast() {
                Expression::UnaryExpression(not) if not.operator.is_not() && leaves(&it.consequent) => {
                    (not.argument.uncast(), Span::new(it.span.end, end))
                }
                test => (test, it.consequent.span()),
            };
            if let Some((name, bound)) = bound_by(test)
                && let Some(symbol) = symbol_of(name).filter(|&it| !self.outline.is_reassigned(it))
            {
                self.guards.push(Guard { symbol, span, bound });
            }
        }
    }
}

/// The variable of which a test that holds tells something.
fn bound_by<'a>(test: &'a Expression<'a>) -> Option<(&'a IdentifierReference<'a>, Bound<'a>)> {
    let Expression::CallExpression(call) = test else { return None };
    let (member, given) = (as_member(&call.callee)?, argument(&call.arguments, 0)?);
    match member.static_property_name()? {
        "includes" | "has" => Some((given.get_identifier_reference()?, Bound::ElementOf(member.object()))),
        "startsWith" if call.arguments.len() == 1 => {
            let is_family = |start: &&str| {
                start.ends_with('-') && start.starts_with(char::is_alphabetic) && !start.contains(['/', ':'])
            };
            Some((member.object().get_identifier_reference()?, Bound::Family(string_value(given).filter(is_family)?)))
        }
        _ => None,
    }
}

fn leaves(statement: &Statement<'_>) -> bool {
    match statement {
        Statement::BlockStatement(block) => block.body.last().is_some_and(leaves),
        other => {
            matches!(
                other,
                Statement::ThrowStatement(_) | Statement::ReturnStatement(_) | Statement::ContinueStatement(_)
            )
        }
    }
}

fn append_meta(key: Name, sketch: &mut Sketch<'_>) -> bool {
    let is_folder = name_is!(key, "dirname" | "dir");
    let is_known = is_folder || name_is!(key, "url" | "filename" | "path");
    if is_known {
        sketch.push(Piece::OwnFile);
        sketch.push(Piece::Text(if is_folder { "/.." } else { "" }));
    }
    is_known
}

/// Functions that give the same path in another form.
fn keeps_path(name: Name) -> bool {
    name_is!(name, "fileURLToPath" | "pathToFileURL" | "normalize" | "normalizePath" | "slash" | "realpathSync")
        || name_is!(name, "stringify" | "String")
}

pub(super) fn joins_paths(callee: &Expression<'_>, origin: Origin) -> bool {
    let is_named_for_paths = || match as_member(callee) {
        Some(member) => last_name(member.object()).is_some_and(|name| matches!(name, "path" | "posix" | "Path")),
        // A bare `resolve` is most often a promise's.
        None => name_is!(origin.name, "join"),
    };
    name_is!(origin.name, "join" | "resolve") && (origin.provider == Provider::Paths || is_named_for_paths())
}

/// Whether a function of this name [makes a path](makes_path), if it comes from the right place.
pub(super) fn may_make_path(name: Name) -> bool {
    name_is!(name, "URL" | "dirname" | "fileURLToPath" | "pathToFileURL" | "realpathSync" | "join" | "resolve")
}

/// Whether the call's value is a path that is made of its arguments.
pub(super) fn makes_path(callee: &Expression<'_>, origin: Origin) -> bool {
    may_make_path(origin.name) && (!name_is!(origin.name, "join" | "resolve") || joins_paths(callee, origin))
}
