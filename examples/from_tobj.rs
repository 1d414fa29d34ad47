//! What `tobj::load_obj(path, &GPU_LOAD_OPTIONS)` gives, from objrush: `cargo run --example from_tobj -- samples/cube.obj`.
//!
//! tobj makes a model of each object and material, with vertices of its own. objrush has one set of vertices, and a
//! range of the indices for each material; `Mesh::pack` gives one for each object, group and material.

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let path = std::env::args().nth(1).unwrap_or("samples/cube.obj".into());

    // Before.
    let (models, materials) = tobj::load_obj(&path, &tobj::GPU_LOAD_OPTIONS)?;
    let materials = materials.unwrap_or_default();
    for tobj::Model { mesh, .. } in &models {
        let positions: &[f32] = &mesh.positions;
        let indices: &[u32] = &mesh.indices;
        let diffuse = mesh.material_id.and_then(|index| materials[index].diffuse);
        println!("tobj:    {} indices into {} floats, diffuse {diffuse:?}", indices.len(), positions.len());
    }

    // After. A missing library is one of `mesh.warnings()`.
    let mesh = objrush::load(&path)?;
    let buffers = mesh.render_buffers()?;
    for range in buffers.material_ranges() {
        let positions: &[f32] = buffers.positions().as_flattened();
        let indices: &[u32] = &buffers.indices()[range.indices.clone()];
        let diffuse = range.material.and_then(|index| mesh.materials()[index].color("Kd"));
        println!("objrush: {} indices into {} floats, diffuse {diffuse:?}", indices.len(), positions.len());
    }
    Ok(())
}
