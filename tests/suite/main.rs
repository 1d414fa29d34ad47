//! The integration tests, in one binary so that they link once.

mod agreement;
mod cases;
#[cfg(feature = "cli")]
mod cli;
mod dump;
mod export;
#[cfg(all(feature = "cli", target_os = "linux"))]
mod faults;
mod floats;
mod geometry;
mod grammar;
mod losses;
mod materials;
mod obj8;
mod runs;
mod sources;
mod streaming;
mod support;
