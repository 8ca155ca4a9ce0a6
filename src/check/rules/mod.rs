//! The rules, one file each. They read the wire, keep their own ledgers, and judge the wire and some
//! client's view. They never call the session.

mod acp;
mod align;
mod client;
mod finding;
mod judge;
mod ledger;
mod moment;
mod profile;
mod reading;
mod wire;

use crate::capture::{Entry, Remark, Side};
use crate::protocol::{Body, EventBody, Message};
pub use acp::{Breach, BreachKind};
pub use align::screen::{excerpt, has_answer, trouble};
pub use client::debris_shown::debris_in;
pub use finding::{Blame, FINDINGS_PER_RULE, Finding, Place, Severity, Tally};
pub use judge::{Judge, Tallies};
use ledger::Ledger;
use moment::Moment;
pub use profile::{Lacks, Profile, Shows};
pub use reading::Watch;

/// A rule's own explanation. `conform rules`, the docs and each finding's notes come from it.
#[derive(Debug)]
pub struct About {
    pub name: &'static str,
    pub level: Severity,
    /// For a rule about the client: the parts of the view that it judges, of which a client needs one.
    pub judges: &'static [Shows],
    pub broken_when: &'static str,
    /// What looks like the fault, and is not reported.
    pub but_not: &'static str,
    pub why: &'static str,
    pub fix: &'static str,
}

impl About {
    pub fn is_about_client(&self) -> bool {
        !self.judges.is_empty()
    }

    pub fn is_about_acp(&self) -> bool {
        self.name.starts_with("acp-")
    }

    pub fn applies_to(&self, profile: &Profile) -> bool {
        let is_unchecked =
            profile.unchecked_rules.contains(&self.name) || (profile.shows(Shows::Screen) && self.needs_blocks());
        self.judges.iter().any(|part| profile.shows(*part)) && !is_unchecked
    }

    /// Whether visible text is too little to judge it by.
    pub fn needs_blocks(&self) -> bool {
        align::screen::RULES_FOR_BLOCKS.contains(&self.name)
    }
}

/// A rule about the wire starts afresh with each process, and sees `ledger` as it is after the entry.
#[allow(unused_variables)]
trait Rule: Default {
    const ABOUT: About;

    /// Set by a rule about the client that starts afresh too.
    const IS_PER_PROCESS: bool = false;

    /// Most lines are plain deltas of the main agent's. Without this, `message` gets only the first of each run of them.
    const READS_EACH_DELTA: bool = false;

    #[inline]
    fn entry(&mut self, entry: &Entry, ledger: &Ledger, tally: &mut Tally) {}

    #[inline]
    fn message(&mut self, side: Side, message: &Message, entry: &Entry, ledger: &Ledger, tally: &mut Tally) {}

    /// conform has noted something that it did, or that a live client failed to do.
    fn remark(&mut self, remark: &Remark, entry: &Entry, ledger: &Ledger, tally: &mut Tally) {}

    /// The process has ended, or the file stops.
    fn end(&mut self, ledger: &Ledger, tally: &mut Tally) {}

    fn view(&mut self, moment: &Moment, tally: &mut Tally) {}
}

/// Lists the rules once. Each is a field, so that a call that a rule has no use for costs nothing.
macro_rules! catalogue {
    (client: $($client:ident::$client_rule:ident),*; wire: $($wire:ident::$wire_rule:ident),*;
     acp: $($acp:ident::$acp_rule:ident),*;) => {
        catalogue!($(client::$client::$client_rule,)* $(wire::$wire::$wire_rule,)* $(acp::$acp::$acp_rule,)*);

        impl Rules {
            /// As an argument, `message` is known to stay the same, so the rules share their tests of its kind.
            #[inline(never)]
            fn message(&mut self, side: Side, message: &Message, entry: &Entry, ledger: &Ledger) {
                let is_delta = matches!(&message.body, Body::Stream(it) if matches!(it.body, EventBody::BlockDelta { .. }))
                    && message.oddities.is_empty();
                let follows_delta = self.after_delta == ledger.now;
                let is_in_run = is_delta && side == Side::Cli && message.parent.is_none();
                self.after_delta = if is_in_run { ledger.now + 1 } else { 0 };
                $(if <wire::$wire::$wire_rule>::READS_EACH_DELTA {
                    self.$wire.0.message(side, message, entry, ledger, &mut self.$wire.1);
                })*
                if is_in_run && follows_delta {
                    return;
                }
                $(if !<wire::$wire::$wire_rule>::READS_EACH_DELTA {
                    self.$wire.0.message(side, message, entry, ledger, &mut self.$wire.1);
                })*
                // Rules about the client know deltas through the ledger alone.
                if !is_delta {
                    $(self.$client.0.message(side, message, entry, ledger, &mut self.$client.1);)*
                }
            }

            fn end(&mut self, ledger: &Ledger) {
                self.after_delta = 0;
                $(std::mem::take(&mut self.$wire.0).end(ledger, &mut self.$wire.1);)*
                $(if <client::$client::$client_rule>::IS_PER_PROCESS {
                    self.$client.0 = Default::default();
                })*
            }

            fn remark(&mut self, remark: &Remark, entry: &Entry, ledger: &Ledger) {
                $(self.$wire.0.remark(remark, entry, ledger, &mut self.$wire.1);)*
                $(self.$client.0.remark(remark, entry, ledger, &mut self.$client.1);)*
            }

            /// Tells how many checks were made.
            fn view(&mut self, moment: &Moment) -> u64 {
                0 $(+ judge_view(&mut self.$client, moment))*
            }

            /// What `view` would find, with no rule changed.
            fn trial(&self, moment: &Moment) -> Vec<Finding> {
                let mut findings = Vec::new();
                $(let mut copy = (self.$client.0.clone(), self.$client.1.emptied());
                judge_view(&mut copy, moment);
                findings.extend(copy.1.findings);)*
                findings
            }
        }
    };
    ($($group:ident::$module:ident::$rule:ident,)*) => {
        pub const CATALOGUE: &[&About] = &[$(&<$group::$module::$rule as Rule>::ABOUT),*];

        struct Rules {
            /// The entry, as the ledger counts, that would continue a run of deltas.
            after_delta: u64,
            $($module: ($group::$module::$rule, Tally)),*
        }

        impl Rules {
            fn new() -> Self {
                Self { after_delta: 0, $($module: with_tally(Default::default())),* }
            }

            fn entry(&mut self, entry: &Entry, ledger: &Ledger) {
                $(self.$module.0.entry(entry, ledger, &mut self.$module.1);)*
                if let Some((side, message)) = entry.message() {
                    self.message(side, message, entry, ledger);
                }
            }

            fn tallies(&mut self) -> impl Iterator<Item = &mut Tally> {
                [$(&mut self.$module.1),*].into_iter()
            }
        }
    };
}

fn with_tally<R: Rule>(rule: R) -> (R, Tally) {
    (rule, Tally::new(R::ABOUT.name, R::ABOUT.level))
}

fn judge_view<R: Rule>((rule, tally): &mut (R, Tally), moment: &Moment) -> u64 {
    let (before, known) = (tally.checks, tally.findings.len());
    let is_given =
        |part: &Shows| moment.profile.shows(*part) && (!moment.profile.may_omit(*part) || part.is_in(moment.view));
    if R::ABOUT.applies_to(moment.profile) && R::ABOUT.judges.iter().any(is_given) {
        rule.view(moment, tally);
    }
    tally.findings[known..].iter_mut().for_each(|finding| moment.illustrate(finding));
    tally.checks - before
}

catalogue! {
    client:
    nothing_dropped::NothingDropped,
    thinking_preserved::ThinkingPreserved,
    compacting_cleared::CompactingCleared,
    empty_thinking_indicator::EmptyThinkingIndicator,
    compacting_shown::CompactingShown,
    redacted_thinking_noted::RedactedThinkingNoted,
    text_duplicated::TextDuplicated,
    subagent_nested::SubagentNested,
    turn_closed::TurnClosed,
    outcome_shown::OutcomeShown,
    cost_shown::CostShown,
    session_id_kept::SessionIdKept,
    tasks_shown::TasksShown,
    structured_output_shown::StructuredOutputShown,
    nothing_invented::NothingInvented,
    blocks_ordered::BlocksOrdered,
    text_altered::TextAltered,
    speaker_kept::SpeakerKept,
    debris_shown::DebrisShown,
    state_shown::StateShown,
    streaming_shown::StreamingShown,
    call_shown::CallShown,
    tool_details_shown::ToolDetailsShown,
    error_shown::ErrorShown,
    context_shown::ContextShown,
    mode_shown::ModeShown,
    model_shown::ModelShown,
    images_shown::ImagesShown;
    wire:
    invalid_line::InvalidLine,
    malformed_message::MalformedMessage,
    missing_result::MissingResult,
    control_unanswered::ControlUnanswered,
    permission_shape::PermissionShape,
    tool_unanswered::ToolUnanswered,
    tool_id_reused::ToolIdReused,
    stream_order::StreamOrder,
    delta_mismatch::DeltaMismatch,
    model_override_ignored::ModelOverrideIgnored,
    start_failed::StartFailed,
    thinking_display_ignored::ThinkingDisplayIgnored,
    compacting_unclosed::CompactingUnclosed,
    stream_unclosed::StreamUnclosed,
    result_contradiction::ResultContradiction,
    session_id_changed::SessionIdChanged,
    tool_orphan::ToolOrphan,
    control_orphan::ControlOrphan,
    duplicate_uuid::DuplicateUuid,
    interrupt_ignored::InterruptIgnored,
    stdin_closed_early::StdinClosedEarly,
    stall::Stall,
    lone_surrogate::LoneSurrogate,
    hang::Hang,
    answer_ignored::AnswerIgnored,
    line_ignored::LineIgnored,
    hollow_success::HollowSuccess,
    result_orphan::ResultOrphan,
    exit_unexplained::ExitUnexplained,
    task_order::TaskOrder,
    decision_ignored::DecisionIgnored,
    line_lost::LineLost,
    line_doubled::LineDoubled,
    request_id_reused::RequestIdReused,
    unknown_id::UnknownId,
    cli_left_running::CliLeftRunning,
    fault_mishandled::FaultMishandled;
    acp:
    acp_message::AcpMessage,
    acp_path::AcpPath,
    acp_session::AcpSession,
    acp_turn::AcpTurn,
    acp_call::AcpCall,
    acp_plan::AcpPlan,
    acp_replay::AcpReplay;
}

#[derive(Debug, thiserror::Error)]
#[error("there is no rule `{typed}`; {}`conform rules` lists them all", closest.map_or(String::new(), |name| format!("did you mean `{name}`? ")))]
pub struct NoSuchRule {
    typed: String,
    closest: Option<&'static str>,
}

pub fn named(name: &str) -> Result<&'static About, NoSuchRule> {
    CATALOGUE.iter().copied().find(|about| about.name == name).ok_or_else(|| NoSuchRule {
        typed: name.into(),
        closest: crate::text::closest(name, CATALOGUE.iter().map(|about| about.name)),
    })
}

/// What every rule's file needs.
mod prelude {
    pub(super) use super::Severity::{Error, Warning};
    pub(super) use super::align::{Found, MismatchKind, Surplus};
    pub(super) use super::ledger::{Class, Ledger, Turn};
    pub(super) use super::moment::{from_difference, key_label};
    pub(super) use super::{About, Blame, Moment, Place, Rule, Shows, Tally};
    pub use crate::capture::{Entry, Record, Side};
    pub use crate::protocol::{Body, EventBody, Message, Part, System};

    /// A name or value from the capture, fit for a message.
    pub fn quoted(text: &str) -> String {
        format!("`{}`", crate::text::clipped(text, 60))
    }
}
