//! Results that outlive a build folder: in the store on this machine, and on remote servers.

mod cache;
pub(crate) mod observed;
pub(crate) mod peaks;
mod printed;
pub mod remote;
pub mod store;

pub(crate) use cache::{Artifact, Cost, NodeResult, ResultCache};
pub(crate) use observed::{Miss, ObservedCache, Restored};
pub(crate) use printed::Printed;
pub(crate) use store::Store;

use sspur_graph::Digest;

impl crate::tool::DigestCache for Store {
    fn recall(&self, key: Digest) -> Option<Digest> {
        Some(Digest(self.get(key)?.try_into().ok()?))
    }

    fn remember(&self, key: Digest, digest: Digest) {
        self.put(key, &digest.0);
    }
}
