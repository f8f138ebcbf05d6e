//! Evidence from outside the study: people's choices, and adoption that was observed on a network.

use serde_json::Value;

use super::{NO_FAULT, REALISM, card, mock_study, run_audit};
use crate::support::{Scratch, assert_near, number, population, real_data, study};

/// Writes `first/populations/bot/choices.csv`, which stands in for the choices of people.
fn elicit_stand_ins(scratch: &Scratch, personas: usize, settings: &str) {
    let tables = population("bot", "mock/bot") + settings;
    scratch.write("first.toml", study(personas, &tables));
    scratch.run("elicit first.toml --out first").ok();
}

/// A number below `limit` that looks random, and is always the same for the same seed.
fn random_below(limit: usize, seed: &[u8]) -> usize {
    usize::from(blake3::hash(seed).as_bytes()[0]) % limit
}

/// Checks that both tests of an observed adoption have this status.
#[track_caller]
fn assert_both_tests(observed: &Value, status: &str) {
    for test in ["network_predicts", "thresholds_beat_chance"] {
        assert_eq!(observed[test]["status"], status, "{test} in {observed}");
    }
}

#[test]
fn one_person_is_too_few_to_check_a_model_against() {
    let settings = "
        [[populations]]
        name = 'human'
        choices = 'first/populations/bot/choices.csv'

        [estimate]
        max_iterations = 200

        [audit]
        arms = []
    ";
    let scratch = mock_study(30, settings, NO_FAULT);
    elicit_stand_ins(&scratch, 1, "");

    let audit = run_audit(&scratch);

    assert_eq!(card(&audit)[REALISM], "not tested");
    assert_eq!(audit["scorecard"][1]["evidence"][0], Value::Null);
}

#[test]
fn ties_get_no_credit_for_one_community_adopting_before_another() {
    const VILLAGE_SIZE: usize = 60;
    let settings = "
        [audit]
        arms = []

        [[audit.observed]]
        network = 'ties.csv'
        adoption = 'times.csv'
    ";
    let scratch = mock_study(10, settings, NO_FAULT);

    // Villages adopt one after another, and within a village the order is left to chance.
    let mut ties = String::from("village,source,target\n");
    let mut times = String::from("village,id,time\n");
    for node in 0..10 * VILLAGE_SIZE {
        let village = node / VILLAGE_SIZE;
        for step in 1..=3 {
            let neighbour = village * VILLAGE_SIZE + (node + step) % VILLAGE_SIZE;
            ties += &format!("{village},{node},{neighbour}\n");
        }

        let [low, high] = (node as u16).to_le_bytes();
        let delay = random_below(4, &[low, high, 0]) + random_below(4, &[low, high, 1]);
        times += &format!("{village},{node},{}\n", village + delay);
    }
    scratch.write("ties.csv", ties);
    scratch.write("times.csv", times);

    let audit = run_audit(&scratch);

    let observed = &audit["observed"][0];
    assert_eq!(observed["network_predicts"]["status"], "fail", "{observed}");
    assert_near(number(observed, "/network_gain/mean"), 0.0, 0.01);
}

/// Writes a ring, and three ways in which its nodes might adopt: in waves, by chance, and too few
/// of them to tell.
fn write_adoption_on_a_ring(scratch: &Scratch) {
    const NODES: usize = 200;
    let mut ring = String::from("source,target\n");
    let mut wave = String::from("id,time\n");
    let mut chance = String::from("id,time\n");
    let mut few = String::from("id,time\n");
    for node in 0..NODES {
        ring += &format!("{node},{}\n", (node + 1) % NODES);
        wave += &format!("{node},{}\n", (node % 20).abs_diff(10));
        chance += &format!("{node},{}\n", random_below(11, &[node as u8]));
        if node < 5 {
            few += &format!("{node},{node}\n");
        } else {
            few += &format!("{node},\n");
        }
    }

    scratch.write("ring.csv", ring);
    scratch.write("wave.csv", wave);
    scratch.write("chance.csv", chance);
    scratch.write("few.csv", few);
}

#[test]
fn outside_data_fills_the_scorecard_and_a_wave_is_told_from_chance() {
    let settings = "
        [[populations]]
        name = 'people'
        evidence = 'human'
        choices = 'first/populations/bot/choices.csv'

        [diffusion]
        networks = [{ generator = 'random', nodes = 50 }]
        replicates = 2

        [audit]
        arms = []
        observed_spillover = 1.5
        observed = [
          { name = 'wave', network = 'ring.csv', adoption = 'wave.csv' },
          { name = 'chance', network = 'ring.csv', adoption = 'chance.csv' },
          { name = 'few', network = 'ring.csv', adoption = 'few.csv' },
        ]
    ";
    let scratch = mock_study(40, settings, NO_FAULT);
    // Another setting makes the mock answer afresh.
    elicit_stand_ins(&scratch, 40, "max_tokens = 5");
    write_adoption_on_a_ring(&scratch);

    let audit = run_audit(&scratch);

    assert_both_tests(&audit["observed"][0], "pass");
    assert_both_tests(&audit["observed"][1], "fail");
    assert_both_tests(&audit["observed"][2], "not tested");
    for level in audit["scorecard"].as_array().unwrap() {
        assert!(level["evidence"][0].is_string(), "{level}");
    }
    assert_eq!(card(&audit)[REALISM], "pass");
}

/// The table of a real adoption study, in which the time `never` marks those who did not adopt.
fn observed_table(name: &str, never: usize) -> String {
    let stem = real_data().join("data/networks/observed").join(name);
    let stem = stem.display();
    format!(
        "
        [[audit.observed]]
        network = '{stem}_edges.csv'
        adoption = '{stem}_nodes.csv'
        directed = true
        reverse = true
        never = {never}
        "
    )
}

#[test]
#[ignore = "needs GROUNDSWELL_DATA"]
fn real_doctors_and_farmers_are_scored_as_they_are() {
    let mut settings = String::from("[audit]\narms = []\n");
    settings += &observed_table("medical_innovation", 18);
    settings += &observed_table("brazil_farmers", 20);

    let audit = run_audit(&mock_study(20, &settings, NO_FAULT));

    let doctors = &audit["observed"][0];
    assert_eq!(doctors["people"], 125);
    assert_eq!(doctors["adopters"], 109);
    assert_both_tests(doctors, "fail");

    let farmers = &audit["observed"][1];
    assert_eq!(farmers["people"], 692);
    assert_eq!(farmers["adopters"], 540);
    assert_both_tests(farmers, "pass");
}
