//! JPEG, BMP, TGA and PGM.

use super::{Channels, Decoded, Units, colour, require_length};
use crate::base::{Progress, memory};
use crate::formats::Import;
use crate::terrain::Orientation;
use anyhow::Result;
use image::{ImageDecoder, ImageFormat, ImageReader, codecs::pnm::PnmDecoder};
use std::{fs::File, io::BufReader, path::Path};

pub fn read(path: &Path, options: &Import, progress: &Progress) -> Result<Decoded> {
    let mut reader = ImageReader::open(path)?.with_guessed_format()?;
    reader.no_limits();
    let format = reader.format();
    let mut decoder = reader.into_decoder()?;
    if format == Some(ImageFormat::Jpeg) {
        // The decoder would fill what is missing with grey.
        let bytes = std::fs::read(path)?;
        let last = |marker: u8| bytes.windows(2).rposition(|pair| pair == [0xFF, marker]);
        anyhow::ensure!(last(0xD9) > last(0xDA), "it is cut short");
    }
    let (width, height) = decoder.dimensions();
    let size = (width as usize, height as usize);
    require_length(path, size, if format == Some(ImageFormat::Pnm) { 8 } else { 1024 })?;
    let kind = decoder.color_type();
    let orientation = decoder.orientation()?.to_exif();
    let count = usize::from(kind.channel_count());
    let wide = kind.bytes_per_pixel() > kind.channel_count();
    let channels = Channels::new(size.0, size.1, count)?;
    memory::require(decoder.total_bytes() as usize + size.0 * size.1 * 4, "this image")?;
    let mut bytes = vec![0; decoder.total_bytes() as usize];
    decoder.read_image(&mut bytes)?;

    let full = if wide { 65_535.0 } else { 255.0 };
    // The decoder stretches a PGM's samples to the full range. Rounding back gives the file's own.
    let white = match format {
        Some(ImageFormat::Pnm) => {
            PnmDecoder::new(BufReader::new(File::open(path)?))?.header().maximal_sample().max(1).into()
        }
        _ => full,
    };
    let level = |sample: f64| (sample * white / full).round() as f32;
    match wide {
        true => channels.put_pixels(count, 0, bytes.as_chunks().0, |pair| level(u16::from_ne_bytes(pair).into())),
        false => channels.put_pixels(count, 0, &bytes, |sample| level(sample.into())),
    }
    let decoded = colour::heights(channels.finish(), Units::Levels(white), options, progress)?;
    let values = decoded.values.oriented(Orientation::of_exif(orientation.into()), progress)?;
    Decoded { values, ..decoded }.described(path, None, progress)
}
