//! Settings describe themselves once, as a JSON Schema derived from their type. Range checks, the editor's forms and
//! the published schema all read that description.
//!
//! Beside the standard keywords a field may have `x-for` (the values of the switch that it applies to),
//! `x-soft` (a slider's range, where narrower than what is accepted), `x-unit`, `x-unset` (what no value means)
//! and `x-hidden` (no widget). A struct's `x-switch` names the field that chooses its method.

mod names;
mod patch;

pub use names::{free_name, position, sentence, title, unused_name, word};
pub use patch::Patch;

use anyhow::{Result, bail, ensure};
use parking_lot::Mutex;
use schemars::{JsonSchema, generate::SchemaSettings};
use serde::{Serialize, de::DeserializeOwned};
use serde_json::{Map, Value};
use std::sync::LazyLock;
use std::{any::TypeId, collections::HashMap};

pub trait Described: JsonSchema + Serialize + DeserializeOwned + 'static {}
impl<T: JsonSchema + Serialize + DeserializeOwned + 'static> Described for T {}

/// The schema of `T`, with no references.
pub fn of<T: JsonSchema + 'static>() -> &'static Value {
    static KNOWN: LazyLock<Mutex<HashMap<TypeId, &'static Value>>> = LazyLock::new(Mutex::default);
    KNOWN.lock().entry(TypeId::of::<T>()).or_insert_with(|| {
        let settings = SchemaSettings::default().with(|settings| settings.inline_subschemas = true);
        Box::leak(Box::new(settings.into_generator().into_root_schema_for::<T>().to_value()))
    })
}

/// Fails if a number, a text or a list in `settings` is outside the range that its field declares.
pub fn check<T: Described>(settings: &T) -> Result<()> {
    check_value("", &serde_json::to_value(settings)?, of::<T>())
}

pub fn check_value(name: &str, value: &Value, schema: &Value) -> Result<()> {
    let limits =
        |low: &str, high: &str| (schema[low].as_f64().unwrap_or(f64::MIN), schema[high].as_f64().unwrap_or(f64::MAX));
    let count = |count: usize, (low, high): (f64, f64), unit: &str| {
        ensure!(count as f64 >= low, "`{name}` needs at least {low} {unit}, and has {count}");
        ensure!(count as f64 <= high, "`{name}` may have at most {high} {unit}, and has {count}");
        Ok(())
    };
    match value {
        Value::Number(number) => match (number.as_f64().unwrap_or_default(), limits("minimum", "maximum")) {
            (found, (low, _)) if found < low => bail!("`{name}` must be at least {low}, not {number}"),
            (found, _) if schema["exclusiveMinimum"].as_f64().is_some_and(|low| found <= low) => {
                bail!("`{name}` must be more than {}, not {number}", schema["exclusiveMinimum"])
            }
            (found, (_, high)) if found > high => bail!("`{name}` must be at most {high}, not {number}"),
            _ => Ok(()),
        },
        Value::String(text) => count(text.chars().count(), limits("minLength", "maxLength"), "characters"),
        Value::Array(items) => {
            count(items.len(), limits("minItems", "maxItems"), "items")?;
            items.iter().try_for_each(|item| check_value(name, item, &schema["items"]))
        }
        Value::Object(fields) => {
            for required in schema["required"].as_array().into_iter().flatten().filter_map(Value::as_str) {
                ensure!(fields.contains_key(required), "missing field `{required}`");
            }
            fields.iter().try_for_each(|(name, value)| check_value(name, value, &schema["properties"][name]))
        }
        _ => Ok(()),
    }
}

/// Removes the fields that are at their defaults. In a patch, a default value means something and stays.
pub fn drop_defaults(value: &mut Value, schema: &Value) {
    let is_required = |name: &str| schema["required"].as_array().is_some_and(|names| names.contains(&name.into()));
    if let Some(fields) = value.as_object_mut()
        && schema["x-patch"] != true
    {
        fields.retain(|name, value| is_required(name) || *value != schema["properties"][name]["default"]);
    }
}

/// Whether the method that `fields` choose uses the one called `name`.
pub fn applies(name: &str, fields: &Map<String, Value>, schema: &Value) -> bool {
    let method = schema["x-switch"].as_str().and_then(|switch| fields.get(switch));
    schema["properties"][name]["x-for"].as_array().zip(method).is_none_or(|(users, method)| users.contains(method))
}

/// A note for each field that is not at its default, but that the chosen method does not use.
pub fn idle_fields<T: Described + Default>(settings: &T) -> Vec<String> {
    let (fields, schema) = (fields_of(settings), of::<T>());
    let method = schema["x-switch"].as_str().and_then(|switch| fields.get(switch)?.as_str()).unwrap_or_default();
    let set = Patch::of(settings).fields.into_iter().map(|(name, _)| name);
    set.filter(|name| !applies(name, &fields, schema))
        .map(|name| format!("`{name}` has no effect on `{method}`"))
        .collect()
}

fn fields_of(settings: &impl Serialize) -> Map<String, Value> {
    match serde_json::to_value(settings) {
        Ok(Value::Object(fields)) => fields,
        _ => Map::new(),
    }
}

/// Declares a struct of settings: each field with its type and default, unknown fields refused.
#[macro_export]
macro_rules! settings {
    ($(#[$meta:meta])* pub struct $name:ident { $($(#[$about:meta])* $field:ident: $kind:ty = $default:expr,)* }) => {
        #[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
        #[serde(default, deny_unknown_fields)]
        $(#[$meta])*
        pub struct $name { $($(#[$about])* pub $field: $kind,)* }

        impl Default for $name {
            fn default() -> Self {
                Self { $($field: $default,)* }
            }
        }
    };
}

/// Declares a choice between words. The first is the default.
#[macro_export]
macro_rules! choice {
    ($(#[$meta:meta])* pub enum $name:ident {
        $(#[$first_about:meta])* $first:ident, $($(#[$about:meta])* $variant:ident,)*
    }) => {
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
        #[derive(serde::Serialize, serde::Deserialize, schemars::JsonSchema, clap::ValueEnum)]
        #[serde(rename_all = "kebab-case")]
        $(#[$meta])*
        pub enum $name { $(#[$first_about])* #[default] $first, $($(#[$about])* $variant,)* }

        impl $name {
            pub const ALL: &[Self] = &[Self::$first, $(Self::$variant,)*];
        }
    };
}

/// The words that a field may be, each with its description. It is empty for a field that is not a choice.
pub fn choices(schema: &Value) -> Vec<(&str, &str)> {
    let is_one_word = schema["const"].is_string();
    let about = if is_one_word { schema["description"].as_str().unwrap_or_default() } else { "" };
    let own = schema["enum"].as_array().into_iter().flatten().chain([&schema["const"]]).filter_map(Value::as_str);
    let nested = ["oneOf", "anyOf"].into_iter().filter_map(|key| schema[key].as_array()).flatten().flat_map(choices);
    own.map(|word| (word, about)).chain(nested).collect()
}
