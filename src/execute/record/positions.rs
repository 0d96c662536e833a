//! Tells, from the ranges that V8 says ran in a script, which functions of its sources did.
//!
//! A compiler may split, wrap or inline a function, so functions are not matched one to one. A function of the source
//! ran if any piece of the script that came from it lies in a range that ran.

use fixedbitset::FixedBitSet;

use super::journal::Range;
use super::source_maps::{Text, Token};
use crate::facts::{Extent, Layer, Position};

/// How far from a token its word is looked for: `name` may have become `(0, __vi_import_0__.name)`.
const NEARBY_UNITS: usize = 80;
/// Words that compilers drop or replace.
const KEYWORDS: &str = "abstract async await class const constructor declare default enum export extends from function \
    import let namespace new of override private protected public readonly static super this type undefined";

const TIMERS: [&str; 4] = ["setTimeout", "setInterval", "requestAnimationFrame", "requestIdleCallback"];
const ARROW: [u16; 3] = [b'=' as u16, b'>' as u16, b' ' as u16];

/// A file of the repository, with its functions in order.
pub(super) struct Source {
    pub text: String,
    pub functions: Vec<Extent>,
    units: Text,
    parents: Vec<Option<usize>>,
    /// The callbacks of timers. Whether one fires before its test ends is a matter of speed.
    timed: FixedBitSet,
}

impl Source {
    pub(super) fn new(bytes: &[u8], layers: &[Layer]) -> Self {
        let text = String::from_utf8_lossy(bytes).trim_start_matches('\u{feff}').to_owned();
        let mut functions: Vec<_> = layers.iter().filter_map(|layer| layer.function).collect();
        functions.sort_unstable();
        functions.dedup();
        let units = Text::new(&text);
        let timed = (0..functions.len()).filter(|&it| is_given_to_timer(&units, functions[it].start)).collect();
        let mut source = Self { units, text, parents: Vec::new(), timed, functions };
        for index in 0..source.functions.len() {
            source.parents.push(source.around(index.checked_sub(1), source.functions[index].parameters));
        }
        source
    }

    /// The first of `function` and those around it that goes on past `position`.
    fn around(&self, function: Option<usize>, position: Position) -> Option<usize> {
        std::iter::successors(function, |&it| self.parents[it]).find(|&it| position < self.functions[it].end)
    }

    /// The innermost function that has `position` after the start of its parameters, and the one whose head has it.
    fn locate(&self, position: Position) -> (Option<usize>, Option<usize>) {
        let next = self.functions.partition_point(|it| it.parameters < position);
        let headed = self.functions.get(next).is_some_and(|it| it.start <= position).then_some(next);
        (self.around(next.checked_sub(1), position), headed)
    }

    /// In `a => b => c`, all that the outer function has of its own is the gap before the `inner` one.
    fn probe_of_currier(&self, inner: usize, token: &Token, generated: &Text) -> Option<Probe> {
        let start = self.functions[inner].start;
        let function = self.parents[inner].filter(|&outer| self.functions[outer].body == start)?;
        // Either side may have a bracket before the first parameter.
        let is_at_start = [start, Position { column: start.column + 1, ..start }].contains(&token.position);
        let before = &generated.units[..token.offset];
        let before = before.strip_suffix(&[u16::from(b'(')]).unwrap_or(before);
        (is_at_start && before.ends_with(&ARROW)).then(|| Probe {
            offset: before.len() as u32 - 1,
            function,
            is_head: false,
        })
    }

    /// Whether the word at a token's origin is found near the token. `None` where that says nothing.
    fn fits(&self, token: &Token, generated: &Text) -> Option<bool> {
        let is_letter = |unit: &u16| u8::try_from(*unit).is_ok_and(|it| it.is_ascii_alphanumeric() || it == b'_');
        let Some(at) = self.units.offset(token.position) else { return Some(false) };
        let (before, after) = self.units.units.split_at(at);
        let word = &after[..after.iter().take_while(|it| is_letter(it)).count()];
        if before.last().is_some_and(is_letter) && !word.is_empty() {
            return Some(generated.units.get(token.offset) == word.first());
        }
        if word.is_empty() || KEYWORDS.split(' ').any(|keyword| keyword.encode_utf16().eq(word.iter().copied())) {
            return None;
        }
        let nearby =
            &generated.units[token.offset..generated.units.len().min(token.offset + word.len() + NEARBY_UNITS)];
        Some(nearby.windows(word.len()).any(|it| it == word))
    }
}

fn is_given_to_timer(text: &Text, function: Position) -> bool {
    let at = text.offset(function).unwrap_or_default();
    let before = String::from_utf16_lossy(&text.units[at.saturating_sub(NEARBY_UNITS)..at]);
    before.trim_end().strip_suffix('(').is_some_and(|callee| TIMERS.iter().any(|timer| callee.ends_with(timer)))
}

#[derive(Clone, Copy)]
struct Probe {
    offset: u32,
    function: usize,
    /// It stands for the function only where a range starts at it. Around it may be code that only defines the function.
    is_head: bool,
}

/// What one script holds of one source.
pub(super) struct Mapping {
    /// In the order of their offsets.
    probes: Vec<Probe>,
    /// The functions for which the probes can be trusted.
    probed: FixedBitSet,
}

impl Mapping {
    /// The script holds the source as it is, after so many lines and columns.
    pub(super) fn of_copy(source: &Source, generated: &Text, (lines, columns): (u32, u32)) -> Option<Self> {
        let mut probes = Vec::new();
        for (function, extent) in source.functions.iter().enumerate() {
            for (Position { line, column }, is_head) in [(extent.start, true), (extent.body, false)] {
                let moved = Position { line: line + lines, column: column + if line == 1 { columns } else { 0 } };
                probes.push(Probe { offset: generated.offset(moved)? as u32, function, is_head });
            }
        }
        probes.sort_by_key(|probe| probe.offset);
        Some(Self { probes, probed: (0..source.functions.len()).collect() })
    }

    /// `None` if the map is not of this text, as when a plugin moves lines and does not say so.
    pub(super) fn of_tokens<'t>(
        source: &Source,
        generated: &Text,
        tokens: impl Iterator<Item = &'t Token>,
    ) -> Option<Self> {
        // For each function, and last for the whole: how many tokens fit, and how many do not.
        let (mut probes, mut tallies) = (Vec::new(), vec![[0, 0]; source.functions.len() + 1]);
        let mut probed = FixedBitSet::with_capacity(source.functions.len());
        for token in tokens {
            let ((inside, headed), offset) = (source.locate(token.position), token.offset as u32);
            if let Some(fits) = source.fits(token, generated) {
                inside.into_iter().chain([source.functions.len()]).for_each(|it| tallies[it][usize::from(!fits)] += 1);
            }
            // What wraps a function often ends at its last brace.
            let is_brace =
                source.units.offset(token.position).and_then(|at| source.units.units.get(at)) == Some(&u16::from(b'}'));
            let inside = inside.filter(|_| !is_brace);
            probes.extend(inside.map(|function| Probe { offset, function, is_head: false }));
            probes.extend(headed.map(|function| Probe { offset, function, is_head: true }));
            probed.extend(inside.filter(|_| headed.is_none()));
            if let Some(probe) = headed.or(inside).and_then(|inner| source.probe_of_currier(inner, token, generated)) {
                probed.insert(probe.function);
                probes.push(probe);
            }
        }
        let [fitting, others] = tallies.pop()?;
        tallies
            .iter()
            .enumerate()
            .filter(|(_, [fitting, others])| others > fitting)
            .for_each(|(it, _)| probed.remove(it));
        probes.sort_by_key(|probe| probe.offset);
        (others * 2 <= fitting).then_some(Self { probes, probed })
    }

    /// The first of the `ranges` may be that of the whole script. V8 leaves out those within one that did not run.
    pub(super) fn executed(&self, source: &Source, ranges: &[Range]) -> FixedBitSet {
        let mut executed = FixedBitSet::with_capacity(source.functions.len());
        let mut sorted: Vec<_> = ranges.iter().enumerate().collect();
        sorted.sort_by_key(|(_, (start, end, _))| (*start, std::cmp::Reverse(*end)));
        let (mut coming, mut open) = (sorted.into_iter().peekable(), Vec::new());
        for probe in &self.probes {
            open.extend(std::iter::from_fn(|| coming.next_if(|(_, range)| range.0 <= probe.offset)));
            while open.pop_if(|(_, range)| range.1 <= probe.offset).is_some() {}
            let is_run = open.last().is_some_and(|&(index, &(start, _, has_run))| {
                has_run && (!probe.is_head || start == probe.offset && (index > 0 || start > 0))
            });
            executed.extend(is_run.then_some(probe.function));
        }
        for function in (0..source.functions.len()).rev() {
            executed.extend(source.parents[function].filter(|_| executed.contains(function)));
        }
        for function in (0..source.functions.len()).filter(|&it| !self.probed.contains(it) || source.timed.contains(it))
        {
            executed.extend(source.parents[function].is_none_or(|it| executed.contains(it)).then_some(function));
        }
        executed
    }
}
