//! Facts that several rules need, worked out from the wire alone.

mod compacting;
mod compare;
mod debts;
mod process;
mod streams;

pub use compacting::CompactingFlag;
pub use compare::{Gap, Shortfall};
pub use debts::{Class, Debts, Owed};
pub use process::Ledger;
