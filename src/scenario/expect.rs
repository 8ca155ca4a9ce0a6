//! What a scenario says must be seen, and whether it was.

use schemars::JsonSchema;
use semver::Version;
use serde::Deserialize;
use serde_json::{Value, json};

use super::format::Json;
use super::pattern::{Pattern, has_fields, text_matches};
use super::{Scenario, Shortfall, nearest};
use crate::capture::{ApiRequest, Exit};
use crate::protocol::release::{self, Releases};
use crate::text;

/// One thing that must be seen: a `line`, `in_order`, `stderr`, `api`, `subagent_models`, `exit` or `finding`.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Expectation {
    /// A message that the CLI wrote.
    line: Option<Pattern>,
    /// Messages that the CLI wrote in this order, with any others between them.
    in_order: Option<Vec<Pattern>>,
    /// A line of the CLI's stderr, in which `*` stands for anything.
    stderr: Option<String>,
    /// Fields of a request to the scripted API: `model`, `thinking_display`, `stream`, `system` (the text of its
    /// system prompt), and `reply`, which counts the scenario's replies from 1.
    api: Option<Json>,
    /// How many times the `line`, `stderr` or `api` is seen, if not once or more.
    count: Option<usize>,
    /// For each subagent in turn, a part of the name of the model that it ran on.
    subagent_models: Option<Vec<String>>,
    /// The exit status of the last process. Only with one that is not 0 may the CLI refuse to start.
    exit: Option<i64>,
    /// A rule that the recording breaks. It needs a `reason`.
    finding: Option<String>,
    /// Why this is expected.
    reason: Option<String>,
    /// The first release for which this holds.
    #[serde(default, deserialize_with = "release::bound")]
    #[schemars(with = "Option<String>")]
    since: Option<Version>,
    /// The first release for which this no longer holds.
    #[serde(default, deserialize_with = "release::bound")]
    #[schemars(with = "Option<String>")]
    until: Option<Version>,
}

/// What happened in all the processes of a recording.
pub struct Observed<'a> {
    pub messages: Vec<&'a Value>,
    pub stderr: Vec<&'a String>,
    pub api_requests: &'a [ApiRequest],
    /// How the last process ended.
    pub exit: Option<&'a Exit>,
}

/// Which lines a user's client has asked for.
#[derive(Clone, Copy)]
pub struct Audience {
    pub has_lines: bool,
    pub has_stream: bool,
}

/// A rule that a scenario's recording is meant to break.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ExpectedFinding<'a> {
    pub rule: &'a str,
    pub reason: &'a str,
    /// The expectation's line in the scenario.
    pub line: u64,
    pub releases: Releases<'a>,
}

impl Scenario {
    /// The expectations that hold for the release and were not met, and the lines of those that can't hold for the
    /// user's client. Findings are left to the rules.
    pub fn unmet(
        &self,
        release: &Version,
        observed: &Observed,
        audience: Option<Audience>,
    ) -> (Vec<Shortfall>, Vec<u64>) {
        let (mut failures, mut unchecked) = (Vec::new(), Vec::new());
        for (line, expectation) in self.expectations(release) {
            let reason = expectation.reason.as_ref().map(|reason| format!(" ({reason})")).unwrap_or_default();
            match audience {
                Some(audience) if !expectation.can_hold_for(audience) => unchecked.push(line),
                _ => failures.extend(expectation.unmet(observed).map(|why| Shortfall::new(Some(line), why + &reason))),
            }
        }
        (failures, unchecked)
    }

    /// The findings that it expects of any release.
    pub fn findings(&self) -> impl Iterator<Item = ExpectedFinding<'_>> {
        self.spec.expect.iter().filter_map(|spanned| {
            let (it, line) = (&spanned.value, spanned.referenced.line());
            let (rule, reason) = it.finding.as_deref().zip(it.reason.as_deref())?;
            Some(ExpectedFinding { rule, reason, line, releases: it.releases() })
        })
    }

    pub fn expected_findings(&self, release: &Version) -> Vec<ExpectedFinding<'_>> {
        self.findings().filter(|finding| finding.releases.contains(release)).collect()
    }

    pub fn allows_refusal(&self, release: &Version) -> bool {
        self.expectations(release).any(|(_, expectation)| expectation.exit.is_some_and(|status| status != 0))
    }

    /// The scenario that expects of every release what this one expects of the given one.
    pub fn as_of(&self, release: &Version) -> Self {
        let mut scenario = self.clone();
        scenario.spec.expect.retain(|it| it.value.holds_for(release));
        scenario.spec.expect.iter_mut().for_each(|it| (it.value.since, it.value.until) = (None, None));
        scenario
    }

    fn expectations(&self, release: &Version) -> impl Iterator<Item = (u64, &Expectation)> {
        self.spec.expect.iter().map(|it| (it.referenced.line(), &it.value)).filter(|(_, it)| it.holds_for(release))
    }
}

const API_KEYS: [&str; 5] = ["model", "thinking_display", "stream", "system", "reply"];

impl Expectation {
    fn releases(&self) -> Releases<'_> {
        Releases { since: self.since.as_ref(), until: self.until.as_ref() }
    }

    fn holds_for(&self, release: &Version) -> bool {
        self.releases().contains(release)
    }

    /// How the CLI ends is up to the client, and so is which lines it gets.
    fn can_hold_for(&self, audience: Audience) -> bool {
        let is_sent = |pattern: &Pattern| audience.has_lines && (audience.has_stream || !pattern.is_for_stream());
        let needs_lines = self.subagent_models.is_some() && !audience.has_lines;
        self.exit.is_none() && !needs_lines && self.line.iter().chain(self.in_order.iter().flatten()).all(is_sent)
    }

    /// What is wrong with the way that it is written.
    pub(super) fn mistake(&self) -> Option<String> {
        if let Some(slip) = self.line.iter().chain(self.in_order.iter().flatten()).find_map(Pattern::mistake) {
            return Some(slip);
        }
        let countable = [self.line.is_some(), self.stderr.is_some(), self.api.is_some()];
        let others =
            [self.in_order.is_some(), self.subagent_models.is_some(), self.exit.is_some(), self.finding.is_some()];
        let unknown_key = self.api.iter().flat_map(Json::keys).find(|key| !API_KEYS.contains(&key.as_str()));
        Some(if countable.iter().chain(&others).filter(|given| **given).count() != 1 {
            "an expectation has exactly one of `line`, `in_order`, `stderr`, `api`, `subagent_models`, `exit` and `finding`".into()
        } else if self.count.is_some() && !countable.contains(&true) {
            "`count` goes only with `line`, `stderr` or `api`".into()
        } else if self.finding.is_some() && self.reason.is_none() {
            "say why the finding is expected, with `reason`".into()
        } else if self.releases().is_empty() {
            format!("this {}", release::EMPTY_RANGE)
        } else {
            crate::text::unknown("key", unknown_key?, &API_KEYS)
        })
    }

    fn unmet(&self, observed: &Observed) -> Option<String> {
        if let Some(pattern) = &self.line {
            let found = observed.messages.iter().filter(|message| pattern.matches(message)).count();
            let unmet = self.miscount(found, &format!("a line {pattern}"))?;
            let nearest = (found == 0).then(|| nearest::to(pattern, &observed.messages)).flatten();
            Some(unmet + &nearest.map(|line| format!("; the nearest is {line}")).unwrap_or_default())
        } else if let Some(patterns) = &self.in_order {
            let mut messages = observed.messages.iter();
            let missing = patterns.iter().position(|pattern| !messages.any(|message| pattern.matches(message)))?;
            let after = patterns[..missing].last().map(|earlier| format!(" after {earlier}")).unwrap_or_default();
            Some(format!("expected a line {}{after}, but there was none", patterns[missing]))
        } else if let Some(wanted) = &self.stderr {
            let found = observed.stderr.iter().filter(|line| text_matches(wanted, line)).count();
            self.miscount(found, &format!("`{wanted}` on stderr"))
        } else if let Some(fields) = &self.api {
            let found = observed.api_requests.iter().filter(|request| has_fields(fields, &fields_of(request))).count();
            self.miscount(found, &format!("an API request `{}`", json!(fields)))
        } else if let Some(wanted) = &self.subagent_models {
            let ran = subagent_models(&observed.messages);
            let met = wanted.len() == ran.len() && wanted.iter().zip(&ran).all(|(part, model)| model.contains(part));
            (!met).then(|| format!("expected subagents on [{}], but saw [{}]", wanted.join(", "), ran.join(", ")))
        } else {
            let (wanted, exit) = (Exit::Code(self.exit?), observed.exit?);
            (wanted != *exit).then(|| format!("expected {wanted}, but the CLI ended with {exit}"))
        }
    }

    fn miscount(&self, found: usize, what: &str) -> Option<String> {
        let seen = text::counted(found, "time");
        match self.count {
            None => (found == 0).then(|| format!("expected {what}, but there was none")),
            Some(count) => {
                (found != count).then(|| format!("expected {what} {}, but saw it {seen}", text::counted(count, "time")))
            }
        }
    }
}

fn fields_of(request: &ApiRequest) -> Value {
    let mut fields = json!(request);
    fields["system"] = request.system.as_str().into();
    fields
}

/// The model of each subagent's first message.
fn subagent_models<'a>(messages: &[&'a Value]) -> Vec<&'a str> {
    let mut seen = rustc_hash::FxHashSet::default();
    let spoken =
        messages.iter().filter_map(|it| it["parent_tool_use_id"].as_str().zip(it["message"]["model"].as_str()));
    spoken.filter(|(parent, _)| seen.insert(*parent)).map(|(_, model)| model).collect()
}
