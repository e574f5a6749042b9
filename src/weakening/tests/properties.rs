//! What holds for any input.

use super::languages::SAMPLES;
use super::{WeakeningKind, kinds, report};

#[test]
fn shuffling_tests_among_files_loses_only_those_left_out() {
    let mut rng = fastrand::Rng::with_seed(7);
    for sample in SAMPLES.iter().cycle().take(80) {
        let names = ["Total", "Refund", "Tax", "Ship", "Stock", "Price"];
        let mut tests: Vec<String> = names.iter().map(|name| sample.test_of(name)).collect();
        let before = [sample.file(&tests[..3]), sample.file(&tests[3..])];
        rng.shuffle(&mut tests);
        tests.truncate(rng.usize(3..=6));
        let (here, there) = tests.split_at(rng.usize(..=tests.len()));
        let other = format!("other/{}", sample.path);
        let found = report(&[
            (sample.path, &before[0], &sample.file(here)),
            (&other, &before[1], &sample.file(there)),
        ]);
        assert!(found.iter().all(|found| found.kind == WeakeningKind::TestRemoved), "{found:#?}");
        assert_eq!(
            found.iter().map(|found| found.subjects.len()).sum::<usize>(),
            6 - tests.len(),
            "{found:#?}"
        );
    }
}

#[test]
fn broken_text_is_compared_without_a_panic_and_weakens_nothing_by_moving() {
    const PIECES: [&str; 22] = [
        "\n", "\n", "\t", "  ", "\"", "'", "\"\"\"", "`", "/*", "*/", "/", "\\", "<<~A", "é", "#", "}", "(",
        "return\n", "# noqa", "t.Skip(", "assert ", "@Test",
    ];
    let mut rng = fastrand::Rng::with_seed(3);
    for sample in SAMPLES.iter().cycle().take(1200) {
        let mut mangled = || {
            let mut text = sample.file(&[sample.test_of("Total"), sample.test_of("Refund")]);
            for _ in 0..rng.usize(..8) {
                let start = text.floor_char_boundary(rng.usize(..=text.len()));
                let end = text.floor_char_boundary(start + rng.usize(..12));
                text.replace_range(start..end, PIECES[rng.usize(..PIECES.len())]);
            }
            text
        };
        let (old, new) = (mangled(), mangled());
        for found in report(&[(sample.path, &old, &new)]) {
            assert!(found.line.is_none_or(|line| line <= new.lines().count() + 1), "{found:?} in {new}");
        }
        assert_eq!(
            kinds(&[(sample.path, &old, ""), (&format!("moved/{}", sample.path), "", &old)]),
            [],
            "{old}"
        );
    }
}
