use std::ops::ControlFlow;

use objrush::{Attribute, ColorScale, DataType, ErrorKind, InputFormat, Io, Options, Origin, Precision, Source};

use super::files::{LasFile, Record, UTM_WKT, descriptor, get, set};
use super::*;

#[test]
fn every_point_format_gives_its_positions_and_fields() {
    for (format, minor) in (0..=10).zip([0, 1, 2, 2, 3, 4, 4, 5, 4, 4, 4]) {
        let file = LasFile { minor, gap: 7 * usize::from(format), ..LasFile::random(format.into(), format, 0, 1100) };
        let mesh = load(&file.bytes());
        assert_eq!((mesh.format(), warnings(&mesh)), (Some(InputFormat::Las), String::new()));
        assert_eq!(positions(&mesh), file.positions());
        let expect = |name: &str, of: &dyn Fn(&[u8]) -> f64| {
            let bits = |values: Vec<f64>| values.into_iter().map(f64::to_bits).collect::<Vec<_>>();
            assert_eq!(bits(values(&mesh, name)), bits(file.records().map(of).collect()), "{name} of format {format}");
        };
        expect("intensity", &|record| get::<u16>(record, 12).into());
        if format < 6 {
            expect("number_of_returns", &|record| (record[14] >> 3 & 7).into());
            expect("classification", &|record| (record[15] & 31).into());
            expect("withheld", &|record| (record[15] >> 7).into());
            expect("scan_angle_rank", &|record| (record[16] as i8).into());
        } else {
            expect("number_of_returns", &|record| (record[14] >> 4).into());
            expect("scanner_channel", &|record| (record[15] >> 4 & 3).into());
            expect("classification", &|record| record[16].into());
            expect("scan_angle", &|record| get::<i16>(record, 18).into());
            expect("gps_time", &|record| get(record, 22));
        }
        if matches!(format, 4 | 5 | 9 | 10) {
            expect("wavepacket_size", &|record| get::<u32>(record, record.len() - 20).into());
        }
        assert_eq!(mesh.colors().is_empty(), matches!(format, 0 | 1 | 4 | 6 | 9));
    }
}

fn colored(color: impl Fn(usize) -> u16) -> Vec<u8> {
    let mut file = LasFile::random(1, 2, 0, 3000);
    file.records_mut().enumerate().for_each(|(row, record)| set(record, 20, [color(row); 3]));
    file.bytes()
}

#[test]
fn the_whole_file_decides_the_scale_of_its_colours() {
    let bytes = load(&colored(|row| row as u16 % 256));
    assert_eq!((bytes.color_scale(), bytes.colors()[51]), (ColorScale::Byte, [0.2; 3]));
    for bright in [0, 1500, 2999] {
        let value = |row: usize| if row == bright { 65535 } else { row as u16 % 256 };
        let mesh = load(&colored(value));
        assert_eq!(mesh.color_scale(), ColorScale::Short);
        assert!((0..3000).all(|row| mesh.colors()[row] == [f32::from(value(row)) / 65535.0; 3]));
    }
    let told = try_load_with(&Options::new().color_scale(ColorScale::Short), &colored(|_| 255)).unwrap();
    assert_eq!(told.colors()[0], [255.0 / 65535.0; 3]);
    assert!(load(&colored(|_| 0)).colors().is_empty());
    assert!(try_load_with(&Options::new().without(Attribute::Colors), &colored(|_| 9)).unwrap().colors().is_empty());
}

#[test]
fn batches_hold_the_colours_as_written() {
    let mut reds = Vec::new();
    let summary = Options::new().chunk_size(5000).stream(Source::bytes(&colored(|row| row as u16)), |batch| {
        assert!(batch.positions().len() < 200);
        reds.extend(batch.colors().iter().map(|color| color[0] as usize));
        ControlFlow::Continue(())
    });
    assert_eq!((summary.unwrap().color_scale(), reds), (ColorScale::Short, (0..3000).collect()));
}

#[test]
fn extra_bytes_become_properties() {
    let mut file = LasFile::random(2, 6, 19, 50);
    let amplitude = descriptor("Amplitude", 4, Some([0.5, 10.0]));
    file.vlrs = vec![
        Record::descriptors(&[amplitude, descriptor("pair", 13, None)]),
        Record::descriptors(&[descriptor("intensity", 8, None), descriptor("", 1, None)]),
    ];
    file.evlrs = vec![Record::descriptors(&[descriptor("late", 3, None), descriptor("too long", 10, None)])];
    let mesh = load(&file.bytes());
    let extra: Vec<_> = mesh.position_properties().skip(15).map(|own| (own.name, own.data_type)).collect();
    let expected = [
        ("Amplitude", DataType::F64),
        ("pair[0]", DataType::U16),
        ("pair[1]", DataType::U16),
        ("intensity_2", DataType::I64),
        ("ExtraBytes", DataType::U8),
        ("late", DataType::U16),
        ("ExtraBytes[0]", DataType::U8),
        ("ExtraBytes[1]", DataType::U8),
    ];
    assert_eq!(extra, expected);
    assert_eq!(values(&mesh, "Amplitude")[0], f64::from(get::<i16>(&file.points, 30)) * 0.5 + 10.0);
    assert_eq!(values(&mesh, "pair[1]")[0], f64::from(get::<u16>(&file.points, 34)));
    assert_eq!(values(&mesh, "ExtraBytes[1]")[0], f64::from(file.points[48]));
    assert!(warnings(&mesh).contains("ignored 1 descriptors"));
}

#[test]
fn the_coordinate_system_comes_from_wkt_or_else_from_keys() {
    let read = |vlrs: Vec<Record>, evlrs: Vec<Record>| {
        let mesh = load(&LasFile { vlrs, evlrs, ..LasFile::random(3, 1, 0, 3) }.bytes());
        (mesh.crs().map(|crs| crs.to_string()).unwrap_or_default(), mesh.warnings().len())
    };
    let keys = Record::keys(&[[2048, 4258], [3072, 25832], [4096, 7837]]);
    assert_eq!(read(vec![keys.clone(), Record::wkt("''")], vec![]), ("EPSG:25832+7837".into(), 0));
    assert_eq!(read(vec![keys], vec![Record::wkt(UTM_WKT)]), (UTM_WKT.into(), 0));
    assert_eq!(read(vec![Record::keys(&[[1024, 2], [2048, 4326]])], vec![]), ("EPSG:4326".into(), 0));
    assert_eq!(read(vec![Record::keys(&[[2048, 4269], [3072, 32767]])], vec![]), (String::new(), 1));
    assert_eq!(read(vec![Record::keys(&[[1024, 1], [3076, 9001]])], vec![]), (String::new(), 0));
}

#[test]
fn the_length_decides_between_counts() {
    let file = LasFile { evlrs: vec![Record::wkt(UTM_WKT)], ..LasFile::random(4, 6, 0, 40) };
    let with_counts = |legacy: u32, wide: u64| {
        let mut bytes = file.bytes();
        set(&mut bytes, 107, legacy);
        set(&mut bytes, 247, wide);
        let mesh = load(&bytes);
        (mesh.positions().len(), warnings(&mesh))
    };
    for (legacy, wide) in [(40, 0), (0, 40), (40, 40)] {
        assert_eq!(with_counts(legacy, wide), (40, String::new()));
    }
    for (legacy, wide, count, says) in [
        (u32::MAX, 40, 40, "declares both"),
        (7, 40, 40, "declares both"),
        (40, 1 << 60, 40, "declares both"),
        (0, 0, 40, "declares none"),
        (0, 30, 30, "has room for 40"),
    ] {
        let (found, warnings) = with_counts(legacy, wide);
        assert!(found == count && warnings.contains(says), "{legacy} and {wide}: {found}, {warnings}");
    }
    assert_eq!(warnings(&load(&LasFile::random(0, 3, 0, 0).bytes())), "the file has no vertices");
}

#[test]
fn a_cut_file_gives_both_counts() {
    let file = LasFile { vlrs: vec![Record::wkt(UTM_WKT)], ..LasFile::random(5, 3, 0, 6) };
    let (bytes, start) = (file.bytes(), file.start().len());
    for length in 4..bytes.len() {
        let error = try_load_with(&Options::new().input_format(InputFormat::Las), &bytes[..length]).unwrap_err();
        let message = error.message();
        assert!(message.starts_with("the file is cut"), "{length}: {message}");
        if let Some(found) = length.checked_sub(start).map(|bytes| bytes / 34) {
            assert!(message.ends_with(&format!("declares 6 points, but has {found}")), "{message}");
        }
    }
    let kept = load_skipping(&bytes[..bytes.len() - 1]);
    assert_eq!(positions(&kept), &file.positions()[..5]);
    assert!(warnings(&kept).contains("declares 6 points, but has 5"));
}

#[test]
fn a_bad_header_is_refused_with_its_cause() {
    let changed = |at: usize, new: &[u8]| {
        let mut bytes = LasFile::random(6, 6, 0, 5).bytes();
        bytes[at..at + new.len()].copy_from_slice(new);
        refusal(&bytes)
    };
    for (at, new, says) in [
        (24, &[2, 0][..], "version 2.0"),
        (94, &[9, 0], "only 9 bytes"),
        (96, &[100, 0, 0, 0], "inside the header"),
        (104, &[11], "point format 11"),
        (105, &[29, 0], "needs 30"),
        (105, &[255, 255], "limit of 2048"),
        (139, &[0; 8], "y has the scale 0"),
        (247, &[0, 0, 0, 255], "declares 4278190080 points, but has 5"),
    ] {
        assert!(changed(at, new).contains(says), "{}", changed(at, new));
    }
}

#[test]
fn records_that_are_missing_cost_no_points() {
    let file = LasFile::random(7, 6, 0, 50);
    let mut bytes = file.bytes();
    set(&mut bytes, 100, u32::MAX);
    set(&mut bytes, 227, [500u64, 600]);
    set(&mut bytes, 243, u32::MAX);
    let mesh = load(&bytes);
    assert_eq!(positions(&mesh), file.positions());
    assert_eq!(warnings(&mesh).matches("records, but the file has 0").count(), 2);
}

#[test]
fn options_apply_as_to_any_format() {
    let file = LasFile::random(8, 7, 2, 20_000);
    let bytes = file.bytes();
    let origin = [500_000.0, 5_400_000.0, 0.0];
    let near = try_load_with(&Options::new().origin(Origin::At(origin)).precision(Precision::F32), &bytes).unwrap();
    assert_eq!(
        near.positions().as_f32().unwrap()[9],
        [0, 1, 2].map(|axis| (file.positions()[9][axis] - origin[axis]) as f32)
    );
    let limited = Options::new().memory_limit(100_000).load(Source::bytes(&bytes));
    assert_eq!(limited.unwrap_err().kind(), ErrorKind::Memory);
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("points");
    std::fs::write(&path, &bytes).unwrap();
    for io in [Io::Read, Io::Mmap] {
        assert_eq!(Options::new().io(io).load(&path).unwrap(), load(&bytes));
    }
}

#[test]
fn damage_never_panics() {
    let mut file = LasFile::random(9, 10, 5, 4);
    file.vlrs = vec![Record::descriptors(&[descriptor("a", 5, Some([2.0, 1.0]))]), Record::keys(&[[3072, 25832]])];
    file.evlrs = vec![Record::wkt(UTM_WKT)];
    assert_survives_damage(&file.bytes(), 2000);
}
