//! Holds a tree to the depth limit. The parser builds chains in a loop, so its own limit misses them.

use oxc_ast::AstKind;
use oxc_ast::ast::Program;
use oxc_ast_visit::Visit;
use oxc_span::GetSpan;

use super::limits::{Exceeded, MAX_TREE_DEPTH};
use super::panics::stop;

pub(super) fn check(program: &Program) {
    Depth(0).visit_program(program);
}

struct Depth(usize);

impl<'a> Visit<'a> for Depth {
    fn enter_node(&mut self, node: AstKind<'a>) {
        self.0 += 1;
        if self.0 > MAX_TREE_DEPTH {
            stop(node.span().start as usize, Exceeded::Nesting);
        }
    }

    fn leave_node(&mut self, _: AstKind<'a>) {
        self.0 -= 1;
    }
}
