use super::cut_turn::cut;
use super::prelude::*;
use crate::protocol::SYNTHETIC_MODEL;

pub const VARIATION: Variation = Variation {
    name: "failed-turn",
    layer: Layer::Ending,
    summary: "A turn fails when the model is next asked, in each way that a `result` can say so",
    source: "The scenarios `api-error` and `max-turns`; `SDKResultError`",
    cases,
};

const API_ERROR: &str = "API Error: 529 Overloaded.";

fn cases() -> Vec<Case> {
    let errors = [
        ("error_during_execution", "model_error", &["The request failed."][..]),
        ("error_during_execution", "model_error", &[]),
        ("error_max_turns", "max_turns", &["The limit of turns was reached."]),
        ("error_max_budget_usd", "budget_exhausted", &["The budget was spent."]),
        ("error_max_structured_output_retries", "structured_output_retry_exhausted", &["No output was valid."]),
    ];
    let case = |(subtype, reason, errors): (&'static str, &'static str, &'static [&str])| {
        let rest = if errors.is_empty() { " and an empty list of `errors`" } else { "" };
        Case::new(format!("a turn ends with `{subtype}`{rest}"), move |session, at| {
            require(session.is_in(Phase::Requesting, at))?;
            cut(session, at, Vec::new(), |result| {
                set(result, "/subtype", subtype);
                set(result, "/terminal_reason", reason);
                set(result, "/errors", errors);
            })
        })
    };
    errors.into_iter().map(case).chain([Case::new("the API fails, and the `result` says `success`", api_error)]).collect()
}

fn api_error(session: &Variant, at: usize) -> Option<Edit> {
    require(session.is_in(Phase::Requesting, at))?;
    let line = assistant(session.new_message(at, json!([{"type": "text", "text": API_ERROR}]))).with(|line| {
        set(line, "/message/model", SYNTHETIC_MODEL);
        set(line, "/error", "overloaded");
    });
    cut(session, at, vec![line], |result| {
        set(result, "/terminal_reason", "api_error");
        set(result, "/api_error_status", 529);
        set(result, "/result", API_ERROR);
    })
}
