//! The scale of colours, in PLY and in the other formats.

use std::ops::ControlFlow;

use objrush::{ColorScale, Format, Options, Source};

use super::XYZ;
use crate::scans::{read, read_with, refusal};
use crate::support::Folder;

fn rows(start: &str, colors: &[&str]) -> String {
    colors.iter().map(|color| format!("{start}0 0 0 {color}\n")).collect()
}

fn ply(own: &str, colors: &[&str]) -> String {
    let names = ["red", "green", "blue", "alpha"].into_iter().take(colors[0].split(' ').count());
    let properties: String = names.map(|name| format!("property {own} {name}\n")).collect();
    format!("ply\nformat ascii 1.0\nelement vertex {}\n{XYZ}{properties}end_header\n{}", colors.len(), rows("", colors))
}

#[test]
fn the_values_decide_the_scale_in_every_format() {
    for (colors, scale, first_red) in [
        (["1 0 0", "0 1 0"], ColorScale::Unit, 1.0),
        (["0.2 0 0", "1.5 1 1"], ColorScale::Unit, 0.2),
        (["51 0 0", "255 0 0"], ColorScale::Byte, 0.2),
        (["127.5 0 0", "0.5 0 0"], ColorScale::Byte, 0.5),
        (["255 0 0", "65535 0 0"], ColorScale::Short, 255.0 / 65535.0),
    ] {
        for text in [
            ply("float", &colors),
            rows("v ", &colors),
            format!("COFF\n2 0 0\n{}", rows("", &colors)),
            format!("x y z r g b\n{}", rows("", &colors)),
        ] {
            let mesh = read(&text);
            assert_eq!((mesh.color_scale(), mesh.colors()[0][0]), (scale, first_red), "{text}");
        }
    }
}

#[test]
fn a_type_of_16_bits_may_hold_bytes() {
    for (own, color) in
        [("uchar", "255 51 0"), ("ushort", "255 51 0"), ("ushort", "65535 13107 0"), ("int", "255 51 0")]
    {
        assert_eq!(read(ply(own, &[color])).colors(), [[1.0, 0.2, 0.0]], "{own}");
    }
    assert_eq!(read(ply("ushort", &["65535 0 0 255"])).alphas(), [1.0]);
    assert!(refusal(ply("uchar", &["0.5 0 0"])).message().contains("whole number"));
}

#[test]
fn a_stated_scale_divides_once() {
    for own in ["uchar", "ushort", "float"] {
        let mesh = read_with(&Options::new().color_scale(ColorScale::Byte), ply(own, &["255 51 0 51"])).unwrap();
        assert_eq!((mesh.colors(), mesh.alphas()), (&[[1.0, 0.2, 0.0]][..], &[0.2][..]), "{own}");
    }
    let dark = read_with(&Options::new().color_scale(ColorScale::Short), ply("ushort", &["255 0 0"])).unwrap();
    assert_eq!(dark.colors()[0][0], 255.0 / 65535.0);
}

#[test]
fn an_alpha_that_is_0_everywhere_means_none() {
    for own in ["uchar", "ushort", "float"] {
        assert!(read(ply(own, &["255 0 0 0"; 9])).alphas().is_empty(), "{own}");
        assert_eq!(read(ply(own, &["255 0 0 0", "255 0 0 255"])).alphas(), [0.0, 1.0], "{own}");
    }
}

#[test]
fn a_batch_has_its_colours_as_written_and_tells_a_scale_that_is_certain() {
    for (own, red, certain, last) in [
        ("uchar", 1.0, Some(ColorScale::Byte), ColorScale::Byte),
        ("ushort", 200.0, None, ColorScale::Byte),
        ("ushort", 300.0, Some(ColorScale::Short), ColorScale::Short),
        ("float", 0.5, Some(ColorScale::Unit), ColorScale::Unit),
    ] {
        let mut seen = Vec::new();
        let summary = Options::new().stream(Source::bytes(&ply(own, &[&format!("{red} 0 0")])), |batch| {
            seen.push((batch.colors()[0][0], batch.color_scale()));
            ControlFlow::Continue(())
        });
        assert_eq!((seen, summary.unwrap().color_scale()), (vec![(red, certain)], last));
    }
}

#[test]
fn a_dump_keeps_the_scale_of_16_bits() {
    let folder = Folder::new();
    Options::new().convert(Source::bytes("v 0 0 0 65535 0 0\n"), folder.path("dump"), Format::Dump).unwrap();
    let mesh = objrush::load(folder.path("dump")).unwrap();
    assert_eq!((mesh.color_scale(), mesh.colors()), (ColorScale::Short, &[[1.0, 0.0, 0.0]][..]));
}
