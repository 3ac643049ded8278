use std::path::PathBuf;

use docket_base::Result;
use docket_demo::Preview;

use crate::context::Context;
use crate::report::{Report, announce, note};

/// Preview the demo on 127.0.0.1 until stopped; its URL is the first line printed
#[derive(clap::Args)]
pub struct Args {
    /// A folder that `index build` wrote
    #[arg(value_name = "INDEX", default_value = "out/index")]
    folder: PathBuf,
    /// 0 picks a free port
    #[arg(long, value_name = "N", default_value_t = 0)]
    port: u16,
}

impl Args {
    pub fn run(self, context: &Context) -> Result<Report> {
        let folder = context.input(&self.folder);
        let is_space = folder.join(docket_demo::space::CATALOG).exists();
        let preview = Preview::bind(&if is_space { folder.join("..") } else { folder }, self.port)?;
        announce(&preview.url, context.json);
        if preview.is_outdated {
            note(
                "warning: this page leaves foods out by name alone. \
                 Run `docket index build` again for one that reads lines.",
            );
        }
        note("Open that address in a browser. Stop with Ctrl-C.");
        preview.serve().map(|()| Report::text_only([]))
    }
}
