//! Cuts a miss down to the lines that it needs, and writes it as a case.

use std::fmt::Write;

use crate::batch::MANIFEST;
use crate::check::{Miss, Selector, check};
use crate::generate::Theme;
use crate::program::{Change, EXPECTED, FOLDER, Program};

/// A file, or some lines of one.
#[derive(Clone)]
struct Cut {
    source: usize,
    lines: Option<std::ops::Range<usize>>,
}

/// `None` if the miss does not show with its program alone in a repository.
pub fn shrink(miss: &Miss, selector: Selector) -> Option<Miss> {
    let alone = |program: &Program| check(std::slice::from_ref(program), selector).misses.pop();
    let mut smallest = alone(&miss.program)?;
    loop {
        let program = &smallest.program;
        // A candidate's seed is its number, to tell which of them still miss.
        let surviving = |sets: &[&[Cut]]| {
            let candidates: Vec<_> =
                sets.iter().zip(0..).map(|(cuts, seed)| Program { seed, ..apply(program, cuts) }).collect();
            check(&candidates, selector).misses.into_iter().map(|miss| miss.program.seed as usize).collect::<Vec<_>>()
        };
        let cuts = cuts_of(program);
        let harmless: Vec<_> =
            surviving(&cuts.chunks(1).collect::<Vec<_>>()).into_iter().map(|it| cuts[it].clone()).collect();
        let together: Vec<_> = (1..=harmless.len()).map(|count| &harmless[..count]).collect();
        let Some(&most) = surviving(&together).last() else { break };
        smallest.program = apply(program, together[most]);
    }
    alone(&smallest.program)
}

fn cuts_of(program: &Program) -> Vec<Cut> {
    let mut cuts = Vec::new();
    for (source, file) in program.sources.iter().enumerate().rev() {
        let is_imported = program.sources.iter().flat_map(|it| &it.lines).any(|line| line.text.contains(&file.path));
        cuts.extend((!is_imported).then_some(Cut { source, lines: None }));
        let blocks =
            file.blocks().into_iter().rev().filter(|block| !file.lines[block.start].text.contains("'node:test"));
        cuts.extend(blocks.map(|block| Cut { source, lines: Some(block) }));
    }
    cuts
}

fn apply(program: &Program, cuts: &[Cut]) -> Program {
    let mut sources = Vec::new();
    for (index, source) in program.sources.iter().enumerate() {
        let own: Option<Vec<_>> = cuts.iter().filter(|cut| cut.source == index).map(|cut| cut.lines.as_ref()).collect();
        let Some(own) = own else { continue };
        let (mut source, mut numbers) = (source.clone(), 0..);
        source.lines.retain(|_| numbers.next().is_some_and(|number| !own.iter().any(|lines| lines.contains(&number))));
        sources.push(source);
    }
    Program { sources, ..*program }
}

/// In the format of `fixtures/README.md`, with tests that expect what they saw in the base.
pub fn as_case(Miss { program, test, behaviour }: &Miss) -> String {
    let Change { base, head } = program.render("");
    let Program { theme, seed, .. } = program;
    let (runner, script) = match theme {
        Theme::Mocks => ("vitest", "vitest run"),
        _ if program.is_compiled() => ("node", "node --import tsx --test"),
        _ => ("node", "node --test"),
    };
    let mut case =
        format!("about: The program of theme {theme:?} and seed {seed}, shrunk.\nrunner: {runner}\nfails: {test}\n");
    write!(case, "-- base: package.json --\n{}", MANIFEST.replace("node --test", script)).unwrap();
    for (path, text) in &base {
        let values = behaviour.get(path).into_iter().flat_map(|outcomes| &outcomes.base.values);
        let text = values.fold(text.clone(), |text, value| text.replacen(EXPECTED, &format!("{value:?}"), 1));
        write!(case, "-- base: {path} --\n{text}").unwrap();
    }
    for (path, text) in head.iter().filter(|&(path, text)| base[path] != *text) {
        write!(case, "-- head: {path} --\n{text}").unwrap();
    }
    case.replace(FOLDER, "")
}
