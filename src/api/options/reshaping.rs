//! The choices that change a mesh between reading and writing.
