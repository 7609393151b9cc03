//! A material's maps: finding the rest of a downloaded set by their names, and packing them for the shaders.

use super::ground_textures::{self, BUILT_IN_TEXTURES};
use super::{Asset, Look, Material};
use crate::base::files;
use crate::formats::Picture;
use std::borrow::Cow;
use std::path::Path;
use std::sync::Arc;

/// A flat normal, and a roughness that adds no gloss.
const PLAIN_RELIEF: [u8; 4] = [128, 128, 255, 255];
const MIDDLE_HEIGHT: u8 = 128;
/// In the order in which they are preferred.
const EXTENSIONS: [&str; 8] = ["png", "jpg", "jpeg", "tga", "tif", "tiff", "bmp", "exr"];

#[derive(Clone, Copy, Debug, PartialEq)]
enum Role {
    Colour,
    Normal,
    Roughness,
    Height,
}

/// The words by which texture libraries name each map, the better first. Packed maps hold roughness in their green.
const WORDS: [(Role, &[&str]); 4] = [
    (Role::Colour, &["basecolor", "albedo", "color", "colour", "diffuse", "diff", "col", "alb", "bc", "d"]),
    (Role::Normal, &["normalgl", "normal", "nor", "nrm", "norm", "normaldx", "n"]),
    (Role::Roughness, &["roughness", "rough", "rgh", "arm", "orm", "r"]),
    (Role::Height, &["displacement", "height", "disp", "disp16", "hgt", "bump", "h"]),
];
/// Words that tell versions of one map apart, or name a map that is not used.
const ASIDES: [&str; 12] = [
    "gl",
    "dx",
    "opengl",
    "ogl",
    "ambient",
    "directx",
    "base",
    "var1",
    "ao",
    "ambientocclusion",
    "occlusion",
    "metallic",
];

/// What a file's name says.
struct Name {
    /// The words that the files of one set share.
    set: Vec<String>,
    /// With the place of its word among [`WORDS`].
    role: Option<(Role, usize)>,
    /// Whether its green points down.
    is_directx: bool,
    has_an_aside: bool,
}

impl Name {
    fn of(path: &Path) -> Self {
        // A capital after a small letter begins a word too.
        let mut stem = String::new();
        for letter in files::stem(path).chars() {
            if letter.is_uppercase() && stem.ends_with(char::is_lowercase) {
                stem.push('_');
            }
            stem.push(letter);
        }
        let stem = stem.to_lowercase().replace("open_gl", "gl").replace("direct_x", "dx");
        let mut set: Vec<String> = stem.split(['_', '-', ' ', '.']).map(Into::into).collect();
        let is_directx = set.iter().any(|word| ["dx", "directx", "normaldx"].contains(&word.as_str()));
        let role_of = |word: &str| {
            WORDS.iter().find_map(|(role, words)| Some((*role, words.iter().position(|own| *own == word)?)))
        };
        let found = set.iter().enumerate().rev().find_map(|(index, word)| Some((index, role_of(word)?)));
        if let Some((index, _)) = found {
            set.remove(index);
        }
        let count = set.len();
        set.retain(|word| !ASIDES.contains(&word.as_str()));
        Self { has_an_aside: set.len() < count, set, role: found.map(|(_, role)| role), is_directx }
    }
}

/// Whether its name says that it holds numbers, and not colours.
pub fn is_data(path: &Path) -> bool {
    Name::of(path).role.is_some_and(|(role, _)| role != Role::Colour)
}

/// Gives `material` the maps that lie beside its texture, which may be any image of the set.
pub fn complete(material: &mut Material) {
    let chosen = Path::new(&material.texture).to_owned();
    let own = Name::of(&chosen);
    let is_built_in = BUILT_IN_TEXTURES.contains(&material.texture.as_str());
    let entries = if is_built_in || !chosen.is_file() { None } else { files::folder_of(&chosen).read_dir().ok() };
    let paths = entries.into_iter().flatten().flatten().map(|entry| chosen.with_file_name(entry.file_name()));
    let siblings: Vec<_> = paths.map(|path| (Name::of(&path), path)).filter(|(name, _)| name.set == own.set).collect();
    let best = |wanted: Role| {
        let ranked = siblings.iter().filter_map(|(name, path)| {
            let (_, word) = name.role.filter(|(role, _)| *role == wanted)?;
            let kind = EXTENSIONS.iter().position(|known| *known == files::extension(path))?;
            let is_readable = wanted != Role::Colour || EXTENSIONS[kind] != "exr";
            is_readable.then_some((*path != chosen, name.is_directx, word, kind, path.to_str()?))
        });
        ranked.min().map(|(.., path)| path.to_owned())
    };
    let is_colour = !is_data(&chosen) && !own.has_an_aside;
    let colour = if is_colour { None } else { best(Role::Colour) };
    // An image that is alone, whatever its name, is simply a picture.
    let is_a_set = is_colour || colour.is_some();
    let map = |role: Role| if is_a_set { best(role) } else { None };
    material.normal_map = map(Role::Normal);
    material.roughness_map = map(Role::Roughness);
    material.height_map = map(Role::Height);
    if let Some(colour) = colour {
        material.texture = colour;
    }
}

/// All that one material's layer of each texture is made from.
#[derive(Clone, PartialEq)]
pub struct TextureSet {
    /// What a built-in texture is called.
    name: String,
    colour: Option<Arc<Asset>>,
    normal: Option<Arc<Asset>>,
    is_directx: bool,
    roughness: Option<Arc<Asset>>,
    height: Option<Arc<Asset>>,
}

fn picture(asset: &Option<Arc<Asset>>) -> Option<&Picture> {
    asset.as_ref()?.picture()
}

impl TextureSet {
    pub fn of(material: &Material, look: &Look) -> Self {
        let asset = |name: Option<&String>| look.assets.get(name?).cloned();
        Self {
            name: material.texture.clone(),
            colour: asset(Some(&material.texture)),
            normal: asset(material.normal_map.as_ref()),
            is_directx: material.normal_map.as_ref().is_some_and(|path| Name::of(path.as_ref()).is_directx),
            roughness: asset(material.roughness_map.as_ref()),
            height: asset(material.height_map.as_ref()),
        }
    }

    pub fn size(&self) -> [usize; 2] {
        let colour = picture(&self.colour).unwrap_or_else(|| &ground_textures::get(&self.name).colour);
        [colour.width, colour.height]
    }

    /// The colour, with the height for its alpha.
    pub fn colour(&self, size: [usize; 2]) -> Cow<'_, Picture> {
        let own = picture(&self.colour);
        let mut colour = own.unwrap_or_else(|| &ground_textures::get(&self.name).colour).sized(size);
        if let Some(heights) = picture(&self.height).map(|heights| heights.sized(size)) {
            // Libraries give heights at any level and contrast, and a material must not win by that.
            let samples = || heights.pixels.iter().step_by(13).map(|pixel| f32::from(pixel[0]));
            let mean = samples().sum::<f32>() / samples().len() as f32;
            let deviation =
                (samples().map(|height| (height - mean).powi(2)).sum::<f32>() / samples().len() as f32).sqrt();
            let gain = ground_textures::HEIGHT_SPREAD * 255.0 / deviation.max(8.0);
            for (pixel, height) in colour.to_mut().pixels.iter_mut().zip(&heights.pixels) {
                pixel[3] = (f32::from(MIDDLE_HEIGHT) + gain * (f32::from(height[0]) - mean)) as u8;
            }
        } else if own.is_some() {
            colour.to_mut().pixels.iter_mut().for_each(|pixel| pixel[3] = MIDDLE_HEIGHT);
        }
        colour
    }

    /// The normal's parts to the right and down, and the roughness.
    pub fn relief(&self, size @ [width, height]: [usize; 2]) -> Cow<'_, Picture> {
        let mut relief = match self.colour {
            Some(_) => Cow::Owned(Picture { width, height, pixels: vec![PLAIN_RELIEF; width * height] }),
            None => ground_textures::get(&self.name).relief.sized(size),
        };
        if let Some(normals) = picture(&self.normal) {
            for (pixel, normal) in relief.to_mut().pixels.iter_mut().zip(&normals.sized(size).pixels) {
                pixel[0] = normal[0];
                pixel[1] = if self.is_directx { normal[1] } else { u8::MAX - normal[1] };
            }
        }
        if let Some(roughness) = picture(&self.roughness) {
            for (pixel, roughness) in relief.to_mut().pixels.iter_mut().zip(&roughness.sized(size).pixels) {
                pixel[2] = roughness[1];
            }
        }
        relief
    }
}
