//! Sends a request, follows its redirects, and tries again if that may help.

mod body;
mod exchange;
mod proxy;
mod url;

use std::time::{Duration, Instant};

use sspur_parts::http::{Error, Patience, Request, Response, header};
use ureq::Body;

const FIRST_PAUSE: Duration = Duration::from_millis(250);
const LONGEST_PAUSE: Duration = Duration::from_secs(8);
const LONGEST_RETRY_AFTER: Duration = Duration::from_secs(30);

pub fn send(request: &Request, patience: &Patience, file: Option<&str>) -> Result<Response, Error> {
    let (mut retries, mut pause) = (patience.retries, FIRST_PAUSE);
    loop {
        let mut asked_pause = None;
        let outcome = match follow(request.clone(), patience) {
            Ok((head, _)) if retries > 0 && matches!(head.status, 429 | 500 | 502..=504) => {
                let seconds = header(&head.headers, "retry-after").and_then(|it| it.parse().ok());
                asked_pause = seconds.map(|it| Duration::from_secs(it).min(LONGEST_RETRY_AFTER));
                None
            }
            Ok((head, body)) => Some(body::receive(head, body, file)),
            Err(error) => Some(Err(error)),
        };
        match outcome {
            Some(Err(Error::Connect(_) | Error::Timeout(_))) if retries > 0 => {}
            Some(outcome) => return outcome,
            None => {}
        }
        std::thread::sleep(asked_pause.unwrap_or(pause));
        (retries, pause) = (retries - 1, LONGEST_PAUSE.min(2 * pause));
    }
}

/// The head of the response at the end of the redirects, and its unread body.
fn follow(mut request: Request, patience: &Patience) -> Result<(Response, Body), Error> {
    let start = Instant::now();
    for _ in 0..=patience.redirects {
        let uri = url::parse(&request.url)?;
        let time_left = patience.timeout.saturating_sub(start.elapsed());
        let (head, body) = exchange::run(&request, &uri, time_left)?;
        let is_redirect = patience.redirects > 0 && matches!(head.status, 301..=303 | 307 | 308);
        let Some(location) = header(&head.headers, "location").filter(|_| is_redirect) else {
            return Ok((head, body));
        };
        request.url = url::resolve(&uri, location);
        let mut drop_headers = |names: &[&str]| {
            let is_named = |name: &str| names.iter().any(|it| it.eq_ignore_ascii_case(name));
            request.headers.retain(|(name, _)| !is_named(name));
        };
        if url::origin(&url::parse(&request.url)?) != url::origin(&uri) {
            drop_headers(&["authorization", "proxy-authorization", "cookie", "host"]);
        }
        if matches!((head.status, request.method.as_str()), (301 | 302, "POST"))
            || head.status == 303 && request.method != "HEAD"
        {
            drop_headers(&["content-type", "content-encoding"]);
            (request.method, request.body) = ("GET".into(), String::new());
        }
    }
    Err(Error::Io(format!(
        "more than {} redirects",
        patience.redirects
    )))
}
