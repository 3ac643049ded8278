use std::path::{Path, PathBuf};

use docket_base::output::StagedFolder;
use docket_base::progress::{HumanBytes, counted};
use docket_base::{Error, IoContext, Result};
use docket_corpus::{Columns, Corpus, Input, Normaliser, Options, Vocabulary, is_dataset_file};
use docket_demo::dataset::{self, Census, Records, Terms};
use docket_demo::space::Space;
use docket_demo::verify::{Verified, verify};
use docket_demo::{DATASET_MANIFEST, published_vocabulary};
use docket_gate::{Data, Fault};
use docket_learn::ranker::Policy;
use docket_license::License;
use docket_links::{Linker, draws_of};
use docket_publish::Manifest;
use docket_receipt::facts::{self, DatasetPin};
use docket_receipt::{Draft, Kind, Receipt, ReceiptId, Recorder, RepoId, RepoKind, Sha256, TagName, folder};
use docket_search::Ranker;
use include_dir::{Dir, include_dir};
use serde_json::json;

use super::closing_lines;
use super::inputs::{Located, foods, lexicon};
use crate::commands::datasets::{bound, dataset_in, trusted_receipts};
use crate::context::Context;
use crate::report::Report;

static PAGE: Dir = include_dir!("$CARGO_MANIFEST_DIR/web/page");

const FAULTS_LISTED: usize = 10;

/// Write a corpus as a dataset and a browser demo, verify them, and sign for both
#[derive(clap::Args)]
pub struct Args {
    /// A folder that `corpus build` wrote; or a published dataset, as a folder or datasets/OWNER/NAME
    #[arg(long, value_name = "DIR|DATASET", visible_alias = "dataset")]
    corpus: PathBuf,
    /// The new folder, for dataset/ and space/
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// A ranker's run, a package or a Hub repo, for the page's learned order
    #[arg(long, value_name = "RUN|PACKAGE")]
    ranker: Option<PathBuf>,
    /// Where the Space will find the dataset [default: as a manifest in releases/ says]
    #[arg(long, value_name = "REPO", requires = "tag")]
    dataset_repo: Option<RepoId>,
    /// The tag that the dataset will be released under
    #[arg(long, requires = "dataset_repo")]
    tag: Option<TagName>,
    /// The licence of both folders
    #[arg(long, value_name = "ID", default_value = "cc-by-nc-4.0")]
    license: String,
    /// Leave out card links, even if a draw of them has passed
    #[arg(long)]
    no_links: bool,
}

struct Ranking {
    ranker: Ranker,
    prefers_learned: bool,
    /// If it was made in this workspace.
    receipt: Option<ReceiptId>,
}

impl Args {
    pub fn run(self, context: &Context) -> Result<Report> {
        let workspace = &context.workspace;
        let out = context.output(&self.out);
        let license = self.license.parse::<License>()?;
        let recorder = context.recorder()?;
        let linker = Linker::load(workspace)?;
        let terms = terms(&license)?;
        let (repo, tag) = self.destination(context, &out)?.unzip();
        let Ranking { ranker, prefers_learned, receipt: trained } = self.ranker(context)?;
        let staged = StagedFolder::new(&out)?;
        let [dataset, space, scratch] = ["dataset", "space", "corpus"].map(|name| staged.path().join(name));
        let (corpus, corpus_receipt) = self.open(context, &recorder, &scratch)?;

        let mut records = Records::new(&corpus, &linker)?;
        let mut census = records.census()?;
        let links = self.settle_links(context, &mut census, &out)?;
        records.linker = census.links.and(records.linker);
        dataset::write(&records, &census, &terms, &dataset)?;
        let Verified { facts, files, checks } = verify(&corpus, &linker, &ranker, &dataset)?;
        let (manifest, record) = files.get_key_value(DATASET_MANIFEST).expect("the verifier read it");
        let manifest_sha256: Sha256 = record.sha256.expect("the verifier hashed it");
        let pin = DatasetPin { repo, tag, manifest: manifest.clone(), manifest_sha256 };
        let page: Vec<_> = PAGE.files().map(|file| (file.path(), file.contents())).collect();
        Space {
            records: &records,
            census: &census,
            foods: &foods(&corpus.lexicon()?)?,
            ranker: &ranker,
            prefers_learned,
            terms: &terms,
            pin: &pin,
            page: &page,
        }
        .write(&dataset, &space)?;
        drop(records);
        drop(corpus);
        if scratch.exists() {
            std::fs::remove_dir_all(&scratch).writing(&scratch)?;
        }

        let index =
            recorder.record(Draft { checks, evidence: vec![corpus_receipt], ..Draft::new(facts.clone(), files) })?;
        let draft = Draft::new(facts::Space { dataset: pin.clone() }, folder::inventory(&space)?);
        let space = recorder.record(Draft { evidence: [index.id].into_iter().chain(trained).collect(), ..draft })?;
        staged.finish()?;

        let faults = rights(context, &index, &license)?;
        let size = |receipt: &Receipt| {
            let bytes = receipt.files.values().map(|file| file.bytes).sum();
            format!("{}, {}", counted(receipt.files.len(), "file"), HumanBytes(bytes))
        };
        let count = counted(facts.records as usize, "record");
        let shown = out.display();
        let mut lines = vec![format!("Built {shown}/dataset: {count}, {}", size(&index)), format!("  {links}")];
        lines.extend(closing_lines(&index).chain([format!("Built {shown}/space: {}", size(&space))]));
        lines.push(match pin.repo.as_ref().zip(pin.tag.as_ref()) {
            Some((repo, tag)) => format!("  It reads {repo} at {tag}, with manifest {}.", manifest_sha256.short()),
            None => "  It can be previewed but not released: for that, give --dataset-repo and --tag.".to_owned(),
        });
        lines.extend(closing_lines(&space).chain(rights_lines(&faults, &license)));
        let json = json!({
            "index": shown.to_string(), "records": facts.records, "slots": facts.slots, "links": facts.links,
            "sources": facts.sources, "pin": pin, "rights_faults": faults, "checks": index.checks,
            "receipt": index.id, "space_receipt": space.id,
        });
        Ok(Report::from_lines(json, lines))
    }

    /// A published dataset is made into a corpus in `scratch`, with its own names and ids for ingredients.
    fn open(&self, context: &Context, recorder: &Recorder, scratch: &Path) -> Result<(Corpus, ReceiptId)> {
        let found = Located::find(context, &self.corpus, RepoKind::Dataset, None, is_dataset_file)?;
        let path = dataset_in(found.path.clone());
        if !path.join("index").is_dir() {
            let corpus = Corpus::open(&path)?;
            return Ok((corpus, context.workspace.receipt_for(Kind::Corpus, &folder::inventory(&path)?, &path)?.id));
        }
        let lexicon = lexicon()?;
        let normaliser =
            Normaliser::new(&lexicon, Some(Vocabulary::new(published_vocabulary(&path)?, path.display())?));
        let options = Options {
            foods: foods(&lexicon)?,
            lexicon,
            normaliser,
            columns: Columns::default(),
            canonical: true,
            license: None,
            min_count: None,
        };
        std::fs::create_dir(scratch).writing(scratch)?;
        let built = docket_corpus::build(&[Input { path, repo: found.repo.clone() }], &options, scratch)?;
        let receipt =
            recorder.record(Draft { checks: built.checks, ..Draft::new(built.facts, folder::inventory(scratch)?) })?;
        Ok((Corpus::open(scratch)?, receipt.id))
    }

    fn ranker(&self, context: &Context) -> Result<Ranking> {
        let Some(typed) = &self.ranker else {
            return Ok(Ranking { ranker: Ranker::Heuristic, prefers_learned: false, receipt: None });
        };
        let model = Located::model(context, typed, None)?;
        let selected = Policy::selected(&model.path)?;
        // The page offers the heuristic anyway, so its other order is always a learned one.
        let ranker = selected.max(Policy::Supervised).load(&model.path)?;
        let files = folder::inventory(&model.path).unwrap_or_default();
        let receipt = |kind| context.workspace.receipt_for(kind, &files, &model.path).ok();
        let receipt = receipt(Kind::Training).or_else(|| receipt(Kind::Export)).map(|receipt| receipt.id);
        Ok(Ranking { ranker, prefers_learned: selected != Policy::Heuristic, receipt })
    }

    /// The dataset's repo and tag: as given, or from the one manifest that releases this folder.
    fn destination(&self, context: &Context, out: &Path) -> Result<Option<(RepoId, TagName)>> {
        if let Some((repo, tag)) = self.dataset_repo.clone().zip(self.tag.clone()) {
            return Ok(Some((RepoId { kind: RepoKind::Dataset, ..repo }, tag)));
        }
        let paths =
            context.workspace.join("releases").read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
        let entries = paths.filter_map(|path| Manifest::read(&path).ok()).flat_map(|manifest| manifest.repos);
        let is_this = |folder: &Path| {
            std::path::absolute(context.workspace.join(folder)).ok() == std::path::absolute(out.join("dataset")).ok()
        };
        let mut named: Vec<_> =
            entries.filter(|entry| is_this(&entry.folder)).filter_map(|it| Some((it.id, it.tag?))).collect();
        named.dedup();
        if named.len() > 1 {
            let message = format!("several manifests in releases/ name {}/dataset", out.display());
            return Err(Error::input(message, "say which is meant with --dataset-repo and --tag"));
        }
        Ok(named.pop())
    }

    /// Takes the links out of `census` unless the newest draw of exactly those passed, and says how they stand.
    fn settle_links(&self, context: &Context, census: &mut Census, out: &Path) -> Result<String> {
        let Some(list) = census.links.take().filter(|_| !self.no_links) else {
            return Ok("It has no card links.".to_owned());
        };
        let receipts = trusted_receipts(context)?;
        let count = counted(list.count as usize, "link");
        Ok(match draws_of(&list, &Vec::from_iter(&receipts)).pop().map(|draw| (draw.id.short(), draw.tally())) {
            Some((id, tally)) if tally.passes(bound(context)?) => {
                census.links = Some(list);
                format!("Its cards carry {count}; in draw {id}, {tally}.")
            }
            Some((id, tally)) => format!("Built without card links: draw {id} of its {count} failed, as {tally}."),
            None => format!(
                "Built without card links: its {count} have not been checked. Run `docket links check {}`, then build again.",
                out.display()
            ),
        })
    }
}

fn terms(license: &License) -> Result<Terms> {
    let name =
        license.name.as_ref().map(|name| format!("\nlicense_name: {name}\nlicense_link: LICENSE")).unwrap_or_default();
    let card_keys = format!("license: {}{name}", license.hub_id);
    Ok(Terms { id: license.to_string(), card_keys, legal_code: license.legal_code(None)? })
}

/// What the gate will say of the sources' rights.
fn rights(context: &Context, index: &Receipt, license: &License) -> Result<Vec<Fault>> {
    let ledger = context.workspace.ledger()?;
    let data = Data::behind(&[index.id], &ledger, &context.workspace.trust(&ledger)?);
    Ok(data.map(|data| data.rights(license).faults).unwrap_or_default())
}

fn rights_lines(faults: &[Fault], license: &License) -> Vec<String> {
    let heading = faults.first().map(|_| format!("The gate will refuse to release them under {license}:"));
    let listed = faults.iter().take(FAULTS_LISTED).map(|it| format!("  {}: {}; {}", it.path, it.problem, it.fix));
    let rest = (faults.len() > FAULTS_LISTED).then(|| format!("  and {} more", faults.len() - FAULTS_LISTED));
    heading.into_iter().chain(listed).chain(rest).collect()
}
