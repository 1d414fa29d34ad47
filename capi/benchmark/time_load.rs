//! The twin of `time_load.c`, on the Rust interface.

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let arguments: Vec<String> = std::env::args().collect();
    let [_, file, runs] = &arguments[..] else { return Err("usage: time_load FILE RUNS".into()) };
    for _ in 0..runs.parse()? {
        let started = std::time::Instant::now();
        let mesh = objrush::load(file)?;
        println!("{:.6} {}", started.elapsed().as_secs_f64(), mesh.positions().len());
    }
    Ok(())
}
