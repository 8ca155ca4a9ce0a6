//! What the variations that end a turn early share.

use super::prelude::*;
use crate::capture::Exit;
use crate::check::vary::line::OwnedRecord;

/// Ends the turn at `at`: its later work goes, `last_lines` come instead, and `failure` makes its `result` one.
/// Only a plain turn that succeeded is cut, since what tasks, retries and queued prompts would then do is not known.
pub fn cut(session: &Variant, at: usize, last_lines: Vec<Line>, failure: impl FnOnce(&mut Value)) -> Option<Edit> {
    let (start, end) =
        (session.last_before(at, |line| line.is("system/init"))?, session.next_from(at, |line| line.is("result"))?);
    require(
        session[end]["is_error"] == false && session[end].get("origin").is_none() && session[end]["num_turns"] != 0,
    )?;
    require(session[start..end].iter().all(is_plain))?;
    let is_work = |line: &Line| {
        line.is_streamed()
            || line.kind().contains("control_")
            || ["assistant", "api", "system/status", "system/thinking_tokens", "system/permission_denied"]
                .contains(&line.kind())
            || (line.is("user") && line["isReplay"] != true)
    };
    let result = session[end].with(|result| {
        for key in ["/result", "/structured_output", "/api_error_status"] {
            remove(result, key);
        }
        set(result, "/is_error", true);
        set(result, "/stop_reason", Value::Null);
        set(result, "/permission_denials", json!([]));
        failure(result);
    });
    let edit = Edit::default().remove((at..end).filter(|at| is_work(&session[*at]))).insert(at, last_lines);
    let edit = edit.replace(end, result);
    // The CLI exits with 1 if its last result was an error.
    Some(match session.next_from(end + 1, |line| line.is("result") || line.is("exit") || line.is("client/signal")) {
        Some(exit) if session[exit].is("exit") => edit.replace(exit, Line::record(OwnedRecord::Exit(Exit::Code(1)))),
        _ => edit,
    })
}

fn is_plain(line: &Line) -> bool {
    let is_special = match line.kind() {
        "client/control_response" => false,
        "control_response" | "control_cancel_request" | "conversation_reset" => true,
        "system/api_retry" | "system/compact_boundary" => true,
        "system/status" => line["status"] != "requesting",
        kind => line.is_from_client() || kind.starts_with("system/task_") || kind.ends_with("_fallback"),
    };
    !is_special && !line.is_from_subagent() && line.get("abandoned_blocks").is_none()
}
