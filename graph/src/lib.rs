//! The build graph: nodes, keys, the file format and transforms.
