//! Which kinds of doubt reach the intervals that a sweep reports.

use super::{Tie, amplification, edge_list, exact_study, fitted_study, ring};
use crate::support::{Scratch, assert_contains};

#[test]
fn a_single_sample_gives_no_verdict_on_the_spread() {
    let scratch = exact_study(&[0.6], &[0.1], &ring(30), "replicates = 1");

    let ended = scratch.run("run study.toml");

    ended.ok_with_notes(&["Raise `replicates`"]);
    assert_contains(&scratch.read("out/report.html"), "Too little was simulated");
}

/// The width of the interval for adoption on a large network, with `setting` under `[diffusion]`.
fn interval_width(scratch: &Scratch, setting: &str) -> f64 {
    let grid = "
        networks = [{ generator = 'clustered', nodes = 5000 }]
        agent_shares = 0.2
        seed_share = 0.1
    ";
    scratch.write("study.toml", fitted_study(grid) + setting);

    scratch.run("run study.toml").ok();

    amplification(scratch, "adoption_high") - amplification(scratch, "adoption_low")
}

#[test]
fn posterior_doubt_reaches_the_interval_and_replicates_do_not_remove_it() {
    let scratch = Scratch::new();

    let few = interval_width(&scratch, "replicates = 20");
    let many = interval_width(&scratch, "replicates = 400");
    let point = interval_width(&scratch, "thresholds = 'point'");

    assert!(many > 0.7 * few, "{many} against {few}");
    assert!(many > 2.0 * point, "{many} against {point}");
}

#[test]
fn networks_that_differ_widen_the_interval() {
    let scratch = exact_study(&[0.5], &[0.5], &ring(40), "agent_shares = 0.0");
    let pairs: Vec<Tie> = (0..20).map(|node| (node, node + 20)).collect();
    scratch.write("pairs.csv", edge_list(&pairs));
    scratch.edit("study.toml", "'ties.csv'", "'ties.csv', 'pairs.csv'");

    scratch.run("simulate study.toml").ok();

    // A ring adopts in full, and in twenty separate pairs only the seed's partner follows.
    assert_eq!(amplification(&scratch, "adoption_low"), 0.05);
    assert_eq!(amplification(&scratch, "adoption"), 0.525);
    assert_eq!(amplification(&scratch, "adoption_high"), 1.0);
}
