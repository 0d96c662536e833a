//! The tarballs of `packaging/npm`, installed in a project as a user would.

use crate::shop::{NODE, edit_total, logging, shop};
use crate::support::Output;

#[test]
fn npx_starts_the_packed_binary_and_passes_on_its_status() {
    let repo = shop(&NODE);
    let succeed = |program: &str, args: &[&str]| {
        let output = Output::of(repo.command(program).env("npm_config_cache", repo.path("../npm")).args(args));
        assert_eq!(output.status, Some(0), "{output}");
        output.stdout
    };
    let platform = succeed("node", &["--print", "`${process.platform}-${process.arch}`"]);
    let binary = format!("../ripple-{}", platform.trim());
    // Debug information would only make packing slow.
    succeed("strip", &["-o", &binary, env!("CARGO_BIN_EXE_ripple")]);
    repo.write("../ripple-win32-ia32.exe", "for another machine");
    let pack = concat!(env!("CARGO_MANIFEST_DIR"), "/packaging/npm/pack.mjs");
    let packed = succeed("node", &[pack, "--scope", "@example", "--out", "..", &binary, "../ripple-win32-ia32.exe"]);
    let [ours, _, launcher] = packed.lines().collect::<Vec<_>>()[..] else { panic!("{packed}") };
    let install = |tarball| succeed("npm", &["install", "--offline", "--no-save", "--no-audit", launcher, tarball]);
    let npx = |command| logging(&repo, repo.command("npx").args(["--offline", "--no", "ripple", command]));

    install(launcher);
    let (output, _) = npx("affected");
    assert!(output.status == Some(2) && output.stderr.contains("is not installed"), "{output}");

    install(ours);
    edit_total(&repo, "a - b");
    assert_eq!(npx("affected").0.stdout, "src/[id].test.js\nsrc/total.test.js\n");
    let (output, ran) = npx("run");
    assert_eq!((output.status, &*ran), (Some(1), "[id] total"), "{output}");
}
