//! The frozen JSON of what estimation stores and hashes.
//!
//! A saved posterior is read back through [`PosteriorV1`]. The settings, the covariates and the
//! kind of evidence are hashed into the stamps that say whether a fit, or a society that starts
//! from it, is up to date. A change here would make saved results unreadable or stale.

pub(super) mod summary;

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

use super::posterior::{ChainDiagnostics, Parameter};
use super::{
    Covariates, EstimateSettings, Evidence, ImportedPartworths, Posterior, Prior, SocialCurve,
    SocialResponse,
};

/// A [`Posterior`] without its joint draws, which are stored beside it as bytes.
#[derive(Serialize, Deserialize)]
pub(crate) struct PosteriorV1<'a> {
    respondents: Cow<'a, [String]>,
    size: usize,
    means: Cow<'a, [f64]>,
    mean_thresholds: Cow<'a, [f64]>,
    importances: Cow<'a, [Vec<f64>]>,
    parameters: Vec<ParameterV1>,
    sampling: Option<ChainDiagnosticsV1>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    curves: Vec<SocialCurveV1>,
    #[serde(skip_serializing_if = "Option::is_none")]
    fixed_noise: Option<f64>,
}

impl<'a> From<&'a Posterior> for PosteriorV1<'a> {
    fn from(posterior: &'a Posterior) -> Self {
        Self {
            respondents: Cow::Borrowed(&posterior.respondents),
            size: posterior.size,
            means: Cow::Borrowed(&posterior.means),
            mean_thresholds: Cow::Borrowed(&posterior.mean_thresholds),
            importances: Cow::Borrowed(&posterior.importances),
            parameters: posterior.parameters.iter().map(ParameterV1::from).collect(),
            sampling: posterior.diagnostics.as_ref().map(ChainDiagnosticsV1::from),
            curves: posterior.curves.iter().map(SocialCurveV1::from).collect(),
            fixed_noise: posterior.fixed_noise,
        }
    }
}

/// The result has no `draws`. Whoever reads the file fills them in.
impl From<PosteriorV1<'_>> for Posterior {
    fn from(stored: PosteriorV1) -> Self {
        Self {
            respondents: stored.respondents.into_owned(),
            size: stored.size,
            means: stored.means.into_owned(),
            mean_thresholds: stored.mean_thresholds.into_owned(),
            importances: stored.importances.into_owned(),
            parameters: stored.parameters.into_iter().map(Parameter::from).collect(),
            diagnostics: stored.sampling.map(ChainDiagnostics::from),
            draws: Vec::new(),
            curves: stored.curves.into_iter().map(SocialCurve::from).collect(),
            fixed_noise: stored.fixed_noise,
        }
    }
}

/// Each point is a knot and the curve's value there.
#[derive(Serialize, Deserialize)]
struct SocialCurveV1(Vec<(f64, f64)>);

impl From<&SocialCurve> for SocialCurveV1 {
    fn from(curve: &SocialCurve) -> Self {
        let knots = curve.knots.iter().copied();
        Self(knots.zip(curve.values.iter().copied()).collect())
    }
}

impl From<SocialCurveV1> for SocialCurve {
    fn from(stored: SocialCurveV1) -> Self {
        let (knots, values) = stored.0.into_iter().unzip();
        Self { knots, values }
    }
}

#[derive(Serialize, Deserialize)]
struct ParameterV1 {
    parameter: String,
    term: String,
    mean: f64,
    sd: f64,
    q05: f64,
    q95: f64,
    ess_bulk: f64,
    ess_tail: f64,
    rhat: f64,
}

impl From<&Parameter> for ParameterV1 {
    fn from(parameter: &Parameter) -> Self {
        Self {
            parameter: parameter.parameter.clone(),
            term: parameter.term.clone(),
            mean: parameter.mean,
            sd: parameter.sd,
            q05: parameter.q05,
            q95: parameter.q95,
            ess_bulk: parameter.ess_bulk,
            ess_tail: parameter.ess_tail,
            rhat: parameter.rhat,
        }
    }
}

impl From<ParameterV1> for Parameter {
    fn from(stored: ParameterV1) -> Self {
        Self {
            parameter: stored.parameter,
            term: stored.term,
            mean: stored.mean,
            sd: stored.sd,
            q05: stored.q05,
            q95: stored.q95,
            ess_bulk: stored.ess_bulk,
            ess_tail: stored.ess_tail,
            rhat: stored.rhat,
        }
    }
}

#[derive(Serialize, Deserialize)]
struct ChainDiagnosticsV1 {
    iterations: usize,
    max_rhat: f64,
    min_ess: f64,
    converged: bool,
}

impl From<&ChainDiagnostics> for ChainDiagnosticsV1 {
    fn from(diagnostics: &ChainDiagnostics) -> Self {
        Self {
            iterations: diagnostics.iterations,
            max_rhat: diagnostics.max_rhat,
            min_ess: diagnostics.min_ess,
            converged: diagnostics.converged,
        }
    }
}

impl From<ChainDiagnosticsV1> for ChainDiagnostics {
    fn from(stored: ChainDiagnosticsV1) -> Self {
        Self {
            iterations: stored.iterations,
            max_rhat: stored.max_rhat,
            min_ess: stored.min_ess,
            converged: stored.converged,
        }
    }
}

/// The hashed form of [`EstimateSettings`].
#[derive(Serialize)]
pub(crate) struct EstimateSettingsV1 {
    prior: PriorV1,
    holdout_tasks: usize,
    covariates: Vec<String>,
    target_ess: usize,
    max_iterations: usize,
    /// This is left out for the line, so that a linear study keeps its stamps.
    #[serde(skip_serializing_if = "Option::is_none")]
    social_response: Option<&'static str>,
}

impl From<&EstimateSettings> for EstimateSettingsV1 {
    fn from(settings: &EstimateSettings) -> Self {
        Self {
            prior: PriorV1::from(&settings.prior),
            holdout_tasks: settings.holdout_tasks,
            covariates: settings.covariates.clone(),
            target_ess: settings.target_ess,
            max_iterations: settings.max_iterations,
            social_response: match settings.social_response {
                SocialResponse::Linear => None,
                SocialResponse::Monotone => Some("monotone"),
            },
        }
    }
}

/// The hashed form of [`Prior`].
#[derive(Serialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum PriorV1 {
    HalfT,
    Choicemodelr,
    Bayesm,
}

impl From<&Prior> for PriorV1 {
    fn from(prior: &Prior) -> Self {
        match prior {
            Prior::HalfT => Self::HalfT,
            Prior::Choicemodelr => Self::Choicemodelr,
            Prior::Bayesm => Self::Bayesm,
        }
    }
}

/// The hashed form of [`Covariates`].
#[derive(Serialize)]
pub(crate) struct CovariatesV1<'a> {
    names: &'a [String],
    columns: &'a [Vec<f64>],
}

impl<'a> From<&'a Covariates> for CovariatesV1<'a> {
    fn from(covariates: &'a Covariates) -> Self {
        Self {
            names: &covariates.names,
            columns: &covariates.columns,
        }
    }
}

/// The hashed form of [`ImportedPartworths`]. Its JSON is an array of the id and the coefficients.
#[derive(Serialize)]
pub(crate) struct ImportedPartworthsV1<'a>(&'a str, &'a [f64]);

impl<'a> From<&'a ImportedPartworths> for ImportedPartworthsV1<'a> {
    fn from(partworths: &'a ImportedPartworths) -> Self {
        Self(&partworths.id, &partworths.coefficients)
    }
}

/// The stored and hashed form of [`Evidence`].
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum EvidenceV1 {
    Mock,
    Model,
    Human,
    Imported,
}

impl From<&Evidence> for EvidenceV1 {
    fn from(evidence: &Evidence) -> Self {
        match evidence {
            Evidence::Mock => Self::Mock,
            Evidence::Model => Self::Model,
            Evidence::Human => Self::Human,
            Evidence::Imported => Self::Imported,
        }
    }
}

impl From<EvidenceV1> for Evidence {
    fn from(stored: EvidenceV1) -> Self {
        match stored {
            EvidenceV1::Mock => Self::Mock,
            EvidenceV1::Model => Self::Model,
            EvidenceV1::Human => Self::Human,
            EvidenceV1::Imported => Self::Imported,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::support::files::json;

    #[test]
    fn the_hashed_settings_keep_their_json() {
        assert_eq!(
            json(&EstimateSettingsV1::from(&EstimateSettings::default())),
            concat!(
                r#"{"prior":"half-t","holdout_tasks":0,"covariates":[],"#,
                r#""target_ess":400,"max_iterations":40000}"#
            )
        );
        assert_eq!(
            json(&[&Prior::Choicemodelr, &Prior::Bayesm].map(PriorV1::from)),
            r#"["choicemodelr","bayesm"]"#
        );
    }

    #[test]
    fn the_hashed_covariates_keep_their_json() {
        let covariates = Covariates {
            names: vec!["age".into()],
            columns: vec![vec![-1.5, 1.5]],
        };
        assert_eq!(
            json(&CovariatesV1::from(&covariates)),
            r#"{"names":["age"],"columns":[[-1.5,1.5]]}"#
        );
    }

    #[test]
    fn evidence_keeps_its_json_and_reads_back() {
        for (evidence, text) in [
            (Evidence::Mock, r#""mock""#),
            (Evidence::Model, r#""model""#),
            (Evidence::Human, r#""human""#),
            (Evidence::Imported, r#""imported""#),
        ] {
            let stored = EvidenceV1::from(&evidence);
            assert_eq!(json(&stored), text);
            assert_eq!(Evidence::from(stored), evidence);
        }
    }

    #[test]
    fn a_stored_posterior_reads_back_and_keeps_its_json() {
        let text = concat!(
            r#"{"respondents":["a"],"size":2,"means":[1.0,2.0],"mean_thresholds":[0.5],"#,
            r#""importances":[[0.25],[0.75]],"parameters":[{"parameter":"mean","term":"none","#,
            r#""mean":1.0,"sd":2.0,"q05":3.0,"q95":4.0,"#,
            r#""ess_bulk":5.0,"ess_tail":6.0,"rhat":7.0}],"#,
            r#""sampling":{"iterations":200,"max_rhat":1.0,"min_ess":400.0,"converged":true}}"#
        );
        let stored: PosteriorV1 = serde_json::from_str(text).unwrap();
        let posterior = Posterior::from(stored);
        assert_eq!(json(&PosteriorV1::from(&posterior)), text);
    }
}
