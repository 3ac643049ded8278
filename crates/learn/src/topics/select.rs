//! Picks the greatest of many values without sorting them all.

/// The `count` greatest values above zero, each after its place. Of equals, the earlier comes first.
pub fn greatest(values: impl IntoIterator<Item = f32>, count: usize) -> Vec<(usize, f32)> {
    let (mut best, mut least) = (Vec::<(usize, f32)>::with_capacity(count + 1), 0.0);
    for (place, value) in values.into_iter().enumerate() {
        if value > least {
            best.insert(best.partition_point(|&(_, kept)| kept >= value), (place, value));
            best.truncate(count);
            least = best.last().filter(|_| best.len() == count).map_or(0.0, |&(_, last)| last);
        }
    }
    best
}
