//! What several recipe commands read: built-in files, models, and the options that shape a vocabulary.

use std::path::{Path, PathBuf};

use docket_base::{Document, Error, IoContext, Result, document};
use docket_corpus::{Chemistry, Corpus, Foods, Lexicon, LineIndex, Normaliser, Vocabulary, read_vocabulary};
use docket_learn::TrainingManifest;
use docket_learn::embedding::{Embedding, Model};
use docket_pipeline::runs_in;
use docket_receipt::facts::BaseModel;
use docket_receipt::{RepoId, RepoKind, RepoPath};
use include_dir::{Dir, include_dir};

use crate::context::Context;

static TRAINING: Dir = include_dir!("$CARGO_MANIFEST_DIR/training");

/// A file of `training/`, as it was when docket was built.
pub fn built_in(name: &Path) -> Option<&'static str> {
    TRAINING.get_file(name)?.contents_utf8()
}

pub fn built_in_document<T: Document>(name: &str) -> Result<T> {
    // Tests read every such file, so a query need not wait for a check against its schema.
    let text = built_in(name.as_ref()).expect("the file is in training/");
    document::parse_table(text).reading(name.as_ref())
}

pub fn lexicon() -> Result<Lexicon> {
    built_in_document("lexicon.toml")
}

pub fn built_in_foods() -> Result<Vec<Lexicon>> {
    Ok(vec![built_in_document("foods.toml")?, lexicon()?])
}

/// Today's food table, with whatever a corpus's or a model's own lexicon adds.
pub fn foods(stored: &Lexicon) -> Result<Foods> {
    let mut tables = built_in_foods()?;
    tables.push(stored.clone());
    Ok(Foods::new(tables))
}

pub fn line_index(corpus: &Corpus, foods: &Foods) -> Result<LineIndex> {
    LineIndex::open(corpus, foods, Context::cache("lines").as_deref())
}

/// A file or folder here, or else a copy of a Hub repo that lasts as long as this value.
pub struct Located {
    pub path: PathBuf,
    pub repo: Option<RepoId>,
    /// The commit that a copy is of.
    pub source: Option<BaseModel>,
    _copy: Option<docket_hub::LocalCopy>,
}

impl Located {
    pub fn find(
        context: &Context,
        typed: &Path,
        kind: RepoKind,
        revision: Option<&str>,
        wanted: impl Fn(&RepoPath) -> bool,
    ) -> Result<Self> {
        let path = context.input(typed);
        if path.exists() && revision.is_none() {
            return Ok(Self { path, repo: None, source: None, _copy: None });
        }
        let missing = format!("{} is no file or folder here", path.display());
        // `runs/typo` has the form of a repo's name. If `runs` is a folder of the workspace, no Hub is asked.
        let is_local = revision.is_none() && typed.parent().is_some_and(|parent| context.output(parent).is_dir());
        let repo = if is_local { None } else { typed.to_str().and_then(|name| name.parse::<RepoId>().ok()) };
        let repo = repo.filter(|repo| repo.kind == kind).ok_or_else(|| {
            let message = if path.exists() {
                format!("{} is no Hub repo, so it has no revisions", path.display())
            } else {
                missing.clone()
            };
            Error::input(message, "check the path; a Hub repo may also be named by its URL")
        })?;
        let (copy, info) = context
            .fetch(&repo, revision, wanted)
            .map_err(|error| if path.exists() { error } else { error.within(&missing) })?;
        let source = BaseModel { id: info.id, revision: info.commit, license: info.licenses.into_iter().next() };
        Ok(Self { path: copy.path().to_owned(), repo: Some(repo), source: Some(source), _copy: Some(copy) })
    }

    /// A run, a package or a text model.
    pub fn model(context: &Context, typed: &Path, revision: Option<&str>) -> Result<Self> {
        Self::find(context, typed, RepoKind::Model, revision, |path| {
            matches!(path.extension().as_str(), "json" | "safetensors") || **path == *"vocab.txt"
        })
    }
}

#[derive(clap::Args)]
pub struct ModelOptions {
    /// A run, a package, or a Hub repo
    #[arg(long, value_name = "FOLDER|REPO")]
    model: PathBuf,
    /// A tag, branch or commit of the repo [default: main]
    #[arg(long, value_name = "REV")]
    revision: Option<String>,
}

impl ModelOptions {
    pub fn locate(&self, context: &Context) -> Result<Located> {
        Located::model(context, &self.model, self.revision.as_deref())
    }
}

#[derive(clap::Args)]
pub struct Names {
    /// The ingredients
    #[arg(value_name = "NAME", required_unless_present = "ingredients")]
    names: Vec<String>,
    /// The same, as `recipe find` takes them
    #[arg(long, value_name = "NAME", num_args = 1..)]
    ingredients: Vec<String>,
}

impl Names {
    pub fn all(&self) -> Vec<String> {
        [&self.names[..], &self.ingredients].concat()
    }
}

#[derive(clap::Args)]
pub struct Naming {
    /// Use these names, not learned ones: one a line, a CSV with a `name` column, or a published config.json
    #[arg(long, value_name = "FILE")]
    vocabulary: Option<PathBuf>,
    /// More names and aliases, in TOML: `[ingredients]`, then lines such as `scallion = ["syboe"]`
    #[arg(long, value_name = "FILE")]
    aliases: Option<PathBuf>,
    /// How often a phrase that the lexicon lacks must occur to become a name [default: 3, or 1 in 10,000 recipes]
    #[arg(long, value_name = "N", conflicts_with = "vocabulary")]
    pub min_count: Option<u64>,
}

impl Naming {
    pub fn load(&self, context: &Context) -> Result<(Lexicon, Normaliser)> {
        let mut lexicon = lexicon()?;
        if let Some(path) = &self.aliases {
            lexicon.extend(document::read_toml(&context.input(path))?);
        }
        let vocabulary = self.vocabulary.as_ref().map(|path| read_vocabulary(&context.input(path))).transpose()?;
        let normaliser = Normaliser::new(&lexicon, vocabulary);
        Ok((lexicon, normaliser))
    }
}

#[derive(clap::Args)]
pub struct ChemistryFiles {
    /// A table of ingredients and their compounds, with the tables that name its ids if it has ids
    #[arg(long, value_name = "FILE", num_args = 1..)]
    chemistry: Vec<PathBuf>,
}

impl ChemistryFiles {
    pub fn read(&self, context: &Context, vocabulary: &Vocabulary) -> Result<Option<Chemistry>> {
        let paths: Vec<_> = self.chemistry.iter().map(|path| context.input(path)).collect();
        (!paths.is_empty()).then(|| Chemistry::read(&paths, vocabulary, &lexicon()?)).transpose()
    }
}

#[derive(clap::Args)]
pub struct EmbeddingRun {
    /// An embedding's run, or a folder of runs, of which svd-ppmi is taken
    #[arg(long, value_name = "RUN|DIR")]
    model: PathBuf,
}

impl EmbeddingRun {
    pub fn load(&self, context: &Context) -> Result<Embedding> {
        let located = Located::model(context, &self.model, None)?;
        let is_usual =
            |run: &PathBuf| TrainingManifest::read(run).is_ok_and(|it| it.training.model == Model::SvdPpmi.name());
        Embedding::load(&runs_in(&located.path)?.into_iter().find(is_usual).unwrap_or(located.path.clone()))
    }
}
