//! The fast path really runs, on every back end and for every exporter's style, and stays within its input.

use data_gen::{Style, generate_in_memory};
use fastrand::Rng;
use objrush::internals::{grammar_only, profile};
use objrush::{Backend, Options, Precision, Source};

use crate::support::{backends, outcome};

/// Like C's `%.*g`.
fn general(value: f64, digits: usize) -> String {
    let rounded: f64 = format!("{value:.*e}", digits - 1).parse().unwrap();
    if rounded.abs() < 1e-4 && rounded != 0.0 {
        format!("{rounded:e}").replace("e-", "e-0")
    } else {
        rounded.to_string()
    }
}

/// Fills `count` copies of `pattern`: `%` is a coordinate, `~` a value from -1 to 1, `^` one from 0 to 1, `&` a byte and `@`
/// an index below `count`, of any length.
fn lines(pattern: &str, count: usize, spell: &dyn Fn(f64) -> String) -> String {
    let mut rng = Rng::with_seed(1);
    let mut fill = |symbol: char| match symbol {
        '%' => spell(f64::from(rng.f32() * 500.0 - 250.0)),
        '~' => spell(f64::from(rng.f32() * 2.0 - 1.0)),
        '^' => spell(f64::from(rng.f32())),
        '&' => rng.u8(..).to_string(),
        '@' => rng.usize(1..count).to_string(),
        other => other.into(),
    };
    pattern.repeat(count).chars().map(&mut fill).collect()
}

/// Files as real exporters write them, with `count` of each kind of line.
fn exported(count: usize) -> Vec<(&'static str, String)> {
    let fixed = |pattern: &str, decimals: usize| lines(pattern, count, &|value| format!("{value:.decimals$}"));
    let short = |pattern: &str, digits: usize| lines(pattern, count, &|value| general(value, digits));
    let faces = |pattern: &str| fixed(pattern, 0);
    let ply = |properties: &str| {
        format!(
            "ply\nformat ascii 1.0\nelement vertex {count}\nproperty double x\nproperty double y\nproperty double z\n{properties}"
        ) + &format!("element face {count}\nproperty list uchar uint vertex_indices\nend_header\n")
    };
    let facet = "facet normal ~ ~ ~\n outer loop\n  vertex % % %\n  vertex % % %\n  vertex % % %\n endloop\nendfacet\n";
    vec![
        ("MeshLab", fixed("vn ~ ~ ~\nv % % % ^ ^ ^\n", 16) + &faces("f @//@ @//@ @//@\n")),
        ("older MeshLab", fixed("vn ~ ~ ~\nv % % % ^ ^ ^\n", 6) + &fixed("v % % %\nvt ^ ^\n", 6)),
        ("uncoloured MeshLab", fixed("vn % % %\nv % % %\n", 16)),
        ("Open3D", short("v % % % ^ ^ ^\n", 6) + &faces("f @ @ @\n")),
        ("trimesh", fixed("v % % %\n", 8) + &faces("f @ @ @\n")),
        (
            "Blender",
            fixed("v % % %\n", 6) + &fixed("vn ~ ~ ~\n", 4) + &fixed("vt ^ ^\n", 6) + &faces("f @/@/@ @/@/@ @/@/@\n"),
        ),
        (
            "assimp",
            short("v % % %\n", 9)
                + &short("vt ^ ^ 0\n", 9)
                + &short("vn ~ ~ ~\n", 9)
                + &faces("f  @/@/@ @/@/@ @/@/@\n"),
        ),
        ("3ds Max", fixed("v  % % %\r\n", 4) + &faces("s &\r\nf @ @ @ \r\nf @ @ @ @ \r\n")),
        ("polygons", fixed("v % % %\n", 6) + &faces("f @ @ @ @ @\nf -@ -@ -@ -@ -@ -@ -@ -@ -@ -@ -@ -@\n")),
        ("aligned", lines("  v % % %\n", count, &|value| format!("{value:12.5}")) + &faces("f  -@  -@  -@\n")),
        (
            "PLY",
            ply("property uchar red\nproperty uchar green\nproperty uchar blue\nproperty int label\n")
                + &short("% % % & & & @\n", 6)
                + &faces("3 @ @ @\n"),
        ),
        ("OFF", format!("OFF\n{count} {count} 0\n") + &fixed("% % %\n", 6) + &faces("4 @ @ @ @\n")),
        ("XYZ", fixed("% % % & & &\r\n", 8)),
        ("CSV", "x;y;z;i\n".to_owned() + &fixed("%;%;%;^\n", 4).replace('.', ",")),
        ("STL", "solid\n".to_owned() + &lines(facet, count / 4, &|value| format!("{value:.6e}")) + "endsolid\n"),
        (
            "OBJ8",
            "I\n800\nOBJ\n".to_owned()
                + &fixed("VT\t%\t%\t%\t~\t~\t~\t^\t^\t# @\n", 8)
                + &faces("IDX10 @ @ @ @ @ @ @ @ @ @\n"),
        ),
    ]
}

fn assert_fast(name: &str, options: &Options, text: &[u8], least_share: f64) {
    for &backend in backends() {
        let profile = profile(&options.clone().backend(backend), Source::bytes(text)).unwrap();
        let share = 1.0 - profile.slow_lines as f64 / profile.lines as f64;
        assert!(share >= least_share, "{name}, {backend}: {share} of the lines");
    }
}

/// Files whose lines keep changing their shape or their kind.
fn habits(count: usize) -> Vec<(&'static str, String)> {
    let fixed = |pattern: &str| lines(pattern, count, &|value| format!("{value:.6}"));
    let decades = |value: f64| value * 10f64.powi((value.to_bits() >> 29) as i32 % 8 - 6);
    let like_printf = |value: f64| {
        let (digits, exponent) =
            format!("{value:.18e}").split_once('e').map(|(a, b)| (a.to_owned(), b.to_owned())).unwrap();
        format!("{digits}e{:+03}", exponent.parse::<i32>().unwrap())
    };
    let mut rng = Rng::with_seed(3);
    let mut index = || (count as f64).powf(rng.f64()) as u32;
    let mixed = (0..count).map(|_| [(); 3].map(|()| format!(" {}/{}/{}", index(), index(), index())).concat());
    let mixed: String = mixed.map(|corners| format!("f{corners}\n")).collect();
    let cap = format!("f{}\n", " @/@/@".repeat(32));
    let part = format!(
        "o part &\nv % % %\nvn ~ ~ ~\nvt ^ ^\ns 0\nusemtl &\nf @/@/@ @/@/@ @/@/@ @/@/@\n{cap}f @/@/@ @/@/@ @/@/@\n"
    );
    vec![
        (
            "shortest digits",
            lines("v % % %\nvn ~ ~ ~\n", count, &|value| format!("{:?}", value / 3.0)) + &fixed("f @//@ @//@ @//@\n"),
        ),
        ("savetxt", lines("v % % %\n", count, &like_printf) + &fixed("f @ @ @\n")),
        ("magnitudes", lines("v % % %\n", count, &|value| general(decades(value), 6))),
        ("indices", fixed("v % % %\nvt ^ ^\nvn ~ ~ ~\n") + &mixed),
        ("soup", fixed("v % % %\nv % % %\nv % % %\nf -3 -2 -1\n")),
        (
            "soup with normals",
            fixed("v % % %\nv % % %\nvn ~ ~ ~\nv % % %\nf -3//-1 -2//-1 -1//-1\r\nf -1//-1 -2//-1 -3//-1 -3//-1\n"),
        ),
        ("soup of two forms", fixed("v % % %\nvt ^ ^\nf @/@ @/@ @/@\nv % % %\nf -1 -2 -1\n")),
        ("scene", fixed(&part)),
        (
            "labels",
            fixed("v % % %\n")
                + &fixed("g group &\nf @ @ @ @\ns  & \r\nusemtl &\nf 1 2 3\n")
                + &fixed("g &\nf 1 2 3\n"),
        ),
        (
            "mixed sizes",
            format!("OFF\n{count} {} 0\n", 3 * count)
                + &fixed("% % %\n")
                + &fixed("3 @ @ @\n4 @ @ @ @\n6 @ @ @ @ @ @\n"),
        ),
        ("lone CR", fixed("v % % %\r") + &fixed("f @ @ @ # @\r")),
    ]
}

#[test]
fn each_exporters_lines_take_the_fast_path_and_give_the_grammars_values() {
    for (name, text) in exported(4000).into_iter().chain(habits(4000)) {
        for options in [Options::new(), Options::new().precision(Precision::F64)] {
            assert_fast(name, &options, text.as_bytes(), if name == "STL" { 0.97 } else { 0.995 });
            let expected = outcome(&grammar_only(options.clone()), text.as_bytes());
            assert!(
                backends()
                    .iter()
                    .all(|&backend| outcome(&options.clone().backend(backend), text.as_bytes()) == expected),
                "{name}"
            );
        }
        let profile = profile(&grammar_only(Options::new()), Source::bytes(&text)).unwrap();
        assert_eq!(profile.slow_lines, profile.lines);
    }
}

#[test]
fn avx512_loads_or_is_refused_as_the_cpu_allows() {
    let loaded = Options::new().backend(Backend::Avx512).load(Source::bytes("v 1 2 3\n"));
    assert_eq!(loaded.is_ok(), Backend::Avx512.resolve().is_some());
}

#[test]
fn the_generated_styles_take_it_too() {
    for &style in Style::all().iter().filter(|&&style| style != Style::Hostile) {
        let precision = if style.is_f64() { Precision::F64 } else { Precision::F32 };
        assert_fast(
            &style.name(),
            &Options::new().precision(precision),
            &generate_in_memory(style, 600_000, 3).0,
            0.98,
        );
    }
}

/// Lines of one shape make the fast path expect the next to have it too, so that is where a wrong byte could slip by.
#[test]
fn one_odd_byte_among_lines_of_one_shape_is_noticed() {
    let vertices = "v 1 2 3\nvt 0 0\nvn 0 0 1\n".repeat(20);
    let ply = "ply\nformat ascii 1.0\nelement vertex 20\nproperty float x\nproperty float y\nproperty float z\n"
        .to_owned()
        + "element face 301\nproperty list uchar int vertex_indices\nend_header\n"
        + &"0 0 0\n".repeat(20);
    let cases = [
        ("", "v -1.25 30.5 0.125\n"),
        ("", "v 1.5e-03 2E+1 -3e2 0.5 1 0\r\n"),
        ("", "vn 0.12345678901234567 -0.123456789012345678901234567 +10.12345678901234567 \n"),
        ("", "vn 0 1 .5\nv 1 -2 3 1 0 .5\n"),
        (&vertices, "f 10/2/3 1/11/2 3/1/010\n"),
        (&vertices, "f -10//-1 -2//-3 -1//-12 -4//-5 \r\n"),
        (&vertices, "g a\ns 1\nf 1 2 20\n"),
        (&vertices, "v 1 2 3\nf -1 -2 -20\n"),
        (&ply, "3 10 2 0\n"),
        ("x;y;z;i\n", "1,5;-20;3,25;7\n"),
        ("I\n800\nOBJ\n", "VT 1.5 2 3 0 1 0 0.5 1\t# 7\n"),
    ];
    for (start, line) in cases {
        for (place, byte) in (0..line.len()).flat_map(|place| b"07 \n\r-.,/e:\0\xB0".map(|byte| (place, byte))) {
            let mut text = (start.to_owned() + &line.repeat(301)).into_bytes();
            text[start.len() + 290 * line.len() + place] = byte;
            let expected = outcome(&grammar_only(Options::new()), &text);
            for &backend in backends() {
                let found = outcome(&Options::new().backend(backend), &text);
                assert!(found == expected, "{backend}: {:?} at {place} of {line:?}", char::from(byte));
            }
        }
    }
}

#[test]
fn an_odd_field_among_lines_of_changing_shape_is_noticed() {
    const ODD: &str = "|-|.|-.|1.|.5|-.5|1..2|1.2.3|--1|---1|1-|1-2|1.-2|-1.2-|+1|1e2|0|00|-0|007|1,5|1/2|1 2|1\r|1\n|1#|\
        \u{a0}|1\0|1:|1?|99999999|100000001|123456789012345|1234567890123456|-1234567890123.5|0.123456789012|\
        0.1234567890123|16777217|16777217.0|33554434.000001|8388608.5000001|1e|1e+|e1|1e-1x|1e1000|1E-007|1e39|1e-46|\
        1.5e2.5|1.e1|4294967295|4294967297|10000000001";
    let vertices = "v 1 2 3\nvt 0 0\nvn 0 0 1\n".repeat(600);
    let ply = "ply\nformat ascii 1.0\nelement vertex 600\nproperty float x\nproperty float y\nproperty float z\n"
        .to_owned()
        + "element face 600\nproperty list uchar int vertex_indices\nend_header\n"
        + &"0 0 0\n".repeat(600);
    let cases = [
        ("", "v % ~ %\n", '.'),
        ("", "v  % % % ^ & ^ \r\n", '.'),
        ("", "v % % % ^ ^ ^\nvn ~ ~ ~\n", '.'),
        ("", "vt ^ ^\nv % % %\n", '.'),
        ("x;y;z;i\n", "%;~;%;&\n", ','),
        ("x, y, z\n", "%, ~, %\n", '.'),
        (&vertices, "f @ @ @ @\n", '.'),
        (&vertices, "f @/@ @/@ @/@ @/@ @/@ @/@ \r\n", '.'),
        (&vertices, "f @/@/@ @/@/@ @/@/@\n", '.'),
        (&vertices, "f -@//-@ -@//-@ -@//-@\n", '.'),
        (&ply, "3 @ @ @\n", '.'),
        ("I\n800\nOBJ\n", "IDX10 @ @ @ @ @ @ @ @ @ @\n", '.'),
    ];
    let mut rng = Rng::with_seed(2);
    for (start, pattern, point) in cases {
        let clean =
            start.to_owned() + &lines(pattern, 600, &|value| general(value, 4).replace('.', &point.to_string()));
        assert_fast(pattern, &Options::new(), clean.as_bytes(), 0.98);
        let long = "1".repeat(300);
        for odd in ODD.split('|').chain([&long[..]]).flat_map(|odd| [odd; 2]) {
            let is_gap = |byte: char| " ;/\r\n".contains(byte);
            let inside = clean.len() - (clean.len() - start.len()) / 4 - rng.usize(..200);
            let field = clean[..inside].rfind(is_gap).unwrap() + 1..inside + clean[inside..].find(is_gap).unwrap();
            let mut text = clean.clone();
            text.replace_range(field, &odd.replace('.', &point.to_string()));
            let options = Options::new().precision(if rng.bool() { Precision::F32 } else { Precision::F64 });
            let expected = outcome(&grammar_only(options.clone()), text.as_bytes());
            for &backend in backends() {
                let found = outcome(&options.clone().backend(backend), text.as_bytes());
                assert!(found == expected, "{backend}: {odd:?} at {inside} among {pattern:?}");
            }
        }
    }
}

#[test]
fn indices_of_every_length_keep_their_values() {
    let mut rng = Rng::with_seed(4);
    let indices: Vec<u32> = (0..3000).map(|place| rng.u32(1..10u32.pow(1 + place % 9))).collect();
    // These keep their shape, while the digits before their last eight change now and then.
    let steady = (0..3000).map(|step| 99_000_000 + step * 1_300_000 + rng.u32(..1000));
    let indices: Vec<u32> = indices.into_iter().chain(steady).collect();
    let faces = indices.chunks(3).map(|three| format!("f {} {} {}\n", three[0], three[1], three[2]));
    let text: String = faces.collect();
    for &backend in backends() {
        let mut found = Vec::new();
        // No file here has so many positions, but a stream hands out its faces before it knows that.
        let outcome = Options::new().backend(backend).stream(Source::bytes(&text), |batch| {
            found.extend(batch.faces().position_indices().iter().map(|index| index + 1));
            std::ops::ControlFlow::Continue(())
        });
        assert!(outcome.is_err() && found == indices, "{backend}");
    }
}

#[test]
fn an_index_past_u32_does_not_wrap_around_in_a_stencil() {
    let face = |texcoord: u64| format!("f 1/{texcoord} 1/1 1/1\n");
    let text =
        "v 0 0 0\nvt 0 0\n# a remark\n".to_owned() + &face(4_294_967_290).repeat(50) + &face(4_294_967_297).repeat(50);
    let expected = outcome(&grammar_only(Options::new()), text.as_bytes());
    for &backend in backends() {
        assert!(outcome(&Options::new().backend(backend), text.as_bytes()) == expected, "{backend}");
    }
}

/// With an unreadable page right behind the text, any read past its end would kill the test.
#[cfg(all(unix, feature = "cli"))]
#[test]
#[allow(unsafe_code)]
fn nothing_is_read_past_a_page_edge() {
    const SIZE: usize = 1 << 16;
    let mut map = memmap2::MmapMut::map_anon(2 * SIZE).unwrap();
    // SAFETY: the second half of the mapping is whole pages, and nothing touches it afterwards.
    assert_eq!(unsafe { libc::mprotect(map.as_mut_ptr().add(SIZE).cast(), SIZE, libc::PROT_NONE) }, 0);
    let mut files: Vec<Vec<u8>> = exported(12).into_iter().map(|(_, text)| text.into()).collect();
    // These change their shape for long enough that stencils are given up.
    let restless = |pattern| lines(pattern, 400, &|value| general(value, 3));
    files.extend([restless("v % % %\n").into(), (restless("v 1 2 3\n") + &restless("f @ @ @\n")).into()]);
    files.push(crate::support::random_text::mesh(5, 12, 4).into());
    files.extend(
        ["big-endian-doubles.ply", "binary-says-solid.stl"]
            .map(|name| std::fs::read(crate::support::repository("tests/cases/scans").join(name)).unwrap()),
    );
    for file in files {
        for length in (0..=file.len()).rev().take(500) {
            let prefix = &mut map[SIZE - length..SIZE];
            prefix.copy_from_slice(&file[..length]);
            let expected = outcome(&grammar_only(Options::new()), &file[..length]);
            backends()
                .iter()
                .for_each(|&backend| assert_eq!(outcome(&Options::new().backend(backend), prefix), expected));
        }
    }
}
