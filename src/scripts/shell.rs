//! Parses a line of shell into its commands. Nothing is expanded: `$DIR` and `$(ls)` stay in a word as written.

use brush_parser::ast::{self, AndOr, CommandPrefixOrSuffixItem as Item, CompoundCommand as Compound};
use brush_parser::word::{WordPiece, WordPieceWithSource};
use brush_parser::{ParserOptions, SourceInfo, Token};

use super::Join;

/// The parser recurses, and backtracks, at each level of nesting.
const MAX_NESTING: usize = 8;
const MAX_BRACKETS: usize = 256;

pub(super) enum Step {
    /// Its variable assignments, program and arguments: unquoted, and as written with its redirections.
    Command { join: Join, words: Vec<String>, text: String },
    /// `(cd web && jest)`: the folder and the variables are as before once it ends.
    Subshell(Vec<Step>),
}

/// The steps of a line, in order and through every branch. `None` if it does not parse.
pub(super) fn parse(line: &str) -> Option<Vec<Step>> {
    guarded(line, |tokens| {
        let program = brush_parser::parse_tokens(&tokens, &ParserOptions::default(), &SourceInfo::default()).ok()?;
        let mut steps = Vec::new();
        program.complete_commands.iter().try_for_each(|list| add_list(list, Join::Always, &mut steps))?;
        Some(steps)
    })
}

/// The words of a text such as `NODE_OPTIONS`, unquoted. `None` if a quote is left open.
pub(crate) fn words(text: &str) -> Option<Vec<String>> {
    guarded(text, |tokens| {
        tokens.iter().filter(|token| matches!(token, Token::Word(..))).map(|word| unquote(word.to_str())).collect()
    })
}

/// Whether a word holds a command, whose output the shell puts in its place.
pub(crate) fn substitutes(word: &str) -> bool {
    word.contains("$(") || word.contains('`')
}

/// Hands `read` the tokens of a text that is shallow enough. The parser panics on some that end too soon.
fn guarded<T>(text: &str, read: impl FnOnce(Vec<Token>) -> Option<T>) -> Option<T> {
    let text = text.replace("\r\n", "\n").replace("\\\n", "");
    // The tokenizer never ends on some here-documents, such as `a <<'' `.
    if text.contains("<<") || text.matches(['(', '{']).count() > MAX_BRACKETS {
        return None;
    }
    let work = || {
        let tokens = brush_parser::tokenize_str(&text).ok()?;
        if nesting(&tokens) > MAX_NESTING { None } else { read(tokens) }
    };
    stacker::maybe_grow(1 << 20, 8 << 20, || crate::syntax::unless_it_panics(work))?
}

fn nesting(tokens: &[Token]) -> usize {
    let (mut depth, mut deepest) = (0_usize, 0);
    for token in tokens.iter().map(Token::to_str) {
        match token {
            "(" | "{" | "[[" | "if" | "for" | "while" | "until" | "case" => depth += 1,
            ")" | "}" | "]]" | "fi" | "done" | "esac" => depth = depth.saturating_sub(1),
            _ if token.contains("$(") || token.contains("${") => {
                deepest = deepest.max(token.matches('(').count() + token.matches("${").count());
            }
            _ => {}
        }
        deepest = deepest.max(depth);
    }
    deepest
}

fn add_list(list: &ast::CompoundList, mut join: Join, steps: &mut Vec<Step>) -> Option<()> {
    for ast::CompoundListItem(chain, separator) in &list.0 {
        let others = chain.additional.iter().map(|next| match next {
            AndOr::And(pipeline) => (Join::OnSuccess, pipeline),
            AndOr::Or(pipeline) => (Join::OnFailure, pipeline),
        });
        for (join, pipeline) in [(join, &chain.first)].into_iter().chain(others) {
            let join = if pipeline.bang { Join::Branch } else { join };
            for (index, command) in pipeline.seq.iter().enumerate() {
                add_command(command, if index == 0 { join } else { Join::Pipe }, steps)?;
            }
        }
        join = if matches!(separator, ast::SeparatorOperator::Async) { Join::Alongside } else { Join::Always };
    }
    Some(())
}

fn add_command(command: &ast::Command, join: Join, steps: &mut Vec<Step>) -> Option<()> {
    let compound = match command {
        ast::Command::Simple(simple) => {
            let words = written_words(simple).iter().map(|word| unquote(word)).collect::<Option<_>>()?;
            steps.push(Step::Command { join, words, text: simple.to_string() });
            return Some(());
        }
        ast::Command::ExtendedTest(_) => return Some(()),
        ast::Command::Compound(compound, _) => compound,
        ast::Command::Function(function) => &function.body.0,
    };
    let branches: Vec<_> = match compound {
        Compound::BraceGroup(group) => return add_list(&group.0, join, steps),
        Compound::Subshell(subshell) => {
            let mut inner = Vec::new();
            add_list(&subshell.0, join, &mut inner)?;
            steps.push(Step::Subshell(inner));
            return Some(());
        }
        Compound::IfClause(it) => {
            let elses = it.elses.iter().flatten().flat_map(|branch| branch.condition.iter().chain([&branch.body]));
            [&it.condition, &it.then].into_iter().chain(elses).collect()
        }
        Compound::CaseClause(it) => it.cases.iter().filter_map(|case| case.cmd.as_ref()).collect(),
        Compound::WhileClause(it) | Compound::UntilClause(it) => vec![&it.0, &it.1.0],
        Compound::ForClause(it) => vec![&it.body.0],
        Compound::ArithmeticForClause(it) => vec![&it.body.0],
        // `((cd a; jest))` is two subshells to `sh`.
        Compound::Arithmetic(_) => return None,
    };
    branches.into_iter().try_for_each(|branch| add_list(branch, Join::Branch, steps))
}

fn written_words(command: &ast::SimpleCommand) -> Vec<&str> {
    fn word(item: &Item) -> Option<&ast::Word> {
        if let Item::Word(word) | Item::AssignmentWord(_, word) = item { Some(word) } else { None }
    }
    let before = command.prefix.iter().flat_map(|prefix| &prefix.0).filter_map(word);
    let after = command.suffix.iter().flat_map(|suffix| &suffix.0).filter_map(word);
    before.chain(&command.word_or_name).chain(after).map(|word| word.value.as_str()).collect()
}

fn unquote(word: &str) -> Option<String> {
    fn text(word: &str, pieces: &[WordPieceWithSource]) -> String {
        let texts = pieces.iter().map(|piece| match &piece.piece {
            WordPiece::SingleQuotedText(quoted) => quoted.clone(),
            WordPiece::DoubleQuotedSequence(inner) => text(word, inner),
            WordPiece::EscapeSequence(escaped) => escaped[1..].to_owned(),
            _ => word[piece.start_index..piece.end_index].to_owned(),
        });
        texts.collect()
    }
    if !word.contains(['"', '\'', '\\']) {
        return Some(word.to_owned());
    }
    Some(text(word, &brush_parser::word::parse(word, &ParserOptions::default()).ok()?))
}
