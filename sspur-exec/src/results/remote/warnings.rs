//! Collects what went wrong with servers, so that each trouble is told once.

use super::config::Address;
use sspur_graph::Text;
use std::sync::{Mutex, PoisonError};

#[derive(PartialEq)]
pub(super) enum Topic {
    /// The server is slow, dead or unwilling.
    Service,
    /// It sent a blob or a result that cannot be right.
    Damage,
    /// It refused to take or give one blob or result.
    Refusal,
    /// Its workers have another version of this tool.
    Tool(Text),
}

#[derive(Default)]
struct Log {
    reported: Vec<(Address, Topic)>,
    unread: Vec<String>,
}

#[derive(Default)]
pub(super) struct Warnings(Mutex<Log>);

impl Warnings {
    pub fn add(&self, address: &Address, topic: Topic, message: String) {
        let mut log = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let subject = (address.clone(), topic);
        if !log.reported.contains(&subject) {
            log.reported.push(subject);
            log.unread.push(message);
        }
    }

    pub fn take(&self) -> Vec<String> {
        std::mem::take(&mut self.0.lock().unwrap_or_else(PoisonError::into_inner).unread)
    }
}
