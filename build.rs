//! `include_dir!` cannot tell cargo that the folders it embeds have changed.

fn main() {
    for folder in ["policies", "training", "web/page"] {
        println!("cargo::rerun-if-changed={folder}");
    }
}
