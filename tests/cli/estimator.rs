//! Estimates as they reach the user's files.

use crate::support::{Scratch, number, population, study, warnings};

fn figure(row: &std::collections::BTreeMap<String, String>, column: &str) -> f64 {
    row[column].parse().unwrap()
}

#[test]
fn the_tables_agree_with_the_summary_and_import_again() {
    let asked = population("people", "mock/people");
    let scratch = Scratch::with_study(&study(60, &asked));
    scratch.run("run study.toml").ok();
    let summary = scratch.json("out/summary.json");
    assert_eq!(warnings(&summary, "people"), [""; 0]);
    let point = number(&summary, "/populations/people/mean_threshold/point");

    let rows = scratch.rows("out/populations/people/thresholds.csv");
    assert_eq!(rows.len(), 60 * 6);
    for row in &rows {
        let [low, median, high, never] =
            ["low", "threshold", "high", "p_never"].map(|name| figure(row, name));
        assert!(
            [0.0, low, median, high, 1.0].is_sorted() && (never <= 0.5 || median == 1.0),
            "{row:?}"
        );
    }
    let mean = |of: &dyn Fn(&_) -> f64| rows.iter().map(of).sum::<f64>() / rows.len() as f64;
    assert!((mean(&|row| figure(row, "point").clamp(0.0, 1.0)) - point).abs() < 1e-6);
    let never = number(&summary, "/populations/people/thresholds/never/mean");
    assert!((mean(&|row| figure(row, "p_never")) - never).abs() < 1e-6);

    let imported = "[[populations]]\nname = 'again'\npartworths = 'out/populations/people/partworths.csv'\n\
                    choices = 'out/populations/people/choices.csv'";
    scratch.write("again.toml", study(60, imported));
    scratch.run("estimate again.toml --out again").ok();
    let again = scratch.json("again/summary.json");
    assert!((number(&again, "/populations/again/mean_threshold/point") - point).abs() < 1e-5);
    assert_eq!(warnings(&again, "again"), ["no-posterior"]);
}

#[test]
fn covariates_holdout_and_warnings_are_reported() {
    let estimate = "[estimate]\ncovariates = ['gender']\nholdout_tasks = 2\nmax_iterations = 20";
    let scratch = Scratch::with_study(&study(
        40,
        &(population("people", "mock/people") + estimate),
    ));
    assert!(scratch.run("run study.toml").ok().contains("not-converged"));
    let summary = scratch.json("out/summary.json");
    assert_eq!(warnings(&summary, "people"), ["not-converged"]);
    assert_eq!(number(&summary, "/populations/people/holdout/tasks"), 80.0);
    let rows = scratch.rows("out/populations/people/parameters.csv");
    let count = |parameter: &str| {
        rows.iter()
            .filter(|row| row["parameter"].starts_with(parameter))
            .count()
    };
    assert_eq!(["mean", "sd", "effect of gender:"].map(count), [7; 3]);

    scratch.write(
        "study.toml",
        scratch.read("study.toml").replace("'gender'", "'gendre'"),
    );
    scratch
        .run("estimate study.toml")
        .fails(2, &["study.toml:", "`gendre`", "gender"]);
}

#[test]
fn degenerate_answers_give_finite_figures_and_a_warning() {
    for (personas, mock) in [
        (1, "noise = 1.0"),
        (20, "noise = 0.0\nthreshold = { mean = 50.0 }"),
        (20, "noise = 0.0\nthreshold = { mean = -50.0 }"),
    ] {
        let rest = population("odd", "mock/odd") + "[estimate]\nmax_iterations = 200";
        let scratch = Scratch::with_study(&study(personas, &rest));
        scratch.write("mocks/odd.toml", mock);
        scratch.run("run study.toml").ok();
        let summary = scratch.json("out/summary.json");
        let ends = ["low", "high"]
            .map(|end| number(&summary, &format!("/populations/odd/mean_threshold/{end}")));
        assert!([0.0, ends[0], ends[1], 1.0].is_sorted(), "{mock}: {ends:?}");
        assert!(
            warnings(&summary, "odd")
                .iter()
                .any(|&code| code != "not-converged"),
            "{mock}"
        );
    }
}
