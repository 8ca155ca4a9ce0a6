//! `since` and `until`, which mean the same in a scenario and in `conform.toml`.

use semver::Version;
use serde::de::Error;
use serde::{Deserialize, Deserializer};

pub const EMPTY_RANGE: &str = "holds for no release: `since` must be before `until`";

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
