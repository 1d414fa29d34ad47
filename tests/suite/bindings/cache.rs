use std::fs::{self, File};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use objrush::obj8::Pose;
use objrush::{Attribute, Cached, ErrorKind, Format, Io, Options, Origin, Precision, Source, Stage};

use crate::support::{Folder, TRIANGLE, positions, repository};

const QUAD: &str = "mtllib a.mtl\nv 0 0 0\nv 1 0 0\nv 1 1 0\nv 0 1 0\nvt 0 0\nvt 1 1\nodd\nusemtl m\nf 1/1 2/1 3/1 4/1\nf 1/2 2/2 3/2\n";

/// Loads `a.obj` through `a.cache`, and asserts that the result is that of a plain load.
fn load(options: &Options, folder: &Folder) -> Cached {
    let cached = options.load_cached(folder.path("a.obj"), folder.path("a.cache")).unwrap();
    let mesh = options.load(folder.path("a.obj")).unwrap();
    let buffers = mesh.render_buffers().unwrap();
    assert_eq!((&cached.mesh, cached.mesh.warnings(), cached.mesh.format()), (&mesh, mesh.warnings(), mesh.format()));
    let arrays = |own: &objrush::RenderBuffers| {
        [
            own.positions().as_flattened(),
            own.texcoords().as_flattened(),
            own.normals().as_flattened(),
            own.colors().as_flattened(),
            own.alphas(),
        ]
        .map(<[f32]>::to_vec)
    };
    assert_eq!(arrays(&cached.buffers), arrays(&buffers));
    assert_eq!(
        (cached.buffers.indices(), cached.buffers.material_ranges()),
        (buffers.indices(), buffers.material_ranges())
    );
    assert_eq!(cached.buffers.origin(), buffers.origin());
    assert!(cached.buffers.source_positions().eq(buffers.source_positions()));
    cached
}

fn assert_rebuilt(options: &Options, folder: &Folder) {
    assert_eq!([(); 2].map(|()| load(options, folder).is_hit), [false, true], "{options:?}");
}

fn with_quad() -> Folder {
    let folder = Folder::new();
    folder.write("a.obj", QUAD);
    folder
}

#[test]
fn a_hit_parses_nothing_and_finds_the_textures() {
    let folder = with_quad();
    folder.write("a.mtl", "newmtl m\nmap_Kd wood.png\n");
    let texture = folder.write("wood.png", "");
    fs::create_dir(folder.path("elsewhere")).unwrap();
    let reports = Arc::new(AtomicUsize::new(0));
    let counter = reports.clone();
    let options =
        Options::new().on_progress(move |own| _ = counter.fetch_add((own.stage != Stage::Writing).into(), Relaxed));
    let load = || options.load_cached(folder.path("a.obj"), folder.path("elsewhere/a.cache")).unwrap();
    assert!(!load().is_hit && reports.swap(0, Relaxed) > 0);
    let Cached { mesh, is_hit, .. } = load();
    assert!(is_hit && reports.load(Relaxed) == 0);
    let material = &mesh.materials()[0];
    assert_eq!(mesh.find_texture(material, material.map("map_Kd").unwrap()), Some(texture));
    assert_eq!(objrush::load(folder.path("elsewhere/a.cache")).unwrap(), mesh);
}

#[test]
fn a_changed_source_is_noticed_at_once() {
    let folder = Folder::new();
    for digit in 0..5 {
        folder.write("a.obj", format!("v {digit} 0 0\n"));
        assert_rebuilt(&Options::new(), &folder);
    }
    if cfg!(unix) {
        let modified = fs::metadata(folder.path("a.obj")).unwrap().modified().unwrap();
        File::options().write(true).open(folder.write("a.obj", "v 9 0 0\n")).unwrap().set_modified(modified).unwrap();
        assert_rebuilt(&Options::new(), &folder);
    }
}

#[test]
fn a_library_that_appears_changes_or_goes_is_noticed() {
    let folder = with_quad();
    assert_rebuilt(&Options::new(), &folder);
    for shine in [1, 2] {
        folder.write("a.mtl", format!("newmtl m\nNs {shine}\n"));
        assert_rebuilt(&Options::new(), &folder);
    }
    fs::remove_file(folder.path("a.mtl")).unwrap();
    assert_rebuilt(&Options::new(), &folder);
    for shine in [3, 4] {
        assert_rebuilt(&Options::new().asset("a.mtl", format!("newmtl m\nNs {shine}\n")), &folder);
    }
}

#[test]
fn only_options_that_change_the_result_count() {
    let folder = with_quad();
    let plain = Options::new;
    let changes = [
        plain().precision(Precision::F64),
        plain().origin(Origin::At([1.0, 0.0, 0.0])),
        plain().origin(Origin::At([2.0, 0.0, 0.0])),
        plain().without(Attribute::Texcoords),
        plain().load_materials(false),
        plain().pose(Pose::new().lod(1)),
        plain(),
    ];
    changes.iter().for_each(|options| assert_rebuilt(options, &folder));
    assert!(load(&plain().threads(1).chunk_size(9).io(Io::Read), &folder).is_hit);
    let strict = plain().strict(true).load_cached(folder.path("a.obj"), folder.path("a.cache"));
    assert_eq!(strict.unwrap_err().kind(), ErrorKind::Strict);
}

#[test]
fn a_cut_or_half_written_cache_is_rebuilt() {
    let folder = with_quad();
    load(&Options::new(), &folder);
    let whole = folder.read("a.cache");
    for length in (0..12).chain((12..whole.len()).step_by(397)).chain([whole.len() - 1]) {
        folder.write("a.cache", &whole[..length]);
        assert_rebuilt(&Options::new(), &folder);
        // As a copy leaves it that reserves the room first.
        if length > 8 {
            folder.write("a.cache", [&whole[..length], &vec![0; whole.len() - length]].concat());
            assert_rebuilt(&Options::new(), &folder);
        }
    }
}

#[test]
fn loads_that_share_a_cache_each_get_their_own_mesh() {
    let folder = Folder::new();
    std::thread::scope(|scope| {
        for digit in 0..4u8 {
            let cache = folder.path("a.cache");
            let text = format!("v {digit} 0 0\n").repeat(20_000);
            scope.spawn(move || {
                for _ in 0..10 {
                    let cached = Options::new().load_cached(Source::bytes(&text), &cache).unwrap();
                    assert_eq!(positions(&cached.mesh), [[digit.into(), 0.0, 0.0]; 20_000]);
                    cached.mesh.verify().unwrap();
                }
            });
        }
    });
    assert_eq!(folder.names(), ["a.cache"]);
}

#[test]
fn a_file_that_is_no_cache_is_kept() {
    let folder = with_quad();
    folder.write("notes.txt", "hello");
    folder.write("empty.stl", [0; 84]);
    Options::new().convert(folder.path("a.obj"), folder.path("only-copy.rush"), Format::Dump).unwrap();
    for name in ["a.obj", "notes.txt", "empty.stl", "only-copy.rush"] {
        let before = folder.read(name);
        let error = Options::new().load_cached(folder.path("a.obj"), folder.path(name)).unwrap_err();
        assert!(error.message().contains("not a cache") && folder.read(name) == before, "{error}");
    }
}

#[test]
fn what_cannot_be_cached_says_so() {
    let folder = with_quad();
    let cached = Options::new().load_cached(folder.path("a.obj"), folder.path("no/such/folder")).unwrap();
    assert_eq!((cached.buffers.indices().len(), cached.store_error.unwrap().kind()), (9, ErrorKind::Io));
    let error = Options::new().load_cached(Source::reader(TRIANGLE.as_bytes()), folder.path("a.cache")).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Invalid);
}

#[test]
fn buffers_that_share_the_mesh_s_arrays_are_stored_once() {
    let folder = Folder::new();
    folder.write("a.obj", format!("{TRIANGLE}f -3 -2 -1\n").repeat(10_000));
    assert_rebuilt(&Options::new(), &folder);
    assert!(folder.read("a.cache").len() < 10_000 * (36 + 12) + 4096);
}

#[test]
fn a_hit_converts_like_a_miss() {
    let lone_material = format!("mtllib a.mtl\n{TRIANGLE}vt 0 0\nf 1/1 2/1 3/1\n").into_bytes();
    for text in [lone_material, fs::read(repository("samples/door.obj")).unwrap()] {
        let folder = Folder::new();
        folder.write("a.obj", text);
        folder.write("a.mtl", "newmtl m\nmap_Kd wood.png\n");
        folder.write("wood.png", fs::read(repository("docs/preview.png")).unwrap());
        let [miss, hit] = [false, true].map(|is_hit| {
            let cached = load(&Options::new(), &folder);
            assert_eq!(cached.is_hit, is_hit);
            cached.mesh.save(folder.path("a.glb"), Format::Glb).unwrap();
            folder.read("a.glb")
        });
        assert!(miss == hit);
    }
}

#[test]
fn a_hit_has_the_origin_of_the_buffers() {
    let folder = Folder::new();
    folder.write("a.obj", "v 612345.671 5432109.013 0\nv 612346 5432109 0\nv 612345 5432110 0\nf 1 2 3\n");
    let options = Options::new().precision(Precision::F64);
    assert_rebuilt(&options, &folder);
    assert!(load(&options, &folder).buffers.origin().is_some());
}
