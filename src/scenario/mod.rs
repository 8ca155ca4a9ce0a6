//! Scenarios: what the API replies, what the client does, and what must be seen.

pub mod api;
mod expect;
mod fault;
mod flags;
mod format;
mod load;
mod nearest;
mod options;
mod pattern;
mod project_flags;
mod reply;
mod shortage;
mod spelling;

use std::fmt;
use std::path::Path;

use crate::capture::Header;
use crate::check::config::Expected;
use crate::check::replay::FailureKind;
pub use expect::{Audience, Observed};
pub use fault::Fault;
pub use flags::ScenarioFlags;
pub use format::{Files, Json, Prompt, Spec, Step};
pub use load::{BUILT_IN, EXTENSIONS, FOLDER, LoadError};
pub use options::Options;
pub use pattern::{Pattern, kind_of};
pub use reply::{ApiError, Part, Reply, SideRequest};

/// A spec that has been read and checked.
#[derive(Clone, Debug)]
pub struct Scenario {
    /// The file's name without its extension. Its capture has the same.
    pub name: String,
    /// Where it came from, for messages.
    pub origin: String,
    pub spec: Spec,
}

/// Something that a scenario asked for and the CLI or the client did not do.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Shortfall {
    pub kind: FailureKind,
    /// The line of the step or expectation, from 1.
    pub line: Option<u64>,
    pub message: String,
}

impl Shortfall {
    pub fn new(line: Option<u64>, message: impl Into<String>) -> Self {
        Self { kind: FailureKind::Scenario, line, message: message.into() }
    }
}

impl Scenario {
    /// A session with nothing in it.
    pub fn bare() -> Result<Self, LoadError> {
        Self::parse("bare", "", "description: A session with nothing in it.")
    }

    /// The least that needs the API.
    pub fn one_turn() -> Result<Self, LoadError> {
        let text = "{description: One turn., replies: [content: [text: Hello.]], steps: [prompt: Hi., wait: result]}";
        Self::parse("one-turn", "", text)
    }

    /// What the header of a recording with the scripted API says of it.
    pub fn header(&self, release: &semver::Version) -> Header {
        Header {
            cli_version: Some(release.to_string()),
            scenario: Some(self.name.clone()),
            api_version: Some(api::VERSION),
            client: self.spec.client.clone(),
            ..Header::default()
        }
    }

    /// The failure as `origin:line: message`.
    pub fn describe(&self, failure: &Shortfall) -> impl fmt::Display {
        let line = failure.line.map(|line| format!(":{line}")).unwrap_or_default();
        format!("{}{line}: {}", self.origin, failure.message)
    }
}

/// The findings that a scenario of the project shows on purpose. With no release, those of any.
pub fn shown_on_purpose(name: &Path, project: &Path, release: Option<&semver::Version>) -> Vec<Expected> {
    // The commands that play a scenario report its mistakes.
    let Ok(Some(scenario)) = Scenario::named(name, project) else { return Vec::new() };
    let findings = scenario.findings().filter(|it| release.is_none_or(|release| it.releases.contains(release)));
    findings
        .map(|it| Expected { rule: it.rule.into(), reason: it.reason.into(), origin: scenario.origin.clone() })
        .collect()
}
