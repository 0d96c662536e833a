//! `--help` and completions.

use insta::assert_snapshot;

use crate::support::Repo;

#[test]
fn every_command_has_an_example() {
    let repo = Repo::empty();
    let help = repo.ripple(&["--help"]).stdout;
    let listed = help.lines().skip_while(|line| *line != "Commands:").skip(1).take_while(|line| !line.is_empty());
    let names = listed.filter_map(|line| line.strip_prefix("  ")?.split(' ').next());
    let commands: Vec<_> = names.filter(|name| !["", "help"].contains(name)).collect();
    assert!(commands.contains(&"affected"), "{help}");
    for command in commands {
        let help = repo.ripple(&[command, "--help"]).stdout;
        assert!(help.split_once("\nExample").is_some_and(|it| it.1.contains(&format!("ripple {command}"))), "{help}");
    }
}

#[test]
fn the_help_of_the_ci_commands_reads_well() {
    let repo = Repo::empty();
    assert_snapshot!(["plan", "run", "audit"].map(|command| repo.ripple(&[command, "-h"]).stdout).join("\n"));
}

#[test]
#[cfg(unix)]
fn bash_completes_a_flag() {
    let repo = Repo::empty();
    repo.write("completions", repo.ripple(&["completions", "bash"]).stdout);
    let script =
        "source completions; COMP_WORDS=(ripple plan --out); COMP_CWORD=2; _ripple ripple --out plan; echo $COMPREPLY";
    assert_eq!(crate::support::Output::of(repo.command("bash").args(["-c", script])).stdout, "--out-dir\n");
}
