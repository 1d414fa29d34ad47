//! Fills vertex and index buffers for an engine: `cargo run --example buffers -- samples/cube.obj`.

use objrush::Shading;

fn main() -> objrush::Result<()> {
    let mut mesh = objrush::load(std::env::args().nth(1).unwrap_or("samples/cube.obj".into()))?;
    if mesh.normals().is_empty() {
        mesh = mesh.with_normals(Shading::Groups)?;
    }
    let buffers = mesh.render_buffers()?;
    let vertices = buffers.interleaved()?;

    let vertex_bytes: &[u8] = bytemuck::cast_slice(vertices.data());
    let index_bytes: &[u8] = bytemuck::cast_slice(buffers.indices());
    println!("upload {} bytes of vertices and {} of indices", vertex_bytes.len(), index_bytes.len());
    println!("a vertex is {} floats, with its normal at {:?}", vertices.stride(), vertices.normal_offset());
    for range in buffers.material_ranges() {
        println!("draw the indices {:?} with the material {:?}", range.indices, range.material);
    }
    Ok(())
}
