//! Facts that several rules need, worked out from the wire alone.

mod agents;
mod answer;
mod blocks;
mod compacting;
mod expected;
mod outcome;
mod process;
mod requests;
mod setup;
mod streams;

pub use agents::AgentModels;
pub use answer::FinalAnswer;
pub use blocks::ExpectedBlocks;
pub use compacting::CompactingFlag;
pub use expected::{Class, ExpectedBlock, ExpectedCall, Need};
pub use process::{Ledger, Turn};
