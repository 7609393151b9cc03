//! A change to some of a struct's settings.

use super::{Described, check_value, fields_of, of};
use anyhow::Result;
use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use std::{borrow::Cow, marker::PhantomData};

/// New values for some fields of a `T`. What is left out stays.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(transparent)]
pub struct Patch<T> {
    pub(super) fields: Map<String, Value>,
    #[serde(skip)]
    of: PhantomData<T>,
}

impl<T: Described> Patch<T> {
    /// What turns `old` into `new`. The `name`, if there is one, is always kept, to say which is meant.
    pub fn between(old: &T, new: &T) -> Self {
        let (old, mut fields) = (fields_of(old), fields_of(new));
        fields.retain(|key, value| key == "name" || old.get(key) != Some(value));
        Self { fields, of: PhantomData }
    }

    /// The fields of `settings` that are not at their defaults.
    pub fn of(settings: &T) -> Self
    where
        T: Default,
    {
        Self::between(&T::default(), settings)
    }

    /// Every field of `settings`.
    pub fn whole(settings: &T) -> Self {
        Self { fields: fields_of(settings), of: PhantomData }
    }

    /// `old` with this patch's values, checked.
    pub fn onto(&self, old: &T) -> Result<T> {
        let mut fields = fields_of(old);
        fields.extend(self.fields.clone());
        let value = Value::Object(fields);
        check_value("", &value, of::<T>())?;
        Ok(serde_json::from_value(value)?)
    }

    pub fn name(&self) -> Result<&str> {
        self.fields.get("name").and_then(Value::as_str).ok_or_else(|| anyhow::anyhow!("missing field `name`"))
    }

    pub fn switches_on(&self, field: &str) -> bool {
        self.fields.get(field) == Some(&Value::Bool(true))
    }

    pub fn sets(&self, field: &str) -> bool {
        debug_assert!(super::of::<T>()["properties"].get(field).is_some(), "there is no field `{field}`");
        self.fields.contains_key(field)
    }
}

impl<'de, T: Described> Deserialize<'de> for Patch<T> {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let fields = Map::deserialize(deserializer)?;
        // Every field of `T` has a default, so this fails only on an unknown name or a wrong type.
        T::deserialize(&fields).map_err(serde::de::Error::custom)?;
        Ok(Self { fields, of: PhantomData })
    }
}

impl<T: JsonSchema> JsonSchema for Patch<T> {
    fn schema_name() -> Cow<'static, str> {
        T::schema_name()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        let mut schema = T::json_schema(generator);
        schema.insert("x-patch".into(), true.into());
        if let Some(Value::Array(required)) = schema.get_mut("required") {
            required.retain(|field| field == "name");
        }
        schema
    }
}
