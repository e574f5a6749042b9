//! A command line split as git and getopt split it: bundled letters, abbreviated names, `--`.

/// The options of one command that take a value; all others are flags.
#[derive(Clone, Copy)]
pub struct OptionSpec {
    pub letters: &'static str,
    /// Letters whose value, if any, is the rest of their word.
    pub attached: &'static str,
    /// Separated by spaces.
    pub names: &'static str,
}

impl OptionSpec {
    pub const fn new(letters: &'static str, names: &'static str) -> Self {
        Self { letters, attached: "", names }
    }

    pub const fn attached(self, attached: &'static str) -> Self {
        Self { attached, ..self }
    }

    pub fn parse(self, args: &[String]) -> CommandLine<'_> {
        let mut parsed = CommandLine::default();
        let mut args = args.iter().map(String::as_str);
        while let Some(arg) = args.next() {
            if arg == "--" || arg == "--end-of-options" {
                parsed.before_dashes = Some(parsed.operands.len());
                parsed.operands.extend(&mut args);
            } else if let Some(long) = arg.strip_prefix("--") {
                let (name, value) = match long.split_once('=') {
                    Some((name, value)) => (name, Some(value)),
                    None if self.names.split(' ').any(|full| full.starts_with(long)) => (long, args.next()),
                    None => (long, None),
                };
                parsed.given.push((Name::Long(name), value));
            } else if let Some(bundle) = arg.strip_prefix('-').filter(|bundle| !bundle.is_empty()) {
                for (at, letter) in bundle.char_indices() {
                    let rest = &bundle[at + letter.len_utf8()..];
                    let value = match (self.letters.contains(letter), self.attached.contains(letter)) {
                        (true, _) if rest.is_empty() => args.next(),
                        (false, false) => None,
                        _ => Some(rest),
                    };
                    parsed.given.push((Name::Short(letter), value));
                    if value.is_some() {
                        break;
                    }
                }
            } else {
                parsed.operands.push(arg);
            }
        }
        parsed
    }
}

#[derive(Clone, Copy)]
enum Name<'a> {
    Short(char),
    Long(&'a str),
}

impl Name<'_> {
    /// `letters` and the space-separated `names` spell the options meant.
    fn is(self, letters: &str, names: &str) -> bool {
        match self {
            Self::Short(letter) => letters.contains(letter),
            Self::Long(typed) => !typed.is_empty() && names.split(' ').any(|name| name.starts_with(typed)),
        }
    }
}

#[derive(Default)]
pub struct CommandLine<'a> {
    given: Vec<(Name<'a>, Option<&'a str>)>,
    pub operands: Vec<&'a str>,
    /// How many operands came before `--`, if it is there.
    pub before_dashes: Option<usize>,
}

impl<'a> CommandLine<'a> {
    /// The place of the last of these options.
    pub fn last(&self, letters: &str, names: &str) -> Option<usize> {
        self.given.iter().rposition(|(name, _)| name.is(letters, names))
    }

    pub fn has(&self, letters: &str, names: &str) -> bool {
        self.last(letters, names).is_some()
    }

    pub fn values(&self, letters: &str, names: &str) -> Vec<&'a str> {
        self.given
            .iter()
            .filter(|(name, _)| name.is(letters, names))
            .filter_map(|(_, value)| *value)
            .collect()
    }

    /// The operands after the first `count`.
    pub fn after(&self, count: usize) -> &[&'a str] {
        self.operands.get(count..).unwrap_or_default()
    }
}

/// Whether `word` is among the space-separated `words`.
pub fn among(word: &str, words: &str) -> bool {
    words.split_ascii_whitespace().any(|known| known == word)
}
