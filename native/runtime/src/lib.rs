//! The library that every SSPUR program links.
