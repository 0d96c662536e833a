//! Notes what a function gets when it is given to a call, and so is called by other code.

use std::ops::Range;

use oxc_ast::ast::{Argument, CallExpression, Expression};

use super::Scanner;
use super::callee::Callee;
use super::flows::portions;
use super::ledger::Sources;
use super::sources::argument_value;
use crate::facts::ast::{argument, last_name, parameters_of};
use crate::facts::code::builtins;
use crate::facts::{POSITIONS, Portion, Usage, name_is};

impl<'a> Scanner<'_, 'a> {
    /// A callback that is written in place gets what the call could give back.
    pub(super) fn note_written_callbacks(&mut self, call: &'a CallExpression<'a>) {
        let mut results = None;
        for parameters in call.arguments.iter().filter_map(|it| parameters_of(it.as_expression()?)) {
            if parameters.has_parameter() {
                let sources = results.get_or_insert_with(|| {
                    let mut found = Sources::new();
                    self.add_results(call, Portion::ITSELF, &mut found, 0);
                    found
                });
                self.flow_to_parameters(parameters, |_, _| Sources::from_slice(sources));
            }
        }
    }

    /// `rows.map(save)`, `setTimeout(save, 0, row)`, `test.each(rows)('saves', save)`: each is as good as `save(row)`.
    pub(super) fn note_named_callback(&mut self, callee: &Callee<'a>, arguments: &[Argument<'a>]) {
        let of_platform = callee.global.filter(|&global| builtins::only_reads_data(global));
        if let Some((callback, given)) = of_platform.and_then(|global| builtins::called_argument(global, callee.method))
        {
            let values = arguments.iter().take(given.end).skip(given.start).map(argument_value);
            let is_new = name_is!(callee.method, "construct");
            self.give(
                values,
                argument(arguments, callback),
                if is_new { Usage::NEW } else { Usage::CALL },
                0..POSITIONS,
            );
        } else if let Some(list) = callee.member {
            let count = builtins::values_given_to_callback(callee.method);
            self.give([list.object()], argument(arguments, 0), Usage::CALL, 0..count);
        } else if let Expression::CallExpression(table) = callee.value
            && matches!(last_name(&table.callee), Some("each" | "for"))
        {
            self.give(argument(&table.arguments, 0), argument(arguments, 1), Usage::CALL, 0..POSITIONS);
        }
    }

    /// The callback gets the values, and what they hold.
    fn give<'e>(
        &mut self,
        values: impl IntoIterator<Item = &'e Expression<'a>>,
        callback: Option<&Expression<'a>>,
        usage: Usage,
        positions: Range<u8>,
    ) where
        'a: 'e,
    {
        let Some(callback) = callback.filter(|it| !positions.is_empty() && self.may_be_named_function(it)) else {
            return;
        };
        let recipient = self.recipient(callback);
        for value in values {
            let sources = portions(Portion::CONTENTS, &self.sources(value));
            positions.clone().for_each(|position| self.pass(recipient, usage, position, &sources));
        }
    }

    fn may_be_named_function(&self, value: &Expression<'a>) -> bool {
        let is_data =
            value.is_literal() || matches!(value, Expression::ArrayExpression(_) | Expression::ObjectExpression(_));
        !is_data
            && parameters_of(value).is_none()
            && self.global_called(value).is_none_or(|(global, _)| !builtins::only_reads_data(global))
    }
}
