//! All back ends and chunk sizes agree, and whatever loads can be indexed.
#![no_main]

use objrush::{InputFormat, Shading};

/// Surrounds `text` with copies of its first line. The fast path needs a long run of similar lines, which the fuzzer
/// would hardly produce by itself.
fn with_runs(text: &[u8]) -> Vec<u8> {
    let line = text.split_inclusive(|&byte| byte == b'\n').next().unwrap_or(b"\n");
    let run = line.repeat(1 + 2000 / line.len());
    // Lines whose first number keeps changing its length make the kernel switch from stencils to bit masks.
    let lead =
        match line.iter().position(u8::is_ascii_digit).filter(|_| text.len().is_multiple_of(2) && line.len() < 100) {
            Some(digit) => [&line[..=digit], &line[digit..], line].concat().repeat(20),
            None => run.clone(),
        };
    [&lead, text, &run, &b"v 0 0 0\nvt 0 0\nvn 0 0 1\n".repeat(99)].concat()
}

libfuzzer_sys::fuzz_target!(|text: &[u8]| {
    let text = if text.len().is_multiple_of(3) { &with_runs(text) } else { text };
    if let (Some(mesh), 0) = (objrush_fuzz::assert_agreement(text, InputFormat::Wavefront), text.len() % 4) {
        let buffers = mesh.with_normals(Shading::Groups).unwrap().render_buffers().unwrap();
        assert_eq!(
            buffers.indices().len(),
            mesh.faces().corners().map(|corners| 3 * (corners.len() - 2)).sum::<usize>()
        );
        assert!(buffers.indices().iter().all(|&index| (index as usize) < buffers.positions().len()));
    }
});
