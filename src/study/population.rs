//! One `[[populations]]` table: a model to ask, or files to read.

use std::collections::BTreeMap;
use std::time::Duration;

use serde::Deserialize;

use crate::conjoint::choices::{ChoiceReader, Choices, Unchosen};
use crate::conjoint::experiment::{Coding, Experiment};
use crate::conjoint::persona::{Persona, PersonaTable};
use crate::estimate::{Evidence, read_partworths};
use crate::llm::backend::{AnswerFormat, Endpoint, Price, Prices, Sampling, Vendor};
use crate::llm::client::Limits;
use crate::mock::MockProfile;
use crate::support::error::suggest;
use crate::support::files::{MAX_NAME_LENGTH, is_sound_name};
use crate::support::toml_file::TomlFile;
use crate::{Error, Result};

const HOSTED_REQUESTS_PER_MINUTE: u32 = 500;

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct PopulationTable {
    name: String,
    model: Option<String>,
    base_url: Option<String>,
    temperature: Option<f64>,
    max_tokens: Option<u64>,
    reasoning_effort: Option<String>,
    answer_format: Option<AnswerFormat>,
    extra: Option<serde_json::Map<String, serde_json::Value>>,
    concurrency: Option<usize>,
    requests_per_minute: Option<u32>,
    tokens_per_minute: Option<u32>,
    timeout_seconds: Option<f64>,
    reasks: Option<usize>,
    repeats: Option<u16>,
    budget_usd: Option<f64>,
    price: Option<Price>,
    choices: Option<String>,
    design: Option<String>,
    columns: Option<BTreeMap<String, String>>,
    unchosen: Option<Unchosen>,
    partworths: Option<String>,
    demographics: Option<String>,
    evidence: Option<Evidence>,
}

#[derive(Clone, Debug)]
pub(crate) struct Population {
    pub name: String,
    pub evidence: Evidence,
    pub origin: Origin,
}

#[derive(Clone, Debug)]
pub(crate) enum Origin {
    Asked(Box<AskedModel>),
    Read {
        choices: Choices,
        partworths: Option<Vec<(String, Vec<f64>)>>,
        demographics: Vec<Persona>,
    },
}

#[derive(Clone, Debug)]
pub(crate) enum Answerer {
    Mock(Box<MockProfile>),
    /// The address is missing if it should come from a variable that is not set.
    Server(&'static Vendor, Option<Endpoint>),
    /// A backend that the calling program supplies.
    Custom,
}

#[derive(Clone, Debug)]
pub(crate) struct AskedModel {
    /// The population's name, and its dotted key in the study file.
    pub name: String,
    pub key: String,
    pub model: String,
    pub answerer: Answerer,
    pub sampling: Sampling,
    pub limits: Limits,
    pub reasks: usize,
    pub repeats: u16,
    pub budget: Option<f64>,
    pub price: Option<Price>,
}

impl AskedModel {
    /// The model's name without its backend.
    pub fn bare_model(&self) -> &str {
        self.model.split_once('/').map_or("", |(_, bare)| bare)
    }

    /// Whether calls might cost money, and so need consent.
    pub fn is_paid(&self) -> bool {
        matches!(&self.answerer, Answerer::Server(_, endpoint) if !endpoint.as_ref().is_some_and(Endpoint::is_loopback))
    }
}

impl Population {
    pub fn asked(&self) -> Option<&AskedModel> {
        match &self.origin {
            Origin::Asked(asked) => Some(asked),
            Origin::Read { .. } => None,
        }
    }
}

/// What a population's table is read against.
pub(super) struct Context<'a> {
    pub file: &'a TomlFile,
    pub experiment: &'a Experiment,
    pub personas: &'a PersonaTable,
    pub prices: &'a Prices,
}

impl PopulationTable {
    pub(super) fn load(&self, context: &Context, key: &str) -> Result<Population> {
        let file = context.file;
        file.require(
            is_sound_name(&self.name),
            &format!("{key}.name"),
            "a population's name is also its folder's name, and this one cannot be",
            &format!(
                "use up to {MAX_NAME_LENGTH} characters, without / \\ : or a dot or space at either end"
            ),
        )?;
        let is_read = self.choices.is_some() || self.partworths.is_some();
        let remedy = "give either `model`, or `choices` or `partworths`";
        file.require(
            is_read != self.model.is_some(),
            key,
            &format!("`{}` needs one source of answers", self.name),
            remedy,
        )?;
        macro_rules! only_if {
            ($applies:expr, $with:literal: $($field:ident),*) => {$(
                let cause = format!("`{}` applies only to a population with `{}`", stringify!($field), $with);
                file.require($applies || self.$field.is_none(), &format!("{key}.{}", stringify!($field)), &cause, "remove it")?;
            )*};
        }
        only_if!(!is_read, "model": base_url, temperature, max_tokens, reasoning_effort, answer_format, extra, concurrency);
        only_if!(!is_read, "model": requests_per_minute, tokens_per_minute, timeout_seconds, reasks, repeats, budget_usd, price);
        only_if!(self.choices.is_some(), "choices": design, columns, unchosen);
        only_if!(is_read, "choices": demographics, evidence);
        let origin = match &self.model {
            Some(model) => Origin::Asked(Box::new(self.asked(model, context, key)?)),
            None => self.read(context, key)?,
        };
        let evidence = match &origin {
            Origin::Asked(asked) if matches!(asked.answerer, Answerer::Mock(_)) => Evidence::Mock,
            Origin::Asked(_) => Evidence::Model,
            Origin::Read { .. } => {
                let says_human = ["human", "humans"]
                    .iter()
                    .any(|word| self.name.eq_ignore_ascii_case(word));
                self.evidence.unwrap_or(if says_human {
                    Evidence::Human
                } else {
                    Evidence::Imported
                })
            }
        };
        Ok(Population {
            name: self.name.clone(),
            evidence,
            origin,
        })
    }

    fn read(
        &self,
        Context {
            file,
            experiment,
            personas,
            ..
        }: &Context,
        key: &str,
    ) -> Result<Origin> {
        let path = |name: &str, value: &Option<String>| {
            value
                .as_ref()
                .map(|value| file.file(&format!("{key}.{name}"), value))
                .transpose()
        };
        let (columns, roles) = (
            self.columns.clone().unwrap_or_default(),
            ChoiceReader::roles(experiment),
        );
        if let Some(role) = columns.keys().find(|role| !roles.contains(&role.as_str())) {
            let error = Error::input(format!("unknown key `{role}`")).remedy(suggest(role, roles));
            return Err(file.blame(&format!("{key}.columns.{role}"), error));
        }
        let import = ChoiceReader {
            experiment,
            columns: &columns,
            unchosen: self.unchosen,
        };
        let choices = match (
            path("choices", &self.choices)?,
            path("design", &self.design)?,
        ) {
            (Some(responses), Some(design)) => import.read_sawtooth(&responses, &design)?,
            (Some(choices), None) => import.read(&choices)?,
            (None, _) => Choices::default(),
        };
        let has_choices = self.choices.is_none() || choices.all().next().is_some();
        file.require(
            has_choices,
            &format!("{key}.choices"),
            "no task in this file has a choice",
            "check its column of choices",
        )?;
        let partworths = path("partworths", &self.partworths)?
            .map(|path| read_partworths(&path, &Coding::new(experiment)))
            .transpose()?;
        let is_fitted = |id: &String| {
            partworths.as_ref().is_none_or(|all| {
                all.binary_search_by(|own| crate::support::table::natural_order(&own.0, id))
                    .is_ok()
            })
        };
        if let Some(lacking) = choices.respondents.iter().find(|own| !is_fitted(&own.id)) {
            let error = Error::input(format!(
                "the respondent `{}` has choices but no part-worths",
                lacking.id
            ));
            return Err(file.blame(
                &format!("{key}.partworths"),
                error.remedy("use the same ids in both files"),
            ));
        }
        let demographics = path("demographics", &self.demographics)?
            .map(|path| personas.demographics(file, &path))
            .transpose()?;
        let is_known = |persona: &Persona| {
            choices.respondents.iter().any(|own| own.id == persona.id)
                || (partworths.is_some() && is_fitted(&persona.id))
        };
        let joins = demographics
            .as_ref()
            .is_none_or(|all| all.iter().any(is_known));
        file.require(
            joins,
            &format!("{key}.demographics"),
            "no id in this file is a respondent's",
            "use the same ids in both files",
        )?;
        Ok(Origin::Read {
            choices,
            partworths,
            demographics: demographics.unwrap_or_default(),
        })
    }

    fn asked(
        &self,
        model: &str,
        Context {
            file,
            experiment,
            prices,
            ..
        }: &Context,
        key: &str,
    ) -> Result<AskedModel> {
        let at = |name: &str| format!("{key}.{name}");
        let (prefix, bare) = model.split_once('/').unwrap_or_default();
        let remedy = "write backend/model, such as \"openai/gpt-4o-mini\" or \"mock/eager\"";
        file.require(
            !bare.is_empty(),
            &at("model"),
            &format!("`{model}` does not name a backend and a model"),
            remedy,
        )?;
        let answerer = match prefix {
            "mock" if is_sound_name(bare) => {
                MockProfile::load(bare, &file.folder().join("mocks"), experiment)
                    .map(|profile| Answerer::Mock(Box::new(profile)))
            }
            "mock" => Err(Error::input("a mock is named after its file in mocks/")
                .remedy("leave out the folder")),
            "custom" => Ok(Answerer::Custom),
            _ => Vendor::named(prefix).and_then(|vendor| {
                match Endpoint::resolve(vendor, self.base_url.as_deref(), &Endpoint::environment) {
                    Ok(None) if vendor.needs_base_url() => Err(Endpoint::missing(vendor)),
                    Ok(endpoint) => Ok(Answerer::Server(vendor, endpoint)),
                    // The line is not quoted, since a faulty address may hold a password.
                    Err(error) => Err(file.blame(&at("base_url"), error).unquoted()),
                }
            }),
        };
        let answerer = answerer.map_err(|error| file.blame(&at("model"), error))?;
        let is_mock = matches!(answerer, Answerer::Mock(_));
        let has_server = matches!(answerer, Answerer::Server(..));
        file.require(
            has_server || self.base_url.is_none(),
            &at("base_url"),
            "this backend has no server",
            "remove `base_url`",
        )?;
        let extra = self.extra.clone().unwrap_or_default();
        if let Some(field) = [
            "model",
            "messages",
            "contents",
            "system",
            "systemInstruction",
            "stream",
            "n",
            "max_tokens",
            "max_completion_tokens",
        ]
        .iter()
        .find(|field| extra.contains_key(**field))
        {
            file.require(
                false,
                &at("extra"),
                &format!("`{field}` cannot be set in `extra`"),
                "remove it; `model` and `max_tokens` have keys of their own",
            )?;
        }
        let (concurrency, reasks, repeats) = (
            self.concurrency.unwrap_or(if is_mock { 256 } else { 16 }),
            self.reasks.unwrap_or(2),
            self.repeats.unwrap_or(1),
        );
        let timeout = self.timeout_seconds.unwrap_or(300.0);
        file.within(
            &at("temperature"),
            self.temperature.unwrap_or(1.0),
            0.0,
            2.0,
        )?;
        file.within(
            &at("max_tokens"),
            self.max_tokens.unwrap_or(1),
            1,
            1_000_000,
        )?;
        file.within(&at("concurrency"), concurrency, 1, 4_096)?;
        file.within(
            &at("requests_per_minute"),
            self.requests_per_minute.unwrap_or(1),
            1,
            u32::MAX,
        )?;
        file.within(
            &at("tokens_per_minute"),
            self.tokens_per_minute.unwrap_or(1),
            1,
            u32::MAX,
        )?;
        file.within(&at("timeout_seconds"), timeout, 0.01, 86_400.0)?;
        file.within(&at("reasks"), reasks, 0, 20)?;
        file.within(&at("repeats"), repeats, 1, 1_000)?;
        file.within(&at("budget_usd"), self.budget_usd.unwrap_or(0.0), 0.0, 1e9)?;
        self.price
            .iter()
            .try_for_each(|price| price.validate(file, &at("price")))?;
        let mut asked = AskedModel {
            name: self.name.clone(),
            key: key.to_owned(),
            model: model.to_owned(),
            answerer,
            sampling: Sampling {
                temperature: self.temperature,
                max_tokens: self.max_tokens,
                reasoning_effort: self.reasoning_effort.clone(),
                json: self.answer_format == Some(AnswerFormat::Json),
                extra,
            },
            limits: Limits {
                concurrency,
                requests_per_minute: self.requests_per_minute,
                tokens_per_minute: self.tokens_per_minute,
                timeout: Duration::from_secs_f64(timeout),
            },
            reasks,
            repeats,
            budget: self.budget_usd,
            price: self
                .price
                .or(prices.of(model))
                .or(is_mock.then(Price::default)),
        };
        let is_hosted = matches!(asked.answerer, Answerer::Server(vendor, _) if vendor.is_hosted);
        if asked.is_paid() && is_hosted {
            asked
                .limits
                .requests_per_minute
                .get_or_insert(HOSTED_REQUESTS_PER_MINUTE);
        }
        Ok(asked)
    }
}
