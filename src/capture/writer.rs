//! Writes conform's format, a whole record at a time, so that a killed recorder leaves a readable file.

use std::io::{self, Write};

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::Serialize;
use serde_json::json;

use super::format::{ApiRequest, Exit, Header, Side, VERSION};
use super::remark::{Remark, SENDER};

/// A longer line is recorded in pieces. Escaped text is at most twice as long, so its record can still be read.
pub const LONGEST_LINE: usize = 100 << 20;

/// Times are milliseconds since the process of the last header started.
pub struct Writer<W> {
    out: W,
}

impl<W: Write> Writer<W> {
    pub fn new(out: W) -> Self {
        Self { out }
    }

    pub fn into_inner(self) -> W {
        self.out
    }

    pub fn header(&mut self, header: &Header) -> io::Result<()> {
        self.object(format!("{{\"conform\":{VERSION}"), header)
    }

    /// Records one line as it crossed the wire, with its `\n` if it had one.
    pub fn line(&mut self, time: u64, from: Side, line: &[u8]) -> io::Result<()> {
        let (line, end) = match line.strip_suffix(b"\n") {
            Some(line) => (line, "}\n"),
            None => (line, ",\"newline\":false}\n"),
        };
        let mut record = opening(time, from.key()).into_bytes();
        record.reserve(line.len() + 32);
        match simdutf8::basic::from_utf8(line) {
            Ok(text) if from != Side::Stderr && is_one_object(text) => write!(record, ",\"msg\":{text}")?,
            Ok(text) => {
                record.extend_from_slice(b",\"text\":");
                serde_json::to_writer(&mut record, text)?;
            }
            Err(_) => write!(record, ",\"base64\":\"{}\"", BASE64_STANDARD.encode(line))?,
        }
        record.extend_from_slice(end.as_bytes());
        self.out.write_all(&record)
    }

    /// The client closed the CLI's stdin.
    pub fn eof(&mut self, time: u64) -> io::Result<()> {
        self.object(opening(time, "client"), &json!({ "eof": true }))
    }

    /// The client sent a signal, named as in `SIGKILL`.
    pub fn signal(&mut self, time: u64, name: &str) -> io::Result<()> {
        self.object(opening(time, "client"), &json!({ "signal": name }))
    }

    pub fn exit(&mut self, time: u64, exit: &Exit) -> io::Result<()> {
        self.object(opening(time, "cli"), exit)
    }

    pub fn api_request(&mut self, time: u64, request: &ApiRequest) -> io::Result<()> {
        self.object(opening(time, "api"), &json!({ "request": request }))
    }

    pub fn remark(&mut self, time: u64, remark: &Remark) -> io::Result<()> {
        self.object(opening(time, SENDER), remark)
    }

    fn object(&mut self, opening: String, rest: &impl Serialize) -> io::Result<()> {
        let rest = serde_json::to_string(rest)?.replacen('{', ",", 1);
        self.out.write_all(format!("{opening}{rest}\n").as_bytes())
    }
}

fn opening(time: u64, from: &str) -> String {
    format!("{{\"t\":{time},\"from\":\"{from}\"")
}

/// Space around the object would be lost inside a record, and a bare `\r` ends a line for many readers.
fn is_one_object(line: &str) -> bool {
    line.starts_with('{') && line.ends_with('}') && !line.contains('\r') && super::line::flaw(line.as_bytes()).is_none()
}
