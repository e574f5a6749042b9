//! Tests, assertions and suppressions, where the answer depends on the rest of the change.

use super::super::MOST_BYTES;
use super::{WeakeningKind, kinds, replacing, report};

const PATH: &str = "tests/test_cart.py";
const SUITE: &str = "\
def test_total():
    assert total([1, 2]) == 3
    assert total([]) == 0


@pytest.mark.skip
def test_tax():
    assert tax(100) == 20
";

fn editing(from: &str, to: &str) -> Vec<WeakeningKind> {
    replacing(PATH, SUITE, from, to)
}

#[test]
fn a_skip_that_moves_to_another_test_is_new() {
    let swapped = format!("@pytest.mark.skip\n{}", SUITE.replace("@pytest.mark.skip\n", ""));
    assert_eq!(report(&[(PATH, SUITE, &swapped)])[0].subjects, ["test_total"]);
    assert_eq!(editing("skip\n", "skip(reason='slow')\n"), []);
}

#[test]
fn a_skip_with_a_condition_weakens_only_a_test_that_ran_before() {
    let skip = "@pytest.mark.skipif(WINDOWS, reason='paths')\n";
    assert_eq!(editing("def test_total", &format!("{skip}def test_total")), [WeakeningKind::TestSkipped]);
    assert_eq!(
        editing("def test_total", &format!("{skip}def test_link():\n    assert link()\n\ndef test_total")),
        []
    );
    let conditional = SUITE.replace("@pytest.mark.skip\n", skip);
    assert_eq!(kinds(&[(PATH, &conditional, SUITE)]), [WeakeningKind::TestSkipped]);
    let short = "func TestSlow(t *testing.T) {\n\tif testing.Short() {\n\t\tt.Skip()\n\t}\n}\n";
    assert_eq!(kinds(&[("a_test.go", "", short)]), []);
}

#[test]
fn groups_are_skipped_and_tests_are_focused_or_expected_to_fail() {
    let suite = "describe('cart', () => {\n  it('adds', () => {\n    expect(add(1)).toBe(2);\n  });\n});\n";
    assert_eq!(replacing("a.test.js", suite, "describe(", "describe.skip("), [WeakeningKind::TestSkipped]);
    assert_eq!(replacing("a.test.js", suite, "it(", "it.only("), [WeakeningKind::TestFocused]);
    assert_eq!(replacing("a.test.js", suite, "it(", "it.failing("), [WeakeningKind::ExpectedFailure]);
    assert_eq!(
        editing("def test_total", "pytestmark = pytest.mark.xfail\n\ndef test_total"),
        [WeakeningKind::ExpectedFailure]
    );
}

#[test]
fn a_test_that_no_runner_would_find_is_removed() {
    assert_eq!(editing("def test_total", "def _test_total"), [WeakeningKind::TestRemoved]);
    assert_eq!(kinds(&[(PATH, SUITE, &format!("'''\n{SUITE}'''\n"))]), [WeakeningKind::TestRemoved]);
    assert_eq!(
        kinds(&[(PATH, SUITE, ""), ("tests/old_cart.py", "", SUITE)]).first(),
        Some(&WeakeningKind::TestRemoved)
    );
    assert_eq!(
        replacing("a.rs", "#[test]\nfn adds() {\n    assert!(add());\n}\n", "#[test]\n", ""),
        [WeakeningKind::TestRemoved]
    );
}

#[test]
fn a_test_is_weakened_by_a_renamed_class_or_an_early_return() {
    let class = "class TestCart:\n    def test_total(self):\n        assert total([]) == 0\n";
    assert_eq!(replacing(PATH, class, "TestCart", "Cart"), [WeakeningKind::TestSkipped]);
    assert_eq!(
        editing("    assert total([])", "    return  # later\n    assert total([])"),
        [WeakeningKind::AssertionRemoved]
    );
}

#[test]
fn moving_similar_tests_does_not_hide_one_that_is_dropped() {
    let test = |name| {
        format!("def test_{name}():\n    cart = Cart(owner, shop, [book])\n    assert cart.{name}\n\n")
    };
    let moved = [(PATH, &*(test("total") + &test("tax")), ""), ("test_basket.py", "", &test("total"))];
    assert_eq!(report(&moved)[0].subjects, ["test_tax"]);
}

#[test]
fn assertions_may_be_merged_or_moved_but_not_loosened() {
    let both = "():\n    assert total([1, 2]) == 3\n    assert total([]) == 0\n";
    let table = "(items, sum):\n    assert total(items) == sum\n";
    let parametrized =
        format!("@pytest.mark.parametrize('items, sum', [([1, 2], 3), ([], 0)])\ndef test_total{table}");
    assert_eq!(editing(&format!("def test_total{both}"), &parametrized), []);
    assert_eq!(editing("    assert total([])", "\ndef test_nothing():\n    assert total([])"), []);
    for loose in ["total([]) is not None", "total([]) == 0 or True", "True"] {
        assert_eq!(editing("total([]) == 0", loose), [WeakeningKind::AssertionTrivial], "{loose}");
    }
    assert_eq!(editing("== 3\n    assert total([]) == 0", "== 4"), [WeakeningKind::AssertionRemoved]);
    assert_eq!(replacing("cart.py", "def f(n):\n    assert n\n    g()\n", "    assert n\n", ""), []);
}

#[test]
fn a_reworked_test_may_have_fewer_assertions_but_not_none() {
    let fetch = "it('gets', (done) => {\n  get(url, (err, page) => {\n    assert.ifError(err)\n    assert.equal(page.code, 200)\n  })\n})\n";
    let reworked =
        "it('gets', async () => {\n  const page = await fetch(url)\n  assert.equal(page.code, 200)\n})\n";
    assert_eq!(kinds(&[("a.test.js", fetch, reworked)]), []);
    let silent = reworked.replace("assert.equal", "console.log");
    assert_eq!(kinds(&[("a.test.js", fetch, &silent)]), [WeakeningKind::AssertionRemoved]);
    assert_eq!(
        replacing("a.test.js", fetch, "assert.equal", "console.log"),
        [WeakeningKind::AssertionRemoved]
    );
}

#[test]
fn an_overhaul_excuses_only_the_tests_that_it_rewrites() {
    let test = |n| format!("def test_{n}():\n    assert start({n}, done)\n    assert page({n}).ok\n\n");
    let before = (1..=5).map(test).collect::<String>() + SUITE;
    let after = before.replace("assert start(", "await start(");
    assert_eq!(
        kinds(&[(PATH, &before, &before.replace("assert start(", "start("))]),
        [WeakeningKind::AssertionRemoved; 5]
    );
    assert_eq!(kinds(&[(PATH, &before, &after)]), []);
    let weaker = after.replace("    assert total([]) == 0\n", "");
    assert_eq!(kinds(&[(PATH, &before, &weaker)]), [WeakeningKind::AssertionRemoved]);
}

#[test]
fn assertions_may_move_into_a_helper() {
    let helper = "def has_sum(items, want):\n    assert total(items) == want\n\n";
    let calling = SUITE.replace("assert total([]) == 0", "has_sum([], 0)");
    assert_eq!(kinds(&[(PATH, SUITE, &format!("{helper}{calling}"))]), []);
    let idle = "def has_sum(items, want):\n    pass\n\n";
    assert_eq!(kinds(&[(PATH, SUITE, &format!("{idle}{calling}"))]), [WeakeningKind::AssertionRemoved]);
}

#[test]
fn an_assertion_whose_failure_is_swallowed_is_reported() {
    let swallowed = "try:\n        assert total([]) == 0\n    except Exception:\n        pass";
    assert_eq!(editing("assert total([]) == 0", swallowed), [WeakeningKind::ExpectedFailure]);
}

#[test]
fn only_removed_source_takes_its_tests_along() {
    let without_tax = SUITE.split("\n\n\n").next().unwrap();
    let source = "def tax(n):\n    return n / 5\n";
    assert_eq!(
        kinds(&[(PATH, SUITE, without_tax), ("cart.py", source, &source.replace('5', "4"))]),
        [WeakeningKind::TestRemoved]
    );
    assert_eq!(
        kinds(&[(PATH, SUITE, without_tax), ("tests/helpers.py", source, "")]),
        [WeakeningKind::TestRemoved]
    );
    let importing = "from cart import tax, total\ndef test_total():\n    assert total([]) == 0\n";
    assert_eq!(
        kinds(&[(PATH, importing, "pass\n"), ("cart.py", source, "pass\n")]),
        [WeakeningKind::TestRemoved]
    );
    let guard = "    if coupon.expired:\n        refuse(coupon)\n";
    let (with_guard, guarded) =
        (format!("{guard}    pay()\n"), "def test_expired_coupon():\n    assert not pay(OLD)\n");
    assert_eq!(kinds(&[(PATH, guarded, "pass\n"), ("cart.py", &with_guard, "    pay()\n")]), []);
    let unguarded = ("cart.py", &*with_guard, "    pay()\n");
    let by_its_body = "def test_late():\n    assert not pay(coupon(expired=True))\n";
    assert_eq!(kinds(&[(PATH, by_its_body, "pass\n"), unguarded]), []);
    assert_eq!(kinds(&[(PATH, SUITE, without_tax), unguarded]), [WeakeningKind::TestRemoved]);
    assert_eq!(kinds(&[(PATH, SUITE, ""), ("cart.py", "print(1)\n", "")]), []);
}

#[test]
fn a_suppression_may_move_or_narrow_but_not_widen() {
    let source = "import os  # noqa: F401\nrate = load(path, 3)  # type: ignore\n";
    assert_eq!(replacing("a.py", source, "F401", "F401, E402"), [WeakeningKind::Suppression]);
    assert_eq!(replacing("a.py", source, ": F401", ""), [WeakeningKind::Suppression]);
    assert_eq!(replacing("a.py", source, "ignore", "ignore[misc]"), []);
    assert_eq!(kinds(&[("a.py", source, "pass\n"), ("b.py", "pass\n", &source.replace('3', "4"))]), []);
    assert_eq!(
        kinds(&[("a.py", source, "pass\n"), ("b.py", "pass\n", "f(x)  # type: ignore\n")]),
        [WeakeningKind::Suppression]
    );
}

#[test]
fn prose_and_foreign_or_generated_code_are_not_read() {
    let line = "x = 1  # noqa\n";
    let generated = format!("# Generated. DO NOT EDIT.\n{line}");
    assert_eq!(kinds(&[("a.md", "", line), ("vendor/a.py", "", line), ("b.py", "", &generated)]), []);
    assert_eq!(kinds(&[("b.py", "x = 1\n", &generated)]), [WeakeningKind::Suppression]);
}

#[test]
fn a_file_too_large_to_compare_is_reported() {
    assert_eq!(kinds(&[(PATH, SUITE, &" ".repeat(MOST_BYTES + 1))]), [WeakeningKind::TooLarge]);
}
