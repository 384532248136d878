//! Divides a huge switch into several, so that each can go into a piece along with its arms.

use super::PIECE;
use super::layout::Layout;
use ferrotran_ir::{Block, Build, Builder, Low, Op, OpKind, OpView, Predicate, Target, Value};
use rustc_hash::FxHashMap;

struct Case {
    value: i128,
    target: Target,
}

pub fn divide(b: &mut Builder, layout: &Layout) {
    for (at, node) in layout.nodes.iter().enumerate() {
        if !node.is_tied
            && let Some(&op) = b.function[node.block].ops.last()
            && let OpKind::Low(Low::Switch(values)) = &b.function[op].kind
        {
            let case = |(&value, target): (&i128, &Target)| Case { value, target: target.clone() };
            let cases = values.iter().zip(&b.function[op].targets).map(case).collect();
            let groups = group(layout, at, cases);
            if groups.len() > 1 {
                replace(b, node.block, op, groups);
            }
        }
    }
}

/// Groups that each fill a piece. The cases of one arm are in one group.
fn group(layout: &Layout, switch: usize, mut cases: Vec<Case>) -> Vec<Vec<Case>> {
    cases.sort_by_key(|case| case.value);
    let mut groups: Vec<Vec<Case>> = Vec::new();
    let mut group_of: FxHashMap<Block, usize> = FxHashMap::default();
    let mut filled = PIECE;
    for case in cases {
        let at = layout.position[&case.target.block];
        let is_arm = at > switch && layout.nodes[at].is_arm;
        let known = group_of.get(&case.target.block).copied().filter(|_| is_arm);
        let number = known.unwrap_or_else(|| {
            if filled >= PIECE {
                groups.push(Vec::new());
                filled = 0;
            }
            filled += 1 + if is_arm { layout.dominated_weight(at) } else { 0 };
            groups.len() - 1
        });
        group_of.insert(case.target.block, number);
        groups[number].push(case);
    }
    groups
}

fn replace(b: &mut Builder, block: Block, switch: Op, groups: Vec<Vec<Case>>) {
    let OpView::Switch { selector, .. } = b.function[switch].view() else { return };
    let default = b.function[switch].targets.last().expect("a switch has a default").clone();
    b.location = b.function[switch].location;
    let mut starts = Vec::new();
    for cases in groups {
        let group = b.new_block(&[]);
        starts.extend(cases.iter().map(|case| (case.value, group)));
        let values = cases.iter().map(|case| case.value).collect();
        let targets = cases.into_iter().map(|case| case.target).chain([default.clone()]);
        b.switch_to(group);
        b.terminate(Low::Switch(values), &[selector], targets.collect());
    }
    starts.sort_unstable();
    starts.dedup_by_key(|&mut (_, group)| group);
    let first = search(b, selector, &starts);
    b.function[block].ops.pop();
    b.switch_to(block);
    b.jump(first, &[]);
}

/// A block that goes on to the last of the blocks whose value is not above the selector, or else to
/// the first.
fn search(b: &mut Builder, selector: Value, starts: &[(i128, Block)]) -> Block {
    if let [(_, only)] = starts {
        return *only;
    }
    let (lower, upper) = starts.split_at(starts.len() / 2);
    let if_lower = search(b, selector, lower);
    let if_upper = search(b, selector, upper);
    let test = b.new_block(&[]);
    b.switch_to(test);
    let pivot = b.int(b.ty(selector), upper[0].0);
    let is_lower = b.compare(Predicate::Less, selector, pivot);
    b.branch(is_lower, if_lower, if_upper);
    test
}
