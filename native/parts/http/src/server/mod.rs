//! The server. All its threads wait for sockets, and the one that reads a request also runs the
//! handler and writes the answer, so no request is handed from thread to thread. There is one thread
//! more than there may be handlers running, and so the server reads, refuses and times out requests
//! however slow the handlers are.

mod answer;
mod connection;
mod files;
mod poll;
mod reader;
mod routes;
mod transport;

use std::collections::{BTreeMap, VecDeque};
use std::hash::{BuildHasher, RandomState};
use std::io;
use std::net::{SocketAddr, TcpListener};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::{Duration, Instant};

use sspur_parts::http::{self, Handler, Request, Settings};

use connection::Connection;
use poll::{Event, Poll};
use transport::Transport;

/// The poll's token for the listening socket. Those of connections count up from it.
const LISTENER: u64 = 0;
/// Time limits are checked twenty times in a `timeout`, within these bounds.
const SHORTEST_TICK: Duration = Duration::from_millis(5);
const LONGEST_TICK: Duration = Duration::from_millis(100);

/// What every connection consults.
struct Site {
    settings: Settings,
    requests: AtomicU64,
    is_stopping: AtomicBool,
    /// The random start of the ids that this server makes, and the count that ends them.
    ids: (u64, AtomicU64),
}

impl Site {
    fn is_stopping(&self) -> bool {
        self.is_stopping.load(Relaxed)
    }

    fn count_request(&self) {
        let most = self.settings.max_requests;
        if most > 0 && self.requests.fetch_add(1, Relaxed) + 1 >= most {
            self.is_stopping.store(true, Relaxed);
        }
    }

    fn new_id(&self) -> String {
        format!(
            "{:016x}{:08x}",
            self.ids.0,
            self.ids.1.fetch_add(1, Relaxed)
        )
    }
}

struct Client {
    token: u64,
    address: String,
    connection: Mutex<Connection>,
}

struct Job {
    client: Arc<Client>,
    request: Request,
}

/// Lets `workers` handlers run at once, and the other requests wait in order.
#[derive(Default)]
struct Gate {
    running: usize,
    waiting: VecDeque<Job>,
}

struct Server {
    site: Site,
    address: SocketAddr,
    tls: Option<Arc<rustls::ServerConfig>>,
    poll: Poll,
    /// Closed when the server begins to stop.
    listener: Mutex<Option<TcpListener>>,
    last_token: AtomicU64,
    clients: Mutex<BTreeMap<u64, Arc<Client>>>,
    /// Told when a client leaves a server that is stopping.
    client_left: Condvar,
    gate: Mutex<Gate>,
    stopping_since: OnceLock<Instant>,
}

/// A panic ends the program, so poison means nothing.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

pub fn listen(settings: Settings) -> Result<Arc<dyn http::Server>, String> {
    let tls = transport::tls_config(&settings.cert, &settings.key)?;
    let open = || -> io::Result<_> {
        let listener = TcpListener::bind((settings.host.as_str(), settings.port))?;
        let poll = Poll::new()?;
        poll.add_listener(&listener, LISTENER)?;
        Ok((listener.local_addr()?, listener, poll))
    };
    let (address, listener, poll) = open().map_err(|error| {
        format!(
            "cannot listen on {}:{}: {error}",
            settings.host, settings.port
        )
    })?;
    Ok(Arc::new(Server {
        site: Site {
            settings,
            requests: AtomicU64::new(0),
            is_stopping: AtomicBool::new(false),
            ids: (RandomState::new().hash_one(address), AtomicU64::new(0)),
        },
        address,
        tls,
        poll,
        listener: Mutex::new(Some(listener)),
        last_token: AtomicU64::new(LISTENER),
        clients: Mutex::default(),
        client_left: Condvar::new(),
        gate: Mutex::default(),
        stopping_since: OnceLock::new(),
    }))
}

impl Server {
    /// Takes the connections that wait. Those for which there is no descriptor wait for a later tick.
    fn accept(&self) {
        let mut listener = lock(&self.listener);
        if self.site.is_stopping() {
            *listener = None;
        }
        while let Some(Ok((socket, peer))) = listener.as_ref().map(TcpListener::accept) {
            let Ok(transport) = Transport::new(socket, self.tls.clone()) else {
                continue;
            };
            let token = self.last_token.fetch_add(1, Relaxed) + 1;
            // Locked first, so that the thread that gets the first event finds the client.
            let mut clients = lock(&self.clients);
            if self.poll.add(transport.socket(), token).is_ok() {
                let address = peer.ip().to_canonical().to_string();
                let connection = Mutex::new(Connection::new(transport, &self.site));
                clients.insert(
                    token,
                    Arc::new(Client {
                        token,
                        address,
                        connection,
                    }),
                );
            }
        }
    }

    /// Changes a client's connection, and forgets the client if that has closed it.
    fn update(
        &self,
        client: Arc<Client>,
        change: impl FnOnce(&mut Connection) -> Option<Request>,
    ) -> Option<Job> {
        let mut connection = lock(&client.connection);
        let request = change(&mut connection);
        let is_closed = connection.is_closed();
        drop(connection);
        if is_closed {
            lock(&self.clients).remove(&client.token);
            if self.site.is_stopping() {
                self.client_left.notify_one();
            }
        }
        request.map(|request| Job { client, request })
    }

    /// Puts `arrived` in the queue, and gives the job that this thread should run next, if any.
    fn pass_gate(&self, arrived: Option<Job>, has_finished_one: bool) -> Option<Job> {
        let mut gate = lock(&self.gate);
        gate.running -= usize::from(has_finished_one);
        gate.waiting.extend(arrived);
        if gate.running == self.site.settings.workers {
            return None;
        }
        gate.waiting.pop_front().inspect(|_| gate.running += 1)
    }

    fn run(&self, Job { client, request }: Job, handler: Handler) -> Option<Job> {
        if !lock(&client.connection).awaits_handler() {
            return None;
        }
        let response = handler(&request, &client.address);
        self.update(client, |connection| {
            connection.respond(response, &self.site)
        })
    }
}

impl http::Server for Server {
    fn url(&self) -> String {
        let scheme = if self.tls.is_some() { "https" } else { "http" };
        match &self.site.settings.host {
            host if host.contains(':') => format!("{scheme}://[{host}]:{}", self.address.port()),
            host => format!("{scheme}://{host}:{}", self.address.port()),
        }
    }

    fn threads(&self) -> usize {
        self.site.settings.workers + 1
    }

    fn work(&self, handler: Handler) {
        while let Some(Event { token, has_hung_up }) = self.poll.wait() {
            if token == LISTENER {
                self.accept();
                continue;
            }
            let Some(client) = lock(&self.clients).get(&token).cloned() else {
                continue;
            };
            let arrived = self.update(client, |it| it.on_ready(has_hung_up, &self.site));
            let mut next = arrived.and_then(|job| self.pass_gate(Some(job), false));
            while let Some(job) = next {
                next = self.pass_gate(self.run(job, handler), true);
            }
        }
    }

    fn supervise(&self) -> bool {
        let timeout = self.site.settings.timeout;
        let tick = (timeout / 20).clamp(SHORTEST_TICK, LONGEST_TICK);
        drop(self.client_left.wait_timeout(lock(&self.clients), tick));
        let is_stopping = self.site.is_stopping();
        self.accept();
        let clients: Vec<_> = lock(&self.clients).values().cloned().collect();
        let now = Instant::now();
        for client in clients {
            self.update(client, |connection| {
                connection.check_time(now, &self.site);
                None
            });
        }
        // A request that has timed out must not keep its body and its socket while handlers hang.
        let mut gate = lock(&self.gate);
        while gate
            .waiting
            .front()
            .is_some_and(|job| !lock(&job.client.connection).awaits_handler())
        {
            gate.waiting.pop_front();
        }
        drop(gate);
        let has_stopped = is_stopping
            && (lock(&self.clients).is_empty()
                || now > *self.stopping_since.get_or_init(|| now) + timeout);
        if has_stopped {
            self.poll.close();
            for client in std::mem::take(&mut *lock(&self.clients)).values() {
                lock(&client.connection).close();
            }
        }
        !has_stopped
    }

    fn stop(&self) {
        self.site.is_stopping.store(true, Relaxed);
    }
}
