//! Splits that keep a recipe and its near-duplicates on one side.
//!
//! Two recipes are kin if their sets are equal, or become equal when at most one ingredient is left out of each and
//! either [`SHARED`] ingredients remain or the titles are the same. A family is all who are linked by kinship.

use docket_receipt::Sha256;
use docket_search::{Ingredient, Sets};
use rayon::prelude::*;

use crate::Vocabulary;

const SHARED: usize = 7;

/// A family with more than this share of the corpus would swamp a held-out split, so it trains.
const LARGE_FAMILY_SHARE: f64 = 0.005;
const SMALL_FAMILY: usize = 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Split {
    Train,
    Validation,
    Test,
}

impl Split {
    pub const ALL: [Self; 3] = [Self::Train, Self::Validation, Self::Test];

    /// Eight tenths train.
    pub fn of_bucket(bucket: u8) -> Self {
        match bucket {
            8 => Self::Validation,
            9 => Self::Test,
            _ => Self::Train,
        }
    }

    pub fn name(self) -> &'static str {
        ["train", "validation", "test"][self as usize]
    }
}

/// The same on every machine.
pub(crate) fn stable_hash(bytes: impl AsRef<[u8]>) -> u128 {
    bytemuck::cast::<_, [[u8; 16]; 2]>(Sha256::of(bytes).0).map(u128::from_le_bytes)[0]
}

/// Each row's split. `titles` holds a hash of each row's title, or zero.
pub(crate) fn assign(sets: &Sets, titles: &[u64], vocabulary: &Vocabulary) -> Vec<Split> {
    // A set's hash is the sum of its names', so leaving one out is a subtraction.
    let codes: Vec<u64> = vocabulary.names().iter().map(|name| stable_hash(name) as u64).collect();
    let code = |ingredient: &Ingredient| codes[usize::from(*ingredient)];
    let hashes: Vec<u64> = sets.iter().map(|set| set.iter().map(code).fold(0, u64::wrapping_add)).collect();
    let mut families = Families((0..sets.len() as u32).collect());
    (1..sets.len()).filter(|&row| hashes[row] == hashes[row - 1]).for_each(|row| families.join(row - 1, row));

    let counts = sets.rows_by_length();
    let start = |length: usize| counts.iter().take(length).sum::<u32>() as usize;
    for remaining in 1..counts.len() {
        let mut keys = Vec::new();
        for row in (start(remaining)..start(remaining + 2)).filter(|&row| remaining >= SHARED || titles[row] != 0) {
            let set = sets.get(row);
            let key = hashes[row].wrapping_add(if remaining < SHARED { titles[row] } else { 0 });
            if set.len() == remaining {
                keys.push((key, row));
            } else {
                keys.extend(set.iter().map(|left_out| (key.wrapping_sub(code(left_out)), row)));
            }
        }
        keys.par_sort_unstable();
        keys.windows(2).filter(|pair| pair[0].0 == pair[1].0).for_each(|pair| families.join(pair[0].1, pair[1].1));
    }

    let founders: Vec<usize> = (0..sets.len()).map(|row| families.founder(row)).collect();
    let mut sizes = vec![0; sets.len()];
    founders.iter().for_each(|&founder| sizes[founder] += 1);
    let largest = SMALL_FAMILY.max((sets.len() as f64 * LARGE_FAMILY_SHARE) as usize);
    let split = |founder: usize| {
        if sizes[founder] > largest { Split::Train } else { Split::of_bucket((hashes[founder] % 10) as u8) }
    };
    founders.into_iter().map(split).collect()
}

/// Union-find, in which a family is known by its first row.
struct Families(Vec<u32>);

impl Families {
    fn founder(&mut self, mut row: usize) -> usize {
        while self.0[row] as usize != row {
            self.0[row] = self.0[self.0[row] as usize];
            row = self.0[row] as usize;
        }
        row
    }

    fn join(&mut self, one: usize, other: usize) {
        let one = self.founder(one);
        let other = self.founder(other);
        self.0[one.max(other)] = one.min(other) as u32;
    }
}

#[test]
fn kin_share_a_split() {
    use rand::prelude::*;
    let mut rng = StdRng::seed_from_u64(3);
    let all: Vec<Ingredient> = (0..60).collect();
    let mut rows = Vec::new();
    for _ in 0..300 {
        let length = rng.random_range(3..12);
        let title = rng.random_range(0..50);
        let base: Vec<_> = all.sample(&mut rng, length).copied().collect();
        for _ in 0..3 {
            let mut set: Vec<_> = base.iter().copied().filter(|_| rng.random_bool(0.9)).collect();
            set.extend(all.choose(&mut rng));
            set.sort_unstable();
            set.dedup();
            rows.push((set.len(), set, if rng.random() { title } else { 0u64 }));
        }
    }
    rows.sort();
    let vocabulary = Vocabulary::new(all.iter().map(u16::to_string).collect(), "test").unwrap();
    let titles: Vec<u64> = rows.iter().map(|row| row.2).collect();
    let splits = assign(&Sets::collect(rows.iter().map(|row| &row.1[..])), &titles, &vocabulary);
    let mut kin = 0;
    for (a, (_, one, title)) in rows.iter().enumerate() {
        for (b, (_, other, other_title)) in rows.iter().enumerate().take(a) {
            let shared = one.iter().filter(|id| other.contains(id)).count();
            let near = shared > 0 && one.len().max(other.len()) <= shared + 1;
            if one == other || (near && (shared >= SHARED || (*title != 0 && title == other_title))) {
                assert_eq!(splits[a], splits[b], "{one:?} and {other:?}");
                kin += 1;
            }
        }
    }
    assert!(kin > 50 && Split::ALL.iter().all(|split| splits.contains(split)), "{kin} pairs");
}
