//! One script as a reviewer sees it: nested elements with their lines, and the names that each one uses.
//!
//! Unlike the facts, it has imports, types, inner functions and single test cases. It sees no other file.

mod builder;
mod lines;
mod statements;

use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::facts::Name;
use crate::syntax::{self, Dialect, SyntaxError};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Kind {
    Class,
    Method,
    Field,
    Function,
    Variable,
    Enum,
    Namespace,
    /// An interface or a type alias.
    Type,
    /// Top-level code that declares nothing.
    Statement,
    Suite,
    Test,
    /// A list of exports, or a name in one.
    Export,
    Import,
    Unknown,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Element {
    pub kind: Kind,
    /// What it declares; for a test its title, for a statement its first words.
    pub name: String,
    /// From 0, with the comments right above it.
    pub lines: Range<u32>,
    /// Its first line of code.
    pub header: u32,
    pub parent: Option<usize>,
    pub children: Vec<usize>,
    /// Those in its own code, less its children's.
    pub mentions: Vec<Mention>,
    /// The names that its own code reads from any value.
    pub properties: Vec<Name>,
}

/// A use of a name that scopes bind to an element or an import.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct Mention {
    pub target: Target,
    /// The `member` of `target.member`.
    pub member: Option<Name>,
    /// Through `this`, which uses that member and not the class.
    pub is_member_only: bool,
    pub line: u32,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(super) enum Target {
    Element(usize),
    Binding(usize),
}

/// A name taken from another module, by an import or a re-export.
#[derive(Serialize, Deserialize)]
pub(super) struct Binding {
    pub specifier: String,
    /// [`Name::NONE`] for the module itself.
    pub imported: Name,
    pub local: String,
    pub element: usize,
    pub line: u32,
}

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Outline {
    /// Parents come before their children.
    pub elements: Vec<Element>,
    pub top_level: Vec<usize>,
    pub bindings: Vec<Binding>,
    /// The lines inside the test cases that were not looked into, in order. The script parses without them.
    pub unread: Vec<Range<u32>>,
    is_blank: Vec<bool>,
}

impl Outline {
    /// A test case with none of the `edited` lines, which are in order, is not looked into.
    pub(super) fn of(bytes: &[u8], dialect: Dialect, edited: &[Range<u32>]) -> Result<Self, SyntaxError> {
        syntax::parse(bytes, dialect, |program| builder::build(program, edited))
    }

    pub(super) fn is_blank(&self, line: u32) -> bool {
        self.is_blank.get(line as usize).copied().unwrap_or(true)
    }

    /// The elements whose own line this is: the innermost, and any that begin on it.
    pub(super) fn owners(&self, line: u32) -> Vec<usize> {
        let mut owners = Vec::new();
        let mut pending: Vec<_> = self.holding(&self.top_level, line).collect();
        while let Some(index) = pending.pop() {
            let (element, before) = (&self.elements[index], pending.len());
            pending.extend(self.holding(&element.children, line));
            if pending.len() == before || element.header == line {
                owners.push(index);
            }
        }
        owners.sort_unstable();
        owners
    }

    /// Those of `siblings` that span the line.
    pub(super) fn holding(&self, siblings: &[usize], line: u32) -> impl Iterator<Item = usize> {
        let rest = &siblings[siblings.partition_point(|&index| self.elements[index].lines.end <= line)..];
        rest.iter().copied().take_while(move |&index| self.elements[index].lines.start <= line)
    }

    /// The element, then those around it.
    pub(super) fn lineage(&self, element: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(element), |&index| self.elements[index].parent)
    }

    /// The element as a person would name it: `Cache.evict`, `test "evicts the oldest"`.
    pub(super) fn label(&self, index: usize) -> String {
        let element = &self.elements[index];
        match element.kind {
            Kind::Suite => format!("suite \"{}\"", element.name),
            Kind::Test => format!("test \"{}\"", element.name),
            Kind::Import => format!("import from {}", element.name),
            Kind::Export => format!("export {}", element.name),
            Kind::Statement => element.name.clone(),
            _ => {
                let named = self.lineage(index).map(|it| &self.elements[it]).take_while(|it| it.kind.is_named());
                let mut names: Vec<_> = named.map(|it| it.name.as_str()).collect();
                names.reverse();
                names.join(".")
            }
        }
    }
}

impl Kind {
    /// Whether two elements of one scope that share a name are one declaration, as overloads are.
    pub(super) fn is_named(self) -> bool {
        self < Self::Statement
    }
}
