//! A client's socket, with or without TLS. Nothing here waits.

use std::io::{self, ErrorKind, Read, Write};
use std::net::{Shutdown, TcpStream};
use std::sync::Arc;

use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::{ServerConfig, ServerConnection};

const READ_SIZE: usize = 16 << 10;

/// `None` if neither file is given.
pub fn tls_config(cert: &str, key: &str) -> Result<Option<Arc<ServerConfig>>, String> {
    match (cert, key) {
        ("", "") => return Ok(None),
        ("", _) | (_, "") => return Err("TLS needs both cert and key".into()),
        _ => {}
    }
    let chain = CertificateDer::pem_file_iter(cert).and_then(Iterator::collect);
    let chain = chain.map_err(|error| format!("{cert}: {error}"))?;
    let private = PrivateKeyDer::from_pem_file(key).map_err(|error| format!("{key}: {error}"))?;
    let config = ServerConfig::builder_with_provider(crate::tls_provider())
        .with_safe_default_protocol_versions()
        .and_then(|builder| {
            builder
                .with_no_client_auth()
                .with_single_cert(chain, private)
        })
        .map_err(|error| format!("{cert} and {key}: {error}"))?;
    Ok(Some(Arc::new(config)))
}

pub struct Transport {
    socket: TcpStream,
    tls: Option<Box<ServerConnection>>,
    /// Whether a read may give something. If not, an event will say when.
    may_read: bool,
    has_hung_up: bool,
}

/// `None` if the call would have had to wait.
fn unless_blocked<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(error) if error.kind() == ErrorKind::WouldBlock => Ok(None),
        other => other.map(Some),
    }
}

impl Transport {
    pub fn new(socket: TcpStream, tls: Option<Arc<ServerConfig>>) -> io::Result<Transport> {
        socket.set_nonblocking(true)?;
        socket.set_nodelay(true)?;
        let tls = tls
            .map(ServerConnection::new)
            .transpose()
            .map_err(io::Error::other)?;
        Ok(Transport {
            socket,
            tls: tls.map(Box::new),
            may_read: false,
            has_hung_up: false,
        })
    }

    pub fn socket(&self) -> &TcpStream {
        &self.socket
    }

    pub fn on_ready(&mut self, has_hung_up: bool) {
        self.may_read = true;
        self.has_hung_up |= has_hung_up;
    }

    pub fn has_unread_bytes(&self) -> bool {
        self.socket.peek(&mut [0]).is_ok_and(|count| count > 0)
    }

    /// Appends what has arrived, and says whether there was any. The end of the input is an error.
    pub fn receive(&mut self, input: &mut Vec<u8>) -> io::Result<bool> {
        if !self.may_read {
            return Ok(false);
        }
        let mut buffer = [0; READ_SIZE];
        let count = unless_blocked(match &mut self.tls {
            None => self.socket.read(&mut buffer),
            Some(tls) => decrypt(tls, &mut self.socket, &mut buffer),
        })?;
        // A short read has emptied the socket, which spares the call that would say so.
        self.may_read =
            count.is_some_and(|it| it == READ_SIZE || self.has_hung_up || self.tls.is_some());
        match count {
            Some(0) => Err(ErrorKind::UnexpectedEof.into()),
            Some(count) => {
                input.extend_from_slice(&buffer[..count]);
                Ok(true)
            }
            None => Ok(false),
        }
    }

    /// Sends what it can of `bytes`, and gives that count, or `None` if it can send nothing now.
    pub fn send(&mut self, bytes: &[u8]) -> io::Result<Option<usize>> {
        if !self.flush()? {
            return Ok(None);
        }
        match &mut self.tls {
            None => unless_blocked(self.socket.write(bytes)),
            Some(tls) => tls.writer().write(bytes).map(Some),
        }
    }

    /// Sends what TLS holds back, and says whether that was all.
    pub fn flush(&mut self) -> io::Result<bool> {
        match &mut self.tls {
            None => Ok(true),
            Some(tls) => write_records(tls, &mut self.socket),
        }
    }

    pub fn finish_sending(&mut self) -> io::Result<()> {
        if let Some(tls) = &mut self.tls {
            tls.send_close_notify();
        }
        self.flush()?;
        self.socket.shutdown(Shutdown::Write)
    }
}

fn write_records(tls: &mut ServerConnection, socket: &mut TcpStream) -> io::Result<bool> {
    while tls.wants_write() {
        if unless_blocked(tls.write_tls(socket))?.is_none() {
            return Ok(false);
        }
    }
    Ok(true)
}

/// Reads as from a plain socket, and answers the handshake on the way.
fn decrypt(
    tls: &mut ServerConnection,
    socket: &mut TcpStream,
    buffer: &mut [u8],
) -> io::Result<usize> {
    loop {
        if let Some(count) = unless_blocked(tls.reader().read(buffer))? {
            return Ok(count);
        }
        tls.read_tls(socket)?;
        let processed = tls.process_new_packets();
        write_records(tls, socket)?;
        processed.map_err(io::Error::other)?;
    }
}
