//! Embedded and copied images keep their pixels and colour profiles, and nothing else.

use image::ImageFormat;
use objrush::{Format, Options};

use super::images::{dds, jpeg, shown};
use super::tiffs::tiff_of;
use super::{BLUE, RED, encoded, halves, model, png};
use crate::support::Folder;

const SECRET: &[u8] = b"at 52.5N 13.4E";

fn holds(file: &[u8], bytes: &[u8]) -> bool {
    file.windows(bytes.len()).any(|own| own == bytes)
}

fn inserted(file: &[u8], at: usize, parts: &[&[u8]]) -> Vec<u8> {
    [&file[..at], &parts.concat(), &file[at..]].concat()
}

fn copied(name: &str, file: &[u8]) -> Vec<u8> {
    let folder = Folder::new();
    folder.write(&format!("in/{name}"), file);
    let input = model(&folder, "in/", format!("map_Kd {name}"));
    let summary = Options::new().copy_textures(true).convert(input, folder.path("m.obj"), Format::Obj).unwrap();
    assert_eq!(summary.warnings(), [], "{name}");
    folder.read(name)
}

/// A JPEG with a colour profile, and the same with all that a camera adds.
fn jpegs() -> [Vec<u8>; 2] {
    let segment = |marker: u8, parts: &[&[u8]]| {
        let data = parts.concat();
        [&[0xFF, marker][..], &(data.len() as u16 + 2).to_be_bytes(), &data].concat()
    };
    let clean = inserted(&jpeg(), 20, &[&segment(0xE2, &[b"ICC_PROFILE\0\x01\x01profile"])]);
    let quarter_turn = b"Exif\0\0II*\0\x08\0\0\0\x01\0\x12\x01\x03\0\x01\0\0\0\x06\0\0\0\0\0\0\0";
    let end = clean.len() - 2;
    let dirty = [
        &clean[..2],
        &segment(0xE0, &[&clean[6..18], &[5, 1], SECRET, &[0]]),
        &segment(0xE1, &[quarter_turn, SECRET, &jpeg()]),
        &segment(0xE1, &[b"http://ns.adobe.com/xap/1.0/\0", SECRET]),
        &segment(0xE2, &[b"MPF\0", SECRET]),
        &segment(0xED, &[b"Photoshop 3.0\0", SECRET]),
        &clean[20..end],
        &segment(0xFE, &[SECRET]),
        &clean[end..],
        &jpeg(),
        SECRET,
    ];
    [clean.clone(), dirty.concat()]
}

fn pngs() -> [Vec<u8>; 2] {
    let chunk = |name: &[u8], data: &[u8]| {
        let body = [name, data].concat();
        [&(data.len() as u32).to_be_bytes()[..], &body, &crc32fast::hash(&body).to_be_bytes()].concat()
    };
    let clean = inserted(&png(RED, BLUE), 33, &[&chunk(b"gAMA", &45_455u32.to_be_bytes())]);
    let text = chunk(b"tEXt", &[b"Comment\0", SECRET].concat());
    let dirty = inserted(&clean, clean.len() - 12, &[&text]);
    let dirty = inserted(&dirty, 33, &[&chunk(b"eXIf", SECRET), &text, &chunk(b"prVw", SECRET)]);
    [clean, [&dirty, SECRET].concat()]
}

#[test]
fn an_embedded_image_loses_its_metadata_and_is_not_encoded_again() {
    for [clean, dirty] in [jpegs(), pngs()] {
        let glb = shown(dirty);
        assert_eq!(glb.image_file(&glb.finish()["baseColorTexture"]), Some(&clean[..]), "{:?}", glb.warnings);
    }
}

fn webps() -> [Vec<u8>; 2] {
    let chunk =
        |name: &[u8], data: &[u8]| [name, &(data.len() as u32).to_le_bytes(), data, &[0][..data.len() % 2]].concat();
    let simple = encoded(halves(RED, BLUE), ImageFormat::WebP);
    let file = |flags: u8, more: &[u8]| {
        let header = chunk(b"VP8X", &[flags, 0, 0, 0, 7, 0, 0, 7, 0, 0]);
        chunk(b"RIFF", &[b"WEBP", &header[..], &chunk(b"ICCP", b"profile"), &simple[12..], more].concat())
    };
    [file(0x30, &[]), [&file(0x3C, &[chunk(b"EXIF", SECRET), chunk(b"XMP ", b"odd")].concat()), SECRET].concat()]
}

fn gifs() -> [Vec<u8>; 2] {
    let clean = encoded(halves(RED, BLUE), ImageFormat::Gif);
    let block = [&[SECRET.len() as u8], SECRET, &[0]].concat();
    let dirty = inserted(&clean, clean.len() - 1, &[b"\x21\xFE", &block, b"\x21\xFF\x0BXMP DataXMP", &block]);
    [clean, [&dirty, SECRET].concat()]
}

fn tgas() -> [Vec<u8>; 2] {
    let plain = encoded(halves(RED, BLUE), ImageFormat::Tga);
    let file = |text: &[u8]| {
        let mut file = inserted(&plain, 18, &[text]);
        file[0] = text.len() as u8;
        let mut extension = [&495u16.to_le_bytes(), text].concat();
        extension.resize(494, 0);
        // The last byte says that alpha is in use.
        [&file[..], &extension, &[3], &(file.len() as u32).to_le_bytes(), &[0; 4], b"TRUEVISION-XFILE.\0"].concat()
    };
    [file(b""), file(SECRET)]
}

fn bmps() -> [Vec<u8>; 2] {
    let clean = encoded(halves(RED, BLUE), ImageFormat::Bmp);
    let mut dirty = inserted(&clean, clean[10].into(), &[SECRET]);
    dirty[10] += SECRET.len() as u8;
    [clean, [&dirty, SECRET].concat()]
}

fn run_length_bmps() -> [Vec<u8>; 2] {
    let headers: [u32; 13] = [78, 0, 62, 40, 3, 2, 8 << 16 | 1, 1, 16, 0, 0, 2, 0];
    let palette = [0, 0, 255, 0, 255, 0, 0, 0];
    // Three pixels as they are, the end of a row, two runs, the end of a row, and the end.
    let coded = [0, 3, 0, 1, 0, 0, 0, 0, 2, 1, 1, 0, 0, 0, 0, 1];
    let clean = [b"BM", headers.map(u32::to_le_bytes).as_flattened(), &palette, &coded].concat();
    [clean.clone(), [&clean, SECRET].concat()]
}

fn ddses() -> [Vec<u8>; 2] {
    // Four blocks, and three smaller levels of one block each.
    let mut clean = dds([8, 8], [4, u32::from_le_bytes(*b"DXT1"), 0, 0, 0, 0, 0], &[7; 56]);
    clean[28] = 4;
    [clean.clone(), [&clean, SECRET].concat()]
}

#[test]
fn a_copy_of_any_kind_loses_its_metadata_and_is_not_encoded_again() {
    let kinds = [("t.jpg", jpegs()), ("t.png", pngs()), ("t.webp", webps()), ("t.gif", gifs())];
    let more = [("t.tga", tgas()), ("t.bmp", bmps()), ("runs.bmp", run_length_bmps()), ("t.dds", ddses())];
    for (name, [clean, dirty]) in kinds.into_iter().chain(more) {
        assert!(holds(&dirty, SECRET));
        assert_eq!(copied(name, &dirty), clean, "{name}");
        assert_eq!(copied(name, &clean), clean, "{name}");
    }
}

#[test]
fn a_copy_of_a_tiff_keeps_its_strips_and_its_orientation() {
    let secret: Vec<u64> = SECRET.chunks(2).map(|pair| u16::from_le_bytes([pair[0], pair[1]]).into()).collect();
    // The artist, XMP and a GeoTIFF's tie points; one row in a strip, and the first at the bottom.
    let tags = [(315, &secret[..]), (700, &secret), (33922, &secret), (278, &[1]), (274, &[4])];
    for word in [4, 8] {
        let dirty = [&tiff_of(word, [1, 2], &tags, &[&BLUE[..3], &RED[..3]]), SECRET].concat();
        let copy = copied("t.tif", &dirty);
        assert!(holds(&dirty[..dirty.len() - 1], SECRET) && !holds(&copy, SECRET) && holds(&copy, &BLUE[..3]));
        assert_eq!(shown(copy).base(), Some([RED, BLUE]));
    }
}
