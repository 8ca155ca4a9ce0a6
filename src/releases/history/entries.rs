//! What the history says of single kinds and fields, and how a typed name finds them.

use std::collections::BTreeSet;

use regex::RegexBuilder;

use crate::protocol::history::{Detail, Edge, Fact, History, Period, Record, Source};
use crate::protocol::path::{FieldPath, Segment};
use crate::protocol::shape::Field;
use crate::releases::concern::plain;
use crate::text;

pub struct Entry<'a> {
    pub path: &'a FieldPath,
    /// What it holds today or, if it is gone, held last.
    pub field: Field,
    /// One for each source that ever had it.
    pub lifetimes: Vec<Lifetime<'a>>,
    /// The types and values that came later than the place itself, or went sooner.
    pub details: Vec<(&'a Detail, Lifetime<'a>)>,
}

pub struct Lifetime<'a> {
    pub source: Source,
    pub fact: &'a Fact,
    pub since: Edge<'a>,
    pub until: Option<Edge<'a>>,
    /// Where it went and came back.
    pub gaps: Vec<[Edge<'a>; 2]>,
    /// The release before it could not play the scenario that shows it.
    pub follows_failure: bool,
    last: &'a semver::Version,
}

impl<'a> Lifetime<'a> {
    fn new(history: &'a History, source: Source, fact: &'a Fact) -> Option<Self> {
        let periods = history.periods(source, fact);
        let (first, last) = periods.first().zip(periods.last())?;
        let gap = |pair: &[Period<'a>]| Some([pair[0].until?, pair[1].since]);
        let follows_failure =
            first.before.is_some_and(|it| history.failed_scenarios(it).any(|name| name == fact.scenario));
        let gaps = periods.windows(2).filter_map(gap).collect();
        Some(Self { source, fact, since: first.since, until: last.until, gaps, follows_failure, last: last.last })
    }
}

impl<'a> Entry<'a> {
    fn new(history: &'a History, path: &'a FieldPath) -> Self {
        let of_source = |source| -> Option<(&Record, Lifetime)> {
            let record = history.records(source).get(path)?;
            Some((record, Lifetime::new(history, source, &record.presence)?))
        };
        let found: Vec<_> = Source::BOTH.into_iter().filter_map(of_source).collect();
        let is_gone = found.iter().all(|(_, life)| life.until.is_some());
        let (mut field, mut details) = (Field::default(), Vec::new());
        for (record, life) in &found {
            if is_gone || life.until.is_none() {
                field.widen(&record.field(life.last));
            }
            let own = record.details.iter().filter(|(it, fact)| **it != Detail::Optional && **fact != record.presence);
            let own = own.filter_map(|(detail, fact)| Some((detail, Lifetime::new(history, life.source, fact)?)));
            details.extend(own.filter(|(_, own)| (own.since.release, own.until) != (life.since.release, life.until)));
        }
        Self { path, field, lifetimes: found.into_iter().map(|(_, life)| life).collect(), details }
    }

    pub fn lifetime(&self, source: Source) -> Option<&Lifetime<'a>> {
        self.lifetimes.iter().find(|it| it.source == source)
    }

    pub fn scenario(&self) -> Option<&'a str> {
        self.lifetime(Source::Observed).map(|it| it.fact.scenario.as_str())
    }
}

/// The CLI's places, and then the client's.
fn matching(history: &History, is_wanted: impl Fn(&FieldPath) -> bool) -> Vec<Entry<'_>> {
    let paths = history.paths().filter(|path| is_wanted(path)).map(|path| (path.is_from_client(), path));
    paths.collect::<BTreeSet<_>>().into_iter().map(|(_, path)| Entry::new(history, path)).collect()
}

pub fn everything(history: &History) -> Vec<Entry<'_>> {
    matching(history, |_| true)
}

pub fn kinds(history: &History) -> Vec<Entry<'_>> {
    matching(history, |path| path.segments.is_empty())
}

/// The first of these that finds something: a whole name, a glob, the end of a name, a value. A kind comes with its
/// fields. The error suggests another name.
pub fn look_up<'a>(history: &'a History, typed: &str) -> Result<Vec<Entry<'a>>, String> {
    let typed = typed.trim();
    let exact = FieldPath::parse(typed);
    let pattern = format!("^{}$", regex::escape(typed).replace(r"\*", ".*").replace(r"\?", "."));
    let glob = RegexBuilder::new(&pattern).case_insensitive(true).build().ok().filter(|_| typed.contains(['*', '?']));
    // The catalogue calls blocks and deltas `block/text` and `delta/text_delta`.
    let words = typed.trim_start_matches("block/").trim_start_matches("delta/").split(['.', '/', '[', ']']);
    let words: Vec<_> = words.filter(|word| !word.is_empty()).collect();
    let ends_so = |path: &FieldPath| {
        let own: Vec<_> = path.kind.split('/').chain(path.words().skip(1)).collect();
        let are_same = |(a, b): (&&str, &&str)| plain(a.as_bytes()).eq(plain(b.as_bytes()));
        !matches!(path.segments.last(), Some(Segment::Items | Segment::Values))
            && (1..=own.len()).contains(&words.len())
            && own.iter().rev().zip(words.iter().rev()).all(are_same)
    };
    let value = Detail::Value(typed.into());
    let has_value = |path: &FieldPath| {
        Source::BOTH.iter().filter_map(|it| history.records(*it).get(path)).any(|it| it.details.contains_key(&value))
    };
    let tests: [&dyn Fn(&FieldPath) -> bool; 4] = [
        &|path| *path == exact,
        &|path| glob.as_ref().is_some_and(|glob| glob.is_match(&path.to_string())),
        &|path| glob.is_none() && ends_so(path),
        &has_value,
    ];
    let found = tests.iter().map(|test| matching(history, test)).find(|found| !found.is_empty());
    match found.as_deref() {
        Some([Entry { path: kind, .. }]) if kind.segments.is_empty() => {
            Ok(matching(history, |path| path.kind == kind.kind && path.segments.len() <= 1))
        }
        _ => found.ok_or_else(|| miss(history, typed)),
    }
}

fn miss(history: &History, typed: &str) -> String {
    let shown = text::clipped(typed, 100);
    let names: BTreeSet<String> = match typed.contains(['.', '/']) {
        true => history.paths().map(ToString::to_string).collect(),
        false => history.paths().filter_map(|path| path.words().last()).map(str::to_owned).collect(),
    };
    let advice = match text::closest(&shown, names.iter().map(String::as_str)) {
        Some(name) => format!("did you mean `{name}`?"),
        None => "try a glob such as '*cost*', or `conform history` for the kinds".into(),
    };
    format!("the history has no kind, field or value `{shown}`; {advice}")
}
