//! Holds each folder of `src` to importing only from those before it.

use std::fs;
use std::path::Path;

use regex::Regex;
use walkdir::WalkDir;

/// A folder inside another is a layer of its own. `true` lets it touch processes, sockets and clocks.
const LAYERS: [(&str, bool); 18] = [
    ("text", false),
    ("protocol", false),
    ("capture", false),
    ("scrub", false),
    ("system", true),
    ("check", false),
    ("shrink", false),
    ("scenario", false),
    ("scenario/api", true),
    ("stand_in/player", false),
    ("stand_in", true),
    ("clients", true),
    ("releases/installer", true),
    ("run", true),
    ("releases", false),
    ("releases/runs", true),
    ("report", false),
    ("cli", true),
];
const EFFECTS: [&str; 7] =
    ["process::Command", "system::process", "tokio::", "TcpStream", "TcpListener", "Instant::now", "SystemTime::now"];

fn source() -> &'static Path {
    Path::new(concat!(env!("CARGO_MANIFEST_DIR"), "/src"))
}

/// The index of the innermost layer that holds the path.
fn layer_of(path: &Path) -> Option<usize> {
    (0..LAYERS.len()).filter(|at| path.starts_with(LAYERS[*at].0)).max_by_key(|at| LAYERS[*at].0.len())
}

/// The layers that the code names, as `crate::A::B`, `crate::A::{B, …}` or `crate::{A, …}`.
fn imports(code: &str) -> Vec<usize> {
    let path = Regex::new(r"crate::((?:\w+::)*)(\w+|\{[^;]*)").unwrap();
    let item = Regex::new(r"(?:^|[{,]\s*)([\w:]+)").unwrap();
    let mut layers = Vec::new();
    for found in path.captures_iter(code) {
        let paths = item.captures_iter(&found[2]).map(|item| format!("{}{}", &found[1], &item[1]).replace("::", "/"));
        layers.extend(paths.filter_map(|path| layer_of(path.as_ref())));
    }
    layers
}

#[test]
fn imports_are_found_in_each_form() {
    let code = "use crate::scenario::api::Api;\nuse crate::{report, text::one_line};\n\
                use crate::releases::{drift, runs};\nfn f() { crate::cli::main() }";
    let names: Vec<_> = imports(code).into_iter().map(|at| LAYERS[at].0).collect();
    assert_eq!(names, ["scenario/api", "report", "text", "releases", "releases/runs", "cli"]);
}

#[test]
fn a_layer_imports_only_from_those_before_it() {
    let mut faults = Vec::new();
    for path in WalkDir::new(source()).into_iter().map(|entry| entry.unwrap().into_path()) {
        let inside = path.strip_prefix(source()).unwrap();
        // Tests may use any layer.
        let is_test = inside.iter().any(|part| part == "tests" || part == "tests.rs");
        if is_test || path.extension() != Some("rs".as_ref()) || inside.iter().count() == 1 {
            continue;
        }
        let (layer, file) = (layer_of(inside).expect("every folder is a layer"), fs::read_to_string(&path).unwrap());
        let code = file.split("#[cfg(test)]\nmod tests {").next().unwrap();
        let later = imports(code).into_iter().filter(|other| *other > layer).map(|other| LAYERS[other].0);
        let effects = EFFECTS.into_iter().filter(|name| !LAYERS[layer].1 && code.contains(name));
        faults.extend(later.chain(effects).map(|name| format!("{} uses {name}", inside.display())));
    }
    assert_eq!(faults, [""; 0]);
}

#[test]
fn the_docs_list_the_layers_in_order() {
    let page = fs::read_to_string(source().join("../docs/architecture.md")).unwrap();
    let rows = LAYERS.map(|(layer, _)| page.find(&format!("\n| `{layer}` |")).expect(layer));
    assert!(rows.is_sorted());
}
