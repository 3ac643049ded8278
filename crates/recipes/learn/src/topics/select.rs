//! Picks the greatest of many values without sorting them all.

/// The `count` greatest values above zero, each after its place. Of equals, the earlier comes first.
pub fn greatest(values: impl IntoIterator<Item = f32>, count: usize) -> Vec<(usize, f32)> {
    let mut best = Vec::<(usize, f32)>::with_capacity(count + 1);
    let mut least = 0.0;
    for (place, value) in values.into_iter().enumerate() {
        if value > least {
            best.insert(best.partition_point(|&(_, kept)| kept >= value), (place, value));
            best.truncate(count);
            if best.len() == count
                && let Some(&(_, last)) = best.last()
            {
                least = last;
            }
        }
    }
    best
}
