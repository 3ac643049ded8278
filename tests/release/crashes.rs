//! A Hub and a machine that fail on purpose. Each case ends as a clean run would, or in a refusal.

use std::process::{Child, Stdio};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Mutex};

use docket_local_hub::{Fault, Request};
use docket_receipt::facts::Visibility;

use crate::publish::{DATASET, SPACE, three_repos};
use crate::rig::*;

/// Runs `line`, and kills it at the first request after `writes` writes. False if it ended before then.
pub fn kill_after(rig: &Rig, writes: usize, line: &str) -> bool {
    let child: Arc<Mutex<Option<Child>>> = Arc::default();
    let victim = child.clone();
    let seen = AtomicUsize::new(0);
    let mut slot = child.lock().unwrap();
    rig.server.intercept(move |request| {
        if seen.fetch_add(usize::from(is_write(request)), SeqCst) < writes {
            return Fault::None;
        }
        victim.lock().unwrap().iter_mut().for_each(|child| drop(child.kill()));
        Fault::Drop
    });
    *slot = Some(rig.command(line).stdout(Stdio::null()).spawn().unwrap());
    drop(slot);
    let status = loop {
        std::thread::sleep(std::time::Duration::from_millis(5));
        if let Some(status) = child.lock().unwrap().as_mut().unwrap().try_wait().unwrap() {
            break status;
        }
    };
    rig.mend_hub();
    !status.success()
}

/// Has the Hub give `fault` to the first request that `matches`.
fn fail_once(rig: &Rig, fault: Fault, matches: impl Fn(&Request) -> bool + Send + Sync + 'static) -> Arc<AtomicBool> {
    let happened = Arc::new(AtomicBool::new(false));
    let flag = happened.clone();
    rig.server.intercept(
        move |request| if matches(request) && !flag.swap(true, SeqCst) { fault.clone() } else { Fault::None },
    );
    happened
}

#[track_caller]
fn assert_clean(rig: &Rig, repos: &[(&str, usize)]) {
    for &(repo, commits) in repos {
        assert_eq!(rig.commit_count(repo), 1 + commits, "{repo}");
        assert_eq!(rig.hub.refs(&id(repo)).unwrap().tags.len(), 1);
        assert_eq!(rig.hub.existing(&id(repo), None).unwrap().visibility, Visibility::Public);
        assert_eq!(rig.hub_files(repo, "docket-receipts").len(), 1);
    }
    assert_eq!(rig.receipt_files().len(), repos.len());
    rig.run(0, "audit --deep");
}

#[test]
fn killed_at_any_step_the_same_command_finishes_the_job() {
    for writes in 0.. {
        let rig = three_repos();
        rig.edit("releases/v1.toml", "tag =", "files_per_commit = 2\ntag =");
        let publish = format!("{PUBLISH} --expect {}", rig.json(0, "release releases/v1.toml")["digest"]);
        let was_killed = kill_after(&rig, writes, &publish);
        // What is left on this disk only adds to what a fresh clone has, so the clone is the harder case.
        if writes % 3 != 0 {
            rig.forget();
        }
        rig.run(0, &publish);
        assert_clean(&rig, &[(REPO, 2), (DATASET, 2), (SPACE, 2)]);
        if !was_killed {
            return assert!(writes > 25);
        }
    }
}

#[test]
fn a_killed_update_or_relicensing_is_finished_from_a_fresh_clone() {
    for line in ["release releases/v2.toml --publish", "relicense acme/model --to mit --holder Acme --tag v2 --publish"]
    {
        for writes in 0.. {
            let rig = Rig::released();
            rig.write("model/new.raw", [0; 9]);
            rig.manifest("v2", "");
            let was_killed = kill_after(&rig, writes, line);
            rig.forget();
            rig.run(0, line);
            assert_eq!((rig.commit_count(REPO), rig.receipt_files().len()), (3, 2));
            rig.run_as_stranger(0, "audit acme/model --trust ../key.pub");
            if !was_killed {
                break;
            }
        }
    }
}

#[test]
fn any_write_may_land_and_answer_500_or_be_dropped() {
    for fault in [Fault::LandThen(500), Fault::Drop] {
        for victim in 0.. {
            let rig = Rig::new();
            let writes = AtomicUsize::new(0);
            let happened = fail_once(&rig, fault.clone(), move |request| {
                is_write(request) && writes.fetch_add(1, SeqCst) == victim
            });
            rig.run(0, PUBLISH);
            assert_clean(&rig, &[(REPO, 1)]);
            if !happened.load(SeqCst) {
                assert!(victim >= 10);
                break;
            }
        }
    }
}

fn rate_limit(seconds: u32) -> Fault {
    Fault::Answer { status: 429, headers: vec![("RateLimit".to_owned(), format!("\"api\";r=0;t={seconds}"))] }
}

#[test]
fn a_rate_limit_is_waited_out_unless_it_is_long() {
    let rig = Rig::new();
    fail_once(&rig, rate_limit(3600), |request| request.path.contains("/commit/"));
    assert_says(&rig.run(3, PUBLISH), &["rate limit"]);
    fail_once(&rig, rate_limit(1), |request| request.path.contains("/commit/"));
    assert_says(&rig.run(0, PUBLISH), &["waiting 1 s"]);
    assert_clean(&rig, &[(REPO, 1)]);
}

#[test]
fn a_creation_that_meets_another_operation_is_tried_again() {
    let rig = Rig::new();
    let message = "Cannot create repo: another conflicting operation is in progress";
    let busy = Fault::Answer { status: 409, headers: vec![("x-error-message".to_owned(), message.to_owned())] };
    let happened = fail_once(&rig, busy, |request| request.path.ends_with("/repos/create"));
    rig.run(0, PUBLISH);
    assert!(happened.load(SeqCst));
}

#[test]
fn a_concurrent_push_is_never_overwritten() {
    let rig = Rig::released();
    rig.write("model/config.json", "[]");
    let hub = rig.hub.clone();
    let pushed = AtomicBool::new(false);
    rig.server.intercept(move |request| {
        if request.path.contains("/commit/") && !pushed.swap(true, SeqCst) {
            std::thread::scope(|scope| drop(scope.spawn(|| web_edit(&hub, REPO, "main", &[("theirs.txt", "x")], &[]))));
        }
        Fault::None
    });
    assert_says(&rig.release(1, "v2", ""), &["someone else changed acme/model"]);
    assert_says(&rig.release(1, "v2", ""), &["theirs.txt: file added", "docket adopt"]);
    rig.run(0, "adopt acme/model --pull model");
    rig.release(0, "v2", "");
    assert_eq!([rig.hub_text(REPO, "v2", "theirs.txt"), rig.hub_text(REPO, "v2", "config.json")], ["x", "[]"]);
}

#[test]
#[cfg(unix)]
fn a_full_disk_stops_the_release_where_it_can_go_on() {
    for blocks in (0..200).step_by(12) {
        let rig = Rig::new();
        let script = format!("trap '' XFSZ; ulimit -f {blocks}; exec \"$0\" {PUBLISH}");
        let output = rig.in_environment("sh").args(["-c", &script, env!("CARGO_BIN_EXE_docket")]).output().unwrap();
        if blocks == 0 || !output.status.success() {
            assert_says(&expect(3, output), &["cannot write", "check free space"]);
        }
        rig.run(0, PUBLISH);
        assert_clean(&rig, &[(REPO, 1)]);
    }
}

#[test]
fn two_publishers_at_once_make_one_release() {
    for other in [".", "../twin", "../twin", "../twin", "../twin"] {
        let rig = Rig::new();
        rig.clone_to("twin");
        let lines = [PUBLISH.to_owned(), format!("-C {other} {PUBLISH}")];
        let start = |line: &String| rig.command(line).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let outputs = lines.each_ref().map(start).map(|child| child.wait_with_output().unwrap());
        assert!(outputs.iter().any(|output| output.status.success()), "{outputs:?}");
        lines.iter().for_each(|line| drop(rig.run(0, line)));
        assert_clean(&rig, &[(REPO, 1)]);
    }
}

#[test]
fn a_half_done_release_blocks_another_until_it_is_abandoned() {
    let rig = Rig::released();
    rig.write("model/config.json", "[]");
    fail_once(&rig, Fault::Answer { status: 403, headers: Vec::new() }, |request| request.path.contains("/tag/"));
    rig.release(3, "v2", "");
    assert_says(&rig.run(1, "audit"), &["no receipt explains"]);

    rig.write("model/config.json", "[1]");
    assert_says(&rig.release(1, "v2", ""), &["--abandon"]);
    let requests = rig.requests(|| assert_says(&rig.run(0, "release releases/v2.toml --abandon"), &["abandonment"]));
    assert!(!requests.iter().any(is_write));
    assert_says(&rig.run(0, &format!("receipt show {}", rig.receipt_files()[1])), &["release had got as far as: tag"]);
    assert_says(&rig.run(0, "audit"), &["given up after 1 commit"]);
    assert_says(&rig.run(0, "release releases/v2.toml --abandon"), &["nothing was half done"]);
    rig.release(0, "v2", "");
    rig.run_as_stranger(0, "audit acme/model --trust ../key.pub");
}
