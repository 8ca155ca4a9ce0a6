//! Whom a change concerns. A client needs only a part of the protocol: what its source names, and what it shows.

mod adapter;
mod origins;
mod rows;
mod sdk;
mod sources;
mod verdict;

pub use adapter::replay_both;
pub use rows::Rows;
pub use sources::{Sources, plain};
pub use verdict::{Usage, judge, judge_one};
