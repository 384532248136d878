//! Moves a piece to a function of its own, which returns the number of the exit that it took.

use super::Piece;
use super::variables::{OwnCopy, Passing, Variables};
use ferrotran_ir::{
    Attributes, Block, Build, Builder, Copier, Function, Linkage, Location, Low, Symbol, Target,
    Transfer, Type, Value,
};
use indexmap::IndexSet;
use rustc_hash::{FxHashMap, FxHashSet};

/// The piece as a function, and the values of `source` to call it with.
pub fn function(
    source: &Function,
    piece: &Piece,
    number: usize,
    variables: &Variables,
) -> (Function, Vec<Value>) {
    let attributes = Attributes {
        linkage: Linkage::Internal,
        kernel: false,
        device: false,
        constructor: false,
        out_of_line: true,
        static_chain: false,
        result_form: Default::default(),
        no_alias: Vec::new(),
        results: vec![Type::I32],
        ..source.attributes.clone()
    };
    let first = &source[piece.blocks[0]];
    let mut function = Function::new(attributes, &source.types(&first.parameters));
    function.location = location(source, piece);
    let mut b = Builder::new(function);
    let first_arguments = b.function[b.block].parameters.clone();
    let mut arguments = first.parameters.to_vec();

    let mut copier = Copier::from_function(source);
    let mut copies = Vec::new();
    let mut parameters: FxHashMap<Value, Value> = FxHashMap::default();
    for input in inputs(source, piece) {
        let Passing { argument, offset, is_unaliased, copy } = variables.passing(input, number);
        let parameter = *parameters.entry(argument).or_insert_with(|| {
            if is_unaliased {
                b.function.attributes.no_alias.push(arguments.len() as u32);
            }
            arguments.push(argument);
            b.function.add_parameter(b.block, source[argument].ty)
        });
        let mut inside = if offset == 0 { parameter } else { b.offset_by(parameter, offset) };
        if let Some(copy) = copy {
            let original = inside;
            inside = b.value(Low::Alloca(copy.slot), &[], Type::Ptr);
            copies.push((copy, inside, original));
        }
        copier.values.insert(input, inside);
    }
    for (copy, own, original) in copies.iter().filter(|(copy, ..)| copy.copies_in) {
        transfer(&mut b, copy, *own, *original);
    }

    let mut blocks: FxHashMap<Block, Block> = FxHashMap::default();
    for &block in &piece.blocks {
        let parameters = &source[block].parameters;
        let copy = b.new_block(&source.types(parameters));
        copier.values.extend(parameters.iter().copied().zip(b.function[copy].parameters.clone()));
        blocks.insert(block, copy);
    }
    b.jump(blocks[&piece.blocks[0]], &first_arguments);

    let end = b.new_block(&[Type::I32]);
    let taken = b.switch_to(end);
    for (copy, own, original) in copies.iter().filter(|(copy, ..)| copy.copies_out) {
        transfer(&mut b, copy, *original, *own);
    }
    b.ret(&taken);
    for (exit, code) in piece.exits.iter().zip(0..) {
        let resume = b.new_block(&[]);
        blocks.insert(exit.resume, resume);
        b.switch_to(resume);
        let code = b.i32(code);
        b.jump(end, &[code]);
    }

    for &block in &piece.blocks {
        b.switch_to(blocks[&block]);
        source[block].ops.iter().for_each(|&op| copier.op(&mut b, op));
        // The copier knows none of our blocks, and leaves the targets as they were.
        let branch = *b.function[b.block].ops.last().expect("a block ends with its terminator");
        for target in &mut b.function[branch].targets {
            target.block = blocks[&target.block];
        }
    }
    (b.function, arguments)
}

/// The first line of the piece.
fn location(source: &Function, piece: &Piece) -> Location {
    let mut locations =
        piece.blocks.iter().flat_map(|&block| &source[block].ops).map(|&op| source[op].location);
    locations.find(|location| location.line > 0).unwrap_or(source.location)
}

/// The values from outside that the piece uses, in order of first use.
fn inputs(source: &Function, piece: &Piece) -> IndexSet<Value> {
    let mut defined: FxHashSet<Value> = FxHashSet::default();
    let mut inputs = IndexSet::new();
    for &block in &piece.blocks {
        defined.extend(&source[block].parameters);
        for op in source[block].ops.iter().map(|&op| &source[op]) {
            inputs.extend(
                op.uses().filter(|used| !defined.contains(used) && !source.is_floating(*used)),
            );
            defined.extend(&op.results);
        }
    }
    inputs
}

fn transfer(b: &mut Builder, copy: &OwnCopy, to: Value, from: Value) {
    let size = b.bytes(copy.slot.size);
    let transfer = Transfer { align: copy.slot.align, ..Transfer::default() };
    b.op(Low::Copy(transfer), &[to, from, size], &[]);
}

/// Makes the first block of the piece call it, and go on from the exit that it took.
pub fn replace_by_call(b: &mut Builder, piece: &Piece, callee: Symbol, arguments: &[Value]) {
    b.location = location(&b.function, piece);
    b.function[piece.blocks[0]].ops.clear();
    b.switch_to(piece.blocks[0]);
    let taken = b.call_for(callee, arguments, Type::I32);
    let targets: Vec<Target> = piece.exits.iter().map(|exit| exit.resume.into()).collect();
    match targets.len() {
        0 => b.terminate(Low::Unreachable, &[], targets),
        count => b.terminate(Low::Switch((0..count as i128 - 1).collect()), &[taken], targets),
    }
}
