//! LAS and LAZ.

#[cfg(feature = "laz")]
mod compressed;
mod files;
mod reading;
mod writing;

use objrush::{Error, Format, Mesh, Options, Source};

/// Loads the file, and asserts that small chunks and a stream give the same.
fn try_load_with(options: &Options, bytes: &[u8]) -> Result<Mesh, Error> {
    let outcome = |loaded: &Result<Mesh, Error>| match loaded {
        Ok(mesh) => Ok((mesh.clone(), warnings(mesh))),
        Err(error) => Err(error.message().to_owned()),
    };
    let loaded = options.load(Source::bytes(bytes));
    let small_chunks = options.clone().chunk_size(1 + bytes.len() / 13);
    assert_eq!(outcome(&small_chunks.load(Source::bytes(bytes))), outcome(&loaded), "in small chunks");
    assert_eq!(outcome(&small_chunks.load(Source::reader(bytes))), outcome(&loaded), "from a stream");
    loaded
}

fn load(bytes: &[u8]) -> Mesh {
    try_load_with(&Options::new(), bytes).unwrap()
}

fn refusal(bytes: &[u8]) -> String {
    try_load_with(&Options::new(), bytes).unwrap_err().message().to_owned()
}

fn load_skipping(bytes: &[u8]) -> Mesh {
    try_load_with(&Options::new().skip_invalid(true), bytes).unwrap()
}

fn warnings(mesh: &Mesh) -> String {
    mesh.warnings().iter().map(|warning| warning.message()).collect::<Vec<_>>().join("\n")
}

fn positions(mesh: &Mesh) -> &[[f64; 3]] {
    mesh.positions().as_f64().unwrap()
}

fn values(mesh: &Mesh, name: &str) -> Vec<f64> {
    let property = mesh.position_properties().find(|property| property.name == name).expect(name);
    (0..mesh.positions().len()).map(|row| property.get(row).unwrap()).collect()
}

/// The output and its warnings.
fn write_with(options: &Options, mesh: &Mesh, format: Format) -> (Vec<u8>, String) {
    let mut bytes = Vec::new();
    let warnings = options.write(mesh, &mut bytes, format).unwrap();
    (bytes, warnings.iter().map(|warning| warning.message()).collect::<Vec<_>>().join("\n"))
}

fn write(mesh: &Mesh, format: Format) -> (Vec<u8>, String) {
    write_with(&Options::new(), mesh, format)
}

/// Changes a few bytes of `file` again and again. Each result must be an error, or a valid mesh that can be written.
fn assert_survives_damage(file: &[u8], rounds: u64) {
    let mut refused = 0;
    for seed in 0..rounds {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut bytes = file.to_vec();
        for _ in 0..random.usize(1..4) {
            let end = if random.bool() { 700.min(bytes.len()) } else { bytes.len() };
            bytes[random.usize(4..end)] = [0, 255, random.u8(..)][random.usize(..3)];
        }
        match Options::new().skip_invalid(seed % 4 == 0).load(Source::bytes(&bytes)) {
            Ok(mesh) => {
                mesh.verify().unwrap();
                let mut written = Vec::new();
                if Options::new().write(&mesh, &mut written, Format::Las).is_ok() {
                    assert!(objrush::load(Source::bytes(&written)).is_ok(), "seed {seed}");
                }
            }
            Err(_) => refused += 1,
        }
    }
    assert!(0 < refused && refused < rounds, "{refused} of {rounds} were refused");
}
