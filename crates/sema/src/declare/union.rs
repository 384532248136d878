//! DEC's unions. The components of each MAP belong to the structure itself, at offsets that overlap.

use crate::prelude::*;
use ast::UnionMark;

/// While a union is open, its type's size and alignment are those of the union alone.
pub(super) struct OpenUnion {
    first_component: usize,
    outer_size: u64,
    outer_align: u64,
    longest_map: u64,
}

impl Analyser<'_> {
    /// `open` has the unions around the mark, outermost first.
    pub(super) fn lay_out_union(
        &mut self,
        id: DerivedId,
        mark: UnionMark,
        open: &mut Vec<OpenUnion>,
        span: Span,
    ) -> Res<()> {
        let derived = &mut self.program.derived_types[id];
        match mark {
            UnionMark::Start => open.push(OpenUnion {
                first_component: derived.components.len(),
                outer_size: std::mem::take(&mut derived.size),
                outer_align: std::mem::replace(&mut derived.align, 1),
                longest_map: 0,
            }),
            UnionMark::EndOfMap => {
                let union = open.last_mut().ok_or(Reported)?;
                union.longest_map = union.longest_map.max(std::mem::take(&mut derived.size));
            }
            UnionMark::End => {
                let union = open.pop().ok_or(Reported)?;
                let start = union.outer_size.next_multiple_of(derived.align);
                for component in &mut derived.components[union.first_component..] {
                    component.offset += start;
                }
                derived.size = start + union.longest_map.next_multiple_of(derived.align);
                derived.align = derived.align.max(union.outer_align);
                self.check_union(id, union.first_component, span)?;
            }
        }
        Ok(())
    }

    fn check_union(&self, id: DerivedId, first_component: usize, span: Span) -> Res<()> {
        let components = &self.program.derived_types[id].components;
        let mut initialised: Vec<&Component> = Vec::new();
        for (component, facts) in
            components.iter().zip(&self.type_facts[id].components).skip(first_component)
        {
            let Component { name, object, .. } = component;
            if !self.is_packable(object) {
                bail!(
                    self,
                    span,
                    "`{name}` is in a UNION, so it cannot be or hold an allocatable or a pointer"
                );
            } else if facts.default.is_none() && self.default_value(object).is_none() {
                continue;
            }
            if let Some(other) = initialised.iter().find(|other| self.overlap(other, component)) {
                bail!(
                    self,
                    span,
                    "`{name}` and `{}` share storage, so only one can have an initial value",
                    other.name
                );
            }
            initialised.push(component);
        }
        Ok(())
    }

    fn end_of(&self, component: &Component) -> u64 {
        component.offset + self.program.storage_of(&component.object).map_or(0, |(size, _)| size)
    }

    pub(super) fn overlap(&self, first: &Component, second: &Component) -> bool {
        first.offset < self.end_of(second) && second.offset < self.end_of(first)
    }

    pub fn has_union(&self, id: DerivedId) -> bool {
        let components = &self.program.derived_types[id].components;
        components.windows(2).any(|pair| pair[1].offset < self.end_of(&pair[0]))
    }
}
