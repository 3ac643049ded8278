//! The recipe-model pipeline. Its outputs meet the release half in folders and receipts.

mod answers;
mod check;
mod complete;
mod corpus_build;
mod corpus_match;
mod corpus_starter;
mod demo_serve;
mod eval;
mod exclude;
mod experiment;
mod explain;
mod export;
mod find;
mod index_build;
mod index_verify;
mod inputs;
mod leaderboard;
mod neighbors;
mod search;
mod tag;
mod topics;
mod train;
mod trainer;
mod write;

use docket_base::Result;
use docket_base::document::NamedSchema;
use docket_receipt::{Check, Receipt};

use crate::context::Context;
use crate::report::Report;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Turn recipe files into a corpus
    #[command(subcommand)]
    Corpus(CorpusCommand),
    Train(train::Args),
    Experiment(experiment::Args),
    Eval(eval::Args),
    Leaderboard(leaderboard::Args),
    Export(export::Args),
    /// Turn a corpus into a dataset and a browser demo
    #[command(subcommand)]
    Index(IndexCommand),
    /// Preview the browser demo
    #[command(subcommand)]
    Demo(DemoCommand),
    /// Use the recipe models
    #[command(subcommand)]
    Recipe(RecipeCommand),
}

#[derive(clap::Subcommand)]
pub enum CorpusCommand {
    Build(corpus_build::Args),
    Match(corpus_match::Args),
    Starter(corpus_starter::Args),
}

#[derive(clap::Subcommand)]
pub enum IndexCommand {
    Build(index_build::Args),
    Verify(index_verify::Args),
}

#[derive(clap::Subcommand)]
pub enum DemoCommand {
    Serve(demo_serve::Args),
}

#[derive(clap::Subcommand)]
pub enum RecipeCommand {
    Complete(complete::Args),
    Find(find::Args),
    Search(search::Args),
    Topics(topics::Args),
    Tag(tag::Args),
    Write(write::Args),
    Explain(explain::Args),
    Neighbors(neighbors::Args),
    Check(check::Args),
}

impl Command {
    pub fn run(self, context: &Context) -> Result<Report> {
        match self {
            Self::Corpus(CorpusCommand::Build(args)) => args.run(context),
            Self::Corpus(CorpusCommand::Match(args)) => args.run(context),
            Self::Corpus(CorpusCommand::Starter(args)) => args.run(context),
            Self::Train(args) => args.run(context),
            Self::Experiment(args) => args.run(context),
            Self::Eval(args) => args.run(context),
            Self::Leaderboard(args) => args.run(context),
            Self::Export(args) => args.run(context),
            Self::Index(IndexCommand::Build(args)) => args.run(context),
            Self::Index(IndexCommand::Verify(args)) => args.run(context),
            Self::Demo(DemoCommand::Serve(args)) => args.run(context),
            Self::Recipe(RecipeCommand::Complete(args)) => args.run(context),
            Self::Recipe(RecipeCommand::Find(args)) => args.run(context),
            Self::Recipe(RecipeCommand::Search(args)) => args.run(context),
            Self::Recipe(RecipeCommand::Topics(args)) => args.run(context),
            Self::Recipe(RecipeCommand::Tag(args)) => args.run(context),
            Self::Recipe(RecipeCommand::Write(args)) => args.run(context),
            Self::Recipe(RecipeCommand::Explain(args)) => args.run(context),
            Self::Recipe(RecipeCommand::Neighbors(args)) => args.run(context),
            Self::Recipe(RecipeCommand::Check(args)) => args.run(context),
        }
    }
}

pub fn schemas() -> Vec<NamedSchema> {
    [docket_corpus::schemas(), docket_demo::schemas(), docket_learn::schemas(), answers::schemas()].concat()
}

/// The lines that end a report on a signed folder.
fn closing_lines(receipt: &Receipt) -> impl Iterator<Item = String> {
    receipt.checks.iter().map(Check::to_string).chain([format!("{} receipt {}", receipt.kind(), receipt.id.short())])
}

/// Mesa's layer for choosing a display's GPU prints a dozen errors where there is no desktop session to ask.
///
/// # Safety
/// No other thread may be running.
#[expect(unsafe_code)]
pub unsafe fn quieten_mesa() {
    if cfg!(target_os = "linux") && std::env::var_os("XDG_RUNTIME_DIR").is_none() {
        unsafe { std::env::set_var("NODEVICE_SELECT", "1") };
    }
}
