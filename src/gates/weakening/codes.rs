//! The gate's codes, and the finding for each kind of weakening.

use crate::finding::{Code, Finding};
use crate::weakening::{Kind, Weakening};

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
    of(Kind::TestRemoved),
    of(Kind::TestSkipped),
    of(Kind::TestFocused),
    of(Kind::ExpectedFailure),
    of(Kind::AssertionRemoved),
    of(Kind::AssertionTrivial),
    of(Kind::Suppression),
    of(Kind::FloorLowered),
    of(Kind::SettingLoosened),
    of(Kind::ScriptEdited),
    of(Kind::TooLarge),
    DECLARED,
];

const fn of(kind: Kind) -> Code {
    match kind {
        Kind::TestRemoved => code(
            "weakening/test-removed",
            "A test is gone, and was not moved, renamed or removed with its code.",
        ),
        Kind::TestSkipped => code("weakening/test-skipped", "A test is skipped."),
        Kind::TestFocused => code("weakening/test-focused", "A test is focused, so that no others run."),
        Kind::ExpectedFailure => code("weakening/expected-failure", "A test is marked as expected to fail."),
        Kind::AssertionRemoved => {
            code("weakening/assertion-removed", "A test has lost an assertion, or returns before it.")
        }
        Kind::AssertionTrivial => code(
            "weakening/assertion-trivial",
            "An assertion cannot fail, or now says only that there is a value.",
        ),
        Kind::Suppression => code(
            "weakening/suppression",
            "A comment or attribute silences a linter, a type checker or coverage.",
        ),
        Kind::FloorLowered => code("weakening/floor-lowered", "A coverage floor is lowered or removed."),
        Kind::SettingLoosened => {
            code("weakening/setting-loosened", "A lint, type or test setting is looser than it was.")
        }
        Kind::ScriptEdited => code(
            "weakening/script-edited",
            "A script or task that one of the policy's checks runs is edited.",
        ),
        Kind::TooLarge => {
            code("weakening/too-large", "A source or settings file is over 16 MiB, so it was not compared.")
        }
    }
}

pub fn finding(found: &Weakening, fix: &str) -> Finding {
    Finding::error(of(found.kind).id, &found.message, fix).at(&found.path).on_line(found.line)
}
