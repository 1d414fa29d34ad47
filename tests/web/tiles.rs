use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, LazyLock};

use image::RgbImage;
use objrush::{ErrorKind, Format, Mesh, MeshBuilder, Options, Source, Stage, Up};
use serde_json::Value;

use crate::scan::{SIDE, color_errors, png, scan};
use crate::{Point, read, true_positions, write};

struct Tile {
    json: Value,
    mesh: Mesh,
    /// In the tileset's frame, which is z up.
    positions: Vec<Point>,
    children: Vec<Tile>,
}

impl Tile {
    fn read(json: &Value, folder: &Path) -> Self {
        let path = folder.join(json["content"]["uri"].as_str().unwrap());
        let bytes = std::fs::read(&path).unwrap();
        if path.extension().unwrap() == "json" {
            return Self::read(&serde_json::from_slice::<Value>(&bytes).unwrap()["root"], path.parent().unwrap());
        }
        assert!(bytes.len() <= 4_000_000);
        let mesh = read(&bytes);
        let positions = true_positions(&mesh).into_iter().map(|[x, y, z]| [x, -z, y]).collect();
        let children =
            json["children"].as_array().into_iter().flatten().map(|child| Self::read(child, folder)).collect();
        Self { json: json.clone(), mesh, positions, children }
    }

    fn all(&self) -> Vec<&Self> {
        [self].into_iter().chain(self.children.iter().flat_map(Self::all)).collect()
    }

    fn leaves(&self) -> Vec<&Self> {
        self.all().into_iter().filter(|tile| tile.children.is_empty()).collect()
    }

    fn error(&self) -> f64 {
        self.json["geometricError"].as_f64().unwrap()
    }

    /// Where the root's transform puts a point.
    fn placed(&self, point: Point) -> Point {
        let Ok(matrix) = serde_json::from_value::<[f64; 16]>(self.json["transform"].clone()) else { return point };
        [0, 1, 2]
            .map(|row| matrix[12 + row] + (0..3).map(|column| matrix[4 * column + row] * point[column]).sum::<f64>())
    }

    fn assert_nested(&self) {
        let volume: [f64; 12] = serde_json::from_value(self.json["boundingVolume"]["box"].clone()).unwrap();
        let holds = |point: &Point| (0..3).all(|axis| (point[axis] - volume[axis]).abs() <= volume[3 + 4 * axis]);
        assert!(self.all().iter().all(|tile| tile.positions.iter().all(holds)));
        assert_eq!(self.error() == 0.0, self.children.is_empty());
        for child in &self.children {
            assert!(child.error() < self.error());
            child.assert_nested();
        }
    }
}

fn tiled(options: &Options, mesh: &Mesh) -> (Tile, BTreeMap<PathBuf, Vec<u8>>) {
    let folder = tempfile::tempdir().unwrap();
    let site = folder.path().join("site");
    options.save(mesh, &site, Format::Tiles3d).unwrap();
    let files = walkdir::WalkDir::new(&site).into_iter().map(Result::unwrap).filter(|own| own.file_type().is_file());
    let files: BTreeMap<_, _> = files
        .map(|own| (own.path().strip_prefix(&site).unwrap().to_owned(), std::fs::read(own.path()).unwrap()))
        .collect();
    let json: Value = serde_json::from_slice(&files[Path::new("tileset.json")]).unwrap();
    assert_eq!((&json["asset"]["version"], &json["root"]["refine"]), (&"1.1".into(), &"REPLACE".into()));
    let root = Tile::read(&json["root"], &site);
    root.assert_nested();
    (root, files)
}

/// Large enough for three levels.
static SCAN: LazyLock<Mesh> = LazyLock::new(|| scan(66, 2));

/// The edges that only one triangle of these tiles has, and that are not on the scan's outline.
fn cracks(tiles: &[&Tile]) -> usize {
    let mut uses = HashMap::<[[u64; 3]; 2], i32>::new();
    for tile in tiles {
        for triangle in tile.mesh.faces().position_indices().chunks(3) {
            for edge in 0..3 {
                let ends = [edge, (edge + 1) % 3].map(|end| tile.positions[triangle[end] as usize]);
                if ends.iter().any(|end| end[..2].iter().all(|&own| own > 3.0 && own < SIDE - 3.0)) {
                    let [start, end] = ends.map(|own| own.map(|coordinate| (coordinate + 0.0).to_bits()));
                    *uses.entry([start.min(end), start.max(end)]).or_default() += start.cmp(&end) as i32;
                }
            }
        }
    }
    uses.into_values().filter(|&count| count != 0).count()
}

#[test]
fn a_scans_leaves_hold_it_all_and_no_two_levels_leave_a_crack() {
    for options in [Options::new().up(Up::Z), Options::new().up(Up::Z).compress(true)] {
        let (root, _) = tiled(&options, &SCAN);
        assert_eq!(root.leaves().iter().map(|leaf| leaf.mesh.faces().len()).sum::<usize>(), SCAN.faces().len());
        assert!(root.mesh.faces().len() < SCAN.faces().len() / 3);
        assert!(root.children.iter().any(|child| !child.children.is_empty()));
        assert!(cracks(&[&root.children[0]]) > 0);
        for refined in 0..root.children.len() {
            let mut shown = root.children[refined].leaves();
            shown.extend(root.children.iter().enumerate().filter(|&(index, _)| index != refined).map(|(_, own)| own));
            assert_eq!(cracks(&shown), 0);
        }
        for tile in root.all() {
            let (mean, largest) = color_errors(&tile.mesh, |[x, _, z]| [x, -z]);
            assert!(mean < 2.0 && largest < 30, "{mean} {largest}");
        }
    }
}

#[test]
fn the_bytes_do_not_depend_on_the_threads() {
    let mesh = scan(34, 2);
    assert!(tiled(&Options::new().threads(1), &mesh).1 == tiled(&Options::new().threads(3), &mesh).1);
}

#[test]
fn a_cloud_is_thinned_upwards_and_its_leaves_hold_every_point() {
    let count = 150_000;
    let positions: Vec<[f32; 3]> =
        (0..count).map(|at| [(at % 500) as f32, (at / 500) as f32, (at % 7) as f32]).collect();
    let colors = positions.iter().map(|own| [own[0] / 500.0, 0.5, 1.0]).collect();
    let (root, _) =
        tiled(&Options::new().up(Up::Z), &MeshBuilder::new(positions.clone()).colors(colors).build().unwrap());
    assert!((10_000..count / 2).contains(&root.positions.len()));
    let mut found: Vec<[u32; 3]> = root
        .leaves()
        .iter()
        .flat_map(|leaf| &leaf.positions)
        .map(|&own| root.placed(own).map(|own| own as u32))
        .collect();
    found.sort_by_key(|&[x, y, _]| (y, x));
    assert!(found.into_iter().eq(positions.iter().map(|own| own.map(|own| own as u32))));
    assert!(
        root.positions
            .iter()
            .zip(root.mesh.colors())
            .all(|(own, color)| (own[0] / 500.0 - f64::from(color[0])).abs() < 0.004)
    );
}

#[test]
fn few_triangles_with_many_texels_are_shared_among_tiles_at_full_detail() {
    let mut random = fastrand::Rng::with_seed(3);
    let image = RgbImage::from_fn(1600, 1600, |_, _| [random.u8(..), 128, 128].into());
    let mut text = String::from("mtllib m.mtl\nusemtl a\n");
    for at in 0..25 {
        text += &format!("v {0} {1} 0\nvt {0} {1}\n", f64::from(at % 5) / 4.0, f64::from(at / 5) / 4.0);
    }
    for first in (1..20).filter(|first| first % 5 != 0) {
        text += &format!("f {0}/{0} {1}/{1} {2}/{2} {3}/{3}\n", first, first + 1, first + 6, first + 5);
    }
    let options = Options::new().asset("m.mtl", "newmtl a\nmap_Kd a.png\n").asset("a.png", png(&image));
    let mesh = options.load(Source::bytes(&text)).unwrap();
    let (root, _) = tiled(&Options::new().up(Up::Z).texture_format(objrush::TextureFormat::Png), &mesh);
    assert!(root.leaves().len() > 1);
    let samples = root.leaves().into_iter().flat_map(|leaf| crate::shown(&leaf.mesh, "map_Kd")).step_by(4);
    assert!(
        samples
            .into_iter()
            .all(|([x, _, z], color)| color[..3] == image[((1600.0 * x) as u32, (1600.0 * (1.0 + z)) as u32)].0)
    );
}

fn triangle_at([x, y, z]: Point) -> Mesh {
    MeshBuilder::new_f64(vec![[x, y, z], [x + 900.0, y, z], [x, y + 900.0, z]])
        .faces(vec![0, 1, 2], Vec::new())
        .build()
        .unwrap()
}

#[test]
fn a_coordinate_system_puts_it_on_the_globe_and_none_leaves_it_where_it_is() {
    let assert_has = |root: &Tile, place: Point| {
        let is_there = |&own: &Point| root.placed(own).iter().zip(place).all(|(own, place)| (own - place).abs() < 1e-3);
        assert!(root.positions.iter().any(is_there), "{:?}", root.placed(root.positions[0]));
    };
    // The zone's false origin is on the equator, at 9° east.
    let radius = 6_378_137.0 + 250.0;
    let on_globe = [radius * 9f64.to_radians().cos(), radius * 9f64.to_radians().sin(), 0.0];
    let options = Options::new().crs("EPSG:32632".parse().unwrap()).height_offset(50.0);
    assert_has(&tiled(&options, &triangle_at([500_000.0, 0.0, 200.0])).0, on_globe);
    assert_has(&tiled(&Options::new().crs("ENU:0,9".parse().unwrap()), &triangle_at([0.0, 0.0, 250.0])).0, on_globe);

    let survey = triangle_at([512_345.678, 5_412_678.901, 200.0]);
    assert_has(&tiled(&Options::new(), &survey).0, [512_345.678, 5_412_678.901, 200.0]);
    let folder = tempfile::tempdir().unwrap();
    let warnings = survey.save(folder.path().join("local"), Format::Tiles3d).unwrap();
    assert_eq!(warnings[0].kind().name(), "missing-crs");
    let error =
        Options::new().crs("EPSG:4326".parse().unwrap()).save(&survey, folder.path().join("wrong"), Format::Tiles3d);
    assert!(error.unwrap_err().to_string().contains("not on the globe"));
}

#[test]
fn only_a_tileset_is_replaced_and_a_failure_leaves_it_as_it_was() {
    let folder = tempfile::tempdir().unwrap();
    let site = folder.path().join("site");
    let main = || std::fs::read(site.join("tileset.json")).unwrap();
    triangle_at([0.0; 3]).save(&site, Format::Tiles3d).unwrap();
    let first = main();
    triangle_at([1.0; 3]).save(&site, Format::Tiles3d).unwrap();
    let second = main();
    assert_ne!(first, second);

    let flag = Arc::new(AtomicBool::new(false));
    let options = Options::new()
        .cancel_flag(flag.clone())
        .on_progress(move |own| flag.store(flag.load(Relaxed) || own.stage == Stage::Writing, Relaxed));
    assert_eq!(options.save(&triangle_at([2.0; 3]), &site, Format::Tiles3d).unwrap_err().kind(), ErrorKind::Cancelled);
    assert!(read(b"v 0 0 0\nv 1 1 1\nl 1 2").save(&site, Format::Tiles3d).is_err());

    let own = write(&site, "tiles/mine.glb", "a file of the user's");
    assert!(triangle_at([3.0; 3]).save(&site, Format::Tiles3d).unwrap_err().to_string().contains("not replaced"));
    assert!(own.exists() && main() == second);
    assert_eq!(folder.path().read_dir().unwrap().count(), 1);
}

#[test]
fn no_tile_passes_the_largest_texture_and_a_tileset_is_not_merged() {
    let folder = tempfile::tempdir().unwrap();
    let site = folder.path().join("site");
    Options::new().max_texture(64).save(&scan(8, 8), &site, Format::Tiles3d).unwrap();
    for file in std::fs::read_dir(site.join("tiles")).unwrap() {
        let images = crate::images(&objrush::load(file.unwrap().path()).unwrap(), "map_Kd");
        assert!(images.iter().all(|image| image.as_ref().is_some_and(|own| own.width().max(own.height()) <= 64)));
    }
    let error = Options::new().merge([&site], folder.path().join("all.ply"), Format::Ply).unwrap_err();
    assert!(error.to_string().contains("levels of detail"), "{error}");
}
