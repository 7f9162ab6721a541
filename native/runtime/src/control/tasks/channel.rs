//! Channels: unbounded queues, guarded by the scheduler's lock so that it can detect a deadlock.

use std::cell::Cell;
use std::collections::VecDeque;

use super::scheduler::{Wake, Waker, help, scheduler, wait};
use crate::machine::trap::{ss_trap_memory, trap};
use crate::memory;
use crate::values::{NONE, W};

pub const DEADLOCK: &str = "deadlock: every task is blocked on recv";

/// The value comes first, so a received message serves as `some(value)`.
#[repr(C)]
struct Message {
    value: W,
    next: Cell<Option<&'static Message>>,
}

/// Threads share it, and use its cells only under the scheduler's lock.
#[derive(Default)]
pub struct Channel {
    first: Cell<Option<&'static Message>>,
    last: Cell<Option<&'static Message>>,
    closed: Cell<bool>,
}

impl Channel {
    fn address(&self) -> usize {
        std::ptr::from_ref(self) as usize
    }
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_chan() -> &'static Channel {
    memory::boxed(Channel::default())
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_chan_send(channel: &Channel, value: W) -> W {
    let next = Cell::new(None);
    let message = Some(&*memory::boxed(Message { value, next }));
    let mut scheduler = scheduler();
    if channel.closed.get() {
        drop(scheduler);
        trap("send on a closed channel");
    }
    channel
        .last
        .replace(message)
        .map_or(&channel.first, |last| &last.next)
        .set(message);
    scheduler.wake_receiver(channel.address(), VecDeque::pop_front, Wake::Ready);
    0
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_chan_recv(channel: &Channel) -> W {
    loop {
        let mut scheduler = scheduler();
        if let Some(message) = channel.first.get() {
            channel.first.set(message.next.take());
            if channel.first.get().is_none() {
                channel.last.set(None);
            }
            return std::ptr::from_ref(message) as W;
        }
        if channel.closed.get() {
            return NONE;
        }
        let waker = Waker::default();
        let receivers = scheduler.receivers.entry(channel.address()).or_default();
        receivers.push_back(waker.clone());
        match wait(scheduler, &waker) {
            Wake::Ready => {}
            Wake::Deadlock => trap(DEADLOCK),
            Wake::Help => help(),
            Wake::NoThread => ss_trap_memory(),
        }
    }
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_chan_close(channel: &Channel) -> W {
    let mut scheduler = scheduler();
    channel.closed.set(true);
    for receiver in scheduler
        .receivers
        .remove(&channel.address())
        .unwrap_or_default()
    {
        scheduler.wake(&receiver, Wake::Ready);
    }
    0
}
