//! A dump that opens can be walked unverified, and one that verifies can be indexed.
#![no_main]

use objrush::{Label, Options, Source};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Ok(mesh) = Options::new().threads(1).load(Source::bytes(bytes)) else { return };
    for elements in [mesh.faces(), mesh.lines(), mesh.points()] {
        assert!(elements.corners().all(|corners| elements.position_indices().get(corners).is_some()));
        for label in [Label::Object, Label::Group, Label::Material, Label::Smoothing] {
            assert_eq!(elements.runs(label).map(|run| run.elements.len()).sum::<usize>(), elements.len());
            assert_eq!(mesh.names(label).iter().count(), mesh.names(label).len());
        }
    }
    assert_eq!(mesh.materials().len(), mesh.names(Label::Material).len());
    std::hint::black_box(mesh.materials().iter().flat_map(|material| material.properties()).collect::<Vec<_>>());
    assert_eq!(mesh.verify().is_ok(), mesh.render_buffers().is_ok());
});
