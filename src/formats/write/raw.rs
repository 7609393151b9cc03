//! Samples with no header, and the sidecars that describe them.

use super::{Format, RasterExport};
use crate::base::Progress;
use crate::base::files::{self, Batch};
use crate::formats::{Engine, Record, Sample};
use anyhow::{Result, ensure};
use std::io::Write;
use std::path::Path;

impl RasterExport<'_> {
    pub(super) fn write_raw(
        &self,
        batch: &mut Batch,
        path: &Path,
        record: Record,
        sample: Sample,
        progress: &Progress,
    ) -> Result<()> {
        let (columns, rows) = (self.rect.columns(), self.rect.rows());
        let record = Record { sample: Some(sample), ..record };
        batch.write(path, |out| {
            let (mut row, mut floats) = (vec![0; columns * sample.bytes()], vec![0.0; columns]);
            for band in self.bands(if sample == Sample::F32le { Format::Raw32 } else { Format::Raw16 }) {
                let band = band?;
                for r in band.rows.clone() {
                    progress.reach(r, rows)?;
                    if sample == Sample::F32le {
                        band.read(r, &mut floats);
                        row.as_chunks_mut()
                            .0
                            .iter_mut()
                            .zip(&floats)
                            .for_each(|(out, value)| *out = value.to_le_bytes());
                    } else {
                        band.levels(r, &mut row, u16::to_le_bytes);
                    }
                    out.write_all(&row)?;
                }
            }
            Ok(())
        })?;
        write_sidecar(batch, &Record::sidecar(path), &record.text(), "south_first")?;
        if self.engine == Some(Engine::Unreal) && files::extension(path) == "raw" {
            let text = serde_json::json!({ "width": columns, "height": rows, "bbp": 8 * sample.bytes() });
            write_sidecar(batch, &path.with_extension("json"), &text.to_string(), "bbp")?;
        }
        Ok(())
    }
}

/// The user did not name this file, so it replaces only one of its own kind, which has `key`.
pub fn write_sidecar(batch: &mut Batch, path: &Path, text: &str, key: &str) -> Result<()> {
    let is_other = files::read_text(path).is_ok_and(|earlier| !earlier.contains(&format!("\"{key}\"")));
    ensure!(!is_other, "this export needs {}, which holds something else; choose another name", path.display());
    batch.write(path, |out| Ok(writeln!(out, "{text}")?))
}
