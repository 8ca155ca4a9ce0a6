//! Who sent each message of a log.

use rustc_hash::FxHashMap;

use super::entry::Entry;
use super::format::Side;
use crate::protocol::{Body, Message, Part, fingerprint, kinds};

/// A log with more different labels than this is not using them for directions.
const MOST_LABELS: usize = 64;

/// Works out who sent each message. `in` means stdin to one project and stdout to another, so a log's words
/// count only once messages that just one side sends have shown what they mean.
#[derive(Default)]
pub struct Senders {
    /// `None` for a label that both sides have had.
    labels: FxHashMap<u64, Option<Side>>,
    /// Who sent each request that has no answer yet.
    askers: FxHashMap<u64, Side>,
}

impl Senders {
    /// `label` stands for the words around the message.
    pub fn of(&mut self, entry: &Entry, label: u64) -> Side {
        let message = entry.message().map(|(_, message)| message);
        let side = match message.and_then(|message| self.certain(message)) {
            Some(side) => {
                if self.labels.len() < MOST_LABELS {
                    let known = self.labels.entry(label).or_insert(Some(side));
                    *known = known.filter(|known| *known == side);
                }
                side
            }
            None => self.labelled(label).unwrap_or_else(|| message.map_or(Side::Cli, likely)),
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

    fn labelled(&self, label: u64) -> Option<Side> {
        let has = |side| self.labels.values().any(|known| *known == Some(side));
        self.labels.get(&label).copied().flatten().filter(|_| has(Side::Cli) && has(Side::Client))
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
