//! Samples with no header: RAW in any layout, and SRTM tiles.

use super::{Decoded, Part, Units, require_grid};
use crate::base::{Progress, files, schema::word};
use crate::choice;
use crate::formats::{Georef, Import, Record};
use crate::terrain::{Field, MAX_SIDE, Rect, Span};
use anyhow::{Result, bail, ensure};
use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::Path;

choice! {
    pub enum Sample {
        U16le,
        U16be,
        U8,
        F32le,
        F32be,
        /// Signed, in metres. It is never guessed.
        I16le,
        I16be,
    }
}

impl Sample {
    pub(crate) fn bytes(self) -> usize {
        match self {
            Self::U8 => 1,
            Self::U16le | Self::U16be | Self::I16le | Self::I16be => 2,
            Self::F32le | Self::F32be => 4,
        }
    }

    fn units(self) -> Units {
        match self {
            Self::U8 => Units::Levels(255.0),
            Self::U16le | Self::U16be => Units::Levels(65_535.0),
            Self::I16le | Self::I16be => Units::Metres { white: None },
            Self::F32le | Self::F32be => Units::Float,
        }
    }

    fn read(self, rows: &Rows, progress: &Progress) -> Result<Field> {
        match self {
            Self::U8 => rows.read(progress, |[byte]| byte.into()),
            Self::U16le => rows.read(progress, |pair| u16::from_le_bytes(pair).into()),
            Self::U16be => rows.read(progress, |pair| u16::from_be_bytes(pair).into()),
            Self::I16le => rows.read(progress, |pair| i16::from_le_bytes(pair).into()),
            Self::I16be => rows.read(progress, |pair| i16::from_be_bytes(pair).into()),
            Self::F32le => rows.read(progress, f32::from_le_bytes),
            Self::F32be => rows.read(progress, f32::from_be_bytes),
        }
    }
}

/// Rows of samples in a file, from byte `start` on.
pub struct Rows<'a> {
    pub path: &'a Path,
    pub start: u64,
    pub size: (usize, usize),
    pub south_first: bool,
    /// The part to read, counted from the north.
    pub window: Rect,
}

impl<'a> Rows<'a> {
    pub fn whole(path: &'a Path, start: u64, size: (usize, usize)) -> Self {
        Self { path, start, size, south_first: false, window: Rect::sized(size.0, size.1) }
    }

    pub fn part(&self) -> Part {
        Part { window: self.window, whole: self.size }
    }

    /// Reads `N`-byte samples on every core.
    pub fn read<const N: usize>(&self, progress: &Progress, value: impl Fn([u8; N]) -> f32 + Sync) -> Result<Field> {
        let Self { size: (columns, rows), window, .. } = *self;

        Field::from_bands((window.columns(), window.rows()), progress, |band, out| {
            let mut file = File::open(self.path)?;
            // Whole rows that follow each other are read together.
            let run = if window.columns() == columns && !self.south_first { out.len() } else { window.columns() };
            let mut bytes = vec![0; run * N];
            for (out, r) in out.chunks_mut(run).zip(window.r0 + band.r0..) {
                let stored = if self.south_first { rows - 1 - r } else { r };
                file.seek(SeekFrom::Start(self.start + ((stored * columns + window.c0) * N) as u64))?;
                file.read_exact(&mut bytes)?;
                out.iter_mut().zip(bytes.as_chunks::<N>().0).for_each(|(out, sample)| *out = value(*sample));
            }
            Ok(())
        })
    }
}

type Layout = (Sample, (usize, usize));

fn describe((sample, (columns, rows)): Layout) -> String {
    format!("`--grid {columns}x{rows} --sample {}`", word(&sample))
}

pub fn read(path: &Path, options: &Import, progress: &Progress) -> Result<Decoded> {
    let length = path.metadata()?.len() as usize;
    let fits = |(sample, (columns, rows)): &Layout| {
        columns.checked_mul(*rows).and_then(|count| count.checked_mul(sample.bytes())) == Some(length)
    };
    let mut record = files::sidecar(path, "json").and_then(|text| Record::parse(&text));
    let stale =
        |record: &mut Record| !fits(&(record.sample.unwrap_or_default(), (record.grid.columns, record.grid.rows)));
    if record.take_if(stale).is_some() {
        progress.note(format!(
            "the record {} describes a file of another length, and was not used",
            Record::sidecar(path).display()
        ));
    }
    let unreal = files::sidecar(&path.with_extension(""), "json").and_then(|text| {
        let sidecar: serde_json::Value = serde_json::from_str(&text).ok()?;
        let [columns, rows, bits] =
            ["width", "height", "bbp"].map(|key| sidecar[key].as_u64().map(|value| value as usize));
        Some((if bits? == 8 { Sample::U8 } else { Sample::U16le }, (columns?, rows?))).filter(fits)
    });
    let known = record
        .as_ref()
        .map(|record| (record.sample.unwrap_or_default(), (record.grid.columns, record.grid.rows)))
        .or(unreal);
    let usual: &[Sample] = match files::extension(path).as_str() {
        "r8" => &[Sample::U8],
        "r16" => &[Sample::U16le, Sample::U16be],
        "r32" => &[Sample::F32le, Sample::F32be],
        _ => &[Sample::U16le, Sample::U16be, Sample::U8, Sample::F32le, Sample::F32be],
    };
    let samples = options.sample.or(known.map(|known| known.0)).map_or(usual.to_vec(), |sample| vec![sample]);
    let size = options.grid.map(Into::into).or(known.map(|known| known.1));
    let layout = |&sample: &Sample| (sample, size.unwrap_or([(length / sample.bytes()).isqrt(); 2].into()));
    let layouts: Vec<Layout> = samples.iter().map(layout).filter(fits).collect();
    let guessed = size.is_none();
    let (sample, size) = match (&layouts[..], size) {
        ([], Some((columns, rows))) => {
            let kinds: Vec<String> = samples.iter().map(word).collect();
            bail!(
                "its {length} bytes are not {columns} × {rows} samples of {}; check `--grid` and `--sample`",
                kinds.join(" or ")
            )
        }
        ([], None) => bail!(
            "its {length} bytes are not a square of samples; give `--grid COLUMNSxROWS`, and `--sample` if need be"
        ),
        ([only], _) => *only,
        _ => choose(path, &layouts, usual.len() == 2, progress)?,
    };
    let window = options.window_on(size)?;
    require_grid(window.columns(), window.rows(), 1)?;
    if guessed {
        if let Some(oblong) = better_oblong(path, sample, size.0)? {
            bail!(
                "as a square, its rows do not fit together; it looks like {}, so give that or the true size",
                describe(oblong)
            );
        }
        // Rows cut at the wrong length run on smoothly and have nothing to do with the next.
        let Roughness { across, down, span, .. } = roughness(path, (sample, size))?;
        let scrambled = across.is_finite()
            && size.0 >= 16
            && across.max(down) > 5.0 * across.min(down)
            && across.max(down) > 0.12 * span;
        ensure!(
            !scrambled,
            "read as {}, its rows do not fit together; give `--grid COLUMNSxROWS`",
            describe((sample, size))
        );
    }
    let south_first = record.as_mut().is_some_and(|record| std::mem::take(&mut record.south_first));
    let rows = Rows { path, start: 0, size, south_first, window };
    Decoded { part: Some(rows.part()), ..Decoded::new(sample.read(&rows, progress)?, sample.units()) }
        .described(path, record, progress)
}

/// An oblong with as many samples as the square of `side`, if its rows are clearly the true ones. A sample is then
/// nearer to the one a row later than to the one a square's row later, and far nearer than to the one half a row later.
fn better_oblong(path: &Path, sample: Sample, side: usize) -> Result<Option<Layout>> {
    const LEAST_SIDE: usize = 16;
    const BESIDE_THE_SQUARE: f64 = 0.85;
    const BESIDE_HALF_A_ROW: f64 = 0.6;
    let count = side * side;
    let fits = |columns: &usize| count.is_multiple_of(*columns) && (LEAST_SIDE..=MAX_SIDE).contains(&(count / columns));
    let widths: Vec<usize> = (LEAST_SIDE..=(count / LEAST_SIDE).min(MAX_SIDE)).filter(fits).collect();
    // With only one width there is nothing to choose.
    let [_, .., widest] = widths[..] else { return Ok(None) };
    // Stretches of the file, each long enough to compare many samples at the greatest distance.
    let length = (2 * widest).max(1 << 15).min(count);
    let stretch = |index: usize| {
        let start = (count - length) * index / 7 * sample.bytes();
        let values = sample.read(&Rows::whole(path, start as u64, (length, 1)), &Progress::default())?;
        Ok(values.to_raster().values)
    };
    let stretches = (0..8).map(stretch).collect::<Result<Vec<_>>>()?;
    let apart = |lag: usize| {
        let pairs = stretches.iter().flat_map(|values| values[..length - widest].iter().zip(&values[lag..]).step_by(7));
        pairs.map(|(a, b)| f64::from((a - b).abs())).filter(|step| *step < 1e8).sum::<f64>()
    };
    let scored = widths.into_iter().map(|columns| (apart(columns), columns));
    let rows = scored.filter(|(own, columns)| *own < BESIDE_HALF_A_ROW * apart(columns / 2));
    let best = rows.min_by(|a, b| a.0.total_cmp(&b.0)).filter(|(own, _)| *own < BESIDE_THE_SQUARE * apart(side));
    Ok(best.map(|(_, columns)| (sample, (columns, count / columns))))
}

/// The layout whose neighbouring samples are clearly closest. With `first_is_usual`, that one wins a doubtful case.
fn choose(path: &Path, layouts: &[Layout], first_is_usual: bool, progress: &Progress) -> Result<Layout> {
    let mut scored = layouts
        .iter()
        .map(|&layout| roughness(path, layout).map(|found| (found.score(layout.0), layout, found.largest)))
        .collect::<Result<Vec<_>>>()?;
    scored.sort_by(|a, b| a.0.total_cmp(&b.0));
    let [(best, winner, largest), (second, other, _)] = [scored[0], scored[1]];
    // Samples whose bytes are all alike read the same in either order.
    let alike = best == second && best.is_finite() && winner.0.bytes() == other.0.bytes() && layouts.len() == 2;
    // Eight-bit data shifted into the high byte looks smoother read the other way round.
    let shifted = first_is_usual && winner.0 == Sample::U16be && largest < 256.0;
    let layout = match 2.0 * best < second {
        true if !shifted => winner,
        _ if first_is_usual || alike => layouts[0],
        _ => {
            let choices: Vec<String> = layouts.iter().copied().map(describe).collect();
            bail!("its layout is not clear; choose {}", choices.join(" or "))
        }
    };
    if !first_is_usual || layout != layouts[0] {
        progress.note(format!("read as {}, in which neighbouring samples are closest", describe(layout)));
    }
    Ok(layout)
}

/// The mean differences between neighbours along and between rows, and the largest value, over strips of a file.
struct Roughness {
    across: f64,
    down: f64,
    span: f64,
    largest: f64,
}

impl Roughness {
    /// As a share of the sample's full range.
    fn score(&self, sample: Sample) -> f64 {
        (self.across + self.down)
            / if let Units::Levels(white) = sample.units() { white } else { self.largest.clamp(1e-20, 1e8) }
    }
}

fn roughness(path: &Path, (sample, (columns, rows)): Layout) -> Result<Roughness> {
    require_grid(columns, rows, 0)?;
    let mut across = 0.0;
    let mut down = 0.0;
    let mut count = 0.0;
    let mut span = Span::EMPTY;
    for r in (0..rows - 1).step_by(rows / 16 + 1) {
        let strip = sample
            .read(&Rows::whole(path, (r * columns * sample.bytes()) as u64, (columns, 2)), &Progress::default())?;
        let threes = (1..columns).map(|c| [strip.get(c, 0), strip.get(c - 1, 0), strip.get(c, 1)]);
        for three @ [own, west, south] in threes.filter(|three| three.iter().all(|value| *value > -1e38)) {
            // Bytes that are not floats read as absurdly large or small ones.
            let absurd = three.iter().any(|value| value.abs() > 1e8 || (*value != 0.0 && value.abs() < 1e-25));
            across += if absurd { f64::INFINITY } else { (own - west).abs().into() };
            down += f64::from((own - south).abs());
            count += 1.0;
            span = span.join(Span::of(own)).join(Span::of(west));
        }
    }
    let mean = |sum: f64| if count > 0.0 { sum / count } else { f64::INFINITY };
    Ok(Roughness {
        across: mean(across),
        down: mean(down),
        span: span.size().into(),
        largest: span.high.abs().max(span.low.abs()).into(),
    })
}

/// An SRTM tile is one degree square, and named after its south-west corner.
pub fn read_hgt(path: &Path, progress: &Progress) -> Result<Decoded> {
    let length = path.metadata()?.len() as usize;
    // Far from the equator, one-second tiles have half the columns.
    let (columns, rows) = if length == 2 * 1801 * 3601 { (1801, 3601) } else { [(length / 2).isqrt(); 2].into() };
    // Neighbours share their edges, so a real tile's side is odd. A copy that stopped at a round length has an even one.
    ensure!(
        2 * columns * rows == length && (rows % 2 == 1 || rows < 500),
        "its {length} bytes are not those of an SRTM tile; it may be cut short"
    );
    require_grid(columns, rows, 1)?;
    let values = Sample::I16be.read(&Rows::whole(path, 0, (columns, rows)), progress)?;
    let name = files::stem(path).to_uppercase();
    let corner = name.as_bytes().windows(7).find_map(|text| {
        let part = |text: &[u8], signs: &[u8; 2]| {
            let sign = [1.0, -1.0][signs.iter().position(|sign| *sign == text[0])?];
            Some(sign * f64::from(str::from_utf8(&text[1..]).ok()?.parse::<u8>().ok()?))
        };
        Some([part(&text[3..], b"EW")?, part(&text[..3], b"NS").filter(|south| (-90.0..90.0).contains(south))? + 1.0])
    });
    let georef = Georef {
        origin: corner.unwrap_or([0.0, 0.5]),
        step: [columns, rows].map(|count| 1.0 / (count - 1) as f64),
        ..Georef::wgs_84()
    };
    let mut decoded = Decoded::new(values, Units::Metres { white: None });
    match corner {
        Some(_) => decoded.georef = Some(georef),
        None => {
            progress.note(
                "the name does not give the tile's place, as N44W072 does, so its cells are taken as at the equator",
            );
            decoded.extent = Some(georef.cell(rows) * crate::terrain::Grid::metric(columns, rows).last());
        }
    }
    Ok(decoded)
}
