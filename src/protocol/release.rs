//! What changed in which release of the CLI, and the ranges of releases that scenarios and `conform.toml` name.

use semver::Version;
use serde::de::Error;
use serde::{Deserialize, Deserializer};

/// The oldest release that was seen to end its background tasks before it exits.
pub const ENDS_TASKS_AT_EXIT: Version = Version::new(2, 1, 191);

/// From this release on, a permission can be allowed with no `updatedInput`.
pub const ALLOWS_WITHOUT_INPUT: Version = Version::new(2, 1, 207);

/// The oldest release that was seen to begin every turn, and not only the first, with `system/init`.
pub const INITS_EVERY_TURN: Version = Version::new(2, 1, 218);

/// From this release on, an agent's own model wins over `CLAUDE_CODE_SUBAGENT_MODEL`.
pub const AGENT_MODEL_WINS: Version = Version::new(2, 1, 251);

/// From this release on, a message that is interrupted still gets its stop events.
pub const STOPS_INTERRUPTED_STREAMS: Version = Version::new(2, 1, 290);

/// The oldest release whose `result` was seen to hold all the text of the last message, and not only its last block.
pub const JOINS_RESULT_TEXT: Version = Version::new(2, 1, 358);

pub const EMPTY_RANGE: &str = "holds for no release: `since` must be before `until`";

/// The version or `latest` in what a user typed, such as `npm:2.1.358` or `v2.1.358`.
pub fn name_in(typed: &str) -> &str {
    typed.trim().trim_start_matches("npm:").trim_start_matches('v')
}

pub fn bound<'de, D: Deserializer<'de>>(source: D) -> Result<Option<Version>, D::Error> {
    let typed = String::deserialize(source)?;
    let advice = |_| D::Error::custom(format!("`{typed}` is not a release such as 2.1.358"));
    Version::parse(&typed).map(Some).map_err(advice)
}

/// The releases from `since` up to, and without, `until`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Releases<'a> {
    pub since: Option<&'a Version>,
    pub until: Option<&'a Version>,
}

impl Releases<'_> {
    pub fn contains(self, release: &Version) -> bool {
        self.since.is_none_or(|since| since <= release) && self.until.is_none_or(|until| release < until)
    }

    pub fn is_empty(self) -> bool {
        self.since.zip(self.until).is_some_and(|(since, until)| since >= until)
    }
}
