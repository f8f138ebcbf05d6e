//! A fitted population, and the file that carries it to later stages.

use std::io::{BufRead, BufReader, Read};
use std::path::Path;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::support::files::{self, AtomicFile};
use crate::{Error, Result};

const FORMAT: u64 = 1;

/// One row of `parameters.csv`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Parameter {
    pub parameter: String,
    pub term: String,
    pub mean: f64,
    pub sd: f64,
    pub q05: f64,
    pub q95: f64,
    pub ess_bulk: f64,
    pub ess_tail: f64,
    pub rhat: f64,
}

/// How the chains ran. Part-worths fitted elsewhere have none of this.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct ChainDiagnostics {
    pub iterations: usize,
    pub max_rhat: f64,
    pub min_ess: f64,
    pub converged: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Posterior {
    pub respondents: Vec<String>,
    /// The number of coefficients that a respondent has.
    pub size: usize,
    /// Each respondent's posterior means in turn.
    pub means: Vec<f64>,
    /// The mean threshold in every recorded draw, chain after chain. Empty if there are no thresholds.
    pub mean_thresholds: Vec<f64>,
    /// The same for each factor's importance.
    pub importances: Vec<Vec<f64>>,
    pub parameters: Vec<Parameter>,
    pub sampling: Option<ChainDiagnostics>,
    /// Joint draws of everyone's coefficients, laid out like `means`, in random order.
    #[serde(skip)]
    pub draws: Vec<f32>,
}

#[derive(Serialize, Deserialize)]
struct Head<N, P> {
    format: u64,
    note: N,
    posterior: P,
    draws_hash: String,
}

impl Posterior {
    pub fn joint_draws(&self) -> std::slice::ChunksExact<'_, f32> {
        self.draws.chunks_exact(self.means.len())
    }

    /// One respondent's coefficients in each joint draw.
    pub fn draws_of(&self, respondent: usize) -> impl Iterator<Item = &[f32]> + Clone {
        self.joint_draws()
            .map(move |draw| &draw[respondent * self.size..][..self.size])
    }

    /// Writes a line of JSON, which includes the caller's `note`, then the draws as little-endian f32.
    pub fn write(&self, path: &Path, note: &impl Serialize) -> Result<()> {
        let bytes: Vec<u8> = self
            .draws
            .iter()
            .flat_map(|draw| draw.to_le_bytes())
            .collect();
        let head = Head {
            format: FORMAT,
            note,
            posterior: self,
            draws_hash: blake3::hash(&bytes).to_string(),
        };
        let mut file = AtomicFile::create(path)?;
        file.write(files::checksummed(&head).as_bytes())?;
        file.write(&bytes)?;
        file.finish()
    }

    pub fn read<N: DeserializeOwned>(path: &Path) -> Result<(Self, N)> {
        let mut file = BufReader::new(files::open(path)?);
        let (mut line, mut bytes) = (Vec::new(), Vec::new());
        (file
            .read_until(b'\n', &mut line)
            .and_then(|_| file.read_to_end(&mut bytes)))
        .map_err(|e| Error::unreadable(path, e))?;
        let head = files::verified(&line)
            .and_then(|_| serde_json::from_slice::<Head<N, Self>>(&line).ok());
        let Some(Head {
            note,
            mut posterior,
            ..
        }) = head.filter(|head| {
            head.format == FORMAT && head.draws_hash == blake3::hash(&bytes).to_string()
        })
        else {
            let error =
                Error::input("these estimates are damaged, or come from a newer Groundswell")
                    .in_file(path);
            return Err(error.remedy("run `groundswell estimate` on their study again"));
        };
        posterior.draws = bytes
            .as_chunks()
            .0
            .iter()
            .map(|&bytes| f32::from_le_bytes(bytes))
            .collect();
        Ok((posterior, note))
    }
}
