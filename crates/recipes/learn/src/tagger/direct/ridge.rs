//! Ridge regression from sparse features to every tag, by conjugate gradients, in time linear in the recipes.

use docket_base::progress::ProgressBar;
use docket_search::widest;
use rayon::prelude::*;

use crate::matrix::{Matrix, add_scaled};
use crate::text::Sparse;

/// Tags are solved this many at a time: enough to fill the vector registers, and few enough for a core's cache.
pub const LANES: usize = 64;
type Lanes = [f32; LANES];

/// For the inner loops, whose speed would otherwise depend on whether their loads happen to cross cache lines.
#[derive(Clone, Copy)]
#[repr(align(64))]
struct AlignedLanes(Lanes);

const MOST_ITERATIONS: usize = 100;
/// Of the squared residual, as a share of the first.
const TOLERANCE: f32 = 1e-3;

/// A recipe's features, and its tags' ids.
pub type Labelled = (Sparse, Vec<usize>);

/// A row for each feature and a column for each tag, predicting how far a tag departs from its share.
pub fn solve(recipes: &[&Labelled], width: usize, shares: &[f32], penalty: f32, bar: &ProgressBar) -> Matrix {
    let solve_block = |(block, shares): (usize, &[f32])| {
        let target = |tags: &[usize]| -> Lanes {
            std::array::from_fn(|lane| {
                shares.get(lane).map_or(0.0, |share| f32::from(tags.contains(&(block * LANES + lane))) - share)
            })
        };
        let weights = solve_lanes(recipes, recipes.iter().map(|(_, tags)| target(tags)).collect(), width, penalty);
        bar.inc(1);
        weights
    };
    let blocks: Vec<_> = shares.par_chunks(LANES).enumerate().map(solve_block).collect();
    Matrix::from_fn(width, shares.len(), |feature, tag| blocks[tag / LANES][feature].0[tag % LANES])
}

/// Solves `(X·Xᵀ + penalty)·a = targets`, and gives `Xᵀ·a`.
fn solve_lanes(recipes: &[&Labelled], targets: Vec<Lanes>, width: usize, penalty: f32) -> Vec<AlignedLanes> {
    let mut by_feature = vec![AlignedLanes([0.0; LANES]); width];
    let mut solution = vec![[0.0; LANES]; recipes.len()];
    let mut direction = targets.clone();
    let mut residual = targets;
    let first = dots(&residual, &residual);
    let mut size = first;
    for _ in 0..MOST_ITERATIONS {
        if size.iter().zip(first).all(|(size, first)| *size <= TOLERANCE * first) {
            break;
        }
        let image = widest(
            #[inline(always)]
            || {
                spread(recipes, &direction, &mut by_feature);
                gather(recipes, &by_feature)
            },
        );
        let image = plus(&image, [penalty; LANES], &direction);
        let step = ratios(size, dots(&direction, &image));
        solution = plus(&solution, step, &direction);
        residual = plus(&residual, step.map(|step| -step), &image);
        let before = std::mem::replace(&mut size, dots(&residual, &residual));
        direction = plus(&residual, ratios(size, before), &direction);
    }
    spread(recipes, &solution, &mut by_feature);
    by_feature
}

/// `Xᵀ · by_recipe`.
#[inline(always)]
fn spread(recipes: &[&Labelled], by_recipe: &[Lanes], by_feature: &mut [AlignedLanes]) {
    by_feature.fill(AlignedLanes([0.0; LANES]));
    for ((features, _), &lanes) in recipes.iter().zip(by_recipe) {
        for &(feature, value) in features {
            add_scaled(&mut by_feature[feature as usize].0, value, &lanes);
        }
    }
}

/// `X · by_feature`.
#[inline(always)]
fn gather(recipes: &[&Labelled], by_feature: &[AlignedLanes]) -> Vec<Lanes> {
    let mut by_recipe = Vec::with_capacity(recipes.len());
    for (features, _) in recipes {
        let mut sum = AlignedLanes([0.0; LANES]);
        for &(feature, value) in features {
            let weights = by_feature[feature as usize].0;
            sum.0 = std::array::from_fn(|lane| sum.0[lane] + value * weights[lane]);
        }
        by_recipe.push(sum.0);
    }
    by_recipe
}

fn dots(one: &[Lanes], other: &[Lanes]) -> Lanes {
    one.iter()
        .zip(other)
        .fold([0.0; LANES], |sum, (one, other)| std::array::from_fn(|lane| sum[lane] + one[lane] * other[lane]))
}

/// Zero for a lane that is already solved.
fn ratios(above: Lanes, below: Lanes) -> Lanes {
    std::array::from_fn(|lane| if below[lane] > 1e-20 { above[lane] / below[lane] } else { 0.0 })
}

fn plus(one: &[Lanes], scales: Lanes, other: &[Lanes]) -> Vec<Lanes> {
    one.iter()
        .zip(other)
        .map(|(one, other)| std::array::from_fn(|lane| one[lane] + scales[lane] * other[lane]))
        .collect()
}

#[test]
fn the_weights_are_those_of_the_normal_equations() {
    use rand::prelude::*;
    let mut rng = crate::random::stream(1, [0; 3]);
    let shares = [0.3; 70];
    let mut recipe = |_| {
        let features: Sparse = (0..6).map(|feature| (feature, rng.random_range(-1.0..1.0))).collect();
        (features, Vec::from_iter((0..70).filter(|_| rng.random_bool(0.3))))
    };
    let recipes: Vec<Labelled> = (0..25).map(&mut recipe).collect();
    let ours = solve(&Vec::from_iter(&recipes), 6, &shares, 0.7, &ProgressBar::hidden());
    let inputs = Matrix::from_fn(25, 6, |row, feature| recipes[row].0[feature].1);
    let moment = |feature: usize, tag| {
        recipes.iter().map(move |(row, tags): &Labelled| row[feature].1 * (f32::from(tags.contains(&tag)) - 0.3))
    };
    let exact = inputs
        .gram()
        .plus_diagonal(0.7)
        .solve(&Matrix::from_fn(6, 70, |feature, tag| moment(feature, tag).sum()))
        .unwrap();
    assert_eq!(ours.values.len(), exact.values.len());
    assert!(ours.values.iter().zip(&exact.values).all(|(ours, exact)| (ours - exact).abs() < 0.02));
    assert!(exact.values.iter().any(|exact| exact.abs() > 0.2));
}
