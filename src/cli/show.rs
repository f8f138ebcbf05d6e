//! What the study commands print.

use console::style;

use super::terminal::{heading, listing, paragraph, plain, table, warning, wrapped};
use crate::Result;
use crate::audit::{Audit, AuditTopic};
use crate::conjoint::experiment::percent;
use crate::estimate::Evidence;
use crate::fitted::{Collection, Fitted};
use crate::llm::client::dollars;
use crate::support::error::clip;

use crate::study::{Collected, Forecast, Pilot, Results, Session};
use crate::support::words::{count, counted, or_dash, per_cent, per_cent_interval};

pub(super) fn results(session: &Session, results: &Results) -> String {
    let summaries: Vec<_> = results
        .fitted
        .iter()
        .map(|own| (&own.record.name, own.summary()))
        .collect();
    let rows: Vec<Vec<String>> = (summaries.iter())
        .map(|(name, own)| {
            vec![
                (*name).clone(),
                own.evidence.name().to_owned(),
                count(own.respondents),
                or_dash(own.mean_threshold.map(|own| format!("{}", own.interval))),
                or_dash(
                    own.social_importance
                        .map(|own| per_cent_interval(own.interval)),
                ),
                or_dash(own.none_share.map(|share| per_cent(share.observed))),
                count(own.gaps),
                or_dash(own.max_rhat.map(|rhat| format!("{rhat:.3}"))),
            ]
        })
        .collect();
    let mut text = heading(&format!(
        "{}: estimates, with 90% intervals",
        session.study.name
    ));
    text += &table(
        &[
            "population",
            "answers",
            "n",
            "mean threshold",
            "social importance",
            "none",
            "gaps",
            "R-hat",
        ],
        2,
        &rows,
    );
    for (name, score) in summaries
        .iter()
        .filter_map(|(name, own)| Some((name, own.holdout?)))
    {
        text += &format!(
            "{}: held-out hit rate {:.3}, log density {:.3}\n",
            plain(name),
            score.hit_rate,
            score.log_density
        );
    }
    let cells: Vec<_> = summaries
        .iter()
        .filter_map(|(name, _)| results.spread.as_ref()?.headline(name))
        .collect();
    if let ([_], [only]) = (&summaries[..], &cells[..]) {
        text += &format!(
            "\nSimulated adoption, with {} seeding: {}\n",
            only.seeding,
            per_cent_interval(only.adoption)
        );
    } else if let (Some(spread), Some(first)) = (&results.spread, cells.first()) {
        let (share, cascades) = (percent(first.agent_share), count(spread.cascades));
        text += &heading(&format!(
            "Simulated spread with {share} agents among {} ({} seeding; {cascades} cascades)",
            spread.baseline, first.seeding
        ));
        let row = |cell: &&crate::spread::sweep::SpreadCell| {
            let among_people = or_dash(cell.people_amplification.map(|own| format!("{own:.2}")));
            vec![
                cell.population.clone(),
                per_cent_interval(cell.adoption),
                format!("{:.2}", cell.amplification),
                among_people,
            ]
        };
        text += &table(
            &[
                "agents",
                "adoption",
                "times the baseline's",
                "the same, among people",
            ],
            1,
            &cells.iter().map(row).collect::<Vec<_>>(),
        );
    }
    text += &checks(&results.fitted);
    text.extend(results.audit.as_ref().map(audit));
    if let Some(society) = &results.society {
        text += &heading(&format!("Live society of {}", society.population));
        text += &(paragraph(&society.sentence()) + &listing(&society.table()));
    }
    text.extend(
        summaries
            .iter()
            .flat_map(|(name, own)| own.warnings.iter().map(|own| warning(name, own))),
    );
    if summaries
        .iter()
        .any(|(_, own)| own.evidence == Evidence::Mock)
    {
        text += "\nMock answers are made up by a formula: they say nothing about any real model or person.";
    }
    text += &format!("\nResults are in {}\n", session.out.display());
    let report = session.out.join(crate::present::report::PAGE);
    text.extend(
        report
            .is_file()
            .then(|| format!("Open {}\n", report.display())),
    );
    text
}

fn checks(fitted: &[Fitted]) -> String {
    let mut text = heading("Checks on the answers") + &listing(&Fitted::check_table(fitted));
    for (own, check) in fitted
        .iter()
        .flat_map(|own| own.quiet_failures().map(move |check| (own, check)))
    {
        text += &paragraph(&format!(
            "{}, {}: {}",
            own.record.name, check.name, check.verdict.reason
        ));
    }
    text
}

fn audit(audit: &Audit) -> String {
    let parts = [
        audit.arm_parts(),
        audit.influence_parts(),
        audit.card_parts(),
        audit.evidence_parts(),
    ];
    let show = |AuditTopic { title, lead, table }: &AuditTopic| {
        heading(title)
            + &if lead.is_empty() {
                String::new()
            } else {
                paragraph(lead)
            }
            + &listing(table)
    };
    parts.iter().flatten().map(show).collect()
}

fn outcome_table<'a>(rows: impl Iterator<Item = (&'a str, &'a Collection)>) -> String {
    const OUTCOMES: [&str; 6] = [
        "chose",
        "none",
        "refused",
        "unreadable",
        "truncated",
        "failed",
    ];
    let row = |(name, own): (&str, &Collection)| {
        let [chose, none, ..] =
            OUTCOMES.map(|outcome| own.outcomes.get(outcome).copied().unwrap_or(0));
        let counts = OUTCOMES
            .iter()
            .map(|outcome| count(own.outcomes.get(*outcome).copied().unwrap_or(0)));
        let none_share =
            or_dash((chose + none > 0).then(|| per_cent(none as f64 / (chose + none) as f64)));
        let cost = or_dash(own.model.as_ref().map(|_| dollars(own.provenance.cost_usd)));
        [
            name.to_owned(),
            own.model.clone().unwrap_or_else(|| "a file".to_owned()),
        ]
        .into_iter()
        .chain(counts)
        .chain([none_share, cost])
        .collect()
    };
    table(
        &[
            &["population", "source"][..],
            &OUTCOMES,
            &["none share", "cost"],
        ]
        .concat(),
        2,
        &rows.map(row).collect::<Vec<_>>(),
    )
}

pub(super) fn collected(session: &Session, collected: &[Collected]) -> String {
    let rows = session
        .study
        .populations
        .iter()
        .zip(collected)
        .map(|(population, own)| (population.name.as_str(), &own.collection));
    let names = session.study.populations.iter().map(|own| &own.name);
    let warnings = names
        .zip(collected)
        .flat_map(|(name, own)| own.warnings.iter().map(|own| warning(name, own)));
    format!(
        "{}{}\nAnswers and choices are in {}\n",
        outcome_table(rows),
        warnings.collect::<String>(),
        session.out.join("populations").display()
    )
}

pub(super) fn pilot(mut pilots: Vec<Pilot>) -> String {
    let mut text = String::new();
    for pilot in &mut pilots {
        text += &heading(&format!("Replies from {}", pilot.population));
        pilot.records.sort_by(|a, b| {
            crate::support::table::natural_order(&a.respondent, &b.respondent)
                .then(a.repeat.cmp(&b.repeat))
        });
        for own in pilot.records.chunk_by(|a, b| a.respondent == b.respondent) {
            let said = own.iter().map(|record| match &record.reply {
                Some(reply) if record.accepted => format!("\"{}\"", clip(&reply.text, 40)),
                Some(reply) => format!("[not read: \"{}\"]", clip(&reply.text, 120)),
                None => format!(
                    "[failed: {}]",
                    clip(record.error.as_deref().unwrap_or(""), 120)
                ),
            });
            text += &format!(
                "{}\n{}",
                plain(&own[0].respondent),
                wrapped(&said.collect::<Vec<_>>().join(" "), "  ")
            );
        }
    }
    text += &heading("Pilot");
    text += &outcome_table(
        pilots
            .iter()
            .map(|pilot| (pilot.population.as_str(), &pilot.collection)),
    );
    text + "\nThresholds need none to be chosen sometimes, but not always. A full run reuses these answers.\n"
}

pub(super) fn check(session: &Session) -> Result<String> {
    let (study, experiment) = (session.study, &session.study.experiment);
    let mut text = format!(
        "{} is sound: {}, {} of {}, {}.\n",
        plain(&study.name),
        counted(study.populations.len(), "population"),
        counted(experiment.tasks, "task"),
        counted(experiment.alternatives, "alternative"),
        counted(study.products.len(), "product")
    );
    if let (Some(survey), Some(asked)) = (&study.survey, session.asked().next()) {
        let (system, task) = survey.sample(asked.sampling.json)?;
        text += &heading(&format!(
            "The first prompt, for {} (one of {} personas)",
            survey.personas[0].id,
            count(survey.personas.len())
        ));
        text += &format!(
            "{}\n{}\n\n{}\n{}\n",
            style("system").dim(),
            plain(&system),
            style("user").dim(),
            plain(&task)
        );
        let forecasts = session.forecast()?;
        let row = |Forecast {
                       label,
                       model,
                       questions,
                       need,
                       cost_usd,
                       budget_usd,
                       ..
                   }: &Forecast| {
            let tokens = count((need.input_tokens + need.output_tokens) as usize);
            vec![
                label.clone(),
                model.clone(),
                count(*questions),
                count(need.calls()),
                tokens,
                dollars(*cost_usd),
                or_dash(budget_usd.map(|own| dollars(Some(own)))),
            ]
        };
        text += &heading("Calls");
        text += &table(
            &[
                "for",
                "model",
                "questions",
                "calls to make",
                "tokens",
                "likely cost",
                "budget",
            ],
            2,
            &forecasts.iter().map(row).collect::<Vec<_>>(),
        );
        let (calls, cost) = (
            forecasts.iter().map(|own| own.need.calls()).sum(),
            forecasts.iter().map(|own| own.cost_usd).sum(),
        );
        text += &format!(
            "In all {} calls; likely cost: {}, at the prices of {}, before re-asks and cache discounts.\n",
            count(calls),
            dollars(cost),
            plain(&study.prices_date)
        );
    }
    for population in &study.populations {
        if let crate::study::Origin::Read {
            choices,
            partworths,
            ..
        } = &population.origin
        {
            let respondents = partworths
                .as_ref()
                .map_or(choices.respondents.len(), Vec::len);
            let counts = [respondents, choices.all().count(), choices.gaps()].map(count);
            text += &format!(
                "{} is read from a file: {} respondents, {} choices, {} gaps.\n",
                plain(&population.name),
                counts[0],
                counts[1],
                counts[2]
            );
        }
    }
    if let Some(diffusion) = &study.diffusion {
        let networks = study.networks()?;
        let cascades = diffusion.size(
            &study.file,
            study.populations.len().max(2) - 1,
            networks.len(),
            study.products.len(),
        )?;
        let row = |network: &crate::spread::network::Network| {
            let own = network.describe();
            let faults = [own.components, own.isolated, own.duplicates, own.self_loops].map(count);
            let shape = [
                format!("{:.4}", own.density),
                format!("{:.2}", own.clustering),
            ];
            [own.name, count(own.nodes), count(own.ties)]
                .into_iter()
                .chain(shape)
                .chain(faults)
                .collect()
        };
        text += &heading(&format!("Networks, for {} cascades", count(cascades)));
        let header = [
            "network",
            "nodes",
            "ties",
            "density",
            "clustering",
            "parts",
            "isolated",
            "doubled",
            "loops",
        ];
        text += &table(&header, 1, &networks.iter().map(row).collect::<Vec<_>>());
    }
    Ok(text)
}
