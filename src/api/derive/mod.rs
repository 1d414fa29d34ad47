//! Meshes and samples that are derived from a mesh.
