//! What an app's output makes of a terminal's screen.

use std::num::NonZeroU16;

/// Tall, since a full-screen app keeps no scrollback.
pub const ROWS: NonZeroU16 = NonZeroU16::new(100).unwrap();
pub const COLUMNS: NonZeroU16 = NonZeroU16::new(120).unwrap();
const SCROLLBACK_ROWS: usize = 10_000;

pub struct Emulator(vt100::Parser<Leftovers>);

/// What comes of the sequences that the crate leaves to its user.
#[derive(Default)]
struct Leftovers {
    /// Some apps, and Windows itself, ask about the terminal and wait for the reply.
    replies: String,
    /// What means the same as the last one, and is known to the crate.
    synonym: &'static str,
}

/// The bytes that end the sequences which have a synonym.
const SYNONYM_ENDS: &[u8] = b"suDE";

impl vt100::Callbacks for Leftovers {
    fn unhandled_escape(&mut self, _: &mut vt100::Screen, mark: Option<u8>, _: Option<u8>, kind: u8) {
        match (mark, kind) {
            (None, b'D') => self.synonym = "\n",
            (None, b'E') => self.synonym = "\r\n",
            _ => {}
        }
    }

    fn unhandled_csi(
        &mut self,
        screen: &mut vt100::Screen,
        mark: Option<u8>,
        _: Option<u8>,
        of: &[&[u16]],
        kind: char,
    ) {
        let (row, column) = screen.cursor_position();
        match (mark, of.first().and_then(|it| it.first()), kind) {
            (None, Some(6), 'n') => self.replies += &format!("\x1b[{};{}R", row + 1, column + 1),
            (None, Some(5), 'n') => self.replies += "\x1b[0n",
            (None, None | Some(0), 'c') => self.replies += "\x1b[?62;22c",
            (None, None | Some(0), 's') => self.synonym = "\x1b7",
            (None, None | Some(0), 'u') => self.synonym = "\x1b8",
            _ => {}
        }
    }
}

impl Emulator {
    pub fn new() -> Self {
        Self(vt100::Parser::new_with_callbacks(ROWS, COLUMNS, SCROLLBACK_ROWS, Leftovers::default()))
    }

    /// Gives what the terminal says back.
    pub fn take_in(&mut self, output: &[u8]) -> String {
        for piece in output.split_inclusive(|byte| SYNONYM_ENDS.contains(byte)) {
            self.0.process(piece);
            let synonym = std::mem::take(&mut self.0.callbacks_mut().synonym);
            self.0.process(synonym.as_bytes());
        }
        std::mem::take(&mut self.0.callbacks_mut().replies)
    }

    pub fn visible(&self) -> String {
        self.0.screen().contents()
    }

    /// With the scrollback. Rows that the terminal wrapped are one line.
    pub fn whole(&mut self) -> String {
        let (screen, mut text) = (self.0.screen_mut(), String::new());
        screen.set_scrollback(usize::MAX);
        loop {
            let above = screen.scrollback();
            let count = if above == 0 { usize::MAX } else { above.min(ROWS.get().into()) };
            for (row, at) in screen.rows(0, COLUMNS.get()).zip(0..).take(count) {
                text.extend(if screen.row_wrapped(at) { [&row, ""] } else { [row.trim_end(), "\n"] });
            }
            if above == 0 {
                return text.trim_end().into();
            }
            screen.set_scrollback(above - count);
        }
    }

    /// The row that the cursor is in.
    pub fn input_row(&self) -> String {
        let screen = self.0.screen();
        screen.rows(0, COLUMNS.get()).nth(screen.cursor_position().0.into()).unwrap_or_default()
    }

    /// The app can tell pasted text from keys.
    pub fn takes_pastes(&self) -> bool {
        self.0.screen().bracketed_paste()
    }

    /// What is sent for a key. An app may have asked for the other form of the arrows.
    pub fn key(&self, key: &str) -> String {
        match key.strip_prefix("\x1b[") {
            Some(end @ ("A" | "B" | "C" | "D" | "H" | "F")) if self.0.screen().application_cursor() => {
                format!("\x1bO{end}")
            }
            _ => key.into(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_scrolled_away_stays_and_what_was_erased_goes() {
        let (mut emulator, long) = (Emulator::new(), "東京".repeat(70));
        let rows: Vec<_> = (0..250).map(|number| number.to_string()).chain([long]).collect();
        emulator.take_in(format!("\x1b[1m{}\r\ndraft\r\x1b[Kfinal", rows.join("\r\n")).as_bytes());
        assert_eq!(emulator.whole(), format!("{}\nfinal", rows.join("\n")));
        assert!(emulator.visible().starts_with("154\n") && emulator.input_row() == "final");
        emulator.take_in(b"\x1b[2J\x1b[3J\x1b[Hanew");
        assert_eq!(emulator.whole(), "anew");
    }

    #[test]
    fn the_cursor_is_saved_and_moved_in_either_spelling() {
        let mut emulator = Emulator::new();
        emulator.take_in(b"sure \x1b[sdraft\x1b[u\x1b[Kfinal\x1bEone\x1bDtwo\x1b[>1u");
        assert_eq!(emulator.whole(), "sure final\none\n   two");
    }

    #[test]
    fn the_app_is_told_where_the_cursor_is() {
        assert_eq!(Emulator::new().take_in(b"\r\nab\x1b[6n\x1b[c"), "\x1b[2;3R\x1b[?62;22c");
    }
}
