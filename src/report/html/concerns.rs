//! Whom a change concerns, which is what the page groups changes by.

use crate::check::config::FILE_NAME;
use crate::releases::drift::{Aspect, Change, Verdict};

/// The gravest comes first. With a client or its sources, a change has one of the first three, or is accepted.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Concern {
    Breaks,
    Review,
    Other,
    Everyone,
    Fields,
    Order,
    Readers,
    Models,
    Nobody,
    Suite,
    Accepted,
}

impl Concern {
    pub fn of(change: &Change) -> Self {
        match (change.verdict, change.aspect) {
            _ if change.accepted.is_some() => Self::Accepted,
            (Some(Verdict::Breaks), _) => Self::Breaks,
            (Some(Verdict::Review), _) => Self::Review,
            (Some(Verdict::Other), _) => Self::Other,
            (_, Aspect::Unpaired) => Self::Suite,
            _ if !change.breaking => Self::Nobody,
            (_, Aspect::Start | Aspect::Exit | Aspect::Finding | Aspect::Client) => Self::Everyone,
            (_, Aspect::Order) => Self::Order,
            (_, Aspect::Transcript | Aspect::Wording) => Self::Readers,
            (_, Aspect::Model) => Self::Models,
            _ => Self::Fields,
        }
    }

    /// Its name in an address, and its heading.
    pub fn words(self) -> (&'static str, String) {
        let (anchor, heading) = match self {
            Self::Breaks => ("breaks", "Breaks your client"),
            Self::Review => ("review", "To review"),
            Self::Other => ("other", "Does not concern your client"),
            Self::Everyone => ("everyone", "Concerns every client"),
            Self::Fields => ("fields", "Concerns clients that read these fields"),
            Self::Order => ("order", "Concerns clients that rely on the order"),
            Self::Readers => ("transcript", "Concerns what people read"),
            Self::Models => ("models", "Concerns those who rely on a model"),
            Self::Nobody => ("additions", "Concerns no client yet"),
            Self::Suite => ("unpaired", "Concerns only the captures"),
            Self::Accepted => return ("accepted", format!("Accepted by {FILE_NAME}")),
        };
        (anchor, heading.into())
    }

    /// Whether its changes are many and harmless, so that they are folded away.
    pub fn is_minor(self) -> bool {
        matches!(self, Self::Other | Self::Nobody | Self::Suite | Self::Accepted)
    }
}
