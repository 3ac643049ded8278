//! A trained predictor: its files, and its suggestions.

use std::path::Path;

use burn::prelude::Device;
use docket_base::{Document, Result, document};
use docket_corpus::{Exclusion, Verdict, Vocabulary};
use docket_search::Ingredient;
use rand::SeedableRng;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::declaration::MODEL;
use super::network::{Architecture, Network};
use crate::checkpoint::{Checkpoint, weights_error};
use crate::files::{CONFIG, WEIGHTS};
use crate::layers::{Dropout, Init, to_host};
use crate::manifest::expect_kind;
use crate::random::Random;

/// What every tensor's name starts with.
pub(super) const ROOT: &str = "network";

/// The reference's `config.json`.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Config {
    pub architecture: Architecture,
    /// Ingredient names by id.
    pub vocabulary: Vec<String>,
}

impl Document for Config {
    const SCHEMA: &'static str = "predictor-config.v1";
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Suggestion {
    pub ingredient: String,
    /// The raw logit.
    pub score: f32,
}

#[derive(Default, Serialize, JsonSchema)]
pub struct Completion {
    pub suggestions: Vec<Suggestion>,
    /// The names that were passed over because docket cannot tell whether they hold an excluded food.
    pub unreadable: usize,
}

/// A trained predictor, on the CPU.
pub struct Predictor {
    pub(super) network: Network,
    pub architecture: Architecture,
    pub vocabulary: Vocabulary,
}

impl Predictor {
    /// From a run, a package of docket's, or one of llmmm's.
    pub fn load(folder: &Path) -> Result<Self> {
        let config = folder.join(CONFIG);
        let weights = folder.join(WEIGHTS);
        expect_kind(folder, MODEL)?;
        let Config { architecture, vocabulary } = document::read_json(&config)?;
        architecture.check(config.display())?;
        let vocabulary = Vocabulary::new(vocabulary, config.display())?;
        let checkpoint = Checkpoint::read(&weights)?;
        // Checked before the network is built, so that a wrong config cannot use up memory.
        if architecture.least_parameters(vocabulary.size()) > 2 * checkpoint.parameters() {
            return Err(weights_error(&weights, format!("it has far fewer parameters than {CONFIG} calls for")));
        }
        let mut init = Init { rng: Random::seed_from_u64(0), device: &Device::flex() };
        let network = checkpoint.fill(Network::new(&architecture, vocabulary.size(), &mut init), ROOT, &weights)?;
        Ok(Self { network, architecture, vocabulary })
    }

    pub(crate) fn checkpoint(&self) -> Result<Checkpoint> {
        Checkpoint::of(&self.network, ROOT)
    }

    /// One row of logits for each context.
    pub(crate) fn logits(&self, contexts: &[&[Ingredient]]) -> Result<Vec<f32>> {
        to_host(self.network.forward(contexts, &mut Dropout::off()))
    }

    /// The `top` ingredients outside `context`, ties by lower id.
    pub fn complete(&self, context: &[Ingredient], top: usize) -> Result<Vec<Suggestion>> {
        let mut ranked: Vec<(Ingredient, f32)> = (0..=Ingredient::MAX).zip(self.logits(&[context])?).collect();
        ranked.retain(|(id, _)| !context.contains(id));
        ranked.sort_by(|a, b| b.1.total_cmp(&a.1));
        let suggestion = |(id, score)| Suggestion { ingredient: self.vocabulary.name(id).to_owned(), score };
        Ok(ranked.into_iter().take(top).map(suggestion).collect())
    }

    /// The same, of the ingredients that `exclusion` allows.
    pub fn complete_without(&self, context: &[Ingredient], exclusion: &Exclusion, top: usize) -> Result<Completion> {
        let mut completion = Completion::default();
        for suggestion in self.complete(context, usize::MAX)? {
            if completion.suggestions.len() == top {
                break;
            }
            match exclusion.judge_name(&suggestion.ingredient) {
                Verdict::Allowed => completion.suggestions.push(suggestion),
                Verdict::Holds(_) => {}
                Verdict::Unreadable(_) => completion.unreadable += 1,
            }
        }
        Ok(completion)
    }
}
