//! Damaged files give an error or a sound terrain, and never a panic.

use crate::imports::{ASC, TOKYO, terragen};
use crate::rig::{Rig, root, soak};
use crate::surveys::{gzipped, xyz, zipped};
use crate::{refuse, run};
use fastrand::Rng;
use serde_json::{Value, json};
use std::panic::{AssertUnwindSafe, catch_unwind};

fn damaged(rng: &mut Rng, bytes: &[u8]) -> Vec<u8> {
    let mut bytes = bytes.to_vec();
    for _ in 0..rng.usize(1..4) {
        let at = rng.usize(..bytes.len());
        match rng.u8(..8) {
            0 => bytes.truncate(at + 1),
            1 => bytes.insert(at, b"0123456789-e. \n"[rng.usize(..15)]),
            2 => bytes[at] = [0, 0xFF, 0x7F, 0x80][rng.usize(..4)],
            3 | 4 => bytes[at] = b"0123456789"[rng.usize(..10)],
            _ => bytes[at] ^= 1 << rng.u8(..8),
        }
    }
    bytes
}

#[test]
fn damaged_heightmaps() {
    let (mut rng, mut rig) = (Rng::with_seed(3), Rig::new());
    rig.write("a.ter", &terragen());
    rig.write("N10E010.hgt", &[0, 1, 0, 2, 0, 3, 0, 4]);
    run!(rig, "open", "path": rig.path("N10E010.hgt"));
    ["a.tif", "a.png", "a.exr", "a.r32", "a.raw"]
        .into_iter()
        .for_each(|name| drop(run!(rig, "export", "path": rig.path(name))));
    rig.write("a.asc", ASC.as_bytes());
    image::GrayImage::new(2, 2).save(rig.path("b.png")).unwrap();
    rig.write("b.pgw", b"30\n0\n0\n-20\n500000\n4000000\n");
    rig.write("b.prj", format!(r#"{TOKYO},VERTCS["é",UNIT["Foot_US",0.3048006]]"#).as_bytes());
    let band = r#"<PAMRasterBand band="1"><NoDataValue>9</NoDataValue><Scale>1e3</Scale></PAMRasterBand>"#;
    let auxiliary = format!("<PAMDataset><GeoTransform>0, 7e1, 0, 900, 0, -7e1</GeoTransform>{band}</PAMDataset>");
    rig.write("a.png.aux.xml", auxiliary.as_bytes());
    rig.write("a.xyz", xyz(|x, y, z| format!("{x} {y} {z}"))[..48].join("\n").as_bytes());
    rig.write("c.hdr", b"ncols 3\nnrows 2\nnbits 16\nskipbytes 2\nulxmap 7\nulymap 9\nxdim 2\nydim 2\nnodata -1\n");
    rig.write("c.bil", &[1; 14]);
    rig.write("a.zip", &zipped(&[("a.asc", ASC.as_bytes())]));
    rig.write("a.asc.gz", &gzipped(ASC.as_bytes()));
    let packed = ["bowl-lerc.tif", "bowl-lerc-deflate.tif", "bowl-lzw-predictor-3.tif", "bowl-zstd-predictor-2.tif"];
    for name in packed {
        std::fs::copy(root().join("tests/fixtures").join(name), rig.path(name)).unwrap();
    }
    let alone = ["a.asc", "a.ter", "N10E010.hgt", "a.tif", "a.png", "a.exr", "a.r32", "a.xyz", "a.zip", "a.asc.gz"];
    let alone = alone.into_iter().chain(packed).map(|name| (name, name));
    let beside = [
        ("c.hdr", "c.bil"),
        ("a.raw.json", "a.raw"),
        ("b.pgw", "b.png"),
        ("b.prj", "b.png"),
        ("a.png.aux.xml", "a.png"),
    ];
    for (name, opened) in beside.into_iter().chain(alone) {
        let sound = std::fs::read(rig.path(name)).unwrap();
        for round in 0..400 * soak() {
            rig.write(name, &damaged(&mut rng, &sound));
            let line = json!({ "op": "open", "path": rig.path(opened) });
            if catch_unwind(AssertUnwindSafe(|| rig.attempt(&line)))
                .unwrap_or_else(|_| panic!("{name}, round {round}"))
                .is_ok()
            {
                assert!(
                    rig.editor.bounds().whole().size().is_finite() && rig.grid().checked().is_ok(),
                    "{name}, round {round}"
                );
            }
        }
        rig.write(name, &sound);
    }
}

#[test]
fn a_damaged_project_is_refused_or_whole_and_is_left_untouched() {
    let (mut rng, mut rig, mut refused) = (Rng::with_seed(4), Rig::rough(100, 70), 0);
    run!(rig, "save", "path": rig.path("a.orogen"));
    let (sound, state) = (std::fs::read(rig.path("a.orogen")).unwrap(), rig.state());
    for round in 0..300 * soak() {
        let bytes = damaged(&mut rng, &sound);
        let path = rig.write("a.orogen", &bytes);
        refused += usize::from(rig.attempt(&json!({ "op": "open", "path": path })).is_err());
        assert!(rig.state() == state && std::fs::read(path).unwrap() == bytes, "round {round}");
    }
    assert!(refused > 50);
}

/// Changes one value somewhere in `value`, or drops or repeats an item of a list.
fn alter(rng: &mut Rng, value: &mut Value) {
    match value {
        Value::Object(fields) if !fields.is_empty() => {
            let at = rng.usize(..fields.len());
            alter(rng, fields.values_mut().nth(at).unwrap());
        }
        Value::Array(items) if !items.is_empty() => match (rng.usize(..items.len()), rng.u8(..8)) {
            (at, 0) => drop(items.remove(at)),
            (at, 1) => items.push(items[at].clone()),
            (_, 2) => items.clear(),
            (at, _) => alter(rng, &mut items[at]),
        },
        Value::Bool(on) => *on = !*on,
        Value::String(text) => *text = ["", "Base", "rock", "../a"][rng.usize(..4)].into(),
        _ => {
            *value =
                json!([0, 1, 2, 200, 4_000_000_000u32, -1, 1e-30, 1e30, -1e30, 1e300, null])[rng.usize(..11)].clone()
        }
    }
}

/// Checksums stop chance damage before the manifest is parsed, so this writes a changed one as another program would.
#[test]
fn a_project_with_strange_contents_is_refused_or_can_be_worked_on() {
    let (mut rng, mut rig, mut opened) = (Rng::with_seed(6), Rig::new(), 0);
    let path = rig.write("a.orogen", &std::fs::read(root().join("tests/fixtures/version-1.orogen")).unwrap());
    let database = rusqlite::Connection::open(&path).unwrap();
    database.execute_batch("PRAGMA synchronous = OFF").unwrap();
    let blob: Vec<u8> = database.query_row("SELECT data FROM manifest", [], |row| row.get(0)).unwrap();
    let sound: Value = serde_json::from_slice(&zstd::decode_all(&blob[..]).unwrap()).unwrap();
    let mut worked = [0; 3];
    for round in 0..150 * soak() {
        let mut manifest = sound.clone();
        let part = ["grid", "layers", "active", "planes", "look", "look", "georef", "desk", "desk"][rng.usize(..9)];
        alter(&mut rng, &mut manifest[part]);
        let text = manifest.to_string();
        database.execute("UPDATE manifest SET data = ?", [zstd::encode_all(text.as_bytes(), 1).unwrap()]).unwrap();
        let work = AssertUnwindSafe(|| {
            rig.attempt(&json!({ "op": "open", "path": path })).ok()?;
            // The fixture's active layer is hidden, and would refuse the stroke.
            let lowest = rig.editor.document().stack.layers()[0].settings.name.clone();
            run!(rig, "select-layer", "name": lowest);
            let lines = [
                json!({ "op": "stroke", "brush": "raise", "radius": 9, "strength": 1, "points": [[0, 0]] }),
                json!({ "op": "export", "path": rig.path("a.tif") }),
                json!({ "op": "resize", "columns": 20, "rows": 30 }),
            ];
            for (count, line) in worked.iter_mut().zip(lines) {
                *count += usize::from(rig.attempt(&line).is_ok());
            }
            rig.picture([16, 16]);
            assert!(rig.heights().values.iter().all(|height| height.is_finite()));
            Some(())
        });
        opened +=
            usize::from(catch_unwind(work).unwrap_or_else(|_| panic!("round {round}: {}", manifest[part])).is_some());
    }
    assert!((30 * soak()..130 * soak()).contains(&opened), "{opened}");
    assert!(worked.iter().all(|count| *count > opened / 2), "{worked:?} of {opened}");
}

#[test]
fn damaged_scripts() {
    let (mut rng, mut refused) = (Rng::with_seed(5), 0);
    for _ in 0..2000 * soak() {
        let text =
            String::from_utf8_lossy(&damaged(&mut rng, include_bytes!("../../assets/island.jsonl"))).into_owned();
        if let Err(error) = orogen::editor::script::parse(&text) {
            assert!(error.to_string().starts_with("line "), "{error}");
            refused += 1;
        }
    }
    assert!(refused > 500);
}

#[test]
fn a_tiff_tag_that_claims_a_billion_values_takes_no_memory() {
    let mut rig = Rig::rough(4, 4);
    run!(rig, "export", "path": rig.path("a.tif"));
    let mut bytes = std::fs::read(rig.path("a.tif")).unwrap();
    let pixel_scale = bytes.windows(8).position(|entry| entry == [0x0E, 0x83, 12, 0, 3, 0, 0, 0]).unwrap();
    bytes[pixel_scale + 7] = 0x39;
    rig.write("a.tif", &bytes);
    assert!(rig.limited("ulimit -v 2500000", "info a.tif").succeeds().out.contains("columns: 4"));
}

#[test]
fn a_header_that_lies_is_refused() {
    let mut rig = Rig::new();
    let mut png = Vec::new();
    png::Encoder::new(&mut png, 60_000, 60_000)
        .write_header()
        .unwrap()
        .write_chunk(png::chunk::IDAT, &[0x78, 1, 0])
        .unwrap();
    let ter = [&terragen()[..20], b"\xF0\xF0\0\0ALTW\0\0\0\0"].concat();
    for (name, bytes) in [
        ("a.png", &png[..]),
        ("a.asc", b"ncols 60000 nrows 60000 1 2"),
        ("a.pgm", b"P5 60000 60000 255 abc"),
        ("a.ter", &ter),
    ] {
        refuse!(rig, "cut short", "open", "path": rig.write(name, bytes));
    }
}
