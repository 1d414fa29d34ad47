//! Every size of task and a stream agree, and whatever loads is valid.
#![no_main]

/// Makes a GLB of what is before and after the first zero, so that the fuzzer can change either without mending lengths.
fn framed(bytes: &[u8]) -> Option<Vec<u8>> {
    let split = bytes.iter().position(|&byte| byte == 0).filter(|_| bytes.starts_with(b"{"))?;
    let (json, binary) = (&bytes[..split], &bytes[split + 1..]);
    let word = |number: usize| (number as u32).to_le_bytes();
    let header = [*b"glTF", word(2), word(28 + json.len() + binary.len()), word(json.len()), *b"JSON"];
    Some([header.as_flattened(), json, &word(binary.len()), b"BIN\0", binary].concat())
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    objrush_fuzz::assert_agreement(framed(bytes).as_deref().unwrap_or(bytes), objrush::InputFormat::Gltf);
});
