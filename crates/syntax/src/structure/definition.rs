//! Derived types, interface blocks and enumerations.

use ferrotran_source::Span;

use super::{Open, Parser};
use crate::ast::{Binding, Components, Enum, GenericSpec, Interface, Spec, TypeDef, Typing};
use crate::cursor::Cursor;
use crate::statement::{Construct, Head};

impl<'a> Parser<'a> {
    /// The next statement in a definition, unless it ends that or something around it.
    pub(super) fn member(&mut self) -> Option<Cursor<'a>> {
        while !self.rest.is_empty() && self.cursor().is_none() {
            let line = self.take()?;
            self.stray(&line.head, line.span);
        }
        let cursor = self.cursor()?;
        let ends = cursor.text.starts_with(b"end") && matches!(self.peek()?.head, Head::End(..));
        (!ends).then_some(cursor)
    }

    pub(super) fn type_definition(&mut self, mut definition: TypeDef, span: Span) -> TypeDef {
        let mut in_bindings = false;
        while let Some(cursor) = self.member() {
            let flag = match cursor.text {
                b"contains" if !in_bindings => &mut in_bindings,
                b"private" if in_bindings => &mut definition.private_bindings,
                b"private" => &mut definition.private_components,
                b"sequence" if !in_bindings => &mut definition.sequence,
                _ if in_bindings => {
                    let bindings = self.take_with(|c| c.bindings()).unwrap_or_default();
                    if let [_, Binding::Specific { name, .. }, ..] = &bindings[..] {
                        self.note_later(name.span, "a second binding in one statement", 2008);
                    }
                    definition.bindings.extend(bindings);
                    continue;
                }
                _ => {
                    let components = self.take_with(|c| match c.declaration()? {
                        Some(Spec::Declaration { type_spec, attrs, entities }) => {
                            Ok(Components { typing: Typing::Data(type_spec), attrs, entities })
                        }
                        Some(Spec::Procedure { interface, attrs, entities }) => {
                            Ok(Components { typing: Typing::Procedure(interface), attrs, entities })
                        }
                        _ => c.expected("a component or END TYPE"),
                    });
                    definition.components.extend(components);
                    continue;
                }
            };
            *flag = true;
            self.advance();
        }
        if in_bindings && definition.bindings.is_empty() {
            self.note_later(span, "CONTAINS with nothing after it", 2008);
        }
        self.end(Construct::Type, Some(&definition.name), span);
        definition
    }

    pub(super) fn interface(&mut self, mut interface: Interface, span: Span) -> Interface {
        self.within(Open::Construct(Construct::Interface), span, |p| {
            while let Some(cursor) = p.member() {
                if let Some(header) = cursor.procedure_header() {
                    interface.bodies.push(p.unit(Some(header), cursor.statement_span()));
                    continue;
                }
                let place = cursor.statement_span();
                if cursor.text.contains(&b':') {
                    p.note_later(place, "`::` in this statement", 2008);
                } else if cursor.text.starts_with(b"procedure") {
                    p.note_later(place, "PROCEDURE without MODULE", 2003);
                }
                let names = p.take_with(|c| {
                    let is_of_module = c.keyword("module procedure");
                    if !is_of_module && !c.keyword("procedure") {
                        return c.expected("a procedure or END INTERFACE");
                    }
                    c.eat("::");
                    Ok((c.list(Cursor::name)?, is_of_module))
                });
                let (names, is_of_module) = names.unwrap_or_default();
                if is_of_module {
                    interface.module_procedures.extend_from_slice(&names);
                }
                interface.procedures.extend(names);
            }
        });
        if let Some(mut cursor) = self.cursor()
            && cursor.keyword("end interface")
            && let Ok(given) = cursor.generic_spec()
            && given.as_name().is_none()
            && interface.generic.as_ref().is_none_or(|own| own.kind != given.kind)
        {
            self.error(given.span, "this is not what the INTERFACE statement names");
        }
        let name = interface.generic.as_ref().and_then(GenericSpec::as_name);
        self.end(Construct::Interface, name.as_ref(), span);
        interface
    }

    pub(super) fn enumeration(&mut self, mut header: Enum, span: Span) -> Spec {
        let takes_values = !header.is_ordered;
        while self.member().is_some() {
            let more = self.take_with(|c| c.enumerators(takes_values));
            header.enumerators.extend(more.unwrap_or_default());
        }
        match header.definition.as_ref().filter(|_| header.is_ordered) {
            Some(definition) => self.end(Construct::Enumeration, Some(&definition.name), span),
            None => self.end(Construct::Enum, None, span),
        };
        Spec::Enum(header)
    }
}
