//! Subgroups whose difference departs from the whole.

use super::{KnownThreshold, THREE_MOCKS, compare, estimate_with_effect, import, words};
use crate::support::{
    EXPERIMENT, Scratch, assert_contains, assert_starts_with, figure, number, study,
};

#[test]
fn a_shift_in_one_subgroup_comes_first_also_when_traits_are_joined_from_a_file() {
    let effect = "
        column = 'age'
        values = ['45-54']
        threshold = 0.35
    ";
    let scratch = estimate_with_effect(&study(250, THREE_MOCKS), effect);

    let comparison = compare(&scratch, "out:new out:old");

    let subgroups = comparison["subgroups"].as_array().unwrap();
    assert_eq!(subgroups[0]["name"], "age: 45-54");
    assert_eq!(subgroups[0]["small"], false);
    assert!(
        number(&subgroups[0], "/mean_threshold/difference/low")
            > number(&comparison, "/mean_threshold_difference/high")
    );
    assert!(subgroups.iter().any(|group| group["small"] == true));
    assert_eq!(subgroups[0]["stands_out"], true);
    assert_contains(words(&comparison, "/subgroup_sentence"), "“age: 45-54”");

    let afresh = compare(&scratch, "out:again out:old");
    assert_starts_with(
        words(&afresh, "/subgroup_sentence"),
        "No subgroup stands out",
    );

    let imported = "
        [[populations]]
        name = 'new'
        choices = 'out/populations/new/choices.csv'

        [[populations]]
        name = 'old'
        choices = 'out/populations/old/choices.csv'
        demographics = 'people.csv'
    ";
    let people = include_str!("../../../personas/synthetic-us-adults.csv");
    scratch.write("people.csv", people);
    scratch.write("read.toml", format!("{EXPERIMENT}{imported}"));
    scratch.run("estimate read.toml --out read").ok();

    let comparison = compare(&scratch, "read:new read:old");
    assert_eq!(comparison["subgroups"][0]["name"], "age: 45-54");
}

/// A number from 0 to 1 that depends on `name` alone.
fn scrambled(name: &str) -> f64 {
    let hash = blake3::hash(name.as_bytes());
    let [first, second, ..] = *hash.as_bytes();
    f64::from(u16::from_le_bytes([first, second])) / 65_536.0
}

/// Imports 150 people twice, with 30 subgroups that mean nothing and a difference of 0.1. The
/// difference is larger by `effect` in one more subgroup, `planted: yes`.
fn import_with_idle_traits(trial: usize, effect: f64) -> Scratch {
    let mut traits = "id,planted,t0,t1,t2,t3,t4\n".to_owned();
    let mut sides = [Vec::new(), Vec::new()];
    for id in 0..150 {
        let is_planted = id < 20;
        traits += &format!("{id},{}", if is_planted { "yes" } else { "no" });
        for column in 0..5 {
            // Squaring makes some groups large and others tiny.
            let value = 6.0 * scrambled(&format!("{trial} {id} {column}")).powi(2);
            traits += &format!(",v{}", value as usize);
        }
        traits += "\n";

        let shift = if is_planted { 0.1 + effect } else { 0.1 };
        for (side, lowest) in [0.1 + shift, 0.1].into_iter().enumerate() {
            sides[side].push(KnownThreshold {
                id: id.to_string(),
                threshold: lowest + 0.4 * scrambled(&format!("{trial} {id} side {side}")),
            });
        }
    }

    let scratch = Scratch::new();
    scratch.write("traits.csv", traits);
    import(
        &scratch,
        [&sides[0], &sides[1]],
        ["demographics = 'traits.csv'"; 2],
    );
    scratch
}

#[test]
fn subgroups_that_mean_nothing_seldom_stand_out() {
    let mut with_a_finding = 0;
    for trial in 0..20 {
        let comparison = compare(&import_with_idle_traits(trial, 0.0), "out:a out:b");
        let subgroups = comparison["subgroups"].as_array().unwrap();
        assert!(subgroups.len() > 25);
        if subgroups.iter().any(|group| group["stands_out"] == true) {
            with_a_finding += 1;
        }
    }

    // With 30 separate 90% intervals, most trials would have one.
    println!("trials with a false finding: {with_a_finding} of 20");
    assert!(with_a_finding <= 4);
}

#[test]
fn the_report_draws_departures_and_says_whether_any_stands_out() {
    let planted = import_with_idle_traits(0, 0.25);
    planted.run("report study.toml").ok();
    assert_contains(&planted.read("out/report.html"), "“planted: yes”");

    // The 20 depart by the effect less its share of the overall mean. `a` is the baseline.
    let rows = planted.rows("out/figures/subgroups.csv");
    let row = rows
        .iter()
        .find(|row| row["subgroup"] == "planted: yes")
        .unwrap();
    assert!(figure(row, "departure_low") < -0.25 * 130.0 / 150.0);
    assert!((-0.25 * 130.0 / 150.0..0.0).contains(&figure(row, "departure_high")));

    let idle = import_with_idle_traits(0, 0.0);
    idle.run("report study.toml").ok();
    assert_contains(&idle.read("out/report.html"), "No subgroup stands out");
}
