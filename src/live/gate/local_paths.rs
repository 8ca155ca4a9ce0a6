//! Takes the folders of this machine out of a recording, since they can hold its user's name.

use std::path::{MAIN_SEPARATOR, Path};
use std::{env, fs, io};

use crate::live::installer::Cli;

/// A scripted session knows of two places only: its sandbox in the temporary folder, and the CLI itself.
pub fn remove(capture: &Path, cli: &Cli) -> io::Result<()> {
    let mut text = fs::read_to_string(capture)?;
    for temp in spellings(&env::temp_dir()) {
        let sandbox = format!("{}{MAIN_SEPARATOR}conform-", temp.trim_end_matches(MAIN_SEPARATOR));
        // The CLI also names folders after the project's path.
        let flattened = sandbox.replace(|c: char| !c.is_ascii_alphanumeric(), "-");
        text = text.replace(&in_json(&sandbox), "/tmp/conform-").replace(&flattened, "-tmp-conform-");
    }
    let install = cli.path.ancestors().find(|folder| folder.ends_with("node_modules")).unwrap_or(&cli.path);
    for install in spellings(install) {
        text = text.replace(&in_json(&install), "/opt/claude");
    }
    fs::write(capture, text)
}

/// With its links followed, and as it is given. The longer comes first, since it can hold the other.
fn spellings(path: &Path) -> Vec<String> {
    let paths = [path.canonicalize(), std::path::absolute(path)].into_iter().flatten();
    let mut spellings: Vec<_> = paths.map(|path| path.to_string_lossy().into_owned()).collect();
    spellings.sort_by_key(|spelling| std::cmp::Reverse(spelling.len()));
    spellings
}

fn in_json(text: &str) -> String {
    let quoted = serde_json::Value::from(text).to_string();
    quoted[1..quoted.len() - 1].into()
}
