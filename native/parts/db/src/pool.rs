//! The open databases. Each is a pool of connections, and a queue of those who want to write.

use std::collections::{BTreeMap, VecDeque};
use std::path::PathBuf;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use rusqlite::Connection;
use rusqlite::config::DbConfig;
use sspur_parts::db::{Error, Id, Opened, Result};

use crate::{failure, lock, statements};

/// How long anything waits for a lock, a connection or its turn.
const PATIENCE: Duration = Duration::from_secs(5);
const CACHED_STATEMENTS: usize = 32;
const DEFAULT_CONNECTIONS: usize = 8;
const MOST_CONNECTIONS: usize = 64;

static OPEN: Mutex<BTreeMap<Id, Arc<Pool>>> = Mutex::new(BTreeMap::new());

/// Numbers databases, and places in their queues.
fn new_number() -> u64 {
    static NEXT: AtomicU64 = AtomicU64::new(0);
    NEXT.fetch_add(1, Ordering::Relaxed)
}

pub struct Pool {
    /// The file with links resolved, or the URI. A private database has none.
    path: Option<PathBuf>,
    state: Mutex<State>,
    changed: Condvar,
}

struct State {
    idle: Vec<Connection>,
    /// How many more connections may be made.
    spare: usize,
    /// The first may have a transaction, and the others wait.
    writers: VecDeque<u64>,
    is_closed: bool,
}

pub fn open(path: &str) -> Result<Opened> {
    let is_private =
        matches!(path, "" | ":memory:") || path.starts_with("file::memory:") && !path.contains('?');
    let identity = || match path.starts_with("file:") {
        _ if is_private => None,
        true => Some(PathBuf::from(path)),
        false => std::fs::canonicalize(path).ok(),
    };
    let known = |open: &BTreeMap<Id, Arc<Pool>>, path: &Option<PathBuf>| {
        let found = open.iter().find(|it| path.is_some() && it.1.path == *path);
        found.map(|(&id, _)| Opened::Shared(id))
    };
    let before = identity();
    if let Some(opened) = known(&lock(&OPEN), &before) {
        return Ok(opened);
    }
    let connection = connect(path.as_ref())?;
    // The file exists only now, and another thread may have opened it meanwhile.
    let path = identity();
    let mut open = lock(&OPEN);
    if let Some(opened) = known(&open, &path) {
        return Ok(opened);
    }
    let id = new_number();
    let (opened, spare) = match path {
        None => (Opened::Private(id), 0),
        Some(_) if is_file(&connection) => (Opened::Shared(id), pool_size() - 1),
        Some(_) => (Opened::Shared(id), 0),
    };
    let state = Mutex::new(State {
        idle: vec![connection],
        spare,
        writers: VecDeque::new(),
        is_closed: false,
    });
    let changed = Condvar::new();
    open.insert(
        id,
        Arc::new(Pool {
            path,
            state,
            changed,
        }),
    );
    Ok(opened)
}

pub fn close(db: Id) {
    let Some(pool) = lock(&OPEN).remove(&db) else {
        return;
    };
    let mut state = lock(&pool.state);
    state.is_closed = true;
    state.idle.clear();
    pool.changed.notify_all();
    drop(state);
    crate::transactions::release_if_done(db);
}

pub fn closed() -> Error {
    Error::Sql("the database is closed".into())
}

fn pool_size() -> usize {
    let given = std::env::var("SSPUR_DB_POOL").ok();
    let given = given.and_then(|text| text.trim().parse::<usize>().ok());
    given.map_or(DEFAULT_CONNECTIONS, |size| size.clamp(1, MOST_CONNECTIONS))
}

fn is_file(connection: &Connection) -> bool {
    connection.path() != Some("")
}

fn connect(path: &std::path::Path) -> Result<Connection> {
    let connection = Connection::open(path).map_err(failure)?;
    connection.busy_timeout(PATIENCE).map_err(failure)?;
    connection.set_prepared_statement_cache_capacity(CACHED_STATEMENTS);
    for quoted_strings in [
        DbConfig::SQLITE_DBCONFIG_DQS_DML,
        DbConfig::SQLITE_DBCONFIG_DQS_DDL,
    ] {
        connection
            .set_db_config(quoted_strings, false)
            .map_err(failure)?;
    }
    statements::execute(
        &connection,
        "pragma foreign_keys = on; pragma synchronous = normal",
        &[],
    )?;
    if is_file(&connection) && !connection.is_readonly("main").map_err(failure)? {
        use_write_ahead_log(&connection)?;
    }
    Ok(connection)
}

/// When two connections change the journal's mode at once, SQLite fails one without waiting.
fn use_write_ahead_log(connection: &Connection) -> Result<()> {
    let start = std::time::Instant::now();
    loop {
        match statements::execute(connection, "pragma journal_mode = wal", &[]) {
            Err(Error::Busy(_)) if start.elapsed() < PATIENCE => {
                std::thread::sleep(Duration::from_millis(5));
            }
            other => return other.map(drop),
        }
    }
}

impl Pool {
    pub fn of(db: Id) -> Result<Arc<Pool>> {
        lock(&OPEN).get(&db).cloned().ok_or_else(closed)
    }

    pub fn is_closed(&self) -> bool {
        lock(&self.state).is_closed
    }

    fn wait_until(&self, is_ready: impl Fn(&State) -> bool) -> Result<MutexGuard<'_, State>> {
        let must_wait = |state: &mut State| !state.is_closed && !is_ready(state);
        let waited = self
            .changed
            .wait_timeout_while(lock(&self.state), PATIENCE, must_wait);
        match waited.unwrap_or_else(PoisonError::into_inner) {
            (state, _) if state.is_closed => Err(closed()),
            (_, wait) if wait.timed_out() => Err(Error::Busy("database is locked".into())),
            (state, _) => Ok(state),
        }
    }

    pub fn borrow(&self) -> Result<Connection> {
        let mut state = self.wait_until(|state| !state.idle.is_empty() || state.spare > 0)?;
        if let Some(connection) = state.idle.pop() {
            return Ok(connection);
        }
        state.spare -= 1;
        drop(state);
        let path = self
            .path
            .as_ref()
            .expect("only a file has spare connections");
        connect(path).inspect_err(|_| self.change(|state| state.spare += 1))
    }

    pub fn give_back(&self, connection: Connection) {
        self.change(|state| state.idle.extend((!state.is_closed).then_some(connection)));
    }

    /// Waits for the transactions that asked earlier.
    pub fn take_turn(self: &Arc<Self>) -> Result<Turn> {
        let turn = Turn(self.clone(), new_number());
        lock(&self.state).writers.push_back(turn.1);
        drop(self.wait_until(|state| state.writers.front() == Some(&turn.1))?);
        Ok(turn)
    }

    fn change(&self, change: impl FnOnce(&mut State)) {
        change(&mut lock(&self.state));
        self.changed.notify_all();
    }
}

/// A place in the queue of writers.
pub struct Turn(Arc<Pool>, u64);

impl Drop for Turn {
    fn drop(&mut self) {
        self.0
            .change(|state| state.writers.retain(|&place| place != self.1));
    }
}
