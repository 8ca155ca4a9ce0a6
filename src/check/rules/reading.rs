//! All that the judge has read of a capture, and the moment that it makes of a client's view.

use super::align::screen::{self, Memory, Sight};
use super::align::{self, Alignment, Expectation};
use super::ledger::{CompactingFlag, ExpectedBlocks, FinalAnswer, Ledger};
use super::{Lacks, Moment, Place, Profile, Shows};
use crate::capture::{Entry, Form, Record, Remark, Side, Silences};
use crate::check::look::Look;
use crate::check::view::{Block, BlockKind, Occurrence, View};
use crate::protocol::{Body, System};

/// How often a view with many blocks is asked for before it is left until they are due. That keeps the work linear.
const LARGE_VIEWS: usize = 32;

/// How a client is watched.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Watch {
    /// It is asked only before it forgets its blocks, and while it compacts, for speed.
    Briefly,
    /// It is asked after each line that matters.
    Closely,
    /// It is looked at now and then, and is never told to forget its blocks.
    Live,
}

pub struct Reading {
    pub ledger: Ledger,
    answer: FinalAnswer,
    watch: Watch,
    silences: Silences,
    profile: Profile,
    blocks: ExpectedBlocks,
    /// What the client's screen has shown, if it has one.
    memory: Option<Memory>,
    flag: CompactingFlag,
    place: Place,
    line_kind: &'static str,
    occurrence: Option<Occurrence>,
    /// The turn or the process has just ended, so the whole view is judged and then let go.
    is_closing: bool,
    is_after_result: bool,
    /// A prompt was sent, and no `result` has answered it, though one may have ended a turn that no prompt started.
    is_prompt_waiting: bool,
    /// A live client's process has only its header, so a remark may yet say that it is the client's own.
    is_starting: bool,
    /// conform killed the CLI, and no turn has begun since.
    was_killed: bool,
    /// A long silence has passed in this turn, so the client may have given it up.
    was_silent: bool,
    is_paused: bool,
    large_views: usize,
}

/// What a view settles, once it counts.
pub struct Seen {
    is_compacting: bool,
    is_compared: bool,
    may_lag: bool,
    memory: Memory,
}

impl Reading {
    pub fn new(profile: Profile, watch: Watch, known: &[String]) -> Self {
        Self {
            ledger: Ledger::new(known.to_vec(), watch == Watch::Briefly),
            answer: FinalAnswer::default(),
            watch,
            silences: Silences::default(),
            blocks: ExpectedBlocks::new(
                watch == Watch::Live,
                watch != Watch::Briefly || profile.shows(Shows::ToolDetails),
            ),
            memory: profile.shows(Shows::Screen).then(Memory::default),
            profile,
            flag: CompactingFlag::default(),
            place: Place::default(),
            line_kind: "",
            occurrence: None,
            is_closing: false,
            is_after_result: false,
            is_prompt_waiting: false,
            is_starting: false,
            was_killed: false,
            was_silent: false,
            is_paused: false,
            large_views: 0,
        }
    }

    #[inline]
    pub fn is_silent_before(&mut self, entry: &Entry) -> bool {
        let silence = self.silences.before(entry);
        self.ledger.silence = silence.filter(|_| self.ledger.turn.is_some() && !self.ledger.awaits_client());
        silence.is_some()
    }

    pub fn remark(&mut self, remark: Remark, entry: &Entry) {
        let has_only_header = self.ledger.now == 1;
        match remark {
            Remark::Typed(text) if self.ledger.header.reads_plain_prompt() => {
                self.leave_start();
                self.blocks.add_plain_prompt(&text, Place::of(entry));
            }
            Remark::Typed(text) => (self.blocks.typed, self.ledger.is_own_process) = (Some(text), false),
            Remark::OwnPrompt(true) if has_only_header => {
                (self.ledger.is_own_process, self.is_starting) = (true, false)
            }
            Remark::OwnPrompt(is_own) => self.ledger.is_next_turn_own = is_own,
            Remark::Fault(fault) if fault == "kill" => {
                self.ledger.note_signal();
                self.was_killed = true;
            }
            _ if remark.marks_loss() => {
                self.ledger.note_signal();
                self.ledger.damage(Side::Cli);
                (self.is_after_result, self.ledger.has_injected_loss) = (false, true);
            }
            Remark::Fault(_) | Remark::Chosen(_) | Remark::Look(_) | Remark::Lapse(_) | Remark::Breach(_) => {}
        }
    }

    /// With a new process, the client may keep its blocks or drop them.
    fn leave_start(&mut self) {
        if std::mem::take(&mut self.is_starting) {
            self.blocks.release(&mut self.ledger.streams);
        }
    }

    /// Takes an entry that the ledger has had, and tells whether the client's view is wanted now.
    #[inline]
    pub fn follow(&mut self, entry: &Entry) -> bool {
        let is_start = matches!(entry.record, Record::Start(_));
        self.leave_start();
        self.blocks.observe(entry, &mut self.ledger);
        self.is_starting = is_start;
        if self.watch != Watch::Live {
            self.leave_start();
        }
        if self.memory.is_some() && !self.ledger.is_own() && self.ledger.header.is_session() {
            self.answer.observe(entry);
        }
        let is_turn_running = self.ledger.turn.as_ref().is_some_and(|turn| turn.since < self.ledger.now);
        self.flag.observe(entry, &self.profile, is_turn_running);
        if self.ledger.is_withdrawal {
            self.flag.allow_either();
        }
        self.occurrence = None;
        self.follow_results(entry);
        let (kind, closes) = match (&entry.record, entry.message()) {
            (Record::Start(_), _) => ("a new process started", true),
            (Record::Exit(_), _) => ("the process ended", true),
            (_, Some((Side::Client, message))) if matches!(message.body, Body::User(_)) => ("a prompt", false),
            (_, Some((Side::Cli, message))) => match &message.body {
                Body::Result(_) => ("a `result`", true),
                Body::Reset => ("the conversation was cleared", true),
                Body::Assistant(_) => ("an `assistant` line", false),
                Body::User(_) => ("a `user` line", false),
                Body::Request(request) if request.asks_permission() => ("a permission request", false),
                Body::Response(response) if !response.succeeded => ("a refusal", false),
                Body::Cancel(_) => ("its cancel", false),
                Body::System(System::Init) => ("an `init`", false),
                Body::System(System::Status(_) | System::ModeChanged) => ("a status", false),
                Body::System(System::CompactBoundary) => ("a `compact_boundary`", false),
                Body::System(System::Hook) if self.is_after_result && self.profile.shows(Shows::Session) => {
                    ("a hook's line", false)
                }
                _ => return false,
            },
            _ => return false,
        };
        (self.place, self.line_kind, self.is_closing) = (Place::of(entry), kind, closes);
        self.large_views += usize::from(!self.blocks.is_small());
        (self.watch != Watch::Briefly && self.large_views <= LARGE_VIEWS) || self.is_due() || self.flag.cause.is_some()
    }

    #[inline]
    fn follow_results(&mut self, entry: &Entry) {
        match (&entry.record, entry.message()) {
            (Record::Start(_) | Record::Exit(_) | Record::Signal(_), _) => {
                (self.is_after_result, self.is_prompt_waiting) = (false, false);
            }
            (_, Some((side, message))) => match &message.body {
                Body::User(user) if side == Side::Client => self.is_prompt_waiting |= user.queries,
                Body::Result(_) if side == Side::Cli => {
                    self.is_after_result =
                        entry.form != Form::SessionFile && !self.ledger.signalled && !self.ledger.is_own();
                    self.is_prompt_waiting &= message.answers_no_prompt();
                }
                Body::Reset => self.is_after_result = false,
                _ => {}
            },
            _ => {}
        }
        self.is_after_result &= self.ledger.turn.is_none();
        self.was_silent &= self.ledger.turn.is_some();
        self.was_killed &= self.ledger.turn.is_none() || self.ledger.signalled;
    }

    pub fn undergo(&mut self, occurrence: Occurrence) {
        if self.place.line != self.ledger.last.line {
            self.place = self.ledger.last.clone();
        }
        (self.occurrence, self.is_after_result) = (Some(occurrence), false);
        self.was_silent = true;
        self.is_closing = occurrence != Occurrence::Silence;
        match occurrence {
            Occurrence::Silence if !self.ends_turn(occurrence) => self.flag.allow_either(),
            Occurrence::Switch => {
                self.flag.turn_off();
                self.blocks.release(&mut self.ledger.streams);
            }
            Occurrence::Shutdown => {
                self.flag.turn_off();
                self.ledger.streams.end_all();
                self.blocks.collect_drafts(&mut self.ledger);
            }
            Occurrence::Reload => {
                self.flag.turn_off();
                self.blocks.renew();
            }
            Occurrence::Silence => self.flag.turn_off(),
        }
    }

    fn ends_turn(&self, occurrence: Occurrence) -> bool {
        match occurrence {
            Occurrence::Silence => {
                self.ledger.turn.is_some() && !self.ledger.awaits_client() && !self.profile.lacks(Lacks::SilenceTimeout)
            }
            Occurrence::Shutdown | Occurrence::Switch => true,
            Occurrence::Reload => false,
        }
    }

    pub fn pause(&mut self) {
        (self.place, self.line_kind, self.is_paused) = (self.ledger.last.clone(), "a stream event", true);
    }

    /// Whether the blocks are to be compared now.
    fn is_due(&self) -> bool {
        self.is_closing
            || self.is_paused
            || self.watch == Watch::Live
            || (self.watch == Watch::Closely && self.blocks.is_worth_comparing())
            || self.blocks.is_large_and_settled(&self.ledger.streams)
    }

    pub fn with_view<T>(&self, view: &View, judge: impl FnOnce(&Moment) -> T) -> (T, Seen) {
        self.with(view, None, self.is_paused, judge)
    }

    pub fn with_look<T>(&self, look: &Look, judge: impl FnOnce(&Moment) -> T) -> (T, Seen) {
        self.with(&look.view, look.stderr.as_deref(), look.is_midway, judge)
    }

    fn with<T>(
        &self,
        view: &View,
        stderr: Option<&str>,
        is_midway: bool,
        judge: impl FnOnce(&Moment) -> T,
    ) -> (T, Seen) {
        let (Self { ledger, blocks, .. }, is_compared) = (self, self.is_due());
        let drafts = if is_compared { ExpectedBlocks::drafts(ledger) } else { Vec::new() };
        // A chat bot, for one, shows a turn only once it is over.
        let keeps_turn = self.watch == Watch::Live && ledger.turn.is_some() && !self.profile.shows(Shows::Streaming);
        let may_lag = is_midway || keeps_turn;
        let expectation = || Expectation {
            blocks: blocks.blocks.iter().chain(&drafts).filter(|_| is_compared).collect(),
            lagging_from: may_lag.then_some(blocks.running_from),
            notices: &blocks.notices,
            profile: &self.profile,
            is_partial: blocks.is_partial || ledger.form == Form::SessionFile,
            // Only a live recording tells what was typed for a prompt in plain text.
            has_other_prompts: self.watch != Watch::Live && ledger.header.reads_plain_prompt(),
            is_settled: ledger.is_idle,
        };
        let as_block = self.memory.as_ref().map(|_| {
            let text = view.screen.as_deref().unwrap_or_default();
            let text = if stderr.is_some() { screen::readable(text, &self.answer) } else { text.into() };
            View { blocks: vec![Block::new(BlockKind::Text, text)], ..view.clone() }
        });
        let (unified, rejoined);
        let (mut alignment, screen) = match as_block.as_ref().zip(self.memory.as_ref()) {
            Some((view, memory)) => {
                // With its output in plain text, a CLI has no `result`.
                let has_exited = ledger.exit.is_some() && !ledger.signalled && !ledger.is_own_process;
                let is_last =
                    (self.is_after_result && !self.is_prompt_waiting) || (has_exited && ledger.turn.is_none());
                let has_ended = stderr.is_some() || (is_last && is_compared && !is_midway);
                let sight =
                    Sight { view, block: &view.blocks[0], stderr, end: &self.answer, has_ended, ledger, memory };
                let (alignment, screen) = screen::align(expectation(), &sight);
                (alignment, Some(screen))
            }
            None if is_compared => {
                unified = align::line_ends::unified(&expectation(), view);
                let view = unified.as_ref().unwrap_or(view);
                let alignment = align::align(expectation(), view);
                rejoined = align::pieces::rejoined(&alignment, view);
                (rejoined.as_ref().map_or(alignment, |view| align::align(expectation(), view)), None)
            }
            None => Default::default(),
        };
        if self.occurrence == Some(Occurrence::Reload) && ledger.turn.is_some() {
            alignment.keep_thinking();
        }
        let moment = self.moment(as_block.as_ref().unwrap_or(view), &alignment);
        let is_partial = !is_compared || blocks.is_partial;
        let verdict = judge(&Moment { is_midway, is_partial, screen: screen.as_ref(), ..moment });
        let memory = screen.map(|screen| screen.memory).unwrap_or_default();
        (verdict, Seen { is_compacting: view.compacting, is_compared, may_lag, memory })
    }

    fn moment<'a>(&'a self, view: &'a View, alignment: &'a Alignment<'a>) -> Moment<'a> {
        Moment {
            view,
            profile: &self.profile,
            ledger: &self.ledger,
            place: &self.place,
            after: match self.occurrence {
                None => "this line",
                Some(Occurrence::Silence) => "ten minutes of silence here",
                Some(Occurrence::Shutdown) => "a shutdown here",
                Some(Occurrence::Switch) => "a switch to another session here",
                Some(Occurrence::Reload) => "a save and reload here",
            },
            line_kind: Some(self.line_kind).filter(|_| self.occurrence.is_none()),
            flag: &self.flag,
            is_idle: match self.occurrence {
                Some(occurrence) => self.ends_turn(occurrence),
                // A client may start the CLI again after a kill, and has no turn until it sends a prompt.
                None => {
                    (self.ledger.is_idle
                        || (self.was_killed && self.ledger.turn.is_none() && self.watch == Watch::Live))
                        && !self.is_prompt_waiting
                        && !self.ledger.is_own_process
                }
            },
            is_after_result: self.is_after_result,
            has_switched: self.occurrence == Some(Occurrence::Switch),
            may_have_given_up: self.was_silent || self.occurrence.is_some(),
            alignment,
            is_partial: false,
            is_midway: false,
            is_live: self.watch == Watch::Live,
            screen: None,
        }
    }

    /// Tells whether the client should now forget its blocks.
    pub fn settle(&mut self, seen: Seen) -> bool {
        self.flag.seen(seen.is_compacting);
        self.memory.as_mut().into_iter().zip([seen.memory]).for_each(|(memory, newer)| memory.add(newer));
        if !seen.is_compared {
            return false;
        }
        self.blocks.compared(seen.may_lag);
        self.blocks.unseen_since.take_if(|_| !seen.may_lag && self.ledger.turn.is_none());
        self.is_closing || self.blocks.is_large_and_settled(&self.ledger.streams)
    }

    pub fn forget(&mut self) {
        self.blocks.forget(&mut self.ledger.streams);
        self.large_views = 0;
        if let Some(memory) = &mut self.memory {
            (*memory, self.answer) = Default::default();
        }
    }

    pub fn stop(&mut self) -> bool {
        self.is_closing = true;
        self.blocks.has_uncompared()
    }
}
