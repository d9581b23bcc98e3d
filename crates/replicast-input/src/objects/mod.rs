//! Kubernetes objects, from trees to the model's types. Everything here is a pure function of its arguments.
#![allow(dead_code, unused_imports)]

mod controller_manager;
pub(crate) mod de;
mod field;
mod flags;
mod resources;
mod selector;

pub(crate) use controller_manager::{hpa_flags, release};
pub(crate) use field::Field;
pub(crate) use resources::{PodResources, pod_resources};

/// The candidate that `word` is most likely a misspelling of.
pub(crate) fn suggestion<'a>(word: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let word = word.to_lowercase();
    let likeness = |candidate: &str| {
        let candidate = candidate.to_lowercase();
        let begun = word.len() >= 3 && (candidate.starts_with(&word) || word.starts_with(&candidate));
        strsim::normalized_damerau_levenshtein(&word, &candidate).max(if begun { 0.6 } else { 0.0 })
    };
    let scored = candidates.into_iter().map(|candidate| (likeness(candidate), candidate));
    scored.filter(|(score, _)| *score >= 0.6).min_by(|a, b| b.0.total_cmp(&a.0)).map(|(_, candidate)| candidate)
}
