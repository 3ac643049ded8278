//! Seeded random numbers.

/// For a declaration that states none.
pub const DEFAULT_SEED: u32 = 42;

/// Not `StdRng`, whose algorithm may change: a seed must keep giving the same weights.
pub type Random = rand::rngs::Xoshiro256PlusPlus;

/// A generator of its own for each place in a run, such as an epoch, a step and a share of its batch.
pub fn stream(seed: u32, place: [usize; 3]) -> Random {
    rand::SeedableRng::from_seed(docket_receipt::Sha256::of_json(&(seed, place)).0)
}
