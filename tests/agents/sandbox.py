#!/usr/bin/env python3
"""Runs a command with loopback alone and a private HOME, in which every agent talks to a model that says one thing."""

import argparse
import json
import os
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

from model import Turn, serve

DUMMY_KEY = "dummy"


def leave_the_network() -> None:
    """Starts this script again in a network namespace of its own, unless it is in one."""
    if [name for _, name in socket.if_nameindex()] == ["lo"]:
        return
    as_root = [] if os.geteuid() == 0 else ["--map-root-user"]
    start = ["sh", "-c", 'ip link set lo up && exec "$@"', "sh", sys.executable, *sys.argv]
    os.execvp("unshare", ["unshare", "--net", *as_root, *start])


def write(path: Path, content: object) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content if isinstance(content, str) else json.dumps(content))


def environment(home: Path, url: str) -> dict[str, str]:
    """Sets up `home` so that each agent uses the model at `url`, and checks for no updates and reports nothing."""
    write(home / ".gitconfig", "[user]\nname = Dev\nemail = dev@example.com\n[init]\ndefaultBranch = main\n")
    write(
        home / ".codex/config.toml",
        'model = "gpt-5.5"\nmodel_provider = "scripted"\ncheck_for_update_on_startup = false\n'
        "[analytics]\nenabled = false\n"
        f'[model_providers.scripted]\nname = "scripted"\nbase_url = "{url}/v1"\nwire_api = "responses"\n',
    )
    gemini = {
        "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
        "privacy": {"usageStatisticsEnabled": False},
        "security": {"auth": {"selectedType": "gemini-api-key"}},
        "model": {"name": "gemini-2.5-pro"},
    }
    write(home / ".gemini/settings.json", gemini)
    provider = {"npm": "@ai-sdk/openai-compatible", "options": {"baseURL": f"{url}/v1"}, "models": {"scripted": {}}}
    switches = [
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC",
        "DISABLE_TELEMETRY",
        "DISABLE_AUTOUPDATER",
        "OPENCODE_DISABLE_AUTOUPDATE",
        "OPENCODE_DISABLE_MODELS_FETCH",
        "OPENCODE_DISABLE_LSP_DOWNLOAD",
        "OPENCODE_DISABLE_DEFAULT_PLUGINS",
        "POWERSHELL_TELEMETRY_OPTOUT",
        "GIT_CONFIG_NOSYSTEM",
    ]
    return {
        **dict.fromkeys(switches, "1"),
        "PATH": os.environ["PATH"],
        "HOME": str(home),
        "SHELL": "/bin/bash",
        "ANTHROPIC_BASE_URL": url,
        "ANTHROPIC_API_KEY": DUMMY_KEY,
        "CLAUDE_CONFIG_DIR": str(home / ".claude"),
        "CODEX_HOME": str(home / ".codex"),
        "GOOGLE_GEMINI_BASE_URL": url,
        "GEMINI_API_KEY": DUMMY_KEY,
        "GEMINI_CLI_HOME": str(home),
        "OPENCODE_CONFIG_CONTENT": json.dumps({"model": "scripted/scripted", "provider": {"scripted": provider}}),
        "npm_config_offline": "true",
        "COPILOT_OFFLINE": "true",
        "COPILOT_AUTO_UPDATE": "false",
        "COPILOT_PROVIDER_BASE_URL": f"{url}/v1",
        "COPILOT_MODEL": "scripted",
        "POWERSHELL_UPDATECHECK": "Off",
    }


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--say", required=True, help="the model's answer to every request")
    parser.add_argument("--log", type=Path, help="a file for the requests, as JSON Lines")
    parser.add_argument("command", nargs="+")
    args = parser.parse_args()
    leave_the_network()

    def script(turn: Turn) -> str:
        if args.log:
            with args.log.open("a") as log:
                print(json.dumps(turn.body), file=log)
        return str(args.say)

    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as home, serve(script) as url:
        return subprocess.call(args.command, env=environment(Path(home), url))


if __name__ == "__main__":
    sys.exit(main())
