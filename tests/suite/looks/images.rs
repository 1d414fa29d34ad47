//! Decoding, passing on and shrinking images.

use image::{DynamicImage, GenericImageView, ImageFormat, Rgb, RgbImage, RgbaImage};
use objrush::{Options, Source};

use super::{BLUE, Glb, RED, SQUARE, encoded, halves, kinds, png, says};

pub(super) fn shown(file: Vec<u8>) -> Glb {
    Glb::square("map_Kd t.jpg", &[("t.jpg", file)])
}

pub(super) fn jpeg() -> Vec<u8> {
    encoded(RgbImage::from_fn(64, 32, |x, y| Rgb([4 * x as u8, 8 * y as u8, 0])), ImageFormat::Jpeg)
}

#[test]
fn every_kind_is_known_by_its_content_and_becomes_png() {
    use ImageFormat::*;
    for file in [Tga, Bmp, Gif, WebP].map(|format| encoded(halves(RED, BLUE), format)) {
        let glb = shown(file);
        assert_eq!((glb.base(), &glb.warnings[..]), (Some([RED, BLUE]), &[][..]));
        assert_eq!(glb.json["images"][0]["mimeType"], "image/png");
    }
}

#[test]
fn png_and_jpeg_are_embedded_as_they_are_and_once() {
    for file in [png(RED, BLUE), jpeg()] {
        let glb = Glb::square("map_Kd t\nmap_Ke ./t\nnorm t", &[("t", file.clone())]);
        assert_eq!(glb.image_file(&glb.finish()["baseColorTexture"]), Some(&file[..]));
        assert_eq!(glb.json["images"].as_array().unwrap().len(), 1);
    }
}

/// One block of 8 × 8 pixels in which every sample has its middle value.
fn flat_jpeg(marker: u8, bits: u8, components: u8) -> Vec<u8> {
    let segment = |marker: u8, data: &[u8]| [&[0xFF, marker, 0, data.len() as u8 + 2], data].concat();
    let frame: Vec<u8> = (1..=components).flat_map(|id| [id, 0x11, 0]).collect();
    let scan: Vec<u8> = (1..=components).flat_map(|id| [id, 0]).collect();
    // One code, of one bit, for a difference of 0 or the end of a block.
    let huffman = |class: u8| segment(0xC4, &[&[class, 1][..], &[0; 16]].concat());
    [
        &[0xFF, 0xD8][..],
        &segment(0xEE, b"Adobe\0\x64\0\0\0\0\0"),
        &segment(0xDB, &[&[0][..], &[1; 64]].concat()),
        &segment(marker, &[&[bits, 0, 8, 0, 8, components][..], &frame].concat()),
        &huffman(0x00),
        &huffman(0x10),
        &segment(0xDA, &[&[components][..], &scan, &if marker == 0xC3 { [1, 0, 0] } else { [0, 63, 0] }].concat()),
        &vec![0; if marker == 0xC3 { 8 * usize::from(components) } else { 1 }],
        &[0xFF, 0xD9],
    ]
    .concat()
}

#[test]
fn a_jpeg_that_gltf_forbids_is_converted_or_left_out() {
    assert_eq!(shown(flat_jpeg(0xC0, 8, 3)).json["images"][0]["mimeType"], "image/jpeg");
    // Half of each ink and half of black leave a quarter of the light.
    for (file, grey) in [(flat_jpeg(0xC0, 8, 4), 64), (flat_jpeg(0xC3, 8, 3), 128)] {
        let glb = shown(file);
        assert_eq!(glb.base(), Some([[grey, grey, grey, 255]; 2]), "{:?}", glb.warnings);
        assert_eq!(glb.json["images"][0]["mimeType"], "image/png");
    }
    for (file, cause) in [(flat_jpeg(0xC1, 12, 3), "12 bits"), (flat_jpeg(0xC9, 8, 3), "arithmetic")] {
        let glb = shown(file);
        assert!(glb.json["images"].is_null() && says(&glb.warnings, cause), "{:?}", glb.warnings);
    }
}

/// `format` is the pixel format's flags, code, bits and four masks.
pub(super) fn dds([width, height]: [u32; 2], format: [u32; 7], data: &[u8]) -> Vec<u8> {
    let words = [&[124, 0x1007, height, width][..], &[0; 14], &[32], &format, &[0x1000, 0, 0, 0, 0]].concat();
    [b"DDS ", bytemuck::cast_slice(&words), data].concat()
}

#[test]
fn dds_is_decoded_from_blocks_and_from_masks_at_any_size() {
    let code = |code: &[u8; 4]| [4, u32::from_le_bytes(*code), 0, 0, 0, 0, 0];
    let red_block = [0x00, 0xF8, 0, 0, 0, 0, 0, 0];
    let blue_block = [0x1F, 0x00, 0, 0, 0, 0, 0, 0];
    let level = |value: u8| [value, 0, 0, 0, 0, 0, 0, 0];
    let cases = [
        (dds([5, 3], code(b"DXT1"), &[red_block, blue_block].concat()), [[255, 0, 0, 255], [0, 0, 255, 255]]),
        (dds([4, 4], code(b"DXT3"), &[[0x88; 8], red_block].concat()), [[255, 0, 0, 136]; 2]),
        (dds([4, 4], code(b"DXT5"), &[level(77), blue_block].concat()), [[0, 0, 255, 77]; 2]),
        (dds([1, 1], code(b"ATI1"), &level(90)), [[90, 90, 90, 255]; 2]),
        (dds([4, 4], code(b"ATI2"), &[level(204), level(128)].concat()), [[204, 128, 229, 255]; 2]),
        (dds([1, 2], [0x40, 0, 24, 0xFF_0000, 0xFF00, 0xFF, 0], &[1, 2, 3, 4, 5, 6]), [[3, 2, 1, 255], [6, 5, 4, 255]]),
        (dds([1, 1], [0x40, 0, 16, 0xF800, 0x7E0, 0x1F, 0], &[0xE0, 0x07]), [[0, 255, 0, 255]; 2]),
        (dds([1, 1], [0x2_0001, 0, 16, 0xFF, 0, 0, 0xFF00], &[50, 100]), [[50, 50, 50, 100]; 2]),
    ];
    for (file, corners) in cases {
        assert_eq!(shown(file).base(), Some(corners));
    }
}

#[test]
fn a_broken_or_oversized_image_is_named_and_the_geometry_is_written() {
    let cut = |file: Vec<u8>| file[..file.len() - 24].to_vec();
    let mut garbled = png(RED, BLUE);
    garbled[45] ^= 0xFF;
    let huge = dds([20_000, 20_000], [0x40, 0, 24, 0xFF_0000, 0xFF00, 0xFF, 0], &[]);
    let tga = encoded(halves(RED, BLUE), ImageFormat::Tga);
    for file in [
        cut(png(RED, BLUE)),
        cut(jpeg()),
        tga[..20].to_vec(),
        garbled,
        huge,
        b"a secret, and no image".to_vec(),
        Vec::new(),
    ] {
        let glb = shown(file);
        assert!(glb.json["images"].is_null() && glb.primitives().len() == 1);
        assert!(kinds(&glb.warnings) == ["missing-texture"] && says(&glb.warnings, "`t.jpg`"), "{:?}", glb.warnings);
    }
}

#[test]
fn a_broken_mask_leaves_the_colours() {
    let mask = png(RED, BLUE)[..50].to_vec();
    let glb = Glb::square("map_Kd t.png\nmap_d a.png", &[("t.png", png(RED, BLUE)), ("a.png", mask)]);
    assert!(glb.base() == Some([RED, BLUE]) && says(&glb.warnings, "a.png"));
}

#[test]
fn an_unused_fourth_byte_is_no_transparency() {
    let glb = shown(encoded(halves([9, 9, 9, 0], [7, 7, 7, 0]), ImageFormat::Tga));
    assert!(glb.base() == Some([[9, 9, 9, 255], [7, 7, 7, 255]]) && glb.material()["alphaMode"].is_null());
}

fn shrunk(keyword: &str, file: Vec<u8>, pixels: u32) -> (ImageFormat, DynamicImage) {
    let options = Options::new().asset("m.mtl", format!("newmtl a\n{keyword} t")).asset("t", file).max_texture(pixels);
    let glb = Glb::of(&options, Source::bytes(&format!("mtllib m.mtl\nusemtl a\n{SQUARE}")));
    let file = glb.view(&glb.json["images"][0]);
    (image::guess_format(file).unwrap(), image::load_from_memory(file).unwrap())
}

#[test]
fn shrinking_averages_light_keeps_the_shape_and_the_kind() {
    let checkered = |a: [u8; 4], b: [u8; 4]| {
        encoded(RgbaImage::from_fn(12, 6, |x, y| if (x + y) % 2 == 0 { a } else { b }.into()), ImageFormat::Png)
    };
    let (format, grey) = shrunk("map_Kd", checkered([0, 0, 0, 255], [255; 4]), 6);
    assert_eq!((format, grey.dimensions(), grey.get_pixel(2, 1).0), (ImageFormat::Png, (6, 3), [188, 188, 188, 255]));
    // Roughness is no light, and a clear pixel's colour does not bleed.
    assert_eq!(shrunk("map_Pr", checkered([0, 0, 0, 255], [254, 254, 254, 255]), 6).1.get_pixel(0, 0)[1], 127);
    assert_eq!(shrunk("map_Kd", checkered([200, 0, 0, 254], [0, 200, 0, 0]), 6).1.get_pixel(0, 0).0, [200, 0, 0, 127]);
    let (format, photo) = shrunk("map_Kd", jpeg(), 21);
    assert_eq!((format, photo.dimensions()), (ImageFormat::Jpeg, (21, 11)));
    assert_eq!(shrunk("map_Kd", jpeg(), 100).1, image::load_from_memory(&jpeg()).unwrap());
}
