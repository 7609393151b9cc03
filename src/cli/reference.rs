//! The manual's page of commands, written from their schema.

use crate::base::schema::{self, choices};
use crate::editor::Command;
use serde_json::Value;

const OPENING: &str = "# Command reference

Each is one line of [a script](scripts.md), with its name as `op`. Fields in bold are required. Lengths are metres and
angles are degrees. `orogen schema --markdown` writes this page.
";

/// A command, or an object that is a field of one.
struct Section<'a> {
    name: &'a str,
    shape: &'a Value,
}

pub fn markdown() -> String {
    let shapes = schema::of::<Command>()["oneOf"].as_array().into_iter().flatten();
    let mut sections: Vec<Section> =
        shapes.map(|shape| Section { name: text(&shape["properties"]["op"]["const"]), shape }).collect();
    let commands = sections.len();
    let mut next = 0;
    while let Some(shape) = sections.get(next).map(|section| section.shape) {
        for (name, field) in fields(shape) {
            if let Some(shape) = object_in(field)
                && section_for(shape, &sections).is_none()
            {
                sections.push(Section { name, shape });
            }
        }
        next += 1;
    }
    let index: Vec<String> = sections[..commands].iter().map(|section| link(section.name)).collect();
    let mut page = format!("{OPENING}\n{}\n\n## Commands\n", index.join(",\n"));
    for (place, section) in sections.iter().enumerate() {
        if place == commands {
            page += "\n## Objects within commands\n";
        }
        page += &describe(section, &sections);
    }
    page.trim_end().into()
}

fn describe(Section { name, shape }: &Section, sections: &[Section]) -> String {
    let mut page = format!("\n### `{name}`\n\n{}\n", text(&shape["description"]).replace('\n', " "));
    let rows: Vec<String> = fields(shape).map(|(name, field)| row(name, field, shape, sections)).collect();
    match section_for(shape, sections) {
        _ if rows.is_empty() => {}
        Some(first) if first != *name && rows.len() > 2 => {
            page += &format!("\nIt has the fields of {}.\n", link(first))
        }
        _ => page += &format!("\n| Field | Values | Default | Meaning |\n|---|---|---|---|\n{}", rows.concat()),
    }
    page
}

fn row(name: &str, field: &Value, owner: &Value, sections: &[Section]) -> String {
    let is_required = owner["required"].as_array().is_some_and(|names| names.contains(&name.into()));
    let name = if is_required { format!("**`{name}`**") } else { format!("`{name}`") };
    let default = match &field["default"] {
        _ if is_required => String::new(),
        Value::Null => text(&field["x-unset"]).into(),
        Value::Array(items) if items.iter().any(Value::is_object) => String::new(),
        value => format!("`{}`", value.to_string().replace('"', "")),
    };
    let mut meaning = vec![text(&field["description"]).to_owned()];
    if let Some(users) = field["x-for"].as_array() {
        meaning.push(format!("For {}.", words(users.iter().map(text))));
    }
    let explained = choices(field).into_iter().filter(|(_, about)| !about.is_empty());
    meaning.extend(explained.map(|(word, about)| format!("`{word}`: {about}")));
    meaning.retain(|line| !line.is_empty());
    let meaning = meaning.join("<br>").replace('\n', " ").replace('|', "\\|");
    format!("| {name} | {} | {default} | {meaning} |\n", values(field, sections))
}

fn values(field: &Value, sections: &[Section]) -> String {
    let choices = choices(field);
    if !choices.is_empty() {
        return words(choices.into_iter().map(|(word, _)| word));
    }
    if let Some(alternatives) = field["anyOf"].as_array() {
        let named: Vec<String> =
            alternatives.iter().map(|shape| values(shape, sections)).filter(|name| !name.is_empty()).collect();
        return named.join(", or ");
    }
    match field["type"].as_str().unwrap_or_else(|| text(&field["type"][0])) {
        "boolean" => "true or false".into(),
        "string" => "text".into(),
        "integer" => format!("whole number{}", range(&field["minimum"], &field["maximum"])),
        "number" => format!("number{}", range(&field["minimum"], &field["maximum"])),
        "object" => section_for(field, sections).map(link).unwrap_or_default(),
        "array" => {
            let count = match (&field["minItems"], &field["maxItems"]) {
                (least, most) if least.is_number() && least == most => format!(" of {most}"),
                (least, most) => range(least, most),
            };
            format!("list{count}: {}", values(&field["items"], sections))
        }
        _ => String::new(),
    }
}

fn range(low: &Value, high: &Value) -> String {
    let short = |number: f64| {
        if number == 0.0 || (1e-3..1e6).contains(&number.abs()) { number.to_string() } else { format!("{number:e}") }
    };
    match (low.as_f64().map(short), high.as_f64().map(short)) {
        (Some(low), Some(high)) => format!(" ({low} to {high})"),
        (Some(low), None) => format!(" (from {low})"),
        (None, Some(high)) => format!(" (up to {high})"),
        (None, None) => String::new(),
    }
}

fn fields(shape: &Value) -> impl Iterator<Item = (&str, &Value)> {
    let all = shape["properties"].as_object().into_iter().flatten();
    all.map(|(name, field)| (name.as_str(), field)).filter(|(name, _)| *name != "op")
}

/// The object that a field is, or is a list of.
fn object_in(field: &Value) -> Option<&Value> {
    if field["properties"].is_object() {
        return Some(field);
    }
    let alternatives = field["anyOf"].as_array().into_iter().flatten();
    alternatives.chain(field.get("items")).find_map(object_in)
}

/// The first that has the fields of `shape`.
fn section_for<'a>(shape: &Value, sections: &[Section<'a>]) -> Option<&'a str> {
    sections.iter().find(|section| fields(section.shape).eq(fields(shape))).map(|section| section.name)
}

fn link(name: &str) -> String {
    format!("[`{name}`](#{name})")
}

fn words<'a>(words: impl Iterator<Item = &'a str>) -> String {
    format!("`{}`", words.collect::<Vec<_>>().join("`, `"))
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}
