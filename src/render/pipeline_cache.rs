//! What the driver has compiled, kept from one run to the next. It only saves time, so a failure to keep it is passed over.

use crate::base::files;
use crate::gpu::{Device, Layout};
use anyhow::Result;
use std::io::Write;
use std::path::PathBuf;

/// Edited shaders add to it without end, so past this it starts again.
const LARGEST: usize = 64 << 20;

fn path(device: &Device) -> Result<PathBuf> {
    let driver = u128::from_be_bytes(device.properties.pipeline_cache_uuid);
    Ok(files::user_folders()?.cache_dir().join(format!("pipelines-{driver:032x}.zst")))
}

/// Drivers trust what they are given, so its checksum must hold.
pub fn load(device: &Device) -> Vec<u8> {
    let read = || anyhow::Ok(zstd::bulk::decompress(&std::fs::read(path(device)?)?, LARGEST)?);
    read().unwrap_or_default()
}

pub fn save(device: &Device, layout: &Layout) {
    let write = || {
        let (path, compiled) = (path(device)?, layout.compiled()?);
        if compiled == load(device) {
            return Ok(());
        }
        let mut compressor = zstd::bulk::Compressor::new(1)?;
        compressor.include_checksum(true)?;
        std::fs::create_dir_all(files::folder_of(&path))?;
        files::write_whole(&path, |out| Ok(out.write_all(&compressor.compress(&compiled)?)?))
    };
    write().ok();
}
