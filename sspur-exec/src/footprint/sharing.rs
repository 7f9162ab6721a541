//! Who may use the result of a command, and why others may not.

use crate::process::observe::Unobservable;
use serde::{Deserialize, Serialize};
use sspur_graph::Text;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) enum Sharing {
    /// Any folder or machine in which its facts hold.
    #[default]
    Anywhere,
    /// Only the folder that made it.
    Folder(Binding),
    /// It is never restored. It stands only until the command has to run again.
    Never(Decline),
}

/// Why a result depends on its folder, or may.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, thiserror::Error)]
pub(crate) enum Binding {
    #[error("its command names the folder")]
    Command,
    #[error("`{0}` names the folder")]
    Named(Text),
    #[error("it reaches a file by the folder's name")]
    Path,
    #[error("what it printed names the folder")]
    Printed,
    #[error("`{0}` may hold the folder's name in a form that cannot be searched")]
    Encoded(Text),
    #[error("`{0}` asks which folder it runs in")]
    Asked(Text),
    #[error("it compiles for the processor of this machine")]
    Native,
}

/// Why a result is not stored.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, thiserror::Error)]
pub(crate) enum Decline {
    #[error("commands cannot be observed: {0}")]
    Unobservable(Unobservable),
    #[error("it uses {0}, which cannot be observed")]
    Unseen(Text),
    #[error("it talks to a server ({0})")]
    Server(Text),
    #[error("it uses the device `{0}`")]
    Device(Text),
    #[error("it uses the date or time (`{0}`)")]
    Clock(Text),
    #[error("it changes `{0}`, which cannot be restored")]
    Wrote(Text),
    #[error("it builds on what `{0}` held before")]
    Reused(Text),
    #[error("it starts the setuid program `{0}`")]
    Setuid(Text),
    #[error("it leaves a program running")]
    LeftRunning,
    #[error("input `{0}` changed while it ran")]
    Unsteady(Text),
    #[error("its output `{0}` is not a regular file")]
    NotAFile(Text),
}

impl Sharing {
    pub fn bind(&mut self, why: Binding) {
        if *self == Self::Anywhere {
            *self = Self::Folder(why);
        }
    }

    pub(super) fn decline(&mut self, why: Decline) {
        if !matches!(self, Self::Never(_)) {
            *self = Self::Never(why);
        }
    }
}
