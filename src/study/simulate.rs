//! The third stage: the sweep, whole or in shards.

use std::path::PathBuf;

use super::Session;
use crate::estimate::Measures;
use crate::fitted::Fitted;
use crate::spread::sweep::{self, Crowd, DiffusionSettings, Shard, Spread, Sweep};
use crate::support::files::{self, fingerprint};
use crate::support::seed::Seed;
use crate::{Error, Result};

const RESULT: &str = "sweep.json";
const TABLES: [&str; 3] = ["cascades.csv", "rounds.csv", "amplification.csv"];

impl<'s> Session<'s> {
    pub(crate) fn diffusion(&self) -> Result<&'s DiffusionSettings> {
        self.study.diffusion.as_ref().ok_or_else(|| {
            Error::input("this study has nothing to simulate")
                .in_file(&self.study.file.path)
                .remedy("add a [diffusion] table with `networks`")
        })
    }

    pub(crate) fn shard_folder(&self) -> PathBuf {
        self.out.join("shards")
    }

    pub(crate) fn sweep<'a>(
        &'a self,
        fitted: &'a [Fitted],
        measures: &'a Measures,
    ) -> Result<Sweep<'a>> {
        let (study, settings, baseline) = (self.study, self.diffusion()?, self.study.baseline());
        let networks = study.networks()?;
        // A lone population is mixed into itself, which shows its own spread.
        let others = fitted
            .iter()
            .enumerate()
            .filter(|(place, _)| *place != baseline || fitted.len() == 1);
        let agents: Vec<Crowd> = others.map(|(_, own)| own.crowd()).collect();
        settings.size(
            &study.file,
            agents.len(),
            networks.len(),
            study.products.len(),
        )?;
        let estimates: Vec<_> = fitted
            .iter()
            .map(|own| (&own.record.name, &own.record.stamp, &own.record.traits))
            .collect();
        let stamp = fingerprint(&(
            estimates,
            settings,
            networks
                .iter()
                .map(|network| network.fingerprint())
                .collect::<Vec<_>>(),
            self.seed,
        ));
        let (scenarios, products, seed) = (
            settings.scenarios(),
            &study.products[..],
            Seed::new(self.seed),
        );
        Ok(Sweep {
            settings,
            scenarios,
            networks,
            products,
            measures,
            baseline: fitted[baseline].crowd(),
            agents,
            seed,
            stamp,
        })
    }

    /// The saved sweep, if it follows from `fitted` and its tables are all there.
    pub(crate) fn saved_spread(&self, fitted: &[Fitted]) -> Result<Option<Spread>> {
        if self.study.diffusion.is_none()
            || !TABLES.iter().all(|table| self.out.join(table).is_file())
        {
            return Ok(None);
        }
        let saved: Option<Spread> = files::saved_json(&self.out.join(RESULT));
        let stamp = self.sweep(fitted, &fitted[0].measures())?.stamp;
        Ok(saved.filter(|saved| saved.stamp == stamp))
    }

    /// Removes the sweep's results, and says whether there were any. Shards stay.
    pub(super) fn remove_sweep(&self) -> Result<bool> {
        let existed = self.out.join(RESULT).exists();
        [RESULT]
            .iter()
            .chain(&TABLES)
            .try_for_each(|name| files::remove(&self.out.join(name)))?;
        Ok(existed)
    }

    /// Runs the sweep if it is out of date. Without a `[diffusion]` table, it clears any old one away.
    pub(crate) fn simulate(&self, fitted: &[Fitted]) -> Result<Option<Spread>> {
        if self.study.diffusion.is_none() {
            return self.remove_sweep().map(|_| None);
        }
        if let Some(saved) = self.saved_spread(fitted)? {
            return Ok(Some(saved));
        }
        let (measures, part) = (fitted[0].measures(), self.out.join("sweep.partial"));
        let sweep = self.sweep(fitted, &measures)?;
        tracing::info!("simulating {} cascades", sweep.units() * sweep.unit_size());
        sweep::run_shard(&sweep, Shard::WHOLE, &part, &self.run.monitor)?;
        let spread = self.join(&sweep, std::slice::from_ref(&part))?;
        files::remove(&part)?;
        Ok(Some(spread))
    }

    fn join(&self, sweep: &Sweep, parts: &[PathBuf]) -> Result<Spread> {
        let _bar = self.run.monitor.track("writing cascades", None);
        sweep
            .shortage()
            .iter()
            .for_each(|shortage| tracing::warn!("{shortage}"));
        // The result vouches for the tables, so it goes first and comes back last.
        files::remove(&self.out.join(RESULT))?;
        let spread = sweep::merge(sweep, parts, &self.out)?;
        files::write(&self.out.join(RESULT), files::json(&spread))?;
        Ok(spread)
    }

    /// Runs one shard from finished estimates, and returns its file.
    pub(crate) fn simulate_shard(&self, shard: Shard) -> Result<PathBuf> {
        self.diffusion()?;
        let (fitted, path) = (
            self.finished_estimates()?,
            self.shard_folder().join(shard.file_name()),
        );
        sweep::run_shard(
            &self.sweep(&fitted, &fitted[0].measures())?,
            shard,
            &path,
            &self.run.monitor,
        )?;
        Ok(path)
    }

    pub(crate) fn merge_shards(&self, fitted: &[Fitted]) -> Result<Spread> {
        let measures = fitted[0].measures();
        let sweep = self.sweep(fitted, &measures)?;
        self.join(&sweep, &sweep::find_shards(&sweep, &self.shard_folder())?)
    }
}
