//! Leaves parts out of a list for as long as a test accepts what is left.

use std::hash::Hash;

use rustc_hash::FxHashSet;

/// Up to this many parts, every two are also tried together, as a request and its answer must be, and every stretch.
const EXHAUSTIVE_UP_TO: usize = 40;

/// Decides whether a shorter list still shows what the whole one showed. An error ends the reduction.
pub trait Oracle<T> {
    type Error;

    fn accepts(&mut self, parts: &[T]) -> Result<bool, Self::Error>;
}

impl<T, E, F: FnMut(&[T]) -> Result<bool, E>> Oracle<T> for F {
    type Error = E;

    fn accepts(&mut self, parts: &[T]) -> Result<bool, E> {
        self(parts)
    }
}

pub struct Reducer<T, O> {
    /// The shortest list so far that the oracle accepts.
    pub parts: Vec<T>,
    pub oracle: O,
}

impl<T: Clone, O: Oracle<T>> Reducer<T, O> {
    pub fn attempt(&mut self, parts: Vec<T>) -> Result<bool, O::Error> {
        let is_accepted = self.oracle.accepts(&parts)?;
        if is_accepted {
            self.parts = parts;
        }
        Ok(is_accepted)
    }

    pub fn attempt_without(&mut self, goes: impl Fn(&T) -> bool) -> Result<bool, O::Error> {
        let kept: Vec<_> = self.parts.iter().filter(|part| !goes(part)).cloned().collect();
        Ok(kept.len() < self.parts.len() && self.attempt(kept)?)
    }

    /// Leaves out half of the groups at a time, then a quarter, down to single ones. The end goes first, since
    /// nothing depends on it.
    pub fn drop_groups<K: Copy + Eq + Hash>(&mut self, group: impl Fn(&T) -> K) -> Result<(), O::Error> {
        let mut size = usize::MAX;
        while size > 1 {
            let mut seen = FxHashSet::default();
            let groups: Vec<_> = self.parts.iter().map(&group).filter(|group| seen.insert(*group)).collect();
            size = size.min(groups.len()).div_ceil(2).max(1);
            for chunk in groups.rchunks(size) {
                let chunk: FxHashSet<_> = chunk.iter().collect();
                self.attempt_without(|part| chunk.contains(&group(part)))?;
            }
        }
        Ok(())
    }

    /// Ends when no single part can go.
    pub fn drop_all_that_can_go(&mut self, id: impl Fn(&T) -> usize) -> Result<(), O::Error> {
        loop {
            let ids: Vec<_> = self.parts.iter().rev().map(&id).collect();
            for single in &ids {
                self.attempt_without(|part| id(part) == *single)?;
            }
            if self.parts.len() == ids.len() && ids.len() <= EXHAUSTIVE_UP_TO {
                let stretches = (3..ids.len()).rev().flat_map(|size| ids.windows(size).map(Vec::from));
                let pairs = ids.iter().enumerate().flat_map(|(at, a)| ids[..at].iter().map(move |b| vec![*a, *b]));
                for group in stretches.chain(pairs) {
                    self.attempt_without(|part| group.contains(&id(part)))?;
                }
            }
            if self.parts.len() == ids.len() {
                return Ok(());
            }
        }
    }
}
