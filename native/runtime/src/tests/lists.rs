//! Lists, sorting and heaps.

use super::for_seeds;
use crate::collections::heap::*;
use crate::collections::list::*;
use crate::collections::sort::ss_list_sort;
use crate::memory::allocated_bytes;
use crate::values::{Ownership, Str, Type, W, field, payload};

fn by_index(list: List) -> Vec<W> {
    (0..list.len())
        .map(|index| ss_list_at(list, index))
        .collect()
}

#[test]
fn every_version_of_a_list_keeps_its_elements() {
    const VERSIONS: usize = 6;
    for_seeds(24, |rng| unsafe {
        let start: Vec<W> = (0..rng.i64(0..700)).collect();
        let mut lists = [List::from_slice(&start); VERSIONS];
        let mut models = vec![start; VERSIONS];
        for _ in 0..150 {
            let (from, other, to) = (
                rng.usize(..VERSIONS),
                rng.usize(..VERSIONS),
                rng.usize(..VERSIONS),
            );
            let (mut list, mut model, mut ownership) =
                (lists[from], models[from].clone(), Ownership::default());
            let (kinds, steps) = ([rng.u8(..9), rng.u8(..9)], rng.usize(1..120));
            for _ in 0..steps {
                let (kind, value, len) = (kinds[rng.usize(..2)], rng.i64(..), model.len());
                let index = rng.usize(..len.max(1));
                list = match kind {
                    0 => {
                        model.push(value);
                        ss_list_push_owned(list, value, &mut ownership)
                    }
                    1 if len > 0 => {
                        model[index] = value;
                        ss_list_set_owned(list, index, value, &mut ownership)
                    }
                    2 if len > 0 => {
                        model[index] = value;
                        ss_list_set(list, index, value)
                    }
                    3 => {
                        model.push(value);
                        ss_list_push(list, value)
                    }
                    4 => {
                        model.insert(0, value);
                        ss_list_push_front(list, value)
                    }
                    5 if len > 0 => {
                        model.remove(0);
                        list.slice(1, len)
                    }
                    6 if len > 0 => {
                        model.pop();
                        list.slice(0, len - 1)
                    }
                    7 if len < 1000 => {
                        let count = rng.usize(..=models[other].len()) >> rng.u8(..8);
                        let (piece, words) =
                            (lists[other].slice(0, count), &models[other][..count]);
                        match rng.bool() {
                            true => {
                                model.extend(words);
                                ss_list_concat(list, piece)
                            }
                            false => {
                                model = [words, &model].concat();
                                ss_list_concat(piece, list)
                            }
                        }
                    }
                    _ => {
                        assert_eq!(list.as_slice(), model);
                        list
                    }
                };
                if kind > 1 {
                    ownership = Ownership::default();
                }
            }
            (lists[to], models[to]) = (list, model);
            assert_eq!(by_index(list), models[to]);
            assert_eq!(by_index(lists[other]), models[other]);
        }
        lists
            .iter()
            .zip(&models)
            .for_each(|(list, model)| assert_eq!(list.as_slice(), model));
    });
}

#[test]
fn no_way_of_updating_a_long_list_copies_it_at_each_step() {
    const LEN: usize = 20_000;
    let steps: [fn(List, usize) -> List; 8] = [
        |list, _| ss_list_push(list, 1),
        |list, _| ss_list_push_front(ss_list_push(list, 1), 2),
        |list, _| ss_list_push(list.slice(1, list.len()), 1),
        |list, _| ss_list_push(ss_list_push(list.slice(0, list.len() - 1), 1), 2),
        |list, _| ss_list_concat(List::from_slice(&[1, 2]), list),
        |list, step| ss_list_push(ss_list_set(list, step, 1), 2),
        |list, step| unsafe { ss_list_set_owned(list, step, 1, &mut Ownership::default()) },
        |list, _| unsafe { ss_list_push_owned(list, 1, &mut Ownership::default()) },
    ];
    for_seeds(1, |_| {
        for (number, step) in steps.iter().enumerate() {
            let before = allocated_bytes();
            (0..LEN).fold(ss_range(0, LEN as W), step);
            let per_step = (allocated_bytes() - before) / LEN;
            assert!(
                per_step < 2000,
                "way {number} takes {per_step} bytes a step"
            );
        }
    });
}

#[test]
fn strings_sort_by_all_their_bytes() {
    for_seeds(20, |rng| unsafe {
        let mut word = || {
            (0..rng.usize(..12))
                .map(|_| ['\0', 'a', 'a', 'a', 'é'][rng.usize(..5)])
                .collect::<String>()
        };
        let mut model: Vec<String> = (0..300).map(|_| word()).collect();
        let sorted = ss_list_sort(
            model.iter().map(|text| Str::new(text).word()).collect(),
            Type::STR,
        );
        model.sort();
        assert!(
            sorted
                .as_slice()
                .iter()
                .map(|&word| Str::from_word(word).as_str())
                .eq(&model)
        );
    });
}

#[test]
fn a_heap_gives_its_least_element_first() {
    for_seeds(20, |rng| unsafe {
        let mut model: Vec<W> = (0..rng.usize(..50)).map(|_| rng.i64(0..100)).collect();
        let mut heap = ss_list_to_heap(List::from_slice(&model), Type::INT);
        for _ in 0..400 {
            model.sort_unstable();
            if rng.u8(..5) < 3 {
                model.push(rng.i64(0..100));
                heap = ss_heap_push(heap, model[model.len() - 1], Type::INT);
            } else if let Some(pair) = payload(ss_heap_pop(heap, Type::INT)) {
                assert_eq!(heap.items(Type::INT).as_slice(), model);
                assert_eq!(field(pair, 0), model.remove(0));
                heap = Heap::from_word(field(pair, 1));
            }
            assert_eq!(ss_heap_len(heap), model.len());
        }
    });
}
