//! Applies `[accepted]`, and tells each cause once.

use std::collections::{BTreeMap, BTreeSet};

use super::change::{Aspect, Change, Drift};
use super::name::Verb;
use crate::check::config::Config;
use crate::protocol::path::Segment;
use crate::text;

/// In a name, in place of a value.
const SEVERAL: &str = "*";

impl Change {
    /// Whether an entry of `[accepted]` with this key would cover it.
    pub fn answers_to(&self, key: &str) -> bool {
        let kinds = self.kinds.iter().map(String::as_str).chain(["*"]);
        let is_word =
            |word: &String| self.name.path().is_some_and(|path| self.name.verb.at(path, Some(word)).matches(key));
        self.name.matches(key)
            || kinds.filter_map(|kind| self.name.in_kind(kind)).any(|name| name.matches(key))
            || self.values.iter().any(is_word)
    }

    fn shows_wherever(&self, other: &Change) -> bool {
        other.captures.iter().all(|capture| self.captures.contains(capture))
    }
}

impl Drift {
    /// Entries are matched before anything is merged, so that one which names only a part goes on working.
    pub fn add(&mut self, mut changes: Vec<Change>, config: &Config) {
        // A refusal to start explains all that the client does not show.
        let starts = || self.changes.iter().filter(|change| change.aspect == Aspect::Start);
        changes.retain(|it| it.aspect != Aspect::Client || !starts().any(|start| start.shows_wherever(it)));
        for change in &mut changes {
            for (key, reason) in &config.accepted {
                if change.answers_to(key) {
                    self.unused_acceptances.retain(|unused| unused != key);
                    (change.accepted, change.accepted_by) = (Some(reason.0.clone()), key.clone());
                }
            }
        }
        name_values_once(&mut changes);
        let mut changes = across_kinds(changes);
        self.fold_into_values(&mut changes);
        self.fold_into_order(&mut changes);
        self.changes.extend(changes);
        self.sort();
    }

    pub fn sort(&mut self) {
        self.changes.sort_by_cached_key(|it| (it.accepted.is_some(), it.verdict, it.aspect, it.name.to_string()));
    }

    /// A renamed value also shows in the sequence and the transcript, where it is no news.
    fn fold_into_values(&mut self, changes: &mut Vec<Change>) {
        let is_text = |it: &Change| matches!(it.name.verb, Verb::Order | Verb::Transcript | Verb::Wording);
        let (texts, mut others): (Vec<_>, Vec<_>) = std::mem::take(changes).into_iter().partition(is_text);
        let explains = |value: &Change, text: &Change| {
            let is_about = |word: &String| value.words.iter().any(|it| holds_whole(word, it));
            // A status is a number, which any text may hold, so it explains only a row of conform's own.
            let mut changed =
                text.diff.iter().flat_map(|diff| diff.lines()).filter(|line| line.starts_with(['+', '-']));
            let is_own_row = value.aspect != Aspect::Exit || changed.all(|line| line[1..].starts_with('·'));
            let is_all_about = !text.words.is_empty() && text.words.iter().all(is_about);
            value.breaking && is_all_about && is_own_row && value.shows_wherever(text)
        };
        let (effects, rest): (Vec<_>, Vec<_>) =
            texts.into_iter().partition(|text| others.iter().any(|value| explains(value, text)));
        for value in others.iter_mut().filter(|value| value.accepted.is_none()) {
            let own: Vec<_> = effects.iter().filter(|text| explains(value, text)).collect();
            if let Some(first) = own.first().filter(|_| own.iter().all(|text| text.accepted.is_some())) {
                (value.accepted, value.accepted_by) = (first.accepted.clone(), first.accepted_by.clone());
            }
        }
        self.implied.extend(effects.into_iter().map(|text| text.name));
        changes.extend(others.into_iter().chain(rest));
    }

    /// Lines that came or went change both the sequence and the transcript's rows.
    fn fold_into_order(&mut self, changes: &mut Vec<Change>) {
        let transcripts: Vec<_> = changes.extract_if(.., |it| it.name.verb == Verb::Transcript).collect();
        for transcript in transcripts {
            let causes = changes.iter_mut().filter(|it| {
                it.name.verb == Verb::Order
                    && it.accepted.is_some() == transcript.accepted.is_some()
                    && it.shows_wherever(&transcript)
            });
            match causes.min_by_key(|order| (order.growth != transcript.growth, order.captures.len())) {
                Some(order) => {
                    self.implied.extend([order.name.clone(), transcript.name.clone()]);
                    order.name = order.name.and(&transcript.name);
                    order.message += &format!(", and {}", transcript.message);
                    order.diff = Some([order.diff.take(), transcript.diff].into_iter().flatten().collect());
                }
                None => changes.push(transcript),
            }
        }
    }
}

fn holds_whole(text: &str, word: &str) -> bool {
    let is_in_word = |c: char| c.is_alphanumeric() || c == '_';
    let is_whole = |at: usize| !text[..at].ends_with(is_in_word) && !text[at + word.len()..].starts_with(is_in_word);
    text.match_indices(word).any(|(at, _)| is_whole(at))
}

/// Gives one name and message to all the values that a field gained, or that a list such as `capabilities` lost. Any
/// other value that is lost breaks by itself.
fn name_values_once(changes: &mut [Change]) {
    let mut fields = BTreeMap::<_, Vec<&mut Change>>::new();
    for change in changes.iter_mut().filter(|it| it.name.value().is_some()) {
        let is_added = change.name.verb == Verb::Added;
        if let Some(path) = change.name.path().filter(|path| is_added || path.segments.last() == Some(&Segment::Items))
        {
            let key = (change.name.verb, path.clone(), change.accepted.clone(), change.is_declared);
            fields.entry(key).or_default().push(change);
        }
    }
    for ((verb, ..), changes) in fields {
        let words: BTreeSet<_> = changes.iter().filter_map(|it| it.name.value()).map(str::to_owned).collect();
        let quoted: Vec<_> = words.iter().map(|word| format!("`{word}`")).collect();
        let did = if verb == Verb::Added { "gains" } else { "loses" };
        let what = format!("{did} {} values: {}", words.len(), text::some_of(&quoted, 3));
        for change in changes.into_iter().filter(|_| words.len() > 1) {
            let Some(Change { name, message, .. }) =
                change.name.path().map(|it| Change::of_value(verb, it, SEVERAL, &what))
            else {
                continue;
            };
            change.values = words.iter().cloned().collect();
            (change.name, change.message) = (name, message);
        }
    }
}

/// Makes one change of the same thing in several captures and kinds.
pub fn across_kinds(changes: Vec<Change>) -> Vec<Change> {
    let mut merged = BTreeMap::<_, Change>::new();
    for change in changes {
        let name = change.name.in_kind("*").unwrap_or_else(|| change.name.clone());
        // Each capture words these in its own way, and the first one speaks for all.
        let message =
            (!matches!(name.verb, Verb::Value | Verb::Link | Verb::Lost | Verb::Shows)).then(|| change.message.clone());
        let key = (name.clone(), message, change.accepted.clone(), change.is_declared);
        let first = merged.entry(key).or_insert_with(|| change.clone());
        first.add_sites(change.sites);
        extend_once(&mut first.kinds, change.kinds);
        extend_once(&mut first.captures, change.captures);
        extend_once(&mut first.places, change.places);
        extend_once(&mut first.words, change.words);
        extend_once(&mut first.gone, change.gone);
        extend_once(&mut first.values, change.values);
        first.drops_request |= change.drops_request;
        if first.kinds.len() > 1 {
            first.name = name;
        }
    }
    merged.into_values().collect()
}

fn extend_once<T: Ord>(items: &mut Vec<T>, more: Vec<T>) {
    items.extend(more);
    items.sort();
    items.dedup();
}
