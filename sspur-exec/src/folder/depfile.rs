//! Reads the Makefile fragments in which gcc and clang list the files that they opened.
//!
//! The compilers escape three things: a blank as `\ ` (doubling the backslashes before it), `#` as
//! `\#` and `$` as `$$`. Every other byte stands for itself, so a colon separates targets from
//! inputs only when a blank follows it, and only once in a rule.

use rustc_hash::FxHashSet;
use sspur_graph::Text;
use std::borrow::Cow;
use std::ffi::OsString;
use std::io;
use std::os::unix::ffi::OsStringExt;
use std::path::Path;

/// What a depfile says, with each path once, in order of first mention.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Depfile {
    /// The files being made. The targets of `-MP`'s empty rules are not among them.
    pub targets: Vec<Vec<u8>>,
    pub inputs: Vec<Vec<u8>>,
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("line {line}: expected ':' after the targets")]
pub struct DepfileError {
    pub line: usize,
}

/// Parses a whole depfile. An empty one names nothing.
pub fn parse(text: &[u8]) -> Result<Depfile, DepfileError> {
    let text = text.strip_prefix(b"\xEF\xBB\xBF").unwrap_or(text);
    let mut reader = Reader { text, at: 0 };
    let mut depfile = Depfile::default();
    let mut targets_seen = FxHashSet::default();
    let mut inputs_seen = FxHashSet::default();
    while reader.at < text.len() {
        let (targets, inputs) = reader.rule()?;
        let made = targets.into_iter().filter(|t| !inputs_seen.contains(t));
        depfile
            .targets
            .extend(made.filter(|t| targets_seen.insert(t.clone())));
        let fresh = inputs.into_iter().filter(|i| inputs_seen.insert(i.clone()));
        depfile.inputs.extend(fresh);
    }
    Ok(depfile)
}

/// The inputs that the depfile at `path` lists.
pub(crate) fn read(path: &Path) -> io::Result<Vec<Vec<u8>>> {
    Ok(parse(&std::fs::read(path)?)
        .map_err(io::Error::other)?
        .inputs)
}

/// A path as the text that results hold. A byte that is not UTF-8 becomes NUL, which no path has,
/// and then the character with that byte's number.
pub(crate) fn spell(path: &[u8]) -> Text {
    let characters = path.utf8_chunks().flat_map(|chunk| {
        let invalid = chunk.invalid().iter().flat_map(|&byte| ['\0', byte.into()]);
        chunk.valid().chars().chain(invalid)
    });
    str::from_utf8(path).map_or_else(|_| characters.collect(), Text::new)
}

/// Undoes [`spell`].
pub(crate) fn path_of(text: &str) -> Cow<'_, Path> {
    let Some((start, escaped)) = text.split_once('\0') else {
        return Path::new(text).into();
    };
    let mut bytes = start.as_bytes().to_vec();
    for mut piece in escaped.split('\0').map(str::chars) {
        bytes.extend(piece.next().map(|character| character as u8));
        bytes.extend(piece.as_str().bytes());
    }
    Cow::Owned(OsString::from_vec(bytes).into())
}

type Paths = Vec<Vec<u8>>;

struct Reader<'a> {
    text: &'a [u8],
    at: usize,
}

impl Reader<'_> {
    fn rest(&self) -> &[u8] {
        &self.text[self.at..]
    }

    /// One logical line, as its targets and its inputs.
    fn rule(&mut self) -> Result<(Paths, Paths), DepfileError> {
        let start = self.at;
        let (mut targets, mut inputs) = (Vec::new(), Vec::new());
        let mut after_colon = false;
        if self.rest().starts_with(b"#") {
            self.at += self.rest().iter().take_while(|&&b| b != b'\n').count();
        }
        while self.skip_blanks() {
            let mut word = self.word();
            if after_colon {
                inputs.push(word);
                continue;
            }
            after_colon = word.pop_if(|last| *last == b':').is_some();
            if !word.is_empty() {
                targets.push(word);
            }
        }
        if !after_colon && !targets.is_empty() {
            let line = 1 + self.text[..start].iter().filter(|&&b| b == b'\n').count();
            return Err(DepfileError { line });
        }
        Ok((targets, inputs))
    }

    /// Moves to the next word of the line and says whether there is one; if not, leaves the line.
    fn skip_blanks(&mut self) -> bool {
        loop {
            self.at += match self.rest() {
                [] => return false,
                [b'\n', ..] => {
                    self.at += 1;
                    return false;
                }
                [b' ' | b'\t' | b'\r', ..] => 1,
                [b'\\', b'\n', ..] => 2,
                [b'\\', b'\r', b'\n', ..] => 3,
                _ => return true,
            };
        }
    }

    fn word(&mut self) -> Vec<u8> {
        let mut word = Vec::new();
        loop {
            match *self.rest() {
                [] | [b' ' | b'\t' | b'\r' | b'\n', ..] => return word,
                [b'\\', b'\n', ..] | [b'\\', b'\r', b'\n', ..] => return word,
                [b'$', b'$', ..] => {
                    word.push(b'$');
                    self.at += 2;
                }
                [b'\\', ..] => self.backslashes(&mut word),
                [byte, ..] => {
                    word.push(byte);
                    self.at += 1;
                }
            }
        }
    }

    /// A run of backslashes, whose meaning depends on the byte that follows it.
    fn backslashes(&mut self, word: &mut Vec<u8>) {
        let run = self.rest().iter().take_while(|&&b| b == b'\\').count();
        let (kept, escaped, consumed) = match self.rest()[run..] {
            [blank @ (b' ' | b'\t'), ..] if run % 2 == 1 => (run / 2, Some(blank), run + 1),
            [byte @ (b'#' | b':'), ..] => (run - 1, Some(byte), run + 1),
            // The last backslash continues the line.
            [b'\n', ..] | [b'\r', b'\n', ..] => (run - 1, None, run - 1),
            _ => (run, None, run),
        };
        word.extend(std::iter::repeat_n(b'\\', kept).chain(escaped));
        self.at += consumed;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(text: &str) -> (Vec<String>, Vec<String>) {
        let depfile = parse(text.as_bytes()).unwrap();
        let show = |paths: Paths| paths.into_iter().map(|p| String::from_utf8(p).unwrap());
        (
            show(depfile.targets).collect(),
            show(depfile.inputs).collect(),
        )
    }

    #[test]
    fn continued_lines_and_several_targets_are_one_rule() {
        let (targets, inputs) = read("a.o a.d : a.c\\\n b.h \\\r\n\tc.h b.h");
        assert_eq!(targets, ["a.o", "a.d"]);
        assert_eq!(inputs, ["a.c", "b.h", "c.h"]);
    }

    #[test]
    fn empty_rules_for_headers_add_no_target() {
        let (targets, inputs) = read("a.o: a.c x\\ y.h z:\n\nx\\ y.h:\n\nz::\n");
        assert_eq!(targets, ["a.o"]);
        assert_eq!(inputs, ["a.c", "x y.h", "z:"]);
    }

    #[test]
    fn escapes_are_undone_and_other_bytes_kept() {
        let (_, inputs) = read(r#"o: a\ b c\#d e$$f g\\\ h i\j k:l m\:n é'"*?;<>|&`^.h"#);
        let expected = ["a b", "c#d", "e$f", r"g\ h", r"i\j", "k:l", "m:n"];
        assert_eq!(inputs[..7], expected);
        assert_eq!(inputs[7], "é'\"*?;<>|&`^.h");
    }

    #[test]
    fn any_path_comes_back_from_its_spelling() {
        for path in [
            &b"plain/\xC3\xA9.h"[..],
            b"caf\xE9.h",
            b"\xFF\xFE\xC3\xA9\xC3",
        ] {
            assert_eq!(path_of(&spell(path)).as_os_str().as_encoded_bytes(), path);
        }
    }

    #[test]
    fn a_rule_without_a_colon_is_refused_by_line() {
        assert_eq!(parse(b"a: b\n\nc d\n"), Err(DepfileError { line: 3 }));
        assert_eq!(parse(b"# note\n\n"), Ok(Depfile::default()));
    }

    #[test]
    fn random_text_ends_and_never_yields_an_empty_path() {
        let mut random = fastrand::Rng::with_seed(1);
        let alphabet = b"ab:: \\\\\t\r\n$#\0\xFF";
        let mut accepted = 0;
        for _ in 0..20_000 {
            let text: Vec<u8> = (0..random.usize(..24))
                .map(|_| alphabet[random.usize(..alphabet.len())])
                .collect();
            if let Ok(Depfile { targets, inputs }) = parse(&text) {
                accepted += 1;
                assert!(targets.iter().chain(&inputs).all(|p| !p.is_empty()));
            }
        }
        assert!(accepted > 1000);
    }
}
