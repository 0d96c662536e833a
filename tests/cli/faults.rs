//! Whatever happens to the cache or the process, the answer is the right one or there is none.

#![cfg(unix)]

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::Instant;

use crate::support::{Case, Output, Repo};

const AFFECTED: [&str; 5] = ["affected", "--base", "HEAD~1", "--head", "HEAD"];
const ANSWER: &str = "a.test.ts\n";

fn repo() -> Repo {
    Case::parse(
        "
-- base: m.ts --
export function a() { return 1; }
export function b() { return 1; }
-- base: a.test.ts --
import { a } from './m';
test('a', () => a());
-- base: b.test.ts --
import { b } from './m';
test('b', () => b());
-- head: m.ts --
export function a() { return 2; }
export function b() { return 1; }
",
    )
    .repo()
}

#[track_caller]
fn assert_answers(command: &mut Command) {
    let output = Output::of(command.args(AFFECTED));
    assert_eq!((output.status, &*output.stdout), (Some(0), ANSWER), "{output}");
}

fn cache_files(repo: &Repo, extension: &str) -> Vec<PathBuf> {
    let paths = fs::read_dir(repo.path(".git/ripple/records")).unwrap().map(|entry| entry.unwrap().path());
    paths.filter(|path| path.extension().is_some_and(|it| it == extension)).collect()
}

/// Fills the cache, and gives its one segment.
fn warm(repo: &Repo) -> (PathBuf, Vec<u8>) {
    assert_answers(&mut repo.ripple_command());
    let [segment] = cache_files(repo, "segment").try_into().unwrap();
    let bytes = fs::read(&segment).unwrap();
    (segment, bytes)
}

fn parsed_files(repo: &Repo) -> u64 {
    repo.ripple(&["stats", "--json"]).json()["cache"]["parsedFiles"].as_u64().unwrap()
}

#[test]
fn a_truncated_or_bit_flipped_cache_is_repaired() {
    let repo = repo();
    let (segment, intact) = warm(&repo);
    let mut random = fastrand::Rng::with_seed(1);
    for round in 0..40 {
        let mut bytes = intact.clone();
        let at = random.usize(..bytes.len());
        if round % 4 == 0 {
            bytes.truncate(at * usize::from(round > 0))
        } else {
            bytes[at] ^= 1 << random.u8(..8)
        }
        cache_files(&repo, "segment").iter().for_each(|path| fs::remove_file(path).unwrap());
        fs::write(&segment, bytes).unwrap();
        assert_answers(&mut repo.ripple_command());
    }
    assert_eq!(parsed_files(&repo), 0);
}

#[test]
fn the_cache_of_another_version_is_not_read() {
    let repo = repo();
    let (segment, mut bytes) = warm(&repo);
    // A segment starts with the identity of the build that wrote it.
    bytes[0] ^= 1;
    fs::write(segment, bytes).unwrap();
    assert_eq!(parsed_files(&repo), 3);
    assert_answers(&mut repo.ripple_command());
}

#[test]
fn a_cache_that_cannot_be_written_costs_only_time() {
    let repo = repo();
    repo.write("../file", "");
    assert_answers(repo.ripple_command().args(["--cache-dir", "../file/cache"]));

    warm(&repo);
    repo.replace("m.ts", "return 1", "return 3");
    let set_mode = |mode| fs::set_permissions(repo.path(".git/ripple/records"), fs::Permissions::from_mode(mode));
    set_mode(0o555).unwrap();
    let mut command = repo.ripple_command();
    #[cfg(target_os = "linux")]
    // SAFETY: one system call. It takes from root the right to ignore modes, and fails harmlessly for other users.
    unsafe {
        const CAP_DAC_OVERRIDE: libc::c_ulong = 1;
        command.pre_exec(|| {
            libc::prctl(libc::PR_CAPBSET_DROP, CAP_DAC_OVERRIDE, 0, 0, 0);
            Ok(())
        });
    }
    let output = Output::of(command.args(["affected", "--base", "HEAD"]));
    set_mode(0o755).unwrap();
    assert_eq!((output.status, &*output.stdout), (Some(0), "b.test.ts\n"), "{output}");
    assert_eq!(cache_files(&repo, "segment").len(), 1);
}

/// ripple, unable to write a file past `bytes`. Such a write fails, as on a full disk, or else kills it on the spot.
fn with_room_for(repo: &Repo, bytes: u64, kills: bool) -> Command {
    let mut command = repo.ripple_command();
    // SAFETY: only system calls run between the fork and the exec.
    unsafe {
        command.pre_exec(move || {
            libc::signal(libc::SIGXFSZ, if kills { libc::SIG_DFL } else { libc::SIG_IGN });
            libc::setrlimit(libc::RLIMIT_CORE, &libc::rlimit { rlim_cur: 0, rlim_max: 0 });
            libc::setrlimit(libc::RLIMIT_FSIZE, &libc::rlimit { rlim_cur: bytes, rlim_max: bytes });
            Ok(())
        });
    }
    command
}

#[test]
fn a_full_disk_leaves_no_part_of_a_segment() {
    let repo = repo();
    for room in [0, 100] {
        assert_answers(&mut with_room_for(&repo, room, false));
        assert_eq!([cache_files(&repo, "segment"), cache_files(&repo, "partial")].concat(), [] as [PathBuf; 0]);
    }
}

#[test]
fn a_full_disk_leaves_no_part_of_a_file_that_was_asked_for() {
    let repo = repo();
    for line in ["init", "replay --since HEAD~1 --html page.html", "replay --since HEAD~1 --out lines.jsonl"] {
        let output = Output::of(with_room_for(&repo, 100, false).args(line.split(' ')));
        assert!(
            output.status == Some(2) && output.stderr.contains("on its disk") | output.stderr.contains("with room"),
            "{output}"
        );
        assert_eq!(repo.git(&["status", "--porcelain"]), "", "{line}");
    }
}

#[cfg(target_os = "linux")]
#[test]
fn running_out_of_memory_gives_no_answer() {
    let repo = repo();
    repo.write("m.ts", format!("export const a = () => [{}];", "[b,b],".repeat(1_000_000)));
    let runs_out = |mebibytes: u64| {
        let mut shell = repo.command("sh");
        let line = format!("ulimit -c 0; ulimit -v {}; exec \"$0\" affected --no-cache", mebibytes << 10);
        let output = Output::of(shell.args(["-c", &line, env!("CARGO_BIN_EXE_ripple")]));
        assert!(output.status == Some(0) || output.status == Some(2) && output.stdout.is_empty(), "{output}");
        output.stderr.contains("ran out of memory")
    };
    assert!((200..1000).step_by(50).any(runs_out), "no limit was too small, which proves nothing");
}

#[test]
fn a_warm_run_equals_a_cold_one_after_each_edit_of_settings() {
    let (repo, mut answers) = (repo(), Vec::new());
    repo.write("by-name.test.ts", "import { b } from 'lib'; test('b', () => b());");
    repo.write("package.json", r#"{ "devDependencies": { "lib": "1", "vitest": "4" } }"#);
    repo.write("tests/plain.ts", "import { b } from '../m';");
    for (path, text) in [
        ("tsconfig.json", r#"{ "extends": "./base.json" }"#),
        ("base.json", r#"{ "compilerOptions": { "paths": { "lib": ["./m.ts"] } } }"#),
        ("tests/plain.ts", "import { b } from '../m';\ntest('b', () => b());"),
        ("base.json", "{}"),
        ("vitest.config.ts", "export default { resolve: { alias: { lib: '/m.ts' } }, test: { include: ['by-*'] } };"),
        ("ripple.jsonc", r#"{ "tests": { "unit": ["a.test.ts"] } }"#),
    ] {
        repo.write(path, text);
        repo.commit(path);
        let answer = |flags: &[&str]| {
            repo.ripple(&[&["affected", "--json", "--base=HEAD~1", "--edit=m.ts:2"], flags].concat()).json()
        };
        assert_eq!(answer(&[]), answer(&["--no-cache"]), "{path}");
        answers.push(answer(&[])["tests"].to_string());
    }
    answers.dedup();
    assert!(answers.len() > 3, "the settings alter too little to prove anything: {answers:?}");
}

#[test]
fn what_a_run_leaves_when_killed_in_a_cache_write_is_swept() {
    let repo = repo();
    assert_eq!(Output::of(with_room_for(&repo, 100, true).args(AFFECTED)).status, None);
    assert_eq!(cache_files(&repo, "partial").len(), 1);
    warm(&repo);
    assert_eq!(cache_files(&repo, "partial").len(), 0);
}

#[test]
fn sixteen_runs_share_a_cold_cache() {
    let repo = repo();
    std::thread::scope(|scope| {
        for _ in 0..16 {
            scope.spawn(|| assert_answers(&mut repo.ripple_command()));
        }
    });
    assert_eq!(parsed_files(&repo), 0);
}

#[test]
fn a_spent_budget_gives_no_answer() {
    let repo = repo();
    repo.ripple(&[&AFFECTED[..], &["--budget", "0"]].concat()).assert_refused("budget");
    // Whichever of the two comes first, the other does not happen.
    for milliseconds in 0..10 {
        let budget = (f64::from(1 << milliseconds) / 1000.0).to_string();
        let output = repo.ripple(&[&AFFECTED[..], &["--no-cache", "--budget", &budget]].concat());
        assert!(matches!((output.status, &*output.stdout), (Some(0), ANSWER) | (Some(2), "")), "{output}");
    }
}

#[test]
fn a_closed_pipe_ends_the_program_quietly() {
    let repo = repo();
    let closed = || Stdio::from(std::io::pipe().unwrap().1);
    let output = Output::of(repo.ripple_command().args(AFFECTED).stdout(closed()));
    assert!(output.status == Some(0) && !output.stderr.contains("error"), "{output}");
    assert_answers(repo.ripple_command().stderr(closed()));
}

#[test]
#[cfg(target_os = "linux")]
fn an_answer_that_cannot_be_written_is_no_answer() {
    let full = fs::File::options().write(true).open("/dev/full").unwrap();
    assert_eq!(Output::of(repo().ripple_command().args(AFFECTED).stdout(full)).status, Some(2));
}

const PLAN: [&str; 5] = ["plan", "--base", "HEAD~1", "--out-dir", "../out"];

/// The files of a plan that are there, by name.
fn saved_plan(repo: &Repo) -> [Option<String>; 2] {
    ["plan.json", "unit.txt"].map(|name| fs::read_to_string(repo.path("../out").join(name)).ok())
}

/// Plans for a change to `b` and then for the one to `a`, and gives what each saved.
fn two_plans(repo: &Repo) -> [[Option<String>; 2]; 2] {
    repo.git(&["switch", "--quiet", "--create", "other"]);
    repo.replace("m.ts", "return 1", "return 3");
    repo.commit("edit b");
    ["other", "main"].map(|branch| {
        repo.git(&["switch", "--quiet", branch]);
        assert_eq!(repo.ripple(&PLAN).status, Some(0));
        saved_plan(repo)
    })
}

fn restore(repo: &Repo, plan: &[Option<String>; 2]) {
    for (name, text) in ["plan.json", "unit.txt"].iter().zip(plan) {
        repo.write(&format!("../out/{name}"), text.as_ref().unwrap());
    }
}

#[test]
fn a_plan_that_fails_or_is_killed_while_it_is_written_leaves_none() {
    let repo = repo();
    let [old, _] = two_plans(&repo);
    for (room, kills) in [(0, true), (5, true), (50, true), (0, false), (5, false), (50, false)] {
        restore(&repo, &old);
        let output = Output::of(with_room_for(&repo, room, kills).args(PLAN));
        assert_eq!((output.status, &*output.stdout), ((!kills).then_some(2), ""), "{output}");
        let [plan, list] = saved_plan(&repo);
        assert_eq!(plan, None);
        assert!(list.is_none_or(|list| kills && list == ANSWER));
    }
    restore(&repo, &old);
    repo.ripple(&[&PLAN[..], &["--budget", "0"]].concat()).assert_refused("budget");
    assert_eq!(saved_plan(&repo), [None, None]);
}

#[test]
fn a_kill_at_any_moment_leaves_a_whole_plan_or_none_and_a_usable_cache() {
    let repo = repo();
    let [old, new] = two_plans(&repo);
    let start = || {
        restore(&repo, &old);
        fs::remove_dir_all(repo.path(".git/ripple")).unwrap();
        repo.ripple_command().args(PLAN).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap()
    };
    // The duration only spreads the kills over a run.
    let began = Instant::now();
    start().wait().unwrap();
    let duration = began.elapsed();
    for moment in 0..30 {
        let mut run = start();
        std::thread::sleep(duration * moment / 25);
        run.kill().unwrap();
        run.wait().unwrap();
        let left = saved_plan(&repo);
        assert!(left[0].is_none() || left == old || left == new, "{left:?}");
        assert_answers(&mut repo.ripple_command());
    }
}
