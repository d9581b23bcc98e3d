//! The command line.

mod commands;
mod files;
mod load;
mod options;
mod progress;
mod terminal;

use std::process::ExitCode;

use clap::Parser;

/// Reading a large cluster is mostly small allocations, which this makes faster than the system's allocator does.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Every failure is bad input or usage, or a file that cannot be written, and ends with status 2.
type Result<T> = std::result::Result<T, replicast_input::Error>;

/// How a command that did its work ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Status {
    Fine = 0,
    /// An expectation failed, or no point meets a requirement.
    Unmet = 1,
    /// Some of the input was bad, and the errors have been shown.
    Refused = 2,
}

fn main() -> ExitCode {
    match commands::Cli::parse().run() {
        Ok(status) => ExitCode::from(status as u8),
        Err(error) => {
            terminal::error(&error);
            ExitCode::from(2)
        }
    }
}
