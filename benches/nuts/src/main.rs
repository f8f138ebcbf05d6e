//! The hierarchical logit under bayesm's prior, sampled by nuts-rs. `sampler.py` runs it.
//!
//! It uses Groundswell's own SIMD likelihood, so that only the samplers differ.
//! Arguments: a choices file of numbers; `centred` or `non-centred`; the draws for each chain; and
//! the file for the draws of the population means.

#[allow(dead_code)]
#[path = "../../../src/estimate/sampler/lanes.rs"]
mod lanes;
#[allow(dead_code)]
#[path = "../../../src/estimate/sampler/likelihood.rs"]
mod likelihood;
#[allow(dead_code)]
#[path = "../../../src/support/stats/matrix.rs"]
mod matrix;
mod model;

/// What the borrowed files expect of their crate.
mod support {
    pub(crate) mod stats {
        pub(crate) use crate::matrix::Matrix;
    }
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

use likelihood::Rivals;
use model::Model;
use nuts_rs::{Chain, CpuLogpFunc, CpuMath, DiagNutsSettings, Settings};
use rand::{RngExt, SeedableRng};

const CHAINS: u64 = 2;
const TUNING: u64 = 400;

/// Each respondent's tasks, and the number of coefficients. The columns are respondent, task,
/// alternative and chosen, and then the predictors.
fn read(text: &str) -> (Vec<Rivals>, usize) {
    let numbers = |line: &str| {
        line.split(',')
            .map(|cell| cell.parse().expect("a number"))
            .collect()
    };
    let rows: Vec<Vec<f64>> = text.lines().skip(1).map(numbers).collect();
    let rivals = |task: &[Vec<f64>]| {
        let chosen = task.iter().find(|row| row[3] == 1.0).expect("a choice");
        let others = task.iter().filter(|row| row[3] == 0.0);
        others
            .flat_map(|row| {
                row.iter()
                    .zip(chosen)
                    .skip(4)
                    .map(|(own, chosen)| own - chosen)
            })
            .collect()
    };
    let tasks = |own: &[Vec<f64>]| own.chunk_by(|a, b| a[1] == b[1]).map(rivals).collect();
    (
        rows.chunk_by(|a, b| a[0] == b[0]).map(tasks).collect(),
        rows[0].len() - 4,
    )
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let [_, choices, form, draws, out] = &std::env::args().collect::<Vec<_>>()[..] else {
        return Err("run this through benches/sampler.py".into());
    };
    let (respondents, size) = read(&std::fs::read_to_string(choices)?);
    let settings = DiagNutsSettings {
        num_tune: TUNING,
        num_draws: draws.parse()?,
        ..Default::default()
    };
    let mut text = String::new();
    for chain in 0..CHAINS {
        let mut rng = rand::rngs::StdRng::seed_from_u64(chain);
        let model = Model::new(&respondents, size, form == "centred");
        let start: Vec<f64> = (0..model.dim())
            .map(|_| rng.random_range(-0.3..0.3))
            .collect();
        let mut sampler = settings.new_chain(chain, CpuMath::new(model), &mut rng)?;
        sampler.set_position(&start)?;
        for number in 0..TUNING + settings.num_draws {
            let (draw, _) = sampler.draw()?;
            if number >= TUNING {
                text += &(draw[..size]
                    .iter()
                    .map(f64::to_string)
                    .collect::<Vec<_>>()
                    .join(",")
                    + "\n");
            }
        }
    }
    Ok(std::fs::write(out, text)?)
}
