//! Finds the centroid of a mesh of any size in a few megabytes: `cargo run --example stream -- samples/cube.obj`.

use std::ops::ControlFlow;

use objrush::{Attribute, Options, Precision};

fn main() -> objrush::Result<()> {
    let options = Options::new().precision(Precision::F64).without(Attribute::Normals).without(Attribute::Texcoords);
    let mut sum = [0.0; 3];
    let summary = options.stream(std::env::args().nth(1).unwrap_or("samples/cube.obj".into()), |batch| {
        for position in batch.positions().as_f64().unwrap_or_default() {
            sum = [0, 1, 2].map(|axis| sum[axis] + position[axis]);
        }
        ControlFlow::Continue(())
    })?;
    let count = summary.counts().positions;
    println!("the centroid of {count} positions is {:?}", sum.map(|total| total / count as f64));
    Ok(())
}
