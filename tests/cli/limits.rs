//! Input past a limit widens the answer or is refused by name, and hostile input within one is analyzed.

use crate::support::{Output, Repo};

/// The answer for a commit that turns each `VERSION` in `files` from 1 to 2. Only `a.test.ts` uses `a.ts`.
fn affected(files: &[(&str, &str)]) -> Output {
    let repo = Repo::empty();
    repo.write("a.test.ts", "import * as a from './a';\ntest('a', () => a);\n");
    repo.write("b.test.ts", "test('b', () => 1);\n");
    repo.write("a.ts", "");
    for version in ["1", "2"] {
        files.iter().for_each(|(path, text)| repo.write(path, text.replace("VERSION", version)));
        repo.commit(version);
    }
    Output::of(capped(&repo).args(["affected", "--base", "HEAD~1", "--head", "HEAD"]))
}

/// ripple as on a machine with 64 cores and, where that can be enforced, 2 GiB of address space.
fn capped(repo: &Repo) -> std::process::Command {
    let mut command = repo.ripple_command();
    command.env("RAYON_NUM_THREADS", "64");
    #[cfg(target_os = "linux")]
    // SAFETY: only a system call runs between the fork and the exec.
    unsafe {
        let limit = libc::rlimit { rlim_cur: 2 << 30, rlim_max: 2 << 30 };
        std::os::unix::process::CommandExt::pre_exec(&mut command, move || {
            match libc::setrlimit(libc::RLIMIT_AS, &limit) {
                0 => Ok(()),
                _ => Err(std::io::Error::last_os_error()),
            }
        });
    }
    command
}

#[track_caller]
fn assert_runs_everything(path: &str, text: &str, why: &str) {
    let output = affected(&[(path, text)]);
    assert_eq!((output.status, &*output.stdout), (Some(0), "a.test.ts\nb.test.ts\n"), "{output}");
    assert!(output.stderr.contains(path) && output.stderr.contains(why), "{output}");
}

fn lines(count: usize, line: impl Fn(usize) -> String) -> String {
    (0..count).map(line).collect::<Vec<_>>().join("\n")
}

#[test]
fn a_module_past_a_limit_counts_as_not_parsing() {
    for (text, why) in [
        (" ".repeat(11 << 20), "larger than"),
        ("[".repeat(200_000), "nested deeper"),
        (format!("a{}", ".b".repeat(100_000)), "nested deeper"),
        ("a<".repeat(3_000), "limit"),
    ] {
        assert_runs_everything("a.ts", &format!("VERSION;{text}"), why);
    }
}

#[test]
fn hostile_modules_within_the_limits_are_analyzed() {
    let nested =
        |open: &str, close: &str| format!("export const x = {}VERSION{};", open.repeat(500), close.repeat(500));
    for source in [
        nested("[", "]"),
        nested("{ a: ", "}"),
        nested("(() => ", ")()"),
        nested("class { static a = ", "}"),
        format!("let a = 1; export const x = VERSION{};", " + a".repeat(20_000)),
        format!("export const x = [VERSION{}];", ", 1".repeat(50_000)),
        lines(3_000, |n| format!("var a{n} = a{};", (n + 1) % 3_000)) + "export const x = a0.b(VERSION);",
        lines(3_000, |n| format!("function f{n}() {{ return f{}(); }}", n + 1))
            + "function f3000() { return VERSION; } export const x = f0();",
        lines(200, |n| format!("class C{n} extends C{} {{ m() {{ return VERSION; }} }}", (n + 1) % 200))
            + "export const x = new C0().m() + C0.absent;",
    ] {
        let output = affected(&[("a.ts", &source)]);
        assert_eq!((output.status, &*output.stdout), (Some(0), "a.test.ts\n"), "{source:.60}\n{output}");
    }
}

#[test]
fn an_edit_to_bytes_that_are_not_utf_8_is_a_change() {
    let repo = Repo::empty();
    repo.write("a.test.ts", "import { a } from './a';\ntest('a', () => a);\n");
    repo.write("a.ts", b"export const a = '\xE9';\n");
    repo.commit("base");
    repo.write("a.ts", b"export const a = '\xE8';\n");
    assert_eq!(repo.ripple(&["affected"]).stdout, "a.test.ts\n");
}

#[test]
fn a_lockfile_past_a_limit_runs_everything() {
    let aliases = lines(30, |n| format!("  a{}: &a{0} {{ dependencies: [*a{n}, *a{n}, *a{n}] }}", n + 1));
    for (path, text, why) in [
        ("yarn.lock", format!("# VERSION{}", " ".repeat(65 << 20)), "larger than"),
        ("package-lock.json", format!("[VERSION{}]", ",0".repeat(1_100_000)), "more than"),
        ("package-lock.json", format!(r#"{{ "packages": {{ "{}VERSION": {{}} }} }}"#, "a/".repeat(600)), "a path of"),
        ("bun.lock", format!("{}VERSION", "[".repeat(100_000)), "deeper than"),
        ("pnpm-lock.yaml", format!("lockfileVersion: '9.0'\nx:\n  a0: &a0 [VERSION]\n{aliases}"), "unreadable"),
    ] {
        assert_runs_everything(path, &text, why);
    }
}

#[test]
fn settings_past_a_limit_are_refused_by_name() {
    let huge = format!("{{ \"$schema\": \"VERSION\" }}{}", " ".repeat(5 << 20));
    for path in ["ripple.jsonc", "package.json", "tsconfig.json", "pnpm-workspace.yaml"] {
        affected(&[(path, &huge), ("a.ts", "VERSION")]).assert_refused(&format!("{path} is larger"));
    }
    affected(&[("ripple.jsonc", &"[".repeat(100_000))]).assert_refused("ripple.jsonc:1: it is nested");
}

#[test]
fn a_report_past_a_limit_is_refused_by_name() {
    let repo = Repo::empty();
    repo.commit("base");
    repo.write("../deep.xml", "<testsuite>".repeat(100_000));
    std::fs::File::create(repo.path("../huge.xml")).unwrap().set_len(600 << 20).unwrap();
    repo.write("../many.xml", format!("<testsuite>{}", "<a/>".repeat(2_000_000)));
    for (report, why) in [("../many.xml", "it has over"), ("../deep.xml", "it nests"), ("../huge.xml", "it is larger")]
    {
        let output = Output::of(capped(&repo).args(["plan", "--base", "HEAD", "--shards", "2", "--timings", report]));
        output.assert_refused(&format!("{report}: {why}"));
    }
}
