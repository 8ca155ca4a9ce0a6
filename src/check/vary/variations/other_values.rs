use super::prelude::*;

pub const VARIATION: Variation = Variation {
    name: "other-values",
    layer: Layer::Optional,
    summary: "A field that is one of a list of words has each of the others",
    source: "`ApiKeySource`, `FastModeState`, `SDKAssistantMessageError` and `TerminalReason`",
    cases,
};

const ERRORS: &str = "authentication_failed,oauth_org_not_allowed,account_on_hold,verification_required,billing_error,\
    rate_limit,model_not_found,server_error,cloud_credential_error";

/// A kind, its field, the one value that may be replaced if not all may, and the other values.
const FIELDS: [(&str, &str, Option<&str>, &str); 5] = [
    ("system/init", "apiKeySource", None, "apiKeyHelper,/login managed key,none"),
    ("result", "fast_mode_state", None, "cooldown,on"),
    ("assistant", "error", None, ERRORS),
    ("system/api_retry", "error", None, ERRORS),
    ("result", "terminal_reason", Some("api_error"), "blocking_limit,prompt_too_long,image_error,model_error"),
];

fn cases() -> Vec<Case> {
    let mut cases = Vec::new();
    for (kind, field, only, values) in FIELDS {
        cases.extend(values.split(',').map(|value| {
            Case::new(format!("`{kind}` has the `{field}` `{value}`"), move |session, at| {
                session.change_all(at, |line| {
                    require(line.kind() == kind)?;
                    let old = line[field].as_str()?;
                    require(old != value && only.is_none_or(|only| old == only))?;
                    Some(line.with(|line| _ = set(line, &format!("/{field}"), value)))
                })
            })
        }));
    }
    cases
}
