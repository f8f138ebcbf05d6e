//! A society's outcome as CSV tables.

use std::path::Path;

use super::SocietyOutcome;
use super::action::SCALE_POINTS;
use crate::Result;
use crate::support::table::CsvFile;

impl SocietyOutcome {
    /// Writes the adopters of each arm and round, beside the forecast.
    pub fn write_adoption(&self, path: &Path) -> Result<()> {
        let header = [
            "arm",
            "round",
            "nodes",
            "adopters",
            "live_adopters",
            "forecast",
            "forecast_low",
            "forecast_high",
        ];
        let mut csv = CsvFile::create(path, header)?;

        for arm in &self.arms {
            for (round, (adopters, band)) in arm.adoption.iter().zip(&arm.forecast).enumerate() {
                csv.cell(&arm.name)
                    .cells([round, self.nodes, adopters.all, adopters.live])
                    .estimates([band.mean, band.low, band.high])
                    .end_row()?;
            }
        }
        csv.finish()
    }

    /// Writes each live agent's stated threshold, round of adoption and exposure.
    pub fn write_agents(&self, path: &Path) -> Result<()> {
        let header = [
            "arm",
            "node",
            "persona",
            "stated_threshold",
            "adopted_in",
            "exposure",
        ];
        let mut csv = CsvFile::create(path, header)?;

        for arm in &self.arms {
            for agent in &arm.agents {
                csv.cells([&arm.name, &agent.node, &agent.persona])
                    .estimates([or_blank(agent.stated)])
                    .cell(agent.adopted_in)
                    .estimates([or_blank(agent.exposure)])
                    .end_row()?;
            }
        }
        csv.finish()
    }

    /// Writes the answers to each private question by round, with their mean and polarisation.
    pub fn write_opinions(&self, path: &Path) -> Result<()> {
        let first_columns = ["arm", "question", "round", "mean", "polarisation"];
        let mut header = Vec::from(first_columns.map(str::to_owned));
        for point in 1..=SCALE_POINTS {
            header.push(format!("answered_{point}"));
        }
        let mut csv = CsvFile::create(path, header)?;

        for arm in &self.arms {
            for opinions in &arm.opinions {
                csv.cells([&arm.name, &opinions.question])
                    .cell(opinions.round)
                    .estimates([or_blank(opinions.mean), or_blank(opinions.polarisation)])
                    .cells(opinions.counts)
                    .end_row()?;
            }
        }
        csv.finish()
    }
}

/// An estimate that is not a number is written as an empty cell.
fn or_blank(estimate: Option<f64>) -> f64 {
    estimate.unwrap_or(f64::NAN)
}
