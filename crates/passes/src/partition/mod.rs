//! Cuts a huge function into pieces, each a function of its own that the original calls.
//!
//! Many of LLVM's passes cost the square of the size of a block, a loop or a function, and
//! generated code has thousands of lines in each. With pieces of bounded size, the cost follows the
//! size of the source. A call is cheap beside the work of a piece, and only a huge loop is ever cut.

mod crossing;
mod extract;
mod layout;
mod switches;
mod unread;
mod variables;

use crate::Context;
use crate::clean::remove_dead_ops;
use ferrotran_ir::{Block, Build, Builder, Function, Low, Module, OpData, OpKind, Symbol, Value};
use layout::Layout;
use rustc_hash::FxHashMap;
use variables::{Borrowed, Variables};

// Sizes are sums of `weight`. A line of arithmetic weighs about ten.
const LARGEST_WHOLE_FUNCTION: usize = 6_000;
/// Cutting a loop stops it from being vectorised, so more is spent on one.
const LARGEST_WHOLE_LOOP: usize = 12_000;
/// A piece ends at the first chance after this.
const PIECE: usize = 500;
/// Anything smaller is not worth a call.
const SMALLEST_PIECE: usize = 40;
/// Pieces end between blocks, so longer blocks are divided first.
const LONGEST_BLOCK: usize = 100;
/// A call of `malloc` or `free` takes about as long as this much unoptimised code.
const HEAP_CALL: usize = 40;

/// Blocks that are entered only through the first.
struct Piece {
    /// Each comes after those that dominate it.
    blocks: Vec<Block>,
    exits: Vec<Exit>,
}

/// All the branches from a piece to one block outside pass through these two blocks.
struct Exit {
    /// In the piece. It only jumps to `resume`, with no arguments.
    leave: Block,
    resume: Block,
}

/// The number of the piece that has each block. Other blocks stay in the original function.
type Owners = FxHashMap<Block, usize>;

pub fn run(module: &mut Module, context: &mut Context) {
    let huge = module.functions.iter().filter(|(_, function)| is_huge(function));
    let huge: Vec<Symbol> = huge.map(|(symbol, _)| symbol.clone()).collect();
    if huge.is_empty() || context.level() == 0 {
        return;
    }
    let borrowed = Borrowed::of(module);
    for symbol in huge {
        let mut b = Builder::new(std::mem::take(&mut module.functions[&symbol]));
        b.location.mark_in_hand();
        partition(&mut b, module, &symbol, &borrowed);
        module.functions[&symbol] = b.function;
    }
}

fn is_huge(function: &Function) -> bool {
    let weights = function.walk(function.body).into_iter().map(|op| weight(&function[op]));
    let total: usize = weights.sum();
    if total <= LARGEST_WHOLE_FUNCTION {
        return false;
    }
    // The long procedures that people write are mostly loops. They cost LLVM less than as much
    // straight code and have more to lose, so only a quarter of that weight counts.
    total - Layout::new(function).weight_in_loops() * 3 / 4 > LARGEST_WHOLE_FUNCTION
}

/// Addresses and conversions mostly vanish into the instructions that use them.
fn weight(op: &OpData) -> usize {
    match &op.kind {
        OpKind::Low(Low::Offset | Low::Index(_) | Low::Convert | Low::Alloca(_)) => 0,
        OpKind::Low(Low::Switch(cases)) => cases.len() + 1,
        _ => 1,
    }
}

fn partition(b: &mut Builder, module: &mut Module, symbol: &Symbol, borrowed: &Borrowed) {
    unread::remove_stores(&mut b.function);
    let end = gather_returns(b);
    divide_blocks(b);
    switches::divide(b, &Layout::new(&b.function));
    let pieces = Layout::new(&b.function).pieces(end);
    let pieces: Vec<Piece> = pieces.into_iter().map(|blocks| with_exits(b, blocks)).collect();
    let mut owners = Owners::default();
    for (number, piece) in pieces.iter().enumerate() {
        owners.extend(piece.blocks.iter().map(|&block| (block, number)));
    }
    crossing::pass_through_memory(b, &owners);
    let mut variables = Variables::new(&b.function, &owners, borrowed);
    variables.gather(&mut b.function);
    for (number, piece) in pieces.iter().enumerate() {
        let (mut function, arguments) = extract::function(&b.function, piece, number, &variables);
        function.attributes.unoptimised = mostly_allocates(&function);
        let callee = module.fresh_symbol(&format!("{symbol}.part"));
        module.functions.insert(callee.clone(), function);
        if module.debug.hidden.contains(symbol) {
            module.debug.hidden.insert(callee.clone());
        }
        extract::replace_by_call(b, piece, callee, &arguments);
    }
    let body = b.function.body;
    b.function[body].blocks = ferrotran_ir::reverse_postorder(&b.function, body);
    remove_dead_ops(&mut b.function);
}

/// The piece has no loop, and would spend its time in the C library's allocator.
fn mostly_allocates(piece: &Function) -> bool {
    let ops = Vec::from_iter(piece.walk(piece.body).into_iter().map(|op| &piece[op]));
    let callees = ops.iter().filter_map(|op| piece.callee(op));
    let heap_calls = callees.filter(|callee| ["malloc", "free"].contains(&&***callee)).count();
    heap_calls * HEAP_CALL >= ops.into_iter().map(weight).sum()
        && Layout::new(piece).weight_in_loops() == 0
}

/// Makes a block that holds the function's only return, since a piece cannot return for it.
fn gather_returns(b: &mut Builder) -> Block {
    let end = b.new_block(&b.function.attributes.results.clone());
    for op in b.function.walk(b.function.body) {
        let op = &mut b.function[op];
        if op.kind == Low::Return.into() {
            op.turn_into_jump(end);
        }
    }
    let results = b.switch_to(end);
    b.ret(&results);
    end
}

/// Leaves only the stack slots in the entry block, and no block too long.
fn divide_blocks(b: &mut Builder) {
    let entry = b.function.entry(b.function.body);
    let ops = std::mem::take(&mut b.function[entry].ops);
    let is_slot = |op: &OpData| matches!(op.kind, OpKind::Low(Low::Alloca(_)));
    let (slots, others) = ops.into_iter().partition(|&op| is_slot(&b.function[op]));
    let start = b.new_block(&[]);
    b.function[entry].ops = slots;
    b.function[start].ops = others;
    b.switch_to(entry);
    b.jump(start, &[]);

    for block in b.function[b.function.body].blocks.clone() {
        b.switch_to(block);
        let mut filled = 0;
        for op in std::mem::take(&mut b.function[block].ops) {
            if filled >= LONGEST_BLOCK {
                let next = b.new_block(&[]);
                b.location = b.function[op].location;
                b.jump(next, &[]);
                b.switch_to(next);
                filled = 0;
            }
            filled += weight(&b.function[op]);
            b.function[b.block].ops.push(op);
        }
    }
}

/// Sends the branches that leave these blocks through an `Exit` for each destination.
fn with_exits(b: &mut Builder, mut blocks: Vec<Block>) -> Piece {
    let mut inside: FxHashMap<Block, Block> = blocks.iter().map(|&block| (block, block)).collect();
    let mut exits = Vec::new();
    for &block in &blocks {
        let branch = *b.function[block].ops.last().expect("a block ends with its terminator");
        b.location = b.function[branch].location;
        for position in 0..b.function[branch].targets.len() {
            let destination = b.function[branch].targets[position].block;
            let next = *inside.entry(destination).or_insert_with(|| {
                let leave = b.new_block(&b.function.types(&b.function[destination].parameters));
                let resume = b.new_block(&[]);
                let arguments = b.switch_to(leave);
                b.jump(resume, &[]);
                b.switch_to(resume);
                b.jump(destination, &arguments);
                exits.push(Exit { leave, resume });
                leave
            });
            b.function[branch].targets[position].block = next;
        }
    }
    blocks.extend(exits.iter().map(|exit| exit.leave));
    Piece { blocks, exits }
}

/// The piece that defines each value, for those that one does.
fn definers(function: &Function, owners: &Owners) -> FxHashMap<Value, usize> {
    let mut definers = FxHashMap::default();
    for (&block, &piece) in owners {
        let results = function[block].ops.iter().flat_map(|&op| &function[op].results);
        definers.extend(results.chain(&function[block].parameters).map(|&value| (value, piece)));
    }
    definers
}
