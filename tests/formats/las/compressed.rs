use std::io::Cursor;
use std::ops::ControlFlow;

use laz::{LasZipCompressor, LazVlrBuilder};
use objrush::{Attribute, Format, MeshBuilder, Options, Source};

use super::files::{LasFile, Record, UTM_WKT, get, set};
use super::*;

#[derive(Clone, Copy, Debug)]
enum Chunks {
    Fixed(u32),
    Variable,
}

/// Where the LASzip record's data starts, in the files that [`compress`] makes.
const LASZIP_AT: usize = 375 + 54;

fn compress(file: &LasFile, chunks: Chunks) -> Vec<u8> {
    let extra_bytes = file.record_bytes - files::RECORD_BYTES[usize::from(file.format)];
    let builder = LazVlrBuilder::default().with_point_format(file.format, extra_bytes as u16).unwrap();
    let vlr = match chunks {
        Chunks::Fixed(size) => builder.with_fixed_chunk_size(size).build(),
        Chunks::Variable => builder.with_variable_chunk_size().build(),
    };
    let mut file = file.clone();
    file.vlrs.insert(0, Record { user: "laszip encoded", id: 22204, data: Vec::new() });
    vlr.write_to(&mut file.vlrs[0].data).unwrap();
    let mut out = Cursor::new(file.start());
    out.get_mut()[104] |= 0x80;
    out.set_position(out.get_ref().len() as u64);
    let mut compressor = LasZipCompressor::new(out, vlr).unwrap();
    match chunks {
        Chunks::Fixed(_) => compressor.compress_many(&file.points).unwrap(),
        Chunks::Variable => {
            let (first, rest) = file.points.split_at(file.record_bytes);
            compressor.compress_chunks([first].into_iter().chain(rest.chunks(70 * file.record_bytes))).unwrap();
        }
    }
    compressor.done().unwrap();
    file.end(compressor.into_inner().into_inner())
}

/// Random points whose times and wave packets change little, as LASzip expects of them.
fn survey(format: u8, extra_bytes: usize, count: usize) -> LasFile {
    let mut file = LasFile::random(format.into(), format, extra_bytes, count);
    let end = file.record_bytes - extra_bytes;
    for (row, record) in file.records_mut().enumerate() {
        if !matches!(format, 0 | 2) {
            set(record, if format < 6 { 20 } else { 22 }, row as f64 / 8.0);
        }
        if matches!(format, 4 | 5 | 9 | 10) {
            set(record, end - 28, 64 * row as u64);
        }
    }
    file
}

fn table_offset_at(bytes: &[u8]) -> usize {
    get::<u32>(bytes, 96) as usize
}

#[test]
fn laz_reads_like_las() {
    for format in 0..=10 {
        let file = LasFile { evlrs: vec![Record::wkt(UTM_WKT)], ..survey(format, usize::from(format % 3), 200) };
        let plain = load(&file.bytes());
        for chunks in [Chunks::Fixed(64), Chunks::Fixed(100), Chunks::Variable] {
            let mesh = load(&compress(&file, chunks));
            assert!(mesh == plain && mesh.warnings().is_empty(), "{format}, {chunks:?}: {}", warnings(&mesh));
        }
        let options = Options::new().without(Attribute::Colors);
        let without_colors = |bytes: &[u8]| options.load(Source::bytes(bytes)).unwrap();
        assert_eq!(without_colors(&compress(&file, Chunks::Fixed(64))), without_colors(&file.bytes()));
    }
}

#[test]
fn a_missing_or_wrong_table_costs_nothing() {
    for format in [1, 6] {
        let file = survey(format, 0, 200);
        let whole = compress(&file, Chunks::Fixed(64));
        let at = table_offset_at(&whole);
        let table = get::<u64>(&whole, at) as usize;
        let changed = |at: usize, value: u32| {
            let mut bytes = whole.clone();
            set(&mut bytes, at, value);
            bytes
        };
        let damaged = [
            whole[..table].to_vec(),
            changed(at, 5),
            changed(table + 4, 2),
            changed(table + 4, u32::MAX),
            changed(table + 8, 77),
        ];
        for bytes in damaged {
            let mesh = load(&bytes);
            assert_eq!(mesh, load(&file.bytes()));
            assert_eq!(warnings(&mesh).contains("decoded in order"), format < 6);
        }
        let mut offset_last = [&whole[..], &(table as u64).to_le_bytes()].concat();
        set(&mut offset_last, at, -1i64);
        let mesh = load(&offset_last);
        assert!(mesh == load(&file.bytes()) && mesh.warnings().is_empty());
    }
}

#[test]
fn the_oldest_compressor_and_a_chunk_size_of_zero_are_read() {
    let file = survey(3, 0, 200);
    let mut bytes = compress(&file, Chunks::Fixed(1000));
    let at = table_offset_at(&bytes);
    bytes.truncate(get::<u64>(&bytes, at) as usize);
    bytes.drain(at..at + 8);
    set(&mut bytes, LASZIP_AT, 1u16);
    assert_eq!(load(&bytes), load(&file.bytes()));

    let mut bytes = compress(&file, Chunks::Variable);
    set(&mut bytes, LASZIP_AT + 12, 0u32);
    assert_eq!(load(&bytes), load(&file.bytes()));
}

#[test]
fn a_chunk_too_large_for_the_budget_comes_in_pieces() {
    for format in [0, 6] {
        let file = survey(format, 0, 25_000);
        let mut batches = Vec::new();
        let options = Options::new().memory(16_000_000);
        let bytes = compress(&file, Chunks::Fixed(24_000));
        let streamed = options.stream(Source::bytes(&bytes), |batch| {
            batches.push(batch.positions().as_f64().unwrap().to_vec());
            ControlFlow::Continue(())
        });
        assert!(streamed.unwrap().warnings().is_empty() && batches.iter().all(|batch| batch.len() < 15_000));
        assert_eq!(batches.concat(), file.positions());
    }
}

#[test]
fn a_cut_file_gives_both_counts_and_keeps_its_first_points() {
    for format in [3, 7] {
        let file = survey(format, 0, 200);
        let bytes = compress(&file, Chunks::Fixed(64));
        let at = table_offset_at(&bytes);
        for length in (at..get::<u64>(&bytes, at) as usize).step_by(797) {
            let kept = load_skipping(&bytes[..length]);
            let found = kept.positions().len();
            assert_eq!(positions(&kept), &file.positions()[..found]);
            assert_eq!(refusal(&bytes[..length]), format!("the file is cut: it declares 200 points, but has {found}"));
            assert!(length < bytes.len() / 2 || found >= 64);
        }
    }
}

#[test]
fn a_damaged_chunk_is_named_and_can_be_skipped() {
    let file = survey(1, 0, 200);
    let mut bytes = compress(&file, Chunks::Fixed(64));
    let first = table_offset_at(&bytes) + 8;
    bytes[first + 40..first + 400].fill(0);
    assert!(refusal(&bytes).starts_with(&format!("the LAZ chunk at byte {first} is damaged")), "{}", refusal(&bytes));
    let kept = load_skipping(&bytes);
    assert_eq!(positions(&kept), &file.positions()[64..]);
    assert!(warnings(&kept).starts_with("skipped 64 points"));
}

#[test]
fn sizes_and_counts_in_the_file_reserve_no_memory() {
    let whole = compress(&survey(6, 0, 200), Chunks::Fixed(64));
    let first = table_offset_at(&whole) + 8;
    let changed = |changes: &[usize]| {
        let mut bytes = whole.clone();
        changes.iter().for_each(|&at| set(&mut bytes, at, u32::MAX - 9));
        refusal(&bytes)
    };
    assert!(changed(&[first + 34]).ends_with("declares 200 points, but has 0"));
    assert!(changed(&[247]).ends_with("but has 200"));
    assert!(changed(&[247, first + 30]).contains("is damaged"));
    assert!(changed(&[LASZIP_AT + 36]).contains("does not describe point format 6"));
    assert!(changed(&[375 + 2]).contains("no LASzip record"));
}

#[test]
fn written_laz_reads_back() {
    for (format, count) in (0..=10).map(|format| (format, 90)).chain([(0, 0), (6, 0), (6, 1), (0, 50_001)]) {
        let mesh = load(&LasFile { evlrs: vec![Record::wkt(UTM_WKT)], ..survey(format, 2, count) }.bytes());
        let [las, laz] =
            [Format::Las, Format::Laz].map(|format| objrush::load(Source::bytes(&write(&mesh, format).0)).unwrap());
        assert!(las == laz && warnings(&las) == warnings(&laz), "{count} of format {format}: {}", warnings(&laz));
    }
}

#[test]
fn dropped_points_leave_smaller_chunks() {
    let position = |row: usize| if (7..100_003).contains(&row) { [f64::NAN; 3] } else { [row as f64, 0.0, 1.0] };
    let (bytes, said) =
        write(&MeshBuilder::new_f64((0..100_010).map(position).collect()).build().unwrap(), Format::Laz);
    assert_eq!(said, "points dropped for a position that is not finite: 99996");
    assert_eq!(positions(&load(&bytes)), (0..7).chain(100_003..100_010).map(position).collect::<Vec<_>>());
}

#[test]
fn damage_never_panics() {
    for (format, chunks) in [(3, Chunks::Fixed(16)), (1, Chunks::Variable), (7, Chunks::Fixed(16))] {
        assert_survives_damage(&compress(&survey(format, 1, 30), chunks), 60);
    }
}
