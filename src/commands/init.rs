use std::fs;
use std::path::{Path, PathBuf};

use docket_base::{Error, IoContext, Result, document, output};
use docket_publish::draft::draft;
use docket_receipt::{PublicKey, RepoId, TrustFile};
use schemars::JsonSchema;
use serde::Serialize;

use crate::context::Context;
use crate::report::Report;
use crate::signing_key;

/// What the documented commands write, none of which belongs in git. The first hold unpublished text and weights.
const PRIVATE: [&str; 4] = ["bundles", "corpus", "hub", "runs"];
const BULKY: [&str; 3] = [".docket", "data", "out"];

const VISIBILITY: &str = "# A new repo is private, unless you add:\n# visibility = \"public\"\n";

/// Make a workspace, and a signing key if there is none
#[derive(clap::Args)]
pub struct Args {
    /// Draft a policy and a manifest for this folder
    #[arg(long, value_name = "FOLDER")]
    from: Option<PathBuf>,
    /// The repo to release it to [default: your-name/FOLDER]
    #[arg(long, value_name = "REPO", requires = "from")]
    repo: Option<RepoId>,
    /// Its licence [default: the one in its card or LICENSE]
    #[arg(long, value_name = "ID", requires = "from")]
    license: Option<String>,
}

#[derive(Serialize, JsonSchema)]
pub struct Initialised {
    workspace: String,
    key: PublicKey,
    /// The drafted policy, with `--from`.
    #[serde(skip_serializing_if = "Option::is_none")]
    policy: Option<String>,
    /// The drafted manifest, with `--from`.
    #[serde(skip_serializing_if = "Option::is_none")]
    manifest: Option<String>,
}

impl Args {
    pub fn run(self, context: &Context) -> Result<Report> {
        let workspace = &context.workspace;
        let drafts = self.from.as_ref().map(|folder| self.drafts(context, folder)).transpose()?;
        for folder in ["policies", "releases", "receipts"].map(|name| workspace.join(name)) {
            fs::create_dir_all(&folder).writing(&folder)?;
        }
        let mut lines = vec![format!("Workspace: {}", workspace.root.display())];
        let key = match signing_key::find()? {
            Some(key) => key,
            None => {
                let path = signing_key::path()?;
                lines.push(format!("New signing key: {} (back it up)", path.display()));
                workspace.generate_key(&path)?
            }
        };
        lines.push(format!("Public key: {}", key.public()));
        if !workspace.trust_path().exists() {
            output::create(&workspace.trust_path(), document::to_toml(&TrustFile::of([key.public()]))?)?;
        }
        if let Err(error) = context.recorder() {
            lines.push(format!("You cannot sign here yet: {error}; {}", error.help()));
        }
        ignore(&workspace.join(".gitignore"))?;

        let answer = Initialised {
            workspace: workspace.root.display().to_string(),
            key: key.public(),
            policy: drafts.as_ref().map(|drafts| drafts.policy.path.clone()),
            manifest: drafts.as_ref().map(|drafts| drafts.manifest.path.clone()),
        };
        if let Some(Drafts { policy, manifest, advice }) = drafts {
            for NewFile { path, text } in [policy, manifest] {
                output::create(&workspace.join(&path), text)?;
                lines.push(format!("Drafted {path}"));
            }
            lines.extend(advice);
        }
        Ok(Report::from_lines(answer, lines))
    }

    fn drafts(&self, context: &Context, typed: &Path) -> Result<Drafts> {
        let root = context.input(typed).canonicalize().reading(typed)?;
        let workspace = context.workspace.root.canonicalize().ok();
        if workspace.as_ref().is_some_and(|workspace| workspace.starts_with(&root)) {
            let message = format!("the workspace is inside {}, so its receipts would be released too", typed.display());
            return Err(Error::input(message, "make it elsewhere: `docket -C ../releases init --from FOLDER`"));
        }
        let inside = workspace.and_then(|workspace| root.strip_prefix(workspace).ok().map(Path::to_owned));
        let folder =
            inside.unwrap_or_else(|| if context.output(typed).exists() { typed.to_owned() } else { root.clone() });
        let name = root.file_name().unwrap_or_default().to_string_lossy().replace(' ', "-");
        let guess =
            || format!("your-name/{name}").parse().map_err(|cause| Error::input(cause, "name the repo with --repo"));
        let repo: RepoId = self.repo.clone().map_or_else(guess, Ok)?;
        let drafts = draft(&root, &folder, repo.clone(), self.license.as_deref().map(str::parse).transpose()?)?;

        // A workspace's first release is v1; later folders get a manifest named after them.
        let is_first = !context.output(Path::new("releases/v1.toml")).exists();
        let manifest = format!("releases/{}.toml", if is_first { "v1" } else { &repo.name });
        let policy = format!("policies/{}.toml", repo.name);
        [&policy, &manifest].into_iter().try_for_each(|path| output::ensure_absent(&context.output(path.as_ref())))?;
        let withheld = drafts
            .withheld
            .iter()
            .map(|path| format!("Left out of the policy, as a pickle, hidden or in .gitignore: {path}"));
        let naming = self.repo.is_none().then(|| format!("Set `id` in {manifest} to your repo; it is {repo} for now."));
        let next = format!("Read both, then see the plan: docket release {manifest}");
        let policy_text = format!("# Whatever is not listed is refused.\n{}", document::to_toml(&drafts.policy)?);
        Ok(Drafts {
            advice: withheld.chain(naming).chain([next]).collect(),
            policy: NewFile { path: policy, text: policy_text },
            manifest: NewFile { path: manifest, text: document::to_toml(&drafts.manifest)? + VISIBILITY },
        })
    }
}

struct Drafts {
    policy: NewFile,
    manifest: NewFile,
    advice: Vec<String>,
}

struct NewFile {
    path: String,
    text: String,
}

/// An existing file may be a whole project's, whose folders are not ours to hide. It gains only those of
/// [`PRIVATE`] that the project does not have.
fn ignore(path: &Path) -> Result<()> {
    let line = |folder: &&str| format!("/{folder}/\n");
    if !path.exists() {
        return output::create(path, PRIVATE.iter().chain(&BULKY).map(line).collect::<String>());
    }
    let text = document::read_text(path)?;
    let is_taken = |folder: &&str| {
        text.lines().any(|line| line.trim().trim_matches('/') == *folder) || path.with_file_name(folder).exists()
    };
    let added: String = PRIVATE.iter().filter(|folder| !is_taken(folder)).map(line).collect();
    let ending = if text.is_empty() || text.ends_with('\n') { "" } else { "\n" };
    if added.is_empty() { Ok(()) } else { output::replace(path, text + ending + &added) }
}
