//! What a scenario's name means, the same in every command: a path, then one of the project's, then a built-in one.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, bail, ensure};
use globset::Glob;

use crate::check::config::Config;
use crate::scenario::{BUILT_IN, EXTENSIONS, FOLDER, Scenario};
use crate::{capture, text};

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
    Ok(if typed.is_file() { Some(Scenario::load(typed)?) } else { Scenario::named(typed, project)? })
}

/// The project's own scenarios, and the built-in ones that have other names, sorted by name.
pub fn suite(project: &Path, config: &Config) -> anyhow::Result<Vec<Scenario>> {
    let folder = project.join(FOLDER);
    let mut suite = if folder.is_dir() { load(&files_in(&folder)?, project, config)? } else { Vec::new() };
    for (name, yaml) in BUILT_IN.iter().filter(|_| config.has_built_in_scenarios()) {
        if suite.iter().all(|own| own.name != *name) {
            suite.push(Scenario::built_in(name, yaml)?);
        }
    }
    suite.sort_by(|a, b| a.name.cmp(&b.name));
    Ok(suite)
}

/// Reads files, folders, globs and names. The result is sorted by name, and no name comes twice.
pub fn load(typed: &[PathBuf], project: &Path, config: &Config) -> anyhow::Result<Vec<Scenario>> {
    let mut by_name = BTreeMap::<String, Scenario>::new();
    for path in typed {
        let mut found = files_at(path)?.iter().map(|file| Scenario::load(file)).collect::<Result<Vec<_>, _>>()?;
        let glob = path.to_str().filter(|it| found.is_empty() && !path.exists() && it.contains(['*', '?', '[', '{']));
        if let Some(glob) = glob.and_then(|it| Glob::new(it).ok()).map(|it| it.compile_matcher()) {
            found.extend(suite(project, config)?.into_iter().filter(|it| glob.is_match(&it.name)));
        }
        for scenario in if found.is_empty() { vec![find(path, project)?] } else { found } {
            if let Some(other) = by_name.get(&scenario.name).filter(|other| other.origin != scenario.origin) {
                bail!("{} and {} would be recorded to the same file; rename one", other.origin, scenario.origin);
            }
            by_name.insert(scenario.name.clone(), scenario);
        }
    }
    Ok(by_name.into_values().collect())
}

/// The scenarios that the filters select, and the rest of the project's suite.
pub fn select(filters: &[String], project: &Path, config: &Config) -> anyhow::Result<(Vec<Scenario>, Vec<Scenario>)> {
    let mut suite = suite(project, config)?;
    if filters.is_empty() {
        let folder = text::path(project.join(FOLDER));
        ensure!(!suite.is_empty(), "`built_in_scenarios` is false, and {folder} holds no .yaml file");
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
    let mut selected = load(&looked_up, project, config)?;
    suite.retain(|scenario| selected.iter().all(|other| other.name != scenario.name));
    selected.extend(suite.extract_if(.., |scenario| wanted.contains(&scenario.name)));
    selected.sort_by(|a, b| a.name.cmp(&b.name));
    Ok((selected, suite))
}

/// The scenarios in a folder, or those that a glob matches, since Windows leaves globs to the program.
fn files_at(path: &Path) -> anyhow::Result<Vec<PathBuf>> {
    if path.is_dir() {
        let (files, advice) = (files_in(path)?, "`conform record --list` names the built-in scenarios");
        ensure!(!files.is_empty(), "{} holds no .yaml file; {advice}", text::path(path));
        return Ok(files);
    }
    let (matches, _) = capture::find(&[path.into()]);
    Ok(matches.iter().map(|it| it.path().to_owned()).filter(|file| is_yaml(file)).collect())
}

fn files_in(folder: &Path) -> anyhow::Result<Vec<PathBuf>> {
    let entries = folder.read_dir().and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
    let mut files: Vec<PathBuf> = entries.with_context(|| format!("can't read the folder {}", text::path(folder)))?;
    files.retain(|file| is_yaml(file));
    files.sort();
    Ok(files)
}

fn is_yaml(file: &Path) -> bool {
    file.extension().is_some_and(|found| EXTENSIONS.iter().any(|known| found == *known))
}
