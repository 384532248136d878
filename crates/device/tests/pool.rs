//! The crate links only into compiled programs, so this takes the modules that it tests.

#[path = "../src/pool.rs"]
mod pool;

type DeviceAddress = u64;

use pool::{Block, Pool};

#[test]
fn a_block_is_reused_only_when_idle_and_of_about_the_size() {
    let mut pool = Pool::default();
    let small = Block { size: 4096, address: 0x1000 };
    pool.note_in_use(small, 7);
    assert_eq!((pool.take(4096), pool.used_bytes()), (None, 4096));
    assert!(pool.is_in_use(0x1fff) && !pool.is_in_use(0x2000));
    assert_eq!([pool.end_use(0x1000), pool.end_use(0x1000)], [Some((small, 7)), None]);
    pool.give_back(small);
    pool.give_back(Block { size: 8192, address: 0x9000 });
    assert_eq!([pool.take(256), pool.take(4352)], [None, None]);
    assert_eq!([pool.take(3840), pool.take(3840)], [Some(small), None]);
    pool.give_back(small);
    assert_eq!([pool.excess(4096), pool.excess(4096)], [Some(0x9000), None]);
    assert_eq!(pool.idle_bytes(), 4096);
}
