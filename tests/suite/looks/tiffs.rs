//! The kinds of TIFF that surveys and paint programs write.

use std::collections::BTreeMap;

use super::images::shown;
use super::{BLUE, RED, says};

const BITS: u16 = 258;
const PHOTOMETRIC: u16 = 262;
const BANDS: u16 = 277;
const EXTRA_SAMPLES: u16 = 338;

/// An uncompressed TIFF of 8-bit RGB, unless `tags` say otherwise. `word` is 4, or 8 for a BigTIFF.
pub(super) fn tiff_of(word: usize, [width, height]: [u64; 2], tags: &[(u16, &[u64])], chunks: &[&[u8]]) -> Vec<u8> {
    let number = |value: u64, length: usize| value.to_le_bytes()[..length].to_vec();
    let mut file = if word == 4 { &b"II*\0"[..] } else { b"II+\0\x08\0\0\0" }.to_vec();
    file.resize(2 * word, 0);
    let usual = [(256, width), (257, height), (BITS, 8), (259, 1), (PHOTOMETRIC, 2), (BANDS, 3)];
    let mut fields: BTreeMap<u16, Vec<u64>> = usual.into_iter().map(|(tag, value)| (tag, vec![value])).collect();
    fields.extend(tags.iter().map(|&(tag, values)| (tag, values.to_vec())));
    let [offsets, lengths] = if fields.contains_key(&322) { [324, 325] } else { [273, 279] };
    for chunk in chunks {
        fields.entry(offsets).or_default().push(file.len() as u64);
        fields.entry(lengths).or_default().push(chunk.len() as u64);
        file.extend(*chunk);
    }
    let mut directory = number(fields.len() as u64, if word == 4 { 2 } else { 8 });
    for (tag, values) in fields {
        let mut bytes: Vec<u8> = values.iter().flat_map(|&value| number(value, 2)).collect();
        if bytes.len() > word {
            let start = number(file.len() as u64, word);
            file.extend(std::mem::replace(&mut bytes, start));
        }
        bytes.resize(word, 0);
        directory.extend([number(tag.into(), 2), number(3, 2), number(values.len() as u64, word), bytes].concat());
    }
    let start = number(file.len() as u64, word);
    file[word..2 * word].copy_from_slice(&start);
    [file, directory, vec![0; word]].concat()
}

/// The two pixels of a TIFF, as its GLB has them.
fn pair(tags: &[(u16, &[u64])], chunks: &[&[u8]]) -> [[u8; 4]; 2] {
    let [classic, big] = [4, 8].map(|word| shown(tiff_of(word, [2, 1], tags, chunks)));
    assert!(classic.warnings.is_empty() && classic.base() == big.base(), "{:?}", [classic.warnings, big.warnings]);
    classic.base().unwrap()
}

#[test]
fn every_colour_model_and_depth_becomes_bytes_of_rgb() {
    assert_eq!(pair(&[], &[&[200, 40, 40, 40, 120, 200]]), [RED, BLUE]);
    assert_eq!(pair(&[(BITS, &[16])], &[&[200, 200, 40, 40, 40, 40, 40, 40, 120, 120, 200, 200]]), [RED, BLUE]);
    let floats = [200f32, 40.0, 40.0, 40.0, 120.0, 200.0].map(|own| (own / 255.0).to_le_bytes());
    assert_eq!(pair(&[(BITS, &[32]), (339, &[3])], &[floats.as_flattened()]), [RED, BLUE]);
    assert_eq!(pair(&[(PHOTOMETRIC, &[5]), (BANDS, &[4])], &[&[0, 204, 204, 55, 215, 135, 55, 0]]), [RED, BLUE]);
    let grey = |value: u8| [value, value, value, 255];
    assert_eq!(pair(&[(PHOTOMETRIC, &[6]), (530, &[1, 1])], &[&[88, 101, 208, 50, 128, 128]]), [RED, grey(50)]);
    assert_eq!(pair(&[(PHOTOMETRIC, &[0]), (BANDS, &[1]), (BITS, &[4])], &[&[0x0E]]), [grey(255), grey(17)]);
    let palette = [40, 200, 120, 40, 200, 40].map(|byte| byte * 257);
    assert_eq!(pair(&[(PHOTOMETRIC, &[3]), (BANDS, &[1]), (BITS, &[1]), (320, &palette)], &[&[0x80]]), [RED, BLUE]);
}

#[test]
fn a_further_band_is_alpha_only_if_it_says_so() {
    let with_extra = |kind: u64, data: &[u8]| pair(&[(BANDS, &[4]), (EXTRA_SAMPLES, &[kind])], &[data]);
    let data = [40, 8, 8, 51, 40, 120, 200, 255];
    assert_eq!(with_extra(0, &data), [[40, 8, 8, 255], BLUE]);
    assert_eq!(with_extra(1, &data), [[200, 40, 40, 51], BLUE]);
    assert_eq!(with_extra(2, &data), [[40, 8, 8, 51], BLUE]);
    // Under a predictor each sample is the difference from the one to its left.
    let differences = [200, 40, 40, 7, 9, 96, 80, 160, 1, 246];
    let tags = [(BANDS, &[5][..]), (EXTRA_SAMPLES, &[0, 2]), (317, &[2])];
    assert_eq!(pair(&tags, &[&differences]), [[200, 40, 40, 9], BLUE]);
    let tags = [(PHOTOMETRIC, &[1][..]), (BANDS, &[2]), (EXTRA_SAMPLES, &[0])];
    assert_eq!(pair(&tags, &[&[9, 1, 7, 2]]), [[9, 9, 9, 255], [7, 7, 7, 255]]);
}

#[test]
fn tiles_in_planes_are_put_together() {
    // Each plane has two tiles, of which the lower one reaches past the image.
    let tiles = [200, 40, 40, 120, 40, 200].map(|value| [value; 256]);
    let file = tiff_of(4, [10, 20], &[(284, &[2]), (322, &[16]), (323, &[16])], &tiles.each_ref().map(|own| &own[..]));
    assert_eq!(shown(file).base(), Some([RED, BLUE]));
}

#[test]
fn each_orientation_is_applied() {
    let stored = image::GrayImage::from_raw(3, 2, vec![1, 2, 3, 4, 5, 6]).unwrap();
    for code in 1..=8 {
        let glb = shown(tiff_of(4, [3, 2], &[(PHOTOMETRIC, &[1]), (BANDS, &[1]), (274, &[code])], &[&stored]));
        let mut upright = image::DynamicImage::from(stored.clone());
        upright.apply_orientation(image::metadata::Orientation::from_exif(code as u8).unwrap());
        assert_eq!(image::load_from_memory(glb.view(&glb.json["images"][0])).unwrap(), upright, "{code}");
    }
}

#[test]
fn a_kind_that_would_come_out_wrong_is_left_out_by_its_name() {
    for (tag, value, cause) in [
        (266, 2, "reverse order"),
        (339, 2, "signed"),
        (BITS, 12, "12 bits"),
        (PHOTOMETRIC, 8, "interpretation 8"),
        (PHOTOMETRIC, 6, "subsampled"),
        (BANDS, 0, "too few bands"),
        (BANDS, 65, "64 bands"),
        (279, 60_000, "cut short"),
    ] {
        let glb = shown(tiff_of(4, [2, 1], &[(tag, &[value])], &[&[9; 12]]));
        assert!(glb.base().is_none() && says(&glb.warnings, cause), "{:?}", glb.warnings);
    }
}
