//! Words of a script, labels, and the names in a list.

use anyhow::Result;
use serde::Serialize;

/// The name that scripts use for an enum's variant.
pub fn word(variant: &impl Serialize) -> String {
    serde_json::to_value(variant).ok().and_then(|value| value.as_str().map(str::to_owned)).unwrap_or_default()
}

/// A word of a script as a label: `valley_size` becomes "Valley size".
pub fn title(word: &str) -> String {
    sentence(&word.replace(['-', '_'], " "))
}

/// A message with its first letter as a capital.
pub fn sentence(message: &str) -> String {
    let mut letters = message.chars();
    letters.next().map(|first| first.to_ascii_uppercase()).into_iter().chain(letters).collect()
}

/// The index of the name `wanted`, or an error that lists the names there are.
pub fn position<'a>(kind: &str, wanted: &str, names: impl Iterator<Item = &'a str>) -> Result<usize> {
    let names: Vec<&str> = names.collect();
    let known = if names.is_empty() { "none".to_owned() } else { format!("`{}`", names.join("`, `")) };
    let found = names.iter().position(|name| *name == wanted);
    found.ok_or_else(|| anyhow::anyhow!("there is no {kind} called `{wanted}`; there is {known}"))
}

/// `wanted` itself or, if that is `taken`, its [`unused_name`].
pub fn free_name(wanted: &str, taken: impl Fn(&str) -> bool) -> String {
    if taken(wanted) { unused_name(wanted, taken) } else { wanted.into() }
}

/// `stem` with the first number after it that makes a name which is not `taken`.
pub fn unused_name(stem: &str, taken: impl Fn(&str) -> bool) -> String {
    let stem: String = stem.chars().take(190).collect();
    (1..).map(|number| format!("{stem} {number}")).find(|name| !taken(name)).unwrap_or_default()
}
