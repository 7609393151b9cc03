//! GeoTIFF.

use super::{Format, RasterExport};
use crate::base::Progress;
use crate::formats::{Record, record};
use crate::terrain::TILE;
use anyhow::Result;

use std::io::{Seek, Write};
use tiff::encoder::{TiffEncoder, TiffKind, colortype::Gray32Float};
use tiff::tags::Tag;

impl RasterExport<'_> {
    pub(super) fn write_tiff<K: TiffKind>(
        &self,
        out: &mut (impl Write + Seek),
        record: Record,
        progress: &Progress,
    ) -> Result<()> {
        let (columns, rows, georef) = (self.rect.columns(), self.rect.rows(), self.place(&record));
        let mut encoder = TiffEncoder::<_, K>::new_generic(out)?;
        let mut image = encoder.new_image::<Gray32Float>(columns as u32, rows as u32)?;
        image.rows_per_strip(TILE as u32)?;
        let (tags, [dx, dy], offset) = (image.encoder(), georef.step, georef.sample_offset());
        tags.write_tag(Tag::ImageDescription, record.text().as_str())?;
        tags.write_tag(Tag::ModelPixelScaleTag, &[dx, dy, 0.0][..])?;
        tags.write_tag(
            Tag::ModelTiepointTag,
            &[0.0, 0.0, 0.0, georef.origin[0] - offset * dx, georef.origin[1] + offset * dy, 0.0][..],
        )?;
        if !georef.keys.is_empty() {
            tags.write_tag(Tag::GeoKeyDirectoryTag, &georef.keys[..])?;
        }
        if !georef.doubles.is_empty() {
            tags.write_tag(Tag::GeoDoubleParamsTag, &georef.doubles[..])?;
        }
        if !georef.ascii.is_empty() {
            tags.write_tag(Tag::GeoAsciiParamsTag, record::ascii(&georef.ascii).as_str())?;
        }
        let (mut ready, mut next) = (Vec::new(), Vec::new());
        for band in self.bands(Format::Tiff) {
            let band = band?;
            for r0 in band.rows.clone().step_by(TILE) {
                progress.reach(r0, rows)?;
                next.resize(columns * TILE.min(rows - r0), 0.0);
                // Each strip is gathered while the one before it is written.
                rayon::in_place_scope(|scope| {
                    scope.spawn(|_| next.chunks_mut(columns).zip(r0..).for_each(|(out, r)| band.read(r, out)));
                    if ready.is_empty() { Ok(()) } else { image.write_strip(&ready) }
                })?;
                std::mem::swap(&mut ready, &mut next);
            }
        }
        image.write_strip(&ready)?;
        Ok(image.finish()?)
    }
}
