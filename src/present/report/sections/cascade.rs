//! One cascade on a small network at two shares of agents, side by side.

use crate::Result;
use crate::conjoint::experiment::percent;
use crate::present::report::draw::{Figure, Graph, layout};
use crate::present::report::page::Choice;
use crate::present::report::{Block, Report};
use crate::spread::diffusion::Cascade;
use crate::spread::sweep::{Mixing, Sweep, Testbed, Workspace};

/// A network of the study's is drawn if it has this many nodes, and few enough ties.
const NODES: std::ops::RangeInclusive<usize> = 40..=150;
const MAX_TIES: usize = 900;
const REPLICATES: usize = 12;
const MAX_PRODUCTS: usize = 40;
const MAX_POPULATIONS: usize = 12;
/// The share of agents that is shown, or the nearest that the study has.
const SHOWN_SHARE: f64 = 0.4;

/// The same product and luck, without agents and with them.
struct Pair {
    population: usize,
    product: usize,
    is_agent: Vec<bool>,
    cascades: [Cascade; 2],
}

/// For each population, the pair whose sizes and whose difference are nearest to their means, and those means.
fn typical_pairs(sweep: &Sweep, share: usize) -> Result<Vec<(Pair, [f64; 2])>> {
    let (network, mut space, mut pairs) = (&sweep.networks[0], Workspace::default(), Vec::new());
    let agents = Mixing::agent_count(network.nodes(), sweep.settings.agent_shares[share]);
    for replicate in 0..REPLICATES {
        let mixing = Mixing::new(sweep, network, sweep.scenarios[0], replicate)?;
        let is_agent: Vec<bool> = mixing
            .ranks
            .iter()
            .map(|&rank| (rank as usize) < agents)
            .collect();
        for product in
            (0..sweep.products.len()).step_by(sweep.products.len().div_ceil(MAX_PRODUCTS))
        {
            mixing.run(product, &mut space, |cell, mixed, alone| {
                if (cell.share, cell.policy) == (share, 0) {
                    pairs.push(Pair {
                        population: cell.population,
                        product,
                        is_agent: is_agent.clone(),
                        cascades: [alone.clone(), mixed.clone()],
                    });
                }
            });
        }
    }
    let typical = |population: usize| {
        let mut own: Vec<Pair> = pairs
            .extract_if(.., |pair| pair.population == population)
            .collect();
        let sizes = |pair: &Pair| {
            pair.cascades
                .each_ref()
                .map(|cascade| cascade.size() as f64)
        };
        let means = [0, 1]
            .map(|side| own.iter().map(|pair| sizes(pair)[side]).sum::<f64>() / own.len() as f64);
        own.sort_by_key(|pair| {
            let [alone, mixed] = [0, 1].map(|side| sizes(pair)[side] - means[side]);
            (alone * alone + mixed * mixed + 4.0 * (mixed - alone).powi(2)) as u64
        });
        (own.swap_remove(0), means)
    };
    Ok((0..sweep.agents.len().min(MAX_POPULATIONS))
        .map(typical)
        .collect())
}

fn frames(cascade: &Cascade, nodes: usize) -> Vec<String> {
    let mut frame = vec!['0'; nodes];
    let after = |newest: &[u32]| {
        newest.iter().for_each(|&node| frame[node as usize] = '1');
        frame.iter().collect()
    };
    cascade.by_round().map(after).collect()
}

pub(in crate::present::report) fn blocks(report: &Report) -> Result<Vec<Block>> {
    let Some((whole, _)) = report.spread else {
        return Ok(Vec::new());
    };
    let shares = &whole.settings.agent_shares;
    let distance = |place: &usize| (shares[*place] - SHOWN_SHARE).abs();
    let Some(share) = (0..shares.len())
        .filter(|&place| shares[place] > 0.0)
        .min_by(|a, b| distance(a).total_cmp(&distance(b)))
    else {
        return Ok(Vec::new());
    };
    let own = whole
        .networks
        .iter()
        .filter(|own| NODES.contains(&own.nodes()) && own.ties().count() <= MAX_TIES)
        .max_by_key(|own| own.nodes());
    let networks = own.map_or_else(
        || Testbed::reference_networks(90, 1),
        |own| Ok(vec![own.clone()]),
    )?;
    let sweep = Sweep {
        networks: &networks,
        scenarios: whole.scenarios.clone(),
        agents: whole.agents.clone(),
        stamp: String::new(),
        ..*whole
    };
    let (network, pairs) = (&networks[0], typical_pairs(&sweep, share)?);
    let ends: Vec<[usize; 2]> = network.ties().map(Into::into).collect();
    let (places, ties) = (
        layout(network.nodes(), &ends),
        ends.iter().map(|&ends| (ends, 0, None)).collect::<Vec<_>>(),
    );
    let show = |(pair, [alone, mixed]): &(Pair, [f64; 2])| {
        let (name, product) = (
            sweep.agents[pair.population].name,
            &sweep.products[pair.product].name,
        );
        let place = own.map_or(
            "a generated network, since the study has none that is small enough to draw".to_owned(),
            |own| format!("the network {}", own.name),
        );
        let caption = format!(
            "The product {product} on {place}. Filled nodes have adopted, and squares are agents. Both sides share their luck. \
             Single cascades vary widely: this pair is the nearest to the averages here, {alone:.0} and {mixed:.0} adopters."
        );
        let columns = [
            "population",
            "node",
            "agent_share",
            "is_agent",
            "round",
            "x",
            "y",
        ];
        let mut figure = Figure::new(
            if pair.population == 0 { "cascade" } else { "" },
            caption,
            &report.evidence(true),
            &columns,
        );
        let (colours, nobody) = (
            [sweep.baseline.name, name].map(|own| report.colour(own)),
            vec![false; network.nodes()],
        );
        [sweep.baseline.name, name]
            .into_iter()
            .zip(colours)
            .for_each(|(own, colour)| figure.key(&report.label(own), colour));
        for ((share, is_agent), cascade) in [(0.0, &nobody), (shares[share], &pair.is_agent)]
            .into_iter()
            .zip(&pair.cascades)
        {
            let title = if share == 0.0 {
                "No agents".to_owned()
            } else {
                format!("{} agents", percent(share))
            };
            figure.panel(
                Graph {
                    title: &title,
                    places: &places,
                    ties: &ties,
                    is_agent,
                    colours,
                    frames: &frames(cascade, network.nodes()),
                }
                .draw(),
            );
            for (node, [x, y]) in places.iter().enumerate() {
                let round = cascade
                    .adopters()
                    .find(|own| own.0 == node)
                    .map_or(f64::NAN, |own| own.1 as f64);
                figure.row(
                    &[name, &network.label(node).unwrap_or_default()],
                    &[share, is_agent[node].into(), round, *x, *y],
                );
            }
        }
        vec![Block::Figure(figure)]
    };
    let options = pairs
        .iter()
        .map(|(pair, _)| report.label(sweep.agents[pair.population].name))
        .collect();
    Ok(vec![Block::Switch {
        choice: Choice {
            id: "agents",
            label: "Agents",
            options,
            selected: 0,
        },
        rounds: pairs
            .iter()
            .flat_map(|(pair, _)| &pair.cascades)
            .map(Cascade::rounds)
            .max(),
        options: pairs.iter().map(show).collect(),
    }])
}
