//! The order of blocks and warps: a seed varies it, and the host's threads do not show in it.

use ferrotran_sim::{Grid, Memory, Module, Statistics};

const BLOCKS: u32 = 24;
const THREADS: u32 = 64;

/// Runs a body in which `%thread` counts all threads, and `%own` is the address of that word, with
/// one more before the first. The threads first idle, so that the launch is worth sharing out.
fn run(
    body: &str,
    seed: Option<u64>,
    host_threads: usize,
) -> Result<(Vec<u8>, Statistics), String> {
    let text = format!(
        ".version 7.3\n.target sm_70\n.address_size 64
        .entry test(.param .u64 words) {{
            .reg .b64 %words, %own; .reg .b32 %thread, %r; .reg .pred %p;
            ld.param.u64 %words, [words];
            mov.u32 %r, 300;
        idle:
            sub.u32 %r, %r, 1; setp.ne.u32 %p, %r, 0; @%p bra idle;
            mov.u32 %r, %ctaid.x; mov.u32 %thread, %tid.x;
            mad.lo.u32 %thread, %r, {THREADS}, %thread;
            mad.wide.u32 %own, %thread, 4, %words; add.u64 %own, %own, 4;
            {body}
        }}"
    );
    let mut memory = Memory::default();
    memory.seed = seed;
    memory.host_threads = host_threads;
    let module = Module::load(&text, &mut memory).unwrap();
    let size = 4 * (BLOCKS * THREADS + 1) as usize;
    let words = memory.allocate(size as u64, "words").unwrap();
    memory.bytes(words, size).unwrap().fill(0);
    let grid = Grid::linear(BLOCKS, THREADS);
    let launched = module.launch("test", grid, &words.to_le_bytes(), &mut memory);
    let statistics = launched.map_err(|error| error.to_string())?;
    Ok((memory.bytes(words, size).unwrap().to_vec(), statistics))
}

const TAKE_TICKET: &str = "atom.add.u32 %r, [%words], 1; st.u32 [%own], %r;";

#[test]
fn a_seed_varies_the_order_of_blocks_and_of_warps() {
    let tickets = |seed| -> Vec<u32> {
        let (bytes, _) = run(TAKE_TICKET, seed, 1).unwrap();
        bytes[4..].as_chunks().0.iter().copied().map(u32::from_le_bytes).collect()
    };
    let (plain, mut varied) = (tickets(None), tickets(Some(1)));
    assert!(plain.iter().copied().eq(0..BLOCKS * THREADS));
    assert_eq!(varied, tickets(Some(1)));
    assert_ne!(varied, tickets(Some(2)));
    assert!(!varied.iter().step_by(THREADS as usize).is_sorted_by_key(|first| first / THREADS));
    assert!(!varied.chunks(THREADS as usize).all(<[u32]>::is_sorted));
    varied.sort_unstable();
    assert_eq!(varied, plain);
}

/// Gives how many blocks ran side by side.
fn agrees_with_one_thread(body: &str, seed: Option<u64>) -> u64 {
    let essence = |(bytes, statistics): (_, Statistics)| (bytes, statistics.thread_instructions);
    let shared = run(body, seed, 3);
    assert_eq!(shared.clone().map(essence), run(body, seed, 1).map(essence), "{body}");
    shared.map_or(0, |(_, statistics)| statistics.drafted_blocks)
}

#[test]
fn independent_blocks_run_side_by_side() {
    let bodies = [
        // A thread sees its own writes.
        "st.u32 [%own], %thread; ld.u32 %r, [%own]; add.u32 %r, %r, 7; st.u32 [%own], %r;",
        "st.u8 [%own+1], %thread; ld.u16 %r, [%own]; st.u16 [%own+2], %r;",
        "ld.global.nc.u32 %r, [%own]; add.u32 %r, %r, %thread; st.u32 [%own], %r;",
        // The last writer wins.
        "st.u32 [%words], %thread;",
        // What a block reads, only a later one writes.
        "ld.u32 %r, [%own]; add.u32 %r, %r, 1; st.u32 [%own+-4], %r;",
    ];
    for body in bodies {
        assert_eq!(agrees_with_one_thread(body, None), u64::from(BLOCKS) - 1, "{body}");
        agrees_with_one_thread(body, Some(5));
    }
}

#[test]
fn dependent_blocks_give_what_they_give_in_order() {
    let bodies = [
        TAKE_TICKET,
        // A race.
        "ld.u32 %r, [%own+-4]; add.u32 %r, %r, %thread; st.u32 [%own], %r;",
        // One block alone reads what an earlier one wrote.
        "setp.eq.u32 %p, %thread, 1000; @%p ld.u32 %thread, [%words+2000]; st.u32 [%own], %thread;",
        // Each thread waits for the one before, by plain loads.
        "setp.eq.u32 %p, %thread, 0; @%p bra go; and.b32 %r, %thread, 63; setp.ne.u32 %p, %r, 0;
        @%p bra go; spin: ld.u32 %r, [%own+-4]; setp.eq.u32 %p, %r, 0; @%p bra spin;
        go: st.u32 [%own], 1;",
        // Several blocks fail, and the message is of the first.
        "setp.gt.u32 %p, %thread, 700; @%p st.u32 [%own+100000], 0;",
        "ld.global.nc.u32 %r, [%own]; ld.global.nc.u32 %thread, [%words+6000];
        add.u32 %r, %r, %thread; st.u32 [%own], %r;",
        "ld.global.nc.u32 %r, [%words+3000]; st.u32 [%own], %r;",
    ];
    for body in bodies {
        agrees_with_one_thread(body, None);
    }
}
