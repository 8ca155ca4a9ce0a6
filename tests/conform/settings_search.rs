//! Which conform.toml is used. It can name a command, so that must never be a surprise.

use std::fs;
use std::path::Path;

use tempfile::{TempDir, tempdir};

use crate::support::{Ran, repo, run};

/// Its settings name an adapter that leaves a mark, and it has a folder `app/src`.
fn outer_folder() -> TempDir {
    let outer = tempdir().unwrap();
    fs::write(outer.path().join("conform.toml"), "client.adapter = 'echo ran > mark'").unwrap();
    fs::create_dir_all(outer.path().join("app/src")).unwrap();
    outer
}

fn replay_in(folder: &Path) -> Ran {
    run(folder, [Path::new("replay"), &repo("captures/text.jsonl")])
}

#[test]
fn the_file_and_its_command_are_named() {
    let outer = outer_folder();
    replay_in(&outer.path().join("app/src")).says(r#"Using `adapter = "echo ran > mark"` from "#).says("conform.toml");
    assert!(outer.path().join("mark").exists());
}

#[test]
fn the_search_stops_at_the_repositorys_root() {
    // In a worktree or a submodule, `.git` is a file.
    for make in [|path: &Path| fs::create_dir(path), |path: &Path| fs::write(path, "gitdir: elsewhere")] {
        let outer = outer_folder();
        make(&outer.path().join("app/.git")).unwrap();
        replay_in(&outer.path().join("app/src")).exits(0);
        assert!(!outer.path().join("mark").exists());
    }
}

#[test]
#[cfg(unix)]
fn another_users_file_counts_only_in_the_current_folder() {
    let outer = outer_folder();
    let settings = outer.path().join("conform.toml");
    // Only root can give a file away. For anyone else, one of root's own takes its place.
    if std::os::unix::fs::chown(&settings, Some(1), None).is_err() {
        fs::remove_file(&settings).unwrap();
        std::os::unix::fs::symlink("/etc/passwd", &settings).unwrap();
    }
    replay_in(&outer.path().join("app/src")).exits(0);
    replay_in(outer.path()).exits(2).says("conform.toml");
}
