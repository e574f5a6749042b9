"""Pull requests on a real Gitea. Each event that it sends is judged by `xp-hooks ci` in a fresh clone, as a runner would."""

import base64
import json
import platform
import queue
import socket
import subprocess
import time
import urllib.error
import urllib.request
from collections.abc import Callable
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from secrets import token_hex
from tempfile import mkdtemp
from typing import Any

from sandbox import PROGRAM, PROJECT, VERSION, WHEEL, Sandbox, token, write

Json = dict[str, Any]
PATIENCE = 120
# What each merge button is called in Gitea's API.
BUTTONS = ("merge", "squash", "rebase")
SUBJECT = "Add {0}, with a subject of the greatest length"
POLICY = f'presets = ["sprint-flow"]\n[message]\nmax_subject_length = {len(SUBJECT.format("squash"))}\n'

SETTINGS = """
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = {port}
ROOT_URL = http://127.0.0.1:{port}/
DISABLE_SSH = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
[repository]
ROOT = {folder}/repositories
[security]
INSTALL_LOCK = true
PASSWORD_HASH_ALGO = pbkdf2_v1
[webhook]
ALLOWED_HOST_LIST = loopback
[cron.update_checker]
ENABLED = false
[log]
LEVEL = Warn
"""


class Refused(Exception):
    """Gitea answered with an error."""


class Forge(Sandbox):
    """Gitea, with the repository team/shop and a clone of it that has the hooks."""

    def setUp(self) -> None:
        super().setUp()
        self.env["PATH"] = f"{PROGRAM.parent}:{self.env['PATH']}"
        self.password = token_hex(12)
        self.start_gitea()
        self.api("user/repos", {"name": "shop", "default_branch": "main"})
        self.listen()
        self.start_repository(POLICY)
        self.sh(f"git remote add origin {self.clone_url('team')} && git push -qu origin main && xp-hooks install")
        self.await_event("push", lambda _: True)

    def start_gitea(self) -> None:
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        folder = self.root / "gitea"
        write(folder / "custom/conf/app.ini", SETTINGS.format(port=self.port, folder=folder))
        # Gitea refuses to run as root.
        gitea = f"unshare --map-user=1 --map-group=1 gitea --work-path {folder}"
        self.sh(f"{gitea} migrate", folder)
        for user in ("team", "outsider"):
            account = f"--username {user} --password {self.password} --email {user}@example.com"
            self.sh(f"{gitea} admin user create {account} --must-change-password=false", folder)
        log = self.enterContext((folder / "web.log").open("w"))
        server = self.enterContext(subprocess.Popen([*gitea.split(), "web"], env=self.env, stdout=log, stderr=log))
        self.addCleanup(server.terminate)
        self.when_ready(lambda: self.api("version"))

    def listen(self) -> None:
        events: queue.Queue[tuple[str, Json]] = queue.Queue()
        self.events = events

        class Webhook(BaseHTTPRequestHandler):
            def do_POST(self) -> None:
                payload = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
                events.put((self.headers["X-GitHub-Event"], payload))
                self.send_response_only(204)
                self.end_headers()

        config = {"url": self.serve(Webhook), "content_type": "json"}
        self.api(
            "repos/team/shop/hooks",
            {"type": "gitea", "active": True, "events": ["push", "pull_request"], "config": config},
        )

    def clone_url(self, user: str) -> str:
        return f"http://{user}:{self.password}@127.0.0.1:{self.port}/{user}/shop.git"

    def api(self, path: str, body: Json | bytes | None = None, user: str = "team") -> Json:
        login = base64.b64encode(f"{user}:{self.password}".encode()).decode()
        kind = "application/octet-stream" if isinstance(body, bytes) else "application/json"
        request = urllib.request.Request(
            f"http://127.0.0.1:{self.port}/api/v1/{path}",
            json.dumps(body).encode() if isinstance(body, dict) else body,
            {"Authorization": f"Basic {login}", "Content-Type": kind},
        )
        try:
            with urllib.request.urlopen(request) as response:
                return dict(json.loads(response.read() or "{}"))
        except urllib.error.HTTPError as error:
            # 405 means that Gitea is still working out whether a pull request can be merged.
            kind_of_failure = ConnectionError if error.code == 405 else Refused
            raise kind_of_failure(f"{path}: {error.code} {error.read().decode()}") from None

    def when_ready(self, action: Callable[[], object]) -> None:
        deadline = time.monotonic() + PATIENCE
        while True:
            try:
                action()
                return
            except OSError:
                if time.monotonic() > deadline:
                    raise
                time.sleep(0.5)

    def await_event(self, event: str, is_awaited: Callable[[Json], bool]) -> Json:
        while True:
            name, payload = self.events.get(timeout=PATIENCE)
            if name == event and is_awaited(payload):
                return payload

    def judge(self, event: str, is_awaited: Callable[[Json], bool]) -> tuple[int, str]:
        payload = self.await_event(event, is_awaited)
        runner = Path(mkdtemp(dir=self.root))
        write(runner / "event.json", json.dumps(payload))
        reference = payload["after"] if event == "push" else f"refs/pull/{payload['number']}/head"
        self.sh(f"git clone -q {self.clone_url('team')} checkout", runner)
        self.sh(f"git fetch -q origin {reference} && git checkout -q FETCH_HEAD", runner / "checkout")
        return self.attempt(
            "xp-hooks ci", runner / "checkout", GITHUB_EVENT_NAME=event, GITHUB_EVENT_PATH=runner / "event.json"
        )

    def open_request(self, head: str, base: str = "main", user: str = "team") -> tuple[int, tuple[int, str]]:
        """Returns the pull request's number, and the result of its check."""
        title = SUBJECT.format(head.rpartition(":")[2])
        number = self.api("repos/team/shop/pulls", {"head": head, "base": base, "title": title}, user)["number"]
        return number, self.judge("pull_request", lambda event: event["number"] == number)

    def merge(self, number: int, button: str) -> tuple[int, str]:
        """Returns the result of the check on the branch that took it."""
        self.when_ready(lambda: self.api(f"repos/team/shop/pulls/{number}/merge", {"Do": button}))
        commit = self.api(f"repos/team/shop/pulls/{number}")["merge_commit_sha"]
        return self.judge("push", lambda event: event["after"] == commit)

    def start(self, branch: str) -> None:
        self.sh(f"git fetch -q origin && git checkout -q --no-track -b {branch} origin/main")

    def finish_work(self, name: str) -> None:
        """Commits reviewed code and its sealed evidence, through the hooks."""
        experts = {expert: {"verdict": "APPROVED"} for expert in "ABC"}
        verdict = {"verdict": "APPROVED", "mode": "design", "consensus_ratio": 1, "summary": name, "experts": experts}
        write(self.work / ".git/info/exclude", ".sprint-state/\n")
        write(self.work / ".sprint-state/delphi-reviewed.json", json.dumps(verdict))
        write(self.work / ".sprint-state/phase-outputs/feedback-log.md", f"# Feedback\n\n- A lesson from {name}\n")
        write(self.work / f"{name}.py", f"name = {name!r}\n")
        self.sh(f"git add -A && git commit -qm '{SUBJECT.format(name)}' && xp-hooks seal && git commit -qm Seal")

    def play_each_button(self) -> None:
        """All three pull requests are open at once, so main moves on under the later ones."""
        numbers = []
        for button in BUTTONS:
            self.start(button)
            self.finish_work(button)
            self.sh("git push -q origin HEAD")
            number, check = self.open_request(button)
            self.assert_passed(check)
            numbers.append(number)
        for number, button in zip(numbers, BUTTONS, strict=True):
            with self.subTest(button):
                self.assert_passed(self.merge(number, button))
        self.start("next")
        write(self.work / "next.py", "")
        self.assert_failed(self.attempt("git add -A && git commit -m Next"), "review/")
        self.sh("git rm -qf next.py")


class PullRequests(Forge):
    def test_green_requests_leave_main_green(self) -> None:
        self.play_each_button()

    def test_a_stack_under_one_seal(self) -> None:
        for button in BUTTONS:
            with self.subTest(button):
                self.start(f"lo-{button[:3]}")
                self.finish_work(button)
                self.sh(f"git push -q origin HEAD && git checkout -qb hi-{button[:3]}")
                write(self.work / f"more_{button}.py", "more = 1\n")
                self.sh("git add -A && git commit -qm More && git push -q origin HEAD")
                requests = [self.open_request(f"{level}-{button[:3]}") for level in ("lo", "hi")]
                for number, check in requests:
                    self.assert_passed(check)
                    self.assert_passed(self.merge(number, button))

    def test_a_fork(self) -> None:
        self.api("repos/team/shop/forks", {}, "outsider")
        fork = self.clone_url("outsider")
        self.start("bare")
        write(self.work / ".xp-hooks.toml", 'presets = ["secrets"]\n')
        self.slip_in("bare.py", "")
        self.sh(f"git push -q --no-verify {fork} HEAD:main")
        self.assert_failed(self.open_request("outsider:main", user="outsider")[1], "review/missing")
        self.start("honest")
        self.finish_work("honest")
        self.sh(f"git push -q {fork} HEAD")
        number, check = self.open_request("outsider:honest", user="outsider")
        self.assert_passed(check)
        self.assert_passed(self.merge(number, "squash"))

    def test_a_protected_name_earns_no_trust(self) -> None:
        self.start("f")
        self.slip_in("f.py", "")
        self.sh("git push -q --no-verify origin f f:develop")
        self.assert_failed(self.open_request("f")[1], "review/missing")


class Server(Forge):
    def test_the_server_hook(self) -> None:
        self.sh(f"cd {self.root}/gitea/repositories/team/shop.git && xp-hooks install --server && xp-hooks verify")
        self.start("leak")
        self.slip_in("leak.txt", token())
        self.assert_failed(self.attempt("git push --no-verify origin HEAD"), "secret/")
        self.start("bare")
        self.slip_in("bare.py", "")
        self.assert_failed(self.attempt("git push --no-verify origin HEAD:main"), "review/missing")

        # A fork has no hook, so unreviewed code can be proposed from one. The merge button is then refused.
        self.api("repos/team/shop/forks", {}, "outsider")
        self.sh(f"git push -q --no-verify {self.clone_url('outsider')} HEAD")
        number, _ = self.open_request("outsider:bare", user="outsider")
        with self.assertRaisesRegex(Refused, "review/missing|rejected"):
            self.merge(number, "merge")
        self.play_each_button()

        # Gitea's own pre-receive hook still runs.
        self.api("repos/team/shop/branch_protections", {"rule_name": "main"})
        self.slip_in("notes.md", "Notes\n")
        self.assert_failed(self.attempt("git push --no-verify origin HEAD:main"), "protected branch")

    def test_a_job_takes_the_wheel_of_the_sources_release(self) -> None:
        release = self.api("repos/team/shop/releases", {"tag_name": f"v{VERSION}", "target_commitish": "main"})
        name = f"xp_hooks-{VERSION}-py3-none-manylinux_2_28_{platform.machine()}.whl"
        self.api(f"repos/team/shop/releases/{release['id']}/assets?name={name}", WHEEL.read_bytes())
        self.env["PATH"] = self.env["PATH"].partition(":")[2]
        taken = self.sh(
            f". {PROJECT}/install/prebuilt.sh && take_prebuilt ../taken && ../taken/bin/xp-hooks --version",
            XP_HOOKS_VERSION=VERSION,
            XP_HOOKS_SOURCE=f"http://127.0.0.1:{self.port}/team/shop.git",
        )
        self.assertIn(f"xp-hooks {VERSION}", taken)
