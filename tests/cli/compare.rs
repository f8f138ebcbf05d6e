//! `compare`: did anything change, and does it matter?

use serde_json::Value;

use crate::support::{Scratch, number, population, study};

const MOCK: &str = "threshold = { mean = 0.4, sd = 0.15 }\n";

fn compare(scratch: &Scratch, pair: &str) -> Value {
    serde_json::from_str(&scratch.run(&format!("compare {pair} --json")).ok()).unwrap()
}

/// A mock, the same one asked afresh, and one with the same personas and this `change`.
fn three(text: impl Fn(&str) -> String, change: &str) -> Scratch {
    let afresh = population("again", "mock/old") + "max_tokens = 9\n";
    let scratch = Scratch::with_study(&text(
        &[
            population("old", "mock/old"),
            afresh,
            population("new", "mock/new"),
        ]
        .concat(),
    ));
    scratch.write("mocks/old.toml", MOCK);
    scratch.write("mocks/new.toml", format!("{MOCK}[[effects]]\n{change}"));
    scratch.run("elicit study.toml").ok();
    scratch.run("estimate study.toml").ok();
    scratch
}

#[test]
fn a_shift_is_measured_and_fires_the_alarm_and_fresh_answers_do_not() {
    let scratch = three(|rest| study(120, rest), "threshold = 0.2");
    let shifted = compare(&scratch, "out:new out:old");
    for pointer in ["/mean_threshold_difference/mean", "/wasserstein/mean"] {
        assert!(
            (number(&shifted, pointer) - 0.19).abs() < 0.05,
            "{pointer}: {shifted}"
        );
    }
    assert!(number(&shifted, "/simulated_adoption/ratio/high") < 1.0);
    assert_eq!(number(&shifted, "/agreement/tasks"), 120.0 * 12.0);
    let reversed = compare(&scratch, "out:old out:new");
    assert!(
        (number(&reversed, "/mean_threshold_difference/low")
            + number(&shifted, "/mean_threshold_difference/high"))
        .abs()
            < 1e-9
    );

    let alarm = scratch.run("compare out:old out:new --fail-above 0.1");
    assert!(
        alarm
            .stdout
            .starts_with("It takes less peer adoption to move old than new"),
        "{}",
        alarm.stdout
    );
    alarm.fails(3, &["wholly beyond"]);
    scratch
        .run("compare out:old out:new --fail-above 0.19")
        .ok();
    assert!(
        scratch
            .run("compare out:again out:old --fail-above 0.02")
            .ok()
            .starts_with("There is no clear difference")
    );
    scratch
        .run("compare out:old out:nwe")
        .fails(2, &["no estimates for `nwe`"]);
    scratch
        .run("compare out out:new")
        .fails(2, &["OUT:POPULATION"]);
}

#[test]
fn a_shift_in_one_subgroup_comes_first_also_when_traits_are_joined_from_a_file() {
    let scratch = three(
        |rest| study(250, rest),
        "column = 'age'\nvalues = ['45-54']\nthreshold = 0.35",
    );
    let found = compare(&scratch, "out:new out:old");
    assert_eq!(
        (
            &found["subgroups"][0]["name"],
            &found["subgroups"][0]["small"]
        ),
        (&"age: 45-54".into(), &false.into())
    );
    assert!(
        number(&found, "/subgroups/0/mean_threshold/difference/low")
            > number(&found, "/mean_threshold_difference/high")
    );
    assert!(
        found["subgroups"]
            .as_array()
            .unwrap()
            .iter()
            .any(|group| group["small"] == true)
    );

    scratch.write(
        "people.csv",
        include_str!("../../personas/synthetic-us-adults.csv"),
    );
    let read = |name: &str| {
        format!(
            "[[populations]]\nname = '{name}'\nchoices = 'out/populations/{name}/choices.csv'\n"
        )
    };
    scratch.write(
        "read.toml",
        [
            crate::support::EXPERIMENT,
            &read("new"),
            &read("old"),
            "demographics = 'people.csv'",
        ]
        .concat(),
    );
    scratch.run("estimate read.toml --out read").ok();
    assert_eq!(
        compare(&scratch, "read:new read:old")["subgroups"][0]["name"],
        "age: 45-54"
    );
}

#[test]
fn repeats_give_the_noise_and_other_experiments_are_refused_by_name() {
    let text = study(40, &(population("own", "mock/people") + "repeats = 3"));
    let scratch = Scratch::with_study(&text);
    scratch.run("run study.toml").ok();
    let other = |out: &str, old: &str, new: &str| {
        scratch.write(
            "other.toml",
            text.replace("repeats = 3", "").replace(old, new),
        );
        scratch.run(&format!("run other.toml --out {out}")).ok();
    };
    other("strangers", "tasks = 12", "tasks = 10\nseed = 5");
    let found = compare(&scratch, "out:own strangers:own");
    assert!(
        (0.001..0.2).contains(&number(&found, "/repeat_noise")),
        "{found}"
    );
    assert!(
        number(&found, "/first/agreement_with_itself") > 0.5
            && number(&found, "/first_predicts_second/hit_rate") > 0.5
    );
    assert_eq!(found["different_respondents"], true);
    other("level", "\"blue\"", "\"mauve\"");
    scratch
        .run("compare out:own level:own")
        .fails(2, &["the levels of `colour`", "mauve"]);
    other("wording", "bicycle", "tandem");
    scratch
        .run("compare out:own wording:own")
        .fails(2, &["the scenario", "tandem"]);
}

#[test]
fn imported_partworths_get_intervals_by_resampling() {
    let table =
        |name: &str| format!("[[populations]]\nname = '{name}'\npartworths = '{name}.csv'\n");
    let scratch =
        Scratch::with_study(&[crate::support::EXPERIMENT, &table("a"), &table("b")].concat());
    for name in ["a", "b"] {
        let rows: String = (0..100)
            .map(|row| format!("{name}{row},0,0,0,0,0,100,{row}\n"))
            .collect();
        scratch.write(
            &format!("{name}.csv"),
            format!(
                "id,colour:red,colour:green,colour:blue,size:small,size:large,riders,none\n{rows}"
            ),
        );
    }
    scratch.run("estimate study.toml").ok();
    let found = compare(&scratch, "out:a out:b");
    // Two samples of 100 from a uniform distribution: 1.645 × √(2 / 12 / 100).
    assert!(
        (number(&found, "/mean_threshold_difference/high") - 0.067).abs() < 0.01,
        "{found}"
    );
    assert!(
        number(&found, "/spread/difference/high") > 0.01
            && number(&found, "/wasserstein_noise") > 0.01
    );
}

#[test]
fn two_files_that_number_their_rows_alike_hold_strangers_if_their_traits_differ() {
    let table = |name: &str| {
        format!(
            "[[populations]]\nname = '{name}'\npartworths = 'worths.csv'\ndemographics = '{name}.csv'\n"
        )
    };
    let scratch = Scratch::with_study(
        &[
            crate::support::EXPERIMENT,
            &table("a"),
            &table("b"),
            &table("c"),
        ]
        .concat(),
    );
    let rows = |cells: &str| {
        (1..=40)
            .map(|id| format!("{id},{cells}\n"))
            .collect::<String>()
    };
    let header = "id,colour:red,colour:green,colour:blue,size:small,size:large,riders,none\n";
    scratch.write("worths.csv", header.to_owned() + &rows("0,0,0,0,0,2,1"));
    for (name, country) in [("a", "US"), ("b", "DE"), ("c", "us")] {
        scratch.write(
            &format!("{name}.csv"),
            "id,country\n".to_owned() + &rows(country),
        );
    }
    scratch.run("estimate study.toml").ok();
    assert_eq!(
        compare(&scratch, "out:a out:b")["different_respondents"],
        true
    );
    assert!(
        scratch
            .run("compare out:a out:c")
            .ok()
            .contains("taken to be the same people")
    );
}

#[test]
#[ignore = "long"]
fn long_false_alarms_are_rare_and_a_shift_of_a_tenth_is_caught() {
    let example = include_str!("../../studies/messaging-app.toml");
    let experiment =
        &example[example.find("[experiment]").unwrap()..example.find("[personas]").unwrap()];
    let (mut false_alarms, mut caught) = (0, 0);
    for trial in 0..50 {
        let experiment = experiment.replace("tasks = 14", &format!("tasks = 14\nseed = {trial}"));
        let scratch = three(
            |rest| format!("personas.count = 280\n{experiment}{rest}"),
            "threshold = 0.1",
        );
        false_alarms += usize::from(compare(&scratch, "out:again out:old")["different"] == true);
        caught += usize::from(compare(&scratch, "out:new out:old")["different"] == true);
    }
    println!("false alarms: {false_alarms} of 50; shifts caught: {caught} of 50");
    assert!(false_alarms <= 9 && caught >= 45);
}
