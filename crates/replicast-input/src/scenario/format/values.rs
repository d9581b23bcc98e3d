//! The small values of a scenario, and the shapes that hold them.

use std::borrow::Cow;
use std::fmt;
use std::marker::PhantomData;

use replicast_model::{Duration, Quantity, Time};
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::de::value::{MapAccessDeserializer, SeqAccessDeserializer};
use serde::de::{Deserialize, Deserializer, Error, MapAccess, SeqAccess, Visitor};
use serde_json::Value;

use crate::trace::parse_timestamp;

/// A type that is read from one scalar's text.
macro_rules! scalar {
    ($(#[$doc:meta])* $name:ident($inner:ty), $expected:literal, $types:tt, $parse:expr) => {
        $(#[$doc])*
        #[derive(Clone, Debug)]
        pub(crate) struct $name(pub(crate) $inner);

        impl<'de> Deserialize<'de> for $name {
            fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
                let parse: fn(&str) -> Option<$inner> = $parse;
                let text = match Value::deserialize(input)? {
                    Value::String(text) => text,
                    scalar @ (Value::Number(_) | Value::Bool(_)) => scalar.to_string(),
                    _ => return Err(D::Error::custom(concat!("this must be ", $expected))),
                };
                let wrong = || D::Error::custom(format!(concat!("`{}` is not ", $expected), text));
                parse(text.trim()).map(Self).ok_or_else(wrong)
            }
        }

        impl JsonSchema for $name {
            fn schema_name() -> Cow<'static, str> {
                stringify!($name).into()
            }

            fn json_schema(_: &mut SchemaGenerator) -> Schema {
                json_schema!({"type": $types, "description": $expected})
            }
        }
    };
}

fn amount(text: &str) -> Option<f64> {
    let number = text.parse().ok().or_else(|| Some(text.parse::<Quantity>().ok()?.to_f64()));
    number.filter(|number| (0.0..=1e18).contains(number))
}

fn span(text: &str) -> Option<Duration> {
    text.parse().ok().filter(|duration| *duration >= Duration::ZERO)
}

scalar!(
    #[derive(Default)]
    Text(String),
    "a name or other text",
    ["string", "number", "boolean"],
    |text| Some(text.to_owned())
);
scalar!(Amount(f64), "a number or quantity of 0 or more, like 2, 0.5, 500m, 4k or 1.5Gi", ["number", "string"], amount);
scalar!(Count(u32), "a whole number of 0 or more", ["integer"], |text| text.trim_end_matches(".0").parse().ok());
scalar!(Span(Duration), "a duration of 0 or more with its unit, like 90s, 1h30m or 7d", ["string", "integer"], span);
scalar!(Offset(Duration), "a duration with its unit, like 90s or -2h", ["string", "integer"], |text| text.parse().ok());
scalar!(Period(Duration), "a duration of at least 1s with its unit, like 15s, 1h30m or 7d", ["string"], |text| {
    span(text).filter(|period| *period >= Duration::from_secs(1))
});
scalar!(Share(f64), "a share from 0 to 100%, like 5% or 0.05", ["string", "number"], |text| {
    let share = text.strip_suffix('%').map_or(text.parse().ok(), |percent| Some(amount(percent.trim())? / 100.0));
    share.filter(|share| (0.0..=1.0).contains(share))
});
scalar!(
    /// In milliseconds since the Unix epoch.
    Date(Time), "a timestamp like 2026-11-27T00:00:00Z", ["string"], parse_timestamp
);
scalar!(
    Moment(When),
    "a time from the start like 5m, or a timestamp like 2026-11-27T09:00:00Z",
    ["string", "integer"],
    |text| {
        span(text)
            .map(When::After)
            .or_else(|| parse_timestamp(text).filter(|_| text.contains(['-', '/'])).map(When::On))
    }
);
scalar!(Repeat(Cycle), "true, false, or the length of a round like 25m", ["boolean", "string"], |text| match text {
    "true" => Some(Cycle::Whole),
    "false" => Some(Cycle::Once),
    _ => span(text).filter(|period| *period >= Duration::from_secs(1)).map(Cycle::Every),
});

impl Span {
    pub(crate) fn or_zero(stated: &Option<Self>) -> Duration {
        stated.as_ref().map_or(Duration::ZERO, |span| span.0)
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum When {
    After(Duration),
    On(Time),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Cycle {
    Once,
    Whole,
    Every(Duration),
}

/// A short form that is a scalar, or a long form that is a map or list. Unlike `#[serde(untagged)]`, it keeps the
/// place and the words of an error inside.
#[derive(Debug, JsonSchema)]
#[schemars(untagged, inline)]
pub(crate) enum Either<S, L> {
    Short(S),
    Long(L),
}

macro_rules! short_forms {
    ($($method:ident: $type:ty),*) => {$(
        fn $method<E: Error>(self, value: $type) -> Result<Self::Value, E> {
            S::deserialize(Value::from(value)).map(Either::Short).map_err(E::custom)
        }
    )*};
}

impl<'de, S: Deserialize<'de>, L: Deserialize<'de>> Deserialize<'de> for Either<S, L> {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        struct Forms<S, L>(PhantomData<(S, L)>);

        impl<'de, S: Deserialize<'de>, L: Deserialize<'de>> Visitor<'de> for Forms<S, L> {
            type Value = Either<S, L>;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("a value")
            }

            short_forms!(visit_bool: bool, visit_i64: i64, visit_u64: u64, visit_f64: f64, visit_str: &str);

            fn visit_seq<A: SeqAccess<'de>>(self, items: A) -> Result<Self::Value, A::Error> {
                L::deserialize(SeqAccessDeserializer::new(items)).map(Either::Long)
            }

            fn visit_map<A: MapAccess<'de>>(self, entries: A) -> Result<Self::Value, A::Error> {
                L::deserialize(MapAccessDeserializer::new(entries)).map(Either::Long)
            }
        }

        input.deserialize_any(Forms(PhantomData))
    }
}

/// Values by name, in the order in which they are written. A key with nothing under it is an empty map.
#[derive(Debug)]
pub(crate) struct Named<T>(pub(crate) Vec<(String, T)>);

impl<T> Default for Named<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<T> Named<T> {
    pub(crate) fn get(&self, name: &str) -> Option<&T> {
        self.iter().find(|(key, _)| *key == name).map(|(_, value)| value)
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = (&str, &T)> {
        self.0.iter().map(|(name, value)| (name.as_str(), value))
    }

    pub(crate) fn names(&self) -> impl Iterator<Item = &str> {
        self.iter().map(|(name, _)| name)
    }
}

impl<'de, T: Deserialize<'de> + Default> Deserialize<'de> for Named<T> {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        struct Entries<T>(PhantomData<T>);

        impl<'de, T: Deserialize<'de> + Default> Visitor<'de> for Entries<T> {
            type Value = Named<T>;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("a map by name, with no dash before the names")
            }

            fn visit_unit<E>(self) -> Result<Self::Value, E> {
                Ok(Named::default())
            }

            fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<Self::Value, A::Error> {
                let mut named = Vec::new();
                while let Some((name, value)) = entries.next_entry::<String, Option<T>>()? {
                    named.push((name, value.unwrap_or_default()));
                }
                Ok(Named(named))
            }
        }

        input.deserialize_any(Entries(PhantomData))
    }
}

impl<T: JsonSchema> JsonSchema for Named<T> {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> Cow<'static, str> {
        format!("Named{}", T::schema_name()).into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        json_schema!({"type": ["object", "null"], "additionalProperties": generator.subschema_for::<Option<T>>()})
    }
}

/// A list, whose brackets may be left out if it has one item.
#[derive(Debug)]
pub(crate) struct List<T>(pub(crate) Vec<T>);

impl<T> Default for List<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for List<T> {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        let items = match Value::deserialize(input)? {
            Value::Null => Vec::new(),
            Value::Array(items) => items,
            one => vec![one],
        };
        items.into_iter().map(|item| T::deserialize(item).map_err(D::Error::custom)).collect::<Result<_, _>>().map(Self)
    }
}

impl<T: JsonSchema> JsonSchema for List<T> {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> Cow<'static, str> {
        format!("List{}", T::schema_name()).into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        let item = generator.subschema_for::<T>();
        json_schema!({"anyOf": [{"type": ["array", "null"], "items": item}, item]})
    }
}
