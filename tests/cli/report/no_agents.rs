//! Sweeps that have no agents to set against the baseline.

use super::shown::Shown;
use crate::support::{
    Row, Scratch, assert_contains, assert_lacks, assert_near, figure, number, population, study,
};

const DIFFUSION: &str = "
    [diffusion]
    networks = [{ generator = 'clustered', nodes = 70, count = 2 }]
    seeding = ['random', 'degree']
    seed_share = [0.1, 0.2]
    replicates = 6
";

/// A row of `amplification.csv` as a table shows its adoption.
fn adoption_in_table(row: &Row) -> String {
    let [mean, low, high] =
        ["adoption", "adoption_low", "adoption_high"].map(|column| 100.0 * figure(row, column));
    format!("{mean:.1}% ({low:.1} to {high:.1})")
}

#[test]
fn with_no_share_of_agents_the_spread_among_people_is_shown() {
    let people = population("people", "mock/people");
    for populations in [people.clone() + &population("eager", "mock/eager"), people] {
        let tables = populations + DIFFUSION + "agent_shares = [0]";
        let scratch = Scratch::with_study(&study(30, &tables));

        let shown = Shown::by_run(&scratch);

        let cells = scratch.rows("out/amplification.csv");
        let adoption = adoption_in_table(&cells[0]);
        assert_contains(&shown.terminal, "Simulated spread among people alone");
        assert_contains(&shown.terminal, &format!("random seeding: {adoption}"));
        let whole = 100.0 * figure(&cells[0], "adoption");
        let sentence = format!("Among people (mock) alone, {whole:.0}% (90% interval");
        assert_contains(&shown.section("finding"), &sentence);

        assert_contains(&shown.terminal, "raise `replicates` from 6 to 20");

        let summary = scratch.json("out/summary.json");
        let stored = "/populations/people/simulated_spread/adoption/mean";
        assert_near(100.0 * number(&summary, stored), whole, 1e-3);
        assert_eq!(summary["spread_with_sampling"], true);

        let section = shown.section("spread");
        for cell in &cells {
            assert_contains(&section, &adoption_in_table(cell));
        }
        assert_contains(&section, "red/small");
        assert_lacks(&section, "share of agents");
        assert_lacks(&section, "eager");

        let drawn = scratch.rows("out/figures/adoption.csv");
        assert_eq!(drawn.len(), 2);
        assert_eq!(drawn[1]["population"], "people");
        let by_degree = figure(&cells[1], "adoption");
        assert_near(figure(&drawn[1], "adoption"), by_degree, 1e-6);
        let rounds = scratch.rows("out/figures/rounds.csv");
        assert_near(figure(&rounds[0], "adoption"), 0.1, 1e-3);
        assert_near(figure(rounds.last().unwrap(), "adoption"), by_degree, 0.01);
    }
}

#[test]
fn a_lone_population_has_its_own_spread_shown_and_no_amplification_claimed() {
    let tables = population("people", "mock/people") + DIFFUSION;
    let scratch = Scratch::with_study(&study(30, &tables));

    let shown = Shown::by_run(&scratch);

    assert_contains(&shown.terminal, "Simulated adoption, with random seeding:");
    assert_lacks(&shown.terminal, "amplification");
    assert_contains(&shown.section("finding"), "Among people (mock) alone");
    assert_lacks(&shown.section("finding"), "amplif");
}
