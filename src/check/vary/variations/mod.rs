//! The variations, one file each. A variation turns a session into another that the CLI could as well have had.

mod cut_turn;
mod prelude;

use super::variant::{Edit, Variant};

/// A variant's variations are applied in this order, so that none undoes an earlier one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Layer {
    Ending,
    Content,
    Order,
    Traffic,
    Optional,
    /// Only a client that reads the CLI's stdout itself can fail on these.
    Size,
}

pub struct Variation {
    pub name: &'static str,
    pub layer: Layer,
    /// What it does.
    pub summary: &'static str,
    /// Where it was seen, or which published type allows it.
    pub source: &'static str,
    pub cases: fn() -> Vec<Case>,
}

/// Gives the edit for the line at an index, if the case fits there.
type EditAt = dyn Fn(&Variant, usize) -> Option<Edit>;

/// One way in which a variation changes a session.
pub struct Case {
    /// It completes "fails when".
    pub when: String,
    /// The same without its phase. A client that fails on one case is spared the others with this subject.
    pub subject: String,
    pub edit: Box<EditAt>,
}

impl Case {
    fn new(when: impl Into<String>, edit: impl Fn(&Variant, usize) -> Option<Edit> + 'static) -> Self {
        let when = when.into();
        Self { subject: when.clone(), when, edit: Box::new(edit) }
    }
}

macro_rules! catalogue {
    ($($module:ident),* $(,)?) => {
        $(mod $module;)*
        pub const CATALOGUE: &[&Variation] = &[$(&$module::VARIATION),*];
    };
}

catalogue! {
    retry,
    interrupt,
    failed_turn,
    killed,
    task_end,
    near_command,
    awkward_text,
    extra_block,
    structured_output,
    written_plan,
    early_result,
    result_order,
    subagent_order,
    late_echo,
    delta_split,
    no_deltas,
    other_messages,
    other_requests,
    other_blocks,
    mode_change,
    hook_lines,
    heartbeat,
    background_command,
    unprompted_turn,
    string_content,
    gateway,
    other_values,
    field_left_out,
    field_null,
    unknown_fields,
    long_line,
}
