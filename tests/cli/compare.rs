//! `compare`: did anything change, and does it matter?

use serde_json::Value;

use crate::support::{
    EXPERIMENT, PARTWORTHS_HEADER, Scratch, assert_contains, assert_lacks, assert_near,
    assert_starts_with, figure, number, population, population_from_partworths, study, warnings,
};

/// A mock, the same one asked afresh, and another mock that plays the same personas.
const THREE_MOCKS: &str = "
    [[populations]]
    name = 'old'
    model = 'mock/old'

    [[populations]]
    name = 'again'
    model = 'mock/old'
    max_tokens = 9

    [[populations]]
    name = 'new'
    model = 'mock/new'
";

/// Estimates a study of [`THREE_MOCKS`], in which the new mock is the old one with this effect.
fn estimate_with_effect(study: &str, effect: &str) -> Scratch {
    let mock = "threshold = { mean = 0.4, sd = 0.15 }\n";
    let scratch = Scratch::with_study(study);
    scratch.write("mocks/old.toml", mock);
    scratch.write("mocks/new.toml", format!("{mock}[[effects]]\n{effect}"));

    scratch.run("elicit study.toml").ok();
    scratch.run("estimate study.toml").ok();
    scratch
}

#[track_caller]
fn compare(scratch: &Scratch, pair: &str) -> Value {
    let printed = scratch.run(&format!("compare {pair} --json")).ok();
    serde_json::from_str(&printed).unwrap()
}

/// The text at a JSON pointer.
#[track_caller]
fn words<'j>(json: &'j Value, pointer: &str) -> &'j str {
    json.pointer(pointer).and_then(Value::as_str).unwrap()
}

/// Half the width of the interval at a JSON pointer.
#[track_caller]
fn margin(json: &Value, pointer: &str) -> f64 {
    (number(json, &format!("{pointer}/high")) - number(json, &format!("{pointer}/low"))) / 2.0
}

#[test]
fn a_shift_is_measured_and_fires_the_alarm_and_fresh_answers_do_not() {
    let scratch = estimate_with_effect(&study(120, THREE_MOCKS), "threshold = 0.2");

    let shifted = compare(&scratch, "out:new out:old");
    let difference = &shifted["mean_threshold_difference"];
    assert_near(number(difference, "/mean"), 0.19, 0.05);
    assert_near(number(&shifted, "/wasserstein/mean"), 0.19, 0.05);
    assert!(number(&shifted, "/simulated_adoption/ratio/high") < 1.0);
    assert_eq!(number(&shifted, "/agreement/tasks"), 120.0 * 12.0);

    let reversed = compare(&scratch, "out:old out:new");
    let reversed_low = number(&reversed, "/mean_threshold_difference/low");
    assert_near(reversed_low, -number(difference, "/high"), 1e-9);

    let alarm = scratch.run("compare out:old out:new --fail-above 0.1");
    assert_starts_with(
        &alarm.stdout,
        "It takes less peer adoption to move old than new",
    );
    alarm.fails(3, &["wholly beyond"]);
    scratch
        .run("compare out:old out:new --fail-above 0.19")
        .ok();

    let afresh = scratch.run("compare out:again out:old --fail-above 0.02");
    assert_starts_with(&afresh.ok(), "There is no clear difference");

    let misspelt = scratch.run("compare out:old out:nwe");
    misspelt.fails(2, &["no estimates for `nwe`"]);
    let ambiguous = scratch.run("compare out out:new");
    ambiguous.fails(2, &["OUT:POPULATION"]);
}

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
    let people = include_str!("../../personas/synthetic-us-adults.csv");
    scratch.write("people.csv", people);
    scratch.write("read.toml", format!("{EXPERIMENT}{imported}"));
    scratch.run("estimate read.toml --out read").ok();

    let comparison = compare(&scratch, "read:new read:old");
    assert_eq!(comparison["subgroups"][0]["name"], "age: 45-54");
}

/// Runs another study in the same folder, with its results in `out`.
#[track_caller]
fn run_variant(scratch: &Scratch, out: &str, study: &str) {
    scratch.write("other.toml", study);
    scratch.run(&format!("run other.toml --out {out}")).ok();
}

#[test]
fn repeats_give_the_noise_and_other_experiments_are_refused_by_name() {
    let asked_once = study(40, &population("bot", "mock/people"));
    let scratch = Scratch::with_study(&format!("{asked_once}repeats = 3"));
    scratch.run("run study.toml").ok();

    let strangers = asked_once.replace("tasks = 12", "tasks = 10\nseed = 5");
    run_variant(&scratch, "strangers", &strangers);
    let comparison = compare(&scratch, "out:bot strangers:bot");
    let noise = number(&comparison, "/repeat_noise");
    assert!((0.001..0.2).contains(&noise), "{comparison}");
    assert!(number(&comparison, "/first/agreement_with_itself") > 0.5);
    assert!(number(&comparison, "/first_predicts_second/hit_rate") > 0.5);
    assert_eq!(comparison["different_respondents"], true);

    run_variant(&scratch, "level", &asked_once.replace("blue", "mauve"));
    let refused = scratch.run("compare out:bot level:bot");
    refused.fails(2, &["the levels of `colour`", "mauve"]);
    let still_refused = scratch.run("compare out:bot level:bot --allow-different-wording");
    still_refused.fails(2, &["the levels of `colour`"]);

    run_variant(
        &scratch,
        "wording",
        &asked_once.replace("bicycle", "tandem"),
    );
    let refused = scratch.run("compare out:bot wording:bot");
    refused.fails(2, &["the scenario", "tandem"]);
}

#[test]
fn imported_partworths_get_intervals_by_resampling() {
    let scratch = Scratch::new();
    let mut study = EXPERIMENT.to_owned();
    for name in ["a", "b"] {
        let mut partworths = PARTWORTHS_HEADER.to_owned();
        for per_cent in 0..100 {
            partworths += &format!("{name}{per_cent},0,0,0,0,0,100,{per_cent}\n");
        }
        let file = format!("{name}.csv");
        scratch.write(&file, partworths);
        study += &population_from_partworths(name, &file);
    }
    scratch.write("study.toml", study);
    scratch.run("estimate study.toml").ok();

    let comparison = compare(&scratch, "out:a out:b");

    // Two samples of 100 from a uniform distribution: 1.645 × √(2 / 12 / 100).
    let high = number(&comparison, "/mean_threshold_difference/high");
    assert_near(high, 0.067, 0.01);
    assert!(number(&comparison, "/spread/difference/high") > 0.01);
    assert!(number(&comparison, "/wasserstein_noise") > 0.01);
}

/// A table of forty rows, numbered from 1, that all hold these cells.
fn numbered_rows(header: &str, cells: &str) -> String {
    let mut table = header.to_owned();
    for id in 1..=40 {
        table += &format!("{id},{cells}\n");
    }
    table
}

#[test]
fn two_files_that_number_their_rows_alike_hold_strangers_if_their_traits_differ() {
    let scratch = Scratch::new();
    let partworths = numbered_rows(PARTWORTHS_HEADER, "0,0,0,0,0,2,1");
    scratch.write("worths.csv", partworths);
    let mut study = EXPERIMENT.to_owned();
    for (name, country) in [("a", "US"), ("b", "DE"), ("c", "us")] {
        let file = format!("{name}.csv");
        scratch.write(&file, numbered_rows("id,country\n", country));
        study += &population_from_partworths(name, "worths.csv");
        study += &format!("demographics = '{file}'\n");
    }
    scratch.write("study.toml", study);
    scratch.run("estimate study.toml").ok();

    let across_countries = compare(&scratch, "out:a out:b");
    let within_country = scratch.run("compare out:a out:c").ok();

    assert_eq!(across_countries["different_respondents"], true);
    assert_contains(&within_country, "taken to be the same people");
}

/// Estimates two mocks, `a` and `b`, that play the same personas.
fn estimate_two_mocks(personas: usize, settings: &str, mocks: [&str; 2]) -> Scratch {
    let populations = population("a", "mock/a") + &population("b", "mock/b");
    let scratch = Scratch::with_study(&study(personas, &format!("{settings}\n{populations}")));
    scratch.write("mocks/a.toml", mocks[0]);
    scratch.write("mocks/b.toml", mocks[1]);

    scratch.run("elicit study.toml").ok();
    scratch.run("estimate study.toml").ok();
    scratch
}

#[test]
fn the_difference_allows_for_who_was_sampled_and_what_personas_share_cancels() {
    let mock = "threshold = { mean = 0.5, sd = 0.3 }\nnoise = 0.5\n";
    let alike = estimate_two_mocks(
        100,
        "",
        [mock, &mock.replace("noise = 0.5", "noise = 0.45")],
    );
    let unlike = estimate_two_mocks(100, "", [mock, &format!("{mock}seed = 7")]);

    let paired = compare(&alike, "out:a out:b");
    let summary = alike.json("out/summary.json");
    for end in ["low", "high"] {
        let stored = format!("/populations/a/mean_threshold_with_sampling/{end}");
        let shown = format!("/first/mean_threshold_with_sampling/{end}");
        assert_near(number(&paired, &shown), number(&summary, &stored), 1e-12);
    }
    let low = number(&paired, "/first/mean_threshold_with_sampling/low");
    let sentence = words(&paired, "/sentence");
    assert_contains(sentence, &format!("({low:.3} to "));
    assert_contains(
        sentence,
        "the population that the 100 personas were sampled from",
    );

    // Personas with unrelated quirks on the two sides are as good as two samples.
    let as_two_samples = |comparison: &Value| {
        let first = margin(comparison, "/first/mean_threshold_with_sampling");
        first.hypot(margin(comparison, "/second/mean_threshold_with_sampling"))
    };
    let unrelated = compare(&unlike, "out:a out:b");
    let sampled = margin(&unrelated, "/mean_threshold_difference");
    assert_near(sampled / as_two_samples(&unrelated), 1.0, 0.15);
    assert!(sampled > 1.5 * margin(&unrelated, "/mean_threshold/difference"));

    let with_pairing = margin(&paired, "/mean_threshold_difference");
    assert!(with_pairing < 0.8 * as_two_samples(&paired));
    assert!(with_pairing > margin(&paired, "/mean_threshold/difference"));
}

#[test]
fn every_threshold_goes_through_its_own_sides_curve() {
    let monotone = "[estimate]\nsocial_response = 'monotone'";
    let scratch = estimate_two_mocks(60, monotone, ["social_power = 0.3", "seed = 1"]);

    let comparison = compare(&scratch, "out:a out:b");

    // The chains recorded the overall means, and the subgroups' are worked out from the draws.
    let mut from_subgroups = 0.0;
    for group in comparison["subgroups"].as_array().unwrap() {
        if words(group, "/name").starts_with("gender") {
            let share = number(group, "/respondents/0") / 60.0;
            from_subgroups += share * number(group, "/simultaneous_difference/mean");
        }
    }
    let overall = number(&comparison, "/mean_threshold_difference/mean");
    assert_near(from_subgroups, overall, 0.005);
}

#[test]
fn a_fit_of_the_first_release_gets_its_interval_from_its_posterior() {
    let scratch = Scratch::from_fixture("study-1");
    assert_lacks(&scratch.read("stored/summary.json"), "with_sampling");

    let comparison = compare(&scratch, "stored:one stored:two");

    let sampled = margin(&comparison, "/first/mean_threshold_with_sampling");
    assert!(sampled > margin(&comparison, "/first/mean_threshold"));
}

#[test]
fn random_answers_get_no_verdict_and_no_gate() {
    let scratch = estimate_two_mocks(60, "", ["noise = 1000.0", "seed = 1"]);

    let comparison = compare(&scratch, "out:a out:b --fail-above 1");

    let sentence = words(&comparison, "/sentence");
    assert_starts_with(sentence, "No conclusion can be drawn");
    let code = words(&comparison, "/first/failed_check");
    assert_contains(sentence, "because the fit of a ");
    assert_contains(sentence, code);
    assert_lacks(sentence, "adoption");
    assert_eq!(comparison["second"]["failed_check"], Value::Null);
    assert_eq!(comparison["different"], Value::Null);
    assert_starts_with(words(&comparison, "/subgroup_sentence"), "No conclusion");

    let text = scratch.run("compare out:a out:b").ok();
    assert_contains(&text, "mean threshold ‡");
    assert_contains(&text, "simulated adoption ‡");
    assert_contains(&text, "‡ This rests on a fit that failed");

    // Any interval at all is inside this tolerance.
    assert_eq!(comparison["gate"], "inconclusive");
    assert_eq!(comparison["more_personas"], Value::Null);
    let strict = scratch.run("compare out:b out:a --fail-above 1 --strict");
    strict.fails(4, &["failed its own checks"]);
}

#[test]
fn two_kinds_of_respondent_put_the_shape_in_doubt_but_not_the_mean() {
    let two_kinds = "
        threshold = { mean = 0.2, sd = 0.02 }
        [[effects]]
        column = 'gender'
        values = ['female']
        threshold = 0.95
    ";
    let scratch = estimate_two_mocks(250, "", [two_kinds, "seed = 1"]);
    let summary = scratch.json("out/summary.json");
    assert!(warnings(&summary, "a").contains(&"heterogeneity-misfit"));

    let text = scratch.run("compare out:a out:b").ok();
    assert_contains(&text, "never adopt †");
    assert_contains(&text, "simulated adoption †");
    assert_contains(&text, "† In doubt: the respondents of a vary");
    assert_lacks(&text, "mean threshold †");
    let in_doubt = &compare(&scratch, "out:a out:b")["in_doubt"];
    assert!(in_doubt.as_array().unwrap().contains(&"spread".into()));

    assert_lacks(&scratch.run("compare out:b out:b").ok(), "†");
}

#[test]
fn a_log_density_stands_beside_chance_and_one_below_it_is_named() {
    let mocks = [
        "threshold = { mean = -0.5, sd = 0.05 }",
        "threshold = { mean = 0.9, sd = 0.05 }",
    ];
    let scratch = estimate_two_mocks(40, "", mocks);

    // Guessing among three products and none has a log density of ln(1/4).
    let opposed = scratch.run("compare out:a out:b").ok();
    let row = opposed
        .lines()
        .find(|line| line.contains("where guessing gets  "));
    assert_contains(row.unwrap(), "-1.39");
    assert_contains(
        &opposed,
        "The fit of a predicts the choices of b worse than chance",
    );
    assert_eq!(
        compare(&scratch, "out:a out:b")["worse_than_chance"][0],
        true
    );

    assert_lacks(
        &scratch.run("compare out:b out:b").ok(),
        "worse than chance",
    );
}

#[test]
fn another_language_is_compared_on_request_and_named() {
    let english = study(40, &population("bot", "mock/people"));
    let scratch = Scratch::with_study(&english);
    scratch.run("run study.toml").ok();
    let german = english
        .replace("tasks = 12", "tasks = 12\nlanguage = 'de'")
        .replace("You are choosing a bicycle.", "Sie wählen ein Fahrrad.");
    run_variant(&scratch, "de", &german);

    let refused = scratch.run("compare de:bot out:bot");
    refused.fails(2, &["the language", "--allow-different-wording"]);

    let comparison = compare(&scratch, "de:bot out:bot --allow-different-wording");
    assert_contains(
        words(&comparison, "/sentence"),
        "differ in the language (de against en) and the scenario,",
    );
    let differences = comparison["wording_differences"].as_array().unwrap();
    assert_eq!(differences.len(), 2);
    assert_eq!(differences[1]["first"], "Sie wählen ein Fahrrad.");
}

/// A respondent whose threshold is known, and the same for every product.
struct KnownThreshold {
    id: String,
    threshold: f64,
}

/// Respondents whose thresholds lie evenly from `lowest` up, over a range of 0.5.
fn evenly_spread(prefix: &str, count: usize, lowest: f64) -> Vec<KnownThreshold> {
    let mut respondents = Vec::new();
    for index in 0..count {
        respondents.push(KnownThreshold {
            id: format!("{prefix}{index}"),
            threshold: lowest + 0.5 * (index as f64 + 0.5) / count as f64,
        });
    }
    respondents
}

/// The sd of the thresholds of [`evenly_spread`], times the 1.645 of a 90% interval.
const EVEN_MARGIN: f64 = 0.2374;

/// Adds further draws of each respondent, until there are `times` of each.
fn drawn_again(mut respondents: Vec<KnownThreshold>, times: usize) -> Vec<KnownThreshold> {
    for index in 0..respondents.len() {
        for draw in 2..=times {
            respondents.push(KnownThreshold {
                id: format!("{}#{draw}", respondents[index].id),
                threshold: respondents[index].threshold,
            });
        }
    }
    respondents
}

/// Reads two populations, `a` and `b`, from part-worths. The table of each ends with its `keys`.
fn import(scratch: &Scratch, sides: [&[KnownThreshold]; 2], keys: [&str; 2]) {
    let mut study = EXPERIMENT.to_owned();
    for (side, name) in ["a", "b"].into_iter().enumerate() {
        let mut partworths = PARTWORTHS_HEADER.to_owned();
        for KnownThreshold { id, threshold } in sides[side] {
            partworths += &format!("{id},0,0,0,0,0,1,{threshold}\n");
        }
        let file = format!("{name}.csv");
        scratch.write(&file, partworths);
        study += &format!(
            "{}{}\n",
            population_from_partworths(name, &file),
            keys[side]
        );
    }
    scratch.write("study.toml", study);
    scratch.run("estimate study.toml").ok();
}

/// Two unrelated samples of this size, whose mean thresholds differ by `shift`.
fn two_samples(size: usize, shift: f64) -> Scratch {
    let scratch = Scratch::new();
    let first = evenly_spread("a", size, 0.1 + shift);
    import(&scratch, [&first, &evenly_spread("b", size, 0.1)], ["", ""]);
    scratch
}

#[test]
fn the_gate_has_three_outcomes_and_only_strict_fails_on_the_open_one() {
    // The interval is 0.1 ± 0.034.
    let scratch = two_samples(100, 0.1);

    for (tolerance, outcome, code, strict_code) in [
        (0.05, "beyond", 3, 3),
        (0.08, "inconclusive", 0, 4),
        (0.12, "inconclusive", 0, 4),
        (0.15, "within", 0, 0),
    ] {
        for pair in ["out:a out:b", "out:b out:a"] {
            let command = format!("compare {pair} --json --fail-above {tolerance}");
            let ended = scratch.run(&command);
            let comparison: Value = serde_json::from_str(&ended.stdout).unwrap();
            assert_eq!(comparison["gate"], outcome, "{command}");
            ended.fails(code, &[]);
            scratch
                .run(&format!("{command} --strict"))
                .fails(strict_code, &[]);
        }
    }

    assert!(compare(&scratch, "out:a out:b").get("gate").is_none());
    let alone = scratch.run("compare out:a out:b --strict");
    alone.fails(2, &["--fail-above"]);
    let negative = scratch.run("compare out:a out:b --fail-above -1");
    negative.fails(2, &["out of range"]);
}

#[test]
fn an_open_gate_says_how_many_more_personas_would_settle_it() {
    let scratch = two_samples(100, 0.1);
    let command = "out:a out:b --fail-above 0.115";

    // The margin must fall to 0.015.
    let open = compare(&scratch, command);
    let more = number(&open, "/more_personas");
    let needed = 2.0 * (EVEN_MARGIN / 0.015).powi(2);
    assert_near(100.0 + more, needed, 0.25 * needed);
    assert_contains(
        words(&open, "/gate_sentence"),
        &format!("About {more} more personas"),
    );

    let too_few = two_samples(100 + more as usize / 2, 0.1);
    assert_eq!(compare(&too_few, command)["gate"], "inconclusive");
    let plenty = two_samples(100 + more as usize * 3 / 2, 0.1);
    assert_eq!(compare(&plenty, command)["gate"], "within");

    let on_the_edge = compare(&scratch, "out:a out:b --fail-above 0.1");
    assert_eq!(on_the_edge["more_personas"], Value::Null);
    assert_contains(words(&on_the_edge, "/gate_sentence"), "no feasible number");
}

#[test]
fn a_persona_drawn_again_counts_once_and_the_alarm_still_speaks_of_those_at_hand() {
    let scratch = Scratch::new();
    let first = drawn_again(evenly_spread("a", 36, 0.2), 9);
    let second = drawn_again(evenly_spread("b", 36, 0.1), 9);
    import(&scratch, [&first, &second], ["", ""]);

    let ended = scratch.run("compare out:a out:b --json --fail-above 0.06");

    let comparison: Value = serde_json::from_str(&ended.stdout).unwrap();
    assert_eq!(comparison["first"]["personas"], 36);
    let sampled = margin(&comparison, "/mean_threshold_difference");
    assert_near(sampled, EVEN_MARGIN * (2.0_f64 / 36.0).sqrt(), 0.006);
    assert_eq!(comparison["gate"], "inconclusive");
    assert_eq!(comparison["alarm"], true);
    ended.fails(3, &["inconclusive", "at hand"]);
    let strict = scratch.run("compare out:a out:b --fail-above 0.06 --strict");
    strict.fails(4, &["more personas"]);
}

#[test]
fn twins_are_correlated_with_their_people_and_correct_nothing() {
    // A twin has 3 parts of its person's quirk and 4 of its own, so r is 3/5.
    let mut people = Vec::new();
    let mut twins = Vec::new();
    for index in 0..160 {
        let shared = [-1.0, 1.0][index % 2];
        let unshared = [-1.0, 1.0][index / 2 % 2];
        let known = |threshold: f64| KnownThreshold {
            id: format!("p{index}"),
            threshold,
        };
        twins.push(known(0.3 + 0.03 * shared + 0.04 * unshared));
        if index < 40 {
            people.push(known(0.6 + 0.1 * shared));
        }
    }
    let twins = drawn_again(twins, 2);
    let scratch = Scratch::new();
    let evidence = ["evidence = 'model'", "evidence = 'human'"];
    import(&scratch, [&twins, &people], evidence);

    for pair in ["out:a out:b", "out:b out:a"] {
        let found = &compare(&scratch, pair)["twins"];
        assert_eq!(found["played_by"], "a");
        assert_eq!(found["people"], 40);
        assert_eq!(found["personas"], 160);
        assert_near(number(found, "/r/mean"), 0.6, 1e-5);
        // tanh(atanh(0.6) − 1.645 / √37)
        assert_near(number(found, "/r/low"), 0.399, 0.001);
        assert_near(number(found, "/saving_limit"), 0.36, 1e-5);
        assert_near(number(found, "/saving"), 0.27, 1e-5);
    }
    let comparison = compare(&scratch, "out:a out:b");
    assert_near(
        number(&comparison, "/second/mean_threshold_with_sampling/mean"),
        0.6,
        0.002,
    );
    assert_contains(&scratch.run("compare out:a out:b").ok(), "27.0%");

    // Two models are not twins, and neither are strangers who have the same ids.
    import(&scratch, [&twins, &people], ["evidence = 'model'"; 2]);
    assert_eq!(compare(&scratch, "out:a out:b")["twins"], Value::Null);

    let mut keys = Vec::new();
    for (kind, country) in evidence.into_iter().zip(["US", "DE"]) {
        let mut table = "id,country\n".to_owned();
        for twin in &twins {
            table += &format!("{},{country}\n", twin.id);
        }
        scratch.write(&format!("{country}.csv"), table);
        keys.push(format!("{kind}\ndemographics = '{country}.csv'"));
    }
    import(&scratch, [&twins, &people], [&keys[0], &keys[1]]);
    assert_eq!(compare(&scratch, "out:a out:b")["twins"], Value::Null);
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

#[test]
#[ignore = "long"]
fn long_false_alarms_are_rare_and_a_shift_of_a_tenth_is_caught() {
    let example = include_str!("../../studies/messaging-app.toml");
    let start = example.find("[experiment]").unwrap();
    let end = example.find("[personas]").unwrap();
    let experiment = &example[start..end];

    let mut false_alarms = 0;
    let mut caught = 0;
    for trial in 0..50 {
        let seeded = experiment.replace("tasks = 14", &format!("tasks = 14\nseed = {trial}"));
        let study = format!("personas.count = 280\n{seeded}{THREE_MOCKS}");
        let scratch = estimate_with_effect(&study, "threshold = 0.1");

        if compare(&scratch, "out:again out:old")["different"] == true {
            false_alarms += 1;
        }
        if compare(&scratch, "out:new out:old")["different"] == true {
            caught += 1;
        }
    }

    println!("false alarms: {false_alarms} of 50; shifts caught: {caught} of 50");
    assert!(false_alarms <= 9);
    assert!(caught >= 45);
}
