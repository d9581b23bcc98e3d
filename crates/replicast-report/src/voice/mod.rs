//! The words for what the controllers decided. Every command says the same thing in the same way.
//!
//! The strings here hold users' names as they are: whatever prints them escapes them for its medium.

mod clock;
mod cluster;
mod decision;
mod events;
mod metric;
mod quantity;

pub use clock::moment;
pub use decision::{binding_name, decision_line};
pub use events::{EventWords, cluster_events, sync_events, workload_events};
pub use quantity::amount;

/// `1 pod`, `3 pods`.
fn count(number: impl Into<i64>, noun: &str) -> String {
    let number = number.into();
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// `a`, `a and b`, `a, b and c`; of a long list, the first few and how many more.
fn list<S: AsRef<str>>(items: impl IntoIterator<Item = S>) -> String {
    const SHOWN: usize = 6;
    let mut items = items.into_iter();
    let mut shown: Vec<String> = items.by_ref().take(SHOWN).map(|item| item.as_ref().to_owned()).collect();
    shown.extend(Some(items.count()).filter(|more| *more > 0).map(|more| format!("{more} more")));
    match shown.split_last() {
        Some((last, rest)) if !rest.is_empty() => format!("{} and {last}", rest.join(", ")),
        _ => shown.concat(),
    }
}
