//! Filling the places where a file has no height.

use crate::base::{Progress, memory};
use crate::terrain::{Field, Raster};
use anyhow::{Result, ensure};
use rayon::prelude::*;

const RELAXATIONS: usize = 12;
/// No file holds a real height beyond this. Larger values mark voids.
pub const LARGEST: f32 = 1e9;

/// Makes NaN of what elevation models write for a void without saying so.
pub fn mark(values: &mut Field, progress: &Progress) -> Result<()> {
    values.update(
        #[inline(always)]
        |value| if (value.abs() <= LARGEST) & (value != -32_768.0) & (value != -32_767.0) { value } else { f32::NAN },
    );
    let lowest = values.span().low;
    if [-9999.0, -99_999.0, -999_999.0].contains(&lowest) {
        // That is a void unless the rest is nearly as deep.
        let rest = values.map(progress, |value| if value == lowest { f32::NAN } else { value })?;
        if rest.span().low > lowest / 2.0 {
            *values = rest;
        }
    }
    Ok(())
}

/// Replaces each NaN with a smooth blend of its surroundings, and returns how many there were. Blends cannot leave the
/// range of the known heights.
pub fn fill(field: &mut Field) -> Result<usize> {
    let count_row = |row: &mut Vec<f32>, r: usize| {
        field.read_row(0, r, row);
        row.iter().map(|value| u32::from(value.is_nan())).sum::<u32>() as usize
    };
    let count: usize = (0..field.rows()).into_par_iter().map_init(|| vec![0.0; field.columns()], count_row).sum();
    if count > 0 {
        ensure!(count < field.all().area(), "it holds no heights, only voids");
        memory::require(field.all().area() * 10 + count * 12, "filling the voids")?;
        let mut raster = field.read(field.all());
        fill_raster(&mut raster);
        let span = field.span();
        raster.values.iter_mut().for_each(|value| *value = value.clamp(span.low, span.high));
        *field = raster.to_field()?;
    }
    Ok(count)
}

/// Starts from a filled half-size copy, then relaxes towards a soap film.
fn fill_raster(raster: &mut Raster) {
    let (columns, rows) = (raster.columns, raster.rows);
    let voids: Vec<usize> = (0..raster.values.len()).filter(|&index| raster.values[index].is_nan()).collect();
    if voids.is_empty() {
        return;
    }
    let mut half = Raster::from_fn(columns.div_ceil(2), rows.div_ceil(2), |c, r| {
        let four = (0..4).map(|k| raster.get((2 * c + k % 2).min(columns - 1), (2 * r + k / 2).min(rows - 1)));
        let (sum, count) =
            four.filter(|value| !value.is_nan()).fold((0.0, 0.0), |(sum, count), value| (sum + value, count + 1.0));
        sum / count
    });
    fill_raster(&mut half);
    let mut update = |value: &(dyn Fn(&Raster, usize, usize) -> f32 + Sync)| {
        let values: Vec<f32> =
            voids.par_iter().with_min_len(4096).map(|index| value(raster, index % columns, index / columns)).collect();
        voids.iter().zip(values).for_each(|(&index, value)| raster.values[index] = value);
    };
    update(&|_, c, r| half.bilinear((c as f32 - 0.5) / 2.0, (r as f32 - 0.5) / 2.0));
    for _ in 0..RELAXATIONS {
        update(&|raster, c, r| {
            let across = raster.get(c.saturating_sub(1), r) + raster.get((c + 1).min(columns - 1), r);
            let down = raster.get(c, r.saturating_sub(1)) + raster.get(c, (r + 1).min(rows - 1));
            0.1 * raster.get(c, r) + 0.225 * (across + down)
        });
    }
}
