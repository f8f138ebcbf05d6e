//! The frozen JSON of networks.
//!
//! [`NetworkStatisticsV1`] is stored with the results of sweeps and audits. [`NetworkV1`] is
//! hashed into [`Network::fingerprint`], which stamps sweeps, shards and societies, so a change to
//! it would make their saved results stale.

use serde::{Deserialize, Serialize, Serializer};

use super::{Groups, Network, NetworkStatistics, hash_numbers};

/// The stored form of [`NetworkStatistics`].
#[derive(Serialize, Deserialize)]
pub(crate) struct NetworkStatisticsV1 {
    name: String,
    nodes: usize,
    ties: usize,
    density: f64,
    clustering: f64,
    components: usize,
    isolated: usize,
    self_loops: usize,
    duplicates: usize,
    directed: bool,
    weighted: bool,
}

impl From<&NetworkStatistics> for NetworkStatisticsV1 {
    fn from(statistics: &NetworkStatistics) -> Self {
        Self {
            name: statistics.name.clone(),
            nodes: statistics.nodes,
            ties: statistics.ties,
            density: statistics.density,
            clustering: statistics.clustering,
            components: statistics.components,
            isolated: statistics.isolated,
            self_loops: statistics.self_loops,
            duplicates: statistics.duplicates,
            directed: statistics.directed,
            weighted: statistics.weighted,
        }
    }
}

impl From<NetworkStatisticsV1> for NetworkStatistics {
    fn from(stored: NetworkStatisticsV1) -> Self {
        Self {
            name: stored.name,
            nodes: stored.nodes,
            ties: stored.ties,
            density: stored.density,
            clustering: stored.clustering,
            components: stored.components,
            isolated: stored.isolated,
            self_loops: stored.self_loops,
            duplicates: stored.duplicates,
            directed: stored.directed,
            weighted: stored.weighted,
        }
    }
}

/// The hashed form of a [`Network`], which leaves out its labels.
pub(super) struct NetworkV1<'a> {
    name: &'a str,
    /// A hash of the adjacency lists, which are too long to write out as JSON.
    ties_hash: [u8; 32],
    weights: Option<&'a [f64]>,
    directed: bool,
    groups: Option<GroupsV1<'a>>,
}

impl<'a> From<&'a Network> for NetworkV1<'a> {
    fn from(network: &'a Network) -> Self {
        let mut hasher = blake3::Hasher::new();
        hash_numbers(&mut hasher, &network.starts);
        hash_numbers(&mut hasher, &network.audience);
        Self {
            name: &network.name,
            ties_hash: hasher.finalize().into(),
            weights: network.weights.as_deref(),
            directed: network.directed,
            groups: network.groups.as_ref().map(GroupsV1::from),
        }
    }
}

/// The JSON is an array, without the names of the fields.
impl Serialize for NetworkV1<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let fields = (
            self.name,
            &self.ties_hash,
            self.weights,
            self.directed,
            &self.groups,
        );
        fields.serialize(serializer)
    }
}

/// The hashed form of [`Groups`].
#[derive(Serialize)]
struct GroupsV1<'a> {
    column: &'a str,
    values: &'a [String],
    of_node: &'a [u32],
}

impl<'a> From<&'a Groups> for GroupsV1<'a> {
    fn from(groups: &'a Groups) -> Self {
        Self {
            column: &groups.column,
            values: &groups.values,
            of_node: &groups.of_node,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::support::files;

    #[test]
    fn the_hashed_json_of_a_network_is_frozen() {
        let mut network = Network::from_ties([("a", "b")]).unwrap();
        network.weights = Some(vec![0.5, 2.0]);
        network.groups = Some(Groups {
            column: "age".to_owned(),
            values: vec!["old".to_owned(), "young".to_owned()],
            of_node: vec![1, 0],
        });

        // The starts 0, 1 and 2, and then the audiences 1 and 0, as little-endian words.
        let ties = blake3::hash(b"\0\0\0\0\x01\0\0\0\x02\0\0\0\x01\0\0\0\0\0\0\0");
        let ties = files::json(ties.as_bytes());
        let groups = r#"{"column":"age","values":["old","young"],"of_node":[1,0]}"#;
        assert_eq!(
            files::json(&NetworkV1::from(&network)),
            format!(r#"["network",{ties},[0.5,2.0],false,{groups}]"#)
        );
    }
}
