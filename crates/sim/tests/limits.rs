//! An H100's limits, for all the threads that it holds at once.

use ferrotran_sim::{CAPACITY, Error, Grid, Memory, Module};

const RESIDENT_THREADS: u64 = 132 * 2048;

/// Gives the kernel's result: the first of 8 zeroed bytes, whose address is in `%result`.
fn run(memory: &mut Memory, functions: &str, body: &str, grid: Grid) -> Result<u64, Error> {
    let text = format!(
        ".version 7.3\n.target sm_70\n.address_size 64\n{functions}
        .entry test(.param .u64 result) {{
            .reg .b64 %result, %r; .reg .pred %p;
            ld.param.u64 %result, [result];
            {body}
        }}"
    );
    let module = Module::load(&text, memory)?;
    let result = memory.allocate(8, "result")?;
    memory.bytes(result, 8)?.fill(0);
    module.launch("test", grid, &result.to_le_bytes(), memory)?;
    Ok(u64::from_le_bytes(memory.bytes(result, 8)?.try_into().unwrap()))
}

const HEAP: &str = ".extern .func (.param .b64 block) malloc(.param .b64 size);
    .extern .func free(.param .b64 block);";

fn malloc(bytes: u64) -> String {
    format!(
        ".param .b64 size; .param .b64 block;
        st.param.b64 [size], {bytes}; call (block), malloc, (size); ld.param.b64 %r, [block];"
    )
}

/// How many threads got no memory, when each frees its block at once.
fn refusals(memory: &mut Memory, bytes: u64, grid: Grid) -> u64 {
    let count = "setp.eq.u64 %p, %r, 0; @%p red.add.u64 [%result], 1; call free, (block);";
    run(memory, HEAP, &(malloc(bytes) + count), grid).unwrap()
}

#[test]
fn the_heap_must_serve_all_resident_threads_at_once() {
    assert_eq!(refusals(&mut Memory::default(), 8192, Grid::linear(4, 256)), 0);
    assert_eq!(refusals(&mut Memory::default(), 8192, Grid::linear(5, 256)), 256);
    // The device holds 132 * 32 such blocks, and later ones take their memory.
    assert_eq!(refusals(&mut Memory::default(), 1984, Grid::linear(10_000, 1)), 0);
    assert!(refusals(&mut Memory::default(), 2000, Grid::linear(10_000, 1)) > 0);
}

#[test]
fn the_heap_is_set_before_its_first_use_and_within_the_memory() {
    let mut memory = Memory::default();
    assert_eq!(memory.set_heap_limit(CAPACITY), Err(Error::OutOfMemory));
    memory.set_heap_limit(16 << 20).unwrap();
    assert_eq!(refusals(&mut memory, 8192, Grid::linear(8, 256)), 0);
    assert!(matches!(memory.set_heap_limit(32 << 20), Err(Error::Request(_))));
}

#[test]
fn the_driver_neither_copies_nor_frees_the_heap() {
    let mut memory = Memory::default();
    let body = malloc(64) + "st.u64 [%result], %r;";
    let block = run(&mut memory, HEAP, &body, Grid::linear(1, 1)).unwrap();
    let message = memory.bytes(block, 8).unwrap_err().to_string();
    assert!(message.ends_with("only kernels can reach the heap"), "{message}");
    assert!(memory.free(block).is_err());

    let body = ".param .b64 block; st.param.b64 [block], %result; call free, (block);";
    let message = run(&mut memory, HEAP, body, Grid::linear(1, 1)).unwrap_err().to_string();
    assert!(message.contains("is not a block from the device's heap"), "{message}");
}

#[test]
fn a_frame_is_reserved_for_every_resident_thread() {
    let mut memory = Memory::default();
    let with_frame = |memory: &mut Memory, bytes: u64| {
        let callee = format!(".func deep() {{ .local .b8 frame[{bytes}]; }}");
        run(memory, &callee, "call deep;", Grid::linear(1, 1))
    };
    with_frame(&mut memory, 100_000).unwrap();
    assert!(memory.available() < CAPACITY - 100_000 * RESIDENT_THREADS);
    let message = with_frame(&mut memory, 400_000).unwrap_err().to_string();
    assert!(message.contains("for the 270336 threads that the device holds"), "{message}");
    let message = with_frame(&mut memory, 600_000).unwrap_err().to_string();
    assert!(message.contains("at most 512 KiB"), "{message}");
}

#[test]
fn recursion_has_the_stack_that_its_own_device_was_given() {
    let down = ".func down(.param .b64 levels) {
        .local .b8 frame[56]; .param .b64 next; .reg .b64 %n; .reg .pred %p;
        ld.param.b64 %n, [levels]; sub.u64 %n, %n, 1; setp.ne.u64 %p, %n, 0;
        st.param.b64 [next], %n; @%p call down, (next);
    }";
    let descend = |memory: &mut Memory, levels: u64| {
        let body = format!(".param .b64 n; st.param.b64 [n], {levels}; call down, (n);");
        run(memory, down, &body, Grid::linear(1, 1)).map_err(|error| error.to_string())
    };
    let [mut raised, mut plain] = [0, 1].map(Memory::of_device);
    assert_eq!(raised.set_stack_limit(400 << 10), Err(Error::OutOfMemory));
    raised.set_stack_limit(64 << 10).unwrap();
    descend(&mut raised, 1000).unwrap();
    descend(&mut plain, 16).unwrap();
    assert!(descend(&mut plain, 17).unwrap_err().starts_with("stack overflow, beyond 1024 bytes"));
}
