//! DATA statements.

use super::Attributes;
use crate::constant::{ImageBuilder, element_count};
use crate::prelude::*;

/// The values of a DATA set that are still to be used.
struct Values<'a> {
    rest: std::slice::Iter<'a, ast::DataValue>,
    current: Option<&'a ast::Expr>,
    /// How many more times `current` is to be used.
    remaining: u64,
}

impl<'a> Analyser<'a> {
    pub fn data(&mut self, set: &'a ast::DataSet) -> Res<()> {
        let mut values = Values { rest: set.values.iter(), current: None, remaining: 0 };
        self.requiring_constant(|this| {
            set.objects.iter().try_for_each(|object| this.data_object(object, &mut values))?;
            if let Some((extra, _)) = this.next_values(&mut values, 1)? {
                this.warn(extra.span, "this DATA statement has more values than variables");
            }
            Ok(())
        })
    }

    /// The next value, and how many times it is to be used, up to `wanted`.
    fn next_values(
        &mut self,
        values: &mut Values<'a>,
        wanted: u64,
    ) -> Res<Option<(&'a ast::Expr, u64)>> {
        while values.remaining == 0 {
            let Some(next) = values.rest.next() else { return Ok(None) };
            let repeat =
                next.repeat.as_ref().map_or(Ok(1), |repeat| self.constant_integer(repeat))?;
            let Ok(repeat) = u64::try_from(repeat) else {
                bail!(self, next.value.span, "the repeat count of this value is {repeat}");
            };
            values.current = Some(&next.value);
            values.remaining = repeat;
        }
        let count = wanted.min(values.remaining);
        values.remaining -= count;
        Ok(values.current.map(|value| (value, count)))
    }

    fn data_object(&mut self, object: &'a ast::Expr, values: &mut Values<'a>) -> Res<()> {
        if let ast::ExprKind::ImpliedDo(implied) = &object.kind {
            return self.unroll(implied, |this| {
                implied.items.iter().try_for_each(|item| this.data_object(item, values))
            });
        }
        let designator = self.any_expr(object)?;
        let pointer = self
            .program
            .whole_object(&designator)
            .filter(|object| object.indirection == Indirection::Pointer)
            .cloned();
        let places = self.places(&designator, pointer.is_some(), true)?;
        let Variable { name, storage, .. } = &self.program.variables[places.variable];
        if self.variable_facts[places.variable].scope.is_none()
            || !matches!(storage, Storage::Local | Storage::InArea { .. })
        {
            bail!(self, object.span, "`{name}` cannot be initialised here");
        }
        self.variable_facts[places.variable].attributes |= Attributes::DATA;
        if let ExprKind::Substring { base, .. } = &designator.kind {
            self.note_partial_strings(base)?;
        }
        let length = self.program.constant_length(&designator);
        for &start in &places.offsets {
            let mut offset = start as u64;
            let mut wanted = places.count;
            while wanted > 0 {
                let Some((value, count)) = self.next_values(values, wanted)? else {
                    // Old programs initialise the start of an array by naming all of it.
                    if offset == start as u64 && designator.rank == 0 {
                        bail!(
                            self,
                            object.span,
                            "this DATA statement has more variables than values"
                        );
                    }
                    self.warn(object.span, "this DATA statement has too few values for this array");
                    return Ok(());
                };
                let element = match &pointer {
                    Some(pointer) => self.data_pointer(pointer, value)?,
                    None => self
                        .data_value(value, designator.ty, length)?
                        .image(designator.ty, &self.program),
                };
                // An empty substring may lie anywhere.
                if element.size() > 0 {
                    self.statics.piece(places.variable, offset).repeat(&element, count);
                }
                offset += element.size() * count;
                wanted -= count;
            }
        }
        Ok(())
    }

    fn data_pointer(&mut self, pointer: &Object, value: &'a ast::Expr) -> Res<Image> {
        let target = self.any_expr(value)?;
        let target = self.pointer_target(pointer, target, false)?;
        let mut image = ImageBuilder::default();
        match self.static_value(&target)? {
            Some(address) => image.constant(&address, pointer.ty, &self.program),
            None => image.zeros(self.program.storage_of(pointer).map_or(0, |storage| storage.0)),
        }
        Ok(image.finish())
    }

    fn data_value(&mut self, value: &'a ast::Expr, ty: Type, length: Option<u64>) -> Res<Constant> {
        if let Type::Integer(_) = ty {
            self.accept_boz(value.span);
        }
        let value = self.constant_for(value, ty)?;
        let Some(constant) = value.as_constant().filter(|_| value.rank == 0) else {
            bail!(self, value.span, "a value in DATA must be a scalar");
        };
        length.map_or_else(
            || Ok(constant.clone()),
            |length| self.with_length(constant, length, value.span),
        )
    }

    /// The value of `name /values/` in a type declaration.
    pub(super) fn data_initializer(
        &mut self,
        name: &ast::Name,
        object: &Object,
        values: &'a [ast::DataValue],
    ) -> Res<Expr> {
        let Some((_, extents)) = object.shape.constant_bounds() else {
            bail!(
                self,
                name.span,
                "`{}` is initialised, so its bounds must be constant",
                name.text
            );
        };
        let length = object.constant_length();
        let mut values = Values { rest: values.iter(), current: None, remaining: 0 };
        let mut elements = Elements::default();
        while let Some((value, count)) = self.next_values(&mut values, u64::MAX)? {
            elements.push(self.data_value(value, object.ty, length)?.element(0).clone(), count);
        }
        let given = elements.count();
        let needed = element_count(&extents);
        if given != needed {
            bail!(self, name.span, "`{}` needs {needed} values, but {given} are given", name.text);
        }
        Ok(Expr::constant(
            Constant::array(extents, length.unwrap_or(0), elements),
            object.ty,
            name.span,
        ))
    }
}
