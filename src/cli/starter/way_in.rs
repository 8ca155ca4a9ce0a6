//! The way into a project's client, with the driver that it needs.

use super::installation::Installation;
use super::program::{self, Commands, variable};
use super::project::{DRIVER_FOLDER, Language, Project, pattern};
use super::shape::Shape;
use crate::check::config::ClientKind;

const JS_LOOP: &str = include_str!("../../../packaging/npm/driver.js");
const JS_PAGE: &str = include_str!("../../../packaging/npm/page.js");
const PYTHON_LOOP: &str = include_str!("../../../packaging/python/claude_conform/_driver.py");
const PYTHON_PAGE: &str = include_str!("../../../packaging/python/claude_conform/_page.py");

pub struct WayIn {
    /// It is `Other` if the project has no program that `init` can start.
    pub shape: Shape,
    pub kind: ClientKind,
    pub command: String,
    /// Each file's path and text. The driver comes first.
    pub files: Vec<(String, String)>,
    /// The command that installs a library which the driver needs and the project lacks.
    pub install: Option<String>,
    pub build: Option<String>,
}

impl WayIn {
    pub fn find(project: &Project, installation: &Installation) -> Option<Self> {
        let (shape, drivers) = (Shape::of(project), Drivers { project, installation });
        let Some(Commands { start, build }) = Commands::of(project).filter(|_| shape != Shape::Other) else {
            return if shape == Shape::Electron { Some(drivers.electron()) } else { drivers.blank() };
        };
        let way_in = match shape {
            Shape::Acp => Self::new(ClientKind::Acp, &start),
            Shape::Terminal => Self::new(ClientKind::Terminal, &start),
            Shape::OnePrompt => Self::new(ClientKind::Run, &format!("{start} {}", variable("CONFORM_PROMPT"))),
            Shape::Electron => drivers.electron(),
            // Node.js starts a script such as npm.cmd only through the shell.
            _ if cfg!(windows) => drivers.server(shape, &format!("cmd /C {start}")),
            _ => drivers.server(shape, &start),
        };
        Some(Self { shape, build, ..way_in })
    }

    fn new(kind: ClientKind, command: &str) -> Self {
        let command = command.trim_end_matches(" --").into();
        Self { shape: Shape::Other, kind, command, files: Vec::new(), install: None, build: None }
    }

    fn driver(Commands { start, build }: Commands, files: Vec<(String, String)>) -> Self {
        Self { files, build, ..Self::new(ClientKind::Driver, &start) }
    }
}

struct Drivers<'a> {
    project: &'a Project,
    installation: &'a Installation,
}

impl Drivers<'_> {
    /// One to fill in.
    fn blank(&self) -> Option<WayIn> {
        let manifest = self.project.client_manifest();
        let folder = manifest.map_or("", |it| it.folder());
        Some(match self.project.language {
            Language::JavaScript => self.in_javascript(include_str!("drivers/driver.mjs"), ""),
            Language::Python => self.in_python(include_str!("drivers/driver.py"), ""),
            Language::Rust => {
                let package = program::manifest_flag(manifest?)?;
                let flags = format!("{package} --example conform_driver");
                let (start, build) = (format!("cargo run --quiet{flags}"), Some(format!("cargo build{flags}")));
                let file =
                    (format!("{folder}examples/conform_driver.rs"), include_str!("drivers/conform_driver.rs").into());
                let install =
                    (!manifest?.text.contains("serde_json")).then(|| format!("cargo add{package} --dev serde_json"));
                WayIn { install, ..WayIn::driver(Commands { start, build }, vec![file]) }
            }
            Language::Go => {
                let file = (format!("{folder}{DRIVER_FOLDER}/driver.go"), include_str!("drivers/driver.go").into());
                WayIn::driver(program::go_run(self.project, &format!("{folder}{DRIVER_FOLDER}"))?, vec![file])
            }
            Language::CSharp => self.in_csharp()?,
        })
    }

    fn in_csharp(&self) -> Option<WayIn> {
        // A project takes in all C# below it, except in hidden folders.
        let is_enclosed = self.project.manifests().any(|it| it.folder().is_empty());
        let folder = if is_enclosed { ".conform-driver" } else { DRIVER_FOLDER };
        let mut manifest = include_str!("drivers/Driver.csproj").to_owned();
        // Unity writes project files that only an editor can use. MSBuild reads `%XX` in a path as the character.
        if let Some(client) = self.project.client_manifest().filter(|it| it.text.contains("Sdk=")) {
            let is_special = |c: char| c.is_ascii() && !c.is_alphanumeric() && !"/._- ".contains(c);
            let escaped = |c: char| if is_special(c) { format!("%{:02X}", c as u8) } else { c.into() };
            let path: String = client.path.chars().map(escaped).collect();
            let reference = format!("<ProjectReference Include=\"../{path}\" />");
            manifest = pattern("<!--.*-->").replace(&manifest, regex::NoExpand(&reference)).into();
        }
        let program = program::dotnet_build(folder, &format!("{folder}/bin"), "ConformDriver")?;
        let files = [
            ("Driver.cs", include_str!("drivers/Driver.cs")),
            ("Driver.csproj", &manifest),
            (".gitignore", "bin/\nobj/\n"),
        ];
        Some(WayIn::driver(program, files.map(|(name, text)| (format!("{folder}/{name}"), text.into())).into()))
    }

    fn server(&self, shape: Shape, start: &str) -> WayIn {
        let start = format!(" {start}");
        if shape == Shape::Proxy {
            let port = if cfg!(windows) { "set PORT=%CONFORM_PORT%&& " } else { "PORT=$CONFORM_PORT " };
            let way_in = self.in_javascript(include_str!("../../../examples/apps/http.mjs"), &start);
            WayIn { command: format!("{port}{}", way_in.command), ..way_in }
        } else if self.project.language == Language::Python {
            let pip = match self.project.has("uv.lock") {
                true => "uv pip".into(),
                false => format!("{} -m pip", program::python(self.project)),
            };
            let way_in = self.in_python(&self.with_buttons(include_str!("drivers/page.py")), &start);
            WayIn { install: Some(format!("{pip} install playwright")), ..way_in }
        } else {
            self.page(include_str!("drivers/page.mjs"), &start)
        }
    }

    fn electron(&self) -> WayIn {
        let page = include_str!("drivers/page.mjs");
        let parts = &page[page.find("// Each part").unwrap_or_default()..];
        WayIn { shape: Shape::Electron, ..self.page(&[include_str!("drivers/electron.mjs"), parts].concat(), "") }
    }

    fn page(&self, driver: &str, arguments: &str) -> WayIn {
        let has = |name: &str| self.project.files.iter().any(|it| it.path == "package.json" && it.text.contains(name));
        let library = ["\"playwright-core\"", "\"playwright\"", "\"@playwright/test\""].into_iter().find(|it| has(it));
        let driver = self.with_buttons(driver).replace("\"playwright-core\"", library.unwrap_or("\"playwright-core\""));
        let add = match () {
            () if self.project.has("pnpm-lock.yaml") => "corepack pnpm add --save-dev",
            () if self.project.has("yarn.lock") => "corepack yarn add --dev",
            () => "npm install --save-dev",
        };
        let install = library.is_none().then(|| format!("{add} playwright-core"));
        WayIn { install, ..self.in_javascript(&driver, arguments) }
    }

    /// Takes the comment's mark off the line of each button that the page's source has.
    fn with_buttons(&self, driver: &str) -> String {
        let buttons = pattern(r"(?i)>\s*(Send|Stop|Allow|Deny)\s*</button>");
        let labels = self.project.files.iter().flat_map(|file| buttons.captures_iter(&file.text));
        let labels: Vec<_> = labels.map(|found| found[1].to_owned()).collect();
        let has = |label: &str| labels.iter().any(|it| it == label);
        let line = pattern(r#"(?://|#) (\w+(?:: |=)'role=button\[name="(\w+)".*)"#);
        let opened = |found: &regex::Captures| {
            let is_there =
                if matches!(&found[2], "Allow" | "Deny") { has("Allow") && has("Deny") } else { has(&found[2]) };
            found[usize::from(is_there)].to_owned()
        };
        line.replace_all(driver, opened).into()
    }

    /// Where the project can't import conform's helpers from a package, it gets copies.
    fn in_javascript(&self, driver: &str, arguments: &str) -> WayIn {
        let files = match (self.installation.is_dependency, driver.contains("servePage")) {
            (true, _) => vec![("driver.mjs", driver.into())],
            (false, false) => {
                vec![("driver.mjs", driver.replace("claude-conform", "./serve.cjs")), ("serve.cjs", JS_LOOP.into())]
            }
            (false, true) => vec![
                ("driver.mjs", driver.replace("claude-conform", "./page.cjs")),
                ("page.cjs", JS_PAGE.replace("./driver.js", "./serve.cjs")),
                ("serve.cjs", JS_LOOP.into()),
            ],
        };
        let start = format!("node {DRIVER_FOLDER}/driver.mjs{arguments}");
        WayIn::driver(Commands { start, build: program::npm_build(self.project) }, in_driver_folder(files))
    }

    fn in_python(&self, driver: &str, arguments: &str) -> WayIn {
        let python = program::python(self.project);
        let has_package = self.installation.is_beside(&python, &self.project.folder);
        let files = match (has_package, driver.contains("serve_page")) {
            (true, _) => vec![("driver.py", driver.into())],
            (false, false) => {
                vec![("driver.py", driver.replace("claude_conform", ".serve")), ("serve.py", PYTHON_LOOP.into())]
            }
            (false, true) => vec![
                ("driver.py", driver.replace("claude_conform", ".page")),
                ("page.py", PYTHON_PAGE.replace("._driver", ".serve")),
                ("serve.py", PYTHON_LOOP.into()),
            ],
        };
        // As a module, it finds the project's own packages.
        let start = format!("{python} -m {DRIVER_FOLDER}.driver{arguments}");
        WayIn::driver(Commands { start, build: None }, in_driver_folder(files))
    }
}

fn in_driver_folder(files: Vec<(&str, String)>) -> Vec<(String, String)> {
    files.into_iter().map(|(name, text)| (format!("{DRIVER_FOLDER}/{name}"), text)).collect()
}
