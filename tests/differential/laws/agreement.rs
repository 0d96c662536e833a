//! Ways to the same answer that must agree.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::batch::{Batch, Selected, answer, select};
use crate::program::{Change, Files, is_test, render_all};
use crate::support::inputs_law;
use crate::{generate, node, seeds};

/// Changes that parse, since one that does not would run everything.
fn changes(count: u64) -> Vec<Change> {
    let changes = render_all(&seeds(count).map(generate::plain).collect::<Vec<_>>());
    node::execute(&changes)
        .into_iter()
        .zip(changes)
        .filter_map(|(behaviour, change)| behaviour.and(Some(change)))
        .collect()
}

/// An answer that takes some tests and leaves others, so that a difference could show.
fn selective(affected: Value) -> Value {
    let count = affected["tests"].as_array().unwrap().len() as u64;
    assert!(count > 0 && count < affected["totalTests"].as_u64().unwrap(), "{}", affected["reasons"]);
    affected
}

#[test]
fn a_warm_cache_gives_the_answer_of_none() {
    let batch = Batch::of(&changes(100));
    let uncached = selective(batch.ask(&["affected", "--no-cache"]));
    let cache = tempfile::tempdir().unwrap();
    let cached = || batch.ask(&["affected", "--cache-dir", cache.path().to_str().unwrap()]);
    assert_eq!(cached(), uncached, "while the cache is filled");
    assert!(cache.path().read_dir().unwrap().next().is_some(), "nothing was cached");
    assert_eq!(cached(), uncached, "from the cache");
}

#[test]
fn many_threads_give_the_answer_of_one() {
    let batch = Batch::of(&changes(100));
    let with = |threads| answer(batch.command(&["affected", "--no-cache"]).env("RAYON_NUM_THREADS", threads));
    let alone = selective(with("1"));
    for threads in ["2", "7", "16"] {
        assert_eq!(with(threads), alone, "with {threads} threads");
    }
}

/// The files that a test may load, by the generator's own account: it writes each import as a quoted relative path.
fn imported_by<'f>(files: &'f Files, test: &'f str) -> BTreeSet<&'f str> {
    let (mut found, mut pending) = (BTreeSet::new(), vec![test]);
    while let Some(path) = pending.pop() {
        if found.insert(path) {
            pending.extend(files[path].split('\'').filter_map(|quoted| quoted.strip_prefix("./")));
        }
    }
    found
}

/// `--by file` adds to the selection, so to compare the two with each other would prove nothing.
#[test]
fn a_selected_test_loads_a_changed_file_and_selecting_by_file_takes_all_that_do() {
    let mut changes = changes(100);
    // TypeScript drops an import that is not used, which the text does not show.
    changes.retain(|change| !change.base.keys().any(|path| path.ends_with(".ts")));
    let batch = Batch::of(&changes);
    let tests = |by| batch.split(&selective(batch.ask(&["affected", "--by", by])));
    let mut spared = 0;
    for ((Change { base, head }, by_declaration), by_file) in
        changes.iter().zip(tests("declaration")).zip(tests("file"))
    {
        let loads_a_change = |test: &&String| {
            [base, head].into_iter().flat_map(|files| imported_by(files, test)).any(|path| base[path] != head[path])
        };
        let loaders: Selected = head.keys().filter(|path| is_test(path)).filter(loads_a_change).cloned().collect();
        assert!(by_declaration.is_subset(&loaders), "{by_declaration:?} of {loaders:?}\n{base:#?}\n{head:#?}");
        assert_eq!(by_file, loaders, "{base:#?}\n{head:#?}");
        spared += loaders.len() - by_declaration.len();
    }
    assert!(spared > 0);
}

#[test]
fn a_program_gets_the_same_tests_alone_as_among_others() {
    let changes = changes(100);
    for (change, together) in changes.iter().zip(select(&changes)).step_by(4) {
        assert_eq!(select(std::slice::from_ref(change)), [together], "{:#?}\n{:#?}", change.base, change.head);
    }
}

/// `affected` walks from all tests at once. `why` walks from one, and gives the steps that it took.
#[test]
fn the_batched_walk_agrees_with_the_plain_one() {
    let mut walked = 0;
    for changes in changes(18).chunks(6) {
        let batch = Batch::of(changes);
        for (index, selected) in batch.split(&batch.ask(&["affected"])).iter().enumerate() {
            for test in changes[index].head.keys().filter(|path| is_test(path)) {
                let why = batch.ask(&["why", &Batch::path(index, test)]);
                let has_steps = !why["steps"].as_array().unwrap().is_empty();
                let is_only_loader = !has_steps && why["reason"].as_str().unwrap().contains("may now fail");
                assert_eq!(has_steps || is_only_loader, selected.contains(test), "{why:#}");
                walked += usize::from(has_steps);
            }
        }
    }
    assert!(walked > 0);
}

#[test]
fn a_test_is_selected_exactly_when_an_input_differs() {
    for changes in changes(100).chunks(10) {
        assert_eq!(inputs_law::breaches(&Batch::of(changes).repo), [""; 0]);
    }
}
