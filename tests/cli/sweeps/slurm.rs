//! The scripts that `slurm` writes, run by hand and by a real Slurm.
#![cfg(unix)]

use std::process::Command;

use super::shards::EVERY_AXIS;
use super::*;
use crate::support::Ended;

/// A folder name that a careless script would split or run.
const AWKWARD: &str = "Jo's $HOME `out`";

/// A study that was swept in one go into `out`, with its journal copied to [`AWKWARD`].
fn swept() -> Scratch {
    let scratch = Scratch::with_study(&fitted_study(EVERY_AXIS));
    scratch.run("elicit study.toml").ok();
    scratch.run("simulate study.toml --seed 5").ok();
    scratch.copy_journal("out", AWKWARD);
    scratch
}

#[test]
fn the_scripts_repeat_the_single_run_from_any_folder() {
    let scratch = swept();
    scratch.write(
        &format!("{AWKWARD}/shards/part-1-of-7.jsonl"),
        "left from another split",
    );
    let slurm = |options: &str| {
        let mut command = scratch.command(&format!(
            "slurm study.toml --seed 5 --shards 2 {options} --out"
        ));
        Ended::of(command.arg(AWKWARD).env("PATH", scratch.path("nothing")))
    };
    slurm("").fails(1, &["sbatch", "by hand"]);
    slurm("--dry-run").ok();
    assert!(
        scratch
            .read(&format!("{AWKWARD}/slurm/simulate.sh"))
            .contains("#SBATCH --array=1-2\n")
    );
    for (script, task) in [("simulate.sh", "1"), ("simulate.sh", "2"), ("merge.sh", "")] {
        let script = scratch.path(AWKWARD).join("slurm").join(script);
        Ended::of(
            Command::new("sh")
                .arg(script)
                .current_dir("/")
                .env("SLURM_ARRAY_TASK_ID", task),
        )
        .ok();
    }
    assert_eq!(scratch.results(AWKWARD), scratch.results("out"));
}

#[test]
#[ignore = "needs root, Slurm and munge"]
fn slurm_runs_the_array_and_then_the_merge() {
    let scratch = swept();
    let in_cluster = |options: &[&str]| {
        let mut command = Command::new(concat!(
            env!("CARGO_MANIFEST_DIR"),
            "/tests/tools/slurm-cluster.sh"
        ));
        command.args([
            env!("CARGO_BIN_EXE_groundswell"),
            "slurm",
            "study.toml",
            "--out",
            AWKWARD,
        ]);
        Ended::of(
            command
                .args(["--seed", "5", "--shards", "3", "--wait"])
                .args(options)
                .current_dir(scratch.path("")),
        )
    };
    // A shard whose file cannot be written fails, and then the merge must neither run nor wait for ever.
    let obstacle = scratch.path(AWKWARD).join("shards/part-2-of-3.jsonl");
    std::fs::create_dir_all(&obstacle).unwrap();
    in_cluster(&[]).fails(1, &["the merge", "did not run"]);
    assert!(!scratch.path(AWKWARD).join("cascades.csv").exists());

    std::fs::remove_dir(obstacle).unwrap();
    assert!(in_cluster(&["--", "--time=5"]).ok().contains("3 shards"));
    assert_eq!(scratch.results(AWKWARD), scratch.results("out"));
}
