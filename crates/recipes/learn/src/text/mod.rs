//! What the models that read recipe text share: held-out recipes, scoring, and what a package needs to know.

mod model;
mod recipes;
mod terms;
mod words;

pub(crate) use model::{Answer, TextModel};
pub(crate) use recipes::{Recipes, finish, held_out, score_file};
pub(crate) use terms::{Sparse, TermIndex, TermList, idf, unit};
pub(crate) use words::split_words;
