//! DWARF for types. Expressions tell the debugger how to read a descriptor.

use super::debug::Debug;
use super::metadata::{Metadata, Node};
use super::spelling::Quoted;
use ferrotran_abi::descriptor::{
    DIM_SIZE, ELEM_LEN_OFFSET, RANK_OFFSET, extent_offset, lower_offset, stride_offset,
};
use ferrotran_ir::debug::{Class, Form, Structure, Type, TypeId};

const BASE: &str = "!DIExpression(DW_OP_push_object_address, DW_OP_deref)";

fn field(offset: u64) -> String {
    format!("!DIExpression(DW_OP_push_object_address, DW_OP_plus_uconst, {offset}, DW_OP_deref)")
}

/// Of the dimension whose number is on the stack; `offset` is that of the first one's field.
fn field_of_any_dimension(offset: u64) -> String {
    format!(
        "!DIExpression(DW_OP_push_object_address, DW_OP_over, DW_OP_constu, {DIM_SIZE}, \
         DW_OP_mul, DW_OP_plus_uconst, {offset}, DW_OP_plus, DW_OP_deref)"
    )
}

fn string(kind: u8, size: &str) -> String {
    let encoding = if kind == 1 { "" } else { ", encoding: DW_ATE_UCS" };
    format!("!DIStringType({size}{encoding})")
}

fn descriptor(element: Node, rank: Option<u8>, form: Form) -> String {
    let dimension = |axis: usize| {
        let [lower, count, stride] =
            [lower_offset(axis), extent_offset(axis), stride_offset(axis)].map(field);
        let is_open = form == Form::AssumedSize && rank == Some(axis as u8 + 1);
        let count = if is_open { String::new() } else { format!(", count: {count}") };
        format!("!DISubrange(lowerBound: {lower}{count}, stride: {stride})")
    };
    let shape = match rank {
        Some(rank) => {
            let dimensions: Vec<String> = (0..rank.into()).map(dimension).collect();
            format!("elements: !{{{}}}", dimensions.join(", "))
        }
        None => {
            let [lower, count, stride] =
                [lower_offset(0), extent_offset(0), stride_offset(0)].map(field_of_any_dimension);
            format!(
                "elements: !{{!DIGenericSubrange(lowerBound: {lower}, count: {count}, \
                 stride: {stride})}}, rank: !DIExpression(DW_OP_push_object_address, \
                 DW_OP_plus_uconst, {RANK_OFFSET}, DW_OP_deref_size, 1)"
            )
        }
    };
    let state = match form {
        Form::Allocatable => format!(", allocated: {BASE}"),
        Form::Pointer => format!(", associated: {BASE}"),
        Form::Shaped | Form::AssumedSize => String::new(),
    };
    format!(
        "!DICompositeType(tag: DW_TAG_array_type, baseType: !{element}, dataLocation: {BASE}, \
         {shape}{state})"
    )
}

impl Debug<'_> {
    /// For an array of strings, `size` makes the variable that holds the size of an element.
    pub fn type_with_size(
        &mut self,
        nodes: &mut Metadata,
        id: TypeId,
        size: impl FnOnce(&mut Metadata) -> Node,
    ) -> Node {
        if let Type::Descriptor { element, rank, form } = self.info.types[id]
            && let Type::StringElement { kind } = self.info.types[element]
        {
            let size = size(nodes);
            let element = nodes.share(string(kind, &format!("stringLength: !{size}")));
            return nodes.share(descriptor(element, rank, form));
        }
        self.ty(nodes, id)
    }

    pub fn ty(&mut self, nodes: &mut Metadata, id: TypeId) -> Node {
        if let Some(&node) = self.types.get(&id) {
            return node;
        }
        let (node, info) = (nodes.reserve(), self.info);
        self.types.insert(id, node);
        let text = match &info.types[id] {
            Type::Number { name, class, size } => {
                let encoding = match class {
                    Class::Integer => "signed",
                    Class::Real => "float",
                    Class::Complex => "complex_float",
                    Class::Logical => "boolean",
                };
                let (name, bits) = (Quoted(name.as_bytes()), 8 * size);
                format!("!DIBasicType(name: {name}, size: {bits}, encoding: DW_ATE_{encoding})")
            }
            Type::String { kind, size: Some(size) } => {
                string(*kind, &format!("size: {}", size.saturating_mul(8)))
            }
            Type::String { kind, size: None } => {
                let size = format!(
                    "stringLengthExpression: !DIExpression(DW_OP_push_object_address, \
                     DW_OP_plus_uconst, {ELEM_LEN_OFFSET}), stringLocationExpression: {BASE}"
                );
                string(*kind, &size)
            }
            Type::StringElement { .. } => unreachable!("only a local array has such elements"),
            Type::Structure(key) => self.structure(nodes, node, &info.structures[key]),
            Type::Pointer(target) => {
                let target = target.map_or("null".into(), |it| format!("!{}", self.ty(nodes, it)));
                format!("!DIDerivedType(tag: DW_TAG_pointer_type, baseType: {target}, size: 64)")
            }
            Type::Array { element, bounds } => {
                let dimension = |(lower, count): &(i64, u64)| {
                    format!("!DISubrange(lowerBound: {lower}, count: {count})")
                };
                let dimensions: Vec<String> = bounds.iter().map(dimension).collect();
                format!(
                    "!DICompositeType(tag: DW_TAG_array_type, baseType: !{}, elements: !{{{}}})",
                    self.ty(nodes, *element),
                    dimensions.join(", ")
                )
            }
            &Type::Descriptor { element, rank, form } => {
                descriptor(self.ty(nodes, element), rank, form)
            }
        };
        nodes.define(node, text);
        node
    }

    fn structure(&mut self, nodes: &mut Metadata, node: Node, structure: &Structure) -> String {
        let mut members = Vec::new();
        if let Some(parent) = structure.parent {
            let parent = self.ty(nodes, parent);
            members.push(format!(
                "!DIDerivedType(tag: DW_TAG_inheritance, scope: !{node}, baseType: !{parent})"
            ));
        }
        for member in &structure.members {
            let (name, ty) = (Quoted(member.name.as_bytes()), self.ty(nodes, member.ty));
            let [offset, size] = [member.offset, member.size].map(|it| it.saturating_mul(8));
            members.push(format!(
                "!DIDerivedType(tag: DW_TAG_member, name: {name}, scope: !{node}, \
                 baseType: !{ty}, size: {size}, offset: {offset})"
            ));
        }
        format!(
            "distinct !DICompositeType(tag: DW_TAG_structure_type, name: {}, size: {}, \
             elements: !{{{}}})",
            Quoted(structure.name.as_bytes()),
            structure.size.saturating_mul(8),
            members.join(", ")
        )
    }
}
