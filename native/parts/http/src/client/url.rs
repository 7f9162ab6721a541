//! Checks URLs, and works out where a redirect leads.

use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};
use sspur_parts::http::Error;
use ureq::http::Uri;

/// What a URL cannot hold as it is, besides all that is not ASCII.
const ESCAPED: &AsciiSet = &CONTROLS.add(b' ').add(b'"').add(b'<').add(b'>').add(b'`');

pub fn parse(url: &str) -> Result<Uri, Error> {
    let uri = utf8_percent_encode(url, ESCAPED).to_string().parse::<Uri>();
    let is_web = |uri: &Uri| matches!(uri.scheme_str(), Some("http" | "https"));
    let has_host = |uri: &Uri| uri.host().is_some_and(|host| !host.is_empty());
    // A port that is no number would otherwise count as the scheme's own.
    let has_good_port = |uri: &Uri| {
        let authority = uri.authority().map_or("", |it| it.as_str());
        uri.port_u16().is_some() || uri.host().is_some_and(|host| authority.ends_with(host))
    };
    let uri = uri
        .ok()
        .filter(|uri| is_web(uri) && has_host(uri) && has_good_port(uri));
    uri.ok_or_else(|| Error::Io("only well-formed http and https URLs are allowed".into()))
}

pub fn origin(uri: &Uri) -> (Option<&str>, Option<&str>, Option<u16>) {
    (uri.scheme_str(), uri.host(), uri.port_u16())
}

/// The URL that `reference` stands for in a response from `base`, by section 5.2 of RFC 3986.
pub fn resolve(base: &Uri, reference: &str) -> String {
    let reference = reference.split('#').next().unwrap_or_default();
    let (path, query) = reference.split_at(reference.find('?').unwrap_or(reference.len()));
    let scheme = base.scheme_str().unwrap_or_default();
    let authority = base.authority().map_or("", |it| it.as_str());
    let path = match path {
        _ if reference.is_empty() => return base.to_string(),
        _ if path.starts_with("//") => return format!("{scheme}:{reference}"),
        _ if path
            .split('/')
            .next()
            .is_some_and(|first| first.contains(':')) =>
        {
            return reference.into();
        }
        "" => base.path().into(),
        _ if path.starts_with('/') => path.into(),
        _ => format!(
            "{}/{path}",
            base.path().rsplit_once('/').unwrap_or_default().0
        ),
    };
    let mut segments = Vec::new();
    for segment in path.split('/').skip(1) {
        match segment {
            "." => {}
            ".." => drop(segments.pop()),
            _ => segments.push(segment),
        }
    }
    if path.ends_with("/.") || path.ends_with("/..") {
        segments.push("");
    }
    format!("{scheme}://{authority}/{}{query}", segments.join("/"))
}

#[test]
fn references_resolve_as_in_the_examples_of_rfc_3986() {
    let base = Uri::from_static("http://a/b/c/d;p?q");
    for (reference, url) in [
        ("g:h", "g:h"),
        ("g", "http://a/b/c/g"),
        ("g/", "http://a/b/c/g/"),
        ("/g", "http://a/g"),
        ("//g", "http://g"),
        ("?y", "http://a/b/c/d;p?y"),
        ("", "http://a/b/c/d;p?q"),
        ("..", "http://a/b/"),
        ("../../../g", "http://a/g"),
        ("g?y/../x", "http://a/b/c/g?y/../x"),
    ] {
        assert_eq!(resolve(&base, reference), url);
    }
}
