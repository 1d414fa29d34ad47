//! Writing XYZ and CSV.

use objrush::{Format, InputFormat, Mesh, MeshBuilder, Options, Precision, Source};

/// The text and its warnings.
fn write(mesh: &Mesh, format: Format) -> (String, String) {
    let mut bytes = Vec::new();
    let warnings = Options::new().write(mesh, &mut bytes, format).unwrap();
    (String::from_utf8(bytes).unwrap(), warnings.iter().map(|own| own.message()).collect::<Vec<_>>().join("\n"))
}

fn read(text: &str, precision: Precision) -> Mesh {
    let options = Options::new().input_format(InputFormat::Points).precision(precision).strict(true);
    options.load(Source::bytes(text.as_bytes())).unwrap()
}

fn with_names(names: &[&str]) -> Mesh {
    let mesh = MeshBuilder::new(vec![[1.0, 2.0, 3.0]]).colors(vec![[0.5; 3]]);
    names.iter().fold(mesh, |mesh, name| mesh.position_property(name, vec![7u8])).build().unwrap()
}

#[test]
fn positions_alone_have_a_title_only_in_csv() {
    let mesh = MeshBuilder::new(vec![[0.1, -2.0, 3.5]]).build().unwrap();
    assert_eq!(write(&mesh, Format::Xyz), ("0.1 -2 3.5\n".into(), String::new()));
    assert_eq!(write(&mesh, Format::Csv), ("x,y,z\n0.1,-2,3.5\n".into(), String::new()));
}

#[test]
fn the_origin_is_added_and_losses_are_named() {
    let mesh = MeshBuilder::new(vec![[0.25, 0.0, 0.0]; 3])
        .origin([500_000.0, 5_400_000.0, 0.0])
        .crs("EPSG:25832".parse().unwrap())
        .faces(vec![0, 1, 2], vec![])
        .position_property("id", vec![u64::MAX; 3]);
    let (text, said) = write(&mesh.build().unwrap(), Format::Xyz);
    assert_eq!(text, "# x y z id\n".to_owned() + &"500000.25 5400000 0 18446744073709551615\n".repeat(3));
    assert_eq!(said, "the XYZ leaves out: faces, the coordinate system");
}

#[test]
fn random_clouds_read_back_exactly() {
    for seed in 0..40 {
        let mut random = fastrand::Rng::with_seed(seed);
        let count = if seed == 0 { 25_000 } else { random.usize(1..60) };
        let size = 10f64.powi(random.i32(-9..12));
        let positions: Vec<[f64; 3]> = (0..count).map(|_| [(); 3].map(|()| size * (random.f64() - 0.5))).collect();
        let mesh = MeshBuilder::new_f64(positions)
            .colors((0..count).map(|_| [(); 3].map(|()| random.f32())).collect())
            .alphas((0..count).map(|_| random.f32()).collect())
            .normals((0..count).map(|_| [(); 3].map(|()| random.f32() - 0.5)).collect(), vec![])
            .position_property("gps time", (0..count).map(|_| 3e8 * random.f64()).collect())
            .position_property("angle, \"raw\"", (0..count).map(|_| random.i16(..)).collect())
            .position_property("Höhe", (0..count).map(|_| random.u32(..)).collect())
            .build()
            .unwrap();
        let (text, said) = write(&mesh, [Format::Xyz, Format::Csv][seed as usize % 2]);
        let again = read(&text, Precision::F64);
        assert_eq!((again.positions(), said.as_str()), (mesh.positions(), ""), "seed {seed}");
        assert_eq!((again.colors(), again.alphas(), again.normals()), (mesh.colors(), mesh.alphas(), mesh.normals()));
        let table = |mesh: &Mesh| -> Vec<(String, Vec<Option<f64>>)> {
            mesh.position_properties()
                .map(|own| (own.name.into(), (0..count).map(|row| own.get(row)).collect()))
                .collect()
        };
        assert_eq!(table(&again), table(&mesh));
    }
}

#[test]
fn colours_keep_their_scale_unless_it_could_be_mistaken() {
    for row in ["0,0,0,255,51,0", "0,0,0,65535,51,0", "0,0,0,0.5,1,0"] {
        let text = format!("x,y,z,r,g,b\n{row}\n");
        assert_eq!(write(&read(&text, Precision::F32), Format::Csv).0, text);
    }
    let mesh = read("x,y,z,r,g,b\n0,0,0,200,0,1\n5,5,5,65535,0,0\n", Precision::F32);
    let dark = Options::new().crop([[-1.0; 3], [1.0; 3]]).reshape(&mesh).unwrap().mesh;
    assert_eq!(read(&write(&dark, Format::Csv).0, Precision::F32).colors(), &mesh.colors()[..1]);
}

#[test]
fn a_name_stays_text_in_a_spreadsheet() {
    let mesh = with_names(&["=1+1", "+a", "-b", "@c", "\t=d", "e;=f()", "g,=h()", "i\n=j", "12", "1e5", "TRUE", "nan"]);
    let (text, said) = write(&mesh, Format::Csv);
    let title = r#"x,y,z,r,g,b,'=1+1,'+a,'-b,'@c,'=d,e_=f(),"g,=h()",i_=j,'12,'1e5,'TRUE,'nan"#;
    assert_eq!(text.lines().next(), Some(title));
    assert!(said.ends_with(": 11"), "{said}");
    assert_eq!(read(&text, Precision::F32).position_properties().count(), 12);
}

#[test]
fn no_name_takes_the_place_of_a_position_or_an_opacity() {
    for format in [Format::Xyz, Format::Csv] {
        let mesh = with_names(&["A", "Points:0", "Points:1", "Points:2", "x", "X", "_", "", "1", "2", "3"]);
        let again = read(&write(&mesh, format).0, Precision::F32);
        assert_eq!((again.positions(), again.colors(), again.alphas()), (mesh.positions(), mesh.colors(), &[][..]));
        assert_eq!(again.position_properties().count(), 11);
    }
}
