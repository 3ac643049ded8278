use std::path::{Path, PathBuf};

use docket_base::progress::{HumanBytes, counted};
use docket_base::{Error, Result, output};
use docket_corpus::{Input, is_dataset_file};
use docket_gate::Fault;
use docket_license::License;
use docket_pipeline::index::{self, Built, Links, Request};
use docket_publish::Manifest;
use docket_receipt::facts::{DatasetPin, LinkList, TextSource};
use docket_receipt::{Check, Receipt, ReceiptId, RepoId, RepoKind, TagName};
use include_dir::{Dir, include_dir};
use schemars::JsonSchema;
use serde::Serialize;

use super::closing_lines;
use super::inputs::{Located, foods, lexicon};
use crate::commands::datasets::{bound, dataset_in};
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

#[derive(Serialize, JsonSchema)]
pub struct BuiltIndex<'a> {
    index: String,
    records: u64,
    slots: u64,
    links: Option<LinkList>,
    sources: &'a [TextSource],
    pin: &'a DatasetPin,
    /// Why the gate will refuse to release it, if it will.
    rights_faults: &'a [Fault],
    checks: &'a [Check],
    receipt: ReceiptId,
    space_receipt: ReceiptId,
}

impl Args {
    pub fn run(self, context: &Context) -> Result<Report> {
        let out = context.output(&self.out);
        let license = self.license.parse::<License>()?;
        let recorder = context.recorder()?;
        let destination = self.destination(context, &out)?;
        output::ensure_absent(&out)?;
        let ranker = self.ranker.as_ref().map(|typed| Located::model(context, typed, None)).transpose()?;
        let source = Located::find(context, &self.corpus, RepoKind::Dataset, None, is_dataset_file)?;
        let page: Vec<_> = PAGE.files().map(|file| (file.path(), file.contents())).collect();
        let request = Request {
            source: Input { path: dataset_in(source.path.clone()), repo: source.repo.clone() },
            out: &out,
            ranker: ranker.as_ref().map(|ranker| ranker.path.as_path()),
            destination,
            license: &license,
            with_links: !self.no_links,
            link_bound: &|| bound(context),
            page: &page,
            lexicon: lexicon()?,
            foods: &foods,
        };
        let built = index::build(&recorder, &request)?;

        let answer = BuiltIndex {
            index: out.display().to_string(),
            records: built.facts.records,
            slots: built.facts.slots,
            links: built.facts.links,
            sources: &built.facts.sources,
            pin: &built.pin,
            rights_faults: &built.rights_faults,
            checks: &built.dataset.checks,
            receipt: built.dataset.id,
            space_receipt: built.space.id,
        };
        Ok(Report::from_lines(answer, describe(&built, &out, &license)))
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
}

fn describe(built: &Built, out: &Path, license: &License) -> Vec<String> {
    let size = |receipt: &Receipt| {
        let bytes = receipt.files.values().map(|file| file.bytes).sum();
        format!("{}, {}", counted(receipt.files.len(), "file"), HumanBytes(bytes))
    };
    let count = counted(built.facts.records as usize, "record");
    let mut lines = vec![format!("Built {}/dataset: {count}, {}", out.display(), size(&built.dataset))];
    lines.push(format!("  {}", links_line(&built.links, out)));
    lines.extend(closing_lines(&built.dataset));
    lines.push(format!("Built {}/space: {}", out.display(), size(&built.space)));
    lines.push(match &built.pin {
        DatasetPin { repo: Some(repo), tag: Some(tag), manifest_sha256, .. } => {
            format!("  It reads {repo} at {tag}, with manifest {}.", manifest_sha256.short())
        }
        _ => "  It can be previewed but not released: for that, give --dataset-repo and --tag.".to_owned(),
    });
    lines.extend(closing_lines(&built.space));
    lines.extend(rights_lines(&built.rights_faults, license));
    lines
}

fn links_line(links: &Links, out: &Path) -> String {
    let many = |count: &u64| counted(*count as usize, "link");
    match links {
        Links::None => "It has no card links.".to_owned(),
        Links::Unchecked { count } => format!(
            "Built without card links: its {} have not been checked. Run `docket links check {}`, then build again.",
            many(count),
            out.display()
        ),
        Links::Drawn { count, draw, tally, passed: true } => {
            format!("Its cards carry {}; in draw {}, {tally}.", many(count), draw.short())
        }
        Links::Drawn { count, draw, tally, passed: false } => {
            format!("Built without card links: draw {} of its {} failed, as {tally}.", draw.short(), many(count))
        }
    }
}

fn rights_lines(faults: &[Fault], license: &License) -> Vec<String> {
    let heading = faults.first().map(|_| format!("The gate will refuse to release them under {license}:"));
    let listed = faults.iter().take(FAULTS_LISTED).map(|it| format!("  {}: {}; {}", it.path, it.problem, it.fix));
    let rest = (faults.len() > FAULTS_LISTED).then(|| format!("  and {} more", faults.len() - FAULTS_LISTED));
    heading.into_iter().chain(listed).chain(rest).collect()
}
