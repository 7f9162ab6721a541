//! The store is verified, bounded, shared, and never needed for a correct build.

use crate::project::*;
use sspur_exec::Store;
use sspur_graph::Digest;
use std::fs;
use std::ops::Range;
use std::path::Path;

fn nodes() -> [serde_json::Value; 2] {
    [
        step("mid", &["in"], "tr a-z A-Z < in > mid"),
        step("out", &["mid"], "cat mid mid > out"),
    ]
}

fn built() -> Project {
    let project = Project::new(&nodes());
    project.write("in", "needle");
    project.builds(&["mid", "out"]);
    project
}

fn damage(project: &Project, text: &[u8]) {
    for path in project.store_files() {
        let mut bytes = fs::read(&path).unwrap();
        if let Some(position) = bytes.windows(text.len()).position(|window| window == text) {
            bytes[position] ^= 1;
            fs::write(path, bytes).unwrap();
        }
    }
}

#[test]
fn a_damaged_blob_is_a_miss_and_heals_once() {
    let project = built();
    damage(&project, b"NEEDLENEEDLE");
    project.remove("out");
    project
        .builds(&["out"])
        .says("the store has no good copy of `out`");
    project.remove("out");
    project.builds(&[]);
    assert_eq!(project.read("out"), "NEEDLENEEDLE");
}

#[test]
fn a_damaged_intermediate_is_made_again_when_a_command_needs_it() {
    let first = built();
    damage(&first, b"NEEDLE");
    let [mid, out] = nodes();
    let second = first.sibling(&[mid, out, copy("a", "mid"), copy("b", "mid")]);
    second.write("in", "needle");
    second.builds(&["a", "b", "mid"]);
    assert_eq!([second.read("a"), second.read("b")], ["NEEDLE", "NEEDLE"]);
}

#[test]
fn any_store_file_may_be_missing_cut_short_or_garbage() {
    let faults: [fn(&Path); 3] = [
        |path| fs::remove_file(path).unwrap(),
        |path| fs::write(path, &fs::read(path).unwrap()[..5]).unwrap(),
        |path| fs::write(path, vec![0xff; 1001]).unwrap(),
    ];
    for (file, fault) in (0..2).flat_map(|file| faults.map(|fault| (file, fault))) {
        let project = built();
        fault(&project.store_files()[file]);
        for steps in [&["mid", "out"][..], &[]] {
            project.shell("rm mid out").exits(0);
            project.builds(steps);
            assert_eq!(project.read("out"), "NEEDLENEEDLE");
        }
    }
}

#[test]
fn a_torn_state_file_heals_once() {
    let project = built();
    let state = fs::read(project.path(".sspur-exec/state")).unwrap();
    project.write(".sspur-exec/state", &state[..20]);
    project.write(".sspur-exec/shortcut", "torn");
    project.builds(&[]).says("2 from the store");
    project.builds(&[]).says("2 up to date");
}

#[test]
fn a_store_that_cannot_be_written_costs_one_warning() {
    let project = Project::new(&nodes());
    project.write("in", "needle");
    fs::write(
        &project.cache,
        "a file, which not even root can make a folder in",
    )
    .unwrap();
    let finished = project.builds(&["mid", "out"]);
    assert_eq!(
        finished
            .stderr
            .matches("warning: cannot write to the store")
            .count(),
        1
    );
    project.builds(&[]);
}

#[test]
fn a_store_that_fills_up_costs_caching_and_not_the_build() {
    let names = ["a", "b", "c", "d", "e", "f"];
    let project = Project::new(
        &names.map(|name| step(name, &[], &format!("yes {name} | head -c 40000 > {name}"))),
    );
    let limited = "trap '' XFSZ; ulimit -f 128; exec \"$EXEC\" -f graph.json";
    project
        .shell(limited)
        .exits(0)
        .says("warning: cannot write to the store");
    project.shell("rm a b c d e f").exits(0);
    project.run(&[]).exits(0);
    names
        .iter()
        .for_each(|name| assert_eq!(project.read(name), format!("{name}\n").repeat(20000)));
}

#[test]
fn the_cap_evicts_what_was_used_longest_ago_and_only_our_files() {
    let names = ["a", "b", "c", "d"];
    let project = Project::new(
        &names.map(|name| step(name, &[], &format!("yes {name} | head -c 100000 > {name}"))),
    );
    let rebuilds = |name: &str| {
        // File times, which order the packs, advance in ticks.
        std::thread::sleep(std::time::Duration::from_millis(15));
        let _ = fs::remove_file(project.path(name));
        finish(
            project
                .command(&[name])
                .env("SSPUR_CACHE_SIZE", "350K")
                .spawn()
                .unwrap(),
        )
        .exits(0);
        !project.ran().is_empty()
    };
    assert_eq!(
        ["a", "b", "c", "a"].map(rebuilds),
        [true, true, true, false]
    );
    let foreign = [
        "notes.txt",
        "sspur-store-1/notes.txt",
        "sspur-store-1/0.pack",
    ]
    .map(|name| project.cache.join(name));
    foreign
        .iter()
        .for_each(|path| fs::write(path, "mine").unwrap());
    assert_eq!(
        ["d", "a", "c", "b"].map(rebuilds),
        [true, false, false, true]
    );
    assert!(foreign.iter().all(|path| path.exists()));
    assert!(
        project
            .store_files()
            .iter()
            .map(|path| path.metadata().unwrap().len())
            .sum::<u64>()
            <= 350 << 10
    );
}

#[test]
fn many_builds_share_a_store_that_is_being_trimmed() {
    let owner = Project::new(&[]);
    std::thread::scope(|scope| {
        for _ in 0..4 {
            let project = owner.sibling(&nodes());
            scope.spawn(move || {
                for round in 0..12 {
                    project.write("in", format!("v{}", round % 4).repeat(1000));
                    let build = project
                        .command(&[])
                        .env("SSPUR_CACHE_SIZE", "16K")
                        .spawn()
                        .unwrap();
                    let finished = finish(build).exits(0);
                    assert!(!finished.stderr.contains("warning"), "{finished:?}");
                    assert_eq!(project.read("out"), format!("V{}", round % 4).repeat(2000));
                }
            });
        }
    });
}

#[test]
fn a_build_with_nothing_to_do_marks_its_results_as_used_now_and_then() {
    let project = built();
    project.builds(&[]);
    let mut packs = project.store_files();
    packs.retain(|path| {
        path.extension()
            .is_some_and(|extension| extension == "pack")
    });
    let long_ago = std::time::UNIX_EPOCH + std::time::Duration::from_secs(1);
    for path in packs.iter().chain([&project.path(".sspur-exec/renewed")]) {
        fs::File::open(path)
            .unwrap()
            .set_modified(long_ago)
            .unwrap();
    }
    project.builds(&[]);
    assert!(
        packs
            .iter()
            .any(|pack| fs::metadata(pack).unwrap().modified().unwrap() > long_ago)
    );
}

fn blob(number: u32) -> Digest {
    Digest::of(&number.to_le_bytes())
}

/// Adds a blob for each of `numbers`, and lists them `at_once` at a time.
fn add_blobs(store: &Store, numbers: Range<u32>, at_once: u32) {
    for number in numbers {
        store.put_blob(blob(number), 4, false, &mut &number.to_le_bytes()[..]);
        if number % at_once == 0 {
            store.flush();
        }
    }
    store.flush();
}

fn holds(store: &Store, number: u32) -> bool {
    store.read_blob(blob(number), &mut std::io::sink())
}

#[test]
fn a_build_reads_and_writes_no_more_when_the_store_is_large() {
    // The shell's counters include those of the children that it has waited for.
    let bytes_moved = |project: &Project| -> u64 {
        let script = "\"$EXEC\" -f graph.json >/dev/null && grep char /proc/$$/io";
        let counters = project.shell(script).exits(0).stdout;
        (counters.split_whitespace())
            .filter_map(|word| word.parse::<u64>().ok())
            .sum()
    };
    let [small, large] = [0, 30_000].map(|entries| {
        let project = built();
        add_blobs(&Store::new(&project.cache, 1 << 30), 0..entries, 10_000);
        project.ran();
        project.write("in", "edited");
        let adding = bytes_moved(&project);
        assert_eq!(project.ran(), ["mid", "out"]);
        project.write("in", "needle");
        let restoring = bytes_moved(&project);
        assert!(project.ran().is_empty());
        [adding, restoring]
    });
    for (small, large) in small.into_iter().zip(large) {
        assert!(
            small > 0 && large <= small + small / 10,
            "{small}, then {large}"
        );
    }
}

#[test]
fn no_entry_is_lost_while_several_writers_make_the_index_grow() {
    let root = tempfile::tempdir().unwrap();
    let open = || Store::new(root.path(), 1 << 30);
    let reader = open();
    add_blobs(&open(), 0..1, 1);
    std::thread::scope(|scope| {
        let writers = [1, 7, 300, 2000]
            .into_iter()
            .zip(0..)
            .map(|(at_once, part)| {
                scope.spawn(move || add_blobs(&open(), part * 3000..(part + 1) * 3000, at_once))
            });
        let writers: Vec<_> = writers.collect();
        while !writers.iter().all(|writer| writer.is_finished()) {
            assert!(holds(&reader, 0));
            std::thread::yield_now();
        }
    });
    assert!((0..12_000).all(|number| holds(&reader, number)));
    assert!(!holds(&reader, 12_000));
    assert_eq!(reader.usage().entries, 12_000);
}

#[test]
fn the_index_counts_towards_the_cap_and_a_trim_keeps_the_newest_entries() {
    const CAP: u64 = 200_000;
    let root = tempfile::tempdir().unwrap();
    for round in 0..40 {
        // File times, which order the packs, advance in ticks.
        std::thread::sleep(std::time::Duration::from_millis(15));
        let (store, numbers) = (Store::new(root.path(), CAP), round * 200..(round + 1) * 200);
        add_blobs(&store, numbers.clone(), 50);
        store.trim_if_full();
        assert!(store.usage().bytes <= CAP);
        assert!(numbers.into_iter().all(|number| holds(&store, number)));
    }
    let store = Store::new(root.path(), CAP);
    let left = (0..8000).filter(|&number| holds(&store, number)).count();
    assert!(left > 1000 && !holds(&store, 0));
    assert_eq!(store.usage().entries, left);
}

#[test]
fn the_packs_of_a_lost_index_still_count_towards_the_cap() {
    let root = tempfile::tempdir().unwrap();
    for round in 0..5 {
        let store = Store::new(root.path(), 100_000);
        store.put(blob(round), &[0; 40_000]);
        store.trim_if_full();
        assert!(store.usage().bytes <= 100_000);
        fs::write(store.folder().join("index"), [7; 3200]).unwrap();
    }
}

#[test]
fn an_index_whose_slots_are_all_garbage_heals() {
    let root = tempfile::tempdir().unwrap();
    let store = Store::new(root.path(), 1 << 30);
    add_blobs(&store, 0..3000, 1000);
    let path = store.folder().join("index");
    let mut index = fs::read(&path).unwrap();
    fastrand::Rng::with_seed(1).fill(&mut index[32..]);
    fs::write(path, index).unwrap();
    assert!(!holds(&store, 0));
    add_blobs(&store, 0..3000, 1);
    assert!((0..3000).all(|number| holds(&store, number)));
}

#[test]
fn a_writer_that_was_killed_while_it_copied_the_index_costs_no_entry() {
    let root = tempfile::tempdir().unwrap();
    let store = Store::new(root.path(), 1 << 30);
    add_blobs(&store, 0..100, 100);
    fs::write(store.folder().join("index.new"), vec![0xff; 1 << 20]).unwrap();
    add_blobs(&store, 100..2000, 100);
    assert!((0..2000).all(|number| holds(&store, number)));
    assert!(store.usage().bytes < 1 << 20);
}
