//! What a check's command leads to.

use anyhow::Result;

use super::super::scripts::{BothSides, edited};

const FILES: [(&str, &str); 6] = [
    ("ci/test.sh", "pytest -q\n"),
    ("tests/test_a.py", "assert total\n"),
    ("tox.ini", "commands = nose\n"),
    (
        "Makefile",
        "FLAGS := --strict\n.PHONY: all\nall: lint\nlint:\n\t@mypy $(FLAGS)\n\t./ci/test.sh\ndocs:\n\tmkdocs\n",
    ),
    (
        "package.json",
        r#"{"version": "1.0", "scripts": {"test": "npm run unit", "unit": "jest", "start": "serve"}}"#,
    ),
    ("web/package.json", r#"{"scripts": {"lint": "eslint"}}"#),
];

/// The change that edits this word, wherever it stands in `FILES`.
struct Editing(&'static str);

impl BothSides for Editing {
    fn before(&self, path: &str) -> Result<Option<Vec<u8>>> {
        Ok(FILES.iter().find(|(known, _)| *known == path).map(|(_, text)| text.as_bytes().to_vec()))
    }

    fn after(&self, path: &str) -> Result<Option<Vec<u8>>> {
        Ok(self
            .before(path)?
            .map(|bytes| String::from_utf8_lossy(&bytes).replace(self.0, "other").into_bytes()))
    }

    fn is_changed(&self, path: &str) -> bool {
        self.before(path).unwrap() != self.after(path).unwrap()
    }
}

#[test]
fn only_what_a_check_runs_is_its_script() {
    for (command, word, expected) in [
        ("./ci/test.sh \"$@\"", "pytest", "ci/test.sh"),
        ("CI=1 bash -e ci/test.sh", "pytest", "ci/test.sh"),
        ("cd ci && sh test.sh", "pytest", "ci/test.sh"),
        ("shellcheck ci/test.sh", "pytest", ""),
        ("python -m pytest tests/test_a.py", "total", ""),
        ("uv run tox -e lint", "nose", "tox.ini"),
        ("make", "mypy", "Makefile: lint"),
        ("make lint", "--strict", "Makefile: FLAGS"),
        ("make lint", "pytest", "ci/test.sh"),
        ("make lint", "mkdocs", ""),
        ("npm test", "jest", "package.json: unit"),
        ("npm test", "serve", ""),
        ("npm test", "1.0", ""),
        ("npm --prefix web run lint", "eslint", "web/package.json: lint"),
    ] {
        let found = edited("test", command, &Editing(word)).unwrap();
        let subjects: Vec<String> = found.into_iter().flat_map(|found| found.subjects).collect();
        assert_eq!(subjects.join(", "), expected, "`{command}` with {word} edited");
    }
}
