//! The cache gives back what was put in or nothing, whatever happens to its files.

use std::fs::{self, File};
use std::path::PathBuf;
use std::time::SystemTime;

use tempfile::{TempDir, tempdir};

use super::*;

fn words(n: u64) -> Vec<u64> {
    (0..n % 7 * 4).map(|index| n * 1000 + index).collect()
}

fn open(dir: &TempDir) -> Cache {
    Cache::open(Some(dir.path()), b"one")
}

/// Like a run: computes the records that it does not find, and saves.
fn run(cache: &Cache, records: Range<u64>) -> u64 {
    for n in records {
        cache.get(Key::of(n)).unwrap_or_else(|| cache.insert(Key::of(n), words(n)));
    }
    cache.save()
}

/// How many of the records are found. One that is found must be right, and aligned.
fn hits(cache: &Cache, records: Range<u64>) -> usize {
    let found = records.filter_map(|n| Some((n, cache.get(Key::of(n))?)));
    found.inspect(|(n, record)| assert_eq!(bytemuck::cast_slice::<u8, u64>(record), words(*n))).count()
}

fn segments(dir: &TempDir) -> Vec<PathBuf> {
    let files = fs::read_dir(dir.path().join("records")).unwrap().map(|entry| entry.unwrap().path());
    files.filter(|path| path.extension().is_some()).collect()
}

fn size(dir: &TempDir) -> u64 {
    segments(dir).iter().map(|path| path.metadata().unwrap().len()).sum()
}

#[test]
fn without_a_folder_records_stay_in_memory() {
    let cache = Cache::open(None, b"one");
    assert_eq!(run(&cache, 0..5), 0);
    assert_eq!(hits(&cache, 0..9), 5);
}

#[test]
fn a_run_writes_only_what_is_new() {
    let dir = tempdir().unwrap();
    assert_eq!(run(&open(&dir), 0..100), size(&dir));
    assert_eq!(run(&open(&dir), 0..100), 0);
    let cache = open(&dir);
    assert!((64..160).contains(&run(&cache, 0..101)));
    assert_eq!(cache.save(), 0);
    assert_eq!((hits(&cache, 0..200), hits(&open(&dir), 0..200)), (101, 101));
}

#[test]
fn another_identity_is_ignored_and_removed_once_old() {
    let dir = tempdir().unwrap();
    run(&open(&dir), 0..5);
    let old = segments(&dir).remove(0);
    let other = Cache::open(Some(dir.path()), b"two");
    assert_eq!(hits(&other, 0..5), 0);
    run(&other, 0..5);
    assert!(old.exists());
    File::options().append(true).open(&old).unwrap().set_modified(SystemTime::UNIX_EPOCH).unwrap();
    run(&other, 5..6);
    assert!(!old.exists());
}

#[test]
fn any_flipped_bit_or_truncation_is_a_miss_that_the_next_run_repairs() {
    let dir = tempdir().unwrap();
    run(&open(&dir), 0..3);
    let file = segments(&dir).remove(0);
    let intact = fs::read(&file).unwrap();
    for position in 0..intact.len() {
        let mut flipped = intact.clone();
        flipped[position] ^= 1 << (position % 8);
        for damaged in [&flipped[..], &intact[..position]] {
            segments(&dir).iter().for_each(|path| fs::remove_file(path).unwrap());
            fs::write(&file, damaged).unwrap();
            assert!(hits(&open(&dir), 0..3) < 3, "damage at byte {position} went unseen");
            run(&open(&dir), 0..3);
            assert_eq!(hits(&open(&dir), 0..3), 3);
        }
    }
}

#[test]
fn a_folder_that_cannot_be_written_keeps_records_in_memory() {
    let dir = tempdir().unwrap();
    // Permissions would not stop the superuser.
    fs::write(dir.path().join("records"), "").unwrap();
    let cache = open(&dir);
    assert_eq!(run(&cache, 0..5), 0);
    assert_eq!(hits(&cache, 0..5), 5);
    fs::remove_file(dir.path().join("records")).unwrap();
    assert!(cache.save() > 0);
}

#[test]
fn a_full_disk_fails_the_write() {
    let record = Cache::open(None, b"").insert(Key::of(6), words(6));
    assert!(segment::write(&mut [0; 100][..], 0, &mut [(Key::of(6), record, true)]).is_err());
}

#[test]
fn what_a_killed_writer_left_is_ignored_and_removed() {
    let dir = tempdir().unwrap();
    run(&open(&dir), 0..5);
    let file = segments(&dir).remove(0);
    let partial = file.with_extension("partial");
    fs::rename(file, &partial).unwrap();
    assert_eq!(hits(&open(&dir), 0..5), 0);
    run(&open(&dir), 0..5);
    assert!(!partial.exists());
}

#[test]
fn small_segments_merge_without_rewriting_the_large_one() {
    let dir = tempdir().unwrap();
    run(&open(&dir), 0..1000);
    let large = segments(&dir).remove(0);
    for n in 1000..1100 {
        run(&open(&dir), n..n + 1);
        assert!(segments(&dir).len() <= upkeep::MAX_SEGMENTS);
    }
    assert!(large.exists());
    assert_eq!(hits(&open(&dir), 0..1100), 1100);
}

#[test]
fn past_the_cap_unused_records_go_and_used_ones_stay() {
    let dir = tempdir().unwrap();
    let capped = || Cache { max_disk_bytes: 10_000, ..open(&dir) };
    run(&capped(), 0..10);
    let early = capped().get(Key::of(1_u64)).unwrap();
    for start in (10..500).step_by(10) {
        let cache = capped();
        assert_eq!(hits(&cache, 0..10), 10);
        run(&cache, start..start + 10);
        assert!(size(&dir) <= 10_000);
    }
    assert_eq!(hits(&capped(), 490..500), 10);
    assert_eq!(bytemuck::cast_slice::<u8, u64>(&early), words(1));
}

#[test]
fn sixteen_writers_share_one_folder_and_store_each_record_once() {
    let dir = tempdir().unwrap();
    // Caches share nothing but the folder, as processes do.
    let caches: Vec<_> = (0..16).map(|_| open(&dir)).collect();
    std::thread::scope(|scope| {
        for (cache, n) in caches.iter().zip(1..) {
            scope.spawn(move || {
                run(cache, 0..100);
                run(cache, n * 100..n * 100 + 50);
                run(cache, n * 100 + 50..n * 100 + 100);
                assert_eq!(hits(cache, n * 100..n * 100 + 100), 100);
            });
        }
    });
    for cache in &caches {
        cache.save();
    }
    assert_eq!(hits(&open(&dir), 0..1700), 1700);
    assert!(size(&dir) < run(&open(&tempdir().unwrap()), 0..1700) + 1000);
}

#[test]
fn without_a_folder_only_the_records_in_use_need_be_kept() {
    let cache = Cache::open(None, b"identity");
    let (held, dropped) = (Key([1; 2]), Key([2; 2]));
    let _record = cache.insert(held, vec![1]);
    cache.insert(dropped, vec![2]);
    cache.drop_unused();
    assert_eq!((cache.get(held).is_some(), cache.get(dropped).is_some()), (true, false));
}

#[test]
fn a_value_is_made_once_across_runs_and_a_failure_each_time() {
    let dir = tempfile::tempdir().unwrap();
    let (first, key) = (Cache::open(Some(dir.path()), b"a"), Key::of("key"));
    assert_eq!(first.value::<String, _>(key, || Err("failed")), Err("failed"));
    assert_eq!(first.value::<_, ()>(key, || Ok("made".to_owned())).unwrap(), "made");
    first.save();
    assert_eq!(Cache::open(Some(dir.path()), b"a").value::<String, _>(key, || Err(())).unwrap(), "made");
}

#[test]
fn records_that_come_during_a_save_are_kept_for_the_next() {
    let dir = tempdir().unwrap();
    let cache = open(&dir);
    std::thread::scope(|scope| {
        let filling = scope.spawn(|| (0..2000).for_each(|n: u64| _ = cache.insert(Key::of(n), words(n))));
        while !filling.is_finished() {
            cache.save();
        }
    });
    assert_eq!(hits(&cache, 0..2000), 2000);
    cache.save();
    assert_eq!(hits(&open(&dir), 0..2000), 2000);
}
