//! The `--json` answer of each recipe command, and the name of its schema.

use docket_corpus::finder;

use super::{
    check, complete, corpus_build, corpus_match, corpus_starter, eval, experiment, export, index_build, index_verify,
    neighbors, search, tag, topics, train, write,
};
use crate::commands::quickstart;
use crate::report::{Answer, answers};

answers! {
    "corpus-build" => corpus_build::BuiltCorpus<'_>,
    "corpus-match" => Vec<corpus_match::Row<'_>>,
    "corpus-starter" => corpus_starter::Starter,
    "eval" => eval::Evaluated,
    "experiment" => experiment::Runs,
    "export" => export::Package<'_>,
    "index-build" => index_build::BuiltIndex<'_>,
    "index-verify" => index_verify::VerifiedIndex<'_>,
    "quickstart" => quickstart::Finished<'_>,
    "recipe-check" => check::Checked<'_>,
    "recipe-complete" => complete::Completed<'_>,
    "recipe-explain" => docket_learn::embedding::Explanation,
    "recipe-find" => finder::Answer,
    "recipe-find-queries" => Vec<finder::Answer>,
    "recipe-neighbors" => neighbors::Neighbors<'_>,
    "recipe-search" => search::Searched<'_>,
    "recipe-tag" => Vec<tag::TaggedRecipe<'_>>,
    "recipe-topics" => topics::Topics<'_>,
    "recipe-write" => write::WrittenRecipe<'_>,
    "train" => train::Run<'_>,
}

/// Its schema is that of the file, `leaderboard.v1`.
impl Answer for docket_learn::leaderboard::Leaderboard {}
