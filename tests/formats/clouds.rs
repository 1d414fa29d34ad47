//! What the tests of E57, PTX and PCD share.

use std::ops::ControlFlow;

use fastrand::Rng;
use objrush::internals::grammar_only;
use objrush::{Backend, Error, InputFormat, Mesh, Options, Origin, Precision, Source, Warning};

/// A mesh and its warnings, or an error's message and line.
type Outcome<'a> = Result<(&'a Mesh, &'a [Warning]), (&'a str, Option<u64>)>;

fn outcome(loaded: &Result<Mesh, Error>) -> Outcome<'_> {
    loaded.as_ref().map(|mesh| (mesh, mesh.warnings())).map_err(|error| (error.message(), error.line()))
}

/// Loads `bytes`, and asserts that the fast paths, small chunks, a pipe and batches all give the same.
pub fn read_with(options: &Options, bytes: impl AsRef<[u8]>) -> Result<Mesh, Error> {
    let bytes = bytes.as_ref();
    let loaded = grammar_only(options.clone()).load(Source::bytes(bytes));
    let small = options.clone().chunk_size(9 + bytes.len() / 30);
    for other in [
        options.load(Source::bytes(bytes)),
        options.clone().backend(Backend::Scalar).chunk_size(1 + bytes.len() / 300).load(Source::bytes(bytes)),
        small.load(Source::reader(bytes).named("<bytes>")),
    ] {
        assert_eq!(outcome(&other), outcome(&loaded), "{}", bytes.escape_ascii());
    }
    let mesh = loaded?;
    let mut count = 0;
    let mut properties = vec![Vec::<u8>::new(); mesh.position_properties().count()];
    small.stream(Source::bytes(bytes), |batch| {
        count += batch.positions().len();
        properties.iter_mut().zip(batch.position_properties()).for_each(|(all, own)| all.extend(own.bytes));
        ControlFlow::Continue(())
    })?;
    assert_eq!(count, mesh.positions().len());
    assert!(mesh.position_properties().map(|own| own.bytes).eq(&properties));
    assert!(mesh.position_properties().all(|own| own.bytes.len() == count * own.data_type.size()));
    assert!([0, count].contains(&mesh.normals().len()) && [0, count].contains(&mesh.colors().len()));
    Ok(mesh)
}

/// Reads in f64.
pub fn read(bytes: impl AsRef<[u8]>) -> Mesh {
    read_with(&Options::new().precision(Precision::F64), bytes).unwrap()
}

pub fn refusal(bytes: impl AsRef<[u8]>) -> Error {
    read_with(&Options::new(), bytes).unwrap_err()
}

pub fn positions(mesh: &Mesh) -> Vec<[f64; 3]> {
    (0..).map_while(|index| mesh.positions().get(index)).collect()
}

pub fn color_bytes(mesh: &Mesh) -> Vec<[u8; 3]> {
    mesh.colors().iter().map(|color| color.map(|channel| (255.0 * channel).round() as u8)).collect()
}

pub fn property(mesh: &Mesh, name: &str) -> Vec<f64> {
    let found = mesh.position_properties().find(|own| own.name == name).expect(name);
    (0..).map_while(|index| found.get(index)).collect()
}

pub fn warning_names(mesh: &Mesh) -> Vec<&'static str> {
    mesh.warnings().iter().map(|warning| warning.kind().name()).collect()
}

/// Changes one byte of the file in each of 300 trials, calls `repair`, and reads it in every way. Returns how many fail.
pub fn damage(bytes: &[u8], format: InputFormat, repair: impl Fn(&mut Vec<u8>)) -> usize {
    let mut rng = Rng::with_seed(57);
    let mut trial = |round: usize| {
        let mut damaged = bytes.to_vec();
        let place = rng.usize(..damaged.len());
        let byte = rng.choice(*b"  \t\n\r#-.e,01289\0\x01\x7F\xFF").unwrap();
        match round % 8 {
            0 => damaged.insert(place, byte),
            1 => damaged.truncate(place),
            _ => damaged[place] = byte,
        }
        repair(&mut damaged);
        let options = match round % 3 {
            0 => Options::new().skip_invalid(true),
            1 => Options::new().origin(Origin::Auto),
            _ => Options::new(),
        };
        read_with(&options.input_format(format), damaged).is_err()
    };
    (0..300).filter(|&round| trial(round)).count()
}
