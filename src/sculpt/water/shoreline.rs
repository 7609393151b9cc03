//! The edge of a body of water: distances from it, and its outline.

use crate::terrain::Raster;
use glam::{DVec2, IVec2, Vec2};
use std::collections::BTreeMap;

/// How far each vertex is from the nearest seed. Two sweeps hand on the nearest seed that a neighbour knows of.
pub fn distances((columns, rows): (usize, usize), cell: Vec2, is_seed: impl Fn(usize, usize) -> bool + Sync) -> Raster {
    let mut distances = Raster::from_fn(columns, rows, |c, r| if is_seed(c, r) { 0.0 } else { f32::INFINITY });
    let mut offsets = vec![glam::I16Vec2::ZERO; columns * rows];
    let size = IVec2::new(columns as i32, rows as i32);
    let mut visit = |index: usize, sign: i32| {
        let vertex = IVec2::new((index % columns) as i32, (index / columns) as i32);
        for step in
            [IVec2::new(-1, 0), IVec2::new(-1, -1), IVec2::new(0, -1), IVec2::new(1, -1)].map(|step| step * sign)
        {
            let other = vertex + step;
            if distances.values[index] == 0.0 || other.min_element() < 0 || other.cmpge(size).any() {
                continue;
            }
            let other = other.y as usize * columns + other.x as usize;
            let offset = offsets[other].saturating_add(step.as_i16vec2());
            let squared = (offset.as_vec2() * cell).length_squared();
            if distances.values[other].is_finite() && squared < distances.values[index] {
                distances.values[index] = squared;
                offsets[index] = offset;
            }
        }
    };
    (0..columns * rows).for_each(|index| visit(index, 1));
    (0..columns * rows).rev().for_each(|index| visit(index, -1));
    distances.values.iter_mut().for_each(|squared| *squared = squared.sqrt());
    distances
}

/// The closed lines, in columns and rows, on which `depths` cross zero. All around them counts as dry.
pub fn outlines(depths: &Raster) -> Vec<Vec<DVec2>> {
    const CORNERS: [IVec2; 4] = [IVec2::ZERO, IVec2::X, IVec2::ONE, IVec2::Y];
    let size = IVec2::new(depths.columns as i32, depths.rows as i32);
    let depth = |vertex: IVec2| match vertex.min_element() >= 0 && vertex.cmplt(size).all() {
        true => f64::from(depths.get(vertex.x as usize, vertex.y as usize)),
        false => f64::MIN,
    };
    // A crossing is named by its wet vertex and its dry one. In each cell the line runs from one to the next clockwise.
    let mut next: BTreeMap<[[i32; 2]; 2], [[i32; 2]; 2]> = BTreeMap::new();
    for cell in (-1..size.y).flat_map(|r| (-1..size.x).map(move |c| IVec2::new(c, r))) {
        let is_wet = CORNERS.map(|corner| depth(cell + corner) > 0.0);
        let corner = |index: usize| (cell + CORNERS[index % 4]).to_array();
        for wet in (0..4).filter(|index| is_wet[*index] && !is_wet[(index + 1) % 4]) {
            let again = (wet + 2..wet + 4).find(|index| is_wet[index % 4]).unwrap_or(wet + 4);
            next.insert([corner(wet), corner(wet + 1)], [corner(again), corner(again - 1)]);
        }
    }
    let place = |crossing: [[i32; 2]; 2]| {
        let [wet, dry] = crossing.map(IVec2::from);
        wet.as_dvec2().lerp(dry.as_dvec2(), depth(wet) / (depth(wet) - depth(dry)))
    };
    let mut outlines = Vec::new();
    while let Some((&first, _)) = next.first_key_value() {
        outlines.push(std::iter::successors(Some(first), |crossing| next.remove(crossing)).map(place).collect());
    }
    outlines
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_ring_of_water_has_two_closed_shores() {
        let from_middle = |c: usize, r: usize| DVec2::new(c as f64 - 20.0, r as f64 - 20.0).length();
        let depths = Raster::from_fn(41, 41, |c, r| 4.0 - (from_middle(c, r) - 11.5).abs() as f32);
        let shores = outlines(&depths);
        assert_eq!(shores.len(), 2);
        for (shore, radius) in shores.iter().zip([15.5, 7.5]) {
            assert_eq!(shore.first(), shore.last());
            assert!(shore.iter().all(|at| (at.distance(DVec2::splat(20.0)) - radius).abs() < 0.05));
        }
        let apart = distances((41, 41), Vec2::new(1.0, 2.0), |c, r| (c, r) == (20, 20));
        assert_eq!([apart.get(23, 22), apart.get(17, 22), apart.get(23, 18)], [5.0; 3]);
    }
}
