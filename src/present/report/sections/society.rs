//! The live society beside the threshold forecast.

use super::{ends, some_of};
use crate::present::report::draw::{Axis, Colour, Figure, Graph, Plot, layout};
use crate::present::report::page::Choice;
use crate::present::report::{Block, Report};
use crate::society::{ArmOutcome, Opinions, SocietyOutcome};
use crate::support::words::{TextTable, or_dash};

struct Shown<'a> {
    outcome: &'a SocietyOutcome,
    colour: Colour,
    evidence: String,
    rounds: usize,
}

impl Shown<'_> {
    fn adoption(&self) -> Figure {
        let caption = "What the society did, over the 90% band of what everyone's thresholds forecast from the same seeds.";
        let mut figure = Figure::new(
            "society-adoption",
            caption,
            &self.evidence,
            &["arm", "round", "live", "forecast", "low", "high"],
        );
        figure.key("live society", self.colour);
        figure.key("threshold forecast (dashed, in its band)", Colour::Grid);
        for arm in &self.outcome.arms {
            let title = format!("{}: the forecast {}", arm.name, arm.verdict());
            let mut plot = Plot::new(
                &title,
                Axis::counts("round", self.rounds),
                Axis::shares("adoption", [1.0]),
            );
            let row = |round: usize| {
                (
                    round as f64,
                    arm.adopters[round][0] as f64 / self.outcome.nodes as f64,
                    arm.forecast[round],
                )
            };
            let rows: Vec<_> = (0..=self.rounds).map(row).collect();
            plot.band(
                &rows
                    .iter()
                    .map(|(round, _, own)| [*round, own.low, own.high])
                    .collect::<Vec<_>>(),
                Colour::Muted,
            );
            plot.line(
                rows.iter().map(|(round, _, own)| [*round, own.mean]),
                Colour::Muted,
                true,
            );
            plot.line(
                rows.iter().map(|&(round, live, _)| [round, live]),
                self.colour,
                false,
            );
            rows.iter().for_each(|&(round, live, own)| {
                figure.row(&[&arm.name], &[&[round, live][..], &ends(own)].concat())
            });
            figure.panel(plot.finish());
        }
        figure
    }

    fn thresholds(&self) -> Figure {
        let caption = "Each live agent's threshold from the survey, against the share of those it follows who had adopted when it did. \
            Hollow dots never adopted, and stand at the highest share that they resisted. An agent true to its word is solid above \
            the diagonal, or hollow below it.";
        let mut figure = Figure::new(
            "society-thresholds",
            caption,
            &self.evidence,
            &["arm", "node", "stated", "exposure", "adopted"],
        );
        for arm in &self.outcome.arms {
            let mut plot = Plot::new(
                &arm.name,
                Axis::shares("stated threshold", [1.0]),
                Axis::shares("revealed: exposure", [1.0]),
            );
            let by_choice = arm.agents.iter().filter(|own| own.adopted_in != Some(0));
            let dots: Vec<_> = by_choice
                .filter_map(|own| {
                    Some((
                        &own.node,
                        [own.stated?, own.exposure?, own.adopted_in.is_some().into()],
                    ))
                })
                .collect();
            plot.guide([0.0, 0.0], [1.0, 1.0]);
            some_of(&dots)
                .for_each(|&(_, [x, y, adopted])| plot.dot([x, y], self.colour, 0.6 * adopted));
            dots.iter()
                .for_each(|(node, dot)| figure.row(&[&arm.name, node], dot));
            figure.panel(plot.finish());
        }
        figure
    }

    fn network(&self) -> Block {
        let first = &self.outcome.arms[0].sketch;
        let places = layout(
            first.is_live.len(),
            &first
                .ties
                .iter()
                .filter(|tie| tie.1 == 0)
                .map(|tie| tie.0)
                .collect::<Vec<_>>(),
        );
        let part = if first.is_live.len() < self.outcome.nodes {
            "The neighbourhood of one seed. "
        } else {
            ""
        };
        let caption = format!(
            "{part}Filled nodes have adopted. Squares are live agents, and circles follow their thresholds. Darker ties are new follows."
        );
        let mut figure = Figure::new(
            "society-network",
            caption,
            &self.evidence,
            &["arm", "node", "is_live", "first_adopted", "x", "y"],
        );
        for ArmOutcome { name, sketch, .. } in &self.outcome.arms {
            let colours = [Colour::Muted, self.colour];
            figure.panel(
                Graph {
                    title: name,
                    places: &places,
                    ties: &sketch.ties,
                    is_agent: &sketch.is_live,
                    colours,
                    frames: &sketch.frames,
                }
                .draw(),
            );
            for (node, [x, y]) in places.iter().enumerate() {
                let round = sketch
                    .frames
                    .iter()
                    .position(|frame| frame.as_bytes()[node] == b'1')
                    .map_or(f64::NAN, |round| round as f64);
                figure.row(
                    &[name, &sketch.labels[node]],
                    &[sketch.is_live[node].into(), round, *x, *y],
                );
            }
        }
        let choice = Choice {
            id: "town",
            label: "",
            options: vec![String::new()],
            selected: 0,
        };
        Block::Switch {
            choice,
            rounds: Some(self.rounds),
            options: vec![vec![Block::Figure(figure)]],
        }
    }

    fn opinions(&self) -> Vec<Block> {
        let mut questions: Vec<&str> = Vec::new();
        for own in &self.outcome.arms[0].opinions {
            questions.extend((!questions.contains(&&*own.question)).then_some(&*own.question));
        }
        let caption = "Private answers from 1 (not at all) to 7 (very much). A wider bar is a larger share of the agents, and the line is their mean.";
        let mut figure = Figure::new(
            "society-opinions",
            caption,
            &self.evidence,
            &["arm", "question", "round", "answer", "agents"],
        );
        let (mut blocks, mut rows) = (vec![Block::Heading("Opinions".to_owned())], Vec::new());
        for (number, question) in (1..).zip(&questions) {
            blocks.push(Block::Text(format!("Question {number}: {question}")));
            for arm in &self.outcome.arms {
                let asked: Vec<&Opinions> = arm
                    .opinions
                    .iter()
                    .filter(|own| own.question == *question)
                    .collect();
                let names: Vec<String> = asked.iter().map(|own| own.round.to_string()).collect();
                let ticks: Vec<(f64, &str)> = (0..)
                    .zip(&names)
                    .step_by(names.len().div_ceil(10))
                    .map(|(at, name)| (f64::from(at), &**name))
                    .collect();
                let (x, y) = (
                    Axis::named("round", [-0.5, asked.len() as f64 - 0.5], &ticks),
                    Axis::named("answer", [0.5, 7.5], &[(1.0, "1"), (4.0, "4"), (7.0, "7")]),
                );
                let mut plot = Plot::new(&format!("{}: question {number}", arm.name), x, y);
                for (place, own) in asked.iter().enumerate() {
                    for (answer, count) in (1..).map(f64::from).zip(own.counts) {
                        let half =
                            0.48 * count as f64 / own.counts.iter().sum::<usize>().max(1) as f64;
                        plot.bar(
                            [place as f64 - half, place as f64 + half],
                            [answer - 0.42, answer + 0.42],
                            self.colour,
                            0.6 * f64::from(count > 0),
                        );
                        figure.row(
                            &[&arm.name, question],
                            &[own.round as f64, answer, count as f64],
                        );
                    }
                }
                plot.line(
                    asked
                        .iter()
                        .enumerate()
                        .filter_map(|(place, own)| Some([place as f64, own.mean?])),
                    Colour::Ink,
                    false,
                );
                figure.panel(plot.finish());
                let answered: usize = asked.iter().flat_map(|own| own.counts).sum();
                let course = |figure: fn(&Opinions) -> Option<f64>| {
                    [asked[0], asked[asked.len() - 1]]
                        .map(|own| or_dash(figure(own).map(|own| format!("{own:.2}"))))
                        .join(" to ")
                };
                rows.push(vec![
                    arm.name.clone(),
                    number.to_string(),
                    course(|own| own.mean),
                    course(|own| own.polarisation),
                    format!("{answered} of {}", asked.len() * arm.live_agents),
                ]);
            }
        }
        let header = [
            "arm",
            "question",
            "mean, first to last",
            "polarisation (0 to 1), first to last",
            "answers read",
        ];
        blocks.extend([
            Block::Figure(figure),
            Block::Table(TextTable::new(&header, 2, rows)),
        ]);
        if questions.is_empty() {
            Vec::new()
        } else {
            blocks
        }
    }

    fn browser(&self) -> Vec<Block> {
        let arm = &self.outcome.arms[0];
        let Some(last) = arm
            .diaries
            .iter()
            .flatten()
            .map(|turn| turn.view.round)
            .max()
        else {
            return Vec::new();
        };
        let agents = arm
            .agents
            .iter()
            .take(arm.diaries.len())
            .map(|own| format!("node {} (persona {})", own.node, own.persona));
        let choices = vec![
            Choice {
                id: "agent",
                label: "Agent",
                options: agents.collect(),
                selected: 0,
            },
            Choice {
                id: "turn",
                label: "Round",
                options: (1..=last).map(|round| round.to_string()).collect(),
                selected: last.min(3) - 1,
            },
        ];
        let note = "These are the first agents of the main arm. `society/events.jsonl` has everyone's actions, and the journal every prompt.";
        vec![
            Block::Heading("Through one agent's eyes".to_owned()),
            Block::Choices(choices),
            Block::Diary,
            Block::Note(note.to_owned()),
        ]
    }
}

pub(in crate::present::report) fn blocks(report: &Report) -> Vec<Block> {
    let Some(outcome) = report.society else {
        return Vec::new();
    };
    let evidence = format!("A simulated society of {} agents.", outcome.evidence.name());
    let shown = Shown {
        outcome,
        colour: report.colour(&outcome.population),
        evidence,
        rounds: outcome.arms[0].adopters.len() - 1,
    };
    let mut blocks = vec![
        Block::Text(format!(
            "Agents of {} read, remember, talk and decide about one product ({}).",
            report.label(&outcome.population),
            outcome.product
        )),
        Block::Text(outcome.sentence()),
        Block::Figure(shown.adoption()),
        Block::Table(outcome.table()),
        Block::Folded {
            summary: "Actions, and replies that could not be used".to_owned(),
            blocks: vec![Block::Table(outcome.action_table())],
        },
        Block::Heading("Stated against revealed thresholds".to_owned()),
        Block::Figure(shown.thresholds()),
        Block::Heading("The network over time".to_owned()),
        shown.network(),
    ];
    blocks.extend(shown.opinions().into_iter().chain(shown.browser()));
    blocks
}
