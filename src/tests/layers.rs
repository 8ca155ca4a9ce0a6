//! Holds each folder of `src` to importing only from those before it.

use std::fs;
use std::path::Path;

use regex::Regex;
use walkdir::WalkDir;

const LAYERS: [&str; 10] =
    ["text", "protocol", "capture", "check", "script", "compare", "share", "report", "live", "cli"];

/// Processes, sockets and clocks, which belong to `live` and `cli`.
const EFFECTS: [&str; 6] =
    ["process::Command", "tokio::", "TcpStream", "TcpListener", "Instant::now", "SystemTime::now"];

fn source() -> &'static Path {
    Path::new(concat!(env!("CARGO_MANIFEST_DIR"), "/src"))
}

/// Each file of the layer, with its code. Tests may use any layer, so they are left out.
fn files(layer: &str) -> Vec<(String, String)> {
    let paths = WalkDir::new(source().join(layer)).into_iter().map(|entry| entry.unwrap().into_path());
    let is_test = |path: &Path| path.strip_prefix(source()).unwrap().iter().any(|it| it == "tests" || it == "tests.rs");
    let code =
        |path: &Path| fs::read_to_string(path).unwrap().split("#[cfg(test)]\nmod tests {").next().unwrap().into();
    let paths = paths.filter(|path| path.extension() == Some("rs".as_ref()) && !is_test(path));
    paths.map(|path| (path.display().to_string(), code(&path))).collect()
}

/// The layers that the code names, as `crate::NAME` or in `crate::{NAME, …}`.
fn imports(code: &str) -> Vec<&'static str> {
    let (path, group) = (Regex::new(r"crate::(\w+|\{[^;]*)").unwrap(), Regex::new(r"(?:^|[{,]\s*)(\w+)").unwrap());
    let paths = path.captures_iter(code).map(|found| found.get(1).unwrap().as_str());
    let names: Vec<_> = paths.flat_map(|path| group.captures_iter(path).map(|name| name[1].to_owned())).collect();
    LAYERS.into_iter().filter(|layer| names.iter().any(|name| name == layer)).collect()
}

#[test]
fn imports_are_found_in_each_form() {
    let code = "use crate::live::api::Api;\nuse crate::{report, text::one_line};\nfn f() { crate::cli::main() }";
    assert_eq!(imports(code), ["text", "report", "live", "cli"]);
}

#[test]
fn a_layer_imports_only_from_those_before_it() {
    let mut faults = Vec::new();
    for (at, layer) in LAYERS.iter().enumerate() {
        for (path, code) in files(layer) {
            let later = imports(&code).into_iter().filter(|name| LAYERS[at + 1..].contains(name));
            let effects = EFFECTS.into_iter().filter(|name| !["live", "cli"].contains(layer) && code.contains(name));
            faults.extend(later.chain(effects).map(|name| format!("{path} uses {name}")));
        }
    }
    assert_eq!(faults, [""; 0]);
}

#[test]
fn every_folder_is_a_layer_that_the_docs_describe() {
    let mut names: Vec<_> = fs::read_dir(source()).unwrap().map(|entry| entry.unwrap().file_name()).collect();
    names.retain(|name| !LAYERS.iter().any(|layer| name == layer));
    names.sort();
    assert_eq!(names, ["lib.rs", "library.rs", "main.rs", "tests"]);
    let page = fs::read_to_string(source().join("../docs/architecture.md")).unwrap();
    let rows = LAYERS.map(|layer| page.find(&format!("\n| `{layer}` |")).expect(layer));
    assert!(rows.is_sorted());
}
