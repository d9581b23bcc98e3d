//! Users' files as text.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;
use std::sync::{Arc, OnceLock};

use crate::document::Positions;
use crate::{Error, Location, limits};

/// Whether a path is `-`, which stands for standard input.
pub fn is_stdin(path: &Path) -> bool {
    path == Path::new("-")
}

/// How a path is named in messages.
pub fn file_name(path: &Path) -> String {
    if is_stdin(path) { "<stdin>".to_owned() } else { path.display().to_string() }
}

/// The text of a file or of standard input: UTF-8, or UTF-16 with a byte order mark.
pub fn read_text(path: &Path) -> Result<String, Error> {
    let refuse = |message: String| Error::new(message).at(Location::file(file_name(path)));
    let too_large = || {
        refuse(format!("the file is larger than the limit of {} GiB", limits::FILE_BYTES >> 30))
            .help("keep only the part that the run needs")
    };
    let failed = |error: io::Error| match error.kind() {
        io::ErrorKind::NotFound => refuse(format!("there is no file `{}`", path.display())),
        _ => refuse(format!("cannot read `{}`: {error}", file_name(path))),
    };
    let (bytes, size): (Box<dyn Read>, u64) = if is_stdin(path) {
        (Box::new(io::stdin()), 0)
    } else {
        let file = File::open(path).map_err(failed)?;
        let size = file.metadata().map_err(failed)?.len();
        (Box::new(file), size)
    };
    if size > limits::FILE_BYTES {
        return Err(too_large());
    }
    let mut decoder = encoding_rs_io::DecodeReaderBytesBuilder::new();
    let decoded = decoder.encoding(Some(encoding_rs::UTF_8)).bom_override(true).build(bytes);
    let mut text = String::with_capacity(size as usize);
    decoded.take(limits::FILE_BYTES + 1).read_to_string(&mut text).map_err(failed)?;
    if text.len() as u64 > limits::FILE_BYTES { Err(too_large()) } else { Ok(text) }
}

/// A YAML or JSON text, kept so that a field's line can be found later.
pub(crate) struct Source {
    pub(crate) name: String,
    pub(crate) text: String,
    /// How many lines of the file come before the text.
    pub(crate) lines_before: usize,
    positions: OnceLock<Positions>,
}

impl Source {
    pub(crate) fn new(name: String, text: String) -> Arc<Self> {
        Self::piece(name, text, 0)
    }

    pub(crate) fn piece(name: String, text: String, lines_before: usize) -> Arc<Self> {
        Arc::new(Self { name, text, lines_before, positions: OnceLock::new() })
    }

    /// Whether any whole line can be shown: nothing in it looks like a Secret, an env value or a Template's parameter.
    pub(crate) fn may_quote(&self) -> bool {
        !["Secret", "env", "Template"].iter().any(|word| self.text.contains(word))
    }

    pub(crate) fn positions(&self) -> &Positions {
        self.positions.get_or_init(|| Positions::of(&self.text))
    }
}

impl std::fmt::Debug for Source {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.name)
    }
}
