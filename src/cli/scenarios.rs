//! What a scenario's name means, the same in every command: a path, then one of the project's, then a built-in one.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, bail, ensure};
use globset::Glob;

use crate::scenario::{BUILT_IN, Scenario};
use crate::{capture, text};

const FOLDER: &str = "scenarios";
const EXTENSIONS: [&str; 2] = ["yaml", "yml"];

pub fn find(typed: &Path, project: &Path) -> anyhow::Result<Scenario> {
    if let Some(scenario) = look_up(typed, project)? {
        return Ok(scenario);
    }
    // It may be a pipe.
    if typed.exists() {
        return Ok(Scenario::load(typed)?);
    }
    let files = files_in(&project.join(FOLDER)).unwrap_or_default();
    let own = files.iter().filter_map(|file| file.file_stem()?.to_str());
    let stem = typed.file_stem().unwrap_or_default().to_string_lossy();
    let advice = match text::closest(&stem, own.chain(BUILT_IN.iter().map(|(name, _)| *name))) {
        Some(name) => format!("did you mean `{}`?", text::one_line(name)),
        None => "give a YAML file, or a name from scenarios/ or from `conform record --list`".to_owned(),
    };
    bail!("there is no scenario {}; {advice}", text::path(typed))
}

fn look_up(typed: &Path, project: &Path) -> anyhow::Result<Option<Scenario>> {
    let own = EXTENSIONS.map(|extension| project.join(FOLDER).join(typed).with_added_extension(extension));
    let file = [typed].into_iter().chain(own.iter().map(PathBuf::as_path)).find(|path| path.is_file());
    let built_in =
        || BUILT_IN.iter().find(|(name, _)| typed == *name).map(|(name, yaml)| Scenario::built_in(name, yaml));
    Ok(file.map(Scenario::load).or_else(built_in).transpose()?)
}

/// Reads files, folders, globs and names. The result is sorted by name, and no name comes twice.
pub fn load(typed: &[PathBuf], project: &Path) -> anyhow::Result<Vec<Scenario>> {
    let mut by_name = BTreeMap::<String, Scenario>::new();
    for path in typed {
        let files = files_at(path)?;
        for path in if files.is_empty() { std::slice::from_ref(path) } else { &files } {
            let scenario = find(path, project)?;
            if let Some(other) = by_name.get(&scenario.name).filter(|other| other.origin != scenario.origin) {
                bail!("{} and {} would be recorded to the same file; rename one", other.origin, scenario.origin);
            }
            by_name.insert(scenario.name.clone(), scenario);
        }
    }
    Ok(by_name.into_values().collect())
}

/// The scenarios that a gate's filters select, and the rest of the project's suite.
pub fn select(filters: &[String], project: &Path) -> anyhow::Result<(Vec<Scenario>, Vec<Scenario>)> {
    let mut suite = match project.join(FOLDER) {
        folder if folder.is_dir() => load(&[folder], project)?,
        _ => BUILT_IN.iter().map(|(name, yaml)| Scenario::built_in(name, yaml)).collect::<Result<_, _>>()?,
    };
    if filters.is_empty() {
        return Ok((suite, Vec::new()));
    }
    let (mut wanted, mut looked_up) = (Vec::new(), Vec::new());
    let names = suite.iter().map(|it| it.name.as_str());
    for filter in filters {
        let path = Path::new(filter);
        if !path.is_file() {
            let (glob, before) = (Glob::new(filter)?.compile_matcher(), wanted.len());
            wanted.extend(names.clone().filter(|name| name.contains(filter) || glob.is_match(name)).map(str::to_owned));
            if wanted.len() > before {
                continue;
            }
        }
        if look_up(path, project)?.is_none() && files_at(path)?.is_empty() {
            let advice = text::closest(filter, names)
                .map_or("give a part of a name, a glob or a file".into(), |name| format!("did you mean `{name}`?"));
            bail!("no scenario matches `{}`; {advice}", text::one_line(filter));
        }
        looked_up.push(path.to_owned());
    }
    let mut selected = load(&looked_up, project)?;
    suite.retain(|scenario| selected.iter().all(|other| other.name != scenario.name));
    selected.extend(suite.extract_if(.., |scenario| wanted.contains(&scenario.name)));
    selected.sort_by(|a, b| a.name.cmp(&b.name));
    Ok((selected, suite))
}

/// The scenarios in a folder, or those that a glob matches, since Windows leaves globs to the program.
fn files_at(path: &Path) -> anyhow::Result<Vec<PathBuf>> {
    if path.is_dir() {
        return files_in(path);
    }
    let (matches, _) = capture::find(&[path.into()]);
    Ok(matches.iter().map(|it| it.path().to_owned()).filter(|file| is_yaml(file)).collect())
}

fn files_in(folder: &Path) -> anyhow::Result<Vec<PathBuf>> {
    let entries = folder.read_dir().and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
    let mut files: Vec<PathBuf> = entries.with_context(|| format!("can't read the folder {}", text::path(folder)))?;
    files.retain(|file| is_yaml(file));
    let advice = "`conform record --list` names the built-in scenarios";
    ensure!(!files.is_empty(), "{} holds no .yaml file; {advice}", text::path(folder));
    files.sort();
    Ok(files)
}

fn is_yaml(file: &Path) -> bool {
    file.extension().is_some_and(|found| EXTENSIONS.iter().any(|known| found == *known))
}
