//! Gives captures the names by which the two sides are paired.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;

use crate::capture::{self, Capture};

static SHIM_NAME: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?-u)\d{8}T\d{6}\.\d{3}Z-[0-9a-f]{8}$").expect("the pattern is constant, and tested")
});

/// Captures by name.
pub type Named = BTreeMap<String, Capture>;

/// The captures that two paths hold. Two files get the same name, and a file meets only its namesake in a folder.
pub fn find(old: &Path, new: &Path) -> Result<[Named; 2], capture::FindError> {
    let sides = [files(old)?, files(new)?];
    let mut seen = BTreeSet::new();
    let stems = sides.iter().enumerate().flat_map(|(side, files)| files.iter().map(move |it| (side, it.stem.clone())));
    let shared = BTreeSet::from_iter(stems.filter(|it| !seen.insert(it.clone())).map(|(_, stem)| stem));
    let name = |it: File| (if shared.contains(&it.stem) { it.whole } else { it.stem }, it.capture);
    let [mut olds, mut news] = sides.map(|files| Named::from_iter(files.into_iter().map(name)));
    match (old.is_dir() || olds.len() > 1, new.is_dir() || news.len() > 1) {
        (false, false) => olds = news.keys().cloned().zip(olds.into_values()).collect(),
        (true, false) if news.keys().any(|name| olds.contains_key(name)) => {
            olds.retain(|name, _| news.contains_key(name))
        }
        (false, true) if olds.keys().any(|name| news.contains_key(name)) => {
            news.retain(|name, _| olds.contains_key(name))
        }
        _ => {}
    }
    if !olds.keys().any(|name| SHIM_NAME.is_match(name) && news.contains_key(name)) {
        return Ok([olds, news].map(in_order));
    }
    Ok([olds, news])
}

/// The shim names a recording by its time, so two runs of a client share no name. They are paired by their order.
fn in_order(named: Named) -> Named {
    let mut counts = BTreeMap::<String, usize>::new();
    let numbered = |(name, capture): (String, Capture)| {
        let Some(time) = SHIM_NAME.find(&name) else { return (name, capture) };
        let folder = &name[..time.start()];
        let count = counts.entry(folder.into()).or_default();
        *count += 1;
        (format!("{folder}recording {count}"), capture)
    };
    named.into_iter().map(numbered).collect()
}

/// A name is the path below the folder, without an extension unless either side needs that to tell two files apart.
struct File {
    whole: String,
    stem: String,
    capture: Capture,
}

fn files(path: &Path) -> Result<Vec<File>, capture::FindError> {
    let (captures, errors) = capture::find(&[path.into()]);
    errors.into_iter().next().map_or(Ok(()), Err)?;
    let holds_all = |base: &&Path| captures.iter().all(|it| it.path().parent().is_some_and(|it| it.starts_with(base)));
    let base = path.ancestors().find(holds_all).unwrap_or(Path::new(""));
    let file = |capture: &Capture| {
        let below = capture.path().strip_prefix(base).unwrap_or(capture.path());
        let [whole, stem] =
            [below, &below.with_file_name(capture.name())].map(|it| it.to_string_lossy().replace('\\', "/"));
        File { whole, stem, capture: capture.clone() }
    };
    Ok(captures.iter().map(file).collect())
}
