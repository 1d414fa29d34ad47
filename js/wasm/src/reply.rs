//! Describes meshes, warnings and errors as JSON.

use std::any::Any;

use objrush::{DataType, Error, Label, Mesh, Property, Result, Warning};
use objrush_bindings::{dump_arrays, related_keywords};
use serde_json::{Map, Value, json};

/// Owns the memory that a reply points to.
#[derive(Default)]
pub struct Reply(Vec<Box<dyn Any>>);

/// Tells JavaScript where an array is: its type, its address and its length in bytes.
pub fn place(data_type: DataType, bytes: &[u8]) -> Value {
    json!([data_type.name(), bytes.as_ptr().expose_provenance(), bytes.len()])
}

pub fn text(bytes: &[u8]) -> Value {
    String::from_utf8_lossy(bytes).into()
}

pub fn texts(all: Vec<&[u8]>) -> Value {
    all.into_iter().map(text).collect()
}

impl Reply {
    pub fn keep(&mut self, owner: impl Any) {
        self.0.push(Box::new(owner));
    }

    /// The part of a reply that is the same for a mesh and for its buffers.
    pub fn description(&mut self, mesh: &Mesh) -> Result<Value> {
        Ok(json!({
            "format": mesh.format().map(|format| format.name()),
            "origin": mesh.origin(),
            "crs": mesh.crs().map(|crs| crs.as_str()),
            "materials": mesh.materials_json(),
            "warnings": mesh.warnings().iter().map(warning).collect::<Value>(),
            "textures": self.textures(mesh)?,
            "missingLibraries": texts(mesh.missing_libraries()),
        }))
    }

    /// Each map's path from the model's folder, and its bytes if they are in the archive or among the files.
    fn textures(&mut self, mesh: &Mesh) -> Result<Vec<Value>> {
        let mut textures = Vec::new();
        let mut places = Map::new();
        for (index, material) in mesh.materials().iter().enumerate() {
            for (keyword, property) in material.properties() {
                let Property::Map(map) = property else { continue };
                let path = String::from_utf8_lossy(&material.texture_path(map)).into_owned();
                if !places.contains_key(&path) {
                    let bytes = mesh.read_texture(material, map)?;
                    places.insert(path.clone(), bytes.as_deref().map(|bytes| place(DataType::U8, bytes)).into());
                    self.keep(bytes);
                }
                textures.push(json!({"material": index, "keyword": keyword, "bytes": places[&path], "path": path}));
            }
        }
        Ok(textures)
    }

    pub fn mesh(&mut self, mesh: Mesh) -> Result<Value> {
        let runs = |label| {
            let run = |run: objrush::Run| {
                let name = run.name.and_then(|index| mesh.names(label).get(index)).map(text);
                json!({"start": run.elements.start, "count": run.elements.len(), "name": name})
            };
            mesh.faces().runs(label).map(run).collect::<Value>()
        };
        let mut json = self.description(&mesh)?;
        json["arrays"] =
            dump_arrays(&mesh).map(|array| json!([array.name, place(array.data_type, array.bytes)])).collect();
        json["runs"] = json!({
            "object": runs(Label::Object),
            "group": runs(Label::Group),
            "material": runs(Label::Material),
            "smoothing": runs(Label::Smoothing),
        });
        self.keep(mesh);
        Ok(json)
    }
}

/// Names the options that bear on a message, as in ` (see the option skipInvalid)`. It is empty if there are none.
fn hint(methods: &[&'static str]) -> String {
    let camel_case = |keyword: &str| {
        let mut words = keyword.split('_');
        let first = words.next().unwrap_or_default().to_owned();
        words.fold(first, |name, word| name + &word[..1].to_uppercase() + &word[1..])
    };
    let names: Vec<_> = related_keywords(methods).into_iter().map(camel_case).collect();
    if names.is_empty() { String::new() } else { format!(" (see the option {})", names.join(" or ")) }
}

fn warning(own: &Warning) -> Value {
    let message = own.message().to_owned() + &hint(own.related_options());
    json!({"kind": own.kind().name(), "count": own.count(), "file": own.file(), "line": own.line(), "message": message})
}

pub fn error(own: &Error) -> Value {
    json!({
        "kind": own.kind().name(),
        "message": format!("{own}{}", hint(own.related_options())),
        "file": own.file(),
        "line": own.line(),
        "column": own.column(),
        "byteOffset": own.byte_offset(),
    })
}
