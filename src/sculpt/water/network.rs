//! Rivers found from the drainage.

use super::channel;
use crate::base::{Progress, fold, hash};
use crate::landform::Drainage;
use crate::landform::noise::gradient;
use crate::sculpt::corridor::{Corridor, Station};
use crate::sculpt::polyline::{self, evened};
use crate::sculpt::{Land, Works};
use crate::settings;
use crate::terrain::{Grid, Raster};
use anyhow::Result;
use glam::{DVec2, DVec3, Vec3Swizzles};
use rayon::prelude::*;
use std::collections::HashMap;
use std::f64::consts::TAU;

/// Water is routed on a grid of at most this side, so the network is the same on any finer one.
const ROUTING_SIDE: usize = 1025;
/// With no `catchment`, a stream begins at this share of the terrain's area.
const USUAL_CATCHMENT: f64 = 1.0 / 200.0;
/// A stream drains at least this many cells of the routing grid, or streams would touch.
const LEAST_CELLS: f64 = 64.0;
/// A stem of fewer cells is only a notch in another's bank.
const SHORTEST_STEM: usize = 8;
/// The routed cells each way over which a line is smoothed, twice.
const SMOOTHING: usize = 2;
/// A channel's depth in metres is this times the root of its width.
const DEPTH_BY_WIDTH: f64 = 0.55;
/// A spring grows to its full size over this many widths.
const SPRING_WIDTHS: f64 = 10.0;
/// A meander's wavelength and its greatest swing each way, in widths, as in real rivers.
const MEANDER_LENGTH: f64 = 12.0;
const MEANDER_SWING: f64 = 2.8;
/// A river swings only over ground that is within this many of its depths of its own.
const FLOOD_PLAIN: f64 = 1.5;
/// The share by which the width wanders.
const WIDTH_NOISE: f64 = 0.35;

settings! {
    /// Finds rivers where the ground drains, cuts their beds, and fills them.
    pub struct Rivers {
        /// The square metres drained at which a stream begins. By default it is a two-hundredth of the terrain.
        #[schemars(range(min = 1e-6, max = 1e16), extend("x-soft" = [1e4, 2e7], "x-unit" = "m²"))]
        catchment: Option<f64> = None,
        /// Of a river that drains a square kilometre. One that drains four is twice as wide.
        #[schemars(range(min = 0.01, max = 1e4), extend("x-soft" = [1, 60], "x-unit" = "m"))]
        width: f64 = 16.0,
        /// Multiplies the depth that suits each width.
        #[schemars(range(min = 0.05, max = 20), extend("x-soft" = [0.25, 4]))]
        depth: f64 = 1.0,
        /// How far rivers swing on flat ground.
        #[schemars(range(min = 0, max = 1))]
        meander: f64 = 0.8,
        /// Another seed gives other bends and widths.
        seed: u64 = 1,
    }
}

/// A river from its spring down to its mouth, taking the larger branch at each fork.
struct Stem {
    /// Of the routing grid. A tributary's last is on its parent.
    vertices: Vec<usize>,
    parent: Option<usize>,
}

impl Rivers {
    pub fn catchment_on(&self, grid: &Grid) -> f64 {
        self.catchment.unwrap_or(USUAL_CATCHMENT * grid.width * grid.length)
    }

    pub fn build(course: &Corridor, land: &Land, progress: &Progress) -> Result<Works> {
        channel::carve(course, None, land, progress)
    }

    pub fn course(&self, land: &Land, progress: &Progress) -> Result<Corridor> {
        let grid = land.grid.coarsened(ROUTING_SIDE);
        let mut heights = Raster::sampled(land.ground, grid.size())?;
        if let Some(sea) = land.water.sea {
            raise_inland_seas(&mut heights, sea);
        }
        let drainage = Drainage::to_sea(&heights, grid.cell(), Some(0), land.water.sea);
        progress.check()?;
        let least = (self.catchment_on(&grid) / grid.cell().element_product()).max(LEAST_CELLS);
        let stems = trace(&drainage, least);
        let mut lines: Vec<Vec<Station>> =
            stems.par_iter().map(|stem| self.line(stem, &grid, &drainage, land)).collect();
        // Parents come before their tributaries.
        let mut joints = vec![0; stems.len()];
        for (index, parent) in stems.iter().enumerate().filter_map(|(index, stem)| Some((index, stem.parent?))) {
            let (earlier, later) = lines.split_at_mut(index);
            joints[index] = join(&mut later[0], &earlier[parent]);
        }
        for (index, stem) in stems.iter().enumerate().rev() {
            channel::descend(&mut lines[index], land);
            if let Some((parent, mouth)) = stem.parent.zip(lines[index].last().copied()) {
                let joint = &mut lines[parent][joints[index]].at;
                joint.y = joint.y.min(mouth.at.y + mouth.depth);
            }
        }
        for (index, parent) in stems.iter().enumerate().filter_map(|(index, stem)| Some((index, stem.parent?))) {
            let joint = lines[parent][joints[index]];
            meet_level(&mut lines[index], &joint, land);
        }
        lines.par_iter_mut().for_each(|line| channel::find_banks(line, None, land));
        Ok(Corridor { lines, fault: None })
    }

    /// A stem's stations, which are yet to be given their heights.
    fn line(&self, stem: &Stem, grid: &Grid, drainage: &Drainage, land: &Land) -> Vec<Station> {
        let place =
            |vertex: &usize| grid.position(DVec2::new((vertex % grid.columns) as f64, (vertex / grid.columns) as f64));
        let cells: Vec<DVec2> = stem.vertices.iter().map(place).collect();
        let width = |index: usize| {
            let own = stem.vertices[index.min(stem.vertices.len() - 2)];
            self.width * (f64::from(drainage.catchment[own]) * grid.cell().element_product() / 1e6).sqrt()
        };
        let widths = evened(&(0..cells.len()).map(width).collect::<Vec<_>>(), 2 * SMOOTHING);
        let smooth = polyline::smoothed(&polyline::smoothed(&cells, SMOOTHING), SMOOTHING);
        let samples = polyline::resampled(&smooth, land.grid.cell().min_element().max(widths[0] / 2.0));
        let seed = hash(fold(self.seed), 1);
        let spring = samples[0].at;
        let station = |sample: &polyline::Sample| {
            let usual = sample.between(|index| widths[index]);
            let noise = (sample.at.xz() / (4.0 * self.width.max(land.cell()))).as_vec2();
            let grown = (0.2 + sample.at.distance(spring) / (SPRING_WIDTHS * usual.max(land.cell()))).min(1.0);
            let width = usual * grown * (1.0 + WIDTH_NOISE * f64::from(gradient(noise.x, noise.y, seed)));
            let depth = self.depth * DEPTH_BY_WIDTH * usual.sqrt() * grown;
            Station { depth, ..Station::new(sample.at.with_y(f64::INFINITY), width, land) }
        };
        let mut line: Vec<Station> = samples.iter().map(station).collect();
        self.swing(&mut line, land);
        line
    }

    /// Bends a line into meanders, as far as the ground beside it is flat.
    fn swing(&self, line: &mut [Station], land: &Land) {
        let places: Vec<DVec2> = line.iter().map(|station| station.at.xz()).collect();
        let distances = polyline::distances(&places);
        let stride = distances[1].max(1e-9);
        let widths = evened(&line.iter().map(|station| 2.0 * station.half).collect::<Vec<_>>(), 8);
        let reach = (widths[widths.len() / 2] * MEANDER_LENGTH / 8.0 / stride).ceil() as usize;
        let valley = polyline::smoothed(&places, 2 * reach);
        let seed = hash(fold(self.seed), 2);
        let (mut phase, mut offsets, mut rooms) = (0.0, Vec::new(), Vec::new());
        // The phase runs from the mouth, which moves less than the spring does when the ground is edited.
        for (index, station) in line.iter().enumerate().rev() {
            let noise = |lane: f32| f64::from(gradient((phase / TAU * 0.9) as f32, lane, seed));
            let swing = self.meander * MEANDER_SWING * widths[index] * (1.0 + 1.2 * noise(0.3)).max(0.0);
            let heading = polyline::heading(&valley, index);
            // Swinging along the valley too, twice as often, rounds each bend into a loop.
            let offset = (heading.perp() * phase.sin() + heading * 0.25 * (2.0 * phase).sin()) * swing;
            let own = land.height(places[index]);
            let is_flat = |share: &f64| {
                let at = places[index] + offset * *share;
                land.grid.nearest(at) == at && (land.height(at) - own).abs() < FLOOD_PLAIN * station.depth
            };
            let fall = (land.height(places[index.saturating_sub(reach)]) - own) / (reach as f64 * stride);
            let room = [0.25, 0.5, 0.75, 1.0].into_iter().take_while(is_flat).last().unwrap_or(0.0);
            let to_an_end = distances[index].min(distances[line.len() - 1] - distances[index]);
            rooms.push(room * (1.0 - 25.0 * fall).clamp(0.0, 1.0) * (to_an_end / (4.0 * widths[index])).min(1.0));
            offsets.push(offset);
            phase += TAU * stride / (MEANDER_LENGTH * widths[index]) * (1.0 + 0.9 * noise(7.6));
        }
        let least = |index: usize| {
            rooms[index.saturating_sub(reach)..rooms.len().min(index + reach + 1)].iter().copied().fold(1.0, f64::min)
        };
        let rooms = evened(&(0..rooms.len()).map(least).collect::<Vec<_>>(), reach);
        for (station, (offset, room)) in line.iter_mut().rev().zip(offsets.into_iter().zip(rooms)) {
            station.at += DVec3::new(offset.x, 0.0, offset.y) * room;
        }
    }
}

/// Lifts hollows that are below the sea but cut off from it, so that a river runs through them and on to the coast. If no
/// sea reaches the border, they are the sea.
fn raise_inland_seas(heights: &mut Raster, sea: f32) {
    let Raster { columns, rows, .. } = *heights;
    let is_on_border =
        |vertex: usize| [0, columns - 1].contains(&(vertex % columns)) || [0, rows - 1].contains(&(vertex / columns));
    let mut is_cut_off: Vec<bool> = heights.values.iter().map(|height| *height <= sea).collect();
    let mut open: Vec<usize> =
        (0..is_cut_off.len()).filter(|vertex| is_cut_off[*vertex] && is_on_border(*vertex)).collect();
    if open.is_empty() {
        return;
    }
    while let Some(vertex) = open.pop() {
        if !std::mem::take(&mut is_cut_off[vertex]) {
            continue;
        }
        let (column, row) = (vertex % columns, vertex / columns);
        let beside = [
            (column > 0, -1),
            (column + 1 < columns, 1),
            (row > 0, -(columns as isize)),
            (row + 1 < rows, columns as isize),
        ];
        open.extend(
            beside.into_iter().filter(|(is_there, _)| *is_there).map(|(_, step)| vertex.wrapping_add_signed(step)),
        );
    }
    for (height, is_cut_off) in heights.values.iter_mut().zip(is_cut_off) {
        if is_cut_off {
            *height = sea.next_up();
        }
    }
}

/// The stems that drain at least this many cells, each before its tributaries.
fn trace(drainage: &Drainage, least: f64) -> Vec<Stem> {
    let area = |vertex: usize| drainage.catchment[vertex];
    let mut donors: HashMap<usize, Vec<usize>> = HashMap::new();
    let mut mouths: Vec<(Vec<usize>, Option<usize>)> = Vec::new();
    for vertex in (0..drainage.catchment.len()).filter(|vertex| f64::from(area(*vertex)) >= least) {
        match drainage.receiver(vertex) {
            outlet if outlet == vertex => mouths.push((vec![vertex], None)),
            receiver => donors.entry(receiver).or_default().push(vertex),
        }
    }
    let mut stems = Vec::new();
    while let Some((mut vertices, parent)) = mouths.pop() {
        let mut tributaries = Vec::new();
        while let Some(mut branches) = donors.remove(&vertices[vertices.len() - 1]) {
            branches.sort_by_key(|branch| area(*branch));
            let (fork, largest) = (vertices[vertices.len() - 1], branches.pop());
            tributaries.extend(branches.into_iter().map(|branch| (vec![fork, branch], Some(stems.len()))));
            vertices.extend(largest);
        }
        if vertices.len() >= SHORTEST_STEM || !tributaries.is_empty() {
            vertices.reverse();
            stems.push(Stem { vertices, parent });
            mouths.extend(tributaries);
        }
    }
    stems
}

/// Ends a tributary on its parent's line, where it first comes to its water. Returns the parent's station there.
fn join(tributary: &mut Vec<Station>, parent: &[Station]) -> usize {
    let nearest = |at: DVec2, among: std::ops::Range<usize>| {
        let gaps = among.map(|index| (parent[index].at.xz().distance(at), index));
        gaps.min_by(|a, b| a.0.total_cmp(&b.0)).unwrap_or_default()
    };
    let mouth = tributary[tributary.len() - 1];
    let (_, mut joint) = nearest(mouth.at.xz(), 0..parent.len());
    // Meanders can meet this far upstream of where the water was routed.
    let reach = 2.0 * MEANDER_LENGTH * parent[joint].half;
    let stations = (reach / parent[0].at.xz().distance(parent[1].at.xz()).max(1e-9)).min(1e4) as usize + 1;
    let near = joint.saturating_sub(stations)..parent.len().min(joint + stations);
    for index in (1..tributary.len()).filter(|index| tributary[*index].at.xz().distance(mouth.at.xz()) < reach) {
        let (gap, met) = nearest(tributary[index].at.xz(), near.clone());
        if gap < parent[met].half + tributary[index].half {
            tributary.truncate(index + 1);
            joint = met;
            break;
        }
    }
    let last = tributary[tributary.len() - 1];
    tributary.push(Station { at: parent[joint].at, ..last });
    joint
}

/// Brings a tributary to its parent's level before their waters touch.
fn meet_level(tributary: &mut [Station], joint: &Station, land: &Land) {
    let mut is_touching = true;
    for station in tributary.iter_mut().rev() {
        is_touching &= station.at.xz().distance(joint.at.xz()) < joint.half + station.half + land.cell();
        station.at.y = if is_touching { joint.at.y } else { station.at.y.max(joint.at.y) };
    }
}
