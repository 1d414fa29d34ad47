//! A textured terrain as photogrammetry delivers it: many small charts in no order, on black.

use std::io::Cursor;

use image::{ImageFormat, RgbImage};
use objrush::{Mesh, Options, Source};

use crate::{Point, shown};

pub const SIDE: f64 = 100.0;
/// The cells of the grid along one side of a chart.
const CHART_CELLS: usize = 4;
const PADDING: usize = 2;

/// Red tells x, and green tells y. Nothing is dark.
pub fn color_at(x: f64, y: f64) -> [u8; 3] {
    [60.0 + 1.8 * x, 60.0 + 1.8 * y, 150.0 + 40.0 * (x / 7.0).sin() * (y / 9.0).cos()].map(|own| own.round() as u8)
}

pub fn height_at(x: f64, y: f64) -> f64 {
    let house = if (40.0..55.0).contains(&x) && (60.0..70.0).contains(&y) { 8.0 } else { 0.0 };
    3.0 * (x / 13.0).sin() * (y / 11.0).cos() + 0.2 * (x * 1.3 + y).sin() + house
}

pub fn png(image: &RgbImage) -> Vec<u8> {
    let mut bytes = Cursor::new(Vec::new());
    image.write_to(&mut bytes, ImageFormat::Png).unwrap();
    bytes.into_inner()
}

/// `charts` charts a side on two pages, with `cell_texels` texels along each cell. It lies between 0 and [`SIDE`].
pub fn scan(charts: usize, cell_texels: usize) -> Mesh {
    let cells = charts * CHART_CELLS;
    let step = SIDE / cells as f64;
    let mut text = String::from("mtllib scan.mtl\n");
    for (x, y) in (0..(cells + 1).pow(2)).map(|at| ((at % (cells + 1)) as f64 * step, (at / (cells + 1)) as f64 * step))
    {
        text += &format!("v {x:.4} {y:.4} {:.4}\n", height_at(x, y));
    }
    let mut order: Vec<usize> = (0..charts * charts).collect();
    fastrand::Rng::with_seed(1).shuffle(&mut order);
    let slot = CHART_CELLS * cell_texels + 2 * PADDING + 2;
    let side = charts * slot;
    let mut options = Options::new().asset("scan.mtl", "newmtl a\nmap_Kd a.png\nnewmtl b\nmap_Kd b.png\n");
    for (name, order) in ["a", "b"].into_iter().zip(order.chunks(order.len().div_ceil(2))) {
        let mut page = RgbImage::new(side as u32, side as u32);
        text += &format!("usemtl {name}\n");
        for (place, chart) in order.iter().enumerate() {
            let [left, bottom] = [place % charts * slot, place / charts * slot];
            let [column, row] = [chart % charts * CHART_CELLS, chart / charts * CHART_CELLS];
            for (x, y) in (0..(slot - 2).pow(2)).map(|at| (at % (slot - 2), at / (slot - 2))) {
                let along = |first: usize, texel: usize| {
                    (first as f64 + (texel as f64 + 0.5 - PADDING as f64) / cell_texels as f64) * step
                };
                page.put_pixel(
                    (left + x) as u32,
                    (side - 1 - bottom - y) as u32,
                    color_at(along(column, x), along(row, y)).into(),
                );
            }
            let across = CHART_CELLS + 1;
            for at in 0..across * across {
                let texcoord = |start: usize, cell: usize| (start + PADDING + cell * cell_texels) as f64 / side as f64;
                text += &format!("vt {} {}\n", texcoord(left, at % across), texcoord(bottom, at / across));
            }
            let corner = |x: usize, y: usize| {
                format!("{}/-{}", (row + y) * (cells + 1) + column + x + 1, across * across - y * across - x)
            };
            for (x, y) in (0..CHART_CELLS.pow(2)).map(|at| (at % CHART_CELLS, at / CHART_CELLS)) {
                let [a, b, c, d] = [corner(x, y), corner(x + 1, y), corner(x + 1, y + 1), corner(x, y + 1)];
                text += &format!("f {a} {b} {c}\nf {a} {c} {d}\n");
            }
        }
        options = options.asset(format!("{name}.png"), png(&page));
    }
    options.load(Source::bytes(&text)).unwrap()
}

/// The mean and the largest difference of a channel from the scan's true colours. `to_scan` gives a point's x and y
/// in the scan.
pub fn color_errors(mesh: &Mesh, to_scan: impl Fn(Point) -> [f64; 2]) -> (f64, u8) {
    let differences = shown(mesh, "map_Kd").into_iter().flat_map(|(point, color)| {
        let [x, y] = to_scan(point);
        color_at(x, y).into_iter().zip(color).map(|(truth, own)| truth.abs_diff(own))
    });
    let differences: Vec<u8> = differences.collect();
    assert!(!differences.is_empty(), "nothing is textured");
    (
        differences.iter().map(|&own| f64::from(own)).sum::<f64>() / differences.len() as f64,
        differences.into_iter().max().unwrap(),
    )
}

pub fn as_it_is([x, y, _]: Point) -> [f64; 2] {
    [x, y]
}
