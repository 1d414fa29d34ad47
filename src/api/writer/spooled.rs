//! Joins the parts of a mesh in temporary files, one for each array.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};

use super::part::MeshPart;
use crate::diagnostics::error::{Error, Result};
use crate::exec::storage::bytes::Bytes;
use crate::exec::storage::file::{temporary, temporary_error};
use crate::exec::storage::mapping::Mapping;
use crate::mesh::names::Interner;
use crate::mesh::properties::{Owner, PropertyArray};
use crate::mesh::schema::{ArrayId, List, NO_NAME, PerArray, Shape};
use crate::mesh::{Label, Mesh, NO_INDEX, Precision};

/// How many indices are prepared in memory at a time.
const BLOCK_INDICES: usize = 1 << 14;

/// An array that grows at its end. It has no file until it has contents.
#[derive(Default)]
struct ArrayFile(Option<BufWriter<File>>);

impl ArrayFile {
    fn append(&mut self, bytes: &[u8], folder: &Path) -> Result<()> {
        if bytes.is_empty() {
            return Ok(());
        }
        let file = match &mut self.0 {
            Some(file) => file,
            None => self.0.insert(BufWriter::new(temporary(folder)?)),
        };
        file.write_all(bytes).map_err(|error| temporary_error(folder, error))
    }

    fn repeat(&mut self, value: u32, count: usize, folder: &Path) -> Result<()> {
        let block = vec![value; count.min(BLOCK_INDICES)];
        for start in (0..count).step_by(BLOCK_INDICES) {
            self.append(bytemuck::cast_slice(&block[..block.len().min(count - start)]), folder)?;
        }
        Ok(())
    }

    /// Appends indices with `offset` added to each but [`NO_INDEX`].
    fn append_shifted(&mut self, indices: &[u32], offset: u32, folder: &Path) -> Result<()> {
        if offset == 0 {
            return self.append(bytemuck::cast_slice(indices), folder);
        }
        for block in indices.chunks(BLOCK_INDICES) {
            let shifted: Vec<u32> = block.iter().map(|index| index.saturating_add(offset)).collect();
            self.append(bytemuck::cast_slice(&shifted), folder)?;
        }
        Ok(())
    }

    /// Readies an array that a mesh leaves out while it holds only `default`, and says whether to append `values` to it.
    /// `earlier` entries come before them. If `values` is empty, it stands for `count` defaults.
    fn pad(&mut self, values: &[u32], default: u32, earlier: usize, count: usize, folder: &Path) -> Result<bool> {
        if values.iter().all(|&value| value == default) {
            if self.0.is_some() {
                self.repeat(default, count, folder)?;
            }
            return Ok(false);
        }
        if self.0.is_none() {
            self.repeat(default, earlier, folder)?;
        }
        Ok(true)
    }

    fn map(self, folder: &Path) -> Result<Bytes> {
        let Some(file) = self.0 else { return Ok(Bytes::default()) };
        let file = file.into_inner().map_err(|error| temporary_error(folder, error.into_error()))?;
        Mapping::new(&file).map(Bytes::new).map_err(|error| Error::io("map a temporary file", error))
    }
}

/// The arrays of all parts so far. Only the distinct names stay in memory.
pub(super) struct SpooledMesh {
    folder: PathBuf,
    arrays: PerArray<ArrayFile>,
    /// Each property, still without its bytes, and the file that has them.
    properties: Vec<(PropertyArray, ArrayFile)>,
    precision: Precision,
    /// Whether the texture coordinates and normals are one for each position, by [`List`].
    is_per_position: [bool; 3],
    /// The name of the latest face, by [`Label`].
    latest_names: [u64; 4],
    corners: usize,
    pub names: [Interner; 4],
    /// The number of positions, texture coordinates and normals.
    pub list_lengths: [u64; 3],
    pub faces: usize,
}

impl SpooledMesh {
    /// Fails if `folder` cannot take temporary files.
    pub fn new(folder: PathBuf) -> Result<Self> {
        temporary(&folder)?;
        Ok(Self {
            folder,
            arrays: PerArray::default(),
            properties: Vec::new(),
            precision: Precision::F32,
            is_per_position: [false; 3],
            latest_names: [NO_NAME; 4],
            corners: 0,
            names: Default::default(),
            list_lengths: [0; 3],
            faces: 0,
        })
    }

    /// Refuses a part that would give a list both entries of its own and one entry for each position.
    pub fn check_binding(&self, part: &MeshPart) -> Result<()> {
        for list in [List::Texcoord, List::Normal] {
            let new = part.list(list);
            let has_entries = new.count > 0 || !new.indices.is_empty();
            let had_entries = self.list_lengths[list as usize] > 0;
            if has_entries && had_entries && new.is_per_position != self.is_per_position[list as usize] {
                let noun = list.noun();
                return Err(Error::invalid(format!(
                    "some batches index their {noun}s, and others have one a position"
                )));
            }
        }
        Ok(())
    }

    /// Appends a part that has passed its checks.
    pub fn append(&mut self, part: &MeshPart) -> Result<()> {
        if part.count(Owner::Position) > 0 {
            self.precision = if part.is_f64 { Precision::F64 } else { Precision::F32 };
        }
        for list in List::ALL {
            self.append_list(part, list)?;
        }
        let folder = &self.folder;
        self.arrays[ArrayId::Colors].append(bytemuck::cast_slice(part.colors), folder)?;
        self.arrays[ArrayId::Alphas].append(bytemuck::cast_slice(part.alphas), folder)?;
        let sizes = &mut self.arrays[ArrayId::Sizes(Shape::Face)];
        if sizes.pad(part.sizes, 3, self.faces, part.count(Owner::Face), folder)? {
            sizes.append(bytemuck::cast_slice(part.sizes), folder)?;
        }
        self.append_properties(part)?;
        for label in Label::ALL {
            self.append_runs(part, label)?;
        }
        self.corners += part.corner_count();
        self.faces += part.count(Owner::Face);
        Ok(())
    }

    fn append_list(&mut self, part: &MeshPart, list: List) -> Result<()> {
        let (new, folder) = (part.list(list), &self.folder);
        self.arrays[list.array()].append(new.bytes, folder)?;
        self.is_per_position[list as usize] |= new.is_per_position;
        let offset = if part.has_global_indices { 0 } else { self.list_lengths[list as usize] as u32 };
        let indices = &mut self.arrays[ArrayId::Indices(Shape::Face, list)];
        if indices.pad(new.indices, NO_INDEX, self.corners, part.corner_count(), folder)? {
            indices.append_shifted(new.indices, offset, folder)?;
        }
        self.list_lengths[list as usize] += new.count as u64;
        Ok(())
    }

    fn append_properties(&mut self, part: &MeshPart) -> Result<()> {
        for &(owner, array) in part.properties.iter().filter(|property| !property.1.bytes.is_empty()) {
            let known = self.properties.iter().position(|(own, _)| own.owner == owner && *own.name == *array.name);
            let index = known.unwrap_or(self.properties.len());
            if known.is_none() {
                let property = PropertyArray::new(owner, array.name, array.data_type, Bytes::default());
                self.properties.push((property, ArrayFile::default()));
            }
            self.properties[index].1.append(array.bytes, &self.folder)?;
        }
        Ok(())
    }

    fn append_runs(&mut self, part: &MeshPart, label: Label) -> Result<()> {
        let mut changes = part.labels.iter().filter(|change| change.0 == label).peekable();
        // The last name of the part before must not carry over.
        if part.count(Owner::Face) > 0 && changes.peek().is_none_or(|change| change.1 > 0) {
            self.start_run(label, 0, b"")?;
        }
        changes.try_for_each(|&(_, first, name)| self.start_run(label, first, name))
    }

    fn start_run(&mut self, label: Label, first_in_part: usize, name: &[u8]) -> Result<()> {
        let name = if name.is_empty() { NO_NAME } else { self.names[label as usize].intern(name)? as u64 };
        if name == self.latest_names[label as usize] {
            return Ok(());
        }
        self.latest_names[label as usize] = name;
        let run = [(self.faces + first_in_part) as u64, name];
        self.arrays[ArrayId::Runs(Shape::Face, label)].append(bytemuck::bytes_of(&run), &self.folder)
    }

    /// Maps the arrays into `mesh`, which has nothing but its materials, origin and asset folder.
    pub fn fill(self, mut mesh: Mesh) -> Result<Mesh> {
        mesh.encoding.precision = self.precision;
        for (id, file) in self.arrays.into_entries().filter(|(_, file)| file.0.is_some()) {
            mesh.arrays[id] = file.map(&self.folder)?;
        }
        for list in List::ALL.into_iter().filter(|&list| self.is_per_position[list as usize]) {
            let position_indices = mesh.arrays[ArrayId::Indices(Shape::Face, List::Position)].clone();
            mesh.arrays[ArrayId::Indices(Shape::Face, list)] = position_indices;
        }
        for (property, file) in self.properties {
            mesh.properties.push(PropertyArray { bytes: file.map(&self.folder)?, ..property });
        }
        mesh.properties.sort_by_key(|property| property.owner);
        for (label, names) in Label::ALL.into_iter().zip(self.names) {
            if label != Label::Material {
                mesh.set_names(label, names.into_strings());
            }
        }
        Ok(mesh)
    }
}
