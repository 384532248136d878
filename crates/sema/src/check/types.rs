//! What a derived type's definition cannot have.

use crate::prelude::*;
use crate::scope::Scope;
use ast::{AttrKind, Typing};

impl<'a> Analyser<'a> {
    pub(super) fn check_types(&self, scope: &Scope<'a>) {
        for &(id, definition) in
            scope.types.iter().filter(|(id, _)| !self.type_facts[*id].is_invalid)
        {
            self.check_type(id, definition);
        }
    }

    fn check_type(&self, id: DerivedId, definition: &ast::TypeDef) {
        let is_for_c = definition.attrs.iter().any(|attr| matches!(attr.kind, AttrKind::Bind(_)));
        let name = &definition.name;
        if (is_for_c || definition.sequence) && !definition.bindings.is_empty() {
            self.error(
                name.span,
                format!("`{}` has SEQUENCE or BIND(C), so it cannot have bindings", name.text),
            );
        } else if is_for_c && definition.components.is_empty() {
            self.require_extension(name.span, "a BIND(C) type without components");
        }
        let components = &self.program.derived_types[id].components;
        for statement in &definition.components {
            let is_parameter =
                |attr: &ast::Attr| matches!(attr.kind, AttrKind::Kind | AttrKind::Len);
            if let ([_, second, ..], true) =
                (&statement.attrs[..], statement.attrs.iter().any(is_parameter))
            {
                self.error(second.span, "a type parameter can have no other attribute");
            }
            for entity in &statement.entities {
                let Some((component, facts)) = components
                    .iter()
                    .zip(&self.type_facts[id].components)
                    .find(|(each, _)| each.name == entity.name.text)
                else {
                    continue;
                };
                let object = &component.object;
                let why = match (object.ty, &statement.typing) {
                    (ty, _) if ty.is_polymorphic() && (is_for_c || definition.sequence) => {
                        Some("is in a SEQUENCE or BIND(C) type, so it cannot be polymorphic")
                    }
                    // Flang and ifx lay such a string out as an array of characters.
                    _ if is_for_c
                        && self.allows_extensions()
                        && object.indirection == Indirection::Direct
                        && object.constant_length().is_some() =>
                    {
                        None
                    }
                    (_, Typing::Data(_)) if is_for_c && !self.cuda.is_in_use => {
                        self.fault_of_shared_with_c(object)
                    }
                    _ if object.contiguous
                        && (object.indirection != Indirection::Pointer
                            || object.shape.rank() == 0) =>
                    {
                        Some("is not an array pointer, so it cannot be declared CONTIGUOUS")
                    }
                    _ => None,
                };
                if let (
                    Type::Procedure(wanted),
                    Some(Expr { kind: ExprKind::Procedure(given), span, .. }),
                ) = (object.ty, &facts.default)
                    && let Some(how) = self.unsuitability(*given, wanted, true)
                {
                    self.report(self.mismatch_error(
                        *span,
                        format!("this does not suit the pointer `{}`: {how}", component.name),
                    ));
                } else if let Some(why) = why {
                    self.error(entity.name.span, format!("`{}` {why}", entity.name.text));
                }
            }
        }
        for binding in &definition.bindings {
            let name = match binding {
                ast::Binding::Specific { name, .. } => Some(name.clone()),
                ast::Binding::Generic(generic) => generic.spec.as_name(),
                ast::Binding::Final(_) => None,
            };
            if let Some(name) =
                name.filter(|name| components.iter().any(|each| each.name == name.text))
            {
                self.error(
                    name.span,
                    format!("`{}` cannot be both a component and a binding", name.text),
                );
            }
        }
    }

    /// Why a variable or a component cannot be C's too.
    pub(super) fn fault_of_shared_with_c(&self, object: &Object) -> Option<&'static str> {
        Some(if object.indirection != Indirection::Direct {
            "is shared with C, so it cannot be allocatable or a pointer; TYPE(C_PTR) holds an address"
        } else if !matches!(object.length, None | Some(Length::Constant(1))) {
            "is shared with C, so its length must be 1; a string is an array of characters"
        } else if !self.suits_c(object.ty) {
            "is shared with C, so its type needs BIND(C)"
        } else {
            return None;
        })
    }

    pub(super) fn suits_c(&self, ty: Type) -> bool {
        match ty {
            Type::Derived(id) => {
                self.type_facts[id].is_structural
                    || self.type_facts[id].is_invalid
                    || self.cuda.is_in_use
            }
            _ => !ty.is_polymorphic(),
        }
    }
}
