//! Every chunk size and a stream agree, whatever loads is valid, and what is written from it reads back.
#![no_main]

use objrush::{Format, InputFormat, Options, Source};

/// The reader turns a panic of the `laz` crate into an error, so only other panics are to stop the fuzzer.
fn let_laz_panic() {
    let abort = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        if !panic.location().is_some_and(|place| place.file().contains("/laz-")) {
            abort(panic);
        }
    }));
}

libfuzzer_sys::fuzz_target!(init: let_laz_panic(), |bytes: &[u8]| {
    let Some(mesh) = objrush_fuzz::assert_agreement(bytes, InputFormat::Las) else { return };
    let options = Options::new().threads(1);
    let mut written = Vec::new();
    if options.write(&mesh, &mut written, Format::Las).is_ok() {
        let positions = mesh.positions();
        let finite = (0..positions.len()).filter_map(|row| positions.get(row)).filter(|own| own.iter().all(|own| own.is_finite()));
        assert_eq!(options.load(Source::bytes(&written)).unwrap().positions().len(), finite.count());
    }
});
