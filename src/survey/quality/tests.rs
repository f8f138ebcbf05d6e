use super::{Check, ERROR_RATE, Status};
use crate::support::stats::binomial_tail;
use crate::testing::Trial;

fn checks(personas: usize, extra: &str, dials: &str) -> Vec<Check> {
    Trial::new(personas, extra, dials, "reasks = 0")
        .session(|session| Ok(session.collect(true)?.remove(0).checks))
}

fn with_status(checks: &[Check], status: Status) -> Vec<&str> {
    checks
        .iter()
        .filter(|own| own.verdict.status == status)
        .map(|own| &*own.name)
        .collect()
}

#[test]
fn each_planted_fault_is_flagged_by_its_own_check() {
    for (dials, expected) in [
        ("position_bias = 1.0", "position-bias"),
        (
            "threshold.mean = 0.5\nsocial.mean = 6\ntaste.mean = 0.6",
            "personas-matter",
        ),
        ("straight_liners = 0.03", "straight-lining"),
        (
            "refusals = 0.02\n[[effects]]\ncolumn = 'gender'\nvalues = ['male']\nrefusals = 0.1",
            "gaps-by-subgroup",
        ),
        ("refusals = 0.1", ""),
    ] {
        let found = checks(250, "", dials);
        assert_eq!(
            with_status(&found, Status::Fail).join(" "),
            expected,
            "{found:#?}"
        );
    }
    let in_fixed_order = checks(250, "order = 'fixed'", "position_bias = 1.0");
    assert_eq!(
        with_status(&in_fixed_order, Status::Fail),
        ["position-bias"]
    );
}

#[test]
fn gaps_that_follow_a_level_are_flagged_and_the_level_is_named() {
    let mut trial = Trial::new(
        150,
        "",
        "refusals = 0.05\n[[effects]]\nprompt = 'blue'\nrefusals = 0.2",
        "reasks = 0",
    );
    // With three alternatives, every balanced task shows all three colours.
    let text = trial
        .study
        .file
        .text
        .replace("alternatives = 3", "alternatives = 2");
    trial.study = crate::Study::parse(&text, &trial.study.file.path).unwrap();
    let found = trial.session(|session| Ok(session.collect(true)?.remove(0).checks));
    assert_eq!(with_status(&found, Status::Fail), ["gaps-by-level"]);
    assert!(
        found[4].verdict.reason.contains("colour blue"),
        "{found:#?}"
    );
}

#[test]
fn personas_who_differ_only_in_their_threshold_are_not_flagged() {
    for seed in 0..10 {
        let found = checks(
            48,
            &format!("seed = {seed}"),
            "social.mean = 6\ntaste.mean = 0.6",
        );
        assert!(
            !with_status(&found, Status::Fail).contains(&"personas-matter"),
            "{found:#?}"
        );
    }
}

#[test]
fn too_little_data_is_not_tested_and_never_a_pass() {
    let found = checks(3, "", "");
    assert_eq!(
        with_status(&found, Status::NotTested).len(),
        found.len(),
        "{found:#?}"
    );
}

#[test]
fn a_glaring_bias_is_flagged_on_little_data() {
    assert!(
        with_status(&checks(3, "", "position_bias = 50"), Status::Fail).contains(&"position-bias")
    );
}

/// Clean mocks, with gaps that depend on nothing, half of them in a fixed order.
fn assert_error_rates(trials: usize) {
    let trial = |seed: usize| {
        checks(
            80,
            &format!(
                "seed = {seed}\norder = '{}'",
                ["shuffled", "fixed"][seed % 2]
            ),
            &format!("seed = {seed}\nrefusals = 0.1"),
        )
    };
    let all: Vec<Vec<Check>> = (0..trials).map(trial).collect();
    for (place, check) in all[0].iter().enumerate() {
        let count = |status| {
            all.iter()
                .filter(|own| own[place].verdict.status == status)
                .count()
        };
        println!(
            "{}: flagged {} and passed {} of {trials}",
            check.name,
            count(Status::Fail),
            count(Status::Pass)
        );
        assert!(
            binomial_tail(count(Status::Fail), trials, ERROR_RATE) > 0.05 / all[0].len() as f64,
            "{}",
            check.name
        );
        assert!(count(Status::Pass) * 10 >= trials * 8, "{}", check.name);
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
