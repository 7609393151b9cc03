//! The fields of `add-layer` and `set-layer`.

use crate::base::schema::{Patch, idle_fields};
use crate::landform::rules::Rule;
use crate::landform::{Erode, Filter, Generate};
use crate::sculpt::{Lake, Rivers, Road};
use crate::stack::{Layer, Pad, Recipe, Stamp};
use anyhow::{Result, bail};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

macro_rules! layer_change {
    ($($field:ident: $kind:ident,)*) => {
        /// What is left out stays. An object makes a live layer, and keeps the fields that it leaves out.
        #[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
        #[serde(deny_unknown_fields)]
        pub struct LayerChange {
            #[schemars(length(min = 1, max = 200))]
            pub name: String,
            /// How much of the layer reaches the surface. A new layer has 1.
            #[serde(skip_serializing_if = "Option::is_none")]
            #[schemars(range(min = 0, max = 1))]
            pub opacity: Option<f64>,
            /// A hidden layer does nothing, and keeps its settings.
            #[serde(skip_serializing_if = "Option::is_none")]
            pub visible: Option<bool>,
            /// A locked layer refuses edits.
            #[serde(skip_serializing_if = "Option::is_none")]
            pub locked: Option<bool>,
            /// A frozen layer keeps the change that it makes now, and is not worked out again.
            #[serde(skip_serializing_if = "Option::is_none")]
            pub frozen: Option<bool>,
            /// Where it applies. The rules read the ground below it. A list replaces all that it had.
            #[serde(rename = "where", skip_serializing_if = "Option::is_none")]
            #[schemars(length(max = 256))]
            pub rules: Option<Vec<Rule>>,
            $(#[serde(skip_serializing_if = "Option::is_none")] pub $field: Option<Patch<$kind>>,)*
        }

        impl LayerChange {
            /// What turns the recipe of the layer `name` from `old`, or from nothing, into `new`.
            pub fn of_recipe(name: &str, old: Option<&Recipe>, new: &Recipe) -> Self {
                match (old, new) {
                    $((Some(Recipe::$kind(old)), Recipe::$kind(new)) => Self { $field: Some(Patch::between(old, new)), ..Self::of(name) },
                    (_, Recipe::$kind(new)) => Self { $field: Some(Patch::of(new)), ..Self::of(name) },)*
                }
            }

            /// The recipe that its object makes of `old`, or of nothing, if it has an object.
            pub fn recipe(&self, old: Option<&Recipe>) -> Result<Option<Recipe>> {
                let mut recipes = Vec::new();
                $(if let Some(patch) = &self.$field {
                    recipes.push(Recipe::$kind(match old {
                        Some(Recipe::$kind(old)) => patch.onto(old)?,
                        Some(other) => bail!("the layer `{}` takes `{}`, not `{}`", self.name, other.word(), stringify!($field)),
                        None => patch.onto(&$kind::default())?,
                    }));
                })*
                if let [first, second, ..] = &recipes[..] {
                    bail!("a layer is of one kind, and this has both `{}` and `{}`", first.word(), second.word());
                }
                Ok(recipes.pop())
            }
        }
    };
}

layer_change! {
    generate: Generate,
    stamp: Stamp,
    filter: Filter,
    erode: Erode,
    pad: Pad,
    road: Road,
    lake: Lake,
    rivers: Rivers,
}

impl LayerChange {
    /// One that changes nothing.
    pub fn of(name: &str) -> Self {
        Self { name: name.into(), ..Self::default() }
    }

    /// What gives `old` the recipe, the rules and the opacity of `new`.
    pub fn between(old: &Layer, new: &Layer) -> Self {
        let recipe = new.recipe().filter(|recipe| Some(*recipe) != old.recipe());
        Self {
            opacity: Some(new.settings.opacity).filter(|opacity| *opacity != old.settings.opacity),
            rules: Some(new.rules.clone()).filter(|rules| *rules != old.rules),
            ..recipe.map_or_else(|| Self::of(old.name()), |recipe| Self::of_recipe(old.name(), old.recipe(), recipe))
        }
    }

    /// A note for each field that it sets, but that the method of the resulting `recipe` does not use.
    pub fn idle_fields(&self, recipe: &Recipe) -> Result<Vec<String>> {
        Ok(match (recipe, &self.erode, &self.filter) {
            (Recipe::Erode(erode), Some(patch), _) => {
                idle_fields(&patch.onto(&Erode { method: erode.method, ..Erode::default() })?)
            }
            (Recipe::Filter(filter), _, Some(patch)) => {
                idle_fields(&patch.onto(&Filter { method: filter.method, ..Filter::default() })?)
            }
            _ => Vec::new(),
        })
    }

    /// Whether it says anew what a stamp reads.
    pub fn names_a_source(&self) -> bool {
        self.stamp.as_ref().is_some_and(|patch| Stamp::SOURCE_FIELDS.iter().any(|field| patch.sets(field)))
    }

    /// Whether it asks for what the ground may not allow, and so is tried on the ground before it is made.
    pub fn needs_a_trial(&self) -> bool {
        self.lake.is_some() || self.road.as_ref().is_some_and(|patch| patch.switches_on("route"))
    }

    pub(super) fn is_long(&self) -> bool {
        let reads_a_file = self.rules.as_deref().is_some_and(super::reads_a_file);
        self.frozen == Some(true) || self.names_a_source() || reads_a_file || self.needs_a_trial()
    }
}
