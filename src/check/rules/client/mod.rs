//! Rules about what a client shows.

pub mod compacting_cleared;
pub mod compacting_shown;
pub mod cost_shown;
pub mod empty_thinking_indicator;
pub mod nothing_dropped;
pub mod nothing_invented;
pub mod outcome_shown;
pub mod redacted_thinking_noted;
pub mod session_id_kept;
pub mod structured_output_shown;
pub mod subagent_nested;
pub mod tasks_shown;
pub mod text_duplicated;
pub mod thinking_preserved;
pub mod turn_closed;
