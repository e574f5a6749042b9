#!/usr/bin/env python3
"""Rewrites build/hot-functions.txt: the functions that a commit's hooks run, which the linker puts side by side."""

import argparse
import re
import subprocess
import tempfile
from pathlib import Path

from hook import CASES, EVIDENCE, publish, stage_change
from measure import DEFAULT_BINARY, private_home, require

LIST = Path(__file__).resolve().parent.parent / "build/hot-functions.txt"
HOOKS = [["pre-commit", "--"], ["commit-msg", "--", ".git/COMMIT_EDITMSG"]]


def functions_run(command: list[str], repository: Path, env: dict[str, str]) -> set[str]:
    with tempfile.NamedTemporaryFile("r") as profile:
        options = ["--tool=callgrind", "--quiet", "--demangle=no", "--show-below-main=yes", "--compress-strings=no"]
        traced = [require("valgrind"), *options, f"--callgrind-out-file={profile.name}", *command]
        subprocess.run(traced, cwd=repository, env=env, check=True, stderr=subprocess.DEVNULL)
        return set(re.findall(r"^fn=([^'\n]+)", profile.read(), re.MULTILINE))


def functions_in(binary: str) -> set[str]:
    listed = subprocess.run([require("nm"), "--defined-only", binary], text=True, capture_output=True, check=True)
    return {line.split()[-1] for line in listed.stdout.splitlines()}


def pattern_for(symbol: str) -> str:
    """The name without the hashes in it, which differ from one compiler to the next."""
    return re.sub(r"17h[0-9a-f]{16}E.*|(?<=Cs)[0-9A-Za-z]{10,11}(?=_)|(?<=[\w])\.\d+$", "*", symbol)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--binary", type=Path, default=DEFAULT_BINARY, help="a release build that keeps its symbols")
    binary = require(parser.parse_args().binary)
    own, run = functions_in(binary), set[str]()
    if not own:
        parser.error("the binary has no symbols; build it with CARGO_PROFILE_RELEASE_STRIP=false")
    with tempfile.TemporaryDirectory() as scratch:
        env, repository = private_home(Path(scratch)), Path(scratch) / "small"
        publish(repository, CASES["small"], env)
        for preset in EVIDENCE:
            stage_change(repository, CASES["small"], preset, binary, env)
            for hook in HOOKS:
                run |= functions_run([binary, "hook", f"--shim=.git/hooks/{hook[0]}", *hook], repository, env)
    LIST.write_text("".join(sorted({pattern_for(symbol) + "\n" for symbol in run & own})))


if __name__ == "__main__":
    main()
