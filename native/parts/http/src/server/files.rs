//! Serves the files of a directory, and nothing outside it.

use std::ffi::OsStr;
use std::fs::File;
use std::io::Read;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::time::{SystemTime, UNIX_EPOCH};

use httpdate::HttpDate;
use sspur_parts::http::{Request, header};

use super::answer::Answer;

/// `None` if no directory has the file, which leaves the request to the handler.
pub fn answer(request: &Request, directories: &[(String, String)]) -> Option<Answer> {
    directories.iter().find_map(|(prefix, directory)| {
        let rest = super::routes::path(request).strip_prefix(prefix.trim_end_matches('/'))?;
        if !rest.is_empty() && !rest.starts_with('/') {
            return None;
        }
        let rest: Vec<u8> = percent_encoding::percent_decode_str(rest).collect();
        let segments = rest.split(|&byte| byte == b'/');
        if rest.contains(&b'\\') || rest.contains(&0) || segments.clone().any(|it| it == b"..") {
            return Some(Answer::error(400));
        }
        let root = Path::new(directory).canonicalize().ok()?;
        let mut path = root.clone();
        path.extend(segments.filter(|it| !it.is_empty()).map(OsStr::from_bytes));
        if path.is_dir() {
            path.push("index.html");
        }
        // A link may lead out of the directory, and opening a pipe would wait.
        let real = path
            .canonicalize()
            .ok()
            .filter(|it| it.starts_with(&root) && it.is_file())?;
        serve(request, File::open(real).ok()?, media_type(&path))
    })
}

fn serve(request: &Request, file: File, media_type: &str) -> Option<Answer> {
    let metadata = file.metadata().ok()?;
    let modified = HttpDate::from(
        metadata
            .modified()
            .ok()?
            .clamp(UNIX_EPOCH, SystemTime::now()),
    );
    let since =
        header(&request.headers, "if-modified-since").and_then(|it| it.parse::<HttpDate>().ok());
    let is_unchanged = since.is_some_and(|since| modified <= since);
    let modified = modified.to_string();
    if is_unchanged {
        return Some(Answer::new(304, &[("last-modified", &modified)], ""));
    }
    let headers = [("content-type", media_type), ("last-modified", &modified)];
    Some(Answer {
        file: Some(file.take(metadata.len())),
        ..Answer::new(200, &headers, "")
    })
}

fn media_type(path: &Path) -> &'static str {
    let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
    match extension.to_str().unwrap_or_default() {
        "html" | "htm" => "text/html; charset=utf-8",
        "css" => "text/css; charset=utf-8",
        "js" | "mjs" => "text/javascript; charset=utf-8",
        "txt" | "md" => "text/plain; charset=utf-8",
        "csv" => "text/csv; charset=utf-8",
        "json" | "map" => "application/json",
        "xml" => "application/xml",
        "pdf" => "application/pdf",
        "wasm" => "application/wasm",
        "svg" => "image/svg+xml",
        "png" => "image/png",
        "jpg" | "jpeg" => "image/jpeg",
        "gif" => "image/gif",
        "webp" => "image/webp",
        "avif" => "image/avif",
        "ico" => "image/x-icon",
        "woff" => "font/woff",
        "woff2" => "font/woff2",
        "mp3" => "audio/mpeg",
        "mp4" => "video/mp4",
        "webm" => "video/webm",
        _ => "application/octet-stream",
    }
}
