//! The dictionary order of texts: by base characters, then accents, then case, then code points.

use std::cmp::Ordering;

/// The accents in their order: the combining mark, the letters that have it, and their base letters.
#[rustfmt::skip]
const ACCENTS: [(char, &str, &str); 15] = [
    ('\u{301}', "ÁÉÍÓÚÝáéíóúýĆćĹĺŃńŔŕŚśŹź", "AEIOUYaeiouyCcLlNnRrSsZz"), // acute
    ('\u{300}', "ÀÈÌÒÙàèìòù", "AEIOUaeiou"), // grave
    ('\u{306}', "ĂăĔĕĞğĬĭŎŏŬŭ", "AaEeGgIiOoUu"), // breve
    ('\u{302}', "ÂÊÎÔÛâêîôûĈĉĜĝĤĥĴĵŜŝŴŵŶŷ", "AEIOUaeiouCcGgHhJjSsWwYy"), // circumflex
    ('\u{30c}', "ČčĎďĚěĽľŇňŘřŠšŤťŽž", "CcDdEeLlNnRrSsTtZz"), // caron
    ('\u{30a}', "ÅåŮů", "AaUu"), // ring
    ('\u{308}', "ÄËÏÖÜäëïöüÿŸ", "AEIOUaeiouyY"), // diaeresis
    ('\u{30b}', "ŐőŰű", "OoUu"), // double acute
    ('\u{303}', "ÃÑÕãñõĨĩŨũ", "ANOanoIiUu"), // tilde
    ('\u{307}', "ĊċĖėĠġİŻżĿŀ", "CcEeGgIZzLl"), // dot
    ('\u{338}', "ØøĐđĦħŁłŦŧ", "OoDdHhLlTt"), // stroke
    ('\u{327}', "ÇçĢģĶķĻļŅņŖŗŞşŢţ", "CcGgKkLlNnRrSsTt"), // cedilla
    ('\u{328}', "ĄąĘęĮįŲų", "AaEeIiUu"), // ogonek
    ('\u{304}', "ĀāĒēĪīŌōŪū", "AaEeIiOoUu"), // macron
    ('\u{36f}', "ÐðıĸŉŊŋſ", "DdiknNns"), // any other change of shape
];

#[rustfmt::skip]
const LIGATURES: [(char, &str); 7] = [
    ('æ', "ae"), ('Æ', "AE"), ('œ', "oe"), ('Œ', "OE"), ('ß', "ss"), ('ĳ', "ij"), ('Ĳ', "IJ"),
];

/// The weights at the level of accents. Each base character has `PLAIN`, and its marks follow that.
const PLAIN: u8 = 0;
const LIGATURE: u8 = 1;
const FIRST_ACCENT: u8 = 2;

/// The weights of a text, compared one level after another.
#[derive(Default, PartialEq, Eq, PartialOrd, Ord)]
struct Key<'a> {
    bases: Vec<Base>,
    accents: Vec<u8>,
    capitals: Vec<bool>,
    text: &'a str,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Base {
    Punctuation(char),
    Digit(u32),
    Letter(char),
    Thorn,
    Other(char),
}

impl Base {
    fn of(character: char) -> Base {
        match character {
            '0'..='9' => Base::Digit(character as u32 - '0' as u32),
            '०'..='९' => Base::Digit(character as u32 - '०' as u32),
            'a'..='z' | 'A'..='Z' => Base::Letter(character.to_ascii_lowercase()),
            'þ' | 'Þ' => Base::Thorn,
            ..='\u{bf}' | '\u{2000}'..='\u{206f}' | '\u{3000}'..='\u{3003}' | '।' | '॥'
                if !character.is_alphanumeric() =>
            {
                Base::Punctuation(character)
            }
            _ => Base::Other(character),
        }
    }
}

/// The base letter and the weight of the accent, if `letter` has one.
fn decomposed(letter: char) -> Option<(char, u8)> {
    ACCENTS
        .iter()
        .zip(FIRST_ACCENT..)
        .find_map(|((_, letters, bases), weight)| {
            let (_, base) = letters
                .chars()
                .zip(bases.chars())
                .find(|it| it.0 == letter)?;
            Some((base, weight))
        })
}

/// A mark that is not in the table comes after those that are.
fn weight_of_mark(mark: char) -> u8 {
    let listed = ACCENTS.iter().position(|accent| accent.0 == mark);
    FIRST_ACCENT + listed.unwrap_or(ACCENTS.len() + mark as usize - 0x300) as u8
}

impl<'a> Key<'a> {
    fn of(text: &'a str) -> Key<'a> {
        let mut key = Key {
            text,
            ..Key::default()
        };
        for character in text.chars() {
            match character {
                ..'À' => key.push(character),
                '\u{300}'..='\u{36f}' => key.accents.push(weight_of_mark(character)),
                _ if let Some((_, letters)) = LIGATURES.iter().find(|it| it.0 == character) => {
                    letters.chars().for_each(|letter| key.push(letter));
                    key.accents.push(LIGATURE);
                }
                ..='ſ' if let Some((base, accent)) = decomposed(character) => {
                    key.push(base);
                    key.accents.push(accent);
                }
                _ => key.push(character),
            }
        }
        key
    }

    fn push(&mut self, base: char) {
        self.bases.push(Base::of(base));
        self.accents.push(PLAIN);
        self.capitals.push(base.is_ascii_uppercase() || base == 'Þ');
    }
}

pub fn collate(a: &str, b: &str) -> Ordering {
    Key::of(a).cmp(&Key::of(b))
}

pub fn collated(texts: &[&str]) -> Vec<usize> {
    let keys: Vec<_> = texts.iter().copied().map(Key::of).collect();
    let mut order: Vec<_> = (0..texts.len()).collect();
    order.sort_unstable_by_key(|&at| &keys[at]);
    order
}
