//! When a fact began and ended, with no more precision than was measured.

use std::fmt;
use std::ops::Bound::{Excluded, Unbounded};

use semver::Version;

use super::{Fact, History, Release, Source};
use crate::protocol::path::FieldPath;

/// The point at which something changed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Edge<'a> {
    /// The first release that is known to have the change.
    pub release: &'a Version,
    /// The first that can have it, which is the same unless releases before it were not measured. There is none if no
    /// earlier release was.
    pub earliest: Option<&'a Version>,
}

impl fmt::Display for Edge<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.earliest {
            None => write!(f, "{} or before", self.release),
            Some(earliest) if earliest == self.release => write!(f, "{earliest}"),
            Some(earliest) => write!(f, "one of {earliest} to {}", self.release),
        }
    }
}

/// A stretch of releases in which a fact holds.
#[derive(Clone, Copy, Debug)]
pub struct Period<'a> {
    pub since: Edge<'a>,
    /// The last release before it that is known to lack the fact.
    pub before: Option<&'a Version>,
    /// The last release that is known to have it.
    pub last: &'a Version,
    pub until: Option<Edge<'a>>,
}

impl History {
    /// The edge between two measured releases.
    pub fn edge<'a>(&'a self, before: Option<&Version>, release: &'a Version) -> Edge<'a> {
        let next = before.and_then(|before| self.releases.range((Excluded(before), Unbounded)).next());
        Edge { release, earliest: next.map(|(version, _)| version) }
    }

    /// Oldest first. Only a release that was measured and lacks the fact ends a period.
    pub fn periods<'a>(&'a self, source: Source, fact: &'a Fact) -> Vec<Period<'a>> {
        let is_measured = |release: &&Version| self.holds(source, fact, release).is_some();
        let recorded = |(version, release): (&'a Version, &Release)| release.has(source).then_some(version);
        let measured_before = |end: &Version| self.releases.range(..end).filter_map(recorded).rfind(is_measured);
        let mut periods = Vec::<Period>::new();
        for (start, end) in &fact.spans.0 {
            let last = end.as_ref().map_or_else(|| self.recorded(source).next_back(), measured_before);
            let last = last.unwrap_or(start);
            let next = end.as_ref().and_then(|end| self.releases.range(end..).filter_map(recorded).find(is_measured));
            let until = next.map(|next| self.edge(Some(last), next));
            match periods.last_mut().filter(|it| it.until.is_some_and(|until| until.release == start)) {
                Some(period) => (period.last, period.until) = (last, until),
                None => {
                    let before = measured_before(start);
                    periods.push(Period { since: self.edge(before, start), before, last, until });
                }
            }
        }
        periods
    }

    /// When a kind or field first came, by whichever source has it first. That conform's client sent a release
    /// something does not show that the release understood it.
    pub fn since(&self, path: &FieldPath) -> Option<Edge<'_>> {
        let first = |source| Some(self.periods(source, &self.records(source).get(path)?.presence).first()?.since);
        let width = |edge: &Edge| std::cmp::Reverse(edge.earliest.cloned());
        let sources = Source::BOTH.into_iter().filter(|source| *source == Source::Declared || !path.is_from_client());
        sources.filter_map(first).min_by_key(|edge| (edge.release, width(edge)))
    }
}
