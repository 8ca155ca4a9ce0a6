//! Takes the folders of this machine out of a recording, since they can hold its user's name.

use std::env;
use std::path::{MAIN_SEPARATOR, Path};

use regex::{Captures, Regex};

use crate::protocol::in_json;
use crate::releases::installer::Cli;

/// A scripted session knows of its sandbox in the temporary folder, of the CLI itself, and of the files that the
/// user's client names in its own folder.
pub struct LocalPaths {
    sandboxes: Vec<SandboxPath>,
    installs: Vec<String>,
    client_folders: Vec<String>,
}

impl LocalPaths {
    pub fn new(cli: &Cli, client_folder: Option<&Path>) -> Self {
        let install = cli.path.ancestors().find(|folder| folder.ends_with("node_modules"));
        Self {
            sandboxes: spellings(&env::temp_dir()).iter().map(|temp| SandboxPath::under(temp)).collect(),
            installs: spellings(install.unwrap_or(&cli.path)),
            client_folders: client_folder.into_iter().flat_map(spellings).collect(),
        }
    }

    pub fn without(&self, json: String) -> String {
        let json = self.sandboxes.iter().fold(json, |json, sandbox| sandbox.as_on_linux(json));
        let json = self.installs.iter().fold(json, |json, install| json.replace(&in_json(install), "/opt/claude"));
        self.client_folders.iter().fold(json, |json, folder| without_client_folder(json, folder))
    }
}

/// The ways in which a recording can name a sandbox.
struct SandboxPath {
    /// Each pattern, with the separator as it is written there.
    patterns: Vec<(Regex, String)>,
    /// The CLI also names folders after the project's path.
    as_folder_name: String,
}

impl SandboxPath {
    fn under(temp: &str) -> Self {
        let separator = if temp.starts_with('/') { "/" } else { "\\" };
        let sandbox = format!("{}{separator}conform-", temp.trim_end_matches(separator));
        // A path stands in JSON, in JSON inside a string, or as a POSIX shell on Windows writes it.
        let spelt = |path: &str| [in_json(&in_json(path)), in_json(path), in_json(&path.replace(separator, "/"))];
        let spellings = spelt(&sandbox).into_iter().zip(spelt(separator)).skip(if separator == "/" { 2 } else { 0 });
        let patterns = spellings.filter_map(|(sandbox, separator)| {
            let [start, between] = [&sandbox, &separator].map(|text| regex::escape(text));
            Some((Regex::new(&format!(r"{start}((?:{between}|[\w.~-])*)")).ok()?, separator))
        });
        Self {
            patterns: patterns.collect(),
            as_folder_name: sandbox.replace(|c: char| !c.is_ascii_alphanumeric(), "-"),
        }
    }

    /// Gives the sandbox the path that it would have on Linux, so that a baseline is the same from any system.
    fn as_on_linux(&self, mut text: String) -> String {
        for (path, separator) in &self.patterns {
            let portable = |found: &Captures| format!("/tmp/conform-{}", found[1].replace(separator, "/"));
            text = path.replace_all(&text, portable).into_owned();
        }
        text.replace(&self.as_folder_name, "-tmp-conform-")
    }
}

/// A folder at the root, such as `/tmp`, names nobody, and other paths begin in the same way.
fn without_client_folder(text: String, folder: &str) -> String {
    match Path::new(folder).ancestors().nth(2) {
        Some(_) => text.replace(&in_json(&format!("{folder}{MAIN_SEPARATOR}")), "/opt/client/"),
        None => text,
    }
}

/// With its links followed, and as it is given. The longer comes first, since it can hold the other.
fn spellings(path: &Path) -> Vec<String> {
    let paths = [path.canonicalize(), std::path::absolute(path)].into_iter().flatten();
    let mut spellings: Vec<_> =
        paths.map(|path| path.to_string_lossy().trim_start_matches(r"\\?\").to_owned()).collect();
    spellings.sort_by_key(|spelling| std::cmp::Reverse(spelling.len()));
    spellings
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    #[cfg(unix)]
    fn the_clients_own_files_lose_its_folder() {
        let line = r#"["--settings=/home/zoe/app/a.json","/home/zoe/apple","/tmp/conform-a1"]"#;
        let expected = line.replace("/home/zoe/app/", "/opt/client/");
        assert_eq!(without_client_folder(line.into(), "/home/zoe/app"), expected);
        assert_eq!(without_client_folder(line.into(), "/tmp"), line);
    }

    #[test]
    fn a_sandbox_on_windows_reads_as_one_on_linux() {
        let line = |file: &str, flat: &str| {
            let input = json!({"file_path": file, "content": "a\\b"}).to_string();
            json!({"path": file, "partial_json": input, "text": format!("At {file}\n{}", file.replace('\\', "/")), "flat": flat})
        };
        let linux = line("/tmp/conform-a1B2c3/project/list.txt", "-tmp-conform-a1B2c3-project").to_string();
        let windows =
            line(r"C:\Users\Zoë K\Temp\conform-a1B2c3\project\list.txt", "C--Users-Zo--K-Temp-conform-a1B2c3-project");
        assert_eq!(SandboxPath::under(r"C:\Users\Zoë K\Temp\").as_on_linux(windows.to_string()), linux);
        assert_eq!(
            SandboxPath::under("/x/tmp").as_on_linux(linux.replace("/tmp", "/x/tmp").replace("-tmp", "-x-tmp")),
            linux
        );
    }
}
