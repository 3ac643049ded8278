//! The cache of models that are loaded by their Hub name.

use std::fs;

use crate::rig::*;

fn downloads(rig: &Rig, work: impl FnOnce()) -> usize {
    rig.requests(work).iter().filter(|request| request.path.contains("/resolve/")).count()
}

#[test]
fn a_cached_copy_serves_only_while_it_is_what_the_hub_lists() {
    let rig = Rig::released();
    let config_and_downloads = |cache: &str| {
        let mut config = String::new();
        let count = downloads(&rig, || {
            let commit = rig.hub.existing(&id(REPO), None).unwrap().commit;
            let files = rig.hub.tree(&id(REPO), &commit).unwrap().files;
            let copy = rig.hub.copy(&id(REPO), &commit, &files, Some(&rig.path(cache))).unwrap();
            config = fs::read_to_string(copy.path().join("config.json")).unwrap();
        });
        format!("{config} {count}")
    };
    assert_eq!([config_and_downloads("cache"), config_and_downloads("cache")], ["{} 3", "{} 0"]);

    let entry = rig.path("cache").read_dir().unwrap().next().unwrap().unwrap().path();
    for tampered in ["config.json", "extra.json"] {
        fs::write(entry.join(tampered), "[]").unwrap();
        assert_eq!([config_and_downloads("cache"), config_and_downloads("cache")], ["{} 3", "{} 0"]);
    }
    rig.web_edit(&[("config.json", "12")], &[]);
    assert_eq!(config_and_downloads("cache"), "12 3");
    assert_eq!(config_and_downloads("model/README.md/unwritable"), "12 3");
}

#[cfg(feature = "recipes")]
#[test]
fn commands_cache_a_local_hub_only_when_told_to() {
    let rig = Rig::released();
    // The files are no predictor, so the check fails once it has them.
    let check = |variable| downloads(&rig, || drop(rig.run_with(1, variable, "recipe check acme/model")));
    let [named, off, usual] = [("DOCKET_CACHE", "cache"), ("DOCKET_CACHE", ""), ("NO_COLOR", "1")];
    assert_eq!([named, named, off, usual, usual].map(check), [2, 0, 2, 2, 2]);
}
