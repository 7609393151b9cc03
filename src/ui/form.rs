//! Widgets for any settings, made from their schema. A new field needs no code here.

use super::theme::icon;
use super::widgets::{colour, drop_down, icon_button, label, slider, takes_a_fraction, tip};
use crate::base::schema::{self, Described, title};
use imgui::{Drag, SliderFlags, Ui};
use serde_json::{Value, json};

pub struct Form<'a> {
    pub ui: &'a Ui,
    /// The terrain's lowest and highest heights, for fields that are heights.
    pub heights: [f64; 2],
    /// What optional fields start from when they are switched on.
    pub usual: Value,
    /// The range and the unit of fields that are in a rule's own measure.
    pub measure: ([f64; 2], &'static str),
    /// The fields to leave out.
    pub idle: &'static [&'static str],
}

impl<'a> Form<'a> {
    pub fn new(ui: &'a Ui, editor: &crate::editor::Editor) -> Self {
        Self { ui, heights: editor.bounds().whole().pair(), usual: Value::Null, measure: ([0.0, 1.0], ""), idle: &[] }
    }

    /// Shows `settings`, and returns them as the user changed them, if they did.
    pub fn show<T: Described>(&self, settings: &T) -> Option<T> {
        let (shape, mut value) = (schema::of::<T>(), serde_json::to_value(settings).ok()?);
        let _id = self.ui.push_id(T::schema_name());
        let fields = value.as_object_mut()?;
        let before = fields.clone();
        let mut changed = false;
        for (name, field) in fields {
            let applies = schema::applies(name, &before, shape);
            let shape = &shape["properties"][name];
            if applies && shape["x-hidden"] != true && !self.idle.contains(&name.as_str()) {
                let _id = self.ui.push_id(name);
                label(
                    self.ui,
                    &title(name),
                    &shape["description"].as_str().unwrap_or_default().replace('`', "").replace('\n', " "),
                );
                changed |= self.field(name, field, shape);
            }
        }
        serde_json::from_value(changed.then_some(value)?).ok()
    }

    /// Like [`Form::show`], in place. Returns whether they changed.
    pub fn edit<T: Described>(&self, settings: &mut T) -> bool {
        set(settings, self.show(settings))
    }

    fn field(&self, name: &str, value: &mut Value, shape: &Value) -> bool {
        let (ui, choices) = (self.ui, schema::choices(shape));
        let optional = shape["type"][1] == "null" || shape["anyOf"].is_array();
        let kind = shape["type"].as_str().or(shape["type"][0].as_str()).unwrap_or_default();
        let unset = shape["x-unset"].as_str().unwrap_or("Automatic");
        if !choices.is_empty() {
            let name = |option: &Value| option.as_str().map_or(unset.into(), title);
            let words = choices.into_iter().map(|(word, about)| (word.into(), about));
            let options: Vec<(Value, &str)> = optional.then_some((Value::Null, "")).into_iter().chain(words).collect();
            let picked = drop_down(ui, "choice", &name(value), options.len(), |index| {
                let (option, about) = &options[index];
                let clicked = ui.selectable_config(name(option)).selected(option == value).build();
                tip(ui, about);
                clicked
            });
            return set(value, picked.map(|index| options[index].0.clone()));
        }
        if optional && value.is_null() {
            let is_clicked = ui.button_with_size(unset, [-1.0, 0.0]);
            tip(ui, "Click to set it yourself");
            return set(value, is_clicked.then(|| self.first_value(name, kind, shape)));
        }
        if optional {
            if icon_button(ui, icon::TURN, &format!("Back to: {unset}")) {
                *value = Value::Null;
                return true;
            }
            ui.same_line();
            ui.set_next_item_width(-1.0);
        }
        match (kind, value) {
            ("boolean", Value::Bool(on)) => ui.checkbox("##switch", on),

            ("array", Value::Array(items)) if shape["format"] == "colour" => {
                let changed = colour(ui, std::array::from_fn(|part| items[part].as_f64().unwrap_or_default()));
                set(items, changed.map(|linear| linear.map(|part| json!(tidy(part, &shape["items"]))).into()))
            }
            ("array", value) if shape["format"] == "curve" => {
                let mut points = serde_json::from_value(value.clone()).unwrap_or_default();
                set(value, super::curves::curve(ui, &mut points).then(|| json!(points)))
            }
            ("array", Value::Array(items)) => {
                let width = (ui.content_region_avail()[0] + 6.0) / items.len() as f32 - 6.0;
                let parts = items.iter_mut().enumerate().map(|(index, item)| {
                    let _id = ui.push_id_usize(index);
                    if index > 0 {
                        ui.same_line();
                    }
                    ui.set_next_item_width(width);
                    self.number(item, &shape["items"], None, shape["x-unit"].as_str())
                });
                parts.fold(false, |any, changed| any | changed)
            }
            (_, value) if name == "seed" => {
                let rolled =
                    set(value, icon_button(ui, icon::DICE, "Another seed").then(|| fastrand::u32(..100_000).into()));
                ui.same_line();
                ui.set_next_item_width(-1.0);
                self.number(value, shape, None, None) | rolled
            }
            (_, value) => {
                let is_measured = shape["format"] == "measure" || shape["format"] == "margin";
                self.number(
                    value,
                    shape,
                    self.slider_range(shape),
                    shape["x-unit"].as_str().or(is_measured.then_some(self.measure.1)),
                )
            }
        }
    }

    /// What an optional field starts from when the user sets it.
    fn first_value(&self, name: &str, kind: &str, shape: &Value) -> Value {
        let middle =
            |[low, high]: [f64; 2]| if low > 0.0 { (low * high).sqrt().round().max(low) } else { (low + high) / 2.0 };
        let given = [&self.usual[name], &shape["examples"][0]].into_iter().find(|start| !start.is_null());
        let start = given.cloned().unwrap_or_else(|| json!(self.slider_range(shape).map_or(0.0, middle)));
        match kind {
            "boolean" => json!(start == true),
            "integer" => json!(start.as_f64().unwrap_or(0.0) as i64),
            _ => start,
        }
    }

    fn slider_range(&self, shape: &Value) -> Option<[f64; 2]> {
        let pair = |low: &Value, high: &Value| Some([low.as_f64()?, high.as_f64()?]);
        let measure @ [low, high] = self.measure.0;
        let known = match shape["format"].as_str() {
            Some("height") => Some([self.heights[0], self.heights[1].max(self.heights[0] + 100.0)]),
            Some("measure") => Some(measure),
            Some("margin") => Some([0.0, (high - low) / 2.0]),
            _ => None,
        };
        known
            .or_else(|| pair(&shape["x-soft"][0], &shape["x-soft"][1]))
            .or_else(|| pair(&shape["minimum"], &shape["maximum"]))
    }

    fn number(&self, value: &mut Value, shape: &Value, range: Option<[f64; 2]>, unit: Option<&str>) -> bool {
        let (mut number, whole) =
            (value.as_f64().unwrap_or_default(), shape["type"] == "integer" || shape["type"][0] == "integer");
        let digits = if whole {
            0
        } else if number == 0.0 {
            2
        } else {
            (2.0 - number.abs().log10().floor()).clamp(0.0, 8.0) as usize
        };
        let format = format!(
            "%.{digits}f{}",
            unit.map_or(String::new(), |unit| if unit.starts_with('m') { format!(" {unit}") } else { unit.into() })
        );
        let changed = match range {
            Some([low, high]) => {
                let scale =
                    if low > 0.0 && high > 50.0 * low { SliderFlags::LOGARITHMIC } else { SliderFlags::empty() };
                slider(self.ui, "number", [low, high], &format, scale, &mut number)
            }
            None => Drag::new("##number")
                .speed((number.abs() as f32 / 200.0).max(if whole { 0.2 } else { 0.01 }))
                .display_format(format)
                .build(self.ui, &mut number),
        };
        if !whole {
            takes_a_fraction(self.ui);
        }
        if changed && number.is_finite() {
            *value = if whole { json!(within(number, shape).round() as i64) } else { json!(tidy(number, shape)) };
        }
        changed
    }
}

/// Stores a widget's `change`, and returns whether there was one.
fn set<T>(place: &mut T, change: Option<T>) -> bool {
    let Some(change) = change else { return false };
    *place = change;
    true
}

fn within(number: f64, shape: &Value) -> f64 {
    number.max(shape["minimum"].as_f64().unwrap_or(-1e15)).min(shape["maximum"].as_f64().unwrap_or(1e15))
}

/// `number` in its range, with no more digits than a person would type.
fn tidy(number: f64, shape: &Value) -> f64 {
    within(format!("{number:.6e}").parse().unwrap_or(number), shape)
}
