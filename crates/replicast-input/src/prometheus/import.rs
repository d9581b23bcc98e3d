//! Runs the queries of an import, and shapes their results as tables.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use replicast_model::{Duration, Time};

use super::ImportOptions;
use super::client::{Client, Matrix};
use super::options::Grid;
use super::queries::Queries;
use super::reply::Labels;
use crate::{Error, Warning};

/// The most cells of one file.
const MOST_CELLS: usize = 200_000_000;

type Samples = Vec<(Time, f64)>;
type Query<'a> = fn(&Queries<'a>, &str) -> String;

/// All that an import found.
#[derive(Debug)]
pub struct Import {
    /// Those that have data; not empty.
    pub files: Vec<Imported>,
    /// What is missing or partial.
    pub warnings: Vec<Warning>,
}

/// One table, for one CSV file.
#[derive(Debug)]
pub struct Imported {
    /// The file's name.
    pub name: String,
    /// The names of its columns.
    pub header: Vec<String>,
    keys: Keys,
    /// For each column after the first, the rows in which it has a value.
    columns: Vec<Vec<(usize, f64)>>,
    /// What stands where a column has no value.
    absent: &'static str,
}

#[derive(Debug)]
enum Keys {
    Times(Vec<Time>),
    Pods(Vec<String>),
}

impl Imported {
    /// The rows under the header.
    pub fn rows(&self) -> impl ExactSizeIterator<Item = Vec<String>> {
        let mut columns: Vec<_> = self.columns.iter().map(|column| column.iter().peekable()).collect();
        let count = match &self.keys {
            Keys::Times(times) => times.len(),
            Keys::Pods(pods) => pods.len(),
        };
        (0..count).map(move |row| {
            let key = match &self.keys {
                Keys::Times(times) => date(times[row]),
                Keys::Pods(pods) => pods[row].clone(),
            };
            let values = columns.iter_mut().map(|column| column.next_if(|(at, _)| *at == row));
            let cells =
                values.map(|value| value.map_or_else(|| self.absent.to_owned(), |(_, value)| value.to_string()));
            std::iter::once(key).chain(cells).collect()
        })
    }
}

impl ImportOptions {
    /// The names of the files that the import may write.
    pub fn file_names(&self) -> Result<Vec<String>, Error> {
        let is_name = |name: &str| !name.is_empty() && !name.contains(['/', '\\']) && !name.contains(char::is_control);
        if let Some(name) = self.workloads.iter().find(|name| !is_name(name)) {
            return Err(Error::new(format!("`{name}` is not a workload's name"))
                .help("give the name alone, and the namespace with --namespace"));
        }
        let usual = ["cpu", "memory", "replicas", "ready", "nodes"].into_iter().filter(|_| !self.workloads.is_empty());
        let stems = usual.chain(self.named_queries().map(|(name, _)| name)).map(str::to_owned);
        let names: Vec<String> =
            stems.chain(self.workloads.iter().map(|name| startup(name))).map(|stem| stem + ".csv").collect();
        let mut seen = BTreeSet::new();
        match names.iter().find(|name| !seen.insert(name.to_lowercase())) {
            Some(name) => Err(Error::new(format!("two results would be written to {name}"))
                .help("name each workload once, and give each query a name of its own: --query NAME=PROMQL")),
            None => Ok(names),
        }
    }
}

/// Fetches everything, or fails. `now` is in milliseconds since 1970, and `progress` gets a line for each step.
pub fn import(options: &ImportOptions, now: Time, progress: &dyn Fn(&str)) -> Result<Import, Error> {
    let (grid, queries) = (options.grid(now)?, Queries::new(options)?);
    let found = Import { files: Vec::new(), warnings: Vec::new() };
    let mut run = Importer { client: Client::new(options, progress)?, grid, progress, found };
    let usual: [(&str, Query<'_>); 4] = [
        ("cpu", Queries::cpu),
        ("memory", Queries::memory),
        ("replicas", Queries::replicas),
        ("ready", Queries::ready),
    ];
    for (stem, query) in usual {
        let mut columns = Vec::new();
        for workload in &options.workloads {
            let matrix = run.series(&format!("{stem} of {workload}"), &query(&queries, workload))?;
            columns.extend(matrix.into_values().take(1).map(|samples| (workload.clone(), samples)));
        }
        run.add(stem, columns, "")?;
    }
    for workload in &options.workloads {
        run.startups(&queries, workload)?;
    }
    if !options.workloads.is_empty() {
        run.nodes(&queries)?;
    }
    for (stem, query) in options.named_queries() {
        let matrix = run.series(stem, query)?;
        run.add(stem, named_by_labels(stem, matrix), "")?;
    }
    if run.found.files.is_empty() {
        let (from, to) = (date(grid.first), date(grid.last()));
        return Err(Error::new(format!("Prometheus has no data for this from {from} to {to}"))
            .help("check --namespace and --workload, or the query, and that the range is within its retention"));
    }
    Ok(run.found)
}

struct Importer<'a> {
    client: Client<'a>,
    grid: Grid,
    progress: &'a dyn Fn(&str),
    found: Import,
}

impl Importer<'_> {
    fn warn(&mut self, what: &str, message: &str) {
        self.found.warnings.push(Warning::new(format!("{what}: {message}")));
    }

    fn fetch(&mut self, what: &str, query: &str, grid: Grid) -> Result<Matrix, Error> {
        let mut matrix = self.client.range(query, grid).map_err(|error| error.context(what))?;
        matrix.retain(|_, samples| !samples.is_empty());
        for caveat in std::mem::take(&mut self.client.caveats) {
            self.warn(what, &format!("the server warns that the result may be incomplete: {caveat}"));
        }
        Ok(matrix)
    }

    /// A query over the whole range, with a warning if it does not cover that.
    fn series(&mut self, what: &str, query: &str) -> Result<Matrix, Error> {
        (self.progress)(&format!("Fetching {what}"));
        let matrix = self.fetch(what, query, self.grid)?;
        let (times, steps) = (all_times(matrix.values()), self.grid.count as usize);
        match (times.first(), times.last()) {
            (Some(&first), Some(&last)) if times.len() < steps => {
                let (have, first, last) = (times.len(), date(first), date(last));
                self.warn(what, &format!("only {have} of {steps} steps have data, between {first} and {last}"));
            }
            (None, _) => self.warn(what, &format!("no data for the query {query}")),
            _ => {}
        }
        Ok(matrix)
    }

    fn add(&mut self, stem: &str, columns: Vec<(String, Samples)>, absent: &'static str) -> Result<(), Error> {
        let times = all_times(columns.iter().map(|(_, samples)| samples));
        if times.len().saturating_mul(columns.len()) > MOST_CELLS {
            let message = format!("{stem}: {} series of {} rows are too many for one file", columns.len(), times.len());
            return Err(Error::new(message).help("add them up in the query, with sum(...)"));
        }
        let row = |(time, value): (Time, f64)| (times.partition_point(|&other| other < time), value);
        let (mut header, columns): (Vec<_>, Vec<_>) =
            columns.into_iter().map(|(name, samples)| (name, samples.into_iter().map(row).collect())).unzip();
        if !columns.is_empty() {
            header.insert(0, "time".to_owned());
            self.found.files.push(Imported {
                name: format!("{stem}.csv"),
                header,
                keys: Keys::Times(times),
                columns,
                absent,
            });
        }
        Ok(())
    }

    fn nodes(&mut self, queries: &Queries<'_>) -> Result<(), Error> {
        let keys = queries.group_labels();
        let mut groups = BTreeMap::<String, BTreeMap<Time, f64>>::new();
        for (labels, samples) in self.series("nodes", &queries.nodes())? {
            let name = keys.iter().find_map(|key| labels.get(key)).map_or("nodes", String::as_str);
            let group = groups.entry(name.to_owned()).or_default();
            samples.into_iter().for_each(|(time, count)| *group.entry(time).or_default() += count);
        }
        // A group has no series while it has no nodes.
        self.add("nodes", groups.into_iter().map(|(name, counts)| (name, counts.into_iter().collect())).collect(), "0")
    }

    /// For each pod that was bound within the range, the seconds from bound to Running and from Running to Ready.
    fn startups(&mut self, queries: &Queries<'_>, workload: &str) -> Result<(), Error> {
        let what = format!("start-up delays of {workload}");
        (self.progress)(&format!("Fetching {what}"));
        let (step, last) = (Duration::from_mins(60), self.grid.last());
        let count = (last - self.grid.first).millis() / step.millis() + 1;
        let hourly = Grid { first: last - step * (count - 1), step, count };
        let mut moments = BTreeMap::<Labels, [Option<f64>; 3]>::new();
        for (stage, query) in queries.lifecycle(workload, step).iter().enumerate() {
            for (pod, samples) in self.fetch(&what, query, hourly)? {
                moments.entry(pod).or_default()[stage] = samples.iter().map(|(_, moment)| *moment).reduce(f64::min);
            }
        }
        let (mut pods, mut starts, mut readies) = (Vec::new(), Vec::new(), Vec::new());
        for (labels, moments) in moments {
            let [Some(bound), Some(running), ready] = moments else { continue };
            if bound >= self.grid.first.secs_f64() && running >= bound {
                starts.push((pods.len(), running - bound));
                readies.extend(ready.filter(|&ready| ready >= running).map(|ready| (pods.len(), ready - running)));
                pods.push(labels.get("pod").cloned().unwrap_or_default());
            }
        }
        if pods.is_empty() {
            self.warn(&what, "no pod started in this range, or kube-state-metrics is not scraped");
            return Ok(());
        }
        let (mut header, mut columns) = (vec!["pod".to_owned(), "start".to_owned()], vec![starts]);
        if readies.is_empty() {
            self.warn(&what, "the time to Ready needs kube_pod_status_ready_time, from kube-state-metrics 2.8 on");
        } else {
            header.push("ready".to_owned());
            columns.push(readies);
        }
        let name = startup(workload) + ".csv";
        self.found.files.push(Imported { name, header, keys: Keys::Pods(pods), columns, absent: "" });
        Ok(())
    }
}

fn startup(workload: &str) -> String {
    format!("startup-{workload}")
}

fn date(time: Time) -> String {
    Timestamp::from_millisecond(time.millis()).map(|moment| moment.to_string()).unwrap_or_default()
}

fn all_times<'a>(series: impl Iterator<Item = &'a Samples>) -> Vec<Time> {
    let mut times: Vec<Time> = series.flatten().map(|(time, _)| *time).collect();
    times.sort();
    times.dedup();
    times
}

/// Names each series by the values of the labels that differ, and a lone series after its file.
fn named_by_labels(stem: &str, matrix: Matrix) -> Vec<(String, Samples)> {
    let mut shared = matrix.keys().next().cloned().unwrap_or_default();
    shared.retain(|key, value| matrix.keys().all(|labels| labels.get(key) == Some(value)));
    let name = |labels: &Labels| {
        let own: Vec<&str> =
            labels.iter().filter(|(key, _)| !shared.contains_key(*key)).map(|(_, value)| value.as_str()).collect();
        if own.is_empty() { stem.to_owned() } else { own.join(" ") }
    };
    matrix.into_iter().map(|(labels, samples)| (name(&labels), samples)).collect()
}
