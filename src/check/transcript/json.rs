//! The transcript as JSON, for programs. Nothing is masked.

use std::io::{self, Write};

use serde::Serialize;
use serde_json::json;
use serde_json::value::RawValue;

use super::{Options, Row, Transcript};
use crate::capture::{Capture, ReadError};
use crate::check::session::{Lines, Note, Permission};
use crate::check::view::{Block, BlockKind};
use crate::text;

#[derive(Serialize)]
struct JsonRow<'a> {
    #[serde(flatten)]
    block: &'a Block,
    depth: usize,
    lines: Lines,
    #[serde(skip_serializing_if = "Option::is_none")]
    label: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    note: Option<Note>,
    #[serde(skip_serializing_if = "Option::is_none")]
    call: Option<JsonCall<'a>>,
}

#[derive(Serialize)]
struct JsonCall<'a> {
    name: &'a str,
    input: Option<Box<RawValue>>,
    failed: bool,
    permission: Option<Permission>,
    model: Option<&'a str>,
}

/// Writes a capture's transcript while reading it, a block a line.
pub fn write_json<E>(capture: &Capture, options: Options, out: &mut impl Write) -> Result<(), E>
where
    E: From<ReadError> + From<io::Error>,
{
    const OPENING: &str = "{\"blocks\":[\n";
    let (mut transcript, mut before) = (Transcript::new(options), OPENING);
    let mut write = |rows: Vec<Row>| {
        rows.iter().try_for_each(|row| {
            let json = serde_json::to_string(&json_row(row, options))?;
            write!(out, "{}{}", std::mem::replace(&mut before, ",\n"), text::printable(&json))
        })
    };
    capture.read(|entry| write(transcript.push(entry)).map_err(E::from))?;
    write(transcript.finish())?;
    let (session, view) = (transcript.session(), transcript.session().view());
    let rest = json!({
        "state": view.state,
        "compacting": view.compacting,
        "status_line": options.language.status_line(view),
        "model": session.model(),
        "models": session.models(),
    });
    let opening = if before == OPENING { OPENING } else { "\n" };
    Ok(writeln!(out, "{opening}],{}", text::printable(&rest.to_string()[1..]))?)
}

fn json_row(Row { depth, block, detail }: &Row, Options { language, .. }: Options) -> JsonRow<'_> {
    let label = match detail.note {
        Some(note) => Some(language.note(note, &block.text)),
        None => (block.kind == BlockKind::Thinking).then(|| language.thinking(block, detail.streaming)),
    };
    let call = detail.call.as_deref().map(|call| JsonCall {
        name: &call.name,
        input: RawValue::from_string(call.input.replace(['\r', '\n'], "")).ok(),
        failed: call.failed,
        permission: call.permission,
        model: call.model.as_deref(),
    });
    JsonRow { block, depth: *depth, lines: detail.lines, label, note: detail.note, call }
}
