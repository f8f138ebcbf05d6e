//! What a reviewer asks for: the checks, the methods as they were run, and where everything came from.

use std::collections::BTreeSet;

use crate::audit::Audit;
use crate::conjoint::experiment::{Memory, Order, percent};
use crate::estimate::Prior;
use crate::fitted::Fitted;
use crate::llm::client::dollars;
use crate::present::report::{Asking, Block, Report, SamplePrompt};
use crate::spread::sweep::{DiffusionSettings, Scenario, Spread, Sweep, ThresholdKind};
use crate::support::words::{TextTable, count, counted, listed, or_dash, per_cent};
use crate::survey::quality::{Check, Status};

const MAX_NETWORKS_LISTED: usize = 100;

pub(in crate::present::report) fn checks(report: &Report) -> Vec<Block> {
    let diagnostics = |Fitted { record: note, .. }: &Fitted| {
        let own = &note.summary;
        let mut row = vec![
            report.label(&note.name),
            count(own.respondents),
            count(own.choices),
            count(own.gaps),
        ];
        let figures = [
            own.max_rhat.map(|own| format!("{own:.3}")),
            own.min_ess.map(|own| count(own as usize)),
            own.iterations.map(count),
            own.none_share
                .map(|own| format!("{}, {}", per_cent(own.observed), per_cent(own.predicted))),
            own.cross_validated_log_density
                .map(|own| format!("{own:.3}")),
            own.holdout
                .map(|own| format!("{}, {:.3}", per_cent(own.hit_rate), own.log_density)),
        ];
        row.extend(figures.map(or_dash));
        row
    };
    let header = [
        "population",
        "respondents",
        "choices",
        "gaps",
        "R\u{2011}hat",
        "ESS",
        "iterations",
        "none: seen, predicted",
        "cross-validated log density",
        "held out: hits, log density",
    ];
    let findings = |wanted: &dyn Fn(Status) -> bool| {
        let all = report.fitted.iter().flat_map(|own| {
            own.record
                .checks
                .iter()
                .map(|check| (&own.record.name, check))
        });
        let row = |(
            name,
            Check {
                name: check,
                verdict,
            },
        ): (&String, &Check)| {
            vec![
                report.label(name),
                check.clone(),
                verdict.status.name().to_owned(),
                verdict.reason.clone(),
            ]
        };
        TextTable::new(
            &["population", "check", "result", "finding"],
            3,
            all.filter(|own| wanted(own.1.verdict.status))
                .map(row)
                .collect(),
        )
        .with_remarks()
    };
    let failures =
        Some(findings(&|status| status == Status::Fail)).filter(|table| !table.rows.is_empty());
    let mut blocks = vec![
        Block::Heading("The fit".to_owned()),
        Block::Table(TextTable::new(
            &header,
            1,
            report.fitted.iter().map(diagnostics).collect(),
        )),
        Block::Heading("The answers".to_owned()),
        Block::Text(
            "Each of these checks flags sound answers at most one time in a hundred.".to_owned(),
        ),
        Block::Table(Fitted::check_table(report.fitted)),
    ];
    blocks.extend(failures.map(Block::Table));
    blocks.push(Block::Folded {
        summary: "What the checks that did not fail found".to_owned(),
        blocks: vec![Block::Table(findings(&|status| status != Status::Fail))],
    });
    blocks
}

fn design(report: &Report) -> String {
    let experiment = &report.fitted[0].record.experiment;
    let attributes = experiment
        .attributes
        .iter()
        .map(|own| match own.levels.len() {
            0 => own.name.clone(),
            _ => format!(
                "{} ({})",
                own.name,
                own.levels
                    .iter()
                    .map(|level| level.text())
                    .collect::<Vec<_>>()
                    .join("; ")
            ),
        });
    let social = experiment.social.as_ref().map(|own| {
        format!(
            " Each also showed a share of adopting peers: {}.",
            listed(own.levels.iter().copied().map(percent))
        )
    });
    format!(
        "Respondents did {} choice tasks of {} alternatives{}. Alternatives varied in {}.{}",
        experiment.tasks,
        experiment.alternatives,
        if experiment.none.is_some() {
            " and a none option"
        } else {
            ""
        },
        listed(attributes),
        social.unwrap_or_default()
    )
}

/// Where a population's answers came from, as the end of a sentence.
fn source(report: &Report, Fitted { record: note, .. }: &Fitted) -> String {
    let (name, respondents) = (&note.name, count(note.summary.respondents));
    let Some(Asking {
        model,
        sampling,
        reasks,
        repeats,
        ..
    }) = report.askings.iter().find(|own| own.population == name)
    else {
        let what = if note.summary.iterations.is_some() {
            "answers"
        } else {
            "part-worths, fitted elsewhere,"
        };
        return format!("the {what} of {respondents} respondents were read from a file.");
    };
    let details = [
        Some(
            sampling
                .temperature
                .map_or("its default temperature".to_owned(), |own| {
                    format!("temperature {own}")
                }),
        ),
        sampling
            .reasoning_effort
            .as_ref()
            .map(|own| format!("reasoning effort {own}")),
        sampling.json.then(|| "answers in JSON".to_owned()),
        (*repeats > 1).then(|| format!("{repeats} repeats")),
        Some(format!("up to {}", counted(*reasks, "re-ask"))),
    ];
    format!(
        "{model} answered as {respondents} personas, with {}.",
        listed(details.into_iter().flatten())
    )
}

fn asking(report: &Report) -> Option<String> {
    let experiment = &report.fitted[0].record.experiment;
    (!report.askings.is_empty()).then(|| {
        format!(
            "Each persona saw {}, with options {}, {}. Refusals and unreadable replies were counted as gaps, never as choices.",
            experiment.tasks_from.as_ref().map_or("its own level-balanced design", |_| "the tasks that its counterpart saw"),
            if experiment.order == Order::Shuffled { "in a shuffled order" } else { "in a fixed order" },
            if experiment.memory == Memory::Conversation { "in one growing conversation" } else { "one task a conversation" }
        )
    })
}

fn estimation(report: &Report) -> String {
    let (settings, products) = (report.estimate, report.fitted[0].measures().products);
    let prior = match settings.prior {
        Prior::Choicemodelr => "ChoiceModelR's inverse-Wishart prior",
        Prior::Bayesm => "bayesm's inverse-Wishart prior",
        Prior::HalfT => "half-t priors on the spreads between respondents",
    };
    if report
        .fitted
        .iter()
        .all(|own| own.posterior.sampling.is_none())
    {
        return "Nothing was fitted here. Thresholds and importances follow from the imported part-worths, and the 90% intervals of their means resample respondents.".to_owned();
    }
    let mut text =
        format!("Choices were fitted by a hierarchical Bayes multinomial logit with {prior}");
    if !settings.covariates.is_empty() {
        text += &format!(", and with {} as covariates", listed(&settings.covariates));
    }
    text += &format!(
        ". Four chains ran until R-hat was at most 1.01 and the effective sample size at least {}, or for {} iterations.",
        settings.target_ess,
        count(settings.max_iterations)
    );
    if settings.holdout_tasks > 0 {
        text += &format!(
            " Each respondent's last {} went unfitted, as a holdout.",
            counted(settings.holdout_tasks, "task")
        );
    }
    if products > 0 {
        text += &format!(
            " A threshold is the share of adopting peers at which a product's utility equals that of none. Means are over respondents and {}, with thresholds clipped to run from 0 to 1.",
            counted(products, "product")
        );
    }
    text + " Intervals are central and 90%."
}

/// The optional axes that are not at their defaults.
fn further_axes(sweep: &Sweep) -> String {
    let plain = Scenario {
        seed_share: sweep.scenarios[0].seed_share,
        ..DiffusionSettings::default().scenarios()[0]
    }
    .values();
    let describe = |(axis, name): (usize, &&str)| {
        let values: BTreeSet<String> = sweep
            .scenarios
            .iter()
            .map(|own| own.values()[axis].clone())
            .collect();
        values
            .iter()
            .any(|value| *value != plain[axis])
            .then(|| format!(" The axis {name} was {}.", listed(values)))
    };
    Scenario::COLUMNS
        .iter()
        .enumerate()
        .filter_map(describe)
        .collect()
}

fn simulation(sweep: &Sweep, spread: &Spread) -> String {
    let (settings, sizes) = (sweep.settings, spread.networks.iter().map(|own| own.nodes));
    let (fewest, most) = (sizes.clone().min().unwrap_or(0), sizes.max().unwrap_or(0));
    let (thresholds, resampled) = match settings.thresholds {
        ThresholdKind::Draws => (
            "one joint posterior draw each",
            "posterior draws and networks",
        ),
        ThresholdKind::Point => (
            "each respondent's posterior means",
            "replicates and networks, and leave out the uncertainty of the thresholds",
        ),
    };

    format!(
        "The spread was simulated in {} cascades of a synchronous threshold model, on {} of {} nodes. Agents took {} of the places \
         among {}. The seeds were {} of the nodes, with {} seeding.{} Each cell had {}, with thresholds from {thresholds}. Compared cells shared their random \
         numbers; intervals resample {resampled}.",
        count(spread.cascades),
        counted(spread.networks.len(), "network"),
        if fewest == most {
            count(most)
        } else {
            format!("{} to {}", count(fewest), count(most))
        },
        listed(settings.agent_shares.iter().copied().map(percent)),
        spread.baseline,
        percent(sweep.scenarios[0].seed_share),
        listed(settings.seeding.iter().map(|own| own.name())),
        further_axes(sweep),
        counted(settings.replicates, "replicate")
    )
}

fn audit(audit: &Audit) -> Option<String> {
    let arms = audit.by_population().next()?[1..]
        .iter()
        .map(|own| &own.arm);
    Some(format!(
        "In an audit, {} took the survey again under each of these changes: {}. Shifts in the mean threshold were tested with a Bonferroni correction.",
        counted(audit.personas, "persona"),
        listed(arms)
    ))
}

fn provenance(report: &Report) -> Vec<Block> {
    let row = |Fitted { record: note, .. }: &Fitted| {
        let own = &note.collection;
        let (source, cost) = (
            own.model.clone().unwrap_or_else(|| "a file".to_owned()),
            own.model.as_ref().map(|_| dollars(own.provenance.cost_usd)),
        );
        let hashes = [&note.stamp[..12], &note.stamp[note.stamp.len() - 12..]].map(str::to_owned);
        [
            report.label(&note.name),
            source,
            or_dash(own.provenance.served()),
        ]
        .into_iter()
        .chain(hashes)
        .chain([or_dash(cost)])
        .collect()
    };
    let header = [
        "population",
        "source",
        "served by",
        "hash of choices",
        "hash of settings",
        "cost",
    ];
    let mut text = format!(
        "Groundswell {}, seed {}, design seed {}.",
        env!("CARGO_PKG_VERSION"),
        report.seed,
        report.fitted[0].record.experiment.seed
    );
    text.extend(
        report
            .spread
            .map(|(_, spread)| format!(" The sweep's inputs have the hash {}.", spread.stamp)),
    );
    let society = report.society.map(|own| {
        (
            "society",
            own.arms.iter().map(|arm| arm.provenance.cost_usd).sum(),
        )
    });
    for (stage, cost) in report
        .audit
        .map(|own| ("audit", own.cost_usd))
        .into_iter()
        .chain(society)
    {
        text += &format!(
            " The cost of the {stage}, counting a shared answer once for each arm that used it: {}.",
            dollars(cost)
        );
    }
    vec![
        Block::Heading("Provenance".to_owned()),
        Block::Text(text),
        Block::Table(TextTable::new(
            &header,
            5,
            report.fitted.iter().map(row).collect(),
        )),
    ]
}

pub(in crate::present::report) fn blocks(report: &Report) -> Vec<Block> {
    let sources: Vec<_> = report
        .fitted
        .iter()
        .map(|own| (&own.record.name, source(report, own)))
        .collect();
    let sources = sources.chunk_by(|a, b| a.1 == b.1).map(|alike| {
        format!(
            "For {}, {}",
            listed(alike.iter().map(|own| own.0)),
            alike[0].1
        )
    });
    let survey: Vec<String> = std::iter::once(design(report))
        .chain(sources)
        .chain(asking(report))
        .collect();
    let mut blocks = vec![
        Block::Text(survey.join(" ")),
        Block::Text(estimation(report)),
    ];
    if let Some((sweep, spread)) = report.spread {
        let row = |own: &crate::spread::network::NetworkStatistics| {
            vec![
                own.name.clone(),
                count(own.nodes),
                count(own.ties),
                format!("{:.4}", own.density),
                format!("{:.2}", own.clustering),
            ]
        };
        let table = TextTable::new(
            &["network", "nodes", "ties", "density", "clustering"],
            1,
            spread
                .networks
                .iter()
                .take(MAX_NETWORKS_LISTED)
                .map(row)
                .collect(),
        );
        blocks.extend([
            Block::Text(simulation(sweep, spread)),
            Block::Folded {
                summary: "The networks".to_owned(),
                blocks: vec![Block::Table(table)],
            },
        ]);
    }
    blocks.extend(
        report
            .audit
            .and_then(audit)
            .into_iter()
            .chain(report.society.map(|own| own.method.clone()))
            .map(Block::Text),
    );
    for SamplePrompt {
        title,
        system,
        prompt,
    } in &report.samples
    {
        blocks.extend([
            Block::Heading((*title).to_owned()),
            Block::Verbatim(format!("[system]\n{system}\n\n[user]\n{prompt}")),
        ]);
    }
    blocks.extend(provenance(report));
    blocks
}
