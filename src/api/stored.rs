//! Reading an output folder without its study, and comparing populations from one or two.

use std::fmt;
use std::path::{Path, PathBuf};

use crate::Result;
use crate::compare::Comparison;
use crate::compare::format::ComparisonV1;
use crate::estimate::PopulationSummary;
use crate::fitted::Fitted;
use crate::present::{Text, terminal};
use crate::store::{Access, PopulationFile, Store};
use crate::support::files;
use crate::support::stats::Interval;

/// The results in an output folder. Nothing here writes, locks or calls.
///
/// ```no_run
/// use groundswell::StoredResults;
///
/// let results = StoredResults::open("out")?;
/// let comparison = results.population("haiku")?.compare(&results.population("human")?)?;
/// print!("{}", comparison.text);
/// # Ok::<(), groundswell::Error>(())
/// ```
pub struct StoredResults {
    store: Store,
}

/// One population's estimates and choices, read from an output folder.
pub struct StoredPopulation {
    fitted: Fitted,
    /// Its folder and its name, as in `out:haiku`.
    full_name: String,
}

/// How one population differs from another.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct PopulationComparison {
    /// The first's mean threshold less the second's. It is missing if the experiment has no
    /// thresholds.
    pub mean_threshold_difference: Option<Interval>,
    /// Every figure, as `groundswell compare --json` prints them.
    pub json: String,
    /// The main figures, for people to read.
    pub text: Text,
}

impl StoredResults {
    /// The results in the folder `out`. Each file is read only when it is asked for.
    pub fn open(out: impl AsRef<Path>) -> Result<Self> {
        let store = Store::open(out.as_ref(), Access::Read, Vec::new())?;
        Ok(Self { store })
    }

    /// The contents of `summary.json`.
    pub fn summary(&self) -> Result<serde_json::Value> {
        self.store.read_summary()
    }

    /// The path of a population's `thresholds.csv`. It fails if the table has been damaged.
    pub fn thresholds_file(&self, population: &str) -> Result<PathBuf> {
        let fitted = self.store.read_fit(population)?;
        self.store
            .sound_table(&fitted.record, PopulationFile::Thresholds)
    }

    /// Reads the population of this name.
    pub fn population(&self, name: &str) -> Result<StoredPopulation> {
        let fitted = self.store.read_fit_with_choices(name)?;
        let full_name = format!("{}:{name}", self.store.folder().display());
        if self.store.summary_omits(name) {
            tracing::warn!(
                "`{full_name}` is from an earlier run: \
                 the latest study in that folder has no `{name}`"
            );
        }
        Ok(StoredPopulation { fitted, full_name })
    }
}

impl StoredPopulation {
    /// Its headline figures and warnings.
    pub fn summary(&self) -> PopulationSummary {
        self.fitted.summary()
    }

    /// Measures this population against `reference`, as `groundswell compare` does.
    pub fn compare(&self, reference: &Self) -> Result<PopulationComparison> {
        let fits = [&self.fitted, &reference.fitted];
        let mut names = fits.map(|fit| fit.record.name.as_str());
        if names[0] == names[1] {
            names = [&self.full_name, &reference.full_name];
        }

        let comparison = Comparison::new(fits, names)?.with_adoption(fits)?;
        Ok(PopulationComparison {
            mean_threshold_difference: comparison.mean_threshold_difference,
            json: files::pretty_json(&ComparisonV1::from(&comparison)),
            text: terminal::comparison::describe(&comparison, &self.fitted, &reference.fitted),
        })
    }
}

impl fmt::Debug for StoredResults {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("StoredResults")
            .field(&self.store.folder())
            .finish()
    }
}

impl fmt::Debug for StoredPopulation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("StoredPopulation")
            .field(&self.full_name)
            .finish()
    }
}
