//! Terragen terrains.

use super::raw::Rows;
use super::{Decoded, Units, require_grid};
use crate::base::Progress;
use crate::terrain::Grid;
use anyhow::{Context, Result, bail, ensure};
use glam::DVec2;
use std::{fs::File, io::Read, path::Path};

pub fn read(path: &Path, progress: &Progress) -> Result<Decoded> {
    let mut header = Vec::new();
    File::open(path)?.take(4096).read_to_end(&mut header)?;
    let mut words = header.as_chunks::<4>().0.iter().copied().enumerate().skip(4);
    let mut next = || words.next().context("its header is cut short");
    let count = |word: [u8; 4]| usize::from(u16::from_le_bytes([word[0], word[1]]));
    let mut columns = 0;
    let mut rows = 0;
    let mut metres = [30.0; 3];
    let (last, altitudes) = loop {
        match &next()?.1 {
            b"SIZE" => {
                columns = count(next()?.1) + 1;
                rows = columns;
            }
            b"XPTS" => columns = count(next()?.1),
            b"YPTS" => rows = count(next()?.1),
            b"SCAL" => metres = [next()?, next()?, next()?].map(|(_, word)| f64::from(f32::from_le_bytes(word))),
            b"CRAD" | b"CRVM" => drop(next()?),
            b"ALTW" => break next()?,
            other => bail!("it has a chunk `{}` that is not part of the format", other.escape_ascii()),
        }
    };
    let start = 4 * (last as u64 + 1);
    ensure!(
        path.metadata()?.len() >= start + 2 * (columns * rows) as u64,
        "its header says {columns} × {rows}, but it is cut short"
    );
    require_grid(columns, rows, 1)?;
    let [scale, base] = [0, 2].map(|at| f64::from(i16::from_le_bytes([altitudes[at], altitudes[at + 1]])));
    let height = |pair| ((base + f64::from(i16::from_le_bytes(pair)) * scale / 65_536.0) * metres[2]) as f32;
    let values = Rows { south_first: true, ..Rows::whole(path, start, (columns, rows)) }.read(progress, height)?;
    let extent = Grid::metric(columns, rows).last() * DVec2::new(metres[0], metres[1]);
    Ok(Decoded { extent: Some(extent), ..Decoded::new(values, Units::Metres { white: None }) })
}
