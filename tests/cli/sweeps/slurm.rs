//! The scripts that `slurm` writes, run by hand and by a real Slurm.
#![cfg(unix)]

use std::fs;
use std::process::Command;

use super::{EVERY_AXIS, fitted_study};
use crate::support::{Ended, Scratch, assert_contains, in_repository};

/// A folder name that a careless script would split or run.
const AWKWARD: &str = "Jo's $HOME `out`";

/// A study that was swept in one go into `out`, with its journal copied to [`AWKWARD`].
fn swept_study() -> Scratch {
    let scratch = Scratch::with_study(&fitted_study(EVERY_AXIS));
    scratch.run("elicit study.toml").ok();
    scratch.run("simulate study.toml --seed 5").ok();
    scratch.copy_journal("out", AWKWARD);
    scratch
}

/// Runs `slurm` where no `sbatch` is to be found.
fn slurm_without_sbatch(scratch: &Scratch, options: &[&str]) -> Ended {
    let mut command = scratch.command("slurm study.toml --seed 5 --shards 2");
    command
        .args(options)
        .args(["--out", AWKWARD])
        .env("PATH", scratch.path("nothing"));
    Ended::of(&mut command)
}

/// Runs one of the scripts from the root folder, as this task of an array.
fn run_script(scratch: &Scratch, script: &str, task: &str) -> Ended {
    let mut command = Command::new("sh");
    command
        .arg(scratch.path(AWKWARD).join("slurm").join(script))
        .current_dir("/")
        .env("SLURM_ARRAY_TASK_ID", task);
    Ended::of(&mut command)
}

#[test]
fn the_scripts_repeat_the_single_run_from_any_folder() {
    let scratch = swept_study();
    let old_shard = format!("{AWKWARD}/shards/part-1-of-7.jsonl");
    scratch.write(&old_shard, "left from another split");

    slurm_without_sbatch(&scratch, &[]).fails(1, &["sbatch", "by hand"]);
    slurm_without_sbatch(&scratch, &["--dry-run"]).ok();
    let script = scratch.read(&format!("{AWKWARD}/slurm/simulate.sh"));
    assert_contains(&script, "#SBATCH --array=1-2\n");

    run_script(&scratch, "simulate.sh", "1").ok();
    run_script(&scratch, "simulate.sh", "2").ok();
    run_script(&scratch, "merge.sh", "").ok();
    assert_eq!(scratch.results(AWKWARD), scratch.results("out"));
}

/// Runs `slurm` in a throwaway cluster, and waits for its jobs.
fn slurm_in_cluster(scratch: &Scratch, options: &[&str]) -> Ended {
    let mut command = Command::new(in_repository("tests/tools/slurm-cluster.sh"));
    command
        .arg(env!("CARGO_BIN_EXE_groundswell"))
        .args(["slurm", "study.toml", "--out", AWKWARD])
        .args(["--seed", "5", "--shards", "3", "--wait"])
        .args(options)
        .current_dir(scratch.path(""));
    Ended::of(&mut command)
}

#[test]
#[ignore = "needs root, Slurm and munge"]
fn slurm_runs_the_array_and_then_the_merge() {
    let scratch = swept_study();

    // A shard whose file cannot be written fails, and then the merge must neither run nor wait for
    // ever.
    let obstacle = scratch.path(AWKWARD).join("shards/part-2-of-3.jsonl");
    fs::create_dir_all(&obstacle).unwrap();
    slurm_in_cluster(&scratch, &[]).fails(1, &["the merge", "did not run"]);
    assert!(!scratch.path(AWKWARD).join("cascades.csv").exists());

    fs::remove_dir(obstacle).unwrap();
    let printed = slurm_in_cluster(&scratch, &["--", "--time=5"]).ok();
    assert_contains(&printed, "3 shards");
    assert_eq!(scratch.results(AWKWARD), scratch.results("out"));
}
