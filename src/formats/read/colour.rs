//! Finding the height in an image's channels.

use super::{Decoded, Units, masked};
use crate::base::Progress;
use crate::formats::{Band, Encoding, Import};
use crate::terrain::Field;
use anyhow::{Result, bail, ensure};

/// Grey that has been through a colour profile or JPEG differs between channels by up to this many 8-bit steps.
const GREY_SLACK: f64 = 3.0;

/// `channels` are grey or red, green and blue, and then perhaps alpha.
pub fn heights(
    mut channels: Vec<Field>,
    units: Units,
    &Import { encoding, channel, .. }: &Import,
    progress: &Progress,
) -> Result<Decoded> {
    let alpha = channels.len().is_multiple_of(2).then(|| channels.pop()).flatten();
    match (channel, alpha.as_ref()) {
        (Some(Band::Alpha), None) => bail!("it has no alpha channel"),
        (Some(Band::Alpha), Some(alpha)) => return Ok(Decoded::new(alpha.clone(), units)),
        (Some(band), _) => return Ok(Decoded::new(channels.swap_remove(band as usize % channels.len()), units)),
        (None, _) => {}
    }
    let varies = |field: &&Field| field.span().size() > 0.0;
    if let Some(encoding) = encoding.filter(|encoding| *encoding != Encoding::Grey) {
        let eight_bit = matches!(units, Units::Levels(255.0) | Units::Metres { white: Some(255.0) });
        ensure!(
            channels.len() == 3 && eight_bit,
            "that encoding needs 8-bit red, green and blue, which the file does not have"
        );
        let high = channels[0].zip(&channels[1], progress, |red, green| red * 256.0 + green)?;
        let mut packed = high.zip(&channels[2], progress, |high, blue| high * 256.0 + blue)?;
        if let Some(alpha) = alpha.filter(|alpha| alpha.span().high > 0.0) {
            packed = masked(&packed, &alpha, progress)?;
        }
        match encoding {
            Encoding::TerrainRgb => packed.update(|value| (f64::from(value) * 0.1 - 10_000.0) as f32),
            Encoding::Terrarium => packed.update(|value| value / 256.0 - 32_768.0),
            _ => return Ok(Decoded::new(packed, Units::Levels(16_777_215.0))),
        }
        return Ok(Decoded::new(packed, Units::Metres { white: None }));
    }
    if channels.len() == 1 && alpha.is_none() {
        return Ok(Decoded::new(channels.remove(0), units));
    }
    let used: Vec<&Field> = channels.iter().filter(varies).collect();
    let is_blank = |field: &Field| varies(&field) || [0.0, 1.0, 255.0, 65_535.0].contains(&field.get(0, 0));
    // Terrain-RGB of low, even ground has one channel that varies too, but the others are neither black nor white.
    let lone = channels.iter().all(is_blank);
    let values = match (&used[..], &channels[..]) {
        ([], _) if alpha.iter().any(|alpha| varies(&alpha)) => {
            return Ok(Decoded::new(alpha.unwrap_or_else(|| channels.remove(0)), units));
        }
        ([only], _) if lone => Some((*only).clone()),
        (_, [red, green, blue]) => {
            let apart = |a: &Field, b: &Field| anyhow::Ok(a.zip(b, progress, |a, b| (a - b).abs())?.span().high);
            let white = match units {
                Units::Levels(white) | Units::Metres { white: Some(white) } => white,
                _ => green.span().size().into(),
            };
            let grey = f64::from(apart(red, green)?.max(apart(blue, green)?)) <= white * GREY_SLACK / 255.0;
            let lit: Vec<&Field> = channels.iter().filter(|channel| channel.span().high != 0.0).collect();
            match lit[..] {
                _ if grey => Some(green.clone()),
                [only] => Some(only.clone()),
                _ if encoding.is_some() => {
                    let warm = red.zip(green, progress, |red, green| 0.2126 * red + 0.7152 * green)?;
                    Some(warm.zip(blue, progress, |warm, blue| warm + 0.0722 * blue)?)
                }
                _ => None,
            }
        }
        _ => channels.first().cloned(),
    };
    let Some(values) = values else {
        bail!(
            "it is a picture in colour; say how it holds heights with `--encoding`: terrain-rgb, terrarium, packed24, or grey for its brightness"
        );
    };
    // In an 8-bit picture, such as a stamp, what is clear still has its height. In a survey it has none.
    match alpha.filter(|alpha| units != Units::Levels(255.0) && alpha.span().high > 0.0) {
        Some(alpha) => Ok(Decoded::new(masked(&values, &alpha, progress)?, units)),
        None => Ok(Decoded::new(values, units)),
    }
}
