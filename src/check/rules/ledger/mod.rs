//! Facts that several rules need, worked out from the wire alone.

mod blocks;
mod compacting;
mod compare;
mod process;
mod streams;

pub use blocks::{Class, ExpectedBlock, ExpectedBlocks};
pub use compacting::CompactingFlag;
pub use compare::{Mismatch, MismatchKind, Surplus};
pub use process::Ledger;
