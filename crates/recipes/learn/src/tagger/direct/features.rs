//! A recipe as numbers: a few measures, and then TF-IDF of the words and word pairs of each field.

use docket_corpus::{Written, stems};
use rayon::prelude::*;

use crate::tagger::stand_ins::Sizes;
use crate::text::{Sparse, TermIndex, TermList};

/// One feature for each of these says whether a recipe is over it, since tags often draw such a line.
const MINUTES: [f32; 11] = [5.0, 10.0, 15.0, 20.0, 30.0, 45.0, 60.0, 120.0, 240.0, 480.0, 1440.0];
const ITEMS: [usize; 9] = [1, 2, 3, 4, 5, 6, 8, 11, 15];
const WORDS: [usize; 7] = [15, 30, 45, 60, 90, 130, 200];
pub const MEASURES: usize = MINUTES.len() + 2 * ITEMS.len() + WORDS.len();

/// The lengths of the vectors of title, ingredients and steps. That of the measures is 1.
const FIELD_WEIGHTS: [f32; 3] = [0.45, 0.55, 0.63];
const TITLE: usize = 0;
const STEPS: usize = 2;

fn fields(recipe: &Written) -> [Vec<String>; 3] {
    let terms = |text: &String| {
        let words = stems(text);
        let pairs: Vec<_> = words.windows(2).map(|pair| pair.join(" ")).collect();
        words.into_iter().chain(pairs)
    };
    [recipe.title.as_slice(), &recipe.ingredients, &recipe.instructions].map(|it| it.iter().flat_map(terms).collect())
}

/// The `most` commonest terms of each field.
pub fn learn(recipes: &[Written], most: usize) -> [TermList; 3] {
    let mut texts: [Vec<_>; 3] = Default::default();
    for recipe in recipes.par_iter().map(fields).collect::<Vec<_>>() {
        for (field, terms) in texts.iter_mut().zip(recipe) {
            field.push(terms);
        }
    }
    texts.map(|field| TermList::learn(&field, most))
}

pub struct Features {
    /// Each field's first feature, and its terms.
    fields: [(u32, TermIndex); 3],
    pub width: usize,
}

impl Features {
    pub fn new(lists: &[TermList; 3]) -> Self {
        let mut width = MEASURES;
        let place = |list: &TermList| {
            width += list.0.len();
            ((width - list.0.len()) as u32, TermIndex::new(list))
        };
        Self { fields: lists.each_ref().map(place), width }
    }

    /// The terms of an average title, and those of average steps.
    pub fn usual_terms(&self, lists: &[TermList; 3]) -> [Sparse; 2] {
        [TITLE, STEPS].map(|field| self.placed(field, lists[field].mean_vector()).collect())
    }

    fn placed(&self, field: usize, vector: Sparse) -> impl Iterator<Item = (u32, f32)> {
        let (start, _) = self.fields[field];
        vector.into_iter().map(move |(id, weight)| (start + id, FIELD_WEIGHTS[field] * weight))
    }

    pub fn of(&self, recipe: &Written) -> Sparse {
        [measures(recipe, Sizes::of(recipe)), self.terms(recipe)].concat()
    }

    pub fn terms(&self, recipe: &Written) -> Sparse {
        let fields = fields(recipe).into_iter().enumerate();
        fields.flat_map(|(field, terms)| self.placed(field, self.fields[field].1.weigh(&terms))).collect()
    }
}

pub fn measures(recipe: &Written, sizes: Sizes) -> Sparse {
    let sign = |is_over: bool| if is_over { 1.0 } else { -1.0 } / (MEASURES as f32).sqrt();
    // What is not stated is on neither side of any line.
    let side = |count: usize| move |line: usize| if count == 0 { 0.0 } else { sign(count > line) };
    let measures = [
        &MINUTES.map(|line| sizes.minutes.map_or(0.0, |minutes| sign(minutes > line)))[..],
        &ITEMS.map(side(recipe.ingredients.len())),
        &ITEMS.map(side(sizes.steps)),
        &WORDS.map(side(sizes.words)),
    ];
    (0..).zip(measures.concat()).collect()
}
