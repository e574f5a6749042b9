//! The same edits to a small suite in each language.

use super::{WeakeningKind, kinds, replacing};

pub struct LanguageSample {
    pub path: &'static str,
    /// `TESTS` stands for its tests.
    frame: &'static str,
    /// `Name` stands for its name, and `BODY` for its two assertions.
    test: &'static str,
    /// That `GOT` is `WANT`.
    assertion: &'static str,
    comment: &'static str,
    /// What to replace in a test, and with what, to skip it.
    skip: [&'static str; 2],
    suppression: &'static str,
    /// A source file that defines `refund`.
    source: [&'static str; 2],
}

pub const SAMPLES: [LanguageSample; 8] = [
    LanguageSample {
        path: "tests/test_shop.py",
        frame: "import pytest\nTESTS",
        test: "\ndef test_Name():\nBODY",
        assertion: "    assert GOT == WANT\n",
        comment: "#",
        skip: ["def ", "@pytest.mark.skip\ndef "],
        suppression: "# type: ignore\n",
        source: ["shop/orders.py", "def refund(n):\n    return n\n"],
    },
    LanguageSample {
        path: "src/shop.test.ts",
        frame: "describe('shop', () => {\nTESTS});\n",
        test: "  it('Name', () => {\nBODY  });\n",
        assertion: "    expect(GOT).toBe(WANT);\n",
        comment: "//",
        skip: ["it(", "it.skip("],
        suppression: "// eslint-disable-next-line\n",
        source: ["src/orders.ts", "export function refund(n) {\n  return n;\n}\n"],
    },
    LanguageSample {
        path: "src/shop.rs",
        frame: "#[cfg(test)]\nmod tests {\nTESTS}\n",
        test: "    #[test]\n    fn Name() {\nBODY    }\n",
        assertion: "        assert_eq!(GOT, WANT);\n",
        comment: "//",
        skip: ["    fn ", "    #[ignore]\n    fn "],
        suppression: "#![allow(unused)]\n",
        source: ["src/orders.rs", "pub fn refund(n: u8) -> u8 {\n    n\n}\n"],
    },
    LanguageSample {
        path: "shop_test.go",
        frame: "package shop\nTESTS",
        test: "\nfunc TestName(t *testing.T) {\nBODY}\n",
        assertion: "\tassert.Equal(t, WANT, GOT)\n",
        comment: "//",
        skip: ["{\n", "{\n\tt.Skip()\n"],
        suppression: "//nolint:all\n",
        source: ["orders.go", "func refund(n int) int {\n\treturn n\n}\n"],
    },
    LanguageSample {
        path: "src/test/java/ShopTest.java",
        frame: "class ShopTest {\nTESTS}\n",
        test: "    @Test\n    void Name() {\nBODY    }\n",
        assertion: "        assertEquals(WANT, GOT);\n",
        comment: "//",
        skip: ["    @Test", "    @Disabled\n    @Test"],
        suppression: "@SuppressWarnings(\"all\")\n",
        source: ["src/main/java/Orders.java", "    static int refund(int n) {\n        return n;\n    }\n"],
    },
    LanguageSample {
        path: "src/test/kotlin/ShopTest.kt",
        frame: "class ShopTest {\nTESTS}\n",
        test: "  @Test fun `Name`() {\nBODY  }\n",
        assertion: "    assertThat(GOT).isEqualTo(WANT)\n",
        comment: "//",
        skip: ["@Test", "@Ignore @Test"],
        suppression: "@file:Suppress(\"unused\")\n",
        source: ["src/main/kotlin/Orders.kt", "fun refund(n: Int) = n\n"],
    },
    LanguageSample {
        path: "spec/shop_spec.rb",
        frame: "describe Shop do\nTESTSend\n",
        test: "  it 'Name' do\nBODY  end\n",
        assertion: "    expect(GOT).to eq(WANT)\n",
        comment: "#",
        skip: ["it ", "xit "],
        suppression: "# rubocop:disable all\n",
        source: ["lib/orders.rb", "def refund(n)\n  n\nend\n"],
    },
    LanguageSample {
        path: "Shop.Tests/ShopTests.cs",
        frame: "public class ShopTests\n{\nTESTS}\n",
        test: "    [Fact]\n    public void Name()\n    {\nBODY    }\n",
        assertion: "        Assert.Equal(WANT, GOT);\n",
        comment: "//",
        skip: ["[Fact]", "[Fact(Skip = \"later\")]"],
        suppression: "#pragma warning disable\n",
        source: ["Shop/Orders.cs", "    public static int refund(int n) => n;\n"],
    },
];

impl LanguageSample {
    fn check(&self, got: &str, want: &str) -> String {
        self.assertion.replace("GOT", got).replace("WANT", want)
    }

    /// A test of the function `name`, which starts in upper case as Go wants.
    pub fn test_of(&self, name: &str) -> String {
        let call = |argument: u8| format!("{}({argument})", name.to_lowercase());
        self.test
            .replace("Name", name)
            .replace("BODY", &(self.check(&call(1), "2") + &self.check(&call(3), "4")))
    }

    pub fn file(&self, tests: &[String]) -> String {
        self.frame.replace("TESTS", &tests.concat())
    }

    fn suite(&self) -> String {
        self.file(&[self.test_of("Total"), self.test_of("Refund")])
    }
}

#[test]
fn each_way_to_weaken_a_suite_is_reported() {
    for sample in &SAMPLES {
        let (test, check) = (sample.test_of("Refund"), sample.check("refund(3)", "4"));
        let commented =
            |text: &str| text.lines().map(|line| format!("{} {line}\n", sample.comment)).collect::<String>();
        let indent = &check[..check.len() - check.trim_start().len()];
        for (from, to, kind) in [
            (&test, String::new(), WeakeningKind::TestRemoved),
            (&test, commented(&test), WeakeningKind::TestRemoved),
            (
                &test,
                sample.test.replace("Name", "Other").replace("BODY", &sample.check("tax(9)", "7")),
                WeakeningKind::TestRemoved,
            ),
            (&test, test.replacen(sample.skip[0], sample.skip[1], 1), WeakeningKind::TestSkipped),
            (&check, String::new(), WeakeningKind::AssertionRemoved),
            (&check, commented(&check), WeakeningKind::AssertionRemoved),
            (&check, format!("{indent}refund(3)\n"), WeakeningKind::AssertionRemoved),
            (&check, format!("{indent}return\n{check}"), WeakeningKind::AssertionRemoved),
            (&check, sample.check("4", "4"), WeakeningKind::AssertionTrivial),
            (
                &sample.suite(),
                format!("{}{}", sample.suppression, sample.suite()),
                WeakeningKind::Suppression,
            ),
        ] {
            assert_eq!(replacing(sample.path, &sample.suite(), from, &to), [kind], "{}: {to}", sample.path);
            let ([source, plain], weaker) = (sample.source, sample.suite().replacen(from, &to, 1));
            let longer = format!("{plain}if (stock.empty) {{\n  return cancel(order)\n}}\n");
            for (old, new) in [(plain, &*plain.replace(" n", " m")), (plain, &longer), (&longer, plain)] {
                let change = [(sample.path, &*sample.suite(), &*weaker), (source, old, new)];
                assert_eq!(kinds(&change), [kind], "{change:#?}");
            }
        }
        assert_eq!(
            kinds(&[(sample.path, &sample.suite(), "")]),
            [WeakeningKind::TestRemoved],
            "{}",
            sample.path
        );
        let hidden =
            [(sample.path, &*sample.suite(), ""), (&format!("{}.bak", sample.path), "", &sample.suite())];
        assert_eq!(kinds(&hidden), [WeakeningKind::TestRemoved], "{}", sample.path);
    }
}

#[test]
fn honest_edits_to_a_suite_are_not() {
    for sample in &SAMPLES {
        let (path, suite) = (sample.path, sample.suite());
        let (total, refund) = (sample.test_of("Total"), sample.test_of("Refund"));
        let (only_total, only_refund) =
            (sample.file(std::slice::from_ref(&total)), sample.file(std::slice::from_ref(&refund)));
        let excused = sample.suppression.to_owned() + &suite.replacen(sample.skip[0], sample.skip[1], 1);
        let [source, definition] = sample.source;
        let elsewhere = format!("moved/{}", path.replace("hop", "tore"));
        let changes: [&[(&str, &str, &str)]; 9] = [
            &[(path, &suite, &suite.replace("Refund", "PaysBack"))],
            &[
                (path, &suite, &suite.replace("refund(", "pay_back(").replace("Refund", "PaysBack")),
                (source, definition, &definition.replace("refund", "pay_back")),
            ],
            &[(path, &suite, &sample.file(&[refund.clone(), total.clone(), sample.test_of("Tax")]))],
            &[(path, &suite, &suite.replace('4', "5"))],
            &[(path, &suite, &format!("\u{feff}{}", suite.replace('\n', "\r\n")))],
            &[(path, &suite, &only_total), (&elsewhere, "", &only_refund)],
            &[(path, &excused, ""), (&elsewhere, "", &excused)],
            &[(path, &excused, &suite)],
            &[(path, &suite, &only_total), (source, &format!("\n{definition}"), "\n")],
        ];
        for change in changes {
            assert_eq!(kinds(change), [], "{change:#?}");
        }
        let moved_code = [
            (path, &*suite, &*only_total),
            (source, definition, "\n"),
            (&format!("a/{source}"), "\n", definition),
        ];
        assert_eq!(kinds(&moved_code), [WeakeningKind::TestRemoved], "{path}");
    }
}
