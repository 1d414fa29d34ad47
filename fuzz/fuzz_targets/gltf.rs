//! The fast path, every chunk size and a stream agree with the grammar, and whatever loads is valid.
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    objrush_fuzz::assert_agreement(bytes, objrush::InputFormat::Gltf);
});
