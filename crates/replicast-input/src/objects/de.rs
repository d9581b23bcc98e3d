//! What [`Field`] reads, for `#[serde(default, deserialize_with = "...")]`.

use replicast_model::{CountOrPercent, Quantity, ResourceList, Selector};
use serde::de::Error;
use serde::{Deserialize, Deserializer};
use serde_json::Value;

use super::Field;
use crate::problem::Problem;

fn with<'de, D: Deserializer<'de>, T>(input: D, read: fn(Field<'_>) -> Result<T, Problem>) -> Result<T, D::Error> {
    read(Field::root(&Value::deserialize(input)?)).map_err(|problem| D::Error::custom(problem.message))
}

/// `null` is the default.
pub(crate) fn nullable<'de, D: Deserializer<'de>, T: Deserialize<'de> + Default>(input: D) -> Result<T, D::Error> {
    Ok(Option::deserialize(input)?.unwrap_or_default())
}

/// A quantity, as text or a number.
pub(crate) fn quantity<'de, D: Deserializer<'de>>(input: D) -> Result<Option<Quantity>, D::Error> {
    with(input, |field| field.quantity())
}

/// A count or a percentage.
pub(crate) fn count_or_percent<'de, D: Deserializer<'de>>(input: D) -> Result<Option<CountOrPercent>, D::Error> {
    with(input, |field| field.count_or_percent())
}

/// A `LabelSelector`.
pub(crate) fn selector<'de, D: Deserializer<'de>>(input: D) -> Result<Option<Selector>, D::Error> {
    with(input, |field| field.label_selector())
}

/// A `ResourceList`.
pub(crate) fn resources<'de, D: Deserializer<'de>>(input: D) -> Result<ResourceList, D::Error> {
    with(input, |field| field.resources())
}
