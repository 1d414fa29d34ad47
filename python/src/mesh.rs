//! A mesh, and all that can be done with one.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;

use objrush::internals::{self, Call, MaterialParts, materials_json};
use objrush::{ErrorKind, Material, Mesh, Options, Positions, Property, Shading, TextureMap};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use pyo3::types::PyDict;

use crate::arrays::{self, Buffers, LABELS, Lent, Run};
use crate::build::Parts;
use crate::messages::{Notice, exception, notices};
use crate::options::{self, Framing, Keywords, argument, picture};
use crate::{sample, worker};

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
    fn from_arrays(py: Python, parts: Parts) -> PyResult<Self> {
        let builder = parts.builder()?;
        let built = worker::run(py, Keywords::parse(&PyDict::new(py), Call::Compute)?, |options| {
            Ok(internals::build(options, builder))
        });
        built?.map(Self::new).map_err(|error| PyValueError::new_err(error.to_string()))
    }

    #[staticmethod]
    fn merged(named: Vec<(String, PyRef<Self>)>, keywords: &Bound<PyDict>) -> PyResult<Self> {
        let named: Vec<_> = named.into_iter().map(|(name, mesh)| (name, mesh.0.clone())).collect();
        let merge =
            move |options: &Options| options.merge_meshes(named.iter().map(|(name, mesh)| (name.as_str(), &**mesh)));
        worker::run(keywords.py(), Keywords::parse(keywords, Call::Compute)?, merge).map(Self::new)
    }

    fn arrays(&self) -> Vec<Lent> {
        internals::dump_arrays(&self.0).map(arrays::lend).collect()
    }

    fn runs(&self, elements: &Bound<PyAny>, label: &Bound<PyAny>) -> PyResult<Vec<Run>> {
        let mesh = &*self.0;
        let label = argument("label", label, |label| label.choice(&LABELS))?;
        let kinds = [("faces", mesh.faces()), ("lines", mesh.lines()), ("points", mesh.points())];
        Ok(arrays::runs(argument("elements", elements, |kind| kind.choice(&kinds))?, label, mesh.names(label)))
    }

    fn materials(&self) -> String {
        materials_json(&self.0)
    }

    fn find_texture(&self, material: &Bound<PyAny>, keyword: &Bound<PyAny>) -> PyResult<Option<PathBuf>> {
        Ok(self.map(material, keyword)?.and_then(|(material, map)| self.0.find_texture(material, map)))
    }

    fn read_texture(&self, py: Python, material: &Bound<PyAny>, keyword: &Bound<PyAny>) -> PyResult<Option<Vec<u8>>> {
        let Some((material, map)) = self.map(material, keyword)? else { return Ok(None) };
        py.detach(|| self.0.read_texture(material, map)).map_err(|error| exception(py, &error))
    }

    /// The textures that are no files on the disk, and that a pickle must therefore hold.
    fn carried_textures(&self, py: Python) -> HashMap<String, Vec<u8>> {
        let mesh = &*self.0;
        let mut carried = HashMap::new();
        py.detach(|| {
            for material in mesh.materials().iter().chain(internals::implied_material(mesh)) {
                for (_, property) in material.properties() {
                    let Property::Map(map) = property else { continue };
                    let path = internals::texture_path(material, map);
                    if !carried.contains_key(&path) && mesh.find_texture(material, map).is_none() {
                        carried.extend(mesh.read_texture(material, map).ok().flatten().map(|bytes| (path, bytes)));
                    }
                }
            }
        });
        carried
    }

    fn implied_material(&self) -> Option<MaterialParts> {
        internals::implied_material(&self.0).map(internals::material_parts)
    }

    fn with_implied_material(&self, parts: MaterialParts) -> Self {
        Self::new(internals::with_implied_material(&self.0, &parts))
    }

    fn warnings(&self) -> Vec<Notice> {
        notices(self.0.warnings())
    }

    fn origin(&self) -> Option<(f64, f64, f64)> {
        self.0.origin().map(Into::into)
    }

    fn format(&self) -> Option<&'static str> {
        self.0.format().map(|format| format.name())
    }

    fn assets(&self) -> Option<PathBuf> {
        objrush::internals::asset_folder(&self.0).and_then(|folder| std::path::absolute(folder).ok())
    }

    fn verify(&self, keywords: &Bound<PyDict>) -> PyResult<()> {
        self.run(keywords, Call::Compute, Options::verify)
    }

    fn measure<'py>(&self, base: &Bound<PyAny>, keywords: &Bound<'py, PyDict>) -> PyResult<Bound<'py, PyDict>> {
        let base = options::base(base)?;
        let found = self.run(keywords, Call::Reshape, move |options, mesh| {
            base.into_iter().fold(options.clone(), Options::base).measure(&options.reshape(mesh)?.mesh)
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
        let choices = [("groups", Shading::Groups), ("smooth", Shading::Smooth), ("flat", Shading::Flat)];
        let shading = argument("shading", shading, |shading| shading.choice(&choices))?;
        self.run(keywords, Call::Compute, move |options, mesh| options.compute_normals(mesh, shading)).map(Self::new)
    }

    fn with_positions(&self, bytes: PyBackedBytes, is_f64: bool, keywords: &Bound<PyDict>) -> PyResult<Self> {
        let moved = move |options: &Options, mesh: &Mesh| {
            let aligned: Vec<u64> = bytemuck::pod_collect_to_vec(&bytes);
            let bytes = &bytemuck::cast_slice::<_, u8>(&aligned)[..bytes.len()];
            let positions = match is_f64 {
                true => Positions::F64(bytemuck::cast_slice(bytes)),
                false => Positions::F32(bytemuck::cast_slice(bytes)),
            };
            internals::with_positions(options, mesh, positions)
        };
        self.run(keywords, Call::Compute, moved).map(Self::new)
    }

    fn transformed(&self, matrix: [[f64; 4]; 4], keywords: &Bound<PyDict>) -> PyResult<Self> {
        let made = self.run(keywords, Call::Compute, move |options, mesh| match options.transform(mesh, matrix) {
            Err(error) if error.kind() == ErrorKind::Invalid => Ok(Err(PyValueError::new_err(error.to_string()))),
            other => other.map(Ok),
        });
        made?.map(Self::new)
    }

    fn without_origin(&self) -> Self {
        Self::new(internals::without_origin(&self.0))
    }

    fn dressed_triangles(&self, py: Python) -> PyResult<Self> {
        self.run(&PyDict::new(py), Call::Compute, internals::dressed_triangles).map(Self::new)
    }

    fn face_colors(&self) -> Option<Vec<u8>> {
        internals::face_colors(&self.0).map(Vec::into_flattened)
    }

    fn buffers(&self, keywords: &Bound<PyDict>) -> PyResult<Buffers> {
        self.run(keywords, Call::Compute, |options, mesh| options.render_buffers(mesh).map(Buffers::new))
    }

    fn sample(
        &self,
        count: &Bound<PyAny>,
        seed: &Bound<PyAny>,
        keywords: &Bound<PyDict>,
    ) -> PyResult<(Self, Vec<Notice>)> {
        let count = argument("n", count, |count| count.count::<u32>())?;
        let seed = argument("seed", seed, |seed| seed.count())?;
        let cloud = self
            .run(keywords, Call::Compute, move |options, mesh| sample::sample(options, mesh, count as usize, seed))??;
        Ok((Self::new(cloud.mesh), notices(&cloud.warnings)))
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
            internals::refuse_reshaping(options)?;
            options.draw(mesh, &picture, &mut png).map(|_| png)
        })
    }
}
