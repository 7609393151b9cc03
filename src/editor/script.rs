//! Scripts: one JSON object a line.

use super::Command;
use crate::base::{files, schema};
use anyhow::{Context, Result, anyhow, ensure};
use serde::Deserialize;
use serde_json::Value;
use std::{io::Read, path::Path};

const LARGEST_SCRIPT: u64 = 256 << 20;

/// Each command with its line number. `-` is standard input.
pub fn read(path: &Path) -> Result<Vec<(usize, Command)>> {
    let mut bytes = Vec::new();
    let read = match path.to_str() {
        Some("-") => std::io::stdin().take(LARGEST_SCRIPT + 1).read_to_end(&mut bytes),
        _ => std::fs::File::open(path).and_then(|file| file.take(LARGEST_SCRIPT + 1).read_to_end(&mut bytes)),
    };
    read.with_context(|| format!("cannot read the script {}", path.display()))?;
    ensure!(bytes.len() as u64 <= LARGEST_SCRIPT, "a script may have at most 256 MiB");
    let commands = parse(&files::decode_text(&bytes))?;
    if commands.is_empty() {
        crate::say!("note: the script {} has no commands", path.display());
    }
    Ok(commands)
}

pub fn parse(text: &str) -> Result<Vec<(usize, Command)>> {
    let lines = (1..).zip(text.lines().flat_map(|line| line.split('\r')));
    let lines = lines.map(|(number, line)| {
        (number, line.trim_matches(|c: char| c.is_whitespace() || c == '\u{feff}' || c == '\x1a'))
    });
    let commands = lines.filter(|(_, line)| !line.is_empty() && !line.starts_with('#'));
    commands.map(|(number, line)| Ok((number, parse_line(line).with_context(|| format!("line {number}"))?))).collect()
}

fn parse_line(line: &str) -> Result<Command> {
    ensure!(!line.contains('\u{fffd}'), "it has bytes that are not UTF-8; save the script as UTF-8");
    let mut value: Value = serde_json::from_str(line).map_err(|error| {
        let cause = error.to_string().replace(" line 1 ", " ");
        let advice = if cause.contains("escape") {
            "; write \\\\ or / in paths"
        } else {
            "; each command is one JSON object on one line"
        };
        anyhow!("{cause}{advice}")
    })?;
    let op = value["op"]
        .as_str()
        .context("a command is a JSON object with an `op`, such as {\"op\":\"info\"}")?
        .trim()
        .to_lowercase();
    let shape = Command::schema_of(&op).unwrap_or(&Value::Null);
    value["op"] = op.into();
    tidy(&mut value, shape);
    let command = Command::deserialize(&value).map_err(|error| explain(&error.to_string(), &value))?;
    schema::check_value("", &value, shape)?;
    Ok(command)
}

/// Lets a choice be typed in any case, and a count with a decimal point.
fn tidy(field: &mut Value, shape: &Value) {
    let is = |kind: &str| shape["type"] == kind || shape["type"][0] == kind;
    match field {
        Value::String(text) => {
            let word = text.trim().to_lowercase();
            if schema::choices(shape).iter().any(|choice| choice.0 == word) {
                *text = word;
            }
        }
        Value::Number(number) if is("integer") && number.is_f64() => {
            if let Some(whole) = number.as_f64().filter(|value| value.fract() == 0.0 && value.abs() < 1e15) {
                *field = (whole as i64).into();
            }
        }
        Value::Object(fields) => fields.iter_mut().for_each(|(name, field)| tidy(field, &shape["properties"][name])),
        Value::Array(items) => items.iter_mut().for_each(|item| tidy(item, &shape["items"])),
        _ => {}
    }
}

/// Serde's message, with the nearest valid word or the field at fault.
fn explain(message: &str, line: &Value) -> anyhow::Error {
    let quoted: Vec<&str> = message.split('`').skip(1).step_by(2).collect();
    // The field at fault is the one that gives the same message when it stands alone.
    let alone = |(name, field): (&String, &Value)| {
        let error = Command::deserialize(&serde_json::json!({ "op": line["op"], name: field })).err()?;
        (error.to_string() == message).then(|| name.clone())
    };
    let culprit = line.as_object().into_iter().flatten().find_map(alone).unwrap_or_default();
    match quoted[..] {
        [wrong, ref valid @ ..] if message.starts_with("unknown") => {
            let kind = match culprit.as_str() {
                _ if message.starts_with("unknown field") => "field",
                "op" => "command",
                _ if line[&culprit].is_object() || line[&culprit].is_array() => "choice",
                name => name,
            };
            let likeness = |word: &str| {
                strsim::normalized_damerau_levenshtein(word, &wrong.to_lowercase())
                    + strsim::jaro_winkler(word, wrong)
                    + f64::from(word.len() > 3 && wrong.contains(word))
            };
            match valid.iter().max_by(|a, b| likeness(a).total_cmp(&likeness(b))) {
                Some(nearest) => anyhow!("unknown {kind} `{wrong}`; did you mean `{nearest}`?"),
                None => anyhow!("unknown {kind} `{wrong}`; this command takes none"),
            }
        }
        _ if message.starts_with("missing") || culprit.is_empty() => anyhow!("{message}"),
        _ => {
            let plain = [
                ("usize", "a whole number, 0 or more"),
                ("u64", "a whole number, 0 or more"),
                ("u32", "a whole number, 0 or more"),
                ("f64", "a number"),
            ];
            anyhow!(
                "`{culprit}`: {}",
                plain.iter().fold(message.to_owned(), |message, (kind, words)| message.replace(kind, words))
            )
        }
    }
}
