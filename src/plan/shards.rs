//! Splits a selection into shards of even duration, and cuts it to a time limit.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};

/// The most jobs that a GitHub matrix holds.
pub(crate) const MAX_SHARDS: usize = 256;
/// What a test is taken to last when no selected file has a timing.
const DEFAULT_SECONDS_PER_TEST: f64 = 0.1;
const MAX_TRADES: usize = 2000;

/// Seconds by repository path.
pub(crate) type Timings = BTreeMap<String, f64>;

#[derive(Clone, Copy, Debug)]
pub(crate) struct TestFile<'a> {
    pub path: &'a str,
    pub test_count: u32,
    /// Its place in the order of the selection, from 0.
    pub rank: usize,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Split {
    AtMost(usize),
    /// As few shards as stay within this many seconds. A longer file gets a shard to itself.
    Seconds(f64),
}

/// The files of one CI job.
#[derive(Clone, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Shard {
    /// From 1.
    pub index: usize,
    /// The likeliest to fail first.
    pub files: Vec<String>,
    /// An estimate of how long they take.
    pub seconds: f64,
    /// The suites that this job starts whole, as they cannot be given files. Their selected files are in `files`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub suites: Vec<String>,
    /// The suites whose types this job checks, with the compiler that their runner uses.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub type_checks: Vec<String>,
}

/// A file and its duration in milliseconds, which is never zero, so that no shard looks empty.
type Timed<'a> = (TestFile<'a>, u64);

/// Shards that hold each file once, the slowest first. None is empty.
pub(crate) fn split(files: &[TestFile], timings: &Timings, split: Split) -> Vec<Shard> {
    let mut timed = with_durations(files, timings);
    timed.sort_by_key(|&(file, duration)| (Reverse(duration), file.path));
    let mut groups = match split {
        Split::AtMost(count) => balance(&timed, count.clamp(1, MAX_SHARDS)),
        Split::Seconds(seconds) => within(&timed, milliseconds(seconds)).unwrap_or_else(|| balance(&timed, MAX_SHARDS)),
    };
    groups.sort_by_key(|group| Reverse(total(group)));
    let shard = |(mut group, index): (Vec<Timed>, usize)| {
        group.sort_by_key(|(file, _)| file.rank);
        let files = group.iter().map(|(file, _)| file.path.to_owned()).collect();
        Shard { index, files, seconds: total(&group) as f64 / 1000.0, ..Shard::default() }
    };
    groups.into_iter().zip(1..).map(shard).collect()
}

/// The first files by rank that together fit in `seconds`, and the rest, both in path order.
pub(crate) fn cut<'a>(
    files: &[TestFile<'a>],
    timings: &Timings,
    seconds: f64,
) -> (Vec<TestFile<'a>>, Vec<TestFile<'a>>) {
    let mut timed = with_durations(files, timings);
    timed.sort_by_key(|&(file, _)| file.rank);
    let (mut kept, mut not_run) = (Vec::new(), Vec::new());
    let mut left = milliseconds(seconds);
    for (file, duration) in timed {
        if duration <= left {
            left -= duration;
            kept.push(file);
        } else {
            not_run.push(file);
        }
    }
    kept.sort_by_key(|file| file.path);
    not_run.sort_by_key(|file| file.path);
    (kept, not_run)
}

/// The seconds of each file: its timing, or its test count at the mean pace of the files that have one.
pub(crate) fn estimate(files: &[TestFile], timings: &Timings) -> Vec<f64> {
    let tests = |file: &TestFile| f64::from(file.test_count.max(1));
    let measured = files.iter().filter_map(|file| Some((timings.get(file.path)?, tests(file))));
    let (seconds, count) = measured.fold((0.0, 0.0), |sum, (seconds, tests)| (sum.0 + seconds, sum.1 + tests));
    let pace = if seconds > 0.0 { seconds / count } else { DEFAULT_SECONDS_PER_TEST };
    files.iter().map(|file| timings.get(file.path).copied().unwrap_or(pace * tests(file))).collect()
}

fn with_durations<'a>(files: &[TestFile<'a>], timings: &Timings) -> Vec<Timed<'a>> {
    files.iter().zip(estimate(files, timings)).map(|(&file, seconds)| (file, milliseconds(seconds).max(1))).collect()
}

/// Saturates at 49 days, so that no sum overflows.
fn milliseconds(seconds: f64) -> u64 {
    u64::from((seconds * 1000.0).round() as u32)
}

fn total(group: &[Timed]) -> u64 {
    group.iter().map(|(_, duration)| duration).sum()
}

/// The fewest groups found that stay within `limit`, or `None` if that takes too many.
fn within<'a>(longest_first: &[Timed<'a>], limit: u64) -> Option<Vec<Vec<Timed<'a>>>> {
    let (long, rest) = longest_first.split_at(longest_first.partition_point(|&(_, duration)| duration > limit));
    let counts: Vec<_> = (1..=MAX_SHARDS.checked_sub(long.len())?).collect();
    let too_few = |&count: &usize| balance(rest, count).iter().any(|group| total(group) > limit);
    let count = *counts.get(counts.partition_point(too_few))?;
    Some(long.iter().map(|&file| vec![file]).chain(balance(rest, count)).collect())
}

/// Gives each file to the quickest group so far, then trades files away from the slowest while that helps.
fn balance<'a>(longest_first: &[Timed<'a>], count: usize) -> Vec<Vec<Timed<'a>>> {
    let Some(&(_, longest)) = longest_first.first() else { return Vec::new() };
    let mut groups = vec![Vec::new(); count.min(longest_first.len())];
    let mut quickest: BinaryHeap<_> = (0..groups.len()).map(|group| Reverse((0, group))).collect();
    for &file in longest_first {
        if let Some(mut top) = quickest.peek_mut() {
            let Reverse((load, group)) = &mut *top;
            *load += file.1;
            groups[*group].push(file);
        }
    }
    let floor = longest.max(total(longest_first).div_ceil(groups.len() as u64));
    for _ in 0..MAX_TRADES {
        if !relieve_slowest(&mut groups, floor + floor / 1000) {
            break;
        }
    }
    groups
}

/// Makes the move or swap that shortens the slowest group most. False if it is within `good_enough`, or none does.
fn relieve_slowest(groups: &mut [Vec<Timed>], good_enough: u64) -> bool {
    let loads: Vec<_> = groups.iter().map(|group| total(group)).collect();
    let Some(slowest) = (0..groups.len()).max_by_key(|&group| loads[group]).filter(|&group| loads[group] > good_enough)
    else {
        return false;
    };
    let mut best = (loads[slowest], None);
    for (other, group) in groups.iter().enumerate().filter(|&(other, _)| other != slowest) {
        let returns = group.iter().enumerate().map(|(taken, file)| (Some(taken), file.1)).chain([(None, 0)]);
        for (taken, gained) in returns {
            for (given, &(_, lost)) in groups[slowest].iter().enumerate() {
                let worse = (loads[slowest] + gained - lost).max(loads[other] + lost - gained);
                if worse < best.0 {
                    best = (worse, Some((other, given, taken)));
                }
            }
        }
    }
    let Some((other, given, taken)) = best.1 else { return false };
    let given = groups[slowest].swap_remove(given);
    let taken = taken.map(|taken| groups[other].swap_remove(taken));
    groups[slowest].extend(taken);
    groups[other].push(given);
    true
}

#[cfg(test)]
mod tests {
    use super::*;

    fn timings(seconds: impl IntoIterator<Item = f64>) -> Timings {
        seconds.into_iter().enumerate().map(|(index, seconds)| (format!("{index:04}"), seconds)).collect()
    }

    fn files(timings: &Timings) -> Vec<TestFile<'_>> {
        timings.keys().map(|path| TestFile { path, test_count: 1, rank: 0 }).collect()
    }

    /// Checks that the shards hold each file once and that none is empty.
    fn checked(timings: &Timings, how: Split) -> Vec<Shard> {
        let shards = split(&files(timings), timings, how);
        let mut held: Vec<_> = shards.iter().flat_map(|shard| &shard.files).collect();
        held.sort();
        assert!(held.into_iter().eq(timings.keys()));
        assert!(shards.iter().zip(1..).all(|(shard, index)| shard.index == index && !shard.files.is_empty()));
        shards
    }

    #[test]
    fn the_slowest_shard_of_a_skewed_list_is_within_a_tenth_of_the_lower_bound() {
        for seed in 0..20 {
            let mut random = fastrand::Rng::with_seed(seed);
            let skew = 2.0 + seed as f64;
            let timings = timings((0..700).map(|_| 0.02 + 90.0 * random.f64().powf(skew)));
            let longest = timings.values().copied().fold(0.0, f64::max);
            for count in [2, 3, 8, 16, 40, 100, 256] {
                let bound = longest.max(timings.values().sum::<f64>() / count as f64);
                let shards = checked(&timings, Split::AtMost(count));
                assert!(shards.len() == count && shards[0].seconds <= bound * 1.1, "seed {seed}, {count} shards");
            }
        }
    }

    #[test]
    fn the_slowest_shard_of_a_short_list_is_within_a_tenth_of_an_exhaustive_search() {
        for seed in 0..300 {
            let mut random = fastrand::Rng::with_seed(seed);
            let seconds: Vec<_> = (0..7).map(|_| random.u32(3..12)).collect();
            let slowest = |assignment: usize| {
                let mut loads = [0; 3];
                (0..).zip(&seconds).for_each(|(file, time)| loads[assignment / 3_usize.pow(file) % 3] += time);
                loads.into_iter().max().unwrap()
            };
            let best = (0..3_usize.pow(7)).map(slowest).min().unwrap();
            let shards = checked(&timings(seconds.iter().map(|&time| time.into())), Split::AtMost(3));
            assert!(shards[0].seconds <= f64::from(best) * 1.1, "{seconds:?}");
        }
    }

    #[test]
    fn there_are_no_more_shards_than_files_or_than_a_matrix_holds() {
        assert_eq!(checked(&timings([]), Split::AtMost(4)), []);
        assert_eq!(checked(&timings([]), Split::Seconds(4.0)), []);
        assert_eq!(checked(&timings([0.0; 3]), Split::AtMost(8)).len(), 3);
        for how in [Split::AtMost(1000), Split::Seconds(1.0), Split::Seconds(0.5)] {
            assert_eq!(checked(&timings([1.0; 600]), how).len(), MAX_SHARDS);
        }
    }

    #[test]
    fn a_time_limit_takes_the_fewest_shards_and_gives_a_longer_file_its_own() {
        let shards = checked(&timings([50.0, 3.0, 3.0, 2.0, 2.0, 2.0]), Split::Seconds(6.0));
        assert_eq!(shards.iter().map(|shard| shard.seconds).collect::<Vec<_>>(), [50.0, 6.0, 6.0]);
    }

    #[test]
    fn a_file_without_a_timing_goes_at_the_pace_of_the_others() {
        let files = [("0000", 4), ("new", 10), ("empty", 0)];
        let files = files.map(|(path, test_count)| TestFile { path, test_count, rank: 0 });
        assert_eq!(estimate(&files, &timings([2.0])), [2.0, 5.0, 0.5]);
        assert_eq!(estimate(&files, &timings([])), [0.4, 1.0, 0.1]);
    }

    #[test]
    fn the_cut_keeps_the_first_files_that_fit_and_a_shard_is_in_order() {
        let timings = timings([1.0, 4.0, 9.0, 5.0, 1.0]);
        let ranks = files(&timings).into_iter().zip([9, 2, 3, 1, 4]);
        let files: Vec<_> = ranks.map(|(file, rank)| TestFile { rank, ..file }).collect();
        let (kept, not_run) = cut(&files, &timings, 10.0);
        assert_eq!(not_run.iter().map(|file| file.path).collect::<Vec<_>>(), ["0000", "0002"]);
        assert_eq!(split(&kept, &timings, Split::AtMost(1))[0].files, ["0003", "0001", "0004"]);
    }
}
