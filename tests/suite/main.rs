//! The integration tests, in one binary so that they link once.

mod agreement;
mod bindings;
mod cases;
#[cfg(feature = "cli")]
mod cli;
mod dump;
mod export;
#[cfg(all(feature = "cli", target_os = "linux"))]
mod faults;
mod fast_path;
mod floats;
mod geometry;
mod grammar;
mod holes;
mod origins;
mod looks;
mod losses;
mod materials;
mod obj8;
#[cfg(feature = "preview")]
mod preview;
mod reshape;
mod runs;
mod scans;
mod sources;
mod streaming;
mod support;
mod waiting;
