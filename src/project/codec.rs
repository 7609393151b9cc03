//! Blobs as they are stored: zstd frames with checksums.

use crate::base::vectorised;
use crate::terrain::{Rect, TILE, TILE_BYTES, Tile, TileAt};
use anyhow::{Result, bail};
use zstd::bulk::{Compressor, Decompressor};

const SAMPLES: usize = TILE * TILE;
/// A frame that holds a tile of one value is no longer than this, and a frame of samples is.
pub const LONGEST_LEVEL_TILE: u32 = 24;

pub fn compressor() -> Result<Compressor<'static>> {
    let mut compressor = Compressor::new(1)?;
    compressor.include_checksum(true)?;
    Ok(compressor)
}

/// A tile's place as one number.
pub fn key(at: TileAt) -> u32 {
    (at.row << 16 | at.column) as u32
}

/// The tile's key, then one value or four planes of bytes. Each sample's bits are stored less those of the sample to
/// its north, so the high planes are nearly all zero.
pub fn pack_tile(compressor: &mut Compressor, at: TileAt, tile: &Tile) -> Result<Vec<u8>> {
    // Whatever made the tile, a save never writes what a load would refuse.
    let tile = tile.made_finite();
    let mut bytes = key(at).to_le_bytes().to_vec();
    match tile.rows() {
        None => bytes.extend(tile.get(0, 0).to_le_bytes()),
        Some(rows) => vectorised(
            #[inline(always)]
            || {
                let mut planes = [[[0; TILE]; TILE]; 4];
                let mut north = [0u32; TILE];
                for (r, row) in rows.iter().enumerate() {
                    for c in 0..TILE {
                        let step = row[c].to_bits().wrapping_sub(north[c]) as i32;
                        let folded = ((step << 1) ^ (step >> 31)).to_le_bytes();
                        [planes[0][r][c], planes[1][r][c], planes[2][r][c], planes[3][r][c]] = folded;
                        north[c] = row[c].to_bits();
                    }
                }
                bytes.extend_from_slice(planes.as_flattened().as_flattened());
            },
        ),
    }
    Ok(compressor.compress(&bytes)?)
}

/// `all` is the grid. Past its edge, version 1 could write values that are not finite.
pub fn unpack_tile(decompressor: &mut Decompressor, blob: &[u8], all: Rect) -> Result<(TileAt, Tile)> {
    let bytes = decompressor.decompress(blob, 4 + TILE_BYTES)?;
    let Some((key, body)) = bytes.split_first_chunk() else { bail!("a tile is empty") };
    let key = u32::from_le_bytes(*key) as usize;
    let mut finite = true;
    let tile = match (body.try_into(), body.len()) {
        (Ok(value), _) => Tile::Flat(f32::from_le_bytes(value)),
        (_, TILE_BYTES) => vectorised(
            #[inline(always)]
            || {
                let mut north = [0u32; TILE];
                Tile::build(
                    TILE,
                    TILE,
                    #[inline(always)]
                    |r, row| {
                        let plane = |index: usize| &body[index * SAMPLES + r * TILE..][..TILE];
                        let (low, second, third, high) = (plane(0), plane(1), plane(2), plane(3));
                        for c in 0..TILE {
                            let folded = u32::from(low[c])
                                | u32::from(second[c]) << 8
                                | u32::from(third[c]) << 16
                                | u32::from(high[c]) << 24;
                            north[c] = north[c].wrapping_add((folded >> 1) ^ (folded & 1).wrapping_neg());
                            row[c] = f32::from_bits(north[c]);
                            finite &= row[c].is_finite();
                        }
                    },
                )
            },
        ),
        _ => bail!("a tile has the wrong length"),
    };
    let at = TileAt { row: key >> 16, column: key & 0xFFFF };
    if finite && tile.get(0, 0).is_finite() {
        return Ok((at, tile));
    }
    anyhow::ensure!(tile.is_finite_in(at.rect().clip(all)), "a tile holds a value that is not a number");
    Ok((at, tile.made_finite()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_tile_that_is_packed_can_be_unpacked() {
        let at = TileAt { row: 1000, column: 1000 };
        let rough = Tile::build(TILE, TILE, |r, row| row[r] = [f32::NAN, f32::INFINITY, 7.0][r % 3]);
        for (tile, wanted) in [(rough, 7.0), (Tile::Flat(f32::NAN), 0.0), (Tile::Flat(1.234_567), 1.234_567)] {
            let blob = pack_tile(&mut compressor().unwrap(), at, &tile).unwrap();
            let (_, back) = unpack_tile(&mut Decompressor::new().unwrap(), &blob, at.rect()).unwrap();
            assert_eq!(back.get(2, 2), wanted);
            assert_eq!(blob.len() as u32 <= LONGEST_LEVEL_TILE, tile.rows().is_none());
        }
    }
}
