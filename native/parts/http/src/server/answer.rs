//! Writes the answer to a request, with the headers that the server adds, and logs it.

use std::fs::File;
use std::io::{self, Read, Write};
use std::time::{Instant, SystemTime};

use flate2::Compression;
use flate2::write::GzEncoder;
use httpdate::HttpDate;
use sspur_parts::http::{Access, Headers, Response, Settings, header};
use ureq::http::{HeaderName, StatusCode};

use super::reader::{Reader, values};
use super::{Site, routes};

const REQUEST_ID: &str = "x-request-id";
/// The lengths of the bodies that are compressed. That is done in memory, so longer ones are not.
const COMPRESSED: std::ops::Range<u64> = 1 << 10..64 << 20;
/// What only the server may say.
const RESERVED: [&str; 4] = [
    "content-length",
    "transfer-encoding",
    "connection",
    REQUEST_ID,
];

pub struct Answer {
    pub status: u16,
    pub headers: Headers,
    pub body: Vec<u8>,
    /// In place of `body`.
    pub file: Option<io::Take<File>>,
}

fn reason(status: u16) -> &'static str {
    let status = StatusCode::from_u16(status).ok();
    status
        .and_then(|it| it.canonical_reason())
        .unwrap_or_default()
}

impl Answer {
    pub fn new(status: u16, headers: &[(&str, &str)], body: &str) -> Answer {
        Answer {
            status,
            headers: headers
                .iter()
                .map(|&(name, value)| (name.into(), value.into()))
                .collect(),
            body: body.into(),
            file: None,
        }
    }

    pub fn error(status: u16) -> Answer {
        let body = format!(r#"{{"error":"{}"}}"#, reason(status).to_ascii_lowercase());
        Answer::new(status, &[("content-type", "application/json")], &body)
    }

    fn length(&self) -> u64 {
        self.file
            .as_ref()
            .map_or(self.body.len() as u64, io::Take::limit)
    }

    fn is_worth_compressing(&self) -> bool {
        let is_text = |ty: &str| {
            let ty = ty
                .split(';')
                .next()
                .unwrap_or_default()
                .trim()
                .to_ascii_lowercase();
            ty.starts_with("text/")
                || ["json", "xml", "javascript"]
                    .iter()
                    .any(|it| ty.ends_with(it))
        };
        COMPRESSED.contains(&self.length())
            && header(&self.headers, "content-type").is_some_and(is_text)
            && header(&self.headers, "content-encoding").is_none()
    }

    fn compressed(mut self) -> io::Result<Answer> {
        let mut encoder = GzEncoder::new(Vec::new(), Compression::default());
        if let Some(mut file) = self.file.take() {
            file.read_to_end(&mut self.body)?;
        }
        encoder.write_all(&self.body)?;
        self.body = encoder.finish()?;
        self.headers
            .push(("content-encoding".into(), "gzip".into()));
        Ok(self)
    }
}

impl From<Response> for Answer {
    fn from(
        Response {
            status,
            headers,
            body,
        }: Response,
    ) -> Answer {
        match u16::try_from(status) {
            Ok(status @ 200..=999) => Answer {
                status,
                headers,
                body,
                file: None,
            },
            _ => Answer::error(500),
        }
    }
}

/// What the answer needs to know of its request.
#[derive(Default)]
pub struct Exchange {
    pub keep_alive: bool,
    is_http_1_0: bool,
    is_head: bool,
    accepts_gzip: bool,
    /// The value for `access-control-allow-origin`.
    allowed_origin: Option<String>,
    id: String,
    /// The method, the path and the time of arrival, if requests are logged.
    logged: Option<(String, String, Instant)>,
}

/// The elements of a header that is a list.
fn elements<'a>(headers: &'a Headers, name: &'a str) -> impl Iterator<Item = &'a str> {
    values(headers, name)
        .flat_map(|list| list.split(','))
        .map(str::trim)
}

fn is_gzip(accepted: &str) -> bool {
    let (coding, weight) = accepted.split_once(';').unwrap_or((accepted, ""));
    let weight = weight
        .trim()
        .strip_prefix("q=")
        .and_then(|it| it.parse::<f32>().ok());
    (coding.trim().eq_ignore_ascii_case("gzip") || coding == "*") && weight != Some(0.0)
}

impl Exchange {
    /// Also gives the request an id, if it has none. The request need not be whole.
    pub fn of(reader: &mut Reader, site: &Site) -> Exchange {
        let request = &mut reader.request;
        let given_id = values(&request.headers, REQUEST_ID).find(|id| !id.is_empty());
        let id = given_id.map_or_else(|| site.new_id(), String::from);
        request.headers.retain(|(name, _)| name != REQUEST_ID);
        request.headers.push((REQUEST_ID.into(), id.clone()));
        let asks_to =
            |what| elements(&request.headers, "connection").any(|it| it.eq_ignore_ascii_case(what));
        let known = |text: &str| if text.is_empty() { "-" } else { text }.to_owned();
        Exchange {
            keep_alive: !asks_to("close") && (!reader.is_http_1_0 || asks_to("keep-alive")),
            is_http_1_0: reader.is_http_1_0,
            is_head: request.method == "HEAD",
            accepts_gzip: site.settings.gzip
                && elements(&request.headers, "accept-encoding").any(is_gzip),
            allowed_origin: routes::allowed_origin(request, &site.settings).map(String::from),
            id,
            logged: site.settings.access_log.map(|_| {
                (
                    known(&request.method),
                    known(routes::path(request)),
                    Instant::now(),
                )
            }),
        }
    }

    /// Appends the answer to `out`, and gives the file that must follow it, if any.
    pub fn write(
        &mut self,
        mut answer: Answer,
        out: &mut Vec<u8>,
        settings: &Settings,
    ) -> Option<io::Take<File>> {
        if settings.gzip && answer.is_worth_compressing() {
            if self.accepts_gzip {
                answer = answer.compressed().unwrap_or_else(|_| Answer::error(500));
            }
            answer
                .headers
                .push(("vary".into(), "accept-encoding".into()));
        }
        let closes = header(&answer.headers, "connection")
            .is_some_and(|it| it.eq_ignore_ascii_case("close"));
        self.keep_alive &= !closes;
        let has_content = !matches!(answer.status, 204 | 304);
        self.write_head(&answer, has_content, out, settings)
            .expect("a vector takes all that is written");
        if let (Some(log), Some((method, path, arrival))) = (settings.access_log, &self.logged) {
            log(&Access {
                method,
                path,
                status: answer.status,
                took: arrival.elapsed(),
                id: &self.id,
            });
        }
        if self.is_head || !has_content {
            return None;
        }
        out.extend_from_slice(&answer.body);
        answer.file
    }

    fn write_head(
        &self,
        answer: &Answer,
        has_content: bool,
        out: &mut Vec<u8>,
        settings: &Settings,
    ) -> io::Result<()> {
        write!(
            out,
            "HTTP/1.1 {} {}\r\n",
            answer.status,
            reason(answer.status)
        )?;
        let lacks = |name| header(&answer.headers, name).is_none();
        let mut line = |name: &str, value: &str| {
            for piece in [name, ": ", value, "\r\n"] {
                out.extend_from_slice(piece.as_bytes());
            }
        };
        for (name, value) in &answer.headers {
            if HeaderName::from_bytes(name.as_bytes()).is_ok()
                && !value.contains(['\r', '\n', '\0'])
                && !RESERVED.iter().any(|it| it.eq_ignore_ascii_case(name))
            {
                line(name, value);
            }
        }
        line(REQUEST_ID, &self.id);
        if let Some(origin) = &self.allowed_origin
            && lacks("access-control-allow-origin")
        {
            line("access-control-allow-origin", origin);
        }
        if !settings.cors.is_empty() {
            line("vary", "origin");
        }
        if !self.keep_alive {
            line("connection", "close");
        } else if self.is_http_1_0 {
            line("connection", "keep-alive");
        }
        if has_content {
            write!(out, "content-length: {}\r\n", answer.length())?;
        }
        if lacks("date") {
            write!(out, "date: {}\r\n", HttpDate::from(SystemTime::now()))?;
        }
        out.write_all(b"\r\n")
    }
}
