//! `conform test --acp` against the real CLI. `tests/acp/agent.py` takes its faults as arguments.

use tempfile::tempdir;

use crate::support::{PINNED_CLI, Ran, repo, run};

fn test(faults: &str, scenarios: &str) -> Ran {
    let agent = format!("python3 \"{}\" {faults}", repo("tests/acp/agent.py").display());
    let args = ["test", "--cli", PINNED_CLI, "--timeout", "2", "--strict", "--acp", &agent];
    run(tempdir().unwrap().path(), args.into_iter().chain(scenarios.split(' ')))
}

#[test]
#[ignore = "installs the real CLI with npm"]
fn a_sound_agent_passes() {
    test("", "tex[t] permission-den[y] api-erro[r] interrupt-permissio[n]").exits(0).says("ok: 4 captures");
    test("whole-texts", "tex[t] stream-cu[t] interrupt-streamin[g]").exits(0).says("ok: 3 captures");
}

#[test]
#[ignore = "installs the real CLI with npm"]
fn a_broken_requirement_is_an_error_that_cites_it() {
    for (faults, scenario, findings) in [
        (
            "always-end-turn",
            "interrupt-permissio[n]",
            &["error[acp-turn]", "(ACP-CANCEL-001)", "prompt-turn#cancel"][..],
        ),
        ("always-end-turn", "api-erro[r]", &["the turn failed, and the answer is `end_turn`"]),
        ("empty-result", "tex[t]", &["(ACP-SCHEMA-001)", "missing field `stopReason`"]),
        ("other-session", "tex[t]", &["(ACP-PROMPT-002)"]),
        (
            "empty-chunks forgets-prompt",
            "tex[t]",
            &["a chunk has no text", "the prompt `Greet me.` is not in its place"],
        ),
        ("stray-update never-fails", "permission-den[y]", &["a call that was not announced", "the wrong `failed`"]),
        ("no-input double-context", "permission-den[y]", &["the wrong `input`", "error[context-shown]"]),
        ("no-reason", "api-erro[r]", &["error[error-shown]"]),
    ] {
        findings.iter().fold(test(faults, scenario).exits(1), |ran, words| ran.says(words));
    }
}
