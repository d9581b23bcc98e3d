//! Files that have been read, so that scenarios, variants and a sweep's points share them.

use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use replicast_model::{Duration, RecordedPod, Time};

use crate::trace::{PodLog, Trace, TraceFile, TraceOptions};
use crate::{Document, Error, file_name, find_files, read_text};

/// Parsed manifests, traces and standard input. Clones share them, also across threads.
#[derive(Clone, Default)]
pub struct Cache(Arc<Shelves>);

#[derive(Default)]
struct Shelves {
    listings: Memo<PathBuf, Arc<[PathBuf]>>,
    manifests: Memo<PathBuf, Read<Vec<Document>>>,
    files: Memo<PathBuf, Read<TraceFile>>,
    series: Memo<(PathBuf, TraceOptions), Arc<Trace>>,
    delays: Memo<(PathBuf, Option<String>), Arc<[Duration]>>,
    logs: Memo<(PathBuf, TraceOptions), Arc<PodLog>>,
    pods: Memo<(PathBuf, TraceOptions, Time), Arc<[RecordedPod]>>,
}

/// What a file holds, and a digest of its text.
pub(super) type Read<T> = (Arc<T>, u64);

type Slot<V> = Arc<OnceLock<Result<V, Error>>>;

/// Makes each value once. A thread waits only for the value that it needs.
struct Memo<K, V>(Mutex<BTreeMap<K, Slot<V>>>);

impl<K, V> Default for Memo<K, V> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<K: Ord, V: Clone> Memo<K, V> {
    fn get(&self, key: K, make: impl FnOnce() -> Result<V, Error>) -> Result<V, Error> {
        let slot = self.0.lock().unwrap_or_else(PoisonError::into_inner).entry(key).or_default().clone();
        slot.get_or_init(make).clone()
    }
}

pub(super) fn digest(value: &impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

fn read<T>(path: &Path, parse: impl FnOnce(String) -> Result<T, Error>) -> Result<Read<T>, Error> {
    let text = read_text(path)?;
    let digest = digest(&text);
    Ok((Arc::new(parse(text)?), digest))
}

impl Cache {
    pub(super) fn listing(&self, path: &Path) -> Result<Arc<[PathBuf]>, Error> {
        self.0.listings.get(path.to_owned(), || find_files(path).map(Arc::from))
    }

    pub(super) fn manifests(&self, path: &Path) -> Result<Read<Vec<Document>>, Error> {
        self.0.manifests.get(path.to_owned(), || read(path, |text| Document::parse(file_name(path), text)))
    }

    pub(super) fn trace_file(&self, path: &Path) -> Result<Read<TraceFile>, Error> {
        self.0.files.get(path.to_owned(), || read(path, |text| TraceFile::parse(path, text)))
    }

    pub(super) fn series(&self, path: &Path, options: &TraceOptions) -> Result<Arc<Trace>, Error> {
        self.0.series.get((path.to_owned(), options.clone()), || {
            let trace = self.trace_file(path)?.0.series(options)?;
            if trace.table.values.iter().any(|value| *value < 0.0) {
                return Err(Error::new(format!("the column `{}` has values below 0", trace.column))
                    .at(crate::Location::file(file_name(path)))
                    .help("a load or usage cannot be negative; for a counter that resets, use `counter: true`"));
            }
            Ok(Arc::new(trace))
        })
    }

    pub(super) fn delays(&self, path: &Path, column: Option<&str>) -> Result<Arc<[Duration]>, Error> {
        self.0.delays.get((path.to_owned(), column.map(str::to_owned)), || self.trace_file(path)?.0.delays(column))
    }

    pub(super) fn pod_log(&self, path: &Path, options: &TraceOptions) -> Result<Arc<PodLog>, Error> {
        self.0.logs.get((path.to_owned(), options.clone()), || self.trace_file(path)?.0.pods(options).map(Arc::new))
    }

    /// The pods of a log, timed from `origin`. One that is running then starts then, with the time that it has left.
    pub(super) fn pods(&self, path: &Path, options: &TraceOptions, origin: Time) -> Result<Arc<[RecordedPod]>, Error> {
        self.0.pods.get((path.to_owned(), options.clone(), origin), || {
            let log = self.pod_log(path, options)?;
            let kept = log.pods.iter().filter(|pod| pod.created >= origin || pod.created + pod.duration > origin);
            let pods = kept.map(|pod| RecordedPod {
                created: Time::ZERO + (pod.created.max(origin) - origin),
                duration: pod.created + pod.duration - pod.created.max(origin),
                ..*pod
            });
            Ok(pods.collect())
        })
    }
}
