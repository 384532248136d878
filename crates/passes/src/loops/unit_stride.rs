//! An innermost loop over arrays of unknown stride gets a second version for the usual case, in
//! which their elements are adjacent and the loop can be vectorised.

use crate::Context;
use ferrotran_ir::{
    Build, Copier, Function, Module, Op, OpKind, OpView, Predicate, Rewrite, Structured, Value,
    rewrite,
};
use indexmap::IndexMap;

/// A larger body gains too little for the code that a copy takes.
const MAX_OPS: usize = 1000;

pub fn run(module: &mut Module, context: &mut Context) {
    if context.level() < 2 {
        return;
    }
    for function in module.functions.values_mut() {
        rewrite(function, |b, op| {
            let strides = likely_strides(&b.function, op);
            if strides.is_empty() {
                return Rewrite::Keep;
            }
            let mut copier = Copier::default();
            let mut usual = b.bool(true);
            for (stride, likely) in strides {
                let likely = b.bytes(likely);
                let fits = b.compare(Predicate::Equal, stride, likely);
                usual = b.and(usual, fits);
                copier.values.insert(stride, likely);
            }
            let results = b.function[op].results.clone();
            let merged = b.choose(usual, |b, usual| {
                let mut copier =
                    if usual { std::mem::take(&mut copier) } else { Copier::default() };
                if !usual
                    && let OpKind::Structured(Structured::For(attributes)) =
                        &mut b.function[op].kind
                {
                    attributes.minor = !attributes.simd;
                }
                copier.op(b, op);
                results.iter().map(|&result| copier.value(b, result)).collect()
            });
            Rewrite::Replace(merged.into())
        });
    }
}

/// The strides that do not change in an innermost loop, with their likely values.
fn likely_strides(function: &Function, op: Op) -> IndexMap<Value, u64> {
    let mut strides = IndexMap::new();
    let OpKind::Structured(Structured::For(_)) = function[op].kind else { return strides };
    let body = function.walk(function[op].body());
    let defined = function.defined_in(function[op].body());
    for inner in body.iter().map(|&inner| &function[inner]) {
        match inner.view() {
            OpView::Index { index, stride, likely_stride: likely @ 1.., .. } => {
                let is_fixed = !defined.contains(&stride) && !function.is_floating(stride);
                if defined.contains(&index) && is_fixed {
                    strides.insert(stride, likely);
                }
            }
            OpView::Call { kind, .. } if !kind.pure => return IndexMap::new(),
            _ if inner.kind.is_loop() => {
                return IndexMap::new();
            }
            _ => {}
        }
    }
    if body.len() > MAX_OPS { IndexMap::new() } else { strides }
}
