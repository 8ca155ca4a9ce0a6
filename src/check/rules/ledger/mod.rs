//! Facts that several rules need, worked out from the wire alone.

mod agents;
mod blocks;
mod compacting;
mod compare;
mod process;
mod requests;
mod setup;
mod streams;

pub use agents::AgentModels;
pub use blocks::{Class, ExpectedBlock, ExpectedBlocks};
pub use compacting::CompactingFlag;
pub use compare::{Mismatch, MismatchKind, Surplus};
pub use process::{Ledger, Turn};
