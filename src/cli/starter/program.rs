//! How a project's own program is installed, built and started.

use std::collections::BTreeSet;

use serde_json::Value;

use super::project::{Language, Project, ProjectFile, pattern};
use crate::text;

/// The folder of a virtual environment's programs.
pub const SCRIPTS: &str = if cfg!(windows) { "Scripts" } else { "bin" };

pub struct Commands {
    /// The command that starts it.
    pub start: String,
    /// The command that must have run before.
    pub build: Option<String>,
}

/// A project's text as one word of a command, for the system's shell and for a workflow, if both can take it so.
pub fn word(text: &str) -> Option<String> {
    let is_special = |c: char| c.is_control() || (cfg!(windows) && "%\"$`".contains(c));
    (!text.is_empty() && !text.contains(is_special) && !text.contains("${{")).then(|| text::shell_word(text))
}

/// The same for a path, which must not be taken for a flag.
fn path_word(path: &str) -> Option<String> {
    word(&format!("{}{path}", if path.starts_with('-') { "./" } else { "" }))
}

/// One of conform's variables, as the system's shell expands it.
pub fn variable(name: &str) -> String {
    if cfg!(windows) { format!("\"%{name}%\"") } else { format!("\"${name}\"") }
}

impl Commands {
    pub fn of(project: &Project) -> Option<Self> {
        match project.language {
            Language::JavaScript => Some(Self { start: node(project)?, build: npm_build(project) }),
            Language::Python => Some(Self { start: python_program(project)?, build: None }),
            Language::Rust => cargo(project),
            Language::Go => go(project),
            Language::CSharp => dotnet(project),
        }
    }
}

fn package(manifest: &ProjectFile) -> Value {
    serde_json::from_str(&manifest.text).unwrap_or_default()
}

pub fn npm_build(project: &Project) -> Option<String> {
    let root = project.manifests().find(|it| it.path == "package.json")?;
    package(root).pointer("/scripts/build").map(|_| "npm run build".into())
}

/// Of the files at the top that no other imports, the one that has a usual name for a program, or else the only one.
fn likeliest(project: &Project, can_be: impl Fn(&ProjectFile) -> bool) -> Option<&ProjectFile> {
    let imports = pattern(r#"(?m)["']\./([^"'./]+)|^(?:from|import) (\w+)(?: import\b| as \w+$|\s*$)"#);
    let found = project.sources().flat_map(|file| imports.captures_iter(&file.text));
    let imported: BTreeSet<_> = found.filter_map(|it| Some(it.get(1).or(it.get(2))?.as_str())).collect();
    let is_imported = |file: &ProjectFile| file.name().split('.').next().is_some_and(|stem| imported.contains(stem));
    let files = Vec::from_iter(project.sources().filter(|it| it.folder().is_empty() && !is_imported(it) && can_be(it)));
    let usual = pattern(r"^(main|cli|app|server|agent|chat|index)\.");
    files.iter().find(|it| usual.is_match(it.name())).or(files.first().filter(|_| files.len() == 1)).copied()
}

fn node(project: &Project) -> Option<String> {
    let with_runtime = |script: &str| {
        let is_typed = script.ends_with("ts") || script.ends_with("sx");
        let runtime = match () {
            () if is_typed && project.has("bun.lock") => "bun",
            () if is_typed && project.manifests().any(|it| it.text.contains("\"tsx\"")) => "node --import tsx",
            () => "node",
        };
        Some(format!("{runtime} {}", path_word(script)?))
    };
    let declared = |manifest: &ProjectFile| {
        let (package, folder) = (package(manifest), manifest.folder());
        let bin = package["bin"].as_object().map_or(Some(&package["bin"]), |scripts| scripts.values().next());
        if let Some(script) = bin.and_then(Value::as_str) {
            return with_runtime(&format!("{folder}{}", script.trim_start_matches("./")));
        }
        let prefix = if folder.is_empty() { String::new() } else { format!(" --prefix {}", path_word(folder)?) };
        package.pointer("/scripts/start").map(|_| format!("npm start{prefix} --silent --"))
    };
    let found = project.client_manifest().into_iter().chain(project.manifests()).find_map(declared);
    found.or_else(|| with_runtime(&likeliest(project, |_| true)?.path))
}

/// The project's virtual environment.
pub fn venv(project: &Project) -> Option<&'static str> {
    let found = [".venv", "venv"].into_iter().find(|name| project.has(&format!("{name}/pyvenv.cfg")));
    found.or(project.has("uv.lock").then_some(".venv"))
}

pub fn python(project: &Project) -> String {
    let in_venv = venv(project).map(|venv| [venv, SCRIPTS, "python"].join(std::path::MAIN_SEPARATOR_STR));
    in_venv.unwrap_or(if cfg!(windows) { "python" } else { "python3" }.into())
}

fn python_program(project: &Project) -> Option<String> {
    let python = python(project);
    // A package under src/ can be imported once it is installed.
    let module = |file: &ProjectFile| {
        let name = file.path.trim_start_matches("src/").trim_end_matches(".py").replace('/', ".");
        pattern(r"^\w[\w.]*$").is_match(&name).then_some(name)
    };
    let server = pattern(r"(?m)^(\w+)(?:: *\w+)? *= *(FastAPI|Starlette|Flask)\(");
    let served = || {
        let (file, found) = project.sources().find_map(|file| Some((file, server.captures(&file.text)?)))?;
        let (app, port) = (format!("{}:{}", module(file)?, &found[1]), variable("CONFORM_PORT"));
        Some(match &found[2] {
            "Flask" => format!("{python} -m flask --app {app} run --port {port}"),
            _ => format!("{python} -m uvicorn {app} --port {port}"),
        })
    };
    let script = || {
        let manifest = project.manifests().find(|it| it.path == "pyproject.toml")?;
        let settings: Value = toml::from_str(&manifest.text).ok()?;
        let scripts = settings.pointer("/project/scripts").or(settings.pointer("/tool/poetry/scripts"))?;
        let entry = scripts.as_object()?.values().next()?.as_str()?;
        let (_, [module, function]) = pattern(r"^([\w.]+):(\w+)$").captures(entry)?.extract();
        let path = if project.has("src") { "sys.path.insert(0, 'src'); " } else { "" };
        Some(format!("{python} -c \"import sys; {path}from {module} import {function}; sys.exit({function}())\""))
    };
    let package = || {
        let name = module(project.sources().find(|it| it.name() == "__main__.py")?)?;
        Some(format!("{python} -m {}", name.strip_suffix(".__main__")?))
    };
    let file = || {
        let guarded = likeliest(project, |it| it.text.contains("__main__"));
        let file = guarded.or_else(|| likeliest(project, |it| it.name() != "setup.py"))?;
        Some(format!("{python} {}", path_word(&file.path)?))
    };
    served().or_else(script).or_else(package).or_else(file)
}

/// The flag that leads cargo to this package.
pub fn manifest_flag(manifest: &ProjectFile) -> Option<String> {
    Some(if manifest.folder().is_empty() {
        String::new()
    } else {
        format!(" --manifest-path {}", path_word(&manifest.path)?)
    })
}

fn cargo(project: &Project) -> Option<Commands> {
    let has_main = |manifest: &&ProjectFile| project.has(&format!("{}src/main.rs", manifest.folder()));
    let manifest = project.client_manifest().into_iter().chain(project.manifests()).find(has_main)?;
    let mut flags = manifest_flag(manifest)?;
    // With several programs, cargo wants to be told which.
    if project.has(&format!("{}src/bin", manifest.folder())) && !manifest.text.contains("default-run") {
        let settings: Value = toml::from_str(&manifest.text).ok()?;
        flags += &format!(" --bin={}", word(settings["package"]["name"].as_str()?)?);
    }
    Some(Commands { start: format!("cargo run --quiet{flags} --"), build: Some(format!("cargo build{flags}")) })
}

fn go(project: &Project) -> Option<Commands> {
    let main = project.sources().find(|it| it.text.contains("\nfunc main()"))?;
    go_run(project, main.folder())
}

/// `folder` is from the project's, and may be in a module below it.
pub fn go_run(project: &Project, folder: &str) -> Option<Commands> {
    let modules = project.manifests().map(ProjectFile::folder).filter(|module| folder.starts_with(module));
    let module = modules.last().unwrap_or_default();
    let change = if module.is_empty() { String::new() } else { format!(" -C {}", path_word(module)?) };
    let package = word(format!("./{}", &folder[module.len()..]).trim_end_matches('/'))?;
    Some(Commands { start: format!("go run{change} {package}"), build: Some(format!("go vet{change} {package}")) })
}

fn dotnet(project: &Project) -> Option<Commands> {
    let is_program = pattern(r"<OutputType>\s*(Win)?Exe|Sdk\.Web");
    let manifest = project.manifests().find(|it| is_program.is_match(&it.text))?;
    let named = pattern(r"<AssemblyName>([^<$]+)<").captures(&manifest.text).and_then(|found| found.get(1));
    let name = named.map_or(manifest.name().trim_end_matches(".csproj"), |it| it.as_str());
    let mut program = dotnet_build(&manifest.path, &format!("{}bin/conform", manifest.folder()), name)?;
    if manifest.text.contains("Sdk.Web") {
        let root = path_word(&format!("./{}", manifest.folder()))?;
        program.start += &format!(" --contentRoot {root} --urls http://localhost:{}", variable("CONFORM_PORT"));
    }
    Some(program)
}

/// `dotnet run` would build in each scenario at once, and greet the empty home folder on stdout.
pub fn dotnet_build(manifest: &str, output: &str, assembly: &str) -> Option<Commands> {
    Some(Commands {
        start: format!("dotnet {}", path_word(&format!("{output}/{assembly}.dll"))?),
        build: Some(format!("dotnet build {} --output {}", path_word(manifest)?, path_word(output)?)),
    })
}
