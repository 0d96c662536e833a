//! Ranges of first-parent commits.

use super::*;

const HISTORY: &str = r#"day() { export GIT_COMMITTER_DATE="2020-01-0$1T00:00:00Z"; }
    day 1; save one; day 2; save two; git checkout -q -b side; save aside; git checkout -q main
    day 3; save three; day 4; git merge -q --no-ff -m merge side; day 5; save five"#;

fn subjects(scratch: &Scratch, since: &str, until: &str) -> Result<String> {
    let repository = scratch.open();
    let commits = repository.first_parent_range(since, repository.resolve(until)?)?;
    Ok(commits.into_iter().map(|commit| commit.subject).collect::<Vec<_>>().join(" "))
}

#[test]
fn a_range_holds_the_first_parents_that_its_start_does_not() {
    let scratch = Scratch::new(HISTORY);
    assert_eq!(subjects(&scratch, "HEAD~2", "HEAD").unwrap(), "merge five");
    assert_eq!(subjects(&scratch, "side", "HEAD").unwrap(), "three merge five");
    assert_eq!(subjects(&scratch, "HEAD", "HEAD").unwrap(), "");
    assert_eq!(subjects(&scratch, "HEAD", "HEAD~2").unwrap(), "");
}

#[test]
fn a_range_can_start_at_a_date() {
    let scratch = Scratch::new(HISTORY);
    assert_eq!(subjects(&scratch, "2020-01-04", "HEAD").unwrap(), "merge five");
    assert_eq!(subjects(&scratch, "2020-01-04T12:00:00Z", "HEAD").unwrap(), "five");
    assert_eq!(subjects(&scratch, "2 weeks ago", "HEAD").unwrap(), "");
    assert!(refusal(subjects(&scratch, "v1.2", "HEAD")).contains("not a date"));
    let repository = scratch.open();
    let all = repository.first_parent_range("2019-01-01", repository.resolve("HEAD").unwrap()).unwrap();
    assert_eq!((all.len(), all[0].parent, all[1].parent, all[0].time), (5, None, Some(all[0].id), 1_577_836_800));
}

#[test]
fn a_range_past_a_shallow_boundary_is_refused() {
    let origin = Scratch::new(HISTORY);
    let clone = origin.cloned("--depth=2");
    assert_eq!(subjects(&clone, "HEAD~1", "HEAD").unwrap(), "five");
    assert_eq!(subjects(&clone, "2020-01-05", "HEAD").unwrap(), "five");
    clone.follow(subjects(&clone, "2020-01-03", "HEAD"));
    assert_eq!(subjects(&clone, "2020-01-03", "HEAD").unwrap(), "three merge five");
}
