//! A line on the terminal that shows how far a scan has come.

use std::io::{IsTerminal, Write};
use std::sync::Mutex;
use std::time::{Duration, Instant};

use super::output::width;
use crate::gates::secret::Progress;

/// Between two drawings, and before the first: a quick scan shows nothing.
const PAUSE: Duration = Duration::from_millis(100);

/// Draws a bar while `work` runs, if standard error is a terminal.
pub fn with_progress<T>(work: impl FnOnce(Progress) -> T) -> T {
    let terminal = std::io::stderr();
    let is_able = terminal.is_terminal() && std::env::var_os("TERM").is_none_or(|name| name != "dumb");
    // A line that reached the last column would wrap.
    let Some(columns) = width(&terminal).filter(|_| is_able).map(|columns| columns.saturating_sub(1)) else {
        return work(&|_, _| {});
    };
    // A bar that cannot be drawn is no reason to stop.
    let draw =
        |line: &str| drop(terminal.lock().write_all(format!("\r{line:columns$.columns$}\r").as_bytes()));
    let last_drawn = Mutex::new(Instant::now());
    let result = work(&|done, met| {
        if let Ok(mut last_drawn) = last_drawn.try_lock()
            && last_drawn.elapsed() >= PAUSE
        {
            draw(&bar(done, met, columns));
            *last_drawn = Instant::now();
        }
    });
    draw("");
    result
}

fn bar(done: usize, met: usize, columns: usize) -> String {
    let count = format!("{done} of {met} objects");
    let length = columns.saturating_sub("Scanning ".len() + 1 + count.len());
    let filled = length * done.min(met) / met.max(1);
    format!("Scanning {}{} {count}", "█".repeat(filled), "░".repeat(length - filled))
}

#[cfg(test)]
#[test]
fn the_bar_fills_its_line_in_proportion() {
    assert_eq!(bar(1, 4, 32), "Scanning ██░░░░░░ 1 of 4 objects");
    assert_eq!(bar(5, 0, 10), "Scanning  5 of 0 objects");
}
