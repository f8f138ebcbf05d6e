//! Fits that failed their own checks get no verdict, and figures that a misfit touches get a mark.

use serde_json::json;

use super::shown::Shown;
use crate::providers::lab::Lab;
use crate::providers::protocol::Call;
use crate::support::{
    Scratch, assert_contains, assert_lacks, assert_starts_with, population, study, warnings,
};

const DIFFUSION: &str = "
    [diffusion]
    baseline = 'people'
    networks = [{ generator = 'clustered', nodes = 60, count = 2 }]
    agent_shares = [0, 0.3]
    seed_share = 0.1
    replicates = 6
";

const NO_CONCLUSION: &str =
    "No conclusion can be drawn about bot: its fit did not predict the answers (poor-fit).";

/// A study whose population `bot` is a server that answers at random, followed by `tables`.
fn random_answers(tables: &str) -> Lab {
    let lab = Lab::new("openai-compatible", 30, tables);
    lab.server.behave(Call::play_along);
    lab
}

#[track_caller]
fn assert_no_verdict_on_the_spread(shown: &Shown) {
    for verdict in ["amplifies", "dampens", "no clear difference", "multiplies"] {
        shown.assert_neither_says(verdict);
    }
}

#[test]
fn a_server_that_answers_at_random_gets_no_verdict_anywhere() {
    let stages = "
        [audit]
        populations = ['bot']
        arms = ['count']

        [society]
        population = 'bot'
        network = { generator = 'clustered', nodes = 20 }
        seed_share = 0.2
        rounds = 2
    ";
    let lab = random_answers(&(population("people", "mock/people") + DIFFUSION + stages));

    let shown = Shown::by_run(&lab.scratch);

    assert_eq!(shown.headline(), NO_CONCLUSION);
    assert_contains(&shown.terminal, &format!("cascades) {NO_CONCLUSION}"));
    assert_no_verdict_on_the_spread(&shown);
    assert_lacks(&shown.section("finding"), "% for bot");
    assert_contains(&shown.section("finding"), "to move people");
    assert_contains(&shown.terminal, "bot model 30 ‡ 0.");
    shown.assert_both_say("‡ This rests on a fit that failed its own checks (bot)");

    shown.assert_both_say("conclusion can be drawn about the threshold forecast: the fit of bot");
    for verdict in ["forecast held", "forecast failed", "threshold held"] {
        shown.assert_neither_says(verdict);
    }
    let society = lab.scratch.json("out/society/society.json");
    assert_eq!(society["arms"][0].get("forecast_held"), Some(&json!(null)));

    let audit = lab.scratch.json("out/audit.json");
    let verdict = &audit["arms"][1]["verdict"];
    assert_eq!(audit["with_sampling"], true);
    assert_eq!(verdict["status"], "not tested");
    assert_contains(verdict["reason"].as_str().unwrap(), "poor-fit");
}

#[test]
fn sound_agents_keep_their_verdict_unless_the_baseline_failed() {
    let mocks = population("people", "mock/people") + &population("eager", "mock/eager");
    let lab = random_answers(&(mocks + DIFFUSION));

    let shown = Shown::by_run(&lab.scratch);

    assert_eq!(
        shown.headline(),
        format!("In simulation, eager (mock) amplifies the spread. {NO_CONCLUSION}")
    );

    lab.edit("baseline = 'people'", "baseline = 'bot'");
    let shown = Shown::by_run(&lab.scratch);

    let no_conclusion = "No conclusion can be drawn about the spread: the fit of bot did not \
                         predict the answers (poor-fit).";
    assert_eq!(shown.headline(), no_conclusion);
    assert_contains(&shown.terminal, no_conclusion);
    assert_no_verdict_on_the_spread(&shown);
}

#[test]
fn random_answers_get_neither_a_threshold_nor_a_most_important_attribute_as_their_headline() {
    let lab = random_answers("");
    assert_eq!(Shown::by_run(&lab.scratch).headline(), NO_CONCLUSION);

    lab.edit("social = ", "# social = ");
    let shown = Shown::by_run(&lab.scratch);

    assert_eq!(shown.headline(), NO_CONCLUSION);
    shown.assert_neither_says("matters most");
}

#[test]
fn chains_that_did_not_converge_allow_no_verdict() {
    let tables = population("people", "mock/people")
        + &population("eager", "mock/eager")
        + DIFFUSION
        + "[estimate]\nmax_iterations = 20";
    let scratch = Scratch::with_study(&study(40, &tables));

    let shown = Shown::by_run(&scratch);

    shown.assert_both_say(
        "No conclusion can be drawn about the spread: the fits of people and eager did not \
         converge (not-converged).",
    );
    assert_no_verdict_on_the_spread(&shown);
}

#[test]
fn a_stored_audit_of_a_failed_fit_loses_its_verdicts() {
    let scratch = Scratch::from_fixture("results-1");
    let mut audit = scratch.json("stored/audit.json");
    audit["arms"][1]["verdict"] = json!({"status": "fail", "reason": "It moves the threshold."});
    audit["cards"][0]["principles"][5]["status"] = json!("pass");
    scratch.write("stored/audit.json", audit.to_string());

    let shown = Shown::by(&scratch, "report", "stored");

    assert_starts_with(&shown.headline(), "No conclusion can be drawn");
    shown.assert_neither_says("depends on how it is asked");
    assert_contains(&shown.terminal, "none-position not tested");
    assert_contains(&shown.terminal, "Realism not tested The fit of chat failed");
}

#[test]
fn two_kinds_of_people_put_a_mark_on_shapes_and_on_the_spread_but_not_on_the_mean() {
    let two_kinds = "
        threshold = { mean = 0.1, sd = 0.02 }

        [[effects]]
        column = 'gender'
        values = ['female']
        threshold = 0.8
    ";
    let tables = population("people", "mock/people") + &population("mixed", "mock/mixed");
    let scratch = Scratch::with_study(&study(150, &(tables + DIFFUSION)));
    scratch.write("mocks/mixed.toml", two_kinds);

    let shown = Shown::by_run(&scratch);

    let summary = scratch.json("out/summary.json");
    assert!(warnings(&summary, "mixed").contains(&"heterogeneity-misfit"));
    let note = "† This is in doubt. It depends on how thresholds are distributed, and the \
                respondents of mixed differ";
    shown.assert_both_say(note);
    assert!(shown.headline().ends_with("the spread.†"));
    assert_contains(&shown.terminal, "among people mixed † ");
    assert_contains(&shown.terminal, "mixed mock 150 0.");

    // The histogram, the sd and the three shares have the mark, and two notes explain it.
    let thresholds = shown.section("thresholds");
    assert_eq!(thresholds.matches(note).count(), 2);
    assert_eq!(thresholds.matches('†').count(), 7);
    assert_contains(&thresholds, "† mixed (mock)");
    for name in ["thresholds", "finding", "adoption", "rounds", "cascade"] {
        let saved = scratch.read(&format!("out/figures/{name}.svg"));
        assert_contains(&saved, "† This is in doubt.");
    }
}
