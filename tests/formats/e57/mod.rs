//! E57.
#![cfg(feature = "e57")]

mod writer;

use std::f64::consts::{FRAC_PI_2, PI};
use std::io::Cursor;
use std::ops::ControlFlow;
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Mutex};

use e57::{E57Writer, Record, RecordValue};
use fastrand::Rng;
use objrush::{Attribute, ColorScale, DataType, ErrorKind, InputFormat, Io, Options, Origin, Precision, Source};

use self::writer::{Field, Scan, doubles, integers, scaled, set_checksums, singles, triple, write};
use crate::clouds::{color_bytes, damage, positions, property, read, read_with, refusal, warning_names};

fn file(scans: &[Scan]) -> Vec<u8> {
    write(scans, "", &mut Rng::with_seed(1))
}

fn line_of(count: usize) -> Vec<[f64; 3]> {
    (0..count).map(|index| [index as f64, 1.0, -2.5]).collect()
}

fn gray(range: [i64; 2], values: &[i64]) -> [Field; 3] {
    ["colorRed", "colorGreen", "colorBlue"].map(|name| integers(name, range, values))
}

fn assert_near(found: &[[f64; 3]], wanted: &[[f64; 3]]) {
    let are_near = found.as_flattened().iter().zip(wanted.as_flattened()).all(|(a, b)| (a - b).abs() < 1e-9);
    assert!(are_near && found.len() == wanted.len(), "{found:?}, not {wanted:?}");
}

#[test]
fn fields_of_every_width_are_read_from_uneven_packets() {
    for width in 0..=64u32 {
        let mut rng = Rng::with_seed(width.into());
        let count = rng.usize(1..700);
        let span = ((1u128 << width) - 1) as u64;
        let least = rng.i64(..=i64::MAX.wrapping_sub_unsigned(span)) >> if width < 62 { rng.u32(..64) } else { 0 };
        let range = [least, least.wrapping_add_unsigned(span)];
        let mut random = |range: [i64; 2]| (0..count).map(|_| rng.i64(range[0]..=range[1])).collect::<Vec<_>>();
        let (values, x, states) = (random(range), random([-5000, 70_000]), random([0, i64::from(width % 3)]));
        let y: Vec<f32> = (0..count).map(|_| rng.f32()).collect();
        let z: Vec<f64> = (0..count).map(|_| rng.f64()).collect();
        let mut fields = vec![
            scaled("cartesianX", [-5000, 70_000], 0.001, 10.5, &x),
            singles("cartesianY", &y),
            doubles("cartesianZ", &z),
            integers("cartesianInvalidState", [0, 2], &states),
            integers("my:value", range, &values),
        ];
        rng.shuffle(&mut fields);
        let mesh = read(write(&[Scan { points: count, fields, xml: String::new() }], "", &mut rng));
        let valid = || (0..count).filter(|&index| states[index] == 0);
        let position = |index: usize| [x[index] as f64 * 0.001 + 10.5, y[index].into(), z[index]];
        assert_eq!(positions(&mesh), valid().map(position).collect::<Vec<_>>(), "{width}");
        let stored = mesh.position_properties().next().unwrap();
        match stored.as_slice::<i64>() {
            Some(found) => assert!(found.iter().copied().eq(valid().map(|index| values[index])), "{width}"),
            None => assert!(property(&mesh, "my:value").into_iter().eq(valid().map(|index| values[index] as f64))),
        }
    }
}

#[test]
fn a_file_of_the_e57_crate_is_read_by_each_means() {
    let mut bytes = Cursor::new(Vec::new());
    let mut writer = E57Writer::new(&mut bytes, "file").unwrap();
    writer.set_coordinate_metadata(Some("EPSG:25832".into()));
    let position = [Record::CARTESIAN_X_F32, Record::CARTESIAN_Y_F32, Record::CARTESIAN_Z_F32];
    let color = [Record::COLOR_RED_U8, Record::COLOR_GREEN_U8, Record::COLOR_BLUE_U8];
    let mut scan = writer.add_pointcloud("scan", [position, color].concat()).unwrap();
    let points = line_of(30_000);
    for (index, point) in (0..).zip(&points) {
        let position = point.map(|own| RecordValue::Single(own as f32));
        scan.add_point([position, [index % 256, 0, 255].map(RecordValue::Integer)].concat()).unwrap();
    }
    scan.finalize().unwrap();
    writer.finalize().unwrap();
    drop(writer);
    let mesh = read_with(&Options::new(), bytes.get_ref()).unwrap();
    assert!(positions(&mesh) == points && mesh.positions().as_f32().is_some());
    assert!(color_bytes(&mesh).into_iter().eq((0..30_000).map(|index| [index as u8, 0, 255])));
    assert_eq!((mesh.format(), mesh.crs().unwrap().epsg()), (Some(InputFormat::E57), Some(25832)));
    let saved = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&saved, bytes.get_ref()).unwrap();
    for io in [Io::Mmap, Io::Read] {
        assert!(Options::new().io(io).chunk_size(500).load(saved.path()).unwrap() == mesh);
    }
}

#[test]
fn each_scan_is_posed_and_numbered() {
    let scan = || Scan::at(&[[1.0, 2.0, 3.0]]);
    let normal = triple(["nor:normalX", "nor:normalY", "nor:normalZ"], &[[1.0, 0.0, 0.0]]);
    let mesh = read(file(&[
        scan(),
        Scan::at(&[]),
        // A quarter turn about z, by a quaternion that is not of unit length.
        scan().with(normal).posed([3.0, 0.0, 0.0, 3.0], [10.0, 20.0, 30.0]),
        scan().posed([0.0; 4], [0.5, 0.0, 0.0]),
        scan().posed([0.5; 4], [0.0; 3]),
    ]));
    assert_near(&positions(&mesh), &[[1.0, 2.0, 3.0], [8.0, 21.0, 33.0], [1.5, 2.0, 3.0], [3.0, 1.0, 2.0]]);
    assert_eq!(mesh.normals(), [[0.0; 3], [0.0, 1.0, 0.0], [0.0; 3], [0.0; 3]]);
    assert_eq!(property(&mesh, "scan"), [0.0, 2.0, 3.0, 4.0]);
    assert!(refusal(file(&[scan().posed([f64::NAN; 4], [0.0; 3])])).message().contains("pose of scan 0"));
}

#[test]
fn a_far_pose_keeps_its_digits() {
    let bytes =
        file(&[Scan::at(&line_of(2)), Scan::at(&[[0.001, 0.0, 0.0]]).posed([1.0, 0.0, 0.0, 0.0], [5e5, 4e6, 0.0])]);
    assert_eq!(positions(&read_with(&Options::new(), &bytes).unwrap())[2], [500_000.001, 4e6, 0.0]);
    let shifted = read_with(&Options::new().origin(Origin::At([5e5, 4e6, 0.0])).precision(Precision::F32), &bytes);
    assert_near(&positions(&shifted.unwrap())[2..], &[[0.001, 0.0, 0.0]]);
}

#[test]
fn spherical_points_become_cartesian() {
    let points =
        [[2.0, FRAC_PI_2, 0.0], [9.0, 1.0, 1.0], [3.0, 3.0 * PI, 0.0], [0.0, 1.0, 1.0], [4.0, 0.0, -FRAC_PI_2]];
    let fields = triple(["sphericalRange", "sphericalAzimuth", "sphericalElevation"], &points);
    let scan = Scan { points: 5, fields, xml: String::new() };
    let mesh = read(file(&[scan.with([singles("sphericalInvalidState", &[0.0, 1.0, 0.0, 0.0, 0.0])])]));
    assert_near(&positions(&mesh), &[[0.0, 2.0, 0.0], [-3.0, 0.0, 0.0], [0.0, 0.0, -4.0]]);
    assert_eq!(warning_names(&mesh), ["skipped-data"]);
}

#[test]
fn a_point_at_the_scanner_is_a_miss_only_in_a_grid() {
    let scan = || Scan::at(&[[0.0; 3], [1.0, 0.0, 0.0]]).posed([1.0, 0.0, 0.0, 0.0], [5.0; 3]);
    assert_eq!(positions(&read(file(&[scan()]))), [[5.0; 3], [6.0, 5.0, 5.0]]);
    let mesh = read(file(&[scan().with(["rowIndex", "columnIndex"].map(|name| integers(name, [0, 300], &[0, 300])))]));
    assert_eq!((positions(&mesh), property(&mesh, "rowIndex")), (vec![[6.0, 5.0, 5.0]], vec![300.0]));
}

#[test]
fn colours_are_scaled_by_their_limits_or_else_by_their_range() {
    let scan = |range, value| Scan::at(&line_of(1)).with(gray(range, &[value]));
    let limited = |greatest: i64, value| {
        let limit = |name| {
            format!(
                r#"<color{name}Minimum type="Integer"/><color{name}Maximum type="Integer">{greatest}</color{name}Maximum>"#
            )
        };
        let xml =
            format!(r#"<colorLimits type="Structure">{}</colorLimits>"#, ["Red", "Green", "Blue"].map(limit).concat());
        Scan { xml, ..scan([0, 65535], value) }
    };
    let reds = |scans: &[Scan]| read(file(scans)).colors().iter().map(|color| color[0]).collect::<Vec<_>>();
    assert_eq!(reds(&[scan([0, 255], 51)]), [0.2]);
    assert_eq!(reds(&[scan([0, 65535], 200)]), [200.0 / 65535.0]);
    assert_eq!(reds(&[limited(255, 51)]), [0.2]);
    assert_eq!(reds(&[limited(0, 13107)]), [0.2]);
    assert_eq!(reds(&[scan([i64::MIN, i64::MAX], 51)]), [0.2]);
    assert_eq!(reds(&[limited(1000, 200), scan([0, 255], 51), Scan::at(&line_of(1))]), [0.2, 0.2, 1.0]);
    let flagged = Scan::at(&line_of(3)).with(gray([0, 255], &[0, 51, 0]));
    assert_eq!(reds(&[flagged.with([integers("isColorInvalid", [0, 1], &[1, 0, 1])])]), [1.0, 0.2, 1.0]);
    let bytes = file(&[scan([0, 65535], 51)]);
    assert_eq!(read_with(&Options::new().color_scale(ColorScale::Byte), &bytes).unwrap().colors(), [[0.2; 3]]);
    assert!(read_with(&Options::new().without(Attribute::Colors), &bytes).unwrap().colors().is_empty());
}

#[test]
fn properties_hold_the_raw_values_of_all_scans() {
    let scan = |fields: Vec<Field>| Scan::at(&line_of(1)).with(fields);
    let mesh = read(file(&[
        scan(vec![integers("intensity", [0, 255], &[200]), doubles("timeStamp", &[1e9 + 0.25])]),
        scan(vec![integers("intensity", [-2048, 2047], &[-7]), integers("scan", [9, 9], &[9])]),
    ]));
    let types: Vec<_> = mesh.position_properties().map(|own| (own.name, own.data_type)).collect();
    let wanted =
        [("intensity", DataType::I16), ("timeStamp", DataType::F64), ("scan#2", DataType::U8), ("scan", DataType::U16)];
    assert_eq!(types, wanted);
    assert_eq!([property(&mesh, "intensity"), property(&mesh, "scan#2")], [[200.0, -7.0], [0.0, 9.0]]);
    assert!(matches!(property(&mesh, "timeStamp")[..], [1_000_000_000.25, missing] if missing.is_nan()));
}

#[test]
fn text_that_is_no_coordinate_system_gets_a_warning() {
    let mesh = read(write(&[Scan::at(&line_of(1))], "site grid", &mut Rng::with_seed(1)));
    assert!(mesh.crs().is_none() && mesh.warnings()[0].message().contains("site grid"));
}

#[test]
fn every_page_is_verified_and_every_cut_is_found() {
    let bytes = file(&[Scan::at(&line_of(400))]);
    for place in (100..bytes.len()).step_by(512) {
        let mut damaged = bytes.clone();
        damaged[place] ^= 1;
        let error = objrush::load(Source::bytes(&damaged)).unwrap_err();
        assert!(error.kind() == ErrorKind::Corrupt && error.message().contains("checksum"), "{place}: {error}");
        let wanted = format!("declares {} bytes, but has {place}", bytes.len());
        assert!(refusal(&bytes[..place]).message().contains(&wanted));
    }
}

#[test]
fn a_count_beyond_the_data_is_an_error_that_can_be_skipped() {
    let bytes = file(&[Scan { points: 4_000_000_000, ..Scan::at(&line_of(5)) }, Scan::at(&line_of(2))]);
    let error = refusal(&bytes);
    assert!(error.message().contains("declares 4000000000 points in scan 0, but has 5"), "{error}");
    let mesh = read_with(&Options::new().skip_invalid(true), &bytes).unwrap();
    assert_eq!((mesh.positions().len(), warning_names(&mesh)), (7, vec!["skipped-invalid"]));
    let constant = |points| {
        let fields = ["cartesianX", "cartesianY", "cartesianZ"].map(|name| integers(name, [4, 4], &[])).into();
        file(&[Scan { points, fields, xml: String::new() }])
    };
    assert_eq!(positions(&read(constant(2))), [[4.0; 3]; 2]);
    assert!(refusal(constant(4_000_000_000)).message().contains("all the same"));
}

#[test]
fn reading_can_be_followed_stopped_cancelled_and_limited() {
    let bytes = file(&[Scan::at(&line_of(3000)), Scan::at(&line_of(3000))]);
    let options = Options::new().chunk_size(100);
    let reports = Arc::new(Mutex::new(Vec::new()));
    let seen = reports.clone();
    options.clone().on_progress(move |own| seen.lock().unwrap().push(own.done)).load(Source::bytes(&bytes)).unwrap();
    let reports = reports.lock().unwrap();
    assert!(reports.len() > 4 && reports.is_sorted() && reports.last() == Some(&(bytes.len() as u64)));
    let summary = options.stream(Source::bytes(&bytes), |_| ControlFlow::Break(())).unwrap();
    assert!(!summary.is_complete() && summary.counts().positions < 10);
    let flag = Arc::new(AtomicBool::new(false));
    let cancelling = options.clone().cancel_flag(flag.clone());
    let cancelling = cancelling.on_progress(move |_| flag.store(true, std::sync::atomic::Ordering::Relaxed));
    assert_eq!(cancelling.load(Source::bytes(&bytes)).unwrap_err().kind(), ErrorKind::Cancelled);
    assert_eq!(options.memory_limit(10_000).load(Source::bytes(&bytes)).unwrap_err().kind(), ErrorKind::Memory);
}

#[test]
fn damage_behind_valid_checksums_is_read_alike_in_every_way() {
    let scan = || Scan::at(&line_of(12)).with(gray([0, 99], &[7; 12])).posed([0.5; 4], [1.0; 3]);
    let failures = damage(&file(&[scan(), scan()]), InputFormat::E57, |bytes| set_checksums(bytes));
    assert!((50..290).contains(&failures), "{failures}");
}
