use objrush::{Crs, DataType, ErrorKind, Format, Mesh, MeshBuilder, Options, Origin, Source};

use super::files::{LasFile, Record, UTM_WKT, contains, descriptor, get, points_of, set};
use super::*;

fn survey(seed: u64) -> LasFile {
    let mut random = fastrand::Rng::with_seed(seed);
    let mut file = LasFile::random(seed, (seed % 11) as u8, 17, random.usize(1..1200));
    file.minor = if file.format < 4 { 2 } else { 4 };
    let described =
        [descriptor("height", 6, Some([0.001, -5.0])), descriptor("id", 7, None), descriptor("v", 22, None)];
    let private = Record { user: "a vendor", id: 7, data: b"notes".into() };
    file.vlrs = vec![Record::keys(&[[3072, 25832]]), private, Record::descriptors(&described)];
    if file.minor == 4 {
        file.evlrs = vec![Record::wkt(UTM_WKT)];
    }
    file
}

fn through_dump(options: &Options, bytes: &[u8]) -> Mesh {
    let mut dump = Vec::new();
    options.convert_to(Source::bytes(bytes), &mut dump, Format::Dump).unwrap();
    objrush::load(Source::bytes(&dump)).unwrap()
}

#[test]
fn las_to_dump_to_las_keeps_every_byte_of_the_points_and_records() {
    for seed in 0..33 {
        let file = survey(seed);
        let options = if seed % 3 == 0 { Options::new().origin(Origin::Auto) } else { Options::new() };
        let (bytes, said) = write(&through_dump(&options, &file.bytes()), Format::Las);
        assert!(said.is_empty() && points_of(&bytes) == file.points, "seed {seed}: {said}");
        assert_eq!((bytes[25], bytes[104], get(&bytes, 131)), (file.minor, file.format, [file.scale, file.offset]));
        assert!(file.vlrs.iter().all(|record| contains(&bytes, &record.bytes(false))));
        assert!(file.evlrs.iter().all(|record| bytes.ends_with(&record.bytes(true))));
    }
}

#[test]
fn colours_of_8_bits_and_black_keep_their_integers() {
    for modulus in [1, 256] {
        let mut file = LasFile::random(1, 7, 0, 300);
        file.records_mut().zip(0u16..).for_each(|(record, row)| set(record, 30, [row % modulus; 3]));
        assert_eq!(points_of(&write(&load(&file.bytes()), Format::Las).0), file.points);
    }
}

#[test]
fn the_header_describes_the_points_that_a_crop_leaves() {
    let file = survey(3);
    let (bytes, _) = write_with(&Options::new().crop([[0.0, -1e9, -1e9], [1e9; 3]]), &load(&file.bytes()), Format::Las);
    let kept: Vec<&[u8]> =
        file.records().zip(file.positions()).filter(|(_, at)| at[0] >= 0.0).map(|own| own.0).collect();
    assert!(kept.len() < file.records().count());
    assert_eq!(points_of(&bytes), kept.concat());
    let [low, high] = load(&bytes).bounds().unwrap();
    assert_eq!(get::<[[f64; 2]; 3]>(&bytes, 179), [0, 1, 2].map(|axis| [high[axis], low[axis]]));
    let returns = [1, 2, 3, 4, 5].map(|number| kept.iter().filter(|record| record[14] & 7 == number).count() as u32);
    assert_eq!(get::<[u32; 5]>(&bytes, 111), returns);
}

#[test]
fn tiles_with_different_offsets_merge_without_moving() {
    let tiles = [1000.0, 2000.0].map(|offset| {
        let mut file = LasFile { offset: [offset; 3], ..survey(1) };
        file.records_mut().zip(0..).for_each(|(record, row)| set(record, 0, [row, -3 * row, 7 * row]));
        load(&file.bytes())
    });
    let merged = Options::new().merge_meshes([("a", &tiles[0]), ("b", &tiles[1])]).unwrap();
    let (bytes, said) = write(&merged, Format::Las);
    assert!(!said.contains("rounded"), "{said}");
    let again = load(&bytes);
    assert_near(&again, positions(&merged), 1e-9);
    assert!(again.position_properties().eq(merged.position_properties()) && again.crs() == tiles[0].crs());
}

fn assert_near(mesh: &Mesh, expected: &[[f64; 3]], slack: f64) {
    assert_eq!(mesh.positions().len(), expected.len());
    for (found, expected) in positions(mesh).as_flattened().iter().zip(expected.as_flattened()) {
        assert!((found - expected).abs() <= slack, "{found} should be {expected}");
    }
}

#[test]
fn another_coordinate_system_replaces_that_of_the_source() {
    for (seed, code) in [(1, "EPSG:2056"), (1, "EPSG:4326"), (6, "EPSG:2056"), (6, "EPSG:25833+7837"), (1, UTM_WKT)] {
        let crs: Crs = code.parse().unwrap();
        let mesh = Options::new().crs(crs.clone()).load(Source::bytes(&survey(seed).bytes())).unwrap();
        let (bytes, said) = write(&mesh, Format::Las);
        let found = load(&bytes).crs().unwrap().clone();
        assert_eq!((found.epsg(), found.vertical_epsg(), said), (crs.epsg(), crs.vertical_epsg(), String::new()));
        assert!(points_of(&bytes) == survey(seed).points && !contains(&bytes, &survey(seed).vlrs[0].data));
    }
    let local = MeshBuilder::new(vec![[0.0; 3]]).crs("ENU:48,11".parse().unwrap()).build().unwrap();
    assert!(write(&local, Format::Las).1.contains("leaves out: the coordinate system"));
}

#[test]
fn any_mesh_becomes_a_cloud_of_las_1_4() {
    let mesh = MeshBuilder::new(vec![[0.0, 0.0, 0.0], [1.5, 0.0, 0.0], [0.0, 0.125, 2.0]])
        .origin([500_000.0, 5_400_000.0, 0.0])
        .faces(vec![0, 1, 2], vec![])
        .colors(vec![[1.0, 0.0, 0.2]; 3])
        .normals(vec![[0.0, 0.0, 1.0]; 3], vec![])
        .position_property("scalar_Classification", vec![2.0f32, 6.0, 200.0])
        .position_property("intensity", vec![0.0f32, 0.25, 1.0])
        .position_property("withheld", vec![0u8, 1, 2])
        .position_property("gps_time", vec![3e8; 3])
        .position_property("a name of more than thirty-two bytes", vec![i64::MIN; 3]);
    let (bytes, said) = write(&mesh.build().unwrap(), Format::Las);
    assert!(said.contains("leaves out: faces") && said.contains("LAS's own: 3"), "{said}");
    assert_eq!((bytes[25], bytes[104], get::<u32>(&bytes, 107), get::<u16>(&bytes, 6)), (4, 7, 0, 1 | 16));
    let cloud = load(&bytes);
    assert_near(
        &cloud,
        &[[500_000.0, 5_400_000.0, 0.0], [500_001.5, 5_400_000.0, 0.0], [500_000.0, 5_400_000.125, 2.0]],
        1e-9,
    );
    assert_eq!(cloud.colors(), [[1.0, 0.0, 0.2]; 3]);
    for (name, expected) in [
        ("classification", [2.0, 6.0, 200.0]),
        ("intensity", [0.0, 16384.0, 65535.0]),
        ("original_intensity", [0.0, 0.25, 1.0]),
        ("withheld", [0.0; 3]),
        ("original_withheld", [0.0, 1.0, 2.0]),
        ("return_number", [1.0; 3]),
        ("NormalZ", [1.0; 3]),
    ] {
        assert_eq!(values(&cloud, name), expected, "{name}");
    }
    let last = cloud.position_properties().last().unwrap();
    assert_eq!((last.name, last.data_type), ("a name of more than thirty-two b", DataType::I64));
}

#[test]
fn positions_keep_their_decimals_or_eight_digits_of_their_extent() {
    for seed in 0..200 {
        let mut random = fastrand::Rng::with_seed(seed);
        let size = 10f64.powi(random.i32(-3..6));
        let centre = size * [0.0, -30.0, 1e4][seed as usize % 3];
        let has_decimals = seed % 2 == 0;
        let mut coordinate = || match centre + size * random.f64() {
            value if has_decimals => (value * 1000.0).round() / 1000.0,
            value => value,
        };
        let points: Vec<[f64; 3]> = (0..50).map(|_| [(); 3].map(|()| coordinate())).collect();
        let (bytes, said) = write(&MeshBuilder::new_f64(points.clone()).build().unwrap(), Format::Las);
        assert_eq!(said.contains("positions rounded to steps of"), !has_decimals, "seed {seed}");
        assert_near(
            &load(&bytes),
            &points,
            if has_decimals { 1e-15 * (centre.abs() + size + 1e5) } else { 1e-8 * size },
        );
    }
}

#[test]
fn an_extent_beyond_32_bits_is_refused() {
    let mesh = MeshBuilder::new_f64(vec![[0.001; 3], [1.0, 5e6, 1.0]]).build().unwrap();
    let error = Options::new().write(&mesh, Vec::new(), Format::Las).unwrap_err();
    assert!(error.kind() == ErrorKind::Limit && error.message().starts_with("LAS cannot hold y"), "{error}");
}

#[test]
fn properties_beyond_the_limit_are_reported() {
    let builder = (0..400).fold(MeshBuilder::new(vec![[0.0; 3]]), |mesh, index| {
        mesh.position_property(&format!("p{index}"), vec![index])
    });
    let (bytes, said) = write(&builder.build().unwrap(), Format::Las);
    assert!(said.contains("pass the limit on extra bytes"));
    assert_eq!(values(&load(&bytes), "p340"), [340.0]);
}
