//! OpenShift Templates, processed with their parameters' default values as `oc process` does.

use std::collections::BTreeMap;

use serde_json::Value;

/// Puts the parameters' values into its `objects`.
pub(super) fn process(template: &mut Value) {
    let value_of = |parameter: &Value| {
        let name = parameter["name"].as_str()?;
        let value = match &parameter["value"] {
            Value::String(text) => text.clone(),
            // It would be asked for or generated. Left as it is written, it keeps references between the objects whole.
            Value::Null if parameter["required"] == true || !parameter["generate"].is_null() => return None,
            Value::Null => String::new(),
            other => other.to_string(),
        };
        Some((name.to_owned(), value))
    };
    let parameters = template["parameters"].as_array().into_iter().flatten().filter_map(value_of).collect();
    if let Some(objects) = template.get_mut("objects") {
        substitute(objects, &parameters);
    }
}

fn substitute(tree: &mut Value, parameters: &BTreeMap<String, String>) {
    match tree {
        Value::Array(items) => items.iter_mut().for_each(|item| substitute(item, parameters)),
        Value::Object(fields) => fields.values_mut().for_each(|field| substitute(field, parameters)),
        Value::String(text) if text.contains("${") => {
            let whole = |open, close| parameters.get(text.strip_prefix(open)?.strip_suffix(close)?);
            *tree = match whole("${{", "}}") {
                Some(value) => serde_json::from_str(value).unwrap_or_else(|_| value.as_str().into()),
                None => interpolate(text, parameters).into(),
            };
        }
        _ => {}
    }
}

fn interpolate(text: &str, parameters: &BTreeMap<String, String>) -> String {
    let mut parts = text.split("${");
    let mut result = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        match part.split_once('}').and_then(|(name, rest)| Some((parameters.get(name)?, rest))) {
            Some((value, rest)) => result.extend([value, rest]),
            None => result.extend(["${", part]),
        }
    }
    result
}
