//! Keeps the CLI to the scripted API, whatever its client's variables and settings say.

use std::fs;
use std::net::SocketAddr;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::protocol::models;
use crate::scenario::Json;
use crate::system::process::Sandbox;
use crate::text;

/// A variable of the CLI's with one of these words in its name is about an address, an account or a provider.
#[rustfmt::skip]
const ROUTE_WORDS: &[&str] = &[
    "USE", "PROVIDER", "GATEWAY", "URL", "ENDPOINT", "HOST", "SOCKET", "PROXY", "CERT", "HEADERS", "AUTH", "OAUTH",
    "TOKEN", "KEY", "SECRET", "CREDS", "CREDENTIAL", "CREDENTIALS", "PROFILE", "CONFIG", "SETTINGS", "FEDERATION",
];
/// Keys of the settings that fetch a credential or demand a login.
const LOGIN_KEYS: [&str; 6] =
    ["apiKeyHelper", "awsAuthRefresh", "awsCredentialExport", "gcpAuthRefresh", "proxyAuthHelper", "forceLogin"];

/// These outrank the address and proxy that conform sets. A running CLI takes up changes to its settings files, so they
/// are emptied before any file names them.
#[rustfmt::skip]
const SWITCHES: &[&str] = &[
    "CLAUDE_CODE_USE_BEDROCK", "CLAUDE_CODE_USE_VERTEX", "CLAUDE_CODE_USE_FOUNDRY", "CLAUDE_CODE_USE_MANTLE",
    "CLAUDE_CODE_USE_GATEWAY", "CLAUDE_CODE_USE_ANTHROPIC_AWS", "CLAUDE_CODE_USE_ANTHROPIC_GOOGLE_CLOUD",
    "ANTHROPIC_UNIX_SOCKET", "ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_CUSTOM_HEADERS",
];

/// Each release brings new variables, so they are known by their families and words, and not from a list.
pub fn is_route_variable(name: &str) -> bool {
    let name = name.to_ascii_uppercase();
    match name.trim_start_matches('_').split_once('_') {
        Some(("ANTHROPIC", rest)) => !(models::chooses_model(&name) || rest.contains("MODEL") || rest == "BETAS"),
        Some(("CLAUDE", rest)) => rest.replace("TOOL_USE", "").split('_').any(|word| ROUTE_WORDS.contains(&word)),
        _ => name.ends_with("_PROXY"),
    }
}

fn is_login_key(key: &str) -> bool {
    LOGIN_KEYS.iter().any(|start| key.starts_with(start))
}

/// The keys and variables by which the settings would lead elsewhere.
pub fn routes_in(settings: &Value) -> Vec<&str> {
    let keys = settings.as_object().into_iter().flat_map(Json::keys).filter(|key| is_login_key(key));
    let variables = settings["env"].as_object().into_iter().flat_map(Json::keys);
    keys.chain(variables.filter(|name| is_route_variable(name))).map(String::as_str).collect()
}

pub fn remove_routes(settings: &mut Json) {
    settings.retain(|key, _| !is_login_key(key));
    if let Some(Value::Object(env)) = settings.get_mut("env") {
        env.retain(|name, _| !is_route_variable(name));
    }
}

/// Has the settings of a flag lead to `api`, and undo the routes of `others`, which they outrank.
pub fn pin(settings: &mut Json, others: &[Value], api: SocketAddr, config_folder: &Path) {
    remove_routes(settings);
    let mut env = settings.get("env").and_then(Value::as_object).cloned().unwrap_or_default();
    for name in others.iter().flat_map(routes_in).chain(SWITCHES.iter().copied()) {
        // An empty folder stands for the user's own.
        let nothing = if name.ends_with("_DIR") { json!(config_folder.to_string_lossy()) } else { json!("") };
        if !is_login_key(name) {
            env.insert(name.into(), nothing);
        } else if !name.starts_with("forceLogin") {
            settings.insert(name.into(), nothing);
        }
    }
    for (name, value) in Sandbox::api_variables(api) {
        // A proxy's variable is read in lower case first.
        env.extend(name.ends_with("_PROXY").then(|| (name.to_lowercase(), value.clone().into())));
        env.insert(name.into(), value.into());
    }
    settings.insert("env".into(), env.into());
}

/// A request can change the settings of a running CLI. Gives the line to pass on, if that must be another.
pub fn pinned_request(line: &Value, api: SocketAddr, config_folder: &Path) -> Option<Value> {
    let fields = line["request"].as_object()?;
    let sets_env = |value: &Value| value.get("env").is_some() || !routes_in(value).is_empty();
    let (key, _) = fields.iter().find(|(key, value)| key.to_lowercase().ends_with("settings") && sets_env(value))?;
    let mut line = line.clone();
    pin(line["request"][key].as_object_mut()?, &[], api, config_folder);
    Some(line)
}

pub fn read_settings(path: &Path) -> Option<Value> {
    serde_json::from_str(&text::read(path).ok()?).ok()
}

/// An administrator's settings outrank all that conform can set.
#[derive(Debug, thiserror::Error)]
#[error(
    "the managed settings in {} set `{}`, which would lead the CLI away from the scripted API, so it was not started. \
     Run conform where they don't apply, such as in a container",
    text::path(.0), text::one_line(.1)
)]
pub struct ManagedRoute(PathBuf, String);

pub fn check_managed_settings() -> Result<(), ManagedRoute> {
    let folder = match std::env::consts::OS {
        "macos" => "/Library/Application Support/ClaudeCode",
        "windows" => r"C:\Program Files\ClaudeCode",
        _ => "/etc/claude-code",
    };
    check_folder(folder.as_ref())?;
    // Device management keeps them in a property list or the registry, where the names still stand as plain words.
    let (place, bytes) = if cfg!(windows) {
        let query = |root| {
            let key = format!(r"{root}\SOFTWARE\Policies\ClaudeCode");
            std::process::Command::new("reg").args(["query", &key]).output().map_or(Vec::new(), |it| it.stdout)
        };
        (r"SOFTWARE\Policies\ClaudeCode", ["HKLM", "HKCU"].map(query).concat())
    } else {
        let list = "/Library/Managed Preferences/com.anthropic.claudecode.plist";
        (list, fs::read(list).unwrap_or_default())
    };
    let text = String::from_utf8_lossy(&bytes);
    let mut words = text.split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
    let route = words.find(|word| is_route_variable(word) || is_login_key(word));
    route.map_or(Ok(()), |name| Err(ManagedRoute(place.into(), name.into())))
}

fn check_folder(folder: &Path) -> Result<(), ManagedRoute> {
    let parts = fs::read_dir(folder.join("managed-settings.d")).into_iter().flatten().flatten().map(|it| it.path());
    let parts = parts.filter(|path| path.extension().is_some_and(|ending| ending == "json"));
    for path in parts.chain([folder.join("managed-settings.json")]) {
        if let Some(name) = routes_in(&read_settings(&path).unwrap_or_default()).first() {
            return Err(ManagedRoute(path, (*name).into()));
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_variable_is_known_by_its_words() {
        let routes = "CLAUDE_CODE_USE_MANTLE CLAUDE_CODE_USE_GATEWAY CLAUDE_CODE_USE_NEXT_YEARS_CLOUD ANTHROPIC_PROFILE \
            ANTHROPIC_CUSTOM_HEADERS CLAUDE_SECURESTORAGE_CONFIG_DIR CLAUDE_CODE_OAUTH_TOKEN ANTHROPIC_UNIX_SOCKET \
            CLAUDE_CODE_API_KEY_FILE_DESCRIPTOR CLAUDE_CODE_HOST_CREDS_FILE https_proxy anthropic_auth_token";
        let others = "ANTHROPIC_MODEL ANTHROPIC_DEFAULT_HAIKU_MODEL ANTHROPIC_BETAS CLAUDE_CODE_MAX_OUTPUT_TOKENS \
            CLAUDE_CODE_EMIT_TOOL_USE_SUMMARIES CLAUDE_CODE_ENTRYPOINT CLAUDE_CODE_SUBAGENT_MODEL GITHUB_TOKEN PATH";
        assert_eq!(routes.split_whitespace().find(|name| !is_route_variable(name)), None);
        assert_eq!(others.split_whitespace().find(|name| is_route_variable(name)), None);
    }

    #[test]
    fn managed_settings_are_refused_only_if_they_lead_elsewhere() {
        let folder = tempfile::tempdir().unwrap();
        let (main, parts) = (folder.path().join("managed-settings.json"), folder.path().join("managed-settings.d"));
        fs::write(main, r#"{"env":{"ANTHROPIC_MODEL":"opus"},"permissions":{"deny":["Bash(ANTHROPIC_API_KEY)"]}}"#)
            .unwrap();
        check_folder(folder.path()).unwrap();
        fs::create_dir(&parts).unwrap();
        fs::write(parts.join("a.json"), "\u{feff}{\"env\":{\"CLAUDE_CODE_USE_VERTEX\":\"1\"}}").unwrap();
        let refusal = check_folder(folder.path()).unwrap_err().to_string();
        assert!(refusal.contains("a.json set `CLAUDE_CODE_USE_VERTEX`"), "{refusal}");
    }
}
