//! Commands on lights, materials, sky and water.

use super::{LookEdit, edits::grey_image};
use crate::base::{Progress, schema};
use crate::project::Document;
use crate::terrain::{Channel, MAX_MATERIALS};
use crate::view::{Asset, Light, Material, Preset, Texturing};
use anyhow::Result;

pub fn apply(command: &LookEdit, document: &mut Document, progress: &Progress) -> Result<()> {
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
            named.extend(look.sky.images.iter().filter(|_| patch.sets("images")).cloned());
        }
        LookEdit::Texturing(patch) => {
            if patch.sets("drape") {
                look.texturing.drape_place = Texturing::default().drape_place;
            }
            look.texturing = patch.onto(&look.texturing)?;
            named.extend(look.texturing.drape.clone().filter(|_| patch.sets("drape")));
        }
        LookEdit::FitBands {} => look.fit_bands(document.terrain.surface().span().pair()),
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
            look.materials[index] = patch.onto(&look.materials[index])?;
            named.extend(patch.sets("texture").then(|| look.materials[index].texture.clone()));
        }
        LookEdit::RemoveMaterial { name } => {
            let mut materials = look.materials.clone();
            materials.remove(look.material_index(name)?);
            replace_materials(document, materials);
            let mut layers = document.terrain.layers().to_vec();
            for (road, _) in layers.iter_mut().flat_map(|layer| &mut layer.road) {
                road.material.take_if(|own| own == name);
            }
            document.terrain.set_layers(layers, document.terrain.active())?;
        }
        LookEdit::Preset { name } => use_preset(*name, document),
        LookEdit::ImportWeights { material, path } => {
            let (chosen, terrain) = (Channel::Paint(look.material_index(material)?), &mut document.terrain);
            let weights = grey_image(path, terrain.grid(), progress)?;
            // Other paint gives way only where there is no room, so a set of maps that sum to 1 comes in unchanged.
            let mut room = weights.map(progress, |weight| 1.0 - weight)?;
            for channel in (0..MAX_MATERIALS).map(Channel::Paint).filter(|channel| *channel != chosen) {
                if let Some(other) =
                    terrain.channel(channel).map(|other| other.zip(&room, progress, f32::min)).transpose()?
                {
                    room = room.zip(&other, progress, |room, used| room - used)?;
                    terrain.set_channel(channel, Some(other));
                }
            }
            terrain.set_channel(chosen, Some(weights));
        }
    }
    let (used, look) = (document.look.images(), &mut document.look);
    look.assets.retain(|name, _| used.contains(name));
    for name in named.into_iter().filter(|name| used.contains(name)) {
        look.assets.insert(name.clone(), Asset::load(&name)?);
    }
    look.check()
}

fn use_preset(preset: Preset, document: &mut Document) {
    let (mut materials, terrain) = (preset.materials(), &document.terrain);
    for (index, old) in document.look.materials.iter().enumerate() {
        let paves = terrain.roads().any(|road| road.material.as_ref() == Some(&old.name));
        if (paves || terrain.channel(Channel::Paint(index)).is_some())
            && materials.iter().all(|new| new.name != old.name)
        {
            materials.push(Material { weight: 0.0, cliff: 90.0, ..old.clone() });
        }
    }
    replace_materials(document, materials);
    if preset == Preset::Island {
        let ([low, high], water) = (document.look.texturing.range, &mut document.look.water);
        (water.on, water.level, water.clarity) =
            (true, low + 0.18 * (high - low), (0.07 * (high - low)).clamp(0.01, 1e5));
    }
}

/// Paint follows its material's name to that material's new place.
fn replace_materials(document: &mut Document, materials: Vec<Material>) {
    let paint = |new: &Material| {
        document.terrain.channel(Channel::Paint(document.look.material_index(&new.name).ok()?)).cloned()
    };
    let channels: Vec<_> = materials.iter().map(paint).collect();
    for index in 0..MAX_MATERIALS {
        document.terrain.set_channel(Channel::Paint(index), channels.get(index).cloned().flatten());
    }
    document.look.materials = materials;
}
