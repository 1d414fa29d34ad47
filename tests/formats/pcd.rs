//! PCD.

use fastrand::Rng;
use objrush::{ErrorKind, InputFormat, Options};

use crate::clouds::{color_bytes, damage, positions, property, read, read_with, refusal, warning_names};

const ENCODINGS: &[&str] =
    if cfg!(feature = "pcd") { &["ascii", "binary", "binary_compressed"] } else { &["ascii", "binary"] };

struct Point {
    position: [f32; 3],
    color: u32,
    pair: [i16; 2],
    time: f64,
}

/// A fifth of them are misses. Their values repeat, so that they compress.
fn random_points(count: usize, rng: &mut Rng) -> Vec<Point> {
    let point = |_| Point {
        position: if rng.usize(..5) == 0 { [f32::NAN; 3] } else { [rng.f32(), f32::from(rng.u8(..4)), -1.5] },
        color: rng.u32(..) | 0xFF00_0000,
        pair: [rng.i16(..), 7],
        time: f64::from(rng.u8(..)) + 1e9,
    };
    (0..count).map(point).collect()
}

fn write(points: &[Point], encoding: &str) -> Vec<u8> {
    let count = points.len();
    let mut file = format!(
        "# .PCD v0.7\nVERSION 0.7\nFIELDS x y z _ rgb pair time\nSIZE 4 4 4 1 4 2 8\nTYPE F F F U F I F\nCOUNT 1 1 1 3 1 2 1\n\
         WIDTH {count}\nHEIGHT 1\nVIEWPOINT 5 5 5 0 1 0 0\nPOINTS {count}\nDATA {encoding}\n"
    )
    .into_bytes();
    let fields = |point: &Point| {
        let [x, y, z] = point.position.map(|own| own.to_le_bytes().to_vec());
        let pair = point.pair.map(i16::to_le_bytes).concat();
        [x, y, z, vec![9; 3], point.color.to_le_bytes().into(), pair, point.time.to_le_bytes().into()]
    };
    match encoding {
        "ascii" => {
            for Point { position: [x, y, z], color, pair: [a, b], time } in points {
                file.extend(format!("{x} {y} {z} 9 9 9 {color} {a} {b} {time}\n").bytes());
            }
        }
        #[cfg(feature = "pcd")]
        "binary_compressed" => {
            let rows: Vec<_> = points.iter().map(fields).collect();
            let column = |field: usize| rows.iter().flat_map(move |row| row[field].iter().copied());
            let data: Vec<u8> = [0, 1, 2, 4, 5, 6].into_iter().flat_map(column).collect();
            let packed = lzf::compress(&data).unwrap();
            file.extend([packed.len(), data.len()].map(|size| (size as u32).to_le_bytes()).concat());
            file.extend(packed);
        }
        _ => file.extend(points.iter().flat_map(|point| fields(point).concat())),
    }
    file
}

fn assert_reads_back(points: &[Point], encoding: &str) {
    let mesh = read(write(points, encoding));
    let kept = || points.iter().filter(|point| !point.position[0].is_nan());
    let narrowed = positions(&mesh).into_iter().map(|position| position.map(|own| own as f32));
    assert!(narrowed.eq(kept().map(|point| point.position)), "{encoding}");
    assert!(
        color_bytes(&mesh).into_iter().eq(kept().map(|point| [16, 8, 0].map(|shift| (point.color >> shift) as u8)))
    );
    assert!(property(&mesh, "pair_0").into_iter().eq(kept().map(|point| f64::from(point.pair[0]))));
    assert!(property(&mesh, "time").into_iter().eq(kept().map(|point| point.time)));
    assert!(mesh.position_properties().map(|own| own.name).eq(["pair_0", "pair_1", "time"]));
    assert_eq!((mesh.format(), warning_names(&mesh)), (Some(InputFormat::Pcd), vec![]));
}

#[test]
fn random_clouds_read_back_in_each_encoding() {
    for seed in 0..20 {
        let mut rng = Rng::with_seed(seed);
        let points = random_points(rng.usize(20..900), &mut rng);
        ENCODINGS.iter().for_each(|encoding| assert_reads_back(&points, encoding));
    }
}

#[test]
#[cfg(feature = "pcd")]
fn a_block_of_several_megabytes_is_unpacked_in_pieces() {
    assert_reads_back(&random_points(90_000, &mut Rng::with_seed(1)), "binary_compressed");
}

#[test]
fn a_packed_colour_in_text_is_an_integer_or_a_float() {
    let bits = [0x0033_66FF, 0xFF10_2030].map(|bits| format!("1 2 3 {:e}\n", f32::from_bits(bits))).concat();
    let text = format!("FIELDS x y z rgb\nPOINTS 5\nDATA ascii\n{bits}1 2 3 4278190335\n1 2 3 nan\n1 2 3 -16776961\n");
    let mesh = read(text);
    assert_eq!(color_bytes(&mesh), [[0x33, 0x66, 0xFF], [0x10, 0x20, 0x30], [0, 0, 255], [255; 3], [0, 0, 255]]);
    assert_eq!(warning_names(&mesh), ["vertex-colors"]);
}

#[test]
fn headers_of_other_programs_are_read() {
    let mesh = read(
        "\u{FEFF}version .7\r\nfields X Y Z Red Green Blue NormalX NormalY NormalZ Intensity\r\nsize 8 8 8 2 2 2 4 4 4 2\r\n\
         type f f f u u u f f f u\r\n\r\nwidth 1\r\nheight 2\r\ndata ASCII\r\n\
         500000.001 2 3 65535 0 13107 0 0 1 143.000\r\n\r\nnan nan nan 0 0 0 0 0 0 0\r\n",
    );
    assert_eq!((positions(&mesh), color_bytes(&mesh)), (vec![[500_000.001, 2.0, 3.0]], vec![[255, 0, 51]]));
    assert_eq!((mesh.normals(), property(&mesh, "Intensity")), (&[[0.0, 0.0, 1.0]][..], vec![143.0]));
    assert_eq!(positions(&read("COLUMNS x y z\nPOINTS 1\nDATA ascii\n1 2 3")), [[1.0, 2.0, 3.0]]);
}

#[test]
fn zeros_after_binary_rows_are_padding_and_other_bytes_get_a_warning() {
    let file = write(&random_points(20, &mut Rng::with_seed(1)), "binary");
    assert!(read([&file[..], &[0; 3000]].concat()).warnings().is_empty());
    assert_eq!(warning_names(&read([&file[..], b"\0\0x"].concat())), ["surplus-data"]);
}

#[test]
fn a_bad_header_is_refused_at_its_line() {
    for (lines, line, cause) in [
        ("SIZE 4 4\nPOINTS 1\nDATA ascii", 2, "2 values for 3 fields"),
        ("SIZE 4 4 3\nPOINTS 1\nDATA ascii", 2, "no type"),
        ("COUNT 1 1 99999999999\nPOINTS 1\nDATA binary", 2, "limit of 900"),
        ("POINTS -1\nDATA ascii", 2, "whole number"),
        ("POINTS 1\nDATA zip", 3, "`zip`"),
        ("DATA ascii", 2, "no POINTS"),
        ("POINTS=1\nDATA ascii", 3, "`POINTS=1`"),
    ] {
        let error = refusal(format!("# .PCD\nFIELDS x y z\n{lines}\n1 2 3\n"));
        assert!(error.line() == Some(line + 1) && error.message().contains(cause), "{error}");
    }
    assert_eq!(refusal("FIELDS a b\nPOINTS 1\nDATA ascii\n1 2\n").kind(), ErrorKind::Unsupported);
}

#[test]
fn a_cut_file_gives_the_counts() {
    for encoding in ENCODINGS {
        let file = write(&random_points(50, &mut Rng::with_seed(1)), encoding);
        let cut = &file[..file.len() - 20];
        if *encoding == "binary_compressed" {
            assert!(refusal(cut).message().starts_with("the file is cut: it declares"));
            continue;
        }
        assert!(refusal(cut).message().contains("declares 50 points, but has 49"), "{}", refusal(cut));
        assert_eq!(warning_names(&read_with(&Options::new().skip_invalid(true), cut).unwrap()), ["skipped-invalid"]);
    }
}

#[test]
#[cfg(feature = "pcd")]
fn the_sizes_of_a_block_are_checked_against_its_data() {
    let file = |points: u32, size: u32, tokens: &[u8]| {
        let header = format!("FIELDS x y z\nPOINTS {points}\nDATA binary_compressed\n");
        [header.as_bytes(), &(tokens.len() as u32).to_le_bytes(), &size.to_le_bytes(), tokens].concat()
    };
    let twelve_zeros = [0, 0, 0xE0, 2, 0];
    assert_eq!(positions(&read(file(1, 12, &twelve_zeros))), [[0.0; 3]]);
    for (bytes, cause) in [
        (file(300_000_000, 3_600_000_000, &twelve_zeros), "unpack to 12"),
        (file(1, 24, &twelve_zeros), "points take 12"),
        (file(1, 12, &[0, 0, 0xE0, 3, 0]), "more than"),
        (file(1, 12, &[0, 0, 0xE0, 2, 1]), "before their start"),
        (file(1, 12, &twelve_zeros[..4]), "token is cut"),
    ] {
        assert!(refusal(&bytes).message().contains(cause), "{}", refusal(&bytes));
    }
}

#[test]
fn damage_is_read_alike_in_every_way() {
    for encoding in ENCODINGS {
        let failures = damage(&write(&random_points(30, &mut Rng::with_seed(2)), encoding), InputFormat::Pcd, |_| {});
        assert!((20..290).contains(&failures), "{encoding}: {failures}");
    }
}
