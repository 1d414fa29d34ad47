//! A mesh, and all that can be done with one.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;

use objrush::{Bounds, ErrorKind, Material, Mesh, Options, Positions, Property, TextureMap};
use objrush_bindings::{Call, dump_arrays};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use pyo3::types::PyDict;

use crate::aligned::AlignedBytes;
use crate::arrays::{self, Buffers, LABELS, Lent, Run};
use crate::build::{self, Arrays, Description, DescriptionArguments};
use crate::messages::{Notice, exception, notices, value_error};
use crate::options::{self, Framing, Keywords, argument, picture};
use crate::worker;

#[pyclass(frozen, name = "Mesh", module = "objrush._native")]
pub struct NativeMesh(pub Arc<Mesh>);

impl NativeMesh {
    pub fn new(mesh: Mesh) -> Self {
        Self(mesh.into())
    }

    fn run<T: Send + 'static>(
        &self,
        keywords: &Bound<PyDict>,
        call: Call,
        work: impl FnOnce(&Options, &Mesh) -> objrush::Result<T> + Send + 'static,
    ) -> PyResult<T> {
        let mesh = self.0.clone();
        worker::run(keywords.py(), Keywords::parse(keywords, call)?, move |options| work(options, &mesh))
    }

    /// Makes another mesh. If the library finds an argument invalid, that is a `ValueError`.
    fn derive(
        &self,
        keywords: &Bound<PyDict>,
        work: impl FnOnce(&Options, &Mesh) -> objrush::Result<Mesh> + Send + 'static,
    ) -> PyResult<Self> {
        let made = self.run(keywords, Call::Derive, move |options, mesh| match work(options, mesh) {
            Err(error) if error.kind() == ErrorKind::Invalid => Ok(Err(error)),
            other => other.map(Ok),
        });
        made?.map(Self::new).map_err(value_error)
    }

    fn map(&self, material: &Bound<PyAny>, keyword: &Bound<PyAny>) -> PyResult<Option<(&Material, TextureMap<'_>)>> {
        let material = self.0.materials().get(argument("material", material, |index| index.count::<usize>())?);
        argument("keyword", keyword, |keyword| {
            let keyword = keyword.text()?;
            Ok(material.and_then(|material| Some((material, material.map(keyword)?))))
        })
    }
}

#[pymethods]
impl NativeMesh {
    #[new]
    fn from_arrays(arrays: Arrays, description: DescriptionArguments, asset_files: &Bound<PyAny>) -> PyResult<Self> {
        let py = asset_files.py();
        let builder = build::builder(&arrays, Description::parse(&description)?);
        let mut keywords = Keywords::parse(&PyDict::new(py), Call::Compute)?;
        if !asset_files.is_none() {
            keywords.options = options::with_asset_files(keywords.options, asset_files)?;
        }
        worker::run(py, keywords, |options| Ok(options.build(builder)))?.map(Self::new).map_err(value_error)
    }

    #[staticmethod]
    fn merged(named: Vec<(String, PyRef<Self>)>, keywords: &Bound<PyDict>) -> PyResult<Self> {
        let named: Vec<_> = named.into_iter().map(|(name, mesh)| (name, mesh.0.clone())).collect();
        let merge =
            move |options: &Options| options.merge_meshes(named.iter().map(|(name, mesh)| (name.as_str(), &**mesh)));
        worker::run(keywords.py(), Keywords::parse(keywords, Call::Derive)?, merge).map(Self::new)
    }

    fn arrays(&self) -> Vec<Lent> {
        dump_arrays(&self.0).map(arrays::lend).collect()
    }

    fn runs(&self, elements: &Bound<PyAny>, label: &Bound<PyAny>) -> PyResult<Vec<Run>> {
        let mesh = &*self.0;
        let label = argument("label", label, |label| label.choice(&LABELS))?;
        let kinds = [("faces", mesh.faces()), ("lines", mesh.lines()), ("points", mesh.points())];
        Ok(arrays::runs(argument("elements", elements, |kind| kind.choice(&kinds))?, label, mesh.names(label)))
    }

    fn materials(&self) -> String {
        self.0.materials_json()
    }

    fn find_texture(&self, material: &Bound<PyAny>, keyword: &Bound<PyAny>) -> PyResult<Option<PathBuf>> {
        Ok(self.map(material, keyword)?.and_then(|(material, map)| self.0.find_texture(material, map)))
    }

    fn read_texture(&self, py: Python, material: &Bound<PyAny>, keyword: &Bound<PyAny>) -> PyResult<Option<Vec<u8>>> {
        let Some((material, map)) = self.map(material, keyword)? else { return Ok(None) };
        py.detach(|| self.0.read_texture(material, map)).map_err(|error| exception(py, &error))
    }

    /// The textures that are in an archive or in memory. A pickle must hold these, and finds the others on the disk.
    fn carried_textures(&self, py: Python) -> HashMap<String, Vec<u8>> {
        let mesh = &*self.0;
        let mut carried = HashMap::new();
        py.detach(|| {
            for material in mesh.materials().iter().chain(mesh.implied_material()) {
                for (_, property) in material.properties() {
                    let Property::Map(map) = property else { continue };
                    let path = String::from_utf8_lossy(&material.texture_path(map)).into_owned();
                    if !carried.contains_key(&path) && mesh.find_texture(material, map).is_none() {
                        carried.extend(mesh.read_texture(material, map).ok().flatten().map(|bytes| (path, bytes)));
                    }
                }
            }
        });
        carried
    }

    fn warnings(&self) -> Vec<Notice> {
        notices(self.0.warnings())
    }

    fn origin(&self) -> Option<(f64, f64, f64)> {
        self.0.origin().map(Into::into)
    }

    fn crs(&self) -> Option<&str> {
        self.0.crs().map(|crs| crs.as_str())
    }

    fn bounds(&self, py: Python) -> PyResult<Option<Bounds>> {
        self.run(&PyDict::new(py), Call::Compute, Options::bounds)
    }

    fn format(&self) -> Option<&'static str> {
        self.0.format().map(|format| format.name())
    }

    fn assets(&self) -> Option<PathBuf> {
        self.0.texture_folder().and_then(|folder| std::path::absolute(folder).ok())
    }

    fn verify(&self, keywords: &Bound<PyDict>) -> PyResult<()> {
        self.run(keywords, Call::Compute, Options::verify)
    }

    fn measure<'py>(&self, base: &Bound<PyAny>, keywords: &Bound<'py, PyDict>) -> PyResult<Bound<'py, PyDict>> {
        let base = options::base(base)?;
        let found = self.run(keywords, Call::Reshape, move |options, mesh| {
            options::with_base(options, base).measure(&options.reshape(mesh)?.mesh)
        })?;
        let measures = PyDict::new(keywords.py());
        measures.set_item("area", found.area)?;
        measures.set_item("volume", found.volume)?;
        measures.set_item("components", found.components)?;
        measures.set_item("boundary_edges", found.boundary_edges)?;
        measures.set_item("non_manifold_edges", found.non_manifold_edges)?;
        measures.set_item("watertight", found.watertight)?;
        if let Some((up, height)) = found.base {
            measures.set_item("base", height)?;
            measures.set_item("up", up.name())?;
        }
        Ok(measures)
    }

    fn reshaped(&self, keywords: &Bound<PyDict>) -> PyResult<(Self, Vec<Notice>)> {
        let reshaped = self.run(keywords, Call::Reshape, Options::reshape)?;
        Ok((Self::new(reshaped.mesh), notices(&reshaped.warnings)))
    }

    fn triangulated(&self, keywords: &Bound<PyDict>) -> PyResult<Self> {
        self.run(keywords, Call::Compute, Options::triangulate).map(Self::new)
    }

    fn with_normals(&self, shading: &Bound<PyAny>, keywords: &Bound<PyDict>) -> PyResult<Self> {
        let shading = argument("shading", shading, |shading| shading.named())?;
        self.run(keywords, Call::Compute, move |options, mesh| options.compute_normals(mesh, shading)).map(Self::new)
    }

    fn with_positions(&self, bytes: PyBackedBytes, is_f64: bool, keywords: &Bound<PyDict>) -> PyResult<Self> {
        let moved = move |options: &Options, mesh: &Mesh| {
            let bytes = AlignedBytes::new(&bytes);
            let positions = if is_f64 { Positions::F64(bytes.values()) } else { Positions::F32(bytes.values()) };
            options.replace_positions(mesh, positions)
        };
        self.run(keywords, Call::Compute, moved).map(Self::new)
    }

    fn transformed(&self, matrix: [[f64; 4]; 4], keywords: &Bound<PyDict>) -> PyResult<Self> {
        self.derive(keywords, move |options, mesh| options.transform(mesh, matrix))
    }

    fn normalized(&self, into: &Bound<PyAny>, keywords: &Bound<PyDict>) -> PyResult<Self> {
        let into = argument("into", into, |into| into.named())?;
        self.derive(keywords, move |options, mesh| options.normalize(mesh, into))
    }

    fn select_faces(&self, mask: &[u8], keywords: &Bound<PyDict>) -> PyResult<Self> {
        let mask = flags(mask);
        self.derive(keywords, move |options, mesh| options.select_faces(mesh, &mask))
    }

    fn select_points(&self, mask: &[u8], keywords: &Bound<PyDict>) -> PyResult<Self> {
        let mask = flags(mask);
        self.derive(keywords, move |options, mesh| options.select_points(mesh, &mask))
    }

    /// The mesh as triangles, with the materials and attributes that its file only implies.
    fn resolved_triangles(&self, py: Python) -> PyResult<Self> {
        self.derive(&PyDict::new(py), |options, mesh| options.resolve_implicit(&options.triangulate(mesh)?))
    }

    fn face_colors(&self) -> Option<Vec<u8>> {
        self.0.face_colors().map(Vec::into_flattened)
    }

    fn buffers(&self, keywords: &Bound<PyDict>) -> PyResult<Buffers> {
        self.run(keywords, Call::Compute, |options, mesh| options.render_buffers(mesh).map(Buffers::new))
    }

    fn sample(&self, count: &Bound<PyAny>, seed: &Bound<PyAny>, keywords: &Bound<PyDict>) -> PyResult<Self> {
        let count = argument("n", count, |count| count.count())?;
        let seed = argument("seed", seed, |seed| seed.count())?;
        self.derive(keywords, move |options, mesh| options.sample(mesh, count, seed))
    }

    fn save(&self, path: &Bound<PyAny>, format: &Bound<PyAny>, keywords: &Bound<PyDict>) -> PyResult<Vec<Notice>> {
        let path = options::path("path", path)?;
        let format = options::format(format, Some(&path))?;
        self.run(keywords, Call::Save, move |options, mesh| Ok(notices(&options.save(mesh, path, format)?)))
    }

    fn to_bytes(&self, format: &Bound<PyAny>, keywords: &Bound<PyDict>) -> PyResult<(Vec<u8>, Vec<Notice>)> {
        let format = options::format(format, None)?;
        self.run(keywords, Call::Save, move |options, mesh| {
            let mut bytes = Vec::new();
            let warnings = options.write(mesh, &mut bytes, format)?;
            Ok((bytes, notices(&warnings)))
        })
    }

    fn draw(&self, framing: Framing, keywords: &Bound<PyDict>) -> PyResult<Vec<u8>> {
        let picture = picture(&framing)?;
        self.run(keywords, Call::Draw, move |options, mesh| {
            let mut png = Vec::new();
            options.check_no_steps()?;
            options.draw(mesh, &picture, &mut png).map(|_| png)
        })
    }
}

fn flags(mask: &[u8]) -> Vec<bool> {
    mask.iter().map(|&byte| byte != 0).collect()
}
