//! GML: nested lists of keys and values.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use super::{Builder, ReadOptions};
use crate::{Error, Result};

/// The deepest that lists may be nested.
const MAX_DEPTH: usize = 64;

/// Parses the `text` of the file at `path`.
pub(super) fn parse(path: &Path, text: &str, options: &ReadOptions) -> Result<Builder> {
    let mut graph = GmlGraph {
        path,
        options,
        nodes: Vec::new(),
        edges: Vec::new(),
        both_ways: false,
    };
    graph.read(text)?;

    if let Some(key) = options.weight.as_deref()
        && !graph.edges.iter().any(|edge| edge.values.contains_key(key))
    {
        options.refuse_named_weight(path)?;
    }

    let mut builder = Builder::default();
    let labels = graph.add_nodes(&mut builder)?;
    graph.add_edges(&mut builder, &labels)?;
    Ok(builder)
}

/// The nodes and edges that a file lists.
struct GmlGraph<'a> {
    path: &'a Path,
    options: &'a ReadOptions,
    nodes: Vec<GmlElement<'a>>,
    edges: Vec<GmlElement<'a>>,
    /// Whether the file calls its edges undirected, although the network is directed.
    both_ways: bool,
}

impl<'a> GmlGraph<'a> {
    fn read(&mut self, text: &'a str) -> Result<()> {
        let mut tokens = GmlTokens {
            rest: text,
            line: 1,
        };
        // The keys of the lists that are open, outermost first.
        let mut open_lists = Vec::new();
        let mut graphs = 0;

        while let Some(GmlToken { text: key, line }) = tokens.next() {
            if key == "]" {
                if open_lists.pop().is_none() {
                    return Err(self.malformed("this bracket closes nothing", line));
                }
                continue;
            }

            let value = match tokens.next() {
                Some(value) if key != "[" && value.text != "]" => value.text,
                _ => return Err(self.malformed("a key here has no value", line)),
            };
            if value != "[" {
                self.set_value(&open_lists, key, value);
                continue;
            }

            open_lists.push(key);
            match open_lists.as_slice() {
                ["graph"] => graphs += 1,
                ["graph", "node"] => self.nodes.push(GmlElement::new(line)),
                ["graph", "edge"] => self.edges.push(GmlElement::new(line)),
                _ => {}
            }
            if graphs > 1 || open_lists.len() > MAX_DEPTH {
                let cause = "a second graph, or a list that is nested too deeply, starts here";
                return Err(self.malformed(cause, line));
            }
        }

        if !open_lists.is_empty() {
            let cause = "the file ends before its last bracket closes";
            return Err(self.malformed(cause, text.lines().count()));
        }
        Ok(())
    }

    /// Takes in a value that is not a list, and that stands within `open_lists`.
    fn set_value(&mut self, open_lists: &[&str], key: &'a str, value: &'a str) {
        if open_lists == ["graph"] && key == "directed" {
            if value == "1" {
                self.options.note_directed_ties(self.path);
            }
            self.both_ways = self.options.directed && value == "0";
            return;
        }

        let element = match open_lists {
            ["graph", "node"] => self.nodes.last_mut(),
            ["graph", "edge"] => self.edges.last_mut(),
            _ => None,
        };
        if let Some(element) = element {
            element.values.insert(key, value);
        }
    }

    /// Adds the nodes to `builder`, and returns the label for each id.
    fn add_nodes(&self, builder: &mut Builder) -> Result<HashMap<String, String>> {
        // Labels name the nodes if each node has a different one; otherwise the ids do.
        let distinct: HashSet<String> = self
            .nodes
            .iter()
            .filter_map(|node| node.get("label"))
            .collect();
        let uses_labels = distinct.len() == self.nodes.len();

        let mut labels = HashMap::new();
        for node in &self.nodes {
            let Some(id) = node.get("id") else {
                return Err(self.malformed("this node has no id", node.line));
            };
            let label = match node.get("label") {
                Some(label) if uses_labels => label,
                _ => id.clone(),
            };

            builder.node(&label);
            if labels.insert(id, label).is_some() {
                return Err(self.malformed("this node's id is doubled", node.line));
            }
        }
        Ok(labels)
    }

    fn add_edges(&self, builder: &mut Builder, labels: &HashMap<String, String>) -> Result<()> {
        for edge in &self.edges {
            let weight = self.weight(edge)?;
            let from = self.end_label(edge, "source", labels)?;
            let to = self.end_label(edge, "target", labels)?;
            builder
                .link(from, to, weight, self.both_ways)
                .map_err(|error| error.at(self.path, edge.line))?;
        }
        Ok(())
    }

    fn weight(&self, edge: &GmlElement) -> Result<f64> {
        let text = match &self.options.weight {
            Some(key) => edge.get(key),
            None => edge.get("weight").or_else(|| edge.get("value")),
        };
        let Some(text) = text else {
            return Ok(1.0);
        };
        text.parse()
            .map_err(|_| self.malformed("this edge's weight is not a number", edge.line))
    }

    /// Returns the label of the node at one `end` of an edge, which is `source` or `target`.
    fn end_label<'l>(
        &self,
        edge: &GmlElement,
        end: &str,
        labels: &'l HashMap<String, String>,
    ) -> Result<&'l str> {
        if let Some(id) = edge.get(end)
            && let Some(label) = labels.get(&id)
        {
            return Ok(label);
        }
        Err(self.malformed(&format!("this edge's {end} is not a node"), edge.line))
    }

    fn malformed(&self, cause: &str, line: usize) -> Error {
        Error::input(cause)
            .at(self.path, line)
            .remedy("export the network again as GML, or as an edge list")
    }
}

/// A node or an edge.
struct GmlElement<'a> {
    line: usize,
    /// The values that are not lists, as the file writes them.
    values: HashMap<&'a str, &'a str>,
}

impl GmlElement<'_> {
    fn new(line: usize) -> Self {
        Self {
            line,
            values: HashMap::new(),
        }
    }

    /// Returns a value without its quotes, and with its character entities resolved.
    fn get(&self, key: &str) -> Option<String> {
        let text = self.values.get(key)?.trim_matches('"');
        match quick_xml::escape::unescape(text) {
            Ok(unescaped) => Some(unescaped.into_owned()),
            Err(_) => Some(text.to_owned()),
        }
    }
}

/// A word, a bracket, or a text with its quotes.
struct GmlToken<'a> {
    text: &'a str,
    /// The line on which it starts.
    line: usize,
}

/// Yields the tokens of a file, and passes over spaces and comments.
struct GmlTokens<'a> {
    rest: &'a str,
    line: usize,
}

impl<'a> Iterator for GmlTokens<'a> {
    type Item = GmlToken<'a>;

    fn next(&mut self) -> Option<GmlToken<'a>> {
        loop {
            let first = self.rest.chars().next()?;
            let end = if first == '#' {
                self.rest.find('\n')
            } else if first == '"' {
                // The token takes in both of its quotes.
                self.rest[1..].find('"').map(|length| length + 2)
            } else if ends_word(first) {
                Some(first.len_utf8())
            } else {
                self.rest.find(ends_word)
            };

            let (text, rest) = self.rest.split_at(end.unwrap_or(self.rest.len()));
            let token = GmlToken {
                text,
                line: self.line,
            };
            self.rest = rest;
            self.line += text.matches('\n').count();
            if first != '#' && !first.is_whitespace() {
                return Some(token);
            }
        }
    }
}

fn ends_word(c: char) -> bool {
    c.is_whitespace() || c == '[' || c == ']'
}
