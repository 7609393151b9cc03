//! GLSL to SPIR-V. `build.rs` takes this file in too, so `--shaders` compiles exactly as a build does.

use glslang::include::{IncludeHandler, IncludeResult, IncludeType};
use glslang::{Compiler, CompilerOptions, ShaderInput, ShaderSource, ShaderStage};
use std::{collections::BTreeMap, error::Error, fs, path::Path};

/// The name by which shaders include what they share with Rust.
pub const INTERFACE: &str = "interface.glsl";

struct Includes<'a> {
    folder: &'a Path,
    interface: &'a str,
}

impl IncludeHandler for Includes<'_> {
    fn include(&mut self, _: IncludeType, name: &str, _: &str, _: usize) -> Option<IncludeResult> {
        let data = match name {
            INTERFACE => self.interface.into(),
            _ => fs::read_to_string(self.folder.join(name)).ok()?,
        };
        Some(IncludeResult { name: name.to_owned(), data })
    }
}

/// Every stage in `folder`, by its file's name.
pub fn compile_all(folder: &Path, interface: &str) -> Result<BTreeMap<String, Vec<u8>>, String> {
    let mut stages = BTreeMap::new();
    for entry in fs::read_dir(folder).map_err(|error| format!("{}: {error}", folder.display()))?.flatten() {
        let path = entry.path();
        let stage = match path.extension().and_then(|extension| extension.to_str()) {
            Some("vert") => ShaderStage::Vertex,
            Some("frag") => ShaderStage::Fragment,
            Some("comp") => ShaderStage::Compute,
            _ => continue,
        };
        let code = compile(&path, stage, Includes { folder, interface });
        stages.insert(
            entry.file_name().to_string_lossy().into(),
            code.map_err(|error| format!("{}: {error}", path.display()))?,
        );
    }
    Ok(stages)
}

fn compile(path: &Path, stage: ShaderStage, mut includes: Includes) -> Result<Vec<u8>, Box<dyn Error>> {
    let compiler = Compiler::acquire().ok_or("glslang did not start")?;
    let source = ShaderSource::from(fs::read_to_string(path)?.replace('\0', " "));
    let options = CompilerOptions::default();
    let input = ShaderInput::new::<(&str, Option<&str>)>(&source, stage, &options, None, Some(&mut includes))?;
    Ok(compiler.create_shader(input)?.compile()?.into_iter().flat_map(u32::to_le_bytes).collect())
}
