//! What holds for any change, checked on generated ones.

use std::collections::{BTreeMap, BTreeSet};

use fastrand::Rng;
use serde_json::Value;

use super::{items, json, texts};
use crate::support::Repo;

const SEEDS: u64 = 40;
const MODULES: usize = 4;

type Files = BTreeMap<String, String>;

/// A few lines that use the imported `f`.
fn block(rng: &mut Rng) -> String {
    let (name, value) = (rng.u32(..), rng.u8(..3));
    match rng.u8(..8) {
        0 => format!("/** Doc. */\nexport function g{name}() {{\n  f({value});\n  own();\n}}\n"),
        1 => format!(
            "export class C{name} {{\n  m() {{\n    return {value};\n  }}\n\n  n() {{ return this.m(); }}\n}}\n"
        ),
        2 => format!("export interface T{name} {{\n  a: {value};\n}}\n"),
        3 => format!("const a{name} = {value}; const b{name} = f;\r\n"),
        4 => format!("// A comment, é {value}.\n\n"),
        5 => format!("import 'package-{value}';\n"),
        6 => format!("f({value});\n"),
        _ => "\n".to_owned(),
    }
}

fn project(rng: &mut Rng) -> Files {
    let mut files = Files::from([("notes.txt".to_owned(), "0\n1\n2\n1\n0".to_owned())]);
    for index in 0..MODULES {
        let blocks: String = (0..rng.u8(..6)).map(|_| block(rng)).collect();
        let start = format!("import {{ own as f }} from '@/m{}';\n", rng.usize(..MODULES));
        files.insert(
            format!("src/m{index}.ts"),
            format!("{start}{blocks}export function own() {{\n  return f(1);\n}}\n"),
        );
        files.insert(
            format!("m{index}.test.ts"),
            format!("import {{ own }} from './src/m{index}';\ntest('m', () => own(1));\n"),
        );
    }
    files
}

fn mutate(files: &mut Files, rng: &mut Rng) {
    let path = files.keys().nth(rng.usize(..files.len())).unwrap().clone();
    let text = files.remove(&path).unwrap();
    let mut lines: Vec<_> = text.split_inclusive('\n').map(str::to_owned).collect();
    let at = rng.usize(..=lines.len());
    match rng.u8(..16) {
        0 => return,
        1 => return drop(files.insert(path.replacen('m', "moved/m", 1), text)),
        2 => drop(files.insert(format!("src/new{}.ts", rng.u8(..)), block(rng) + &block(rng))),
        3 => drop(files.insert(".nvmrc".to_owned(), "24".to_owned())),
        4 => drop(lines.drain(at..lines.len().min(at + 3))),
        5 => lines.insert(at, block(rng)),
        6..10 => lines.push(block(rng) + &block(rng)),
        _ => lines.iter_mut().filter(|_| rng.bool()).for_each(|line| *line = line.replace('1', "2")),
    }
    files.insert(path, lines.concat());
}

/// The base after every fragment's patch, which fails if a line is in no fragment or in two.
fn patched(base: &Files, report: &Value) -> Files {
    let mut files = base.clone();
    for change in items(report, "changes") {
        let path = change["path"].as_str().unwrap();
        let old = files.remove(change["oldPath"].as_str().unwrap_or(path)).unwrap_or_default();
        let (old, mut new, mut next): (Vec<_>, Vec<&str>, _) = (old.split_inclusive('\n').collect(), Vec::new(), 0);
        let fragments: Vec<_> = items(report, "fragments").filter(|fragment| fragment["path"] == path).collect();
        let patches: Vec<_> = fragments.iter().map(|it| it["patch"].as_str().unwrap()).collect();
        for (fragment, patch) in fragments.iter().zip(patches) {
            let start = |side: &str| fragment[side]["start"].as_u64().unwrap() as usize - 1;
            new.extend(&old[next..start("old")]);
            next = start("old");
            assert_eq!(new.len(), start("new"));
            for line in patch.split("\n\\ No newline at end of file\n").flat_map(|part| part.split_inclusive('\n')) {
                match line.split_at(1) {
                    ("+", added) => new.push(added),
                    (_, removed) => {
                        assert_eq!(old[next], removed);
                        next += 1;
                    }
                }
            }
        }
        new.extend(&old[next..]);
        if change["status"] != "deleted" {
            files.insert(path.to_owned(), new.concat());
        }
    }
    files
}

#[test]
fn no_edit_and_no_test_is_lost_and_ids_do_not_depend_on_the_graph() {
    let mut regrouped = 0;
    for seed in 0..SEEDS {
        let (mut rng, repo) = (Rng::with_seed(seed), Repo::empty());
        let base = project(&mut rng);
        base.iter().for_each(|(path, text)| repo.write(path, text));
        repo.commit("base");
        let mut head = base.clone();
        (0..rng.u8(1..8)).for_each(|_| mutate(&mut head, &mut rng));
        base.keys().for_each(|path| repo.remove(path));
        head.iter().for_each(|(path, text)| repo.write(path, text));

        // Only with the alias do the modules refer to each other.
        repo.write("../linked.jsonc", r#"{ "pathAliases": { "@/": "src/" } }"#);
        let linked = ["--config", "../linked.jsonc"];
        let (most_units, most_lines) = (rng.u8(1..4).to_string(), rng.u8(1..20).to_string());
        let bounded = [&linked[..], &["--max-units", &most_units, "--max-lines", &most_lines]].concat();
        let reports = [(&[][..], &[][..]), (&linked, &linked), (&linked, &bounded)].map(|(config, args)| {
            let report = json(&repo, "units", args);
            assert_eq!(patched(&base, &report), head, "seed {seed}");
            let in_units = |field| items(&report, "units").flat_map(|unit| texts(unit, field)).collect::<BTreeSet<_>>();
            let ids: Vec<_> = items(&report, "fragments").map(|fragment| fragment["id"].as_str().unwrap()).collect();
            assert_eq!(
                (in_units("fragments").len(), in_units("fragments")),
                (ids.len(), ids.into_iter().collect()),
                "seed {seed}"
            );
            assert_eq!(
                Vec::from_iter(in_units("tests")),
                texts(&json(&repo, "affected", config), "tests"),
                "seed {seed}"
            );
            report
        });
        assert!(reports.iter().all(|report| report["fragments"] == reports[0]["fragments"]), "seed {seed}");
        regrouped += usize::from(super::units(&reports[0]) != super::units(&reports[1]));
    }
    assert!(regrouped > 0, "the graph never made a difference");
}
