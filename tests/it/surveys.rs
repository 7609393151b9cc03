//! What surveys and other tools hand out: text and binary grids, archives, and sets of tiles.

use crate::rig::{Rig, all_near, near, root};
use crate::{refuse, run};
use orogen::terrain::{Channel, Raster};
use serde_json::Value;
use std::io::Write;

fn ground(c: usize, r: usize) -> f32 {
    let (x, y) = (c as f32, r as f32);
    (8.0 * (100.0 + 0.5 * x + 0.25 * y + 5.0 * (x / 7.0).sin() * (y / 5.0).sin())).round() / 8.0
}

/// An ASCII grid of [`ground`] in cells of 2 m.
fn asc([c0, r0, columns, rows]: [usize; 4], rise: f32) -> String {
    let line = |r: usize| (c0..c0 + columns).map(|c| format!("{} ", ground(c, r) + rise)).collect::<String>() + "\n";
    let (west, south) = (400_000 + 2 * c0, 5_600_096 - 2 * (r0 + rows));
    format!("ncols {columns}\nnrows {rows}\nxllcorner {west}\nyllcorner {south}\ncellsize 2\n")
        + &(r0..r0 + rows).map(line).collect::<String>()
}

pub fn xyz(line: impl Fn(f64, f64, f32) -> String) -> Vec<String> {
    let point = |index: usize| {
        line(
            400_001.0 + 2.0 * (index % 16) as f64,
            5_600_095.0 - 2.0 * (index / 16) as f64,
            ground(index % 16, index / 16),
        )
    };
    (0..16 * 12).map(point).collect()
}

pub fn zipped(files: &[(&str, &[u8])]) -> Vec<u8> {
    let mut archive = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
    for (name, bytes) in files {
        archive.start_file(*name, zip::write::SimpleFileOptions::default()).unwrap();
        archive.write_all(bytes).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

pub fn gzipped(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

/// The terrain is this window of [`ground`], in its place.
#[track_caller]
fn assert_holds(rig: &Rig, [c0, r0, columns, rows]: [usize; 4]) {
    assert_eq!(rig.heights(), Raster::from_fn(columns, rows, |c, r| ground(c0 + c, r0 + r)));
    assert_eq!(rig.grid().cell(), [2.0; 2].into());
    assert_eq!(
        rig.editor.document().georef.as_ref().unwrap().origin,
        [400_001.0 + 2.0 * c0 as f64, 5_600_095.0 - 2.0 * r0 as f64]
    );
}

#[test]
fn xyz_in_any_order_with_any_separator() {
    let mut rig = Rig::new();
    let mut shuffled = xyz(|x, y, z| format!("{x} {y} {z}"));
    fastrand::Rng::with_seed(1).shuffle(&mut shuffled);
    let forms = [
        shuffled.join("\n"),
        format!("\u{feff}X,Y,Z\r\n{}\r\n,,\r\n", xyz(|x, y, z| format!("{x},{y},{z}")).join("\r\n")),
        xyz(|x, y, z| format!("{x:.2};{y:.2};{z:.3}").replace('.', ",")).join("\n"),
        xyz(|x, y, z| format!("  {x:.2}\t {y:.2}\t{z:.3} ").replace('.', ",")).join("\r"),
        format!("# lidar\n\n{}", xyz(|x, y, z| format!("\"{x}\", \"{y}\", \"{z:e}\"")).join("\n")),
        format!("id,Northing,Easting,Elevation\n{}", xyz(|x, y, z| format!("7,{y},{x},{z}")).join("\n")),
    ];
    for text in forms {
        run!(rig, "open", "path": rig.write("a.xyz", text.as_bytes()));
        assert_holds(&rig, [0, 0, 16, 12]);
    }
    assert_eq!(run!(rig, "open", "path": rig.write("a.xyz", shuffled[3..].join("\n").as_bytes()))["voids"], 3);
    for (more, words) in
        [("400001 5600095 7", "two heights"), ("400002.37 5600095 7", "not on a grid"), ("1 2 \"3 000\"", "line 193")]
    {
        refuse!(rig, words, "open", "path": rig.write("a.xyz", format!("{}\n{more}", shuffled.join("\n")).as_bytes()));
    }
}

#[test]
fn binary_grids_with_either_header() {
    let mut rig = Rig::new();
    let values = Raster::from_fn(16, 12, ground).values;
    rig.write("a.hdr", b"BYTEORDER M\r\nLAYOUT BIL\r\nNROWS 12\r\nNCOLS 16\r\nNBITS 32\r\nPIXELTYPE FLOAT\r\nULXMAP 400001\r\nULYMAP 5600095\r\nXDIM 2\r\nYDIM 2\r\n");
    rig.write("a.bil", &values.iter().flat_map(|value| value.to_be_bytes()).collect::<Vec<_>>());
    rig.write("b.hdr", b"ncols 16\nnrows 12\nxllcorner 400000\nyllcorner 5600072\ncellsize 2\nNODATA_value -9999\nbyteorder LSBFIRST\n");
    rig.write("b.flt", bytemuck::cast_slice(&values));
    for name in ["a.bil", "b.flt"] {
        run!(rig, "open", "path": rig.path(name));
        assert_holds(&rig, [0, 0, 16, 12]);
    }
    refuse!(rig, "cut short", "open", "path": rig.write("b.flt", &[0; 700]));
    refuse!(rig, "c.hdr, which is not there", "open", "path": rig.write("c.bil", &[0; 8]));
}

/// GDAL wrote the files, from these heights.
#[test]
fn lerc_and_predictors() {
    let mut rig = Rig::new();
    for form in ["lerc", "lerc-deflate", "lerc-zstd", "lzw-predictor-3", "zstd-predictor-2"] {
        run!(rig, "open", "path": root().join(format!("tests/fixtures/bowl-{form}.tif")), "voids": -7);
        let height =
            |c: usize, r: usize| if (c, r) == (4, 3) { -7.0 } else { 100.0 + c as f32 * 0.5 + (r * r) as f32 * 0.125 };
        assert_eq!(rig.heights(), Raster::from_fn(24, 20, height), "{form}");
    }
    run!(rig, "open", "path": root().join("tests/fixtures/bowl-lerc.tif"), "voids": "holes");
    let holes = rig.editor.terrain().channel(Channel::Holes).unwrap().to_raster();
    assert_eq!(holes, Raster::from_fn(24, 20, |c, r| ((c, r) == (4, 3)).into()));
    near(rig.heights().get(4, 3), 103.125, 0.2);
    refuse!(rig, "`fill`, `holes` or a height", "open", "path": "a.tif", "voids": "sea");
}

#[test]
fn archives_around_a_file_a_set_and_each_tile() {
    let mut rig = Rig::new();
    let [whole, west, east] =
        [[0, 0, 16, 12], [0, 0, 8, 12], [8, 0, 8, 12]].map(|window| asc(window, 0.0).into_bytes());
    let inner = [zipped(&[("w.asc", &west)]), zipped(&[("e.asc", &east)])];
    let archives = [
        ("a.asc.gz", gzipped(&whole)),
        (
            "a.zip",
            zipped(&[
                ("read me.txt", b"Hello"),
                ("__MACOSX/._dem.asc", b"x"),
                ("browse.jpg", b"x"),
                ("dem.asc", &whole),
            ]),
        ),
        ("b.zip", zipped(&[("tiles/w.asc", &west), ("tiles/e.asc", &east), ("../outside.asc", &whole)])),
        ("c.zip", zipped(&[("w.zip", &inner[0]), ("e.zip", &inner[1])])),
    ];
    for (name, bytes) in &archives {
        run!(rig, "open", "path": rig.write(name, bytes));
        assert_holds(&rig, [0, 0, 16, 12]);
    }
    refuse!(rig, "archives within archives", "open", "path": rig.write("d.zip", &zipped(&[("c.zip", &archives[3].1)])));
    refuse!(rig, "holds no heightmap", "open", "path": rig.write("e.zip", &zipped(&[("a.pdf", b"x")])));
    refuse!(rig, "cut short", "open", "path": rig.write("f.asc.gz", &archives[0].1[..200]));
}

#[test]
fn georeferenced_tiles_join_whatever_their_names_and_a_window_reads_a_part() {
    let mut rig = Rig::new();
    std::fs::create_dir(rig.path("tiles")).unwrap();
    for (name, window) in
        [("ash", [0, 0, 70, 66]), ("birch", [70, 0, 80, 66]), ("cedar", [0, 64, 72, 70]), ("dogwood", [70, 66, 80, 68])]
    {
        run!(rig, "open", "path": rig.write("tile.asc", asc(window, 0.0).as_bytes()));
        run!(rig, "export", "path": rig.path(&format!("tiles/{name}.tif")));
    }
    run!(rig, "open", "path": rig.path("tiles/dogwood.tif"), "tile_set": true);
    assert_holds(&rig, [0, 0, 150, 134]);
    let others = ["all.tif", "all.r32", "all.asc", "all.exr"];
    others.into_iter().for_each(|name| drop(run!(rig, "export", "path": rig.path(name))));
    for name in ["tiles"].into_iter().chain(others) {
        for window in [[0, 0, 150, 134], [69, 3, 9, 130], [100, 100, 2, 2]] {
            run!(rig, "open", "path": rig.path(name), "window": window);
            assert_holds(&rig, window);
        }
        refuse!(rig, "reaches past the file, which is 150 × 134", "open", "path": rig.path(name), "window": [140, 0, 11, 5]);
    }
    rig.cli("convert tiles tiles/ash.tif").fails(1, "the file that was opened");
    run!(rig, "open", "path": rig.write("tile.asc", asc([0, 0, 70, 66], 12.0).as_bytes()));
    run!(rig, "export", "path": rig.path("tiles/treetops.tif"));
    refuse!(rig, "not tiles of one terrain", "open", "path": rig.path("tiles"));
}

#[test]
fn numbered_tiles_join_by_their_edges_or_are_refused() {
    let level = |c: usize, r: usize| ((ground(c, r) - 90.0) * 700.0) as u16;
    let names: [fn(usize, usize) -> String; 6] = [
        |x, y| format!("H_x{x}_y{y}"),
        |x, y| format!("H_x{x}_y{}", 1 - y),
        |x, y| format!("H_y{y}_x{}", 2 - x),
        |x, y| format!("H_{x:02}-{y:02}"),
        |x, y| format!("H_{}-{}", 2 - y, x + 1),
        |x, y| format!("H X{x}Y{y}"),
    ];
    for (name, overlap) in names.into_iter().flat_map(|name| [0, 1, 5].map(|overlap| (name, overlap))) {
        let mut rig = Rig::new();
        let write = |rig: &Rig, x: usize, y: usize, rise: u16| {
            let pixel = |c: u32, r: u32| image::Luma([level(20 * x + c as usize, 20 * y + r as usize) + rise]);
            image::ImageBuffer::from_fn(20 + overlap, 20 + overlap, pixel)
                .save(rig.path(&format!("{}.png", name(x, y))))
                .unwrap();
        };
        (0..6).for_each(|index| write(&rig, index % 3, index / 3, 0));
        let first = rig.path(&format!("{}.png", name(0, 0)));
        for (path, tile_set) in [(&first, true), (&rig.path(""), false)] {
            run!(rig, "open", "path": path, "tile_set": tile_set, "range": [0, 65_535], "cell": 1000);
            let wanted = Raster::from_fn(60 + overlap as usize, 40 + overlap as usize, |c, r| level(c, r).into());
            assert_eq!(rig.heights(), wanted, "{} with {overlap}", name(0, 0));
        }
        write(&rig, 1, 1, 9000);
        refuse!(rig, "do not fit together", "open", "path": first, "tile_set": true);
    }
}

#[cfg(unix)]
#[test]
fn other_formats_go_to_gdal_as_an_argument() {
    use std::os::unix::fs::PermissionsExt;
    const NAME: &str = "-of $(touch x); a.img";
    let mut rig = Rig::new();
    run!(rig, "open", "path": rig.write("a.asc", asc([0, 0, 16, 12], 0.0).as_bytes()));
    run!(rig, "export", "path": rig.path("translated.tif"));
    rig.write(NAME, b"EHFA_HEADER_TAG");
    let info = || {
        crate::rig::Outcome::from(
            rig.binary().env("PATH", rig.path("")).args(["info", "--json", "--", NAME]).output().unwrap(),
        )
    };
    info().fails(1, "install `gdal-bin`");
    let stand_in = rig.write("gdal_translate", b"#!/bin/sh\nprintf %s \"$6\" > asked\n/bin/cp translated.tif \"$7\"\n");
    std::fs::set_permissions(stand_in, PermissionsExt::from_mode(0o755)).unwrap();
    assert_eq!(serde_json::from_str::<Value>(&info().succeeds().out).unwrap()["width"], 30.0);
    assert!(
        std::fs::read_to_string(rig.path("asked")).unwrap().ends_with(&format!("/{NAME}")) && !rig.path("x").exists()
    );
    rig.write("gdal_translate", b"#!/bin/sh\necho 'ERROR 4: not recognized' >&2\nexit 1\n");
    info().fails(1, "GDAL cannot read it either: ERROR 4");
}

#[test]
fn weights_come_from_a_channel_and_from_an_exported_splat_map() {
    let mut rig = Rig::rough(65, 65);
    let splat =
        image::RgbaImage::from_fn(65, 65, |c, _| image::Rgba(if c < 32 { [255, 0, 0, 0] } else { [0, 51, 0, 204] }));
    splat.save(rig.path("splat.png")).unwrap();
    for (material, channel) in [("sand", "red"), ("grass", "green"), ("snow", "alpha")] {
        run!(rig, "import-weights", "material": material, "path": rig.path("splat.png"), "channel": channel);
    }
    let paint = |rig: &Rig, c: usize| {
        [0, 1, 3].map(|index| rig.editor.terrain().channel_or_zeros(Channel::Paint(index)).get(c, 9))
    };
    run!(rig, "export", "path": rig.path("u.raw"), "engine": "unity");
    let mut other = Rig::rough(65, 65);
    for material in ["sand", "grass", "rock", "snow"] {
        run!(other, "import-weights", "material": material, "path": rig.path("u_splat0.png"));
    }
    for rig in [&rig, &other] {
        all_near(&[paint(rig, 5), paint(rig, 60)].concat(), &[1.0, 0.0, 0.0, 0.0, 0.2, 0.8], 0.005);
    }
}

#[test]
fn a_crop_gives_the_extent_that_was_asked_for() {
    let mut rig =
        Rig::shaped(orogen::terrain::Grid { width: 3000.0, length: 3000.0, columns: 101, rows: 101 }, |x, z| {
            x / 8.0 + z / 4.0
        });
    run!(rig, "crop", "west": -100, "east": 900, "north": 10, "south": 510);
    assert_eq!(rig.grid().extent(), [1000.0, 500.0].into());
    near(rig.height(-500.0, -250.0), -10, 1e-3);
    near(rig.height(500.0, 250.0), 240, 1e-3);
    run!(rig, "undo");
    run!(rig, "crop", "west": -100, "east": 900, "north": 10, "south": 510, "snap": true);
    assert_eq!(rig.grid().extent(), [990.0, 480.0].into());
}

#[test]
fn a_window_of_floats_has_the_heights_of_the_whole() {
    let mut rig = Rig::new();
    let heights = Raster::from_fn(64, 64, |c, _| (c * c) as f32 / 256.0);
    run!(rig, "open", "path": rig.write("a.r32", bytemuck::cast_slice(&heights.values)), "cell": 10, "window": [0, 0, 16, 16]);
    assert_eq!(rig.heights().row(3), &heights.row(3)[..16]);
}
