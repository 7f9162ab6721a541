//! Why a node or a Ninja step is not up to date.

use serde::{Deserialize, Serialize};
use sspur_graph::Text;
use sspur_graph::key::Change;
use std::fmt;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Reason {
    NeverBuilt,
    Changed(Change),
    OutputMissing(Text),
    OutputChanged(Text),
    /// The store no longer has a good copy of this output.
    NotInStore(Text),
    CacheOff,
    /// In a dry run: this input's producer would run first.
    InputPending(Text),
    PrintedTextLost,
    /// A path that its command was observed to use, and what has happened there.
    Observed(Text, Difference),
    /// Its last run was not observed, or the record of that is lost.
    NotObserved,
    SideFile(Text),
    /// It has run, and this is why other folders will have to as well.
    NotShared(Text),
    // Only a Ninja step has the reasons from here on.
    Unfinished,
    CommandChanged,
    OutputListChanged,
    DepfileLost,
    InputAdded(Text),
    InputRemoved,
    InputMissing(Text),
    InputRemade(Text),
    InputChangedDuringRun(Text),
    InputNewer(Text),
    InputTouched(Text),
    CacheHit,
    CacheMiss(Text),
    CacheDeclined(Text),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Difference {
    Changed,
    Appeared,
    Vanished,
    Link,
    Listing,
    Metadata,
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NeverBuilt => f.write_str("this folder has no record of a successful run"),
            Self::Changed(change) => change.fmt(f),
            Self::OutputMissing(path) => write!(f, "output `{path}` is missing"),
            Self::OutputChanged(path) => write!(f, "output `{path}` was changed"),
            Self::NotInStore(path) => write!(f, "the store has no good copy of `{path}`"),
            Self::CacheOff => f.write_str("the cache is switched off"),
            Self::InputPending(path) => write!(f, "input `{path}` would be rebuilt"),
            Self::PrintedTextLost => f.write_str("the text that it printed is lost"),
            Self::Observed(path, difference) => match difference {
                Difference::Changed => write!(f, "observed input `{path}` changed"),
                Difference::Appeared => {
                    write!(f, "`{path}`, which it looked for in vain, is now there")
                }
                Difference::Vanished => write!(f, "observed input `{path}` is gone"),
                Difference::Metadata => write!(f, "the time or mode of `{path}` changed"),
                Difference::Link => write!(f, "link `{path}`, which it followed, changed"),
                Difference::Listing => {
                    write!(f, "folder `{path}`, which it listed, has other names")
                }
            },
            Self::NotObserved => f.write_str("there is no record of what it read"),
            Self::NotShared(why) => write!(f, "its result is not shared: {why}"),
            Self::SideFile(path) => write!(
                f,
                "`{path}`, which it also makes, is missing or was changed"
            ),
            Self::Unfinished => f.write_str("its last run failed or was cut short"),
            Self::CommandChanged => f.write_str("the command line changed"),
            Self::OutputListChanged => f.write_str("its list of outputs changed"),
            Self::DepfileLost => f.write_str("its depfile is missing or was changed"),
            Self::InputAdded(path) => write!(f, "input `{path}` was added or moved"),
            Self::InputRemoved => f.write_str("an input was removed"),
            Self::InputMissing(path) => write!(f, "input `{path}` is missing"),
            Self::InputRemade(path) => write!(f, "input `{path}` changed or was made again"),
            Self::InputChangedDuringRun(path) => {
                write!(f, "input `{path}` changed during the last run")
            }
            Self::InputNewer(path) => write!(f, "input `{path}` is newer than an output"),
            Self::InputTouched(path) => write!(f, "input `{path}` changed or was touched"),
            Self::CacheHit => f.write_str("cache hit: all that it read is the same"),
            Self::CacheMiss(cause) => write!(f, "cache miss: {cause}"),
            Self::CacheDeclined(cause) => write!(f, "cache declined: {cause}"),
        }
    }
}

/// A line for each of a node's first reasons, and one that counts the rest.
pub(crate) fn abridge(reasons: &[Reason]) -> impl Iterator<Item = String> {
    const MOST_LISTED: usize = 12;
    let (listed, rest) = reasons.split_at(reasons.len().min(MOST_LISTED));
    let more = (!rest.is_empty()).then(|| format!("and {} more", rest.len()));
    listed.iter().map(Reason::to_string).chain(more)
}
