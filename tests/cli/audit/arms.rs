//! Arms: the same personas, asked again with one thing changed.

use super::{MEMORY, NO_FAULT, PROFILE, arms_with, card, mock_study, run_audit};
use crate::llama::Llama;
use crate::providers::lab::Lab;
use crate::support::{Scratch, assert_contains, assert_near, number, population, study, warnings};

/// The dials of a mock whose threshold rises when the prompt holds `cue`.
fn swayed_by(cue: &str) -> String {
    format!(
        "
        [[effects]]
        prompt = '{cue}'
        threshold = 0.25
        "
    )
}

#[test]
fn every_arm_notices_the_fault_that_it_is_for() {
    let swayed_by_persona = "
        [[effects]]
        column = 'gender'
        values = ['male', 'female']
        threshold = 0.25
    ";
    for (arm, dials) in [
        ("paraphrase", swayed_by("What would you go for?")),
        ("attribute-order", swayed_by("A: riders")),
        ("none-position", "position_bias = 3".to_owned()),
        ("no-persona", swayed_by_persona.to_owned()),
        ("no-memory", "drift = 0.05".to_owned()),
        ("temperature", "temperature_effect = 0.4".to_owned()),
        ("count", swayed_by(" of 100")),
        ("disclosure", swayed_by("set by chance")),
        ("messages", swayed_by("I am in")),
    ] {
        let scratch = mock_study(60, &format!("[audit]\narms = ['{arm}']"), &dials);

        let audit = run_audit(&scratch);

        assert_eq!(arms_with(&audit, "fail"), [arm], "{}", audit["arms"]);
    }

    let settings = "
        [audit]
        arms = ['labels']
        custom = [{ name = 'sale', scenario = 'A sale is on.' }]
    ";
    let dials = format!("label_bias = 1\n{}", swayed_by("sale"));

    let audit = run_audit(&mock_study(60, settings, &dials));

    let unchanged = &audit["arms"][0];
    let labels = &audit["arms"][1];
    let sale = &audit["arms"][2];
    assert_eq!(labels["checks"][0]["status"], "fail");
    assert!(arms_with(&audit, "fail").contains(&"sale"));
    assert!(number(sale, "/amplification/mean") < number(unchanged, "/amplification/mean"));
}

#[test]
fn too_few_personas_and_arms_that_change_nothing_are_not_tested() {
    let settings = "
        [estimate]
        max_iterations = 200
    ";
    let audit = run_audit(&mock_study(4, settings, NO_FAULT));

    assert_eq!(arms_with(&audit, "not tested").len(), 11);
    let reason = audit["arms"][1]["verdict"]["reason"].as_str().unwrap();
    assert_contains(reason, "needs 10 respondents");
    assert_eq!(card(&audit)[PROFILE], "not tested");

    let settings = "
        [audit]
        arms = ['no-memory']
    ";
    let forgetful = mock_study(30, settings, NO_FAULT);
    forgetful.edit("study.toml", "tasks = 12", "tasks = 12\nmemory = 'none'");
    let audit = run_audit(&forgetful);

    assert_eq!(arms_with(&audit, "not tested"), ["no-memory"]);
    assert_eq!(card(&audit)[MEMORY], "fail");
}

#[test]
fn an_arm_that_many_refuse_is_not_tested() {
    let settings = "
        reasks = 0

        [audit]
        arms = ['count']
    ";
    let dials = "
        [[effects]]
        prompt = ' of 100'
        refusals = 0.5
    ";

    let audit = run_audit(&mock_study(60, settings, dials));

    assert_eq!(arms_with(&audit, "not tested"), ["count"]);
    assert_near(number(&audit, "/arms/1/gap_share"), 0.5, 0.1);
}

#[test]
fn an_arm_whose_own_fit_fails_gets_no_verdict() {
    let lab = Lab::new("openai-compatible", 30, "[audit]\narms = ['count']");
    // The server follows a large share of riders, and guesses if it sees none written as such.
    lab.server.behave(|call| {
        let mut options = call.prompt().lines();
        match options.find(|line| line.ends_with("80%") || line.ends_with("100%")) {
            Some(option) => call.say(&option[..1]),
            None => call.answer(),
        }
    });

    let audit = run_audit(&lab.scratch);

    let verdict = &audit["arms"][1]["verdict"];
    assert_eq!(verdict["status"], "not tested");
    let reason = verdict["reason"].as_str().unwrap();
    assert_contains(reason, "The fit of this arm did not predict the answers");

    let stdout = lab.scratch.run("audit study.toml").ok();
    let row = stdout.lines().find(|line| line.starts_with("count "));
    assert_eq!(row.unwrap().matches('‡').count(), 4, "{stdout}");
    assert_contains(&stdout, "checks (count)");
}

#[test]
#[ignore = "long"]
fn long_clean_mocks_have_an_arm_flagged_no_more_often_than_stated() {
    let mut flagged = 0;
    for seed in 0..40 {
        // A mock's answers depend on its name, and docs/audits.md quotes this one's count.
        let scratch = Scratch::with_study(&study(60, &population("own", "mock/own")));
        scratch.write("mocks/own.toml", format!("seed = {seed}"));
        let seeded = format!("tasks = 12\nseed = {seed}");
        scratch.edit("study.toml", "tasks = 12", &seeded);

        let audit = run_audit(&scratch);

        if !arms_with(&audit, "fail").is_empty() {
            flagged += 1;
        }
    }

    println!("audits with an arm flagged: {flagged} of 40");
    // At the stated 5%, six or more would happen 1.4% of the time.
    assert!(flagged <= 5);
}

#[test]
#[ignore = "needs GROUNDSWELL_LLAMA"]
fn llama_has_its_position_bias_flagged() {
    let llama = Llama::start();
    let settings = "
        answer_format = 'json'

        [estimate]
        max_iterations = 200
    ";
    let tables = llama.population("small", "openai-compatible") + settings;
    let scratch = Scratch::with_study(&study(5, &tables));
    scratch.edit("study.toml", "tasks = 12", "tasks = 6\nmemory = 'none'");

    println!("{}", scratch.run("run study.toml").ok());

    let summary = scratch.json("out/summary.json");
    assert!(warnings(&summary, "small").contains(&"position-bias"));
}
