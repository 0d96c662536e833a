//! Puts a path's pieces together, with the constants that other modules export.

use crate::basics::path;
use crate::facts::{Facts, HOLE, ImportId, LocalId, Name, NodeKind, PathValue, Piece, Referent, RequestFlags, Usage};
use crate::modules::{Modules, files_of};
use crate::project::Project;
use crate::snapshot::FileId;

/// How many modules the search for one value's constants may look into.
const MOST_LOOKUPS: u32 = 64;
const MOST_LINES: usize = 64;

/// Where a path starts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Base {
    Unstated,
    Root,
    WorkingFolder,
    Elsewhere,
}

#[derive(Clone, Debug)]
pub(super) struct Word {
    pub base: Base,
    /// With a [`HOLE`] for each unknown part.
    pub text: String,
}

#[derive(Clone)]
enum Token {
    Text(String),
    File(FileId),
    Start(Base),
    Beside,
    Parameter(u8, Name),
}

/// One text that a value can have: a path, or a command line.
#[derive(Clone, Default)]
pub(super) struct Line(Vec<Token>);

/// Ends a command, in a list of words.
pub(super) const SEPARATOR: &str = ";";

impl Line {
    pub(super) fn of(text: &str) -> Self {
        Self(vec![Token::Text(text.to_owned())])
    }

    fn unknown() -> Vec<Self> {
        vec![Self::of(&HOLE.to_string())]
    }

    pub(super) fn has_parameters(&self) -> bool {
        self.0.iter().any(|token| matches!(token, Token::Parameter(..)))
    }

    /// The lines that result when each parameter is one of the values that `passed` gives for it.
    pub(super) fn with_arguments(&self, passed: &mut impl FnMut(u8, Name) -> Vec<Line>) -> Vec<Self> {
        self.0.iter().fold(vec![Self::default()], |lines, token| match *token {
            Token::Parameter(position, key) => followed_by(&lines, passed(position, key)),
            _ => followed_by(&lines, vec![Self(vec![token.clone()])]),
        })
    }

    pub(super) fn has_words(&self) -> bool {
        self.0.iter().any(|token| matches!(token, Token::Text(text) if text.contains([' ', '"', '\''])))
    }

    pub(super) fn as_word(&self, project: &Project) -> Word {
        let mut word = Word::empty();
        self.0.iter().for_each(|token| word.push(token, project));
        word
    }

    /// Quotes and brackets are dropped: it is the paths in a line that matter, and not how a shell groups them.
    pub(super) fn words(&self, project: &Project) -> Vec<Word> {
        let (mut words, mut word) = (Vec::new(), Word::empty());
        for token in &self.0 {
            let Token::Text(text) = token else {
                word.push(token, project);
                continue;
            };
            for c in text.chars() {
                if c.is_whitespace() || matches!(c, '(' | ')' | '<' | '>' | ',' | ';' | '&' | '|') {
                    words.push(std::mem::replace(&mut word, Word::empty()));
                    words
                        .extend(matches!(c, ';' | '&' | '|').then(|| Word { text: SEPARATOR.into(), ..Word::empty() }));
                } else if !matches!(c, '"' | '\'' | '`') {
                    word.push_text(c.encode_utf8(&mut [0; 4]));
                }
            }
        }
        words.push(word);
        words.retain(|word| word.base != Base::Unstated || !word.text.is_empty());
        words
    }
}

/// Each line with each value after it. No values, or too many, stand for an unknown one.
fn followed_by(lines: &[Line], values: Vec<Line>) -> Vec<Line> {
    let values = if (1..=MOST_LINES).contains(&(values.len() * lines.len())) { values } else { Line::unknown() };
    lines.iter().flat_map(|line| values.iter().map(|value| Line([&line.0[..], &value.0].concat()))).collect()
}

impl Word {
    fn empty() -> Self {
        Self { base: Base::Unstated, text: String::new() }
    }

    fn push(&mut self, token: &Token, project: &Project) {
        match token {
            Token::Text(text) => self.push_text(text),
            // As in `resolve`, an absolute path drops what is before it.
            Token::File(file) => *self = Self { base: Base::Root, text: project.snapshot().path(*file).to_owned() },
            Token::Start(base) => *self = Self { base: *base, text: String::new() },
            Token::Parameter(..) => self.push_text(&HOLE.to_string()),
            Token::Beside if self.text.ends_with(HOLE) => self.text.push('/'),
            Token::Beside => self.text.truncate(self.text.len() - path::file_name(&self.text).len()),
        }
    }

    fn push_text(&mut self, text: &str) {
        // `resolve(name)` may be anywhere.
        if self.base == Base::WorkingFolder && self.text == "/" && text.starts_with(HOLE) {
            *self = Self::empty();
        }
        self.text.push_str(text);
    }

    /// The text, if it is one plain word such as a program's name.
    pub(super) fn plain(&self) -> &str {
        if self.base == Base::Unstated { &self.text } else { "" }
    }
}

pub(super) struct Speller<'m> {
    modules: &'m Modules,
    lookups: u32,
    pub consulted: Vec<FileId>,
}

impl<'m> Speller<'m> {
    pub(super) fn new(modules: &'m Modules) -> Self {
        Self { modules, lookups: 0, consulted: Vec::new() }
    }

    pub(super) fn spell(&mut self, file: FileId, facts: &Facts<'_>, row: &PathValue) -> Vec<Line> {
        self.lookups = 0;
        self.lines(file, facts, row)
    }

    /// The words in the strings of a module, and of the modules that one of its nodes uses. Sorted.
    pub(super) fn words_near(&mut self, file: FileId, facts: &Facts<'_>, node: LocalId) -> Box<[Name]> {
        let mut words = facts.segments.to_vec();
        let mut requests: Vec<_> = (facts.refs_of(node).iter())
            .filter(|it| !it.usage.intersects(Usage::CALL | Usage::NEW) || !it.path().is_empty())
            .filter_map(|it| {
                if let Referent::Import(import) = it.referent() {
                    Some(facts.imports[import.index()].request)
                } else {
                    None
                }
            })
            .collect();
        requests.dedup();
        for request in requests {
            for other in
                files_of(&self.modules.project.resolve(file, facts.text(facts.requests[request.index()].specifier)))
            {
                let record = self.modules.consult(other, &mut self.consulted);
                words.extend(record.iter().flat_map(|record| Facts::decode(record).segments));
            }
        }
        words.sort_unstable();
        words.into()
    }

    fn lines(&mut self, file: FileId, facts: &Facts<'_>, row: &PathValue) -> Vec<Line> {
        let mut lines = vec![Line::default()];
        for piece in facts.pieces_of(row) {
            let token = match piece {
                Piece::Text(text) => Token::Text(text.to_owned()),
                Piece::Unknown => Token::Text(HOLE.to_string()),
                Piece::Parameter(position, key) => Token::Parameter(position, key),
                Piece::OwnFile => Token::File(file),
                Piece::WorkingFolder => Token::Start(Base::WorkingFolder),
                Piece::Elsewhere => Token::Start(Base::Elsewhere),
                Piece::Beside => Token::Beside,
                Piece::Imported(import, member) => {
                    let mut values = self.imported(file, facts, import, &[member]);
                    // The parameters of an imported function are not those of this one.
                    values = values.iter().flat_map(|value| value.with_arguments(&mut |_, _| Vec::new())).collect();
                    lines = followed_by(&lines, values);
                    continue;
                }
            };
            lines.iter_mut().for_each(|line| line.0.push(token.clone()));
        }
        lines
    }

    /// The values of an import, or of its member. None where they are unknown.
    fn imported(&mut self, from: FileId, facts: &Facts<'_>, import: ImportId, path: &[Name]) -> Vec<Line> {
        let import = facts.imports[import.index()];
        let path: Vec<_> = [import.name].iter().chain(path).copied().filter(|&name| name != Name::NONE).collect();
        self.exported(from, facts.text(facts.requests[import.request.index()].specifier), &path)
    }

    fn exported(&mut self, from: FileId, specifier: &str, path: &[Name]) -> Vec<Line> {
        self.lookups += 1;
        if self.lookups > MOST_LOOKUPS {
            return Vec::new();
        }
        let targets = self.modules.project.resolve(from, specifier);
        let Some(file) = files_of(&targets).next().filter(|_| targets.len() == 1) else { return Vec::new() };
        let Some(record) = self.modules.consult(file, &mut self.consulted) else { return Vec::new() };
        let facts = Facts::decode(&record);
        if let Some(export) = path.first().and_then(|&name| facts.member(LocalId::INIT, name)) {
            return self.declared(file, &facts, export, &path[1..]);
        }
        if let Some(exports) = facts.exports_object() {
            return self.declared(file, &facts, exports, path.strip_prefix(&[Name::DEFAULT]).unwrap_or(path));
        }
        let stars = facts.requests.iter().filter(|request| request.flags.contains(RequestFlags::STAR));
        stars
            .map(|star| self.exported(file, facts.text(star.specifier), path))
            .find(|found| !found.is_empty())
            .unwrap_or_default()
    }

    fn declared(&mut self, file: FileId, facts: &Facts<'_>, node: LocalId, path: &[Name]) -> Vec<Line> {
        self.lookups += 1;
        let rows = || facts.paths.iter().filter(|row| row.defines(node));
        let is_alias = |usage: Usage| usage == Usage::IDENTITY || facts.node(node).kind == NodeKind::EXPORT;
        match (path.first().and_then(|&name| facts.member(node, name)), facts.identity(node)) {
            _ if self.lookups > MOST_LOOKUPS => Vec::new(),
            (Some(member), _) => self.declared(file, facts, member, &path[1..]),
            _ if path.is_empty() && rows().next().is_some() => {
                rows().flat_map(|row| self.lines(file, facts, row)).collect()
            }
            (None, Some(other)) if is_alias(other.usage) => match (other.referent(), [other.path(), path].concat()) {
                (Referent::Node(node), path) => self.declared(file, facts, node, &path),
                (Referent::Import(import), path) => self.imported(file, facts, import, &path),
                (Referent::Global, _) => Vec::new(),
            },
            _ => Vec::new(),
        }
    }
}
