//! Compiles every shader stage in `shaders/` to SPIR-V in `OUT_DIR`, and writes the GLSL that they share with Rust.

use glslang::include::{IncludeHandler, IncludeResult, IncludeType};
use glslang::{Compiler, CompilerOptions, ShaderInput, ShaderSource, ShaderStage};
use std::{env, error::Error, fs, path::Path};

/// The name by which shaders include what [`interface`] writes.
const INTERFACE: &str = "interface.glsl";

/// Makes GLSL of the declarations. `src/view/shader_interface/mod.rs` makes Rust of them, and describes them.
macro_rules! shader_interface {
    (
        constants { $($(#[$constant_doc:meta])* const $constant:ident: usize = $value:expr;)* }
        features { $($feature:ident = $bit:literal,)* }
        choices { $($(#[$choice_doc:meta])* enum $choice:ident { $($(#[$word_doc:meta])* $word:ident,)* })* }
        codes { $($(#[$code_doc:meta])* enum $code:ident { $($(#[$variant_doc:meta])* $variant:ident,)* })* }
        structs { $($(#[$struct_doc:meta])* struct $name:ident { $($(#[$field_doc:meta])* $field:ident: $kind:ty,)* })* }
    ) => {
        [
            $(format!("const int {} = {};\n", stringify!($constant), stringify!($value)),)*
            String::from("layout(constant_id = 0) const uint FEATURES = 0;\n"),
            $(glsl_feature(stringify!($feature), $bit),)*
            $(glsl_enum(stringify!($choice), &[$(stringify!($word)),*]),)*
            $(glsl_enum(stringify!($code), &[$(stringify!($variant)),*]),)*
            $(glsl_struct(stringify!($name), &[$(glsl_field(stringify!($field), stringify!($kind))),*]),)*
        ]
    };
}

fn interface() -> String {
    let declarations = include!("src/view/shader_interface/declarations.rs");
    declarations.concat()
}

fn glsl_feature(name: &str, bit: u32) -> String {
    format!("const bool {name} = (FEATURES & {}u) != 0;\n", 1u32 << bit)
}

fn glsl_enum(name: &str, variants: &[&str]) -> String {
    let mut glsl = String::new();
    for (code, variant) in variants.iter().enumerate() {
        glsl += &format!("const int {}_{} = {code};\n", upper_snake_case(name), upper_snake_case(variant));
    }
    glsl
}

fn glsl_struct(name: &str, fields: &[String]) -> String {
    format!("struct {name} {{\n{}}};\n", fields.concat())
}

fn glsl_field(name: &str, rust_type: &str) -> String {
    match rust_type.trim_matches(['[', ']']).split_once(';') {
        Some((element, length)) => format!("    {} {name}[{}];\n", glsl_type(element.trim()), length.trim()),
        None => format!("    {} {name};\n", glsl_type(rust_type)),
    }
}

fn glsl_type(rust_type: &str) -> &str {
    match rust_type {
        "f32" => "float",
        "i32" => "int",
        "Vec2" => "vec2",
        "IVec2" => "ivec2",
        "Vec3" => "vec3",
        "Vec4" => "vec4",
        "Mat4" => "mat4",
        shared_struct => shared_struct,
    }
}

fn upper_snake_case(camel_case: &str) -> String {
    let mut name = String::new();
    for letter in camel_case.chars() {
        if letter.is_ascii_uppercase() && !name.is_empty() {
            name.push('_');
        }
        name.push(letter.to_ascii_uppercase());
    }
    name
}

struct ShaderFolder;

impl IncludeHandler for ShaderFolder {
    fn include(&mut self, _: IncludeType, name: &str, _: &str, _: usize) -> Option<IncludeResult> {
        let data = match name {
            INTERFACE => interface(),
            _ => fs::read_to_string(Path::new("shaders").join(name)).ok()?,
        };
        Some(IncludeResult { name: name.to_owned(), data })
    }
}

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=shaders");
    // The library takes in whole folders, so a new file must rebuild it too.
    println!("cargo::rerun-if-changed=assets");
    // A copy to read when an error names one of its lines.
    fs::write(Path::new(&env::var("OUT_DIR")?).join(INTERFACE), interface())?;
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
        let options = CompilerOptions::default();
        let mut includes = ShaderFolder;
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
