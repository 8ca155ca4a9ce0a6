//! What a rule reports.

use std::fmt;
use std::hash::{BuildHasher, Hash};
use std::ops::Range;

use rustc_hash::{FxBuildHasher, FxHashSet};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::capture::{Entry, Side};
use crate::protocol::Span;

/// How many different findings of one rule a capture shows. Repeats are folded, and the rest are counted.
pub const FINDINGS_PER_RULE: usize = 20;

/// How many lines of a finding's repeats are listed.
const REPEATS_LISTED: usize = 10;

/// How much a finding matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Severity {
    /// Worth a look. It fails a run only under `--strict`.
    Warning,
    /// It fails the run.
    Error,
}

impl fmt::Display for Severity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if *self == Severity::Error { "error" } else { "warning" })
    }
}

/// Who is at fault.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Blame {
    Cli,
    Client,
    /// Whatever wrote the file.
    Recorder,
}

impl From<Side> for Blame {
    fn from(side: Side) -> Self {
        if side == Side::Client { Blame::Client } else { Blame::Cli }
    }
}

impl fmt::Display for Blame {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Blame::Cli => "the CLI",
            Blame::Client => "the client",
            Blame::Recorder => "the recorder",
        })
    }
}

/// A spot in a capture, with the text around it, since a pipe can't be read again.
#[derive(Clone, Debug, Default)]
pub struct Place {
    pub file: usize,
    pub line: u64,
    excerpt: Vec<u8>,
    focus: Range<usize>,
    /// Whether the line goes on before and after the excerpt.
    cut: (bool, bool),
}

impl Place {
    pub fn new(entry: &Entry, span: Span) -> Self {
        let (mut source, mut line, mut focus) = (entry.source, entry.line, span.range());
        focus = focus.start.min(source.len())..focus.end.min(source.len());
        if entry.is_value {
            let start = memchr::memrchr(b'\n', &source[..focus.start]).map_or(0, |at| at + 1);
            line += memchr::memchr_iter(b'\n', &source[..start]).count() as u64;
            source = &source[start..];
            source = &source[..memchr::memchr2(b'\r', b'\n', source).unwrap_or(source.len())];
            focus = (focus.start - start).min(source.len())..(focus.end - start).min(source.len());
        }
        let boundary = |at: usize| (at..source.len().min(at + 4)).find(|at| source[*at] & 0xc0 != 0x80).unwrap_or(at);
        let focus = focus.start..boundary(focus.end.min(focus.start + 48));
        let start = boundary(focus.start.saturating_sub(32)).min(focus.start);
        let end = boundary((focus.end + 16).max(start + 80).min(source.len()));
        let (excerpt, cut) = (source[start..end].to_vec(), (start > 0, end < source.len()));
        Self { file: entry.file, line, excerpt, focus: focus.start - start..focus.end - start, cut }
    }

    /// At the value that tells what the entry is.
    pub fn of(entry: &Entry) -> Self {
        let span = entry.message().map(|(_, message)| message.span()).filter(|span| *span != Span::default());
        Self::new(entry, span.unwrap_or(Span::new(0, entry.source.len())))
    }

    /// A line whose text was not kept.
    pub fn bare(file: usize, line: u64) -> Self {
        Self { file, line, ..Self::default() }
    }

    /// Printable text, and the part of it that matters.
    pub fn excerpt(&self) -> Option<(String, Range<usize>)> {
        let shown = |bytes: &[u8]| crate::text::one_line(&String::from_utf8_lossy(bytes)).into_owned();
        let dots = |is_cut| if is_cut { "…" } else { "" };
        let before = format!("{}{}", dots(self.cut.0), shown(&self.excerpt[..self.focus.start]));
        let (focus, after) = (shown(&self.excerpt[self.focus.clone()]), shown(&self.excerpt[self.focus.end..]));
        let range = before.len()..before.len() + focus.len();
        (!self.excerpt.is_empty()).then(|| (format!("{before}{focus}{after}{}", dots(self.cut.1)), range))
    }
}

#[derive(Clone, Debug)]
pub struct Finding {
    pub rule: &'static str,
    pub severity: Severity,
    pub blame: Blame,
    /// Findings with the same message are repeats of each other.
    pub message: String,
    pub place: Place,
    pub label: String,
    /// The other end: where an answer was due, or what it answers.
    pub related: Option<(Place, String)>,
    /// The client's visible text, as printable lines with the place marked.
    pub screen: Option<String>,
    /// How often it occurred.
    pub count: usize,
    /// The lines of its first repeats.
    pub repeats: Vec<u64>,
    /// A client that merely lags the wire could show this.
    pub may_be_lag: bool,
}

impl Finding {
    /// Whether it is about what the client showed, and not about the wire.
    pub fn is_about_view(&self) -> bool {
        self.blame == Blame::Client && super::named(self.rule).is_ok_and(|about| about.is_about_client())
    }

    pub fn label(&mut self, label: impl Into<String>) -> &mut Self {
        self.label = label.into();
        self
    }

    /// Says that no wait would mend it.
    pub fn lasting(&mut self) -> &mut Self {
        self.may_be_lag = false;
        self
    }

    pub fn related(&mut self, place: &Place, label: impl Into<String>) -> &mut Self {
        self.related = Some((place.clone(), label.into()));
        self
    }
}

/// One rule's work on one capture.
#[derive(Clone, Debug)]
pub struct Tally {
    pub rule: &'static str,
    level: Severity,
    /// How often it had something to check.
    pub checks: u64,
    pub findings: Vec<Finding>,
    /// Findings past the limit.
    pub omitted: usize,
    /// Stands in for a finding that is only counted, so that the caller can still label it.
    spare: Option<Finding>,
    /// The faults of a view that have been reported, which later views may repeat.
    told: FxHashSet<u64>,
}

impl Tally {
    pub fn new(rule: &'static str, level: Severity) -> Self {
        Self { rule, level, checks: 0, findings: Vec::new(), omitted: 0, spare: None, told: FxHashSet::default() }
    }

    /// One with nothing found or counted, which still knows what is no news.
    pub fn emptied(&self) -> Self {
        Self { told: self.told.clone(), ..Self::new(self.rule, self.level) }
    }

    /// Whether this fault is seen for the first time.
    pub fn is_news(&mut self, fault: impl Hash) -> bool {
        self.told.insert(FxBuildHasher.hash_one(fault))
    }

    /// Counts a check, and gives its outcome back.
    #[inline]
    pub fn passes(&mut self, holds: bool) -> bool {
        self.checks += 1;
        holds
    }

    pub fn report(&mut self, blame: impl Into<Blame>, place: Place, message: impl Into<String>) -> &mut Finding {
        self.report_as(self.level, blame, place, message)
    }

    #[cold]
    pub fn report_as(
        &mut self,
        severity: Severity,
        blame: impl Into<Blame>,
        place: Place,
        message: impl Into<String>,
    ) -> &mut Finding {
        let (rule, blame, message) = (self.rule, blame.into(), message.into());
        let (label, repeats) = (String::new(), Vec::new());
        let new = Finding {
            rule,
            severity,
            blame,
            message,
            place,
            label,
            related: None,
            screen: None,
            count: 1,
            repeats,
            may_be_lag: true,
        };
        let same = |old: &Finding| (old.severity, old.blame, &old.message) == (severity, blame, &new.message);
        if let Some(at) = self.findings.iter().position(same) {
            let first = &mut self.findings[at];
            first.count += 1;
            first.repeats.extend((first.repeats.len() < REPEATS_LISTED).then_some(new.place.line));
        } else if self.findings.len() < FINDINGS_PER_RULE || self.findings.iter().all(|old| old.severity < severity) {
            return self.findings.push_mut(new);
        } else {
            self.omitted += 1;
        }
        self.spare.insert(new)
    }
}
