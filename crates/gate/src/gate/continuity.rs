//! A policy's demand that a release adds to a repo and leaves certain files as they are.

use docket_base::progress::counted;
use docket_receipt::{Check, CheckName, Inventory};

use super::Gate;
use crate::fault::{Fault, check};

impl Gate<'_> {
    pub(super) fn kept_files(&self, files: &Inventory, faults: &mut Vec<Fault>) -> Option<Check> {
        let keep = Some(&self.policy.rules.keep).filter(|keep| !keep.is_empty())?;
        let last = self.history.filter(|history| !history.is_deleted()).map(|history| history.last);
        let earlier: Vec<_> = keep.iter().filter_map(|path| last?.files.get_key_value(path)).collect();
        let id = match last {
            Some(last) if !earlier.is_empty() => last.id.short(),
            _ => return Some(Check::not_checked(CheckName::EarlierFiles, "the repo has none of them yet")),
        };
        for (path, _) in
            earlier.iter().filter(|(path, record)| !files.get(*path).is_some_and(|file| file.is_same(record)))
        {
            let problem = format!("it is not the file that the repo has, by receipt {id}");
            faults.push(Fault::new(
                CheckName::EarlierFiles,
                path,
                problem,
                "build on the folder that was released, or release the new one first",
            ));
        }
        Some(check(
            CheckName::EarlierFiles,
            faults,
            format!("{} against the repo's last receipt, {id}", counted(earlier.len(), "file")),
        ))
    }
}
