//! The order of a history's lines. The CLI may write a line above its parent, such as a result above its call.

use std::ops::ControlFlow;

use rustc_hash::{FxHashMap, FxHashSet};

/// Hashes of a line's `uuid` and `parentUuid`.
#[derive(Clone, Copy)]
pub struct Link {
    pub uuid: u64,
    pub parent: Option<u64>,
}

/// Keeps the file's order, but holds a line back until its parent has come.
pub struct ParentsFirst<T> {
    /// The lines of the file that have not been passed on.
    due: FxHashSet<u64>,
    /// By their parent, each with its uuid and its place among all that were held.
    held: FxHashMap<u64, Vec<(usize, u64, T)>>,
    count: usize,
}

impl<T> ParentsFirst<T> {
    pub fn new(uuids: impl Iterator<Item = u64>) -> Self {
        Self { due: uuids.collect(), held: FxHashMap::default(), count: 0 }
    }

    pub fn is_early(&self, link: Link) -> bool {
        link.parent.is_some_and(|parent| parent != link.uuid && self.due.contains(&parent))
    }

    pub fn hold(&mut self, link: Link, line: T) {
        self.count += 1;
        self.held.entry(link.parent.unwrap_or_default()).or_default().push((self.count, link.uuid, line));
    }

    /// A line has been passed on, so its descendants may follow.
    pub fn release(&mut self, uuid: u64, mut visit: impl FnMut(T) -> ControlFlow<()>) -> ControlFlow<()> {
        let (mut ready, mut parent) = (std::collections::BTreeMap::new(), uuid);
        loop {
            self.due.remove(&parent);
            ready.extend(self.held.remove(&parent).into_iter().flatten().map(|(at, uuid, line)| (at, (uuid, line))));
            let Some((_, (uuid, line))) = ready.pop_first() else { return ControlFlow::Continue(()) };
            visit(line)?;
            parent = uuid;
        }
    }

    /// The lines whose ancestors form a ring, which would otherwise be lost.
    pub fn rest(&mut self) -> impl Iterator<Item = T> + use<T> {
        let mut rest: Vec<_> = self.held.drain().flat_map(|(_, lines)| lines).collect();
        rest.sort_by_key(|(at, ..)| *at);
        rest.into_iter().map(|(.., line)| line)
    }
}
