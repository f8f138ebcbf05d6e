//! A posterior as the CSV files that users read.

use std::path::Path;

use rayon::prelude::*;

use super::{Measures, Posterior, SocialCurve, clipped};
use crate::Result;
use crate::conjoint::experiment::Product;
use crate::support::stats::{quantile, sorted};
use crate::support::table::CsvFile;

/// The thresholds of this many respondents are summarised at a time, which bounds the memory.
const BATCH_SIZE: usize = 64;

/// Writes a row for each population-level parameter, with its convergence diagnostics.
pub(crate) fn write_parameters(path: &Path, posterior: &Posterior) -> Result<()> {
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
    let mut file = CsvFile::create(path, header)?;
    for parameter in &posterior.parameters {
        file.cell(&parameter.parameter).cell(&parameter.term);
        file.estimates([
            parameter.mean,
            parameter.sd,
            parameter.q05,
            parameter.q95,
            parameter.ess_bulk,
            parameter.rhat,
            parameter.ess_tail,
        ]);
        file.end_row()?;
    }
    file.finish()
}

/// Writes a row for each respondent, with the posterior mean of each part-worth.
pub(crate) fn write_partworths(
    path: &Path,
    posterior: &Posterior,
    measures: &Measures,
) -> Result<()> {
    let terms = measures.coding.terms();
    let mut header = vec!["respondent"];
    for term in &terms {
        header.push(&term.name);
    }

    let mut file = CsvFile::create(path, header)?;
    for (respondent, id) in posterior.respondents.iter().enumerate() {
        let means = posterior.means_of(respondent);
        file.cell(id);
        file.estimates(terms.iter().map(|term| term.of(means)));
        file.end_row()?;
    }
    file.finish()
}

/// Writes a row for each respondent and product. If the experiment has no thresholds, there is no
/// file to write.
pub(crate) fn write_thresholds(
    path: &Path,
    posterior: &Posterior,
    measures: &Measures,
    products: &[Product],
) -> Result<()> {
    if !measures.has_thresholds() {
        return Ok(());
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
    let mut file = CsvFile::create(path, header)?;
    let mean_curve = posterior.mean_curve();

    for (batch, ids) in posterior.respondents.chunks(BATCH_SIZE).enumerate() {
        let first = batch * BATCH_SIZE;
        let rows_by_respondent: Vec<Vec<ThresholdRow>> = (first..first + ids.len())
            .into_par_iter()
            .map(|respondent| threshold_rows(posterior, &mean_curve, measures, respondent))
            .collect();

        for (id, rows) in ids.iter().zip(rows_by_respondent) {
            for (product, row) in products.iter().zip(rows) {
                file.cell(id).cell(&product.name);
                file.estimates([
                    row.median,
                    row.low,
                    row.high,
                    row.p_never,
                    row.p_first_exposure,
                    row.point,
                ]);
                file.end_row()?;
            }
        }
    }
    file.finish()
}

/// The posterior of one respondent's threshold for one product.
struct ThresholdRow {
    /// The median of the clipped threshold, which `low` and `high` surround with a 90% interval.
    median: f64,
    low: f64,
    high: f64,
    /// The probability that the threshold is above 1.
    p_never: f64,
    /// The probability that it is 0 or less.
    p_first_exposure: f64,
    /// The unclipped threshold from the posterior means, or NaN if peers put the respondent off.
    point: f64,
}

impl ThresholdRow {
    fn new(draws: &[f64], point: f64) -> Self {
        let ordered = sorted(draws);
        let reported: Vec<f64> = ordered.iter().copied().map(clipped).collect();
        Self {
            median: quantile(&reported, 0.5),
            low: quantile(&reported, 0.05),
            high: quantile(&reported, 0.95),
            p_never: 1.0 - share_up_to(&ordered, 1.0),
            p_first_exposure: share_up_to(&ordered, 0.0),
            point,
        }
    }
}

/// One respondent's row for each product.
fn threshold_rows(
    posterior: &Posterior,
    mean_curve: &SocialCurve,
    measures: &Measures,
    respondent: usize,
) -> Vec<ThresholdRow> {
    let products = measures.product_count;
    let mut by_draw = vec![0.0; posterior.joint_draws().len() * products];
    let draws = posterior.draws_of(respondent);
    for (draw, (coefficients, thresholds)) in draws.zip(by_draw.chunks_mut(products)).enumerate() {
        measures.thresholds(coefficients, posterior.curve(draw), thresholds);
    }

    let means = posterior.means_of(respondent);
    let mut points = vec![f64::NAN; products];
    if measures.social(means) > 0.0 {
        measures.thresholds(means, mean_curve, &mut points);
    }

    let mut rows = Vec::with_capacity(products);
    for (product, point) in points.into_iter().enumerate() {
        let draws: Vec<f64> = by_draw.chunks(products).map(|draw| draw[product]).collect();
        rows.push(ThresholdRow::new(&draws, point));
    }
    rows
}

/// The share of values in rising order that are at most `limit`.
fn share_up_to(ordered: &[f64], limit: f64) -> f64 {
    ordered.partition_point(|&value| value <= limit) as f64 / ordered.len() as f64
}
