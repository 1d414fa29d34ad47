use std::io::Write;

use objrush::{Crs, Format, Mesh, Options, Origin, Source, Up};

use crate::{Point, read, true_positions, write};

const LOCAL: &str = "v 1.25 2.5 203\nv 11.25 2.5 203\nv 1.25 12.5 204\nf 1 2 3\n";
const IN_PLACE: &str = "v 512001.25 5412002.5 203\nv 512011.25 5412002.5 203\nv 512001.25 5412012.5 204\nf 1 2 3\n";
const FIRST: Point = [512_001.25, 5_412_002.5, 203.0];
const METADATA: &str = "\u{FEFF}<?xml version=\"1.0\"?>\r\n<ModelMetadata version=\"1\">\r\n<!--<SRS>EPSG:1</SRS>-->\r\n\
                        <SRS>EPSG:32632</SRS>\r\n<SRSOrigin>512000,5412000,0</SRSOrigin>\r\n</ModelMetadata>";
const WKT: &str =
    r#"PROJCS["WGS 84 / UTM zone 32N",GEOGCS["WGS 84",AUTHORITY["EPSG","4326"]],AUTHORITY["EPSG","32632"]]"#;

fn crs(text: &str) -> Crs {
    text.parse().unwrap()
}

fn place(mesh: &Mesh) -> (Point, Option<u32>) {
    (true_positions(mesh)[0], mesh.crs().and_then(Crs::epsg))
}

#[test]
fn systems_are_read_in_their_usual_forms_and_compared_by_their_codes() {
    for text in ["EPSG:32632", " epsg::32632\r\n", "WGS84 UTM 32N", WKT, &WKT.replace(',', ",\n  ")] {
        assert!(
            crs(text).agrees_with(&Crs::from_epsg(32632)) && !crs(text).agrees_with(&Crs::from_epsg(4326)),
            "{text}"
        );
        assert_eq!(crs(text).title(), "WGS 84 / UTM zone 32N (EPSG:32632)");
    }
    let compound = crs(&format!(r#"COMPD_CS["a, b",{WKT},VERT_CS["h",AUTHORITY["EPSG","5773"]]]"#));
    assert!(compound.agrees_with(&crs("EPSG:32632+5773")) && !compound.agrees_with(&crs("EPSG:32632+3855")));
    for text in ["", "32632", "EPSG:", "EPSG:0", "UTM 61N", "ENU:91,0", "somewhere"] {
        assert!(text.parse::<Crs>().is_err(), "{text}");
    }
}

#[test]
fn every_format_with_a_place_for_the_system_keeps_it_and_the_others_warn() {
    let folder = tempfile::tempdir().unwrap();
    let long = format!(r#"PROJCS["own, grid"{}]"#, r#",PARAMETER["false_easting",500000]"#.repeat(100));
    for system in [crs("EPSG:32632"), crs(&long)] {
        let mesh = Options::new().crs(system.clone()).load(Source::bytes(IN_PLACE)).unwrap();
        for format in [
            Format::Dump,
            Format::Ply,
            Format::Obj,
            Format::Glb,
            Format::Gltf,
            Format::Las,
            Format::Stl,
            Format::Obj8,
            Format::Xyz,
        ] {
            let path = folder.path().join(format!("out.{}", format.extension()));
            let warnings = mesh.save(&path, format).unwrap();
            let back = objrush::load(&path).unwrap();
            if matches!(format, Format::Stl | Format::Obj8 | Format::Xyz) {
                assert!(warnings.iter().any(|own| own.message().contains("coordinate system")), "{format}");
            } else {
                assert!(back.crs().unwrap().agrees_with(&system), "{format}");
                assert_eq!(true_positions(&back)[0], FIRST, "{format}");
            }
        }
    }
}

#[test]
fn scaling_or_turning_drops_the_system_and_naming_another_warns() {
    let mesh = read(
        format!(
            "ply\nformat ascii 1.0\ncomment CRS: EPSG:32632\nelement vertex 1\n{}end_header\n1 2 3\n",
            "property float x\nproperty float y\nproperty float z\n"
        )
        .as_bytes(),
    );
    assert_eq!(mesh.crs(), Some(&Crs::from_epsg(32632)));
    for options in [Options::new().scale(2.0), Options::new().to_up(Up::Y)] {
        let reshaped = options.reshape(&mesh).unwrap();
        assert!(reshaped.mesh.crs().is_none() && reshaped.warnings[0].message().contains("coordinate system"));
    }
    let renamed = Options::new().crs(Crs::from_epsg(25832)).reshape(&mesh).unwrap();
    assert_eq!(
        (place(&renamed.mesh), renamed.warnings[0].kind().name()),
        (([1.0, 2.0, 3.0], Some(25832)), "replaced-crs")
    );
    let error = Options::new().merge_meshes([("a", &mesh), ("b", &renamed.mesh)]).unwrap_err().to_string();
    assert!(error.contains("EPSG:32632") && error.contains("EPSG:25832"), "{error}");
}

#[test]
fn each_kind_of_offset_file_places_a_mesh_once() {
    let deliveries: [(&str, &[(&str, &str)]); 4] = [
        ("Data/Tile_1/Tile_1.obj", &[("metadata.xml", METADATA)]),
        (
            "odm_texturing/odm_textured_model_geo.obj",
            &[("odm_georeferencing/coords.txt", "WGS84 UTM 32N\r512000 5412000\r\n1 2 3\n")],
        ),
        (
            "2_densification/3d_mesh/site_mesh.obj",
            &[
                ("1_initial/params/site_offset.xyz", "512000.000 5412000.000 0.000"),
                ("1_initial/params/site_wkt.prj", WKT),
            ],
        ),
        ("b_mesh.obj", &[("b_offset.xyz", "512000 5412000 0\r\n"), ("a_offset.xyz", "1 1 1"), ("b_wkt.prj", WKT)]),
    ];
    for (name, files) in deliveries {
        let folder = tempfile::tempdir().unwrap();
        let paths: Vec<_> = files.iter().map(|(name, text)| write(folder.path(), name, text)).collect();
        for text in [IN_PLACE, LOCAL] {
            let path = write(folder.path(), name, text);
            assert_eq!(place(&objrush::load(&path).unwrap()), (FIRST, Some(32632)), "{name}");
            assert_eq!(Options::new().summarize(&path).unwrap().offset_file(), paths[0].to_str());
            assert_eq!(
                place(&Options::new().origin(Origin::At([512_500.0, 5_412_000.0, 9.0])).load(&path).unwrap()).0,
                FIRST
            );
            // An output lies beside the same offset file.
            for output in ["again.obj", "again.ply", "again.stl"].map(|name| path.with_file_name(format!("b_{name}"))) {
                Options::new().convert(&path, &output, Format::from_path(&output).unwrap()).unwrap();
                assert_eq!(place(&objrush::load(&output).unwrap()).0, FIRST, "{output:?}");
            }
        }
        let ignoring = Options::new().ignore_offset_file(true).load(folder.path().join(name)).unwrap();
        assert_eq!(place(&ignoring), ([1.25, 2.5, 203.0], None));
    }
}

#[test]
fn other_files_of_those_names_are_passed_over_and_a_damaged_one_is_an_error() {
    let folder = tempfile::tempdir().unwrap();
    let path = write(folder.path(), "a/model.obj", LOCAL);
    write(folder.path(), "metadata.xml", "<book/>");
    write(folder.path(), "coords.txt", "1 2\n3 4\n");
    assert_eq!(place(&objrush::load(&path).unwrap()), ([1.25, 2.5, 203.0], None));
    write(folder.path(), "metadata.xml", METADATA.replace("512000,", ""));
    let error = objrush::load(&path).unwrap_err().to_string();
    assert!(error.contains("metadata.xml") && error.contains("three numbers"), "{error}");
    assert!(Options::new().confine_assets(true).load(&path).is_ok());
    write(folder.path(), "metadata.xml", METADATA);
    let elsewhere = write(folder.path(), "a/other.obj", "v 4000000 300000 5\n");
    assert_eq!(place(&objrush::load(&elsewhere).unwrap()), ([4e6, 3e5, 5.0], None));
}

#[test]
fn a_folder_or_a_zip_of_tiles_merges_as_it_was_delivered() {
    let folder = tempfile::tempdir().unwrap();
    let files = [
        ("metadata.xml", METADATA),
        ("Data/A/A.obj", LOCAL),
        ("Data/B/B.obj", IN_PLACE),
        ("notes.txt", "1 2 3"),
        ("Data/._A.obj", "\0"),
    ];
    let mut archive = zip::ZipWriter::new(std::fs::File::create(folder.path().join("site.zip")).unwrap());
    for (name, text) in files {
        write(&folder.path().join("site"), name, text);
        archive.start_file(format!("site/{name}"), zip::write::SimpleFileOptions::default()).unwrap();
        archive.write_all(text.as_bytes()).unwrap();
    }
    archive.finish().unwrap();
    let merge = |input: &str, output: &str| {
        Options::new().merge([&folder.path().join(input)], folder.path().join(output), Format::Dump)
    };
    for input in ["site", "site.zip"] {
        merge(input, "all.rush").unwrap();
        let mesh = objrush::load(folder.path().join("all.rush")).unwrap();
        assert_eq!((place(&mesh), true_positions(&mesh)[3]), ((FIRST, Some(32632)), FIRST));
        assert!(mesh.names(objrush::Label::Object).iter().eq([b"A", b"B"]));
    }
    merge("site", "site/all.rush").unwrap();
    assert!(merge("site", "site/all.rush").unwrap_err().to_string().contains("is one of the meshes"));
    write(folder.path(), "site/Data/A/A.ply", "");
    assert!(merge("site", "all.rush").unwrap_err().to_string().contains("the same tile"));
}
