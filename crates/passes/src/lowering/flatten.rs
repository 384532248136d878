//! Structured ops become branches, which leaves each function one region with its allocas first.

use crate::Context;
use crate::analysis::nest::Nest;
use crate::clean::clean;
use ferrotran_ir::{
    Block, Build, Builder, Function, Loop, LoopHints, Low, Module, Op, OpKind, OpView, Predicate,
    Range, Region, Rewrite, Structured, Target, Type, Value, Values, rewrite,
};

pub fn run(module: &mut Module, _: &mut Context) {
    module.functions.values_mut().for_each(flatten);
}

pub fn flatten(function: &mut Function) {
    rewrite(function, |b, op| {
        if let OpView::If { condition } = b.function[op].view() {
            return Rewrite::Replace(flatten_if(b, op, condition));
        }
        let Some(Nest { attributes, ranges, carried, body, .. }) = Nest::of(&b.function, op) else {
            return Rewrite::Keep;
        };
        let Loop { simd, minor, disjoint, unrolled, .. } = attributes;
        let hints = LoopHints { simd: simd && !minor, minor, disjoint, unrolled, portable: false };
        let back_edge = if hints == LoopHints::default() { Low::Jump } else { Low::Repeat(hints) };
        Rewrite::Replace(flatten_nest(b, body, back_edge, &ranges, Vec::new(), &carried))
    });
    clean(function);
    hoist_allocas(function);
}

/// Moves a region's blocks beside the current one, with its yields turned into jumps to `exit`.
fn dissolve(b: &mut Builder, region: Region, exit: Block) -> Block {
    let outer = b.function[b.block].region;
    let function = &mut b.function;
    let blocks = std::mem::take(&mut function[region].blocks);
    for &block in &blocks {
        function[block].region = outer;
        if let Some(&last) = function[block].ops.last()
            && function[last].kind == Structured::Yield.into()
        {
            function[last].turn_into_jump(exit);
        }
    }
    function[outer].blocks.extend(&blocks);
    blocks[0]
}

fn flatten_if(b: &mut Builder, op: Op, condition: Value) -> Values {
    let data = b.function[op].clone();
    let after = b.new_block(&b.function.types(&data.results));
    let if_true = dissolve(b, data.regions[0], after);
    let if_false = dissolve(b, data.regions[1], after);
    b.branch(condition, if_true, if_false);
    b.switch_to(after)
}

/// Each loop is tested at its foot, and counts its iterations apart from its index so that the
/// index cannot be said to overflow.
fn flatten_nest(
    b: &mut Builder,
    body: Region,
    back_edge: Low,
    ranges: &[Range],
    mut indices: Vec<Value>,
    carried: &[Value],
) -> Values {
    let types = b.function.types(carried);
    let Some((range, inner)) = ranges.split_first() else {
        let after = b.new_block(&types);
        let entry = dissolve(b, body, after);
        b.jump(entry, &[&indices, carried].concat());
        return b.switch_to(after);
    };
    let head = b.new_block(&[&[b.ty(range.start), Type::I64], &types[..]].concat());
    let again = b.new_block(&[]);
    let after = b.new_block(&types);
    let runs = b.compare_with(Predicate::Greater, range.count, 0);
    let first = Target {
        block: head,
        arguments: [range.start, range.count].iter().chain(carried).copied().collect(),
    };
    b.branch(runs, first, Target { block: after, arguments: carried.into() });
    let [index, left, ref carried @ ..] = b.switch_to(head)[..] else {
        unreachable!("the head was made with an index and a count")
    };
    indices.push(index);
    let next = flatten_nest(b, body, back_edge.clone(), inner, indices, carried);
    let index = b.add(index, range.step);
    let left = b.plus(left, -1);
    let more = b.is_nonzero(left);
    b.branch(more, again, Target { block: after, arguments: next.clone() });
    b.switch_to(again);
    let back = Target { block: head, arguments: [index, left].into_iter().chain(next).collect() };
    b.terminate(if inner.is_empty() { back_edge } else { Low::Jump }, &[], vec![back]);
    b.switch_to(after)
}

pub fn hoist_allocas(function: &mut Function) {
    let mut allocas = Vec::new();
    let Function { regions, blocks, ops, body, .. } = function;
    for &block in &regions[*body].blocks {
        allocas.extend(
            blocks[block]
                .ops
                .extract_if(.., |&mut op| matches!(ops[op].kind, OpKind::Low(Low::Alloca(_)))),
        );
    }
    blocks[regions[*body].blocks[0]].ops.splice(..0, allocas);
}
