//! What a sweep reports, in cases whose outcome can be worked by hand.

use super::{NEVER, Tie, amplification, exact_study, ring};
use crate::support::{Scratch, assert_near, figure};

/// A column of a result table, in the rows that have all the given values in the given columns.
#[track_caller]
fn column(scratch: &Scratch, table: &str, name: &str, filters: &[(&str, &str)]) -> Vec<f64> {
    let mut values = Vec::new();
    for row in scratch.rows(&format!("out/{table}.csv")) {
        if filters.iter().all(|&(axis, value)| row[axis] == value) {
            values.push(figure(&row, name));
        }
    }
    assert!(!values.is_empty(), "no row has {filters:?}");
    values
}

/// The mean of a column of `cascades.csv`.
#[track_caller]
fn mean(scratch: &Scratch, name: &str, filters: &[(&str, &str)]) -> f64 {
    let values = column(scratch, "cascades", name, filters);
    values.iter().sum::<f64>() / values.len() as f64
}

fn star(nodes: usize) -> Vec<Tie> {
    (1..nodes).map(|leaf| (0, leaf)).collect()
}

fn complete_graph(nodes: usize) -> Vec<Tie> {
    let mut ties = Vec::new();
    for source in 0..nodes {
        for target in 0..source {
            ties.push((source, target));
        }
    }
    ties
}

#[test]
fn people_are_counted_apart_from_agents_round_by_round() {
    let grid = "
        agent_shares = 0.5
        seeding = 'low-threshold'
    ";
    let scratch = exact_study(&[0.5], &[0.05], &complete_graph(10), grid);

    scratch.run("simulate study.toml").ok();

    // One agent is seeded, the other four follow it, and then the five people.
    for (name, by_round) in [
        ("adoption", [0.1, 0.5, 1.0]),
        ("agent_adoption", [0.2, 1.0, 1.0]),
        ("people_adoption", [0.0, 0.0, 1.0]),
    ] {
        assert_eq!(column(&scratch, "rounds", name, &[]), by_round, "{name}");
    }
    for (name, count) in [
        ("nodes", 10.0),
        ("seeds", 1.0),
        ("adopters", 10.0),
        ("rounds", 2.0),
        ("agents", 5.0),
        ("agent_adopters", 5.0),
        ("people_adopters", 5.0),
    ] {
        assert_eq!(mean(&scratch, name, &[]), count, "{name}");
    }
    let amplifications = column(&scratch, "amplification", "amplification", &[]);
    assert_eq!(amplifications, [10.0]);
}

#[test]
fn agents_who_move_no_one_amplify_adoption_but_not_among_people() {
    let grid = "
        agent_shares = 0.5
        seed_share = 0.1
    ";
    let scratch = exact_study(&[NEVER], &[0.0], &ring(100), grid);

    scratch.run("simulate study.toml").ok();

    assert!(amplification(&scratch, "amplification_low") > 1.5);
    assert_eq!(amplification(&scratch, "people_amplification_low"), 1.0);
    assert_eq!(amplification(&scratch, "people_amplification_high"), 1.0);
}

/// The number of adopters in each cascade of one cell.
#[track_caller]
fn adopters(scratch: &Scratch, agent_share: &str, seeding: &str) -> Vec<f64> {
    let cell = [("agent_share", agent_share), ("seeding", seeding)];
    column(scratch, "cascades", "adopters", &cell)
}

#[test]
fn compared_cells_share_their_random_numbers_whatever_else_is_in_the_grid() {
    let people = [0.2, 0.4, 0.7, NEVER];
    let agents = [0.0, 0.1, 0.2];
    let mut ties = ring(60);
    for node in 0..60 {
        ties.push((node, (node * 7 + 3) % 60));
    }
    let grid = "
        agent_shares = [1.0, 0.0, 0.6, 0.3]
        seeding = ['susceptibility', 'random']
        seed_share = 0.05
    ";
    let whole = exact_study(&people, &agents, &ties, grid);
    whole.run("simulate study.toml").ok();

    // No agent is harder to move than any person, so with the same draws more agents can only help.
    for shares in ["0", "0.3", "0.6", "1"].windows(2) {
        let with_fewer = adopters(&whole, shares[0], "random");
        let with_more = adopters(&whole, shares[1], "random");
        assert_ne!(with_fewer, with_more);
        for (fewer, more) in with_fewer.iter().zip(&with_more) {
            assert!(fewer <= more, "{shares:?}");
        }
    }

    let one_cell = "
        agent_shares = 0.3
        seeding = 'susceptibility'
        seed_share = 0.05
    ";
    let alone = exact_study(&people, &agents, &ties, one_cell);
    alone.run("simulate study.toml").ok();

    assert_eq!(
        adopters(&alone, "0.3", "susceptibility"),
        adopters(&whole, "0.3", "susceptibility")
    );
}

#[test]
fn the_seed_share_is_rounded_up() {
    let grid = "
        seed_share = [0.001, 0.07]
        replicates = 1
    ";
    let scratch = exact_study(&[NEVER], &[NEVER], &ring(100), grid);

    scratch.run("simulate study.toml").ok();

    for (share, seeds) in [("0.001", 1.0), ("0.07", 7.0)] {
        let cell = [("seed_share", share)];
        assert_eq!(mean(&scratch, "seeds", &cell), seeds);
        assert_eq!(mean(&scratch, "adopters", &cell), seeds);
    }
}

#[test]
fn agents_take_the_hub_first_or_last() {
    let grid = "
        agent_shares = 0.5
        seeding = 'degree'
        placement = ['hubs', 'periphery', 'random']
    ";
    let scratch = exact_study(&[NEVER], &[0.0], &star(20), grid);

    scratch.run("simulate study.toml").ok();

    // The hub is the seed, so one person adopts exactly when a person holds it.
    let people = |placement| mean(&scratch, "people_adopters", &[("placement", placement)]);
    assert_eq!(people("hubs"), 0.0);
    assert_eq!(people("periphery"), 1.0);
    let at_random = people("random");
    assert!((0.15..0.85).contains(&at_random), "{at_random}");
}

#[test]
fn agents_in_a_cluster_all_reach_one_another() {
    let grid = "
        agent_shares = 0.2
        seeding = 'low-threshold'
        placement = ['cluster', 'random']
    ";
    let scratch = exact_study(&[NEVER], &[0.0], &ring(100), grid);

    scratch.run("simulate study.toml").ok();

    let clustered = mean(&scratch, "adopters", &[("placement", "cluster")]);
    let scattered = mean(&scratch, "adopters", &[("placement", "random")]);
    assert_eq!(clustered, 20.0);
    assert!(scattered < 2.0, "{scattered}");
}

/// The mean number of people who adopt, at this weight of agents and this share of them disclosed.
#[track_caller]
fn people_adopting(scratch: &Scratch, weight: &str, disclosed: &str) -> f64 {
    let cell = [("agent_weight", weight), ("disclosed_share", disclosed)];
    mean(scratch, "people_adopters", &cell)
}

#[test]
fn people_discount_only_the_agents_who_are_disclosed() {
    let grid = "
        agent_shares = 0.5
        seeding = 'low-threshold'
        replicates = 60
        agent_weight = [0.8, 0.7, 0.0]
        disclosed_share = [1.0, 0.5, 0.0]
    ";
    let scratch = exact_study(&[0.5], &[0.05], &complete_graph(10), grid);

    scratch.run("simulate study.toml").ok();

    // A person has five agents and four people for neighbours, and needs half of their weight.
    assert_eq!(people_adopting(&scratch, "0.8", "1"), 5.0);
    assert_eq!(people_adopting(&scratch, "0.7", "1"), 0.0);
    assert_eq!(people_adopting(&scratch, "0", "0"), 5.0);
    // At 0.7 they follow unless four or five agents are disclosed, which has a chance of 6 in 32.
    let share_following = people_adopting(&scratch, "0.7", "0.5") / 5.0;
    assert_near(share_following, 26.0 / 32.0, 0.15);
    assert_eq!(mean(&scratch, "agent_adopters", &[]), 5.0);
}

#[test]
fn holdouts_who_rewire_escape_the_adopter() {
    let grid = "
        agent_shares = 0.0
        seeding = 'degree'
        rewiring = [0.0, 0.5, 1.0]
        replicates = 5
    ";
    let scratch = exact_study(&[0.9], &[0.9], &star(100), grid);

    scratch.run("simulate study.toml").ok();

    assert_eq!(mean(&scratch, "adopters", &[("rewiring", "0")]), 100.0);
    assert_eq!(mean(&scratch, "adopters", &[("rewiring", "1")]), 1.0);
    // At most half of the leaves keep the hub, and some of those gain a holdout.
    let half_rewired = mean(&scratch, "adopters", &[("rewiring", "0.5")]);
    assert!((20.0..53.0).contains(&half_rewired), "{half_rewired}");
}

#[test]
fn under_the_logit_rule_a_node_adopts_with_the_fitted_probability() {
    let grid = "
        agent_shares = 0.0
        seeding = 'degree'
        seed_share = 0.001
        rule = ['threshold', 'logit']
    ";
    let scratch = exact_study(&[1.25], &[1.25], &star(501), grid);

    scratch.run("simulate study.toml").ok();

    // With its one neighbour adopted, a leaf's product falls 1 short of none in utility.
    let probability = 1.0 / (1.0 + 1f64.exp());
    let share_of_leaves = |rule| (mean(&scratch, "adopters", &[("rule", rule)]) - 1.0) / 500.0;
    assert_eq!(share_of_leaves("threshold"), 0.0);
    assert_near(share_of_leaves("logit"), probability, 0.01);
}

#[test]
fn blocks_seat_respondents_among_their_like() {
    let grid = "
        agent_shares = 0.0
        seeding = 'low-threshold'
        seed_share = 0.35

        [personas]
        file = 'traits.csv'
    ";
    let networks = "
        { name = 'apart', generator = 'blocks', nodes = 2000, column = 'town', homophily = 1.0 },
        { name = 'mixed', generator = 'blocks', nodes = 2000, column = 'town', homophily = 0.0 },
    ";
    let scratch = exact_study(&[0.6, NEVER], &[0.6, NEVER], &[], grid);
    scratch.edit("study.toml", "'ties.csv'", networks);
    scratch.write("traits.csv", "id,town\n1,east\n2,north\n");

    scratch.run("simulate study.toml").ok();

    // Seven in ten easterners are seeded, which moves the rest only if they have few other
    // neighbours.
    let apart = mean(&scratch, "adopters", &[("network", "apart")]) / 2_000.0;
    let mixed = mean(&scratch, "adopters", &[("network", "mixed")]) / 2_000.0;
    assert!(apart > 0.47, "{apart}");
    assert!(mixed < 0.4, "{mixed}");
}
