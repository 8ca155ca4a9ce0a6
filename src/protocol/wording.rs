//! The CLI's own words, for the things that it reports only as prose.

/// Older releases have a tag for each kind of task.
const TASK_NOTES: [&str; 3] = ["<task-notification>", "<bash-notification>", "<agent-notification>"];
const FAILED_HOOK: &str = "Error in hook callback";
const WRONG_SHAPE: [&str; 2] = ["ZodError", "invalid_"];
const WRONG_INPUT: &str = "permission handler returned updatedInput";
const CLOSED_STDIN: [&str; 3] = ["Tool permission request failed", "closed its connection", "Stream closed"];
const WRONG_ARGUMENTS: [&str; 8] = [
    "unknown option",
    "error: option ",
    "--print",
    "--settings",
    "No conversation found",
    "MCP config",
    "Invalid session ID",
    "Settings file",
];

/// The phrases on which a finding can depend, and which scrubbing therefore keeps.
pub fn phrases() -> impl Iterator<Item = &'static str> {
    TASK_NOTES
        .into_iter()
        .chain([FAILED_HOOK, WRONG_INPUT])
        .chain(WRONG_SHAPE)
        .chain(CLOSED_STDIN)
        .chain(WRONG_ARGUMENTS)
}

/// Whether the text of a `user` line is the note that follows an interrupt.
pub fn is_interrupt_note(text: &str) -> bool {
    text.starts_with("[Request interrupted")
}

/// Whether the text of a `user` line tells the model that a background task has ended.
pub fn is_task_note(text: &str) -> bool {
    TASK_NOTES.iter().any(|tag| text.starts_with(tag))
}

/// The part of a failure's reason that a client must pass on: its first sentence, without `API Error: 400` before it
/// or the API's JSON around it.
pub fn heart_of(reason: &str) -> &str {
    let reason = reason.split_once("\"message\":\"").map_or(reason, |(_, rest)| rest.split('"').next().unwrap_or(rest));
    let bare = reason.strip_prefix("API Error:").map(|rest| rest.trim_start().trim_start_matches(char::is_numeric));
    let reason = bare.filter(|rest| rest.contains(char::is_alphabetic)).unwrap_or(reason).trim();
    let ends = [". ", "\n", " (", " · "].map(|end| reason.find(end).unwrap_or(reason.len()));
    &reason[..ends.into_iter().min().unwrap_or(0)]
}

/// Whether a line of stderr says that a hook failed, for whatever reason.
pub fn tells_of_failed_hook(line: &[u8]) -> bool {
    line.starts_with(FAILED_HOOK.as_bytes())
}

/// Whether that line goes on to say that the hook's answer had the wrong shape. Older releases say so lines later.
pub fn rejects_hook_answer(line: &[u8]) -> bool {
    has_any(&String::from_utf8_lossy(line), &WRONG_SHAPE)
}

/// Whether a tool's error says that the `updatedInput` of its permission did not fit the tool.
pub fn rejects_updated_input(error: &str) -> bool {
    error.contains(WRONG_INPUT)
}

/// Whether a tool's error says that the client could not be asked, because stdin was closed.
pub fn tells_of_closed_stdin(error: &str) -> bool {
    has_any(error, &CLOSED_STDIN)
}

/// Whether the CLI's reason for not starting is about its arguments. `argv` begins with the program.
pub fn blames_arguments(reason: &str, argv: &[String]) -> bool {
    // A short value, or one that every session has, could be in any message by chance.
    let is_telling = |arg: &&str| arg.len() > 4 && arg.contains(['-', '.', '/', '\\']) && *arg != "stream-json";
    let mut passed = argv.iter().skip(1).flat_map(|arg| arg.splitn(2, '=')).filter(is_telling);
    let words: Vec<_> = reason.split(|c: char| c.is_whitespace() || "'\"`=,".contains(c)).collect();
    let is_named =
        |arg: &str| words.iter().any(|word| word.trim_end_matches(['.', ':']).ends_with(arg.trim_start_matches("./")));
    has_any(reason, &WRONG_ARGUMENTS) || passed.any(is_named)
}

fn has_any(text: &str, phrases: &[&str]) -> bool {
    phrases.iter().any(|phrase| text.contains(phrase))
}
