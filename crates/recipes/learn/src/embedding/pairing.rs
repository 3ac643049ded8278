//! Why two ingredients go together, and what goes with one.

use docket_corpus::{Chemistry, Lexicon, Likeness};
use docket_search::Ingredient;
use schemars::JsonSchema;
use serde::Serialize;

use super::factorise::compound_profiles;
use super::model::Embedding;
use crate::matrix::{Matrix, dot};

const NPMI_WEIGHT: f32 = 0.6;
/// A wider gap between NPMI and cosine is flagged.
const DISAGREEMENT: f32 = 0.5;
const BRIDGES: usize = 5;

#[derive(Serialize, JsonSchema)]
pub struct Neighbor {
    pub ingredient: String,
    /// NPMI and cosine weighed 0.6 to 0.4, or whichever there is.
    pub blend: Option<f32>,
    /// Training records that hold both.
    pub together: u64,
    /// Nothing if the pair is no edge of the graph.
    pub npmi: Option<f32>,
    /// Nothing if either has no vector.
    pub cosine: Option<f32>,
}

#[derive(Serialize, JsonSchema)]
pub struct Explanation {
    pub ingredients: [String; 2],
    pub blend: Option<f32>,
    pub together: u64,
    pub records: usize,
    /// Also for a pair that is too rare or too repelling to be an edge, where it has no part in the blend.
    pub npmi: Option<f32>,
    pub is_edge: bool,
    pub cosine: Option<f32>,
    pub signals_disagree: bool,
    /// Nothing without a table that lists both.
    pub chemistry_cosine: Option<f32>,
    /// Rarest first.
    pub shared_compounds: Vec<String>,
    pub bridges: Vec<Bridge>,
}

#[derive(Serialize, JsonSchema)]
pub struct Bridge {
    pub ingredient: String,
    /// The lower of its two.
    pub npmi: f32,
}

fn cosine(unit: &Matrix, one: Ingredient, other: Ingredient) -> Option<f32> {
    let [one, other] = [one, other].map(|id| unit.row(id.into()));
    (dot(one, one) * dot(other, other) > 0.0).then(|| dot(one, other))
}

pub struct Pairing<'a> {
    embedding: &'a Embedding,
    unit: Matrix,
    likeness: Likeness,
}

impl<'a> Pairing<'a> {
    pub fn new(embedding: &'a Embedding, lexicon: &Lexicon) -> Self {
        Self {
            embedding,
            unit: embedding.vectors.clone().unit(),
            likeness: Likeness::new(&embedding.vocabulary, lexicon),
        }
    }

    fn all(&self) -> std::ops::Range<Ingredient> {
        0..self.unit.rows as Ingredient
    }

    fn name(&self, id: Ingredient) -> String {
        self.embedding.vocabulary.name(id).to_owned()
    }

    fn relate(&self, one: Ingredient, other: Ingredient) -> Neighbor {
        let graph = &self.embedding.graph;
        let npmi = graph.edge(one.into(), other.into());
        let cosine = cosine(&self.unit, one, other);
        let blend = npmi.zip(cosine).map(|(npmi, cosine)| NPMI_WEIGHT * npmi + (1.0 - NPMI_WEIGHT) * cosine);
        let together = graph.counts[[one.into(), other.into()]] as u64;
        Neighbor { ingredient: self.name(other), blend: blend.or(npmi).or(cosine), together, npmi, cosine }
    }

    /// The `top` of `scored`, less near-duplicates of `given` and of better ones.
    fn best(
        &self,
        mut scored: Vec<(Ingredient, f32)>,
        given: &[Ingredient],
        top: usize,
        raw: bool,
    ) -> Vec<(Ingredient, f32)> {
        scored.sort_by(|one, other| other.1.total_cmp(&one.1));
        let mut seen = given.to_vec();
        let is_new = |&(id, _): &(Ingredient, f32)| {
            let is_new = !seen.iter().any(|&other| other == id || (!raw && self.likeness.matches(id, other)));
            if is_new {
                seen.push(id);
            }
            is_new
        };
        scored.into_iter().filter(is_new).take(top).collect()
    }

    /// With `raw`, near-duplicates stay.
    pub fn neighbors(&self, of: Ingredient, top: usize, raw: bool) -> Vec<Neighbor> {
        let scored = self.all().filter_map(|id| Some((id, self.relate(of, id).blend?))).collect();
        self.best(scored, &[of], top, raw).into_iter().map(|(id, _)| self.relate(of, id)).collect()
    }

    pub fn explain(&self, one: Ingredient, other: Ingredient, chemistry: Option<&Chemistry>) -> Explanation {
        let graph = &self.embedding.graph;
        let pair = self.relate(one, other);
        let npmi = graph.npmi(one.into(), other.into());
        let bridge =
            |id: Ingredient| Some((id, graph.edge(one.into(), id.into())?.min(graph.edge(other.into(), id.into())?)));
        let bridges = self.best(self.all().filter_map(bridge).collect(), &[one, other], BRIDGES, false);
        let mut chemistry_cosine = None;
        let mut shared = Vec::new();
        if let Some(chemistry) = chemistry {
            let profiles = compound_profiles(chemistry, graph.size()).unit();
            chemistry_cosine = cosine(&profiles, one, other);
            let weights = profiles.row(one.into()).iter().zip(profiles.row(other.into())).map(|(a, b)| a * b);
            shared.extend(weights.zip(&chemistry.compounds).filter(|(weight, _)| *weight > 0.0));
            shared.sort_by(|one, other| other.0.total_cmp(&one.0));
        }
        Explanation {
            ingredients: [self.name(one), self.name(other)],
            blend: pair.blend,
            together: pair.together,
            records: graph.records,
            npmi,
            is_edge: pair.npmi.is_some(),
            cosine: pair.cosine,
            signals_disagree: pair
                .npmi
                .zip(pair.cosine)
                .is_some_and(|(npmi, cosine)| (npmi - cosine).abs() > DISAGREEMENT),
            chemistry_cosine,
            shared_compounds: shared.into_iter().map(|(_, name)| name.clone()).collect(),
            bridges: bridges.into_iter().map(|(id, npmi)| Bridge { ingredient: self.name(id), npmi }).collect(),
        }
    }
}
