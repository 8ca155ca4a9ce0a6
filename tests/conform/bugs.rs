//! The client of `tests/bugs`, with each of its bugs switched on in turn.

use std::collections::BTreeSet;
use std::process::Command;

use serde_json::Value;
use tempfile::tempdir;

use crate::support::{Ran, repo, run};

/// The bugs that a recording exposes: the bug, the capture and the rule.
pub const RECORDED: &str = "
    FailureAsSuccess          api-error             outcome-shown
    EveryResultSucceeds       max-turns             outcome-shown
    StopAsError               interrupt-streaming   outcome-shown
    AddsUpCost                queued-messages       cost-shown
    DropsStructuredOutput     structured-output     structured-output-shown
    IgnoresTasks              subagent-background   tasks-shown
    WaitsForEver              text                  turn-closed
    DropsListResult           image-result          nothing-dropped
    DropsThinking             thinking-summarized   thinking-preserved
    DropsCalls                permission-allow      nothing-dropped
    NeverShowsCompacting      compact-auto          compacting-shown
    EmptyFinalThinkingWins    thinking-summarized   thinking-preserved
    AppendsFinalText          text                  text-duplicated
    KeepsAbandonedText        stream-cut            text-duplicated
    ShowsEcho                 replay-user-messages  text-duplicated
    FlatSubagents             subagent-text         subagent-nested
    DropsRedacted             thinking-redacted     redacted-thinking-noted
    HidesEmptyThinking        thinking-omitted      empty-thinking-indicator
    SumsThinkingTokens        thinking-omitted      thinking-preserved
    ReloadLosesCount          thinking-omitted      thinking-preserved
    ReloadLosesPrompts        text                  nothing-dropped
    ReloadLosesResults        permission-allow      nothing-dropped
    CompactingOutlivesProcess killed-compacting     compacting-cleared
    IgnoresCancel             interrupt-permission  turn-closed
    OnePermissionAtATime      permission-parallel   nothing-dropped
    CallRunsAfterAbort        hook-stops-turn       turn-closed
    StreamedTextWins          hook-display          nothing-dropped
    FirstSessionId            slash-commands        session-id-kept
    IdleAtStopsAnswer         interrupt-streaming   state-shown
    SkillTextAsPrompt         skill-text            speaker-kept
    GluesTexts                answer-markdown       text-altered
    SubtypeAsReason           api-error             error-shown
    SummedUsageAsContext      context-size          context-shown
    ShowsRefusedMode          mode-refused          mode-shown
    DropsServerTools          server-tools          nothing-dropped
    NewestFirst               text                  blocks-ordered
    PrintsResultObject        permission-allow      debris-shown
    ResultBeforeRun           permission-allow      call-shown
    FirstToolsName            image-result          call-shown
    UndefinedAfterAnswer      text                  text-altered
    KeepsAbandonedBehindLabel stream-cut            text-duplicated
    AlwaysReady               text                  state-shown
    HoldsStreamedText         text                  streaming-shown
    DoublesDeltas             text                  text-duplicated
    ResultAsPrompt            permission-allow      nothing-invented
    PrintsNone                permission-allow      debris-shown
    ResultToFirstCall         permission-parallel   call-shown
    StreamsInputAsText        permission-allow      nothing-invented
    BusyOnlyWithOutput        text                  state-shown
    MessageForEachDelta       text                  nothing-dropped
    EmptyFoldout              thinking-omitted      empty-thinking-indicator
    NoCallFails               permission-deny       tool-details-shown
    CountsNoImages            image-result          images-shown
    KeepsFirstModel           set-model             model-shown
    ModelOfEachLine           agent-file-full       model-shown
";

/// The bugs that take a variant: the bug, the capture, the variation, and the rule or the kind of failure.
const REPORTED: &str = "
    KeepsHookSessionId        resume                hook-lines          session-id-kept
    WaitsForNotification      subagent              task-end            tasks-shown
    TasksOutliveProcess       git-commit            background-command  tasks-shown
    CardForEachHeartbeat      permission-allow      heartbeat           nothing-invented
    OnlyStreamedText          text                  retry               nothing-dropped
    DiesOnRateLimit           text                  other-messages      client
    TakesOldTasksResult       text                  unprompted-turn     outcome-shown
    CompactInMidSentence      text                  near-command        compacting-shown
    ModeChangeEndsCompacting  compact-failed        mode-change         compacting-shown
";

/// The same for the rest.
const SEEDED: &str = "
    OnlyRestartDropsDrafts    text                  retry               text-duplicated
    SkipsRepeatedText         text                  extra-block         nothing-dropped
    SubagentEndsDraft         subagent-background   subagent-order      text-duplicated
    CompactAsPrefix           text                  near-command        compacting-shown
    CompactWithoutArguments   compact-manual        near-command        compacting-shown
    AnyCancelClosesPermission permission-allow      other-requests      nothing-dropped
    AnyLineOpensTurn          text                  hook-lines          turn-closed
    AnyUpdateEndsTask         git-commit            background-command  tasks-shown
    OnlyCompletedEndsTask     subagent              task-end            tasks-shown
    StaleStructuredOutput     queued-messages       structured-output   structured-output-shown
    ErrorByItsWords           text                  awkward-text        outcome-shown
    KnowsTwoErrors            text                  failed-turn         outcome-shown
    NeedsTerminalReason       text                  field-left-out      client
    NeedsCacheTokens          text                  field-null          client
    RefusesUnknownFields      text                  unknown-fields      client
    DiesOnServerTool          text                  other-blocks        client
    SplitsAtLineSeparator     text                  awkward-text        nothing-dropped
    DropsAstralCharacters     thinking-summarized   awkward-text        text-altered
    HangsOnEmptyDelta         text                  delta-split         hang
";

pub fn rows(table: &str) -> impl Iterator<Item = Vec<&str>> {
    table.trim().lines().map(|line| line.split_whitespace().collect())
}

pub fn client_with(bug: &str) -> String {
    format!("python3 \"{}\" {bug}", repo("tests/bugs/adapter.py").display())
}

/// Each of the report's captures that has a fault: its variations, and its rules or kinds of failure.
fn faults(bug: &str, capture: &str, flags: &[&str]) -> Vec<(Value, Vec<Value>)> {
    let (folder, capture) = (tempdir().unwrap(), repo(&format!("captures/{capture}.jsonl")));
    let args = ["replay", capture.to_str().unwrap(), "--format", "json", "--client", &client_with(bug)];
    let report = run(folder.path(), args.iter().chain(flags)).json();
    let words =
        |list: &Value, key: &str| Vec::from_iter(list.as_array().into_iter().flatten().map(|it| it[key].clone()));
    let fault = |it: &Value| {
        (it["variant"]["variations"].clone(), [words(&it["findings"], "rule"), words(&it["failures"], "kind")].concat())
    };
    report["captures"].as_array().unwrap().iter().map(fault).filter(|(_, rules)| !rules.is_empty()).collect()
}

fn assert_variants_expose(table: &str) {
    let mut missed = Vec::new();
    for row in rows(table) {
        let [bug, capture, variation, rule] = row[..] else { panic!("{row:?}") };
        let timeout = if rule == "hang" { "3" } else { "60" };
        let found = faults(bug, capture, &["--vary", "50", "--timeout", timeout]);
        let needs_variant = found.iter().all(|(variations, _)| variations.is_array());
        if !needs_variant || !found.iter().any(|(_, rules)| rules.contains(&rule.into())) {
            missed.push(format!("{bug}, with {variation}: {found:?}"));
        }
        let is_cause =
            |(variations, _): &(Value, _)| variations.as_array().is_some_and(|it| it.contains(&variation.into()));
        missed
            .extend((!found.iter().any(is_cause)).then(|| format!("{bug} is not put down to {variation}: {found:?}")));
    }
    assert!(missed.is_empty(), "{}", missed.join("\n"));
}

#[test]
#[ignore = "needs Python 3.10 or later"]
fn recordings_expose_their_bugs() {
    let is_missed =
        |row: &Vec<&str>| !faults(row[0], row[1], &[]).iter().any(|(_, rules)| rules.contains(&row[2].into()));
    assert_eq!(rows(RECORDED).filter(is_missed).collect::<Vec<_>>(), Vec::<Vec<&str>>::new());
}

#[test]
#[ignore = "needs Python 3.10 or later"]
fn no_bug_is_left_out() {
    let listed =
        Ran::from(Command::new("python3").arg(repo("tests/bugs/adapter.py")).output().unwrap()).exits(0).stdout;
    let tested: BTreeSet<_> = [RECORDED, REPORTED, SEEDED].into_iter().flat_map(rows).map(|row| row[0]).collect();
    assert_eq!(rows(&listed).map(|row| row[1]).collect::<BTreeSet<_>>(), tested);
}

mod slow {
    use super::*;

    #[test]
    #[ignore = "needs Python 3.10 or later"]
    fn clients_that_only_draw_differently_pass() {
        for client in ["LabelsAndCursor", "TellsMore", "ShortMessages", "ShowsAnswers", "WindowsLines"] {
            run(&repo(""), ["replay", "captures", "--strict", "--client", &client_with(client)]).exits(0);
        }
    }

    #[test]
    #[ignore = "needs Python 3.10 or later"]
    fn variants_expose_the_known_bugs() {
        assert_variants_expose(REPORTED);
    }

    #[test]
    #[ignore = "needs Python 3.10 or later"]
    fn variants_expose_the_other_bugs() {
        assert_variants_expose(SEEDED);
    }
}
