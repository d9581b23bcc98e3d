//! The file under `--out` from which a stopped sweep goes on.

use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};

use replicast_report::human::count;
use replicast_study::sweep::{Journal, Layout, Row, Rows};

use crate::files::unwritable;
use crate::{Result, terminal};

/// An open journal. Unlike a result it is written as the work goes, and stays if the work is cut off.
pub(super) struct JournalFile {
    path: PathBuf,
    journal: Journal<File>,
}

impl JournalFile {
    /// Opens this sweep's journal, and fills in the rows that it already has.
    pub(super) fn open(folder: &Path, layout: &Layout, rows: &mut Rows) -> Result<Self> {
        // Named after the inputs, so that another sweep into the same folder loses nothing of this one.
        let shard = rows.shard();
        let path = folder.join(format!("journal-{}-{}-of-{}.jsonl", layout.inputs, shard.index(), shard.count()));
        let resume = |file: File| {
            let lines = BufReader::new(file.try_clone()?).split(b'\n').map_while(std::result::Result::ok);
            Journal::resume(lines.filter_map(|line| String::from_utf8(line).ok()), layout, rows, file)
        };
        let opened = File::options().read(true).append(true).create(true).open(&path).and_then(resume);
        let journal = opened.map_err(|error| unwritable(&path, &error))?;
        match rows.iter().count() {
            0 => {}
            done => terminal::note(format!("going on from {} in {}", count(done, "finished run"), path.display())),
        }
        Ok(Self { path, journal })
    }

    pub(super) fn add(&mut self, row: Row<'_>) -> Result<()> {
        self.journal.add(row).map_err(|error| unwritable(&self.path, &error))
    }

    /// For when the result is safely written.
    pub(super) fn remove(self) {
        drop(self.journal);
        // A journal that stays does no harm.
        let _ = fs::remove_file(self.path);
    }
}
