//! Whatever a material library holds, the load succeeds, and every property of its materials can be read.
#![no_main]

use objrush::{Options, Property, Source};

libfuzzer_sys::fuzz_target!(|text: &[u8]| {
    let options = Options::new().threads(1).asset("a", text).asset("b", [b"newmtl m\n", text].concat());
    let summary = options.summarize(Source::bytes("mtllib a b\nusemtl m\nusemtl clay\nv 0 0 0\n")).unwrap();
    for (_, property) in summary.materials().iter().flat_map(|material| material.properties()) {
        match property {
            Property::Map(map) => {
                assert!(!map.path().is_empty() && map.option("-s").is_none_or(|words| words.len() <= 3))
            }
            Property::Number(number) => assert!(number.is_finite()),
            _ => {}
        }
    }
    assert!(!summary.to_json().contains(char::is_control));
});
