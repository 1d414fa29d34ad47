//! What the fuzzers of the mesh formats share.

use objrush::internals::grammar_only;
use objrush::{Backend, InputFormat, Mesh, Options, Origin, Precision, Source};

/// Asserts that every back end, several chunk sizes and a stream give the same result as the plain parser without the
/// fast path. The input's length chooses the options. Returns the mesh, if the input is valid.
pub fn assert_agreement(bytes: &[u8], format: InputFormat) -> Option<Mesh> {
    let options = match bytes.len() % 5 {
        0 => Options::new().skip_invalid(true),
        1 => Options::new().precision(Precision::F64),
        2 => Options::new().origin(Origin::Auto),
        _ => Options::new(),
    };
    let options = options.threads(1).input_format(format);
    let outcome = |options: Options| {
        let loaded = options.load(Source::bytes(bytes));
        loaded.map(|mesh| (mesh.warnings().to_vec(), mesh)).map_err(|error| error.to_string())
    };
    let expected = outcome(grammar_only(options.clone()));
    let backends = [Backend::Scalar, Backend::Avx2, Backend::Neon];
    for backend in backends.into_iter().filter_map(Backend::resolve) {
        let chunk = 1 + bytes.len() / if backend == Backend::Scalar { 11 } else { 1 + bytes.len() % 3 };
        assert_eq!(
            outcome(options.clone().backend(backend).chunk_size(chunk)),
            expected,
            "{backend}, chunks of {chunk}"
        );
    }
    let mesh = expected.ok().map(|(_, mesh)| mesh).filter(|mesh| mesh.verify().is_ok())?;
    // Two cases are not streamed. Binary STL is recognised by its length, which a stream does not tell, and
    // `skip_invalid` would copy the stream to a file.
    if mesh.format() != Some(InputFormat::Stl) && !bytes.len().is_multiple_of(5) {
        assert!(options.chunk_size(1 + bytes.len() / 7).load(Source::reader(bytes)).unwrap() == mesh);
    }
    assert!(mesh.faces().position_indices().iter().all(|&index| (index as usize) < mesh.positions().len()));
    let has_rows =
        |property: objrush::NamedArray, rows: usize| property.bytes.len() == rows * property.data_type.size();
    assert!(mesh.position_properties().all(|property| has_rows(property, mesh.positions().len())));
    assert!(mesh.face_properties().all(|property| has_rows(property, mesh.faces().len())));
    Some(mesh)
}
