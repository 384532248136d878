//! The crate links only into compiled programs, so this takes the one module that it tests.

#[allow(dead_code)]
#[path = "../src/shape.rs"]
mod shape;

use ferrotran_abi::launch::GRID_BLOCK_THREADS;
use shape::{Shape, covering, striding};

#[test]
fn launches_are_legal_and_cover_every_point() {
    let sizes = [1, 2, 3, 31, 32, 33, 100, 257, 1000, 70_000, 20_000_000];
    for extents in sizes
        .iter()
        .flat_map(|&x| sizes.iter().flat_map(move |&y| [1, 5, 100_000].map(|z| [x, y, z])))
    {
        let mut points = 0;
        for Shape { threads, blocks, first } in covering(extents) {
            let (size, first) = (threads.iter().product::<u32>(), [0, first[0], first[1]]);
            assert!(
                size % 32 == 0 && size <= GRID_BLOCK_THREADS && threads[2] <= 64,
                "{extents:?}"
            );
            assert!(blocks[1].max(blocks[2]) <= 65535, "{extents:?}");
            let reach = |it: usize| {
                (u64::from(threads[it]) * u64::from(blocks[it]))
                    .min(extents[it] - u64::from(first[it]))
            };
            points += (0..3).map(|axis| u128::from(reach(axis))).product::<u128>();
        }
        assert_eq!(points, extents.map(u128::from).iter().product::<u128>(), "{extents:?}");
        let Shape { threads, blocks, .. } = striding(extents, 100);
        assert!(blocks.iter().product::<u32>() <= 100, "{extents:?}");
        assert_eq!(threads.iter().product::<u32>(), GRID_BLOCK_THREADS, "{extents:?}");
    }
}
