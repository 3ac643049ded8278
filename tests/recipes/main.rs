//! The recipe pipeline, through the `docket` binary.

#[path = "../common/answers.rs"]
mod answers;
mod bundle;
mod corpus;
mod datasets;
mod exclusions;
mod exports;
mod finder;
mod index;
mod leaderboard;
mod links;
mod names;
mod predictor;
mod quickstart;
mod ranker;
mod site;
mod tagger;
mod topics;
mod writer;

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use docket_receipt::SecretKey;
use serde_json::Value;
use tempfile::TempDir;

/// A workspace with a key of its own, and no Hub but one in a folder.
struct Kitchen(TempDir);

impl Kitchen {
    fn new() -> Self {
        let kitchen = Self(TempDir::new().unwrap());
        SecretKey::from_seed([7; 32]).save(&kitchen.0.path().join("key.pem")).unwrap();
        fs::create_dir(kitchen.path("")).unwrap();
        kitchen
    }

    /// With `count` generated recipes in the corpus `corpus`.
    fn with_starter(count: u32) -> Self {
        let kitchen = Self::new();
        kitchen.json(&format!("corpus starter --out starter.jsonl --count {count}"));
        kitchen.json("corpus build starter.jsonl --out corpus");
        kitchen
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join("work").join(name)
    }

    fn cache(&self) -> PathBuf {
        self.0.path().join("cache")
    }

    fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), content).unwrap();
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    fn read_json(&self, name: &str) -> Value {
        serde_json::from_str(&self.read(name)).unwrap()
    }

    fn files(&self, folder: &str) -> Vec<String> {
        docket_receipt::folder::inventory(&self.path(folder)).unwrap().keys().map(ToString::to_string).collect()
    }

    fn command(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_docket"));
        command.args(["--hub", "hub"]).args(shlex::split(line).unwrap()).current_dir(self.path(""));
        command.env("DOCKET_KEY", self.0.path().join("key.pem")).env("HF_HOME", self.0.path());
        command.env("DOCKET_CACHE", self.cache());
        command.env_remove("DOCKET_KEY_PEM").env_remove("HF_TOKEN");
        command
    }

    /// Checks the exit code, and returns standard output and then standard error.
    fn run(&self, code: i32, line: &str) -> [String; 2] {
        let output = self.command(line).output().unwrap();
        let text = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        assert_eq!(output.status.code(), Some(code), "docket {line}\n{}\n{}", text[0], text[1]);
        text
    }

    fn json(&self, line: &str) -> Value {
        answers::parse(line, self.run(0, &format!("--json {line}"))[0].as_bytes())
    }

    #[track_caller]
    fn fails(&self, code: i32, line: &str, saying: &str) {
        let text = self.run(code, line).concat();
        assert!(text.contains(saying), "docket {line} did not say {saying:?}:\n{text}");
    }

    /// Exports `run` as `package`, and publishes it through the gate.
    fn release_as(&self, run: &str, repo: &str) {
        self.json(&format!("export {run} --out package"));
        assert_eq!(self.files("package").len(), 7);
        let repo = format!("[[repos]]\nid = '{repo}'\nfolder = 'package'\npolicy = 'model-package'");
        self.write("package.toml", format!("tag = 'v1'\nlicense = 'cc-by-nc-4.0'\n{repo}"));
        self.json("release package.toml --publish");
        self.json("audit --deep");
    }

    /// Trains a very small predictor on `corpus`, with more top-level keys in `settings`.
    fn train_predictor(&self, out: &str, settings: &str) -> Value {
        let declaration = "model = 'predictor'\nepochs = 24\nbatch_size = 64\nlearning_rate = 0.01\n";
        self.write("tiny.toml", format!("{declaration}{settings}\n[architecture]\nd_model = 32\n"));
        self.json(&format!("train tiny.toml --corpus corpus --out {out} --device cpu"))
    }
}
