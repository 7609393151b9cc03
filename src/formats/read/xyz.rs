//! Lines of x, y and z that lie on a grid, in any order.

use super::gis::{About, Lacks};
use super::{Decoded, Units, number, require_grid};
use crate::base::{Progress, files, memory};
use crate::formats::Georef;
use crate::terrain::{MAX_SIDE, Raster};
use anyhow::{Context, Result, bail, ensure};
use rayon::prelude::*;
use rustc_hash::FxHashSet;
use std::path::Path;

/// The first point is looked for in this many lines.
const LONGEST_HEADER: usize = 100;
/// Text is read this many bytes at a time on each core.
const STRETCH: usize = 1 << 20;
/// A point may be this share of a cell off the grid, since its coordinates were rounded.
const SLACK: f64 = 0.1;
/// At least one in this many of the grid's vertices has a point.
const SPARSEST: usize = 100;
/// How the names of the x, the y and the z begin in a header.
const NAMES: [&[&str]; 3] =
    [&["x", "lon", "east", "rechts"], &["y", "lat", "north", "hoch"], &["z", "alt", "height", "elev", "hoehe", "höhe"]];
const SCATTERED: &str = "its points are not on a grid; make a grid of them first, as `gdal_grid` does";

struct Point {
    at: [f64; 2],
    height: f32,
}

/// How a line holds its numbers.
#[derive(Clone, Copy)]
struct Columns {
    /// None for spaces and tabs.
    separator: Option<char>,
    /// The places in a line of x, y and z.
    order: [usize; 3],
}

impl Columns {
    /// A comma separates only where nothing else does, since it may also be a decimal one.
    fn of(line: &str) -> Self {
        let spaced = line.split_whitespace().filter(|word| *word != ",").count() >= 3 && !line.contains(", ");
        let separator = [';', '|'].into_iter().find(|mark| line.contains(*mark)).or((!spaced).then_some(','));
        Self { separator, order: [0, 1, 2] }
    }

    fn cells(self, line: &str) -> impl Iterator<Item = &str> {
        let cells =
            line.split(move |c: char| self.separator.map_or_else(|| c.is_whitespace(), |separator| c == separator));
        cells.filter(move |cell| self.separator.is_some() || !cell.is_empty()).map(|cell| unquoted(cell.trim()))
    }

    /// In the order that `header` names, if it names all three.
    fn named(self, header: &str) -> Self {
        let header = header.trim_start_matches(['#', '/', ' ']).to_lowercase();
        let place =
            |names: &[&str]| self.cells(&header).position(|cell| names.iter().any(|name| cell.starts_with(name)));
        match NAMES.map(place) {
            [Some(x), Some(y), Some(z)] => Self { order: [x, y, z], ..self },
            _ => self,
        }
    }

    fn point(self, line: &str) -> Option<Point> {
        if self.order == [0, 1, 2]
            && let Some(point) = self.plain_point(line.as_bytes())
        {
            return Some(point);
        }
        let [x, y, z] = self.order.map(|place| self.cells(line).nth(place));
        let height = if z?.is_empty() { f64::NAN } else { number(z?)? };
        Some(Point { at: [number(x?)?, number(y?)?], height: height as f32 })
            .filter(|point| point.at.iter().all(|at| at.is_finite()))
    }

    /// Most lines are three numbers with one mark between them, which can be read without looking for the marks.
    fn plain_point(self, mut rest: &[u8]) -> Option<Point> {
        let mut numbers = [0.0f64; 3];
        for (index, out) in numbers.iter_mut().enumerate() {
            let (number, length) = fast_float2::parse_partial(rest).ok()?;
            *out = number;
            rest = match rest[length..] {
                [] if index == 2 => &[],
                [mark, ..] if index < 2 && char::from(mark) == self.separator.unwrap_or(' ') => &rest[length + 1..],
                _ => return None,
            };
        }
        let [x, y, z] = numbers;
        (x + y).is_finite().then_some(Point { at: [x, y], height: z as f32 })
    }
}

/// A quote at only one end stays, so that a separator within quotes, as in `"1,200"`, is an error and not a wrong number.
fn unquoted(cell: &str) -> &str {
    cell.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')).unwrap_or(cell)
}

fn is_blank(line: &str) -> bool {
    line.starts_with('#') || line.bytes().all(|byte| b",; \t\x1a".contains(&byte))
}

/// `text` in pieces of whole lines.
fn stretches(mut text: &str) -> Vec<&str> {
    let mut stretches = Vec::new();
    while !text.is_empty() {
        let least = text.floor_char_boundary(STRETCH);
        let (stretch, rest) = text.split_at(text[least..].find('\n').map_or(text.len(), |end| least + end));
        stretches.push(stretch);
        text = rest;
    }
    stretches
}

/// The evenly spaced values that one coordinate takes.
struct Axis {
    first: f64,
    step: f64,
    count: usize,
}

impl Axis {
    fn of(points: &[Vec<Point>], axis: usize) -> Result<Self> {
        let mut distinct = FxHashSet::default();
        for some in points {
            let runs = some.chunk_by(|a, b| a.at[axis] == b.at[axis]);
            // The low bits of round numbers are all zero, which would hash badly.
            distinct.extend(runs.map(|run| run[0].at[axis].to_bits().swap_bytes()));
            ensure!(distinct.len() <= 4 * MAX_SIDE, SCATTERED);
        }
        let mut values: Vec<f64> = distinct.into_iter().map(|bits| f64::from_bits(bits.swap_bytes())).collect();
        values.sort_by(f64::total_cmp);
        let (first, span) = (values[0], values[values.len() - 1] - values[0]);
        let mut gaps: Vec<f64> =
            values.windows(2).map(|pair| pair[1] - pair[0]).filter(|gap| *gap > 1e-7 * span).collect();
        ensure!(!gaps.is_empty(), "its points lie on one line, and a terrain needs at least 2 × 2");
        // With the least gap in place of the usual one, a stray point would make a finer grid that is mostly voids.
        gaps.sort_by(f64::total_cmp);
        let usual = gaps[(gaps.len() - 1) / 2];
        let cells: f64 = gaps.iter().map(|gap| (gap / usual).round()).sum();
        let step = span / cells;
        let is_on_it = |value: &f64| ((value - first) / step - ((value - first) / step).round()).abs() <= SLACK;
        ensure!(step.is_normal() && values.iter().all(is_on_it), SCATTERED);
        Ok(Self { first, step, count: (cells as usize).saturating_add(1) })
    }

    fn index(&self, value: f64) -> usize {
        (((value - self.first) / self.step + 0.5) as usize).min(self.count - 1)
    }
}

pub fn read(path: &Path, progress: &Progress) -> Result<Decoded> {
    memory::require(5 * path.metadata()?.len() as usize, "this file")?;
    let bytes = std::fs::read(path)?;
    let mut text = files::decode_text(&bytes);
    if !text.contains('\n') {
        text = text.replace('\r', "\n").into();
    }
    let offset = |line: &str| line.as_ptr() as usize - text.as_ptr() as usize;
    let starts_a_number = |line: &&str| {
        line.trim_start_matches([' ', '\t', '"', '-', '+', '.']).starts_with(|c: char| c.is_ascii_digit())
    };
    let first = text.lines().take(LONGEST_HEADER).find(starts_a_number).context("it has no line of x, y and z")?;
    let (header, body) = text.split_at(offset(first));
    let columns = header.lines().fold(Columns::of(first), Columns::named);
    let pieces = stretches(body);
    let read_piece = |piece: &&str| {
        progress.advance(pieces.len())?;
        let point = |line: &str| {
            columns.point(line).with_context(|| {
                let shown: String = line.chars().take(60).collect();
                format!("line {}: `{shown}` is not an x, a y and a z", text[..offset(line)].matches('\n').count() + 1)
            })
        };
        piece.lines().map(str::trim_ascii).filter(|line| !is_blank(line)).map(point).collect::<Result<Vec<_>>>()
    };
    let points = pieces.par_iter().map(read_piece).collect::<Vec<_>>().into_iter().collect::<Result<Vec<_>>>()?;
    let (across, up) = rayon::join(|| Axis::of(&points, 0), || Axis::of(&points, 1));
    let (across, up) = (across?, up?);
    ensure!(across.count.saturating_mul(up.count) / SPARSEST <= points.iter().map(Vec::len).sum(), SCATTERED);
    require_grid(across.count, up.count, 2)?;
    let mut raster = Raster::filled(across.count, up.count, f32::NAN);
    for &Point { at: [x, y], height } in points.iter().flatten() {
        let own = &mut raster.values[(up.count - 1 - up.index(y)) * across.count + across.index(x)];
        if *own != height && !own.is_nan() {
            bail!("it has two heights at {x}, {y}");
        }
        *own = height;
    }
    let about = About::beside(path, Lacks { place: false, system: true })?;
    let mut decoded = Decoded::new(raster.to_field()?, Units::Metres { white: None });
    about.measure(&mut decoded, progress)?;
    let origin = [across.first, up.first + up.step * (up.count - 1) as f64];
    Ok(Decoded {
        georef: Some(Georef { origin, step: [across.step, up.step], ..about.system.unwrap_or_default() }),
        ..decoded
    })
}
