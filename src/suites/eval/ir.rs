//! The small language that configuration modules are reduced to. It outlives the syntax tree.

use std::rc::Rc;

use super::Value;

pub(super) type Name = Rc<str>;

pub(super) enum Expr {
    Constant(Value),
    Name(Name),
    /// A template, or `+`.
    Concat(Vec<Expr>),
    Array(Vec<Item>),
    /// A property without a key is a spread.
    Object(Vec<(Option<Expr>, Expr)>),
    Member(Box<Expr>, Box<Expr>),
    /// A call, or `new`.
    Call(Box<Expr>, Vec<Item>),
    Function(Rc<Function>),
    Choice(Box<[Expr; 3]>),
    Binary(Operator, Box<[Expr; 2]>),
    Not(Box<Expr>),
    Assign(Box<[Expr; 2]>),
    /// Each is evaluated, and the last is the value.
    Sequence(Vec<Expr>),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Operator {
    And,
    Or,
    Coalesce,
    Equals,
    In,
}

pub(super) struct Item {
    pub spread: bool,
    pub value: Expr,
}

pub(super) struct Function {
    pub parameters: Pattern,
    pub body: Vec<Stmt>,
}

pub(super) enum Pattern {
    Ignored,
    Name(Name),
    Default(Box<Pattern>, Expr),
    /// The properties by key, and the rest.
    Object(Vec<(Expr, Pattern)>, Box<Pattern>),
    /// The elements, and the rest.
    Array(Vec<Pattern>, Box<Pattern>),
}

pub(super) enum Stmt {
    Bind(Pattern, Expr),
    Import {
        local: Name,
        source: Name,
        imported: Option<Name>,
    },
    /// Without a name, `export *`.
    Export(Option<Name>, Expr),
    Evaluate(Expr),
    If(Expr, Vec<Stmt>, Vec<Stmt>),
    ForEach(Pattern, Expr, Vec<Stmt>),
    Return(Expr),
    Throw,
    Continue,
    Break,
}
