//! The hierarchical logit under bayesm's prior, sampled by nuts-rs. `sampler.py` runs it.
//!
//! It uses Groundswell's own SIMD likelihood, so that only the samplers differ. The arguments are a
//! file of choices; `centred` or `non-centred`; the number of draws for each chain; and the file
//! for the draws of the population means.

mod choices;
mod model;

#[allow(dead_code)]
#[path = "../../../src/estimate/sampler/lanes.rs"]
mod lanes;
#[allow(dead_code)]
#[path = "../../../src/estimate/sampler/likelihood.rs"]
mod likelihood;
#[allow(dead_code)]
#[path = "../../../src/estimate/sampler/linalg.rs"]
mod linalg;
#[allow(dead_code)]
#[path = "../../../src/support/stats/matrix.rs"]
mod matrix;

use std::error::Error;

use choices::ChoiceData;
use model::{NutsModel, Parameterisation};
use nuts_rs::{Chain, CpuLogpFunc, CpuMath, DiagNutsSettings, Settings};
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};

const CHAINS: u64 = 2;
const TUNING_DRAWS: u64 = 400;

/// The path by which the borrowed files know `Matrix`.
mod support {
    pub(crate) mod stats {
        pub(crate) use crate::matrix::Matrix;
    }
}

/// The dot product, which `matrix.rs` expects of its parent module.
fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [choices_path, parameterisation, draws, out_path] = arguments.as_slice() else {
        return Err("run this through benches/sampler.py".into());
    };
    let data = ChoiceData::parse(&std::fs::read_to_string(choices_path)?);
    let parameterisation = if parameterisation == "centred" {
        Parameterisation::Centred
    } else {
        Parameterisation::NonCentred
    };
    let settings = DiagNutsSettings {
        num_tune: TUNING_DRAWS,
        num_draws: draws.parse()?,
        ..Default::default()
    };

    let mut csv = String::new();
    for chain in 0..CHAINS {
        let mut rng = StdRng::seed_from_u64(chain);
        let model = NutsModel::new(&data, parameterisation);
        let start: Vec<f64> = (0..model.dim())
            .map(|_| rng.random_range(-0.3..0.3))
            .collect();
        let mut sampler = settings.new_chain(chain, CpuMath::new(model), &mut rng)?;
        sampler.set_position(&start)?;

        for _ in 0..TUNING_DRAWS {
            sampler.draw()?;
        }
        for _ in 0..settings.num_draws {
            let (draw, _) = sampler.draw()?;
            let means: Vec<String> = draw[..data.size].iter().map(f64::to_string).collect();
            csv.push_str(&means.join(","));
            csv.push('\n');
        }
    }
    std::fs::write(out_path, csv)?;
    Ok(())
}
