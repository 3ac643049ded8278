use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

use docket_base::progress::counted;
use docket_base::{Error, Exit, Result, document, output};
use docket_links::read::{self, OFFERED, RECORDED};
use docket_links::{Draw, Link, Linker, ProbeOptions, Prober, Rules, SiteSurvey, draws_of};
use docket_receipt::facts::{LinkList, LinkVerdict, ProbedLink};
use docket_receipt::{Check, CheckName, ReceiptId};
use schemars::JsonSchema;
use serde::Serialize;

use super::datasets::{bound, dataset_in, stated};
use crate::context::Context;
use crate::report::Report;

const FAILURES_LISTED: usize = 20;

#[derive(clap::Subcommand)]
pub enum Action {
    /// Open a seeded sample of links, and sign for each verdict
    Check {
        #[command(flatten)]
        target: Target,
        /// How many links to draw
        #[arg(long, value_name = "N", default_value_t = 300)]
        #[arg(value_parser = clap::value_parser!(u32).range(1..=100_000))]
        sample: u32,
        /// For an index that has card links: check those that today's rules would give instead
        #[arg(long)]
        proposed: bool,
    },
    /// Propose each site's rule from a sample: the live page, an archive's copy, or no link
    Survey {
        #[command(flatten)]
        target: Target,
        /// How many links to try at each site
        #[arg(long, value_name = "N", default_value_t = 12, value_parser = clap::value_parser!(u16).range(1..))]
        sample: u16,
        /// Write the rules to a new file, such as policies/links.toml
        #[arg(long, value_name = "FILE")]
        out: Option<PathBuf>,
    },
    /// Pin each archive link to a capture, in policies/link-captures.json
    Pin(Target),
    /// Overrule one verdict of a draw, after looking at the page yourself
    Overrule {
        /// The draw's receipt id, or its first digits
        draw: String,
        url: String,
        /// The page is the right one
        #[arg(long, required_unless_present = "failed")]
        opened: bool,
        /// The page is not the right one
        #[arg(long, conflicts_with = "opened")]
        failed: bool,
        /// What you saw
        #[arg(long, value_name = "TEXT", value_parser = stated)]
        reason: String,
    },
}

#[derive(clap::Args)]
pub struct Target {
    /// JSON Lines or CSV with `url` and `title`, or a folder that `index build` wrote
    #[arg(value_name = "FILE|INDEX")]
    path: PathBuf,
    /// Ask loopback addresses too. Private and link-local ones are always refused
    #[arg(long)]
    allow_loopback: bool,
    /// How long one request may take
    #[arg(long, value_name = "SECONDS", default_value_t = 15, value_parser = clap::value_parser!(u16).range(1..))]
    timeout: u16,
}

impl Target {
    fn options(&self) -> ProbeOptions {
        ProbeOptions { allow_loopback: self.allow_loopback, timeout: Duration::from_secs(self.timeout.into()) }
    }

    fn prober(&self) -> Result<Prober> {
        Prober::new(self.options())
    }

    fn index(&self, context: &Context) -> Result<Option<PathBuf>> {
        let path = dataset_in(context.input(&self.path));
        if path.is_dir() && !path.join(RECORDED).is_dir() {
            let message = format!("{} is not an index: it has no {RECORDED}", path.display());
            return Err(Error::input(message, "name a file of links, or a folder that `docket index build` wrote"));
        }
        Ok(path.is_dir().then_some(path))
    }

    /// As the sources have them, before any rule.
    fn recorded(&self, context: &Context) -> Result<Vec<Link>> {
        let links = match self.index(context)? {
            Some(index) => read::index(&index, RECORDED)?,
            None => read::file(&context.input(&self.path))?,
        };
        if links.is_empty() {
            let message = format!("{} has no record with both a URL and a title", self.path.display());
            return Err(Error::input(message, "there is nothing to check"));
        }
        Ok(links)
    }
}

/// A draw, after any reviews of it.
#[derive(Serialize, JsonSchema)]
pub struct Drawn<'a> {
    n: u64,
    successes: u64,
    wilson_95: [f64; 2],
    /// Every link was asked, so the share is no estimate.
    exact: bool,
    bound: f64,
    /// The fewest successes that pass. Null if the sample is too small to pass at all.
    needed: Option<u64>,
    passed: bool,
    overruled: usize,
    list: LinkList,
    verdicts: BTreeMap<LinkVerdict, usize>,
    links: &'a [ProbedLink],
    receipt: ReceiptId,
}

#[derive(Serialize, JsonSchema)]
pub struct Pinned {
    looked_up: usize,
    pinned: usize,
}

#[derive(Serialize, JsonSchema)]
pub struct Surveyed {
    sites: Vec<SiteSurvey>,
    rules: Rules,
}

impl Action {
    pub fn run(self, context: &Context) -> Result<Report> {
        match self {
            Self::Check { target, sample, proposed } => check(context, &target, sample as usize, proposed),
            Self::Survey { target, sample, out } => survey(context, &target, sample.into(), out),
            Self::Pin(target) => {
                let mut linker = Linker::load(&context.workspace)?;
                let recorded = target.recorded(context)?;
                let [asked, found] = docket_links::pin(&target.prober()?, &mut linker, &recorded)?;
                let text =
                    format!("Looked up {} and pinned {found}; the rest get no link.", counted(asked, "new page"));
                Ok(Report::new(Pinned { looked_up: asked, pinned: found }, text))
            }
            Self::Overrule { draw, url, opened, reason, .. } => overrule(context, &draw, url, opened, reason),
        }
    }
}

fn check(context: &Context, target: &Target, size: usize, proposed: bool) -> Result<Report> {
    let recorder = context.recorder()?;
    let bound = bound(context)?;
    let index = target.index(context)?;
    let mut links = match &index {
        Some(index) if !proposed => read::index(index, OFFERED)?,
        _ => Vec::new(),
    };
    let mut notes = Vec::new();
    if links.is_empty() {
        let linker = Linker::load(&context.workspace)?;
        let recorded = target.recorded(context)?;
        let unpinned = recorded.iter().filter(|link| linker.is_unpinned(&link.url)).count();
        if unpinned > 0 {
            let count = counted(unpinned, "archive link");
            notes.push(format!("{count} left out for want of a capture: run `docket links pin`."));
        }
        if index.is_some() {
            notes.push("Once a draw passes, `docket index build` puts these links on the cards.".to_owned());
        }
        links = recorded.into_iter().filter_map(|link| linker.apply(link)).collect();
    }
    let receipt = docket_links::check(&recorder, &links, size, target.options())?;
    let draw = Draw::unreviewed(&receipt).expect("a draw was just signed");
    if !target.allow_loopback && draw.facts.links.iter().any(|link| link.verdict == LinkVerdict::RefusedAddress) {
        notes.push("Only public http(s) addresses are asked; --allow-loopback adds this machine's.".to_owned());
    }
    Ok(report(&draw, bound, notes))
}

fn report(draw: &Draw, bound: f64, notes: Vec<String>) -> Report {
    let tally = draw.tally();
    let list = draw.facts.list;
    let id = draw.id.short();
    let mut verdicts = BTreeMap::new();
    draw.facts.links.iter().for_each(|link| *verdicts.entry(link.verdict).or_insert(0) += 1);
    let counts: Vec<_> = verdicts.iter().map(|(verdict, count)| format!("{count} {verdict}")).collect();
    let size = counted(list.count as usize, "link");
    let seed = list.sha256.short();
    let mut lines = vec![format!("Drew {} of {size}, seeded by their digest {seed}: {}", tally.n, counts.join(", "))];
    let mut failures = draw.facts.links.iter().filter(|link| link.verdict != LinkVerdict::Opened);
    lines.extend(failures.by_ref().take(FAILURES_LISTED).map(|link| {
        format!("  {:<15} {:<3} {}", link.verdict, link.status.map(|it| it.to_string()).unwrap_or_default(), link.url)
    }));
    lines.extend(failures.next().map(|_| format!("  and more: see `docket receipt show {id}`")));
    lines.extend((draw.overrules() > 0).then(|| format!("  {} overruled", counted(draw.overrules(), "verdict"))));
    lines.push(
        Check::new(CheckName::Links, tally.passes(bound), format!("{tally}; {}", tally.requirement(bound))).to_string(),
    );
    lines.extend(notes.into_iter().chain([format!("link-draw receipt {id}")]));
    let passed = tally.passes(bound);
    let answer = Drawn {
        n: tally.n,
        successes: tally.successes,
        wilson_95: tally.wilson_95(),
        exact: tally.exact,
        bound,
        needed: tally.needed(bound),
        passed,
        overruled: draw.overrules(),
        list,
        verdicts,
        links: &draw.facts.links,
        receipt: draw.id,
    };
    Report::from_lines(answer, lines).with_exit(if passed { Exit::Done } else { Exit::Refused })
}

fn overrule(context: &Context, id: &str, url: String, opened: bool, reason: String) -> Result<Report> {
    let recorder = context.recorder()?;
    let ledger = context.workspace.ledger()?;
    let bound = bound(context)?;
    let receipt = ledger.find(id)?;
    let draw = Draw::unreviewed(receipt)
        .ok_or_else(|| Error::input(format!("receipt {id} is not a draw"), "give the id that `links check` printed"))?;
    let review = docket_links::overrule(&recorder, &draw, url, opened, reason)?;
    let receipts = context.workspace.trusted_receipts()?;
    let reviewed = draws_of(&draw.facts.list, &Vec::from_iter(&receipts)).into_iter().find(|it| it.id == draw.id);
    let notes = vec![format!("link-review receipt {}", review.id.short())];
    Ok(report(&reviewed.unwrap_or(draw), bound, notes).with_exit(Exit::Done))
}

fn survey(context: &Context, target: &Target, size: usize, out: Option<PathBuf>) -> Result<Report> {
    let out = out.map(|path| context.output(&path));
    out.as_deref().map_or(Ok(()), output::ensure_absent)?;
    let mut rules = Linker::load(&context.workspace)?.rules;
    let sites = docket_links::survey(&target.prober()?, &rules, &target.recorded(context)?, size)?;
    rules.accept(&sites);
    let finding = |SiteSurvey { rule, links, n, needed, live, archived }: &SiteSurvey| {
        let archived = archived.map(|count| format!(", {count} in the archive")).unwrap_or_default();
        let site = rule.host.clone() + rule.path_prefix.as_deref().unwrap_or("");
        let links = counted(*links, "link");
        format!("# {}: {links}; of {n} tried, {live} opened live{archived}; {needed} needed\n", site.escape_debug())
    };
    let text = format!("{}\n{}", sites.iter().map(finding).collect::<String>(), document::to_toml(&rules)?);
    out.map_or(Ok(()), |path| output::create(&path, &text))?;
    Ok(Report::new(Surveyed { sites, rules }, text))
}
