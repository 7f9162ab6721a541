//! Strings.

use fastrand::Rng;

use super::for_seeds;
use crate::memory::allocated_bytes;
use crate::text::{methods::*, positions::*};
use crate::values::{Ownership, Str, W, payload, ss_str_concat_owned};

fn random_text(rng: &mut Rng) -> String {
    let alphabet = &['a', 'b', ',', '\0', 'é', '語', '🙂'][..if rng.bool() { 4 } else { 7 }];
    (0..rng.usize(..90) >> rng.u8(..5))
        .map(|_| alphabet[rng.usize(..alphabet.len())])
        .collect()
}

#[test]
fn every_version_of_a_string_keeps_its_text() {
    const VERSIONS: usize = 5;
    for_seeds(30, |rng| unsafe {
        let (mut texts, mut models) = ([Str::new(""); VERSIONS], vec![String::new(); VERSIONS]);
        for _ in 0..150 {
            let (from, to) = (rng.usize(..VERSIONS), rng.usize(..VERSIONS));
            let (mut text, mut model, mut ownership) =
                (texts[from], models[from].clone(), Ownership::default());
            let (kind, count) = (rng.u8(..4), rng.usize(..model.len() + 2));
            match kind {
                0 => {
                    (text, model) = (
                        ss_str_take(text, count as W),
                        model.chars().take(count).collect(),
                    )
                }
                1 => {
                    (text, model) = (
                        ss_str_drop(text, count as W),
                        model.chars().skip(count).collect(),
                    )
                }
                _ => (0..rng.u8(1..8)).for_each(|_| {
                    let added = random_text(rng);
                    model.push_str(&added);
                    let added = Str::new(&added);
                    text = if kind == 2 {
                        text.concat(added)
                    } else {
                        ss_str_concat_owned(text, added, &mut ownership)
                    };
                }),
            }
            (texts[to], models[to]) = (text, model);
            for (&text, model) in texts.iter().zip(&models) {
                assert_eq!(text.as_str(), model);
            }
            let model: Vec<char> = models[to].chars().collect();
            for index in [(); 3].map(|()| rng.usize(..model.len() + 1)) {
                let found = payload(ss_str_get(text, index as W))
                    .map(|word| Str::from_word(word).as_str().to_string());
                assert_eq!(found, model.get(index).map(char::to_string));
            }
            assert_eq!(text.characters(), model.len());
        }
    });
}

#[test]
fn split_join_and_replace_agree_with_rust() {
    for_seeds(200, |rng| unsafe {
        let (model, separator) = (random_text(rng), ["", ",", "a,", "aa", "é"][rng.usize(..5)]);
        let (text, cut) = (Str::new(&model), Str::new(separator));
        let pieces = ss_str_split(text, cut);
        assert!(
            pieces
                .as_slice()
                .iter()
                .map(|&word| Str::from_word(word).as_str())
                .eq(model.split(separator))
        );
        assert_eq!(ss_list_join(pieces, cut).as_str(), model);
        assert_eq!(
            ss_str_replace(text, cut, Str::new("<>")).as_str(),
            model.replace(separator, "<>")
        );
    });
}

#[test]
fn appending_does_not_copy_the_text_at_each_step() {
    for_seeds(1, |_| {
        let before = allocated_bytes();
        let text = (0..50_000).fold(Str::new(""), |text, _| text.concat(Str::new("ab")));
        assert_eq!(text.characters(), 100_000);
        assert!(allocated_bytes() - before < 50_000 * 200);
    });
}
