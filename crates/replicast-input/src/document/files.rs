//! Which files a path, a folder or a glob stands for.

use std::path::{Path, PathBuf};

use crate::{Error, Location, is_stdin};

const EXTENSIONS: [&str; 3] = ["yaml", "yml", "json"];

/// The file itself, the YAML and JSON files in and under a folder, or what a glob matches; sorted by name.
pub fn find_files(path: &Path) -> Result<Vec<PathBuf>, Error> {
    let text = path.to_string_lossy();
    let refuse = |message: String| Error::new(message).at(Location::file(text.clone()));
    let mut files = Vec::new();
    if is_stdin(path) || path.exists() || !text.contains(['*', '?', '[']) {
        collect(path, &mut files)?;
    } else {
        let matches = glob::glob(&text).map_err(|error| refuse(format!("`{text}` is not a glob: {}", error.msg)))?;
        for found in matches {
            collect(&found.map_err(|error| refuse(error.to_string()))?, &mut files)?;
        }
    }
    files.sort();
    files.dedup();
    if files.is_empty() { Err(refuse(format!("there is no YAML or JSON file at `{text}`"))) } else { Ok(files) }
}

fn collect(path: &Path, files: &mut Vec<PathBuf>) -> Result<(), Error> {
    if !path.is_dir() {
        files.push(path.to_owned());
        return Ok(());
    }
    let failed = |error| Error::new(format!("cannot read the folder `{}`: {error}", path.display()));
    for entry in path.read_dir().map_err(failed)? {
        let entry = entry.map_err(failed)?;
        let path = entry.path();
        let listed = path.extension().is_some_and(|found| EXTENSIONS.iter().any(|e| found.eq_ignore_ascii_case(e)));
        // A link to a folder is not followed, since it could lead in a circle.
        let wanted = entry.file_type().map_err(failed)?.is_dir() || (listed && !path.is_dir());
        if wanted && !entry.file_name().to_string_lossy().starts_with('.') {
            collect(&path, files)?;
        }
    }
    Ok(())
}
