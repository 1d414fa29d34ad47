//! Fills vertex and index buffers for an engine: `cargo run --example buffers -- samples/cube.obj`.

use objrush::Layout;
use objrush::VertexAttribute::{Normal, Position, Texcoord};

fn main() -> objrush::Result<()> {
    let mesh = objrush::load(std::env::args().nth(1).unwrap_or("samples/cube.obj".into()))?;
    let packed = mesh.pack(&Layout::new([Position, Normal, Texcoord]).short_indices(true).flip_v(true))?;

    // An engine would map its GPU buffers here.
    let mut vertices = vec![0; packed.vertex_bytes()];
    let mut indices = vec![0; packed.index_bytes()];
    packed.write_vertices(&mut vertices)?;
    packed.write_indices(&mut indices)?;

    println!("{} vertices, with their normals at {:?}", packed.vertex_count(), packed.placement(Normal));
    println!("{} indices of {} bytes", packed.index_count(), packed.index_size());
    if let Some(origin) = packed.origin() {
        println!("the mesh lies far from 0, so its model matrix must move it by {origin:?}");
    }
    for range in packed.ranges() {
        println!(
            "draw the indices {:?} of the object {:?} and the group {:?} with the material {:?}",
            range.indices, range.object, range.group, range.material
        );
    }
    Ok(())
}
