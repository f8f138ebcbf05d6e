//! A posterior as the CSV files that users read.

use std::path::Path;

use rayon::prelude::*;

use super::{Measures, Posterior, clipped};
use crate::Result;
use crate::conjoint::experiment::Product;
use crate::support::files;
use crate::support::stats::{quantile, sorted};
use crate::support::table::CsvFile;

/// Respondents whose thresholds are summarised at a time.
const BATCH: usize = 64;

pub(crate) fn write_tables(
    folder: &Path,
    posterior: &Posterior,
    measures: &Measures,
    products: &[Product],
) -> Result<()> {
    let header = [
        "parameter",
        "term",
        "mean",
        "sd",
        "q05",
        "q95",
        "ess_bulk",
        "rhat",
        "ess_tail",
    ];
    let mut file = CsvFile::create(&folder.join("parameters.csv"), header)?;
    for own in &posterior.parameters {
        let figures = [
            own.mean,
            own.sd,
            own.q05,
            own.q95,
            own.ess_bulk,
            own.rhat,
            own.ess_tail,
        ];
        file.cell(&own.parameter)
            .cell(&own.term)
            .estimates(figures)
            .end_row()?;
    }
    file.finish()?;

    let terms = measures.coding.terms();
    let header = std::iter::once("respondent").chain(terms.iter().map(|term| term.name.as_str()));
    let mut file = CsvFile::create(&folder.join("partworths.csv"), header)?;
    for (id, own) in posterior
        .respondents
        .iter()
        .zip(posterior.means.chunks(posterior.size))
    {
        file.cell(id)
            .estimates(terms.iter().map(|term| term.of(own)))
            .end_row()?;
    }
    file.finish()?;

    let path = folder.join("thresholds.csv");
    if measures.products == 0 {
        return files::remove(&path);
    }
    let header = [
        "respondent",
        "product",
        "threshold",
        "low",
        "high",
        "p_never",
        "p_first_exposure",
        "point",
    ];
    let mut file = CsvFile::create(&path, header)?;
    for (batch, ids) in posterior.respondents.chunks(BATCH).enumerate() {
        let rows: Vec<_> = (0..ids.len())
            .into_par_iter()
            .map(|who| thresholds(posterior, measures, batch * BATCH + who))
            .collect();
        for (id, own) in ids.iter().zip(rows) {
            for (product, figures) in products.iter().zip(own) {
                file.cell(id)
                    .cell(&product.name)
                    .estimates(figures)
                    .end_row()?;
            }
        }
    }
    file.finish()
}

/// One respondent's figures for each product.
fn thresholds(posterior: &Posterior, measures: &Measures, who: usize) -> Vec<[f64; 6]> {
    let mut draws = vec![0.0; posterior.joint_draws().len() * measures.products];
    for (own, coefficients) in draws
        .chunks_mut(measures.products)
        .zip(posterior.draws_of(who))
    {
        measures.thresholds(coefficients, own);
    }
    let means = &posterior.means[who * posterior.size..][..posterior.size];
    let mut points = vec![f64::NAN; measures.products];
    if measures.social(means) > 0.0 {
        measures.thresholds(means, &mut points);
    }
    let describe = |(product, point): (usize, f64)| {
        let ordered = sorted(
            &draws[product..]
                .iter()
                .step_by(measures.products)
                .copied()
                .collect::<Vec<_>>(),
        );
        let share_up_to = |limit: f64| {
            ordered.partition_point(|&threshold| threshold <= limit) as f64 / ordered.len() as f64
        };
        let reported: Vec<f64> = ordered.iter().copied().map(clipped).collect();
        let [median, low, high] =
            [0.5, 0.05, 0.95].map(|probability| quantile(&reported, probability));
        [
            median,
            low,
            high,
            1.0 - share_up_to(1.0),
            share_up_to(0.0),
            point,
        ]
    };
    points.into_iter().enumerate().map(describe).collect()
}
