//! Facts that several rules need, worked out from the wire alone.

mod compare;
mod debts;
mod flag;
mod streams;
mod wire;

pub use compare::{Gap, Shortfall};
pub use debts::{Class, Debts, Owed};
pub use flag::Flag;
pub use wire::Wire;
