//! Compiles every shader stage in `shaders/` to SPIR-V in `OUT_DIR`.

use glslang::include::{IncludeHandler, IncludeResult, IncludeType};
use glslang::{Compiler, CompilerOptions, ShaderInput, ShaderSource, ShaderStage};
use std::{env, error::Error, fs, path::Path};

struct ShaderFolder;

impl IncludeHandler for ShaderFolder {
    fn include(&mut self, _: IncludeType, name: &str, _: &str, _: usize) -> Option<IncludeResult> {
        let data = fs::read_to_string(Path::new("shaders").join(name)).ok()?;
        Some(IncludeResult { name: name.to_owned(), data })
    }
}

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=shaders");
    let compiler = Compiler::acquire().ok_or("glslang did not start")?;
    for entry in fs::read_dir("shaders")? {
        let path = entry?.path();
        let stage = match path.extension().and_then(|extension| extension.to_str()) {
            Some("vert") => ShaderStage::Vertex,
            Some("frag") => ShaderStage::Fragment,
            Some("comp") => ShaderStage::Compute,
            _ => continue,
        };
        let source = ShaderSource::from(fs::read_to_string(&path)?);
        let (options, mut includes) = (CompilerOptions::default(), ShaderFolder);
        let input = ShaderInput::new::<(&str, Option<&str>)>(&source, stage, &options, None, Some(&mut includes))?;
        let words = compiler
            .create_shader(input)
            .and_then(|shader| shader.compile())
            .unwrap_or_else(|error| panic!("{}: {error}", path.display()));
        let name = format!("{}.spv", path.file_name().unwrap_or_default().display());
        let bytes: Vec<u8> = words.into_iter().flat_map(u32::to_le_bytes).collect();
        fs::write(Path::new(&env::var("OUT_DIR")?).join(name), bytes)?;
    }
    Ok(())
}
