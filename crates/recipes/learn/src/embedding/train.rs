//! From a declaration and its inputs to a run.

use std::path::PathBuf;

use docket_base::{Error, Result};
use docket_corpus::{Chemistry, Corpus, Split, Vocabulary};
use docket_receipt::facts::BaseModel;
use docket_receipt::{Check, CheckName};
use docket_search::Ingredient;
use rand::SeedableRng;

use super::declaration::{Declaration, Model};
use super::descent::{Schedule, glove, lightgcn};
use super::graph::Graph;
use super::model::Embedding;
use super::skip_gram::{WalkGraph, item2vec, on_walks};
use super::{encoder, factorise, ials};
use crate::completion::{self, check_size};
use crate::matrix::{Matrix, diverged};
use crate::random::Random;
use crate::training::{Job, RunResult, Trained};

/// A declaration, and what it needs besides the corpus.
pub struct Plan {
    pub declaration: Declaration,
    chemistry: Option<Chemistry>,
    /// The text model's folder.
    pub encoder: Option<PathBuf>,
    pub base_model: Option<BaseModel>,
    /// Finished runs of the declaration's parts. The other parts are trained on the way.
    pub siblings: Vec<(Model, PathBuf)>,
}

impl Plan {
    pub(crate) fn new(declaration: Declaration) -> Self {
        Self { declaration, chemistry: None, encoder: None, base_model: None, siblings: Vec::new() }
    }

    /// Fails, ahead of any work, if the model cannot train on these.
    pub fn accept(&mut self, corpus: &Corpus, chemistry: impl FnOnce() -> Result<Option<Chemistry>>) -> Result<()> {
        check_size(corpus.vocabulary.size(), "the corpus")?;
        if !self.declaration.model.needs_chemistry() {
            return Ok(());
        }
        self.chemistry = chemistry()?;
        let digest = self.chemistry.as_ref().ok_or_else(|| self.lacks_chemistry())?.digest();
        if *self.declaration.chemistry_sha256.get_or_insert(digest) != digest {
            let message = format!("the chemistry table has the digest {digest}, which is not the declared one");
            return Err(Error::refused(message, "give the declared table, or leave chemistry_sha256 out"));
        }
        Ok(())
    }

    fn lacks_chemistry(&self) -> Error {
        let message = format!("{} needs an ingredient–compound table", self.declaration.model.name());
        Error::input(message, "give one with --chemistry FILE...")
    }
}

pub(crate) fn train(plan: &Plan, job: &Job) -> Result<Trained> {
    let declaration = &plan.declaration;
    let sets = job.corpus.index()?.sets;
    let vocabulary = &job.corpus.vocabulary;
    let rows = (0..sets.len()).filter(|&row| !declaration.hold_out || job.corpus.is_in(row, Split::Train));
    let records: Vec<_> = rows.map(|row| sets.get(row)).collect();
    let graph = Graph::count(&records, vocabulary.size());
    if graph.edges().next().is_none() {
        let help = "it needs two ingredients that are together in two training records";
        return Err(Error::input("the corpus is too small to train on", help));
    }
    let (vectors, weights) = TrainingData { plan, vocabulary, records: &records, graph: &graph }.fit(declaration)?;
    if !vectors.is_finite() {
        return Err(diverged());
    }
    let frequency: Vec<_> = graph.frequency().iter().map(|&count| count as u32).collect();
    let parameters = weights.as_ref().unwrap_or(&vectors).values.len() as u64;
    let embedding = Embedding { vocabulary: vocabulary.clone(), vectors, weights, graph };
    embedding.write(job.folder)?;

    let in_split = job.receipt.splits.get(Split::Train.name()).copied().unwrap_or(0);
    let counted = records.len() as u64;
    let eligible = if declaration.hold_out { in_split } else { job.receipt.kept };
    let how = format!("pairs were counted in {counted} of the hashed corpus's {eligible} eligible records");
    let mut checks = vec![Check::new(CheckName::Records, counted == eligible, how)];
    if let Some(chemistry) = &plan.chemistry {
        let mut known: Vec<_> = chemistry.pairs().map(|(ingredient, _)| ingredient).collect();
        known.sort_unstable();
        known.dedup();
        let how =
            format!("the table is taken as given, and covers {} of {} ingredients", known.len(), vocabulary.size());
        checks.push(Check::not_checked(CheckName::Chemistry, how));
    }
    let is_scored = declaration.hold_out && completion::save_cases(job, &sets)?;
    let scores =
        if is_scored { completion::held_out_scores(&embedding.into(), job.folder, &frequency)? } else { Vec::new() };
    let result = RunResult { parameters, passes: Vec::new(), scores, ingredient_frequency: frequency };
    let mut manifest = job.manifest(&declaration.model.name(), declaration, result)?;
    manifest.training.base_model = plan.base_model.clone();
    Ok(Trained { manifest, checks })
}

struct TrainingData<'a> {
    plan: &'a Plan,
    vocabulary: &'a Vocabulary,
    records: &'a [&'a [Ingredient]],
    graph: &'a Graph,
}

impl TrainingData<'_> {
    /// The vectors, and the model's own weights if it has a score of its own.
    fn fit(&self, declaration: &Declaration) -> Result<(Matrix, Option<Matrix>)> {
        let Self { plan, records, graph, .. } = *self;
        // A setting is absent only if the model does not read it.
        let [dimension, epochs, batch_size, walks] =
            [declaration.dimension, declaration.epochs, declaration.batch_size, declaration.walks]
                .map(Option::unwrap_or_default);
        let [learning_rate, ridge] =
            [declaration.learning_rate, declaration.ridge].map(|it| it.unwrap_or_default() as f32);
        let schedule = &Schedule { dimension, epochs, batch_size, learning_rate };
        let size = graph.size();
        let frequency = &graph.frequency();
        let rng = &mut Random::seed_from_u64(declaration.seed.into());
        let chemistry = || plan.chemistry.as_ref().ok_or_else(|| plan.lacks_chemistry());
        let part = |index: usize| self.part(&declaration.parts()[index]);
        let mut walk = |graphs: &[WalkGraph], starts| on_walks(graphs, starts, walks, frequency, schedule, rng);
        let vectors = match declaration.model {
            Model::Ease => {
                let weights = factorise::ease(graph, ridge)?;
                return Ok((factorise::ease_vectors(&weights, dimension)?, Some(weights)));
            }
            Model::SvdPpmi => factorise::svd_ppmi(graph, dimension)?,
            Model::Sgc => factorise::sgc(graph, dimension)?,
            Model::ChemSvd => factorise::chem_svd(chemistry()?, size, dimension)?,
            Model::SgnsCooc => walk(&[WalkGraph::through(graph, None)], size),
            Model::SgnsCore => {
                walk(&[WalkGraph::through(graph, Some(chemistry()?))], size + chemistry()?.compounds.len())
            }
            Model::SgnsChem => walk(&WalkGraph::by_class(chemistry()?, size), size),
            Model::Item2vec => item2vec(records, frequency, schedule, rng),
            Model::Glove => glove(graph, schedule, rng),
            Model::Lightgcn => lightgcn(graph, schedule, rng),
            Model::Ials => ials::ials(records, size, dimension, epochs, ridge, rng)?,
            Model::Concat => factorise::concat(part(0)?, part(1)?, dimension)?,
            Model::Residual => factorise::residual(part(0)?, part(1)?, ridge, dimension)?,
            Model::TextAligned => factorise::regress(&part(0)?, &part(1)?, ridge)?,
            Model::TextEmbed => {
                let absent = || Error::input("the text model was not fetched", "name it with `encoder`");
                encoder::embed(plan.encoder.as_ref().ok_or_else(absent)?, self.vocabulary)?
            }
        };
        Ok((vectors, None))
    }

    fn part(&self, part: &Declaration) -> Result<Matrix> {
        match self.plan.siblings.iter().find(|(model, _)| *model == part.model) {
            Some((_, run)) => Ok(Embedding::load(run)?.vectors),
            None => Ok(self.fit(part)?.0),
        }
    }
}
