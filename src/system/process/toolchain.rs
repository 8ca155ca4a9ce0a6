//! What a user's client needs of their environment to be built and started, and no more.

use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

/// Passed on if they are set. A name that ends in `*` stands for all that start so.
#[rustfmt::skip]
const PASSED: &[&str] = &[
    "LANG", "LC_*", "TZ", "TERM", "USER", "USERNAME", "LOGNAME", "SHELL", "CI", "DISPLAY", "WAYLAND_DISPLAY", "XAUTHORITY",
    "LD_LIBRARY_PATH", "DYLD_*", "PKG_CONFIG_PATH", "CC", "CXX", "SDKROOT", "DEVELOPER_DIR",
    "CARGO_TARGET_DIR", "CARGO_BUILD_*", "RUSTFLAGS", "RUSTC_WRAPPER", "RUSTUP_TOOLCHAIN", "RUST_BACKTRACE", "RUST_LOG",
    "NODE_ENV", "NODE_OPTIONS", "NODE_PATH", "NODE_V8_COVERAGE", "FNM_*", "PNPM_HOME",
    "PYTHON*", "VIRTUAL_ENV", "CONDA_PREFIX", "PYENV_VERSION", "UV_PYTHON", "UV_PROJECT_ENVIRONMENT",
    "GOROOT", "GOMODCACHE", "GOFLAGS", "GOTOOLCHAIN", "JAVA_HOME", "DOTNET_*", "GEM_HOME", "GEM_PATH", "RBENV_VERSION",
];

/// Variables that name a toolchain's folder, and where that is in the home folder when they are not set.
const FOLDERS: &[(&str, &str)] = &[
    ("CARGO_HOME", ".cargo"),
    ("RUSTUP_HOME", ".rustup"),
    ("NVM_DIR", ".nvm"),
    ("VOLTA_HOME", ".volta"),
    ("BUN_INSTALL", ".bun"),
    ("DENO_DIR", ".cache/deno"),
    ("COREPACK_HOME", ".cache/node/corepack"),
    ("npm_config_cache", ".npm"),
    ("PLAYWRIGHT_BROWSERS_PATH", ".cache/ms-playwright"),
    ("PYENV_ROOT", ".pyenv"),
    ("PYTHONUSERBASE", ".local"),
    ("UV_CACHE_DIR", ".cache/uv"),
    ("UV_PYTHON_INSTALL_DIR", ".local/share/uv/python"),
    ("POETRY_CACHE_DIR", ".cache/pypoetry"),
    ("GOPATH", "go"),
    ("GOCACHE", ".cache/go-build"),
    ("NUGET_PACKAGES", ".nuget/packages"),
    ("GRADLE_USER_HOME", ".gradle"),
    ("RBENV_ROOT", ".rbenv"),
    ("ASDF_DATA_DIR", ".asdf"),
    ("MISE_DATA_DIR", ".local/share/mise"),
    ("MISE_CONFIG_DIR", ".config/mise"),
    ("MISE_STATE_DIR", ".local/state/mise"),
];

/// Where macOS differs. uv, corepack and mise keep to the same folders there.
const MACOS_FOLDERS: &[(&str, &str)] = &[
    ("DENO_DIR", "Library/Caches/deno"),
    ("PLAYWRIGHT_BROWSERS_PATH", "Library/Caches/ms-playwright"),
    ("POETRY_CACHE_DIR", "Library/Caches/pypoetry"),
    ("GOCACHE", "Library/Caches/go-build"),
];

fn macos_folder(name: &str, home: &Path) -> Option<PathBuf> {
    if name == "PYTHONUSERBASE" {
        // Each version of Python has its own, and with several there is no telling which the client uses.
        let versions = home.join("Library/Python").read_dir().ok()?.flatten().map(|entry| entry.path());
        let [only] = versions.filter(|it| it.is_dir()).collect::<Vec<_>>().try_into().ok()?;
        return Some(only);
    }
    MACOS_FOLDERS.iter().find(|(it, _)| *it == name).map(|(_, folder)| home.join(folder))
}

/// The variables that keep toolchains working once the home folder is another.
pub fn variables() -> impl Iterator<Item = (OsString, OsString)> {
    let is_passed =
        |name: &str| PASSED.iter().any(|it| it.strip_suffix('*').map_or(name == *it, |it| name.starts_with(it)));
    let usual = |name, folder| {
        let home = dirs::home_dir()?;
        let on_macos = cfg!(target_os = "macos").then(|| macos_folder(name, &home)).flatten();
        on_macos.into_iter().chain([home.join(folder)]).find(|folder| folder.is_dir()).map(OsString::from)
    };
    let folders = FOLDERS
        .iter()
        .filter_map(move |(name, folder)| Some((name.into(), env::var_os(name).or_else(|| usual(name, folder))?)));
    env::vars_os().filter(move |(name, _)| name.to_str().is_some_and(is_passed)).chain(folders)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn macos_has_its_folders_in_the_library() {
        let home = tempfile::tempdir().unwrap();
        let folder = |name| macos_folder(name, home.path());
        assert!(MACOS_FOLDERS.iter().all(|(name, _)| FOLDERS.iter().any(|(it, _)| it == name)));
        assert_eq!(
            (folder("GOCACHE"), folder("CARGO_HOME")),
            (Some(home.path().join("Library/Caches/go-build")), None)
        );
        let [first, second] = ["3.9", "3.13"].map(|version| home.path().join("Library/Python").join(version));
        std::fs::create_dir_all(&first).unwrap();
        assert_eq!(folder("PYTHONUSERBASE"), Some(first));
        std::fs::create_dir_all(second).unwrap();
        assert_eq!(folder("PYTHONUSERBASE"), None);
    }
}
