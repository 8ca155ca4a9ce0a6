//! A progress bar on stderr, for work that turns out to be slow.

use std::io::{self, IsTerminal, Write};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};

use crate::capture::Capture;

const PATIENCE: Duration = Duration::from_secs(1);
const TICK: Duration = Duration::from_millis(100);
const BETWEEN_LINES: Duration = Duration::from_secs(10);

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

/// Does the work. Where the bar can't be drawn, as in CI, a line says now and then where it stands.
pub fn logged<T>(bar: &ProgressBar, work: impl FnOnce() -> T) -> T {
    if bar.is_hidden() { logged_to(io::stderr(), BETWEEN_LINES, bar, work) } else { work() }
}

fn logged_to<T>(mut log: impl Write + Send, pause: Duration, bar: &ProgressBar, work: impl FnOnce() -> T) -> T {
    let (_working, done) = mpsc::channel::<()>();
    std::thread::scope(|scope| {
        scope.spawn(move || {
            while done.recv_timeout(pause) == Err(RecvTimeoutError::Timeout) {
                let line = format!("{}: {} of {} done\n", bar.message(), bar.position(), bar.length().unwrap_or(0));
                let _ = log.write_all(line.as_bytes());
            }
        });
        let _working = _working;
        work()
    })
}

#[cfg(test)]
mod tests {
    use std::io::{BufRead, BufReader};

    use super::*;

    #[test]
    fn slow_work_is_logged_again_and_again_and_quick_work_is_not() {
        let (bar, (log, writer)) =
            (ProgressBar::hidden().with_message("Varying").with_position(2), io::pipe().unwrap());
        bar.set_length(5);
        let mut lines = BufReader::new(log).lines().map(Result::unwrap);
        let first = logged_to(writer, TICK / 10, &bar, || [lines.next(), lines.next()]);
        assert_eq!(first.map(Option::unwrap), ["Varying: 2 of 5 done"; 2]);
        let mut log = Vec::new();
        logged_to(&mut log, BETWEEN_LINES, &bar, || {});
        assert_eq!(log, b"");
    }
}
