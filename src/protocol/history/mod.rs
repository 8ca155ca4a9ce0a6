//! Which kinds, fields, types and values each release of the CLI has, as far as that was measured.

mod file;
mod merge;
mod period;
mod spans;
mod update;

use std::collections::BTreeMap;

use semver::Version;

use super::path::FieldPath;
use super::shape::{Field, Shape, Types};
pub use file::Damage;
pub use period::{Edge, Period};
use spans::Spans;
pub use update::ScenarioRun;

/// Its name in a project, and in conform's own repository.
pub const FILE_NAME: &str = "protocol-history.tsv";

const BUILT_IN: &str = include_str!("../../../protocol-history.tsv");

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Source {
    /// What the real CLI sent in a scenario.
    Observed,
    /// What the types of the official TypeScript SDK say.
    Declared,
}

impl Source {
    pub const BOTH: [Self; 2] = [Self::Observed, Self::Declared];

    pub fn word(self) -> &'static str {
        if self == Self::Observed { "observed" } else { "declared" }
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct History {
    /// Every published release, recorded or not.
    pub releases: BTreeMap<Version, Release>,
    scenarios: BTreeMap<String, Runs>,
    /// By source.
    places: [BTreeMap<FieldPath, Record>; 2],
    pub behaviour: Vec<Behaviour>,
    /// The project's file, if one was read besides the built-in history.
    pub file: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Release {
    pub is_observed: bool,
    /// The release of the SDK whose types were read.
    pub sdk: Option<Version>,
}

impl Release {
    pub fn has(&self, source: Source) -> bool {
        if source == Source::Observed { self.is_observed } else { self.sdk.is_some() }
    }
}

/// The releases on which a scenario ran, and those on which it failed, whether it ran or could not even start.
#[derive(Clone, Debug, Default, PartialEq)]
struct Runs {
    all: Spans,
    failed: Spans,
}

/// All that one source says of one kind or field.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Record {
    pub presence: Fact,
    pub details: BTreeMap<Detail, Fact>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Detail {
    /// A single type.
    Type(Types),
    Optional,
    Value(String),
}

/// Something that holds for some releases.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Fact {
    spans: Spans,
    /// For what is observed, a scenario that shows it. A release that never ran it is not known to lack the fact.
    pub scenario: String,
}

/// A change in what the CLI does, between two releases with no observed one between them.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Behaviour {
    pub before: Version,
    pub release: Version,
    /// Drift's name for it.
    pub name: String,
    pub scenario: String,
    pub message: String,
    pub places: Vec<FieldPath>,
}

impl Record {
    /// What it holds in a release that has it.
    pub fn field(&self, release: &Version) -> Field {
        let mut field = Field::default();
        for (detail, _) in self.details.iter().filter(|(_, fact)| fact.spans.contains(release)) {
            match detail {
                Detail::Type(one) => field.types = field.types.with(*one),
                Detail::Optional => field.is_optional = true,
                Detail::Value(value) => _ = field.values.insert(value.clone()),
            }
        }
        field
    }
}

impl History {
    pub fn built_in() -> Self {
        Self::parse(BUILT_IN).expect("the file is constant, and tested")
    }

    /// What an answer says of where it comes from.
    pub fn origin(&self) -> Option<String> {
        self.file.as_ref().map(|file| format!("read from {file} and the built-in history"))
    }

    pub fn records(&self, source: Source) -> &BTreeMap<FieldPath, Record> {
        &self.places[source as usize]
    }

    /// The places of both sources, so most come twice.
    pub fn paths(&self) -> impl Iterator<Item = &FieldPath> {
        self.places.iter().flat_map(BTreeMap::keys)
    }

    /// The releases that the source has, oldest first.
    pub fn recorded(&self, source: Source) -> impl DoubleEndedIterator<Item = &Version> {
        self.releases.iter().filter(move |(_, release)| release.has(source)).map(|(version, _)| version)
    }

    pub fn has(&self, source: Source, release: &Version) -> bool {
        self.releases.get(release).is_some_and(|it| it.has(source))
    }

    /// The nearest releases on each side that the source has.
    pub fn neighbours(&self, source: Source, release: &Version) -> [Option<&Version>; 2] {
        [self.recorded(source).rfind(|it| *it < release), self.recorded(source).find(|it| *it > release)]
    }

    pub fn shape(&self, source: Source, release: &Version) -> Option<Shape> {
        let present = self.records(source).iter().filter(|(_, record)| record.presence.spans.contains(release));
        self.has(source, release).then(|| present.map(|(path, it)| (path.clone(), it.field(release))).collect())
    }

    /// Whether the fact holds in a release, if that was measured.
    pub fn holds(&self, source: Source, fact: &Fact, release: &Version) -> Option<bool> {
        let holds = fact.spans.contains(release);
        let was_run = || self.scenarios.get(&fact.scenario).is_none_or(|runs| runs.all.contains(release));
        (self.has(source, release) && (holds || was_run())).then_some(holds)
    }

    /// The scenarios that a release was given and could not play.
    pub fn failed_scenarios(&self, release: &Version) -> impl Iterator<Item = &str> {
        let is_observed = self.has(Source::Observed, release);
        let failed = self.scenarios.iter().filter(move |(_, runs)| is_observed && runs.failed.contains(release));
        failed.map(|(name, _)| name.as_str())
    }
}

#[cfg(test)]
mod tests;
