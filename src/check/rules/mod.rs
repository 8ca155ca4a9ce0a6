//! The rules, one file each. They read the wire, keep their own ledgers, and judge the wire and some
//! client's view. They never call the session.

mod client;
mod finding;
mod judge;
mod ledger;
mod moment;
mod profile;
mod wire;

use crate::capture::{Entry, Side};
use crate::protocol::Message;
pub use finding::{Blame, FINDINGS_PER_RULE, Finding, Place, Severity, Tally};
pub use judge::{Judge, Tallies};
use ledger::Ledger;
use moment::Moment;
pub use profile::{Lacks, Profile, Shows};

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

    pub fn applies_to(&self, profile: &Profile) -> bool {
        self.judges.iter().any(|part| profile.shows(*part)) && !profile.unchecked_rules.contains(&self.name)
    }
}

/// A rule about the wire starts afresh with each process, and sees `ledger` as it is after the entry.
#[allow(unused_variables)]
trait Rule: Default {
    const ABOUT: About;

    #[inline]
    fn entry(&mut self, entry: &Entry, ledger: &Ledger, tally: &mut Tally) {}

    #[inline]
    fn message(&mut self, side: Side, message: &Message, entry: &Entry, ledger: &Ledger, tally: &mut Tally) {}

    /// The process has ended, or the file stops.
    fn end(&mut self, ledger: &Ledger, tally: &mut Tally) {}

    fn view(&mut self, moment: &Moment, tally: &mut Tally) {}
}

/// Lists the rules once. Each is a field, so that a call that a rule has no use for costs nothing.
macro_rules! catalogue {
    ($($group:ident::$module:ident::$rule:ident),* $(,)?) => {
        pub const CATALOGUE: &[&About] = &[$(&<$group::$module::$rule as Rule>::ABOUT),*];

        struct Rules { $($module: ($group::$module::$rule, Tally)),* }

        impl Rules {
            fn new() -> Self {
                fn fresh<R: Rule>() -> (R, Tally) {
                    (R::default(), Tally::new(R::ABOUT.name, R::ABOUT.level))
                }
                Self { $($module: fresh()),* }
            }

            fn entry(&mut self, entry: &Entry, ledger: &Ledger) {
                $(self.$module.0.entry(entry, ledger, &mut self.$module.1);)*
                if let Some((side, message)) = entry.message() {
                    self.message(side, message, entry, ledger);
                }
            }

            /// As an argument, `message` is known to stay the same, so the rules share their tests of its kind.
            #[inline(never)]
            fn message(&mut self, side: Side, message: &Message, entry: &Entry, ledger: &Ledger) {
                $(self.$module.0.message(side, message, entry, ledger, &mut self.$module.1);)*
            }

            fn end(&mut self, ledger: &Ledger) {
                $(if !<$group::$module::$rule>::ABOUT.is_about_client() {
                    std::mem::take(&mut self.$module.0).end(ledger, &mut self.$module.1);
                })*
            }

            /// Tells how many checks were made.
            fn view(&mut self, moment: &Moment) -> u64 {
                let mut checks = 0;
                $(if <$group::$module::$rule>::ABOUT.applies_to(moment.profile) {
                    let (rule, tally) = &mut self.$module;
                    let before = tally.checks;
                    rule.view(moment, tally);
                    checks += tally.checks - before;
                })*
                checks
            }

            fn tallies(&mut self) -> impl Iterator<Item = &mut Tally> {
                [$(&mut self.$module.1),*].into_iter()
            }
        }
    };
}

catalogue! {
    client::nothing_dropped::NothingDropped,
    client::thinking_preserved::ThinkingPreserved,
    client::compacting_cleared::CompactingCleared,
    client::empty_thinking_indicator::EmptyThinkingIndicator,
    client::compacting_shown::CompactingShown,
    client::redacted_thinking_noted::RedactedThinkingNoted,
    client::text_duplicated::TextDuplicated,
    client::subagent_nested::SubagentNested,
    client::turn_closed::TurnClosed,
    client::outcome_shown::OutcomeShown,
    client::cost_shown::CostShown,
    client::session_id_kept::SessionIdKept,
    client::tasks_shown::TasksShown,
    client::structured_output_shown::StructuredOutputShown,
    client::nothing_invented::NothingInvented,
    wire::invalid_line::InvalidLine,
    wire::malformed_message::MalformedMessage,
    wire::missing_result::MissingResult,
    wire::control_unanswered::ControlUnanswered,
    wire::permission_shape::PermissionShape,
    wire::tool_unanswered::ToolUnanswered,
    wire::tool_id_reused::ToolIdReused,
    wire::stream_order::StreamOrder,
    wire::delta_mismatch::DeltaMismatch,
    wire::model_override_ignored::ModelOverrideIgnored,
    wire::start_failed::StartFailed,
    wire::thinking_display_ignored::ThinkingDisplayIgnored,
    wire::compacting_unclosed::CompactingUnclosed,
    wire::stream_unclosed::StreamUnclosed,
    wire::result_contradiction::ResultContradiction,
    wire::session_id_changed::SessionIdChanged,
    wire::tool_orphan::ToolOrphan,
    wire::control_orphan::ControlOrphan,
    wire::duplicate_uuid::DuplicateUuid,
    wire::interrupt_ignored::InterruptIgnored,
    wire::stdin_closed_early::StdinClosedEarly,
    wire::stall::Stall,
    wire::lone_surrogate::LoneSurrogate,
    wire::hang::Hang,
    wire::answer_ignored::AnswerIgnored,
    wire::line_ignored::LineIgnored,
    wire::hollow_success::HollowSuccess,
    wire::line_lost::LineLost,
    wire::line_doubled::LineDoubled,
    wire::request_id_reused::RequestIdReused,
    wire::unknown_id::UnknownId,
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
    pub(super) use super::ledger::{Class, Ledger, MismatchKind, Surplus, Turn};
    pub(super) use super::moment::key_label;
    pub(super) use super::{About, Blame, Moment, Place, Rule, Shows, Tally};
    pub use crate::capture::{Entry, Record, Side};
    pub use crate::protocol::{Body, EventBody, Message, Part, System};

    /// A name or value from the capture, fit for a message.
    pub fn quoted(text: &str) -> String {
        format!("`{}`", crate::text::clipped(text, 60))
    }
}
