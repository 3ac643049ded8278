//! A trained tagger: its files, its tags for recipes, and its scores.

use std::collections::BTreeSet;
use std::path::Path;

use docket_base::{Document, Error, Result, document, progress};
use docket_corpus::{Foods, Written};
use docket_receipt::facts::Score;
use rayon::prelude::*;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::claims::Claim;
use super::declaration::MODEL;
use super::direct::{self, Direct};
use super::sequence;
use super::stand_ins::StandIns;
use super::tags::{self, ScoredTags, Tags};
use crate::checkpoint::Checkpoint;
use crate::files::{CONFIG, WEIGHTS};
use crate::manifest::expect_kind;
use crate::package::CardText;
use crate::scores;
use crate::statistics::mean;
use crate::t5::{self, Seq2Seq, joined};
use crate::text::{Answer, TextModel};

const BATCH: usize = 32;
/// The control gives every recipe this many of the commonest tags.
const COMMONEST: usize = 12;

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Config {
    /// By id, commonest first.
    #[schemars(length(min = 1))]
    pub(super) tags: Vec<String>,
    /// What is tried in place of a time or steps that a recipe lacks.
    #[serde(default)]
    pub(super) stand_ins: StandIns,
    pub(super) model: FormConfig,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(super) enum FormConfig {
    Direct(direct::Config),
    Sequence(t5::Config),
}

impl Document for Config {
    const SCHEMA: &'static str = "tagger-config.v1";
}

pub(super) enum Model {
    Direct(Box<Direct>),
    Sequence(Box<Seq2Seq>),
}

/// A trained tagger, on the CPU.
pub struct Tagger {
    pub(super) tags: Tags,
    pub(super) stand_ins: StandIns,
    pub(super) model: Model,
}

/// One recipe's tags, the surest first.
#[derive(Default)]
pub struct Tagged<'a> {
    /// Each with its confidence.
    pub tags: Vec<(&'a str, f32)>,
    pub withheld: Vec<Withheld<'a>>,
}

/// A tag that the model chose, but that the recipe does not bear out.
#[derive(Serialize, JsonSchema)]
pub struct Withheld<'a> {
    pub tag: &'a str,
    pub reason: String,
}

impl Tagger {
    /// From a run or a package.
    pub fn load(folder: &Path) -> Result<Self> {
        expect_kind(folder, MODEL)?;
        let Config { tags, stand_ins, model } = document::read_json(&folder.join(CONFIG))?;
        let model = match model {
            FormConfig::Direct(config) => {
                Model::Direct(Direct::load(&config, tags.len(), &folder.join(WEIGHTS))?.into())
            }
            FormConfig::Sequence(config) => Model::Sequence(Seq2Seq::load(&config, folder)?.into()),
        };
        Ok(Self { tags: Tags::new(tags), stand_ins, model })
    }

    pub(super) fn checkpoint(&self) -> Result<Checkpoint> {
        match &self.model {
            Model::Direct(model) => model.checkpoint(),
            Model::Sequence(model) => model.checkpoint(),
        }
    }

    /// Tags that a recipe already has play no part.
    pub fn tag(&self, recipes: &[Written], foods: &Foods) -> Result<Vec<Tagged<'_>>> {
        let claims: Vec<_> = self.tags.names.iter().map(|tag| Claim::all_in(tag, foods)).collect();
        let check = |(recipe, mut predicted): (&Written, ScoredTags)| {
            predicted.sort_by(|one, other| other.1.total_cmp(&one.1));
            let mut tagged = Tagged::default();
            for (id, confidence) in predicted {
                let tag = self.tags.names[id].as_str();
                match claims[id].iter().find_map(|claim| claim.objection(recipe)) {
                    Some(reason) => tagged.withheld.push(Withheld { tag, reason }),
                    None => tagged.tags.push((tag, confidence)),
                }
            }
            tagged
        };
        Ok(recipes.par_iter().zip(self.predict(recipes)?).map(check).collect())
    }

    fn predict(&self, recipes: &[Written]) -> Result<Vec<ScoredTags>> {
        let bar = progress::steps("tagging", recipes.len() as u64);
        let predict = |batch: &[Written]| {
            let predictions = match &self.model {
                Model::Direct(model) => model.predict(batch, &self.stand_ins)?,
                Model::Sequence(model) => sequence::predict(model, &self.tags, batch, &self.stand_ins)?,
            };
            bar.inc(batch.len() as u64);
            Ok(predictions)
        };
        Ok(recipes.par_chunks(BATCH).map(predict).collect::<Result<Vec<_>>>()?.concat())
    }

    /// Jaccard, and then Dice, over the `cases` that have tags.
    pub(super) fn measure(&self, cases: &[Written]) -> Result<[Score; 2]> {
        let cases: Vec<_> = cases.iter().filter(|case| !case.tags.is_empty()).cloned().collect();
        if cases.is_empty() {
            return Err(Error::input("no recipe has tags to be scored against", "give each recipe a `tags` list"));
        }
        let jaccards = |predict: &dyn Fn(usize) -> Vec<usize>| {
            let jaccard = |(place, case)| {
                let predicted =
                    BTreeSet::from_iter(predict(place).into_iter().map(|id| tags::key(&self.tags.names[id])));
                let truth = tags::keys(case);
                truth.intersection(&predicted).count() as f64 / truth.union(&predicted).count() as f64
            };
            Vec::from_iter(cases.iter().enumerate().map(jaccard))
        };
        let predictions = self.predict(&cases)?;
        let ours = jaccards(&|place| predictions[place].iter().map(|&(id, _)| id).collect());
        let commonest = jaccards(&|_| (0..COMMONEST.min(self.tags.names.len())).collect());
        let mut controls = vec![(format!("commonest {COMMONEST}"), commonest)];
        if let Model::Direct(model) = &self.model {
            controls.push(("ridge alone".into(), jaccards(&|place| model.by_ridge_alone(&cases[place]))));
        }
        let score = |metric: &str, from_jaccard: fn(f64) -> f64| {
            let average = |values: &[f64]| mean(&Vec::from_iter(values.iter().copied().map(from_jaccard)));
            let controls = controls.iter().map(|(name, values)| (name.clone(), average(values)));
            scores::new(metric, cases.len(), average(&ours), controls)
        };
        Ok([score("jaccard", |jaccard| jaccard), score("dice", |jaccard| 2.0 * jaccard / (1.0 + jaccard))])
    }
}

impl TextModel for Tagger {
    fn score(&self, cases: &[Written], _: Option<&[Written]>) -> Result<Vec<Score>> {
        self.measure(cases).map(Vec::from)
    }

    fn has_trained_controls(&self) -> bool {
        false
    }

    fn answers(&self) -> Result<Vec<Answer>> {
        let recipe = Written {
            title: Some("Tomato soup".into()),
            total_minutes: Some(25.0),
            ingredients: ["4 tomatoes", "1 onion", "butter"].map(String::from).into(),
            instructions: ["Fry the onion in butter.", "Add the tomatoes, and simmer."].map(String::from).into(),
            tags: Vec::new(),
        };
        let question = sequence::source(&recipe, recipe.total_minutes);
        let commonest = self.tags.names.iter().take(COMMONEST);
        Ok(vec![match &self.model {
            Model::Direct(model) => {
                let probabilities = model.probabilities(&[recipe], &self.stand_ins)?.concat();
                Answer { question, values: commonest.cloned().zip(probabilities).collect() }
            }
            Model::Sequence(model) => model.answer(&question, &joined(commonest.map(|tag| tags::key(tag))))?,
        }])
    }

    fn card(&self) -> CardText {
        let design = match self.model {
            Model::Direct(_) => "Ridge regression and a small network give each tag a probability.",
            Model::Sequence(_) => "A T5 writes the tags as a list.",
        };
        CardText {
            title: "Recipe tagger".into(),
            tag: "recipe-tagging",
            summary: format!(
                "From a recipe's name, minutes, ingredients and steps, this model picks among {} tags. {design}",
                self.tags.names.len()
            ),
            usage: "```sh\ndocket recipe tag recipes.jsonl --model FOLDER_OR_REPO\n```\n\nEach tag has a confidence."
                .into(),
            scoring: "Each held-out recipe's own tags are compared with the model's. A `validation` score is of the \
                      trial that chose the form, beside the forms that lost.",
            more: String::new(),
            limits: "The tags are guesses at what the sources' authors would have written. docket withholds a diet tag \
                     that the recipe's text contradicts; the weights alone do not. Neither knows what is in a bought \
                     product, so never rely on a tag for an allergy.",
        }
    }
}
