//! Whom a change concerns. A client needs only a part of the protocol: what its source names, and what it shows.

mod shown;
mod sources;
mod verdict;

pub use shown::replay_both;
pub use sources::Sources;
pub use verdict::judge;
