//! What a scenario is called among others, and where its files go.
//!
//! A scenario goes by its name, so that its baseline is found from any working directory and after a move. Only where
//! names clash are they told apart by as much of their paths as it takes.

use std::collections::BTreeMap;
use std::path::{Component, Path, PathBuf};

/// The most characters of a name that go into a file's name.
const LONGEST: usize = 60;

pub(super) struct Place {
    /// The parts of its path, and last its name.
    parts: Vec<String>,
    /// How many of the last parts set it apart.
    depth: usize,
}

/// The places of scenarios, from their files and names.
pub(super) fn of<'a>(scenarios: impl Iterator<Item = (&'a Path, &'a str)>) -> Vec<Place> {
    let mut places: Vec<_> = scenarios.map(|(file, name)| Place::new(file, name)).collect();
    loop {
        let mut sharing = BTreeMap::<_, Vec<_>>::new();
        for (index, place) in places.iter().enumerate() {
            // Some file systems ignore case.
            sharing.entry(place.path(place.depth).to_string_lossy().to_lowercase()).or_default().push(index);
        }
        let clashes: Vec<_> = sharing.into_values().filter(|indices| indices.len() > 1).collect();
        if clashes.is_empty() {
            return places;
        }
        for (ordinal, index) in clashes.into_iter().flat_map(|indices| indices.into_iter().enumerate()) {
            let place = &mut places[index];
            if place.depth == place.parts.len() {
                place.parts.insert(0, ordinal.to_string());
            }
            place.depth += 1;
        }
    }
}

impl Place {
    fn new(file: &Path, name: &str) -> Self {
        let file = std::path::absolute(file).unwrap_or_else(|_| file.to_owned()).with_extension("");
        let named = file.components().filter(|part| matches!(part, Component::Normal(_)));
        let mut parts: Vec<_> = named.map(|part| part.as_os_str().to_string_lossy().into_owned()).collect();
        parts.pop_if(|stem| stem == "scenario");
        parts.pop_if(|last| last == name);
        parts.push(name.to_owned());
        Self { parts, depth: 1 }
    }

    fn last(&self, depth: usize) -> impl Iterator<Item = &str> {
        self.parts[self.parts.len() - depth..].iter().map(String::as_str)
    }

    fn path(&self, depth: usize) -> PathBuf {
        self.last(depth).map(file_safe).collect()
    }

    pub(super) fn name(&self, variant: Option<&str>) -> String {
        self.last(self.depth).chain(variant).collect::<Vec<_>>().join("/")
    }

    pub(super) fn folder(&self, variant: Option<&str>) -> PathBuf {
        self.last(self.depth).chain(variant).map(file_safe).collect()
    }

    /// Its baseline within a folder. One that was saved among more scenarios may have a longer path.
    pub(super) fn baseline_in(&self, folder: &Path) -> PathBuf {
        let file = |depth| self.path(depth).with_added_extension("json");
        let mut longer = (self.depth + 1..=self.parts.len()).rev().map(file);
        longer.find(|file| folder.join(file).exists()).unwrap_or_else(|| file(self.depth))
    }
}

/// A name that stays one visible part of a path. One that had to be changed ends in a digest, to stay its own.
fn file_safe(name: &str) -> String {
    let is_safe = |(at, c): (usize, char)| c.is_alphanumeric() || matches!(c, '-' | '_') || (c == '.' && at > 0);
    let safe: String = name.char_indices().take(LONGEST).map(|c| if is_safe(c) { c.1 } else { '_' }).collect();
    if safe == name && !name.is_empty() {
        return safe;
    }
    format!("{safe}-{:06x}", replicast_model::Stream::new(0).named(name).bits(0) >> 40)
}
