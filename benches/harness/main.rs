//! The measurements that the scripts cannot make from Python: loads by the readers that are crates, the least work that
//! any reader must do, and timings of the library within one process. Each command prints numbers on one line.

#[cfg(feature = "library")]
mod library;

use std::error::Error;
use std::fs::File;
use std::hint::black_box;
use std::io::{BufReader, Read};

use memmap2::{Mmap, MmapMut};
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
        ["decompress", path] => decompress(path),
        #[cfg(feature = "library")]
        ["buffers", path] => library::buffers(path),
        #[cfg(feature = "library")]
        ["small", path] => library::small(path),
        #[cfg(feature = "library")]
        ["many", ref paths @ ..] => library::many(paths),
        #[cfg(feature = "library")]
        ["serial-share", path] => library::serial_share(path),
        _ => {
            Err("usage: harness tobj|tobj-folder|ufbx|floor BYTES|decompress|buffers|small|many|serial-share PATH"
                .into())
        }
    };
    println!("{}", line?);
    Ok(())
}

/// Loads a file with tobj, and counts its faces. tobj copies positions into each model, so their count would differ.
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

/// Decompresses a file with the crates that objrush uses, and discards the result.
fn decompress(path: &str) -> Outcome {
    let file = BufReader::with_capacity(1 << 20, File::open(path)?);
    let mut decoder: Box<dyn Read> = if path.ends_with(".gz") {
        Box::new(flate2::bufread::MultiGzDecoder::new(file))
    } else {
        Box::new(zstd::Decoder::with_buffer(file)?)
    };
    let mut buffer = vec![0; 1 << 20];
    let mut total = 0;
    while let read @ 1.. = decoder.read(&mut buffer)? {
        total += read;
    }
    Ok(total.to_string())
}
