//! What conform itself adds to the recording of a live client: all that the wire does not show.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Entry, Form, Record};

/// The `from` of a remark's record.
pub(super) const SENDER: &str = "conform";

/// Something that conform did or saw while it ran a live client.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Remark {
    /// The client's next prompt is the person's, who typed this. After a header it is about a prompt in plain text.
    Typed(String),
    /// The client's next prompt is its own, such as for a title, so nothing of that turn need be shown.
    OwnPrompt(bool),
    /// The person chose this mode or model, and the client has not asked this process for it.
    Chosen(String),
    /// conform did this to the CLI, such as `kill`, so neither side is to blame for it.
    Fault(String),
    /// What the client showed at this point.
    Look(Value),
    /// conform waited for the client to do something, and it did not.
    Lapse(Lapse),
    /// An ACP agent broke its own protocol here.
    Breach(Value),
}

impl Remark {
    /// Whether it marks a fault by which the client misses lines, or the process ends before its time.
    pub fn marks_loss(&self) -> bool {
        matches!(self, Self::Fault(name) if !matches!(&**name, "flood" | "stray" | "split" | "burst" | "late" | "linger"))
    }
}

/// Something that a client failed to do.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Lapse {
    LeftRunning,
    BusyAfterStop,
    BusyWhenIdle,
    PromptDropped,
    ReasonHidden,
    SessionDropped,
    AnswerHidden,
}

impl Entry<'_> {
    pub fn remark(&self) -> Option<Remark> {
        #[derive(Deserialize)]
        struct Sent {
            from: String,
            #[serde(flatten)]
            remark: Remark,
        }
        let is_aside = self.form == Form::Conform && matches!(self.record, Record::Aside);
        let sent: Sent = is_aside.then(|| serde_json::from_slice(self.raw).ok())??;
        (sent.from == SENDER).then_some(sent.remark)
    }
}
