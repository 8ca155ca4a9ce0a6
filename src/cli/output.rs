//! The file that `-o` names. It is replaced whole or not at all, and is never one of the inputs.

use std::fs::File;
use std::io::{self, BufWriter, Seek, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, anyhow, ensure};
use same_file::Handle;

use crate::system::platform::files;
use crate::system::process::Cleanup;
use crate::text;

pub struct Output {
    path: PathBuf,
    /// The files that it may be no more widely readable than.
    models: Vec<PathBuf>,
    /// It has no name, so nothing is left of it however conform ends.
    draft: BufWriter<File>,
}

impl Output {
    /// `-` is standard output.
    pub fn create(path: &Path, inputs: &[PathBuf]) -> anyhow::Result<Self> {
        let shown = text::path(path);
        if path == "-" {
            let draft = tempfile::tempfile().context("can't create a temporary file")?;
            return Ok(Self { path: path.into(), models: Vec::new(), draft: BufWriter::new(draft) });
        }
        ensure!(!path.exists() || path.is_file(), "{shown}: not a plain file; give -o a file's name, or - to print it");
        let handle = |path: &Path| match path {
            _ if path == "-" => Handle::stdin().ok(),
            _ => path.is_file().then(|| Handle::from_path(path).ok()).flatten(),
        };
        let is_input = handle(path).is_some_and(|old| inputs.iter().any(|input| handle(input).as_ref() == Some(&old)));
        ensure!(!is_input, "{shown}: this is the input, which conform never overwrites; give -o another name");
        // A link stays a link, to the new content.
        let path = path.canonicalize().unwrap_or_else(|_| path.into());
        let models = inputs.iter().cloned().chain(path.exists().then(|| path.clone())).collect();
        let draft = tempfile::tempfile_in(folder_of(&path))
            // The error itself names the draft, which the user never asked for.
            .map_err(|error| match error.kind() {
                io::ErrorKind::NotFound => anyhow!("{shown}: its folder does not exist; create that first"),
                kind => {
                    anyhow!("{shown}: can't write there ({kind}); give -o a file in a folder that you can write to")
                }
            })?;
        Ok(Self { path, models, draft: BufWriter::with_capacity(64 << 10, draft) })
    }

    pub fn commit(self) -> anyhow::Result<()> {
        let commit = || {
            let mut draft = self.draft.into_inner()?;
            draft.rewind()?;
            if self.path == Path::new("-") {
                return super::quiet_on_closed_pipe(io::copy(&mut draft, &mut io::stdout().lock()).map(drop));
            }
            let cleanup = Cleanup::begin()?;
            let mut named = files::draft_like(folder_of(&self.path), self.models.iter().map(PathBuf::as_path))?;
            cleanup.cover(named.path());
            io::copy(&mut draft, named.as_file_mut())?;
            named.as_file().sync_all()?;
            named.persist(&self.path).map(drop).map_err(io::Error::from)
        };
        commit().with_context(|| format!("{}: can't write it", text::path(&self.path)))
    }
}

fn folder_of(file: &Path) -> &Path {
    file.parent().filter(|folder| *folder != "").unwrap_or(Path::new("."))
}

impl Write for Output {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.draft.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.draft.flush()
    }
}

/// Where each of a capture's files goes. A pair stays a pair: `NAME.jsonl`, or either half's name, gives
/// `NAME_inbound.jsonl` and `NAME_outbound.jsonl`.
pub fn paths(output: &Path, file_count: usize) -> anyhow::Result<Vec<PathBuf>> {
    if file_count == 1 {
        return Ok(vec![output.into()]);
    }
    ensure!(output != "-" && !output.is_dir(), "the capture is a pair of files; name them with -o NAME.jsonl");
    let stem = output.file_stem().unwrap_or_default().to_string_lossy();
    let name = stem.strip_suffix("_inbound").or_else(|| stem.strip_suffix("_outbound")).unwrap_or(&stem);
    let extension = output.extension().map_or("jsonl".into(), |extension| extension.to_string_lossy());
    Ok(["inbound", "outbound"].map(|side| output.with_file_name(format!("{name}_{side}.{extension}"))).into())
}

/// Says what was written, on stderr, since stdout may be the output.
pub fn announce(paths: &[PathBuf], what: &str) {
    let names: Vec<_> = paths.iter().map(text::path).collect();
    let _ = writeln!(io::stderr(), "{}: {what}", names.join(" and "));
}
