use std::fs;

use crate::Kitchen;

#[test]
fn a_bundle_warns_of_a_released_run_that_it_lacks_and_restores_one_that_it_holds() {
    let kitchen = Kitchen::with_starter(300);
    kitchen.train_predictor("runs/predictor", "");
    kitchen.json("export runs/predictor --out out/model");
    kitchen.write("releases/v1.toml", include_str!("../../releases/v1.toml"));
    kitchen.json("release releases/v1.toml --publish");

    kitchen.write("workspace.json", r#"{"data_files": ["corpus"]}"#);
    let omitted = kitchen.json("bundle pack")["omitted"].clone();
    let kinds: Vec<_> = omitted.as_array().unwrap().iter().map(|omission| &omission["kind"]).collect();
    assert_eq!(kinds, ["training"]);

    kitchen.write("workspace.json", r#"{"data_files": ["corpus"], "run_groups": {"released": ["runs"]}}"#);
    assert!(kitchen.json("bundle pack")["omitted"].as_array().unwrap().is_empty());
    fs::remove_dir_all(kitchen.path("runs")).unwrap();
    assert!(kitchen.run(1, "bundle verify")[0].contains("missing     runs/predictor/"));
    kitchen.run(0, "bundle restore");
    kitchen.run(0, "bundle verify");
    kitchen.run(0, "eval runs/predictor");
}
