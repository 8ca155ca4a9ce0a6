//! Rules about what a client shows.

pub mod compacting_cleared;
pub mod compacting_shown;
pub mod empty_thinking_indicator;
pub mod nothing_dropped;
pub mod redacted_thinking_noted;
pub mod subagent_nested;
pub mod text_duplicated;
pub mod thinking_preserved;
pub mod turn_closed;
