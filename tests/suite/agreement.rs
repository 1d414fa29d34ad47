//! Every back end, chunk size and thread count against a naive reader, and against each other.

use std::sync::Arc;

use data_gen::{Style, generate_in_memory};
use objrush::internals::grammar_only;
use objrush::{Backend, Format, NO_INDEX, Options, Origin, Precision, Source};

use crate::support::{Folder, backends, kinds, load, outcome, random_text, reference};

/// The naive reader knows only f32.
fn f32_options() -> Options {
    Options::new().precision(Precision::F32)
}

#[test]
fn every_chunk_edge_and_thread_count_matches_the_reference() {
    let pool = Arc::new(rayon::ThreadPoolBuilder::new().num_threads(16).build().unwrap());
    for seed in 0..3 {
        let text = random_text::mesh(seed, 14, 2);
        let expected = reference::read(&text);
        for &backend in backends() {
            for chunk in 1..=text.len() {
                let options =
                    f32_options().backend(backend).chunk_size(chunk).pool(pool.clone()).threads(1 + chunk % 16);
                let source = if seed == 0 { Source::reader(text.as_bytes()) } else { Source::bytes(&text) };
                assert_eq!(
                    reference::of(&options.load(source).unwrap()),
                    expected,
                    "seed {seed}, {backend}, chunks of {chunk}"
                );
            }
        }
    }
}

#[test]
fn long_runs_match_the_reference() {
    for seed in 0..12 {
        let text = random_text::mesh(seed, 60, 120);
        let expected = reference::read(&text);
        for &backend in backends() {
            let options = f32_options().backend(backend).chunk_size(5000 << (seed % 6)).threads(1 + seed as usize % 4);
            assert!(reference::of(&options.load(Source::bytes(&text)).unwrap()) == expected, "seed {seed}, {backend}");
        }
    }
}

#[test]
fn damaged_text_gives_the_same_result_everywhere() {
    let (mut rng, mut failures) = (fastrand::Rng::with_seed(1), 0);
    for seed in 0..1500 {
        let mut text = random_text::mesh(seed, 8, 6).into_bytes();
        for _ in 0..rng.usize(1..3) {
            let (place, byte) = (rng.usize(..text.len()), rng.choice(*b"///  \n\r\\#-+.e,09\0v\xFF").unwrap());
            if rng.bool() { text.insert(place, byte) } else { text[place] = byte }
        }
        let options = match seed % 4 {
            0 => Options::new().skip_invalid(true),
            1 => Options::new().origin(Origin::At([1.0, 2.0, 3.0])),
            2 => Options::new().precision(Precision::F64),
            _ => Options::new(),
        };
        let expected = outcome(&grammar_only(options.clone()), &text);
        failures += usize::from(expected.is_err());
        for &backend in backends() {
            let options = options.clone().backend(backend).chunk_size(rng.usize(20..3000));
            assert_eq!(outcome(&options, &text), expected, "{backend}: {}", text.escape_ascii());
        }
    }
    assert!((300..1200).contains(&failures), "the damage should break some files and spare others: {failures}");
}

/// Only the full grammar reads a keyword in upper case.
#[test]
fn short_cuts_read_damaged_lines_as_the_full_grammar_does() {
    let (mut rng, mut failures) = (fastrand::Rng::with_seed(2), 0);
    let lines =
        ["v 1.5 -2e1 3", "vt 0.5 1", "f 1 2 3", "f 1/1 2/1 3/1 1/1", "f -1//-1 -2//-1 -3//-1", "f 1/1/1 2/1/1 3/1/1"];
    for round in 0..6000 {
        let mut line = lines[round % lines.len()].as_bytes().to_vec();
        for _ in 0..rng.usize(1..3) {
            let (place, byte) = (rng.usize(3..line.len()), rng.choice(*b"// \t\r\\#-+.e,0019\0").unwrap());
            if rng.bool() { line.insert(place, byte) } else { line[place] = byte }
        }
        let read = |line: &[u8], backend| {
            let text = [b"v 0 0 0\nv 1 0 0\nv 0 1 0\nvt 0 0\nvn 0 0 1\n", line, b"\nf 1 2 3\n"].concat();
            let mesh = Options::new().backend(backend).load(Source::bytes(&text));
            mesh.map(|mesh| (kinds(mesh.warnings()), mesh)).map_err(|error| (error.kind(), error.line()))
        };
        let expected = read(&[&line[..1].to_ascii_uppercase(), &line[1..]].concat(), Backend::Scalar);
        failures += usize::from(expected.is_err());
        for &backend in backends() {
            assert_eq!(read(&line, backend), expected, "{backend}: {}", line.escape_ascii());
        }
    }
    assert!((1000..5500).contains(&failures), "the damage should break some lines and spare others: {failures}");
}

#[test]
fn every_generated_style_gives_its_checksums() {
    for &style in Style::all() {
        let (text, expected) = generate_in_memory(style, 600_000, 3);
        for &backend in backends() {
            let precision = if style.is_f64() { Precision::F64 } else { Precision::F32 };
            let mesh = Options::new().backend(backend).precision(precision).load(Source::bytes(&text)).unwrap();
            assert_eq!(mesh.faces().len() as u64, expected.faces, "{style:?}, {backend}");
            for (name, checksum) in expected.checksums() {
                let array = mesh.arrays().find(|array| array.name == name).unwrap();
                assert_eq!(crc32fast::hash(array.bytes), checksum, "{name} of {style:?}, {backend}");
            }
        }
    }
}

#[test]
fn indices_that_repeat_the_positions_share_their_array_until_one_differs() {
    let vertices = "v 1 2 3\nvt 0 1\nvn 0 0 1\n".repeat(9);
    let repeating = "f 1/1/1 2/2/2 9/9/9\nf 4/4/4 5/5/5 6/6/6 7/7/7\n".repeat(40);
    let folder = Folder::new();
    let others = [
        ("", [true, true]),
        ("f 1/1/1 2/2/2 3/3/4\n", [true, false]),
        ("f 1//1 2//2 3//3\n", [false, true]),
        ("f 1 2 3\n", [false, false]),
        ("f 1/1/1 2/2/2 -1/-1/-2\n", [false, false]),
    ];
    for ((other, are_shared), place) in others.into_iter().flat_map(|other| [0, 1, 2].map(|place| (other, place))) {
        let text = format!("{vertices}{}{other}{}", repeating.repeat(place), repeating.repeat(2 - place));
        for chunk in [10, 300, text.len()] {
            let options = Options::new().chunk_size(chunk);
            let mesh = options.load(Source::bytes(&text)).unwrap();
            assert_eq!(reference::of(&mesh), reference::read(&text), "{other:?} at {place}, chunks of {chunk}");
            let faces = mesh.faces();
            let lists = [faces.texcoord_indices(), faces.normal_indices()];
            assert_eq!(lists.map(|list| std::ptr::eq(list, faces.position_indices())), are_shared, "{other:?}");
            options.convert(Source::bytes(&text), folder.path("out.rush"), Format::Dump).unwrap();
            assert_eq!(objrush::load(folder.path("out.rush")).unwrap(), mesh);
        }
    }
}

#[test]
fn a_repeated_index_that_its_list_lacks_is_dropped_from_that_list_alone() {
    let mesh = load("v 0 0 0\nv 1 0 0\nv 0 1 0\nvt 0 0\nvt 1 0\nf 1/1/1 2/2/2 3/3/3\n");
    assert_eq!(mesh.faces().position_indices(), [0, 1, 2]);
    assert_eq!(mesh.faces().texcoord_indices(), [0, 1, NO_INDEX]);
    assert!(mesh.faces().normal_indices().is_empty());
}
