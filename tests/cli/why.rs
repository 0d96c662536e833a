//! How `why` tells a link that is seen from one that is assumed, and how `affected` names a wide selection's cause.

use serde_json::json;

use crate::support::Case;

const LINKS: &str = "
-- base: mail.ts --
export class Mail { send() { return 1; } }
export function draw() { return 1; }
-- base: socket.ts --
export function flush(socket) { socket.send(); }
-- base: view.ts --
import { memo } from 'some-package';
import { draw } from './mail';
memo(() => draw());
-- base: plugins.ts --
export const plugin = () => import(process.env.PLUGIN);
-- base: data/a.txt --
a
-- base: named.test.ts --
import { Mail } from './mail';
import { flush } from './socket';
test('named', () => [new Mail(), flush(other)]);
-- base: load.test.ts --
import './view';
test('load', () => 1);
-- base: file.test.ts --
import fs from 'node:fs';
test('file', () => fs.readFileSync('./data/a.txt'));
-- base: folder.test.ts --
import fs from 'node:fs';
test('folder', () => fs.readdirSync('./data'));
-- base: computed.test.ts --
import { plugin } from './plugins';
test('computed', () => plugin());
-- base: edited.test.ts --
test('edited', () => 1);
-- head: edited.test.ts --
test('edited', () => 2);
-- head: mail.ts --
export class Mail { send() { return 2; } }
export function draw() { return 2; }
-- head: data/a.txt --
b
";

#[test]
fn the_reason_comes_first_and_says_what_is_assumed() {
    let repo = Case::parse(LINKS).repo();
    let why = |test| repo.ripple(&["why", &format!("{test}.test.ts"), "--base", "HEAD~1"]).stdout;
    insta::assert_snapshot!(["edited", "file", "folder", "named", "load", "computed"].map(why).join("\n"));
    let link = |test| repo.ripple(&["why", test, "--base", "HEAD~1", "--json"]).json()["link"].clone();
    assert_eq!(["file.test.ts", "folder.test.ts"].map(link), ["seen", "assumed"]);
}

#[test]
fn affected_names_the_rule_that_brings_most_of_a_wide_selection() {
    let repo = Case::parse(LINKS).repo();
    let cause = |base| repo.ripple(&["affected", "--base", base, "--json"]).json()["mainCause"].clone();
    assert_eq!(cause("HEAD~1"), json!(null), "wide, but for many reasons");

    repo.write("unused.ts", "export const unused = 1;\n");
    assert_eq!(cause("HEAD"), json!(null), "one reason, but narrow");

    for name in ["file", "folder", "load"] {
        repo.write(&format!("{name}.test.ts"), repo.read("computed.test.ts"));
    }
    repo.commit("use plugins");
    repo.write("unused.ts", "export const unused = 2;\n");
    assert_eq!(cause("HEAD"), json!({ "rule": "computed load", "subjects": ["plugins.ts"], "tests": 4, "alone": 4 }));
    let told = repo.ripple(&["affected", "--base", "HEAD"]).stderr;
    assert!(told.contains("\none rule selects 4 test files, 4 of them alone (computed load: plugins.ts)\n"), "{told}");
}

#[test]
fn a_test_that_is_left_out_is_told_that_the_method_is_overridden() {
    let repo = Case::parse(include_str!("../../fixtures/width/overridden-method.case")).repo();
    let arguments = ["why", "src/own.test.ts", "--base", "HEAD~1", "--head", "HEAD"];
    let told = repo.ripple(&arguments).stdout;
    assert!(told.contains("it uses only subclasses of `Shape` that have their own `name`"), "{told}");
}
