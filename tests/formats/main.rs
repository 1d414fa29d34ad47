//! Tests of the formats that scanners deliver. They make their files themselves.

mod clouds;
mod e57;
mod gltf;
mod las;
mod pcd;
mod point_text;
mod ptx;
