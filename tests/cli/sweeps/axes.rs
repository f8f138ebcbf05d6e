//! What a sweep reports, in cases whose outcome can be worked by hand.

use super::*;

const NEVER: f64 = 2.0;

fn simulate(scratch: Scratch) -> Scratch {
    scratch.run("simulate study.toml").ok();
    scratch
}

/// A column of a result table, in the rows that have all these values.
#[track_caller]
fn column(scratch: &Scratch, table: &str, name: &str, filters: &[(&str, &str)]) -> Vec<f64> {
    let rows = scratch.rows(&format!("out/{table}.csv"));
    let kept = rows
        .iter()
        .filter(|row| filters.iter().all(|&(column, value)| row[column] == value));
    let values: Vec<f64> = kept.map(|row| row[name].parse().unwrap()).collect();
    assert!(!values.is_empty(), "no row has {filters:?}");
    values
}

/// The mean of a column of `cascades.csv`.
#[track_caller]
fn mean(scratch: &Scratch, name: &str, filters: &[(&str, &str)]) -> f64 {
    let values = column(scratch, "cascades", name, filters);
    values.iter().sum::<f64>() / values.len() as f64
}

fn star(nodes: usize) -> impl Iterator<Item = (usize, usize)> {
    (1..nodes).map(|leaf| (0, leaf))
}

#[test]
fn people_are_counted_apart_from_agents_round_by_round() {
    // On a full graph of ten, one agent is seeded, the other four follow it, and then the five people.
    let full = (0..10).flat_map(|a| (0..a).map(move |b| (a, b)));
    let scratch = simulate(known(
        &[0.5],
        &[0.05],
        full,
        "agent_shares = 0.5\nseeding = 'low-threshold'",
    ));
    let by_round = |name| column(&scratch, "rounds", name, &[]);
    assert_eq!(
        ["adoption", "agent_adoption", "people_adoption"].map(by_round),
        [[0.1, 0.5, 1.0], [0.2, 1.0, 1.0], [0.0, 0.0, 1.0]]
    );
    let counts = [
        "nodes",
        "seeds",
        "adopters",
        "rounds",
        "agents",
        "agent_adopters",
        "people_adopters",
    ];
    assert_eq!(
        counts.map(|name| mean(&scratch, name, &[])),
        [10.0, 1.0, 10.0, 2.0, 5.0, 5.0, 5.0]
    );
    assert_eq!(
        column(&scratch, "amplification", "amplification", &[]),
        [10.0]
    );
}

#[test]
fn agents_who_move_no_one_amplify_adoption_but_not_among_people() {
    let scratch = simulate(known(
        &[NEVER],
        &[0.0],
        ring(100),
        "agent_shares = 0.5\nseed_share = 0.1",
    ));
    let figure = |name| column(&scratch, "amplification", name, &[])[0];
    assert!(figure("amplification_low") > 1.5);
    assert_eq!(
        ["people_amplification_low", "people_amplification_high"].map(figure),
        [1.0, 1.0]
    );
}

#[test]
fn compared_cells_share_their_luck_whatever_else_is_in_the_grid() {
    let (people, agents) = ([0.2, 0.4, 0.7, NEVER], [0.0, 0.1, 0.2]);
    let network = || ring(60).chain((0..60).map(|node| (node, (node * 7 + 3) % 60)));
    let grid = "agent_shares = [1.0, 0.0, 0.6, 0.3]\nseeding = ['susceptibility', 'random']\nseed_share = 0.05";
    let whole = simulate(known(&people, &agents, network(), grid));
    let adopters = |scratch, share, seeding| {
        column(
            scratch,
            "cascades",
            "adopters",
            &[("agent_share", share), ("seeding", seeding)],
        )
    };
    // No agent is harder to move than any person, so with the same luck more agents can only help.
    let by_share = ["0", "0.3", "0.6", "1"].map(|share| adopters(&whole, share, "random"));
    for pair in by_share.windows(2) {
        assert!(
            pair[0] != pair[1]
                && pair[0]
                    .iter()
                    .zip(&pair[1])
                    .all(|(fewer, more)| fewer <= more)
        );
    }
    let grid = "agent_shares = 0.3\nseeding = 'susceptibility'\nseed_share = 0.05";
    let alone = simulate(known(&people, &agents, network(), grid));
    assert_eq!(
        adopters(&alone, "0.3", "susceptibility"),
        adopters(&whole, "0.3", "susceptibility")
    );
}

#[test]
fn the_seed_share_is_rounded_up() {
    let scratch = simulate(known(
        &[NEVER],
        &[NEVER],
        ring(100),
        "seed_share = [0.001, 0.07]\nreplicates = 1",
    ));
    for (share, seeds) in [("0.001", 1.0), ("0.07", 7.0)] {
        assert_eq!(
            ["seeds", "adopters"].map(|name| mean(&scratch, name, &[("seed_share", share)])),
            [seeds; 2]
        );
    }
}

#[test]
fn agents_take_the_hub_first_or_last() {
    // The hub is the seed, so one person adopts exactly when a person holds it.
    let grid =
        "agent_shares = 0.5\nseeding = 'degree'\nplacement = ['hubs', 'periphery', 'random']";
    let scratch = simulate(known(&[NEVER], &[0.0], star(20), grid));
    let [hubs, periphery, random] = ["hubs", "periphery", "random"]
        .map(|own| mean(&scratch, "people_adopters", &[("placement", own)]));
    assert!(
        (hubs, periphery) == (0.0, 1.0) && (0.15..0.85).contains(&random),
        "{hubs} {periphery} {random}"
    );
}

#[test]
fn agents_in_a_cluster_all_reach_one_another() {
    let grid = "agent_shares = 0.2\nseeding = 'low-threshold'\nplacement = ['cluster', 'random']";
    let scratch = simulate(known(&[NEVER], &[0.0], ring(100), grid));
    assert_eq!(
        mean(&scratch, "adopters", &[("placement", "cluster")]),
        20.0
    );
    assert!(mean(&scratch, "adopters", &[("placement", "random")]) < 2.0);
}

#[test]
fn people_discount_only_the_agents_who_are_disclosed() {
    // A person has five agents and four people for neighbours, and needs half of their weight.
    let full = (0..10).flat_map(|a| (0..a).map(move |b| (a, b)));
    let grid = "agent_shares = 0.5\nseeding = 'low-threshold'\nreplicates = 60\n\
                agent_weight = [0.8, 0.7, 0.0]\ndisclosed_share = [1.0, 0.5, 0.0]";
    let scratch = simulate(known(&[0.5], &[0.05], full, grid));
    let people = |weight, disclosed| {
        mean(
            &scratch,
            "people_adopters",
            &[("agent_weight", weight), ("disclosed_share", disclosed)],
        )
    };
    assert_eq!(
        [people("0.8", "1"), people("0.7", "1"), people("0", "0")],
        [5.0, 0.0, 5.0]
    );
    // At 0.7 they follow unless four or five agents are disclosed, which has a chance of 6 in 32.
    assert!((people("0.7", "0.5") / 5.0 - 26.0 / 32.0).abs() < 0.15);
    assert_eq!(mean(&scratch, "agent_adopters", &[]), 5.0);
}

#[test]
fn holdouts_who_rewire_escape_the_adopter() {
    let grid = "agent_shares = 0.0\nseeding = 'degree'\nrewiring = [0.0, 0.5, 1.0]\nreplicates = 5";
    let scratch = simulate(known(&[0.9], &[0.9], star(100), grid));
    let [fixed, half, all] =
        ["0", "0.5", "1"].map(|own| mean(&scratch, "adopters", &[("rewiring", own)]));
    // At most half of the leaves keep the hub, and some of those gain a holdout.
    assert!(
        (fixed, all) == (100.0, 1.0) && (20.0..53.0).contains(&half),
        "{fixed} {half} {all}"
    );
}

#[test]
fn under_the_logit_rule_a_node_adopts_with_the_fitted_probability() {
    // With its one neighbour adopted, a leaf's product falls 1 short of none in utility.
    let grid =
        "agent_shares = 0.0\nseeding = 'degree'\nseed_share = 0.001\nrule = ['threshold', 'logit']";
    let scratch = simulate(known(&[1.25], &[1.25], star(501), grid));
    let [hard, noisy] = ["threshold", "logit"]
        .map(|own| (mean(&scratch, "adopters", &[("rule", own)]) - 1.0) / 500.0);
    assert!(
        hard == 0.0 && (noisy - 1.0 / (1.0 + 1f64.exp())).abs() < 0.01,
        "{hard} {noisy}"
    );
}

#[test]
fn blocks_seat_respondents_among_their_like() {
    let grid = "agent_shares = 0.0\nseeding = 'low-threshold'\nseed_share = 0.35\n[personas]\nfile = 'traits.csv'";
    let scratch = known(&[0.6, NEVER], &[0.6, NEVER], [], grid);
    scratch.write("traits.csv", "id,town\n1,east\n2,north\n");
    let blocks = |name, homophily| {
        format!(
            "{{ name = '{name}', generator = 'blocks', nodes = 2000, column = 'town', homophily = {homophily} }}"
        )
    };
    edit_study(
        &scratch,
        "'ties.csv'",
        &format!("{}, {}", blocks("apart", "1.0"), blocks("mixed", "0.0")),
    );
    let scratch = simulate(scratch);
    // Seven in ten easterners are seeded, which moves the rest only if they have few other neighbours.
    let [apart, mixed] =
        ["apart", "mixed"].map(|own| mean(&scratch, "adopters", &[("network", own)]) / 2_000.0);
    assert!(apart > 0.47 && mixed < 0.4, "{apart} {mixed}");
}

#[test]
fn a_single_sample_gives_no_verdict_on_the_spread() {
    let scratch = known(&[0.6], &[0.1], ring(30), "replicates = 1");
    scratch
        .run("run study.toml")
        .fails(0, &["Raise `replicates`"]);
    assert!(
        scratch
            .read("out/report.html")
            .contains("Too little was simulated")
    );
}

#[test]
fn posterior_doubt_reaches_the_interval_and_replicates_do_not_remove_it() {
    let grid = "networks = [{ generator = 'clustered', nodes = 5000 }]\nagent_shares = 0.2\nseed_share = 0.1\n";
    let scratch = Scratch::new();
    let width = |lines: &str| {
        scratch.write("study.toml", fitted_study(&format!("{grid}{lines}")));
        scratch.run("run study.toml").ok();
        let end = |name| column(&scratch, "amplification", name, &[])[0];
        end("adoption_high") - end("adoption_low")
    };
    let [few, many, point] = [
        "replicates = 20",
        "replicates = 400",
        "thresholds = 'point'",
    ]
    .map(width);
    assert!(
        many > 0.7 * few && many > 2.0 * point,
        "{few} {many} {point}"
    );
}

#[test]
fn networks_that_differ_widen_the_interval() {
    // A ring adopts in full, and in twenty separate pairs only the seed's partner follows.
    let scratch = known(&[0.5], &[0.5], ring(40), "agent_shares = 0.0");
    scratch.write(
        "pairs.csv",
        (0..20)
            .map(|pair| format!("{pair},{}\n", pair + 20))
            .collect::<String>(),
    );
    edit_study(&scratch, "'ties.csv'", "'ties.csv', 'pairs.csv'");
    let scratch = simulate(scratch);
    let figure = |name| column(&scratch, "amplification", name, &[])[0];
    assert_eq!(
        ["adoption_low", "adoption", "adoption_high"].map(figure),
        [0.05, 0.525, 1.0]
    );
}
