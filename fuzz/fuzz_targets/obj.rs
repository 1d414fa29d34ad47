//! All back ends and chunk sizes agree, and whatever loads can be indexed.
#![no_main]

use objrush::{Backend, Options, Origin, Precision, Shading, Source};

/// Surrounds `text` with copies of its first line, which the fuzzer would hardly find by itself.
fn with_runs(text: &[u8]) -> Vec<u8> {
    let line = text.split_inclusive(|&byte| byte == b'\n').next().unwrap_or(b"\n");
    let run = line.repeat(1 + 2000 / line.len());
    [&run, text, &run, &b"v 0 0 0\nvt 0 0\nvn 0 0 1\n".repeat(99)].concat()
}

libfuzzer_sys::fuzz_target!(|text: &[u8]| {
    let text = if text.len().is_multiple_of(7) { &with_runs(text) } else { text };
    let options = match text.len() % 5 {
        0 => Options::new().skip_invalid(true),
        1 => Options::new().precision(Precision::F64),
        2 => Options::new().origin(Origin::Auto),
        _ => Options::new(),
    };
    let outcome = |backend: Backend, chunk: usize| {
        let loaded = options.clone().threads(1).backend(backend).chunk_size(chunk).load(Source::bytes(text));
        loaded.map(|mesh| (mesh.warnings().to_vec(), mesh)).map_err(|error| error.to_string())
    };
    let expected = outcome(Backend::Scalar, 1 << 20);
    for backend in
        [Backend::Scalar, Backend::Avx2, Backend::Avx512, Backend::Neon].into_iter().filter_map(Backend::resolve)
    {
        let chunk =
            if backend == Backend::Scalar { 1 + text.len() / 11 } else { 1 + text.len() / (1 + text.len() % 3) };
        assert_eq!(outcome(backend, chunk), expected, "{backend}, chunks of {chunk}");
    }
    if let (Ok((_, mesh)), 0) = (expected, text.len() % 4)
        && mesh.verify().is_ok()
    {
        let buffers = mesh.with_normals(Shading::Groups).unwrap().render_buffers().unwrap();
        assert_eq!(
            buffers.indices().len(),
            mesh.faces().corners().map(|corners| 3 * (corners.len() - 2)).sum::<usize>()
        );
        assert!(buffers.indices().iter().all(|&index| (index as usize) < buffers.positions().len()));
    }
});
