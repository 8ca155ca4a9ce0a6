//! Explains a session that asked the API more often than its scenario has replies.

use std::fmt::Write;

use super::{Part, Reply, Spec};
use crate::capture::ApiRequest;
use crate::{scrub, text};

const SHOWN_REQUESTS: usize = 20;

impl Spec {
    /// If a request found no reply: the advice, and below it which request took which reply until then.
    pub fn reply_shortage(&self, requests: &[ApiRequest]) -> Option<String> {
        let count = requests.iter().position(|request| request.reply.is_none())? + 1;
        let mut message =
            format!("no reply was left for API request {count}; add one, or give the last `repeat: true`");
        for (at, request) in requests.iter().enumerate().take(count).skip(count.saturating_sub(SHOWN_REQUESTS)) {
            let reply = request.reply.and_then(|number| Some((number, self.replies.get(number.checked_sub(1)?)?)));
            let outcome = reply.map_or("found none".to_owned(), |(number, reply)| {
                format!("took reply {number} (line {}: {})", reply.referenced.line(), outline(&reply.value))
            });
            let excerpt = match &*request.prompt {
                "" => "a tool's result".into(),
                prompt => format!("\"{}\"", scrub::quoted(prompt, 60)),
            };
            let model = text::one_line(&request.model);
            let _ = write!(message, "\n  request {} ({model}, after {excerpt}) {outcome}", at + 1);
        }
        Some(message)
    }
}

fn outline(reply: &Reply) -> String {
    let last_block = reply.parts().iter().rev().find_map(|part| match part {
        Part::Text(text) | Part::Thinking(text) => Some(format!("\"{}\"", text::clipped(text, 40))),
        Part::Tool(call) => Some(format!("a call of {}", text::one_line(&call.name))),
        _ => None,
    });
    let error = reply.error.as_ref().map(|error| format!("error {}", error.status()));
    error.or(last_block).unwrap_or_else(|| "no text".to_owned())
}
