//! The lines of a script: where they start, and which hold no code.

use std::ops::Range;

use oxc_ast::ast::Program;
use oxc_span::Span;

pub(super) struct Lines {
    starts: Vec<u32>,
    is_comment: Vec<bool>,
    pub is_blank: Vec<bool>,
}

impl Lines {
    pub(super) fn of(program: &Program<'_>) -> Self {
        let text = program.source_text;
        let ends = memchr::memchr_iter(b'\n', text.as_bytes()).map(|offset| offset as u32 + 1);
        let is_blank: Vec<_> = text.split('\n').map(|line| line.trim_ascii_start().is_empty()).collect();
        let mut lines =
            Self { starts: [0].into_iter().chain(ends).collect(), is_comment: vec![false; is_blank.len()], is_blank };
        let is_space = |c: char| c.is_whitespace() && c != '\n';
        for span in program.comments.iter().map(|comment| comment.span) {
            let before = text[..span.start as usize].trim_end_matches(is_space);
            let after = text[span.end as usize..].trim_start_matches(is_space);
            if (before.is_empty() || before.ends_with('\n')) && after.starts_with('\n') {
                let Range { start, end } = lines.spanned_by(span);
                // Documentation belongs to what follows even across a gap, unless it is the file's own.
                let is_documentation = !before.is_empty() && span.source_text(text).starts_with("/**");
                let gap =
                    lines.is_blank[end as usize..].iter().take_while(|&&is_blank| is_documentation && is_blank).count();
                lines.is_comment[start as usize..end as usize + gap].fill(true);
            }
        }
        lines
    }

    /// From 0.
    pub(super) fn at(&self, offset: u32) -> u32 {
        self.starts.partition_point(|&start| start <= offset) as u32 - 1
    }

    pub(super) fn spanned_by(&self, span: Span) -> Range<u32> {
        self.at(span.start)..self.at(span.end.saturating_sub(1).max(span.start)) + 1
    }

    /// The first of the comment lines right above `line`, or that line.
    pub(super) fn with_comments(&self, line: u32) -> u32 {
        line - self.is_comment[..line as usize].iter().rev().take_while(|is_comment| **is_comment).count() as u32
    }
}
