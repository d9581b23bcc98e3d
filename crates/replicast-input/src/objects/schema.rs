//! Which fields each kind has, to catch a misspelt one in a manifest or a setting.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use super::Field;
use crate::problem::{Problem, suggest};

/// A type's fields. Each has a type's name, [`OPEN`], or nothing if it is a scalar or a list of scalars.
type Fields = BTreeMap<&'static str, &'static str>;

/// The type of a field whose content is free, or plays no part in scaling.
const OPEN: &str = "*";

static TYPES: LazyLock<BTreeMap<&str, Fields>> = LazyLock::new(|| {
    let mut types: BTreeMap<&str, Fields> = BTreeMap::new();
    let lines = include_str!("fields.txt").lines().filter(|line| !line.starts_with('#'));
    let mut current = "";
    for word in lines.flat_map(str::split_ascii_whitespace) {
        if let Some(name) = word.strip_suffix(':') {
            current = name;
        } else if let Some(base) = word.strip_prefix('+') {
            let inherited = types.get(base).cloned().unwrap_or_default();
            types.entry(current).or_default().extend(inherited);
        } else {
            let plain = word.strip_suffix(OPEN).map_or((word, ""), |name| (name, OPEN));
            types.entry(current).or_default().extend([word.split_once('=').unwrap_or(plain)]);
        }
    }
    types
});

/// The fields at the top of an object. A type named `KIND@VERSION` stands for that version alone.
fn top_fields(kind: &str, api_version: &str) -> Option<&'static Fields> {
    let version = api_version.rsplit('/').next().unwrap_or_default();
    let versioned = TYPES.get(format!("{kind}@{version}").as_str());
    versioned.or_else(|| TYPES.get(kind)).filter(|fields| fields.contains_key("apiVersion"))
}

/// Checks that a kind has a field. `keys` is its path without the list indices. Any path passes for an unknown kind.
pub(crate) fn check_field(kind: &str, api_version: &str, keys: &[&str]) -> Result<(), String> {
    let Some(mut fields) = top_fields(kind, api_version) else { return Ok(()) };
    for (depth, key) in keys.iter().enumerate() {
        let missing = |to: usize| format!("a {kind} of {api_version} has no field `{}`", keys[..=to].join("."));
        match fields.get(key).map(|name| (*name, TYPES.get(name))) {
            None => return Err(format!("{}; {}", missing(depth), suggest(key, fields.keys()))),
            Some((_, Some(inner))) => fields = inner,
            Some((name, None)) if name == OPEN || depth + 1 == keys.len() => break,
            Some(_) => return Err(format!("{}; `{key}` has no parts", missing(depth + 1))),
        }
    }
    Ok(())
}

/// Warns of each field that the object's kind does not have.
pub(super) fn unknown_fields(object: Field<'_>, warnings: &mut Vec<Problem>) {
    let text = |key| object.get(key).as_str().unwrap_or_default();
    if let Some(fields) = top_fields(text("kind"), text("apiVersion")) {
        visit(object, fields, warnings);
    }
}

fn visit(field: Field<'_>, fields: &Fields, warnings: &mut Vec<Problem>) {
    /// More than this are of no use to anyone, and each costs a search of the object.
    const MOST: usize = 20;
    if field.has_items() {
        return field.items().into_iter().flatten().for_each(|item| visit(item, fields, warnings));
    }
    for entry in field.entries().into_iter().flatten() {
        match fields.get(entry.name()).map(|name| TYPES.get(name)) {
            Some(Some(inner)) => visit(entry, inner, warnings),
            None if warnings.len() < MOST => {
                let place =
                    if field.name().is_empty() { "the object".to_owned() } else { format!("`{}`", field.name()) };
                let message = format!("{place} has no field `{}`, so it is ignored", entry.name());
                warnings.push(entry.problem(message).help(suggest(entry.name(), fields.keys())));
            }
            _ => {}
        }
    }
}
