//! PTX.

use fastrand::Rng;
use objrush::{InputFormat, Options, Source};

use crate::clouds::{color_bytes, damage, positions, property, read, read_with, refusal, warning_names};

/// The header of a scan that is turned by a quarter about z, doubled in height, and moved by `shift` along x. Its
/// position and axes say something else, and must not be applied.
fn header(rows: usize, shift: f64) -> String {
    format!("1\n{rows}\n7 7 7\n0 0 1\n1 0 0\n0 1 0\n0 1 0 0\n-1 0 0 0\n0 0 2 0\n{shift} 0 0 1\n")
}

fn two_scans() -> String {
    let first = "1 2 3 0.25 255 0 51\n0 0 0 0.5\n0 0 0 0.5 0 0 0\n".repeat(10);
    format!("{}{first}{}-1.5 0 0 0.75", header(30, 100.0), header(1, 0.0))
}

#[test]
fn random_scans_are_posed_and_lose_their_misses() {
    for seed in 0..40 {
        let mut rng = Rng::with_seed(seed);
        let mut text = String::new();
        let (mut points, mut colors, mut intensities, mut scans) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
        for scan in 0..rng.u8(1..5) {
            let (rows, shift, has_colors) = (rng.usize(..400), f64::from(rng.i32(-900_000..900_000)), rng.bool());
            text += &header(rows, shift);
            for _ in 0..rows {
                let is_miss = rng.usize(..5) == 0;
                let [x, y, z] = [(); 3].map(|()| if is_miss { 0.0 } else { f64::from(rng.i32(-99_999..99_999)) / 1e3 });
                let (intensity, [r, g, b]) = (rng.f32(), [(); 3].map(|()| rng.u8(..)));
                text += &format!("{x} {y:.6} {z} {intensity}");
                text += &if has_colors { format!(" {r} {g} {b}\n") } else { "\n".into() };
                if !is_miss {
                    points.push([shift - y, x, 2.0 * z]);
                    colors.push(if has_colors { [r, g, b] } else { [255; 3] });
                    intensities.push(f64::from(intensity));
                    scans.push(f64::from(scan));
                }
            }
        }
        let mesh = read(&text);
        assert_eq!(positions(&mesh), points, "{seed}");
        assert!(
            color_bytes(&mesh) == colors || (mesh.colors().is_empty() && colors.iter().all(|own| *own == [255; 3]))
        );
        assert_eq!([property(&mesh, "intensity"), property(&mesh, "scan")], [intensities, scans], "{seed}");
    }
}

#[test]
fn other_ways_of_saving_read_alike() {
    let text = two_scans();
    let mesh = read(&text);
    assert_eq!((mesh.format(), mesh.positions().len()), (Some(InputFormat::Ptx), 11));
    assert_eq!(positions(&mesh)[9..], [[98.0, 1.0, 6.0], [0.0, -1.5, 0.0]]);
    for other in [
        text.replace('\n', "\r\n"),
        text.replace('\n', "\r"),
        text.replace('\n', " \n\n"),
        text.replace(' ', "\t"),
        text.replace('.', ","),
        format!("\u{FEFF}# by hand\n{text}\n\0\0"),
    ] {
        assert!(read(&other) == mesh, "{other:?}");
    }
}

#[test]
fn a_cut_file_gives_the_counts() {
    let row = "1.5 2.5 3.5 0.5 10 20 3\n";
    let text = header(9, 0.0) + &row.repeat(2);
    for length in 0..row.len() - 1 {
        let error = refusal(text.clone() + &row[..length]);
        assert!(error.message().contains("declares 9 points in scan 0, but has 2"), "{length}: {error}");
    }
    assert!(refusal(format!("{}\n4\n5\n0 0 0\n", two_scans())).message().contains("has 3 of its 10 lines"));
    let joined = text + &two_scans();
    assert_eq!((refusal(&joined).line(), refusal(&joined).related_options()), (Some(1), &["skip_invalid"][..]));
    assert_eq!(read_with(&Options::new().skip_invalid(true), &joined).unwrap().positions().len(), 13);
}

#[test]
fn more_rows_or_fields_than_expected_get_a_warning() {
    let mesh = read(header(1, 0.0) + "1 2 3 0.5 1 2 3 0 0 1\n4 5 6 0.5 1 2 3 0 0 1\n");
    assert_eq!((mesh.positions().len(), warning_names(&mesh)), (2, vec!["surplus-data", "skipped-data"]));
}

#[test]
fn a_bad_line_is_named() {
    for (row, cause) in [("1 2 3 0.5", "has 4 fields"), ("1 2 x 0.5 1 2 3", "`x`"), ("1 2 3 0.5 1 2 256", "`256`")] {
        let text = format!("{}1 2 3 0.5 1 2 3\n{row}\n1 2 3 0.5 1 2 3\n", header(3, 0.0));
        let error = refusal(&text);
        assert!(error.line() == Some(12) && error.message().contains(cause), "{error}");
        assert_eq!(read_with(&Options::new().skip_invalid(true), &text).unwrap().positions().len(), 2);
    }
    let transposed = refusal(header(1, 0.0).replace("0 0 2 0", "0 0 2 5") + "1 2 3 0.5\n");
    assert!(transposed.line() == Some(9) && transposed.message().contains("translation"), "{transposed}");
    let headless = Options::new().input_format(InputFormat::Ptx).load(Source::bytes("1 2 3 0.5\n"));
    assert!(headless.unwrap_err().message().contains("not PTX"));
}

#[test]
fn damage_is_read_alike_in_every_way() {
    let failures = damage(two_scans().as_bytes(), InputFormat::Ptx, |_| {});
    assert!((50..290).contains(&failures), "{failures}");
}
