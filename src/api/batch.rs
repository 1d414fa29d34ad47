//! Plans the conversion of many files.
