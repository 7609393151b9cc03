//! Whatever opens can be edited, saved and opened again.

use crate::rig::{Rig, soak};
use crate::run;
use fastrand::Rng;
use image::{ImageBuffer, Luma, LumaA, Rgb, Rgba};
use serde_json::{Value, json};
use std::fs::File;
use tiff::encoder::{TiffEncoder, TiffValue, colortype};
use tiff::tags::Tag;

/// Levels from 1 to 255. With voids, some are 0.
struct Samples {
    columns: u32,
    rows: u32,
    levels: Vec<u8>,
}

impl Samples {
    fn new(rng: &mut Rng, columns: u32, rows: u32, voids: bool) -> Self {
        let mut level = |index: u32| match voids && index > 1 && rng.u8(..20) == 0 {
            true => 0,
            false => (1 + (index % columns + index / columns) % 250) as u8,
        };
        Self { columns, rows, levels: (0..columns * rows).map(&mut level).collect() }
    }

    fn image<P: image::Pixel>(&self, pixel: impl Fn(u8) -> P) -> ImageBuffer<P, Vec<P::Subpixel>> {
        ImageBuffer::from_fn(self.columns, self.rows, |c, r| pixel(self.levels[(r * self.columns + c) as usize]))
    }

    fn bytes<const N: usize>(&self, sample: impl Fn(u8) -> [u8; N]) -> Vec<u8> {
        self.levels.iter().flat_map(|level| sample(*level)).collect()
    }

    fn floats(&self) -> Vec<f32> {
        self.levels.iter().map(|&level| if level == 0 { f32::NAN } else { level.into() }).collect()
    }

    fn tiff<C: colortype::ColorType>(&self, rig: &Rig, name: &str, values: &[C::Inner])
    where
        [C::Inner]: TiffValue,
    {
        let mut encoder = TiffEncoder::new(File::create(rig.path(name)).unwrap()).unwrap();
        let mut image = encoder.new_image::<C>(self.columns, self.rows).unwrap();
        image.encoder().write_tag(Tag::GdalNodata, "0").unwrap();
        image.write_data(values).unwrap();
    }
}

/// Writes one file of each kind, and returns the command that opens each.
fn inputs(rng: &mut Rng, rig: &Rig, voids: bool, sidecars: bool) -> Vec<Value> {
    let [columns, rows] = [(); 2].map(|()| 64 * rng.u32(..2) + rng.u32(3..64));
    let samples = Samples::new(rng, columns, rows, voids);
    let wide = |level: u8| u16::from(level) * 257;
    let opaque = |level: u8| if level == 0 { 0 } else { 200 + level % 50 };
    let mut names = vec!["a.png", "a.bmp", "a.tga", "a.pgm", "a.jpg"];
    names.iter().for_each(|name| samples.image(|level| Luma([level])).save(rig.path(name)).unwrap());
    samples.image(|level| Luma([wide(level)])).save(rig.path("wide.png")).unwrap();
    samples.image(|level| LumaA([wide(level), wide(opaque(level))])).save(rig.path("alpha.png")).unwrap();
    samples.image(|level| Rgba([1, 140, level, opaque(level)])).save(rig.path("mapbox.png")).unwrap();
    samples.tiff::<colortype::RGB8>(rig, "rgb.tif", &samples.image(|level| Rgb([level; 3])));
    samples.tiff::<colortype::Gray8>(rig, "grey.tif", &samples.levels);
    samples.tiff::<colortype::Gray32Float>(rig, "float.tif", &samples.floats());
    let floats = samples.floats();
    let pixel = |c: usize, r: usize| <(f32, f32, f32)>::from([floats[r * columns as usize + c]; 3]);
    exr::prelude::write_rgb_file(rig.path("a.exr"), columns as usize, rows as usize, pixel).unwrap();
    rig.write("a.r8", &samples.levels);
    rig.write("a.r16", &samples.bytes(|level| wide(level).to_le_bytes()));
    rig.write("a.r32", bytemuck::cast_slice(&floats));
    let text: String = samples.levels.iter().map(|level| format!("{level} ")).collect();
    let header = format!("ncols {columns}\nnrows {rows}\nxllcorner 500\nyllcorner 400\ncellsize 2\nNODATA_value 0\n");
    rig.write("a.asc", (header + &text).as_bytes());
    let chunk = |name: &[u8], value: u32| [name, &value.to_le_bytes()].concat();
    let terragen = [
        b"TERRAGENTERRAIN ".to_vec(),
        chunk(b"SIZE", columns.min(rows) - 1),
        chunk(b"XPTS", columns),
        chunk(b"YPTS", rows),
        chunk(b"ALTW", 32),
        samples.bytes(|level| [0, level / 2]),
    ];
    rig.write("a.ter", &terragen.concat());
    let square = Samples::new(rng, columns | 1, columns | 1, voids);
    rig.write("N10E010.hgt", &square.bytes(|level| if level == 0 { [0x80, 0] } else { [0, level] }));
    names.extend(["wide.png", "alpha.png", "mapbox.png", "rgb.tif", "grey.tif", "float.tif", "a.exr"]);
    names.extend(["a.r8", "a.r16", "a.r32", "a.asc", "a.ter", "N10E010.hgt"]);
    let open = |name: &str| {
        if sidecars {
            let band = r#"<PAMRasterBand band="1"><NoDataValue>0</NoDataValue></PAMRasterBand>"#;
            rig.write(&format!("{name}.aux.xml"), format!("<PAMDataset>{band}</PAMDataset>").as_bytes());
            std::fs::write(rig.path(name).with_extension("wld"), "3\n0\n0\n-3\n500000\n4000000\n").unwrap();
        }
        let grid = name.starts_with("a.r").then_some([columns, rows]);
        let encoding = (name == "mapbox.png").then_some("terrain-rgb");
        json!({ "op": "open", "path": rig.path(name), "grid": grid, "encoding": encoding })
    };
    names.into_iter().map(open).collect()
}

#[test]
fn every_kind_of_input_is_edited_saved_and_opened_bit_for_bit() {
    for seed in 0..4 * soak() as u64 {
        let (mut rng, mut rig) = (Rng::with_seed(seed), Rig::new());
        let (voids, sidecars) = (seed % 2 == 1, seed / 2 % 2 == 1);
        for (index, open) in inputs(&mut rng, &rig, voids, sidecars).into_iter().enumerate() {
            println!("seed {seed}: {open}");
            rig.attempt(&open).unwrap();
            let (path, corner) = (rig.path(&format!("{index}.orogen")), rig.grid().extent() / 2.0);
            let brush = ["raise", "blur", "smooth", "noise"][rng.usize(..4)];
            let edits = [
                json!({ "op": "info" }),
                json!({ "op": "stroke", "brush": brush, "radius": corner.x, "strength": 0.5, "points": [corner.to_array()] }),
                json!({ "op": "add-layer", "name": "more" }),
                json!({ "op": "filter", "method": (["blur", "sharpen", "terrace"][rng.usize(..3)]) }),
            ];
            for edit in edits {
                rig.attempt(&edit).unwrap();
                let state = rig.state();
                run!(rig, "save", "path": path);
                run!(rig, "open", "path": path);
                assert!(rig.state() == state, "after {edit}");
            }
        }
    }
}
