//! Repositories that the benchmark makes: one from nothing, and ten copies of another.

use std::fmt::Write;

use anyhow::Result;
use serde_json::{Value, json};

use crate::scratch::{Edit, Scratch};

const MODULES: usize = 3000;
const MODULES_PER_TEST: usize = 5;
const METHODS: usize = 30;
const COMMITS: usize = 300;
pub const COPIES: usize = 10;

/// Layered modules with a history, an edit that one test reaches and an edit that all do.
pub fn repository() -> Result<(Scratch, Vec<Edit>)> {
    let scratch = Scratch::empty(None)?;
    let manifest = ("package.json".to_owned(), br#"{ "name": "generated", "type": "module" }"#.to_vec());
    let modules = (0..MODULES).map(|index| module(index, 0));
    let tests = (0..MODULES).step_by(MODULES_PER_TEST).map(test);
    let mut head = scratch.commit(None, modules.chain(tests).chain([manifest]))?;
    let mut random = fastrand::Rng::with_seed(0);
    for version in 1..=COMMITS {
        head = scratch.commit(Some(&head), [(); 3].map(|()| module(random.usize(..MODULES), version)))?;
    }
    scratch.git(&["update-ref", "HEAD", &head], b"")?;
    scratch.git(&["repack", "-adq"], b"")?;
    let edits = [(MODULES - MODULES_PER_TEST, "step0("), (0, "function compute")];
    let edits = edits.map(|(index, text)| format!("src/{}.ts:{text}", stem(index)).parse().map_err(anyhow::Error::msg));
    Ok((scratch, edits.into_iter().collect::<Result<_>>()?))
}

fn stem(index: usize) -> String {
    format!("area{}/module{index}", index / 20)
}

fn module(index: usize, version: usize) -> (String, Vec<u8>) {
    let mut random = fastrand::Rng::with_seed(index as u64);
    let mut imports: Vec<_> = (0..index.min(8)).map(|_| random.usize(..index)).collect();
    imports.sort_unstable();
    imports.dedup();
    let mut source = String::new();
    for other in &imports {
        let _ = writeln!(source, "import {{ compute{other} }} from '../{}';", stem(*other));
    }
    let call = |nth: usize| imports.get(nth % 8).map_or("Math.abs".to_owned(), |other| format!("compute{other}"));
    let _ =
        writeln!(source, "export function compute{index}(value: number): number {{ return {}(value) + 1; }}", call(0));
    let _ = writeln!(source, "export class Service{index} {{\n  private readonly seen = new Map<string, number[]>();");
    for method in 0..METHODS {
        let (callee, limit) = (call(method), if method == 1 { version } else { method });
        let _ = writeln!(
            source,
            "  /** Adds the values above the limit to those kept under `key`. */
  step{method}(key: string, values: readonly number[]): number {{
    const kept = this.seen.get(key) ?? [];
    for (const value of values.filter((each) => each > {limit})) {{
      kept.push({callee}(value));
    }}
    this.seen.set(`${{key}}-{method}`, kept);
    return kept.reduce((sum, each) => sum + each, 0);
  }}"
        );
    }
    (format!("src/{}.ts", stem(index)), (source + "}\n").into_bytes())
}

fn test(index: usize) -> (String, Vec<u8>) {
    let source = format!(
        "import {{ Service{index}, compute{index} }} from './module{index}';
test('steps', () => expect(new Service{index}().step0('a', [1]) + new Service{index}().step1('a', [])).toBeDefined());
test('computes', () => expect(compute{index}(1)).toBeGreaterThan(1));\n"
    );
    (format!("src/{}.test.ts", stem(index)), source.into_bytes())
}

/// The original's files, and nine more copies of them in folders of their own. A comment makes each
/// copied module a distinct blob, so that none is analyzed once for all. Imports by a path alias still
/// lead to the original.
pub fn copies(original: &Scratch) -> Result<Scratch> {
    let mut config = original.config.clone();
    for pointer in ["/modules", "/tests/unit", "/tests/integration"] {
        if let Some(Value::Array(globs)) = config.as_mut().and_then(|config| config.pointer_mut(pointer)) {
            let copied =
                |glob: &str| glob.strip_prefix('!').map_or(format!("copy*/{glob}"), |it| format!("!copy*/{it}"));
            *globs =
                globs.iter().filter_map(Value::as_str).flat_map(|glob| [json!(glob), json!(copied(glob))]).collect();
        }
    }
    let scratch = Scratch::empty(config)?;
    let git = gix::open(original.path("repo"))?;
    let modules: std::collections::HashSet<_> = original.modules()?.into_iter().map(|file| file.path).collect();
    let files = original.files()?.0;
    let mut failure = Ok(());
    let copies = (0..COPIES).flat_map(|copy| files.iter().map(move |file| (copy, file))).map_while(|(copy, file)| {
        let mut bytes = file.read(&git).map_err(|error| failure = Err(error)).ok()?;
        if modules.contains(&file.path) {
            bytes.extend(format!("\n// Copy {copy}.\n").bytes());
        }
        Some((if copy == 0 { file.path.clone() } else { format!("copy{copy}/{}", file.path) }, bytes))
    });
    let head = scratch.commit(None, copies)?;
    failure?;
    scratch.git(&["update-ref", "HEAD", &head], b"")?;
    // `fast-import` chains unrelated files fifty deltas deep, as no clone does, and that would be a third of the time.
    scratch.git(&["repack", "-adfq"], b"")?;
    Ok(scratch)
}
