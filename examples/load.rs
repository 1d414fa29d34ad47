//! Loads a mesh and walks its faces: `cargo run --example load -- samples/cube.obj`.

use objrush::Label;

fn main() -> objrush::Result<()> {
    let mesh = objrush::load(std::env::args().nth(1).unwrap_or("samples/cube.obj".into()))?;
    mesh.warnings().iter().for_each(|warning| eprintln!("warning: {warning}"));
    println!("{} positions within {:?}", mesh.positions().len(), mesh.bounds());

    let faces = mesh.faces();
    for run in faces.runs(Label::Material) {
        let name = run.name.map_or(&b"no material"[..], |index| mesh.materials()[index].name());
        println!("faces {:?}: {}", run.elements, name.escape_ascii());
    }
    for corners in faces.corners().take(3) {
        println!("a face on the positions {:?}", &faces.position_indices()[corners]);
    }
    Ok(())
}
