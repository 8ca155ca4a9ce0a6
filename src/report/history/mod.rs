//! What the protocol's history answers, in each format.

mod json;
mod markdown;
mod page;
pub mod schema;
mod terminal;

use std::sync::LazyLock;

use semver::Version;

use super::drift::{headline, label};
use crate::protocol::history::{Detail, Edge, History, Source};
use crate::protocol::path::FieldPath;
use crate::releases::drift::{Change, Verdict};
use crate::releases::history::{Entry, Lifetime, Need, ReleaseChanges};
use crate::text::{self, some_of};
pub use json::Report;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum HistoryFormat {
    /// For people
    #[default]
    Text,
    /// For programs; `conform schema history` describes it
    Json,
    /// Tables and lists
    Markdown,
    /// One searchable page of the releases, and of features against them
    Html,
}

/// What was found for one question.
pub struct Answers<'a> {
    pub history: &'a History,
    pub entries: Vec<Entry<'a>>,
    /// The two releases that were asked about, and the changes between them.
    pub range: Option<[Version; 2]>,
    pub changes: Vec<ReleaseChanges<'a>>,
    /// With a client's sources.
    pub needs: Option<Vec<Need<'a>>>,
    /// Whether to list the changes that don't concern the client.
    pub is_full: bool,
    /// Only the changes to what a name found are here.
    pub is_of_name: bool,
}

impl Answers<'_> {
    pub fn render(&self, format: HistoryFormat) -> String {
        match format {
            HistoryFormat::Text => terminal::render(self),
            HistoryFormat::Json => super::json::pretty(&Report::new(self)),
            HistoryFormat::Markdown => markdown::render(self),
            HistoryFormat::Html => page::render(self),
        }
    }

    /// The sentences with which every format begins.
    fn sentences(&self) -> Vec<String> {
        let changes = || self.changes.iter().flat_map(|it| &it.changes);
        let count = |verdict| changes().filter(|it| it.verdict == Some(verdict)).count();
        let range = self.range.as_ref().map(|[from, to]| match self.needs {
            None => format!("From {from} to {to}: {}", text::counted(changes().count(), "change")),
            Some(_) => format!(
                "From {from} to {to}: {} your client; {} to review; {}",
                match count(Verdict::Breaks) {
                    1 => "1 change breaks".into(),
                    count => format!("{count} changes break"),
                },
                count(Verdict::Review),
                super::drift::of_no_concern(count(Verdict::Other))
            ),
        });
        let oldest = self.needs.as_ref().map(|needs| match needs.first() {
            Some(need) => format!("The oldest release that has all that your source names is {}", need.since),
            None => "Your source names no kind of the protocol".into(),
        });
        range.into_iter().chain(oldest).collect()
    }

    /// Each release that has changes to show, with a row for each.
    fn listed(&self) -> impl Iterator<Item = (Edge<'_>, Vec<ChangeRow>)> {
        let is_shown = |change: &&Change| self.is_full || change.verdict != Some(Verdict::Other);
        let listed =
            self.changes.iter().map(move |it| (it.edge, it.changes.iter().filter(is_shown).map(ChangeRow::new)));
        listed.map(|(edge, rows)| (edge, Vec::from_iter(rows))).filter(|(_, rows)| !rows.is_empty())
    }

    /// Which releases and which file the answers rest on.
    fn coverage(&self) -> Vec<String> {
        let history = self.history;
        let of_source = |source: Source| {
            let all: Vec<_> = history.releases.iter().collect();
            let runs = all.chunk_by(|a, b| a.1.has(source) == b.1.has(source)).filter(|run| run[0].1.has(source));
            let runs = runs.map(|run| match run {
                [(first, _), .., (last, _)] => format!("{first} to {last}"),
                _ => run[0].0.to_string(),
            });
            let (count, runs) = (history.recorded(source).count(), runs.collect::<Vec<_>>().join(", "));
            format!("{} in {count} of {} published releases: {runs}", source.word(), all.len())
        };
        Source::BOTH.map(of_source).into_iter().chain(self.unplayed()).chain(history.origin()).collect()
    }

    /// Behaviour is compared only in the scenarios that two neighbours can both play. So this names those that the
    /// ends of the range can't, and each release between them on which another begins to fail.
    fn unplayed(&self) -> Vec<String> {
        let (history, Some([from, to])) = (self.history, &self.range) else { return Vec::new() };
        let notes = history.recorded(Source::Observed).filter(|it| (from..=to).contains(it)).filter_map(|release| {
            let [before, _] = history.neighbours(Source::Observed, release);
            let before = before.filter(|_| release != from && release != to);
            let known: Vec<_> = before.into_iter().flat_map(|it| history.failed_scenarios(it)).collect();
            let failed: Vec<_> = history.failed_scenarios(release).filter(|it| !known.contains(it)).collect();
            let contrast = before.map(|before| format!(", which {before} could")).unwrap_or_default();
            (!failed.is_empty()).then(|| format!("{release} could not play {}{contrast}", some_of(&failed, 6)))
        });
        notes.collect()
    }
}

/// For a finding of a rule about a part of the protocol that older releases lack: since when that part exists.
pub fn since_note(rule: &str) -> Option<String> {
    static HISTORY: LazyLock<History> = LazyLock::new(History::built_in);
    let name = match rule {
        "thinking-preserved" | "empty-thinking-indicator" => "system/thinking_tokens",
        "tasks-shown" => "system/task_started",
        _ => return None,
    };
    Some(format!("`{name}` exists since {}", HISTORY.since(&FieldPath::of_kind(name))?))
}

fn heading(edge: Edge) -> String {
    if edge.earliest == Some(edge.release) { edge.to_string() } else { format!("In {edge}") }
}

struct ChangeRow {
    /// The verdict, if there is one.
    label: Option<&'static str>,
    name: String,
    /// What changed, and how that is known.
    text: String,
    /// The names of the kinds and fields that it is about.
    places: Vec<String>,
}

impl ChangeRow {
    fn new(change: &Change) -> Self {
        let source = change.captures.first().map_or("declared".into(), |scenario| format!("observed in {scenario}"));
        let named = change.named_at.first().map(|it| format!("; named at {}:{}", it.file, it.line));
        // The name says where the change is, so the message need not.
        let place = change.path.as_ref().filter(|_| change.kinds.len() == 1).map(|path| format!("`{path}` "));
        let what =
            place.and_then(|place| change.message.strip_prefix(&place)).map_or_else(|| headline(change), str::to_owned);
        let text = format!("{what} ({source}{})", named.unwrap_or_default());
        let [name, text] = [change.name.to_string(), text].map(|it| text::one_line(&it).into_owned());
        let places = change.places.iter().map(|place| text::one_line(&place.to_string()).into_owned()).collect();
        Self { label: change.verdict.map(|_| label(change)), name, text, places }
    }
}

fn need_line(need: &Need) -> String {
    let named = need.named_at.as_ref().map(|it| format!(", named at {}:{}", it.file, it.line));
    text::one_line(&format!("{} since {}{}", need.path, need.since, named.unwrap_or_default())).into_owned()
}

/// `string or null, optional`
fn types(entry: &Entry) -> String {
    entry.field.types.words().collect::<Vec<_>>().join(" or ") + if entry.field.is_optional { ", optional" } else { "" }
}

fn values(entry: &Entry) -> String {
    entry.field.values.iter().map(|value| text::one_line(value)).collect::<Vec<_>>().join(", ")
}

/// `since 2.1.20, until 2.1.45`
fn lifetime(life: &Lifetime) -> String {
    let until = life.until.map(|until| format!(", until {until}")).unwrap_or_default();
    format!("since {}{until}{}", life.since, if life.gaps.is_empty() { "" } else { ", with gaps" })
}

/// All that one source says: the entry's lifetime, its gaps, and the types and values that have dates of their own.
fn dates(entry: &Entry, source: Source) -> Vec<String> {
    let Some(life) = entry.lifetime(source) else { return vec!["never".into()] };
    let whole = match (&*life.fact.scenario, life.follows_failure) {
        ("", _) => lifetime(life),
        (scenario, false) => format!("{}, in the scenario {scenario}", lifetime(life)),
        (scenario, true) => format!("{}, in the scenario {scenario}, which fails before that", lifetime(life)),
    };
    let gaps = life.gaps.iter().map(|[gone, back]| format!("gone in {gone}, and back in {back}"));
    let details = entry.details.iter().filter(|(_, life)| life.source == source).map(|(detail, life)| match detail {
        Detail::Value(value) => format!("`{value}` {}", lifetime(life)),
        other => format!("as {other} {}", lifetime(life)),
    });
    [whole].into_iter().chain(gaps).chain(details).map(|line| text::one_line(&line).into_owned()).collect()
}

/// A lifetime for a table, which has a column for each source.
fn cell(entry: &Entry, source: Source) -> String {
    entry.lifetime(source).map_or("-".into(), |life| lifetime(life).replacen("since ", "", 1))
}

const COLUMNS: [&str; 5] = ["Name", "Type", "Observed since", "Declared since", "Scenario"];

fn cells(entry: &Entry) -> [String; 5] {
    let [name, scenario] =
        [&*entry.path.to_string(), entry.scenario().unwrap_or("")].map(|it| text::one_line(it).into_owned());
    [name, types(entry), cell(entry, Source::Observed), cell(entry, Source::Declared), scenario]
}
