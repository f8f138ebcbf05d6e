//! GraphML.

use std::collections::HashSet;
use std::path::Path;

use quick_xml::XmlVersion;
use quick_xml::events::{BytesStart, Event};

use super::{Builder, ReadOptions};
use crate::{Error, Result};

fn attribute(element: &BytesStart, name: &str) -> Result<Option<String>, String> {
    let Some(found) = element.try_get_attribute(name).map_err(|e| e.to_string())? else {
        return Ok(None);
    };
    Ok(Some(
        found
            .normalized_value(XmlVersion::Implicit1_0)
            .map_err(|e| e.to_string())?
            .into_owned(),
    ))
}

struct Edge {
    from: String,
    to: String,
    weight: Option<f64>,
    /// Missing if the file does not say.
    is_directed: Option<bool>,
    /// Its place in the text.
    offset: u64,
}

#[derive(Default)]
struct Document {
    nodes: HashSet<String>,
    ties: Vec<Edge>,
    weight_key: Option<String>,
    default_weight: Option<f64>,
    graphs: usize,
    is_directed: Option<bool>,
}

pub(super) fn parse(path: &Path, text: &str, reading: &ReadOptions) -> Result<Builder> {
    let at = |error: Error, offset: u64| {
        error.at(
            path,
            1 + text
                .bytes()
                .take(offset as usize)
                .filter(|&byte| byte == b'\n')
                .count(),
        )
    };
    let malformed = |cause: String, offset| {
        at(
            Error::input(cause).remedy("export the network again as GraphML, or as an edge list"),
            offset,
        )
    };
    let (mut reader, mut builder) = (quick_xml::Reader::from_str(text), Builder::default());
    let document = read(
        &mut reader,
        &mut builder,
        reading.weight.as_deref().unwrap_or("weight"),
    );
    let document = document.map_err(|cause| malformed(cause, reader.buffer_position()))?;
    reading.require_weight(path, document.weight_key.is_some())?;
    for Edge {
        from,
        to,
        weight,
        is_directed,
        offset,
    } in &document.ties
    {
        if let Some(unknown) = [from, to]
            .into_iter()
            .find(|end| !document.nodes.contains(*end))
        {
            return Err(malformed(
                format!("this edge names the node `{unknown}`, which is not declared"),
                *offset,
            ));
        }
        let both_ways = reading.directed && *is_directed == Some(false);
        builder
            .link(
                from,
                to,
                weight.or(document.default_weight).unwrap_or(1.0),
                both_ways,
            )
            .map_err(|error| at(error, *offset))?;
    }
    reading.note_direction(
        path,
        document
            .ties
            .iter()
            .any(|tie| tie.is_directed == Some(true)),
    );
    Ok(builder)
}

fn read(
    reader: &mut quick_xml::Reader<&[u8]>,
    builder: &mut Builder,
    weight_name: &str,
) -> Result<Document, String> {
    let mut document = Document::default();
    let (mut depth, mut in_weight_key, mut in_edge) = (0usize, false, false);
    loop {
        let (element, is_open) = match reader.read_event().map_err(|e| e.to_string())? {
            Event::Start(element) => (element, true),
            Event::Empty(element) => (element, false),
            Event::End(_) => {
                depth = depth.saturating_sub(1);
                continue;
            }
            Event::Eof if depth > 0 => {
                return Err("the file ends before its last element does".to_owned());
            }
            Event::Eof => return Ok(document),
            _ => continue,
        };
        depth += usize::from(is_open);
        let required =
            |name: &str| attribute(&element, name)?.ok_or(format!("this element has no `{name}`"));
        let mut number = || -> Result<f64, String> {
            depth -= 1;
            let text = reader
                .read_text(element.name())
                .map_err(|e| e.to_string())?
                .xml10_content()
                .into_owned();
            text.trim().parse().map_err(|_| {
                format!(
                    "the weight `{}` is not a number",
                    crate::support::error::clip(&text, 40)
                )
            })
        };
        match element.local_name().as_ref() {
            "key" => {
                in_weight_key = attribute(&element, "attr.name")?
                    .is_some_and(|name| name.eq_ignore_ascii_case(weight_name))
                    && attribute(&element, "for")?.is_none_or(|owner| owner != "node");
                document.weight_key = if in_weight_key {
                    Some(required("id")?)
                } else {
                    document.weight_key
                };
            }
            "default" if in_weight_key && is_open => document.default_weight = Some(number()?),
            "graph" if document.graphs > 0 => {
                return Err("a second or nested graph starts here".to_owned());
            }
            "graph" => {
                (document.graphs, document.is_directed) = (
                    1,
                    attribute(&element, "edgedefault")?.map(|way| way == "directed"),
                )
            }
            "hyperedge" => return Err("hyperedges are not ties".to_owned()),
            "node" => {
                let id = required("id")?;
                builder.node(&id);
                in_edge = false;
                if let Some(id) = document.nodes.replace(id) {
                    return Err(format!("the node `{id}` is doubled"));
                }
            }
            "edge" => {
                in_edge = is_open;
                document.ties.push(Edge {
                    from: required("source")?,
                    to: required("target")?,
                    weight: None,
                    is_directed: attribute(&element, "directed")?
                        .map(|own| own == "true")
                        .or(document.is_directed),
                    offset: reader.buffer_position(),
                });
            }
            "data"
                if in_edge
                    && is_open
                    && document.weight_key.is_some()
                    && attribute(&element, "key")? == document.weight_key =>
            {
                let weight = number()?;
                document
                    .ties
                    .iter_mut()
                    .next_back()
                    .into_iter()
                    .for_each(|tie| tie.weight = Some(weight));
            }
            _ => {}
        }
    }
}
