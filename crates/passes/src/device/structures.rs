//! The host returns some small structures as one i128, which a device does not have. There the caller
//! passes the address of the result instead.

use crate::Context;
use ferrotran_ir::{
    Build, CallKind, Function, Low, Module, Op, OpKind, OpView, ResultForm, Rewrite, Type, Value,
    rewrite,
};

const PACKED: Type = Type::I128;

pub fn run(device: &mut Module, _: &mut Context) {
    device.functions.values_mut().for_each(forget_result_forms);
    device
        .functions
        .values_mut()
        .filter(|function| only_moves_structures(function))
        .for_each(unpack);
}

/// They describe the host's registers.
fn forget_result_forms(function: &mut Function) {
    function.attributes.result_form = ResultForm::Plain;
    for op in function.ops.values_mut() {
        if let OpKind::Low(Low::Call(kind)) = &mut op.kind {
            kind.result_form = ResultForm::Plain;
        }
    }
}

/// A function that computes with 128 bits is left for the capabilities' check.
fn only_moves_structures(function: &Function) -> bool {
    let mut has_any = function.attributes.results == [PACKED];
    let only_moves = function.walk(function.body).into_iter().map(|op| &function[op]).all(|op| {
        let is_packed = |value: Value| function[value].ty == PACKED;
        let uses = op.uses().any(is_packed);
        let gives = op.results.iter().copied().any(is_packed);
        has_any |= gives && matches!(op.view(), OpView::Call { .. });
        match op.view() {
            OpView::Load { address, .. } if gives => function.is_alloca(address),
            OpView::Store { value, .. } if uses => !function.is_floating(value),
            OpView::Return { .. } => true,
            OpView::Call { .. } => !uses,
            _ => !uses && !gives,
        }
    });
    has_any && only_moves
}

/// From here on, the address of a structure stands for it.
fn unpack(function: &mut Function) {
    let is_packed = |op: &Op| function[*op].uses().any(|value| function[value].ty == PACKED);
    let users: Vec<_> = function.walk(function.body).into_iter().filter(is_packed).collect();
    let result = (function.attributes.results == [PACKED]).then(|| {
        function.attributes.results.clear();
        function.attributes.static_chain = false;
        function.add_parameter(function.entry(function.body), Type::Ptr)
    });
    rewrite(function, |b, op| {
        let data = b.function[op].clone();
        let size = b.bytes(PACKED.size());
        let gives = b.function.types(&data.results) == [PACKED];
        match (data.view(), result) {
            (OpView::Load { address, .. }, _) if gives => Rewrite::with(address),
            (OpView::Call { callee, arguments, .. }, _) if gives => {
                let room = b.alloca(PACKED.size(), PACKED.align());
                b.call_with(CallKind::default(), callee, &[arguments, &[room]].concat(), None);
                Rewrite::with(room)
            }
            (OpView::Store { address, value, .. }, _) if users.contains(&op) => {
                b.copy_bytes(address, value, size);
                Rewrite::remove()
            }
            (OpView::Return { values: &[structure] }, Some(result)) => {
                b.copy_bytes(result, structure, size);
                b.function[op].turn_into(Low::Return, &[]);
                Rewrite::Keep
            }
            _ => Rewrite::Keep,
        }
    });
}
