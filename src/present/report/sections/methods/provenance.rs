//! The version, seeds, hashes and costs by which a reader can trace the results.

use crate::llm::client::dollars;
use crate::present::report::Report;
use crate::present::report::page::PageBlock;
use crate::support::words::{TextTable, or_dash};

/// The number of digits that are shown of each hash in the table.
const HASH_DIGITS: usize = 12;

/// Describes the run as a whole, and then each population.
pub(super) fn blocks(report: &Report) -> Vec<PageBlock> {
    vec![
        PageBlock::heading("Provenance"),
        PageBlock::Paragraph(describe_run(report)),
        PageBlock::table(populations_table(report)),
    ]
}

fn describe_run(report: &Report) -> String {
    let mut text = format!(
        "Groundswell {}, seed {}, design seed {}.",
        env!("CARGO_PKG_VERSION"),
        report.seed,
        report.experiment().seed
    );
    if let Some((_, spread)) = report.spread {
        text += &format!(" The sweep's inputs have the hash {}.", spread.stamp);
    }
    if let Some(audit) = report.audit {
        text += &describe_cost("audit", audit.cost_usd);
    }
    if let Some(society) = &report.society {
        let arms = society.outcome.arms.iter();
        let cost_usd = arms.map(|arm| arm.provenance.cost_usd).sum();
        text += &describe_cost("society", cost_usd);
    }
    text
}

fn describe_cost(stage: &str, cost_usd: Option<f64>) -> String {
    format!(
        " The cost of the {stage}, counting a shared answer once for each arm that used it: {}.",
        dollars(cost_usd)
    )
}

fn populations_table(report: &Report) -> TextTable {
    let header = [
        "population",
        "source",
        "served by",
        "hash of choices",
        "hash of settings",
        "cost",
    ];

    let mut rows = Vec::new();
    for fit in report.fitted {
        let collection = &fit.record.collection;
        let (source, cost) = match &collection.model {
            Some(model) => (
                model.as_str(),
                Some(dollars(collection.provenance.cost_usd)),
            ),
            None => ("a file", None),
        };
        // A fit's stamp starts with the hash of its choices, and ends with that of its settings.
        let stamp = &fit.record.stamp;
        rows.push(vec![
            report.label(&fit.record.name),
            source.to_owned(),
            or_dash(collection.provenance.served()),
            stamp[..HASH_DIGITS].to_owned(),
            stamp[stamp.len() - HASH_DIGITS..].to_owned(),
            or_dash(cost),
        ]);
    }
    TextTable::new(&header, 5, rows)
}
