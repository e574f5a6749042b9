use super::*;
use crate::approval::OtherWork;
use crate::change::EditDigest;

/// Each file is its path, its content, and the change's own edit to it.
fn scope(work: Option<&str>, files: &[(&str, &str, &str)]) -> Scope {
    let file = |&(path, content, edit): &(&str, &str, &str)| {
        (path.to_owned(), vec![Version { content: content.to_owned(), edit: EditDigest::whole(edit) }])
    };
    Scope {
        work: work.map(str::to_owned),
        specification: files.iter().map(file).collect(),
        ..Scope::default()
    }
}

fn facts(approved: Scope, present: Scope) -> Facts {
    Facts { scopes: vec![approved], present, specification_may_grow: true, ..Facts::default() }
}

#[test]
fn every_mix_of_use_and_claim_has_its_answer() {
    use Continuation::{Asked, Sealed, TooLate};
    use Standing::{Continued, Own, Stacked};
    for other in [OtherWork::Shipped, OtherWork::Branch("other".to_owned())] {
        let used = Err(Lapse::Used(other.clone()));
        // The claim and the work; then the answer if unused, if used, and if used by the change below.
        let table = [
            (None, None, [Ok(Own), used.clone(), Ok(Stacked)]),
            (None, Some("s1"), [Ok(Own), used, Ok(Stacked)]),
            (Some(Asked), None, [Ok(Own), Err(Lapse::NoWork), Ok(Stacked)]),
            (Some(Sealed), None, [Ok(Own), Err(Lapse::NoWork), Ok(Stacked)]),
            (Some(TooLate), None, [Ok(Own), Err(Lapse::NoWork), Ok(Stacked)]),
            (Some(Asked), Some("s1"), [Ok(Continued), Ok(Continued), Ok(Stacked)]),
            (Some(Sealed), Some("s1"), [Ok(Continued), Ok(Continued), Ok(Stacked)]),
            (Some(TooLate), Some("s1"), [Ok(Own), Err(Lapse::Closed), Ok(Stacked)]),
        ];
        for (continuation, work, answers) in table {
            let uses = [(None, false), (Some(other.clone()), false), (Some(other.clone()), true)];
            for ((used_by, was_stacked), answer) in uses.into_iter().zip(answers) {
                let given =
                    Facts { continuation, used_by, was_stacked, ..facts(scope(work, &[]), scope(work, &[])) };
                assert_eq!(decide(&given), answer, "{given:?}");
                // Whatever lets it count, other code still stops it.
                let stopped = |lapse: Lapse| answer.clone().and(Err(lapse));
                for lapse in
                    [Lapse::CodeChanged(vec!["a.py".to_owned()]), Lapse::UnknownCommit("abc".to_owned())]
                {
                    assert_eq!(
                        decide(&Facts { code_lapse: Some(lapse.clone()), ..given.clone() }),
                        stopped(lapse)
                    );
                }
            }
        }
    }
}

#[test]
fn the_work_must_be_the_one_approved_unless_both_ids_are_the_bases() {
    let changed = |now: Option<&str>| {
        Err(Lapse::WorkChanged { approved: "s1".to_owned(), now: now.map(str::to_owned) })
    };
    let table = [
        (None, Some("s1"), [false, false], Ok(Standing::Own)),
        (Some("s1"), Some("s2"), [false, false], changed(Some("s2"))),
        (Some("s1"), None, [false, false], changed(None)),
        (Some("s1"), Some("s2"), [true, false], changed(Some("s2"))),
        (Some("s1"), Some("s2"), [false, true], changed(Some("s2"))),
        (Some("s1"), Some("s2"), [true, true], Ok(Standing::Own)),
    ];
    for (approved, now, inherited, answer) in table {
        let [approved, now] = [(approved, inherited[0]), (now, inherited[1])]
            .map(|(id, work_is_inherited)| Scope { work_is_inherited, ..scope(id, &[]) });
        assert_eq!(decide(&facts(approved, now)), answer);
    }
}

#[test]
fn the_specification_must_be_the_one_approved() {
    let approved = scope(Some("s1"), &[("spec", "v1", "mine")]);
    // The files now, and whether the change leaves `spec` alone. Then whether it counts as the change's own,
    // when first carried on, and once carried on or stacked.
    let table: [(&[_], _, _); 7] = [
        (&[("spec", "v1", "mine")], false, [true, true, true]),
        (&[("spec", "v2", "more")], false, [false, false, false]),
        (&[("spec", "v2", "mine")], false, [true, false, true]),
        (&[("spec", "v2", "none")], true, [false, false, true]),
        (&[("spec", "", "removal")], false, [false, false, false]),
        (&[("spec", "", "removal"), ("moved", "v1", "whole")], false, [true, true, true]),
        (&[("spec", "v1", "mine"), ("added", "v9", "whole")], false, [true, true, true]),
    ];
    for (files, is_inherited, [as_own, when_asked, once_held]) in table {
        let inherited = Vec::from_iter(is_inherited.then(|| "spec".to_owned()));
        let own = Facts { inherited, ..facts(approved.clone(), scope(Some("s1"), files)) };
        let used = Facts { used_by: Some(OtherWork::Shipped), ..own.clone() };
        let cases = [
            (own, as_own),
            (Facts { continuation: Some(Continuation::Asked), ..used.clone() }, when_asked),
            (Facts { continuation: Some(Continuation::Sealed), ..used.clone() }, once_held),
            (Facts { was_stacked: true, ..used }, once_held),
        ];
        for (given, counts) in cases {
            assert_eq!(
                decide(&given).err(),
                (!counts).then(|| Lapse::SpecificationChanged("spec".to_owned())),
                "{given:?}"
            );
        }
    }
}

#[test]
fn a_folders_specification_may_not_grow_and_every_record_must_match() {
    let (one, two) = (scope(None, &[("a", "v1", "x")]), scope(None, &[("a", "v1", "x"), ("b", "v2", "y")]));
    let grown = Facts { specification_may_grow: false, ..facts(one.clone(), two.clone()) };
    assert_eq!(decide(&grown), Err(Lapse::SpecificationChanged("b".to_owned())));
    let disputed = Facts { scopes: vec![one.clone(), two], ..facts(one.clone(), one) };
    assert_eq!(decide(&disputed), Err(Lapse::SpecificationChanged("b".to_owned())));
    assert_eq!(decide(&Facts::default()), Ok(Standing::Own));
}
