//! Facts that several rules need, worked out from the wire alone.

mod agents;
mod answer;
mod blocks;
mod compacting;
mod process;
mod requests;
mod setup;
mod streams;

pub use agents::AgentModels;
pub use answer::FinalAnswer;
pub use blocks::{Class, ExpectedBlock, ExpectedBlocks, Need};
pub use compacting::CompactingFlag;
pub use process::{Ledger, Turn};
