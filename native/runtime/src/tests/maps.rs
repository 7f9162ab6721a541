//! Maps and sets.

use std::collections::{BTreeMap, BTreeSet};

use super::for_seeds;
use crate::collections::compare::Order;
use crate::collections::list::ss_range;
use crate::collections::map::*;
use crate::memory::allocated_bytes;
use crate::values::{Ownership, Str, Type, W, payload};

/// Checks maps whose keys `encode` makes from numbers, keeping their order.
fn check_versions(ty: Type, encode: fn(W) -> W, decode: fn(W) -> W) {
    const VERSIONS: usize = 5;
    for_seeds(12, |rng| unsafe {
        let (mut maps, mut models) = ([Map::EMPTY; VERSIONS], vec![BTreeMap::new(); VERSIONS]);
        let (keys, asks_for_order) = (rng.i64(1..600), rng.u8(..4) == 0);
        for _ in 0..80 {
            let (from, to) = (rng.usize(..VERSIONS), rng.usize(..VERSIONS));
            let (mut map, mut model, mut ownership) =
                (maps[from], models[from].clone(), Ownership::default());
            let (is_owned, puts) = (rng.bool(), rng.u8(..=10));
            for _ in 0..rng.usize(..400) >> rng.u8(..4) {
                let (number, value) = (rng.i64(0..keys), rng.i64(..));
                let key = encode(number);
                assert_eq!(
                    payload(ss_map_get(map, key, ty)),
                    model.get(&number).copied()
                );
                map = match (rng.u8(..10) < puts, is_owned) {
                    (true, true) => {
                        model.insert(number, value);
                        ss_map_put_owned(map, key, value, ty, &mut ownership)
                    }
                    (true, false) => {
                        model.insert(number, value);
                        ss_map_put(map, key, value, ty)
                    }
                    (false, true) => {
                        model.remove(&number);
                        ss_map_remove_owned(map, key, ty, &mut ownership)
                    }
                    (false, false) => {
                        model.remove(&number);
                        ss_map_remove(map, key, ty)
                    }
                };
                assert_eq!(map.len(), model.len());
                match rng.u8(..) {
                    0 if asks_for_order => assert_eq!(
                        payload(ss_set_max(map, ty)).map(decode),
                        model.keys().max().copied()
                    ),
                    1 => assert!(
                        map.sorted(Order::of(ty))
                            .iter()
                            .map(|entry| &entry[1])
                            .eq(model.values())
                    ),
                    _ => {}
                }
            }
            (maps[to], models[to]) = (map, model);
            for (map, model) in maps.iter().zip(&models) {
                assert!(
                    map.sorted(Order::of(ty))
                        .iter()
                        .map(|&[key, value]| (decode(key), value))
                        .eq(model.clone())
                );
                let number = rng.i64(0..keys);
                assert_eq!(
                    payload(ss_map_get(*map, encode(number), ty)),
                    model.get(&number).copied()
                );
            }
        }
    });
}

#[test]
fn every_version_of_a_map_keeps_its_entries() {
    check_versions(
        Type::INT,
        |number| (number - 300) << 40,
        |key| (key >> 40) + 300,
    );
}

#[test]
fn string_keys_count_by_their_text() {
    let encode =
        |number: W| Str::new(&format!("{number:03}{}", "x".repeat(number as usize % 20))).word();
    check_versions(Type::STR, encode, |key| unsafe {
        Str::from_word(key).as_str()[..3].parse().unwrap()
    });
}

#[test]
fn sets_combine_as_in_mathematics() {
    for_seeds(60, |rng| unsafe {
        let [a, b] = [(); 2].map(|()| {
            (0..rng.usize(..200) >> rng.u8(..6))
                .map(|_| rng.i64(0..150))
                .collect::<BTreeSet<W>>()
        });
        let [x, y] = [&a, &b].map(|set| ss_list_to_set(set.iter().copied().collect(), Type::INT));
        let items = |set| ss_map_keys(set, Type::INT).as_slice().iter();
        assert!(items(ss_set_union(x, y, Type::INT)).eq(a.union(&b)));
        assert!(items(ss_set_inter(x, y, Type::INT)).eq(a.intersection(&b)));
        assert!(items(ss_set_diff(x, y, Type::INT)).eq(a.difference(&b)));
        assert!(items(x).eq(&a) && items(y).eq(&b));
    });
}

#[test]
fn taking_the_least_of_a_large_set_does_not_sort_it_each_time() {
    const LEN: W = 10_000;
    for_seeds(1, |_| unsafe {
        let (mut set, mut ownership) = (
            ss_list_to_set(ss_range(0, LEN), Type::INT),
            Ownership::default(),
        );
        let before = allocated_bytes();
        for least in 0..LEN {
            assert_eq!(payload(ss_set_min(set, Type::INT)), Some(least));
            set = ss_map_remove_owned(set, least, Type::INT, &mut ownership);
        }
        assert!(allocated_bytes() - before < 2000 * LEN as usize);
    });
}
