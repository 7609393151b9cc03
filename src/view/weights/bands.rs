//! Placing materials by bands of height, which slope, shade, water and sediment bend.

use crate::base::{greater, lerp, lesser, saturated, smoothstep, vectorised};
use crate::landform::rules::Places;
use crate::terrain::Field;
use crate::view::{Material, Texturing, mottle};
use glam::IVec2;

/// Degrees each side of a slope's limit over which a material gives way, so that the limit draws no line.
const SLOPE_FADE: f32 = 5.0;
/// A band that reaches an end of the range goes on beyond it.
const ENDLESS: f32 = 1e6;
/// The repeats of the two sizes of patch, as shares of the terrain's side. `materials.glsl` tints by the same patches.
const BROAD: f32 = 0.83;
const MIDDLE: f32 = 0.093;
/// How each material of four in turn takes the patches, so that they do not all move together.
const PATCH_SIGNS: [f32; 4] = [1.0, -0.7, 0.8, -1.0];
/// Curvature is summed over these steps and the same turned by a right angle, on a grid of at most this side.
const RINGS: [IVec2; 3] = [IVec2::new(1, 1), IVec2::new(5, 0), IVec2::new(10, 10)];
const CURVATURE_SIDE: usize = 2048;

/// A material's own fields, as the arithmetic takes them.
#[derive(Clone, Copy, PartialEq)]
pub struct Band {
    weight: f32,
    low: f32,
    high: f32,
    fade: f32,
    max_slope: f32,
    cliff: f32,
    shade: f32,
    moisture: f32,
    sediment: f32,
    curvature: f32,
    variation: f32,
}

#[derive(Clone, PartialEq)]
pub struct Bands {
    /// None for a material that its rules or only paint place.
    bands: Vec<Option<Band>>,
    /// The material of ground that nothing else wants.
    fallback: usize,
    range: [f64; 2],
    /// Whether anything but the height counts.
    is_bent: bool,
    moisture: f32,
    contrast: f32,
}

/// The fields that bands read.
#[derive(Clone)]
pub struct Ground {
    pub heights: Field,
    pub flow: Field,
    pub wear: Field,
    pub deposit: Field,
}

/// What bands ask about each place.
struct Sites {
    /// As a share of the range.
    height: Vec<f32>,
    slope: Vec<f32>,
    shade: Vec<f32>,
    moisture: Vec<f32>,
    sediment: Vec<f32>,
    curvature: Vec<f32>,
    patches: [Vec<f32>; 2],
}

/// How wet a vertex is that drains this many cells: from dry at 16 to soaked at 65,536.
#[inline(always)]
pub fn wetness(cells: f32) -> f32 {
    // A float's bits are its logarithm, nearly enough.
    saturated((cells.abs().to_bits() as i32 as f32 / 8_388_608.0 - 131.0) / 12.0)
}

/// From -1 to 1, for deposit less wear of this many cells' sizes.
#[inline(always)]
pub fn sediment(cells: f32) -> f32 {
    cells / (cells.abs() + 0.6)
}

impl Bands {
    pub fn new(materials: &[Material], texturing: &Texturing) -> Self {
        let band = |material: &Material| {
            (material.weight > 0.0 && material.rules.is_empty()).then_some(Band {
                weight: material.weight as f32,
                low: if material.low <= 0.0 { -ENDLESS } else { material.low as f32 },
                high: if material.high >= 1.0 { ENDLESS } else { material.high as f32 },
                fade: material.fade as f32,
                max_slope: material.max_slope as f32,
                cliff: material.cliff as f32,
                shade: material.shade as f32,
                moisture: material.moisture as f32,
                sediment: material.sediment as f32,
                curvature: material.curvature as f32,
                variation: material.variation as f32,
            })
        };
        Self {
            bands: materials.iter().map(band).collect(),
            fallback: materials.iter().position(|material| material.rules.is_empty()).unwrap_or(0),
            range: texturing.range,
            is_bent: texturing.rules,
            moisture: texturing.moisture as f32,
            contrast: texturing.contrast as f32,
        }
    }

    fn any(&self, is_so: impl Fn(&Band) -> bool) -> bool {
        self.is_bent && self.bands.iter().flatten().any(is_so)
    }

    fn reads_curvature(&self) -> bool {
        self.any(|band| band.curvature != 0.0 || band.moisture != 0.0)
    }

    /// How many vertices away it reads, on a grid of this many a side.
    pub fn halo(&self, side: usize) -> usize {
        if self.reads_curvature() { RINGS[2].x as usize * ring_scale(side) } else { 0 }
    }

    /// Each material's weight at each place. They sum to 1.
    pub fn weights(&self, ground: &Ground, places: &Places) -> Vec<Vec<f32>> {
        let sites = self.sites(ground, places);
        let mut weights = vec![vec![0.0; places.count()]; self.bands.len()];
        vectorised(
            #[inline(always)]
            || {
                for (index, (band, weights)) in self.bands.iter().zip(&mut weights).enumerate() {
                    match band {
                        Some(band) if self.is_bent => self.bent(index, band, &sites, weights),
                        Some(band) => band.plain(&sites, weights),
                        None => {}
                    }
                }
                weights[self.fallback].iter_mut().for_each(|weight| *weight += 1e-12);
                let scales = super::total(&weights, places.count(), f32::recip);
                for weights in &mut weights {
                    weights.iter_mut().zip(&scales).for_each(|(weight, scale)| *weight *= scale);
                }
                if self.any(|band| band.cliff < 90.0) {
                    self.bare_cliffs(&sites.slope, &mut weights);
                }
            },
        );
        weights
    }

    #[inline(always)]
    fn bent(&self, index: usize, band: &Band, sites: &Sites, weights: &mut [f32]) {
        let count = weights.len();
        let Sites { height, slope, shade, moisture, sediment, curvature, patches } = sites;
        let [height, slope, shade, moisture, sediment, curvature, patches] =
            [height, slope, shade, moisture, sediment, curvature, &patches[index / 4 % 2]]
                .map(|values| &values[..count]);
        let patchiness = 0.16 * band.variation * PATCH_SIGNS[index % 4] * [1.0, -1.0, -1.0, 1.0][index / 4];
        let sharpness = band.fade.recip();
        for i in 0..count {
            let at = height[i] + patchiness * patches[i] + band.shade * shade[i];
            let wet = 0.62 * band.moisture * moisture[i];
            let spread = 0.25 * (band.sediment * sediment[i] + band.curvature * curvature[i]);
            // Water gathers low, so what likes it spreads downhill, and what does not gives way from above.
            let outside = greater(band.low - at - greater(wet, 0.0), at - band.high - lesser(wet, 0.0));
            let soft = saturated(1.0 - (outside - spread) * sharpness);
            // A material that retreats keeps a trace, so that ground which nothing else wants is still covered.
            let own =
                lerp(soft, soft * soft * soft * soft, self.contrast) + 1e-4 / (1.0 + 400.0 * greater(outside, 0.0));
            weights[i] = band.weight * own * (1.0 - 0.9999 * steeper(slope[i], band.max_slope));
        }
    }

    /// Gives steep ground to the materials that have a `cliff`.
    #[inline(always)]
    fn bare_cliffs(&self, slopes: &[f32], weights: &mut [Vec<f32>]) {
        let (mut cliffs, mut taken) = (vec![0.0; slopes.len()], vec![1.0; slopes.len()]);
        for (index, (band, weights)) in self.bands.iter().zip(&*weights).enumerate() {
            let Some(band) = band else { continue };
            if band.cliff < 90.0 {
                cliffs.iter_mut().zip(slopes).for_each(|(sum, slope)| *sum += steeper(*slope, band.cliff));
            }
            // Of the first four, what holds on steeper ground than cliffs begin at, such as snow, stays a while longer.
            if index < 4 && (42.0..=89.0).contains(&band.max_slope) {
                let hold = smoothstep(42.0, 46.0, band.max_slope);
                for ((taken, weight), slope) in taken.iter_mut().zip(weights).zip(slopes) {
                    *taken -= weight * hold * (1.0 - steeper(*slope, band.max_slope));
                }
            }
        }
        for (taken, cliffs) in taken.iter_mut().zip(&mut cliffs) {
            *taken *= lesser(*cliffs, 1.0);
            *cliffs = *taken / greater(*cliffs, 1e-6);
        }
        for (band, weights) in self.bands.iter().zip(weights) {
            let Some(band) = band else { continue };
            for ((weight, slope), (taken, each)) in weights.iter_mut().zip(slopes).zip(taken.iter().zip(&cliffs)) {
                *weight = *weight * (1.0 - taken) + steeper(*slope, band.cliff) * each;
            }
        }
    }

    fn sites(&self, ground: &Ground, places: &Places) -> Sites {
        let heights = places.read(&ground.heights);
        let [low, high] = self.range;
        let (low, scale) = (low as f32, (high - low).recip().min(1e30) as f32);
        let if_read =
            |is_read: bool, values: &dyn Fn() -> Vec<f32>| if is_read { values() } else { vec![0.0; heights.len()] };
        let area = places.grid.cell().element_product() as f32;
        let (per_area, per_cell) = (area.recip(), area.sqrt().recip());
        let [xs, zs] = places.coordinates();
        let mut sites = Sites {
            height: heights.iter().map(|height| (height - low) * scale).collect(),
            slope: if_read(self.is_bent, &|| {
                places.derive(
                    &ground.heights,
                    #[inline(always)]
                    |at| at.slope(),
                )
            }),
            // The noon sun is in the south, so slopes that face north are the shaded ones.
            shade: if_read(self.any(|band| band.shade != 0.0), &|| {
                places.derive(
                    &ground.heights,
                    #[inline(always)]
                    |at| -at.normal()[2],
                )
            }),
            moisture: if_read(self.any(|band| band.moisture != 0.0), &|| {
                places.combine(
                    [&ground.flow],
                    #[inline(always)]
                    |[flow]| wetness(flow * per_area),
                )
            }),
            sediment: if_read(self.any(|band| band.sediment != 0.0), &|| {
                places.combine(
                    [&ground.deposit, &ground.wear],
                    #[inline(always)]
                    |[deposit, wear]| 2.0 * sediment((deposit - wear) * per_cell),
                )
            }),
            curvature: if_read(self.reads_curvature(), &|| curvature(&ground.heights, &heights, [&xs, &zs], places)),
            patches: Default::default(),
        };
        if self.is_bent {
            sites.patches = patches(&heights, [xs, zs], places);
            vectorised(
                #[inline(always)]
                || {
                    let inputs = sites.curvature.iter().zip(&sites.patches[1]);
                    for ((slope, wet), (curvature, patch)) in
                        sites.slope.iter_mut().zip(&mut sites.moisture).zip(inputs)
                    {
                        // Water has no course across level ground, whatever line it was routed along.
                        *wet = self.moisture + 0.4 * *wet * smoothstep(0.6, 4.6, *slope) - 0.15 * curvature;
                        *slope = lesser(greater(*slope + 5.0 * patch * lesser(*slope * 0.05, 1.0), 0.0), 84.0);
                    }
                },
            );
        }
        sites
    }
}

impl Band {
    #[inline(always)]
    fn plain(&self, sites: &Sites, weights: &mut [f32]) {
        for (weight, height) in weights.iter_mut().zip(&sites.height) {
            let outside = greater(self.low - saturated(*height), saturated(*height) - self.high);
            *weight = self.weight * saturated(1.0 - outside / self.fade);
        }
    }
}

/// How far a slope is past a limit, from 0 to 1.
#[inline(always)]
fn steeper(slope: f32, limit: f32) -> f32 {
    let t = saturated((slope - limit + SLOPE_FADE) * (0.5 / SLOPE_FADE));
    t * t * (3.0 - 2.0 * t)
}

fn ring_scale(side: usize) -> usize {
    (side - 1).div_ceil(CURVATURE_SIDE).next_power_of_two()
}

/// From -1 in hollows to 1 on ridges, of every size up to the largest ring.
fn curvature(ground: &Field, heights: &[f32], [xs, zs]: [&[f32]; 2], places: &Places) -> Vec<f32> {
    let grid = places.grid;
    let mut bulges = vec![0.0; heights.len()];
    for step in RINGS.into_iter().flat_map(|step| [step, step.perp()]) {
        let step = step * ring_scale(grid.columns.max(grid.rows)) as i32;
        let (ahead, behind) = (places.read_beside(ground, step), places.read_beside(ground, -step));
        let metres = step.as_dvec2() * grid.cell();
        let (room, gain) = ((grid.extent() / 2.0 - 0.999 * metres.abs()).as_vec2(), (2.0 / metres.length()) as f32);
        vectorised(
            #[inline(always)]
            || {
                let [heights, ahead, behind, xs, zs] =
                    [heights, &ahead, &behind, xs, zs].map(|values| &values[..bulges.len()]);
                for (i, bulge) in bulges.iter_mut().enumerate() {
                    let is_inside = (xs[i].abs() <= room.x) & (zs[i].abs() <= room.y);
                    *bulge += if is_inside { gain * ((heights[i] - ahead[i]) + (heights[i] - behind[i])) } else { 0.0 };
                }
            },
        );
    }
    bulges.iter_mut().for_each(|bulge| *bulge /= bulge.abs() + 2.5);
    bulges
}

/// Two slow noises, from about -1 to 1.
fn patches(heights: &[f32], [mut xs, mut zs]: [Vec<f32>; 2], places: &Places) -> [Vec<f32>; 2] {
    let span = places.grid.extent().max_element().max(300.0) as f32;
    let (to_broad, to_middle, spacing) = ((BROAD * span).recip(), (MIDDLE * span).recip(), places.spacing() as f32);
    // Height joins the coordinates, so that noise is not drawn out down a cliff.
    xs.iter_mut().zip(heights).for_each(|(x, height)| *x += 0.55 * height);
    zs.iter_mut().zip(heights).for_each(|(z, height)| *z -= 0.4 * height);
    let mixed = |a: &[f32], b: &[f32], [of_a, of_b]: [f32; 2]| -> Vec<f32> {
        a.iter().zip(b).map(|(a, b)| of_a * a + of_b * b).collect()
    };
    let turned = [[0.8, -0.6], [0.6, 0.8]].map(|row| mixed(&xs, &zs, row.map(|part| part * to_broad)));
    let broad = mottle::sample(&turned[0], &turned[1], spacing * to_broad);
    let warped = [(&xs, &broad[0]), (&zs, &broad[1])].map(|(at, warp)| mixed(at, warp, [to_middle, 0.07]));
    let middle = mottle::sample(&warped[0], &warped[1], spacing * to_middle);
    [0, 1].map(|noise| mixed(&broad[noise], &middle[noise], [1.1, 0.8]))
}
