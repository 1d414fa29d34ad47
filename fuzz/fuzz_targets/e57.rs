//! Every chunk size and a stream agree, and whatever loads is valid.
#![no_main]

const PAGE_BYTES: usize = 1024;
const DATA_BYTES: usize = 1020;

/// CRC-32C, a bit at a time.
fn checksum(bytes: &[u8]) -> u32 {
    let step = |crc: u32, _| (crc >> 1) ^ (0x82F6_3B78 * (crc & 1));
    !bytes.iter().fold(!0, |crc, &byte| (0..8).fold(crc ^ u32::from(byte), step))
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    // A fuzzer never guesses a checksum, so it would not get past the first page.
    let mut file = bytes.to_vec();
    for page in file.chunks_exact_mut(PAGE_BYTES) {
        let (data, stored) = page.split_at_mut(DATA_BYTES);
        stored.copy_from_slice(&checksum(data).to_be_bytes());
    }
    objrush_fuzz::assert_agreement(&file, objrush::InputFormat::E57);
});
