use std::collections::BTreeMap;

use proptest::prelude::*;

use super::*;
use crate::spread::network::ReadOptions;
use crate::support::seed::{Draw, Seed};

fn network(ties: &[(usize, usize)]) -> Network {
    Network::from_ties(ties.iter().map(|(a, b)| (a.to_string(), b.to_string()))).unwrap()
}

fn rounds(cascade: &Cascade) -> BTreeMap<usize, usize> {
    assert_eq!(cascade.adopters().count(), cascade.size());
    cascade.adopters().collect()
}

#[test]
fn a_threshold_of_zero_still_needs_one_adopting_neighbour() {
    let path = network(&[(0, 1), (1, 2), (2, 3)]);
    assert_eq!(
        rounds(&cascade(&path, &[1.0, 1.0, 1.0, 0.0], &[0]).unwrap()),
        [(0, 0)].into()
    );
}

#[test]
fn a_threshold_of_one_is_met_by_all_twelve_neighbours() {
    let star = network(&(1..=12).map(|leaf| (0, leaf)).collect::<Vec<_>>());
    let leaves: Vec<usize> = (1..=12).collect();
    assert_eq!(rounds(&cascade(&star, &[1.0; 13], &leaves).unwrap())[&0], 1);
    assert_eq!(
        cascade(&star, &[1.0 + f64::EPSILON; 13], &leaves)
            .unwrap()
            .size(),
        12
    );
}

#[test]
fn seven_per_cent_of_a_hundred_is_seven() {
    assert_eq!(
        [
            (0.07, 100),
            (0.0701, 100),
            (0.01, 25),
            (0.01, 1877),
            (1.0, 9)
        ]
        .map(|(share, nodes)| seed_count(share, nodes)),
        [7, 8, 1, 19, 9]
    );
}

#[test]
fn the_count_needed_is_the_comparison_as_written() {
    for degree in 1..200u32 {
        for exact in (0..=degree).map(|count| f64::from(count) / f64::from(degree)) {
            for threshold in [
                exact.next_down(),
                exact,
                exact.next_up(),
                exact + 0.5 / f64::from(degree),
                1e300,
                f64::INFINITY,
                f64::NEG_INFINITY,
            ] {
                let first =
                    (1..=degree).find(|&count| f64::from(count) / f64::from(degree) >= threshold);
                assert_eq!(
                    needed(threshold, degree).min(degree + 1),
                    first.unwrap_or(degree + 1),
                    "{threshold} {degree}"
                );
            }
        }
    }
}

#[test]
fn each_policy_picks_its_node_and_ties_are_fair() {
    // Node 0 is the hub, 5 has the lowest threshold, and 4's two leaves would each follow it.
    let tree = network(&[
        (0, 1),
        (0, 2),
        (0, 3),
        (0, 4),
        (4, 5),
        (4, 6),
        (1, 2),
        (2, 3),
    ]);
    let thresholds = [0.9, 0.9, 0.9, 0.9, 0.9, 0.1, 7.0];
    let pick = |policy, seed| {
        let mut seeder = Seeder::default();
        seeder.draw_lots(7, &mut Seed::new(seed).stream());
        seeder.pick(policy, &tree, &thresholds, 1)[0]
    };
    assert_eq!(
        [
            Seeding::Degree,
            Seeding::LowThreshold,
            Seeding::Susceptibility
        ]
        .map(|policy| pick(policy, 0)),
        [0, 5, 4]
    );
    for node in 0..7 {
        assert!(
            (150..250).contains(
                &(0..1_400)
                    .filter(|&seed| pick(Seeding::Random, seed) == node)
                    .count()
            )
        );
    }
}

#[test]
fn rewiring_away_from_every_adopter_stops_the_spread() {
    let ring = network(
        &(0..100)
            .map(|node| (node, (node + 1) % 100))
            .collect::<Vec<_>>(),
    );
    let size = |chance| {
        let (mut influence, mut cascade) = (
            Influence {
                rewiring: Some((chance, Seed::new(1).stream())),
                ..Influence::plain()
            },
            Cascade::default(),
        );
        Weighted::default().run(&ring, &[0.1; 100], &[0], &mut influence, &mut cascade);
        cascade.size()
    };
    assert_eq!((size(0.0), size(1.0)), (100, 1));
}

/// The model as its definition reads, in whole numbers. `weights[from][to]` is 0 where there is no tie.
fn naive(
    weights: &[Vec<i64>],
    thresholds: &[(i64, i64)],
    seeds: &[usize],
) -> BTreeMap<usize, usize> {
    let mut adopted: BTreeMap<usize, usize> = seeds.iter().map(|&seed| (seed, 0)).collect();
    for round in 1..=weights.len() {
        let before = adopted.clone();
        for (node, &(above, below)) in thresholds.iter().enumerate() {
            let total: i64 = weights.iter().map(|row| row[node]).sum();
            let met: i64 = before.keys().map(|&from| weights[from][node]).sum();
            if met > 0 && met * below >= above * total {
                adopted.entry(node).or_insert(round);
            }
        }
        if adopted.len() == before.len() {
            break;
        }
    }
    adopted
}

/// The property test's networks are too small to fill a batch, or to have a list that is too long to copy.
#[test]
fn hubs_and_wide_rounds_match_the_definition() {
    let (nodes, mut stream, mut widest) = (400, Seed::new(1).stream(), 0);
    for case in 0..30 {
        let mut ties: Vec<_> = (0..nodes).map(|node| (node, (node + 1) % nodes)).collect();
        ties.extend((0..60 * case).map(|_| {
            (
                stream.below(nodes),
                (stream.uniform().powi(3) * nodes as f64) as usize,
            )
        }));
        let mut weights = vec![vec![0; nodes]; nodes];
        ties.iter()
            .filter(|(a, b)| a != b)
            .for_each(|&(a, b)| (weights[a][b], weights[b][a]) = (1, 1));
        let fractions: Vec<_> = (0..nodes).map(|_| (stream.below(8) as i64, 12)).collect();
        let thresholds: Vec<f64> = fractions
            .iter()
            .map(|&(above, _)| above as f64 / 12.0)
            .collect();
        let seeds = &stream.permutation(nodes)[..1 + 3 * case];
        let found = cascade(&network(&ties), &thresholds, seeds).unwrap();
        assert_eq!(rounds(&found), naive(&weights, &fractions, seeds));
        widest = found.by_round().map(<[_]>::len).fold(widest, usize::max);
    }
    assert!(widest > 128);
}

const NODES: usize = 14;

proptest! {
    #![proptest_config(crate::testing::seeded(1_000))]

    #[test]
    fn both_kernels_match_the_definition_in_exact_fractions(
        ties in prop::collection::vec((0..NODES, 0..NODES, 1i64..4), 0..60),
        fractions in prop::collection::vec((-1i64..8, 1i64..13), NODES),
        seeds in prop::collection::btree_set(0..NODES, 1..4),
        (directed, weighted, discounted) in any::<(bool, bool, bool)>(),
    ) {
        let mut weights = vec![vec![0; NODES]; NODES];
        let mut text = String::from("source,target,weight\n");
        for (from, to, weight) in ties.into_iter().chain([(0, 1, 1)]).chain((0..NODES).map(|node| (node, node, 1))) {
            let weight = if weighted { weight } else { 1 };
            // Tenths are not exact in binary, which is the point.
            text += &format!("{from},{to},0.{weight}\n");
            for (a, b) in [(from, to), (to, from)].into_iter().take(if directed { 1 } else { 2 }).filter(|(a, b)| a != b) {
                weights[a][b] = weights[a][b].max(weight);
            }
        }
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join("net.csv"), text).unwrap();
        let network = ReadOptions { directed, ..ReadOptions::default() }.read_one(&folder.path().join("net.csv"), None).unwrap();
        let thresholds: Vec<f64> = fractions.iter().map(|&(above, below)| above as f64 / below as f64).collect();
        let seeds: Vec<usize> = seeds.into_iter().collect();
        prop_assert_eq!(rounds(&cascade(&network, &thresholds, &seeds).unwrap()), naive(&weights, &fractions, &seeds));

        let quarters = |from: usize, to: usize| if discounted && from < 5 && to >= 5 { 1 } else { 4 };
        let discount = |from, to| quarters(from, to) as f64 / 4.0;
        let (mut general, starts) = (Cascade::default(), seeds.iter().map(|&seed| seed as u32).collect::<Vec<_>>());
        Weighted::default().run(&network, &thresholds, &starts, &mut Influence { discount: &discount, rewiring: None }, &mut general);
        let weights: Vec<Vec<i64>> = (0..NODES).map(|from| (0..NODES).map(|to| weights[from][to] * quarters(from, to)).collect()).collect();
        prop_assert_eq!(rounds(&general), naive(&weights, &fractions, &seeds));
    }
}
