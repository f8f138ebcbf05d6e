//! The combinations of levels whose thresholds are reported and whose spread is simulated.

use std::path::Path;

use serde::{Deserialize, Serialize};

use super::{Attribute, Experiment};
use crate::support::error::suggest;
use crate::support::table::{Header, Row, Table};
use crate::support::toml_file::TomlFile;
use crate::{Error, Result};

const MAX_PRODUCTS: usize = 10_000;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Product {
    pub name: String,
    /// One for each attribute.
    pub cells: Vec<f64>,
}

impl Attribute {
    /// Reads this attribute's cell from a row of a user's table.
    pub fn read(&self, header: &Header, row: &Row, column: usize) -> Result<f64> {
        let text = row.get(column);
        match (self.cell_of(text, header.notation), self.kind) {
            (Some(cell), _) => Ok(cell),
            (None, super::AttributeKind::Numeric) => header.number(row, column),
            (None, super::AttributeKind::Categorical) => Err(header.error(
                row,
                format!("`{text}` is not a level of `{}`", self.name),
                suggest(text, self.levels.iter().map(|level| &level.value)),
            )),
        }
    }
}

impl Experiment {
    pub fn product(&self, cells: Vec<f64>) -> Product {
        let values: Vec<String> = self
            .attributes
            .iter()
            .zip(&cells)
            .map(|(a, &cell)| a.value(cell))
            .collect();
        Product {
            name: values.join("/"),
            cells,
        }
    }

    /// Every combination of levels that is not prohibited. There are none if an attribute lists no levels.
    pub fn all_products(&self, file: &TomlFile) -> Result<Vec<Product>> {
        let rules = self.prohibitions(file)?;
        let mut combinations: Vec<Vec<usize>> = vec![Vec::new()];
        for attribute in &self.attributes {
            combinations = (combinations.iter())
                .flat_map(|start| {
                    (0..attribute.levels.len()).map(move |level| [&start[..], &[level]].concat())
                })
                .filter(|levels| {
                    !rules
                        .iter()
                        .any(|rule| rule.iter().all(|&(a, l)| levels.get(a) == Some(&l)))
                })
                .collect();
            file.require(
                combinations.len() <= MAX_PRODUCTS,
                "experiment.attributes",
                &format!("these levels combine into more than the limit of {MAX_PRODUCTS} products"),
                "list the products that matter in a table, and name it in `products` under [experiment]",
            )?;
        }
        let cells: Vec<Vec<f64>> = self.attributes.iter().map(Attribute::cells).collect();
        let product = |levels: Vec<usize>| {
            self.product(levels.iter().zip(&cells).map(|(&l, own)| own[l]).collect())
        };
        Ok(combinations.into_iter().map(product).collect())
    }

    /// Reads a table with a column for each attribute, and perhaps one for a name.
    pub fn read_products(&self, path: &Path) -> Result<Vec<Product>> {
        let Table { header, rows } = Table::read(path, &self.names())?;
        if rows.len() > MAX_PRODUCTS {
            let error = Error::input(format!(
                "this table is past the limit of {MAX_PRODUCTS} products"
            ));
            return Err(error.in_file(path).remedy("keep the products that matter"));
        }
        let columns: Vec<usize> = self
            .attributes
            .iter()
            .map(|a| header.require(&[&a.name]))
            .collect::<Result<_>>()?;
        let name = header
            .find(&["product", "name"])
            .filter(|column| !columns.contains(column));
        let mut names = std::collections::HashSet::new();
        let mut products = Vec::new();
        for row in &rows {
            let cells = self
                .attributes
                .iter()
                .zip(&columns)
                .map(|(a, &column)| a.read(&header, row, column));
            let mut product = self.product(cells.collect::<Result<_>>()?);
            if let Some(column) = name {
                header.filled(row, column)?.clone_into(&mut product.name);
            }
            if !names.insert(product.name.clone()) {
                return Err(header.error(
                    row,
                    format!("the product `{}` is doubled", product.name),
                    "list it once",
                ));
            }
            products.push(product);
        }
        // The order of rows must not matter.
        products.sort_by(|a, b| {
            a.cells
                .partial_cmp(&b.cells)
                .unwrap_or(std::cmp::Ordering::Equal)
                .then(a.name.cmp(&b.name))
        });
        Ok(products)
    }
}
