//! Telling the user, on standard error, that slow work is still going on.

use std::io::{IsTerminal, Write};
use std::time::{Duration, Instant};

const QUIET_FOR: Duration = Duration::from_secs(2);
/// A terminal gets one line, which is rewritten. A log gets a new line now and then.
const REDRAW: Duration = Duration::from_secs(1);
const REPEAT: Duration = Duration::from_secs(30);
const CLEAR_LINE: &str = "\r\x1b[K";

pub(crate) struct ProgressLine {
    started: Instant,
    next: Duration,
    must_clear: bool,
}

impl ProgressLine {
    pub fn start() -> Self {
        Self { started: Instant::now(), next: QUIET_FOR, must_clear: false }
    }

    pub fn show(&mut self, activity: impl FnOnce() -> String) {
        let elapsed = self.started.elapsed();
        if elapsed < self.next {
            return;
        }
        let activity = crate::secrets::redact(&activity()).escape_debug().to_string();
        let line = format!("xp-hooks: {activity} ({} s)", elapsed.as_secs());
        let mut stderr = std::io::stderr();
        self.must_clear = stderr.is_terminal() && std::env::var_os("TERM").is_some_and(|name| name != "dumb");
        self.next = elapsed + if self.must_clear { REDRAW } else { REPEAT };
        let _ =
            if self.must_clear { write!(stderr, "{CLEAR_LINE}{line}") } else { writeln!(stderr, "{line}") };
    }
}

impl Drop for ProgressLine {
    fn drop(&mut self) {
        if self.must_clear {
            let _ = write!(std::io::stderr(), "{CLEAR_LINE}");
        }
    }
}
