//! Back ends agree, and whatever loads can be written, read back equal, and posed.
#![no_main]

use objrush::obj8::Pose;
use objrush::{Backend, ErrorKind, Options, Source};

libfuzzer_sys::fuzz_target!(|text: &[u8]| {
    let options = Options::new().threads(1).skip_invalid(text.len().is_multiple_of(2));
    let load =
        |options: &Options, text: &[u8]| options.load_obj8(Source::bytes(text)).map_err(|error| error.to_string());
    let loaded = load(&options, text);
    assert_eq!(load(&options.clone().backend(Backend::Scalar).chunk_size(1 + text.len() / 3), text), loaded);
    let Ok(document) = loaded else { return };
    assert_eq!(load(&options.skip_invalid(false), &document.to_bytes().unwrap()).unwrap(), document);
    let pose = document.datarefs().into_iter().fold(Pose::new(), |pose, name| pose.dataref(name, 0.37));
    match document.bake(&pose) {
        Ok(mesh) => {
            assert!(mesh.faces().position_indices().iter().all(|&index| (index as usize) < mesh.normals().len()))
        }
        Err(error) => assert_eq!(error.kind(), ErrorKind::Limit),
    }
});
