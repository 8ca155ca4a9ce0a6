//! The oldest release that has all that a client's source names.

use std::collections::BTreeMap;

use crate::protocol::history::{Edge, History};
use crate::protocol::path::FieldPath;
use crate::releases::concern::Usage;
use crate::releases::drift::Mention;

/// How many of the latest arrivals are told.
const SHOWN: usize = 5;

/// A kind or field that the source names.
pub struct Need<'a> {
    pub path: &'a FieldPath,
    pub since: Edge<'a>,
    pub named_at: Option<Mention>,
}

/// The latest first. A word that fits several places counts for the oldest, since the source may mean only that.
pub fn needs<'a>(history: &'a History, usage: &Usage<'a>) -> Vec<Need<'a>> {
    let mut by_word = BTreeMap::<&str, Need>::new();
    for path in usage.whole.iter().copied() {
        let Some((word, since)) = path.words().last().zip(history.since(path)) else { continue };
        if by_word.get(word).is_none_or(|need| since < need.since) {
            by_word.insert(word, Need { path, since, named_at: None });
        }
    }
    let mut needs: Vec<_> = by_word.into_values().collect();
    needs.sort_by_key(|need| std::cmp::Reverse(need.since));
    needs.into_iter().take(SHOWN).map(|need| Need { named_at: usage.mention(need.path), ..need }).collect()
}
