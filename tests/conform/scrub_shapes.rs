//! What `conform scrub` takes for a secret, and what it leaves. Keys are built here, so that none stands in the source.

use serde_json::json;

use crate::desk::{Desk, from_cli, joined, parsed};

pub fn fake(prefix: &[&str], length: usize) -> String {
    prefix.concat() + &"A1B2C3D4E5".repeat(9)[..length]
}

pub fn key_lines() -> Vec<String> {
    let marker = |word| format!("-----{word} RSA {} KEY-----", "PRIVATE");
    vec![marker("BEGIN"), fake(&["MII"], 61), fake(&["x/"], 62), "Zm9v".into(), marker("END")]
}

/// Scrubs a capture that has each text on a line of its own. `-#]` in an expected text stands for any number.
#[track_caller]
pub fn assert_scrubs(cases: &[(impl AsRef<str>, impl AsRef<str>)]) {
    let note = |text: &str| from_cli(json!({"type": "system", "subtype": "informational", "content": text}));
    let output = Desk::with(joined(cases.iter().map(|(text, _)| note(text.as_ref())))).scrubbed("");
    let texts: Vec<_> =
        parsed(&output).iter().map(|record| record["msg"]["content"].as_str().unwrap().to_owned()).collect();
    let number = regex::Regex::new(r"-[0-9]+\]").unwrap();
    let wrong: Vec<_> = texts
        .iter()
        .zip(cases)
        .filter(|(text, (_, expected))| {
            *text != expected.as_ref() && number.replace_all(text, "-#]") != expected.as_ref()
        })
        .map(|(text, _)| text)
        .collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn tokens_of_the_common_shapes_go() {
    let tokens = [
        fake(&["sk-", "ant-api03-"], 80),
        fake(&["sk-", "proj-"], 48),
        fake(&["sk", "-"], 48),
        fake(&["gh", "p_"], 36),
        fake(&["github", "_pat_"], 60),
        fake(&["gl", "pat-"], 20),
        fake(&["AK", "IA"], 16),
        fake(&["AI", "za"], 35),
        fake(&["ya", "29."], 60),
        fake(&["xo", "xb-12-34-"], 24),
        fake(&["sk_", "live_"], 24),
        fake(&["np", "m_"], 36),
        fake(&["pypi", "-Ag"], 60),
        fake(&["h", "f_"], 34),
        [fake(&["ey", "J"], 20), fake(&["ey", "J"], 30), fake(&[], 40)].join("."),
    ];
    let case = |(token, n)| {
        (format!("Use\n{token}, ({token})."), format!("Use\n[scrubbed-token-{n}], ([scrubbed-token-{n}])."))
    };
    assert_scrubs(&tokens.iter().zip(1..).map(case).collect::<Vec<_>>());
}

#[test]
fn a_value_goes_when_its_name_gives_it_away() {
    let value = fake(&["v"], 11);
    let cases = [
        "export SOME_TOKEN=@ && make",
        "AWS_SECRET_ACCESS_KEY = @",
        r#"{"api_key": "@"}"#,
        r#"{"a":"{\"clientSecret\":\"@\"}"}"#,
        "password: @\n",
        "run --api-key @ --fast",
        "run --token=@",
        "https://example.com/?access_token=@&page=2",
        "x-api-key: @",
        "-H 'Authorization: Bearer @'",
        "Authorization: Basic @",
        "curl -s -u me:@ localhost",
        "and so @ is known anywhere",
    ];
    let mut cases: Vec<_> =
        cases.map(|case| (case.replace('@', &value), case.replace('@', "[scrubbed-secret-1]"))).into();
    cases.push((
        format!("db://me:{}@db.example.com/x", "swordfish"),
        "db://me:[scrubbed-secret-2]@db.example.com/x".into(),
    ));
    cases.push((format!("DB_PASSWORD={}", "letmein"), "DB_PASSWORD=[scrubbed-secret-3]".into()));
    assert_scrubs(&cases);
}

#[test]
fn a_private_key_goes_whole_or_cut_short() {
    let lines = key_lines();
    assert_scrubs(&[
        (format!("a\n{}\nb", lines.join("\n")), "a\n[scrubbed-private-key-1]\nb"),
        (json!({"pem": lines.join("\n")}).to_string(), r#"{"pem":"[scrubbed-private-key-1]"}"#),
        (lines[..3].join("\n"), "[scrubbed-private-key-2]"),
    ]);
}

#[test]
fn a_user_name_goes_in_every_spelling_and_also_above_the_path_that_shows_it() {
    assert_scrubs(&[
        ("-rw-r--r-- ann.lee staff, not joann.lee", "-rw-r--r-- scrubbed-user-1 staff, not joann.lee"),
        ("projects/-home-ann-lee-app/x", "projects/-home-scrubbed-user-1-app/x"),
        ("in /home/ann.lee.", "in /home/scrubbed-user-1."),
        (r"C:\Users\Nat Roe\notes", r"C:\Users\scrubbed-user-2\notes"),
        (r#"{"p":"C:\\Users\\Nat Roe\\tmp"}"#, r#"{"p":"C:\\Users\\scrubbed-user-2\\tmp"}"#),
        ("C--Users-Nat-Roe-app", "C--Users-scrubbed-user-2-app"),
        ("cp /Users/zoë src/x", "cp /Users/scrubbed-user-3 src/x"),
        ("file:///mnt/c/Users/zoë/a", "file:///mnt/c/Users/scrubbed-user-3/a"),
        ("/home/user/a: the user asks claude", "/home/scrubbed-user-4/a: the user asks claude"),
        ("/home/claude/.claude, -home-root-x, root", "/home/scrubbed-user-5/.claude, -home-scrubbed-user-6-x, root"),
        ("mail ann.lee@example.com.", "mail [scrubbed-email-1]."),
    ]);
}

#[test]
fn what_only_looks_like_a_secret_stays() {
    let texts = [
        "plugin@builtin pkg@1.2.3 @scope/pkg@1.0.0-beta.rc icon@2x.png git@github.com:a/b.git",
        r#"{"code":"x\n@pytest.mark.skip"}"#,
        r#""input_tokens": 123456789, "apiKeySource":"ANTHROPIC_API_KEY", max_tokens=100000"#,
        r#"token = next_token; password: string; secret = load2("x"); api_key=os.environ["A"]"#,
        r#"API_KEY=$API_KEY TOKEN=${TOKEN} SECRET=<yours> "progressToken":"abc12345" --api-key <key>"#,
        "a bearer instrument, basic understanding, the --password option, task-0123456789012345678901234",
        "src/home/page.tsx https://example.com/home/news /Users/Shared/x /home/$USER --home-dir my-home-page",
        "https://example.com:8080/a@b",
    ];
    assert_scrubs(&texts.map(|text| (text, text)));
}

#[test]
fn numbers_pass_over_the_placeholders_that_are_there() {
    assert_scrubs(&[
        ("a@example.com /home/ann", "[scrubbed-email-2] /home/scrubbed-user-2"),
        ("[scrubbed-email-1] /home/scrubbed-user-1/x", "[scrubbed-email-1] /home/scrubbed-user-1/x"),
    ]);
}
