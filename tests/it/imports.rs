//! Files as other programs write them, each built here.

use crate::rig::{Rig, all_near, near, number};
use crate::{refuse, run};
use image::{ImageBuffer, Luma, Rgb};
use std::fs::File;
use std::path::PathBuf;
use tiff::encoder::{Predictor, TiffEncoder, TiffValue, colortype};
use tiff::tags::Tag;

pub const ASC: &str =
    "ncols 3\nnrows 2\nxllcorner 500000\nyllcorner 4000000\ncellsize 10\nNODATA_value -1\n1 2 3\n4 5 6.5\n";

/// A 2 × 2 TIFF, with text tags and, for `keys`, georeferencing.
fn tiff<C: colortype::ColorType>(
    rig: &mut Rig,
    values: &[C::Inner],
    predictor: Predictor,
    texts: &[(Tag, &str)],
    keys: &[u16],
) -> serde_json::Value
where
    [C::Inner]: TiffValue,
{
    let path = rig.path("Höhe 1.Tiff");
    let mut encoder = TiffEncoder::new(File::create(&path).unwrap())
        .unwrap()
        .with_predictor(predictor)
        .with_compression(tiff::encoder::Compression::Lzw);
    let mut image = encoder.new_image::<C>(2, 2).unwrap();
    texts.iter().for_each(|(tag, text)| image.encoder().write_tag(*tag, *text).unwrap());
    if !keys.is_empty() {
        image
            .encoder()
            .write_tag(Tag::GeoKeyDirectoryTag, &[&[1, 1, 0, keys.len() as u16 / 4], keys].concat()[..])
            .unwrap();
        image.encoder().write_tag(Tag::ModelPixelScaleTag, &[2.0, 2.0, 0.0][..]).unwrap();
        image.encoder().write_tag(Tag::ModelTiepointTag, &[0.0, 0.0, 0.0, 10.0, 62.0, 0.0][..]).unwrap();
    }
    image.write_data(values).unwrap();
    run!(rig, "open", "path": path)
}

pub fn terragen() -> Vec<u8> {
    let samples = [4i16, 5, 6, 1, 2, 3].map(|level| (level * 1024).to_le_bytes());
    [
        &b"TERRAGENTERRAIN SIZE\x01\0\0\0XPTS\x03\0\0\0YPTS\x02\0\0\0SCAL"[..],
        [5f32, 5.0, 2.0].map(f32::to_le_bytes).as_flattened(),
        b"ALTW\x20\0\0\0",
        samples.as_flattened(),
        b"EOF ",
    ]
    .concat()
}

#[test]
fn png_levels_are_kept_whole_and_never_gamma_corrected() {
    let mut rig = Rig::new();
    ImageBuffer::<Luma<u16>, _>::from_vec(2, 2, vec![1000, 1001, 1002, 1003])
        .unwrap()
        .save(rig.path("HILL.PNG"))
        .unwrap();
    run!(rig, "open", "path": rig.path("HILL.PNG"), "range": [0, 65_535]);
    assert_eq!(rig.heights().values, [1000.0, 1001.0, 1002.0, 1003.0]);

    let mut encoder = png::Encoder::new(File::create(rig.path("tagged.png")).unwrap(), 2, 2);
    encoder.set_source_srgb(png::SrgbRenderingIntent::Perceptual);
    encoder.write_header().unwrap().write_image_data(&[128, 0, 0, 255]).unwrap();
    run!(rig, "open", "path": rig.path("tagged.png"), "range": [0, 1]);
    near(rig.heights().values[0], 0.502, 1e-3);
    assert!(rig.notes.contains("deterrace") && rig.editor.terrace.is_some());
    run!(rig, "open", "path": rig.path("tagged.png"));
    assert!(rig.heights().span().pair() == [0.0, 0.125] && rig.notes.contains("no units"));
}

#[test]
fn every_picture_format_puts_its_first_pixel_in_the_north_west() {
    let mut rig = Rig::new();
    for extension in ["png", "bmp", "tga", "pgm", "jpg"] {
        let path = rig.path(&format!("six.{extension}"));
        ImageBuffer::<Luma<u8>, _>::from_vec(3, 2, vec![20, 40, 60, 80, 100, 120]).unwrap().save(&path).unwrap();
        assert_eq!(run!(rig, "open", "path": path, "range": [0, 12.75], "cell": 1)["columns"], 3);
        all_near(&rig.heights().values, &[1.0, 2.0, 3.0, 4.0, 5.0, 6.0], if extension == "jpg" { 0.4 } else { 1e-5 });
    }
    run!(rig, "open", "path": rig.write("deep.pgm", b"P2 2 2 1000 0 1 999 1000"), "range": [0, 1000], "flip": true);
    assert_eq!(rig.heights().values, [999.0, 1000.0, 0.0, 1.0]);
    assert_eq!(run!(rig, "open", "path": rig.write("six.ter", &terragen()))["width"], 10.0);
    assert_eq!(rig.heights().values, [1.0, 2.0, 3.0, 4.0, 5.0, 6.0]);
}

#[test]
fn colour_is_grey_one_channel_an_encoding_or_a_question() {
    let mut rig = Rig::new();
    let path = rig.path("colour.png");
    let save =
        |pixel: fn(u8) -> [u8; 3]| ImageBuffer::from_fn(2, 2, |x, _| Rgb(pixel(100 * x as u8))).save(&path).unwrap();
    for pixel in [(|level| [level + 1, level, level + 2]) as fn(u8) -> [u8; 3], |level| [level, 0, 0]] {
        save(pixel);
        run!(rig, "open", "path": path, "range": [0, 255]);
        assert_eq!(rig.heights().values, [0.0, 100.0, 0.0, 100.0]);
    }
    // Green carries over between the two, so blending the colours would land far from either height.
    save(|level| if level == 0 { [1, 134, 250] } else { [1, 135, 14] });
    refuse!(rig, "terrain-rgb, terrarium, packed24", "open", "path": path);
    run!(rig, "open", "path": path, "encoding": "terrain-rgb");
    run!(rig, "resize", "columns": 3);
    all_near(rig.heights().row(0), &[9.0, 10.0, 11.0], 1e-4);
    run!(rig, "open", "path": path, "encoding": "terrarium");
    near(rig.heights().values[0], 256.0 + 134.0 + 250.0 / 256.0 - 32_768.0, 1e-2);
}

#[test]
fn a_raw_layout_is_found_from_its_samples() {
    let mut rig = Rig::new();
    let ramp: Vec<u16> = (0..64 * 64).map(|index| 9000 + index % 64 * 7 + index / 64 * 3).collect();
    let wanted: Vec<f32> = ramp.iter().copied().map(f32::from).collect();
    for (name, order) in [
        ("big.raw", u16::to_be_bytes as fn(u16) -> [u8; 2]),
        ("big.r16", u16::to_be_bytes),
        ("little.raw", u16::to_le_bytes),
    ] {
        run!(rig, "open", "path": rig.write(name, &ramp.iter().copied().flat_map(order).collect::<Vec<_>>()), "range": [0, 65_535]);
        assert!(rig.heights().values == wanted && rig.notes.contains("closest"), "{name}");
    }
    run!(rig, "open", "path": rig.write("floats.raw", bytemuck::cast_slice(&wanted)));
    assert_eq!(rig.heights().values, wanted);
    let mut rng = fastrand::Rng::with_seed(1);
    let noise: Vec<u8> = (0..2 * 64 * 64).map(|_| rng.u8(..)).collect();
    refuse!(rig, "--sample u16be", "open", "path": rig.write("noise.raw", &noise));
    refuse!(rig, "--grid", "open", "path": rig.write("oblong.r16", &[0; 12]));
    assert_eq!(run!(rig, "open", "path": rig.path("oblong.r16"), "grid": [3, 2])["columns"], 3);
}

#[test]
fn tiff_values_and_voids() {
    let mut rig = Rig::new();
    tiff::<colortype::Gray32Float>(&mut rig, &[-1.5, 0.0, 0.25, 8848.0], Predictor::None, &[], &[]);
    assert_eq!(rig.heights().values, [-1.5, 0.0, 0.25, 8848.0]);
    tiff::<colortype::GrayI16>(&mut rig, &[100, 110, 90, 95], Predictor::Horizontal, &[], &[]);
    assert_eq!(rig.heights().values, [100.0, 110.0, 90.0, 95.0]);
    let mut voided = vec![tiff::<colortype::GrayI16>(
        &mut rig,
        &[100, -32_768, 102, 103],
        Predictor::None,
        &[(Tag::GdalNodata, "-32768")],
        &[],
    )];
    for (void, tag) in [(f32::NAN, "0"), (-999.9, "-999.9"), (f32::MIN, "-3.4028234663852886e+38")] {
        voided.push(tiff::<colortype::Gray32Float>(
            &mut rig,
            &[100.0, void, 102.0, 103.0],
            Predictor::None,
            &[(Tag::GdalNodata, tag)],
            &[],
        ));
    }
    voided
        .iter()
        .for_each(|info| assert_eq!(["min", "max", "voids"].map(|name| number(info, name)), [100.0, 103.0, 1.0]));
}

#[test]
fn degrees_and_feet_become_metres_and_the_place_is_kept() {
    let mut rig = Rig::new();
    let feet = tiff::<colortype::GrayI16>(
        &mut rig,
        &[0, 1000, 0, 0],
        Predictor::None,
        &[],
        &[1024, 0, 1, 1, 3076, 0, 1, 9002, 4099, 0, 1, 9002],
    );
    near(number(&feet, "max"), 304.8, 1e-3);
    near(number(&feet, "width"), 0.6096, 1e-9);
    let degrees = tiff::<colortype::GrayI16>(&mut rig, &[0, 1000, 0, 0], Predictor::None, &[], &[1024, 0, 1, 2]);
    near(number(&degrees, "width"), 2 * 55_800, 5.0);
    near(number(&degrees, "length"), 2 * 111_412, 5.0);
    let georef = rig.editor.document().georef.clone();
    run!(rig, "export", "path": rig.path("again.tif"));
    run!(rig, "open", "path": rig.path("again.tif"));
    assert!(rig.editor.document().georef == georef && georef.unwrap().origin == [11.0, 61.0]);

    let info =
        run!(rig, "open", "path": rig.write("s60w001.HGT", [7i16, -32_768, 9, 8].map(i16::to_be_bytes).as_flattened()));
    assert_eq!(["min", "max", "voids"].map(|name| number(&info, name)), [7.0, 9.0, 1.0]);
    assert_eq!(rig.editor.document().georef.as_ref().unwrap().origin, [-1.0, -59.0]);
}

#[test]
fn a_map_in_metres_may_have_heights_in_feet_and_unmarked_voids() {
    let (mut rig, name) = (Rig::new(), [(Tag::GeoAsciiParamsTag, "UTM zone 18N + NAVD88 height (ftUS)|")]);
    let info = tiff::<colortype::GrayI16>(
        &mut rig,
        &[-9999, 1000, 500, 500],
        Predictor::None,
        &name,
        &[1024, 0, 1, 1, 4096, 0, 1, 6360],
    );
    assert_eq!(["width", "voids"].map(|name| number(&info, name)), [2.0, 1.0]);
    near(number(&info, "min"), 152.4, 1e-3);
    rig.write("dem.prj", br#"PROJCS["a",UNIT["Meter",1.0]],VERTCS["b",UNIT["Foot_US",0.3048006]]"#);
    let info = run!(rig, "open", "path": rig.write("dem.asc", ASC.as_bytes()));
    near(number(&info, "min") * number(&info, "width"), 0.3048 * 20.0, 1e-4);
}

#[test]
fn what_cannot_be_read_for_certain_is_refused() {
    let mut rig = Rig::rough(64, 36);
    run!(rig, "export", "path": rig.path("wide.r16"));
    refuse!(rig, "do not fit together", "open", "path": rig.write("bare.r16", &std::fs::read(rig.path("wide.r16")).unwrap()));
    refuse!(rig, "thousands", "open", "path": rig.write("a.asc", ASC.replace("6.5", "1,001").as_bytes()));
    ImageBuffer::from_fn(64, 64, |x, y| Luma([(x * y) as u8])).save(rig.path("a.jpg")).unwrap();
    let jpeg = std::fs::read(rig.path("a.jpg")).unwrap();
    refuse!(rig, "cut short", "open", "path": rig.write("a.jpg", &jpeg[..jpeg.len() * 3 / 4]));
}

#[test]
fn a_half_float_exr_with_one_channel_opens() {
    use exr::prelude::*;
    let mut rig = Rig::new();
    for name in ["Y", "R"] {
        let channel = AnyChannel::new(name, FlatSamples::F16([0.0, 0.25, 0.5, 1.0].map(f16::from_f32).into()));
        Image::from_channels((2, 2), AnyChannels::sort([channel].into_iter().collect()))
            .write()
            .to_file(rig.path("half.exr"))
            .unwrap();
        run!(rig, "open", "path": rig.path("half.exr"), "range": [0, 100]);
        assert_eq!(rig.heights().values, [0.0, 25.0, 50.0, 100.0]);
    }
}

#[test]
fn an_exr_opens_in_any_layout_of_blocks() {
    use exr::prelude::*;
    let (mut rig, (columns, rows)) = (Rig::new(), (70, 150));
    let counts: Vec<u32> = (0..columns * rows).map(|index| index as u32 + 5).collect();
    for (blocks, line_order, compression) in [
        (Blocks::ScanLines, LineOrder::Decreasing, Compression::ZIP16),
        (Blocks::ScanLines, LineOrder::Increasing, Compression::PIZ),
        (Blocks::Tiles(Vec2(48, 100)), LineOrder::Unspecified, Compression::RLE),
    ] {
        let channels = [("A", FlatSamples::F32(vec![1.0; counts.len()])), ("Z", FlatSamples::U32(counts.clone()))];
        let channels =
            AnyChannels::sort(channels.into_iter().map(|(name, values)| AnyChannel::new(name, values)).collect());
        let image =
            Image::from_encoded_channels((columns, rows), Encoding { compression, blocks, line_order }, channels);
        image.write().to_file(rig.path("a.exr")).unwrap();
        run!(rig, "open", "path": rig.path("a.exr"));
        assert!(rig.heights().values.into_iter().eq(counts.iter().map(|&count| count as f32)), "{compression}");
    }
}

#[test]
fn an_asc_as_people_save_it_reads_like_a_clean_one() {
    let mut rig = Rig::new();
    let utf16 = [0xFEFF].into_iter().chain(ASC.encode_utf16()).flat_map(u16::to_le_bytes).collect();
    let texts = [
        ASC.into(),
        format!("\u{feff}{}", ASC.replace('\n', " \r\n")),
        ASC.to_uppercase(),
        ASC.replace("xllcorner 500000", "xllcenter\t500005"),
        ASC.replace("3\n4 5", "\n3 4\n\n5"),
        ASC.replace('.', ","),
    ];
    for bytes in texts.map(String::into_bytes).into_iter().chain([utf16]) {
        assert_eq!(run!(rig, "open", "path": rig.write("dem.ASC", &bytes))["width"], 20.0);
        assert_eq!(rig.heights().values, [1.0, 2.0, 3.0, 4.0, 5.0, 6.5]);
        assert_eq!(rig.editor.document().georef.as_ref().unwrap().origin, [500_005.0, 4_000_015.0]);
    }
    refuse!(rig, "line 8: `five`", "open", "path": rig.write("dem.asc", ASC.replace(" 5 ", " five ").as_bytes()));
    refuse!(rig, "only 5 values", "open", "path": rig.write("dem.asc", ASC.replace(" 6.5", "").as_bytes()));
}

#[test]
fn the_largest_usual_png_opens() {
    let mut rig = Rig::new();
    run!(rig, "new", "columns": 16_385, "rows": 16_385);
    run!(rig, "stroke", "brush": "raise", "radius": 300, "strength": 50, "points": [[8000, -8000]]);
    run!(rig, "export", "path": rig.path("large.png"));
    assert_eq!(run!(rig, "open", "path": rig.path("large.png"))["rows"], 16_385);
    near(rig.height(8000.0, -8000.0), 50, 1e-3);
}

pub const TOKYO: &str = r#"GEOGCS["GCS_Tokyo",DATUM["D_Tokyo",SPHEROID["Bessel_1841",6377397.155,299.1528128]],UNIT["Degree",0.0174532925199433]]"#;

#[test]
fn a_prj_gives_the_units_and_is_kept_in_any_letter_case() {
    let mut rig = Rig::new();
    let path = rig.write("DEM.ASC", b"ncols 2 nrows 2 xllcenter 10 yllcenter -0.5 cellsize 1 1 2 3 4");
    let projected = |unit: &str| format!(r#"PROJCS["a",{TOKYO},PROJECTION["Transverse_Mercator"],UNIT[{unit}]]"#);
    for (text, width) in [
        (projected(r#""kilometre",1000.0"#), 1000.0),
        (projected(r#""Foot_US",0.3048006"#), 0.3048006),
        (TOKYO.into(), 6_377_397.155f64.to_radians()),
        (r#"GEOGCS["Mars",DATUM["D",SPHEROID["S",3396190.0,0.0]],UNIT["Grad",0.015707963267949]]"#.into(), 53_347.2),
    ] {
        rig.write("DEM.PRJ", text.as_bytes());
        near(number(&run!(rig, "open", "path": path), "width") / width, 1.0, 1e-5);
        run!(rig, "export", "path": rig.path("out.tif"));
        near(number(&run!(rig, "open", "path": rig.path("out.tif")), "width") / width, 1.0, 1e-5);
        assert_eq!(rig.editor.document().georef.as_ref().unwrap().ascii, format!("ESRI PE String = {text}|"));
    }
    rig.write("DEM.PRJ", b"Projection UTM\r\nZone 13\r\nZunits FEET\r\nUnits FEET\r\n");
    let info = run!(rig, "open", "path": path);
    near(number(&info, "width") * number(&info, "min"), 0.3048006 * 0.3048006, 1e-6);
    // The export holds metres, though it now shares that .prj.
    run!(rig, "export", "path": rig.path("DEM.tif"));
    assert_eq!(run!(rig, "open", "path": rig.path("DEM.tif")), info);
    let bound = format!("BOUNDCRS[SOURCECRS[{}],TARGETCRS[{TOKYO}]]", projected(r#""kilometre",1000.0"#));
    rig.write("DEM.PRJ", bound.as_bytes());
    assert_eq!(["width", "min"].map(|name| number(&run!(rig, "open", "path": path), name)), [1000.0, 1.0]);
}

#[test]
fn geotiff_units_are_measured_on_the_ground() {
    let mut rig = Rig::new();
    for (keys, width) in [(&[1024, 0, 1, 1, 3076, 0, 1, 9042][..], 40.233_53), (&[3076, 0, 1, 9036], 2000.0)] {
        near(
            number(&tiff::<colortype::GrayI16>(&mut rig, &[0, 1, 0, 0], Predictor::None, &[], keys), "width"),
            width,
            1e-4,
        );
    }
    // Web Mercator's 8,399,738 m north is 60°, where it doubles every length.
    rig.write("web.prj", br#"PROJCS["WGS_1984_Web_Mercator_Auxiliary_Sphere",UNIT["Meter",1.0]]"#);
    let info = run!(rig, "open", "path": rig.write("web.asc", ASC.replace("4000000", "8399728").as_bytes()));
    near(number(&info, "width"), 10.025, 1e-3);
    near(number(&info, "length"), 5.004, 1e-3);
    assert!(rig.notes.contains("Web Mercator"));
}

#[test]
fn a_world_file_and_an_aux_xml_describe_a_picture() {
    let mut rig = Rig::new();
    let picture = ImageBuffer::<Luma<u16>, _>::from_vec(2, 2, vec![10, 20, 9, 40]).unwrap();
    picture.save(rig.path("a.png")).unwrap();
    rig.write("a.pgw", b"30,0\r\n0\r\n0\r\n-20\r\n500000\r\n4000000\r\n");
    let info = run!(rig, "open", "path": rig.path("a.png"));
    assert_eq!([number(&info, "width"), number(&info, "length")], [30.0, 20.0]);
    assert_eq!(rig.editor.document().georef.as_ref().unwrap().origin, [500_000.0, 4_000_000.0]);

    let band = r#"<PAMRasterBand band="1"><NoDataValue>9.0E+00</NoDataValue><Offset>500</Offset><Scale>0.5</Scale></PAMRasterBand>"#;
    let auxiliary = format!("<PAMDataset><GeoTransform>0, 7, 0, 900, 0, -7</GeoTransform>{band}</PAMDataset>");
    ["a.png.aux.xml", "Höhe 1.Tiff.aux.xml"].into_iter().for_each(|name| drop(rig.write(name, auxiliary.as_bytes())));
    for info in [
        run!(rig, "open", "path": rig.path("a.png")),
        tiff::<colortype::Gray16>(&mut rig, &picture, Predictor::None, &[], &[]),
    ] {
        assert_eq!(["width", "min", "max", "voids"].map(|name| number(&info, name)), [7.0, 505.0, 520.0, 1.0]);
    }
    run!(rig, "export", "path": rig.path("a.png"));
    assert!(!rig.path("a.png.aux.xml").exists() && rig.notes.contains("removed"));
    assert_eq!(std::fs::read_to_string(rig.path("a.pgw")).unwrap(), "7\n0\n0\n-7\n3.5\n896.5\n");
}

#[test]
fn a_tiffs_mask_marks_its_voids() {
    let mut rig = Rig::new();
    let mut encoder = TiffEncoder::new(File::create(rig.path("masked.tif")).unwrap()).unwrap();
    encoder.write_image::<colortype::GrayI16>(3, 2, &[100, 0, 102, 103, 104, 0]).unwrap();
    let mut mask = encoder.image_directory().unwrap();
    let start = mask.write_data(&[0b1010_0000u8, 0b1100_0000][..]).unwrap() as u32;
    let tags = [
        (Tag::NewSubfileType, 4),
        (Tag::ImageWidth, 3),
        (Tag::ImageLength, 2),
        (Tag::RowsPerStrip, 2),
        (Tag::StripOffsets, start),
        (Tag::StripByteCounts, 2),
    ];
    tags.into_iter().for_each(|(tag, value)| mask.write_tag(tag, value).unwrap());
    mask.write_tag(Tag::PhotometricInterpretation, 4u16).unwrap();
    mask.finish().unwrap();
    let info = run!(rig, "open", "path": rig.path("masked.tif"));
    assert_eq!(["min", "max", "voids"].map(|name| number(&info, name)), [100.0, 104.0, 2.0]);
}

#[test]
fn tiles_with_coordinates_are_placed_by_them() {
    let mut rig = Rig::new();
    let tile =
        |x: f64, cell: u8, values: &str| format!("ncols 3 nrows 2 xllcenter {x} yllcenter 0 cellsize {cell} {values}");
    rig.write("t_x0_y0.asc", tile(500.0, 10, "1 2 3 5 6 7").as_bytes());
    rig.write("t_x1_y0.asc", tile(510.0, 10, "2 3 4 6 7 8").as_bytes());
    run!(rig, "open", "path": rig.path("t.asc"));
    assert_eq!(rig.heights().values, [1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0, 8.0]);
    for (x, cell) in [(530.0, 30), (535.0, 10)] {
        rig.write("t_x1_y0.asc", tile(x, cell, "2 3 4 6 7 8").as_bytes());
        refuse!(rig, "t_x1_y0.asc is not on the same grid", "open", "path": rig.path("t.asc"));
    }
}

#[test]
fn signed_raw_samples_are_metres_and_a_cut_file_says_so() {
    let mut rig = Rig::rough(64, 64);
    for name in ["cut.png", "cut.tif"] {
        run!(rig, "export", "path": rig.path(name));
        let bytes = std::fs::read(rig.path(name)).unwrap();
        refuse!(rig, "cut short", "open", "path": rig.write(name, &bytes[..bytes.len() / 2]));
    }
    refuse!(rig, "cut short", "open", "path": rig.write("N44W072.hgt", &vec![0; 2 << 20]));
    let path = rig.write("signed.raw", [-300i16, -1, 0, 400].map(i16::to_le_bytes).as_flattened());
    run!(rig, "open", "path": path, "sample": "i16le");
    assert_eq!(rig.heights().values, [-300.0, -1.0, 0.0, 400.0]);
}

/// A float TIFF in strips of one row, with these GeoTIFF tags and any description.
fn geotiff(rig: &Rig, columns: u32, values: &[f32], scale: [f64; 3], z: f64, keys: &[u16], text: &str) -> PathBuf {
    let path = rig.path("geo.tif");
    let mut encoder = TiffEncoder::new(File::create(&path).unwrap()).unwrap();
    let mut image = encoder.new_image::<colortype::Gray32Float>(columns, values.len() as u32 / columns).unwrap();
    image.rows_per_strip(1).unwrap();
    let tags = image.encoder();
    if !keys.is_empty() {
        tags.write_tag(Tag::GeoKeyDirectoryTag, &[&[1, 1, 1, keys.len() as u16 / 4], keys].concat()[..]).unwrap();
    }
    tags.write_tag(Tag::ModelPixelScaleTag, &scale[..]).unwrap();
    tags.write_tag(Tag::ModelTiepointTag, &[0.0, 0.0, 0.0, 4000.0, 9000.0, z][..]).unwrap();
    tags.write_tag(Tag::ImageDescription, text).unwrap();
    image.write_data(values).unwrap();
    path
}

const UTM: [u16; 8] = [1024, 0, 1, 1, 3072, 0, 1, 26_910];
const FOUR: [f32; 4] = [10.0, 20.0, 30.0, 40.0];

#[test]
fn a_geotiff_with_a_vertical_system_scales_its_heights() {
    let mut rig = Rig::new();
    let compound = [&UTM[..], &[4096, 0, 1, 5703]].concat();
    run!(rig, "open", "path": geotiff(&rig, 2, &FOUR, [2.0, 2.0, 0.1], 100.0, &compound, ""));
    assert_eq!(rig.heights().values, [101.0, 102.0, 103.0, 104.0]);
    run!(rig, "open", "path": geotiff(&rig, 2, &FOUR, [2.0, 2.0, 0.1], 100.0, &UTM, ""));
    assert_eq!(rig.heights().values, FOUR);
}

#[test]
fn an_epsg_code_alone_gives_the_unit() {
    let mut rig = Rig::new();
    for (code, metres) in
        [(6420, 1200.0 / 3937.0), (2222, 0.3048), (2246, 1200.0 / 3937.0), (6419, 1.0), (24_370, 0.914_398_53)]
    {
        run!(rig, "open", "path": geotiff(&rig, 2, &FOUR, [2.0, 2.0, 0.0], 0.0, &[1024, 0, 1, 1, 3072, 0, 1, code], ""));
        near(rig.grid().width, 2.0 * metres, 1e-7);
    }
}

#[test]
fn a_negative_pixel_scale_is_still_north_up() {
    let mut rig = Rig::new();
    run!(rig, "open", "path": geotiff(&rig, 2, &FOUR, [2.0, -2.0, 0.0], 0.0, &UTM, ""));
    assert_eq!(rig.heights().values, FOUR);
}

#[test]
fn an_unwritten_strip_is_zero_where_there_is_no_no_data_value() {
    let mut rig = Rig::new();
    let mut bytes = std::fs::read(geotiff(&rig, 2, &FOUR, [2.0, 2.0, 0.0], 0.0, &UTM, "")).unwrap();
    let byte_counts = bytes.windows(8).rposition(|counts| counts == [8, 0, 0, 0, 8, 0, 0, 0]).unwrap();
    bytes[byte_counts + 4] = 0;
    assert_eq!(run!(rig, "open", "path": rig.write("sparse.tif", &bytes))["voids"], 0);
    assert_eq!(rig.heights().values, [10.0, 20.0, 0.0, 0.0]);
}

#[test]
fn an_export_that_another_program_cropped_keeps_its_cells() {
    let mut rig = Rig::new();
    let record = r#"{"columns":101,"rows":101,"width":1000,"length":1000,"south_first":false}"#;
    run!(rig, "open", "path": geotiff(&rig, 2, &FOUR, [10.0, 10.0, 0.0], 0.0, &[], record));
    assert_eq!(rig.grid().cell().to_array(), [10.0; 2]);
}

#[test]
fn an_oblong_raw_file_is_never_read_as_a_square() {
    for (columns, rows) in [(256, 1024), (1024, 256), (64, 256), (144, 100), (512, 512)] {
        let mut rig = Rig::new();
        for method in ["hills", "island", "ridged"] {
            run!(rig, "new", "columns": columns, "rows": rows);
            run!(rig, "generate", "method": method);
            run!(rig, "export", "path": rig.path("a.r16"));
            std::fs::remove_file(rig.path("a.r16.json")).unwrap();
            if columns == rows {
                assert_eq!(run!(rig, "open", "path": rig.path("a.r16"))["columns"], columns);
            } else {
                refuse!(rig, &format!("--grid {columns}x{rows}"), "open", "path": rig.path("a.r16"));
            }
        }
    }
}

#[test]
fn a_prj_that_is_cut_short_is_named() {
    let mut rig = Rig::new();
    rig.write("a.prj", &TOKYO.as_bytes()[..70]);
    refuse!(rig, ".prj is damaged", "open", "path": rig.write("a.asc", ASC.as_bytes()));
}
