use serde_json::{Value, json};

use super::structured_output_shown::is_same;
use crate::check::rules::align::decoration::{common_start, is_cursor, is_remark};
use crate::check::rules::prelude::*;
use crate::protocol::{self, ToolUse, in_tag};

/// The tools whose result is something to read.
const PRINTING_TOOLS: [&str; 4] = ["Bash", "Read", "Grep", "Glob"];

#[derive(Clone, Default)]
pub struct ToolDetailsShown;

impl Rule for ToolDetailsShown {
    const ABOUT: About = About {
        name: "tool-details-shown",
        level: Error,
        judges: &[Shows::ToolDetails],
        broken_when: "A tool block's `name`, `input` or `failed` is not the call's, or its `result` is neither the \
            result's text nor a start of it.",
        but_not: "Keys that were added to the input, its `description` left out, or a text in it that is cut and ends \
            in `…`. An MCP tool's own name, in other \
            words. White space in a result, a file's line numbers, and a mark such as `…` where either end is cut. A \
            result that holds more than text. An ACP agent may leave each out, and may word a result itself.",
        why: "The user can't see what a tool did, or allows one thing and gets another.",
        fix: "Take `name` and `input` from the `assistant` line, and `failed` from the result's `is_error`. A \
            result's `content` is a string, or a list whose `text` blocks you join.",
    };

    fn view(&mut self, moment: &Moment, tally: &mut Tally) {
        let is_optional = moment.profile.may_omit(Shows::ToolDetails);
        for Found { expected, block, may_lag, .. } in &moment.alignment.found {
            let Some(call) =
                expected.call.as_ref().filter(|_| !expected.is_vague && expected.is_owed_by(moment.profile))
            else {
                continue;
            };
            tally.checks += u64::from(expected.is_new);
            let mut report = |place, key: &str, wanted: &Value, shown: &Value| {
                let both =
                    from_difference([&wanted.to_string(), &shown.to_string()]).map(|it| format!("{it} as `{key}`"));
                moment.report_at(tally, place, &format!("a tool block has the wrong `{key}`"), both, false);
            };
            let own_name = call.name.strip_prefix("mcp__").and_then(|it| it.rsplit("__").next());
            let is_named = block.name == call.name
                || own_name.is_some_and(|own| block.name.contains(own))
                || [&*block.name, &call.name].into_iter().all(ToolUse::is_subagent);
            if !(is_named || (*may_lag || is_optional) && block.name.is_empty()) {
                report(&expected.place, "name", &json!(call.name), &json!(block.name));
            }
            let has_no_input = *may_lag || (is_optional && block.input.is_null());
            if let Some(input) =
                call.input.as_ref().and_then(protocol::value).filter(|it| !has_no_input && !holds(&block.input, it))
            {
                report(&expected.place, "input", &input, &block.input);
            }
            let (Some(result), Some(shown)) = (&call.result, &block.result) else { continue };
            if block.failed != result.failed {
                report(&result.place, "failed", &json!(result.failed), &json!(block.failed));
            }
            let is_shown = |text: &&String| {
                if is_optional {
                    return result.failed || !PRINTING_TOOLS.contains(&&*call.name) || shares_words(shown, text);
                }
                [Some(&***text), in_tag(text, "tool_use_error")].into_iter().flatten().any(|it| starts(shown, it))
                    || (call.name == "Read" && starts(shown, &without_numbers(text)))
                    || ends(shown, text)
            };
            if let Some(text) = result.text.as_ref().filter(|text| !is_shown(text)) {
                report(&result.place, "result", &json!(text), &json!(shown));
            }
        }
    }
}

/// A client may add to an input, as it adds the answers to a question. A permission request has its paths absolute.
fn holds(shown: &Value, input: &Value) -> bool {
    let has_field = |(key, value): (&String, &Value)| match (shown[key].as_str(), value.as_str()) {
        (Some(shown), Some(path)) if key.ends_with("path") => shown.ends_with(path.trim_start_matches("./")),
        (Some(shown), Some(text)) if shown.ends_with('…') || shown.ends_with("...") => starts(shown, text),
        // The CLI adds such defaults to what was streamed.
        _ if *value == false && shown[key].is_null() => true,
        // It is there to be a title.
        (None, _) if key == "description" => true,
        _ => is_same(&shown[key], value),
    };
    input.as_object().map_or_else(|| is_same(shown, input), |fields| fields.iter().all(has_field))
}

/// Whether a result that is put in other words, if it is shown at all, can be about this text.
fn shares_words(shown: &str, text: &str) -> bool {
    let mut words = text.split(|c: char| !c.is_alphanumeric()).filter(|word| word.len() > 2).take(100).peekable();
    shown.is_empty() || words.peek().is_none() || words.any(|word| shown.contains(word))
}

/// Whether what is shown is the text or a start of it. Blocks may be joined by any white space or none, but no space
/// inside a line may be lost.
fn starts(shown: &str, text: &str) -> bool {
    let (mut rest, mut has_start) = (shown.trim_start(), false);
    for line in text.lines().map(str::trim).filter(|line| !line.is_empty()) {
        let same = common_start(rest, line);
        (rest, has_start) = (rest[same..].trim_start(), has_start || same > 0);
        if same < line.len() {
            let is_mark = rest.starts_with(['…', '⋯']) || rest.starts_with("...") || is_cursor(rest) || is_remark(rest);
            return has_start && is_mark && rest.len() <= 120;
        }
    }
    rest.is_empty() || !has_start
}

/// Whether it is a mark such as `…`, and then the end of the text.
fn ends(shown: &str, text: &str) -> bool {
    let end = shown.trim().strip_prefix(['…', '⋯']).or(shown.trim().strip_prefix("..."));
    end.is_some_and(|end| !end.trim().is_empty() && text.trim_end().ends_with(end.trim()))
}

/// The Read tool puts a number before each line.
fn without_numbers(text: &str) -> String {
    fn bare(line: &str) -> &str {
        line.trim_start().trim_start_matches(|c: char| c.is_ascii_digit()).strip_prefix(['\t', '→']).unwrap_or(line)
    }
    text.split_inclusive('\n').map(bare).collect()
}
