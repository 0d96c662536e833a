//! Ways to the same answer that must agree.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::batch::{Batch, answer, select};
use crate::program::{Change, is_test, render_all};
use crate::{generate, node, seeds};

/// Changes that parse, since one that does not would run everything.
fn changes(count: u64) -> Vec<Change> {
    let changes = render_all(&seeds(count).map(generate::program).collect::<Vec<_>>());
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

#[test]
fn selecting_by_declaration_takes_a_part_of_what_selecting_by_file_takes() {
    let batch = Batch::of(&changes(100));
    let tests = |by| {
        let affected = selective(batch.ask(&["affected", "--by", by]));
        serde_json::from_value::<BTreeSet<String>>(affected["tests"].clone()).unwrap()
    };
    let (fine, coarse) = (tests("declaration"), tests("file"));
    assert_eq!(fine.difference(&coarse).collect::<Vec<_>>(), [""; 0]);
    assert!(fine.len() < coarse.len());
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
