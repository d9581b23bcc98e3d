//! The one way in which files are written: all or none, each whole, and never over an input.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, Once, PoisonError};

use replicast_input::Error;
use replicast_report::chart::Chart;
use tempfile::TempPath;

use crate::Result;

/// Files on their way to the disk. Each is written beside its place, and [`Files::commit`] moves them all there.
/// Dropping it before that leaves nothing behind.
#[derive(Debug)]
pub(crate) struct Files {
    folder: PathBuf,
    inputs: BTreeSet<PathBuf>,
    staged: Vec<(TempPath, PathBuf)>,
    stale: BTreeSet<PathBuf>,
    new_folders: Vec<PathBuf>,
}

impl Files {
    /// For files whose paths are given in full.
    pub(crate) fn new(inputs: impl IntoIterator<Item = impl AsRef<Path>>) -> Self {
        let inputs = inputs.into_iter().filter_map(|input| fs::canonicalize(input).ok()).collect();
        Self { folder: PathBuf::new(), inputs, staged: Vec::new(), stale: BTreeSet::new(), new_folders: Vec::new() }
    }

    /// For files in a folder. It fails at once if the folder cannot be written, so call it before long work.
    pub(crate) fn in_folder(folder: &Path, inputs: impl IntoIterator<Item = impl AsRef<Path>>) -> Result<Self> {
        let mut files = Self::new(inputs);
        files.folder = folder.to_owned();
        files.make_folder(folder).and_then(|()| scratch_file(folder)).map_err(|error| unwritable(folder, &error))?;
        Ok(files)
    }

    /// Adds a file with this content.
    pub(crate) fn add(&mut self, name: impl AsRef<Path>, content: impl AsRef<[u8]>) -> Result<()> {
        self.add_with(name, |file| file.write_all(content.as_ref()))
    }

    /// Adds a chart as `STEM.svg` and `STEM.png`.
    pub(crate) fn add_chart(&mut self, stem: &str, chart: &Chart) -> Result<()> {
        self.add(format!("{stem}.svg"), chart.svg())?;
        self.add(format!("{stem}.png"), chart.png())
    }

    /// Adds a file that is written piece by piece.
    pub(crate) fn add_with<T>(
        &mut self,
        name: impl AsRef<Path>,
        write: impl FnOnce(&mut dyn Write) -> io::Result<T>,
    ) -> Result<T> {
        let path = self.folder.join(name);
        self.stale.remove(&path);
        // A link is written through, as a shell would.
        let target = fs::canonicalize(&path).unwrap_or_else(|_| path.clone());
        if self.inputs.contains(&target) {
            let message = format!("`{}` is an input of this command, so it is not overwritten", path.display());
            return Err(Error::new(message).help("write to another place"));
        }
        self.stage(if is_open_stream(&path) { path.clone() } else { target }, write)
            .map_err(|error| unwritable(&path, &error))
    }

    /// The text of a file that an earlier command left, if there is one.
    pub(crate) fn earlier(&self, name: impl AsRef<Path>) -> Option<String> {
        fs::read_to_string(Some(self.folder.join(name)).filter(|path| path.is_file())?).ok()
    }

    /// Has the commit remove a file that an earlier command left, unless it is an input or is added again after this.
    pub(crate) fn retire(&mut self, name: impl AsRef<Path>) {
        let path = self.folder.join(name);
        if fs::canonicalize(&path).is_ok_and(|target| !self.inputs.contains(&target)) {
            self.stale.insert(path);
        }
    }

    /// Moves every file into its place.
    pub(crate) fn commit(mut self) -> Result<()> {
        let _uninterrupted = scratch_files();
        for (scratch, target) in self.staged.drain(..) {
            scratch.persist(&target).map_err(|failure| unwritable(&target, &failure.error))?;
        }
        for path in &self.stale {
            fs::remove_file(path).map_err(|error| unwritable(path, &error))?;
        }
        // The folders that this leaves empty go too.
        self.new_folders = self.stale.iter().filter_map(|path| path.parent()).map(Path::to_owned).collect();
        self.new_folders.dedup();
        Ok(())
    }

    fn stage<T>(&mut self, target: PathBuf, write: impl FnOnce(&mut dyn Write) -> io::Result<T>) -> io::Result<T> {
        let existing = fs::metadata(&target).ok();
        let file = match &existing {
            // A device or a pipe cannot be replaced. Opening a folder fails as it should.
            Some(other) if !other.is_file() || is_open_stream(&target) => File::options().append(true).open(&target)?,
            Some(old) if old.permissions().readonly() => return Err(io::ErrorKind::PermissionDenied.into()),
            _ => {
                let folder = target.parent().unwrap_or(Path::new(""));
                self.make_folder(folder)?;
                let mut listed = scratch_files();
                let (file, scratch) = scratch_file(folder)?;
                listed.push(scratch.to_path_buf());
                existing.map_or(Ok(()), |old| file.set_permissions(old.permissions()))?;
                self.staged.push((scratch, target));
                file
            }
        };
        let mut buffer = BufWriter::with_capacity(1 << 16, file);
        let result = write(&mut buffer)?;
        buffer.flush().map(|()| result)
    }

    fn make_folder(&mut self, folder: &Path) -> io::Result<()> {
        let missing = folder.ancestors().take_while(|path| !path.as_os_str().is_empty() && !path.exists());
        self.new_folders.splice(..0, missing.map(Path::to_owned));
        fs::create_dir_all(folder)
    }
}

impl Drop for Files {
    fn drop(&mut self) {
        self.staged.clear();
        for folder in &self.new_folders {
            // Only an empty folder goes, and one that stays does no harm.
            let _ = fs::remove_dir(folder);
        }
    }
}

/// Whether a path names a stream that the caller opened. That may be a log, which must keep what it has.
fn is_open_stream(path: &Path) -> bool {
    ["/dev/stdout", "/dev/stderr", "/dev/fd", "/proc"].iter().any(|place| path.starts_with(place))
}

/// The scratch files of this process, which Ctrl-C removes. It waits while the list is held.
fn scratch_files() -> MutexGuard<'static, Vec<PathBuf>> {
    static PATHS: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());
    static WATCH: Once = Once::new();
    WATCH.call_once(|| {
        // Where no handler can be set, Ctrl-C still ends the process, and only leaves hidden files.
        let _ = ctrlc::set_handler(|| {
            let paths = scratch_files();
            paths.iter().for_each(|path| drop(fs::remove_file(path)));
            std::process::exit(130);
        });
    });
    PATHS.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A hidden file with ordinary permissions, which is removed with its path.
fn scratch_file(folder: &Path) -> io::Result<(File, TempPath)> {
    Ok(tempfile::Builder::new().prefix(".replicast-").make_in(folder, |path| File::create_new(path))?.into_parts())
}

/// Why a path cannot be written, and what to do.
pub(crate) fn unwritable(path: &Path, error: &io::Error) -> Error {
    use io::ErrorKind::*;
    let (cause, help) = match error.kind() {
        StorageFull | QuotaExceeded => ("the disk is full".to_owned(), "free some space, or write to another disk"),
        PermissionDenied | ReadOnlyFilesystem => (error.kind().to_string(), "choose a place that you may write to"),
        AlreadyExists | NotADirectory => ("a file is where a folder must be".to_owned(), "choose another path"),
        IsADirectory => ("it is a folder".to_owned(), "choose another path"),
        _ => (error.to_string(), "choose another path"),
    };
    Error::new(format!("cannot write `{}`: {cause}", path.display())).help(help)
}
