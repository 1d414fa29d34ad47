//! Gives the library a fingerprint of its own source, so that a cache written by other code is never used.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::{env, fs, io};

fn main() -> io::Result<()> {
    let mut hasher = DefaultHasher::new();
    // The command has no part in a load.
    let library = entries(Path::new("src"))?.into_iter().filter(|path| !path.ends_with("bin"));
    for path in library.chain(["Cargo.toml".into()]) {
        println!("cargo::rerun-if-changed={}", path.display());
        hash_files(&path, &mut hasher)?;
    }
    env::var("CARGO_CFG_FEATURE").unwrap_or_default().hash(&mut hasher);
    println!("cargo::rustc-env=OBJRUSH_SOURCE_HASH={:016x}", hasher.finish());
    Ok(())
}

fn entries(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let mut paths = fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()?;
    paths.sort();
    Ok(paths)
}

fn hash_files(path: &Path, hasher: &mut DefaultHasher) -> io::Result<()> {
    if path.is_dir() {
        for entry in entries(path)? {
            hash_files(&entry, hasher)?;
        }
    } else if path.extension().is_some_and(|extension| extension == "rs" || extension == "toml") {
        fs::read(path)?.hash(hasher);
    }
    Ok(())
}
