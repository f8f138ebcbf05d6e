//! One replicate on one network: who sits where, and the cascades that follow.
//!
//! Compared cells share their random numbers. Each node has one rank in the order in which agents
//! take places, so a larger share keeps the smaller share's agents; one baseline respondent and one
//! draw among agents; and for each product one lottery ticket and one logit error.

use super::crowd::Leanings;
use super::grid::{Placement, Rule};
use super::{Crowd, Scenario, Sweep, SweepCell};
use crate::Result;
use crate::spread::diffusion::{
    Cascade, Countdown, Influence, Seeder, Weighted, needed, seed_count,
};
use crate::spread::network::Network;
use crate::support::seed::{Draw, Seed};

/// A population in place on the network.
struct Seated {
    leanings: Leanings,
    /// Each node's respondent.
    respondents: Vec<u32>,
}

pub(crate) struct Mixing<'a> {
    sweep: &'a Sweep<'a>,
    network: &'a Network,
    scenario: Scenario,
    seed: Seed,
    /// The nodes in the order in which agents take them, and each node's rank in it.
    order: Vec<u32>,
    pub ranks: Vec<u32>,
    /// Whether each node, if it is an agent, is known to be one. Empty if that makes no difference.
    disclosed: Vec<bool>,
    baseline: Seated,
    agents: Vec<Seated>,
}

/// Buffers that one thread reuses from cascade to cascade.
#[derive(Default)]
pub(crate) struct Workspace {
    thresholds: Vec<f64>,
    needs: Vec<u32>,
    errors: Vec<f64>,
    seeder: Seeder,
    countdown: Countdown,
    weighted: Weighted,
    cascade: Cascade,
    /// For each policy, the cascade with no agents.
    pub baselines: Vec<Cascade>,
}

fn placement_order(network: &Network, placement: Placement, seed: Seed) -> Vec<u32> {
    let mut order: Vec<u32> = (0..network.nodes() as u32).collect();
    seed.stream().shuffle(&mut order);
    let reach = |node: &u32| network.audience(*node as usize).len();
    match placement {
        Placement::Random => {}
        Placement::Hubs => order.sort_by_key(|node| std::cmp::Reverse(reach(node))),
        Placement::Periphery => order.sort_by_key(reach),
        Placement::Cluster => {
            // Outwards from a random node, and from another whenever a component is used up.
            let (mut reached, mut is_reached, mut next) = (Vec::new(), vec![false; order.len()], 0);
            let mut add = |reached: &mut Vec<u32>, node: u32| {
                reached.extend(
                    (!std::mem::replace(&mut is_reached[node as usize], true)).then_some(node),
                );
            };
            for start in order {
                add(&mut reached, start);
                while let Some(&node) = reached.get(next) {
                    network
                        .audience(node as usize)
                        .iter()
                        .for_each(|&other| add(&mut reached, other));
                    next += 1;
                }
            }
            return reached;
        }
    }
    order
}

impl<'a> Mixing<'a> {
    pub fn new(
        sweep: &'a Sweep<'a>,
        network: &'a Network,
        scenario: Scenario,
        replicate: usize,
    ) -> Result<Self> {
        let seed = sweep
            .seed
            .named("sweep")
            .named(&network.name)
            .numbered(replicate);
        let (nodes, kind) = (network.nodes(), sweep.settings.thresholds);
        let seat = |crowd: &Crowd, role: &str| -> Result<Seated> {
            let (pools, mut stream) = (
                crowd.pools(sweep.measures, kind, network)?,
                seed.named(role).stream(),
            );
            let draw = |node: usize| {
                let pool = &pools[network
                    .groups
                    .as_ref()
                    .map_or(0, |groups| groups.of_node[node] as usize)];
                pool[stream.below(pool.len())]
            };
            Ok(Seated {
                leanings: crowd.leanings(sweep.measures, kind, replicate),
                respondents: (0..nodes).map(draw).collect(),
            })
        };
        let order = placement_order(network, scenario.placement, seed.named("places"));
        let mut ranks = vec![0; nodes];
        order
            .iter()
            .zip(0..)
            .for_each(|(&node, rank)| ranks[node as usize] = rank);
        let mut stream = seed.named("disclosure").stream();
        Ok(Self {
            disclosed: (0..nodes)
                .filter(|_| scenario.agent_weight != 1.0)
                .map(|_| stream.chance(scenario.disclosed_share))
                .collect(),
            baseline: seat(&sweep.baseline, "people")?,
            agents: sweep
                .agents
                .iter()
                .map(|crowd| seat(crowd, "agents"))
                .collect::<Result<_>>()?,
            sweep,
            network,
            scenario,
            seed,
            order,
            ranks,
        })
    }

    /// `round(nodes × share)`; the nudge keeps a product such as 0.58 × 25 from falling just short of a half.
    pub fn agent_count(nodes: usize, share: f64) -> usize {
        ((nodes as f64 * share * (1.0 + 1e-14)).round() as usize).min(nodes)
    }

    fn seat(
        &self,
        seated: &Seated,
        product: usize,
        nodes: impl Iterator<Item = usize>,
        space: &mut Workspace,
    ) {
        for node in nodes {
            let error = space.errors.get(node).copied().unwrap_or(0.0);
            let threshold =
                seated
                    .leanings
                    .threshold(seated.respondents[node] as usize, product, error);
            (space.thresholds[node], space.needs[node]) =
                (threshold, needed(threshold, self.network.degrees()[node]));
        }
    }

    /// The threshold of each node when the baseline holds them all.
    pub fn baseline_thresholds(&self, product: usize) -> Vec<f64> {
        self.baseline
            .respondents
            .iter()
            .map(|&who| self.baseline.leanings.threshold(who as usize, product, 0.0))
            .collect()
    }

    /// Runs every cell's cascade for one product. `visit` also gets the cascade without agents.
    pub fn run(
        &self,
        product: usize,
        space: &mut Workspace,
        mut visit: impl FnMut(SweepCell, &Cascade, &Cascade),
    ) {
        let (settings, nodes) = (self.sweep.settings, self.network.nodes());
        let seed = self
            .seed
            .named("product")
            .named(&self.sweep.products[product].name);
        let (mut stream, seeds) = (seed.stream(), seed_count(self.scenario.seed_share, nodes));
        space.seeder.draw_lots(nodes, &mut stream);
        space.errors.clear();
        if self.scenario.rule == Rule::Logit {
            space.errors.extend((0..nodes).map(|_| stream.logistic()));
        }
        space.thresholds.resize(nodes, 0.0);
        space.needs.resize(nodes, 0);
        space
            .baselines
            .resize_with(settings.seeding.len(), Cascade::default);
        self.seat(&self.baseline, product, 0..nodes, space);
        let mut starts = Vec::new();
        for (place, &policy) in settings.seeding.iter().enumerate() {
            starts.push(
                space
                    .seeder
                    .pick(policy, self.network, &space.thresholds, seeds),
            );
            self.spread(0, &starts[place], seed, space);
            std::mem::swap(&mut space.cascade, &mut space.baselines[place]);
        }
        let mut taken = 0;
        for (population, seated) in self.agents.iter().enumerate() {
            let ranked =
                |ranks: std::ops::Range<usize>| self.order[ranks].iter().map(|&node| node as usize);
            self.seat(
                &self.baseline,
                product,
                ranked(0..std::mem::take(&mut taken)),
                space,
            );
            for (share, &agent_share) in settings.agent_shares.iter().enumerate() {
                let agents = Self::agent_count(nodes, agent_share);
                // Only the nodes that change hands need new thresholds.
                self.seat(
                    if agents > taken {
                        seated
                    } else {
                        &self.baseline
                    },
                    product,
                    ranked(taken.min(agents)..taken.max(agents)),
                    space,
                );
                taken = agents;
                for (policy, &seeding) in settings.seeding.iter().enumerate() {
                    if agents > 0 {
                        if seeding.depends_on_thresholds() {
                            starts[policy] =
                                space
                                    .seeder
                                    .pick(seeding, self.network, &space.thresholds, seeds);
                        }
                        self.spread(agents, &starts[policy], seed, space);
                    }
                    let baseline = &space.baselines[policy];
                    visit(
                        SweepCell {
                            population,
                            share,
                            policy,
                        },
                        if agents > 0 { &space.cascade } else { baseline },
                        baseline,
                    );
                }
            }
        }
    }

    fn spread(&self, agents: usize, seeds: &[u32], seed: Seed, space: &mut Workspace) {
        let Scenario {
            agent_weight,
            rewiring,
            ..
        } = self.scenario;
        if !self.network.is_weighted() && self.disclosed.is_empty() && rewiring == 0.0 {
            return space.countdown.run(
                self.network,
                space.needs.iter().copied(),
                seeds,
                &mut space.cascade,
            );
        }
        let is_agent = |node: usize| (self.ranks[node] as usize) < agents;
        let discount = |from: usize, to: usize| {
            if self.disclosed.get(from) == Some(&true) && is_agent(from) && !is_agent(to) {
                agent_weight
            } else {
                1.0
            }
        };
        let mut influence = Influence {
            discount: &discount,
            rewiring: (rewiring > 0.0).then(|| (rewiring, seed.named("rewiring").stream())),
        };
        space.weighted.run(
            self.network,
            &space.thresholds,
            seeds,
            &mut influence,
            &mut space.cascade,
        );
    }
}
