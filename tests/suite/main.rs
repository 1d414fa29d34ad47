//! The integration tests, in one binary so that they link once.

mod agreement;
mod bindings;
mod cases;
#[cfg(feature = "cli")]
mod cli;
mod derive;
mod dump;
mod export;
mod fast_path;
#[cfg(all(feature = "cli", target_os = "linux"))]
mod faults;
mod floats;
mod geometry;
mod grammar;
mod holes;
mod looks;
mod losses;
mod materials;
mod obj8;
mod origins;
mod precision;
#[cfg(feature = "preview")]
mod preview;
#[cfg(feature = "simplify")]
mod reshape;
mod runs;
mod scans;
mod sources;
mod streaming;
mod support;
mod waiting;
mod writer;
