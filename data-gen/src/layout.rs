//! The order of statements in each style. A page is one row of one section, or one whole object.

use crate::digits::{Digits, push_integer};
use crate::page::{COLORS, NORMALS, POSITIONS, Page, TEXCOORDS};
use crate::style::Style::{self, *};
use crate::terrain::{Terrain, hash, random};

/// Vertices along each side of an object.
const TILE: usize = 24;
/// Cells between UV seams.
const ISLAND: usize = 64;

#[derive(Clone, Copy)]
enum Section {
    Positions,
    Texcoords,
    Normals,
    ZbrushColors,
    Faces,
    Objects,
    Records,
    Indices,
    Batches,
}

pub(crate) struct Layout {
    style: Style,
    seed: u64,
    columns: usize,
    rows: usize,
    terrain: Terrain,
}

impl Layout {
    /// Finds the grid that gives about `bytes`, by measuring a few pages of each guess.
    pub fn sized(style: Style, bytes: u64, seed: u64) -> Self {
        let mut layout = Self::new(style, bytes as f64 / 150.0, seed);
        for _ in 0..3 {
            let per_section = layout.pages() / layout.sections().len();
            let samples = (0..layout.sections().len()).flat_map(|section| {
                (0..8).map(move |eighth| section * per_section + per_section * (2 * eighth + 1) / 16)
            });
            let measured = samples.map(|page| layout.page(page).text.len()).sum::<usize>() * per_section / 8;
            layout = Self::new(style, (layout.columns * layout.rows) as f64 * bytes as f64 / measured as f64, seed);
        }
        layout
    }

    fn new(style: Style, vertices: f64, seed: u64) -> Self {
        let unit = if matches!(style, Scene | Max) { TILE } else { 1 };
        let columns = (vertices.sqrt() as usize).clamp(2, 8192).next_multiple_of(unit);
        let rows = ((vertices / (columns * unit) as f64).round() as usize * unit).max(unit.max(2));
        Self { style, seed, columns, rows, terrain: Terrain::new(seed, [columns, rows]) }
    }

    fn sections(&self) -> &'static [Section] {
        use Section::*;
        match self.style {
            Scan | Colored | Precise | Meshlab | Open3d | MapGrid => &[Positions, Faces],
            Textured | Blender | NineDigit | Hostile => &[Positions, Texcoords, Normals, Faces],
            RealityCapture => &[Positions, Texcoords, Faces],
            Zbrush => &[Positions, ZbrushColors, Faces],
            Scene | Max => &[Objects],
            Obj8 => &[Records, Indices, Batches],
        }
    }

    pub fn pages(&self) -> usize {
        if matches!(self.style, Scene | Max) {
            self.rows * self.columns / (TILE * TILE)
        } else {
            self.rows * self.sections().len()
        }
    }

    pub fn page(&self, number: usize) -> Page {
        let (mut page, per_section) = (Page::default(), self.pages() / self.sections().len());
        let (row, columns) = (number % per_section, 0..self.columns);
        match (number, self.style) {
            (0, Obj8) => page.put(format!(
                "I\n800\nOBJ\n\nTEXTURE\nPOINT_COUNTS {} 0 0 {}\n",
                self.columns * self.rows,
                6 * (self.columns - 1) * (self.rows - 1)
            )),
            (0, style) => page.put(format!("# data-gen: style {}, seed {}\n", style.name(), self.seed)),
            _ => &mut page,
        };
        match self.sections()[number / per_section] {
            Section::Positions => columns.for_each(|column| self.position(&mut page, column, row)),
            Section::Normals => columns.for_each(|column| self.normal(&mut page, column, row)),
            Section::Texcoords => (0..self.texcoord_columns()).for_each(|column| self.texcoord(&mut page, column, row)),
            Section::ZbrushColors => self.zbrush_colors(&mut page, row),
            Section::Objects => self.object(&mut page, number),
            Section::Records => columns.for_each(|column| self.record(&mut page, column, row)),
            _ if row + 1 == self.rows => {}
            Section::Faces => (0..self.columns - 1).for_each(|column| self.cell(&mut page, column, row)),
            Section::Indices => self.indices(&mut page, row),
            Section::Batches if row % 64 == 0 => {
                let per_row = 6 * (self.columns - 1);
                page.put(format!("TRIS {} {}\n", row * per_row, (self.rows - 1 - row).min(64) * per_row));
            }
            Section::Batches => {}
        }
        page.sealed()
    }

    fn line_end(&self) -> &'static str {
        if matches!(self.style, Scene | Max) { "\r\n" } else { "\n" }
    }

    fn position(&self, page: &mut Page, column: usize, row: usize) {
        let (mut sample, style) = (self.terrain.sample(column, row), self.style);
        let [x, y, z] = sample.position;
        sample.position = match style {
            MapGrid => [612_345.0 + x, 5_432_109.0 - z, 231.0 + y],
            // Nearly flat ground in a unit box has heights so small that they are written with exponents.
            Precise | Open3d => [x / 100.0, y / 20_000.0, z / 100.0],
            _ => sample.position,
        };
        if matches!(style, Colored | Meshlab) {
            self.normal(page, column, row);
        }
        page.put(if matches!(style, Scene | Max) { "v " } else { "v" }).numbers(
            Some(POSITIONS),
            &sample.position,
            style.digits(),
            style.is_f64(),
        );
        if matches!(style, Colored | Meshlab | Open3d) {
            page.numbers(
                Some(COLORS),
                &sample.color,
                if style == Open3d { style.digits() } else { Digits::Fixed(6) },
                false,
            );
        }
        page.put(self.line_end()).positions += 1;
        if style == Open3d {
            self.normal(page, column, row);
        }
    }

    fn normal(&self, page: &mut Page, column: usize, row: usize) {
        let digits = if self.style == Blender { Digits::Fixed(4) } else { self.style.digits() };
        page.put("vn")
            .numbers(Some(NORMALS), &self.terrain.sample(column, row).normal, digits, false)
            .put(self.line_end());
    }

    /// At a UV seam, the column of texture coordinates is written twice, once for each side.
    fn texcoord_columns(&self) -> usize {
        self.columns + (self.columns - 2) / ISLAND
    }

    fn texcoord(&self, page: &mut Page, column: usize, row: usize) {
        let jitter = 0.3 * random(!self.seed, (row * self.texcoord_columns() + column) as u64);
        let place =
            [(column as f64 + jitter) / self.texcoord_columns() as f64, (row as f64 + jitter) / self.rows as f64];
        let digits = if self.style == Meshlab { Digits::Fixed(6) } else { self.style.digits() };
        page.put("vt").numbers(Some(TEXCOORDS), &place, digits, false);
        page.numbers(None, if self.style == Max { &[0.0] } else { &[] }, digits, false).put(self.line_end());
    }

    fn zbrush_colors(&self, page: &mut Page, row: usize) {
        for first in (0..self.columns).step_by(64) {
            page.put("#MRGB ");
            (first..self.columns.min(first + 64))
                .for_each(|column| page.zbrush_color(self.terrain.sample(column, row).color));
            page.put("\n");
        }
    }

    /// The faces of one grid cell, counter-clockwise from above.
    fn cell(&self, page: &mut Page, column: usize, row: usize) {
        let (style, number) = (self.style, row * (self.columns - 1) + column);
        let (places, draw) = ([(0, 0), (0, 1), (1, 1), (1, 0)], hash(self.seed, number as u64));
        if style == Meshlab {
            places.iter().for_each(|(across, down)| self.texcoord(page, column + across, row + down));
        }
        let is_quad = style == Blender || (style == Zbrush && draw % 4 > 0);
        let faces: &[&[usize]] = if is_quad { &[&[0, 1, 2, 3]] } else { &[&[0, 1, 2], &[0, 2, 3]] };
        for (half, face) in faces.iter().enumerate() {
            let [has_texcoord, has_normal] = match style {
                Textured | Blender | NineDigit | Meshlab => [true, true],
                Colored | Open3d => [false, true],
                RealityCapture => [true, false],
                Hostile => [half == 0, number % 2 == 0],
                _ => [false, false],
            };
            let corner = |corner: usize| {
                let (across, down) = (column + places[corner].0, row + places[corner].1);
                let texcoord = if style == Meshlab {
                    4 * number + corner
                } else {
                    down * self.texcoord_columns() + across + column / ISLAND
                };
                let position = down * self.columns + across;
                [Some(position), has_texcoord.then_some(texcoord), has_normal.then_some(position)]
            };
            if style == Zbrush && (draw >> (8 + 4 * half)) % 16 > 0 {
                page.put(format!("g Group{}\n", 10_000 + hash(draw % 61, (number / 50_000) as u64) % 55_000));
            }
            let corners = [0, 1, 2, 3].map(|place| corner(face[place % face.len()]));
            page.put("f").face(&corners[..face.len()], None, if style == NineDigit { 9 } else { 1 }).put("\n");
        }
    }

    fn object(&self, page: &mut Page, number: usize) {
        let (left, top) = (number % (self.columns / TILE) * TILE, number / (self.columns / TILE) * TILE);
        let places = || (top..top + TILE).flat_map(|row| (left..left + TILE).map(move |column| (column, row)));
        page.put(match self.style {
            Max => format!("#\r\n# object Part{number:05}\r\n#\r\n\r\n"),
            _ => format!("\r\no part_{number}\r\n"),
        });
        places().for_each(|(column, row)| self.position(page, column, row));
        places().for_each(|(column, row)| self.normal(page, column, row));
        places().for_each(|(column, row)| self.texcoord(page, column, row));
        page.put(format!("g Part{number:05}\r\nusemtl material_{}\r\ns 1\r\n", hash(self.seed, number as u64) % 40));
        let (first, after) = (number * TILE * TILE, (number + 1) * TILE * TILE);
        for cell in (0..TILE - 1).flat_map(|row| (0..TILE - 1).map(move |column| first + row * TILE + column)) {
            let draw = hash(self.seed, cell as u64);
            if self.style == Max && draw.is_multiple_of(4) {
                page.put(format!("s {}\r\n", 1 << (draw / 4 % 6)));
            }
            let corners = [cell, cell + TILE, cell + TILE + 1, cell + 1].map(|index| [Some(index); 3]);
            page.put("f").face(&corners, (self.style == Scene).then_some([after; 3]), 1).put(" \r\n");
        }
    }

    fn record(&self, page: &mut Page, column: usize, row: usize) {
        let (sample, place) =
            (self.terrain.sample(column, row), [column as f64 / self.columns as f64, row as f64 / self.rows as f64]);
        page.put("VT")
            .numbers(None, &[&sample.position[..], &sample.normal, &place].concat(), Digits::Fixed(6), false)
            .put("\n")
            .positions += 1;
    }

    /// One row of cells, clockwise from above.
    fn indices(&self, page: &mut Page, row: usize) {
        let cell = |first: usize| {
            [first, first + self.columns + 1, first + self.columns, first, first + 1, first + self.columns + 1]
        };
        let indices: Vec<usize> = (0..self.columns - 1).flat_map(|column| cell(row * self.columns + column)).collect();
        let (tens, singles) = indices.as_chunks::<10>();
        for line in tens.iter().map(|ten| &ten[..]).chain(singles.chunks(1)) {
            page.put(if line.len() == 10 { "IDX10" } else { "IDX" });
            line.iter().for_each(|&index| push_integer(&mut page.put(" ").text, index as u64, 1));
            page.put("\n");
        }
        (page.faces, page.corners) = (indices.len() as u64 / 3, indices.len() as u64);
    }
}
