//! Any project's log that holds each message under one key of an object of its own.

use rustc_hash::FxHashMap;

use super::entry::Entry;
use super::format::Side;
use super::line;
use crate::protocol::{Body, Message, Part, Raw, fingerprint, kinds};

/// A log with more different labels than this is not using them for directions.
const MOST_LABELS: usize = 64;

/// The value that holds the message, as an object or as a line of text. With `is_proof` it must be a sound message of
/// a known type, since it is to show that the file is a capture.
pub fn payload<'a>(wrapper: Raw<'a>, is_proof: bool) -> Option<Raw<'a>> {
    let has_known_type = |json: &str| {
        let (mut spare, mut message) = (String::new(), Message::default());
        let first = json.lines().next().filter(|_| json.ends_with('\n')).unwrap_or(json);
        line::parse(first.as_bytes(), 0, &mut message, &mut spare).is_ok()
            && message.kind.as_deref().is_some_and(kinds::is_message_type)
            && !message.is_malformed()
    };
    let values = wrapper.entries().into_iter().map(|(_, value)| value);
    let mut candidates: Vec<Raw> = values
        .filter(|value| value.get("type").is_some() || value.string().is_some_and(|text| text.starts_with("{\"")))
        .collect();
    if is_proof || candidates.len() > 1 {
        candidates.retain(|value| has_known_type(value.string().as_deref().unwrap_or(value.json)));
    }
    candidates.pop().filter(|_| candidates.is_empty())
}

/// Works out who sent each message. `in` means stdin to one project and stdout to another, so a wrapper's words
/// count only once messages that just one side sends have shown what they mean.
#[derive(Default)]
pub struct Senders {
    /// `None` for a label that both sides have had.
    labels: FxHashMap<String, Option<Side>>,
    /// Who sent each request that has no answer yet.
    askers: FxHashMap<u64, Side>,
}

impl Senders {
    pub fn of(&mut self, entry: &Entry) -> Side {
        let (label, message) = (label_of(entry), entry.message().map(|(_, message)| message));
        let side = match message.and_then(|message| self.certain(message)) {
            Some(side) => {
                if self.labels.len() < MOST_LABELS {
                    let known = self.labels.entry(label).or_insert(Some(side));
                    *known = known.filter(|known| *known == side);
                }
                side
            }
            None => self.labelled(&label).unwrap_or_else(|| message.map_or(Side::Cli, likely)),
        };
        if let Some(Body::Request(request)) = message.map(|message| &message.body) {
            self.askers.insert(fingerprint(&request.id), side);
        }
        side
    }

    fn certain(&mut self, message: &Message) -> Option<Side> {
        match &message.body {
            Body::Stream(_) | Body::Assistant(_) | Body::System(_) | Body::Result(_) | Body::Reset => Some(Side::Cli),
            Body::Request(request) if request.asks_permission() => Some(Side::Cli),
            Body::Request(request) if matches!(&*request.subtype, "initialize" | "interrupt") => Some(Side::Client),
            Body::Response(response) => {
                let asker = self.askers.remove(&fingerprint(&response.id))?;
                Some(if asker == Side::Client { Side::Cli } else { Side::Client })
            }
            Body::Request(_) | Body::User(_) | Body::Cancel(_) | Body::Other => None,
        }
    }

    fn labelled(&self, label: &str) -> Option<Side> {
        let has = |side| self.labels.values().any(|known| *known == Some(side));
        self.labels.get(label).copied().flatten().filter(|_| has(Side::Cli) && has(Side::Client))
    }
}

fn likely(message: &Message) -> Side {
    let is_clients = match &message.body {
        Body::Request(request) => !kinds::is_request_of_cli(&request.subtype),
        Body::User(user) => {
            let is_stamped = message.uuid.is_some() && message.session_id.as_ref().is_some_and(|id| id.len() == 36);
            let has_result = user.parts.iter().any(|part| matches!(part, Part::ToolResult(_)));
            !(is_stamped || has_result || user.is_replay || user.is_synthetic || message.parent.is_some())
        }
        _ => false,
    };
    if is_clients { Side::Client } else { Side::Cli }
}

/// The wrapper's keys, and those of its values that could name a direction.
fn label_of(entry: &Entry) -> String {
    let Some(wrapper) = line::object(entry.raw) else { return String::new() };
    let is_word = |json: &&str| json.len() <= 24 && !json.contains(|c: char| c.is_ascii_digit() || c == '{');
    wrapper
        .entries()
        .into_iter()
        .flat_map(|(key, value)| [key, Some(value.json).filter(is_word).unwrap_or("")])
        .collect()
}
