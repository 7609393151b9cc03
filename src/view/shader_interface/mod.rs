//! The constants, codes and layouts that Rust shares with the shaders.
//!
//! `declarations.rs` lists them. The macro here makes Rust of that list, and one in `build.rs` makes the
//! shaders' `interface.glsl`.
//!
//! | Section | In Rust | In GLSL |
//! |---|---|---|
//! | `constants` | A `usize` | An `int`, from the same expression |
//! | `features` | A bit in [`feature`] | A `bool`, from the one specialisation constant |
//! | `choices` | An enum that settings can hold | An `int` for each variant, such as `DEBUG_VIEW_LEVELS` |
//! | `codes` | A plain enum | The same |
//! | `structs` | A `#[repr(C)]` struct, which compiles only if std140 lays it out alike | A struct |

use bytemuck::{Pod, Zeroable};
use glam::{IVec2, IVec4, Mat4, Vec2, Vec3, Vec4};

/// The bytes in a `vec4`, to which std140 rounds every struct and every element of an array.
const ROW: usize = 16;

/// A type that a shared struct may hold.
trait Std140 {
    const ALIGNMENT: usize;
}

macro_rules! alignments {
    ($($kind:ty: $bytes:expr),*) => {
        $(impl Std140 for $kind {
            const ALIGNMENT: usize = $bytes;
        })*
    };
}
alignments!(f32: 4, i32: 4, Vec2: 8, IVec2: 8, Vec3: ROW, Vec4: ROW, IVec4: ROW, Mat4: ROW);

impl<T: Std140, const N: usize> Std140 for [T; N] {
    const ALIGNMENT: usize = {
        assert!(size_of::<T>().is_multiple_of(ROW), "std140 would pad this array's elements");
        ROW
    };
}

macro_rules! shader_interface {
    (
        constants { $($(#[$constant_doc:meta])* const $constant:ident: usize = $value:expr;)* }
        features { $($feature:ident = $bit:literal,)* }
        choices { $($(#[$choice_doc:meta])* enum $choice:ident $words:tt)* }
        codes { $($(#[$code_doc:meta])* enum $code:ident { $($(#[$variant_doc:meta])* $variant:ident,)* })* }
        structs { $($(#[$struct_doc:meta])* struct $name:ident { $($(#[$field_doc:meta])* $field:ident: $kind:ty,)* })* }
    ) => {
        $($(#[$constant_doc])* pub const $constant: usize = $value;)*

        /// The bits of the shaders' one specialisation constant.
        pub mod feature {
            $(pub const $feature: u32 = 1 << $bit;)*
        }

        $(crate::choice! { $(#[$choice_doc])* pub enum $choice $words })*

        $(
            $(#[$code_doc])*
            #[derive(Clone, Copy, Debug, PartialEq)]
            pub enum $code { $($(#[$variant_doc])* $variant,)* }

            impl $code {
                pub const ALL: &[Self] = &[$(Self::$variant,)*];
            }
        )*

        $(
            $(#[$struct_doc])*
            #[derive(Clone, Copy, PartialEq, Pod, Zeroable)]
            #[repr(C)]
            pub struct $name { $($(#[$field_doc])* pub $field: $kind,)* }

            impl Std140 for $name {
                const ALIGNMENT: usize = ROW;
            }

            // `Pod` allows no gaps, so the layouts agree if std140 has no need of one.
            const _: () = {
                $(assert!(
                    std::mem::offset_of!($name, $field).is_multiple_of(<$kind as Std140>::ALIGNMENT),
                    concat!("std140 would pad before `", stringify!($field), "`")
                );)*
                assert!(size_of::<$name>().is_multiple_of(ROW), "std140 would pad this struct's end");
            };
        )*
    };
}

include!("declarations.rs");

const _: () = assert!(MATERIAL_SLOTS == crate::terrain::MAX_MATERIALS);
