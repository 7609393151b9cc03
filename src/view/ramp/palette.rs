//! Ready-made colours for a ramp, and taking them from a photograph.

use crate::choice;
use crate::formats::Picture;
use glam::{DVec3, Mat3, Vec3};

/// How many stops a photograph gives, and about how many of its pixels are read.
const PHOTOGRAPH_STOPS: usize = 12;
const PHOTOGRAPH_SAMPLES: usize = 1 << 16;
/// A picture this many times as long as it is wide is a strip of colours, which are already in order.
const STRIP_ASPECT: usize = 4;
const GAMMA: f64 = 2.2;

/// A place along a ramp from 0 to 1, then linear red, green and blue.
pub type Stop = [f64; 4];

choice! {
    pub enum Palette {
        /// Meadow, heath, scree and snow.
        Alpine,
        /// Beds of red, buff and cream sandstone.
        Canyon,
        /// Beds of grey, ochre and mauve clay.
        Badlands,
        /// From dark pavement to pale sand.
        Desert,
        /// Black lava, rust and ash.
        Volcanic,
        /// Peat, moss, heather and lichen.
        Tundra,
        /// From green bottoms to dry grass and red earth.
        Savanna,
        /// From wet forest to bright grass.
        Jungle,
        /// Greens, golds and russets.
        Autumn,
        /// Greys, warm and cool.
        Granite,
        /// From dry ground to the green of a stream's bed.
        Wetland,
    }
}

fn evenly(colours: impl ExactSizeIterator<Item = DVec3>) -> Vec<Stop> {
    let last = (colours.len() - 1) as f64;
    let rounded = |value: f64| (value * 1e4).round() / 1e4;
    let stop = |(index, shown): (usize, DVec3)| {
        let [red, green, blue] = (shown / 255.0).powf(GAMMA).to_array();
        [index as f64 / last, red, green, blue].map(rounded)
    };
    colours.enumerate().map(stop).collect()
}

impl Palette {
    pub fn stops(self) -> Vec<Stop> {
        let colours: &[u32] = match self {
            Self::Alpine => &[0x465728, 0x505E2B, 0x626236, 0x6B6046, 0x6A645A, 0x7A7670, 0x8E8C8A, 0xDCE0E6],
            Self::Canyon => &[
                0x6E4C3A, 0x8A5238, 0x74402E, 0xA06C48, 0x86492F, 0xB08A62, 0x925638, 0x7C4630, 0xA87850, 0xBEA27C,
                0x9A6A48, 0xB49A78,
            ],
            Self::Badlands => {
                &[0x7E7668, 0x9C8A66, 0x7A5E54, 0xA89E8C, 0x8A6A58, 0xA8905C, 0x6E6862, 0xB0A694, 0x8C6C62, 0x9C9482]
            }
            Self::Desert => &[0x5C4838, 0x7C5C40, 0x9A7448, 0xB08A56, 0xBE9E6C, 0xCAB48A],
            Self::Volcanic => &[0x2A2828, 0x38322E, 0x54382C, 0x6C422E, 0x4A403C, 0x68625E, 0x8A847C],
            Self::Tundra => &[0x3A3426, 0x4C502C, 0x666236, 0x62463C, 0x7A6E48, 0x86866E, 0x98988E],
            Self::Savanna => &[0x44522A, 0x646634, 0x887C44, 0x9E8C52, 0x966E44, 0x845436],
            Self::Jungle => &[0x20341A, 0x2A441E, 0x385422, 0x4A6228, 0x607030, 0x6E7040],
            Self::Autumn => &[0x3A4824, 0x5C5E2A, 0x8A762C, 0x96642A, 0x7C4224, 0x5C3C2A],
            Self::Granite => &[0x444446, 0x5A5652, 0x6E6862, 0x686A6E, 0x847C72, 0x98948E],
            Self::Wetland => &[0x82784C, 0x70703C, 0x566430, 0x3E5626, 0x2C4422, 0x26362A],
        };
        evenly(colours.iter().map(|colour| glam::U8Vec4::from((colour << 8).to_be_bytes()).truncate().as_dvec3()))
    }
}

/// A photograph's colours, in order along the direction in which they differ most, with the darker end first.
pub fn stops_of(picture: &Picture) -> Vec<Stop> {
    let &Picture { width, height, .. } = picture;
    let seen =
        (0..width * height).step_by((width * height / PHOTOGRAPH_SAMPLES) | 1).filter(|at| picture.pixels[*at][3] > 0);
    let mut samples: Vec<(usize, Vec3)> =
        seen.map(|at| (at, glam::U8Vec4::from(picture.pixels[at]).truncate().as_vec3())).collect();
    let mean_of = |samples: &[(usize, Vec3)]| {
        samples.iter().map(|(_, colour)| colour.as_dvec3()).sum::<DVec3>() / samples.len().max(1) as f64
    };
    if width >= STRIP_ASPECT * height {
        samples.sort_by_key(|(at, _)| at % width);
    } else if height >= STRIP_ASPECT * width {
        samples.reverse();
    } else {
        let mean = mean_of(&samples).as_vec3();
        let offsets = samples.iter().map(|(_, colour)| *colour - mean);
        let spread: Mat3 = offsets.map(|own| Mat3::from_cols(own * own.x, own * own.y, own * own.z)).sum();
        let axis = (0..32).fold(Vec3::new(0.3, 0.6, 0.1), |axis, _| (spread * axis).normalize_or(Vec3::ONE));
        let axis = axis * axis.element_sum().signum();
        samples.sort_by(|a, b| a.1.dot(axis).total_cmp(&b.1.dot(axis)));
    }
    let run = |index: usize| {
        let first = index * samples.len() / PHOTOGRAPH_STOPS;
        &samples[first..((index + 1) * samples.len() / PHOTOGRAPH_STOPS).max(first + 1).min(samples.len())]
    };
    evenly((0..PHOTOGRAPH_STOPS).map(|index| mean_of(run(index))))
}
