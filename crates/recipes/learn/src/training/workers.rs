//! Splitting a batch among the CPU's cores. burn-flex runs most operations on one core, so each takes a share.

use burn::prelude::*;
use docket_base::{Error, Result};
use rayon::{ThreadPool, ThreadPoolBuilder};

use super::optimise::Gradients;

/// A pool of one thread for each share, so that its matrix products stay on its own core. None on a GPU.
pub struct WorkerPool(Vec<ThreadPool>);

impl WorkerPool {
    pub fn new(device: &Device, most: usize) -> Result<Self> {
        let size = if *device == Device::flex() { rayon::current_num_threads().min(most) } else { 0 };
        let pools: Result<_, _> = (0..size).map(|_| ThreadPoolBuilder::new().num_threads(1).build()).collect();
        pools
            .map(Self)
            .map_err(|cause| Error::unfinished(format!("cannot start a thread: {cause}"), "lower RAYON_NUM_THREADS"))
    }

    /// The gradients of the mean loss over `batch`. `loss` is given a share and its number, and returns their sum.
    pub fn gradients<M: Module, T: Sync>(
        &self,
        module: &M,
        batch: &[T],
        loss: impl Fn(&M, &[T], usize) -> Tensor<1> + Sync,
    ) -> Gradients {
        let of_share =
            |module: &M, share, number| Gradients::of(module, loss(module, share, number) / batch.len() as f32);
        if self.0.is_empty() {
            return of_share(module, batch, 0);
        }
        let shares = batch.chunks(batch.len().div_ceil(self.0.len()));
        std::thread::scope(|scope| {
            let start = |(number, (share, pool)): (usize, (_, _))| {
                // A copy with leaves of its own, so that the shares' graphs do not meet.
                let copy = module.valid().train();
                let of_share = &of_share;
                scope.spawn(move || ThreadPool::install(pool, move || of_share(&copy, share, number)))
            };
            let running: Vec<_> = shares.zip(&self.0).enumerate().map(start).collect();
            let finished = running.into_iter().map(|thread| thread.join().expect("a share does not panic"));
            finished.reduce(Gradients::plus).expect("a batch is never empty")
        })
    }
}
