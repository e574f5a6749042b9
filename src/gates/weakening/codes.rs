//! The gate's codes, and the finding for each kind of weakening.

use crate::finding::{Code, Finding};
use crate::weakening::{Weakening, WeakeningKind};

pub const AT_COMMIT: &str =
    "Undo this. If it is intended, say why in a `Weakens: REASON` trailer of the message.";
pub const AT_PUSH: &str = "Undo this. If it is intended, say why on the last commit or a new one: \
                           `git commit --amend --only --no-edit --trailer 'Weakens: REASON'`";

const fn code(id: &'static str, meaning: &'static str) -> Code {
    Code { id, meaning, remedy: "Undo it, or say why in a `Weakens: REASON` trailer." }
}

pub const DECLARED: Code = Code {
    id: "weakening/declared",
    meaning: "A commit has a `Weakens: REASON` trailer, which clears what the change had weakened by then.",
    remedy: "Nothing: this is a report, for whoever reviews the change.",
};

pub const ALL: [Code; 12] = [
    of(WeakeningKind::TestRemoved),
    of(WeakeningKind::TestSkipped),
    of(WeakeningKind::TestFocused),
    of(WeakeningKind::ExpectedFailure),
    of(WeakeningKind::AssertionRemoved),
    of(WeakeningKind::AssertionTrivial),
    of(WeakeningKind::Suppression),
    of(WeakeningKind::FloorLowered),
    of(WeakeningKind::SettingLoosened),
    of(WeakeningKind::ScriptEdited),
    of(WeakeningKind::TooLarge),
    DECLARED,
];

const fn of(kind: WeakeningKind) -> Code {
    match kind {
        WeakeningKind::TestRemoved => code(
            "weakening/test-removed",
            "A test is gone, and was not moved, renamed or removed with its code.",
        ),
        WeakeningKind::TestSkipped => code("weakening/test-skipped", "A test is skipped."),
        WeakeningKind::TestFocused => {
            code("weakening/test-focused", "A test is focused, so that no others run.")
        }
        WeakeningKind::ExpectedFailure => {
            code("weakening/expected-failure", "A test is marked as expected to fail.")
        }
        WeakeningKind::AssertionRemoved => {
            code("weakening/assertion-removed", "A test has lost an assertion, or returns before it.")
        }
        WeakeningKind::AssertionTrivial => code(
            "weakening/assertion-trivial",
            "An assertion cannot fail, or now says only that there is a value.",
        ),
        WeakeningKind::Suppression => code(
            "weakening/suppression",
            "A comment or attribute silences a linter, a type checker or coverage.",
        ),
        WeakeningKind::FloorLowered => {
            code("weakening/floor-lowered", "A coverage floor is lowered or removed.")
        }
        WeakeningKind::SettingLoosened => {
            code("weakening/setting-loosened", "A lint, type or test setting is looser than it was.")
        }
        WeakeningKind::ScriptEdited => code(
            "weakening/script-edited",
            "A script or task that one of the policy's checks runs is edited.",
        ),
        WeakeningKind::TooLarge => {
            code("weakening/too-large", "A source or settings file is over 16 MiB, so it was not compared.")
        }
    }
}

pub fn finding(found: &Weakening, fix: &str) -> Finding {
    Finding::error(of(found.kind).id, &found.message, fix).at(&found.path).on_line(found.line)
}
