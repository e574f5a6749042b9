"""The generated jobs and the action, under act and gitlab-ci-local."""

import hashlib
import json
import shutil
import sysconfig
from pathlib import Path

from sandbox import PACKAGES, PROGRAM, PROJECT, SECRETS_ONLY, VERSION, WHEEL, Sandbox, configure, token, write

CHECKSUM = hashlib.sha256(WHEEL.read_bytes()).hexdigest()
NO_COMMIT = "0" * 40
OWN_JOB = "stages: [deploy]\ndeploy:\n  stage: deploy\n  script: echo deployed\n"


class Job(Sandbox):
    def propose(self, service: str, policy: str = SECRETS_ONLY) -> None:
        """Publishes main, and leaves the job that `install --ci` writes on the branch `feature`."""
        self.start_repository(policy)
        self.sh('git clone -q --bare . ../origin.git && git remote add origin "$PWD/../origin.git" && git fetch -q')
        self.base = self.sh("git rev-parse HEAD")
        self.sh(f"git checkout -qb feature && {PROGRAM} install --ci {service}")


class GitHub(Job):
    def setUp(self) -> None:
        super().setUp()
        self.job = self.work / ".github/workflows/xp-hooks.yml"

    def act(self, event: str, payload: dict[str, object], options: str = "") -> tuple[int, str]:
        write(self.root / "event.json", json.dumps(payload | {"repository": {"default_branch": "main"}}))
        return self.attempt(
            f"act {event} --eventpath ../event.json --platform ubuntu-latest=-self-hosted --action-offline-mode "
            f"--no-cache-server --container-daemon-socket - --artifact-server-addr 127.0.0.1 "
            f"--cache-server-addr 127.0.0.1 --local-repository actions/cache@v5={Path(__file__).parent}/cache {options}"
        )

    def pull_request(self, head: str, options: str = "") -> tuple[int, str]:
        """As for a fork, act is given no variable and no secret."""
        request = {"base": {"sha": self.base, "ref": "main"}, "head": {"sha": head, "repo": {"fork": True}}}
        return self.act("pull_request", {"pull_request": request}, options)

    def test_the_workflows_pass_actionlint(self) -> None:
        self.propose("github")
        self.sh(f"actionlint {self.job} {PROJECT}/.github/workflows/*.yml")

    def test_each_event_is_judged(self) -> None:
        self.propose("github")
        configure(self.job, WHEELS=f"{self.serve_index()}/xp-hooks/")
        self.assert_passed(self.pull_request(self.slip_in("a.py", "")), "ci passed")
        head = self.slip_in("leak.txt", token())
        self.assert_failed(self.pull_request(head), "secret/")
        self.assert_failed(
            self.act("push", {"ref": "refs/heads/feature", "before": NO_COMMIT, "after": head}), "secret/"
        )
        group = {"base_sha": self.base, "head_sha": head, "base_ref": "refs/heads/main"}
        self.assert_failed(self.act("merge_group", {"merge_group": group}), "secret/")

    def test_an_index_is_used_only_for_a_pinned_wheel(self) -> None:
        self.propose("github")
        index = f"--env PIP_INDEX_URL={self.serve_index()}"
        self.assert_failed(self.pull_request(self.slip_in("a.py", ""), index), "Set this or XP_HOOKS_WHEELS")
        configure(self.job, SHA256="0" * 64)
        self.assert_failed(self.pull_request(self.slip_in("a.py", ""), index), "DO NOT MATCH THE HASHES")
        configure(self.job, SHA256=f"{'0' * 64} {CHECKSUM}")
        self.assert_passed(self.pull_request(self.slip_in("a.py", ""), index), "ci passed")

    def test_with_no_wheel_the_source_is_built_once(self) -> None:
        self.propose("github")
        configure(self.job, SOURCE=f"file://{self.small_source()}")
        head = self.slip_in("a.py", "")
        self.assert_passed(self.pull_request(head), "built from source")
        shutil.rmtree(self.root / "source")
        self.assert_passed(self.pull_request(head), "built from source")

    def test_a_check_finds_the_toolchain_that_the_job_set_up(self) -> None:
        self.propose("github", SECRETS_ONLY + '[command.checks.test]\nrun = "modules/runner"\n')
        configure(self.job, WHEELS=PACKAGES)
        self.assert_failed(self.pull_request(self.slip_in(".gitignore", "modules\n")), "modules/runner")
        set_up = "- run: mkdir modules && ln -s /bin/true modules/runner\n      # Set up the toolchain"
        head = self.slip_in(str(self.job), self.job.read_text().replace("# Set up the toolchain", set_up))
        self.sh("git commit -q --allow-empty -m 'Trial merge'")
        self.assert_passed(self.pull_request(head), "ci passed")

    def test_the_action(self) -> None:
        self.propose("github")
        action = f"--local-repository team/xp-hooks@v{VERSION}={self.small_source()}"
        inputs = {"wheels": str(PACKAGES), "sha256": CHECKSUM, "sarif": str(self.root / "found.sarif")}
        steps = [{"uses": "actions/checkout@v5"}, {"uses": f"team/xp-hooks@v{VERSION}", "with": inputs}]
        workflow = {"on": "pull_request", "jobs": {"gates": {"runs-on": "ubuntu-latest", "steps": steps}}}
        write(self.job, json.dumps(workflow))
        self.assert_failed(self.pull_request(self.slip_in("leak.txt", token()), action), "secret/")
        self.assertIn("primaryLocationLineHash", (self.root / "found.sarif").read_text())


class GitLab(Job):
    def pipeline(self, options: str = "", **variables: object) -> tuple[int, str]:
        self.sh("git push -q origin HEAD && git remote set-head origin main")
        given = " ".join(f"--variable {name}={value}" for name, value in variables.items())
        return self.attempt(f"gitlab-ci-local --force-shell-executor --shell-isolation --no-color {options} {given}")

    def merge_request(self, options: str = "", **variables: object) -> tuple[int, str]:
        return self.pipeline(
            f"--unset-variable CI_COMMIT_BRANCH {options}",
            CI_PIPELINE_SOURCE="merge_request_event",
            CI_MERGE_REQUEST_DIFF_BASE_SHA=self.base,
            CI_MERGE_REQUEST_TARGET_BRANCH_NAME="main",
            **variables,
        )

    def test_a_branch_stays_red_after_a_later_push(self) -> None:
        self.propose("gitlab")
        configure(self.work / ".gitlab-ci.yml", WHEELS=f"{self.serve_index()}/xp-hooks/")
        honest = self.slip_in("a.py", "")
        self.assert_passed(self.pipeline(CI_COMMIT_BEFORE_SHA=NO_COMMIT), "ci passed")
        self.assertIn("<testsuite", self.sh("find .gitlab-ci-local -name xp-hooks.xml | xargs cat"))
        leaked = self.slip_in("leak.txt", token())
        self.assert_failed(self.pipeline(CI_COMMIT_BEFORE_SHA=honest), "secret/")
        self.slip_in("b.py", "")
        self.assert_failed(self.pipeline(CI_COMMIT_BEFORE_SHA=leaked), "secret/")

    def include_in(self, own: str, policy: str = SECRETS_ONLY) -> None:
        write(self.work / ".gitlab-ci.yml", own)
        self.propose("gitlab", policy)
        configure(self.work / ".gitlab/xp-hooks.yml", WHEELS=PACKAGES)
        self.slip_in(".gitlab-ci.yml", own + "include:\n  - local: .gitlab/xp-hooks.yml\n")

    def test_the_included_job_runs_beside_the_projects_own(self) -> None:
        self.include_in("workflow:\n  rules: [when: always]\n" + OWN_JOB)
        self.slip_in("leak.txt", token())
        result = self.merge_request(CI_COMMIT_REF_PROTECTED="true")
        self.assert_failed(result, "secret/")
        self.assertIn("> deployed", result[1])
        self.assertNotIn("xp-hooks-protected", result[1])

    def test_a_branch_is_green_only_if_it_may_be_merged(self) -> None:
        self.include_in(OWN_JOB, SECRETS_ONLY + '[artifact.files.notes]\npaths = ["NOTES.md"]\non = ["ship"]\n')
        self.slip_in("a.py", "")
        result = self.pipeline(CI_COMMIT_BEFORE_SHA=NO_COMMIT)
        self.assert_failed(result, "artifact/missing")
        self.assertIn("> deployed", result[1])
        self.assertNotIn("xp-hooks-protected", result[1])
        self.slip_in("NOTES.md", "Ready to merge.")
        self.assert_passed(self.pipeline(CI_COMMIT_BEFORE_SHA=NO_COMMIT), "ci passed")

    def test_a_protected_branch_deploys_only_once_the_gates_pass(self) -> None:
        self.include_in(OWN_JOB)
        self.sh("git checkout -qB main")
        honest = self.slip_in("a.py", "")
        self.assert_passed(self.pipeline(CI_COMMIT_BEFORE_SHA=self.base), "> deployed")
        self.slip_in("leak.txt", token())
        result = self.pipeline(CI_COMMIT_BEFORE_SHA=honest)
        self.assert_failed(result, "secret/")
        self.assertNotIn("> deployed", result[1])

    def test_with_no_wheel_the_source_is_built(self) -> None:
        self.propose("gitlab")
        self.slip_in("a.py", "")
        self.assert_failed(self.merge_request(), "Set this or XP_HOOKS_WHEELS")
        source = self.small_source()
        # With no index to take maturin from, pip uses the one that is installed.
        self.env |= {"PIP_NO_BUILD_ISOLATION": "0", "PYTHONPATH": sysconfig.get_path("purelib")}
        self.assert_passed(self.merge_request(XP_HOOKS_SOURCE=f"file://{source}"), "built from source")
