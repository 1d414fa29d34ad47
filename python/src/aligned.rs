//! A growing array whose type is known only at run time.

use bytemuck::Pod;

/// Bytes that are aligned for any number type, which those of a `Vec<u8>` or of Python's `bytes` need not be.
#[derive(Default)]
pub struct AlignedBytes {
    words: Vec<u64>,
    length: usize,
}

impl AlignedBytes {
    pub fn new(bytes: &[u8]) -> Self {
        Self { words: bytemuck::pod_collect_to_vec(bytes), length: bytes.len() }
    }

    pub fn extend(&mut self, bytes: &[u8]) {
        let start = self.length;
        self.length += bytes.len();
        self.words.resize(self.length.div_ceil(size_of::<u64>()), 0);
        bytemuck::cast_slice_mut(&mut self.words)[start..self.length].copy_from_slice(bytes);
    }

    pub fn bytes(&self) -> &[u8] {
        &bytemuck::cast_slice(&self.words)[..self.length]
    }

    pub fn values<T: Pod>(&self) -> &[T] {
        bytemuck::cast_slice(self.bytes())
    }
}
