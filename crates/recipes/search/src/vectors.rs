//! Wider vector instructions than a portable build may assume.

/// Runs `work`, which must be inlined, compiled for the widest vectors that this processor has. The compiler keeps
/// the order of float operations, so every width gives the same bits.
#[cfg_attr(target_arch = "x86_64", expect(unsafe_code))]
#[inline(always)]
pub fn widest<T>(work: impl FnOnce() -> T) -> T {
    #[cfg(target_arch = "x86_64")]
    {
        #[target_feature(enable = "avx512f")]
        fn avx512<T>(work: impl FnOnce() -> T) -> T {
            work()
        }
        #[target_feature(enable = "avx2")]
        fn avx2<T>(work: impl FnOnce() -> T) -> T {
            work()
        }
        // SAFETY: each is called only where its instructions were just detected.
        if is_x86_feature_detected!("avx512f") {
            return unsafe { avx512(work) };
        } else if is_x86_feature_detected!("avx2") {
            return unsafe { avx2(work) };
        }
    }
    work()
}
