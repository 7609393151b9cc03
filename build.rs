//! Compiles every shader stage in `shaders/` to SPIR-V in `OUT_DIR`, and writes the GLSL that they share with Rust.

#[path = "src/gpu/glsl.rs"]
mod glsl;

use std::{env, error::Error, fs, path::Path};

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
        "IVec4" => "ivec4",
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

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=shaders");
    // The library takes in whole folders, so a new file must rebuild it too.
    println!("cargo::rerun-if-changed=assets");
    // For `--shaders`, and to read when an error names one of its lines.
    fs::write(Path::new(&env::var("OUT_DIR")?).join(glsl::INTERFACE), interface())?;
    for (name, code) in glsl::compile_all(Path::new("shaders"), &interface())? {
        fs::write(Path::new(&env::var("OUT_DIR")?).join(name + ".spv"), code)?;
    }
    Ok(())
}
