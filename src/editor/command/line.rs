//! A command as a script's line: one flat object, whichever group its `op` is in.

use super::{
    Command, Edit, GridEdit, GroundEdit, LayerEdit, LookEdit, Opening, Output, OutputEdit, Query, Step, Viewing,
};
use crate::base::schema;
use anyhow::Result;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Deserializer, de::Error};
use serde_json::Value;
use std::borrow::Cow;

macro_rules! flattened {
    ($($group:ident => $wrap:expr,)*) => {
        $(impl From<$group> for Command {
            fn from(command: $group) -> Self {
                $wrap(command)
            }
        })*

        impl<'de> Deserialize<'de> for Command {
            fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                let line = Value::deserialize(deserializer)?;
                let op = line["op"].as_str().ok_or_else(|| D::Error::missing_field("op"))?;
                $(if variant(schema::of::<$group>(), op).is_some() {
                    return $group::deserialize(&line).map(Self::from).map_err(D::Error::custom);
                })*
                let ops: Vec<&str> = variants(schema::of::<Self>()).filter_map(op_of).collect();
                Err(D::Error::custom(format!("unknown variant `{op}`, expected one of `{}`", ops.join("`, `"))))
            }
        }

        impl JsonSchema for Command {
            fn schema_name() -> Cow<'static, str> {
                "Command".into()
            }

            fn json_schema(generator: &mut SchemaGenerator) -> Schema {
                let groups = [$($group::json_schema(generator).to_value()),*];
                let all: Vec<&Value> = groups.iter().flat_map(variants).collect();
                json_schema!({ "description": "One line of a script.", "oneOf": all })
            }
        }
    };
}

flattened! {
    Opening => Command::Opening,
    Output => Command::Output,
    Query => Command::Query,
    Step => Command::Step,
    GroundEdit => |edit| Command::Edit(Edit::Ground(edit)),
    GridEdit => |edit| Command::Edit(Edit::Grid(edit)),
    LayerEdit => |edit| Command::Edit(Edit::Layer(edit)),
    LookEdit => |edit| Command::Edit(Edit::Look(edit)),
    OutputEdit => |edit| Command::Edit(Edit::Outputs(edit)),
    Viewing => Command::Viewing,
}

fn variants(group: &Value) -> impl Iterator<Item = &Value> {
    group["oneOf"].as_array().into_iter().flatten()
}

fn op_of(variant: &Value) -> Option<&str> {
    variant["properties"]["op"]["const"].as_str()
}

fn variant<'a>(group: &'a Value, op: &str) -> Option<&'a Value> {
    variants(group).find(|variant| op_of(variant) == Some(op))
}

impl Command {
    /// The schema of the command called `op`.
    pub fn schema_of(op: &str) -> Option<&'static Value> {
        variant(schema::of::<Self>(), op)
    }

    /// Its name in scripts.
    pub fn op(&self) -> String {
        serde_json::to_value(self).ok().and_then(|line| line["op"].as_str().map(str::to_owned)).unwrap_or_default()
    }

    /// Checks its ranges, and returns it as a script's line holds it.
    pub fn checked(&self) -> Result<Value> {
        let mut line = serde_json::to_value(self)?;
        let shape = line["op"].as_str().and_then(Self::schema_of).unwrap_or(&Value::Null);
        schema::check_value("", &line, shape)?;
        schema::drop_defaults(&mut line, shape);
        Ok(line)
    }

    /// A note for each field that is set, but that the chosen method does not use.
    pub fn idle_fields(&self) -> Vec<String> {
        match self {
            Self::Edit(Edit::Ground(GroundEdit::Erode(erode))) => schema::idle_fields(erode),
            Self::Edit(Edit::Ground(GroundEdit::Filter(filter))) => schema::idle_fields(filter),
            Self::Edit(Edit::Ground(GroundEdit::Mask(mask))) => schema::idle_fields(mask),
            _ => Vec::new(),
        }
    }
}
