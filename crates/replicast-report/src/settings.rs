//! Settings as people read them, and as a shell takes them.

use replicast_input::Setting;
use serde_json::Value;

/// The longest value that a table or an axis shows whole.
const WIDEST: usize = 60;

/// Paths and their values, as JSON.
pub(crate) fn settings_json(settings: &[Setting]) -> Value {
    settings.iter().map(|setting| (setting.path.clone(), setting.value.clone())).collect()
}

/// A value as it would be typed: text bare, and anything else as JSON.
pub(crate) fn typed(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}

/// A value in few characters.
pub(crate) fn brief(value: &Value) -> String {
    let text = match value {
        Value::Null => "unset".to_owned(),
        Value::Object(_) | Value::Array(_) => value.to_string().replace('"', "").replace(':', ": ").replace(',', ", "),
        scalar => typed(scalar),
    };
    match text.char_indices().nth(WIDEST) {
        Some((end, _)) => format!("{}...", &text[..end]),
        None => text,
    }
}

/// For each path, the shortest end of it that no other has.
pub(crate) fn short_names(paths: &[&str]) -> Vec<String> {
    let name = |path: &&str| {
        let mut ends = path.rmatch_indices(['.', ':']).map(|(at, _)| &path[at + 1..]);
        let is_own = |end: &&str| {
            let whole_keys = end.matches('[').count() == end.matches(']').count();
            whole_keys && end.len() > 6 && paths.iter().filter(|other| other.ends_with(*end)).count() == 1
        };
        ends.find(is_own).unwrap_or(path).to_owned()
    };
    paths.iter().map(name).collect()
}

/// A word that a POSIX shell takes as it is.
pub(crate) fn shell_word(word: &str) -> String {
    let plain = !word.is_empty() && word.chars().all(|c| c.is_ascii_alphanumeric() || "-_./:=,+@%".contains(c));
    if plain { word.to_owned() } else { format!("'{}'", word.replace('\'', r"'\''")) }
}

/// The `--set` options that repeat some settings, one a line.
pub(crate) fn set_options(settings: &[Setting]) -> String {
    let options: Vec<_> =
        settings.iter().map(|setting| format!("--set {}", shell_word(&setting.to_string()))).collect();
    options.join(" \\\n")
}
