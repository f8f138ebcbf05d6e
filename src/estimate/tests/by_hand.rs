//! Cases worked by hand. The coefficients are red, green, small, peers and none.

use super::*;
use crate::conjoint::experiment::Coding;
use crate::support::stats::Matrix;

/// Blue is worth −1.5 and large −0.5.
const KEEN: [f64; 5] = [1.0, 0.5, 0.5, 2.0, 1.0];
const PUT_OFF: [f64; 5] = [1.0, 0.5, 0.5, -1.0, 1.0];

fn unanswered() -> Survey {
    Survey::of_people(0, 1)
}

#[test]
fn a_threshold_is_the_shortfall_over_the_social_weight() {
    let mut thresholds = [0.0; 6];
    unanswered().measures().thresholds(&KEEN, &mut thresholds);
    assert_close(&thresholds, &[-0.25, 0.25, 0.0, 0.5, 1.0, 1.5]);
}

#[test]
fn without_help_from_peers_only_a_product_that_beats_none_is_adopted() {
    let (mut thresholds, never) = ([0.0; 6], f64::INFINITY);
    unanswered()
        .measures()
        .thresholds(&PUT_OFF, &mut thresholds);
    assert_close(&thresholds, &[0.0, never, never, never, never, never]);
}

#[test]
fn importances_are_scaled_for_each_respondent_and_then_averaged() {
    // The social levels span 0.8, so the ranges are 2.5, 1, 1.6 and 1; and then 0, 0, 8 and 2.
    let found = unanswered()
        .measures()
        .importances(&[KEEN, [0.0, 0.0, 0.0, -10.0, -2.0]].concat());
    assert_close(
        &found,
        &[2.5 / 6.1, 1.0 / 6.1, 1.6 / 6.1 + 0.8, 1.0 / 6.1 + 0.2].map(|sum| sum / 2.0),
    );
}

#[test]
fn the_point_estimate_leaves_out_those_put_off_and_the_shares_count_them() {
    let summary = unanswered().import(&[KEEN.into(), PUT_OFF.into()]);
    let shares = summary.thresholds.unwrap();
    assert_close(
        &[summary.mean_threshold.unwrap().point.unwrap()],
        &[2.75 / 6.0],
    );
    assert_eq!(shares.left_out_of_point, 1);
    assert_close(
        &[
            shares.first_exposure.mean,
            shares.never.mean,
            shares.put_off_by_peers.mean,
            shares.bins.iter().sum(),
        ],
        &[3.0 / 12.0, 6.0 / 12.0, 0.5, 3.0 / 12.0],
    );
}

#[test]
fn imported_partworths_keep_their_thresholds_however_they_are_coded() {
    let folder = tempfile::tempdir().unwrap();
    let (path, coding) = (
        folder.path().join("worths.csv"),
        Coding::new(&unanswered().experiment),
    );
    for text in [
        "id,colour:red,colour:green,colour:blue,size:small,size:large,peers,none\n1,1,.5,-1.5,.5,-.5,2,1\n",
        "id,colour:red,colour:green,colour:blue,size:small,size:large,peers,none\n1,2.5,2,0,1,0,2,3\n",
        "id,colourblue,colourgreen,colourred,sizelarge,sizesmall,noneTRUE,noneFALSE,peers\n1,-1.5,.5,1,-.5,.5,.5,-.5,2\n",
    ] {
        std::fs::write(&path, text).unwrap();
        assert_close(&read_partworths(&path, &coding).unwrap()[0].1, &KEEN);
    }
}

#[test]
fn a_prediction_averages_probabilities_over_draws() {
    // Three alike alternatives against none, which has a chance of 1/4 in one draw and 3/4 in the other.
    let survey = unanswered();
    let mut posterior = from_partworths(
        &[("a".into(), vec![0.0; 5])],
        &survey.measures(),
        Seed::new(1),
    );
    posterior.draws.extend([0.0, 0.0, 0.0, 0.0, 9f32.ln()]);
    let predicted = |answers: [(&str, u16, u16); 2]| {
        let task = |id: &str| Task {
            id: id.into(),
            cells: [0.0, 0.0, 0.1].repeat(3).into(),
        };
        let choices = answers
            .map(|(id, repeat, picked)| Choice {
                task: task(id),
                repeat,
                picked,
            })
            .into();
        let choices = Choices {
            respondents: vec![Respondent {
                id: "a".into(),
                choices,
                gaps: 0,
            }],
        };
        predict(&posterior, &survey.measures().coding, &choices)
    };
    let found = predicted([("1", 1, 3), ("2", 1, 0)]);
    let Score {
        hit_rate,
        log_density,
        chance,
        ..
    } = Score::of(&found).unwrap();
    assert_close(
        &[hit_rate, (2.0 * log_density).exp(), chance.exp()],
        &[0.5, 0.5 / 6.0, 0.25],
    );
    // Leaving the task out weights the draws by 4 and 4/3, and the first is cut to √2 times their mean.
    let cut = 2f64.sqrt() * 8.0 / 3.0;
    let left_out = (cut / 4.0 + 1.0) / (cut + 4.0 / 3.0);
    assert_close(
        &[
            found[0].none_probability,
            found[0].left_out_log_density.exp(),
        ],
        &[0.5, left_out],
    );
    // A repeat is left out too. The two answers have a chance of 1/16 in either draw, so the weights are equal.
    assert_close(
        &[predicted([("1", 1, 3), ("1", 2, 0)])[0]
            .left_out_log_density
            .exp()],
        &[0.5],
    );
}

#[test]
fn holdout_takes_the_last_tasks_in_all_repeats_and_leaves_everyone_one() {
    let respondent = |tasks: &[&str]| {
        let task = |id: &&str| Task {
            id: (*id).into(),
            cells: Box::default(),
        };
        let choices = tasks
            .iter()
            .map(|id| Choice {
                task: task(id),
                repeat: 1,
                picked: 0,
            })
            .collect();
        Respondent {
            id: String::new(),
            choices,
            gaps: 0,
        }
    };
    let all = |tasks: &[&[&str]]| Choices {
        respondents: tasks.iter().map(|own| respondent(own)).collect(),
    };
    let choices = all(&[&["10", "2", "9", "2", "10"], &["4", "5"], &["7"]]);
    assert_eq!(
        split_holdout(&choices, 2),
        (
            all(&[&["2", "2"], &["4"], &["7"]]),
            all(&[&["10", "9", "10"], &["5"]])
        )
    );
    assert_eq!(split_holdout(&choices, 0), (choices, Choices::default()));
}

#[test]
fn covariate_effects_come_back_in_their_own_units() {
    let rows = [
        ("20", "a"),
        ("30", "b"),
        ("50", "b"),
        ("60", "c"),
        ("40", "a"),
    ];
    let mut personas: Vec<Persona> = rows
        .iter()
        .map(|&(age, town)| persona(0, &[("age", age), ("town", town), ("twin", age)]))
        .collect();
    personas.push(persona(0, &[("town", "c")]));
    let wanted = ["age", "town", "twin"].map(String::from);
    let (basis, effects) = Covariates::new(&wanted, &personas.iter().map(Some).collect::<Vec<_>>())
        .unwrap()
        .whitened(6);
    assert_close(
        &basis.transposed().gram().cells,
        &Matrix::identity(4).scaled(6.0).cells,
    );
    // 0.1 a year, 2 for town b and −1 for c; the missing age counts as the mean, 40.
    let outcome = Matrix {
        rows: 6,
        columns: 1,
        cells: vec![2.0, 5.0, 7.0, 5.0, 4.0, 3.0],
    };
    let on_basis = basis.transposed().times(&outcome).scaled(1.0 / 6.0).cells;
    let (names, found): (Vec<&str>, Vec<f64>) = effects
        .iter()
        .map(|(name, weights)| (name.as_str(), stats::dot(weights, &on_basis)))
        .unzip();
    assert_eq!(names, ["age", "town:b", "town:c"]);
    assert_close(&found, &[0.1, 2.0, -1.0]);
}

#[test]
fn the_reproduction_priors_are_the_published_ones() {
    let coding = Coding::new(&unanswered().experiment);
    let prior = |prior| sampler::Hyperprior::new(prior, &coding, &[1.0, 1.0, 1.0, 2.0, 1.0]);
    let (bayesm, choicemodelr) = (prior(Prior::Bayesm), prior(Prior::Choicemodelr));
    assert_close(
        &[
            bayesm.freedom,
            choicemodelr.freedom,
            bayesm.tie,
            choicemodelr.tie,
        ],
        &[8.0, 10.0, 0.01, 0.01],
    );
    // The sampler sees the social column doubled, so that coefficient has a quarter of the variance.
    let matrix = |diagonal: [f64; 5], red_green: f64| {
        Matrix::from_fn(5, 5, |a, b| {
            if a == b {
                diagonal[a]
            } else {
                red_green * f64::from(a + b == 1)
            }
        })
        .cells
    };
    assert_close(&bayesm.scale.cells, &matrix([8.0, 8.0, 8.0, 2.0, 8.0], 0.0));
    assert_close(
        &choicemodelr.scale.cells,
        &matrix([40.0 / 3.0, 40.0 / 3.0, 10.0, 5.0, 40.0], -20.0 / 3.0),
    );
}

#[test]
fn a_saved_posterior_reads_back_unless_a_byte_changed() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("posterior.bin");
    let posterior = from_partworths(
        &[("a".into(), KEEN.into())],
        &unanswered().measures(),
        Seed::new(1),
    );
    posterior.write(&path, &7).unwrap();
    let (read, note) = Posterior::read::<u8>(&path).unwrap();
    assert_eq!(
        (read.draws, read.means, note),
        (posterior.draws, posterior.means, 7)
    );
    let whole = std::fs::read(&path).unwrap();
    for place in [40, whole.len() - 1] {
        let mut bytes = whole.clone();
        bytes[place] ^= 1;
        std::fs::write(&path, bytes).unwrap();
        assert!(
            Posterior::read::<u8>(&path)
                .unwrap_err()
                .to_string()
                .contains("damaged")
        );
    }
}
