//! However a sweep is divided or interrupted, its results are the same bytes.

use std::fs;
use std::process::Stdio;
use std::time::Duration;

use super::{EVERY_AXIS, NEVER, exact_study, fitted_study, partworths, ring};
use crate::support::Scratch;

#[test]
fn threads_and_shards_do_not_change_a_byte() {
    let scratch = Scratch::with_study(&fitted_study(EVERY_AXIS));
    scratch.run("elicit study.toml").ok();
    for out in ["one", "two", "parts"] {
        scratch.copy_journal("out", out);
    }

    scratch
        .run("simulate study.toml --out one --threads 1")
        .ok();
    scratch
        .run("simulate study.toml --out two --threads 2")
        .ok();

    // Networks, agent shares, seedings, replicates, four axes of two values each, and products.
    let cascades = 3 * 3 * 4 * 3 * 16 * 6;
    assert_eq!(scratch.rows("one/cascades.csv").len(), cascades);
    assert_eq!(scratch.results("two"), scratch.results("one"));

    let too_early = scratch.run("simulate study.toml --out parts --shard 1/5");
    too_early.fails(1, &["groundswell estimate"]);

    scratch.run("estimate study.toml --out parts").ok();
    fs::remove_dir_all(scratch.path("parts/journal")).unwrap();
    for index in [4, 2, 5, 1, 3] {
        let threads = 1 + index % 2;
        let shard =
            format!("simulate study.toml --out parts --shard {index}/5 --threads {threads}");
        scratch.run(&shard).ok();
    }
    scratch.run("merge study.toml --out parts").ok();

    assert_eq!(scratch.results("parts"), scratch.results("one"));
    assert!(!scratch.path("parts/journal").exists());
}

#[test]
fn a_shard_refuses_estimates_from_other_copied_tasks() {
    let study = fitted_study("networks = [{ generator = 'random', nodes = 20 }]");
    let scratch = Scratch::new();
    scratch.write("first.toml", &study);
    scratch.run("elicit first.toml --out first").ok();
    let seen = scratch.read("first/populations/people/choices.csv");
    scratch.write("seen.csv", &seen);

    let copying = study.replace("tasks = 12", "tasks = 12\ntasks_from = 'seen.csv'");
    scratch.write("study.toml", copying);
    scratch.run("elicit study.toml").ok();
    scratch.run("estimate study.toml").ok();
    scratch.run("simulate study.toml --shard 1/2").ok();

    scratch.write("seen.csv", seen.replacen("red", "blue", 1));
    let refused = scratch.run("simulate study.toml --shard 2/2");

    refused.fails(1, &["out of date"]);
}

#[test]
fn a_merge_refuses_gaps_doubles_strangers_and_damage_and_touches_nothing() {
    const SECOND_SHARD: &str = "out/shards/part-2-of-3.jsonl";
    let scratch = exact_study(&[0.3, 0.6], &[0.1], &ring(30), "replicates = 6");
    scratch.run("simulate study.toml").ok();
    let results = scratch.results("out");
    let assert_merge_refused = |phrases: &[&str]| {
        scratch.run("merge study.toml").fails(2, phrases);
        assert_eq!(scratch.results("out"), results);
    };

    assert_merge_refused(&["no shards"]);

    scratch.run("simulate study.toml --shard 1/3").ok();
    scratch.run("simulate study.toml --shard 3/3").ok();
    assert_merge_refused(&["shard 2/3 is missing"]);

    // A shard that was run with another seed.
    scratch.run("estimate study.toml --out other --seed 9").ok();
    scratch
        .run("simulate study.toml --shard 2/3 --out other --seed 9")
        .ok();
    scratch.write(SECOND_SHARD, scratch.read("other/shards/part-2-of-3.jsonl"));
    assert_merge_refused(&["part-2-of-3.jsonl", "another study"]);

    // A shard that was run on another grid.
    let study = scratch.read("study.toml");
    scratch.write("study.toml", format!("{study}\nseed_share = 0.5"));
    scratch.run("simulate study.toml --shard 2/3").ok();
    scratch.write("study.toml", study);
    assert_merge_refused(&["part-2-of-3.jsonl", "another study"]);

    scratch.run("simulate study.toml --shard 2/3").ok();
    let intact = scratch.read(SECOND_SHARD);
    scratch.write("out/shards/copy.jsonl", &intact);
    assert_merge_refused(&["shard 2/3 is doubled"]);
    fs::remove_file(scratch.path("out/shards/copy.jsonl")).unwrap();

    scratch.run("simulate study.toml --shard 1/2").ok();
    assert_merge_refused(&["overlap"]);
    fs::remove_file(scratch.path("out/shards/part-1-of-2.jsonl")).unwrap();

    let without_last_byte = &intact[..intact.len() - 1];
    let first_half = &intact[..intact.len() / 2];
    let with_wrong_count = &intact.replacen("[[[", "[[[1", 1);
    for damaged in [without_last_byte, first_half, with_wrong_count] {
        scratch.write(SECOND_SHARD, damaged);
        assert_merge_refused(&["part-2-of-3.jsonl", "unfinished or damaged"]);

        scratch.run("simulate study.toml --shard 2/3").ok();
        assert_eq!(scratch.read(SECOND_SHARD), intact);
    }

    scratch.run("merge study.toml").ok();
    assert_eq!(scratch.results("out"), results);
}

#[test]
fn there_may_be_more_shards_than_work() {
    let scratch = exact_study(&[0.3, 0.6], &[0.1], &ring(30), "replicates = 1");
    scratch.run("simulate study.toml --out whole").ok();

    scratch.run("estimate study.toml").ok();
    scratch.run("simulate study.toml --shard 1/2").ok();
    scratch.run("simulate study.toml --shard 2/2").ok();
    scratch.run("merge study.toml").ok();
    assert_eq!(scratch.results("out"), scratch.results("whole"));

    for shard in ["0/2", "3/2", "1/0", "2", "1/1001"] {
        let refused = scratch.run(&format!("simulate study.toml --shard {shard}"));
        refused.fails(2, &["I/N"]);
    }
}

fn append(scratch: &Scratch, name: &str, text: &str) {
    scratch.write(name, scratch.read(name) + text);
}

/// The number of lines that an unfinished sweep has saved so far.
fn lines_saved(scratch: &Scratch) -> usize {
    let saved = fs::read_to_string(scratch.path("out/sweep.partial"));
    saved.unwrap_or_default().lines().count()
}

#[test]
fn a_killed_sweep_resumes_where_it_stopped() {
    let scratch = exact_study(&[0.3, 0.6], &[0.1], &ring(20_000), "replicates = 200");
    let mut command = scratch.command("simulate study.toml --threads 1");
    let mut sweep = command.stderr(Stdio::null()).spawn().unwrap();
    while lines_saved(&scratch) <= 2 {
        let is_running = sweep.try_wait().unwrap().is_none();
        assert!(is_running, "no result reached the disk before the end");
        std::thread::sleep(Duration::from_millis(2));
    }

    sweep.kill().unwrap();
    sweep.wait().unwrap();
    assert!(!scratch.path("out/cascades.csv").exists());
    // A kill may also leave half a line.
    append(&scratch, "out/sweep.partial", r#"{"unit":"#);

    let resumed = scratch.run("simulate study.toml");

    resumed.ok_with_notes(&["resuming the sweep"]);
    scratch.run("simulate study.toml --out whole").ok();
    assert_eq!(scratch.results("out"), scratch.results("whole"));
}

/// Runs `simulate`, and returns the number of adopters in its first cascade.
#[track_caller]
fn simulated_adopters(scratch: &Scratch) -> String {
    scratch.run("simulate study.toml").ok();
    scratch.rows("out/cascades.csv")[0]["adopters"].clone()
}

#[test]
fn a_changed_network_or_population_makes_the_sweep_stale() {
    let grid = "
        agent_shares = 0.0
        replicates = 1
    ";
    let scratch = exact_study(&[0.5], &[0.5], &ring(10), grid);
    assert_eq!(simulated_adopters(&scratch), "10");

    append(&scratch, "ties.csv", "0,10\n");
    scratch.write("people.csv", partworths(&[0.3]));
    assert_eq!(simulated_adopters(&scratch), "11");

    append(&scratch, "ties.csv", "5,11\n");
    assert_eq!(simulated_adopters(&scratch), "12");

    scratch.write("people.csv", partworths(&[NEVER]));
    assert_eq!(simulated_adopters(&scratch), "1");
}
