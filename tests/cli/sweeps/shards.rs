//! However a sweep is divided or interrupted, its results are the same bytes.

use std::fs;
use std::process::Stdio;
use std::time::Duration;

use super::*;

pub(super) const EVERY_AXIS: &str = "
networks = [{ generator = 'clustered', nodes = 60, count = 2 }, { generator = 'scale-free', nodes = 90 }]
agent_shares = [0.0, 0.3, 1.0]
seeding = ['random', 'degree', 'low-threshold', 'susceptibility']
replicates = 3
seed_share = 0.05
placement = ['random', 'cluster']
agent_weight = [1.0, 0.5]
disclosed_share = 0.5
rewiring = [0.0, 0.2]
rule = ['threshold', 'logit']
";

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
    assert_eq!(
        scratch.rows("one/cascades.csv").len(),
        3 * 3 * 4 * 3 * 16 * 6
    );
    assert_eq!(scratch.results("two"), scratch.results("one"));

    scratch
        .run("simulate study.toml --out parts --shard 1/5")
        .fails(1, &["groundswell estimate"]);
    scratch.run("estimate study.toml --out parts").ok();
    fs::remove_dir_all(scratch.path("parts/journal")).unwrap();
    for index in [4, 2, 5, 1, 3] {
        scratch
            .run(&format!(
                "simulate study.toml --out parts --shard {index}/5 --threads {}",
                1 + index % 2
            ))
            .ok();
    }
    scratch.run("merge study.toml --out parts").ok();
    assert_eq!(scratch.results("parts"), scratch.results("one"));
    assert!(!scratch.path("parts/journal").exists());
}

#[test]
fn a_shard_refuses_estimates_from_other_copied_tasks() {
    let text = fitted_study("networks = [{ generator = 'random', nodes = 20 }]");
    let scratch =
        Scratch::with_study(&text.replace("tasks = 12", "tasks = 12\ntasks_from = 'seen.csv'"));
    scratch.write("first.toml", text);
    scratch.run("elicit first.toml --out first").ok();
    let seen = scratch.read("first/populations/people/choices.csv");
    scratch.write("seen.csv", &seen);
    for command in [
        "elicit study.toml",
        "estimate study.toml",
        "simulate study.toml --shard 1/2",
    ] {
        scratch.run(command).ok();
    }
    scratch.write("seen.csv", seen.replacen("red", "blue", 1));
    scratch
        .run("simulate study.toml --shard 2/2")
        .fails(1, &["out of date"]);
}

#[test]
fn a_merge_refuses_gaps_doubles_strangers_and_damage_and_touches_nothing() {
    let scratch = known(&[0.3, 0.6], &[0.1], ring(30), "replicates = 6");
    let shard = |part: &str, options: &str| {
        scratch
            .run(&format!("simulate study.toml --shard {part} {options}"))
            .ok()
    };
    scratch.run("simulate study.toml").ok();
    let before = scratch.results("out");
    let refused = |phrases: &[&str]| {
        scratch.run("merge study.toml").fails(2, phrases);
        assert_eq!(scratch.results("out"), before);
    };
    refused(&["no shards"]);
    shard("1/3", "");
    shard("3/3", "");
    refused(&["shard 2/3 is missing"]);

    let second = "out/shards/part-2-of-3.jsonl";
    scratch.run("estimate study.toml --out other --seed 9").ok();
    shard("2/3", "--out other --seed 9");
    scratch.write(second, scratch.read("other/shards/part-2-of-3.jsonl"));
    refused(&["part-2-of-3.jsonl", "another study"]);
    edit_study(
        &scratch,
        "replicates = 6",
        "replicates = 6\nseed_share = 0.5",
    );
    shard("2/3", "");
    edit_study(&scratch, "\nseed_share = 0.5", "");
    refused(&["part-2-of-3.jsonl", "another study"]);

    shard("2/3", "");
    let whole = scratch.read(second);
    scratch.write("out/shards/copy.jsonl", &whole);
    refused(&["shard 2/3 is doubled"]);
    fs::remove_file(scratch.path("out/shards/copy.jsonl")).unwrap();
    shard("1/2", "");
    refused(&["overlap"]);
    fs::remove_file(scratch.path("out/shards/part-1-of-2.jsonl")).unwrap();

    for damaged in [
        &whole[..whole.len() - 1],
        &whole[..whole.len() / 2],
        &whole.replacen("[[[", "[[[1", 1),
    ] {
        scratch.write(second, damaged);
        refused(&["part-2-of-3.jsonl", "unfinished or damaged"]);
        shard("2/3", "");
        assert_eq!(scratch.read(second), whole);
    }
    scratch.run("merge study.toml").ok();
    assert_eq!(scratch.results("out"), before);
}

#[test]
fn there_may_be_more_shards_than_work() {
    let scratch = known(&[0.3, 0.6], &[0.1], ring(30), "replicates = 1");
    scratch.run("simulate study.toml --out whole").ok();
    scratch.run("estimate study.toml").ok();
    for command in [
        "simulate study.toml --shard 1/2",
        "simulate study.toml --shard 2/2",
        "merge study.toml",
    ] {
        scratch.run(command).ok();
    }
    assert_eq!(scratch.results("out"), scratch.results("whole"));
    for shard in ["0/2", "3/2", "1/0", "2", "1/1001"] {
        scratch
            .run(&format!("simulate study.toml --shard {shard}"))
            .fails(2, &["I/N"]);
    }
}

#[test]
fn a_killed_sweep_resumes_where_it_stopped() {
    let scratch = known(&[0.3, 0.6], &[0.1], ring(20_000), "replicates = 200");
    let mut sweep = scratch
        .command("simulate study.toml --threads 1")
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    while !fs::read_to_string(scratch.path("out/sweep.partial"))
        .is_ok_and(|text| text.lines().count() > 2)
    {
        assert!(
            sweep.try_wait().unwrap().is_none(),
            "no result reached the disk before the end"
        );
        std::thread::sleep(Duration::from_millis(2));
    }
    sweep.kill().unwrap();
    sweep.wait().unwrap();
    assert!(!scratch.path("out/cascades.csv").exists());
    scratch.write(
        "out/sweep.partial",
        scratch.read("out/sweep.partial") + "{\"unit\":",
    );

    let resumed = scratch.run("simulate study.toml");
    assert!(
        resumed.stderr.contains("resuming the sweep"),
        "{}",
        resumed.stderr
    );
    resumed.ok();
    scratch.run("simulate study.toml --out whole").ok();
    assert_eq!(scratch.results("out"), scratch.results("whole"));
}

#[test]
fn a_changed_network_or_population_makes_the_sweep_stale() {
    let scratch = known(
        &[0.5],
        &[0.5],
        ring(10),
        "agent_shares = 0.0\nreplicates = 1",
    );
    let adopters = || {
        scratch.run("simulate study.toml").ok();
        scratch.rows("out/cascades.csv")[0]["adopters"].clone()
    };
    assert_eq!(adopters(), "10");
    scratch.write("ties.csv", scratch.read("ties.csv") + "0,10\n");
    scratch.write("people.csv", partworths(&[0.3]));
    assert_eq!(adopters(), "11");
    scratch.write("ties.csv", scratch.read("ties.csv") + "5,11\n");
    assert_eq!(adopters(), "12");
    scratch.write("people.csv", partworths(&[2.0]));
    assert_eq!(adopters(), "1");
}
