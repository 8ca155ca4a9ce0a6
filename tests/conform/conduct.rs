//! What a live client does, against the real CLI. `tests/conduct/driver.py` takes its habits as arguments.

use std::fs;
use std::path::Path;

use tempfile::tempdir;

use crate::support::{PINNED_CLI, Ran, repo, run};

fn test_in(folder: &Path, habits: &str, args: &str) -> Ran {
    let driver = format!("python3 \"{}\" {habits}", repo("tests/conduct/driver.py").display());
    run(folder, ["test", "--cli", PINNED_CLI, "--timeout", "2", "--driver", &driver].into_iter().chain(args.split(' ')))
}

fn test(habits: &str, args: &str) -> Ran {
    test_in(tempdir().unwrap().path(), habits, args)
}

fn test_command(command: &str, scenario: &str) -> Ran {
    run(tempdir().unwrap().path(), ["test", "--cli", PINNED_CLI, "--run", command, scenario])
}

/// Each is a habit, a scenario, and what is said of a client with that habit in it.
fn assert_blamed(habits: &[(&str, &str, &str)]) {
    for (habit, scenario, words) in habits {
        test(habit, &format!("{scenario} --start-timeout 5")).exits(1).says(words);
    }
}

#[test]
#[ignore = "installs the real CLI with npm"]
fn a_deed_that_has_the_wrong_effect_fails() {
    assert_blamed(&[
        ("approves-by-itself", "permission-den[y]", "allowed a call of Write by itself"),
        ("never-denies", "permission-den[y]", "against the person's answer"),
        ("blanks-input", "permission-allo[w]", "changed the input of an approved call"),
        ("drops-answers", "ask-user-questio[n]", "changed the answers to a question"),
        ("cuts-prompts", "tex[t]", "did not send the prompt `Greet me.` whole"),
        ("prompts-twice", "tex[t]", "prompt to the CLI twice"),
        ("freezes-on-commands", "compact-manua[l]", "list \"commands\" under `lacks`"),
        ("loses-prompts", "queued-message[s]", "a prompt that was typed during a turn"),
        ("allows-as-it-stops", "interrupt-permissio[n]", "who had only pressed Stop"),
        ("mislabels-files", "image-promp[t]", "sent a wrong type or wrong bytes for the attachment"),
        ("approves-for-subagents", "subagent-ask[s]", "allowed a call of Write by itself"),
        ("restarts-accepting-edits", "permission-after-deat[h]", "again in the permission mode `acceptEdits`"),
    ]);
    test_command("claude -p $CONFORM_PROMPT", "tex[t]").exits(1).says("Put quotes around CONFORM_PROMPT");
    test("shows-nothing", "tex[t]").exits(2).says("the driver shows nothing");
}

/// Each is a bug of `tests/bugs`, a scenario, and the rule that a live client with that bug breaks in it.
fn assert_shown_live(bugs: &[[&str; 3]]) {
    for [bug, scenario, rule] in bugs {
        test(bug, &format!("[{}]{}", &scenario[..1], &scenario[1..])).exits(1).says(&format!("error[{rule}]"));
    }
}

#[test]
#[ignore = "installs the real CLI with npm"]
fn what_is_wrong_only_during_a_turn_fails() {
    assert_shown_live(&[
        ["IgnoresCancel", "interrupt-permission", "turn-closed"],
        ["HoldsStreamedText", "text", "streaming-shown"],
        ["IdleAtStopsAnswer", "interrupt-streaming", "state-shown"],
        ["BusyOnlyWithOutput", "text", "state-shown"],
        ["StreamsInputAsText", "permission-allow", "nothing-invented"],
    ]);
}

#[test]
#[ignore = "installs the real CLI with npm"]
fn a_result_is_judged_though_the_client_has_closed_its_cli() {
    for (bug, scenario, rule) in [
        ("FailureAsSuccess", "api-erro[r]", "outcome-shown"),
        ("SubtypeAsReason", "api-erro[r]", "error-shown"),
        ("SummedUsageAsContext", "context-siz[e]", "context-shown"),
    ] {
        test(&format!("{bug} ends-each-process"), scenario).exits(1).says(&format!("error[{rule}]"));
    }
}

#[test]
#[cfg(unix)]
#[ignore = "installs the real CLI with npm"]
fn a_program_must_tell_why_a_turn_failed() {
    let ask = r#"claude -p "$CONFORM_PROMPT""#;
    test_command(&format!("{ask} >/dev/null 2>&1; true"), "api-erro[r]")
        .exits(1)
        .says("neither stdout nor stderr says why");
    test_command(&format!("exec 2>/dev/null; {ask}; true"), "killed-streamin[g]").exits(1).says("the CLI had died");
    test_command(&format!("exec 2>/dev/null; {ask} || echo It failed."), "killed-streamin[g]").exits(0);
    test_command(&format!("{ask} | tr -d ' '"), "tex[t]").exits(1).says("spaces between words are missing");
    test_command(&format!("{ask} >&2"), "api-erro[r]").exits(0);
    test_command(&format!("{ask} | sed s/harbour/port/"), "tex[t]").exits(1).says("and has it only up to `");
}

#[test]
#[ignore = "installs the real CLI with npm"]
fn sound_habits_pass() {
    for (habits, scenarios, summary) in [
        ("", "permission-den[y] permission-allo[w] ask-user-questio[n] compact-manua[l]", "ok: 4 captures"),
        ("titles", "tex[t] permission-allo[w]", "ok: 2 captures"),
        ("suggests", "tex[t] prompts-after-failur[e]", "ok: 2 captures"),
        ("adds-context", "answer-markdow[n] queued-message[s]", "ok: 2 captures"),
        ("restarts", "killed-streamin[g]", "ok: 1 capture"),
        ("ends-each-process", "prompts-after-failur[e]", "ok: 1 capture"),
        ("asks-in-turn", "tex[t]", "ok: 1 capture"),
        ("clears-on-resume", "resum[e]", "ok: 1 capture"),
        ("keeps-prompts", "queued-message[s]", "ok: 1 capture"),
        ("denies-as-it-stops", "interrupt-permissio[n]", "ok: 1 capture"),
        ("keeps-turns", "tools-paralle[l] permission-allo[w]", "ok: 2 captures"),
        ("", "images-then-promp[t] cli-dies-with-tas[k]", "ok: 2 captures"),
        ("names-files", "images-then-promp[t]", "ok: 1 capture"),
        ("calls-on-top", "permission-mode[s]", "ok: 1 capture"),
        ("ends-each-process", "permission-mode[s]", "ok: 1 capture"),
        ("no-stream", "tex[t] cli-dies-in-lin[e]", "1 scenario skipped"),
        ("starts-slowly", "tex[t]", "ok: 1 capture"),
        ("own-commands", "tex[t] compact-manua[l]", "ok: 1 capture"),
    ] {
        test(habits, scenarios).exits(0).says(summary);
    }
    test_command(r#"claude -p "$CONFORM_PROMPT""#, "subagent-backgroun[d]").exits(0);
    test_command(r#"claude -p "$CONFORM_PROMPT""#, "background-command[s]").exits(0);
}

#[test]
#[ignore = "installs the real CLI with npm"]
fn a_scenario_that_has_a_snapshot_may_not_be_skipped() {
    let (project, scenarios) = (tempdir().unwrap(), "tex[t] permission-allo[w]");
    test_in(project.path(), "only-prompts", scenarios).exits(0).says("ok: 1 capture");
    test_in(project.path(), "", &format!("{scenarios} --update")).exits(0);
    test_in(project.path(), "only-prompts", scenarios).exits(1).says("has a snapshot, and would now be skipped");
}

#[test]
#[ignore = "installs the real CLI with npm"]
fn a_scenarios_expectations_hold_for_a_users_client() {
    let project = tempdir().unwrap();
    let with_expected = |answer: &str| {
        let scenario = "description: Mine.\nreplies: [content: [text: Hello.]]\nsteps: [prompt: Hi., wait: result]\n";
        let expectation = format!("expect: [line: {{type: result, result: {answer}}}]");
        fs::write(project.path().join("mine.yaml"), format!("{scenario}{expectation}")).unwrap();
        test_in(project.path(), "", "mine.yaml")
    };
    with_expected("Hello.").exits(0);
    with_expected("Goodbye.").exits(1).says("mine.yaml:4");
}

#[test]
#[cfg(unix)]
#[ignore = "installs the real CLI with npm"]
fn a_cli_that_inherits_the_drivers_stdin_is_named() {
    let driver = r#"read -r hello; echo '{"version":1,"shows":["text"],"can":["interrupt"]}'
        read -r open; read -r prompt; claude -p "Greet me." --output-format stream-json --verbose >&2"#;
    let ran = run(tempdir().unwrap().path(), ["test", "--cli", PINNED_CLI, "--driver", driver, "tex[t]"]);
    ran.exits(1).says("let the CLI inherit its stdin");
}

mod slow {
    use super::*;

    #[test]
    #[ignore = "installs the real CLI with npm"]
    fn a_rarer_deed_that_has_the_wrong_effect_fails() {
        assert_blamed(&[
            ("loses-reason", "permission-den[y]", "`undefined` as the reason of a denial"),
            ("allows-the-shell", "permission-allo[w]", "allowed all calls of Bash at an answer about Write"),
            ("accepts-edits", "permission-allo[w]", "changed the permission mode to `acceptEdits`"),
            ("sends-object", "tex[t]", "It sent `[object Object]`"),
            ("sends-first-line", "answer-markdow[n]", "whole, in one text"),
            ("adds-undefined", "tex[t]", "sent `undefined` to the model"),
            ("sends-two-blocks", "tex[t]", "prompt to the CLI twice"),
            ("ends-each-process never-resumes", "prompts-after-failur[e]", "has forgotten the conversation"),
            ("keeps-prompts newest-first", "queued-message[s]", "in another order than they were typed"),
            ("allows-for-good", "permission-each-tim[e]", "allowed a call of Bash by itself"),
            ("denies-for-good", "permission-after-denia[l]", "denied a call of Bash by itself"),
            ("sends-files-twice", "image-promp[t]", "sent 2 attachments with the prompt"),
            ("calls-in-first-turn", "permission-mode[s]", "error[blocks-ordered]"),
            ("allows-after-stop", "interrupt-permissio[n]", "who had only pressed Stop"),
            ("ignores-stop", "interrupt-permissio[n]", "did not interrupt or end the CLI"),
        ]);
    }

    #[test]
    #[ignore = "installs the real CLI with npm"]
    fn a_bug_in_the_view_fails_a_driver_as_it_does_an_adapter() {
        assert_shown_live(&[
            ["NewestFirst", "text", "blocks-ordered"],
            ["PrintsResultObject", "permission-allow", "debris-shown"],
            ["ResultBeforeRun", "permission-allow", "call-shown"],
            ["FirstToolsName", "image-result", "call-shown"],
            ["UndefinedAfterAnswer", "text", "text-altered"],
            ["KeepsAbandonedBehindLabel", "stream-cut", "text-duplicated"],
            ["AlwaysReady", "text", "state-shown"],
            ["SkillTextAsPrompt", "skill-text", "speaker-kept"],
            ["ResultAsPrompt", "permission-allow", "nothing-invented"],
            ["GluesTexts", "answer-markdown", "text-altered"],
            ["SubtypeAsReason", "api-error", "error-shown"],
            ["SummedUsageAsContext", "context-size", "context-shown"],
            ["ShowsRefusedMode", "mode-refused", "mode-shown"],
            ["DropsServerTools", "server-tools", "nothing-dropped"],
            ["TasksOutliveProcess", "cli-dies-with-task", "tasks-shown"],
            ["DoublesDeltas", "text", "text-altered"],
        ]);
    }

    #[test]
    #[ignore = "installs the real CLI with npm"]
    fn a_driver_that_only_draws_differently_passes() {
        let scenarios = "answer-long answer-markdown ask-user-question interrupt-streaming api-error stream-cut";
        for client in ["LabelsAndCursor", "TellsMore", "ShortMessages", "ShowsAnswers"] {
            test(client, scenarios).exits(0);
        }
    }
}
