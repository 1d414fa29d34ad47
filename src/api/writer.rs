//! Writes a mesh that comes batch by batch.
