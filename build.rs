//! Lists `scenarios/*.yaml` for the binary to carry.

use std::error::Error;
use std::path::Path;
use std::{env, fs};

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=scenarios");
    let mut names = Vec::new();
    for entry in fs::read_dir("scenarios")? {
        names.extend(entry?.file_name().to_string_lossy().strip_suffix(".yaml").map(str::to_owned));
    }
    names.sort();
    let rows = names.iter().map(|name| {
        format!(r#"({name:?}, include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/scenarios/", {name:?}, ".yaml"))),"#)
    });
    fs::write(Path::new(&env::var("OUT_DIR")?).join("scenarios.rs"), format!("&[{}]", rows.collect::<String>()))?;
    Ok(())
}
