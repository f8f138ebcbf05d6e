//! GraphML: a graph in XML.

use std::collections::HashSet;
use std::path::Path;

use quick_xml::events::{BytesStart, Event};
use quick_xml::{Reader, XmlVersion};

use super::{Builder, ReadOptions};
use crate::support::error::{clip, line_at};
use crate::{Error, Result};

const MAX_QUOTED_WEIGHT_CHARS: usize = 40;

/// A result whose error is yet to be given its file and line.
type XmlResult<T> = Result<T, Box<dyn std::error::Error>>;

/// Parses the `text` of the file at `path`.
pub(super) fn parse(path: &Path, text: &str, options: &ReadOptions) -> Result<Builder> {
    let weight_name = options.weight.as_deref().unwrap_or("weight");
    let mut parser = GraphMlParser::new(text, weight_name);
    if let Err(cause) = parser.read_to_end() {
        let line = line_at(text, parser.offset());
        return Err(malformed(cause.to_string()).at(path, line));
    }

    let mut graph = parser.graph;
    if graph.weight_key.is_none() {
        options.refuse_named_weight(path)?;
    }

    // An edge may come before its nodes, so none is added until all are read.
    let edges = std::mem::take(&mut graph.edges);
    for edge in &edges {
        if let Err(error) = graph.add_edge(edge, options) {
            return Err(error.at(path, line_at(text, edge.offset)));
        }
    }
    if edges.iter().any(|edge| edge.is_directed == Some(true)) {
        options.note_directed_ties(path);
    }
    Ok(graph.builder)
}

fn malformed(cause: String) -> Error {
    Error::input(cause).remedy("export the network again as GraphML, or as an edge list")
}

/// What a file says about its graph.
#[derive(Default)]
struct GraphMlGraph {
    builder: Builder,
    node_ids: HashSet<String>,
    edges: Vec<GraphMlEdge>,
    /// The id of the `<key>` that declares the weights.
    weight_key: Option<String>,
    default_weight: Option<f64>,
    /// Whether edges are directed unless they say otherwise, if the file says.
    is_directed: Option<bool>,
}

struct GraphMlEdge {
    from: String,
    to: String,
    weight: Option<f64>,
    /// Whether the edge is directed, if the file says.
    is_directed: Option<bool>,
    /// Where the edge's tag ends in the text.
    offset: usize,
}

impl GraphMlGraph {
    fn add_edge(&mut self, edge: &GraphMlEdge, options: &ReadOptions) -> Result<()> {
        for id in [&edge.from, &edge.to] {
            if !self.node_ids.contains(id) {
                let cause = format!("this edge names the node `{id}`, which is not declared");
                return Err(malformed(cause));
            }
        }

        let weight = edge.weight.or(self.default_weight).unwrap_or(1.0);
        let both_ways = options.directed && edge.is_directed == Some(false);
        self.builder.link(&edge.from, &edge.to, weight, both_ways)
    }
}

/// Reads the elements of a file into a [`GraphMlGraph`].
struct GraphMlParser<'a> {
    reader: Reader<&'a [u8]>,
    /// The `attr.name` of the weights.
    weight_name: &'a str,
    graph: GraphMlGraph,
    has_seen_graph: bool,
    /// The number of elements that are open.
    depth: usize,
    /// Whether the latest `<key>` is that of the weights.
    in_weight_key: bool,
    /// Whether a `<data>` belongs to the latest edge.
    in_edge: bool,
}

impl<'a> GraphMlParser<'a> {
    fn new(text: &'a str, weight_name: &'a str) -> Self {
        Self {
            reader: Reader::from_str(text),
            weight_name,
            graph: GraphMlGraph::default(),
            has_seen_graph: false,
            depth: 0,
            in_weight_key: false,
            in_edge: false,
        }
    }

    /// Returns how far the text has been read.
    fn offset(&self) -> usize {
        self.reader.buffer_position() as usize
    }

    fn read_to_end(&mut self) -> XmlResult<()> {
        loop {
            match self.reader.read_event()? {
                Event::Empty(tag) => self.read_attributes(&tag)?,
                Event::Start(tag) => {
                    self.depth += 1;
                    self.read_attributes(&tag)?;
                    self.read_contents(&tag)?;
                }
                Event::End(_) => self.depth = self.depth.saturating_sub(1),
                Event::Eof => break,
                _ => {}
            }
        }

        if self.depth > 0 {
            return Err("the file ends before its last element does".into());
        }
        Ok(())
    }

    /// Takes in what any element says in its tag.
    fn read_attributes(&mut self, tag: &BytesStart) -> XmlResult<()> {
        match tag.local_name().as_ref() {
            "key" => self.read_key(tag),
            "graph" => self.read_graph(tag),
            "node" => self.read_node(tag),
            "edge" => self.read_edge(tag),
            "hyperedge" => Err("hyperedges are not ties".into()),
            _ => Ok(()),
        }
    }

    /// Deals with the inside of an element that `tag` has opened.
    fn read_contents(&mut self, tag: &BytesStart) -> XmlResult<()> {
        match tag.local_name().as_ref() {
            "edge" => self.in_edge = true,
            "default" if self.in_weight_key => {
                self.graph.default_weight = Some(self.read_weight(tag)?);
            }
            "data" if self.holds_edge_weight(tag)? => {
                let weight = self.read_weight(tag)?;
                if let Some(edge) = self.graph.edges.last_mut() {
                    edge.weight = Some(weight);
                }
            }
            _ => {}
        }
        Ok(())
    }

    fn read_key(&mut self, tag: &BytesStart) -> XmlResult<()> {
        let name = attribute(tag, "attr.name")?;
        self.in_weight_key = name.is_some_and(|name| name.eq_ignore_ascii_case(self.weight_name))
            && attribute(tag, "for")?.as_deref() != Some("node");
        if self.in_weight_key {
            self.graph.weight_key = Some(required_attribute(tag, "id")?);
        }
        Ok(())
    }

    fn read_graph(&mut self, tag: &BytesStart) -> XmlResult<()> {
        if self.has_seen_graph {
            return Err("a second or nested graph starts here".into());
        }
        self.has_seen_graph = true;

        let edge_default = attribute(tag, "edgedefault")?;
        self.graph.is_directed = edge_default.map(|kind| kind == "directed");
        Ok(())
    }

    fn read_node(&mut self, tag: &BytesStart) -> XmlResult<()> {
        self.in_edge = false;
        let id = required_attribute(tag, "id")?;
        self.graph.builder.node(&id);
        if let Some(id) = self.graph.node_ids.replace(id) {
            return Err(format!("the node `{id}` is doubled").into());
        }
        Ok(())
    }

    fn read_edge(&mut self, tag: &BytesStart) -> XmlResult<()> {
        self.in_edge = false;
        let from = required_attribute(tag, "source")?;
        let to = required_attribute(tag, "target")?;
        let is_directed = match attribute(tag, "directed")? {
            Some(flag) => Some(flag == "true"),
            None => self.graph.is_directed,
        };

        let offset = self.offset();
        self.graph.edges.push(GraphMlEdge {
            from,
            to,
            weight: None,
            is_directed,
            offset,
        });
        Ok(())
    }

    /// Whether the `<data>` that `tag` opens is the weight of an edge.
    fn holds_edge_weight(&self, tag: &BytesStart) -> XmlResult<bool> {
        if !self.in_edge || self.graph.weight_key.is_none() {
            return Ok(false);
        }
        Ok(attribute(tag, "key")? == self.graph.weight_key)
    }

    /// Reads the rest of the element that `tag` has opened, as a number.
    fn read_weight(&mut self, tag: &BytesStart) -> XmlResult<f64> {
        let text = self.reader.read_text(tag.name())?.xml10_content();
        self.depth -= 1;

        let Ok(weight) = text.trim().parse() else {
            let text = clip(&text, MAX_QUOTED_WEIGHT_CHARS);
            return Err(format!("the weight `{text}` is not a number").into());
        };
        Ok(weight)
    }
}

fn attribute(tag: &BytesStart, name: &str) -> XmlResult<Option<String>> {
    let Some(attribute) = tag.try_get_attribute(name)? else {
        return Ok(None);
    };
    let value = attribute.normalized_value(XmlVersion::Implicit1_0)?;
    Ok(Some(value.into_owned()))
}

fn required_attribute(tag: &BytesStart, name: &str) -> XmlResult<String> {
    match attribute(tag, name)? {
        Some(value) => Ok(value),
        None => Err(format!("this element has no `{name}`").into()),
    }
}
