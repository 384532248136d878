//! Orders the indices of a DO CONCURRENT or FORALL so that the loop walks through memory.
//!
//! The standard leaves the order of the iterations open. Lowering makes the first index of the
//! header the innermost loop, so that place goes to the index whose steps are shortest.

use crate::prelude::*;

/// How far apart the elements lie that an index selects, as something to compare: the position of
/// its subscript, and then how many factors multiply it there.
type Stride = (usize, usize);

/// The strides of the indices that a value follows, by their position in the header.
type Strides = FxHashMap<usize, Stride>;

struct Ballot {
    /// The indices, and the integers that the body has computed from them so far.
    followers: FxHashMap<VariableId, Strides>,
    /// `[a][b]` is the weight of the references in which `a` takes shorter steps than `b`.
    shorter: Vec<Vec<u64>>,
}

/// A loop with input or output keeps the order that was written, as that can be seen.
pub(super) fn order_by_memory(indices: &mut Vec<LoopControl>, mask: Option<&Expr>, body: &[Stmt]) {
    let count = indices.len();
    if count < 2 || Stmt::any(body, |node| node.is_external_io()) {
        return;
    }
    let own_stride = |(position, index): (usize, &LoopControl)| {
        (index.variable, Strides::from_iter([(position, (0, 0))]))
    };
    let mut ballot = Ballot {
        followers: indices.iter().enumerate().map(own_stride).collect(),
        shorter: vec![vec![0; count]; count],
    };
    if let Some(mask) = mask {
        mask.walk(&mut |node| ballot.note(node));
    }
    Stmt::walk_all(body, &mut |node| ballot.note(node));

    let mut unplaced: Vec<(usize, LoopControl)> = indices.drain(..).enumerate().collect();
    while let Some(next) =
        (0..unplaced.len()).min_by_key(|&at| ballot.objections(unplaced[at].0, &unplaced))
    {
        indices.push(unplaced.remove(next).1);
    }
}

impl Ballot {
    fn note(&mut self, node: Node) {
        match node {
            Node::Expr(reference @ Expr { kind: ExprKind::Subscript { .. }, .. }) => {
                self.vote(reference)
            }
            Node::Stmt(Stmt { kind: StmtKind::Assign { target, value }, .. }) => {
                // A store in the wrong order costs more than a load, so it votes once more.
                self.vote(target);
                if let (ExprKind::Variable(id), Type::Integer(_)) = (&target.kind, target.ty) {
                    self.followers.insert(*id, self.strides_in(value));
                }
            }
            _ => {}
        }
    }

    /// A reference with one index has no vote, and one with more outweighs several with fewer.
    fn vote(&mut self, reference: &Expr) {
        // The subscripts of a component vary faster than those of its parent.
        let subscripts = reference.with_bases().flat_map(|part| match &part.kind {
            ExprKind::Subscript { subscripts, .. } => &subscripts[..],
            _ => &[],
        });
        let mut strides = Strides::default();
        for (position, subscript) in subscripts.enumerate() {
            let value = match subscript {
                Subscript::Index(value) => value,
                Subscript::Triplet { lower: Some(lower), .. } => lower,
                _ => continue,
            };
            for (index, (_, factors)) in self.strides_in(value) {
                strides.insert(index, (position, factors));
            }
        }
        let weight = 1 << (2 * strides.len()).min(32);
        for (&index, stride) in &strides {
            for (&other, _) in strides.iter().filter(|&(_, longer)| stride < longer) {
                self.shorter[index][other] += weight;
            }
        }
    }

    /// An index that only selects from a table, as in `a(list(i))`, says nothing about `a`.
    fn strides_in(&self, value: &Expr) -> Strides {
        let joined = |operands: &[&Expr]| -> Strides {
            operands.iter().flat_map(|operand| self.strides_in(operand)).collect()
        };
        match &value.kind {
            ExprKind::Variable(id) => self.followers.get(id).cloned().unwrap_or_default(),
            ExprKind::Parenthesised(inner)
            | ExprKind::Convert(inner)
            | ExprKind::Unary(_, inner) => self.strides_in(inner),
            ExprKind::Binary(BinaryOp::Multiply, left, right) => {
                let mut strides = joined(&[left, right]);
                strides.values_mut().for_each(|(_, factors)| *factors += 1);
                strides
            }
            ExprKind::Binary(_, left, right) => joined(&[left, right]),
            // As in MIN(i + 1, n) or MODULO(i, n).
            ExprKind::Intrinsic(_, arguments) => {
                joined(&Vec::from_iter(arguments.iter().flatten()))
            }
            _ => Strides::default(),
        }
    }

    /// The weight of the references that would have another of these indices vary faster.
    fn objections(&self, index: usize, others: &[(usize, LoopControl)]) -> u64 {
        others.iter().map(|&(other, _)| self.shorter[other][index]).sum()
    }
}
