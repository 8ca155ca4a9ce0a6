//! Secrets that a name gives away, in each syntax, and the code and prose that must stay beside the same names.

use serde_json::{Value, json};

use crate::desk::{Desk, from_cli, joined, parsed};
use crate::scrub_shapes::{assert_scrubs, fake};

/// `§` stands for the secret, and `\n` for a line break.
const SPELLINGS: &str = include_str!("scrub_named/spellings.txt");
const HARMLESS: &str = include_str!("scrub_named/harmless.txt");

fn lines(text: &str) -> impl Iterator<Item = String> {
    text.lines().filter(|line| !line.is_empty()).map(|line| line.replace(r"\n", "\n").replace('␛', "\x1b"))
}

/// Each case gets a secret of its own, or one that was found would give the others away.
#[track_caller]
fn assert_each_goes(spellings: impl Iterator<Item = String>, secret: impl Fn(usize) -> String) {
    let case = |(text, n): (String, usize)| (text.replace('§', &secret(n)), text.replace('§', "[scrubbed-secret-#]"));
    assert_scrubs(&spellings.zip(100..).map(case).collect::<Vec<_>>());
}

#[test]
fn a_random_value_goes_in_every_syntax() {
    assert_each_goes(lines(SPELLINGS), |n| format!("q7Zx{n}Kp2mW9vLt4Rb"));
}

#[test]
fn a_password_that_a_person_chose_goes_in_every_syntax() {
    let spellings = || lines(SPELLINGS).filter(|text| text.to_lowercase().contains("passw"));
    assert_each_goes(spellings(), |n| format!("hunter{n}"));
    assert_each_goes(spellings(), |n| format!("Summer{n}!"));
}

#[test]
fn punctuation_does_not_cut_a_password_short() {
    let spellings = "DB_PASSWORD=§\nexport PGPASSWORD=§ && psql\npassword: §\npassword = §\npassword = \"§\"\n\
        run --password § --fast\nrun --password=§\npostgres://app:§@db.example.com:5432/main\nENV DB_PASSWORD §";
    for mark in "&;,(/)[]{}<>|#$%^*!?@:=+~".chars() {
        assert_each_goes(lines(spellings), |n| format!("Tr{n}ub{mark}dor3x"));
    }
}

#[test]
fn colour_codes_hide_nothing() {
    let red = |text: &str| format!("\x1b[01;31m\x1b[K{text}\x1b[m\x1b[K");
    let key = fake(&["sk-", "ant-"], 30);
    assert_scrubs(&[
        (format!("a{}", red(&key)), format!("a{}", red("[scrubbed-token-1]"))),
        (red(&key[..6]) + &key[6..], "\x1b[01;31m\x1b[K[scrubbed-token-1]".into()),
        (red("/home/") + "ann/x", red("/home/") + "scrubbed-user-1/x"),
        (format!("x{}", red("/Users/bob/x")), format!("x{}", red("/Users/scrubbed-user-2/x"))),
        (red("cy@example.com"), red("[scrubbed-email-1]")),
        (red("PASSWORD") + "=" + &red(""), red("PASSWORD") + "=" + &red("")),
    ]);
}

#[test]
fn a_home_folder_goes_from_a_url() {
    assert_scrubs(&[
        ("http://localhost/open?file=%2Fhome%2Fann%2Fx", "http://localhost/open?file=%2Fhome%2Fscrubbed-user-1%2Fx"),
        ("file:///c%3A/Users/Nat%20Roe/x", "file:///c%3A/Users/scrubbed-user-2/x"),
        ("?p=C%3A%5CUsers%5Czo%C3%AB%5Cx", "?p=C%3A%5CUsers%5Cscrubbed-user-3%5Cx"),
        (
            "?next=file%253A%252F%252F%252FUsers%252Fbob%252Fx",
            "?next=file%253A%252F%252F%252FUsers%252Fscrubbed-user-4%252Fx",
        ),
        ("by Nat Roe and zoë", "by scrubbed-user-2 and scrubbed-user-3"),
    ]);
}

#[test]
fn the_keys_of_a_tools_input_give_secrets_away() {
    let inputs = |secret: &dyn Fn(usize) -> Value, number: Value| {
        json!({
            "env": [{"name": "DB_PASSWORD", "value": secret(1)}, {"value": secret(2), "name": "API_TOKEN"},
                    {"value": "production", "name": "STAGE"}],
            "auths": {"registry.example.com": {"auth": secret(3)}},
            "headers": {"Authorization": secret(4), "Accept": "text/plain"},
            "password": number,
            "max_tokens": 123_456,
        })
    };
    let call = json!({"type": "tool_use", "id": "toolu_1", "name": "Deploy",
        "input": inputs(&|n| format!("q7Zx{n}Kp2mW9vLt4Rb").into(), 83_920_174.into())});
    let desk = Desk::with(joined([from_cli(json!({"type": "assistant", "message": {"content": [call]}}))]));
    let expected = inputs(&|n| format!("[scrubbed-secret-{n}]").into(), "[scrubbed-secret-5]".into());
    assert_eq!(parsed(&desk.scrubbed(""))[0]["msg"]["message"]["content"][0]["input"], expected);
}

#[test]
fn code_and_prose_stay() {
    assert_scrubs(&lines(HARMLESS).map(|text| (text.clone(), text)).collect::<Vec<_>>());
}
