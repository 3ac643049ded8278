use std::path::{Path, PathBuf};

use clap::Parser;
use docket_base::{Error, Exit, IoContext, Result, output};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value;

use crate::Cli;
use crate::context::Context;
use crate::report::{Report, note, say};

const REPO: &str = "quickstart/recipes";
const DATASET: &str = "datasets/quickstart/recipe-ingredients";
const INDEX: &str = "out/index";
const MANIFEST: &str = "releases/v1.toml";
const SEARCH_MANIFEST: &str = "releases/search.toml";

/// Run the whole pipeline in a new workspace: train, export, index, gate, publish to a local Hub, and audit
#[derive(clap::Args)]
pub struct Args {
    /// The new workspace
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    /// Recipe files to train on [default: a generated starter corpus]
    #[arg(long, value_name = "FILE", num_args = 1..)]
    corpus: Vec<PathBuf>,
}

fn quoted(words: &[&str]) -> String {
    shlex::try_join(words.iter().copied()).unwrap_or_else(|_| words.join(" "))
}

fn as_text(path: &Path) -> Result<String> {
    path.to_str().map(str::to_owned).ok_or("its name is not UTF-8").reading(path)
}

/// Runs ordinary commands in one workspace, showing each as it goes.
struct Tour {
    folder: String,
    /// Standard output is then kept for the one JSON value.
    json: bool,
    steps: Vec<Step>,
}

impl Tour {
    fn command<'a>(&'a self, words: &[&'a str]) -> Vec<&'a str> {
        [&["docket", "-C", &self.folder], words].concat()
    }

    fn show(&self, text: &str) {
        if self.json { note(text) } else { say(text) }
    }

    fn run(&mut self, words: &[&str]) -> Result<Value> {
        let words = self.command(words);
        let typed = quoted(&words);
        self.show(&format!("\n$ {typed}"));
        let cli = Cli::try_parse_from(words)
            .map_err(|cause| Error::input(cause.to_string(), "choose a plainer name for DIR"))?;
        let report = cli.run()?;
        self.show(report.text.trim_end());
        if report.exit != Exit::Done {
            return Err(Error::with_exit(report.exit, format!("`{typed}` failed"), "see its report above"));
        }
        let result: Value = serde_json::from_str(&report.json).expect("a report is JSON");
        self.steps.push(Step { command: typed, result: result.clone() });
        Ok(result)
    }

    /// A dry run, and then the publishing of that very plan.
    fn release(&mut self, manifest: &str) -> Result<Value> {
        let plan = self.run(&["release", manifest, "--hub", "hub"])?;
        let digest = plan["digest"].as_str().unwrap_or_default();
        self.run(&["release", manifest, "--hub", "hub", "--publish", "--expect", digest])
    }
}

#[derive(Serialize, JsonSchema)]
pub struct Finished<'a> {
    workspace: &'a str,
    repo: &'a str,
    generated: bool,
    /// Why the dataset and the Space were not released, if they were not.
    data_withheld: Option<String>,
    steps: &'a [Step],
}

#[derive(Serialize, JsonSchema)]
struct Step {
    command: String,
    /// That command's own answer.
    result: Value,
}

impl Args {
    pub fn run(self, context: &Context) -> Result<Report> {
        if context.hub.is_some() {
            return Err(Error::input("quickstart publishes only to its own local Hub", "leave out --hub"));
        }
        let root = context.output(&self.folder);
        if root.read_dir().is_ok_and(|mut entries| entries.next().is_some()) {
            return Err(Error::input(
                format!("{} is not empty", root.display()),
                "name a new folder, or remove that one",
            ));
        }
        let locate = |file: &PathBuf| as_text(&context.input(file).canonicalize().reading(file)?);
        let mut sources: Vec<String> = self.corpus.iter().map(locate).collect::<Result<_>>()?;
        let is_generated = sources.is_empty();

        let mut tour = Tour { folder: as_text(&root)?, json: context.json, steps: Vec::new() };
        tour.run(&["init"])?;
        // Made now, so that `--hub hub` cannot be taken for a folder of that name in the current one.
        std::fs::create_dir(root.join("hub")).writing(&root)?;
        if is_generated {
            sources.push("data/starter.jsonl".to_owned());
            tour.run(&["corpus", "starter", "--out", &sources[0]])?;
        }
        let sources: Vec<&str> = sources.iter().map(String::as_str).collect();
        tour.run(&[&["corpus", "build"], &sources[..], &["--out", "corpus"]].concat())?;
        tour.run(&["train", "training/predictor-starter.toml", "--corpus", "corpus", "--out", "runs/predictor"])?;
        tour.run(&["eval", "runs/predictor"])?;
        tour.run(&["export", "runs/predictor", "--out", "out/model"])?;
        tour.run(&["train", "training/ranker.toml", "--corpus", "corpus", "--out", "runs/ranker"])?;
        let build = ["index", "build", "--corpus", "corpus", "--ranker", "runs/ranker", "--out", INDEX];
        let index = tour.run(&[&build[..], &["--dataset-repo", DATASET, "--tag", "v1.0.0"]].concat())?;
        let objection = index["rights_faults"]
            .get(0)
            .map(|fault| ["path", "problem"].map(|key| fault[key].as_str().unwrap_or_default()).join(": "));
        let all = include_str!("../../releases/all.toml");
        let model = include_str!("../../releases/v1.toml");
        output::create(&root.join(MANIFEST), if objection.is_none() { all } else { model })?;
        tour.release(MANIFEST)?;
        tour.run(&["export", "out/model", "runs/ranker", "--out", "out/search"])?;
        output::create(&root.join(SEARCH_MANIFEST), include_str!("../../releases/search.toml"))?;
        tour.release(SEARCH_MANIFEST)?;
        tour.run(&["audit", "--hub", "hub"])?;

        let folder = &tour.folder;
        let command = |words| quoted(&tour.command(words));
        let mut lines = vec![format!(
            "\nPublished {REPO} v1.0.0, the seven files of {folder}/out/model, to the local Hub in {folder}/hub."
        )];
        lines.push(match &objection {
            None => format!("The dataset and the Space in {folder}/{INDEX} went out in the same release."),
            Some(why) => {
                format!("The model went out alone: the dataset and Space hold text that may not be published ({why}).")
            }
        });
        lines.push(format!("Then {REPO} v1.1.0 added the recipe ranker, from {folder}/out/search."));
        lines.extend(
            is_generated.then(|| "Its corpus is generated, so its scores say nothing about real recipes.".to_owned()),
        );
        lines.extend([
            format!("The signed receipts are in {folder}/receipts: {}", command(&["receipt", "list"])),
            format!(
                "Search a pantry: {} NAME...",
                command(&["recipe", "find", "--corpus", "corpus", "--ranker", "out/search", "--ingredients"])
            ),
            format!("Open the demo: {}", command(&["demo", "serve", INDEX])),
            format!(
                "\nTo aim the same release at huggingface.co, put your own name in each `id` in {folder}/{MANIFEST},"
            ),
            format!("remove {folder}/{INDEX} and build it again for that name:"),
            format!("  {}", quoted(&tour.command(&build))),
            "Then set HF_TOKEN, and leave out --hub:".to_owned(),
            format!("  {}", command(&["release", MANIFEST])),
            format!("  {}", command(&["release", MANIFEST, "--publish"])),
        ]);
        let answer = Finished {
            workspace: folder,
            repo: REPO,
            generated: is_generated,
            data_withheld: objection,
            steps: &tour.steps,
        };
        Ok(Report::from_lines(answer, lines))
    }
}
