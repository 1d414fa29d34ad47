//! A mesh's positions as floats and as doubles, under one origin.
//!
//! A C program picks the type when it is written, but the precision `auto` picks it when the file is read. So a mesh
//! that was read as doubles lends floats too, and takes an origin if they need one. The mesh itself keeps its true
//! coordinates, for saving.

use std::sync::OnceLock;

use objrush::{Bounds, Mesh, Positions};

/// Each part is made on first use, so that a load costs no more than in Rust.
#[derive(Default)]
pub struct PositionViews {
    /// Whether the caller left the precision to the library.
    pub is_automatic: bool,
    shift: OnceLock<Option<[f64; 3]>>,
    floats: OnceLock<Vec<[f32; 3]>>,
    doubles: OnceLock<Vec<[f64; 3]>>,
}

impl PositionViews {
    pub fn new(is_automatic: bool) -> Self {
        Self { is_automatic, ..Self::default() }
    }

    fn shift(&self, mesh: &Mesh) -> Option<[f64; 3]> {
        *self.shift.get_or_init(|| if self.is_automatic { mesh.automatic_origin() } else { None })
    }

    pub fn origin(&self, mesh: &Mesh) -> Option<[f64; 3]> {
        self.shift(mesh).or(mesh.origin())
    }

    pub fn bounds(&self, mesh: &Mesh) -> Option<Bounds> {
        Some(mesh.bounds()?.map(|corner| less(corner, self.shift(mesh).unwrap_or_default())))
    }

    pub fn floats<'a>(&'a self, mesh: &'a Mesh) -> Option<&'a [[f32; 3]]> {
        match mesh.positions() {
            Positions::F64(doubles) if self.is_automatic => {
                let shift = self.shift(mesh).unwrap_or_default();
                let narrow = |position| less(position, shift).map(|coordinate| coordinate as f32);
                Some(self.floats.get_or_init(|| converted(doubles, narrow)))
            }
            positions => positions.as_f32(),
        }
    }

    pub fn doubles<'a>(&'a self, mesh: &'a Mesh) -> Option<&'a [[f64; 3]]> {
        let doubles = mesh.positions().as_f64()?;
        let Some(shift) = self.shift(mesh) else { return Some(doubles) };
        Some(self.doubles.get_or_init(|| converted(doubles, |position| less(position, shift))))
    }
}

fn less(position: [f64; 3], origin: [f64; 3]) -> [f64; 3] {
    [0, 1, 2].map(|axis| position[axis] - origin[axis])
}

/// Empty if there is no memory for it, where collecting would abort the caller's program.
fn converted<T>(positions: &[[f64; 3]], convert: impl Fn([f64; 3]) -> T) -> Vec<T> {
    let mut made = Vec::new();
    if made.try_reserve_exact(positions.len()).is_ok() {
        made.extend(positions.iter().copied().map(convert));
    }
    made
}
