//! Peers, the machine's floor, and measurements that need the library. Each command prints numbers on one line.

use std::error::Error;
use std::fs::File;
use std::hint::black_box;
use std::time::Instant;

use memmap2::{Mmap, MmapMut};
use objrush::{Options, Precision};
use rayon::prelude::*;

type Outcome = Result<String, Box<dyn Error>>;

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let line = match arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["tobj", path] => tobj(path).map(|faces| format!("- {faces}")),
        ["tobj-folder", folder] => std::fs::read_dir(folder)?
            .map(|entry| tobj(entry?.path()))
            .sum::<Result<usize, _>>()
            .map(|faces| faces.to_string()),
        ["ufbx", path] => ufbx(path),
        ["floor", bytes, path] => floor(path, bytes.parse()?),
        ["profile", precision, path] => profile(path, if precision == "f64" { Precision::F64 } else { Precision::F32 }),
        ["buffers", path] => buffers(path),
        ["small", path] => small(path),
        _ => Err("usage: harness tobj|tobj-folder|ufbx|floor BYTES|profile f32|f64|buffers|small PATH".into()),
    };
    println!("{}", line?);
    Ok(())
}

/// The faces. tobj copies positions into each model, so their count is not comparable.
fn tobj(path: impl AsRef<std::path::Path> + std::fmt::Debug) -> Result<usize, Box<dyn Error>> {
    let (models, _) = tobj::load_obj(path, &tobj::LoadOptions::default())?;
    let faces =
        |mesh: &tobj::Mesh| if mesh.face_arities.is_empty() { mesh.indices.len() / 3 } else { mesh.face_arities.len() };
    Ok(models.iter().map(|model| faces(&model.mesh)).sum())
}

fn ufbx(path: &str) -> Outcome {
    let options = ufbx::LoadOpts {
        file_format: ufbx::FileFormat::Obj,
        obj_merge_objects: true,
        obj_merge_groups: true,
        ..Default::default()
    };
    let scene = ufbx::load_file(path, options).map_err(|error| format!("{error:?}"))?;
    Ok(format!("- {}", scene.meshes.iter().map(|mesh| mesh.num_faces).sum::<usize>()))
}

/// The least that any reader must do: count the newlines, and fill `bytes` of fresh memory.
fn floor(path: &str, bytes: usize) -> Outcome {
    // SAFETY: nothing changes a benchmark's input while it runs.
    let (input, mut output) = (unsafe { Mmap::map(&File::open(path)?) }?, MmapMut::map_anon(bytes.max(1))?);
    #[cfg(target_os = "linux")]
    output.advise(memmap2::Advice::HugePage)?;
    let lines: usize = input.par_chunks(4 << 20).map(|chunk| memchr::memchr_iter(b'\n', chunk).count()).sum();
    output.par_chunks_mut(4 << 20).for_each(|chunk| black_box(chunk).fill(1));
    Ok(lines.to_string())
}

/// The share of lines off the fast path, and of all threads' time that the serial step takes.
fn profile(path: &str, precision: Precision) -> Outcome {
    let started = Instant::now();
    let profile = objrush::internals::profile(&Options::new().precision(precision), path)?;
    let work = started.elapsed().as_secs_f64() * rayon::current_num_threads() as f64;
    Ok(format!("{} {}", profile.scalar_share, profile.serial.as_secs_f64() / work))
}

fn best_seconds<R>(runs: usize, mut work: impl FnMut() -> R) -> f64 {
    let time = |_| {
        let started = Instant::now();
        let _kept = black_box(work());
        started.elapsed().as_secs_f64()
    };
    (0..runs).map(time).fold(f64::INFINITY, f64::min)
}

/// The seconds of a load, and of its single-index buffers.
fn buffers(path: &str) -> Outcome {
    let mesh = objrush::load(path)?;
    mesh.render_buffers()?;
    Ok(format!("{} {}", best_seconds(5, || objrush::load(path)), best_seconds(5, || mesh.render_buffers())))
}

/// The seconds of one load within a process, for objrush and for tobj.
fn small(path: &str) -> Outcome {
    assert_eq!(objrush::load(path)?.faces().len(), tobj(path)?);
    Ok(format!("{} {}", best_seconds(2000, || objrush::load(path)), best_seconds(2000, || tobj(path))))
}
