//! The ways to reshape and measure a mesh.
