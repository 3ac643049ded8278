//! A recipe site on loopback, and a kitchen whose corpus links to it.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;

use serde_json::{Value, json};

use crate::Kitchen;

pub const DATASET: &str = "datasets/acme/recipes";
pub const RELEASE: &str = "release releases/v1.toml";

const FOODS: [&str; 9] = ["egg", "flour", "milk", "butter", "sugar", "rice", "onion", "garlic", "tomato"];

/// Serves `/N` as the page of "Dish N", and a 404 for `/gone/N`, until the tests end.
pub fn start() -> String {
    let socket = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", socket.local_addr().unwrap());
    std::thread::spawn(move || {
        for mut stream in socket.incoming().flatten() {
            let head: Vec<_> =
                BufReader::new(&stream).lines().map_while(Result::ok).take_while(|it| !it.is_empty()).collect();
            let Some(path) = head.first().and_then(|line| line.split(' ').nth(1)) else { continue };
            let status = if path.starts_with("/gone") { 404 } else { 200 };
            let _ = write!(stream, "HTTP/1.1 {status} .\r\nconnection: close\r\n\r\n<h1>Dish {}</h1>", &path[1..]);
        }
    });
    url
}

impl Kitchen {
    /// With a corpus of `count` recipes, each changed by `edit`, and a manifest for the index in `out`.
    pub fn with_dishes(count: usize, edit: impl Fn(usize, &mut Value)) -> Self {
        let dish = |number: usize| {
            let foods = FOODS.iter().enumerate().filter(|(bit, _)| (number % 511 + 1) >> bit & 1 == 1);
            let mut dish = json!({
                "title": format!("Dish {number}"),
                "ingredients": foods.map(|(_, food)| format!("{} g {food}", number + 1)).collect::<Vec<_>>(),
                "instructions": ["Private steps."], "description": "Private prose.", "image": "Private.jpg",
                "total_minutes": number.is_multiple_of(3).then_some(number % 90 + 1),
                "source": "Acme", "license": "CC0-1.0",
            });
            edit(number, &mut dish);
            format!("{dish}\n")
        };
        let kitchen = Self::new();
        kitchen.write("dishes.jsonl", (0..count).map(dish).collect::<String>());
        kitchen.json("corpus build dishes.jsonl --out corpus");
        let repo = |id, part| {
            format!("[[repos]]\nid = '{id}'\nfolder = 'out/{part}'\npolicy = '{part}'\nvisibility = 'public'\n")
        };
        let repos = repo(DATASET, "dataset") + &repo("spaces/acme/demo", "space");
        kitchen.write("releases/v1.toml", format!("tag = 'v1'\nlicense = 'cc-by-nc-4.0'\n{repos}"));
        kitchen
    }

    /// Builds `out` afresh.
    pub fn build_index(&self) -> Value {
        let _ = std::fs::remove_dir_all(self.path("out"));
        self.json("index build --corpus corpus --out out")
    }
}
