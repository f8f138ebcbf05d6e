//! An entry of a study's `networks`: a file, a pattern of files, or a generator.

use std::io::{Cursor, Read};
use std::path::{Path, PathBuf};

use serde::Deserialize;

use super::generate::{Generator, Recipe};
use super::{Builder, MAX_NODES, MAX_TIES, Network, gml, graphml, pajek, tabular};
use crate::conjoint::persona::{self, Persona};
use crate::support::error::suggest;
use crate::support::files;
use crate::support::seed::Seed;
use crate::support::table::Rows;
use crate::support::toml_file::TomlFile;
use crate::{Error, Result};

const MAX_DOCUMENT_BYTES: u64 = 2 << 30;
const MAX_GENERATED: usize = 1_000;
/// Generating takes time in proportion to the ties times the mean degree.
const MAX_DEGREE: f64 = 500.0;

type Parser = fn(&Path, &str, &ReadOptions) -> Result<Builder>;

/// How to read a network file.
#[derive(Clone, Debug, Default)]
pub(crate) struct ReadOptions {
    /// Whether influence flows one way only: from source to target.
    pub directed: bool,
    /// Whether it flows from target to source instead, as when people name whom they listen to.
    pub reverse: bool,
    pub unweighted: bool,
    pub source: Option<String>,
    pub target: Option<String>,
    pub weight: Option<String>,
    /// The column that parts several networks in one file.
    pub split: Option<String>,
    /// A table of nodes, which adds those that have no tie.
    pub node_file: Option<PathBuf>,
}

impl ReadOptions {
    /// Every network in a file, with its value in the `split` column.
    pub fn read(&self, path: &Path) -> Result<Vec<(String, Network)>> {
        let (mut source, mut opening) = (files::open(path)?, Vec::new());
        (&mut source)
            .take(1 << 14)
            .read_to_end(&mut opening)
            .map_err(|e| Error::unreadable(path, e))?;
        let start = files::decode(&opening).to_lowercase();
        // A pipe that is opened again would go on where this left off.
        let whole = Cursor::new(opening).chain(source);
        let opens_line = |word: &str| {
            start
                .lines()
                .any(|line| line.trim_start().starts_with(word))
        };
        let parse: Option<Parser> = match () {
            () if start.trim_start().starts_with('<') => Some(graphml::parse),
            () if opens_line("*vertices") => Some(pajek::parse),
            () if start
                .split("graph")
                .skip(1)
                .any(|rest| rest.trim_start().starts_with('[')) =>
            {
                Some(gml::parse)
            }
            () => None,
        };
        let mut builders = match parse {
            Some(parse) => {
                self.refuse_columns(path, "not a table", &None)?;
                let text = files::decode(&files::read_limited(whole, path, MAX_DOCUMENT_BYTES)?);
                vec![(String::new(), parse(path, &text, self)?)]
            }
            None if path.is_file() => tabular::read(path, Rows::open_spaced(path)?, self)?,
            None => tabular::read(path, Rows::of_spaced_pipe(path, &mut { whole })?, self)?,
        };
        if let Some(nodes) = &self.node_file {
            tabular::add_nodes(nodes, self, &mut builders)?;
        }
        let file_name = path.file_name().unwrap_or_default().to_string_lossy();
        let stem = Path::new(file_name.trim_end_matches(".gz"))
            .file_stem()
            .unwrap_or_default()
            .to_string_lossy();
        let finish = |(part, builder): (String, Builder)| {
            let name = if part.is_empty() {
                stem.to_string()
            } else {
                format!("{stem}:{part}")
            };
            Ok((
                part,
                builder
                    .finish(&name, self)
                    .map_err(|error| error.in_file(path))?,
            ))
        };
        let networks: Vec<_> = builders.into_iter().map(finish).collect::<Result<_>>()?;
        let total = |count: fn(&Network) -> usize| {
            networks
                .iter()
                .map(|(_, network)| count(network))
                .sum::<usize>()
        };
        let notes = [
            (
                total(|own| own.tidied.duplicates),
                "doubled tie(s) count once",
            ),
            (
                total(|own| own.tidied.one_way),
                "one-way tie(s) are read as undirected unless `directed` is set",
            ),
            (
                total(|own| own.tidied.self_loops),
                "self-loop(s) are left out",
            ),
            (
                total(Network::isolated),
                "isolated node(s) adopt only if seeded",
            ),
            (
                total(|own| own.is_weighted().into()),
                "network(s) have weights, which are used",
            ),
        ];
        for (count, note) in notes.into_iter().filter(|(count, _)| *count > 0) {
            tracing::info!("{}: {count} {note}", path.display());
        }
        Ok(networks)
    }

    /// Refuses a named column, `weight` among them if it is given, in a file that has no columns.
    pub(super) fn refuse_columns(
        &self,
        path: &Path,
        kind: &str,
        weight: &Option<String>,
    ) -> Result<()> {
        [&self.source, &self.target, &self.split, weight]
            .into_iter()
            .flatten()
            .next()
            .map_or(Ok(()), |name| {
                let error =
                    Error::input(format!("this file is {kind}, so it has no column `{name}`"));
                Err(error
                    .in_file(path)
                    .remedy("name columns only for an edge list"))
            })
    }

    /// Refuses a named weight that the file lacks, which would otherwise leave all ties equal.
    pub(super) fn require_weight(&self, path: &Path, is_found: bool) -> Result<()> {
        self.weight
            .as_ref()
            .filter(|_| !is_found)
            .map_or(Ok(()), |name| {
                let error = Error::input(format!("no tie has a value called `{name}`"));
                Err(error
                    .in_file(path)
                    .remedy("spell `weight` as the file does, or remove it"))
            })
    }

    /// Says so when a file's own direction is not followed.
    pub(super) fn note_direction(&self, path: &Path, is_directed: bool) {
        if is_directed && !self.directed {
            tracing::info!(
                "{}: the ties are directed, but are read as undirected unless `directed` is set",
                path.display()
            );
        }
    }

    /// The only network in a file, or the one called `part`.
    pub fn read_one(&self, path: &Path, part: Option<&str>) -> Result<Network> {
        let mut networks = self.read(path)?;
        let place = match part {
            Some(part) => networks.iter().position(|(own, _)| own == part),
            None => (networks.len() == 1).then_some(0),
        };
        place
            .map(|place| networks.swap_remove(place).1)
            .ok_or_else(|| {
                let known = suggest(part.unwrap_or(""), networks.iter().map(|(own, _)| own));
                Error::input(format!("this file holds {} network(s)", networks.len()))
                    .in_file(path)
                    .remedy(format!("name one with --part; {known}"))
            })
    }
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub(crate) struct NetworkSource {
    name: Option<String>,
    file: Option<String>,
    directed: bool,
    reverse: bool,
    weighted: Option<bool>,
    source: Option<String>,
    target: Option<String>,
    weight: Option<String>,
    split: Option<String>,
    node_file: Option<String>,
    generator: Option<Generator>,
    nodes: Option<usize>,
    degree: Option<f64>,
    count: Option<usize>,
    closure: Option<f64>,
    rewire: Option<f64>,
    homophily: Option<f64>,
    column: Option<String>,
}

impl From<String> for NetworkSource {
    fn from(file: String) -> Self {
        Self {
            file: Some(file),
            ..Self::default()
        }
    }
}

impl NetworkSource {
    /// A small clustered network.
    pub fn clustered(nodes: usize) -> Self {
        Self {
            generator: Some(Generator::Clustered),
            nodes: Some(nodes),
            degree: Some(6.0),
            ..Self::default()
        }
    }

    pub fn needs_personas(&self) -> bool {
        self.generator == Some(Generator::Blocks)
    }

    /// How many networks this entry generates, and their nodes, known before any is made.
    pub fn generated(&self) -> (usize, usize) {
        self.generator.map_or((0, 0), |_| {
            (self.count.unwrap_or(1), self.nodes.unwrap_or(0))
        })
    }

    pub fn validate(&self, study: &TomlFile, key: &str) -> Result<()> {
        let remedy = "give either `file`, or `generator` and `nodes`";
        study.require(
            self.file.is_some() != self.generator.is_some(),
            key,
            "a network needs one source",
            remedy,
        )?;
        let (is, is_file) = (
            |generator| self.generator == Some(generator),
            self.file.is_some(),
        );
        let columns = self.source.is_some()
            || self.target.is_some()
            || self.weight.is_some()
            || self.split.is_some();
        for (name, is_set, applies) in [
            ("nodes", self.nodes.is_some(), !is_file),
            ("degree", self.degree.is_some(), !is_file),
            ("count", self.count.is_some(), !is_file),
            ("closure", self.closure.is_some(), is(Generator::Clustered)),
            ("rewire", self.rewire.is_some(), is(Generator::SmallWorld)),
            ("homophily", self.homophily.is_some(), is(Generator::Blocks)),
            ("column", self.column.is_some(), is(Generator::Blocks)),
            ("directed", self.directed, is_file),
            ("reverse", self.reverse, self.directed),
            (
                "a key for files",
                columns || self.weighted.is_some() || self.node_file.is_some(),
                is_file,
            ),
        ] {
            let cause = format!("`{name}` does not apply to this kind of network");
            study.require(
                !is_set || applies,
                &format!("{key}.{name}"),
                &cause,
                "remove it",
            )?;
        }
        let (count, nodes) = self.generated();
        if !is_file {
            study.within(&format!("{key}.count"), count, 1, MAX_GENERATED)?;
            study.within(&format!("{key}.nodes"), nodes, 3, MAX_NODES / count)?;
            let most = ((nodes - 1) as f64)
                .min(MAX_DEGREE)
                .min((2 * MAX_TIES / nodes / count) as f64);
            study.within(&format!("{key}.degree"), self.degree(), 1.0, most)?;
            for (name, chance) in [
                ("closure", self.closure),
                ("rewire", self.rewire),
                ("homophily", self.homophily),
            ] {
                study.within(&format!("{key}.{name}"), chance.unwrap_or(0.0), 0.0, 1.0)?;
            }
            let remedy = "name a persona column, as in `column = \"age\"`";
            study.require(
                !is(Generator::Blocks) || self.column.is_some(),
                key,
                "blocks need a trait to form by",
                remedy,
            )?;
        }
        Ok(())
    }

    fn degree(&self) -> f64 {
        self.degree
            .unwrap_or(8.0_f64.min(self.nodes.unwrap_or(0) as f64 / 2.0))
    }

    pub fn reading(&self, study: &TomlFile, key: &str) -> Result<ReadOptions> {
        let Self {
            directed,
            reverse,
            source,
            target,
            weight,
            split,
            ..
        } = self.clone();
        let node_file = self
            .node_file
            .as_ref()
            .map(|file| study.file(&format!("{key}.node_file"), file))
            .transpose()?;
        Ok(ReadOptions {
            directed,
            reverse,
            unweighted: self.weighted == Some(false),
            source,
            target,
            weight,
            split,
            node_file,
        })
    }

    /// The files that this entry names, in order.
    pub fn paths(&self, study: &TomlFile, key: &str) -> Result<Vec<PathBuf>> {
        let Some(file) = &self.file else {
            return Ok(Vec::new());
        };
        if study.folder().join(file).is_file() || !file.contains(['*', '?', '[']) {
            return Ok(vec![study.file(key, file)?]);
        }
        let pattern =
            Path::new(&glob::Pattern::escape(&study.folder().to_string_lossy())).join(file);
        let options = glob::MatchOptions {
            require_literal_leading_dot: true,
            ..glob::MatchOptions::new()
        };
        let found = glob::glob_with(&pattern.to_string_lossy(), options)
            .into_iter()
            .flatten()
            .flatten();
        let paths: Vec<PathBuf> = found.filter(|path| path.is_file()).collect();
        let remedy = "correct the pattern; it is relative to the folder of this file";
        study.require(
            !paths.is_empty(),
            key,
            &format!("no file matches `{file}`"),
            remedy,
        )?;
        Ok(paths)
    }

    /// Reads or generates this entry's networks. A generated one depends only on `seed` and its name.
    pub fn load(
        &self,
        study: &TomlFile,
        key: &str,
        personas: &[Persona],
        seed: Seed,
    ) -> Result<Vec<Network>> {
        self.validate(study, key)?;
        let Some(generator) = self.generator else {
            let (reading, mut networks) = (self.reading(study, key)?, Vec::new());
            for path in self.paths(study, key)? {
                networks.extend(
                    reading
                        .read(&path)
                        .map_err(|error| study.blame(key, error))?
                        .into_iter()
                        .map(|(_, network)| network),
                );
            }
            let is_alone = networks.len() == 1;
            for (network, name) in networks.iter_mut().zip(self.name.iter().cycle()) {
                network.name = if is_alone {
                    name.clone()
                } else {
                    format!("{name}:{}", network.name)
                };
            }
            return Ok(networks);
        };
        let traits = self.column.as_ref().map(|column| {
            (
                column.clone(),
                personas
                    .iter()
                    .filter_map(|persona| persona.get(column))
                    .map(str::to_owned)
                    .collect::<Vec<_>>(),
            )
        });
        if let Some((column, _)) = traits.as_ref().filter(|(_, values)| values.is_empty()) {
            let error = Error::input(format!("no persona has the trait `{column}`"))
                .remedy(suggest(column, persona::columns(personas)));
            return Err(study.blame(&format!("{key}.column"), error));
        }
        let (count, nodes) = self.generated();
        let bias = self.closure.or(self.rewire).or(self.homophily).unwrap_or(
            if generator == Generator::SmallWorld {
                0.1
            } else {
                0.8
            },
        );
        let recipe = Recipe {
            generator,
            nodes,
            degree: self.degree(),
            bias,
            traits,
        };
        let stem = self
            .name
            .clone()
            .unwrap_or_else(|| format!("{}-{nodes}", generator.name()));
        let generate = |number: usize| {
            let name = if count == 1 {
                stem.clone()
            } else {
                format!("{stem}:{number}")
            };
            recipe.generate(&name, seed.named("network").named(&name))
        };
        Ok((1..=count).map(generate).collect())
    }
}
