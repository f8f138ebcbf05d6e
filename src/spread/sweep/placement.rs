//! The order in which nodes become agents as the share of agents grows.

use std::cmp::Reverse;

use super::scenario::Placement;
use crate::spread::network::Network;
use crate::support::seed::{Draw, Seed};

/// Lists every node, the first to become an agent first. Ties are broken at random.
pub(super) fn placement_order(network: &Network, placement: Placement, seed: Seed) -> Vec<u32> {
    let mut order: Vec<u32> = (0..network.nodes() as u32).collect();
    seed.stream().shuffle(&mut order);

    let out_degree = |node: u32| network.audience(node as usize).len();
    match placement {
        Placement::Random => {}
        Placement::Hubs => order.sort_by_key(|&node| Reverse(out_degree(node))),
        Placement::Periphery => order.sort_by_key(|&node| out_degree(node)),
        Placement::Cluster => order = breadth_first_order(network, &order),
    }
    order
}

/// Goes outwards from the first of `starts`, and from the next whenever a component is used up.
fn breadth_first_order(network: &Network, starts: &[u32]) -> Vec<u32> {
    let mut order = Vec::with_capacity(network.nodes());
    let mut is_reached = vec![false; network.nodes()];
    let mut next = 0;
    for &start in starts {
        if is_reached[start as usize] {
            continue;
        }
        is_reached[start as usize] = true;
        order.push(start);

        while let Some(&node) = order.get(next) {
            for &neighbour in network.audience(node as usize) {
                if !is_reached[neighbour as usize] {
                    is_reached[neighbour as usize] = true;
                    order.push(neighbour);
                }
            }
            next += 1;
        }
    }
    order
}
