//! A proxy that adds 20 ms to each round trip, and counts those that are made one after another.

use std::io::{BufReader, Read, Write};
use std::net::{Ipv4Addr, Shutdown, SocketAddr, TcpListener, TcpStream};
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, mpsc};
use std::thread;
use std::time::{Duration, Instant};

const ONE_WAY: Duration = Duration::from_millis(10);
/// What an HTTP/2 client sends before its first frame.
const PREFACE: usize = 24;
const HEADERS: u8 = 1;

/// A call's round is one more than that of the latest answer to reach the client before it left.
#[derive(Default)]
struct Rounds {
    asked: AtomicUsize,
    answered: AtomicUsize,
}

pub struct Proxy {
    pub address: SocketAddr,
    rounds: Arc<Rounds>,
}

impl Proxy {
    /// Serves one connection.
    pub fn to(server: SocketAddr) -> Self {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).unwrap();
        let (address, rounds) = (listener.local_addr().unwrap(), Arc::<Rounds>::default());
        let shared = rounds.clone();
        thread::spawn(move || {
            let (mut client, _) = listener.accept().unwrap();
            let mut server = TcpStream::connect(server).unwrap();
            let mut preface = [0; PREFACE];
            client.read_exact(&mut preface).unwrap();
            server.write_all(&preface).unwrap();
            let Rounds { asked, answered } = &*shared;
            thread::scope(|scope| {
                scope.spawn(|| relay(&client, &server, || answered.load(SeqCst) + 1, asked));
                relay(&server, &client, || asked.load(SeqCst), answered);
            });
        });
        Self { address, rounds }
    }

    pub fn round_trips(&self) -> usize {
        self.rounds.asked.load(SeqCst)
    }
}

/// Passes frames on after the delay. Those that begin or end a call carry `round()` to `reached`.
fn relay(from: &TcpStream, mut to: &TcpStream, round: impl Fn() -> usize, reached: &AtomicUsize) {
    let (sender, frames) = mpsc::channel::<(Instant, usize, Vec<u8>)>();
    to.set_nodelay(true).unwrap();
    thread::scope(|scope| {
        scope.spawn(move || {
            for (due, round, frame) in frames {
                thread::sleep(due.saturating_duration_since(Instant::now()));
                reached.fetch_max(round, SeqCst);
                // The other end may have gone.
                let _ = to.write_all(&frame);
            }
            let _ = to.shutdown(Shutdown::Both);
        });
        let mut from = BufReader::new(from);
        while let Some(frame) = read_frame(&mut from) {
            let round = if frame[3] == HEADERS { round() } else { 0 };
            sender
                .send((Instant::now() + ONE_WAY, round, frame))
                .unwrap();
        }
        drop(sender);
    });
}

fn read_frame(from: &mut impl Read) -> Option<Vec<u8>> {
    let mut frame = vec![0; 9];
    from.read_exact(&mut frame).ok()?;
    let length = u32::from_be_bytes([0, frame[0], frame[1], frame[2]]);
    frame.resize(9 + length as usize, 0);
    from.read_exact(&mut frame[9..]).ok().map(|()| frame)
}
