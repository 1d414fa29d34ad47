//! Loads through a dump that is kept beside the source.
