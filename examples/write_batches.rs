//! Computes a terrain row by row and writes it without ever holding it: `write_batches OUTPUT [VERTICES_A_SIDE]`.

use objrush::{Format, MeshPart, Options};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut arguments = std::env::args().skip(1);
    let default_output = std::env::temp_dir().join("objrush-terrain.ply");
    let output = arguments.next().map_or(default_output, Into::into);
    let side: u32 = arguments.next().map_or(Ok(100), |word| word.parse())?;
    let format = Format::from_path(&output).ok_or("the output's extension names no format")?;

    let mut writer = Options::new().writer(&output, format)?;
    for row in 0..side {
        let position = |column: u32| {
            let (x, z) = (column as f32, row as f32);
            [x, (x / 9.0).sin() * (z / 7.0).cos() * 4.0, z]
        };
        let positions: Vec<[f32; 3]> = (0..side).map(position).collect();
        // The triangles join this row to the one before, so their indices count over the whole mesh.
        let mut triangles = Vec::new();
        if row > 0 {
            for near in row * side..(row + 1) * side - 1 {
                let far = near - side;
                triangles.extend([far, near, near + 1, far, near + 1, far + 1]);
            }
        }
        writer.append(&MeshPart::new(&positions).faces(&triangles, &[]).global_indices())?;
    }
    let faces = writer.face_count();
    for warning in writer.finish()? {
        eprintln!("{warning}");
    }
    println!("wrote {faces} triangles to {}", output.display());
    Ok(())
}
