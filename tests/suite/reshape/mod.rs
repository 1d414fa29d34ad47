//! Reshaping, measures, and render buffers in a chosen layout.

mod command;
mod controls;
mod error_bound;
mod layouts;
mod measures;
mod merge;
mod simplify;
mod steps;
mod transforms;

use data_gen::Torus;
use objrush::{Mesh, MeshBuilder, Options, Reshaped};

/// The least budget, with which a mesh of a million positions already takes every path through temporary files.
const LEAST_MEMORY: u64 = 16_000_000;

fn torus_arrays(triangles: u64, is_shuffled: bool) -> (Vec<[f64; 3]>, Vec<u32>) {
    let torus = Torus::new(triangles, is_shuffled);
    let corners = (0..torus.triangle_count()).flat_map(|triangle| torus.triangle(triangle)).map(|vertex| vertex as u32);
    ((0..torus.vertex_count()).map(|vertex| torus.position(vertex)).collect(), corners.collect())
}

fn narrowed(points: &[[f64; 3]]) -> Vec<[f32; 3]> {
    points.iter().map(|point| point.map(|coordinate| coordinate as f32)).collect()
}

fn torus(triangles: u64, is_shuffled: bool) -> Mesh {
    let (points, corners) = torus_arrays(triangles, is_shuffled);
    MeshBuilder::new(narrowed(&points)).faces(corners, vec![]).build().unwrap()
}

/// The same triangles, each with positions of its own.
fn soup(mesh: &Mesh) -> Mesh {
    let points = narrowed(&corner_positions(mesh));
    let corners = (0..points.len() as u32).collect();
    MeshBuilder::new(points).faces(corners, vec![]).build().unwrap()
}

fn corner_positions(mesh: &Mesh) -> Vec<[f64; 3]> {
    mesh.faces().position_indices().iter().map(|&index| mesh.positions().get(index as usize).unwrap()).collect()
}

/// Reshapes a mesh, and asserts that the result is valid by passing it through a dump.
fn reshape(options: Options, mesh: &Mesh) -> Reshaped {
    let reshaped = options.reshape(mesh).unwrap();
    let folder = crate::support::Folder::new();
    reshaped.mesh.save(folder.path("a.rush"), objrush::Format::Dump).unwrap();
    objrush::load(folder.path("a.rush")).unwrap().verify().unwrap();
    reshaped
}
