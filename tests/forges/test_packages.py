"""The wheel and the npm packages under the tools that run them, and the manifest under pre-commit and prek."""

import json

from sandbox import PACKAGES, VERSION, WHEEL, Sandbox, token, write


class Packages(Sandbox):
    def assert_gated(self, passes: str = "commit passed") -> None:
        self.assert_passed(self.attempt("git commit --allow-empty -m Honest"), passes)
        write(self.work / "leak.txt", token())
        self.assert_failed(self.attempt("git add leak.txt && git commit -m Leak"), "secret/")
        self.sh("git rm -qf leak.txt")

    def try_runner(self, xp_hooks: str, clear_cache: str) -> None:
        self.start_repository()
        self.assertIn(f"xp-hooks {VERSION}", self.sh(f"{xp_hooks} --version"))
        self.assertIn("outlasts the cache", self.sh(f"{xp_hooks} install"))
        write(self.work / "leak.txt", token())
        code, output = self.attempt(f"git add leak.txt && {xp_hooks} check")
        self.assertEqual((code, "secret/" in output), (1, True), output)
        self.sh(f"git rm -qf leak.txt && {clear_cache}")
        self.assertEqual(self.sh("find ~ -type f -name xp-hooks -not -path '*/.local/share/xp-hooks/*'"), "")
        self.assert_gated()

    def test_uvx(self) -> None:
        self.try_runner(f"uvx --no-index --find-links {PACKAGES} xp-hooks", "uv cache clean")

    def test_pipx_run(self) -> None:
        self.env["PIP_NO_INDEX"] = "1"
        self.try_runner(f"pipx run --spec {WHEEL} xp-hooks", "rm -r ~/.cache")

    def test_npx(self) -> None:
        packages = " ".join(f"--package {path}" for path in PACKAGES.glob("*.tgz"))
        self.try_runner(f"npx --yes {packages} xp-hooks", "rm -r ~/.npm")

    def test_a_removed_tool_blocks_with_the_fix(self) -> None:
        self.start_repository()
        self.assertNotIn("cache", self.sh(f"uv tool install -q {WHEEL} && ~/.local/bin/xp-hooks install"))
        self.sh("uv cache clean")
        self.assert_gated()
        self.sh("uv tool uninstall xp-hooks")
        self.assert_failed(self.attempt("git commit --allow-empty -m Honest"), "xp-hooks install")

    def test_npm_without_the_platforms_package_says_so(self) -> None:
        result = self.attempt(f"npx --yes --package {PACKAGES}/xp-hooks-{VERSION}.tgz xp-hooks --version", self.root)
        self.assert_failed(result, "optional dependencies")

    def manage_with(self, manager: str) -> None:
        source = self.small_source()
        hooks = [{"id": "xp-hooks", "verbose": True}]
        config = {"repos": [{"repo": f"file://{source}", "rev": f"v{VERSION}", "hooks": hooks}]}
        write(self.work / ".pre-commit-config.yaml", json.dumps(config))
        self.start_repository()
        self.sh(f"{manager} install")
        self.assert_passed(self.attempt("git commit --allow-empty -m Honest"), "built from source")
        self.sh(f"{manager} clean")
        self.sh("git commit --allow-empty -m Honest", XP_HOOKS_WHEELS=PACKAGES)
        self.assert_gated()

    def test_pre_commit(self) -> None:
        self.manage_with("pre-commit")

    def test_prek(self) -> None:
        self.manage_with("prek")
