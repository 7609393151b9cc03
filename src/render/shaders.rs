//! The shaders' SPIR-V: what was built in, or what `--shaders` names.

use crate::gpu::glsl;
use anyhow::{Error, Result};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::mpsc::{Receiver, sync_channel};
use std::time::{Duration, SystemTime};

const INTERFACE: &str = include_str!(concat!(env!("OUT_DIR"), "/interface.glsl"));
/// How often a watched folder is looked at.
const WATCH_PERIOD: Duration = Duration::from_millis(250);

/// The stages that replace built-in ones, by their files' names.
#[derive(Clone, Default)]
pub struct Shaders(Arc<BTreeMap<String, Vec<u8>>>);

/// The code of a stage in `shaders/`.
macro_rules! shader {
    ($shaders:expr, $name:literal) => {
        $shaders.own($name).unwrap_or(include_bytes!(concat!(env!("OUT_DIR"), "/", $name, ".spv")))
    };
}
pub(super) use shader;

impl Shaders {
    pub fn load(folder: Option<&Path>) -> Result<Self> {
        let Some(folder) = folder else { return Ok(Self::default()) };
        let _span = tracing::info_span!("compile", op = "GLSL").entered();
        Ok(Self(Arc::new(glsl::compile_all(folder, INTERFACE).map_err(Error::msg)?)))
    }

    pub(super) fn own(&self, name: &str) -> Option<&[u8]> {
        self.0.get(name).map(Vec::as_slice)
    }

    /// Compiles `folder` on another thread after each change, and calls `wake` when there is a result.
    pub fn watch(folder: PathBuf, wake: impl Fn() + Send + 'static) -> Receiver<Result<Self>> {
        let (sender, receiver) = sync_channel(1);
        let mut seen = stamps(&folder);
        std::thread::spawn(move || {
            loop {
                std::thread::sleep(WATCH_PERIOD);
                if std::mem::replace(&mut seen, stamps(&folder)) != seen {
                    if sender.send(Self::load(Some(&folder))).is_err() {
                        return;
                    }
                    wake();
                }
            }
        });
        receiver
    }
}

fn stamps(folder: &Path) -> BTreeMap<PathBuf, SystemTime> {
    let entries = folder.read_dir().into_iter().flatten().flatten();
    entries.filter_map(|entry| Some((entry.path(), entry.metadata().ok()?.modified().ok()?))).collect()
}
