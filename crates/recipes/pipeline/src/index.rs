//! From a corpus to a signed dataset and Space.

use std::path::Path;

use docket_base::output::StagedFolder;
use docket_base::{IoContext, Result};
use docket_corpus::{Columns, Corpus, Foods, Input, Lexicon, Normaliser, Options, Vocabulary};
use docket_demo::dataset::{self, Census, DatasetLicense, Records};
use docket_demo::space::Space;
use docket_demo::verify::Verified;
use docket_demo::{DATASET_MANIFEST, published_vocabulary};
use docket_gate::{Data, Fault};
use docket_learn::ranker::Policy;
use docket_license::License;
use docket_links::{Linker, Tally, draws_of};
use docket_receipt::facts::{self, DatasetPin};
use docket_receipt::{Draft, Kind, Receipt, ReceiptId, Recorder, RepoId, TagName, Workspace, folder};
use docket_search::Ranker;

/// What to build.
pub struct Request<'a> {
    /// A corpus, or a published dataset.
    pub source: Input,
    /// The new folder, for `dataset/` and `space/`.
    pub out: &'a Path,
    /// A ranker's run or package, for the page's learned order.
    pub ranker: Option<&'a Path>,
    /// The repo and tag where the Space will find the dataset.
    pub destination: Option<(RepoId, TagName)>,
    pub license: &'a License,
    /// Put links on the cards, if a draw of them has passed.
    pub with_links: bool,
    /// What a draw must reach. It is asked for only if there is a draw.
    pub link_bound: &'a dyn Fn() -> Result<f64>,
    /// The page's files.
    pub page: &'a [(&'a Path, &'a [u8])],
    /// For the names of a published dataset.
    pub lexicon: Lexicon,
    /// The food table, given a corpus's own lexicon.
    pub foods: &'a dyn Fn(&Lexicon) -> Result<Foods>,
}

/// Whether the cards carry links, and why.
pub enum Links {
    None,
    /// No draw is of exactly these links, so they were left out.
    Unchecked {
        count: u64,
    },
    /// The newest draw of them. If it did not pass, they were left out.
    Drawn {
        count: u64,
        draw: ReceiptId,
        tally: Tally,
        passed: bool,
    },
}

pub struct Built {
    pub facts: facts::Index,
    pub dataset: Receipt,
    pub space: Receipt,
    pub pin: DatasetPin,
    pub links: Links,
    /// What the gate will say of the sources' rights.
    pub rights_faults: Vec<Fault>,
}

/// Writes the dataset and the Space, verifies the dataset, and signs for both.
pub fn build(recorder: &Recorder, request: &Request) -> Result<Built> {
    let workspace = recorder.workspace();
    let linker = Linker::load(workspace)?;
    let license = dataset_license(request.license)?;
    let ranking = Ranking::load(workspace, request.ranker)?;
    let staged = StagedFolder::new(request.out)?;
    let [dataset, space, scratch] = ["dataset", "space", "corpus"].map(|name| staged.path().join(name));
    let (corpus, corpus_receipt) = open(recorder, request, &scratch)?;

    let mut records = Records::new(&corpus, &linker)?;
    let mut census = records.census()?;
    let links = settle_links(workspace, request, &mut census)?;
    records.linker = census.links.and(records.linker);
    dataset::write(&records, &census, &license, &dataset)?;
    let Verified { facts, files, checks } = docket_demo::verify::verify(&corpus, &linker, &ranking.ranker, &dataset)?;
    let (manifest, record) = files.get_key_value(DATASET_MANIFEST).expect("the verifier read it");
    let manifest_sha256 = record.sha256.expect("the verifier hashed it");
    let (repo, tag) = request.destination.clone().unzip();
    let pin = DatasetPin { repo, tag, manifest: manifest.clone(), manifest_sha256 };
    Space {
        records: &records,
        census: &census,
        foods: &(request.foods)(&corpus.lexicon()?)?,
        ranker: &ranking.ranker,
        prefers_learned: ranking.prefers_learned,
        terms: &license,
        pin: &pin,
        page: request.page,
    }
    .write(&dataset, &space)?;
    drop(records);
    drop(corpus);
    if scratch.exists() {
        std::fs::remove_dir_all(&scratch).writing(&scratch)?;
    }

    let draft = Draft::new(facts.clone(), files);
    let dataset = recorder.record(Draft { checks, evidence: vec![corpus_receipt], ..draft })?;
    let draft = Draft::new(facts::Space { dataset: pin.clone() }, folder::inventory(&space)?);
    let evidence = [dataset.id].into_iter().chain(ranking.receipt).collect();
    let space = recorder.record(Draft { evidence, ..draft })?;
    staged.finish()?;

    let ledger = workspace.ledger()?;
    let data = Data::behind(&[dataset.id], &ledger, &workspace.trust(&ledger)?);
    let rights_faults = data.map(|data| data.rights(request.license).faults).unwrap_or_default();
    Ok(Built { facts, dataset, space, pin, links, rights_faults })
}

/// Compares a dataset with the corpus that it was built from, and signs for it.
pub fn verify(recorder: &Recorder, corpus_folder: &Path, dataset: &Path) -> Result<Receipt> {
    let (corpus, corpus_receipt) = open_signed(recorder.workspace(), corpus_folder)?;
    let linker = Linker::load(recorder.workspace())?;
    let Verified { facts, files, checks } = docket_demo::verify::verify(&corpus, &linker, &Ranker::Heuristic, dataset)?;
    recorder.record(Draft { checks, evidence: vec![corpus_receipt], ..Draft::new(facts, files) })
}

fn open_signed(workspace: &Workspace, path: &Path) -> Result<(Corpus, ReceiptId)> {
    let corpus = Corpus::open(path)?;
    let receipt = workspace.receipt_for(Kind::Corpus, &folder::inventory(path)?, path)?;
    Ok((corpus, receipt.id))
}

/// A published dataset is made into a corpus in `scratch`, with its own names and ids for ingredients.
fn open(recorder: &Recorder, request: &Request, scratch: &Path) -> Result<(Corpus, ReceiptId)> {
    let Request { source, lexicon, .. } = request;
    if !source.path.join("index").is_dir() {
        return open_signed(recorder.workspace(), &source.path);
    }
    let vocabulary = Vocabulary::new(published_vocabulary(&source.path)?, source.path.display())?;
    let options = Options {
        foods: (request.foods)(lexicon)?,
        lexicon: lexicon.clone(),
        normaliser: Normaliser::new(lexicon, Some(vocabulary)),
        columns: Columns::default(),
        canonical: true,
        license: None,
        min_count: None,
    };
    std::fs::create_dir(scratch).writing(scratch)?;
    let built = docket_corpus::build(std::slice::from_ref(source), &options, scratch)?;
    let draft = Draft::new(built.facts, folder::inventory(scratch)?);
    let receipt = recorder.record(Draft { checks: built.checks, ..draft })?;
    Ok((Corpus::open(scratch)?, receipt.id))
}

struct Ranking {
    ranker: Ranker,
    prefers_learned: bool,
    /// If it was made in this workspace.
    receipt: Option<ReceiptId>,
}

impl Ranking {
    fn load(workspace: &Workspace, model: Option<&Path>) -> Result<Self> {
        let Some(model) = model else {
            return Ok(Self { ranker: Ranker::Heuristic, prefers_learned: false, receipt: None });
        };
        let selected = Policy::selected(model)?;
        // The page offers the heuristic anyway, so its other order is always a learned one.
        let ranker = selected.max(Policy::Supervised).load(model)?;
        let files = folder::inventory(model).unwrap_or_default();
        let receipt = |kind| workspace.receipt_for(kind, &files, model).ok();
        let receipt = receipt(Kind::Training).or_else(|| receipt(Kind::Export)).map(|receipt| receipt.id);
        Ok(Self { ranker, prefers_learned: selected != Policy::Heuristic, receipt })
    }
}

/// Takes the links out of `census` unless the newest draw of exactly those passed.
fn settle_links(workspace: &Workspace, request: &Request, census: &mut Census) -> Result<Links> {
    let (Some(list), true) = (census.links.take(), request.with_links) else { return Ok(Links::None) };
    let receipts = workspace.trusted_receipts()?;
    let Some(draw) = draws_of(&list, &Vec::from_iter(&receipts)).pop() else {
        return Ok(Links::Unchecked { count: list.count });
    };
    let tally = draw.tally();
    let passed = tally.passes((request.link_bound)()?);
    if passed {
        census.links = Some(list);
    }
    Ok(Links::Drawn { count: list.count, draw: draw.id, tally, passed })
}

fn dataset_license(license: &License) -> Result<DatasetLicense> {
    let mut card_keys = format!("license: {}", license.hub_id);
    if let Some(name) = &license.name {
        card_keys += &format!("\nlicense_name: {name}\nlicense_link: LICENSE");
    }
    Ok(DatasetLicense { id: license.to_string(), card_keys, legal_code: license.legal_code(None)? })
}
