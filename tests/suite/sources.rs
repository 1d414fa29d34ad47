//! Every way of reading gives the same dump.

use std::io::{self, Read};

use data_gen::{Style, generate_in_memory};
use objrush::{ErrorKind, Format, Io, Options, Source};

use crate::support::{Folder, TRIANGLE};

/// Gives a few bytes at a time, with interruptions, and then `ending`.
struct Trickle<'a>(&'a [u8], usize, Option<io::ErrorKind>);

impl Read for Trickle<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.1 += 1;
        match self.2 {
            _ if self.1.is_multiple_of(5) => Err(io::ErrorKind::Interrupted.into()),
            Some(ending) if self.0.is_empty() => Err(ending.into()),
            _ => self.0.by_ref().take(1 + self.1 as u64 % 700).read(buffer),
        }
    }
}

#[cfg(feature = "gzip")]
fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut packed = Vec::new();
    flate2::read::GzEncoder::new(bytes, flate2::Compression::fast()).read_to_end(&mut packed).unwrap();
    packed
}

#[test]
fn all_sources_give_the_same_dump() {
    // The tail forces each change that is made to arrays in temporary files at the end: colours, padding and dropped
    // indices.
    let text = [
        generate_in_memory(Style::Scene, 1_500_000, 1).0,
        b"v 0 0 0 255 0 0\nf 1/99999999 2/1 3/1\n#MRGB ff102030\n".to_vec(),
    ]
    .concat();
    let (folder, options) = (Folder::new(), Options::new().load_materials(false));
    let dump = |options: &Options, source: Source| {
        options.convert(source, folder.path("out"), Format::Dump).map(|_| folder.read("out")).unwrap()
    };
    let (path, expected) = (folder.write("in.obj", &text), dump(&options, Source::bytes(&text)));
    for (io, chunk) in [(Io::Mmap, 4096), (Io::Read, 4096), (Io::Read, 100_003), (Io::Auto, 1 << 20)] {
        assert!(dump(&options.clone().io(io).chunk_size(chunk), Source::path(&path)) == expected, "{io:?}");
    }
    assert!(dump(&options, Source::reader(Trickle(&text, 0, None))) == expected);
    assert!(dump(&options, Source::reader(&expected[..])) == expected);
    let halves = text.split_at(777_777);
    #[cfg(feature = "gzip")]
    assert!(
        dump(&options, Source::path(folder.write("members", [gzip(halves.0), gzip(halves.1)].concat()))) == expected
    );
    #[cfg(feature = "zstd")]
    assert!(
        dump(&options, Source::bytes(&[halves.0, halves.1].map(|half| zstd::encode_all(half, 1).unwrap()).concat()))
            == expected
    );
    assert!(dump(&options, Source::reader(halves.0.chain(halves.1))) == expected);
}

#[cfg(all(feature = "gzip", feature = "zstd"))]
#[test]
fn a_cut_stream_is_an_error_at_any_length() {
    let text = TRIANGLE.repeat(200);
    for (name, packed) in [("gzip", gzip(text.as_bytes())), ("zstd", zstd::encode_all(text.as_bytes(), 1).unwrap())] {
        for length in 4..packed.len() {
            let found = Options::new().chunk_size(100).load(Source::bytes(&packed[..length])).unwrap_err();
            assert!(found.message().contains(&format!("{name} stream is cut")), "{found}");
        }
    }
}

#[test]
fn a_failed_read_keeps_its_cause() {
    let text = TRIANGLE.repeat(200);
    let found = Options::new()
        .chunk_size(100)
        .load(Source::reader(Trickle(text.as_bytes(), 0, Some(io::ErrorKind::TimedOut))))
        .unwrap_err();
    let cause = std::error::Error::source(&found).unwrap().downcast_ref::<io::Error>().unwrap();
    assert_eq!((found.kind(), cause.kind()), (ErrorKind::Io, io::ErrorKind::TimedOut));
}

#[test]
fn a_late_error_from_a_pipe_names_its_line() {
    let found = objrush::load(Source::reader(format!("f 1 2 3\nf 1 2 4\n{TRIANGLE}").as_bytes())).unwrap_err();
    assert_eq!((found.kind(), found.line(), found.excerpt()), (ErrorKind::Index, Some(2), None));
}

#[cfg(all(feature = "gzip", feature = "zstd"))]
#[test]
fn many_members_read_like_one_and_damage_among_them_is_found() {
    let text = generate_in_memory(Style::Precise, 6_000_000, 1).0;
    let options = Options::new().threads(2);
    let expected = options.load(Source::bytes(&text)).unwrap();
    let zstd = |bytes: &[u8]| zstd::encode_all(bytes, 1).unwrap();
    for (pack, padding) in [(&gzip as &dyn Fn(&[u8]) -> Vec<u8>, 5000), (&zstd, 0)] {
        for size in [60_000, 1_400_000] {
            let mut packed: Vec<u8> = text.chunks(size).flat_map(pack).collect();
            let length = packed.len();
            packed.resize(length + padding, 0);
            assert!(options.load(Source::bytes(&packed)).unwrap() == expected);
            assert!(
                options.load(Source::bytes(&packed[..length - 9])).unwrap_err().message().contains("cut or damaged")
            );
            packed.drain(length / 2..length / 2 + 100);
            assert!(options.load(Source::bytes(&packed)).is_err());
        }
    }
}

#[cfg(feature = "zstd")]
#[test]
fn a_zstd_window_past_the_limit_is_no_damage() {
    let frame = [0x28, 0xB5, 0x2F, 0xFD, 0, 21 << 3, 1, 0, 0];
    assert_eq!(objrush::load(Source::bytes(&frame)).unwrap_err().kind(), ErrorKind::Limit);
}
