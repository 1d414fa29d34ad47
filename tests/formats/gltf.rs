//! Reading glTF and GLB.
#![cfg(feature = "gltf")]

mod compression;
mod faults;
mod files;
#[cfg(feature = "images")]
mod looks;
mod random;
mod scenes;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use bytemuck::Pod;
use objrush::{Error, Format, Label, Mesh, Options, Source};
use serde_json::{Value, json};

const I8: u32 = 5120;
const U8: u32 = 5121;
const I16: u32 = 5122;
const U16: u32 = 5123;
const U32: u32 = 5125;
const F32: u32 = 5126;
const CORNERS: [[f32; 3]; 3] = [[0.0, 0.0, 0.0], [1.0, 0.0, 0.0], [0.0, 2.0, 0.0]];

/// A glTF that is being put together, with one buffer.
#[derive(Clone)]
struct Model {
    json: Value,
    buffer: Vec<u8>,
}

impl Model {
    fn new() -> Self {
        Self { json: json!({"asset": {"version": "2.0"}, "scenes": [{"nodes": [0]}]}), buffer: Vec::new() }
    }

    /// One node with one primitive, which has these positions and no indices.
    fn of(positions: &[[f32; 3]]) -> Self {
        let mut model = Self::new();
        let positions = model.accessor(positions, F32);
        model.add("meshes", json!({"primitives": [{"attributes": {"POSITION": positions}}]}));
        model.add("nodes", json!({"mesh": 0}));
        model
    }

    fn add(&mut self, list: &str, entry: Value) -> usize {
        if self.json[list].is_null() {
            self.json[list] = json!([]);
        }
        let entries = self.json[list].as_array_mut().unwrap();
        entries.push(entry);
        entries.len() - 1
    }

    /// Returns where the bytes start in the buffer.
    fn append(&mut self, bytes: &[u8]) -> usize {
        let offset = self.buffer.len();
        self.buffer.extend(bytes);
        self.buffer.resize(self.buffer.len().next_multiple_of(4), 0);
        offset
    }

    fn view(&mut self, bytes: &[u8]) -> usize {
        let offset = self.append(bytes);
        self.add("bufferViews", json!({"buffer": 0, "byteOffset": offset, "byteLength": bytes.len()}))
    }

    fn accessor<T: Pod, const N: usize>(&mut self, rows: &[[T; N]], component: u32) -> usize {
        let view = self.view(bytemuck::cast_slice(rows.as_flattened()));
        self.accessor_of(view, component, N, rows.len())
    }

    fn accessor_of(&mut self, view: usize, component: u32, width: usize, count: usize) -> usize {
        let kind = if width == 16 { "MAT4" } else { ["SCALAR", "VEC2", "VEC3", "VEC4"][width - 1] };
        self.add("accessors", json!({"bufferView": view, "componentType": component, "type": kind, "count": count}))
    }

    /// The first primitive of the first mesh.
    fn primitive(&mut self) -> &mut Value {
        &mut self.json["meshes"][0]["primitives"][0]
    }

    fn attribute<T: Pod, const N: usize>(&mut self, name: &str, rows: &[[T; N]], component: u32) -> &mut Value {
        let accessor = self.accessor(rows, component);
        self.primitive()["attributes"][name] = accessor.into();
        &mut self.json["accessors"][accessor]
    }

    fn indices(&mut self, indices: &[u16]) {
        let accessor = self.accessor(indices.as_chunks::<1>().0, U16);
        self.primitive()["indices"] = accessor.into();
    }

    fn text(&self, uri: Option<&str>) -> Vec<u8> {
        let mut model = self.clone();
        model.json["buffers"] = json!([{"byteLength": self.buffer.len()}]);
        if let Some(uri) = uri {
            model.json["buffers"][0]["uri"] = uri.into();
        }
        // The fallback of compressed views, which need not exist.
        model.add("buffers", json!({"byteLength": 1, "uri": "fallback.bin"}));
        model.json.to_string().into_bytes()
    }

    fn glb(&self) -> Vec<u8> {
        let mut text = self.text(None);
        text.resize(text.len().next_multiple_of(4), b' ');
        let word = |number: usize| (number as u32).to_le_bytes();
        let header = [*b"glTF", word(2), word(28 + text.len() + self.buffer.len()), word(text.len()), *b"JSON"];
        [header.as_flattened(), &text, &word(self.buffer.len()), b"BIN\0", &self.buffer].concat()
    }

    fn load(&self) -> Mesh {
        load_with(&Options::new(), &self.glb()).unwrap()
    }

    fn error(&self) -> Error {
        load_with(&Options::new(), &self.glb()).unwrap_err()
    }
}

fn data_uri(bytes: &[u8]) -> String {
    format!("data:application/octet-stream;base64,{}", BASE64_STANDARD.encode(bytes))
}

/// Loads a file, and asserts that tasks of other sizes and a reader give the same.
fn load_with(options: &Options, file: &[u8]) -> Result<Mesh, Error> {
    let outcome = |loaded: &Result<Mesh, Error>| match loaded {
        Ok(mesh) => Ok((mesh.clone(), mesh.warnings().to_vec())),
        Err(error) => Err(error.message().to_owned()),
    };
    let expected = options.load(Source::bytes(file));
    assert_eq!(outcome(&options.clone().chunk_size(1).load(Source::bytes(file))), outcome(&expected));
    assert_eq!(
        outcome(&options.clone().chunk_size(100).load(Source::reader(file).named("<bytes>"))),
        outcome(&expected)
    );
    if let Ok(mesh) = &expected {
        // Reading a dump back checks every index and run.
        Options::new().load(Source::bytes(&written(mesh, Format::Dump))).unwrap().verify().unwrap();
    }
    expected
}

fn written(mesh: &Mesh, format: Format) -> Vec<u8> {
    let mut file = Vec::new();
    Options::new().write(mesh, &mut file, format).unwrap();
    file
}

fn positions(mesh: &Mesh) -> Vec<[f64; 3]> {
    (0..mesh.positions().len()).map(|index| mesh.positions().get(index).unwrap()).collect()
}

/// The position at each corner of the faces.
fn corners(mesh: &Mesh) -> Vec<[f64; 3]> {
    mesh.faces().position_indices().iter().map(|&index| mesh.positions().get(index as usize).unwrap()).collect()
}

/// The name of each face.
fn labels(mesh: &Mesh, label: Label) -> Vec<&str> {
    let name =
        |index: Option<usize>| index.map_or("", |own| str::from_utf8(mesh.names(label).get(own).unwrap()).unwrap());
    mesh.faces().runs(label).flat_map(|run| vec![name(run.name); run.elements.len()]).collect()
}

/// All its warnings, as text.
fn said(mesh: &Mesh) -> String {
    mesh.warnings().iter().map(|own| format!("{}: {}\n", own.kind().name(), own.message())).collect()
}

#[track_caller]
fn assert_near<T: Copy + Into<f64> + std::fmt::Debug, const N: usize>(got: &[[T; N]], want: &[[f64; N]], slack: f64) {
    let is_near = got.as_flattened().iter().zip(want.as_flattened()).all(|(&a, b)| (a.into() - b).abs() <= slack);
    assert!(is_near && got.len() == want.len(), "{got:?} is not {want:?}");
}

#[track_caller]
fn assert_says(text: impl ToString, part: &str) {
    assert!(text.to_string().contains(part), "{:?} lacks {part:?}", text.to_string());
}

#[cfg(feature = "zip")]
fn zipped(entries: &[(&str, &[u8])]) -> Vec<u8> {
    let mut archive = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
    for (name, contents) in entries {
        archive.start_file(*name, zip::write::SimpleFileOptions::default()).unwrap();
        std::io::Write::write_all(&mut archive, contents).unwrap();
    }
    archive.finish().unwrap().into_inner()
}
