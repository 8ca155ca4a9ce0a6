use rustc_hash::FxHashSet;

use crate::check::rules::prelude::*;
use crate::protocol::{SESSION_COMMANDS, is_uuid};

#[derive(Default)]
pub struct SessionIdChanged {
    current: Option<(String, Place)>,
    seen: FxHashSet<String>,
    may_change: bool,
}

impl Rule for SessionIdChanged {
    const ABOUT: About = About {
        name: "session-id-changed",
        level: Warning,
        judges: &[],
        broken_when: "The session id changes, or is not the one that was resumed.",
        but_not: "After `/clear`, in a fork, on hook lines and on the client's lines. Between turns, in a file that \
            lacks the client's lines.",
        why: "A client that keeps the first id resumes the wrong conversation.",
        fix: "Take the id from each `system/init`.",
    };

    const READS_EACH_DELTA: bool = true;

    #[inline]
    fn entry(&mut self, entry: &Entry, _: &Ledger, _: &mut Tally) {
        let Record::Start(header) = entry.record else { return };
        let resumed = header.resumed_id().filter(|_| !header.has_any(&["--fork-session"]));
        let id = header.flag("--session-id").or(resumed).filter(|id| is_uuid(id));
        self.current = id.map(|id| (id.to_lowercase(), Place::of(entry)));
    }

    #[inline]
    fn message(&mut self, side: Side, message: &Message, entry: &Entry, ledger: &Ledger, tally: &mut Tally) {
        if let (Side::Client, Body::User(user)) = (side, &message.body) {
            self.may_change |= user.command().is_some_and(|command| SESSION_COMMANDS.contains(&command));
        }
        self.may_change |= matches!(message.body, Body::Reset);
        let Some(id) = message.session_id.as_ref().filter(|id| side == Side::Cli && !id.is_empty()) else { return };
        if matches!(message.body, Body::System(System::Hook)) {
            return;
        }
        let is_same = self.current.as_ref().is_some_and(|(current, _)| *current == **id);
        if tally.passes(is_same) {
            return;
        }
        let place = Place::new(entry, id.span);
        let Some((old, first)) = self.current.replace((id.to_string(), place.clone())) else { return };
        self.seen.insert(old.clone());
        let is_between_turns = ledger.turn.as_ref().map_or(ledger.ended.is_none(), |turn| turn.since == ledger.now);
        let may_be_unseen_clear = !ledger.client_spoke && ledger.header.argv.is_empty() && is_between_turns;
        if !std::mem::take(&mut self.may_change) && !may_be_unseen_clear && !self.seen.contains(&**id) {
            tally
                .report(side, place, "the session id changed")
                .label("a new id")
                .related(&first, format!("it was {}", quoted(&old)));
        }
    }
}
