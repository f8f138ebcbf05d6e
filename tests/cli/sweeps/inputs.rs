//! `cascade`, and networks and grids that are refused.

use super::*;

fn cascade(ties: &str, thresholds: &str, options: &str) -> crate::support::Ended {
    let scratch = Scratch::new();
    scratch.write("ties.csv", ties);
    scratch.write("thresholds.csv", thresholds);
    scratch.run(&format!(
        "cascade ties.csv --thresholds thresholds.csv {options}"
    ))
}

#[test]
fn cascade_prints_each_adopter_with_its_round() {
    let (path, header) = (
        "source,target\n007,7\n7,1003007\n1003007,\"Ng, Jo\"\n",
        "node,threshold\n",
    );
    let rows = "007,1\n7,0.5\n1003007,0.5\n\"Ng, Jo\",1\n";
    for thresholds in [rows.to_owned(), header.to_owned() + rows] {
        let printed = cascade(path, &thresholds, "--seeds 007").ok();
        assert_eq!(printed, "node,round\n007,0\n7,1\n1003007,2\n\"Ng, Jo\",3\n");
    }
    assert_eq!(
        cascade("0,1\n1,2\n2,3\n", "0,1\n1,1\n2,1\n3,0\n", "--seeds 0").ok(),
        "node,round\n0,0\n"
    );
    assert_eq!(
        cascade(
            "0,1\n1,2\n2,3\n",
            "0,never\n1,0\n2,0\n3,inf\n9,0\n",
            "--seeds 9,1,1"
        )
        .ok(),
        "node,round\n9,0\n1,0\n2,1\n"
    );
}

#[test]
fn cascade_follows_weights_direction_and_parts() {
    let (ties, thresholds) = ("source,target,weight\na,b,3\nb,c,1\n", "a,1\nb,0.7\nc,1\n");
    for (options, adopters) in [
        ("--seeds a", "a,0\nb,1\nc,2\n"),
        ("--seeds a --unweighted", "a,0\n"),
        ("--seeds b --directed", "b,0\nc,1\n"),
        ("--seeds b --directed --reverse", "b,0\na,1\n"),
    ] {
        assert_eq!(
            cascade(ties, thresholds, options).ok(),
            format!("node,round\n{adopters}"),
            "{options}"
        );
    }
    let parted = "wave,source,target\n1,a,b\n2,a,c\n";
    assert_eq!(
        cascade(parted, thresholds, "--seeds a --split wave --part 2").ok(),
        "node,round\na,0\nc,1\n"
    );
    cascade(parted, thresholds, "--seeds a --split wave").fails(2, &["2 network(s)", "--part"]);
}

#[cfg(unix)]
#[test]
fn a_network_from_a_pipe_loses_no_tie() {
    let (scratch, nodes) = (Scratch::new(), 5_000);
    let ties: String = (1..nodes)
        .map(|node| format!("{},{node}\n", node - 1))
        .collect();
    scratch.write(
        "thresholds.csv",
        (0..nodes)
            .map(|node| format!("{node},0.5\n"))
            .collect::<String>(),
    );
    let (reader, mut writer) = std::io::pipe().unwrap();
    std::thread::spawn(move || std::io::Write::write_all(&mut writer, ties.as_bytes()));
    let mut command = scratch.command("cascade /dev/stdin --thresholds thresholds.csv --seeds 0");
    let printed = crate::support::Ended::of(command.stdin(reader)).ok();
    assert_eq!(printed.lines().count(), 1 + nodes);
}

#[test]
fn cascade_names_what_is_wrong() {
    let ties = "source,target\n007,7\n";
    cascade(ties, "007,1\n7,1\n", "--seeds 07").fails(2, &["ties.csv", "no node `07`"]);
    cascade(ties, "7,1\n", "--seeds 7").fails(2, &["thresholds.csv", "`007` has no threshold"]);
    cascade(ties, "007,1\n7,1\n7,0\n", "--seeds 7").fails(2, &["thresholds.csv:3", "doubled"]);
    cascade(ties, "007,1\n7,NaN\n", "--seeds 7").fails(2, &["thresholds.csv:2", "NaN"]);
    cascade("source,target\n1,2\n3,\n", "1,1\n", "--seeds 1").fails(2, &["ties.csv:3"]);
}

#[test]
fn a_malformed_network_stops_a_study_before_anything_is_written() {
    let scratch = known(&[0.5], &[0.5], [], "");
    for (text, place) in [
        ("source,target\n1,2\n2,3,4\n", "ties.csv:3"),
        ("source,target,weight\n1,2,1\n2,3,heavy\n", "ties.csv:3"),
        ("\"V1\"\n0\n", "ties.csv"),
        ("*Vertices 2\n*Edges\n1 3\n", "ties.csv:3"),
        (
            "<graphml><graph>\n<node id='a'/>\n<edge source='a'/>\n</graph></graphml>",
            "ties.csv:3",
        ),
        (
            "graph [\nnode [ id 1 ]\nedge [ source 1 target 2 ]\n]",
            "ties.csv:3",
        ),
    ] {
        scratch.write("ties.csv", text);
        scratch.run("run study.toml").fails(2, &[place]);
        assert!(!scratch.path("out").exists());
    }
}

#[test]
fn a_grid_or_a_generator_past_its_limit_is_refused_before_any_work() {
    let generated = |keys: &str| format!("networks = [{{ generator = 'random', {keys} }}]\n");
    let tenths = "[0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1.0]";
    let axes = ["seed_share", "agent_weight", "disclosed_share", "rewiring"]
        .map(|axis| format!("{axis} = {tenths}\n"));
    for (diffusion, phrase) in [
        (generated("nodes = 50000001"), "50000000"),
        (generated("nodes = 1000000, count = 51"), "nodes"),
        (generated("nodes = 10, count = 1001"), "1000"),
        (generated("nodes = 50000000, degree = 21"), "degree"),
        (generated("nodes = 10, degree = 10"), "degree"),
        (generated("nodes = 10, degree = nan"), "degree"),
        (
            generated("nodes = 10") + "replicates = 1000001",
            "replicates",
        ),
        (
            generated("nodes = 10") + "agent_shares = [0.2, 20]",
            "agent_shares",
        ),
        (
            generated("nodes = 10") + &axes.concat(),
            "past the limit of 1000",
        ),
        (
            generated("nodes = 1000000, count = 50") + "replicates = 1000000",
            "cascades, past the limit",
        ),
    ] {
        let scratch = Scratch::with_study(&fitted_study(&diffusion));
        scratch
            .run("run study.toml")
            .fails(2, &["study.toml:", phrase]);
        assert!(!scratch.path("out").exists());
    }
}
