//! How the CLI chooses a model.

/// It sets the model of every subagent that has none of its own.
pub const SUBAGENT_VARIABLE: &str = "CLAUDE_CODE_SUBAGENT_MODEL";

/// With this one set, it wins over an agent's own model too.
pub const FORCE_VARIABLE: &str = "CLAUDE_CODE_SUBAGENT_MODEL_FORCE";

/// Whether an environment variable's value is a model's name, or changes which model a name stands for.
pub fn chooses_model(variable: &str) -> bool {
    let remaps_alias = variable.starts_with("ANTHROPIC_DEFAULT_") && variable.ends_with("_MODEL");
    remaps_alias
        || matches!(variable, SUBAGENT_VARIABLE | FORCE_VARIABLE | "ANTHROPIC_MODEL" | "ANTHROPIC_SMALL_FAST_MODEL")
}

/// The variable that says which model an alias stands for.
pub fn alias_variable(alias: &str) -> String {
    format!("ANTHROPIC_DEFAULT_{}_MODEL", bare_model(alias).to_uppercase())
}

pub fn is_alias(name: &str) -> bool {
    matches!(&*bare_model(name), "haiku" | "sonnet" | "opus" | "fable")
}

/// Whether the name tells which model the API is asked for, as `default` and `opusplan` do not.
pub fn names_one(name: &str) -> bool {
    is_alias(name) || bare_model(name).starts_with("claude-")
}

/// Whether a model's id is the one that a name asks for. An alias fits any id that holds it.
pub fn fits(name: &str, id: &str) -> bool {
    let (wanted, id) = (bare_model(name), bare_model(id));
    if is_alias(name) { id.contains(&wanted) } else { id == wanted }
}

/// A model's id without what providers and releases add to it: `us.anthropic.`, a date, `-v1:0`, `[1m]`.
fn bare_model(id: &str) -> String {
    let id = id.to_lowercase();
    let name = id[id.find("claude-").unwrap_or(0)..].split(['[', '@', ':']).next().unwrap_or("");
    let is_added =
        |word: &&str| matches!(*word, "latest" | "0" | "v1" | "v2") || (word.len() == 8 && word.starts_with("20"));
    name.split('-').filter(|word| !is_added(word)).collect::<Vec<_>>().join("-")
}
