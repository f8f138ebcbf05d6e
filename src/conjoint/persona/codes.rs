//! Turning a survey's codes into words.

use std::collections::BTreeMap;

use super::{PersonaTable, Trait};
use crate::Result;
use crate::support::table::{Header, Row, Table, is_missing};
use crate::support::toml_file::TomlFile;

#[derive(Default)]
pub(super) struct CodeBook(BTreeMap<String, Column>);

#[derive(Default)]
struct Column {
    name: Option<String>,
    labels: BTreeMap<String, String>,
    /// Whether numbers stand for themselves, as the codes `min` and `max` signal.
    is_quantity: bool,
}

fn key(column: &str) -> String {
    column.to_lowercase().replace(' ', "_")
}

/// One spelling for `1`, `01` and `1.0`, since programs save codes in all three.
fn code_key(code: &str) -> String {
    code.parse::<f64>()
        .map_or_else(|_| code.to_lowercase(), |number| number.to_string())
}

impl CodeBook {
    pub fn new(personas: &PersonaTable, study: &TomlFile) -> Result<Self> {
        let mut book = Self::default();
        if let Some(file) = &personas.codes {
            book.read_file(&Table::read(
                &study.file("personas.codes", file)?,
                &["column", "code", "label"],
            )?)?;
        }
        for (column, labels) in &personas.labels {
            let labels = labels
                .iter()
                .map(|(code, label)| (code_key(code), label.clone()));
            book.0.entry(key(column)).or_default().labels.extend(labels);
        }
        for (column, name) in &personas.names {
            book.0.entry(key(column)).or_default().name = Some(name.clone());
        }
        Ok(book)
    }

    fn read_file(&mut self, Table { header, rows }: &Table) -> Result<()> {
        let (column, code, label) = (
            header.require(&["column", "variable"])?,
            header.require(&["code", "value"])?,
            header.require(&["label"])?,
        );
        let description = header.find(&["description"]);
        for row in rows {
            let entry = self.0.entry(key(header.filled(row, column)?)).or_default();
            if let Some(name) = description
                .map(|column| row.get(column))
                .filter(|name| !name.is_empty())
            {
                entry.name = Some(
                    name.to_lowercase()
                        .trim_start_matches("person's ")
                        .to_owned(),
                );
            }
            match code_key(row.get(code)).as_str() {
                "min" | "max" => entry.is_quantity = true,
                code => {
                    if entry
                        .labels
                        .insert(code.to_owned(), row.get(label).to_owned())
                        .is_some()
                    {
                        return Err(header.error(
                            row,
                            format!("the code `{code}` is doubled"),
                            "list it once",
                        ));
                    }
                }
            }
        }
        Ok(())
    }

    /// The trait in a cell, unless it is missing.
    pub fn read(&self, header: &Header, row: &Row, place: usize) -> Result<Option<Trait>> {
        let (column, cell) = (key(&header.names[place]), row.get(place));
        let known = self.0.get(&column);
        let value = match known.map(|known| (known, known.labels.get(&code_key(cell)))) {
            Some((_, Some(label))) => label,
            Some((known, None))
                if !known.labels.is_empty()
                    && !known.is_quantity
                    && !is_missing(cell)
                    && !known.labels.values().any(|label| label == cell) =>
            {
                let cause = format!(
                    "the code `{cell}` in column `{}` has no label",
                    header.names[place]
                );
                return Err(header.error(
                    row,
                    cause,
                    "give it one; an empty label marks a code as missing",
                ));
            }
            _ => cell,
        };
        let name = known
            .and_then(|known| known.name.clone())
            .unwrap_or_else(|| column.replace('_', " "));
        Ok((!is_missing(value)).then(|| Trait {
            column,
            name,
            value: value.to_owned(),
        }))
    }
}
