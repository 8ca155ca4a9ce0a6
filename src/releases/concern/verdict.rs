//! Gives each change its verdict for one client.

use rustc_hash::FxHashSet;

use super::sdk::Sdk;
use super::sources::{Sources, Spot, plain};
use crate::protocol::path::FieldPath;
use crate::protocol::shape::Shape;
use crate::releases::drift::{Change, Drift, Mention, Verb, Verdict};

/// How many lines of the source are shown for one change.
const MENTIONS: usize = 3;

/// `has_run` says that the client was run on both sides. With neither that nor sources, no change gets a verdict.
pub fn judge(drift: &mut Drift, sources: Option<&Sources>, has_run: bool) {
    drift.has_verdicts = has_run || sources.is_some();
    if !drift.has_verdicts {
        return;
    }
    let usage = sources.map(|sources| Usage::new(sources, drift.shapes.iter().flat_map(Shape::keys)));
    drift.changes.iter_mut().for_each(|change| judge_one(change, usage.as_ref(), has_run));
    drift.sort();
}

pub fn judge_one(change: &mut Change, usage: Option<&Usage>, has_run: bool) {
    let mut named = usage.map_or(Naming::default(), |usage| usage.named(change));
    if let Some((sdk, import)) = usage.iter().flat_map(|usage| &usage.sdks).find(|(sdk, _)| sdk.is_broken_by(change)) {
        change.message += &format!(", and the {} SDK needs it", sdk.language);
        named.place = true;
        named.spots.extend(named.spots.is_empty().then_some(*import));
    }
    let verdict = verdict(change, &named, has_run);
    (change.verdict, change.breaking) = (Some(verdict), verdict == Verdict::Breaks);
    change.named_at = usage.iter().flat_map(|it| named.spots.iter().map(|spot| it.sources.mention(*spot))).collect();
}

/// What the source names of one change.
#[derive(Default)]
struct Naming {
    place: bool,
    gone_value: bool,
    spots: Vec<Spot>,
}

fn verdict(change: &Change, named: &Naming, has_run: bool) -> Verdict {
    let is_kind = change.path.is_none();
    let is_value = change.name.value().is_some();
    match change.name.verb {
        Verb::Refused | Verb::Exit | Verb::Finding | Verb::Lost => Verdict::Breaks,
        Verb::Client | Verb::Unpaired if change.breaking => Verdict::Breaks,
        // The client loses its say, and no rule about what it shows would notice.
        _ if change.drops_request => Verdict::Breaks,
        Verb::Client | Verb::Shows | Verb::Started | Verb::Model | Verb::Unpaired => Verdict::Review,
        Verb::Fixed | Verb::Transcript | Verb::Wording => Verdict::Other,
        _ if named.gone_value && !change.is_declared => Verdict::Breaks,
        _ if !named.place => Verdict::Other,
        Verb::Vanished if is_value && !named.gone_value => Verdict::Other,
        // A declaration can change while the CLI sends what it always sent.
        _ if change.is_declared => Verdict::Review,
        Verb::Vanished | Verb::Retyped | Verb::Emptied | Verb::Link => Verdict::Breaks,
        // Only running the client can tell whether it minds where its lines come.
        Verb::Order | Verb::Added if is_kind && has_run => Verdict::Other,
        Verb::Order | Verb::Added if is_kind => Verdict::Breaks,
        Verb::Order | Verb::Added | Verb::Value => Verdict::Review,
    }
}

/// A source, held against the places of the protocol.
pub struct Usage<'a> {
    sources: &'a Sources,
    sdks: Vec<(Sdk, Spot)>,
    /// The source tells messages apart by their kinds.
    names_kinds: bool,
    /// The places whose whole path it names, and their keys.
    pub whole: Vec<&'a FieldPath>,
    keys: FxHashSet<Vec<u8>>,
}

impl<'a> Usage<'a> {
    pub fn new(sources: &'a Sources, places: impl Iterator<Item = &'a FieldPath>) -> Self {
        let whole: Vec<_> = places.filter(|path| path.words().all(|word| sources.has(word))).collect();
        let keys = whole.iter().filter_map(|path| Some(plain(path.words().last()?.as_bytes()).collect())).collect();
        let names_kinds = whole.iter().any(|path| path.segments.is_empty() && !path.is_from_client());
        Self { sources, sdks: sources.sdks(), whole, names_kinds, keys }
    }

    pub fn mention(&self, path: &FieldPath) -> Option<Mention> {
        Some(self.sources.mention(*self.nearest(path.words().last()?, path).first()?))
    }

    /// Every client has words such as `status` and `tool_use_id`, so a key counts along with its kind and the keys
    /// above it. It is enough by itself only where the source could mean no other place by it.
    fn names(&self, path: &FieldPath) -> bool {
        let Some(key) = path.words().last().filter(|key| self.sources.has(key)) else { return false };
        let is_plain_word = key.bytes().all(|byte| byte.is_ascii_lowercase());
        path.words().all(|word| self.sources.has(word))
            || !(self.keys.contains(&plain(key.as_bytes()).collect::<Vec<_>>()) || (is_plain_word && self.names_kinds))
    }

    fn named(&self, change: &Change) -> Naming {
        let mut named = Naming::default();
        // What the client sent is not the CLI's doing, but what it may send is.
        for path in change.places.iter().filter(|path| change.is_declared || !path.is_from_client()) {
            let is_named = self.names(path);
            let has = |value: &&String| value.split(['/', ':']).all(|part| self.sources.has(part));
            // A value is also known by the key that holds it, whichever way the source came to that.
            let has_key = path.words().last().is_some_and(|key| self.sources.has(key));
            for value in change.gone.iter().filter(has).filter(|value| is_named || (has_key && value.contains('_'))) {
                named.gone_value = true;
                named.spots.splice(..0, self.nearest(value.rsplit(['/', ':']).next().unwrap_or(value), path));
            }
            named.place |= is_named;
            named
                .spots
                .extend(path.words().last().filter(|_| is_named).map_or(Vec::new(), |it| self.nearest(it, path)));
        }
        let mut seen = FxHashSet::default();
        named.spots.retain(|spot| seen.insert(*spot) && seen.len() <= MENTIONS);
        named
    }

    /// The lines that have the word, from the nearest to one that names the kind.
    fn nearest(&self, word: &str, path: &FieldPath) -> Vec<Spot> {
        let kind = path.words().next().map_or(Vec::new(), |kind| self.sources.spots(kind));
        let distance = |(file, line): &Spot| {
            let same_file = kind.iter().filter(|(other, _)| other == file);
            same_file.map(|(_, other)| other.abs_diff(*line)).min().unwrap_or(u32::MAX)
        };
        let mut spots = self.sources.spots(word);
        spots.sort_by_cached_key(distance);
        spots.truncate(MENTIONS);
        spots
    }
}
