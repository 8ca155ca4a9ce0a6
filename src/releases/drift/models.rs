//! Keeps models apart from the transcript, so that a new one is told once and not wherever it is named.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::Regex;

use super::change::Change;
use super::name::Verb;
use super::site::{Found, MarkedLine, Site};
use crate::capture::Position;

/// How many of a capture's mentions of a model are compared.
const MENTION_LIMIT: usize = 1000;

/// Tables pad an id to a width, so the spaces before it go with it.
static MODEL: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"(\x20*)\b((claude-(?:\d+-)*([a-z]+)-\d+(?:-\d+)*)(?:\[\w+\])?)";
    regex::RegexBuilder::new(pattern).unicode(false).build().expect("the pattern is constant, and tested")
});

/// A model, and the line that names it.
type ModelAt = (String, Position);

#[derive(Debug, Default)]
pub struct Models {
    /// The first turn's model, if nothing asked for one.
    default: Option<ModelAt>,
    /// The model of each turn, and each that the transcript names.
    turns: Vec<ModelAt>,
    shown: Vec<ModelAt>,
}

impl Models {
    pub fn turn(&mut self, model: &str, at: Position, was_asked_for: bool) {
        if self.turns.is_empty() && !was_asked_for {
            self.default = Some((model.into(), at));
        }
        self.turns.extend((self.turns.len() < MENTION_LIMIT).then(|| (crate::text::clipped(model, 100), at)));
    }

    /// Notes the models in a line of the transcript, and gives the line without them.
    pub fn masked<'a>(&mut self, line: &'a str, at: Position) -> Cow<'a, str> {
        if !line.contains("claude-") {
            return line.into();
        }
        MODEL.replace_all(line, |found: &regex::Captures| {
            self.shown.extend((self.shown.len() < MENTION_LIMIT).then(|| (found[2].to_owned(), at)));
            let is_indent = found.get_match().start() == 0;
            format!("{}<model>", &"  "[..found[1].len().min(1 + usize::from(is_indent))])
        })
    }

    pub fn changes(&self, new: &Self) -> Vec<Found> {
        // Lists of different lengths can't be lined up, and the transcripts differ then anyway.
        let lists = [(&self.turns, &new.turns), (&self.shown, &new.shown)];
        let mentions = lists.into_iter().filter(|(old, new)| old.len() == new.len()).flat_map(|(a, b)| a.iter().zip(b));
        let defaults = self.default.as_ref().zip(new.default.as_ref());
        let change = |((before, old_at), (after, new_at)): (&ModelAt, &ModelAt)| {
            let ((old_id, old_family), (new_id, new_family)) = (id_and_family(before), id_and_family(after));
            let defaults = defaults
                .map(|(old, new)| (&old.0, &new.0))
                .filter(|(old, new)| (id_and_family(old).0, id_and_family(new).0) == (old_id, new_id));
            let (name, message) = match defaults {
                Some((old, new)) if old != new => {
                    ("default", format!("the default model was `{old}`, and is now `{new}`"))
                }
                _ if old_family == new_family => {
                    (old_family, format!("`{old_family}` was `{before}`, and is now `{after}`"))
                }
                _ => (old_id, format!("what ran on `{before}` now runs on `{after}`")),
            };
            let site = Site { old: MarkedLine::new(*old_at, before), new: MarkedLine::new(*new_at, after) };
            (Change::new(Verb::Model.of(name), message), site)
        };
        defaults.into_iter().chain(mentions).filter(|(before, after)| before.0 != after.0).map(change).collect()
    }
}

/// `claude-opus-5` and `opus`, for `claude-opus-5[1m]`.
fn id_and_family(model: &str) -> (&str, &str) {
    let parts = MODEL.captures(model).and_then(|found| found.get(3).zip(found.get(4)));
    parts.map_or((model, model), |(id, family)| (id.as_str(), family.as_str()))
}
