use super::{Check, ERROR_RATE, Status};
use crate::Study;
use crate::support::stats::binomial_tail;
use crate::testing::Trial;

/// Without re-asks, every refusal of a mock is a gap.
const NO_REASKS: &str = "reasks = 0";

/// Surveys a mock with these `dials`. The `experiment` lines go in that table of the study.
fn check_mock(personas: usize, experiment: &str, dials: &str) -> Vec<Check> {
    Trial::new(personas, experiment, dials, NO_REASKS).checks()
}

/// Returns the names of the checks that have `status`.
fn with_status(checks: &[Check], status: Status) -> Vec<&str> {
    checks
        .iter()
        .filter(|check| check.verdict.status == status)
        .map(|check| check.name.as_str())
        .collect()
}

#[track_caller]
fn assert_failures(checks: &[Check], expected: &[&str]) {
    assert_eq!(with_status(checks, Status::Fail), expected, "{checks:#?}");
}

#[test]
fn each_planted_fault_is_flagged_by_its_own_check() {
    let identical_personas = "threshold.mean = 0.5\nsocial.mean = 6\ntaste.mean = 0.6";
    let men_refuse = "
        refusals = 0.02
        [[effects]]
        column = 'gender'
        values = ['male']
        refusals = 0.1
    ";
    let faults = [
        ("position_bias = 1.0", "position-bias"),
        (identical_personas, "personas-matter"),
        ("straight_liners = 0.03", "straight-lining"),
        (men_refuse, "gaps-by-subgroup"),
    ];
    for (dials, check) in faults {
        assert_failures(&check_mock(250, "", dials), &[check]);
    }
}

#[test]
fn gaps_that_follow_nothing_are_not_flagged() {
    assert_failures(&check_mock(250, "", "refusals = 0.1"), &[]);
}

#[test]
fn a_position_bias_is_flagged_in_a_fixed_order_too() {
    let checks = check_mock(250, "order = 'fixed'", "position_bias = 1.0");
    assert_failures(&checks, &["position-bias"]);
}

#[test]
fn gaps_that_follow_a_level_are_flagged_and_the_level_is_named() {
    let dials = "refusals = 0.05\n[[effects]]\nprompt = 'blue'\nrefusals = 0.2";
    let mut trial = Trial::new(150, "", dials, NO_REASKS);

    // With three alternatives, every balanced task shows all three colours.
    let file = &trial.study.file;
    let text = file.text.replace("alternatives = 3", "alternatives = 2");
    trial.study = Study::parse(&text, &file.path).unwrap();

    let checks = trial.checks();
    assert_failures(&checks, &["gaps-by-level"]);
    let by_level = &checks[4].verdict;
    assert!(by_level.reason.contains("colour blue"), "{checks:#?}");
}

#[test]
fn personas_who_differ_only_in_their_threshold_are_not_flagged() {
    let dials = "social.mean = 6\ntaste.mean = 0.6";
    for seed in 0..10 {
        let checks = check_mock(48, &format!("seed = {seed}"), dials);
        let failures = with_status(&checks, Status::Fail);
        assert!(!failures.contains(&"personas-matter"), "{checks:#?}");
    }
}

#[test]
fn too_little_data_is_not_tested_and_never_a_pass() {
    for check in check_mock(3, "", "") {
        assert_eq!(check.verdict.status, Status::NotTested, "{check:#?}");
    }
}

#[test]
fn a_glaring_bias_is_flagged_on_little_data() {
    let checks = check_mock(3, "", "position_bias = 50");
    assert!(with_status(&checks, Status::Fail).contains(&"position-bias"));
}

/// Checks clean mocks, whose gaps depend on nothing. Half of them are asked in a fixed order.
fn assert_error_rates(trials: usize) {
    let mut results = Vec::new();
    for seed in 0..trials {
        let order = if seed % 2 == 0 { "shuffled" } else { "fixed" };
        let experiment = format!("seed = {seed}\norder = '{order}'");
        let dials = format!("seed = {seed}\nrefusals = 0.1");
        results.push(check_mock(80, &experiment, &dials));
    }

    let significance = 0.05 / results[0].len() as f64;
    for (index, Check { name, .. }) in results[0].iter().enumerate() {
        let mut flagged = 0;
        let mut passed = 0;
        for checks in &results {
            match checks[index].verdict.status {
                Status::Fail => flagged += 1,
                Status::Pass => passed += 1,
                Status::NotTested => {}
            }
        }

        println!("{name}: flagged {flagged} and passed {passed} of {trials}");
        let p = binomial_tail(flagged, trials, ERROR_RATE);
        assert!(p > significance, "{name} is flagged too often");
        assert!(passed * 10 >= trials * 8, "{name} passes too seldom");
    }
}

#[test]
fn clean_answers_are_seldom_flagged() {
    assert_error_rates(20);
}

#[test]
#[ignore = "long"]
fn long_clean_answers_are_flagged_no_more_often_than_stated() {
    assert_error_rates(600);
}
