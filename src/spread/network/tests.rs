use std::io::Write;

use proptest::prelude::*;

use super::*;
use crate::support::seed::Seed;
use crate::support::toml_file::TomlFile;

fn read_with(bytes: impl AsRef<[u8]>, reading: &ReadOptions) -> Result<Vec<(String, Network)>> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("net.txt");
    std::fs::write(&path, bytes).unwrap();
    reading.read(&path)
}

fn read(bytes: impl AsRef<[u8]>) -> Result<Network> {
    Ok(read_with(bytes, &ReadOptions::default())?.remove(0).1)
}

fn weighted_ties(network: &Network) -> Vec<(String, String, f64)> {
    let label = |node| network.label(node).unwrap();
    let all = (0..network.nodes()).flat_map(|from| {
        network
            .weighted_audience(from)
            .map(move |(to, weight)| (from, to as usize, weight))
    });
    all.filter(|(from, to, _)| network.directed || from < to)
        .map(|(from, to, weight)| (label(from), label(to), weight))
        .collect()
}

const SAMPLES: [&str; 7] = [
    "source,target,weight\nb,a,2\nc,b,1\n",
    "# a comment\na b 2\nb c 1\n",
    "\"\",\"a\",\"b\",\"c\"\n\"a\",0,2,0\n\"b\",2,0,1\n\"c\",0,1,0\n",
    "a;b;c\n0;2;0\n2;0;1\n0;1;0\n",
    "<?xml version='1.0'?>\n<graphml><key id='d0' for='edge' attr.name='weight'><default>1</default></key>\n<graph>\n\
     <node id='a'/><node id='b'/><node id='c'/>\n<edge source='a' target='b'><data key='d0'>2</data></edge>\n\
     <edge source='b' target='c'/></graph></graphml>",
    "Creator \"x\"\ngraph\n[\n node [ id 0 label \"a\" graphics [ x 1 ] ]\n node [ id 1 label \"b\" ]\n node [ id 2 label \"c\" ]\n\
     edge [ source 0 target 1 weight 2 ]\n edge [ source 1 target 2 ]\n]",
    "*Vertices 3\n1 \"a\" 0.1 0.2\n2 b\n3 \"c\"\n*Edges\n1 2 2\n2 3\n",
];

#[test]
fn every_format_gives_the_same_network_gzipped_or_not() {
    let expected = [("a".into(), "b".into(), 2.0), ("b".into(), "c".into(), 1.0)];
    for text in SAMPLES {
        let mut zipped = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
        zipped.write_all(text.as_bytes()).unwrap();
        assert_eq!(weighted_ties(&read(text).unwrap()), expected, "{text}");
        assert_eq!(
            weighted_ties(&read(zipped.finish().unwrap()).unwrap()),
            expected,
            "{text}"
        );
    }
}

#[test]
fn edge_lists_are_read_as_networkx_and_r_write_them() {
    for text in [
        "a b {'weight': 2}\nb c {}\n",
        "a b {'kind': 'kin, near', 'weight': np.float64(2.0)}\nb c {'kind': \"a friend's\", 'weight': 1}\n",
        "a,b,{'weight': 2, 'since': 2019}\nb,c,{'since': 2020}\n",
    ] {
        let expected = [("a".into(), "b".into(), 2.0), ("b".into(), "c".into(), 1.0)];
        assert_eq!(weighted_ties(&read(text).unwrap()), expected, "{text}");
    }
    let spaced = read("\"from\" \"to\"\n\"Ann Lee\" \"Bo\"\n").unwrap();
    assert_eq!(
        weighted_ties(&spaced),
        [("Ann Lee".into(), "Bo".into(), 1.0)]
    );
    assert!(
        read("a b {'weight': 'high'}\n")
            .unwrap_err()
            .to_string()
            .contains("net.txt:1: the weight")
    );
}

#[test]
fn a_square_of_zeros_and_ones_is_a_matrix() {
    for text in [
        "\"V1\",\"V2\",\"V3\"\n0,1,1\n1,0,0\n1,0,0\n",
        "0,1,1\n1,0,0\n1,0,0\n",
    ] {
        assert_eq!(
            read(text).unwrap().ties().collect::<Vec<_>>(),
            [(0, 1), (0, 2)],
            "{text}"
        );
    }
    assert_eq!(read("V1,V2\n1,2\n2,3\n3,4\n").unwrap().nodes(), 4);
    assert_eq!(read("1,2,5\n2,3,1\n3,4,1\n").unwrap().nodes(), 4);
}

#[test]
fn a_matrix_too_large_to_preview_may_have_numbers_for_names() {
    let size = 2_100;
    let line = |cell: &dyn Fn(usize) -> usize| {
        (0..size)
            .map(|column| cell(column).to_string())
            .collect::<Vec<_>>()
            .join(",")
            + "\n"
    };
    let ring: String = (0..size)
        .map(|row| line(&|column| usize::from(column == (row + 1) % size)))
        .collect();
    let network = read(line(&|column| column) + &ring).unwrap();
    assert_eq!(
        (
            network.nodes(),
            network.ties().count(),
            network.tidied.one_way
        ),
        (size, size, size)
    );
}

#[test]
fn a_tie_that_the_file_calls_undirected_runs_both_ways_in_a_directed_network() {
    let graphml = |graph: &str, edge: &str| {
        SAMPLES[4]
            .replace("<graph>", &format!("<graph {graph}>"))
            .replace("target='c'", &format!("target='c' {edge}"))
    };
    for (text, degrees) in [
        (SAMPLES[6].replace("2 3", "*Arcs\n2 3"), [1, 1, 1]),
        (
            graphml("edgedefault='undirected'", "directed='true'"),
            [1, 1, 1],
        ),
        (graphml("edgedefault='directed'", ""), [0, 1, 1]),
        (
            SAMPLES[5].replace("graph\n[", "graph [ directed 0"),
            [1, 2, 1],
        ),
        (
            SAMPLES[5].replace("graph\n[", "graph [ directed 1"),
            [0, 1, 1],
        ),
    ] {
        let found = read_with(
            &text,
            &ReadOptions {
                directed: true,
                ..ReadOptions::default()
            },
        )
        .unwrap();
        assert_eq!(found[0].1.degrees(), degrees, "{text}");
    }
}

#[test]
fn no_format_ignores_a_column_that_was_named() {
    let name = || Some("trust".to_owned());
    for text in SAMPLES {
        for reading in [
            ReadOptions {
                weight: name(),
                ..ReadOptions::default()
            },
            ReadOptions {
                split: name(),
                ..ReadOptions::default()
            },
        ] {
            let error = read_with(text, &reading).unwrap_err().to_string();
            assert!(
                error.contains("net.txt") && error.contains("`trust`"),
                "{error}"
            );
        }
    }
}

#[test]
fn ids_are_labels_and_faults_are_counted() {
    let network = read("source,target\n007,7\n7,007\n1003007,7\n9,9\n").unwrap();
    assert_eq!(
        (0..4)
            .map(|node| network.label(node).unwrap())
            .collect::<Vec<_>>(),
        ["7", "9", "1003007", "007"]
    );
    let found = network.describe();
    assert_eq!(
        (
            found.ties,
            found.duplicates,
            found.self_loops,
            found.isolated,
            found.components
        ),
        (2, 1, 1, 1, 2)
    );
    assert!(
        network
            .node("07")
            .unwrap_err()
            .to_string()
            .contains("no node `07`")
    );
}

#[test]
fn a_column_parts_networks_and_direction_is_optional() {
    let text = "village,source,target\n10,1,2\n2,1,3\n2,3,4\n";
    let parts = read_with(
        text,
        &ReadOptions {
            directed: true,
            reverse: true,
            ..ReadOptions::default()
        },
    )
    .unwrap();
    assert_eq!(
        parts
            .iter()
            .map(|(_, network)| network.name.as_str())
            .collect::<Vec<_>>(),
        ["net:2", "net:10"]
    );
    assert_eq!(weighted_ties(&parts[1].1), [("2".into(), "1".into(), 1.0)]);
    assert_eq!(parts[1].1.degrees(), [1, 0]);
}

#[test]
fn a_malformed_network_names_its_file_and_line() {
    for (text, message) in [
        ("\"V1\"\n0\n", "net.txt: the network `net` has no ties"),
        ("source,target\n", "net.txt: the network `net` has no ties"),
        (
            "source,target\n1,2\n3,\n",
            "net.txt:3: this row is not a tie",
        ),
        ("1 2\n2 3\n4\n", "net.txt:3: this row is not a tie"),
        (
            "source,target,weight\n1,2,-1\n",
            "net.txt:2: a tie cannot have the weight -1",
        ),
        (
            "ann,bo\ncy,di\n",
            "net.txt:1: this row could be a header or a tie",
        ),
        ("V1,V2,V3,V4,V5\n0,1,0,0,0\n1,0,0,0,0\n", "not square"),
        (
            &SAMPLES[4].replace("target='c'", "target='x'"),
            "net.txt:6: this edge names the node `x`",
        ),
        (
            &SAMPLES[4].replace("</graph></graphml>", ""),
            "net.txt:6: the file ends",
        ),
        (
            &SAMPLES[5].replace("target 2", "target 9"),
            "net.txt:8: this edge's target is not a node",
        ),
        (
            &SAMPLES[6].replace("2 3", "2 4"),
            "net.txt:7: a vertex must be a number from 1 to 3",
        ),
        (
            "*Vertices 3\n*Matrix\n0 1 0\n1 0 1\n",
            "net.txt:4: the file ends before its matrix is square",
        ),
    ] {
        let error = read(text).unwrap_err().to_string();
        assert!(error.contains(message), "{error}");
    }
}

#[test]
fn density_and_clustering_match_a_case_worked_by_hand() {
    let found = read("1,2\n2,3\n1,3\n3,4\n").unwrap().describe();
    assert!(
        (found.density - 4.0 / 6.0).abs() < 1e-12
            && (found.clustering - (1.0 + 1.0 + 1.0 / 3.0) / 4.0).abs() < 1e-12
    );
}

#[test]
fn each_generator_has_its_signature() {
    let personas = crate::conjoint::persona::PersonaTable::default()
        .load(&crate::testing::experiment("").1, 0)
        .unwrap();
    let generate = |text: &str| {
        let file = TomlFile {
            path: "study.toml".into(),
            text: format!("nodes = 2000\n{text}"),
        };
        let network = file
            .parse::<NetworkSource>()
            .unwrap()
            .load(&file, "", &personas, Seed::new(1))
            .unwrap()
            .remove(0);
        assert!((7_950..=8_000).contains(&network.describe().ties), "{text}");
        network
    };
    let top_degree = |network: Network| *network.degrees().iter().max().unwrap();
    assert!(generate("generator = 'random'").describe().clustering < 0.01);
    assert!(generate("generator = 'clustered'").describe().clustering > 0.3);
    assert!(
        (generate("generator = 'small-world'\nrewire = 0.0")
            .describe()
            .clustering
            - 9.0 / 14.0)
            .abs()
            < 1e-9
    );
    assert!(
        top_degree(generate("generator = 'scale-free'"))
            > 4 * top_degree(generate("generator = 'random'"))
    );
    let blocks = generate("generator = 'blocks'\ncolumn = 'gender'\nhomophily = 0.8");
    let groups = &blocks.groups.as_ref().unwrap().of_node;
    let within =
        crate::support::stats::share(blocks.ties().map(|(a, b)| groups[a] == groups[b])).unwrap();
    assert!((within - 0.9).abs() < 0.02, "{within}");
}

proptest! {
    #![proptest_config(crate::testing::seeded(600))]

    #[test]
    fn a_matrix_reads_the_same_in_every_layout(
        size in 3usize..8, cells in prop::collection::vec(0u32..4, 64), layout in 0..5, symmetric: bool,
    ) {
        let cell = |a: usize, b: usize| match (a, b) {
            _ if a == b => 0,
            // Never 1, since a row of 0, 1, 2 under the names 0, 1, 2 is refused as a doubled header.
            (0, 1) | (1, 0) => 2 + cells[0],
            _ if symmetric => cells[8 * a.min(b) + a.max(b)],
            _ => cells[8 * a + b],
        };
        let name = |node: usize| if layout % 2 == 0 { format!("n{node}") } else { node.to_string() };
        let line = |row_name: String, cells: Vec<String>| {
            (layout > 2).then_some(row_name).into_iter().chain(cells).collect::<Vec<_>>().join(",") + "\n"
        };
        let mut text = if layout > 0 { line(String::new(), (0..size).map(name).collect()) } else { String::new() };
        text.extend((0..size).map(|a| line(name(a), (0..size).map(|b| cell(a, b).to_string()).collect())));
        let network = read(&text).unwrap();
        let pairs = (0..size).flat_map(|a| (a + 1..size).map(move |b| (a, b)));
        let expected: Vec<_> = pairs.filter(|&(a, b)| cell(a, b) + cell(b, a) > 0).collect();
        prop_assert_eq!((network.nodes(), network.tidied.duplicates), (size, 0), "{}", text);
        prop_assert_eq!(network.ties().collect::<Vec<_>>(), expected, "{}", text);
    }

    #[test]
    fn a_damaged_file_gives_a_sound_network_or_an_error_that_names_it(
        sample in 0..SAMPLES.len(), place in 0.0..1.0, cut in 0usize..6, insert in "[\\]\\[<>\"*0-9a-c \n,é-]{0,3}",
    ) {
        let text = SAMPLES[sample];
        let at = (place * text.len() as f64) as usize;
        match read([&text[..at], &insert, &text[(at + cut).min(text.len())..]].concat()) {
            Ok(network) => prop_assert!(network.ties().all(|(a, b)| a != b && network.audience(b).contains(&(a as u32)))),
            Err(error) => prop_assert!(error.to_string().contains("net.txt"), "{error}"),
        }
    }
}
