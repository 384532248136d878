//! Barriers, shuffles and votes among the threads of a block that a host thread runs.

use ferrotran_abi::cuda::{Meeting, Threads};
use ferrotran_abi::launch::WARP;

const LANES: usize = WARP as usize;

#[unsafe(no_mangle)]
extern "C" fn ferrotran_cuda_next_step(threads: &mut Threads, count: i32) -> i32 {
    let count = count as usize;
    let waiting = &threads.waiting[..count];
    // As unsigned numbers, those that have finished come last.
    let first = waiting.iter().map(|&step| step as u32).min().unwrap_or(u32::MAX) as i32;
    if first == Threads::FINISHED {
        return first;
    }
    if waiting.iter().any(|&step| is_of_warp(step)) {
        return meet_in_warps(threads, count);
    }
    // The threads may be at different barriers, as in two branches. Those that go on later have
    // been released with the others.
    if waiting.iter().all(|&step| step < RELEASED) {
        release_block(threads, count);
    }
    run_released(threads, count)
}

/// Added to the step of a thread whose barrier is complete.
const RELEASED: i32 = 1 << 30;

fn is_of_warp(step: i32) -> bool {
    step != Threads::FINISHED && Threads::meeting_before(step) != Meeting::Block
}

fn release_block(threads: &mut Threads, count: usize) {
    let Threads { waiting, operands: [_, words, ..], results, .. } = threads;
    let is_vote = |&(&step, &word): &(&i32, &i32)| step != Threads::FINISHED && word != 0;
    let votes = waiting[..count].iter().zip(&words[..count]).filter(is_vote).count();
    results[..count].fill(votes as i32);
    waiting[..count].iter_mut().for_each(|step| *step |= RELEASED);
}

fn run_released(threads: &mut Threads, count: usize) -> i32 {
    let chosen = threads.waiting[..count].iter().copied().max().unwrap_or(Threads::FINISHED);
    let step = chosen & !RELEASED;
    for (running, &waiting) in threads.running.iter_mut().zip(&threads.waiting[..count]) {
        *running = if waiting == chosen { step } else { Threads::FINISHED };
    }
    step
}

fn meet_in_warps(threads: &mut Threads, count: usize) -> i32 {
    let waiting = &threads.waiting[..count];
    if waiting.iter().any(|&step| step >= RELEASED) {
        return run_released(threads, count);
    }
    let mut steps: Vec<i32> = waiting.iter().copied().filter(|&step| is_of_warp(step)).collect();
    steps.dedup();
    steps.sort_unstable();
    steps.dedup();
    // Where a mask names lanes that never come, the others go on alone, as on older GPUs.
    let ready = steps.iter().copied().find(|&step| choose_lanes(threads, count, step, true));
    let step = ready.unwrap_or_else(|| {
        choose_lanes(threads, count, steps[0], false);
        steps[0]
    });
    for first in (0..count).step_by(LANES) {
        let present = lanes_where(&threads.running[first..count], |running| running == step);
        for lane in (0..LANES).filter(|lane| present >> lane & 1 == 1) {
            threads.results[first + lane] = outcome(threads, step, first, lane, present);
        }
    }
    step
}

/// The mask of the warp that starts a slice.
fn lanes_where(values: &[i32], test: impl Fn(i32) -> bool) -> u32 {
    let lanes = values.iter().take(LANES).zip(0..);
    lanes.fold(0, |mask, (&value, lane)| mask | u32::from(test(value)) << lane)
}

/// Lets those go on that wait before `step`. Says whether there are any.
fn choose_lanes(threads: &mut Threads, count: usize, step: i32, needs_all: bool) -> bool {
    let Threads { waiting, running, operands: [masks, ..], .. } = threads;
    let waits_for_mask = needs_all && Threads::meeting_before(step) != Meeting::Active;
    for first in (0..count).step_by(LANES) {
        let is_elsewhere = |own: i32| own != step && own != Threads::FINISHED;
        let missing = lanes_where(&waiting[first..count], is_elsewhere);
        for thread in first..count.min(first + LANES) {
            let is_held = waits_for_mask && masks[thread] as u32 & missing != 0;
            let goes_on = waiting[thread] == step && !is_held;
            running[thread] = if goes_on { step } else { Threads::FINISHED };
        }
    }
    running[..count].contains(&step)
}

/// What one lane gets, of the warp that starts with the thread `first`.
fn outcome(threads: &Threads, step: i32, first: usize, lane: usize, present: u32) -> i32 {
    let [mask, word, operand, width] = threads.operands.each_ref().map(|all| all[first + lane]);
    let words = &threads.operands[1][first..];
    let among = present & mask as u32;
    let own = lane as i32;
    let operand = operand & (WARP as i32 - 1);
    let width = width.clamp(1, WARP as i32);
    let start = own & !(width - 1);
    let source = match Threads::meeting_before(step) {
        Meeting::Block | Meeting::Warp => return 0,
        Meeting::Active => return present as i32,
        Meeting::Ballot => return (lanes_where(words, |other| other != 0) & among) as i32,
        Meeting::Match => return (lanes_where(words, |other| other == word) & among) as i32,
        Meeting::Shuffle => start + (operand & (width - 1)),
        Meeting::ShuffleUp if own - operand < start => own,
        Meeting::ShuffleUp => own - operand,
        Meeting::ShuffleDown => own + operand,
        Meeting::ShuffleXor => own ^ operand,
    };
    let is_valid = source < (start + width).min(WARP as i32) && present >> source & 1 == 1;
    if is_valid { words[source as usize] } else { word }
}
