//! The methods of `Str` that search, cut, convert and build.

use std::iter;

use super::positions::character;
use crate::collections::list::{Builder, List, repeat_count};
use crate::values::{F64, Str, W, object, opt};

/// The offset of the first occurrence.
#[inline]
pub fn find(text: &str, wanted: &str) -> Option<usize> {
    match *wanted.as_bytes() {
        [byte] => memchr::memchr(byte, text.as_bytes()),
        _ => memchr::memmem::find(text.as_bytes(), wanted.as_bytes()),
    }
}

/// Visits the pieces around each `separator`, as `str::split` gives them.
#[inline]
fn for_each_piece(text: &'static str, separator: &str, mut visit: impl FnMut(&'static str)) {
    let mut start = 0;
    let cut = |offset| {
        visit(&text[start..offset]);
        start = offset + separator.len();
    };
    match *separator.as_bytes() {
        [] => return text.split("").for_each(visit),
        [byte] => memchr::memchr_iter(byte, text.as_bytes()).for_each(cut),
        _ => memchr::memmem::find_iter(text.as_bytes(), separator).for_each(cut),
    }
    visit(&text[start..]);
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_str_contains(text: Str, wanted: Str) -> W {
    find(text.as_str(), wanted.as_str()).is_some().into()
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_str_starts_with(text: Str, prefix: Str) -> W {
    text.as_bytes().starts_with(prefix.as_bytes()).into()
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_str_ends_with(text: Str, suffix: Str) -> W {
    text.as_bytes().ends_with(suffix.as_bytes()).into()
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_str_split(text: Str, separator: Str) -> List {
    let mut pieces = Builder::new();
    for_each_piece(text.as_str(), separator.as_str(), |piece| {
        pieces.push(text.part(piece).word())
    });
    pieces.finish()
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_str_split_once(text: Str, separator: Str) -> W {
    let (whole, separator) = (text.as_str(), separator.as_str());
    let halves = |at: usize| {
        [&whole[..at], &whole[at + separator.len()..]].map(|half| text.part(half).word())
    };
    opt(find(whole, separator).map(|at| object(halves(at))))
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_str_words(text: Str) -> List {
    let pieces = text
        .as_str()
        .split(|character: char| !character.is_alphanumeric());
    pieces
        .filter(|piece| !piece.is_empty())
        .map(|word| text.part(word).word())
        .collect()
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_str_replace(text: Str, from: Str, to: Str) -> Str {
    let (mut replaced, mut between) = (String::with_capacity(text.as_bytes().len()), "");
    for_each_piece(text.as_str(), from.as_str(), |piece| {
        replaced.push_str(between);
        replaced.push_str(piece);
        between = to.as_str();
    });
    Str::new(&replaced)
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_str_trim(text: Str) -> Str {
    let trimmed = text.as_str().trim();
    if trimmed.len() == text.as_bytes().len() {
        text
    } else {
        text.part(trimmed)
    }
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_str_reverse(text: Str) -> Str {
    let mut reversed = String::with_capacity(text.as_bytes().len());
    reversed.extend(text.as_str().chars().rev());
    Str::new(&reversed)
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_str_chars(text: Str) -> List {
    List::exactly(text.characters(), text.as_str().chars().map(character))
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_str_codes(text: Str) -> List {
    List::exactly(
        text.characters(),
        text.as_str().chars().map(|code| code as W),
    )
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_str_bytes(text: Str) -> List {
    List::exactly(text.as_bytes().len(), text.as_str().bytes().map(W::from))
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_str_from_bytes(numbers: List) -> W {
    let bytes: Option<Vec<u8>> = numbers
        .as_slice()
        .iter()
        .map(|&number| number.try_into().ok())
        .collect();
    opt(bytes.and_then(|bytes| Some(Str::new(str::from_utf8(&bytes).ok()?).word())))
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_str_from_codes(numbers: List) -> W {
    let text: Option<String> = numbers
        .as_slice()
        .iter()
        .map(|&code| char::from_u32(code.try_into().ok()?))
        .collect();
    opt(text.map(|text| Str::new(&text).word()))
}

#[inline]
fn change_case(text: Str, ascii: impl Fn(&mut str), unicode: fn(&str) -> String) -> Str {
    if text.characters() == text.as_bytes().len() {
        text.changed_copy(ascii)
    } else {
        Str::new(&unicode(text.as_str()))
    }
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_str_lower(text: Str) -> Str {
    change_case(text, str::make_ascii_lowercase, str::to_lowercase)
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_str_upper(text: Str) -> Str {
    change_case(text, str::make_ascii_uppercase, str::to_uppercase)
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_str_fold_case(text: Str) -> Str {
    change_case(text, str::make_ascii_lowercase, |text| {
        text.to_uppercase().to_lowercase()
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_str_compare_ci(a: Str, b: Str) -> W {
    ss_str_fold_case(a).compare(ss_str_fold_case(b)) as W
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_str_is_alpha(text: Str) -> W {
    (!text.as_str().is_empty() && text.as_str().chars().all(char::is_alphabetic)).into()
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_str_repeat(text: Str, count: W) -> Str {
    let text = text.as_str();
    let count = repeat_count(count, text.len());
    Str::gather(count * text.len(), iter::repeat_n(text, count))
}

/// What lengthens `text` to `width` characters.
fn padding(text: Str, width: W, fill: Str) -> Str {
    let missing = (width.max(0) as usize).saturating_sub(text.characters());
    let copies = if fill.as_str().is_empty() {
        0
    } else {
        missing.div_ceil(fill.characters())
    };
    super::positions::ss_str_take(ss_str_repeat(fill, copies as W), missing as W)
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_str_pad_left(text: Str, width: W, fill: Str) -> Str {
    padding(text, width, fill).concat(text)
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_str_pad_right(text: Str, width: W, fill: Str) -> Str {
    text.concat(padding(text, width, fill))
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_str_to_int(text: Str) -> W {
    opt(text.as_str().trim().parse().ok())
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_str_to_f64(text: Str) -> W {
    // Rust also reads `inf` and `nan`, which hold no digit.
    let number =
        Some(text.as_str().trim()).filter(|text| text.bytes().any(|byte| byte.is_ascii_digit()));
    opt(number.and_then(|text| Some(F64::new(text.parse().ok()?).0)))
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn ss_list_join(list: List, separator: Str) -> Str {
    // SAFETY: the elements are strings.
    let pieces = unsafe { list.as_slice_of::<Str>() };
    let (mut pieces, separator) = (
        pieces.iter().map(|piece| piece.as_str()),
        separator.as_str(),
    );
    let len = pieces.clone().map(str::len).sum::<usize>()
        + separator.len() * list.len().saturating_sub(1);
    Str::gather(
        len,
        pieces
            .next()
            .into_iter()
            .chain(pieces.flat_map(|piece| [separator, piece])),
    )
}
