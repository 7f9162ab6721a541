//! The build graph: nodes, keys, the file format and transforms.

pub mod binary;
pub mod diff;
mod digest;
pub mod dump;
pub mod export;
pub mod file;
mod index;
pub mod key;
mod node;
pub mod plan;
pub mod transform;
mod version_1;

pub use digest::{Content, Digest};
pub use index::{FileId, GraphError, Index, NodeId, normalize};
pub use key::Key;
pub use node::{Batch, FIXED_PATH, Graph, Node, Text, Tool, shell_quote};
