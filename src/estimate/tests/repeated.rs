//! Repeats count for the evidence that they add.

use super::*;

/// The population's mean social weight, and what a repeat counted for.
struct SlopeFit {
    slope: f64,
    slope_sd: f64,
    threshold_width: f64,
    weight: Option<f64>,
}

impl SlopeFit {
    fn of(survey: &SimulatedSurvey) -> Self {
        let posterior = survey.fit();
        let summary = survey.summarise(&posterior);
        let mut parameters = posterior.parameters.iter();
        let slope = parameters
            .find(|row| row.parameter == "mean" && row.term == "peers")
            .unwrap();
        let fit = Self {
            slope: slope.mean,
            slope_sd: slope.sd,
            threshold_width: width(summary.mean_threshold.unwrap().interval),
            weight: summary.repeat_weight.map(|repeats| repeats.weight),
        };
        println!(
            "slope {:.3} (sd {:.3}), width {:.4}, weight {:.3?}",
            fit.slope, fit.slope_sd, fit.threshold_width, fit.weight
        );
        fit
    }
}

#[test]
fn three_copies_count_as_one_answer_and_three_fresh_answers_as_three() {
    let recipe = SurveyRecipe {
        respondents: 120,
        ..PEOPLE
    };
    let afresh = |answer_stream| SurveyRecipe {
        answer_stream,
        ..recipe
    };
    let asked = || SimulatedSurvey::new(recipe);

    let once = SlopeFit::of(&asked());
    assert_eq!(once.weight, None);

    let copied = SlopeFit::of(&asked().repeated_by(recipe).repeated_by(recipe));
    assert_close(copied.weight.unwrap(), 1.0 / 3.0);
    assert!((copied.slope / once.slope - 1.0).abs() < 0.03);
    assert!((copied.threshold_width / once.threshold_width - 1.0).abs() < 0.15);

    let fresh = SlopeFit::of(
        &asked()
            .repeated_by(afresh("second"))
            .repeated_by(afresh("third")),
    );
    assert!(fresh.weight.unwrap() > 0.85);
    assert!(fresh.threshold_width < 0.75 * once.threshold_width);
    assert!(fresh.slope_sd < 0.8 * once.slope_sd);

    // One copy and one fresh answer are worth about two answers.
    let mixed = SlopeFit::of(&asked().repeated_by(recipe).repeated_by(afresh("second")));
    assert!((0.4..0.75).contains(&mixed.weight.unwrap()));
    assert!((mixed.slope / once.slope - 1.0).abs() < 0.15);
}
