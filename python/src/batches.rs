//! Copies the parser's batches for Python, and cuts or joins them to the size that the user asks for.

use std::collections::HashMap;
use std::ops::{ControlFlow, Range};

use objrush::{Batch, DataType, Elements, NO_INDEX};
use objrush_bindings::{DumpArray, batch_arrays};
use pyo3::prelude::*;

use crate::aligned::AlignedBytes;
use crate::arrays::{LABELS, Lent, Run, lend, runs};

/// What an array has one row for.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Table {
    Positions,
    Texcoords,
    Normals,
    ZbrushColors,
    Faces,
    FaceCorners,
    Lines,
    LineCorners,
    Points,
}

const TABLES: usize = Table::Points as usize + 1;

/// The tables of vertex data, with their keys in `Batch.offsets`.
const VERTEX_TABLES: [(Table, &str); 4] = [
    (Table::Positions, "positions"),
    (Table::Texcoords, "texcoords"),
    (Table::Normals, "normals"),
    (Table::ZbrushColors, "zbrush_colors"),
];

/// The tables of elements, with their keys in `Batch.offsets` and the tables of their corners. A point is its one corner.
const ELEMENT_TABLES: [(Table, &str, Option<Table>); 3] = [
    (Table::Faces, "faces", Some(Table::FaceCorners)),
    (Table::Lines, "lines", Some(Table::LineCorners)),
    (Table::Points, "points", None),
];

impl Table {
    /// The table of the array that has this name in a dump.
    fn of(name: &str) -> Self {
        match name {
            "texcoords" | "texcoord_depths" => Self::Texcoords,
            "normals" => Self::Normals,
            "zbrush_colors" => Self::ZbrushColors,
            "position_indices" | "texcoord_indices" | "normal_indices" => Self::FaceCorners,
            "line_sizes" => Self::Lines,
            _ if name.starts_with("face_") => Self::Faces,
            _ if name.starts_with("line_") => Self::LineCorners,
            _ if name.starts_with("point_") => Self::Points,
            _ => Self::Positions,
        }
    }
}

struct Column {
    name: String,
    table: Table,
    data_type: DataType,
    width: usize,
    contents: AlignedBytes,
}

impl Column {
    fn view(&self) -> DumpArray<'_> {
        DumpArray::new(&self.name, self.data_type, self.width, self.contents.bytes())
    }

    /// Fills the array up to `rows` with the value that a batch implies by leaving it out.
    fn pad(&mut self, rows: usize) {
        let missing = rows * self.width - self.contents.bytes().len() / self.data_type.size();
        let value = match self.name.as_str() {
            "colors" | "alphas" => f32::NAN.to_ne_bytes().to_vec(),
            "weights" => 1f32.to_ne_bytes().to_vec(),
            "face_sizes" => 3u32.to_ne_bytes().to_vec(),
            "line_sizes" => 2u32.to_ne_bytes().to_vec(),
            name if name.ends_with("_indices") && !name.contains('.') => NO_INDEX.to_ne_bytes().to_vec(),
            _ => vec![0; self.data_type.size()],
        };
        self.contents.extend(&value.repeat(missing));
    }

    fn append(&mut self, data_type: DataType, bytes: &[u8]) {
        // Only positions change their type within a file, and only between f32 and f64.
        let widened = |bytes: &[u8]| bytemuck::cast_slice::<u8, f32>(bytes).iter().map(|&own| own.into()).collect();
        if data_type == self.data_type {
            self.contents.extend(bytes);
        } else if data_type == DataType::F32 {
            let new: Vec<f64> = widened(bytes);
            self.contents.extend(bytemuck::cast_slice(&new));
        } else {
            let earlier: Vec<f64> = widened(self.contents.bytes());
            self.contents = AlignedBytes::new(bytemuck::cast_slice(&earlier));
            self.data_type = data_type;
            self.contents.extend(bytes);
        }
    }
}

/// A batch that owns its arrays. The parser reuses the memory of its own.
#[pyclass(frozen, name = "Batch", module = "objrush._native")]
#[derive(Default)]
pub struct NativeBatch {
    columns: Vec<Column>,
    /// For each table, the rows of all earlier batches.
    before: [usize; TABLES],
    rows: [usize; TABLES],
    #[pyo3(get)]
    origin: Option<(f64, f64, f64)>,
    #[pyo3(get)]
    color_scale: Option<u32>,
    /// By the kind of element and the label.
    #[pyo3(get)]
    runs: HashMap<(&'static str, &'static str), Vec<Run>>,
}

#[pymethods]
impl NativeBatch {
    fn arrays(&self) -> Vec<Lent> {
        self.columns.iter().map(|column| lend(column.view())).collect()
    }

    fn offsets(&self) -> HashMap<&'static str, usize> {
        let elements = ELEMENT_TABLES.map(|(table, key, _)| (table, key));
        let tables = VERTEX_TABLES.into_iter().chain(elements).chain([(Table::FaceCorners, "corners")]);
        tables.map(|(table, key)| (key, self.before[table as usize])).collect()
    }
}

impl NativeBatch {
    /// Appends these rows of all the arrays that belong to `table`.
    fn append(&mut self, arrays: &[DumpArray], table: Table, rows: Range<usize>) {
        if rows.is_empty() {
            return;
        }
        let earlier = self.rows[table as usize];
        for &DumpArray { ref name, data_type, width, bytes } in
            arrays.iter().filter(|own| Table::of(&own.name) == table)
        {
            let index = self.columns.iter().position(|column| column.name == *name).unwrap_or(self.columns.len());
            if index == self.columns.len() {
                self.columns.push(Column { name: name.clone(), table, data_type, width, contents: Default::default() });
                self.columns[index].pad(earlier);
            }
            let size = width * data_type.size();
            self.columns[index].append(data_type, &bytes[rows.start * size..rows.end * size]);
        }
        self.rows[table as usize] += rows.len();
        for column in self.columns.iter_mut().filter(|column| column.table == table) {
            column.pad(earlier + rows.len());
        }
    }

    /// Appends the parts of `all` that lie within `elements`.
    fn append_runs(&mut self, key: (&'static str, &'static str), all: &[Run], elements: &Range<usize>) {
        let own = self.runs.entry(key).or_default();
        for (start, end, name) in &all[all.partition_point(|run| run.1 <= elements.start)..] {
            let length = elements.end.min(*end).saturating_sub(elements.start.max(*start));
            let first = own.last().map_or(0, |last| last.1);
            match own.last_mut() {
                _ if length == 0 => break,
                Some(last) if last.2 == *name => last.1 += length,
                _ => own.push((first, first + length, name.clone())),
            }
        }
    }
}

/// Turns the parser's batches into those that Python gets. Its methods break when `deliver` does.
pub struct Rebatcher<Deliver> {
    /// The most rows of vertex data or elements of each kind in a batch. With none, batches stay as they are.
    size: Option<usize>,
    open: NativeBatch,
    deliver: Deliver,
}

impl<Deliver: FnMut(NativeBatch) -> ControlFlow<()>> Rebatcher<Deliver> {
    pub fn new(size: Option<usize>, deliver: Deliver) -> Self {
        Self { size, open: NativeBatch::default(), deliver }
    }

    /// All the vertices go first, so that no face arrives before a vertex that the file has before it.
    pub fn push(&mut self, batch: &Batch) -> ControlFlow<()> {
        self.open.origin = batch.origin().map(Into::into);
        self.open.color_scale = batch.color_scale().map(|scale| scale.maximum());
        let arrays: Vec<DumpArray> = batch_arrays(batch).collect();
        self.push_vertices(batch, &arrays)?;
        for (tables, elements) in ELEMENT_TABLES.into_iter().zip([batch.faces(), batch.lines(), batch.points()]) {
            self.push_elements(batch, &arrays, tables, elements)?;
        }
        if self.size.is_none() { self.flush() } else { ControlFlow::Continue(()) }
    }

    /// Delivers what is left at the end of the file.
    pub fn finish(mut self) {
        if !self.open.columns.is_empty() {
            let _ = self.flush();
        }
    }

    /// The tables advance together, so that the normals of a point cloud stay beside their positions.
    fn push_vertices(&mut self, batch: &Batch, arrays: &[DumpArray]) -> ControlFlow<()> {
        let counts =
            [batch.positions().len(), batch.texcoords().len(), batch.normals().len(), batch.zbrush_colors().len()];
        let mut rest = counts.map(|count| 0..count);
        loop {
            for ((table, _), rest) in VERTEX_TABLES.into_iter().zip(&mut rest) {
                let rows = self.take_fitting(table, rest);
                self.open.append(arrays, table, rows);
            }
            if rest.iter().all(Range::is_empty) {
                return ControlFlow::Continue(());
            }
            self.flush()?;
        }
    }

    fn push_elements(
        &mut self,
        batch: &Batch,
        arrays: &[DumpArray],
        (table, kind, corner_table): (Table, &'static str, Option<Table>),
        elements: Elements,
    ) -> ControlFlow<()> {
        let all_runs = LABELS.map(|(name, label)| (name, runs(elements, label, batch.names(label))));
        let mut corners = elements.corners();
        let mut rest = 0..elements.len();
        while !rest.is_empty() {
            let rows = self.take_fitting(table, &mut rest);
            for (label, runs) in &all_runs {
                self.open.append_runs((kind, label), runs, &rows);
            }
            if let Some(corner_table) = corner_table {
                let span = corners.by_ref().take(rows.len()).reduce(|first, last| first.start..last.end);
                self.open.append(arrays, corner_table, span.unwrap_or_default());
            }
            self.open.append(arrays, table, rows);
            if !rest.is_empty() {
                self.flush()?;
            }
        }
        ControlFlow::Continue(())
    }

    /// Takes as many rows from the start of `rest` as the open batch can still hold.
    fn take_fitting(&self, table: Table, rest: &mut Range<usize>) -> Range<usize> {
        let free = self.size.unwrap_or(usize::MAX) - self.open.rows[table as usize];
        let rows = rest.start..rest.start + rest.len().min(free);
        rest.start = rows.end;
        rows
    }

    fn flush(&mut self) -> ControlFlow<()> {
        let NativeBatch { before, rows, origin, color_scale, .. } = self.open;
        let before = std::array::from_fn(|table| before[table] + rows[table]);
        let next = NativeBatch { before, origin, color_scale, ..NativeBatch::default() };
        (self.deliver)(std::mem::replace(&mut self.open, next))
    }
}
