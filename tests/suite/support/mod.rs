pub mod random_text;
pub mod reference;

use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::{OnceLock, mpsc};
use std::time::Duration;

use objrush::internals::grammar_only;
use objrush::{Backend, Elements, Error, Label, Mesh, Options, Source, Warning};

pub const TRIANGLE: &str = "v 0 0 0\nv 1 0 0\nv 0 1 0\n";

/// The back ends that this CPU runs. The others are reported as skipped. AVX-512 has AVX2's code.
pub fn backends() -> &'static [Backend] {
    static AVAILABLE: OnceLock<Vec<Backend>> = OnceLock::new();
    AVAILABLE.get_or_init(|| {
        let all = [Backend::Scalar, Backend::Avx2, Backend::Neon];
        let (available, missing): (Vec<_>, Vec<_>) = all.into_iter().partition(|backend| backend.resolve().is_some());
        // Straight to the stream, which the test harness does not capture.
        let report = format!("back ends tested: {available:?}; skipped, as this CPU lacks them: {missing:?}\n");
        std::io::stderr().write_all(report.as_bytes()).unwrap();
        available
    })
}

/// Fails instead of hanging.
pub fn finishes<R: Send + 'static>(work: impl FnOnce() -> R + Send + 'static) -> R {
    let (sender, receiver) = mpsc::channel();
    std::thread::spawn(move || sender.send(work()));
    receiver.recv_timeout(Duration::from_secs(120)).expect("the work hangs or panics")
}

/// Everything that a caller can see of a load.
pub fn outcome(options: &Options, text: &[u8]) -> Result<(Mesh, Vec<Warning>), String> {
    options
        .load(Source::bytes(text))
        .map(|mesh| (mesh.clone(), mesh.warnings().to_vec()))
        .map_err(|error| error.to_string())
}

/// Loads `text`, and asserts that every back end and several chunk sizes agree with the grammar alone.
pub fn try_load_with(options: &Options, text: impl AsRef<[u8]>) -> Result<Mesh, Error> {
    let text = text.as_ref();
    let expected = outcome(&grammar_only(options.clone()), text);
    for &backend in backends() {
        for chunk in [1 + text.len() / 200, 7 + text.len() / 50, 1 << 20] {
            assert_eq!(
                outcome(&options.clone().backend(backend).chunk_size(chunk), text),
                expected,
                "{backend}, chunks of {chunk}"
            );
        }
    }
    options.load(Source::bytes(text))
}

pub fn load(text: impl AsRef<[u8]>) -> Mesh {
    try_load_with(&Options::new(), text).unwrap()
}

pub fn error(text: impl AsRef<[u8]>) -> Error {
    try_load_with(&Options::new(), text).unwrap_err()
}

/// The kind, count and line of each warning.
pub fn kinds(warnings: &[Warning]) -> Vec<(&'static str, u64, Option<u64>)> {
    warnings.iter().map(|warning| (warning.kind().name(), warning.count(), warning.line())).collect()
}

pub fn positions(mesh: &Mesh) -> &[[f32; 3]] {
    mesh.positions().as_f32().unwrap()
}

/// The name of each element; empty for none.
pub fn labels(mesh: &Mesh, elements: Elements, label: Label) -> Vec<String> {
    let name = |index: Option<usize>| {
        index.map_or(String::new(), |index| String::from_utf8_lossy(mesh.names(label).get(index).unwrap()).into())
    };
    elements.runs(label).flat_map(|run| vec![name(run.name); run.elements.len()]).collect()
}

/// The normal that a renderer gets at each corner of each triangle.
pub fn shown_normals(mesh: &Mesh) -> Vec<[f32; 3]> {
    let packed = mesh.pack(&objrush::Layout::new([objrush::VertexAttribute::Normal])).unwrap();
    let mut normals = vec![[0f32; 3]; packed.vertex_bytes() / 12];
    let mut indices = vec![0u32; packed.index_bytes() / 4];
    packed.write_vertices(bytemuck::cast_slice_mut(&mut normals)).unwrap();
    packed.write_indices(bytemuck::cast_slice_mut(&mut indices)).unwrap();
    indices.iter().map(|&vertex| normals[vertex as usize]).collect()
}

pub fn repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

pub struct Folder(tempfile::TempDir);

impl Folder {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> PathBuf {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), contents).unwrap();
        self.path(name)
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        std::fs::read(self.path(name)).unwrap()
    }

    pub fn names(&self) -> Vec<String> {
        let mut names: Vec<_> =
            self.0.path().read_dir().unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }
}
