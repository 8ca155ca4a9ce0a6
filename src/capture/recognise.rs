//! Tells a file's form from its content.

use super::decode::{is_header, unwrapped};
use super::entry::{FlawKind, Form};
use super::format::VERSION;
use super::frames::{Frame, HeldFrame};
use super::line;
use super::log::{self, Proof};
use super::reader::Problem;
use crate::protocol::{Message, Raw, kinds};
use crate::text;

/// How much of a file may come before the first line that shows its form.
const PREAMBLE_LIMIT: usize = 16 << 20;

/// The form that the frame proves the file to have, if it proves one.
pub fn form(frame: Frame) -> Result<Option<Form>, Problem> {
    let mut spare = String::new();
    let mut message = Message::default();
    if line::parse(frame.bytes, line::timestamp(frame.bytes).0, &mut message, &mut spare).is_err() {
        return Ok(log::proof(frame).map(|_| Form::Wrapped));
    }
    let has = |key| message.get(key).is_some();
    let is_wrapped = || log::proof(frame) == Some(Proof::Wrapper);
    // A logger that adds its fields to a message, or wraps it, has records of its own too.
    if has("level") && !has("parentUuid") && log::proof(frame).is_some() {
        return Ok(Some(Form::Wrapped));
    }
    let Some(kind) = &message.kind else {
        if let Some(version) = message.get("conform").and_then(|version| version.json.parse::<u64>().ok()) {
            return if version > VERSION { Err(Problem::Newer(version)) } else { Ok(Some(Form::Conform)) };
        }
        let is_record = has("t") && matches!(message.string("from").as_deref(), Some("cli" | "client" | "stderr"));
        // A wrapper of a known form may hold another.
        let holds_message = |(_, inner): &(_, Raw)| {
            let text = inner.string();
            let bytes = text.as_deref().unwrap_or(inner.json).as_bytes();
            log::proof(Frame { bytes, ..frame }) != Some(Proof::Wrapper)
        };
        let wrapper = unwrapped(&message)
            .filter(holds_message)
            .map(|_| if has("dir") { Form::Cassette } else { Form::Direction });
        let has_line = ["msg", "text", "base64"].into_iter().any(has);
        return Ok(if is_record && (has_line || !is_wrapped()) {
            Some(Form::Conform)
        } else {
            wrapper.or_else(|| is_wrapped().then_some(Form::Wrapped))
        });
    };
    // Other programs log a `type` of `user` or `system` too, but without the protocol's fields.
    Ok(if has("parentUuid") {
        Some(Form::SessionFile)
    } else if is_wrapped() {
        Some(Form::Wrapped)
    } else if (kinds::is_message_type(kind) && !message.is_malformed())
        || (message.session_id.is_some() && !is_header(&message))
    {
        Some(Form::Plain)
    } else {
        None
    })
}

/// Finds a file's form, and holds its frames back until then.
#[derive(Default)]
pub struct Preamble {
    pub frames: Vec<HeldFrame>,
    bytes: usize,
    /// The frame that suggests a log. Stdout with one damaged line looks the same, so the next message decides.
    suggestion: Option<usize>,
    /// A line has been no JSON.
    has_text: bool,
}

impl Preamble {
    /// Holds the frame, and gives the form once it is known.
    pub fn add(&mut self, frame: Frame) -> Result<Option<Form>, Problem> {
        // One huge line counts for little, so that it can't hide the good lines after it.
        self.bytes += frame.bytes.len().min(PREAMBLE_LIMIT / 2) + size_of::<HeldFrame>();
        self.frames.push(frame.into());
        let start = line::timestamp(frame.bytes).0;
        let (is_stamped, text) = (frame.bytes[..start].iter().any(u8::is_ascii_digit), &frame.bytes[start..]);
        Ok(match form(frame)? {
            Some(Form::Wrapped) if self.suggestion.is_none() && line::flaw(text).is_some() => {
                self.suggestion = Some(self.frames.len() - 1);
                None
            }
            Some(Form::Plain) if is_stamped && self.has_text => Some(Form::Wrapped),
            // Indented JSON that does not begin the file stands among other text.
            Some(Form::Plain) if frame.is_value && self.frames.iter().any(is_text_line) => Some(Form::Wrapped),
            None => {
                self.has_text |= !text.trim_ascii().is_empty() && !text.starts_with(b"{");
                None
            }
            form => form,
        })
    }

    pub fn is_full(&self) -> bool {
        self.bytes > PREAMBLE_LIMIT
    }

    /// The form, if no more frames are to come.
    pub fn form_at_end(&self) -> Result<Form, Problem> {
        let first = self.frames.iter().map(HeldFrame::frame).find(|frame| !frame.bytes.trim_ascii().is_empty());
        match (self.suggestion, first) {
            (Some(_), _) => Ok(Form::Wrapped),
            (None, Some(frame)) => Err(Problem::UnknownForm(looks_like(frame))),
            (None, None) => Err(Problem::Empty),
        }
    }

    /// Which frame is the first with a message, in a file of this form.
    pub fn first_message(&self, form: Form) -> usize {
        self.suggestion.filter(|_| form == Form::Wrapped).unwrap_or(self.frames.len().saturating_sub(1))
    }
}

fn is_text_line(held: &HeldFrame) -> bool {
    !held.frame().is_value && !held.frame().bytes.trim_ascii().is_empty()
}

/// A few plain words tell what the file is, and can be no key, address or path.
fn first_words(line: &[u8]) -> String {
    let line = String::from_utf8_lossy(line);
    let is_plain = |word: &&str| word.len() < 20 && !word.contains(['@', '/', '\\', '=', '_']);
    let words: Vec<_> = line.split(' ').take(6).take_while(is_plain).collect();
    text::one_line(&(words.join(" ") + if words.len() < line.split(' ').count() { "…" } else { "" })).into_owned()
}

/// What a file in no known form looks like, going by its first frame that is not blank.
fn looks_like(frame: Frame) -> String {
    let start = frame.bytes.trim_ascii_start();
    let signatures: [(&[u8], &str); 9] = [
        (b"\x1f\x8b", "a gzip file (unpack it first)"),
        (b"PK\x03\x04", "a zip file (unpack it first)"),
        (b"{\0", "UTF-16 with no byte order mark (save it as UTF-8)"),
        (b"\0{", "UTF-16 with no byte order mark (save it as UTF-8)"),
        (b"version https://git-lfs", "a Git LFS pointer (run `git lfs pull`)"),
        (b"event:", "the API's server-sent events"),
        (b"data:", "the API's server-sent events"),
        (b"description:", "a scenario (record it with `conform record`)"),
        (b"<", "HTML or XML"),
    ];
    if frame.too_long {
        return format!("a line that {}", FlawKind::TooLong);
    }
    if let Some((_, name)) = signatures.iter().find(|(signature, _)| start.starts_with(signature)) {
        return (*name).to_owned();
    }
    let mut spare = String::new();
    let mut message = Message::default();
    match line::parse(start, 0, &mut message, &mut spare).map_err(|flaw| flaw.kind) {
        Ok(_) => match &message.kind {
            Some(kind) => format!("other JSON, with the type `{}`", text::clipped(kind, 40)),
            None => {
                let keys: Vec<&str> = message.other_keys().take(5).collect();
                format!("other JSON, with the keys `{}`", text::clipped(&keys.join(", "), 80))
            }
        },
        Err(FlawKind::PlainText) if start.contains(&0) || str::from_utf8(start).is_err() => "binary data".to_owned(),
        Err(FlawKind::PlainText) => {
            format!("plain text, starting `{}`", first_words(start))
        }
        Err(FlawKind::Spliced) if start.contains(&b'\r') => {
            "lines that end in CR alone (save it with LF or CRLF)".to_owned()
        }
        Err(flaw) => format!("a line that {flaw}"),
    }
}
