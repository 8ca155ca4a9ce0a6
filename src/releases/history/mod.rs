//! Adds recordings to the protocol's history, and answers questions from it.

mod changes;
mod entries;
mod needs;
mod observe;

use semver::Version;

use crate::protocol::history::{History, Source};
pub use changes::{ReleaseChanges, add_declared, between};
pub use entries::{Entry, Lifetime, everything, kinds, look_up};
pub use needs::{Need, needs};
pub use observe::{ReleaseCaptures, add_behaviour, add_observed, next_to_observe};

/// A release of which the history knows nothing.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct UnknownRelease(String);

const UPDATE: &str = "`conform history --update` adds the releases that npm has, and takes --from and --to";

/// Reads a release as a user types it: `2.1.358`, `npm:2.1.358`, or `latest` for the newest that is recorded.
pub fn release_named(history: &History, typed: &str) -> Result<Version, UnknownRelease> {
    let is_recorded = |release: &&Version| Source::BOTH.iter().any(|source| history.has(*source, release));
    let Some(newest) = history.releases.keys().rfind(is_recorded) else {
        return Err(UnknownRelease(format!("the history is empty; {UPDATE}")));
    };
    let name = crate::protocol::release::name_in(typed);
    match Version::parse(name) {
        _ if name == "latest" => Ok(newest.clone()),
        Ok(release) if release > *newest => {
            Err(UnknownRelease(format!("{release} is newer than the history, which ends at {newest}; {UPDATE}")))
        }
        Ok(release) if history.releases.contains_key(&release) => Ok(release),
        Ok(release) if let Some((before, _)) = history.releases.range(..&release).next_back() => {
            let after = history.releases.range(&release..).next().map_or(newest, |(after, _)| after);
            Err(UnknownRelease(format!("{release} was never published; its neighbours are {before} and {after}")))
        }
        _ => {
            let (typed, oldest) = (crate::text::one_line(typed), history.releases.keys().next().unwrap_or(newest));
            Err(UnknownRelease(format!(
                "`{typed}` is unknown: the history has the published releases {oldest} to {newest}"
            )))
        }
    }
}
