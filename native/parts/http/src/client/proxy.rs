//! Chooses a proxy by the environment, as curl does: by the URL's scheme.

use sspur_parts::http::Error;
use ureq::http::Uri;
use ureq::{Proxy, ProxyProtocol};

fn variable(name: &str) -> Option<String> {
    let spellings = [name.to_owned(), name.to_ascii_uppercase()].into_iter();
    spellings
        .filter_map(|name| std::env::var(name).ok())
        .find(|value| !value.is_empty())
}

pub fn for_uri(uri: &Uri) -> Result<Option<Proxy>, Error> {
    let scheme = uri.scheme_str().unwrap_or_default();
    let Some(address) = variable(&format!("{scheme}_proxy")).or_else(|| variable("all_proxy"))
    else {
        return Ok(None);
    };
    if variable("no_proxy").is_some_and(|list| is_exempt(&list, uri.host().unwrap_or_default())) {
        return Ok(None);
    }
    match Proxy::new(&address) {
        Ok(proxy) if matches!(proxy.protocol(), ProxyProtocol::Http | ProxyProtocol::Https) => {
            Ok(Some(proxy))
        }
        _ => Err(Error::Connect(
            "the proxy in the environment is not an http or https URL".into(),
        )),
    }
}

/// An entry of the list stands for a host and for all hosts below it.
fn is_exempt(list: &str, host: &str) -> bool {
    let host = format!(".{}", host.trim_matches(['[', ']'])).to_ascii_lowercase();
    list.split(',').map(str::trim).any(|entry| {
        let name = entry
            .trim_matches(['*', '.', '[', ']'])
            .to_ascii_lowercase();
        entry == "*" || !name.is_empty() && host.ends_with(&format!(".{name}"))
    })
}

#[test]
fn an_exemption_covers_a_domain_but_not_a_longer_name() {
    assert!(is_exempt("a.test, B.test", "www.b.test") && is_exempt(".b.test", "b.test"));
    assert!(is_exempt("*", "b.test") && is_exempt("::1", "[::1]"));
    assert!(!is_exempt("b.test,", "bb.test"));
}
