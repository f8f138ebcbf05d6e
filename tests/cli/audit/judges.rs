//! Judges: models that read a study's prompts and give their opinion of them.

use super::{MINIMAL_CONTROL, NO_FAULT, UNAWARENESS, card, mock_study, run_audit};
use crate::support::assert_contains;

#[test]
fn judges_vote_on_steering_and_on_a_hypothesis_that_shows() {
    let settings = "
        [[judges]]
        name = 'one'
        model = 'mock/people'

        [[judges]]
        name = 'two'
        model = 'mock/bot'

        [audit]
        arms = []
    ";
    for (scenario, minimal_control, unawareness) in [
        ("Pick one.", "pass", "pass"),
        ("You should do as your friends do.", "fail", "pass"),
        ("This is a study of peer pressure.", "pass", "fail"),
    ] {
        let scratch = mock_study(20, settings, NO_FAULT);
        scratch.edit("study.toml", "You are choosing a bicycle.", scenario);

        let audit = run_audit(&scratch);

        assert_eq!(card(&audit)[MINIMAL_CONTROL], minimal_control, "{scenario}");
        assert_eq!(card(&audit)[UNAWARENESS], unawareness, "{scenario}");
        let probes = audit["probes"].as_array().unwrap();
        assert_eq!(probes.len(), 8, "two guesses, two searches and four grades");
        let report = scratch.read("out/report.html");
        assert_contains(&report, "model-labelled");
        assert_contains(&report, "does the guess of two");
    }
}

#[test]
fn a_judge_has_a_budget_of_its_own_beside_a_population_on_the_same_model() {
    let settings = "
        price = { input = 1, output = 1 }

        [[judges]]
        name = 'judge'
        model = 'mock/bot'
        budget_usd = 0.01
        price = { input = 1, output = 1 }

        [audit]
        arms = []
    ";

    let audit = run_audit(&mock_study(20, settings, NO_FAULT));

    assert_eq!(card(&audit)[MINIMAL_CONTROL], "pass");
}
