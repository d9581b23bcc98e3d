//! Times the command line, and prints the tables of `docs/performance.md`.
//!
//! `cargo run --release -p replicast-benches [goals] [features] [growth] [commands]`. `BINARY` times another build,
//! `SEED` draws other noise, and `KEEP` names a folder in which the inputs stay, for profiling.

mod floor;
mod inputs;

use std::error::Error;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, io};

use inputs::{Feature, Inputs};
use wait4::Wait4;

const WEEK: Inputs = Inputs {
    workloads: 1,
    days: 7,
    step: 300,
    noise: 0.0,
    size: 1,
    node_cores: 4,
    node_groups: 1,
    windows: 0,
    recorded: 0,
    features: &[],
};
const FLEET: Inputs = Inputs { workloads: 200, days: 1, node_cores: 16, ..WEEK };
const TEAM: Inputs = Inputs { workloads: 20, noise: 0.03, ..FLEET };
const RUN: &str = "run scenario.yaml --format json";
const SWEEP: &str = "sweep scenario.yaml --format json --jobs 1";

/// What a whole process used.
#[derive(Clone, Copy)]
struct Used {
    cpu_seconds: f64,
    megabytes: u64,
}

struct Bench {
    binary: PathBuf,
    folder: PathBuf,
    seed: u64,
}

impl Bench {
    /// The fastest of three runs of a command on fresh inputs.
    fn time(&self, label: &str, inputs: &Inputs, command: &str) -> io::Result<Used> {
        let folder = self.folder.join(label.replace(|c: char| !c.is_alphanumeric(), "-"));
        inputs.write(&folder, self.seed)?;
        let mut best = self.once(&folder, command)?;
        for _ in 0..2 {
            let used = self.once(&folder, command)?;
            best = if used.cpu_seconds < best.cpu_seconds { used } else { best };
        }
        Ok(best)
    }

    fn once(&self, folder: &Path, command: &str) -> io::Result<Used> {
        let out = tempfile::tempdir()?;
        let args =
            command.split(' ').map(|arg| arg.strip_prefix("OUT/").map_or(arg.into(), |name| out.path().join(name)));
        let mut process = Command::new(&self.binary);
        let done =
            process.args(args).current_dir(folder).stdout(Stdio::null()).stderr(Stdio::null()).spawn()?.wait4()?;
        if !done.status.success() {
            return Err(io::Error::other(format!("`replicast {command}` failed in {}", folder.display())));
        }
        let cpu_seconds = (done.rusage.utime + done.rusage.stime).as_secs_f64();
        Ok(Used { cpu_seconds, megabytes: done.rusage.maxrss >> 20 })
    }

    fn goals(&self) -> io::Result<()> {
        let floor = floor::seconds_a_week();
        println!("The floor: {:.2} ms for a week.\n", floor * 1e3);
        header(&["workload", "CPU ms a run", "MB", "times the floor", "goal"]);
        for (label, inputs, goal) in [
            ("week", Inputs { windows: 20, ..WEEK }, 3),
            ("noisy", Inputs { windows: 4, step: 15, noise: 0.05, ..WEEK }, 12),
            ("fleet", FLEET, 15),
            ("giant", Inputs { workloads: 4000, ..FLEET }, 25),
        ] {
            let used = self.time(label, &inputs, if inputs.windows > 0 { SWEEP } else { RUN })?;
            let seconds = used.cpu_seconds / f64::from((50 * inputs.windows).max(1));
            let ratio = seconds / (floor * inputs.weeks());
            println!("| {label} | {:.2} | {} | {ratio:.1} | {goal} |", seconds * 1e3, used.megabytes);
        }
        Ok(())
    }

    fn features(&self) -> io::Result<()> {
        let with = |features| Inputs { features, ..FLEET };
        let plain = self.time("plain", &FLEET, RUN)?.cpu_seconds;
        header(&["the fleet with", "CPU ms", "times the plain fleet"]);
        for (label, inputs) in [
            ("5% noise", Inputs { noise: 0.05, ..FLEET }),
            ("random delays", with(&[Feature::RandomDelays])),
            ("behavior", with(&[Feature::Behavior])),
            ("three metrics", with(&[Feature::ThreeMetrics])),
            ("KEDA", with(&[Feature::Keda])),
            ("anti-affinity", with(&[Feature::AntiAffinity])),
            ("hourly rollouts", with(&[Feature::HourlyRollouts])),
            ("pods pending all day", with(&[Feature::Starved])),
            ("nine node groups", Inputs { node_groups: 9, ..FLEET }),
            (
                "zone spread, budgets, behavior and nine groups",
                Inputs { node_groups: 9, ..with(&[Feature::Spread, Feature::Budget, Feature::Behavior]) },
            ),
        ] {
            let seconds = self.time(label, &inputs, RUN)?.cpu_seconds;
            println!("| {label} | {:.0} | {:.1} |", seconds * 1e3, seconds / plain);
        }
        Ok(())
    }

    fn growth(&self) -> io::Result<()> {
        let batch = Inputs { recorded: 100_000, days: 3, node_cores: 16, ..WEEK };
        self.tenfold(
            "ten times the",
            [
                ("duration", RUN, TEAM, Inputs { days: 10, ..TEAM }),
                ("replicas", RUN, TEAM, Inputs { size: 10, ..TEAM }),
                ("workloads", RUN, FLEET, Inputs { workloads: 2000, ..FLEET }),
                ("nodes", RUN, Inputs { node_cores: 40, ..FLEET }, Inputs { node_cores: 4, ..FLEET }),
                ("node groups", RUN, Inputs { node_groups: 3, ..FLEET }, Inputs { node_groups: 30, ..FLEET }),
                ("sweep", SWEEP, Inputs { windows: 2, ..WEEK }, Inputs { windows: 20, ..WEEK }),
                ("recorded pods (100,000)", RUN, batch, Inputs { recorded: 1_000_000, days: 30, ..batch }),
            ],
        )
    }

    fn commands(&self) -> io::Result<()> {
        let week = Inputs { step: 60, noise: 0.05, ..WEEK };
        let longer = |label, command| (label, command, week, Inputs { days: 70, ..week });
        let wider = |label, command| (label, command, FLEET, Inputs { workloads: 2000, ..FLEET });
        self.tenfold(
            "command",
            [
                longer("run", "run scenario.yaml"),
                longer("run --out", "run scenario.yaml --out OUT/report"),
                longer("explain", "explain scenario.yaml --at end"),
                longer("compare", "compare scenario.yaml"),
                longer("headroom", "headroom scenario.yaml"),
                longer("tune", "tune scenario.yaml"),
                longer("test", "test scenario.yaml"),
                longer("backtest", "backtest scenario.yaml"),
                longer("backtest --fit", "backtest scenario.yaml --fit"),
                longer("inspect a trace", "inspect demand.csv"),
                wider("inspect manifests", "inspect apps.yaml"),
                wider("run --out, of a fleet", "run scenario.yaml --out OUT/report"),
            ],
        )
    }

    fn tenfold<const N: usize>(&self, title: &str, rows: [(&str, &str, Inputs, Inputs); N]) -> io::Result<()> {
        header(&[title, "CPU ms", "at ten times", "factor", "MB at ten times"]);
        for (label, command, small, large) in rows {
            let small = self.time(label, &small, command)?.cpu_seconds;
            let Used { cpu_seconds: large, megabytes } = self.time(&format!("{label} x10"), &large, command)?;
            println!("| {label} | {:.0} | {:.0} | {:.1} | {megabytes} |", small * 1e3, large * 1e3, large / small);
        }
        Ok(())
    }
}

fn header(columns: &[&str]) {
    println!("| {} |\n| --- |{}", columns.join(" | "), " ---: |".repeat(columns.len() - 1));
}

/// Builds the release binary, which lands beside this one.
fn build() -> io::Result<PathBuf> {
    let built = Command::new(env!("CARGO")).args(["build", "--release", "--locked", "-p", "replicast"]).status()?;
    let binary = env::current_exe()?.with_file_name("replicast").with_extension(env::consts::EXE_EXTENSION);
    built.success().then_some(binary).ok_or(io::Error::other("the build failed"))
}

fn main() -> Result<(), Box<dyn Error>> {
    let scratch = tempfile::tempdir()?;
    let bench = Bench {
        binary: env::var_os("BINARY").map_or_else(build, std::path::absolute)?,
        folder: env::var_os("KEEP").map_or(scratch.path().to_owned(), PathBuf::from),
        seed: env::var("SEED").map_or(Ok(1), |seed| seed.parse())?,
    };
    let wanted: Vec<_> = env::args().skip(1).collect();
    type Table = fn(&Bench) -> io::Result<()>;
    let tables: [(&str, Table); 4] = [
        ("goals", Bench::goals),
        ("features", Bench::features),
        ("growth", Bench::growth),
        ("commands", Bench::commands),
    ];
    for (name, print) in tables {
        if wanted.is_empty() || wanted.iter().any(|wanted| wanted == name) {
            print(&bench)?;
            println!();
        }
    }
    Ok(())
}
