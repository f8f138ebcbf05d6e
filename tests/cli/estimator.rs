//! Estimates as they reach the user's files.

use crate::support::{
    Scratch, assert_contains, assert_near, figure, number, population, study, warnings,
};

#[test]
fn the_tables_agree_with_the_summary_and_import_again() {
    let scratch = Scratch::with_study(&study(60, &population("people", "mock/people")));
    scratch.run("run study.toml").ok();

    let summary = scratch.json("out/summary.json");
    assert_eq!(warnings(&summary, "people"), Vec::<&str>::new());
    let mean_threshold = number(&summary, "/populations/people/mean_threshold/point");
    let never_share = number(&summary, "/populations/people/thresholds/never/mean");

    let rows = scratch.rows("out/populations/people/thresholds.csv");
    assert_eq!(rows.len(), 60 * 6);
    let mut threshold_sum = 0.0;
    let mut never_sum = 0.0;
    for row in &rows {
        let low = figure(row, "low");
        let median = figure(row, "threshold");
        let high = figure(row, "high");
        let never = figure(row, "p_never");
        assert!([0.0, low, median, high, 1.0].is_sorted(), "{row:?}");
        assert!(never <= 0.5 || median == 1.0, "{row:?}");

        threshold_sum += figure(row, "point").clamp(0.0, 1.0);
        never_sum += never;
    }
    assert_near(threshold_sum / rows.len() as f64, mean_threshold, 1e-6);
    assert_near(never_sum / rows.len() as f64, never_share, 1e-6);

    let imported = "
        [[populations]]
        name = 'again'
        partworths = 'out/populations/people/partworths.csv'
        choices = 'out/populations/people/choices.csv'
    ";
    scratch.write("again.toml", study(60, imported));
    scratch.run("estimate again.toml --out again").ok();

    let again = scratch.json("again/summary.json");
    let imported_mean = number(&again, "/populations/again/mean_threshold/point");
    assert_near(imported_mean, mean_threshold, 1e-5);
    assert_eq!(warnings(&again, "again"), ["no-posterior"]);
}

#[test]
fn covariates_holdout_and_warnings_are_reported() {
    let tables = "
        [[populations]]
        name = 'people'
        model = 'mock/people'

        [estimate]
        covariates = ['gender']
        holdout_tasks = 2
        max_iterations = 20
    ";
    let scratch = Scratch::with_study(&study(40, tables));

    let printed = scratch.run("run study.toml").ok();

    assert_contains(&printed, "not-converged");
    let summary = scratch.json("out/summary.json");
    assert_eq!(warnings(&summary, "people"), ["not-converged"]);
    assert_eq!(number(&summary, "/populations/people/holdout/tasks"), 80.0);
    let rows = scratch.rows("out/populations/people/parameters.csv");
    for kind in ["mean", "sd", "effect of gender:"] {
        let terms = rows.iter().filter(|row| row["parameter"].starts_with(kind));
        assert_eq!(terms.count(), 7, "{kind}");
    }

    scratch.edit("study.toml", "'gender'", "'gendre'");
    let refused = scratch.run("estimate study.toml");
    refused.fails(2, &["study.toml:", "`gendre`", "gender"]);
}

#[test]
fn degenerate_answers_give_finite_figures_and_a_warning() {
    let tables = "
        [[populations]]
        name = 'odd'
        model = 'mock/odd'

        [estimate]
        max_iterations = 200
    ";
    let ordinary = "noise = 1.0";
    let never_adopts = "
        noise = 0.0
        threshold = { mean = 50.0 }
    ";
    let always_adopts = "
        noise = 0.0
        threshold = { mean = -50.0 }
    ";

    for (personas, mock) in [(1, ordinary), (20, never_adopts), (20, always_adopts)] {
        let scratch = Scratch::with_study(&study(personas, tables));
        scratch.write("mocks/odd.toml", mock);

        scratch.run("run study.toml").ok();

        let summary = scratch.json("out/summary.json");
        let low = number(&summary, "/populations/odd/mean_threshold/low");
        let high = number(&summary, "/populations/odd/mean_threshold/high");
        assert!([0.0, low, high, 1.0].is_sorted(), "{mock}: {low} to {high}");
        let codes = warnings(&summary, "odd");
        assert!(codes.iter().any(|&code| code != "not-converged"), "{mock}");
    }
}
