//! `--exclude`, as the commands that ask a model take it.

#[derive(clap::Args)]
pub struct Exclude {
    /// Foods, groups or diets to keep out in any form, such as peanut, dairy or vegan
    #[arg(id = "exclude", long, value_name = "NAME", num_args = 1..)]
    pub names: Vec<String>,
}
