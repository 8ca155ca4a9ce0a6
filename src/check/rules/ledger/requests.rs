//! The control requests of both sides, and which of them still wait.

use super::process::Ledger;
use crate::capture::{Entry, FlawKind, Line, Side};
use crate::check::rules::Place;
use crate::protocol::answers::Asked;
use crate::protocol::{Body, Message, Raw, Request, Response, fingerprint};

pub struct Pending {
    pub subtype: String,
    pub asked: Asked,
    pub place: Place,
    pub since: u64,
    pub time: Option<u64>,
}

impl Pending {
    pub fn needs_answer(&self) -> bool {
        self.asked != Asked::ForeignDialog
    }
}

impl Ledger {
    pub fn awaits_client(&self) -> bool {
        !self.cli_requests.is_empty()
    }

    /// The permission requests that wait for the client, by id.
    pub fn permissions(&self) -> impl Iterator<Item = (&String, &Pending)> {
        self.cli_requests.iter().filter(|(_, request)| request.subtype == "can_use_tool" && self.exit.is_none())
    }

    /// Whether the asker has since sent a line that can't be read, and that may have been its cancel.
    pub fn may_be_cancelled(&self, request: &Pending, asker: Side) -> bool {
        request.since < if asker == Side::Client { self.client_torn_at } else { self.cli_torn_at }
    }

    /// Whether the CLI's request has no answer because stdin was closed: it came after that, or the turn ended after
    /// that with the request still open.
    pub fn was_cut_off(&self, request: &Pending) -> bool {
        let is_late = |(_, closed): &(Place, u64)| request.since > *closed || self.result_at > *closed;
        request.needs_answer() && self.eof.as_ref().is_some_and(is_late) && !self.may_be_cancelled(request, Side::Cli)
    }

    pub fn has_cli_asked(&self, id: &str) -> bool {
        self.cli_request_lines.contains_key(&fingerprint(id))
    }

    /// Whether the id may get one more answer that nothing waits for.
    pub fn allows_late_answer(&self, id: &str) -> bool {
        self.cancelled.contains_key(id) || self.repeated_requests.contains(id)
    }

    #[inline]
    pub(super) fn follow_requests(&mut self, side: Side, message: &Message, entry: &Entry) {
        match &message.body {
            Body::Request(request) => self.requested(side, request, entry),
            Body::Response(response) => self.responded(side, response),
            Body::Cancel(id) => {
                let mut sides = [&mut self.cli_requests, &mut self.client_requests];
                sides.rotate_left(usize::from(side == Side::Client));
                let request = sides.into_iter().find_map(|requests| requests.remove(&**id));
                let needed = request.filter(|request| side == Side::Cli && request.needs_answer());
                self.withdrawn = needed.map(|request| request.place);
                self.cancelled.insert(id.to_string(), Place::of(entry));
            }
            _ => {}
        }
    }

    /// Takes a line that is no JSON. One that is only cut short may still show that it was no cancel.
    pub(super) fn note_torn(&mut self, line: &Line, flaw: FlawKind) {
        const TYPE: &[u8] = br#""type":""#;
        const CANCEL: &[u8] = b"control_cancel_request";
        let kind = memchr::memmem::find(line.bytes, TYPE).map_or(&[][..], |at| &line.bytes[at + TYPE.len()..]);
        if flaw != FlawKind::CutShort || kind.iter().zip(CANCEL).all(|(own, wanted)| own == wanted) {
            *(if line.side == Side::Client { &mut self.client_torn_at } else { &mut self.cli_torn_at }) = self.now;
        }
    }

    fn requested(&mut self, side: Side, request: &Request, entry: &Entry) {
        let (id, subtype) = (request.id.to_string(), request.subtype.to_string());
        if side == Side::Client && subtype == "initialize" {
            self.setup.initialize(request.fields);
        }
        self.cancelled.remove(&id);
        self.is_asking = side == Side::Cli && request.asks_permission();
        self.has_callbacks |= !request.asks_permission();
        if let Some(call) = request.fields.string_at("tool_use_id").filter(|_| request.asks_permission()) {
            self.permission_for_call.insert(call.to_string(), id.clone());
        }
        let (asked, place) = (Asked::of(request, &self.setup.dialog_kinds), Place::new(entry, request.subtype.span));
        let pending = Pending { subtype, asked, place, since: self.now, time: entry.time };
        // A client may count from 1 again once it has its answers. The CLI's ids are random.
        let earlier = if side == Side::Client {
            let earlier = self.client_requests.insert(id.clone(), pending);
            // An `mcp_call` that is sent again takes the place of the one that runs.
            let clashes = |earlier: &Pending| earlier.subtype != "mcp_call" && (self.cli_spoke || self.is_whole());
            earlier.filter(clashes).map(|earlier| earlier.place)
        } else {
            self.cli_requests.insert(id.clone(), pending);
            self.cli_request_lines.insert(fingerprint(&id), entry.line).map(|line| Place::bare(entry.file, line))
        };
        self.same_request_id = earlier.filter(|_| self.repeated_requests.insert(id));
    }

    fn responded(&mut self, side: Side, response: &Response) {
        let asked = if side == Side::Client { &mut self.cli_requests } else { &mut self.client_requests };
        self.answered = asked.remove(&*response.id);
        match (side, &self.answered) {
            (Side::Client, Some(request)) => {
                if self.eof.is_some() && request.needs_answer() {
                    self.answered_after_eof.get_or_insert_with(|| request.place.clone());
                }
                self.unusable_answer = response.succeeded.then(|| request.asked.fault_in(response.payload)).flatten();
                // The CLI goes on waiting for a reply that it can read.
                if self.unusable_answer.is_some() && matches!(request.asked, Asked::Mcp { .. }) {
                    self.damage(side);
                }
            }
            (Side::Client, None) if !self.allows_late_answer(&response.id) => self.stray_answer_at = self.now,
            (Side::Client, None) => {}
            (_, Some(request)) => {
                if let Some(turn) = &mut self.turn {
                    turn.is_interrupted &= response.succeeded || request.subtype != "interrupt";
                }
            }
            // The CLI echoes an answer, which may be all that a capture shows of it.
            (_, None) => drop(self.cli_requests.remove(&*response.id)),
        }
    }

    /// The response to `initialize` lists the requests that still wait. Each may come as a line too.
    pub(super) fn note_listed_requests(&mut self, message: &Message) {
        let fields = message.get("response").map(Raw::entries).unwrap_or_default();
        let listed =
            fields.into_iter().filter(|(key, _)| key.starts_with("pending_")).flat_map(|(_, list)| list.items());
        self.repeated_requests.extend(listed.filter_map(|request| Some(request.string_at("request_id")?.to_string())));
    }
}
