//! The requests that the server answers without the handler: health checks, preflights and files.

use sspur_parts::http::{Request, Settings, header};

use super::answer::Answer;
use super::{Site, files};

pub fn path(request: &Request) -> &str {
    request.url.split('?').next().unwrap_or_default()
}

pub fn answer(request: &Request, site: &Site) -> Option<Answer> {
    let settings = &site.settings;
    match request.method.as_str() {
        "GET" | "HEAD" if path(request) == settings.health => {
            let (status, text) = if site.is_stopping() {
                (503, "stopping")
            } else {
                (200, "ok")
            };
            Some(Answer::new(
                status,
                &[("content-type", "text/plain; charset=utf-8")],
                text,
            ))
        }
        "GET" | "HEAD" => files::answer(request, &settings.files),
        "OPTIONS" if !settings.cors.is_empty() => preflight(request, settings),
        _ => None,
    }
}

/// How to tell a browser that the page that sent this request may read the answer, if it may.
pub fn allowed_origin<'a>(request: &Request, settings: &'a Settings) -> Option<&'a str> {
    let mut allowed = settings.cors.iter().map(String::as_str);
    allowed.find(|&it| {
        header(&request.headers, "origin").is_some_and(|origin| it == "*" || it == origin)
    })
}

fn preflight(request: &Request, settings: &Settings) -> Option<Answer> {
    header(&request.headers, "origin")?;
    let method = header(&request.headers, "access-control-request-method")?;
    if allowed_origin(request, settings).is_none() {
        return Some(Answer::error(403));
    }
    let mut headers = vec![
        ("access-control-allow-methods", method),
        ("access-control-max-age", "600"),
    ];
    let asked = header(&request.headers, "access-control-request-headers");
    headers.extend(asked.map(|names| ("access-control-allow-headers", names)));
    Some(Answer::new(204, &headers, ""))
}
