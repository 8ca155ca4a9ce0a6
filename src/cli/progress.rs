//! A progress bar on stderr, for work that turns out to be slow.

use std::io::{self, IsTerminal};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};

use crate::capture::Capture;

const PATIENCE: Duration = Duration::from_secs(1);
const TICK: Duration = Duration::from_millis(100);

/// Does the work, and shows how much of the captures has been read if it takes over a second on a terminal.
pub fn reading<T>(captures: &[Capture], work: impl FnOnce() -> T) -> T {
    if !io::stderr().is_terminal() {
        return work();
    }
    let (_working, done) = mpsc::channel::<()>();
    std::thread::scope(|scope| {
        scope.spawn(move || {
            let is_working = |wait| done.recv_timeout(wait) == Err(RecvTimeoutError::Timeout);
            if !is_working(PATIENCE) {
                return;
            }
            let size = captures.iter().map(Capture::size).sum();
            let template =
                if size > 0 { "{wide_bar} {bytes} of {total_bytes}, {eta} left" } else { "{spinner} {bytes}" };
            let style = ProgressStyle::with_template(template).unwrap_or_else(|_| ProgressStyle::default_bar());
            let bar = ProgressBar::new(size).with_style(style);
            while is_working(TICK) {
                bar.set_position(captures.iter().map(Capture::bytes_read).sum());
            }
            bar.finish_and_clear();
        });
        let _working = _working;
        work()
    })
}

/// A bar for so many things, which is drawn only on a terminal.
pub fn counting(total: usize, doing: String) -> ProgressBar {
    let style = ProgressStyle::with_template("{msg} {wide_bar} {pos} of {len}");
    let bar = ProgressBar::new(total as u64).with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()));
    bar.set_message(doing);
    bar
}
