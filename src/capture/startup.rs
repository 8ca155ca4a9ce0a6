//! Whether the CLI started, or refused to.

use super::format::Exit;
use super::{Header, line};
use crate::protocol::{Body, Message, System};

/// Follows the first lines of one process.
#[derive(Clone, Copy, Debug, Default)]
pub struct Startup {
    answers_in_text: bool,
    has_written: bool,
    has_begun: bool,
    was_signalled: bool,
}

impl Startup {
    pub fn of(header: &Header) -> Self {
        Self { answers_in_text: header.is_session() && header.prints_text(), ..Self::default() }
    }

    #[inline]
    pub fn cli_sent(&mut self, message: &Message) {
        self.has_written = true;
        // The CLI refuses an unknown `--resume` with a failed `result`, and hooks may run before that.
        self.has_begun |= match &message.body {
            Body::Result(result) => !result.failed(),
            body => message.kind.is_some() && !matches!(body, Body::System(System::Hook)),
        };
    }

    /// Takes a line of stdout that has not been parsed, or can't be.
    pub fn cli_wrote(&mut self, bytes: &[u8]) {
        self.has_written = true;
        let (mut spare, mut message) = (String::new(), None);
        if !self.has_begun && line::parse(bytes, 0, message.insert(Message::default()), &mut spare).is_ok() {
            message.iter().for_each(|message| self.cli_sent(message));
        }
    }

    pub fn client_signalled(&mut self) {
        self.was_signalled = true;
    }

    /// Whether the CLI has sent a message that only a running session sends.
    pub fn has_begun(self) -> bool {
        self.has_begun
    }

    /// Whether a process that ended so had started. One that prints only its answer also prints a turn's failure there,
    /// and gives its reason for not starting on stderr.
    pub fn succeeded(self, exit: &Exit) -> bool {
        self.has_begun || (self.has_written && (self.answers_in_text || *exit == Exit::Code(0)))
    }

    /// Whether the CLI refused to start. It did not if the client stopped it first.
    pub fn is_refusal(self, exit: &Exit) -> bool {
        !self.succeeded(exit) && !self.was_signalled
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_an_exit_before_any_sign_of_a_session_is_a_refusal() {
        let (hook, failure) = (r#"{"type":"system","subtype":"hook_started"}"#, r#"{"type":"result","is_error":true}"#);
        let cases: [(&[&str], i64, bool); 7] = [
            (&[], 0, true),
            (&["Usage: claude"], 1, true),
            (&[hook, failure], 1, true),
            (&["Hello."], 0, false),
            (&[hook], 0, false),
            (&[r#"{"type":"result","is_error":false}"#], 1, false),
            (&[r#"{"type":"system","subtype":"init"}"#, failure], 1, false),
        ];
        for (lines, code, is_refusal) in cases {
            let mut startup = Startup::default();
            lines.iter().for_each(|line| startup.cli_wrote(line.as_bytes()));
            assert_eq!(startup.is_refusal(&Exit::Code(code)), is_refusal, "{lines:?}");
            startup.client_signalled();
            assert!(!startup.is_refusal(&Exit::Code(code)));
        }
    }

    #[test]
    fn a_failed_turn_in_plain_text_is_no_refusal() {
        let mut startup = Startup::of(&Header { argv: vec!["claude".into(), "-p".into()], ..Header::default() });
        assert!(startup.is_refusal(&Exit::Code(1)));
        startup.cli_wrote(b"API Error: 400");
        assert!(!startup.is_refusal(&Exit::Code(1)));
    }
}
