//! Copies the texels that some triangles use, from any number of pages, into one new page.
//!
//! The used texels are noted in *cells* of 8 × 8. Cells that touch form an *island*, which moves as a whole. So faces
//! that share texels still do afterwards, whatever their indices are. Islands move by whole cells, which are also the
//! blocks of a JPEG, so encoding them again loses little.

use hashbrown::HashMap;

use super::canvas::PageCanvas;
use super::packing::pack;
use super::raster::{for_each_row, image_point, texcoord};
use crate::assets::pixels::Pixels;
use crate::diagnostics::error::Result;

pub(in crate::ops) const CELL: usize = 8;
/// Bilinear filtering reads texels whose centres lie this far from a point.
const FILTER_REACH: f64 = 1.0;
/// Texture coordinates may pass the edge of their image by this much through rounding.
const ROUNDING: f32 = 1e-3;

/// The column and the row of a cell.
type Cell = [u16; 2];

/// Moves a face's texture coordinates by whole images, into the range from 0 to 1. Returns false if they reach over an
/// edge, so that the texture must repeat.
pub(in crate::ops) fn move_into_image(texcoords: &mut [[f32; 2]]) -> bool {
    let is_inside =
        |texcoords: &[[f32; 2]]| texcoords.as_flattened().iter().all(|own| (-ROUNDING..=1.0 + ROUNDING).contains(own));
    if is_inside(texcoords) {
        return true;
    }
    for axis in 0..2 {
        let images = (texcoords.iter().map(|own| own[axis]).sum::<f32>() / texcoords.len() as f32).floor();
        for texcoord in &mut *texcoords {
            texcoord[axis] -= images;
        }
    }
    is_inside(texcoords)
}

/// The texels of one page that are in use.
pub(in crate::ops) struct TexelCoverage {
    size: [usize; 2],
    /// A bit for each texel of a cell, a row to a byte.
    cells: HashMap<Cell, u64>,
}

impl TexelCoverage {
    pub fn new(size: [usize; 2]) -> Self {
        Self { size, cells: HashMap::new() }
    }

    /// The area of the cells in use, in texels.
    #[cfg(feature = "web")]
    pub fn area(&self) -> usize {
        self.cells.len() * CELL * CELL
    }

    fn clamped_point(&self, texcoord: [f32; 2]) -> [f64; 2] {
        image_point([texcoord[0].clamp(0.0, 1.0), texcoord[1].clamp(0.0, 1.0)], self.size)
    }

    /// The texture coordinates must have been [moved into the image](move_into_image).
    pub fn add_triangle(&mut self, [a, b, c]: [[f32; 2]; 3]) {
        let corners = [self.clamped_point(a), self.clamped_point(b), self.clamped_point(c)];
        for_each_row(corners, FILTER_REACH, &[0..self.size[0], 0..self.size[1]], |row, columns| {
            for column in columns.start / CELL..columns.end.div_ceil(CELL) {
                let start = columns.start.saturating_sub(column * CELL);
                let end = (columns.end - column * CELL).min(CELL);
                let bits = (1u64 << end) - (1 << start);
                *self.cells.entry([column as u16, (row / CELL) as u16]).or_default() |= bits << (row % CELL * CELL);
            }
        });
    }

    fn cell_at(&self, texcoord: [f32; 2]) -> Cell {
        let point = self.clamped_point(texcoord);
        [0, 1].map(|axis| ((point[axis] as usize).min(self.size[axis] - 1) / CELL) as u16)
    }

    /// Adds the page's islands to `islands`, and returns the index of each cell's.
    fn find_islands(&self, page: usize, islands: &mut Vec<Island>) -> HashMap<Cell, u32> {
        let mut seeds: Vec<Cell> = self.cells.keys().copied().collect();
        seeds.sort_unstable();
        let mut island_of = HashMap::with_capacity(seeds.len());
        for seed in seeds {
            if island_of.contains_key(&seed) {
                continue;
            }
            island_of.insert(seed, islands.len() as u32);
            let mut cells = vec![seed];
            let mut visited = 0;
            while let Some(&[column, row]) = cells.get(visited) {
                visited += 1;
                for step in 0..9 {
                    let neighbour = [(column + step % 3).wrapping_sub(1), (row + step / 3).wrapping_sub(1)];
                    if self.cells.contains_key(&neighbour) && !island_of.contains_key(&neighbour) {
                        island_of.insert(neighbour, islands.len() as u32);
                        cells.push(neighbour);
                    }
                }
            }
            islands.push(Island { page, cells, shift: [0; 2] });
        }
        island_of
    }
}

struct Island {
    page: usize,
    cells: Vec<Cell>,
    /// How many texels it moves by.
    shift: [isize; 2],
}

impl Island {
    /// The first cell of its bounding rectangle, and the size of that in cells.
    fn rectangle(&self) -> [[usize; 2]; 2] {
        let along = |axis: usize| self.cells.iter().map(move |cell| usize::from(cell[axis]));
        let first = [0, 1].map(|axis| along(axis).min().unwrap_or(0));
        [first, [0, 1].map(|axis| along(axis).max().unwrap_or(0) + 1 - first[axis])]
    }
}

/// Reads the texels of a page from a column and a row on, along that row.
pub(in crate::ops) type ReadTexels<'a> = &'a mut dyn FnMut(usize, [usize; 2], &mut [[u8; 4]]) -> Result<()>;

/// Where each island goes in the new page.
pub(in crate::ops) struct Repacking {
    pub size: [usize; 2],
    pages: Vec<(TexelCoverage, HashMap<Cell, u32>)>,
    islands: Vec<Island>,
}

impl Repacking {
    /// A lone page keeps its layout if packing would not make it smaller, whatever its size. Otherwise the result is
    /// `None` if the islands do not fit a page of `longest_side`.
    pub fn new(coverages: Vec<TexelCoverage>, longest_side: usize) -> Option<Self> {
        let mut islands = Vec::new();
        let mut pages = Vec::new();
        for (page, coverage) in coverages.into_iter().enumerate() {
            let island_of = coverage.find_islands(page, &mut islands);
            pages.push((coverage, island_of));
        }
        // Each island has a cell of gutter to its right and below it, and the page has one at its other two sides.
        let rectangles: Vec<_> = islands.iter().map(Island::rectangle).collect();
        let sizes: Vec<[usize; 2]> = rectangles.iter().map(|[_, size]| size.map(|side| side + 1)).collect();
        let packing = pack(&sizes, (longest_side / CELL).saturating_sub(1));
        let size = packing.as_ref().map(|packing| packing.size.map(|side| (side + 1) * CELL));
        if let [(only, _)] = &pages[..]
            && size.is_none_or(|[width, height]| width * height >= only.size[0] * only.size[1])
        {
            return Some(Self { size: only.size, pages, islands });
        }
        for ((island, [first, _]), place) in islands.iter_mut().zip(rectangles).zip(packing?.places) {
            island.shift = [0, 1].map(|axis| (place[axis] as isize + 1 - first[axis] as isize) * CELL as isize);
        }
        Some(Self { size: size?, pages, islands })
    }

    /// Changes the texture coordinates of a face whose triangles were added to this page's coverage.
    pub fn relocate(&self, page: usize, texcoords: &mut [[f32; 2]]) {
        let (coverage, island_of) = &self.pages[page];
        let shift = self.islands[island_of[&coverage.cell_at(texcoords[0])] as usize].shift;
        if shift == [0; 2] && coverage.size == self.size {
            return;
        }
        for own in texcoords {
            let [x, y] = coverage.clamped_point(*own);
            *own = texcoord([x + shift[0] as f64, y + shift[1] as f64], self.size);
        }
    }

    /// The new page, in RGBA. It has none of the texels that are not in use.
    pub fn paint(&self, read: ReadTexels) -> Result<Pixels> {
        let mut canvas = PageCanvas::new(self.size)?;
        let mut texels = [[0; 4]; CELL];
        for Island { page, cells, shift } in &self.islands {
            let coverage = &self.pages[*page].0;
            for cell in cells {
                let [x, top] = cell.map(|own| usize::from(own) * CELL);
                let texels = &mut texels[..CELL.min(coverage.size[0] - x)];
                for (y, bits) in (top..).zip(coverage.cells[cell].to_le_bytes()).filter(|&(_, bits)| bits != 0) {
                    read(*page, [x, y], texels)?;
                    let start = y.wrapping_add_signed(shift[1]) * self.size[0] + x.wrapping_add_signed(shift[0]);
                    for (column, &texel) in texels.iter().enumerate().filter(|(column, _)| bits >> column & 1 == 1) {
                        canvas.set(start + column, texel);
                    }
                }
            }
        }
        canvas.into_pixels()
    }
}
