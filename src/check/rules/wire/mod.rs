//! Rules about the wire.

pub mod compacting_unclosed;
pub mod control_orphan;
pub mod control_unanswered;
pub mod delta_mismatch;
pub mod duplicate_uuid;
pub mod interrupt_ignored;
pub mod invalid_line;
pub mod lone_surrogate;
pub mod malformed_message;
pub mod missing_result;
pub mod model_override_ignored;
pub mod permission_shape;
pub mod result_contradiction;
pub mod session_id_changed;
pub mod stall;
pub mod start_failed;
pub mod stdin_closed_early;
pub mod stream_order;
pub mod stream_unclosed;
pub mod thinking_display_ignored;
pub mod tool_id_reused;
pub mod tool_orphan;
pub mod tool_unanswered;
