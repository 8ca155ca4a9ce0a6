//! What every variation's file needs.

pub(super) use serde_json::{Value, json};

pub(super) use super::{Case, Layer, Variation};
use crate::capture::{Header, Remark};
use crate::check::vary::line::OwnedRecord;
pub(super) use crate::check::vary::line::{Line, merged, remove, set};
pub(super) use crate::check::vary::under_way::Phase;
pub(super) use crate::check::vary::variant::{Edit, Variant};

/// Lets `?` leave a case that does not fit.
pub fn require(fits: bool) -> Option<()> {
    fits.then_some(())
}

/// A case for each phase, which adds the lines that `lines` gives.
pub fn in_each(
    phases: &[Phase],
    what: &str,
    lines: impl Fn(&Variant, usize) -> Vec<Line> + Clone + 'static,
) -> Vec<Case> {
    let case = |&phase: &Phase| {
        let lines = lines.clone();
        let case = Case::new(format!("{what} {}", phase.words()), move |session, at| {
            session.is_in(phase, at).then(|| Edit::default().insert(at, lines(session, at)))
        });
        Case { subject: what.into(), ..case }
    };
    phases.iter().map(case).collect()
}

pub fn assistant(message: Value) -> Line {
    Line::cli(json!({"type": "assistant", "message": message, "parent_tool_use_id": null}))
}

pub fn user(content: Value) -> Line {
    Line::cli(json!({"type": "user", "message": {"role": "user", "content": content}, "parent_tool_use_id": null}))
}

pub fn block_start(index: &Value, block: Value) -> Line {
    Line::stream(json!({"type": "content_block_start", "index": index, "content_block": block}))
}

pub fn block_delta(index: &Value, delta: Value) -> Line {
    Line::stream(json!({"type": "content_block_delta", "index": index, "delta": delta}))
}

pub fn block_stop(index: &Value) -> Line {
    Line::stream(json!({"type": "content_block_stop", "index": index}))
}

/// `kind` is `text` or `thinking`.
pub fn text_delta(index: &Value, kind: &str, text: &str) -> Line {
    block_delta(index, json!({"type": format!("{kind}_delta"), kind: text}))
}

pub fn success(request_id: &str, response: Value) -> Value {
    json!({"type": "control_response", "response": {"subtype": "success", "request_id": request_id, "response": response}})
}

/// Keeps a `result` in step with the text at `at`, if it repeats that text.
pub fn with_result_text(session: &Variant, at: usize, edit: Edit, old: &Value, new: &str) -> Edit {
    match session.next_from(at + 1, |line| line.is("result") || line.is("assistant")) {
        Some(end) if session[end]["result"] == *old => {
            edit.replace(end, session[end].with(|result| _ = set(result, "/result", new)))
        }
        _ => edit,
    }
}

/// Keeps the echo of the prompt at `at` in step with it.
pub fn retyped(session: &Variant, at: usize, text: &str) -> Option<Edit> {
    require(session[at].is("client/user"))?;
    // A prompt that is sent again with its uuid must keep its text.
    let is_twin = |line: &&Line| line.is("client/user") && line["uuid"] == session[at]["uuid"];
    require(session[at]["uuid"].is_null() || session.iter().filter(is_twin).count() == 1)?;
    let old = session[at].only_text()?;
    let is_echo = |line: &Line| line.is("user") && line["isReplay"] == true && line.only_text() == Some(old);
    let pointer = |line: &Line| if line.blocks().is_empty() { "/message/content" } else { "/message/content/0/text" };
    let retype =
        |edit: Edit, at: usize| edit.replace(at, session[at].with(|line| _ = set(line, pointer(&session[at]), text)));
    let is_typed = |it: &usize| matches!(session[*it].remark(), Some(Remark::Typed(_)));
    let typed = (0..at).rfind(is_typed).filter(|it| session.remarked_on(*it) == Some(at));
    let remark = |at| Edit::default().replace(at, Line::record(OwnedRecord::Remark(Remark::Typed(text.into()))));
    Some([at].into_iter().chain(session.next_from(at, is_echo)).fold(typed.map(remark).unwrap_or_default(), retype))
}

/// The lines of one more block of `message`, at `index`.
pub fn block_lines(message: &Value, index: u64, block: &Value, deltas: &[Value]) -> Vec<Line> {
    let (index, opening) = (json!(index), if block["type"] == "text" { json!({"text": ""}) } else { json!({}) });
    let line = assistant(merged(message.clone(), &json!({"content": [block]})));
    // The CLI passes on no event of a `fallback` block.
    if block["type"] == "fallback" {
        return vec![line];
    }
    let mut lines = vec![block_start(&index, merged(block.clone(), &opening))];
    lines.extend(deltas.iter().map(|delta| block_delta(&index, delta.clone())));
    // Blank text is streamed, and gets no line of its own.
    lines.extend(block["text"].as_str().is_none_or(|text| !text.trim().is_empty()).then_some(line));
    lines.push(block_stop(&index));
    lines
}

/// Adds `more` to the text or the thinking of the `assistant` line at `at`, and to what streams or repeats it.
pub fn extended(session: &Variant, at: usize, kind: &str, more: impl FnOnce() -> String) -> Option<Edit> {
    require(session[at].is("assistant") && session[at].get("error").is_none())?;
    // The CLI's own words are not the model's to choose.
    require(session[at]["message"]["model"] != "<synthetic>")?;
    let old = &session[at].only_block(kind)?[kind];
    let (start, open) = (old.as_str().filter(|old| !old.is_empty())?, session.under_way_at(at));
    let (mut edit, more) = (Edit::default(), more());
    if open.message.is_some() {
        let block = open.block.filter(|block| *old == block.text)?;
        let last = session.last_before(at, |line| line.is_streamed() && line["event"]["delta"][kind].is_string())?;
        edit = edit.insert(last + 1, [text_delta(&block.index, kind, &more)]);
    }
    let text = format!("{start}{more}");
    let line = session[at].with(|line| _ = set(line, &format!("/message/content/0/{kind}"), &*text));
    Some(with_result_text(session, at, edit.replace(at, line), old, &text))
}

/// The `message_stop` of a message whose blocks are given up from `index` on. Newer releases say so in it.
pub fn abandoning_stop(session: &Variant, message: &Value, index: &Value) -> Line {
    let stop = Line::stream(json!({"type": "message_stop"}));
    let abandoned = json!({"api_message_id": message["id"], "from_block_index": index});
    let is_newer = session.iter().any(|line| line.get("api_message_id").is_some());
    if is_newer { stop.with(|line| _ = set(line, "/abandoned_blocks", abandoned)) } else { stop }
}

/// It leaves a broken message open, and later releases always stop one.
pub const UNSTOPPING_RELEASE: &str = "2.1.260";

/// For what only older releases send.
pub fn as_release(release: &str, session: &Variant, edit: Edit) -> Edit {
    session.iter().enumerate().fold(edit, |edit, (at, line)| match line.header() {
        Some(header) => {
            let header = Header { cli_version: Some(release.into()), ..header.clone() };
            edit.replace(at, Line::record(OwnedRecord::Start(header)))
        }
        None if line.is("system/init") => {
            edit.replace(at, line.with(|init| _ = set(init, "/claude_code_version", release)))
        }
        None => edit,
    })
}

/// A `system` line of this subtype, with these fields.
pub fn system(subtype: &str, mut fields: Value) -> Line {
    set(&mut fields, "/type", "system");
    set(&mut fields, "/subtype", subtype);
    Line::cli(fields)
}
