use image::RgbImage;
use objrush::{ErrorKind, Format, Mesh, Options, Source, Target, TextureFormat};

use crate::scan::{as_it_is, color_errors, height_at, png, scan};
use crate::{glb, images, json_of, read, shown};

#[test]
fn a_scan_fits_its_size_and_keeps_its_colours_with_no_dark_texel() {
    let mesh = scan(16, 8);
    for (limit, options) in [(60_000, Options::new()), (25_000, Options::new().compress(true))] {
        let bytes = glb(&options.max_size(limit), &mesh);
        assert!((limit * 3 / 4..=limit).contains(&(bytes.len() as u64)), "{} of {limit}", bytes.len());
        let small = read(&bytes);
        let (mean, largest) = color_errors(&small, as_it_is);
        assert!(mean < 2.0 && largest < 30, "{mean} {largest}");
        let pages = images(&small, "map_Kd");
        let least_blue = pages.iter().flatten().flat_map(|image| image.pixels()).map(|own| own[2]).min().unwrap();
        // The scan's blue is at least 110. A JPEG overshoots that where two charts meet.
        assert!(least_blue > 55, "{least_blue}");
    }
}

#[test]
fn a_mesh_that_fits_is_left_alone_and_an_impossible_size_is_refused() {
    let mesh = scan(4, 2);
    let whole = glb(&Options::new(), &mesh);
    assert_eq!(glb(&Options::new().max_size(whole.len() as u64), &mesh), whole);
    assert!(glb(&Options::new().max_size(whole.len() as u64 - 1), &mesh).len() < whole.len());
    let mut output = Vec::new();
    assert_eq!(
        Options::new().max_size(300).write(&mesh, &mut output, Format::Glb).unwrap_err().kind(),
        ErrorKind::Limit
    );
    let error = Options::new().max_size(1 << 20).write(&mesh, &mut output, Format::Ply).unwrap_err();
    assert!(error.to_string().contains("only a GLB") && output.is_empty());
}

#[test]
fn a_model_with_other_maps_keeps_them_and_its_texture_coordinates() {
    let mut random = fastrand::Rng::with_seed(2);
    let noise = png(&RgbImage::from_fn(512, 512, |_, _| [random.u8(..), random.u8(..), 250].into()));
    let options = Options::new().asset("m.mtl", "newmtl a\nmap_Kd a.png\nmap_Ke a.png\n").asset("a.png", noise);
    let text = "mtllib m.mtl\nusemtl a\nv 0 0 0\nv 1 0 0\nv 0 1 0\nvt 0 0\nvt 4 0\nvt 0 4\nf 1/1 2/2 3/3\n";
    let mesh = options.load(Source::bytes(text)).unwrap();
    let bytes = glb(&Options::new().max_size(30_000), &mesh);
    assert!((10_000..=30_000).contains(&bytes.len()), "{}", bytes.len());
    let small = read(&bytes);
    assert_eq!(small.texcoords(), mesh.texcoords());
    assert!(small.materials()[0].map("map_Ke").is_some());
}

#[test]
fn simplifying_bakes_where_the_seams_would_stop_it() {
    let mesh = scan(16, 4);
    let options = Options::new().simplify(Target::Count(300));
    assert!(options.clone().keep_atlases(true).reshape(&mesh).unwrap().mesh.faces().len() > 400);
    let baked = options.clone().threads(1).reshape(&mesh).unwrap();
    assert!(baked.mesh.faces().len() <= 300 && baked.warnings.is_empty());
    let (mean, largest) = color_errors(&baked.mesh, as_it_is);
    assert!(mean < 1.5 && largest < 30, "{mean} {largest}");
    assert_eq!(glb(&options.clone().threads(3), &mesh), glb(&options.threads(1), &mesh));
}

/// A ramp that winds three times around the z axis, with a chart for each quad. Red tells the height.
fn spiral() -> Mesh {
    let steps = 600;
    let mut text = String::from("mtllib m.mtl\nusemtl a\n");
    for step in 0..steps {
        for (along, radius) in [(step, 4.0), (step, 8.0), (step + 1, 8.0), (step + 1, 4.0)] {
            let share = f64::from(along) / f64::from(steps);
            let (sin, cos) = (3.0 * std::f64::consts::TAU * share).sin_cos();
            text += &format!("v {} {} {}\nvt {share} {}\n", radius * cos, radius * sin, 6.0 * share, radius / 8.0);
        }
        text += "f -4/-4 -3/-3 -2/-2 -1/-1\n";
    }
    let image = RgbImage::from_fn(1024, 128, |x, _| [(x / 4) as u8, 100, 100].into());
    let options = Options::new().asset("m.mtl", "newmtl a\nmap_Kd a.png\n").asset("a.png", png(&image));
    options.load(Source::bytes(&text)).unwrap()
}

#[test]
fn layers_that_lie_over_each_other_keep_their_own_colours() {
    let options = Options::new().simplify(Target::Count(300)).texture_format(TextureFormat::Png);
    let baked = options.reshape(&spiral()).unwrap().mesh;
    assert!(baked.materials()[0].name().starts_with(b"atlas"));
    for ([_, _, z], [red, ..]) in shown(&baked, "map_Kd") {
        assert!((f64::from(red) - z / 6.0 * 255.0).abs() < 12.0, "{red} at {z}");
    }
}

#[test]
fn textures_take_the_format_that_is_asked_for_and_materials_become_unlit() {
    let (mesh, folder) = (scan(4, 2), tempfile::tempdir().unwrap());
    let options = Options::new().texture_format(TextureFormat::Jpeg);
    let json = json_of(&glb(&options.clone().unlit(true), &mesh));
    assert!(json["images"].as_array().unwrap().iter().all(|image| image["mimeType"] == "image/jpeg"));
    assert!(
        json["materials"].as_array().unwrap().iter().all(|own| own["extensions"]["KHR_materials_unlit"].is_object())
    );
    let plain = json_of(&glb(&Options::new().unlit(true), &read(b"v 0 0 0")));
    assert_eq!(plain["extensionsUsed"][0], "KHR_materials_unlit");

    options.save(&mesh, folder.path().join("out.obj"), Format::Obj).unwrap();
    let summary = Options::new().summarize(folder.path().join("out.obj")).unwrap().with_textures();
    let textures: Vec<_> = summary.textures().iter().map(|own| (&own.path[..], own.width, own.height)).collect();
    assert_eq!(textures, [(&b"a.jpg"[..], 56, 56), (b"b.jpg", 56, 56)]);
}

#[test]
fn geometry_gets_the_bytes_that_a_plain_texture_does_not_need() {
    let mut text = String::from("mtllib m.mtl\nusemtl a\n");
    for (x, y) in (0..100 * 100).map(|at| (f64::from(at % 100), f64::from(at / 100))) {
        text += &format!("v {x} {y} {}\nvt {} {}\n", height_at(x, y), x / 99.0, y / 99.0);
    }
    for first in (1..99 * 100).filter(|first| first % 100 != 0) {
        let corners = [first, first + 1, first + 101, first + 100].map(|own| format!("{own}/{own}"));
        text += &format!("f {}\n", corners.join(" "));
    }
    let plain = png(&RgbImage::from_pixel(512, 512, [90, 120, 60].into()));
    let options = Options::new().asset("m.mtl", "newmtl a\nmap_Kd a.png\n").asset("a.png", plain);
    let bytes = glb(&Options::new().max_size(150_000), &options.load(Source::bytes(&text)).unwrap());
    assert!((130_000..=150_000).contains(&bytes.len()), "{}", bytes.len());
}

#[test]
fn a_rough_surface_that_needs_many_charts_fits_every_size() {
    let mut random = fastrand::Rng::with_seed(4);
    let smooth = scan(12, 2);
    let mut text = Vec::new();
    Options::new().write(&smooth, &mut text, Format::Obj).unwrap();
    let roughened = |line: &str| match line.strip_prefix("v ").and_then(|rest| rest.rsplit_once(' ')) {
        Some((x_and_y, _)) => format!("v {x_and_y} {}\n", 12.0 * random.f64()),
        None => format!("{line}\n"),
    };
    let text: String = String::from_utf8(text).unwrap().lines().map(roughened).collect();
    let image = png(&RgbImage::from_pixel(168, 168, [90, 120, 60].into()));
    let options =
        Options::new().asset("m.mtl", "newmtl a\nmap_Kd a.png\nnewmtl b\nmap_Kd a.png\n").asset("a.png", image);
    let mesh = options.load(Source::bytes(&format!("mtllib m.mtl\n{text}"))).unwrap();
    for limit in [40_000, 70_000] {
        let bytes = glb(&Options::new().max_size(limit as u64), &mesh);
        assert!((limit / 2..=limit).contains(&bytes.len()), "{} of {limit}", bytes.len());
    }
}
