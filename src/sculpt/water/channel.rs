//! A river's surface, bed and banks, whether it was drawn or found.

use super::MAPS;
use crate::base::{Progress, greater, lerp, lesser, smoothstep};
use crate::sculpt::corridor::{Corridor, Nearby, Station, find_daylight};
use crate::sculpt::{Land, Works};
use crate::terrain::{LineKind, WET, Water, shore, shore_reach};
use anyhow::Result;
use glam::Vec3Swizzles;

/// The share of a channel's depth that stands above the water.
const FREEBOARD: f64 = 0.25;
/// The slope that a cut bank steepens to, and that of a levee's back.
const CUT_BANK: f32 = 0.9;
const LEVEE_BACK: f32 = 0.45;
/// A levee's crest is this many cells wide, so that the grid holds it.
const LEVEE_CELLS: f32 = 1.5;
/// The speed on level ground, in metres a second, and what the root of the slope adds.
const LEAST_SPEED: f64 = 0.4;
const SPEED_BY_SLOPE: f64 = 8.0;

/// Lowers a line that runs downstream until it is the water's surface: under the ground, and never climbing.
pub fn descend(line: &mut [Station], land: &Land) {
    let standing: Vec<Option<f64>> = line.iter().map(|station| land.water_surface(station.at.xz())).collect();
    let mut level = f64::INFINITY;
    for (station, standing) in line.iter_mut().zip(&standing) {
        let own = station.at.y.min(land.height(station.at.xz())) - FREEBOARD * station.depth;
        level = level.min(standing.unwrap_or(own));
        station.at.y = level;
    }
    // Water that it runs into backs up the channel, as far as the banks hold it.
    let mut downstream = f64::NEG_INFINITY;
    let freeboard = line.iter().map(|station| FREEBOARD * station.depth).fold(0.0, f64::max);
    for (station, standing) in line.iter_mut().zip(standing).rev() {
        downstream = downstream.max(standing.unwrap_or(downstream));
        station.at.y = station.at.y.max(downstream.min(station.at.y + 2.0 * freeboard));
    }
}

/// Sets how far each station reaches: to the end of its banks, and of its shore.
pub fn find_banks(line: &mut [Station], shoulder: Option<f64>, land: &Land) {
    if shoulder.is_none() {
        find_daylight(line, [0.7 * CUT_BANK, LEVEE_BACK].map(f64::from), land);
    }
    for station in line {
        station.hold = station.hold.max(station.half + shore_reach(land.grid).max(shoulder.unwrap_or(0.0)));
        station.reach = station.reach.max(station.hold + land.cell());
    }
}

pub fn carve(rivers: &Corridor, shoulder: Option<f64>, land: &Land, progress: &Progress) -> Result<Works> {
    let crest = LEVEE_CELLS * land.cell() as f32;
    rivers.draw(LineKind::River, MAPS, land, progress, |nearby: &mut Nearby| {
        let Nearby { ground, beyond, column, row, piece: [from, to], .. } = *nearby;
        let half = nearby.abreast(|station| station.half);
        let freeboard = nearby.abreast(|station| FREEBOARD * station.depth);
        let depth = nearby.abreast(|station| station.depth) - freeboard;
        // In the water only the nearest piece counts, so that the surface falls exactly as the line does.
        let surface = lerp(nearby.abreast(|station| station.at.y), nearby.level, smoothstep(0.0, half + crest, beyond));
        // The bed is a parabola, which goes on as the bank until that is steep enough.
        let across = 1.0 + beyond / half;
        let bowl = depth * (across * across - 1.0);
        if beyond <= 0.0 {
            let course = to.at - from.at;
            let (heading, run) = course.xz().normalize_and_length();
            let speed = LEAST_SPEED + SPEED_BY_SLOPE * (-course.y / run.max(1e-9)).clamp(0.0, 1.0).sqrt();
            let current = (heading * speed).as_vec2();
            return (lesser(ground, surface + bowl), [surface, WET, current.x, current.y]);
        }
        let below = [ground, land.water.level.get(column, row), land.water.shore.get(column, row)];
        let height = match shoulder {
            _ if Water::depth(land.water.sea, below) > 0.0 => ground,
            Some(shoulder) => lerp(surface + lesser(bowl, freeboard), ground, smoothstep(0.0, shoulder as f32, beyond)),
            None => {
                let cut = lesser(bowl + beyond * beyond / (4.0 * half), CUT_BANK * beyond);
                let levee = lesser(lesser(bowl, cut), freeboard) - LEVEE_BACK * greater(beyond - crest, 0.0);
                lesser(greater(ground, surface + levee), surface + cut)
            }
        };
        (height, [surface, shore(land.grid, beyond), 0.0, 0.0])
    })
}
