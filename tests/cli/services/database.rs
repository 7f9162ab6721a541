//! The tests written in SSPUR, for `db` and for the records of `http`, with each code generator.

use crate::sandbox::{Ran, Sandbox};

fn passes(source: &str) {
    let count = source
        .lines()
        .filter(|line| line.starts_with("test "))
        .count();
    for sandbox in Sandbox::each_generator(&[("main.ssp", source)]) {
        let ran = Ran::of(&mut super::direct(sandbox.command("", "test main.ssp")));
        assert_eq!(
            ran.stdout,
            format!("{count} passed, 0 failed\n"),
            "{}",
            ran.stderr
        );
    }
}

#[test]
fn rows_parameters_transactions_and_migrations_behave_as_specified() {
    passes(include_str!("database.ssp"));
}

#[test]
fn requests_and_responses_are_plain_data() {
    passes(include_str!("messages.ssp"));
}

#[test]
fn a_statement_gives_up_when_the_pool_stays_empty() {
    let sandbox = super::built(
        r#"
fn count(c: Db) -> Str ! db
= catch db.one[Int](c, "select count(*) from t").str
  | e => e.str

fn main() -> Unit ! db, log, conc, fail[DbErr]
= do
  c = db.open("pool.db")
  db.exec(c, "create table if not exists t (x); delete from t")
  begun = chan()
  seen = chan()
  both = par(db.tx(c, () => do
    db.exec(c, "insert into t values (1)")
    begun.send(1)
    seen.recv.get), do
    _ = begun.recv
    seen.send(count(c)))
  log("{both.0}, then {count(c)}")
"#,
    );
    let with_pool = |size| {
        Ran::of(
            sandbox
                .program(sandbox.path("program"))
                .env("SSPUR_DB_POOL", size),
        )
        .ok()
        .stdout
    };
    assert_eq!(with_pool("2"), "0, then 1\n");
    assert_eq!(
        with_pool("1"),
        "Busy{msg: \"database is locked\"}, then 1\n"
    );
}
