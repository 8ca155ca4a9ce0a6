//! How the CLI chooses a model.

/// It sets the model of every subagent that has none of its own.
pub const SUBAGENT_VARIABLE: &str = "CLAUDE_CODE_SUBAGENT_MODEL";

/// Whether an environment variable's value is a model's name, or changes which model a name stands for.
pub fn chooses_model(variable: &str) -> bool {
    let remaps_alias = variable.starts_with("ANTHROPIC_DEFAULT_") && variable.ends_with("_MODEL");
    remaps_alias
        || matches!(variable.strip_prefix(SUBAGENT_VARIABLE), Some("" | "_FORCE"))
        || matches!(variable, "ANTHROPIC_MODEL" | "ANTHROPIC_SMALL_FAST_MODEL")
}
