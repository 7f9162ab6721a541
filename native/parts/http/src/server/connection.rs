//! The life of one connection: requests in, answers out, one at a time, each within its time.

use std::fs::File;
use std::io::{self, ErrorKind, Read};
use std::net::Shutdown;
use std::time::{Duration, Instant};

use sspur_parts::http::{Request, Response};

use super::answer::{Answer, Exchange};
use super::reader::Reader;
use super::transport::Transport;
use super::{Site, routes};

const MOST_REQUESTS: u32 = 1000;
/// How long input is still read and dropped after the last answer. Closing a socket with unread
/// input resets it, and the client might then never see that answer.
const LINGER: Duration = Duration::from_secs(1);
/// A buffer that has grown past this is not kept for the next request. Files go out in such pieces.
const BUFFER_SIZE: usize = 64 << 10;

enum Phase {
    Reading(Reader),
    Handling(Exchange),
    Sending(Then),
    Lingering,
    Closed,
}

/// What follows an answer.
#[derive(Clone, Copy)]
enum Then {
    NextRequest,
    /// The client may still be sending.
    Linger,
    /// The client has said that its request, which has been read whole, was the last.
    Close,
}

enum Step {
    Again,
    Wait,
    Handle(Request),
}

pub struct Connection {
    transport: Transport,
    phase: Phase,
    /// When the phase has taken too long.
    deadline: Instant,
    answered: u32,
    input: Vec<u8>,
    output: Vec<u8>,
    /// How much of `output` has gone.
    sent: usize,
    /// What follows `output`.
    file: Option<io::Take<File>>,
}

impl Connection {
    pub fn new(transport: Transport, site: &Site) -> Connection {
        Connection {
            transport,
            phase: Phase::Reading(Reader::default()),
            deadline: Instant::now() + site.settings.timeout,
            answered: 0,
            input: Vec::new(),
            output: Vec::new(),
            sent: 0,
            file: None,
        }
    }

    pub fn is_closed(&self) -> bool {
        matches!(self.phase, Phase::Closed)
    }

    pub fn awaits_handler(&self) -> bool {
        matches!(self.phase, Phase::Handling(_))
    }

    /// Ends it now, although a handler that runs on may keep the socket for longer.
    pub fn close(&mut self) {
        self.phase = Phase::Closed;
        let _ = self.transport.socket().shutdown(Shutdown::Both);
    }

    /// Does what the socket now allows. Gives a request if the handler has one to answer.
    pub fn on_ready(&mut self, has_hung_up: bool, site: &Site) -> Option<Request> {
        self.transport.on_ready(has_hung_up);
        self.advance(site)
    }

    /// Sends the handler's response, unless it comes too late. Gives the next request, if that is here.
    pub fn respond(&mut self, response: Response, site: &Site) -> Option<Request> {
        if let Phase::Handling(exchange) = &mut self.phase {
            let exchange = std::mem::take(exchange);
            self.answer(exchange, response.into(), site);
        }
        self.advance(site)
    }

    pub fn check_time(&mut self, now: Instant, site: &Site) {
        if now >= self.deadline {
            self.time_out(site);
            // The connection is ending, so no request can come of this.
            self.advance(site);
        } else if site.is_stopping() && self.is_idle() && !self.transport.has_unread_bytes() {
            self.close();
        }
    }

    fn is_idle(&self) -> bool {
        self.input.is_empty() && matches!(&self.phase, Phase::Reading(reader) if !reader.has_head())
    }

    fn time_out(&mut self, site: &Site) {
        let is_between_requests = self.is_idle() && self.answered > 0;
        match std::mem::replace(&mut self.phase, Phase::Closed) {
            Phase::Reading(mut reader) if !is_between_requests => {
                self.refuse(Exchange::of(&mut reader, site), 408, site);
            }
            Phase::Handling(exchange) => self.refuse(exchange, 503, site),
            _ => self.close(),
        }
    }

    fn enter(&mut self, phase: Phase, limit: Duration) {
        (self.phase, self.deadline) = (phase, Instant::now() + limit);
    }

    fn refuse(&mut self, mut exchange: Exchange, status: u16, site: &Site) {
        exchange.keep_alive = false;
        self.answer(exchange, Answer::error(status), site);
        self.phase = Phase::Sending(Then::Linger);
    }

    fn answer(&mut self, mut exchange: Exchange, answer: Answer, site: &Site) {
        self.answered += 1;
        let is_last = !exchange.keep_alive && self.input.is_empty();
        exchange.keep_alive &= self.answered < MOST_REQUESTS && !site.is_stopping();
        self.file = exchange.write(answer, &mut self.output, &site.settings);
        let then = match exchange.keep_alive {
            true => Then::NextRequest,
            false if is_last => Then::Close,
            false => Then::Linger,
        };
        self.enter(Phase::Sending(then), site.settings.timeout);
    }

    fn advance(&mut self, site: &Site) -> Option<Request> {
        loop {
            match self.step(site) {
                Ok(Step::Again) => {}
                Ok(Step::Wait) => return None,
                Ok(Step::Handle(request)) => return Some(request),
                Err(_) => {
                    self.close();
                    return None;
                }
            }
        }
    }

    fn step(&mut self, site: &Site) -> io::Result<Step> {
        let has_sent_all = !self.is_closed() && self.send(site)?;
        match &mut self.phase {
            Phase::Closed | Phase::Handling(_) => return Ok(Step::Wait),
            Phase::Sending(_) if !has_sent_all => return Ok(Step::Wait),
            Phase::Sending(Then::NextRequest) => {
                self.input.shrink_to(BUFFER_SIZE);
                self.output.shrink_to(BUFFER_SIZE);
                self.enter(Phase::Reading(Reader::default()), site.settings.timeout);
            }
            Phase::Sending(Then::Close) => {
                self.transport.finish_sending()?;
                self.phase = Phase::Closed;
            }
            Phase::Sending(Then::Linger) => {
                self.transport.finish_sending()?;
                self.enter(Phase::Lingering, LINGER);
            }
            Phase::Lingering => {
                self.input.clear();
                return self.receive(site);
            }
            Phase::Reading(reader) => {
                let mut unread = &self.input[..];
                let outcome = reader.read(&mut unread, site.settings.max_body);
                self.input.drain(..self.input.len() - unread.len());
                if outcome != Ok(false) {
                    let reader = std::mem::take(reader);
                    return Ok(self.dispatch(reader, outcome.err(), site));
                }
                if !std::mem::take(&mut reader.must_invite_body) {
                    return self.receive(site);
                }
                self.output
                    .extend_from_slice(b"HTTP/1.1 100 Continue\r\n\r\n");
            }
        }
        Ok(Step::Again)
    }

    fn dispatch(&mut self, mut reader: Reader, refusal: Option<u16>, site: &Site) -> Step {
        let exchange = Exchange::of(&mut reader, site);
        let own_answer = refusal
            .is_none()
            .then(|| routes::answer(&reader.request, site));
        site.count_request();
        match (refusal, own_answer.flatten()) {
            (Some(status), _) => self.refuse(exchange, status, site),
            (None, Some(answer)) => self.answer(exchange, answer, site),
            (None, None) => {
                self.enter(Phase::Handling(exchange), site.settings.timeout);
                return Step::Handle(reader.request);
            }
        }
        Step::Again
    }

    fn receive(&mut self, site: &Site) -> io::Result<Step> {
        let was_idle = self.is_idle();
        if !self.transport.receive(&mut self.input)? {
            return Ok(Step::Wait);
        }
        let now = Instant::now();
        if was_idle {
            self.deadline = now + site.settings.timeout;
        } else if now >= self.deadline {
            // A client that never pauses keeps this thread here, where no tick can reach it.
            self.time_out(site);
        }
        Ok(Step::Again)
    }

    /// Sends what the socket takes, and says whether that was all.
    fn send(&mut self, site: &Site) -> io::Result<bool> {
        let mut has_moved = false;
        while self.sent < self.output.len() || self.refill()? {
            match self.transport.send(&self.output[self.sent..])? {
                Some(0) => return Err(ErrorKind::WriteZero.into()),
                Some(count) => (self.sent, has_moved) = (self.sent + count, true),
                None => {
                    // A long answer may take its time, as long as the client keeps reading.
                    if has_moved {
                        self.deadline = Instant::now() + site.settings.timeout;
                    }
                    return Ok(false);
                }
            }
        }
        self.transport.flush()
    }

    /// Replaces the output, all of which has gone, with the next piece of the file, if there is one.
    fn refill(&mut self) -> io::Result<bool> {
        self.output.clear();
        self.sent = 0;
        let Some(mut file) = self.file.take().filter(|file| file.limit() > 0) else {
            return Ok(false);
        };
        if (&mut file)
            .take(BUFFER_SIZE as u64)
            .read_to_end(&mut self.output)?
            == 0
        {
            // The file has shrunk since its length was announced.
            return Err(ErrorKind::UnexpectedEof.into());
        }
        self.file = Some(file);
        Ok(true)
    }
}
