//! OpenShift Templates, processed with their parameters' default values as `oc process` does.

use std::collections::BTreeMap;

use serde_json::Value;

use crate::limits;

/// Puts the parameters' values into its `objects`. `None` if they would make it grow past the limit.
pub(super) fn process(template: &mut Value) -> Option<()> {
    let room = template.to_string().len().saturating_mul(limits::TEMPLATE_GROWTH).min(limits::MANIFEST_BYTES);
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
    let values = template["parameters"].as_array().into_iter().flatten().filter_map(value_of).collect();
    Parameters { values, room }.substitute(template.get_mut("objects")?)
}

struct Parameters {
    values: BTreeMap<String, String>,
    /// The bytes that may still be put in.
    room: usize,
}

impl Parameters {
    fn substitute(&mut self, tree: &mut Value) -> Option<()> {
        match tree {
            Value::Array(items) => items.iter_mut().try_for_each(|item| self.substitute(item))?,
            Value::Object(fields) => fields.values_mut().try_for_each(|field| self.substitute(field))?,
            Value::String(text) if text.contains("${") => {
                let whole = text.strip_prefix("${{").and_then(|rest| self.values.get(rest.strip_suffix("}}")?));
                *tree = match whole {
                    Some(value) => {
                        self.room = self.room.checked_sub(value.len())?;
                        serde_json::from_str(value).unwrap_or_else(|_| value.as_str().into())
                    }
                    None => self.interpolate(text)?.into(),
                };
            }
            _ => {}
        }
        Some(())
    }

    fn interpolate(&mut self, text: &str) -> Option<String> {
        let mut parts = text.split("${");
        let mut result = parts.next().unwrap_or_default().to_owned();
        for part in parts {
            match part.split_once('}').and_then(|(name, rest)| Some((self.values.get(name)?, rest))) {
                Some((value, rest)) => {
                    self.room = self.room.checked_sub(value.len())?;
                    result.extend([value, rest]);
                }
                None => result.extend(["${", part]),
            }
        }
        Some(result)
    }
}
