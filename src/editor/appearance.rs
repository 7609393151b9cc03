//! Commands on lights, materials, scatters, sky and water.

use super::layers::hold_finishing_images;
use super::{LookEdit, edits::Workbench, ground::grey_image};
use crate::base::{Progress, files, schema};
use crate::formats::{Band, Import, write};
use crate::project::Document;
use crate::stack::Recipe;
use crate::terrain::{Channel, MAX_MATERIALS};
use crate::view::ramp::{self, ColourRamp};
use crate::view::scatter::Scatter;
use crate::view::{Asset, Light, Material, Preset, Texturing, texture_set};
use anyhow::{Context, Result, bail, ensure};
use std::path::Path;

/// The island preset's sea level and clarity, as shares of the bands' range.
const ISLAND_SEA: f64 = 0.18;
const ISLAND_CLARITY: f64 = 0.07;

pub fn apply(command: &LookEdit, bench: &mut Workbench, progress: &Progress) -> Result<()> {
    let fitted = matches!(command, LookEdit::FitBands {}).then(|| bench.terrain(progress)).transpose()?;
    let document = &mut bench.document;
    let look = &mut document.look;
    // Naming an image reads it again, since the user may have changed the file.
    let mut named = Vec::new();
    match command {
        LookEdit::Sun(patch) => look.sun = patch.onto(&look.sun)?,
        LookEdit::Ambient(patch) => look.ambient = patch.onto(&look.ambient)?,
        LookEdit::Surface(patch) => look.surface = patch.onto(&look.surface)?,
        LookEdit::Water(patch) => look.water = patch.onto(&look.water)?,
        LookEdit::Sky(patch) => {
            look.sky = patch.onto(&look.sky)?;
            if patch.sets("images") {
                named.clone_from(&look.sky.images);
            }
        }
        LookEdit::Texturing(patch) => {
            if patch.sets("drape") {
                look.texturing.drape_place = Texturing::default().drape_place;
            }
            look.texturing = patch.onto(&look.texturing)?;
            named.extend(patch.sets("drape").then(|| look.texturing.drape.clone()).flatten());
        }
        LookEdit::FitBands {} => fitted.iter().for_each(|terrain| look.fit_bands(terrain.surface().span().pair())),
        LookEdit::Light(patch) => {
            let name = patch.name()?;
            match look.lights.iter_mut().find(|light| light.name == name) {
                Some(light) => *light = patch.onto(light)?,
                None => look.lights.push(patch.onto(&Light::default())?),
            }
        }
        LookEdit::RemoveLight { name } => {
            look.lights.remove(schema::position("light", name, look.lights.iter().map(|light| light.name.as_str()))?);
        }
        LookEdit::Material(patch) => {
            let index = look.material_index(patch.name()?).unwrap_or_else(|_| {
                look.materials.push(Material::default());
                look.materials.len() - 1
            });
            let old = &look.materials[index];
            let mut material = patch.onto(old)?;
            // Its first rules would otherwise place nothing.
            if old.rules.is_empty() && !material.rules.is_empty() && material.weight == 0.0 && !patch.sets("weight") {
                material.weight = 1.0;
            }
            for idle in
                Material::BAND_FIELDS.into_iter().filter(|field| patch.sets(field) && !material.rules.is_empty())
            {
                progress.note(format!("`{idle}` has no effect on a material with `where`"));
            }
            if patch.sets("texture") {
                texture_set::complete(&mut material);
                // The maps that the command names itself win over those that were found.
                material =
                    Material { texture: material.texture.clone(), weight: material.weight, ..patch.onto(&material)? };
            }
            if Material::IMAGE_FIELDS.into_iter().any(|field| patch.sets(field)) {
                named.extend(
                    material
                        .images()
                        .filter(|name| patch.sets("texture") || old.images().all(|held| held != *name))
                        .cloned(),
                );
            }
            look.materials[index] = material;
        }
        LookEdit::RemoveMaterial { name } => {
            let mut materials = look.materials.clone();
            materials.remove(look.material_index(name)?);
            ensure!(
                document.finishing_rules().all(|rule| rule.material() != Some(name)),
                "a rule reads the material `{name}`; remove the rule first"
            );
            replace_materials(document, materials);
            repave(document, name, None)?;
        }
        LookEdit::RenameMaterial { name, to } => {
            let index = look.material_index(name)?;
            look.materials[index].name.clone_from(to);
            document
                .finishing_rules_mut()
                .filter(|rule| rule.material() == Some(name))
                .for_each(|rule| rule.name = Some(to.clone()));
            repave(document, name, Some(to))?;
        }
        LookEdit::MoveMaterial { name, to } => {
            let mut materials = look.materials.clone();
            ensure!(
                *to < materials.len(),
                "`to` must be less than the number of materials, which is {}",
                materials.len()
            );
            let material = materials.remove(look.material_index(name)?);
            materials.insert(*to, material);
            replace_materials(document, materials);
        }
        LookEdit::ColourRamp(patch) => {
            let index = look.ramp_index(patch.name()?).unwrap_or_else(|_| {
                look.ramps.push(ColourRamp::default());
                look.ramps.len() - 1
            });
            look.ramps[index] = settled(patch.onto(&look.ramps[index])?)?;
            look.ramps[index].fill_limits(document.stack.grid(), look.texturing.range);
        }
        LookEdit::RemoveColourRamp { name } => drop(look.ramps.remove(look.ramp_index(name)?)),
        LookEdit::Bookmark(bookmark) => {
            ensure!(bookmark.eye != Some(bookmark.target), "the `eye` and the `target` must differ");
            match look.bookmark_index(&bookmark.name) {
                Ok(index) => look.bookmarks[index] = bookmark.clone(),
                Err(_) => look.bookmarks.push(bookmark.clone()),
            }
        }
        LookEdit::RemoveBookmark { name } => drop(look.bookmarks.remove(look.bookmark_index(name)?)),
        LookEdit::Scatter(patch) => {
            let suited = Scatter::suited_to(&patch.onto(&Scatter::default())?.model);
            let index = look.scatter_index(patch.name()?).unwrap_or_else(|_| {
                look.scatters.push(suited);
                look.scatters.len() - 1
            });
            look.scatters[index] = patch.onto(&look.scatters[index])?;
            named.extend(patch.sets("model").then(|| look.scatters[index].model.clone()));
        }
        LookEdit::RemoveScatter { name } => {
            let removed = look.scatter_index(name)?;
            for index in removed..look.scatters.len() {
                let next = document.stack.channels.remove(&Channel::Planted(index + 1));
                document.stack.set_channel(Channel::Planted(index), next);
            }
            look.scatters.remove(removed);
        }
        LookEdit::RenameScatter { name, to } => {
            let index = look.scatter_index(name)?;
            look.scatters[index].name.clone_from(to);
        }
        LookEdit::ClearPlanting { name } => {
            document.stack.set_channel(Channel::Planted(look.scatter_index(name)?), None)
        }
        LookEdit::Preset { name } => use_preset(*name, document),
        LookEdit::ImportWeights { material, path, channel } => {
            let (index, stack) = (look.material_index(material)?, &mut document.stack);
            let (chosen, channel) = (Channel::Paint(index), channel.or_else(|| splat_band(path, index)));
            let weights = grey_image(&Import { channel, ..Import::of(path) }, stack.grid(), progress)?;
            // Other paint gives way only where there is no room, so a set of maps that sum to 1 comes in unchanged.
            let mut room = weights.map(progress, |weight| 1.0 - weight)?;
            for channel in (0..MAX_MATERIALS).map(Channel::Paint).filter(|channel| *channel != chosen) {
                if let Some(other) =
                    stack.channels.get(&channel).map(|other| other.zip(&room, progress, f32::min)).transpose()?
                {
                    room = room.zip(&other, progress, |room, used| room - used)?;
                    stack.set_channel(channel, Some(other));
                }
            }
            stack.set_channel(chosen, Some(weights));
        }
    }
    let (used, look) = (document.look.files(), &mut document.look);
    look.assets.retain(|name, _| used.contains(name));
    for name in named.into_iter().filter(|name| used.contains(name)) {
        look.assets.insert(name.clone(), Asset::load(&name)?);
    }
    hold_finishing_images(document, progress)?;
    document.follow_the_look();
    document.check()
}

/// `ramp`, with the colours of the palette or the photograph that it names in that name's place.
fn settled(mut ramp: ColourRamp) -> Result<ColourRamp> {
    match (ramp.palette.take(), ramp.photograph.take()) {
        (Some(_), Some(_)) => bail!("a colour ramp takes a `palette` or a `photograph`, not both"),
        (Some(palette), None) => ramp.colours = palette.stops(),
        (None, Some(path)) => {
            ramp.colours = ramp::stops_of(Asset::load(&path)?.picture().context("a `photograph` is an image")?)
        }
        (None, None) => ramp.colours.sort_by(|a, b| a[0].total_cmp(&b[0])),
    }
    Ok(ramp)
}

/// Gives the roads that have the material `name` another, or none.
fn repave(document: &mut Document, name: &String, to: Option<&String>) -> Result<()> {
    let mut layers = document.stack.layers().to_vec();
    for layer in &mut layers {
        if let Some(Recipe::Road(road)) = layer.recipe_mut()
            && road.material.as_ref() == Some(name)
        {
            road.material = to.cloned();
        }
    }
    document.stack.set_layers(layers, document.stack.active())
}

fn use_preset(preset: Preset, document: &mut Document) {
    let (mut materials, stack) = (preset.materials(), &document.stack);
    for (index, old) in document.look.materials.iter().enumerate() {
        let paves = stack.roads().any(|road| road.material.as_ref() == Some(&old.name));
        let is_read = document.finishing_rules().any(|rule| rule.material() == Some(&old.name));
        if (paves || is_read || stack.channels.contains_key(&Channel::Paint(index)))
            && materials.iter().all(|new| new.name != old.name)
        {
            materials.push(Material { weight: 0.0, cliff: 90.0, rules: Vec::new(), ..old.clone() });
        }
    }
    replace_materials(document, materials);
    if preset == Preset::Island {
        let [low, high] = document.look.texturing.range;
        let water = &mut document.look.water;
        water.on = true;
        water.level = low + ISLAND_SEA * (high - low);
        water.clarity = (ISLAND_CLARITY * (high - low)).clamp(0.01, 1e5);
    }
}

/// Paint follows its material's name to that material's new place.
fn replace_materials(document: &mut Document, materials: Vec<Material>) {
    let paint = |new: &Material| {
        document.stack.channels.get(&Channel::Paint(document.look.material_index(&new.name).ok()?)).cloned()
    };
    let channels: Vec<_> = materials.iter().map(paint).collect();
    for index in 0..MAX_MATERIALS {
        document.stack.set_channel(Channel::Paint(index), channels.get(index).cloned().flatten());
    }
    document.look.materials = materials;
}

/// The channel that holds the material at `index`, if `path` is the splat map that an export wrote for it.
fn splat_band(path: &Path, index: usize) -> Option<Band> {
    let is_its_own = files::stem(path).ends_with(&format!("_splat{}", index / 4)) && write::is_companion(path);
    is_its_own.then_some([Band::Red, Band::Green, Band::Blue, Band::Alpha][index % 4])
}
