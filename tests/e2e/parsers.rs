//! Mutated input never crashes a parser, and layout never changes what a file says.
//! `XP_HOOKS_FUZZ_ROUNDS` makes the runs longer.

use serde_json::json;
use xp_hooks::approval::seal;
use xp_hooks::document::{Document, Format, Markdown, Place, time};
use xp_hooks::event;
use xp_hooks::gates::Rules;
use xp_hooks::gates::review::Verdict;
use xp_hooks::policy::{self, Origin, presets};
use xp_hooks::workflows::expert_panel::panel;
use xp_hooks::workflows::sprint_flow::SprintState;

const PIECES: [&str; 26] = [
    " ",
    "\n",
    "\r\n",
    "\0",
    "\"",
    "{",
    "}",
    "[",
    "]",
    ",",
    ":",
    "null",
    "-1",
    "1e999",
    "18446744073709551616",
    "#",
    "/",
    "-",
    ".",
    "İ",
    "通过",
    "不",
    "\u{feff}",
    "*",
    "\\",
    "=",
];

fn fuzz(samples: &[String], read: impl Fn(&[u8]) + std::panic::RefUnwindSafe) {
    for round in 0..std::env::var("XP_HOOKS_FUZZ_ROUNDS").map_or(1000, |rounds| rounds.parse().unwrap()) {
        let mut rng = fastrand::Rng::with_seed(round);
        let mut bytes = samples[rng.usize(..samples.len())].clone().into_bytes();
        for _ in 0..rng.usize(1..4) {
            let span = |rng: &mut fastrand::Rng| {
                let start = rng.usize(..=bytes.len());
                start..rng.usize(start..=bytes.len().min(start + 12))
            };
            let (replaced, copied) = (span(&mut rng), span(&mut rng));
            let insert = match rng.u8(..4) {
                0 => bytes[copied].to_vec(),
                1 => vec![rng.u8(..)],
                _ => PIECES[rng.usize(..PIECES.len())].into(),
            };
            bytes.splice(replaced, insert);
        }
        assert!(std::panic::catch_unwind(|| read(&bytes)).is_ok(), "round {round}: {}", bytes.escape_ascii());
    }
}

#[test]
fn a_ref_line_is_refused_or_judged_and_never_dropped() {
    let (a, b) = ("a".repeat(40), "b".repeat(40));
    fuzz(
        &[
            format!("refs/heads/x {a} refs/heads/y {b}\nHEAD {b} refs/tags/v {a}\n"),
            format!("{a} {b} refs/heads/main\n"),
        ],
        |input| {
            let lines = String::from_utf8_lossy(input).lines().filter(|line| !line.is_empty()).count();
            for updates in [event::pre_push(input), event::pre_receive(input)].into_iter().flatten() {
                assert_eq!(updates.len(), lines);
            }
        },
    );
}

#[test]
fn a_verdict_or_state_says_the_same_however_it_is_laid_out() {
    let votes = json!({"A": "APPROVED", "B": {"verdict": "REJECTED"}});
    let samples = [
        json!({"verdict": "APPROVED", "experts": [{"id": "A", "round": 1, "verdict": "APPROVED"}, "B"], "rounds": [{"verdicts": votes}], "timestamp": "2026-01-02T03:04:05.1234567+08:00"}),
        json!({"status": "passed", "delphi_review": {"votes": votes, "consensus": "2/2 APPROVED", "rounds": 2, "timestamp": 1_767_225_600}}),
        json!({"id": "s1", "phase": 4, "status": "running", "phase_history": [{"phase": 4, "name": "VERIFY", "status": "skipped"}]}),
    ];
    let approving = ["APPROVED".to_owned()];
    let meaning = |file: &Document| {
        let (verdict, state) = (Verdict::read(file).ok()?, SprintState(file.fields().ok()?));
        let assents: Vec<bool> = verdict.final_votes().iter().map(|vote| vote.assents(&approving)).collect();
        let counts = (verdict.experts(), verdict.rounds(), verdict.round_votes().len(), verdict.written_at());
        let progress =
            (state.is_closed(), state.has_reached_ship(), state.skipped_mandatory_phases(), state.describe());
        Some((file.digest().to_owned(), verdict.approves(&approving), assents, counts, progress))
    };
    fuzz(&samples.map(|sample| sample.to_string()), |input| {
        let file = Document::new("verdict.json", Place::Disk, input.to_vec());
        if let Ok(value) = file.fields() {
            let saved = format!("\u{feff}{}", serde_json::to_string_pretty(value).unwrap())
                .replace('\n', "\r\n")
                .encode_utf16()
                .flat_map(u16::to_le_bytes)
                .collect();
            assert_eq!(meaning(&file), meaning(&Document::new("verdict.json", Place::Disk, saved)));
        }
    });
}

#[test]
fn boards_and_documents_are_read_without_a_crash() {
    let samples = [
        "# Board\n\n- tasks/expert-panel-7/expert-panel-frozen-v12.md: sha256 0123456789ABCDEF\n## 结论\n不通过，修改后通过\n",
        "---\ntitle: x\n---\n# Critical\n- [x] done\n\n| a | b |\n|---|---|\n<!-- c -->\n",
        "requirements:\n  - &a {id: R1, acceptance_criteria: [x]}\n  - *a\n",
        "2026/01/02 03:04:05 +0800",
        "/home/ann/x C:\\Users\\ann\\x",
    ];
    fuzz(&samples.map(str::to_owned), |input| {
        let file = Document::new("board.md", Place::Disk, input.to_vec());
        assert!(
            panel::named_versions(&file.text, "tasks/expert-panel-7")
                .all(|(line, _)| line <= file.text.lines().count())
        );
        assert!(!panel::quotes(&file.text, &panel::digests(b"another draft")));
        assert!(!panel::concludes_with_pass(&format!("{}\n结论：未通过", file.text)));
        let _ = (
            panel::concludes_with_pass(&file.text),
            time(&file.text),
            seal::stamp(input),
            xp_hooks::text::without_home_paths(&file.text, &[]),
        );
        assert!(Markdown::parse(&file.text).unticked().len() == file.text.len());
        for format in [Format::Json, Format::Jsonl, Format::Yaml, Format::Toml, Format::Markdown] {
            assert!(
                file.parse(format).err().is_none_or(|corrupt| corrupt.to_string().starts_with("board.md"))
            );
        }
    });
}

#[test]
fn a_policy_is_refused_by_name_or_prints_back_as_a_valid_one() {
    let parse = |text: String| {
        Rules::parse(policy::Source {
            label: "the policy".to_owned(),
            text,
            origin: Origin::Folder(".".into()),
        })
    };
    fuzz(
        &Vec::from_iter(presets::NAMES.iter().map(|name| presets::text(name).unwrap().to_owned())),
        |input| match parse(xp_hooks::text::decode(input)) {
            Ok(rules) => assert!(parse(toml::to_string(&rules.effective().unwrap()).unwrap()).is_ok()),
            Err(error) => assert!(format!("{error:#}").starts_with("the policy")),
        },
    );
}

#[test]
fn a_number_too_long_to_hold_keeps_its_digest_when_rewritten() {
    let file = |text: String| Document::new("verdict.json", Place::Disk, text.into_bytes());
    let written = file(r#"{"timestamp": 17672184467440737095516165600}"#.to_owned());
    assert_eq!(written.digest(), file(written.fields().unwrap().to_string()).digest());
}
