//! A project with two scenarios, and stand-ins for the releases of the CLI and the SDK.
#![cfg(unix)]

use std::fs;

use serde_json::json;

use crate::fakes::Bench;
use crate::support::{ASK_API, Ran};

pub const SCENARIO: &str =
    "description: Mine.\nreplies: [content: [text: Hello.]]\nsteps: [prompt: Hi., wait: result]\n";

/// A CLI that answers one prompt with `$words`, adds `$more` to its result and exits with `$status`.
pub fn cli(bench: &Bench, settings: &str) {
    let asking = format!("read -r prompt || exit 0\n{ASK_API}");
    let turn = r#"flat=$(printf %s "$PWD" | tr -c 'A-Za-z0-9' -)
        echo '{"type":"system","subtype":"init","cwd":"'"$PWD"'","memory":"'"$flat"'","path":"'"$0"'"}'
        echo '{"type":"assistant","message":{"content":[{"type":"text","text":"'"$words"'"}]}}'
        echo '{"type":"result","subtype":"success","result":"'"$words"'"'"$more"'}'; cat > /dev/null; exit $status"#;
    bench.cli(&format!("words=Hello. status=0\n{settings}\n{asking}\n{turn}"));
}

pub fn conform(bench: &Bench, args: &str) -> Ran {
    bench.conform(args).output().unwrap().into()
}

pub fn project() -> Bench {
    let bench = Bench::new();
    fs::create_dir(bench.path("scenarios")).unwrap();
    cli(bench.write("scenarios/one.yaml", SCENARIO).write("scenarios/two.yaml", SCENARIO), "");
    conform(&bench, "gate --cli fake-cli --update").exits(0).says("wrote 2 captures");
    bench
}

/// npm has releases 2.1.1 to 2.1.12, which know their number as `$n`, and can't install the `broken` ones.
pub fn publish(bench: &Bench, settings: &str, broken: &str) {
    cli(bench, &format!("n=@N@\n{settings}"));
    let releases: Vec<_> = (1..=12).map(|n| format!("2.1.{n}")).collect();
    let npm = format!(
        r#"echo "$2" >> "$BENCH/calls"
        case $2:$3 in
            view:*sdk*) cat "$BENCH/sdks.json" || echo '[]'; exit;;
            view:*) echo '{releases:?}'; exit;;
            pack:*) for folder; do :; done; sdk=${{3##*@}}
                exec tar -czf "$folder/anthropic-ai-claude-agent-sdk-$sdk.tgz" -C "$BENCH/$sdk" package;;
        esac
        for prefix; do :; done
        n=$(sed 's/.*"2\.1\.\([0-9]*\)".*/\1/' "$prefix/package.json")
        case " {broken} " in *" $n "*) echo Gone. >&2; exit 1;; esac
        mkdir -p "$prefix/node_modules/.bin"; claude="$prefix/node_modules/.bin/claude"
        sed "s/@N@/$n/" "$BENCH/bin/fake-cli" > "$claude"; chmod +x "$claude""#
    );
    bench.program("npm", &npm);
}

/// npm has an SDK for each of these releases, which declares these lines. The history begins empty.
pub fn publish_sdks(bench: &Bench, sdks: &[(u32, &str)]) {
    for (n, lines) in sdks {
        fs::create_dir_all(bench.path(&format!("0.3.{n}/package"))).unwrap();
        bench.write(&format!("0.3.{n}/package/sdk.d.ts"), &format!("export declare type SDKMessage = {lines};"));
    }
    let manifests =
        sdks.iter().map(|(n, _)| json!({"version": format!("0.3.{n}"), "claudeCodeVersion": format!("2.1.{n}")}));
    bench.write("sdks.json", &json!(manifests.collect::<Vec<_>>()).to_string()).write("protocol-history.tsv", "");
}
