//! Calls of the packages' functions that only wrap or describe, and the tests that can see such a call all the same.

use super::heap::{Kind, Value};
use super::machine::{Arguments, Machine};
use crate::facts::RequestKind;
use crate::facts::code::describers::{DESCRIBERS, ELEMENTS, Gives};
use crate::graph::program::{ModuleId, NodeId, Program};

impl Machine<'_, '_> {
    /// Where the package's name leads into the repository, the function is followed like any other.
    pub(super) fn describer(&mut self, function: Value, row: u32) -> Value {
        if function != Value::Unknown {
            return function;
        }
        self.now.trace.describers |= 1 << row;
        self.described(Some(DESCRIBERS[row as usize].gives))
    }

    pub(super) fn element(&mut self, module: ModuleId) -> Value {
        if !self.program[module].module.has_inert_jsx {
            return self.effect();
        }
        self.now.trace.describers |= 1 << ELEMENTS;
        self.described(None)
    }

    pub(super) fn call_described(&mut self, gives: Option<Gives>, arguments: &Arguments) -> Value {
        match gives {
            None => self.call_unknown(arguments),
            Some(Gives::Text) => {
                self.now.trace.reads_global = true;
                arguments.all().for_each(|value| self.coerce(value, 0));
                Value::Primitive
            }
            Some(Gives::Wrapper) => self.described(None),
            Some(Gives::Builder) => self.described(gives),
        }
    }

    fn described(&mut self, gives: Option<Gives>) -> Value {
        Value::Object(self.make(Kind::Described(gives)))
    }
}

/// The initializers that bring a mock of a describer's package, each with the rows of that package as bits.
pub(super) fn mockers(program: &Program<'_>) -> Vec<(NodeId, u64)> {
    let mut found = Vec::new();
    for module in program.ids() {
        let linked = &program[module];
        let rows = |index: usize| {
            let specifier = linked.facts.text(linked.facts.requests[index].specifier);
            DESCRIBERS.iter().enumerate().fold(0, |rows, (row, it)| rows | u64::from(it.is_of(specifier)) << row)
        };
        let requests = linked.facts.requests.iter().enumerate();
        let asked = requests.filter(|(_, it)| matches!(it.kind, RequestKind::MOCK | RequestKind::MOCK_FACTORY));
        found.push((program.init(module), asked.fold(0, |all, (index, _)| all | rows(index))));
        for &(request, mock) in &linked.module.mocks {
            let specifier = linked.facts.text(linked.facts.requests[request.index()].specifier);
            let own = program.module_of(mock).filter(|&it| program.path(it).contains(specifier));
            found.extend(own.map(|mock| (program.init(mock), rows(request.index()))));
        }
    }
    found.retain(|(_, rows)| *rows != 0);
    found.sort_unstable();
    found.dedup();
    found
}
