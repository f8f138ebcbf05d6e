//! `cascade`, and networks and grids that are refused.

use super::{exact_study, fitted_study};
use crate::support::{Ended, Scratch};

fn cascade(ties: &str, thresholds: &str, options: &str) -> Ended {
    let scratch = Scratch::new();
    scratch.write("ties.csv", ties);
    scratch.write("thresholds.csv", thresholds);
    scratch.run(&format!(
        "cascade ties.csv --thresholds thresholds.csv {options}"
    ))
}

#[test]
fn cascade_prints_each_adopter_with_its_round() {
    let ties = "\
        source,target\n\
        007,7\n\
        7,1003007\n\
        1003007,\"Ng, Jo\"\n";
    let thresholds = "\
        007,1\n\
        7,0.5\n\
        1003007,0.5\n\
        \"Ng, Jo\",1\n";
    let adopters = "\
        node,round\n\
        007,0\n\
        7,1\n\
        1003007,2\n\
        \"Ng, Jo\",3\n";
    for header in ["", "node,threshold\n"] {
        let printed = cascade(ties, &format!("{header}{thresholds}"), "--seeds 007").ok();
        assert_eq!(printed, adopters);
    }

    // Even a threshold of 0 needs a neighbour who has adopted.
    let path = "0,1\n1,2\n2,3\n";
    let printed = cascade(path, "0,1\n1,1\n2,1\n3,0\n", "--seeds 0").ok();
    assert_eq!(printed, "node,round\n0,0\n");

    // A seed may have no ties, and may be named twice.
    let printed = cascade(path, "0,never\n1,0\n2,0\n3,inf\n9,0\n", "--seeds 9,1,1").ok();
    assert_eq!(printed, "node,round\n9,0\n1,0\n2,1\n");
}

#[test]
fn cascade_follows_weights_direction_and_parts() {
    let thresholds = "a,1\nb,0.7\nc,1\n";
    let weighted = "\
        source,target,weight\n\
        a,b,3\n\
        b,c,1\n";
    for (options, adopters) in [
        ("--seeds a", "a,0\nb,1\nc,2\n"),
        ("--seeds a --unweighted", "a,0\n"),
        ("--seeds b --directed", "b,0\nc,1\n"),
        ("--seeds b --directed --reverse", "b,0\na,1\n"),
    ] {
        let printed = cascade(weighted, thresholds, options).ok();
        assert_eq!(printed, format!("node,round\n{adopters}"), "{options}");
    }

    let two_waves = "\
        wave,source,target\n\
        1,a,b\n\
        2,a,c\n";
    let printed = cascade(two_waves, thresholds, "--seeds a --split wave --part 2").ok();
    assert_eq!(printed, "node,round\na,0\nc,1\n");
    let without_part = cascade(two_waves, thresholds, "--seeds a --split wave");
    without_part.fails(2, &["2 network(s)", "--part"]);
}

#[cfg(unix)]
#[test]
fn a_network_from_a_pipe_loses_no_tie() {
    use std::io::Write;

    const NODES: usize = 5_000;
    let scratch = Scratch::new();
    let thresholds: String = (0..NODES).map(|node| format!("{node},0.5\n")).collect();
    scratch.write("thresholds.csv", thresholds);
    let path: Vec<_> = (1..NODES).map(|node| (node - 1, node)).collect();
    let (reader, mut writer) = std::io::pipe().unwrap();
    std::thread::spawn(move || writer.write_all(super::edge_list(&path).as_bytes()));

    let mut command = scratch.command("cascade /dev/stdin --thresholds thresholds.csv --seeds 0");
    let printed = Ended::of(command.stdin(reader)).ok();

    assert_eq!(printed.lines().count(), 1 + NODES);
}

#[test]
fn cascade_names_what_is_wrong() {
    let ties = "source,target\n007,7\n";

    let unknown_seed = cascade(ties, "007,1\n7,1\n", "--seeds 07");
    unknown_seed.fails(2, &["ties.csv", "no node `07`"]);

    let missing_threshold = cascade(ties, "7,1\n", "--seeds 7");
    missing_threshold.fails(2, &["thresholds.csv", "`007` has no threshold"]);

    let doubled_threshold = cascade(ties, "007,1\n7,1\n7,0\n", "--seeds 7");
    doubled_threshold.fails(2, &["thresholds.csv:3", "doubled"]);

    let not_a_number = cascade(ties, "007,1\n7,NaN\n", "--seeds 7");
    not_a_number.fails(2, &["thresholds.csv:2", "NaN"]);

    let half_a_tie = cascade("source,target\n1,2\n3,\n", "1,1\n", "--seeds 1");
    half_a_tie.fails(2, &["ties.csv:3"]);
}

#[test]
fn a_malformed_network_stops_a_study_before_anything_is_written() {
    let scratch = exact_study(&[0.5], &[0.5], &[], "");
    let graphml = "\
        <graphml><graph>\n\
        <node id='a'/>\n\
        <edge source='a'/>\n\
        </graph></graphml>";
    let gml = "\
        graph [\n\
        node [ id 1 ]\n\
        edge [ source 1 target 2 ]\n\
        ]";

    for (network, location) in [
        ("source,target\n1,2\n2,3,4\n", "ties.csv:3"),
        ("source,target,weight\n1,2,1\n2,3,heavy\n", "ties.csv:3"),
        ("\"V1\"\n0\n", "ties.csv"),
        ("*Vertices 2\n*Edges\n1 3\n", "ties.csv:3"),
        (graphml, "ties.csv:3"),
        (gml, "ties.csv:3"),
    ] {
        scratch.write("ties.csv", network);

        scratch.run("run study.toml").fails(2, &[location]);

        assert!(!scratch.path("out").exists());
    }
}

/// Checks that a sweep of `grid` over random networks with these settings is refused with `cause`.
#[track_caller]
fn assert_refused(network: &str, grid: &str, cause: &str) {
    let diffusion = format!("networks = [{{ generator = 'random', {network} }}]\n{grid}");
    let scratch = Scratch::with_study(&fitted_study(&diffusion));

    let refused = scratch.run("run study.toml");

    refused.fails(2, &["study.toml:", cause]);
    assert!(!scratch.path("out").exists());
}

#[test]
fn a_grid_or_a_generator_past_its_limit_is_refused_before_any_work() {
    assert_refused("nodes = 50000001", "", "50000000");
    assert_refused("nodes = 1000000, count = 51", "", "nodes");
    assert_refused("nodes = 10, count = 1001", "", "1000");
    assert_refused("nodes = 50000000, degree = 21", "", "degree");
    assert_refused("nodes = 10, degree = 10", "", "degree");
    assert_refused("nodes = 10, degree = nan", "", "degree");

    let too_many_cells = "
        seed_share = [0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1.0]
        agent_weight = [0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1.0]
        disclosed_share = [0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1.0]
        rewiring = [0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1.0]
    ";
    assert_refused("nodes = 10", "replicates = 1000001", "replicates");
    assert_refused("nodes = 10", "agent_shares = [0.2, 20]", "agent_shares");
    assert_refused("nodes = 10", too_many_cells, "past the limit of 1000");
    assert_refused(
        "nodes = 1000000, count = 50",
        "replicates = 1000000",
        "cascades, past the limit",
    );
}
