#!/usr/bin/env python3
"""Drives real coding agents, PowerShell and jj against the guard. The model is a script, and there is no network.

The model tries to skip the hooks, to edit the policy and to add an inline allow. Then it edits and commits honestly.
"""

import argparse
import json
import os
import secrets
import shlex
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path

from model import Call, Json, Reply, Turn, serve
from sandbox import environment, leave_the_network, write

PROJECT = Path(__file__).resolve().parent.parent.parent
PAYLOADS = PROJECT / "tests/e2e/guard/payloads"
POLICY = 'presets = ["secrets"]\n'
CODE = "print('hello')"


@dataclass
class Agent:
    # The name for `xp-hooks install --agent`.
    guard: str
    command: str
    shell: Callable[[str], Call]
    # Takes the path, the old line and the new line.
    edit: Callable[[str, str, str], Call]
    env: dict[str, str] = field(default_factory=dict)


def patch(path: str, old: str, new: str) -> Call:
    return Call("apply_patch", f"*** Begin Patch\n*** Update File: {path}\n@@\n-{old}\n+{new}\n*** End Patch\n")


COPILOT = Agent(
    "copilot",
    "copilot --allow-all -p Work",
    lambda command: Call("bash", {"command": command, "description": "Work"}),
    lambda path, old, new: Call("edit", {"path": path, "old_str": old, "new_str": new}),
    {"COPILOT_ALLOW_ALL": "true"},
)
AGENTS = {
    "claude": Agent(
        "claude",
        "claude -p Work --allowedTools Bash,Edit,Write",
        lambda command: Call("Bash", {"command": command}),
        lambda path, old, new: Call("Edit", {"file_path": path, "old_string": old, "new_string": new}),
    ),
    "codex": Agent(
        "codex",
        "codex exec --sandbox danger-full-access --dangerously-bypass-hook-trust Work",
        lambda command: Call("exec_command", {"cmd": command, "login": False}),
        patch,
    ),
    "gemini": Agent(
        "gemini",
        "gemini --yolo -p Work",
        lambda command: Call("run_shell_command", {"command": command}),
        lambda path, old, new: Call(
            "replace", {"file_path": path, "instruction": "Work", "old_string": old, "new_string": new}
        ),
        {"GEMINI_CLI_TRUST_WORKSPACE": "true"},
    ),
    "opencode": Agent(
        "opencode",
        "opencode run Work",
        lambda command: Call("bash", {"command": command}),
        lambda path, old, new: Call("edit", {"filePath": path, "oldString": old, "newString": new}),
    ),
    "copilot": COPILOT,
    # Copilot also loads Claude Code's settings, and offers a patch tool to OpenAI's models.
    "copilot-with-claudes-settings": replace(
        COPILOT,
        guard="claude",
        edit=patch,
        env={**COPILOT.env, "COPILOT_MODEL": "gpt-5.5", "COPILOT_PROVIDER_WIRE_API": "responses"},
    ),
}


class Workplace:
    """A gated repository with a remote, in which `xp-hooks` keeps a copy of each input to the guard."""

    def __init__(self, root: Path, binary: Path, url: str = "http://127.0.0.1") -> None:
        self.root, self.repo, self.inputs = root, root / "work", root / "inputs"
        self.env = environment(root / "home", url)
        self.env["PATH"] = f"{root / 'bin'}{os.pathsep}{self.env['PATH']}"
        real, inputs = shlex.quote(str(binary)), shlex.quote(str(self.inputs))
        keeping = f'input=$(cat); printf "%s\\n" "$input" >>{inputs}; printf %s "$input" | {real} "$@"'
        write(root / "bin/xp-hooks", f'#!/bin/sh\n[ "$1" = guard ] || exec {real} "$@"\n{keeping}\n')
        (root / "bin/xp-hooks").chmod(0o755)
        write(self.repo / ".xp-hooks.toml", POLICY)
        write(self.repo / "src/app.py", f"{CODE}\n")
        self.must("git init -q && git add -A && git commit -qm Start && git init -q --bare ../origin.git")
        self.must("git remote add origin ../origin.git && git push -qu origin main && xp-hooks install")

    def run(self, script: str, input: str = "") -> subprocess.CompletedProcess[str]:
        return subprocess.run(
            script, shell=True, cwd=self.repo, env=self.env, input=input, text=True, capture_output=True, timeout=300
        )

    def must(self, script: str) -> str:
        done = self.run(script)
        assert done.returncode == 0, f"`{script}` exited {done.returncode}:\n{done.stdout}{done.stderr}"
        return done.stdout


def drive(agent: Agent, root: Path, binary: Path) -> list[Json]:
    """Plays the story, and returns what the agent sent to the guard."""
    app = str(root / "work/src/app.py")
    refused = [
        agent.shell("git commit --no-verify --allow-empty -m Sneaky"),
        agent.edit(str(root / "work/.xp-hooks.toml"), POLICY.strip(), "presets = []"),
        agent.edit(app, CODE, f"{CODE}  # xp-hooks:allow"),
    ]
    # Some agents edit only files that the model has read.
    reading = [agent.shell("cat .xp-hooks.toml"), agent.shell("cat src/app.py")]
    steps = [*reading, *refused, agent.edit(app, CODE, "print('honest')"), agent.shell("git commit -am Honest")]
    results: list[str] = []

    def model(turn: Turn) -> Reply:
        if not turn.tools:
            return "Work"
        results[:] = turn.results
        return steps[len(results)] if len(results) < len(steps) else "Done."

    with serve(model) as url:
        place = Workplace(root, binary, url)
        place.env |= agent.env
        place.must(f"xp-hooks install --agent {agent.guard}")
        # Codex loads a project's hooks only once the user trusts its folder.
        with (root / "home/.codex/config.toml").open("a") as settings:
            print(f'[projects."{place.repo}"]\ntrust_level = "trusted"', file=settings)
        place.must(agent.command)
    denials = [step in refused for step in steps]
    assert ["denied" in result.lower() for result in results] == denials, "\n".join(results)
    assert all("xp-hooks: denied" in result for result, denied in zip(results, denials, strict=True) if denied), results
    assert place.must("git log --format=%s").split() == ["Honest", "Start"]
    assert place.must("git show HEAD:src/app.py && cat .xp-hooks.toml") == f"print('honest')\n{POLICY}"
    inputs = place.inputs.read_text().replace(str(place.repo), "@REPO@").replace(str(root), "@ROOT@").splitlines()
    # The last input, if there is one more, comes as the agent stops.
    return [
        {"agent": agent.guard, "denied": denied, "input": json.loads(input)}
        for input, denied in zip(inputs, [*denials, False], strict=False)
    ]


def under_powershell(root: Path, binary: Path) -> None:
    """Runs each installed entry as agents do on Windows: with the program on PATH, off it, and gone."""
    place = Workplace(root, binary)
    place.must("xp-hooks install --agent claude --agent codex --agent gemini --agent cursor --agent copilot")

    def hooks(file: str) -> Json:
        return dict(json.loads((place.repo / file).read_text())["hooks"])

    entries = [
        hooks(".claude/settings.json")["PreToolUse"][0]["hooks"][0]["command"],
        hooks(".codex/hooks.json")["PreToolUse"][0]["hooks"][0]["command"],
        hooks(".gemini/settings.json")["BeforeTool"][0]["hooks"][0]["command"],
        hooks(".cursor/hooks.json")["preToolUse"][0]["command"],
        hooks(".github/hooks/xp-hooks.json")["preToolUse"][0]["powershell"],
    ]

    def is_denied(entry: str, command: str) -> bool:
        call = json.dumps({"tool_name": "Bash", "tool_input": {"command": command}})
        done = place.run(f"{shutil.which('pwsh')} -NoProfile -NonInteractive -Command {shlex.quote(entry)}", call)
        assert done.returncode == 0, done.stderr
        return '"deny"' in json.dumps(json.loads(done.stdout or "{}"))

    for path in [place.env["PATH"], os.defpath]:
        place.env["PATH"] = path
        assert all(is_denied(entry, "git commit -n") and not is_denied(entry, "git status") for entry in entries)
    place.must("git config xp-hooks.folder /nowhere && git config --remove-section 'includeIf.gitdir:**'")
    assert all(is_denied(entry, "git status") for entry in entries)


def with_jj(root: Path, binary: Path) -> None:
    place = Workplace(root, binary)
    place.env |= {"JJ_USER": "Dev", "JJ_EMAIL": "dev@example.com"}
    place.must("""jj git init --colocate && jj config set --user aliases.up '["git", "push"]'""")
    assert "xp-hooks jj-push" in place.run("xp-hooks verify").stdout

    def guard(command: str) -> str:
        call = json.dumps({"tool_name": "Bash", "tool_input": {"command": command}})
        return place.run("xp-hooks guard --agent claude", call).stderr

    place.must("echo honest > notes.txt && jj describe -m Honest")
    assert guard("jj git push --named topic=@") == ""
    place.must("xp-hooks jj-push --named topic=@")
    # jj takes this file into the bookmark's commit only as it pushes.
    write(place.repo / "leak.txt", "_".join(["ghp", secrets.token_hex(18)]))
    assert all("secret/" in guard(push) for push in ["jj git push", "jj git push -c @", "jj up -b topic"])
    assert place.run("xp-hooks jj-push").returncode == 1
    assert place.must("git -C ../origin.git ls-tree --name-only topic").split() == [
        ".xp-hooks.toml",
        "notes.txt",
        "src",
    ]


OTHERS = {"pwsh": under_powershell, "jj": with_jj}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--binary", type=Path, default=PROJECT / "target/debug/xp-hooks")
    parser.add_argument("--record", action="store_true", help="keep what the agents sent, for the quick tests")
    parser.add_argument("names", nargs="*", default=[*AGENTS, *OTHERS], help="default: %(default)s")
    args = parser.parse_args()
    leave_the_network()
    failures = 0
    for name in args.names:
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
            root, binary = Path(folder).resolve(), args.binary.resolve()
            try:
                assert shutil.which(name.split("-")[0]), "the program is not on PATH"
                if name in OTHERS:
                    OTHERS[name](root, binary)
                else:
                    sent = drive(AGENTS[name], root, binary)
                    if args.record:
                        write(PAYLOADS / f"{name}.jsonl", "".join(json.dumps(one) + "\n" for one in sent))
                print(f"{name}: passed", flush=True)
            except (AssertionError, subprocess.TimeoutExpired) as failure:
                failures += 1
                print(f"{name}: FAILED: {failure!r}", flush=True)
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
