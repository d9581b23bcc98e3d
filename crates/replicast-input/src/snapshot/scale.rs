//! The scale subresource of an HPA's target.

use replicast_model::{Operator, Requirement, Selector};

use crate::objects::Field;
use crate::problem::Problem;

/// What a `Scale`, or a workload that stands in for one, says.
#[derive(Clone, Debug, Default)]
pub(super) struct Scale {
    pub(super) spec_replicas: Option<i32>,
    pub(super) status_replicas: Option<i32>,
    pub(super) ready_replicas: Option<u32>,
    pub(super) selector: Option<Selector>,
}

impl Scale {
    /// Reads a `Scale`, in which a count of 0 is left out.
    pub(super) fn read(scale: Field<'_>) -> Result<Self, Problem> {
        let selector = scale.get("status").get("selector");
        let parse = |text| parse_selector(text).ok_or_else(|| selector.must("be like app=web,tier in (a,b)"));
        Ok(Self {
            spec_replicas: Some(count(scale.get("spec").get("replicas"))?.unwrap_or(0)),
            status_replicas: Some(count(scale.get("status").get("replicas"))?.unwrap_or(0)),
            ready_replicas: None,
            selector: selector.text()?.map(parse).transpose()?,
        })
    }
}

/// A number of pods.
pub(super) fn count(field: Field<'_>) -> Result<Option<i32>, Problem> {
    Ok(field.count()?.map(u32::cast_signed))
}

/// A selector as `labels.Selector` prints it.
fn parse_selector(text: &str) -> Option<Selector> {
    let mut in_set = false;
    let terms = text.split(|c| {
        in_set = (in_set || c == '(') && c != ')';
        c == ',' && !in_set
    });
    terms.map(|term| requirement(term.trim())).collect::<Option<_>>().map(Selector)
}

fn requirement(term: &str) -> Option<Requirement> {
    const SIGNS: [(&str, Operator); 5] = [
        (" notin ", Operator::NotIn),
        (" in ", Operator::In),
        ("!=", Operator::NotIn),
        ("==", Operator::In),
        ("=", Operator::In),
    ];
    let compared = SIGNS.iter().find_map(|(sign, operator)| {
        let (key, values) = term.split_once(sign)?;
        let values = values.trim().trim_matches(['(', ')']).split(',');
        Some((key.trim(), *operator, values.map(|value| value.trim().to_owned()).collect()))
    });
    let (key, operator, values) = compared.unwrap_or_else(|| match term.strip_prefix('!') {
        Some(key) => (key, Operator::DoesNotExist, Vec::new()),
        None => (term, Operator::Exists, Vec::new()),
    });
    (!key.is_empty() && !key.contains([' ', '(', ')'])).then(|| Requirement { key: key.to_owned(), operator, values })
}
