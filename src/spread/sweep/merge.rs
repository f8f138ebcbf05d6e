//! From shards to `cascades.csv`, `rounds.csv` and `amplification.csv`, one unit at a time.

use std::path::{Path, PathBuf};

use super::parts::{PartReader, unfinished};
use super::spread::{Samples, Spread};
use super::unit::{CellTotals, UnitResult};
use super::{Mixing, Scenario, Sweep, Unit};
use crate::Result;
use crate::spread::diffusion::seed_count;
use crate::support::table::CsvFile;

const CASCADE_COLUMNS: [&str; 13] = [
    "population",
    "network",
    "product",
    "agent_share",
    "seeding",
    "replicate",
    "nodes",
    "seeds",
    "adopters",
    "rounds",
    "agents",
    "agent_adopters",
    "people_adopters",
];
const ROUND_COLUMNS: [&str; 8] = [
    "population",
    "network",
    "agent_share",
    "seeding",
    "round",
    "adoption",
    "people_adoption",
    "agent_adoption",
];

/// Joins `parts`, which are the shards in order, and writes the sweep's tables into `out`.
pub(crate) fn merge(sweep: &Sweep, parts: &[PathBuf], out: &Path) -> Result<Spread> {
    let mut readers: Vec<PartReader> = parts
        .iter()
        .map(|path| Ok(PartReader::open(path)?.0))
        .collect::<Result<_>>()?;
    let mut cascades = Scenario::file(&out.join("cascades.csv"), &CASCADE_COLUMNS)?;
    let mut rounds = Scenario::file(&out.join("rounds.csv"), &ROUND_COLUMNS)?;
    let (mut spread, mut samples) = (Spread::new(sweep), Samples::new(sweep));
    let mut totals = vec![CellTotals::default(); sweep.cells().count()];
    for number in 0..sweep.units() {
        let (reader, unit) = (&mut readers[number % parts.len()], sweep.unit(number));
        let result = reader
            .next::<UnitResult>()
            .filter(|result| result.unit == number)
            .ok_or_else(|| unfinished(&reader.path))?;
        write_cascades(sweep, unit, &result, &mut cascades)?;
        samples.add(sweep, unit, &result);
        totals
            .iter_mut()
            .zip(&result.totals)
            .for_each(|(sum, own)| sum.add(own));
        if unit.replicate + 1 < sweep.settings.replicates {
            continue;
        }
        let curves = write_rounds(sweep, unit, &totals, &mut rounds)?;
        totals.fill(CellTotals::default());
        if unit.scenario == 0 {
            spread.curves.push(curves);
        }
        if unit.network + 1 == sweep.networks.len() {
            spread.add_scenario(
                sweep,
                unit.scenario,
                &std::mem::replace(&mut samples, Samples::new(sweep)),
            );
        }
    }
    spread.write_amplification(&out.join("amplification.csv"))?;
    cascades.finish()?;
    rounds.finish()?;
    Ok(spread)
}

fn write_cascades(
    sweep: &Sweep,
    unit: Unit,
    result: &UnitResult,
    file: &mut CsvFile,
) -> Result<()> {
    let (network, scenario) = (
        &sweep.networks[unit.network],
        sweep.scenarios[unit.scenario],
    );
    let (nodes, axes) = (network.nodes(), scenario.values());
    for (place, cell) in sweep.cells().enumerate() {
        let share = sweep.settings.agent_shares[cell.share];
        let share_text = share.to_string();
        for (product, outcomes) in sweep.products.iter().zip(&result.outcomes) {
            let [adopters, rounds, agent_adopters] = outcomes[place].map(|count| count as usize);
            file.cells([
                sweep.agents[cell.population].name,
                &network.name,
                &product.name,
                &share_text,
            ]);
            file.cell(sweep.settings.seeding[cell.policy].name());
            file.cells([
                unit.replicate + 1,
                nodes,
                seed_count(scenario.seed_share, nodes),
                adopters,
                rounds,
            ]);
            file.cells([
                Mixing::agent_count(nodes, share),
                agent_adopters,
                adopters - agent_adopters,
            ]);
            file.cells(&axes).end_row()?;
        }
    }
    Ok(())
}

/// Writes the mean share that has adopted by each round, and returns it for each cell.
fn write_rounds(
    sweep: &Sweep,
    unit: Unit,
    totals: &[CellTotals],
    file: &mut CsvFile,
) -> Result<Vec<Vec<f32>>> {
    let (network, axes) = (
        &sweep.networks[unit.network],
        sweep.scenarios[unit.scenario].values(),
    );
    let cascades = (sweep.products.len() * sweep.settings.replicates) as f64;
    let mut curves = Vec::new();
    for (cell, own) in sweep.cells().zip(totals) {
        let share = sweep.settings.agent_shares[cell.share];
        let (nodes, agents) = (
            network.nodes() as f64,
            Mixing::agent_count(network.nodes(), share) as f64,
        );
        let (mut people_so_far, mut agents_so_far, mut curve) = (0.0, 0.0, Vec::new());
        for (round, [new_people, new_agents]) in own.by_round.iter().enumerate() {
            people_so_far += *new_people as f64 / cascades;
            agents_so_far += *new_agents as f64 / cascades;
            let adoption = (people_so_far + agents_so_far) / nodes;
            file.cells([sweep.agents[cell.population].name, &network.name])
                .cell(share);
            file.cell(sweep.settings.seeding[cell.policy].name())
                .cell(round);
            file.estimates([
                adoption,
                people_so_far / (nodes - agents),
                agents_so_far / agents,
            ])
            .cells(&axes)
            .end_row()?;
            curve.push(adoption as f32);
        }
        curves.push(curve);
    }
    Ok(curves)
}
