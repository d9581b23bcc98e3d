//! Label selectors and their requirements.

use replicast_model::{Operator, Requirement, Selector};

use super::field::{Field, Read};
use crate::problem::Problem;

const OPERATORS: [(&str, Operator); 6] = [
    ("In", Operator::In),
    ("NotIn", Operator::NotIn),
    ("Exists", Operator::Exists),
    ("DoesNotExist", Operator::DoesNotExist),
    ("Gt", Operator::Gt),
    ("Lt", Operator::Lt),
];

impl Field<'_> {
    /// A `LabelSelector`.
    pub(crate) fn label_selector(self) -> Read<Selector> {
        let mut selector = self.get("matchLabels").map_selector()?;
        for expression in self.get("matchExpressions").items()? {
            selector.0.push(requirement(expression, "key", &OPERATORS[..4])?);
        }
        if let Some(stray) = self.entries()?.find(|field| !matches!(field.name(), "matchLabels" | "matchExpressions")) {
            return Err(stray
                .problem(format!("a selector has no field `{}`", stray.name()))
                .help("put labels under `matchLabels`"));
        }
        Ok(self.is_set().then_some(selector))
    }

    /// A selector that is a plain map of labels.
    pub(crate) fn map_selector(self) -> Result<Selector, Problem> {
        Ok(Selector::matching(&self.labels()?))
    }

    /// A requirement that may use any operator, with its key in the field `key`.
    pub(super) fn requirement(self, key: &'static str) -> Result<Requirement, Problem> {
        requirement(self, key, &OPERATORS)
    }
}

/// `ValidateLabelSelectorRequirement`, `ValidateNodeSelectorRequirement`.
fn requirement(field: Field<'_>, key: &'static str, operators: &[(&str, Operator)]) -> Result<Requirement, Problem> {
    let operator = field.get("operator").required(|operator| operator.one_of(operators))?;
    let values = field.get("values").each(Field::string)?;
    let fault = match (operator, values.as_slice()) {
        (Operator::In | Operator::NotIn, []) => Some("have an item with the operators In and NotIn"),
        (Operator::Exists | Operator::DoesNotExist, [_, ..]) => Some("be empty with Exists and DoesNotExist"),
        (Operator::Gt | Operator::Lt, [] | [_, _, ..]) => Some("have exactly one item with Gt and Lt"),
        _ => None,
    };
    match fault {
        Some(fault) => Err(field.get("values").must(fault)),
        None => Ok(Requirement { key: field.get(key).required(Field::text)?.to_owned(), operator, values }),
    }
}

/// A selector that nothing matches.
pub(super) fn nothing() -> Selector {
    Selector(vec![Requirement { key: String::new(), operator: Operator::In, values: Vec::new() }])
}
