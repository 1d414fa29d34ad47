use fastrand::Rng;
use objrush::{DataType, ErrorKind, InputFormat, Mesh, Options, Precision, Source};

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
    assert!(refusal("12,34.5;2;3;4\n".repeat(5)).message().contains("12,34.5"));
    assert!(refusal("\"1,234\",2,3\n".repeat(5)).message().contains("ambiguous"));
}

#[test]
fn each_scan_is_held_to_its_count() {
    assert!(refusal("2\n1 2 3\n4 5 6\n3\n1 2 3\n").message().contains("declares 3 points, but has 1"));
    assert_eq!(kinds(read("1\n1 2 3\n4 5 6\n").warnings()), [("surplus-data", 1, Some(1))]);
}

fn first_position(mesh: &Mesh) -> [f64; 3] {
    mesh.positions().get(0).unwrap()
}

fn property_names(mesh: &Mesh) -> Vec<&str> {
    mesh.position_properties().map(|own| own.name).collect()
}

#[test]
fn the_titles_of_other_programs_are_known() {
    for (title, row, others) in [
        ("//X;Y;Z;Rf;Gf;Bf;Nx;Ny;Nz;Scalar field\n1", "1;2;3;1;0.2;0;0;0;1;7", "Scalar field"),
        ("//X Y Z R G B Scalar field Nx Ny Nz", "1 2 3 255 51 0 7 0 0 1", "Scalar field"),
        (r#""X","Y","Z","Id","Red","Green","Blue","NormalX","NormalY","NormalZ""#, "1,2,3,7,65535,13107,0,0,0,1", "Id"),
        ("p,RGB:0,RGB:1,RGB:2,Normals:0,Normals:1,Normals:2,Points:0,Points:1,Points:2", "7,255,51,0,0,0,1,1,2,3", "p"),
    ] {
        let mesh = read(format!("{title}\n{row}\n"));
        assert_eq!(
            (first_position(&mesh), mesh.colors(), mesh.normals(), property(&mesh, others)),
            ([1.0, 2.0, 3.0], &[[1.0, 0.2, 0.0]][..], &[[0.0, 0.0, 1.0]][..], vec![7.0]),
            "{title}"
        );
    }
    for (title, row, others) in [
        ("# frame num: 0\n# TIMESTAMP (ns), X1 (m), Y1 (m), Z1 (m)", "7,1,2,3", &["TIMESTAMP (ns)"][..]),
        ("Time,Latitude,Longitude,Altitude", "7,2,1,3", &["Time"]),
        ("Point ID X (m) Y (m) Z (m)", "7 1 2 3", &["Point ID"]),
        ("x coord y coord z coord scalar", "1 2 3 7", &["scalar"]),
        ("Point ID X Y Z Return number Scan angle", "7 1 2 3 8 9", &["Point ID", "Return number", "Scan angle"]),
        ("X Y Z Return Number Scan Angle", "1 2 3 8 9", &["column4", "column5"]),
    ] {
        let mesh = read(format!("{title}\n{row}\n"));
        assert_eq!((first_position(&mesh), &property_names(&mesh)[..]), ([1.0, 2.0, 3.0], others), "{title}");
    }
}

#[test]
fn times_and_ids_keep_their_digits() {
    let mesh = read("x,y,z,GpsTime,id\n1,2,3,300000000.25,16777217\n");
    assert_eq!((property(&mesh, "GpsTime"), property(&mesh, "id")), (vec![300000000.25], vec![16777217.0]));
}

#[test]
fn untitled_columns_get_a_meaning_that_is_plain_or_that_the_extension_gives() {
    let rows = |rest: [&str; 3]| rest.map(|rest| format!("1.5 2.5 3.5 {rest}\n")).concat();
    for (rest, has_normals, others) in [
        (["1 0.2 0", "0.5 0.5 0.5", "0 0 0"], false, &[][..]),
        (["65535 13107 0", "300 300 300", "0 0 0"], false, &[]),
        (["255 51 0 255", "9 9 9 255", "0 0 0 255"], false, &[]),
        (["-0.4 255 51 0", "0.1 9 9 9", "0 0 0 0"], false, &["intensity"]),
        (["0 0 1 255 51 0", "0.6 -0.8 0 9 9 9", "0 0 0 0 0 0"], true, &[]),
        (["255 51 0 0.5 0 0 1", "9 9 9 0.7 0.6 -0.8 0", "0 0 0 0 1 0 0"], true, &["intensity"]),
    ] {
        let mesh = read(rows(rest));
        assert_eq!(
            (mesh.colors()[0], !mesh.normals().is_empty(), &property_names(&mesh)[..], mesh.warnings()),
            ([1.0, 0.2, 0.0], has_normals, others, &[][..]),
            "{rest:?}"
        );
    }
    let named = |name: &str, rest: &str| objrush::load(Source::bytes(&rows([rest; 3])).named(name)).unwrap();
    assert_eq!(named("a.XYZRGB", "1 0 0").colors()[0], [1.0, 0.0, 0.0]);
    assert_eq!(named("a.xyzn", "0 0 2").normals()[0], [0.0, 0.0, 2.0]);
    assert_eq!(named("a.pts", "9 255 51 0").colors()[0], [1.0, 0.2, 0.0]);
    assert_eq!(kinds(named("a.xyz", "9 255 51 0").warnings()), [("unnamed-columns", 1, Some(1))]);
}

#[test]
fn thousands_separators_are_read_where_they_have_one_meaning() {
    for text in [
        "1,234.5;2,000;0.25\n",
        "\"1,234.5\",\"2,000\",0.25\n",
        "1.234,5;2.000;0,25\n",
        "\"1.234,5\",\"2.000\",\"0,25\"\n",
        "1 234,5\t2 000\t0,25\n",
        "1\u{202F}234,5;2\u{A0}000;0,25\n",
        "1'234.5 2'000 0.25\n",
    ] {
        let mesh = read(text.repeat(40));
        assert_eq!(positions(&mesh), [[1234.5, 2000.0, 0.25]; 40], "{text}");
    }
    assert_eq!(positions(&read("0,5;1,5;2,5\n2.000;3;4\n".repeat(40)))[79], [2000.0, 3.0, 4.0]);
    assert_eq!(positions(&read("1,250;2,500;3,750\n")), [[1.25, 2.5, 3.75]]);
    for text in ["1,250;20;3\n999;20;3\n".into(), "0,5;1,5;2,5\n".repeat(1200) + "1.250;2;3\n"] {
        assert!(refusal(text).message().contains("ambiguous"));
    }
}

#[test]
fn a_position_in_doubt_is_refused_with_names_that_work() {
    for (text, names) in [
        ("1,10.5,20.5,5.5\n2,11.5,21.5,5.5\n3,12.5,20.5,6.5\n", "column1,x,y,z"),
        ("907 10.5 20.5 5.5 255 0 0\n31 11.5 21.5 5.5 9 9 9\n", "column1,x,y,z,r,g,b"),
        ("0 0 10.5 20.5 5.5\n0 1 11.5 21.5 5.5\n", "column1,column2,x,y,z"),
        ("1700000000.5 10.5 20.5 5.5\n", "column1,x,y,z"),
        ("lat,lon,depth\n20.5,10.5,5.5\n", "y,x,z"),
        ("u,v,w,$(date)\n10.5,20.5,5.5,1\n", "x,y,z,column4"),
    ] {
        let error = refusal(text);
        assert!(error.help().unwrap().contains(&format!("--columns {names} ")), "{error}");
        let mesh = read_with(&Options::new().columns(names.split(',')), text).unwrap();
        assert_eq!(first_position(&mesh), [10.5, 20.5, 5.5]);
    }
    for text in ["P1,5000.5,4000.5,7\nP2,5001.5,4000.5,7\n", "x,y,z\n1,234.5,2,345.5,7\n"] {
        assert_eq!(refusal(text).related_options(), ["columns"], "{text}");
    }
    let grid: String = (0..30).map(|row| format!("{} {} 0.5 9\n", row % 10, row / 10)).collect();
    assert_eq!(first_position(&read(grid)), [0.0, 0.0, 0.5]);
}
