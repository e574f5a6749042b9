//! Coverage floors, and lint and type settings.

use super::{WeakeningKind, kinds, replacing};

/// A file, its text, and what to replace with what to loosen it.
type Loosening = (&'static str, &'static str, &'static str, &'static str);

#[track_caller]
fn reported_one_way_only(kind: WeakeningKind, edits: &[Loosening]) {
    for (path, text, strict, loose) in edits {
        assert_eq!(replacing(path, text, strict, loose), [kind], "{path}: {loose}");
        assert_eq!(kinds(&[(path, &text.replacen(strict, loose, 1), text)]), [], "{path}: {strict}");
    }
}

#[test]
fn a_floor_may_rise_but_not_fall_or_go() {
    let jest = "module.exports = { coverageThreshold: { global: {\n  branches: 70,\n  lines: 90,\n} } };\n";
    reported_one_way_only(
        WeakeningKind::FloorLowered,
        &[
            ("pyproject.toml", "[tool.coverage.report]\nfail_under = 90\n", "90", "89.5"),
            (".coveragerc", "[report]\nfail_under = 100\n", "fail_under", "# fail_under"),
            (".github/workflows/ci.yml", "- run: pytest --cov-fail-under=90\n", "90", "9"),
            ("jest.config.js", jest, "90", "80"),
            ("codecov.yml", "project:\n  target: 90%\npatch:\n  target: 80%\n", "90", "80"),
            ("pom.xml", "<limit><minimum>0.80</minimum></limit>\n", "0.80", "0.5"),
            ("spec/spec_helper.rb", "SimpleCov.minimum_coverage 90\n", "90", "50"),
            ("Shop.csproj", "<Threshold>80</Threshold>\n", "80", "60"),
        ],
    );
}

#[test]
fn a_setting_may_tighten_but_not_loosen() {
    reported_one_way_only(
        WeakeningKind::SettingLoosened,
        &[
            ("tsconfig.json", "{\"compilerOptions\": {\"strict\": true}}", "true", "false"),
            ("mypy.ini", "[mypy]\nstrict = True\n", "strict = True\n", ""),
            ("ruff.toml", "ignore = [\n  \"E501\",\n]\n", ",\n", ",\n  \"F401\", # later\n"),
            ("ruff.toml", "select = [\"E\", \"F\"]\n", ", \"F\"", ""),
            (".eslintrc.json", "{\"rules\": {\"eqeqeq\": \"error\"}}", "error", "off"),
            ("eslint.config.js", "export default [{ rules: { eqeqeq: 'error' } }];", "error", "warn"),
            ("package.json", "{\"scripts\": {\"lint\": \"eslint --max-warnings 0\"}}", " 0", " 50"),
            ("package.json", "{\"scripts\": {\"test\": \"jest\"}}", "jest", "jest || true"),
            ("src/lib.rs", "#![deny(warnings)]\nmod a;\n", "deny", "warn"),
            ("Cargo.toml", "[lints.rust]\nunsafe_code = \"forbid\"\n", "forbid", "allow"),
            (".golangci.yml", "linters:\n  enable:\n    - errcheck\n    - govet\n", "    - govet\n", ""),
            (".rubocop.yml", "Lint/Void:\n  Enabled: true\n", "true", "false"),
            ("Shop.csproj", "<TreatWarningsAsErrors>true</TreatWarningsAsErrors>", "true", "false"),
            ("build.gradle", "test {\n}\n", "}", "  ignoreFailures = true\n}"),
        ],
    );
}

#[test]
fn settings_may_move_to_another_file_or_go_with_their_code() {
    let before = "[mypy]\ndisallow_untyped_defs = True\n[coverage:report]\nfail_under = 90\n";
    let after = "[tool.mypy]\nstrict = true\n[tool.coverage.report]\nfail_under = 90\n";
    assert_eq!(kinds(&[("setup.cfg", before, ""), ("pyproject.toml", "[project]\n", after)]), []);
    let lowered = after.replace("90", "80");
    assert_eq!(
        kinds(&[("setup.cfg", before, ""), ("pyproject.toml", "", &lowered)]),
        [WeakeningKind::FloorLowered]
    );
    assert_eq!(kinds(&[("old/setup.cfg", before, ""), ("old/src/a.py", "pass\n", "")]), []);
    assert_eq!(
        kinds(&[("setup.cfg", before, "")]),
        [WeakeningKind::FloorLowered, WeakeningKind::SettingLoosened]
    );
}

#[test]
fn a_retired_linter_may_go() {
    let linters = "linters:\n  enable:\n    - golint\n    - govet\n";
    assert_eq!(replacing(".golangci.yml", linters, "    - golint\n", ""), []);
}
