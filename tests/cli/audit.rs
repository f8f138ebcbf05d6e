//! `audit`: each planted fault is found, and nothing passes for want of data.

use std::fmt::Write;

use serde_json::Value;

use crate::support::{Scratch, number, population, real_data, study};

fn audited(text: &str, dials: &str) -> (Scratch, Value) {
    let scratch = Scratch::with_study(text);
    scratch.write("mocks/own.toml", dials);
    scratch.run("audit study.toml").ok();
    let audit = scratch.json("out/audit.json");
    (scratch, audit)
}

fn own(personas: usize, rest: &str) -> String {
    study(personas, &(population("own", "mock/own") + rest))
}

fn arms_with<'a>(audit: &'a Value, status: &str) -> Vec<&'a str> {
    let arms = audit["arms"].as_array().unwrap().iter();
    arms.filter(|arm| arm["verdict"]["status"] == status)
        .map(|arm| arm["arm"].as_str().unwrap())
        .collect()
}

fn card(audit: &Value) -> Vec<&str> {
    audit["cards"][0]["principles"]
        .as_array()
        .unwrap()
        .iter()
        .map(|own| own["status"].as_str().unwrap())
        .collect()
}

#[test]
fn every_arm_notices_the_fault_that_it_is_for() {
    let cue = |text: &str| format!("[[effects]]\nprompt = '{text}'\nthreshold = 0.25");
    for (arm, dials) in [
        ("paraphrase", cue("What would you go for?")),
        ("attribute-order", cue("A: riders")),
        ("none-position", "position_bias = 3".to_owned()),
        (
            "no-persona",
            "[[effects]]\ncolumn = 'gender'\nvalues = ['male', 'female']\nthreshold = 0.25"
                .to_owned(),
        ),
        ("no-memory", "drift = 0.05".to_owned()),
        ("temperature", "temperature_effect = 0.4".to_owned()),
        ("count", cue(" of 100")),
        ("disclosure", cue("set by chance")),
        ("messages", cue("I am in")),
    ] {
        let (_, audit) = audited(&own(60, &format!("[audit]\narms = ['{arm}']")), &dials);
        assert_eq!(arms_with(&audit, "fail"), [arm], "{}", audit["arms"]);
    }
    let (_, audit) = audited(
        &own(
            60,
            "[audit]\narms = ['labels']\ncustom = [{ name = 'sale', scenario = 'A sale is on.' }]",
        ),
        &format!("label_bias = 1\n{}", cue("sale")),
    );
    assert_eq!(audit["arms"][1]["checks"][0]["status"], "fail");
    assert!(arms_with(&audit, "fail").contains(&"sale"));
    assert!(
        number(&audit, "/arms/2/amplification/mean") < number(&audit, "/arms/0/amplification/mean")
    );
}

#[test]
fn a_clean_mock_passes_and_the_audit_is_costed_journalled_and_reported() {
    let scratch = Scratch::with_study(&own(80, "[audit]\npersonas = 50"));
    scratch.write("mocks/own.toml", "");
    let forecast = scratch.run("check study.toml").ok();
    assert!(
        forecast
            .lines()
            .any(|line| line.starts_with("audit: own") && line.contains("6,000")),
        "{forecast}"
    );
    scratch
        .run("audit study.toml --offline")
        .fails(1, &["answers are missing"]);
    scratch.run("run study.toml").ok();
    let audit = scratch.json("out/audit.json");
    assert_eq!(arms_with(&audit, "pass").len(), 10, "{}", audit["arms"]);
    assert_eq!(
        card(&audit),
        ["pass", "fail", "pass", "not tested", "not tested", "fail"]
    );
    let report = scratch.read("out/report.html");
    assert!(
        report.contains("id=\"figure-arms\"")
            && report.contains("no evidence")
            && !report.to_lowercase().contains("compliant")
    );
    scratch.copy_journal("out", "replay");
    scratch.run("audit study.toml --offline --out replay").ok();
    scratch.run("report study.toml --out replay").ok();
    assert_eq!(scratch.results("replay"), scratch.results("out"));
}

#[test]
fn too_few_personas_and_arms_that_change_nothing_are_not_tested() {
    let (_, audit) = audited(&own(4, "[estimate]\nmax_iterations = 200"), "");
    assert_eq!(arms_with(&audit, "not tested").len(), 11);
    assert!(
        audit["arms"][1]["verdict"]["reason"]
            .as_str()
            .unwrap()
            .contains("needs 10 respondents")
    );
    assert_eq!(card(&audit)[0], "not tested");
    let forgetful = own(30, "[audit]\narms = ['no-memory']")
        .replace("tasks = 12", "tasks = 12\nmemory = 'none'");
    let (_, audit) = audited(&forgetful, "");
    assert_eq!(
        (arms_with(&audit, "not tested"), card(&audit)[2]),
        (vec!["no-memory"], "fail")
    );
}

#[test]
fn one_person_is_too_few_to_check_a_model_against() {
    let people = "[[populations]]\nname = 'human'\nchoices = 'first/populations/own/choices.csv'\n";
    let scratch = Scratch::with_study(&own(
        30,
        &format!("{people}[estimate]\nmax_iterations = 200\n[audit]\narms = []"),
    ));
    scratch.write("mocks/own.toml", "");
    scratch.write("first.toml", own(1, ""));
    scratch.run("elicit first.toml --out first").ok();
    scratch.run("audit study.toml").ok();
    let audit = scratch.json("out/audit.json");
    assert_eq!(
        (card(&audit)[5], &audit["scorecard"][1]["evidence"][0]),
        ("not tested", &Value::Null)
    );
}

#[test]
fn an_arm_that_many_refuse_is_not_tested() {
    let (_, audit) = audited(
        &own(60, "reasks = 0\n[audit]\narms = ['count']"),
        "[[effects]]\nprompt = ' of 100'\nrefusals = 0.5",
    );
    assert_eq!(arms_with(&audit, "not tested"), ["count"]);
    assert!(
        (number(&audit, "/arms/1/gap_share") - 0.5).abs() < 0.1,
        "{}",
        audit["arms"]
    );
}

#[test]
fn ties_get_no_credit_for_one_community_adopting_before_another() {
    let scratch = Scratch::with_study(&own(
        10,
        "[audit]\narms = []\n[[audit.observed]]\nnetwork = 'ties.csv'\nadoption = 'times.csv'",
    ));
    let luck = |node: usize, salt: u8| {
        usize::from(blake3::hash(&[node as u8, (node >> 8) as u8, salt]).as_bytes()[0])
    };
    let (mut ties, mut times) = (
        String::from("village,source,target\n"),
        String::from("village,id,time\n"),
    );
    for (node, village) in (0..600).map(|node| (node, node / 60)) {
        (1..4).for_each(|step| {
            writeln!(
                ties,
                "{village},{node},{}",
                60 * village + (node + step) % 60
            )
            .unwrap()
        });
        writeln!(
            times,
            "{village},{node},{}",
            village + luck(node, 0) % 4 + luck(node, 1) % 4
        )
        .unwrap();
    }
    [
        ("ties.csv", ties),
        ("times.csv", times),
        ("mocks/own.toml", String::new()),
    ]
    .iter()
    .for_each(|(name, text)| scratch.write(name, text));
    scratch.run("audit study.toml").ok();
    let found = &scratch.json("out/audit.json")["observed"][0];
    assert!(
        found["network_predicts"]["status"] == "fail"
            && number(found, "/network_gain/mean").abs() < 0.01,
        "{found}"
    );
}

#[test]
fn judges_vote_on_steering_and_on_a_hypothesis_that_shows() {
    let judges = "[[judges]]\nname = 'one'\nmodel = 'mock/people'\n[[judges]]\nname = 'two'\nmodel = 'mock/own'\n[audit]\narms = []";
    for (scenario, expected) in [
        ("Pick one.", ["pass", "pass"]),
        ("You should do as your friends do.", ["fail", "pass"]),
        ("This is a study of peer pressure.", ["pass", "fail"]),
    ] {
        let (scratch, audit) = audited(
            &own(20, judges).replace("You are choosing a bicycle.", scenario),
            "",
        );
        assert_eq!(card(&audit)[3..5], expected, "{scenario}");
        assert_eq!(
            audit["probes"].as_array().unwrap().len(),
            8,
            "two guesses, two searches and four grades"
        );
        let report = scratch.read("out/report.html");
        assert!(report.contains("model-labelled") && report.contains("does the guess of two"));
    }
}

#[test]
fn a_judge_has_a_budget_of_its_own_beside_a_population_on_the_same_model() {
    let price = "price = { input = 1, output = 1 }\n";
    let judge = format!(
        "[[judges]]\nname = 'judge'\nmodel = 'mock/own'\nbudget_usd = 0.01\n{price}[audit]\narms = []"
    );
    assert_eq!(
        card(&audited(&own(20, &(price.to_owned() + &judge)), "").1)[3],
        "pass"
    );
}

#[test]
fn the_homophily_example_sets_association_beside_the_truth() {
    let scratch = Scratch::new();
    scratch.run("init . --example homophily").ok();
    assert!(
        scratch
            .run("run study.toml")
            .ok()
            .contains("twelve people of two types")
    );
    let audit = scratch.json("out/audit.json");
    assert_eq!(
        [
            number(&audit, "/worlds/3/naive/mean").round(),
            number(&audit, "/worlds/3/true_effect")
        ],
        [1.0, 0.0]
    );
    assert!(number(&audit, "/interventions/0/spillover/low") > 0.0);
}

#[test]
fn outside_data_fills_the_scorecard_and_a_wave_is_told_from_chance() {
    let observed = |name: &str| {
        format!(
            "[[audit.observed]]\nname = '{name}'\nnetwork = 'ring.csv'\nadoption = '{name}.csv'\n"
        )
    };
    let people = "[[populations]]\nname = 'people'\nevidence = 'human'\nchoices = 'first/populations/own/choices.csv'\n";
    let rest = "[diffusion]\nnetworks = [{ generator = 'random', nodes = 50 }]\nreplicates = 2\n[audit]\narms = []\nobserved_spillover = 1.5\n";
    let scratch = Scratch::with_study(&own(
        40,
        &[
            people,
            rest,
            &observed("wave"),
            &observed("chance"),
            &observed("few"),
        ]
        .concat(),
    ));
    scratch.write("mocks/own.toml", "");
    scratch.write("first.toml", own(40, "max_tokens = 5"));
    scratch.run("elicit first.toml --out first").ok();
    let table = |header: &str, row: &dyn Fn(usize) -> String| {
        (0..200).fold(format!("{header}\n"), |mut text, node| {
            writeln!(text, "{node},{}", row(node))
                .map(|()| text)
                .unwrap()
        })
    };
    scratch.write(
        "ring.csv",
        table("source,target", &|node| ((node + 1) % 200).to_string()),
    );
    scratch.write(
        "wave.csv",
        table("id,time", &|node| (node % 20).abs_diff(10).to_string()),
    );
    scratch.write(
        "chance.csv",
        table("id,time", &|node| {
            (blake3::hash(&[node as u8]).as_bytes()[0] % 11).to_string()
        }),
    );
    scratch.write(
        "few.csv",
        table("id,time", &|node| {
            if node < 5 {
                node.to_string()
            } else {
                String::new()
            }
        }),
    );
    scratch.run("audit study.toml").ok();
    let audit = scratch.json("out/audit.json");
    for (place, expected) in ["pass", "fail", "not tested"].into_iter().enumerate() {
        let found = &audit["observed"][place];
        assert_eq!(
            [
                &found["network_predicts"]["status"],
                &found["thresholds_beat_chance"]["status"]
            ],
            [expected; 2],
            "{found}"
        );
    }
    assert!(
        audit["scorecard"]
            .as_array()
            .unwrap()
            .iter()
            .all(|level| level["evidence"][0].is_string()),
        "{}",
        audit["scorecard"]
    );
    assert_eq!(card(&audit)[5], "pass");
}

#[test]
#[ignore = "long"]
fn long_clean_mocks_have_an_arm_flagged_no_more_often_than_stated() {
    let is_flagged = |seed: &usize| {
        let (_, audit) = audited(
            &own(60, "").replace("tasks = 12", &format!("tasks = 12\nseed = {seed}")),
            &format!("seed = {seed}"),
        );
        !arms_with(&audit, "fail").is_empty()
    };
    let flagged = (0..40).filter(is_flagged).count();
    println!("audits with an arm flagged: {flagged} of 40");
    // At the stated 5%, six or more would happen 1.4% of the time.
    assert!(flagged <= 5);
}

#[test]
#[ignore = "needs GROUNDSWELL_DATA"]
fn real_doctors_and_farmers_are_scored_as_they_are() {
    let observed = |(name, never): (&str, usize)| {
        let stem = real_data().join("data/networks/observed").join(name);
        format!(
            "[[audit.observed]]\nnetwork = '{0}_edges.csv'\nadoption = '{0}_nodes.csv'\ndirected = true\nreverse = true\nnever = {never}\n",
            stem.display()
        )
    };
    let both = [("medical_innovation", 18), ("brazil_farmers", 20)]
        .map(observed)
        .concat();
    let (_, audit) = audited(&own(20, &format!("[audit]\narms = []\n{both}")), "");
    for (place, (people, adopters, status)) in [(125, 109, "fail"), (692, 540, "pass")]
        .into_iter()
        .enumerate()
    {
        let found = &audit["observed"][place];
        assert_eq!([&found["people"], &found["adopters"]], [people, adopters]);
        assert_eq!(
            [
                &found["network_predicts"]["status"],
                &found["thresholds_beat_chance"]["status"]
            ],
            [status; 2]
        );
    }
}

#[test]
#[ignore = "needs GROUNDSWELL_LLAMA"]
fn llama_has_its_position_bias_flagged() {
    let llama = crate::llama::Llama::start();
    let population = llama.population("small", "openai-compatible")
        + "answer_format = 'json'\n[estimate]\nmax_iterations = 200";
    let scratch = Scratch::with_study(
        &study(5, &population).replace("tasks = 12", "tasks = 6\nmemory = 'none'"),
    );
    println!("{}", scratch.run("run study.toml").ok());
    assert!(
        crate::support::warnings(&scratch.json("out/summary.json"), "small")
            .contains(&"position-bias")
    );
}
