//! One replicate on one network: who is at each node, and the cascades that follow.
//!
//! Cells that are compared use the same random numbers. Each node has:
//!
//! - one rank in the order in which nodes become agents, so that a larger share keeps the agents
//!   of a smaller one;
//! - one respondent of the baseline, and one draw among agents;
//! - for each product, one ticket in the lottery for seeds and one logit error.

use super::crowd::Leanings;
use super::placement::placement_order;
use super::pool::WeightedPool;
use super::scenario::Rule;
use super::{Crowd, Scenario, Sweep, SweepCell};
use crate::Result;
use crate::spread::diffusion::{
    Cascade, CountdownKernel, Influence, Rewiring, Seeder, Seeding, WeightedKernel, needed,
    seed_count,
};
use crate::spread::network::Network;
use crate::support::seed::{Draw, Seed};

/// The random draws of one scenario, network and replicate, from which its cascades are run.
pub(crate) struct Mixing<'a> {
    sweep: &'a Sweep<'a>,
    network: &'a Network,
    scenario: Scenario,
    seed: Seed,
    /// The nodes in the order in which they become agents.
    order: Vec<u32>,
    /// Each node's position in that order. With `n` agents, they are the nodes ranked below `n`.
    pub ranks: Vec<u32>,
    /// Whether each node is known to be an agent if it is one. This is empty if agents count as
    /// much as people, since it then makes no difference.
    disclosed: Vec<bool>,
    baseline: PlacedPopulation,
    agents: Vec<PlacedPopulation>,
}

/// A population with a respondent drawn for every node.
struct PlacedPopulation {
    leanings: Leanings,
    /// Each node's respondent.
    respondents: Vec<u32>,
}

/// Buffers that one thread reuses from cascade to cascade.
#[derive(Default)]
pub(crate) struct Workspace {
    /// Each node's threshold for the product in hand.
    thresholds: Vec<f64>,
    /// The adopting neighbours that each node needs to meet that threshold.
    needs: Vec<u32>,
    /// Each node's logit error. This is empty under the plain threshold rule.
    errors: Vec<f64>,
    seeder: Seeder,
    countdown: CountdownKernel,
    weighted: WeightedKernel,
    /// The cascade that was run last.
    cascade: Cascade,
    /// For each policy, the cascade without agents.
    baselines: Vec<Cascade>,
}

impl PlacedPopulation {
    /// Draws a respondent for each node, from those who fit its block.
    fn draw(
        crowd: &Crowd,
        sweep: &Sweep,
        network: &Network,
        replicate: usize,
        seed: Seed,
    ) -> Result<Self> {
        let kind = sweep.settings.thresholds;
        let weights = sweep.respondent_weights(crowd, replicate);
        let mut pools = Vec::new();
        for members in crowd.pools(sweep.measures, kind, network)? {
            pools.push(WeightedPool::new(members, &weights));
        }

        let mut stream = seed.stream();
        let mut respondents = Vec::with_capacity(network.nodes());
        for node in 0..network.nodes() {
            let pool = match &network.groups {
                Some(groups) => &pools[groups.of_node[node] as usize],
                None => &pools[0],
            };
            respondents.push(pool.draw(&mut stream));
        }

        Ok(Self {
            leanings: crowd.leanings(sweep.measures, kind, replicate),
            respondents,
        })
    }

    #[inline]
    fn threshold(&self, node: usize, product: usize, error: f64) -> f64 {
        let respondent = self.respondents[node] as usize;
        self.leanings.threshold(respondent, product, error)
    }
}

impl<'a> Mixing<'a> {
    /// Draws the respondents and the order of agents for one replicate.
    pub fn new(
        sweep: &'a Sweep<'a>,
        network: &'a Network,
        scenario: Scenario,
        replicate: usize,
    ) -> Result<Self> {
        let nodes = network.nodes();
        let network_seed = sweep.seed.named("sweep").named(&network.name);
        let seed = network_seed.numbered(replicate);

        let order = placement_order(network, scenario.placement, seed.named("places"));
        let mut ranks = vec![0; nodes];
        for (rank, &node) in order.iter().enumerate() {
            ranks[node as usize] = rank as u32;
        }

        let mut disclosed = Vec::new();
        if scenario.agent_weight != 1.0 {
            let mut stream = seed.named("disclosure").stream();
            disclosed.resize_with(nodes, || stream.chance(scenario.disclosed_share));
        }

        let place = |crowd: &Crowd, role: &str| {
            PlacedPopulation::draw(crowd, sweep, network, replicate, seed.named(role))
        };
        let baseline = place(&sweep.baseline, "people")?;
        let mut agents = Vec::new();
        for crowd in &sweep.agents {
            agents.push(place(crowd, "agents")?);
        }

        Ok(Self {
            sweep,
            network,
            scenario,
            seed,
            order,
            ranks,
            disclosed,
            baseline,
            agents,
        })
    }

    /// Returns `round(nodes × share)`.
    #[inline]
    pub fn agent_count(nodes: usize, share: f64) -> usize {
        // This keeps a product such as 0.58 × 25 from falling just short of a half.
        const NUDGE_UP: f64 = 1.0 + 1e-14;

        let count = (nodes as f64 * share * NUDGE_UP).round() as usize;
        count.min(nodes)
    }

    /// Counts the agents among `nodes`, when the whole network has this many `agents`.
    #[inline]
    pub(super) fn agents_among(&self, nodes: &[u32], agents: usize) -> usize {
        let agents = agents as u32;
        let ranks = nodes.iter().map(|&node| self.ranks[node as usize]);
        ranks.filter(|&rank| rank < agents).count()
    }

    /// Returns the threshold of each node when none is an agent.
    pub fn baseline_thresholds(&self, product: usize) -> Vec<f64> {
        (0..self.network.nodes())
            .map(|node| self.baseline.threshold(node, product, 0.0))
            .collect()
    }

    /// Runs every cell's cascade for one product, in the order of [`Sweep::cells`].
    ///
    /// `visit` gets the cell, its cascade, and the matching cascade without agents.
    pub fn run(
        &self,
        product: usize,
        workspace: &mut Workspace,
        mut visit: impl FnMut(SweepCell, &Cascade, &Cascade),
    ) {
        self.run_cells(product, workspace, &mut visit);
    }

    fn run_cells(
        &self,
        product: usize,
        workspace: &mut Workspace,
        visit: &mut dyn FnMut(SweepCell, &Cascade, &Cascade),
    ) {
        let settings = self.sweep.settings;
        let product_name = &self.sweep.products[product].name;
        let product_seed = self.seed.named("product").named(product_name);
        self.start_product(product, product_seed, workspace);
        let mut seeds_by_policy = self.run_baselines(product_seed, workspace);

        // Only the nodes that change between people and agents need new thresholds.
        let mut placed_agents = 0;
        for (population, placed) in self.agents.iter().enumerate() {
            self.assign(
                &self.baseline,
                &self.order[..placed_agents],
                product,
                workspace,
            );
            placed_agents = 0;

            for (share, &agent_share) in settings.agent_shares.iter().enumerate() {
                let agents = Self::agent_count(self.network.nodes(), agent_share);
                if agents > placed_agents {
                    let new_agents = &self.order[placed_agents..agents];
                    self.assign(placed, new_agents, product, workspace);
                } else {
                    let new_people = &self.order[agents..placed_agents];
                    self.assign(&self.baseline, new_people, product, workspace);
                }
                placed_agents = agents;

                for (policy, &seeding) in settings.seeding.iter().enumerate() {
                    let cell = SweepCell {
                        population,
                        share,
                        policy,
                    };
                    if agents == 0 {
                        let baseline = &workspace.baselines[policy];
                        visit(cell, baseline, baseline);
                        continue;
                    }

                    if seeding.depends_on_thresholds() {
                        seeds_by_policy[policy] = self.pick_seeds(seeding, workspace);
                    }
                    self.run_cascade(agents, &seeds_by_policy[policy], product_seed, workspace);
                    visit(cell, &workspace.cascade, &workspace.baselines[policy]);
                }
            }
        }
    }

    /// Makes a product's random draws, and gives every node its threshold in the baseline.
    fn start_product(&self, product: usize, product_seed: Seed, workspace: &mut Workspace) {
        let nodes = self.network.nodes();
        let mut stream = product_seed.stream();
        workspace.seeder.draw_tickets(nodes, &mut stream);
        workspace.errors.clear();
        if self.scenario.rule == Rule::Logit {
            workspace.errors.resize_with(nodes, || stream.logistic());
        }

        workspace.thresholds.resize(nodes, 0.0);
        workspace.needs.resize(nodes, 0);
        for node in 0..nodes {
            self.assign_node(&self.baseline, node, product, workspace);
        }
    }

    /// Runs the cascade without agents for each policy, and returns the seeds that each picked.
    fn run_baselines(&self, product_seed: Seed, workspace: &mut Workspace) -> Vec<Vec<u32>> {
        let policies = &self.sweep.settings.seeding;
        workspace
            .baselines
            .resize_with(policies.len(), Cascade::default);

        let mut seeds_by_policy = Vec::new();
        for (policy, &seeding) in policies.iter().enumerate() {
            let seeds = self.pick_seeds(seeding, workspace);
            self.run_cascade(0, &seeds, product_seed, workspace);
            std::mem::swap(&mut workspace.cascade, &mut workspace.baselines[policy]);
            seeds_by_policy.push(seeds);
        }
        seeds_by_policy
    }

    /// Gives `nodes` the thresholds of their respondents in `population`.
    fn assign(
        &self,
        population: &PlacedPopulation,
        nodes: &[u32],
        product: usize,
        workspace: &mut Workspace,
    ) {
        for &node in nodes {
            self.assign_node(population, node as usize, product, workspace);
        }
    }

    #[inline(always)]
    fn assign_node(
        &self,
        population: &PlacedPopulation,
        node: usize,
        product: usize,
        workspace: &mut Workspace,
    ) {
        let error = workspace.errors.get(node).copied().unwrap_or(0.0);
        let threshold = population.threshold(node, product, error);
        let need = needed(threshold, self.network.degrees()[node]);
        workspace.thresholds[node] = threshold;
        workspace.needs[node] = need;
    }

    fn pick_seeds(&self, seeding: Seeding, workspace: &mut Workspace) -> Vec<u32> {
        let count = seed_count(self.scenario.seed_share, self.network.nodes());
        let seeder = &mut workspace.seeder;
        seeder.pick(seeding, self.network, &workspace.thresholds, count)
    }

    /// Runs one cascade with this many agents, and leaves it in the workspace.
    fn run_cascade(
        &self,
        agents: usize,
        seeds: &[u32],
        product_seed: Seed,
        workspace: &mut Workspace,
    ) {
        let network = self.network;
        let cascade = &mut workspace.cascade;
        let rewires = self.scenario.rewiring > 0.0;
        if !network.is_weighted() && self.disclosed.is_empty() && !rewires {
            let needs = workspace.needs.iter().copied();
            workspace.countdown.run(network, needs, seeds, cascade);
            return;
        }

        let mut influence = Influence {
            discount: &|from, to| self.discount(from, to, agents),
            rewiring: None,
        };
        if rewires {
            influence.rewiring = Some(Rewiring {
                chance: self.scenario.rewiring,
                stream: product_seed.named("rewiring").stream(),
            });
        }
        let thresholds = &workspace.thresholds;
        workspace
            .weighted
            .run(network, thresholds, seeds, &mut influence, cascade);
    }

    /// Returns the factor on a tie's weight, which is 1 except from a known agent to a person.
    #[inline]
    fn discount(&self, from: usize, to: usize, agents: usize) -> f64 {
        let is_agent = |node: usize| (self.ranks[node] as usize) < agents;
        if self.disclosed.get(from) == Some(&true) && is_agent(from) && !is_agent(to) {
            self.scenario.agent_weight
        } else {
            1.0
        }
    }
}
