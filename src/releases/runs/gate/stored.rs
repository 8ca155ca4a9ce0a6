//! Tells a scenario's baseline from any other file that has its name.

use std::path::Path;

use crate::capture::{Capture, Header, ReadError, Record, Side};
use crate::check::config::ClientKind;
use crate::protocol::Body;
use crate::scenario::{Scenario, api};
use crate::text;

pub enum Stored {
    Current(Box<Header>),
    /// Another version of the scripted API answered, so more than the CLI would differ.
    Outdated,
    /// The gate could not make this file again, so it is neither compared nor replaced. The words follow "it".
    Foreign(String),
}

impl Stored {
    pub fn at(path: &Path, scenario: &Scenario, client: Option<ClientKind>) -> Option<Self> {
        path.symlink_metadata().ok()?;
        let foreign = |why: &str| Self::Foreign(why.into());
        Some(match Contents::of(&Capture::at(path), scenario) {
            Err(_) | Ok(Contents { is_broken: true, .. }) => foreign("can't be read as a capture"),
            Ok(Contents { header, has_api, has_reply, .. }) => {
                let header = header.unwrap_or_default();
                let player = header.client.as_deref().filter(|it| !it.starts_with("conform"));
                match &header.scenario {
                    None => foreign("was not recorded from a scenario"),
                    Some(other) if *other != scenario.name => foreign("is a recording of another scenario"),
                    _ if header.api_version.is_none() && has_reply && !has_api => foreign("was recorded with --live"),
                    _ if player != client.map(ClientKind::name) => Self::Foreign(match player {
                        Some(kind) => format!("is the baseline of a --{} client", text::clipped(kind, 20)),
                        None => "is the baseline of conform's own client".into(),
                    }),
                    _ if header.api_version != Some(api::VERSION) => Self::Outdated,
                    _ => Self::Current(header.into()),
                }
            }
        })
    }
}

#[derive(Default)]
struct Contents {
    header: Option<Header>,
    is_broken: bool,
    /// The scripted API was asked.
    has_api: bool,
    /// Some API answered, or failed to.
    has_reply: bool,
}

impl Contents {
    fn of(capture: &Capture, scenario: &Scenario) -> Result<Self, ReadError> {
        let mut contents = Self::default();
        capture.read(|entry| {
            match &entry.record {
                Record::Start(header) => _ = contents.header.get_or_insert_with(|| (*header).clone()),
                Record::Api(_) => contents.has_api = true,
                Record::Broken(_) => contents.is_broken = true,
                _ => {}
            }
            if let Some((Side::Cli, message)) = entry.message()
                && let Body::Assistant(assistant) = &message.body
            {
                // The CLI answers a command such as `/compact` by itself.
                contents.has_reply |= !scenario.spec.replies.is_empty() || !assistant.is_synthetic();
            }
            Ok::<_, ReadError>(())
        })?;
        Ok(contents)
    }
}
