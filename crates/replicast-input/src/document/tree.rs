//! Builds a tree while leaving out what makes a dump large and never bears on scaling.

use std::fmt;

use serde::de::{Deserialize, Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde_json::Value;

use crate::objects::Role;

const SKIPPED: [&str; 2] = ["managedFields", "kubectl.kubernetes.io/last-applied-configuration"];

/// Kinds that a dump holds many of for each workload.
const OWNED: [&str; 3] = ["Pod", "ReplicaSet", "ReplicationController"];

/// A tree without the API server's bookkeeping and, unless `LIVE`, without the insides of what a workload owns.
pub(super) struct Pruned<const LIVE: bool>(pub(super) Value);

impl<'de, const LIVE: bool> Deserialize<'de> for Pruned<LIVE> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Builder::<LIVE>).map(Self)
    }
}

struct Builder<const LIVE: bool>;

/// Whether the fields read so far are those of an object that its owner stands for.
fn is_owned(fields: &[(String, Value)]) -> bool {
    fields.iter().any(|(key, value)| key == "kind" && OWNED.iter().any(|kind| value == kind))
        && Role::of(&fields.iter().cloned().collect()) == Role::Other
}

macro_rules! scalars {
    ($($method:ident: $type:ty),*) => {$(
        fn $method<E>(self, value: $type) -> Result<Value, E> {
            Ok(value.into())
        }
    )*};
}

impl<'de, const LIVE: bool> Visitor<'de> for Builder<LIVE> {
    type Value = Value;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a value that JSON can hold")
    }

    scalars!(visit_bool: bool, visit_i64: i64, visit_u64: u64, visit_f64: f64, visit_str: &str, visit_string: String);

    fn visit_unit<E>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_none<E>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Value, A::Error> {
        let mut list = Vec::new();
        while let Some(Pruned::<LIVE>(item)) = items.next_element()? {
            list.push(item);
        }
        list.shrink_to_fit();
        Ok(Value::Array(list))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<Value, A::Error> {
        let mut kept = smallvec::SmallVec::<[(String, Value); 8]>::new();
        let mut owned = false;
        while let Some(key) = entries.next_key::<String>()? {
            owned = owned || (!LIVE && key == "spec" && is_owned(&kept));
            if SKIPPED.contains(&key.as_str()) || (owned && matches!(key.as_str(), "spec" | "status")) {
                entries.next_value::<IgnoredAny>()?;
            } else {
                kept.push((key, entries.next_value::<Pruned<LIVE>>()?.0));
            }
        }
        let mut map = serde_json::Map::with_capacity(kept.len());
        for (key, value) in kept {
            map.insert(key, value);
        }
        Ok(Value::Object(map))
    }
}
