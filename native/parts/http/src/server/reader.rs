//! Gathers one request as its bytes arrive. `httparse` parses; this holds it to the server's limits,
//! and refuses whatever two servers might split into requests differently.

use httparse::Status::{Complete, Partial};
use sspur_parts::http::{Headers, Request};

const LONGEST_TARGET: usize = 8 << 10;
const LONGEST_HEAD: usize = 32 << 10;
const MOST_HEADERS: usize = 100;
const LONGEST_CHUNK_LINE: usize = 1 << 10;

/// The status with which a request is refused.
pub type Refusal = u16;

#[derive(Clone, Copy, Default, PartialEq)]
enum Awaited {
    #[default]
    Head,
    /// This many more bytes of a body of known length.
    Body(usize),
    ChunkSize,
    /// This many more bytes of a chunk, and then its line end.
    Chunk(usize),
    Trailers,
    Nothing,
}

#[derive(Default)]
pub struct Reader {
    awaited: Awaited,
    /// As much as has been read, with the names of headers in lower case.
    pub request: Request,
    pub is_http_1_0: bool,
    /// The client holds the body back until it is told to continue.
    pub must_invite_body: bool,
    body: Vec<u8>,
}

/// The values of all the headers with a name, which is in lower case.
pub fn values<'a>(headers: &'a Headers, name: &'a str) -> impl Iterator<Item = &'a str> {
    headers
        .iter()
        .filter(move |it| it.0 == name)
        .map(|it| it.1.as_str())
}

impl Reader {
    pub fn has_head(&self) -> bool {
        self.awaited != Awaited::Head
    }

    /// Takes what it can use from `input`, and says whether the request is whole.
    pub fn read(&mut self, input: &mut &[u8], max_body: usize) -> Result<bool, Refusal> {
        while self.awaited != Awaited::Nothing {
            let Some((used, next)) = self.step(input, max_body)? else {
                return Ok(false);
            };
            (*input, self.awaited) = (&input[used..], next);
        }
        self.request.body = String::from_utf8(std::mem::take(&mut self.body)).or(Err(400u16))?;
        Ok(true)
    }

    /// How many bytes the awaited piece took and what follows it, or `None` if it is not there yet.
    fn step(&mut self, input: &[u8], max_body: usize) -> Result<Option<(usize, Awaited)>, Refusal> {
        let mut take = |most: usize| {
            let piece = &input[..most.min(input.len())];
            self.body.extend_from_slice(piece);
            piece.len()
        };
        Ok(match self.awaited {
            Awaited::Body(0) | Awaited::Nothing => Some((0, Awaited::Nothing)),
            _ if input.is_empty() => None,
            Awaited::Chunk(0) if input == b"\r" => None,
            Awaited::Chunk(0) if input.starts_with(b"\r\n") => Some((2, Awaited::ChunkSize)),
            Awaited::Chunk(0) => return Err(400),
            Awaited::Body(left) => Some(take(left)).map(|it| (it, Awaited::Body(left - it))),
            Awaited::Chunk(left) => Some(take(left)).map(|it| (it, Awaited::Chunk(left - it))),
            Awaited::ChunkSize => chunk_size(input, max_body - self.body.len())?,
            Awaited::Trailers => {
                let mut trailers = [httparse::EMPTY_HEADER; MOST_HEADERS];
                let parsed = httparse::parse_headers(input, &mut trailers).map(|it| match it {
                    Complete((length, _)) => Complete(length),
                    Partial => Partial,
                });
                head_length(parsed, input)?.map(|length| (length, Awaited::Nothing))
            }
            Awaited::Head => match self.head(input)? {
                Some(length) => Some((length, self.framing(max_body)?)),
                None => None,
            },
        })
    }

    /// Reads the request line and the headers, and gives their length.
    fn head(&mut self, input: &[u8]) -> Result<Option<usize>, Refusal> {
        let mut headers = [httparse::EMPTY_HEADER; MOST_HEADERS];
        let mut head = httparse::Request::new(&mut headers);
        let parsed = head.parse(input);
        let target_length = match (head.method, head.path) {
            (_, Some(target)) => target.len(),
            (Some(method), None) if parsed.is_ok() => input.len() - method.len() - 1,
            _ => 0,
        };
        if target_length > LONGEST_TARGET {
            return Err(414);
        }
        let Some(length) = head_length(parsed, input)? else {
            return Ok(None);
        };
        self.is_http_1_0 = head.version == Some(0);
        self.request.method = head.method.unwrap_or_default().into();
        self.request.url = without_origin(head.path.unwrap_or_default());
        self.request.headers.reserve(head.headers.len() + 1);
        for header in head.headers {
            let value = str::from_utf8(header.value).or(Err(400u16))?;
            self.request
                .headers
                .push((header.name.to_ascii_lowercase(), value.into()));
        }
        Ok(Some(length))
    }

    /// Checks the headers, and says how the body will come.
    fn framing(&mut self, max_body: usize) -> Result<Awaited, Refusal> {
        let headers = &self.request.headers;
        if !matches!(
            (values(headers, "host").count(), self.is_http_1_0),
            (1, _) | (0, true)
        ) {
            return Err(400);
        }
        let (mut lengths, mut encodings) = (
            values(headers, "content-length"),
            values(headers, "transfer-encoding"),
        );
        let awaited = match (lengths.next(), encodings.next()) {
            (None, None) => Awaited::Body(0),
            (Some(length), None) => {
                let is_number = !length.is_empty() && length.bytes().all(|it| it.is_ascii_digit());
                if !is_number || lengths.any(|other| other != length) {
                    return Err(400);
                }
                Awaited::Body(
                    length
                        .parse()
                        .ok()
                        .filter(|&it| it <= max_body)
                        .ok_or(413u16)?,
                )
            }
            (None, Some(encoding)) if !self.is_http_1_0 => {
                if !encoding.eq_ignore_ascii_case("chunked") || encodings.next().is_some() {
                    return Err(501);
                }
                Awaited::ChunkSize
            }
            (_, Some(_)) => return Err(400),
        };
        for expectation in values(headers, "expect") {
            if !expectation.eq_ignore_ascii_case("100-continue") {
                return Err(417);
            }
            self.must_invite_body = !self.is_http_1_0;
        }
        Ok(awaited)
    }
}

/// A target may be a whole URL, as if the server were a proxy.
fn without_origin(target: &str) -> String {
    let Some(rest) = target
        .strip_prefix("http://")
        .or(target.strip_prefix("https://"))
    else {
        return target.into();
    };
    let path = &rest[rest.find(['/', '?']).unwrap_or(rest.len())..];
    format!("/{}", path.strip_prefix('/').unwrap_or(path))
}

fn has_bare_line_feed(bytes: &[u8]) -> bool {
    let mut lines = bytes.split_inclusive(|&byte| byte == b'\n');
    lines.any(|line| line.ends_with(b"\n") && !line.ends_with(b"\r\n"))
}

/// The length of a head, or of trailers, once all of it is there.
fn head_length(parsed: httparse::Result<usize>, input: &[u8]) -> Result<Option<usize>, Refusal> {
    match parsed {
        Ok(Partial) if input.len() > LONGEST_HEAD => Err(431),
        Ok(Partial) => Ok(None),
        Ok(Complete(length)) if length > LONGEST_HEAD => Err(431),
        Ok(Complete(length)) if has_bare_line_feed(&input[..length]) => Err(400),
        Ok(Complete(length)) => Ok(Some(length)),
        Err(httparse::Error::TooManyHeaders) => Err(431),
        Err(httparse::Error::Version) => {
            let third_word = input.split(|&byte| byte == b' ').nth(2).unwrap_or_default();
            Err(if third_word.starts_with(b"HTTP/") {
                505
            } else {
                400
            })
        }
        Err(_) => Err(400),
    }
}

fn chunk_size(input: &[u8], room: usize) -> Result<Option<(usize, Awaited)>, Refusal> {
    match httparse::parse_chunk_size(&input[..input.len().min(LONGEST_CHUNK_LINE)]) {
        Ok(Partial) if input.len() < LONGEST_CHUNK_LINE => Ok(None),
        Ok(Complete((length, size)))
            if input[0].is_ascii_hexdigit() && !has_bare_line_feed(&input[..length]) =>
        {
            match size {
                0 => Ok(Some((length, Awaited::Trailers))),
                _ if size > room as u64 => Err(413),
                _ => Ok(Some((length, Awaited::Chunk(size as usize)))),
            }
        }
        _ => Err(400),
    }
}

#[test]
fn a_request_reads_the_same_wherever_its_bytes_are_split() {
    let text = b"POST /a HTTP/1.1\r\nHost: h\r\nTransfer-Encoding: chunked\r\n\r\n\
                 2;x=y\r\nab\r\n1\r\nc\r\n0\r\nSum: 3\r\n\r\nGET";
    for piece_length in 1..text.len() {
        let (mut reader, mut unread, mut pieces) =
            (Reader::default(), Vec::new(), text.chunks(piece_length));
        let mut is_whole = false;
        while !is_whole {
            unread.extend_from_slice(pieces.next().unwrap());
            let mut rest = &unread[..];
            is_whole = reader.read(&mut rest, 3).unwrap();
            unread = rest.to_vec();
        }
        unread.extend(pieces.flatten());
        assert_eq!(
            (reader.request.body.as_str(), &unread[..]),
            ("abc", &b"GET"[..])
        );
    }
}
