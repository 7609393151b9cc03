//! Commands and their results, as people read them.

use crate::base::schema::title;
use serde_json::Value;

/// A command's name in the history, such as "Raise" or "Erode: thermal".
pub fn label(line: &Value) -> String {
    let word = |key: &str| line[key].as_str().map(|word| word.replace('-', " "));
    let label =
        title(&word("brush").or(word("kind").filter(|_| line["op"] == "road")).or(word("op")).unwrap_or_default());
    let inverted = line["strength"].as_f64().is_some_and(|strength| strength < 0.0).then(|| "inverted".into());
    match inverted.or(word("method")).or(line["to"].as_str().or(line["name"].as_str()).map(str::to_owned)) {
        Some(detail) => format!("{label}: {detail}"),
        None => label,
    }
}

/// A command's results as names and values for people to read.
pub fn describe(results: &Value) -> Vec<(&str, String)> {
    fn text(value: &Value) -> String {
        match value {
            Value::String(text) => text.clone(),
            Value::Array(items) if items.iter().any(Value::is_object) => {
                items.iter().map(text).collect::<Vec<_>>().join("\n")
            }
            Value::Object(fields) => fields.values().map(text).collect::<Vec<_>>().join(" at "),
            Value::Array(items) => items.iter().map(text).collect::<Vec<_>>().join(", "),
            // Nine digits hold any height exactly, and drop the noise of `f64` arithmetic.
            Value::Number(number) if number.is_f64() => {
                format!("{:.8e}", number.as_f64().unwrap_or_default()).parse::<f64>().unwrap_or_default().to_string()
            }
            Value::Null => "none".into(),
            other => other.to_string(),
        }
    }
    let fields = results.as_object().into_iter().flatten().filter(|(name, _)| !["op", "ms"].contains(&name.as_str()));
    fields.map(|(name, value)| (name.as_str(), text(value))).collect()
}
