use fastrand::Rng;
use objrush::{DataType, ErrorKind, InputFormat, Options, Precision};

use super::{damage, property, read, read_with, refusal};
use crate::support::{kinds, positions};

fn table(seed: u64, rows: usize) -> (String, Vec<[f32; 3]>) {
    let mut rng = Rng::with_seed(seed);
    let points: Vec<[f32; 3]> =
        (0..rows).map(|_| [(); 3].map(|()| (rng.f32() - 0.5) * 10f32.powi(rng.i32(-3..4)))).collect();
    let row = |[x, y, z]: &[f32; 3]| format!("{x} {y} {z} {} 0 255 {}\n", rng.u8(..), rng.f32());
    (format!("X Y Z R G B Quality\n{}", points.iter().map(row).collect::<String>()), points)
}

#[test]
fn a_table_reads_the_same_however_it_was_saved() {
    let (clean, points) = table(1, 1500);
    let expected = read(&clean);
    assert!(
        positions(&expected) == points
            && expected.colors()[7][1..] == [0.0, 1.0]
            && property(&expected, "Quality").len() == 1500
    );
    let each_line = |change: &dyn Fn(&str) -> String| clean.lines().map(|line| change(line) + "\n").collect::<String>();
    let variants = [
        clean.replace(' ', ","),
        clean.replace(' ', ", ").replace('\n', "\r\n"),
        clean.replace(' ', "\t").replace('\n', "\r"),
        clean.replace(' ', ";").replace('.', ","),
        clean.replace('.', ","),
        format!("\u{FEFF}sep=;\nSurvey 2024 01 15;;;;;;\n;;;;;;\n{};;;;;;\n\n", clean.replace(' ', ";")),
        format!(
            "# scanner 3\n//{}",
            clean.replace("X Y Z", "easting Northing HEIGHT").replace("R G B", "red green blue")
        ),
        clean.replace(' ', ",").replace("X,Y,Z", "x (m),y (m),z (m)"),
        each_line(&|line| format!("\"{}\"", line.replace(' ', "\",\""))),
        each_line(&|line| format!(";{};;", line.replace(' ', ";"))),
        each_line(&|line| line.split(' ').map(|field| format!("{field:>20}")).collect()),
        each_line(&|line| format!("{line} \n")),
    ];
    for variant in variants {
        let mesh = read(&variant);
        assert!(mesh == expected && mesh.warnings().is_empty(), "{:?}: {:?}", &variant[..200], mesh.warnings());
    }
}

#[test]
fn damaged_files_give_the_same_result_everywhere() {
    let (clean, _) = table(2, 40);
    for (seed, text) in
        (0..).zip([clean.replace(' ', ","), clean.replace(' ', "\t"), clean.replace(' ', ";").replace('.', ","), clean])
    {
        assert!((30..290).contains(&damage(text.as_bytes(), InputFormat::Points, seed)));
    }
}

#[test]
fn unnamed_columns_are_guessed_or_called_ambiguous() {
    assert_eq!(property(&read("1 2 3 0.5\n"), "intensity"), [0.5]);
    assert_eq!(read("1 2 3 0 0 1\n").normals(), [[0.0, 0.0, 1.0]]);
    assert_eq!(read("1 2 3 0 0 255\n").colors(), [[0.0, 0.0, 1.0]]);
    let mesh = read("1 2 3 0 0.5 255\n");
    assert_eq!((property(&mesh, "column5"), mesh.warnings()[0].related_options()), (vec![0.5], &["columns"][..]));
    let options = Options::new().columns(["_", "z", "x", "y", "time"]).precision(Precision::F64);
    let named = read_with(&options, "9 1 2 3 0.1\n").unwrap();
    assert_eq!((named.positions().get(0), property(&named, "time")), (Some([2.0, 3.0, 1.0]), vec![0.1]));
    assert_eq!(named.position_properties().map(|own| own.data_type).collect::<Vec<_>>(), [DataType::F64]);
    assert_eq!(read_with(&options, "1 2 3\n").unwrap_err().kind(), ErrorKind::Invalid);
}

#[test]
fn words_and_gaps_never_shift_a_column() {
    let mesh = read("name,x,y,z,code\nP1,1,2,3,\nP2,4,5,6,7\nTotal,,,,\n");
    assert_eq!(
        (positions(&mesh), format!("{:?}", property(&mesh, "code"))),
        (&[[1.0, 2.0, 3.0], [4.0, 5.0, 6.0]][..], "[NaN, 7.0]".into())
    );
    assert_eq!(kinds(mesh.warnings()), [("skipped-data", 2, Some(2))]);
    let rows = "1;2;3;4\n".repeat(5);
    for (bad, line) in [
        (format!("1;x;3;4\n{rows}"), 1),
        (format!("{rows}1;;3;4\n"), 6),
        (format!("1;2\n{rows}"), 1),
        (format!("x;y;z;i\n#DIV/0!;2;3;4\n{rows}"), 2),
        (format!("{rows}#N/A;2;3;4\n{rows}"), 6),
        (format!("{rows}1;2;3;4;5\n"), 6),
    ] {
        assert_eq!(refusal(&bad).line(), Some(line), "{bad}");
    }
    assert!(refusal("1,234.5;2;3;4\n".repeat(5)).message().contains("1,234.5"));
    assert!(refusal("\"1,234\",2,3\n".repeat(5)).message().contains("ambiguous"));
}

#[test]
fn each_scan_is_held_to_its_count() {
    assert!(refusal("2\n1 2 3\n4 5 6\n3\n1 2 3\n").message().contains("declares 3 points, but has 1"));
    assert_eq!(kinds(read("1\n1 2 3\n4 5 6\n").warnings()), [("surplus-data", 1, Some(1))]);
}
