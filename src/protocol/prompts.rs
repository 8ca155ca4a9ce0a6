//! Prompts that never run, and lines that the CLI sends twice. Neither shows in the line alone.

use std::hash::BuildHasher;

use rustc_hash::{FxHashMap, FxHashSet};

use super::body::{Body, System};
use super::json::{Raw, Str};
use super::message::Message;
use super::turn::TurnRole;

/// A hash to keep in place of an id or a text, since a capture may have millions of them.
pub fn fingerprint(text: &str) -> u64 {
    foldhash::quality::FixedState::default().hash_one(text)
}

/// Whether the CLI has had a prompt's uuid before. If it has, it skips the prompt.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PromptUuid {
    /// Also for a prompt with no uuid.
    New,
    /// With the same words.
    Repeated,
    /// With other words.
    Reused,
}

/// The prompts that were sent between turns, and whose turn has not begun.
#[derive(Default)]
pub struct WaitingPrompts {
    /// The words that were sent under each uuid.
    sent: FxHashMap<u64, u64>,
    /// `None` stands for those with no uuid, which can't be withdrawn.
    waiting: FxHashSet<Option<u64>>,
    is_running: bool,
}

impl WaitingPrompts {
    pub fn client_sent(&mut self, prompt: &Message) -> PromptUuid {
        let Body::User(user) = &prompt.body else { return PromptUuid::New };
        let uuid = prompt.uuid.as_deref().filter(|uuid| !uuid.is_empty()).map(fingerprint);
        if let Some(uuid) = uuid {
            let words = user.texts().fold(0u64, |all, text| all.rotate_left(1) ^ fingerprint(text));
            if let Some(earlier) = self.sent.insert(uuid, words) {
                return if earlier == words { PromptUuid::Repeated } else { PromptUuid::Reused };
            }
        }
        if user.queries && !self.is_running {
            self.waiting.insert(uuid);
        }
        PromptUuid::New
    }

    /// Tells whether the line says that the last waiting prompt will not run.
    #[inline]
    pub fn cli_sent(&mut self, message: &Message, role: TurnRole) -> bool {
        if matches!(role, TurnRole::Opens | TurnRole::Ends) {
            self.is_running = role == TurnRole::Opens;
            if !self.waiting.is_empty() {
                self.waiting = FxHashSet::default();
            }
        }
        !self.waiting.is_empty() && self.finish(message)
    }

    #[cold]
    fn finish(&mut self, message: &Message) -> bool {
        for uuid in finished_prompts(message) {
            self.waiting.remove(&Some(fingerprint(&uuid)));
        }
        self.waiting.is_empty()
    }
}

/// The uuids of the prompts that the line says the CLI is done with.
fn finished_prompts<'a>(message: &Message<'a>) -> Vec<Str<'a>> {
    if message.kind.as_deref() == Some("command_lifecycle") {
        let is_over = message.string("state").is_some_and(|state| !matches!(&*state, "queued" | "started"));
        return message.string("command_uuid").filter(|_| is_over).into_iter().collect();
    }
    let Body::Response(response) = &message.body else { return Vec::new() };
    match response.payload.and_then(|payload| Some((payload, payload.get("cancelled")?))) {
        Some((payload, Raw { json: "true", .. })) => payload.string_at("message_uuid").into_iter().collect(),
        Some((_, uuids)) => uuids.items().into_iter().filter_map(Raw::string).collect(),
        None => Vec::new(),
    }
}

/// After a `compact_boundary` the CLI sends some of the lines that it kept once more, under their old uuids.
#[derive(Default)]
pub struct ResentLines {
    seen: FxHashSet<u64>,
    is_after_boundary: bool,
}

impl ResentLines {
    /// Tells whether the CLI has sent this line before the boundary.
    #[inline]
    pub fn cli_sent(&mut self, message: &Message) -> bool {
        match &message.body {
            Body::System(System::CompactBoundary) => self.is_after_boundary = true,
            Body::Stream(_) | Body::Result(_) => self.is_after_boundary = false,
            Body::Assistant(_) | Body::User(_) => {
                let uuid = message.uuid.as_deref().filter(|uuid| !uuid.is_empty());
                return uuid.is_some_and(|uuid| !self.seen.insert(fingerprint(uuid))) && self.is_after_boundary;
            }
            _ => {}
        }
        false
    }
}
