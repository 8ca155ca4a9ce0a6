//! Screens held to the stored captures.

use crate::capture::{Capture, ReadError};
use crate::check::look::Look;
use crate::check::rules::{Finding, Judge, Profile, Shows, Watch};
use crate::check::view::View;

/// Each screen is looked at after the next line that holds its words. The last is looked at once more at the end.
fn findings(capture: &str, shows: &[Shows], looks: &[(&str, &str)]) -> Vec<Finding> {
    let mut judge = Judge::new(Profile::new([shows, &[Shows::Screen]].concat(), Vec::new()), Watch::Live, &[]);
    let look = |screen: &str| Look {
        view: View { screen: Some(screen.into()), ..View::default() },
        stderr: None,
        is_midway: false,
    };
    let (path, mut next) = (format!("{}/captures/{capture}.jsonl", env!("CARGO_MANIFEST_DIR")), 0);
    let read = Capture::at(path.as_ref()).read(|entry| {
        judge.observe(entry);
        let line = String::from_utf8_lossy(entry.source).replace('\\', "");
        if let Some((_, screen)) = looks.get(next).filter(|(words, _)| !words.is_empty() && line.contains(words)) {
            judge.look(&look(screen));
            next += 1;
        }
        Ok::<_, ReadError>(())
    });
    read.unwrap();
    assert_eq!(next + 1, looks.len(), "a look's line never came");
    judge.look(&look(looks[next].1));
    judge.finish().tallies.into_iter().flat_map(|tally| tally.findings).filter(Finding::is_about_view).collect()
}

#[track_caller]
fn check(capture: &str, shows: &[Shows], looks: &[(&str, &str)], expected: &str) {
    let messages = Vec::from_iter(findings(capture, shows, looks).into_iter().map(|finding| finding.message));
    assert_eq!(messages.join("; "), expected, "{looks:#?}");
}

#[track_caller]
fn check_each(capture: &str, shows: &[Shows], screens: &[&str], expected: &str) {
    screens.iter().for_each(|screen| check(capture, shows, &[("", screen)], expected));
}

const RESULT: &str = r#""type":"result""#;
const ASKED: &str = "can_use_tool";
const MISSING: &str = "text is missing from the screen";

#[test]
fn words_may_not_run_together() {
    check_each("text", &[], &["Goodmorningfromtheharbour.おはようございます"], "spaces between words are missing");
}

#[test]
fn drawing_makes_no_difference() {
    let sound = [
        "Good morning from the harbour. おはようございます 🌅",
        "╭────╮\n│ 09:41 Claude: Good morning │\n│ 09:41 from the harbour. おはよう │\n│ 09:41 ございます │\n⠋ 3s",
        "Chats     │ ai> Good morning from the\nGreetings │ ai> harbour. おはようございます",
    ];
    check_each("text", &[], &sound, "");
    check_each(
        "text",
        &[],
        &["", "Good morning from the harbour.", "Good morning harbour. おはようございます"],
        MISSING,
    );
}

#[test]
fn a_title_or_a_sidebar_is_no_duplicate() {
    let titled = [
        "The ferry stayed in port.\nYou: Tell me a story.\nClaude: The ferry stayed in port.",
        "# The ferry stayed in port.\n\nClaude: The ferry stayed in port.",
        "Tell me a story.          │ Tell me a story.\nThe ferry stayed in port. │ The ferry stayed in port.",
        "Chats                       Tell me a story.\nThe ferry stayed in port.\n                            The ferry stayed in port.",
        "Tell me a story.\nThe ferry stayed in port.\nRecent\nThe ferry stayed in port.",
        "Tell me a story.\nThe ferry stayed in port.\nTell me a story.\nYesterday: The ferry stayed in port.",
        "Tell me a story. - Chat\n> Tell me a story.\nThe ferry stayed in port.",
    ];
    check_each("stream-cut", &[Shows::Text], &titled, "");
    check_each("stream-cut", &[Shows::Prompts], &titled[6..], "");
    let doubled = [
        "The ferry stayed in port.The ferry stayed in port.",
        "The ferry stayed in port.\n\nThe ferry stayed in port.",
        "> Tell me a story.\nThe ferry stayed in port.\nResult: The ferry stayed in port.",
        "Chats │ 09:41 ai: The ferry stayed in port.\nTides │ 09:42 ai: The ferry stayed in port.",
        "You: Tell me a story.\nai: The ferry stayed in port.\nYou: Tell me a story.\nai: The ferry stayed in port.",
        "Chats            ┃ > Go\nTides            ┃ ai │ The ferry stayed in port.\nTell me a story. ┃\nBoats            ┃ ai │ The ferry stayed in port.",
        "The ferry stayedThe ferry stayed inThe ferry stayed in port.",
    ];
    check_each("stream-cut", &[], &doubled, "text is shown twice");
    let echoed = "Chat\n> Tell me a story.\n> Tell me a story.\nThe ferry stayed in port.";
    check_each("stream-cut", &[Shows::Prompts], &[echoed], "a prompt is shown twice");
}

#[test]
fn texts_neither_hide_nor_make_up_one_another() {
    let answers = "Rope is on the list.\nAdd tar.\nAdd a lamp.\nSo are tar and a lamp.";
    check_each("queued-messages", &[Shows::Prompts], &[&format!("Add rope.\n{answers}")], "");
    let beside = "So are tar  │ Add rope.\nand a lamp. │ Rope is on the list.\n│ Add tar.\n│ Add a lamp.\n│ So are tar and a lamp.";
    check_each("queued-messages", &[Shows::Prompts], &[beside], "");
    check_each("max-tokens", &[], &["The ferry left atdawn.", "The ferry left at\ndawn."], "");
    check_each("max-tokens", &[], &["The ferry left at", "The ferry left at predawn"], MISSING);
}

#[test]
fn abandoned_text_is_marked() {
    let screen = "> Tell me a story.\nai: The ferry left at dawn with\nai: nobody at theThe ferry stayed in port.";
    let [finding] = &findings("stream-cut", &[], &[("", screen)])[..] else { panic!() };
    assert_eq!(finding.message, "text of an abandoned attempt is still shown");
    let marked = "  │ ai: The ferry left at dawn with\n  │     ^^^^^^^^^^^^^^^^^^^^^^^^^^^ abandoned\n";
    assert!(finding.screen.as_ref().unwrap().contains(marked), "{finding:?}");
}

#[test]
fn answers_keep_their_order_and_may_scroll_away() {
    let (first, second) = ("Someone is counting.", "There are seven boats.");
    check_each(
        "subagent-background",
        &[],
        &[&format!("{first}\n{second}"), &format!("{second}\n\n{first}\n{second}")],
        "",
    );
    check_each("subagent-background", &[], &[&format!("{second}\n{first}")], "blocks are shown out of order");
    check_each("subagent-background", &[], &[first, second], MISSING);
    check("subagent-background", &[], &[(RESULT, first), ("", second)], "");
    check("subagent-background", &[], &[(RESULT, first), ("", "")], MISSING);
    check("text", &[], &[(RESULT, "Good morning from the harbour. おはようございます"), ("", "> ")], MISSING);
}

#[test]
fn a_failure_is_told() {
    let untold = "the turn failed, and the screen does not tell of it";
    check_each("max-turns", &[], &["Reached maximum number of\n│ turns (1)", "Sorry, something went wrong."], "");
    check_each("api-error", &[], &["> ", "Error: success", "Done. 0 errors"], untold);
    let below = |capture: &str, answer: &str, words: &str, expected: &str| {
        let screen = format!("Error: no update found\n{answer}\n{words}\n>");
        check(capture, &[], &[(RESULT, &screen), ("", &screen)], expected);
    };
    let (answer, invented) = ("Three weeks have 504 hours.", "an error is shown, though nothing has failed");
    below("thinking-summarized", answer, "✗ Error: the request failed.", invented);
    below("thinking-summarized", answer, "Error: 0", "");
    below("stream-cut", "The ferry stayed in port.", "Error: the stream broke once.", "");
    let diagnostic = "the CLI's own diagnostic is shown as an error after Stop";
    check("interrupt-permission", &[], &[(RESULT, "Error: [ede_diagnostic] result_type=user"), ("", "")], diagnostic);
    check_each("api-error", &[Shows::Error], &["Sorry, something went wrong."], untold);
}

#[test]
fn a_permission_is_asked_and_goes_away() {
    let (prompt, answer) = ("> Save my shopping list.", "The list is saved.");
    let play = |asked: &str, after: &str, expected: &str| {
        let fill = |screen: &str| screen.replace("PROMPT", prompt).replace("ANSWER", answer);
        check("permission-allow", &[], &[(ASKED, &fill(asked)), ("", &fill(after))], expected);
    };
    play("PROMPT\nWrite list.txt\n[ Allow ] [ Deny ]", "PROMPT\nWrite list.txt\nANSWER", "");
    play("PROMPT\nlist.txt を書き込みますか？", "PROMPT\nANSWER", "");
    play("PROMPT\nCreating list.txt: [y]es / [n]o", "PROMPT\nANSWER", "");
    play("PROMPT\nWrite list.txt\n(a)llow (d)eny", "PROMPT\nANSWER", "");
    play("PROMPT\nAllow Write? [y/n]", "PROMPT\nAllow Write? [y/n]\nANSWER\n>", "");
    play(
        "PROMPT\nWrite list.txt\n? for shortcuts",
        "PROMPT\nANSWER",
        "a permission request is missing from the screen",
    );
    let stale = "the screen still asks for a permission that is settled";
    play("PROMPT\nAllow Write? [y/n]", "PROMPT\nANSWER\nAllow Write? [y/n]", stale);
    play("Allow Write? [y/n]\nPROMPT", "Allow Write? [y/n]\nPROMPT\nANSWER", stale);
    for (after, expected) in
        [("Allow Write?\nStopped.", ""), ("Allow Write?", stale), ("Stopped.\nAllow Write?\n>", stale)]
    {
        check("interrupt-permission", &[], &[(ASKED, "Allow Write?"), ("", after)], expected);
    }
}

#[test]
fn a_help_line_is_no_question() {
    let screen = |rows: &str| format!("> Save my shopping list.\n{rows}\nEsc stop · y allow · n deny");
    for (asked, expected) in [("Allow Write?", ""), ("Write", "a permission request is missing from the screen")] {
        let [before, asked, after] = ["", asked, "The list is saved."].map(screen);
        check("permission-allow", &[], &[("message_start", &before), (ASKED, &asked), ("", &after)], expected);
    }
}

#[test]
fn of_a_long_answer_the_end_will_do() {
    let whole = |capture: &str| {
        let lines =
            std::fs::read_to_string(format!("{}/captures/{capture}.jsonl", env!("CARGO_MANIFEST_DIR"))).unwrap();
        let result: serde_json::Value =
            serde_json::from_str(lines.lines().rfind(|it| it.contains(RESULT)).unwrap()).unwrap();
        Vec::from_iter(result["msg"]["result"].as_str().unwrap().lines().map(str::to_owned))
    };
    let (log, markdown) = (whole("answer-long"), whole("answer-markdown"));
    let days = |from: usize, to: usize| log[7 * from..(7 * to).min(log.len())].join("\n");
    check_each("answer-long", &[], &[&days(0, 320), &days(306, 320), &days(319, 320)], "");
    check_each("answer-long", &[], &[&days(0, 100), &days(86, 100), &(days(0, 9) + &days(10, 320))], MISSING);
    check_each("answer-markdown", &[], &[&markdown[12..].join("\n")], "");
    let headless = format!("I'll read tides.csv first:\n{}", markdown[1..].join("\n"));
    check_each("answer-markdown", &[], &[&headless, markdown.last().unwrap(), &markdown.join("\n")], MISSING);
}

#[test]
fn thinking_and_tools_are_owed_only_where_declared() {
    let (answer, thinking) =
        ("Three weeks have 504 hours.", "A week has 168 hours, so three weeks have three times that.");
    check_each("thinking-summarized", &[], &[answer], "");
    check_each("thinking-summarized", &[Shows::Thinking], &[&format!("💭 {thinking}\n{answer}")], "");
    check_each("thinking-summarized", &[Shows::Thinking], &[answer], "thinking text is missing from the screen");
    check_each(
        "permission-allow",
        &[Shows::Tools],
        &["⏺ Write\nThe list is saved.", "Saving list.txt\nThe list is saved."],
        "",
    );
    check_each("permission-allow", &[Shows::Tools], &["The list is saved."], "a tool call is missing from the screen");
    check_each(
        "permission-allow",
        &[],
        &["[object Object]\nThe list is saved."],
        "`[object Object]` is shown, which the wire never held",
    );
}
