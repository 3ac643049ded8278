//! How often ingredients meet in the training records, and the graph of the pairs that matter.

use docket_search::Ingredient;

use crate::matrix::Matrix;

const LEAST_COUNT: f32 = 2.0;
const LEAST_NPMI: f32 = -0.15;

pub struct Graph {
    /// `XᵀX` for the records `X`: each pair's count, and each ingredient's on the diagonal.
    pub counts: Matrix,
    pub records: usize,
}

impl Graph {
    pub fn count(records: &[&[Ingredient]], size: usize) -> Self {
        let mut counts = vec![0u32; size * size];
        for record in records {
            for &one in *record {
                for &other in record.iter() {
                    counts[usize::from(one) * size + usize::from(other)] += 1;
                }
            }
        }
        Self {
            counts: Matrix::from_fn(size, size, |one, other| counts[one * size + other] as f32),
            records: records.len(),
        }
    }

    pub fn size(&self) -> usize {
        self.counts.rows
    }

    pub fn frequency(&self) -> Vec<f32> {
        (0..self.size()).map(|id| self.counts[[id, id]]).collect()
    }

    /// From -1 for never together to 1 for never apart. Nothing if either is in no record.
    pub fn npmi(&self, one: usize, other: usize) -> Option<f32> {
        let [both, one, other] =
            [[one, other], [one, one], [other, other]].map(|pair| f64::from(self.counts[pair]) / self.records as f64);
        (one * other > 0.0).then(|| match both {
            0.0 => -1.0,
            1.0 => 1.0,
            _ => ((both / (one * other)).ln() / -both.ln()) as f32,
        })
    }

    /// The pair's NPMI, if it is an edge.
    pub fn edge(&self, one: usize, other: usize) -> Option<f32> {
        if one == other || self.counts[[one, other]] < LEAST_COUNT {
            return None;
        }
        self.npmi(one, other).filter(|&npmi| npmi >= LEAST_NPMI)
    }

    /// Each edge once, lower id first, with its NPMI.
    pub fn edges(&self) -> impl Iterator<Item = (usize, usize, f32)> {
        let from =
            move |one| (one + 1..self.size()).filter_map(move |other| Some((one, other, self.edge(one, other)?)));
        (0..self.size()).flat_map(from)
    }

    pub fn edge_counts(&self) -> Matrix {
        self.on_edges(|one, other, _| self.counts[[one, other]])
    }

    /// NPMI, moved to be positive.
    pub fn weights(&self) -> Matrix {
        let least = self.edges().map(|(.., npmi)| npmi).fold(1.0, f32::min);
        self.on_edges(|_, _, npmi| npmi - least + 0.001)
    }

    /// `D^-½ (w + I) D^-½`.
    pub fn smoothing(&self) -> Matrix {
        let weights = self.weights().plus_diagonal(1.0);
        let degrees = weights.row_sums();
        Matrix::from_fn(self.size(), self.size(), |one, other| {
            weights[[one, other]] / (degrees[one] * degrees[other]).sqrt()
        })
    }

    fn on_edges(&self, value: impl Fn(usize, usize, f32) -> f32) -> Matrix {
        let mut matrix = Matrix::zeros(self.size(), self.size());
        for (one, other, npmi) in self.edges() {
            matrix[[one, other]] = value(one, other, npmi);
            matrix[[other, one]] = matrix[[one, other]];
        }
        matrix
    }
}

#[test]
fn rare_and_repelling_pairs_are_no_edges() {
    let records = [vec![&[0, 1][..]; 2], vec![&[0, 2]], vec![&[3, 4]; 2], vec![&[3]; 10], vec![&[4]; 10]].concat();
    let graph = Graph::count(&records, 6);
    let edges: Vec<_> = graph.edges().collect();
    assert!(matches!(edges[..], [(0, 1, npmi)] if (npmi - (25f32 / 3.0).ln() / 12.5f32.ln()).abs() < 1e-6));
    assert!(graph.npmi(0, 2).unwrap() > 0.0 && graph.npmi(3, 4).unwrap() < LEAST_NPMI);
    assert_eq!([graph.npmi(1, 2), graph.npmi(0, 5)], [Some(-1.0), None]);
}
