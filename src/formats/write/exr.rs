//! OpenEXR.

use super::{COMPANION, RasterExport};
use crate::base::Progress;
use crate::formats::{Record, record};
use anyhow::Result;
use exr::meta::MetaData;
use exr::prelude::{AttributeValue, Encoding, Image, Layer, LayerAttributes, SpecificChannels, Vec2, WritableImage};
use std::io::{Seek, Write};
use std::path::Path;

/// Whether `path` is an EXR with an attribute of this name.
pub(super) fn has_text(path: &Path, key: &str) -> bool {
    let headers = MetaData::read_from_file(path, false).map(|file| file.headers).unwrap_or_default();
    headers.iter().any(|header| header.own_attributes.other.contains_key(key.as_bytes()))
}

impl RasterExport<'_> {
    pub(super) fn write_exr(&self, out: &mut (impl Write + Seek), record: &Record, progress: &Progress) -> Result<()> {
        let mut attributes = LayerAttributes::default();
        attributes.other.insert(record::KEY.into(), AttributeValue::Text(record.text().as_str().into()));
        if self.companion {
            attributes.other.insert(COMPANION.0.into(), AttributeValue::Text(COMPANION.1.into()));
        }
        // Every program reads RGB, and Terrain3D reads nothing else.
        let pixels = SpecificChannels::rgb(|Vec2(c, r)| {
            <(f32, f32, f32)>::from([self.values.get(self.rect.c0 + c, self.rect.r0 + r); 3])
        });
        let image = Image::from_layer(Layer::new(
            (self.rect.columns(), self.rect.rows()),
            attributes,
            Encoding::SMALL_LOSSLESS,
            pixels,
        ));
        let report = |fraction: f64| _ = progress.reach((fraction * 1000.0) as usize, 1000);
        Ok(image.write().on_progress(report).to_unbuffered(Interruptible(out, progress))?)
    }
}

/// A writer that fails once its job is cancelled, for encoders that cannot be told to stop.
struct Interruptible<'a, W>(W, &'a Progress);

impl<W: Write> Write for Interruptible<'_, W> {
    fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
        self.1.check().map_err(std::io::Error::other)?;
        self.0.write(bytes)
    }

    fn flush(&mut self) -> std::io::Result<()> {
        self.0.flush()
    }
}

impl<W: Seek> Seek for Interruptible<'_, W> {
    fn seek(&mut self, to: std::io::SeekFrom) -> std::io::Result<u64> {
        self.0.seek(to)
    }
}
