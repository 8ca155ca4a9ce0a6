//! What the scenarios of one run learn from each other about how long a client takes.
//!
//! The whole limit is waited out once for each thing that does not come. After that it is known to be a fault, and the
//! other scenarios wait only a few times as long as this client has ever needed.

use std::collections::BTreeSet;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

const LEAST: Duration = Duration::from_millis(500);

#[derive(Default)]
pub struct Patience(Mutex<Lessons>);

#[derive(Default)]
struct Lessons {
    never_came: BTreeSet<String>,
    /// The longest that the client has taken to catch up, and to start.
    slowest: [Duration; 2],
}

/// What a wait is for.
#[derive(Clone, Copy)]
pub struct Wish<'a> {
    /// Tells it from other wishes, and is the same in every scenario.
    pub name: &'a str,
    pub limit: Duration,
    pub is_start: bool,
}

impl Patience {
    fn lessons(&self) -> MutexGuard<'_, Lessons> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn limit(&self, wish: Wish) -> Duration {
        if self.never_came(wish.name) { self.usual(wish) } else { wish.limit }
    }

    /// Ample, by all that the client has done so far.
    pub fn usual(&self, wish: Wish) -> Duration {
        let least = if wish.is_start { 10 * LEAST } else { LEAST };
        wish.limit.min(least + 2 * self.lessons().slowest[usize::from(wish.is_start)])
    }

    pub fn never_came(&self, name: &str) -> bool {
        self.lessons().never_came.contains(name)
    }

    /// `took` is nothing if the wish was given up.
    pub fn learn(&self, wish: Wish, took: Option<Duration>) {
        let mut lessons = self.lessons();
        match took {
            Some(took) => {
                let slowest = &mut lessons.slowest[usize::from(wish.is_start)];
                *slowest = took.max(*slowest);
            }
            None => drop(lessons.never_came.insert(wish.name.into())),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_fault_is_waited_out_once() {
        let (patience, limit) = (Patience::default(), Duration::from_secs(60));
        let [text, state] = ["text", "state"].map(|name| Wish { name, limit, is_start: false });
        patience.learn(text, Some(Duration::from_secs(1)));
        assert_eq!(patience.limit(text), limit);
        patience.learn(text, None);
        assert_eq!([text, state].map(|wish| patience.limit(wish)), [Duration::from_millis(2500), limit]);
    }
}
