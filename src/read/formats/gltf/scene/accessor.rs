//! Reads any range of an accessor's rows: strided, quantized, sparse, or all zeros.

use std::ops::Range;

use super::buffers::LoadedBuffers;
use super::schema::{SparseArray, SparseJson};
use super::{damaged, entry};
use crate::diagnostics::error::Result;
use crate::diagnostics::printable::quoted;
use crate::exec::storage::bytes::Bytes;
use crate::mesh::DataType;

/// Rows of numbers, all of which lie within `bytes`.
#[derive(Clone)]
pub(super) struct Accessor {
    /// Empty if every row is zero.
    bytes: Bytes,
    stride: usize,
    pub data_type: DataType,
    /// The numbers in a row.
    pub width: usize,
    pub count: usize,
    pub is_normalized: bool,
    sparse: Option<Box<Sparse>>,
}

/// Rows that replace some of an accessor's.
#[derive(Clone)]
struct Sparse {
    /// In ascending order.
    indices: Accessor,
    values: Accessor,
}

fn data_type(code: usize, owner: &str) -> Result<DataType> {
    Ok(match code {
        5120 => DataType::I8,
        5121 => DataType::U8,
        5122 => DataType::I16,
        5123 => DataType::U16,
        5124 => DataType::I32,
        5125 => DataType::U32,
        5126 => DataType::F32,
        _ => return Err(damaged(format!("`{owner}` has the unknown component type {code}"))),
    })
}

#[inline(always)]
fn gather<const SIZE: usize, const N: usize, T>(
    bytes: &[u8],
    stride: usize,
    rows: &mut [[T; N]],
    convert: impl Fn([u8; SIZE]) -> T,
) {
    if stride == SIZE * N {
        for (slot, &value) in rows.as_flattened_mut().iter_mut().zip(bytes.as_chunks().0) {
            *slot = convert(value);
        }
        return;
    }
    for (slot, row) in rows.iter_mut().zip(bytes.chunks(stride)) {
        let values = row[..SIZE * N].as_chunks().0;
        *slot = std::array::from_fn(|component| convert(values[component]));
    }
}

impl Accessor {
    /// The accessor of `bytes`, which are whole rows with no gaps.
    pub fn packed(bytes: Bytes, data_type: DataType, width: usize) -> Self {
        let stride = width * data_type.size();
        Self { count: bytes.len() / stride, bytes, stride, data_type, width, is_normalized: false, sparse: None }
    }

    pub fn open(index: usize, buffers: &mut LoadedBuffers) -> Result<Self> {
        let json = entry(&buffers.gltf.accessors, "accessors", index)?;
        let owner = format!("accessors[{index}]");
        let width = match json.kind.as_str() {
            "SCALAR" => 1,
            "VEC2" => 2,
            "VEC3" => 3,
            "VEC4" => 4,
            "MAT4" => 16,
            other => return Err(damaged(format!("`{owner}` cannot have the type {}", quoted(other.as_bytes())))),
        };
        let mut accessor = Self::packed(Bytes::default(), data_type(json.component_type.0, &owner)?, width);
        accessor.count = json.count.0;
        accessor.is_normalized = json.normalized;
        if let Some(sparse) = &json.sparse {
            accessor.sparse = Some(Box::new(accessor.open_sparse(sparse, &owner, buffers)?));
        }
        let Some(view) = json.buffer_view else { return Ok(accessor) };
        let bytes = buffers.view(view.0)?;
        match buffers.gltf.buffer_views[view.0].byte_stride.0 {
            0 => {}
            stride if stride >= accessor.stride => accessor.stride = stride,
            stride => return Err(damaged(format!("a row of `{owner}` is longer than its view's stride of {stride}"))),
        }
        accessor.within(&bytes, json.byte_offset.0, &owner)
    }

    /// The same rows, taken from `view` at `offset`.
    fn within(self, view: &Bytes, offset: usize, owner: &str) -> Result<Self> {
        let row_bytes = self.width * self.data_type.size();
        let available = view.len().saturating_sub(offset);
        let found = available.checked_sub(row_bytes).map_or(0, |rest| rest / self.stride + 1);
        if self.count > found {
            return Err(damaged(format!("`{owner}` declares {} rows, but its view has {found}", self.count)));
        }
        Ok(Self { bytes: view.slice(view.len() - available..view.len()), ..self })
    }

    fn open_sparse(&self, json: &SparseJson, owner: &str, buffers: &mut LoadedBuffers) -> Result<Sparse> {
        let owner = &format!("{owner}.sparse");
        let mut open = |array: &SparseArray, form: Self| {
            Self { count: json.count.0, ..form }.within(&buffers.view(array.buffer_view.0)?, array.byte_offset.0, owner)
        };
        let index_type = data_type(json.indices.component_type.0, owner)?;
        let indices = open(&json.indices, Self::packed(Bytes::default(), index_type, 1))?;
        let values = open(&json.values, self.clone())?;
        // Many accessors can share one long list, so this check has a limit too.
        buffers.sparse_rows += indices.count as u64;
        buffers.check_rows(buffers.sparse_rows)?;
        let rows = (0..indices.count).map(|row| indices.index(row) as usize).chain([self.count]);
        if !indices.holds_indices() || !rows.is_sorted_by(|earlier, later| earlier < later) {
            return Err(damaged(format!("the indices of `{owner}` do not ascend from 0 to below {}", self.count)));
        }
        Ok(Sparse { indices, values })
    }

    pub fn holds_indices(&self) -> bool {
        self.width == 1 && self.data_type != DataType::F32
    }

    /// Fills `rows` with the first `N` numbers of each row from `start` on.
    pub fn read_floats<const N: usize>(&self, start: usize, rows: &mut [[f32; N]]) {
        self.read(start, rows, |accessor, bytes, rows| {
            let stride = accessor.stride;
            let scaled = |most: f32| {
                let (divisor, least) = if accessor.is_normalized { (most, -1.0) } else { (1.0, f32::MIN) };
                move |value: f32| (value / divisor).max(least)
            };
            match accessor.data_type {
                DataType::I8 => gather(bytes, stride, rows, |own| scaled(127.0)(i8::from_le_bytes(own).into())),
                DataType::U8 => gather(bytes, stride, rows, |own| scaled(255.0)(u8::from_le_bytes(own).into())),
                DataType::I16 => gather(bytes, stride, rows, |own| scaled(32767.0)(i16::from_le_bytes(own).into())),
                DataType::U16 => gather(bytes, stride, rows, |own| scaled(65535.0)(u16::from_le_bytes(own).into())),
                DataType::I32 => {
                    gather(bytes, stride, rows, |own| scaled(i32::MAX as f32)(i32::from_le_bytes(own) as f32));
                }
                DataType::U32 => {
                    gather(bytes, stride, rows, |own| scaled(u32::MAX as f32)(u32::from_le_bytes(own) as f32));
                }
                _ => gather(bytes, stride, rows, f32::from_le_bytes),
            }
        });
    }

    /// Fills `indices` from the row `start` on. Signed types, which some exporters name, are read as unsigned.
    pub fn read_indices(&self, start: usize, indices: &mut [u32]) {
        self.read(start, indices.as_chunks_mut::<1>().0, |accessor, bytes, rows| match accessor.data_type.size() {
            1 => gather(bytes, accessor.stride, rows, |own| u8::from_le_bytes(own).into()),
            2 => gather(bytes, accessor.stride, rows, |own| u16::from_le_bytes(own).into()),
            _ => gather(bytes, accessor.stride, rows, u32::from_le_bytes),
        });
    }

    pub fn index(&self, row: usize) -> u32 {
        let mut index = [0];
        self.read_indices(row, &mut index);
        index[0]
    }

    pub fn row<const N: usize>(&self, row: usize) -> [f64; N] {
        let mut rows = [[0.0; N]];
        self.read_floats(row, &mut rows);
        rows[0].map(f64::from)
    }

    /// `convert` fills rows from the start of some of an accessor's bytes.
    fn read<T: Copy + Default, const N: usize>(
        &self,
        start: usize,
        rows: &mut [[T; N]],
        convert: impl Fn(&Self, &[u8], &mut [[T; N]]),
    ) {
        if self.bytes.is_empty() || rows.is_empty() {
            rows.fill([T::default(); N]);
        } else {
            convert(self, &self.bytes[start * self.stride..], rows);
        }
        let Some(sparse) = &self.sparse else { return };
        let Sparse { indices, values } = &**sparse;
        for replacement in sparse.among(start..start + rows.len()) {
            let row = indices.index(replacement) as usize - start;
            convert(values, &values.bytes[replacement * values.stride..], &mut rows[row..=row]);
        }
    }
}

impl Sparse {
    /// The replacements that belong to these rows.
    fn among(&self, rows: Range<usize>) -> Range<usize> {
        let first_from = |row: usize| {
            let mut candidates = 0..self.indices.count;
            while !candidates.is_empty() {
                let middle = candidates.start.midpoint(candidates.end);
                if (self.indices.index(middle) as usize) < row {
                    candidates.start = middle + 1;
                } else {
                    candidates.end = middle;
                }
            }
            candidates.start
        };
        first_from(rows.start)..first_from(rows.end)
    }
}
