//! Other people's data against independent references. These tests are opt-in: docs/replication.md
//! lists what the folder in `GROUNDSWELL_DATA` must hold.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::LazyLock;

use serde_json::Value;

use crate::support::{EXPERIMENT, Ended, Scratch, number, population, real_data, warnings};

type Row = BTreeMap<String, String>;

fn reference(name: &str) -> Vec<Row> {
    let mut reader = csv::Reader::from_path(real_data().join("data").join(name)).unwrap();
    reader.deserialize().map(Result::unwrap).collect()
}

fn figure(row: &Row, column: &str) -> f64 {
    row[column].parse().unwrap()
}

fn run(study: &str) -> Scratch {
    let scratch = Scratch::new();
    Ended::of(
        scratch
            .command("run --out out")
            .arg(real_data().join(format!("studies/{study}.toml"))),
    )
    .ok();
    scratch
}

struct Outcome {
    summary: Value,
    cascades: usize,
    /// The mean share that adopts, by population, seeding and agent share in per cent.
    adoption: BTreeMap<(String, String, u32), f64>,
}

fn cell(row: &Row) -> (String, String, u32) {
    (
        row["population"].clone(),
        row["seeding"].clone(),
        (100.0 * figure(row, "agent_share")).round() as u32,
    )
}

/// Both published studies, run once for all the tests.
static STUDIES: LazyLock<BTreeMap<&str, Outcome>> = LazyLock::new(|| {
    let outcome = |study| {
        let scratch = run(study);
        let (rows, mut adoption) = (scratch.rows("out/cascades.csv"), BTreeMap::new());
        for row in &rows {
            // A cell has 18 networks and 36 products.
            *adoption.entry(cell(row)).or_default() +=
                figure(row, "adopters") / figure(row, "nodes") / 648.0;
        }
        (
            study,
            Outcome {
                summary: scratch.json("out/summary.json"),
                cascades: rows.len(),
                adoption,
            },
        )
    };
    ["app", "policy"].map(outcome).into()
});

/// These two chose none once in 3,976 tasks.
fn rests_on_the_prior(row: &Row) -> bool {
    row["study"] == "app" && ["gemini", "gpt5"].contains(&&*row["population"])
}

fn refits() -> impl Iterator<Item = (Row, &'static Value)> {
    let rows = reference("amplifier/refit.csv");
    assert_eq!(rows.len(), 12);
    rows.into_iter().map(|row| {
        let ours = &STUDIES[&*row["study"]].summary["populations"][&row["population"]];
        (row, ours)
    })
}

/// Prints the largest gap, and fails if any gap is past its tolerance.
#[track_caller]
fn assert_within(what: &str, gaps: impl Iterator<Item = (f64, f64, Row)>) {
    let gaps: Vec<_> = gaps.collect();
    let (gap, tolerance, row) = gaps
        .iter()
        .max_by(|a, b| a.0.abs().total_cmp(&b.0.abs()))
        .unwrap();
    println!(
        "{what}: the largest of {} gaps is {gap:.4}, of {tolerance:.3} allowed, at {row:?}",
        gaps.len()
    );
    let misses: Vec<_> = gaps
        .iter()
        .filter(|(gap, tolerance, _)| gap.is_nan() || gap.abs() > *tolerance)
        .collect();
    assert!(misses.is_empty(), "{what}: {misses:#?}");
}

#[test]
#[ignore = "needs GROUNDSWELL_DATA"]
fn real_thresholds_and_importances_match_the_refit() {
    for (pointer, column, tolerance) in [
        ("/mean_threshold/point", "mean_threshold_point", 0.02),
        ("/mean_threshold/mean", "mean_threshold_draws", 0.02),
        ("/social_importance/point", "social_importance", 0.02),
        ("/none_share/observed", "none_share_observed", 1e-4),
    ] {
        let compared =
            refits().filter(|(row, _)| column != "social_importance" || !rests_on_the_prior(row));
        assert_within(
            column,
            compared
                .map(|(row, ours)| (number(ours, pointer) - figure(&row, column), tolerance, row)),
        );
    }
}

#[test]
#[ignore = "needs GROUNDSWELL_DATA"]
fn real_fits_converge_and_warn_only_where_none_is_rare() {
    for (row, ours) in refits() {
        assert!(
            number(ours, "/max_rhat") <= 1.01 && number(ours, "/min_ess") >= 400.0,
            "{row:?}"
        );
        let expected = if rests_on_the_prior(&row) {
            &["none-rarely-chosen"][..]
        } else {
            &[]
        };
        let mut found = warnings(&STUDIES[&*row["study"]].summary, &row["population"]);
        // This one is about the answers, not the fit.
        found.retain(|&code| code != "position-bias");
        assert_eq!(found, expected, "{row:?}");
    }
}

#[test]
#[ignore = "needs GROUNDSWELL_DATA"]
fn real_adoption_matches_the_refit() {
    assert_eq!(
        STUDIES.values().map(|study| study.cascades).sum::<usize>(),
        155_520
    );
    let rows = reference("amplifier/refit_adoption.csv");
    assert_eq!(rows.len(), 240);
    let gap = |row: Row| {
        let ours = STUDIES[&*row["study"]].adoption[&cell(&row)];
        (
            ours - figure(&row, "adoption"),
            0.03 + 3.0 * figure(&row, "sd_of_one_sweep"),
            row,
        )
    };
    assert_within("adoption", rows.into_iter().map(gap));
}

#[test]
#[ignore = "needs GROUNDSWELL_DATA"]
fn real_cameras_match_bayesm() {
    let scratch = run("camera");
    let ours = scratch.rows("out/populations/human/parameters.csv");
    let gap = |theirs: Row| {
        let parameter = theirs["parameter"].replace("mu", "mean");
        let own = ours
            .iter()
            .find(|own| own["parameter"] == parameter && own["term"] == theirs["attribute"]);
        (
            (figure(own.unwrap(), "mean") - figure(&theirs, "mean")) / figure(&theirs, "sd"),
            0.25,
            theirs,
        )
    };
    let rows = reference("camera/bayesm_population.csv");
    assert_eq!(rows.len(), 20);
    assert_within("means and sds, in posterior sds", rows.into_iter().map(gap));
    let density = number(
        &scratch.json("out/summary.json"),
        "/populations/human/holdout/log_density",
    );
    println!("holdout log density {density:.3}");
    assert!(density >= -0.73);
}

#[test]
#[ignore = "needs GROUNDSWELL_DATA"]
fn real_published_partworths_with_none_exchanged_fit_poorly() {
    // The replication studies expect the authors' repository beside them.
    let (scratch, studies) = (
        Scratch::new(),
        Path::new(env!("CARGO_MANIFEST_DIR")).join("studies/replication"),
    );
    let clone = real_data().join("data/amplifier");
    scratch.write(
        "policy-products.csv",
        std::fs::read(studies.join("policy-products.csv")).unwrap(),
    );
    for study in ["app", "policy"] {
        let text =
            std::fs::read_to_string(studies.join(format!("{study}-published.toml"))).unwrap();
        scratch.write(
            "study.toml",
            text.replace("\"Amplifier_AI_project", &format!("\"{}", clone.display())),
        );
        scratch
            .run(&format!("estimate study.toml --out {study}"))
            .ok();
        let summary = scratch.json(&format!("{study}/summary.json"));
        for (name, is_poor) in [
            ("human", false),
            ("gpt35", false),
            ("gpt5", false),
            ("claude", true),
            ("deepseek", true),
        ] {
            assert_eq!(
                warnings(&summary, name).contains(&"poor-fit"),
                is_poor,
                "{study} {name}"
            );
        }
    }
}

#[test]
#[ignore = "needs GROUNDSWELL_DATA"]
fn real_villages_run_as_they_are() {
    let folder = real_data().join("data/networks/villages");
    let (edges, homes) = (folder.join("edges.csv"), folder.join("households.csv"));
    let networks =
        format!("[{edges:?}, {{ name = 'whole', file = {edges:?}, node_file = {homes:?} }}]");
    let mocks = population("people", "mock/people") + &population("eager", "mock/eager");
    let scratch = Scratch::with_study(&format!(
        "{EXPERIMENT}[personas]\ncount = 60\n{mocks}[diffusion]\nreplicates = 2\nnetworks = {networks}"
    ));
    scratch.run("run study.toml").ok();
    let sizes: BTreeMap<String, f64> = scratch
        .rows("out/cascades.csv")
        .iter()
        .map(|row| (row["network"].clone(), figure(row, "nodes")))
        .collect();
    assert_eq!(sizes.len(), 2 * 38);
    let mut households = BTreeMap::<String, f64>::new();
    for row in reference("networks/villages/households.csv") {
        *households.entry(row["village"].clone()).or_default() += 1.0;
    }
    for (village, count) in households {
        assert_eq!(sizes[&format!("whole:edges:{village}")], count);
        assert!((0.8 * count..=count).contains(&sizes[&format!("edges:{village}")]));
    }
}
