//! Makes a workspace with a small model, and publishes it to a local Hub there:
//! `cargo run --release --example publish -- NEW-FOLDER`.

use std::io::Write;
use std::path::Path;

use docket_base::output::create;
use docket_hub::Hub;
use docket_local_hub::{LocalHub, Options};
use docket_publish::{Manifest, Release, ReleaseOptions, Session};
use docket_receipt::{SecretKey, TrustFile, Workspace};

const MANIFEST: &str = r#"
tag = "v1"
license = "mit"

[[repos]]
id = "acme/model"
folder = "model"
policy = "model"
visibility = "public"
"#;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let folder = std::env::args().nth(1).ok_or("give NEW-FOLDER")?;
    let workspace = Workspace::new(Path::new(&folder));
    create(&workspace.join("model/README.md"), "---\nlicense: mit\n---\n# A model\n")?;
    create(&workspace.join("policies/model.toml"), "licenses = ['mit']\nrequire = ['README.md']\n")?;
    create(&workspace.join("releases/v1.toml"), MANIFEST)?;
    let key = SecretKey::generate()?;
    create(&workspace.join("docket.pub"), key.public_pem())?;
    TrustFile::add_key(&workspace.trust_path(), key.public(), None)?;

    let server = LocalHub::start(&workspace.join("hub"), Options::default())?;
    let hub = Hub::new(server.url(), Some(server.owner_token().to_owned()))?;
    let (mut session, lock) = Session::open_for_writing(&workspace, hub, Default::default(), key)?;
    let manifest = Manifest::read(&workspace.join("releases/v1.toml"))?;
    let release = Release::prepare(&mut session, &manifest, ReleaseOptions::default())?;
    let receipts = release.publish(&mut session, &lock, None)?.ok_or("the gate refused")?;

    writeln!(std::io::stdout(), "signed {}", receipts[0].file_name())?;
    Ok(())
}
