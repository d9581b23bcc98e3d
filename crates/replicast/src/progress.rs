//! How far long work has come, on standard error.

use std::io::{self, IsTerminal};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use indicatif::{HumanCount, HumanDuration, ProgressBar, ProgressFinish, ProgressStyle};

use crate::terminal;

/// How often a log, which cannot redraw a line, is told.
const LOG_EVERY: Duration = Duration::from_secs(10);

/// A bar on a terminal, and elsewhere a line now and then. Dropping it clears the bar.
pub(crate) struct Progress {
    bar: ProgressBar,
    next_line: Option<Mutex<Instant>>,
}

impl Progress {
    /// For so many runs.
    pub(crate) fn new(runs: usize) -> Self {
        let bar = ProgressBar::new(runs as u64).with_finish(ProgressFinish::AndClear);
        if let Ok(style) = ProgressStyle::with_template("{wide_bar} {human_pos} of {human_len} runs, {eta} left") {
            bar.set_style(style);
        }
        Self { bar, next_line: (!io::stderr().is_terminal()).then(|| Mutex::new(Instant::now() + LOG_EVERY)) }
    }

    /// Counts one run.
    pub(crate) fn step(&self) {
        self.bar.inc(1);
        let Some(next_line) = &self.next_line else { return };
        let mut next_line = next_line.lock().unwrap_or_else(PoisonError::into_inner);
        if Instant::now() >= *next_line {
            *next_line = Instant::now() + LOG_EVERY;
            let (done, all) = (HumanCount(self.bar.position()), HumanCount(self.bar.length().unwrap_or_default()));
            terminal::note(format!("{done} of {all} runs, {} left", HumanDuration(self.bar.eta())));
        }
    }
}
