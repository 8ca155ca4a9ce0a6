//! `conform schema messages`, held against real lines and a generator of types.

use std::fs;
use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};

use crate::support::{PINNED_CLI, Ran, repo, run};

fn schema(release: &str) -> Ran {
    run(&repo("tests"), ["schema", "messages", "--release", release]).exits(0)
}

fn validator(release: &str) -> impl Fn(&Value) -> bool {
    let (mut schemas, mut compiler) = (boon::Schemas::new(), boon::Compiler::new());
    compiler.add_resource("urn:schema", schema(release).json()).unwrap();
    let schema = compiler.compile("urn:schema", &mut schemas).unwrap();
    move |line| schemas.validate(line, schema).is_ok()
}

fn lines_of(capture: &Path) -> Vec<Value> {
    let text = conform::without_lone_surrogates(&fs::read_to_string(capture).unwrap()).to_string();
    let records = text.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    records.filter_map(|record| record.get("msg").cloned()).collect()
}

#[test]
fn every_real_line_fits() {
    let fits = validator(PINNED_CLI);
    let captures = fs::read_dir(repo("captures")).unwrap().map(|entry| entry.unwrap().path()).filter(|it| it.is_file());
    let lines: Vec<_> = captures.flat_map(|capture| lines_of(&capture)).collect();
    let misfits: Vec<_> = lines.iter().filter(|line| !fits(line)).map(Value::to_string).collect();
    assert!(lines.len() > 1000 && misfits.is_empty(), "{misfits:#?}");
}

#[test]
fn a_wrong_type_does_not_fit_and_an_unknown_field_or_kind_does() {
    let (fits, lines) = (validator(PINNED_CLI), lines_of(&repo("captures/permission-allow.jsonl")));
    for (mark, pointer, wrong) in [
        ("total_cost_usd", "/total_cost_usd", json!("0.1")),
        ("total_cost_usd", "/usage/input_tokens", json!([])),
        (r#""subtype":"init""#, "/tools/0", json!(1)),
        (r#""subtype":"init""#, "/session_id", json!(null)),
        ("text_delta", "/event/delta/text", json!(1)),
        ("can_use_tool", "/request/tool_name", json!(true)),
        (r#""type":"tool_result""#, "/message/content/0/tool_use_id", json!(1)),
        (r#""type":"user""#, "/message", json!("Hi.")),
        (r#""behavior":"allow""#, "/response/request_id", json!(1)),
    ] {
        let mut line = lines.iter().find(|line| line.to_string().contains(mark)).unwrap().clone();
        line["novel"] = json!([1]);
        assert!(fits(&line), "{line}");
        *line.pointer_mut(pointer).unwrap() = wrong;
        assert!(!fits(&line), "{line}");
    }
    assert!(fits(&json!({"type": "system", "subtype": "novel"})) && !fits(&json!({"type": 1})));
    assert!(fits(&json!({"type": "user", "message": {"role": "user", "content": "Hi."}})));
    let request = json!({"subtype": "initialize", "hooks": {"Stop": [{"matcher": null, "hookCallbackIds": ["a"]}]}});
    assert!(fits(&json!({"type": "control_request", "request_id": "1", "request": request})));
}

#[test]
fn a_field_is_only_in_the_releases_that_have_it() {
    assert!(schema("2.1.358").stdout.contains("result_index") && !schema("2.1.218").stdout.contains("result_index"));
}

#[test]
#[ignore = "installs json-schema-to-typescript and TypeScript with npm"]
fn a_generator_makes_types_that_catch_a_mistake() {
    let folder = tempfile::tempdir().unwrap();
    let program = |name: &Path, args: &str| {
        Ran::from(
            Command::new(which::which(name).unwrap()).args(args.split(' ')).current_dir(&folder).output().unwrap(),
        )
    };
    let installed = |name: &str| folder.path().join("node_modules/.bin").join(name);
    let write = |name: &str, text: &str| fs::write(folder.path().join(name), text).unwrap();
    write("messages.schema.json", &schema(PINNED_CLI).stdout);
    program("npm".as_ref(), "install --prefix . --ignore-scripts json-schema-to-typescript@16.0.0 typescript@7.1.2")
        .exits(0);
    program(&installed("json2ts"), "messages.schema.json messages.d.ts").exits(0);
    for (kind, status) in [("number", 0), ("string", 1)] {
        let cost = format!(
            "export const cost = (line: KnownLine): {kind} | null => line.type === 'result' ? line.total_cost_usd : null;"
        );
        write("client.ts", &format!("import type {{ KnownLine }} from './messages.js';\n{cost}"));
        let checked = program(&installed("tsc"), "--noEmit --strict client.ts");
        assert_eq!(i32::from(checked.status != Some(0)), status, "{}", checked.stdout);
    }
}

#[test]
#[ignore = "installs Ajv with npm"]
fn ajv_compiles_every_schema_in_its_default_mode() {
    let folder = tempfile::tempdir().unwrap();
    let program = |name: &str, args: &[&str]| {
        Ran::from(Command::new(which::which(name).unwrap()).args(args).current_dir(&folder).output().unwrap())
    };
    program("npm", &["install", "--prefix", ".", "--ignore-scripts", "ajv@8.21.0"]).exits(0);
    let refusal = run(folder.path(), ["schema", "?"]).exits(2).stderr;
    let names = refusal.split_once("possible values:").unwrap().1.split_once(']').unwrap().0;
    for name in names.split(',').map(str::trim) {
        fs::write(folder.path().join("schema.json"), run(folder.path(), ["schema", name]).exits(0).stdout).unwrap();
        program("node", &["-e", "new (require('ajv'))().compile(require('./schema.json'))"]).exits(0);
    }
}
