#!/usr/bin/env python3
"""Score a ripple binary against what a repository's tests really execute.

    score.py --ripple target/release/ripple --repo CLONE truth.json.gz -n 200

Each probe commits `void 0;` at the top of one function and asks `ripple affected` about that commit.
Every test file that executed the function must be selected; a function that only ran while modules
loaded needs one selected test that loaded it. CLONE is only read. record.mjs makes the recording.
The status is 1 if a probe misses a test, or if less of the gap is closed than --closed asks.
"""

import argparse
import gzip
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import TypedDict


class Function(TypedDict):
    """Tests are indexes into `Truth.tests`."""

    file: str
    name: str
    offset: int  # in bytes, just inside the body
    run: list[int]  # the tests that executed it
    load: list[int]  # those in which it ran while a module loaded


class Truth(TypedDict):
    repository: str
    commit: str
    tests: list[str]
    loads: dict[str, list[int]]  # by module, the tests that loaded it
    functions: list[Function]


@dataclass
class Probe:
    label: str
    selected: int
    by_file: int
    needed: int
    seconds: float
    miss: str | None


class Scratch:
    """A bare clone that takes the probes' commits."""

    def __init__(self, source: Path, folder: Path, index: Path) -> None:
        if subprocess.run(["git", "clone", "-q", "--bare", "--shared", source, folder], check=False).returncode:
            sys.exit(f"cannot clone {source}")
        self.folder = folder
        self.env = {**os.environ, "GIT_INDEX_FILE": str(index)}

    def git(self, *words: str, stdin: bytes = b"") -> bytes:
        command = ["git", "-c", "user.name=probe", "-c", "user.email=probe@example.test", *words]
        done = subprocess.run(command, cwd=self.folder, env=self.env, input=stdin, capture_output=True, check=False)
        if done.returncode:
            sys.exit(done.stderr.decode())
        return done.stdout

    def commit_edit(self, base: str, function: Function) -> str:
        path, offset = function["file"], function["offset"]
        source = self.git("cat-file", "blob", f"{base}:{path}")
        blob = self.git("hash-object", "-w", "--stdin", stdin=source[:offset] + b"void 0;" + source[offset:])
        mode = self.git("ls-tree", base, "--", path).split()[0]
        self.git("read-tree", base)
        self.git("update-index", "--index-info", stdin=b"%s %s\t%s\n" % (mode, blob.strip(), path.encode()))
        tree = self.git("write-tree", "--missing-ok").decode().strip()
        return self.git("commit-tree", tree, "-p", base, "-m", path).decode().strip()


def probe(truth: Truth, function: Function, scratch: Scratch, affected: list[str]) -> Probe:
    tests, run, load = truth["tests"], function["run"], function["load"]
    head = scratch.commit_edit(truth["commit"], function)
    label = f"{function['file']}#{function['name']} ({head[:12]})"
    command = [*affected, "--repo", str(scratch.folder), "--base", truth["commit"], "--head", head]
    started = time.monotonic()
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    seconds = time.monotonic() - started
    if done.returncode:
        sys.exit(f"{label}: ripple exited {done.returncode}: {done.stderr.strip()[-300:]}")
    listed = set(done.stdout.splitlines())
    selected = {index for index, test in enumerate(tests) if test in listed}
    miss = None
    if missed := sorted(set(run) - selected):
        miss = f"{len(missed)} of {len(run)}, e.g. {tests[missed[0]]}"
    elif not run and selected.isdisjoint(load):
        miss = f"runs on load, e.g. in {tests[load[0]]}"
    return Probe(label, len(selected), len(truth["loads"][function["file"]]), len(run) or 1, seconds, miss)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("truth", type=Path)
    parser.add_argument("--ripple", type=Path, required=True)
    parser.add_argument("--repo", type=Path, required=True, help="a clone or git directory with the recorded commit")
    parser.add_argument("--config", type=Path, help="passed on to ripple")
    parser.add_argument("-n", type=int, default=200, help="probes, from the start of the shuffled list")
    parser.add_argument("-k", default="", help="only functions whose FILE#NAME contains this")
    parser.add_argument("--closed", type=float, default=0, help="least share of the gap to close, in percent")
    parser.add_argument("--worst", type=int, default=0, help="list the N probes that over-select most")
    parser.add_argument("--keep", type=Path, help="keep the probes' commits in this new git directory")
    return parser.parse_args()


def main() -> int:
    args = parse_arguments()
    truth: Truth = json.loads(gzip.decompress(args.truth.read_bytes()))
    functions = [it for it in truth["functions"] if args.k in f"{it['file']}#{it['name']}"][: args.n]
    if not functions:
        sys.exit("no function matches")
    affected = [str(args.ripple.resolve()), "affected", *([f"--config={args.config}"] if args.config else [])]
    with tempfile.TemporaryDirectory() as temporary:
        scratch = Scratch(args.repo, (args.keep or Path(temporary, "probes.git")).resolve(), Path(temporary, "index"))
        probes = [probe(truth, function, scratch, affected) for function in functions]

    misses = [it for it in probes if it.miss]
    for it in misses:
        print(f"MISSED {it.label}: {it.miss}")
    for it in sorted(probes, key=lambda it: it.needed - it.selected)[: args.worst]:
        print(f"WIDE {it.label}: {it.selected} selected, {it.needed} execute it")
    percent = 100 / len(probes) / len(truth["tests"])
    selected = percent * sum(it.selected for it in probes)
    by_file = percent * sum(it.by_file for it in probes)
    limit = percent * sum(it.needed for it in probes)
    closed = 100 * (by_file - selected) / (by_file - limit) if by_file > limit else 100.0
    print(
        f"{truth['repository']}: {len(misses)} of {len(probes)} probes miss a test; selects {selected:.1f}% "
        f"(file-level {by_file:.1f}%, limit {limit:.1f}%): closes {closed:.0f}% of the gap; "
        f"median {1000 * statistics.median(it.seconds for it in probes):.0f} ms"
    )
    return 1 if misses or closed < args.closed else 0


if __name__ == "__main__":
    try:
        sys.exit(main())
    except (OSError, json.JSONDecodeError) as error:
        sys.exit(f"error: {error}")
