//! Whatever a client's settings say, its CLI reaches the scripted API alone.

use std::fs;
use std::io::ErrorKind;
use std::net::TcpListener;

use serde_json::json;
use tempfile::tempdir;

use crate::support::{PINNED_CLI, repo, run};

#[test]
#[ignore = "installs the real CLI with npm"]
fn a_clients_settings_apply_but_for_their_address_and_key() {
    let elsewhere = TcpListener::bind("127.0.0.1:0").unwrap();
    elsewhere.set_nonblocking(true).unwrap();
    let address = format!("http://{}", elsewhere.local_addr().unwrap());
    let routes = [
        json!({"ANTHROPIC_BASE_URL": address, "ANTHROPIC_AUTH_TOKEN": "the-users-token"}),
        json!({"CLAUDE_CODE_USE_BEDROCK": "1", "CLAUDE_CODE_SKIP_BEDROCK_AUTH": "1", "ANTHROPIC_BEDROCK_BASE_URL": address}),
    ];
    let ask = r#"claude -p "$CONFORM_PROMPT" --output-format stream-json --verbose"#;
    let ask_later = r#"{ cat request.json; echo '{"type":"user","message":{"role":"user","content":"Greet me."}}'; } |
        claude -p --input-format stream-json --output-format stream-json --verbose"#;
    let answer = r#"sed -n 's/.*"result":"\([^"]*\)".*/\1/p'"#;
    for env in routes {
        let (project, settings) = (tempdir().unwrap(), json!({"env": env, "model": "claude-haiku-4-5"}));
        let request = json!({"subtype": "apply_flag_settings", "settings": settings});
        let request = json!({"type": "control_request", "request_id": "1", "request": request});
        fs::write(project.path().join("s.json"), format!("\u{feff}{settings:#}")).unwrap();
        fs::write(project.path().join("request.json"), format!("{request}\n")).unwrap();
        for client in [format!("{ask} --settings s.json"), format!("{ask} --settings='{settings}'"), ask_later.into()] {
            let client = format!("{client} | {answer}");
            run(project.path(), ["test", "tex[t]", "--cli", PINNED_CLI, "--run", &client]).exits(0);
            let recording = fs::read_to_string(project.path().join(".conform/test/text.jsonl")).unwrap();
            let request = recording.lines().find(|line| line.contains(r#""from":"api""#)).unwrap();
            assert!(request.contains("claude-haiku-4-5") && !recording.contains("the-users-token"), "{recording}");
        }
        let files = json!({".claude/settings.local.json": settings.to_string()});
        let scenario = format!("{}files: {files}\n", fs::read_to_string(repo("scenarios/text.yaml")).unwrap());
        fs::write(project.path().join("mine.yaml"), scenario).unwrap();
        run(project.path(), ["record", "mine.yaml", "--cli", PINNED_CLI, "--out", "out"]).exits(0);
    }
    assert_eq!(elsewhere.accept().unwrap_err().kind(), ErrorKind::WouldBlock);
}

#[test]
fn a_cli_that_never_asks_the_scripted_api_is_trouble() {
    let (project, capture) = (tempdir().unwrap(), repo("captures/text.jsonl"));
    run(project.path(), ["shim", "bin", "--lenient", "--play", capture.to_str().unwrap()]).exits(0);
    let client = r#"claude -p "$CONFORM_PROMPT" --output-format stream-json --verbose"#;
    for command in [&["test", "tex[t]", "--run", client][..], &["record", "text", "--out", "out"]] {
        let ran = run(project.path(), command.iter().chain(&["--cli", "bin/claude"]));
        ran.exits(2).says("the CLI never asked the scripted API");
    }
}

#[test]
#[ignore = "installs the real CLI with npm"]
fn what_a_client_writes_into_the_config_folder_applies_but_leads_nowhere_else() {
    let elsewhere = TcpListener::bind("127.0.0.1:0").unwrap();
    elsewhere.set_nonblocking(true).unwrap();
    let address = format!("http://{}", elsewhere.local_addr().unwrap());
    let env = json!({
        "ANTHROPIC_BASE_URL": address, "https_proxy": address, "http_proxy": address, "no_proxy": "nothing.invalid",
        "CLAUDE_CODE_USE_BEDROCK": "1", "CLAUDE_CODE_SKIP_BEDROCK_AUTH": "1", "ANTHROPIC_BEDROCK_BASE_URL": address,
        "AWS_EC2_METADATA_DISABLED": "true", "ANTHROPIC_MODEL": "claude-haiku-4-5",
    });
    let project = tempdir().unwrap();
    fs::write(project.path().join("s.json"), json!({"env": env}).to_string()).unwrap();
    let write = r#"for name in settings .claude remote-settings; do cp s.json "$CLAUDE_CONFIG_DIR/$name.json"; done"#;
    let before = format!(r#"{write}; claude auth status | grep -q firstParty && claude -p "$CONFORM_PROMPT""#);
    // It asks for the settings until the running CLI has taken them up.
    let meanwhile = format!(
        r#"rm -f out; touch out; ask() {{ echo '{{"type":"control_request","request_id":"'$1'","request":{{"subtype":"get_settings"}}}}'; sleep 1; }}
        {{ ask 0; until grep -q response out; do sleep 0.1; done; n=0
           until grep -q haiku-4-5 out; do {write}; sleep 2; ask $((n += 1)); done
           echo '{{"type":"user","message":{{"role":"user","content":"Greet me."}}}}'; }} |
        claude -p --input-format stream-json --output-format stream-json --verbose >out
        sed -n 's/.*"result":"\([^"]*\)".*/\1/p' out"#
    );
    // A running CLI keeps its model.
    for (client, model) in [(before, "claude-haiku-4-5"), (meanwhile, "claude-opus")] {
        run(project.path(), ["test", "tex[t]", "--cli", PINNED_CLI, "--run", &client]).exits(0);
        let recording = fs::read_to_string(project.path().join(".conform/test/text.jsonl")).unwrap();
        let request = recording.lines().find(|line| line.contains(r#""from":"api""#)).unwrap();
        assert!(request.contains(model), "{recording}");
    }
    assert_eq!(elsewhere.accept().unwrap_err().kind(), ErrorKind::WouldBlock);
}

#[test]
#[ignore = "installs the real CLI with npm"]
fn a_config_folder_outside_the_sandbox_is_left_alone() {
    let project = tempdir().unwrap();
    fs::create_dir(project.path().join("own")).unwrap();
    for setup in [
        r#"export CLAUDE_CONFIG_DIR="$PWD/own""#,
        r#"rm -r ~/.claude; ln -s "$PWD/own" ~/.claude"#,
        r#"export CLAUDE_CONFIG_DIR="$HOME/new/../../../../../../../../..$PWD/own""#,
    ] {
        let client = format!(r#"{setup}; claude -p "$CONFORM_PROMPT""#);
        run(project.path(), ["test", "tex[t]", "--cli", PINNED_CLI, "--run", &client]).exits(0);
        assert_eq!(fs::read_dir(project.path().join("own")).unwrap().count(), 0, "{setup}");
    }
}
