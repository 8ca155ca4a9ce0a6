//! Takes the folders of this machine out of a recording, since they can hold its user's name.

use std::path::Path;
use std::{env, fs, io};

use regex::{Captures, Regex};

use crate::live::installer::Cli;

/// A scripted session knows of two places only: its sandbox in the temporary folder, and the CLI itself.
pub fn remove(capture: &Path, cli: &Cli) -> io::Result<()> {
    let mut text = fs::read_to_string(capture)?;
    for temp in spellings(&env::temp_dir()) {
        text = without_temp(text, &temp);
    }
    let install = cli.path.ancestors().find(|folder| folder.ends_with("node_modules")).unwrap_or(&cli.path);
    for install in spellings(install) {
        text = text.replace(&in_json(&install), "/opt/claude");
    }
    fs::write(capture, text)
}

/// Gives the sandbox the path that it would have on Linux, so that a baseline is the same from any system.
fn without_temp(mut text: String, temp: &str) -> String {
    let separator = if temp.starts_with('/') { "/" } else { "\\" };
    let sandbox = format!("{}{separator}conform-", temp.trim_end_matches(separator));
    // A path stands in JSON, in JSON inside a string, or as a POSIX shell on Windows writes it.
    let spelt = |path: &str| [in_json(&in_json(path)), in_json(path), in_json(&path.replace(separator, "/"))];
    let spellings = spelt(&sandbox).into_iter().zip(spelt(separator));
    for (sandbox, separator) in spellings.skip(if separator == "/" { 2 } else { 0 }) {
        let [start, between] = [&sandbox, &separator].map(|text| regex::escape(text));
        let Ok(path) = Regex::new(&format!(r"{start}((?:{between}|[\w.~-])*)")) else { continue };
        let portable = |found: &Captures| format!("/tmp/conform-{}", found[1].replace(&separator, "/"));
        text = path.replace_all(&text, portable).into_owned();
    }
    // The CLI also names folders after the project's path.
    text.replace(&sandbox.replace(|c: char| !c.is_ascii_alphanumeric(), "-"), "-tmp-conform-")
}

/// With its links followed, and as it is given. The longer comes first, since it can hold the other.
fn spellings(path: &Path) -> Vec<String> {
    let paths = [path.canonicalize(), std::path::absolute(path)].into_iter().flatten();
    let mut spellings: Vec<_> =
        paths.map(|path| path.to_string_lossy().trim_start_matches(r"\\?\").to_owned()).collect();
    spellings.sort_by_key(|spelling| std::cmp::Reverse(spelling.len()));
    spellings
}

fn in_json(text: &str) -> String {
    let quoted = serde_json::Value::from(text).to_string();
    quoted[1..quoted.len() - 1].into()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_sandbox_on_windows_reads_as_one_on_linux() {
        let line = |file: &str, flat: &str| {
            let input = json!({"file_path": file, "content": "a\\b"}).to_string();
            json!({"path": file, "partial_json": input, "text": format!("At {file}\n{}", file.replace('\\', "/")), "flat": flat})
        };
        let linux = line("/tmp/conform-a1B2c3/project/list.txt", "-tmp-conform-a1B2c3-project").to_string();
        let windows =
            line(r"C:\Users\Zoë K\Temp\conform-a1B2c3\project\list.txt", "C--Users-Zo--K-Temp-conform-a1B2c3-project");
        assert_eq!(without_temp(windows.to_string(), r"C:\Users\Zoë K\Temp\"), linux);
        assert_eq!(without_temp(linux.replace("/tmp", "/x/tmp").replace("-tmp", "-x-tmp"), "/x/tmp"), linux);
    }
}
